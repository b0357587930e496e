//! Selects an instruction for each atomic, by matching the rows' meanings against its [term](radsat_ir::atomic).
//!
//! This is done once, before the search, since little is left to weigh. An instruction that returns nothing beats one
//! that must be waited for; then smaller operands win; and of equals, the one that a rule led to.

use crate::graph::Saturated;
use crate::language::ENode;
use crate::language::{Adder, term};
use crate::matcher::{Scope, View};
use egg::Id;
use radsat_ir::atomic::Update;
use radsat_ir::certificate::Replacement;
use radsat_ir::pattern::Pattern;
use radsat_ir::program::{Effect, Stmt, StmtId, statements};
use radsat_ir::{Domain, Function, IndexVec, Op, Prim, Term, Var};
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;
use std::collections::BTreeMap;
use std::ops::ControlFlow;

/// The terms of one of the source's atomics.
pub struct Site {
    update: Id,
    /// The update under `drop`.
    pub dropped: Id,
}

impl Site {
    pub fn new(effect: &Effect, classes: &IndexVec<Term, Id>, adder: &mut Adder) -> Option<Site> {
        let (update, data) = Update::of(effect)?;
        let data: Vec<Id> = data.iter().map(|&word| classes[word]).collect();
        let update = update.term().evaluate(adder, &data);
        Some(Site {
            update,
            dropped: adder.apply(Prim::Drop, &[update]),
        })
    }
}

/// An instruction that does an atomic, with the classes of its operands.
struct Candidate {
    update: Update,
    data: SmallVec<[Id; 4]>,
    /// A rule for this atomic has it on its right side.
    is_by_rule: bool,
}

/// A term of a class, and how many operations it has when written as a tree.
#[derive(Clone, Copy)]
struct Measured {
    operations: u32,
    node: Id,
}

/// A term is a pattern with something in each of its holes.
fn has_shape(term: &Pattern, shape: &Pattern) -> bool {
    match (term, shape) {
        (_, Pattern::Any(_)) => true,
        (Pattern::Apply(own, args), Pattern::Apply(prim, shapes)) => {
            own == prim
                && args
                    .iter()
                    .zip(shapes)
                    .all(|(arg, shape)| has_shape(arg, shape))
        }
        _ => term == shape,
    }
}

impl Saturated {
    /// The replacement of each atomic whose best instruction is not the one that it names.
    pub(crate) fn select_atomics(&self, function: &Function) -> BTreeMap<StmtId, Replacement> {
        let view = View::new(self);
        let (read, smallest) = (self.read_vars(function, &view), self.smallest_terms());
        let size = |&class: &Id| smallest.get(&self.egraph.find(class)).copied();
        let select = |effect: &Effect| {
            let (own, data) = Update::of(effect)?;
            let is_read = effect.results.iter().any(|var| read.contains(var));
            let candidates = self.candidates(&view, effect, is_read).into_iter();
            let sized = candidates.filter_map(|found| {
                Some((
                    found.data.iter().map(size).collect::<Option<Vec<_>>>()?,
                    found,
                ))
            });
            let (words, best) = sized.min_by_key(|(words, found)| {
                let operations: u64 = words.iter().map(|word| u64::from(word.operations)).sum();
                (found.update.returns, operations, !found.is_by_rule)
            })?;
            let has_own_data = data
                .iter()
                .map(|&word| self.classes[word])
                .eq(best.data.iter().copied());
            let nodes = if has_own_data {
                best.data
            } else {
                words.iter().map(|word| word.node).collect()
            };
            let replacement = Replacement {
                update: best.update,
                data: nodes.into_iter().map(term).collect(),
            };
            (best.update != own || !has_own_data).then_some((effect.id, replacement))
        };
        function.effects().filter_map(select).collect()
    }

    /// The source's own operation comes first, with its own operands, whatever the rules have made of those.
    fn candidates(&self, view: &View, effect: &Effect, is_read: bool) -> Vec<Candidate> {
        let ((own, data), site) = (
            Update::of(effect).expect("it is an atomic"),
            &self.atomics[&effect.id],
        );
        let suits = |row: &Update| {
            (row.memory, row.words) == (own.memory, own.words) && (row.returns || !is_read)
        };
        let rows: Vec<Update> = self.repertoire.updates().filter(suits).collect();
        let data: SmallVec<[Id; 4]> = data.iter().map(|&word| self.classes[word]).collect();
        let as_written = |&update| Candidate {
            update,
            data: data.clone(),
            is_by_rule: false,
        };
        let mut found: Vec<Candidate> = rows
            .iter()
            .filter(|row| row.atomic == own.atomic)
            .map(as_written)
            .collect();

        let nodes = |class| {
            view.family(self.successor(class))
                .flat_map(|member| view[member].nodes.iter().copied())
        };
        let classes: Vec<Id> = if is_read {
            vec![site.update]
        } else {
            nodes(site.dropped).map(|node| node.args[0]).collect()
        };
        let updates: Vec<&ENode> = classes.into_iter().flat_map(nodes).collect();
        let is_here = |class| {
            [site.update, site.dropped]
                .iter()
                .any(|&own| self.successor(own) == self.successor(class))
        };
        let proposed: Vec<&Pattern> = self
            .proposals
            .iter()
            .filter(|entry| is_here(entry.0))
            .map(|entry| &entry.1)
            .collect();
        for update in rows {
            let (meaning, scope) = (
                update.term(),
                Scope {
                    opens_constants: true,
                    is_thorough: true,
                    ..Scope::default()
                },
            );
            let is_by_rule = proposed
                .iter()
                .any(|rhs| has_shape(rhs, &meaning) || has_shape(rhs, &update.dropped()));
            for node in &updates {
                _ = view.matches(&meaning, update.data_words(), scope, node, &mut |matched| {
                    found.push(Candidate {
                        update,
                        data: matched.bound().collect(),
                        is_by_rule,
                    });
                    ControlFlow::Continue(())
                });
            }
        }
        found
    }

    /// The variables that some cover of the statements' operands may read.
    fn read_vars(&self, function: &Function, view: &View) -> FxHashSet<Var> {
        let operands = statements(&function.body)
            .into_iter()
            .flat_map(Stmt::operands);
        let mut work: Vec<Id> = operands.map(|operand| self.class(operand)).collect();
        let (mut seen, mut vars) = (FxHashSet::default(), FxHashSet::default());
        while let Some(class) = work.pop() {
            if !seen.insert(class) || view.constant(class).is_some() {
                continue;
            }
            work.extend(&view[class].allowed);
            for node in &view[class].nodes {
                work.extend(&node.args);
                if let Op::Var(var) = node.op {
                    vars.insert(var);
                }
            }
        }
        vars
    }

    /// The smallest term that was built in each class. An operand cannot depend on the old word, so a class whose
    /// terms all do has none.
    fn smallest_terms(&self) -> FxHashMap<Id, Measured> {
        let (mut sizes, mut smallest) = (
            Vec::<Option<u32>>::new(),
            FxHashMap::<Id, Measured>::default(),
        );
        for (n, node) in self.egraph.nodes().iter().enumerate() {
            let own = u32::from(!node.args.is_empty());
            let size = node.args.iter().try_fold(own, |sum, &arg| {
                Some(sum.saturating_add(sizes[usize::from(arg)]?))
            });
            sizes.push(size.filter(|_| !matches!(node.op, Op::Prim(Prim::Old, _))));
            if let Some(operations) = sizes[n] {
                let found = Measured {
                    operations,
                    node: n.into(),
                };
                let best = smallest
                    .entry(self.egraph.find(found.node))
                    .or_insert(found);
                *best = std::cmp::min_by_key(*best, found, |term| term.operations);
            }
        }
        smallest
    }

    /// The first atomic of a [decided](Self::decided) function that no row does.
    pub fn unselectable(&self, function: &Function) -> Option<StmtId> {
        let lacks_row = |(own, _): (Update, _)| self.repertoire.updates().all(|row| row != own);
        function
            .effects()
            .find(|effect| Update::of(effect).is_some_and(lacks_row))
            .map(|effect| effect.id)
    }
}
