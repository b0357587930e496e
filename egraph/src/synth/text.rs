//! Found rules as a rule file.

use super::Found;
use itertools::Itertools;
use radsat_ir::pattern::Pattern;
use radsat_ir::rule::FORMAT_VERSION;

/// Its first operations, for a rule's name.
pub(super) fn summary(pattern: &Pattern) -> String {
    fn names(pattern: &Pattern) -> Vec<&'static str> {
        let Pattern::Apply(prim, args) = pattern else {
            return Vec::new();
        };
        [prim.name()]
            .into_iter()
            .chain(args.iter().flat_map(names))
            .collect()
    }
    names(pattern).into_iter().take(3).join("-")
}

fn entry(
    Found {
        rule,
        subject,
        prices,
    }: &Found,
) -> String {
    let seen = match subject.uses {
        0 => String::new(),
        uses => format!("; uses {uses}, programs {}", subject.programs),
    };
    format!(
        "; Instructions {} to {}{seen}.\n{rule}\n",
        prices[0], prices[1]
    )
}

pub fn rule_file(found: &[Found], chip: &str) -> String {
    let entries = found.iter().map(entry).join("");
    format!(
        "radsat-rules {FORMAT_VERSION}\n; Found and proved by `radsat synth` for {chip}.\n\n{entries}"
    )
}
