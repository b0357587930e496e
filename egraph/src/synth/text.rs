//! Found rules as a rule file.

use super::Found;
use itertools::Itertools;
use radsat_ir::pattern::Pattern;
use radsat_ir::rule::{FORMAT_VERSION, Ground};

/// Its first operations, for a rule's name.
pub(super) fn summary(pattern: &Pattern) -> String {
    fn names(pattern: &Pattern) -> Vec<&'static str> {
        let Pattern::Apply(prim, args) = pattern else { return Vec::new() };
        [prim.name()].into_iter().chain(args.iter().flat_map(names)).collect()
    }
    names(pattern).into_iter().take(3).join("-")
}

fn spelt(pattern: &Pattern, is_float: bool) -> String {
    match *pattern {
        Pattern::Apply(prim, ref args) => {
            let is_float = prim.reads_floats() || is_float && prim == radsat_ir::Prim::Select;
            format!("({} {})", prim.name(), args.iter().map(|arg| spelt(arg, is_float)).join(" "))
        }
        Pattern::Const(0) => "0".into(),
        Pattern::Const(bits) => match (f32::from_bits(bits), bits.cast_signed()) {
            (float, _) if (is_float || bits % (1 << 20) == 0) && (1e-3..1e6).contains(&float.abs()) => {
                format!("{float:?}")
            }
            (_, small @ -64..=64) if !is_float => small.to_string(),
            _ => pattern.to_string(),
        },
        _ => pattern.to_string(),
    }
}

fn entry(Found { rule, subject, prices }: &Found) -> String {
    let seen = match subject.uses {
        0 => String::new(),
        uses => format!("; uses {uses}, programs {}", subject.programs),
    };
    let mut clauses = rule.chips.iter().map(|chip| format!(" with {}", chip.0.name())).join("");
    clauses.extend(rule.needs_flushing.then_some(" flushing"));
    if let Ground::Permitted(permits) = rule.ground {
        clauses += format!(" allow {permits}").trim_end();
    }
    let [lhs, rhs] = [&rule.lhs, &rule.rhs].map(|side| spelt(side, false));
    format!("; Instructions {} to {}{seen}.\n{}: {lhs} => {rhs}{clauses}\n", prices[0], prices[1], rule.name)
}

pub fn rule_file(found: &[Found], chip: &str) -> String {
    let entries = found.iter().map(entry).join("");
    format!("radsat-rules {FORMAT_VERSION}\n; Found and proved by `radsat synth` for {chip}.\n\n{entries}")
}
