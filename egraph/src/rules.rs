//! The built-in rules.

use radsat_ir::IndexVec;
use radsat_ir::rule::{Rule, RuleId, operand_rules, parse_rules};
use radsat_isa::Target;
use radsat_isa::r600::table::Row;
use std::sync::LazyLock;

/// Each file's name and text.
pub const RULE_FILES: [(&str, &str); 6] = [
    ("integer.rules", include_str!("../rules/integer.rules")),
    ("bits.rules", include_str!("../rules/bits.rules")),
    ("select.rules", include_str!("../rules/select.rules")),
    ("float.rules", include_str!("../rules/float.rules")),
    ("relaxed.rules", include_str!("../rules/relaxed.rules")),
    ("axioms.rules", include_str!("../rules/axioms.rules")),
];

pub fn builtin_rules() -> &'static IndexVec<RuleId, Rule> {
    static RULES: LazyLock<IndexVec<RuleId, Rule>> = LazyLock::new(|| {
        let parse =
            |(name, text): &(&str, &str)| parse_rules(text).unwrap_or_else(|errors| panic!("{name}: {errors:?}"));
        RULE_FILES.iter().flat_map(parse).chain(operand_rules()).collect()
    });
    &RULES
}

/// The rule is worth applying on this chip.
pub fn suits(rule: &Rule, target: Target) -> bool {
    let has = |prim| Row::selectable(target).any(|row| row.meanings[0].root() == Some(prim));
    rule.chips.iter().all(|&(prim, wanted)| has(prim) == wanted)
}
