//! Finds the steps that some rules and the constant folder can take.

use crate::language::term;
use crate::matcher::{Match, Scope, View};
use egg::Id;
use radsat_ir::certificate::Reason;
use radsat_ir::rule::{Phase, Rule, RuleId};
use radsat_ir::{IndexVec, Op, Prim, eval};
use rustc_hash::{FxBuildHasher, FxHashMap};
use smallvec::SmallVec;
use std::hash::BuildHasher;
use std::ops::ControlFlow;
use std::time::{Duration, Instant};

/// The rules of one phase, and what the graph looked like when they were last matched.
pub struct Pass<'r> {
    by_root: Vec<Vec<(RuleId, &'r Rule)>>,
    fingerprints: Vec<u64>,
    /// How far above a changed class one of its rules, or a fold, can newly match.
    depth: usize,
    /// All its rules win.
    pub supersedes: bool,
    /// How long each rule has taken to match, if that is wanted.
    pub times: Option<FxHashMap<RuleId, Duration>>,
    /// Once this is true no rule is matched, although constants still fold.
    is_late: &'r dyn Fn() -> bool,
    pub was_cut_short: bool,
}

/// A step that has been found but not yet taken.
pub struct Pending<'r> {
    pub from: Id,
    pub merges: bool,
    /// Its result supersedes `from`. A match through an allowed class never does: that class may lead back to `from`.
    pub wins: bool,
    pub reason: Reason,
    pub result: Result<&'r Rule, u32>,
}

impl<'r> Pass<'r> {
    pub fn new(
        rules: &'r IndexVec<RuleId, Rule>,
        wanted: impl Fn(&Rule) -> bool,
        is_timed: bool,
    ) -> Self {
        let mut by_root = vec![Vec::new(); Prim::ALL.len()];
        for (id, rule) in rules.entries().filter(|(_, rule)| wanted(rule)) {
            by_root[rule.lhs.root().expect("a left side is an operation") as usize]
                .push((id, rule));
        }
        Pass {
            supersedes: by_root.iter().flatten().all(|(_, rule)| rule.wins),
            depth: by_root
                .iter()
                .flatten()
                .map(|(_, rule)| rule.lhs.depth())
                .fold(1, usize::max),
            by_root,
            fingerprints: Vec::new(),
            times: is_timed.then(FxHashMap::default),
            is_late: &|| false,
            was_cut_short: false,
        }
    }

    pub fn until(self, is_late: &'r dyn Fn() -> bool) -> Self {
        Pass { is_late, ..self }
    }

    /// The classes at which something may match that did not last time.
    fn changed(&mut self, view: &View) -> Vec<Id> {
        self.fingerprints.resize(
            view.ids
                .last()
                .map_or(0, |&id| usize::from(id) + 1)
                .max(self.fingerprints.len()),
            0,
        );
        let mut changed = vec![false; self.fingerprints.len()];
        for &id in &view.ids {
            let print = FxBuildHasher.hash_one((&view[id].nodes, view[id].facts, &view[id].reach));
            changed[usize::from(id)] =
                std::mem::replace(&mut self.fingerprints[usize::from(id)], print) != print;
        }
        for _ in 0..self.depth {
            // Operands mostly have lower ids, so going down spreads a change by one level at a time.
            for &id in view.ids.iter().rev() {
                let operands = view[id].nodes.iter().flat_map(|node| &node.args);
                changed[usize::from(id)] = changed[usize::from(id)]
                    || operands
                        .flat_map(|&arg| view.family(arg))
                        .any(|arg| changed[usize::from(arg)]);
            }
        }
        view.ids
            .iter()
            .copied()
            .filter(|&id| changed[usize::from(id)])
            .collect()
    }

    pub fn search(&mut self, view: &View) -> Vec<Pending<'r>> {
        let mut found = Vec::new();
        for id in self.changed(view) {
            if view.constant(id).is_some() {
                continue;
            }
            if let Some(folded) = fold(view, id) {
                found.push(folded);
                continue;
            }
            self.was_cut_short = self.was_cut_short || (self.is_late)();
            if self.was_cut_short {
                continue;
            }
            let first = found.len();
            for node in &view[id].nodes {
                let Op::Prim(prim, _) = node.op else { continue };
                for &(rule_id, rule) in &self.by_root[prim as usize] {
                    if rule.once
                        && found[first..].iter().any(|pending| {
                            pending.result.is_ok_and(|other| std::ptr::eq(other, rule))
                        })
                    {
                        continue;
                    }
                    let start = self.times.is_some().then(Instant::now);
                    let _ = view.matches(
                        &rule.lhs,
                        rule.holes.len(),
                        Scope {
                            needed: rule.ground.needs(),
                            is_narrow: rule.wins,
                            ..Scope::default()
                        },
                        node,
                        &mut |matched| {
                            let step = application(view, id, (rule_id, rule), matched);
                            let is_done = rule.once && step.is_some();
                            found.extend(step);
                            if is_done {
                                ControlFlow::Break(())
                            } else {
                                ControlFlow::Continue(())
                            }
                        },
                    );
                    if let Some((times, start)) = self.times.as_mut().zip(start) {
                        *times.entry(rule_id).or_default() += start.elapsed();
                    }
                }
            }
        }
        found
    }
}

fn application<'r>(
    view: &View,
    from: Id,
    (id, rule): (RuleId, &'r Rule),
    matched: &Match,
) -> Option<Pending<'r>> {
    let permits = matched.permits();
    let facts = matched.bound().map(|id| view[id].facts);
    let holds = rule.ground.accepts(permits) && rule.is_enabled(facts, permits);
    holds.then(|| Pending {
        from,
        merges: matched.is_exact()
            && rule.merges(permits)
            && (rule.phase < Phase::Offer || permits.is_empty()),
        wins: rule.wins && matched.is_direct,
        reason: Reason::Rule {
            rule: id,
            holes: matched.bound().map(term).collect(),
            permits,
        },
        result: Ok(rule),
    })
}

/// The step that makes a class a constant, if its facts or the operands of one of its nodes fix it.
fn fold<'r>(view: &View, from: Id) -> Option<Pending<'r>> {
    if let Some(bits) = view[from].facts.as_const() {
        return Some(Pending {
            from,
            merges: true,
            wins: true,
            reason: Reason::Known,
            result: Err(bits),
        });
    }
    view[from].nodes.iter().find_map(|node| {
        let Op::Prim(prim, _) = node.op else {
            return None;
        };
        let operands: SmallVec<[u32; 4]> = node
            .args
            .iter()
            .map(|&arg| Some(view.constant(arg)?.1))
            .collect::<Option<_>>()?;
        let bits = eval::fold(prim, &operands)?;
        Some(Pending {
            from,
            merges: false,
            wins: true,
            reason: Reason::Fold { prim, operands },
            result: Err(bits),
        })
    })
}
