//! `radsat compare`, on a kept sample of results and on changed copies of it.

use crate::folder::Folder;
use serde_json::{Value, json};

/// `a.json` is the sample, and `b.json` the sample after an edit.
fn pair(edit: impl FnOnce(&mut Value)) -> Folder {
    let folder = Folder::with(&[("a.json", include_str!("../data/results-1.json"))]);
    let mut results = folder.json("a.json");
    edit(&mut results);
    folder.write("b.json", results.to_string());
    folder
}

fn counts(results: &mut Value, shader: usize) -> &mut Value {
    &mut results["shaders"][shader]["runs"][0]["done"]["counts"]
}

#[test]
fn the_status_follows_the_geometric_mean() {
    // From 1, 10 and 3 groups: the total falls, and the mean rises by the cube root of 2 * 0.6.
    let folder = pair(|results| {
        (counts(results, 0)["groups"], counts(results, 1)["groups"]) = (json!(2), json!(6))
    });
    let (status, text) = folder.run("compare a.json b.json");
    assert_eq!(status, 1);
    insta::assert_snapshot!(text.lines().filter(|line| line.contains("groups") || line.contains("measure")).collect::<Vec<_>>().join("\n"), @r"
    groups helped b.ll: 10 -> 6
    groups HURT a.ll: 1 -> 2
    measure          shaders    before     after  helped    hurt  geomean  95% interval
    groups                 3        14        11       1       1    1.063  0.600 to 2.000
    error: the geometric mean of groups rose by 6.27%
    ");
    for passing in [
        "b.json a.json",
        "a.json a.json",
        "a.json b.json --tolerance 7",
        "a.json b.json --measure bytes",
    ] {
        folder.ok(&format!("compare {passing}"));
    }
}

#[test]
fn a_lost_shader_fails_and_changed_loops_are_set_apart() {
    let folder = pair(|results| results["shaders"][1]["runs"][0] = json!({"failed": "no"}));
    let (status, text) = folder.run("compare a.json b.json");
    assert!(status == 1 && text.contains("1 LOST: b.ll"), "{text}");
    assert!(
        folder
            .ok("compare b.json a.json")
            .contains("1 gained: b.ll")
    );
    let folder = pair(|results| {
        (counts(results, 0)["groups"], counts(results, 0)["loops"]) = (json!(99), json!(1))
    });
    assert!(
        folder
            .ok("compare a.json b.json")
            .contains("1 apart, as their loops differ: a.ll")
    );
}

#[test]
fn results_that_cannot_be_compared_are_refused() {
    let cases = [
        ("/schema", json!(2), "b.json: its schema is 2"),
        (
            "/setup/target",
            json!("cayman"),
            "b.json: it is for cayman, and a.json is for redwood",
        ),
        (
            "/shaders/1/source",
            json!("0".repeat(32)),
            "b.json: its \"b.ll\" is not the same source",
        ),
        (
            "/shaders",
            json!([]),
            "b.json: it shares no compiled shader",
        ),
        ("/shaders/1/name", json!("a.ll"), "lists \"a.ll\" twice"),
        ("/shaders/1/runs", json!([]), "one run for each point"),
        (
            "/shaders/1/runs/0/done/binary",
            json!("../x"),
            "hexadecimal digits at line 1",
        ),
    ];
    for (pointer, value, cause) in cases {
        pair(|results| *results.pointer_mut(pointer).unwrap() = value)
            .refuses("compare a.json b.json", cause);
    }
    let folder = pair(|results| results["setup"]["points"][0]["model"] = json!("schema = 1"));
    folder.refuses(
        "compare a.json b.json --measure cost",
        "not a measure that both runs share",
    );
    folder.refuses(
        "compare a.json b.json --points 1,2",
        "b.json: it has no point 2",
    );
}

#[test]
fn points_of_a_sweep_are_chosen_by_number() {
    let folder = Folder::with(&[(
        "in/a.ll",
        &crate::support::pixel_shader("%p = fmul float %a, %b\n%r = fadd float %p, %c", &["%r"]),
    )]);
    folder.ok("bench in --target redwood --out out --sweep instructions.MULADD_IEEE=0,100");
    folder.refuses("compare out out", "it is a sweep of 2 points");
    assert!(
        folder
            .ok("compare out out --points 2,1")
            .contains("groups helped a.ll: 2 -> 1")
    );
}
