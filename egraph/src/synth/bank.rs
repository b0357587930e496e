//! Enumerates the terms of up to two instructions, keeping the first of each behaviour as a part of larger ones.

use super::holes;
use super::vectors::{Column, Vectors, applied};
use itertools::Itertools;
use radsat_ir::eval::{ONE, SIGN, TRUE};
use radsat_ir::pattern::{Hole, Pattern};
use radsat_ir::term::Words;
use radsat_ir::{Index, IndexVec, Prim, index_type};
use radsat_isa::si::table::Kind;
use radsat_isa::{Device, r600, si};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use std::ops::ControlFlow;

/// More leaves than this would make the three-operand instructions take too long.
const MAX_LEAVES: usize = 14;
/// Beside an inner instruction, a three-operand one takes only the first few.
const SIDE_LEAVES: usize = 5;

/// An instruction's meaning.
pub struct Step {
    meaning: Pattern,
    operands: usize,
}

impl Step {
    fn swaps(&self) -> bool {
        self.meaning.size() == 1 && self.meaning.root().is_some_and(Prim::commutes)
    }
}

/// The instructions of a chip that proofs can see into: those for floats, or those for integers. Both can select.
pub fn steps(device: Device, is_float: bool) -> Vec<Step> {
    let meanings: Vec<&Pattern> = match device {
        Device::R600(target) => r600::table::Row::selectable(target)
            .map(|row| &row.meanings[0])
            .collect(),
        Device::Si(_) => {
            let is_plain = |kind: &Kind| matches!(kind, Kind::Word | Kind::Float | Kind::Mask);
            let rows = si::table::Row::selectable().filter(|row| row.format.is_vector_alu());
            rows.filter(|row| row.operands.iter().all(is_plain))
                .map(|row| &row.meanings[0])
                .collect()
        }
    };
    let step = |meaning: &Pattern| match meaning {
        Pattern::Apply(Prim::Loose, args) => Step {
            meaning: args[0].clone(),
            operands: holes(meaning).len(),
        },
        _ => Step {
            meaning: meaning.clone(),
            operands: holes(meaning).len(),
        },
    };
    let is_of_kind = |step: &Step| {
        let has_floats = step
            .meaning
            .uses(&|prim| prim.reads_floats() || prim.gives_float());
        has_floats == is_float
            || step.meaning.root() == Some(Prim::Select) && step.meaning.size() == 1
    };
    let clamp = Pattern::Apply(Prim::Sat, vec![variable(0)]);
    let clear = meanings
        .into_iter()
        .chain([&clamp])
        .unique()
        .filter(|meaning| !meaning.uses(&Prim::is_opaque));
    clear.map(step).filter(is_of_kind).collect()
}

fn variable(n: usize) -> Pattern {
    Pattern::Any(Hole::new(n))
}

/// What costs no instruction: variables, common constants, modified variables, and constants made from a term's own.
pub fn leaves(variables: usize, is_float: bool, own: &[u32]) -> Vec<Pattern> {
    let common = if is_float {
        [0, ONE, ONE | SIGN]
    } else {
        [0, 1, TRUE]
    };
    let under = |prim| (0..variables).map(move |n| Pattern::Apply(prim, vec![variable(n)]));
    let modified = [Prim::FNeg, Prim::FAbs]
        .into_iter()
        .filter(|_| is_float)
        .flat_map(under);
    let pairs = own.iter().copied().tuple_combinations();
    let derived: Vec<u32> = match is_float {
        true => [TRUE]
            .into_iter()
            .chain(own.iter().map(|bits| bits ^ SIGN))
            .collect(),
        false => {
            let mixed = pairs.flat_map(|(a, b): (u32, u32)| {
                [
                    a.wrapping_add(b),
                    a.wrapping_shl(b),
                    b.wrapping_shl(a),
                    a.wrapping_shr(b),
                    b.wrapping_shr(a),
                ]
            });
            mixed
                .chain([31])
                .chain(
                    own.iter()
                        .flat_map(|&a| [!a, a.wrapping_neg(), a.count_ones(), a.wrapping_sub(1)]),
                )
                .collect()
        }
    };
    let plain = (0..variables)
        .map(variable)
        .chain(common.iter().chain(own).copied().map(Pattern::Const));
    plain
        .chain(modified)
        .chain(derived.into_iter().map(Pattern::Const))
        .unique()
        .take(MAX_LEAVES)
        .collect()
}

index_type! {
    /// A leaf, or a term of one instruction.
    Part
}

type Operands = SmallVec<[Part; 3]>;

pub struct Bank<'a> {
    steps: &'a [Step],
    vectors: &'a Vectors,
    /// The leaves come first.
    parts: IndexVec<Part, (Pattern, Column)>,
    leaves: usize,
    by_behaviour: FxHashMap<Column, Part>,
}

impl<'a> Bank<'a> {
    pub fn new(steps: &'a [Step], vectors: &'a Vectors, leaves: Vec<Pattern>) -> Self {
        let mut bank = Bank {
            steps,
            vectors,
            parts: IndexVec::default(),
            leaves: 0,
            by_behaviour: FxHashMap::default(),
        };
        leaves
            .into_iter()
            .for_each(|leaf| bank.add(vectors.column(&leaf), |_| leaf));
        bank.leaves = bank.parts.len();
        for (step, operands) in bank.singles() {
            bank.add(bank.column(step, &operands), |bank| {
                bank.term(step, &operands)
            });
        }
        bank
    }

    /// Each instruction on each choice of leaves, the simplest first.
    fn singles(&self) -> impl Iterator<Item = (&'a Step, Vec<Part>)> + use<'a> {
        let leaves = (0..self.leaves).map(Part::new);
        self.steps
            .iter()
            .sorted_by_key(|step| (step.operands, step.meaning.size()))
            .flat_map(move |step| {
                let choices = vec![leaves.clone(); step.operands]
                    .into_iter()
                    .multi_cartesian_product();
                choices
                    .filter(|operands| !step.swaps() || operands.is_sorted())
                    .map(move |operands| (step, operands))
            })
    }

    fn add(&mut self, column: Option<Column>, term: impl FnOnce(&Self) -> Pattern) {
        if let Some(column) = column.filter(|column| self.known(column).is_none()) {
            let part = self.parts.add((term(self), column));
            self.by_behaviour
                .insert(self.vectors.behaviour(&column), part);
        }
    }

    fn known(&self, column: &Column) -> Option<Part> {
        self.by_behaviour
            .get(&self.vectors.behaviour(column))
            .copied()
    }

    fn column(&self, step: &Step, operands: &[Part]) -> Option<Column> {
        applied(
            &step.meaning,
            &operands
                .iter()
                .map(|&part| self.parts[part].1)
                .collect::<SmallVec<[_; 3]>>(),
        )
    }

    fn term(&self, step: &Step, operands: &[Part]) -> Pattern {
        step.meaning.filled(
            &operands
                .iter()
                .map(|&part| self.parts[part].0.clone())
                .collect_vec(),
        )
    }

    /// Visits each term of two instructions whose inner one passes a test.
    fn each_pair(
        &self,
        is_inner: impl Fn(&Pattern) -> bool,
        mut visit: impl FnMut(&Step, &[Part]) -> ControlFlow<()>,
    ) {
        let inner = self
            .parts
            .ids()
            .skip(self.leaves)
            .filter(|&part| is_inner(&self.parts[part].0))
            .collect_vec();
        _ = self.steps.iter().try_for_each(|step| {
            let sides = (0..if step.operands < 3 {
                self.leaves
            } else {
                self.leaves.min(SIDE_LEAVES)
            })
                .map(Part::new);
            let others = (1..step.operands)
                .map(|_| sides.clone())
                .multi_cartesian_product();
            itertools::iproduct!(others, 0..if step.swaps() { 1 } else { step.operands })
                .try_for_each(|(others, place)| {
                    let mut operands = Operands::from_vec(others);
                    operands.insert(place, Part::default());
                    inner.iter().try_for_each(|&part| {
                        operands[place] = part;
                        visit(step, &operands)
                    })
                })
        });
    }

    /// Up to `count` terms of at most `most` instructions that behave like a pattern, all of the least size. Terms that
    /// the vectors do not tell apart may still differ, as the two products do, so one would not be enough.
    pub fn like(&self, pattern: &Pattern, most: usize, count: usize) -> Vec<Pattern> {
        let Some(column) = self.vectors.column(pattern) else {
            return Vec::new();
        };
        let (wanted, mut found) = (self.vectors.behaviour(&column), Vec::new());
        let mut visit = |step: &Step, operands: &[Part]| {
            let agrees = |(n, &word): (usize, &u32)| {
                let words: SmallVec<[u32; 3]> =
                    operands.iter().map(|&part| self.parts[part].1[n]).collect();
                self.vectors.tidy(step.meaning.evaluate(&mut Words, &words)) == word
            };
            if wanted.iter().enumerate().all(agrees) && self.column(step, operands).is_some() {
                found.push(self.term(step, operands));
            }
            if found.len() < count {
                ControlFlow::Continue(())
            } else {
                ControlFlow::Break(())
            }
        };
        match self.known(&column) {
            Some(part) if part.index() < self.leaves => return vec![self.parts[part].0.clone()],
            Some(_) if most > 0 => {
                _ = self
                    .singles()
                    .try_for_each(|(step, operands)| visit(step, &operands))
            }
            None if most > 1 => self.each_pair(|inner| super::leaves(inner).len() <= 2, visit),
            _ => {}
        }
        found
    }

    /// Each term of two instructions that behaves like a smaller one, with that. Of terms that differ only in the
    /// names of their variables, one is given.
    pub fn reducible(&self) -> Vec<(Pattern, Pattern)> {
        let mut found = Vec::new();
        let is_small = |inner: &Pattern| super::leaves(inner).len() <= 3;
        self.each_pair(is_small, |step, operands| {
            if let Some(smaller) = self
                .column(step, operands)
                .and_then(|column| self.known(&column))
            {
                let (term, smaller) = (self.term(step, operands), &self.parts[smaller].0);
                let own = holes(&term);
                let is_in_order = own.iter().copied().eq(0..own.len());
                if is_in_order && holes(smaller).iter().all(|hole| own.contains(hole)) {
                    found.push((term, smaller.clone()));
                }
            }
            ControlFlow::Continue(())
        });
        found
    }
}
