//! extraction-gym's format, in both directions.

mod folder;
mod support;

use folder::Folder;
use serde_json::{Value, json};
use support::pixel_shader;

/// The cheapest tree takes the leaves `a` and `b`; the cheapest DAG shares `s`; and a ring would be free.
fn graph() -> Value {
    let node = |class, cost: u32, children: &[&str]| json!({"op": "", "eclass": class, "cost": cost, "children": children});
    json!({"root_eclasses": ["R"], "nodes": {
        "r": node("R", 1, &["a", "b"]),
        "a": node("A", 5, &[]), "a of s": node("A", 0, &["s"]), "a of b": node("A", 0, &["b of a", "r"]),
        "b": node("B", 5, &[]), "b of s": node("B", 0, &["s"]), "b of a": node("B", 0, &["a", "r"]),
        "s": node("S", 6, &[]),
        "subsumed": {"op": "", "eclass": "R", "cost": 0, "subsumed": true},
    }})
}

#[test]
fn the_exact_extractor_shares_where_the_greedy_one_does_not() {
    let folder = Folder::with(&[("g.json", &graph().to_string())]);
    assert_eq!(
        folder.ok("extract g.json"),
        "DAG cost 7, lower bound 7, optimal; tree cost 13\n"
    );
    assert_eq!(
        folder.ok("extract g.json --extractor tree-greedy"),
        "DAG cost 11, lower bound 0, best found; tree cost 11\n"
    );
    let mut result: Value = serde_json::from_str(&folder.ok("extract g.json --json")).unwrap();
    assert!(result["micros"].take().is_u64());
    let expected = json!({
        "schema": 1, "name": "g.json", "extractor": "radsat-exact", "tree": 13.0, "dag": 7.0, "micros": null,
        "lower_bound": 7.0, "optimal": true, "choices": {"R": "r", "A": "a of s", "B": "b of s", "S": "s"},
    });
    assert_eq!(result, expected);
    assert!(
        folder
            .ok("extract g.json --time-limit 0")
            .contains("best found")
    );
}

#[test]
fn a_bad_graph_is_refused() {
    let cases = [
        ("/nodes/s/cost", json!(-1), "node `s` costs -1"),
        ("/nodes/s/cost", json!("dear"), "at line 1 column"),
        (
            "/nodes/s/children",
            json!(["nowhere"]),
            "node `s` has the child `nowhere`",
        ),
        (
            "/nodes/r/children",
            json!(["r"]),
            "the root `R` holds no finite term",
        ),
        ("/root_eclasses", json!(["Q"]), "the root `Q`"),
        ("/root_eclasses", json!([]), "nothing to extract"),
    ];
    for (pointer, value, cause) in cases {
        let mut graph = graph();
        *graph.pointer_mut(pointer).unwrap() = value;
        Folder::with(&[("g.json", &graph.to_string())]).refuses("extract g.json", cause);
    }
}

#[test]
fn an_exported_graph_has_the_models_costs_and_the_alternatives() {
    let folder = Folder::with(&[
        (
            "a.ll",
            &pixel_shader("%p = fmul float %a, %b\n%r = fadd float %p, %c", &["%r"]),
        ),
        ("slots.toml", "schema = 1\nweights.slot = 1"),
        (
            "unfused.toml",
            "schema = 1\nweights.slot = 1\ninstructions.MULADD_IEEE = 5",
        ),
    ]);
    for (model, cost, op) in [("slots", 1.0, "MULADD_IEEE"), ("unfused", 2.0, "ADD")] {
        folder.ok(&format!(
            "egraph a.ll --target redwood --cost {model}.toml -o g.json"
        ));
        let (graph, result): (_, Value) = (
            folder.json("g.json"),
            serde_json::from_str(&folder.ok("extract g.json --json")).unwrap(),
        );
        let mut chosen = result["choices"]
            .as_object()
            .unwrap()
            .values()
            .map(|node| &graph["nodes"][node.as_str().unwrap()]);
        assert!(
            result["dag"] == cost && chosen.any(|node| node["op"] == op),
            "{result}"
        );
    }
}

#[cfg(feature = "glsl")]
#[test]
fn every_sample_shader_exports_a_graph_that_extracts() {
    let folder = Folder::with(&[]);
    let chips = ["cypress", "pitcairn"].into_iter();
    for (path, chip) in itertools::iproduct!(radsat_corpus::shaders(), chips) {
        let name = path.file_name().unwrap().to_str().unwrap();
        std::fs::copy(&path, folder.path(name)).unwrap();
        folder.ok(&format!("egraph {name} --target {chip} -O1 -o g.json"));
        let result: Value =
            serde_json::from_str(&folder.ok("extract g.json --extractor dag-greedy --json"))
                .unwrap();
        assert!(result["dag"].as_f64().unwrap() > 0.0, "{name}");
    }
}
