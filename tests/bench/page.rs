//! The page in headless Chromium, and the CSV beside it.

use crate::folder::Folder;
use crate::{BENCH, chain};
use serde_json::{Value, json};
use std::os::unix::fs::MetadataExt;

const MARKUP: &str = "<img src=x onerror=\"document.title='run'\">&amp;.ll";
const FORMULA: &str = "=SUM(1,2).ll";

/// Opens a copy of the page with the driver after it, and returns what the driver saw.
fn drive(folder: &Folder) -> Value {
    folder.write(
        "driven.html",
        format!(
            "{}<script>{}</script>",
            folder.text("out/index.html"),
            include_str!("page.js")
        ),
    );
    let flags = "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking \
                 --disable-component-update --disable-sync --user-data-dir=profile --window-size=1280,900 --dump-dom";
    let mut chromium = folder.command("chromium", flags);
    let is_root = folder.0.path().metadata().unwrap().uid() == 0;
    chromium
        .args(is_root.then_some("--no-sandbox"))
        .arg(format!("file://{}", folder.path("driven.html").display()));
    let output = chromium
        .output()
        .expect("`tools/setup tests` installs chromium");
    let dom = String::from_utf8_lossy(&output.stdout);
    let seen = dom
        .split_once("<script id=\"seen\" type=\"application/json\">")
        .and_then(|(_, rest)| rest.split_once("</script>"));
    serde_json::from_str(
        seen.unwrap_or_else(|| panic!("the driver did not finish: {output:?}"))
            .0,
    )
    .unwrap()
}

#[test_with::executable("chromium")]
#[test]
fn the_page_sorts_links_and_plots_and_names_stay_text() {
    let folder = Folder::with(&[
        (
            &format!("in/{MARKUP}"),
            &chain(10).replace("@main", "@\"<img src=y>\""),
        ),
        (&format!("in/{FORMULA}"), "junk"),
        ("in/plain.ll", &chain(9)),
    ]);
    folder.ok(&format!(
        "{BENCH} --out out --sweep weights.register=0,64 --pareto"
    ));
    let expected = json!({
        "title": "radsat on redwood",
        "foreign": 0,
        "ascending": ["plain.ll", MARKUP, FORMULA],
        "descending": [MARKUP, "plain.ll", FORMULA],
        "marks": {"scatter": 4, "gaps": 8, "sweep": 6, "fronts": 4},
        "opened": format!("{MARKUP} weights.register=0"),
        "function": "<img src=y>",
        "filledSlots": 10,
        "listedSlots": 10,
        "isGridBesideListing": true,
    });
    assert_eq!(drive(&folder), expected);

    let csv = folder.text("out/results.csv");
    assert!(
        csv.contains(&format!(",\"'{FORMULA}\",")) && !csv.contains("\"="),
        "{csv}"
    );
    assert!(
        csv.contains(&format!(",\"{}\",", MARKUP.replace('"', "\"\""))),
        "{csv}"
    );
}
