//! The manual stays in step with itself and with the code.

use radsat_isa::assumption::{OPTIONAL, STANDING, STANDING_SI};
use std::path::Path;

#[test]
fn every_assumption_about_the_hardware_is_listed() {
    let page = std::fs::read_to_string("docs/hardware.md").unwrap();
    for name in STANDING
        .iter()
        .chain(&STANDING_SI)
        .map(|entry| entry.0)
        .chain(OPTIONAL.map(|entry| entry.1))
    {
        assert!(page.contains(&format!("| `{name}` |")), "{name}");
    }
}

#[test]
fn every_link_leads_somewhere() {
    let pages = radsat_corpus::files(Path::new("docs"))
        .into_iter()
        .filter(|path| path.extension().unwrap() == "md");
    for page in pages.chain(["./README.md".into()]) {
        let text = std::fs::read_to_string(&page).unwrap();
        let links = text
            .split("](")
            .skip(1)
            .filter_map(|rest| Some(rest.split_once(')')?.0));
        for link in links.filter(|link| !link.contains("://")) {
            let (file, section) = link.split_once('#').unwrap_or((link, ""));
            let target = if file.is_empty() {
                page.clone()
            } else {
                page.with_file_name(file)
            };
            let anchor = |line: &str| {
                line.trim_start_matches(['#', ' '])
                    .to_lowercase()
                    .replace(' ', "-")
                    .replace(['`', '?', ','], "")
            };
            let leads = |text: String| {
                section.is_empty()
                    || text
                        .lines()
                        .any(|line| line.starts_with('#') && anchor(line) == section)
            };
            assert!(
                std::fs::read_to_string(target).is_ok_and(leads),
                "{}: {link}",
                page.display()
            );
        }
    }
}
