//! A rule as text that reads back as the same rule, given its phase and its family.

use super::{Ground, Rule};
use crate::pattern::Pattern;
use crate::{Index, Prim};
use itertools::Itertools;
use std::fmt;

/// A word as the number that it most likely is.
fn number(bits: u32, is_float: bool) -> String {
    let float = f32::from_bits(bits);
    match bits.cast_signed() {
        small @ -64..=64 if small == 0 || !is_float => small.to_string(),
        _ if (is_float || bits.trailing_zeros() >= 20) && (1e-3..1e6).contains(&float.abs()) => {
            format!("{float:?}")
        }
        _ => format!("{bits:#x}"),
    }
}

impl Rule {
    fn local_name(n: usize) -> String {
        format!("?local.{n}")
    }

    fn spelt(&self, pattern: &Pattern, is_float: bool) -> String {
        match pattern {
            Pattern::Any(hole) | Pattern::AnyConst(hole) => {
                match hole.index().checked_sub(self.holes.len()) {
                    Some(local) => Rule::local_name(local),
                    None => self.holes[hole.index()].clone(),
                }
            }
            Pattern::Const(bits) => number(*bits, is_float),
            Pattern::Apply(prim, args) => {
                let is_float = prim.reads_floats() || is_float && *prim == Prim::Select;
                format!(
                    "({} {})",
                    prim.name(),
                    args.iter().map(|arg| self.spelt(arg, is_float)).join(" ")
                )
            }
        }
    }
}

impl fmt::Display for Rule {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let spelt = |pattern| self.spelt(pattern, false);
        write!(
            f,
            "{}: {} => {}",
            self.name,
            spelt(&self.lhs),
            spelt(&self.rhs)
        )?;
        self.locals.iter().enumerate().try_for_each(|(n, local)| {
            write!(f, " where {} {}", Rule::local_name(n), spelt(local))
        })?;
        self.conditions
            .iter()
            .try_for_each(|condition| write!(f, " if {}", spelt(condition)))?;
        for &(prim, has) in &self.chips {
            write!(
                f,
                " {} {}",
                if has { "with" } else { "without" },
                prim.name()
            )?;
        }
        let hints = [
            (self.once, "once"),
            (self.wins && self.rhs.root().is_some(), "wins"),
            (self.needs_flushing, "flushing"),
        ];
        hints
            .iter()
            .filter(|hint| hint.0)
            .try_for_each(|hint| write!(f, " {}", hint.1))?;
        let ground = match &self.ground {
            Ground::Exact => String::new(),
            Ground::EachInstance => " each".into(),
            Ground::WhereDefined => " defined".into(),
            Ground::Permitted(permits) => format!(" allow {permits}"),
            Ground::Axiom(name, permits) if permits.is_empty() => format!(" axiom {name}"),
            Ground::Axiom(name, permits) => format!(" axiom {name} allow {permits}"),
        };
        f.write_str(ground.trim_end())
    }
}
