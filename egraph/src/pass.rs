//! Finds the steps that some rules and the constant folder can take.

use crate::language::{ENode, term};
use crate::matcher::{Kinds, Match, Scope, View};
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
    by_root: Vec<Vec<Entry<'r>>>,
    fingerprints: Vec<u64>,
    /// How far above a changed class one of its rules, or a fold, can newly match.
    depth: u8,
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
                .push(Entry::new((id, rule)));
        }
        Pass {
            supersedes: by_root.iter().flatten().all(|entry| entry.rule.wins),
            depth: by_root
                .iter()
                .flatten()
                .map(|entry| entry.depth)
                .fold(1, u8::max),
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

    /// For each class, how many levels below it the nearest one is that has changed since last time. A rule can newly
    /// match only where that is within its depth.
    fn distances(&mut self, view: &View, order: &[Id]) -> Vec<u8> {
        let length = view.ids.last().map_or(0, |&id| usize::from(id) + 1);
        self.fingerprints
            .resize(length.max(self.fingerprints.len()), 0);
        let (mut distances, mut has_fallen) = (vec![u8::MAX; length], false);
        for &id in &view.ids {
            let print = FxBuildHasher.hash_one((&view[id].nodes, view[id].facts, &view[id].reach));
            if std::mem::replace(&mut self.fingerprints[usize::from(id)], print) != print {
                (distances[usize::from(id)], has_fallen) = (0, true);
            }
        }
        // Operands come first but in cycles, so this seldom goes round more than twice.
        while std::mem::take(&mut has_fallen) {
            for &id in order {
                if distances[usize::from(id)] <= 1 {
                    continue;
                }
                let operands = view[id].nodes.iter().flat_map(|node| &node.args);
                let below = operands.flat_map(|&arg| view.family(arg));
                let nearest = below.map(|it| distances[usize::from(it)]).min();
                if let Some(nearest) = nearest.filter(|&it| it < self.depth)
                    && nearest + 1 < distances[usize::from(id)]
                {
                    (distances[usize::from(id)], has_fallen) = (nearest + 1, true);
                }
            }
        }
        distances
    }

    /// `order` has the live classes, operands first.
    pub fn search(&mut self, view: &View, order: &[Id]) -> Vec<Pending<'r>> {
        let (mut found, distances) = (Vec::new(), self.distances(view, order));
        for &id in &view.ids {
            let distance = distances[usize::from(id)];
            if distance > self.depth || view.constant(id).is_some() {
                continue;
            }
            if let Some(folded) = fold(view, id) {
                found.push(folded);
                continue;
            }
            self.was_cut_short = self.was_cut_short || (self.is_late)();
            if !self.was_cut_short {
                self.search_class(view, id, distance, &mut found);
            }
        }
        found
    }

    fn search_class(&mut self, view: &View, id: Id, distance: u8, found: &mut Vec<Pending<'r>>) {
        let first = found.len();
        for node in &view[id].nodes {
            let Op::Prim(prim, _) = node.op else { continue };
            let kinds = view.kinds_below(node);
            let may_match = |it: &&Entry| it.depth >= distance && kinds.contains(it.needs);
            for entry in self.by_root[prim as usize].iter().filter(may_match) {
                let is_own =
                    |it: &Pending| it.result.is_ok_and(|rule| std::ptr::eq(rule, entry.rule));
                if entry.rule.once && found[first..].iter().any(is_own) {
                    continue;
                }
                let start = self.times.is_some().then(Instant::now);
                entry.search(view, id, node, found);
                if let Some((times, start)) = self.times.as_mut().zip(start) {
                    *times.entry(entry.id).or_default() += start.elapsed();
                }
            }
        }
    }
}

/// A rule, with what tells quickly that it cannot match.
#[derive(Clone)]
struct Entry<'r> {
    id: RuleId,
    rule: &'r Rule,
    depth: u8,
    needs: Kinds,
}

impl<'r> Entry<'r> {
    fn new((id, rule): (RuleId, &'r Rule)) -> Self {
        Entry {
            id,
            rule,
            depth: rule.lhs.depth().min((u8::MAX - 1).into()) as u8,
            needs: Kinds::needed(&rule.lhs),
        }
    }

    fn search(&self, view: &View, class: Id, node: &ENode, found: &mut Vec<Pending<'r>>) {
        let rule = self.rule;
        let scope = Scope {
            needed: rule.ground.needs(),
            is_narrow: rule.wins,
            ..Scope::default()
        };
        _ = view.matches(&rule.lhs, rule.holes.len(), scope, node, &mut |matched| {
            let step = application(view, class, (self.id, rule), matched);
            let is_done = rule.once && step.is_some();
            found.extend(step);
            match is_done {
                true => ControlFlow::Break(()),
                false => ControlFlow::Continue(()),
            }
        });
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
