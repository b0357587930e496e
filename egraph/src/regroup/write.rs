//! Builds the sums that have changed in the e-graph, and finds each one's proof.
//!
//! A new sum is built on the old classes of its operands, even if those change too: superseding then builds it again on
//! theirs. So each step's two sides meet a few levels down, and its proof is small however large the function is.

use super::circuit::{Addend, Circuit, Sum, Value, Written};
use super::read::Oldest;
use crate::graph::Saturated;
use crate::language::{Adder, EGraph, id, term};
use egg::Id;
use itertools::Itertools;
use radsat_ir::certificate::{Reason, Step};
use radsat_ir::polynomial::{Classes, Regrouping};
use radsat_ir::{Domain, Node, Permits, Prim, Term, eval};
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::BTreeMap;

/// How often a proof is tried again with more taken apart, and how far below a shared operand it looks for a reason to.
const ATTEMPTS: usize = 4;
const LOOK_DOWN: usize = 4;
/// A proof that takes more operations apart is given up.
const MAX_OPERATIONS: usize = 2000;

/// A change that has no proof is left out, which can only cost instructions.
pub fn steps(graph: &mut Saturated, circuit: &Circuit) -> Vec<Step> {
    let mut writer = Writer {
        egraph: &mut graph.egraph,
        circuit,
        built: FxHashMap::default(),
    };
    let mut changes = Vec::new();
    for (value, own) in circuit.values.entries().filter(|it| it.1.uses > 0) {
        // The R600 family may be better off with the source's order, which its dot instructions can take.
        let fuses = |it: &Written| circuit.has_scalars && it.unfused > writer.unfused(&own.sum);
        if let Some(written) = &own.written
            && (written.sum != own.sum || fuses(written))
        {
            changes.push((written.class, writer.sum(value), own.permits));
        }
    }
    if changes.is_empty() {
        return Vec::new();
    }
    graph.egraph.rebuild();
    let oldest = Oldest::new(graph, circuit.is_gradual);
    let step = |(from, to, permits)| {
        let found = proof(&oldest, [from, to], permits)?;
        Some(Step {
            from: term(from),
            to: term(to),
            merges: false,
            reason: Reason::Regroup(Box::new(found)),
        })
    };
    changes.retain(|&(from, to, _)| oldest.of(from) != oldest.of(to));
    changes.into_iter().filter_map(step).collect()
}

struct Writer<'a> {
    egraph: &'a mut EGraph,
    circuit: &'a Circuit,
    built: FxHashMap<Value, Id>,
}

impl Writer<'_> {
    /// The addend that lets every product be a multiply-add, if it comes first.
    fn start(&self, sum: &Sum) -> Option<usize> {
        let circuit = self.circuit;
        let plain = || sum.iter().positions(|&it| !circuit.is_product(it));
        let has_room = || sum.iter().any(|&it| circuit.scalars(it) == 0);
        let vector = plain().find(|&n| circuit.scalars(sum[n]) == 0);
        vector.or_else(|| plain().next().filter(|_| has_room()))
    }

    /// How many multiplications a sum will have that no addition takes in.
    fn unfused(&self, sum: &Sum) -> usize {
        usize::from(self.start(sum).is_none())
    }

    /// Its addends keep the source's order as far as they can, since that is the order in which they are ready.
    fn order(&self, mut sum: Sum) -> Sum {
        let circuit = self.circuit;
        if let Some(start) = self.start(&sum).filter(|_| sum.len() > 2) {
            sum[..=start].rotate_right(1);
            let free = sum.iter().position(|&it| circuit.scalars(it) == 0);
            if let Some(free @ 1..) = free {
                sum[1..=free].rotate_right(1);
            }
        }
        sum
    }

    fn sum(&mut self, value: Value) -> Id {
        let own = &self.circuit[value];
        let addends = self.order(own.sum.clone()).into_iter();
        let addends = addends.map(|it| self.addend(it, own.permits)).collect_vec();
        let sum = (addends.into_iter()).reduce(|a, b| self.apply(Prim::FAdd, own.permits, &[a, b]));
        sum.expect("a value that is built has a sum")
    }

    /// The sign goes on an operand, where it is a modifier, and best on a constant.
    fn addend(&mut self, addend: Addend, permits: Permits) -> Id {
        let Some(second) = addend.second else {
            return self.operand(addend.first, addend.is_negated);
        };
        let is_last = self.circuit[second].constant.is_some();
        let first = self.operand(addend.first, addend.is_negated && !is_last);
        let second = self.operand(second, addend.is_negated && is_last);
        self.apply(Prim::FMul, permits, &[first, second])
    }

    /// A constant that is gathered from others is built from them, and left to the constant folder.
    fn operand(&mut self, value: Value, is_negated: bool) -> Id {
        let own = &self.circuit[value];
        let class = match (&own.written, own.constant, self.built.get(&value)) {
            (Some(written), ..) => written.class,
            (_, Some(constant), _) if own.sum.is_empty() => {
                let bits = constant.to_bits() | if is_negated { eval::SIGN } else { 0 };
                return Adder(self.egraph, Permits::empty()).constant(bits);
            }
            (.., Some(&class)) => class,
            _ => {
                let class = self.sum(value);
                self.built.insert(value, class);
                class
            }
        };
        match is_negated {
            true => self.apply(Prim::FNeg, Permits::empty(), &[class]),
            false => class,
        }
    }

    fn apply(&mut self, prim: Prim, permits: Permits, args: &[Id]) -> Id {
        let prim = if self.circuit.is_gradual {
            prim.gradual()
        } else {
            prim
        };
        Adder(self.egraph, permits).apply(prim, args)
    }
}

impl Classes for Oldest<'_> {
    fn node(&self, own: Term) -> Node {
        self.graph.egraph.id_to_node(id(own)).to_node()
    }

    fn find(&self, own: Term) -> Term {
        term(self.of(id(own)))
    }

    fn constant(&self, own: Term) -> Option<u32> {
        Oldest::constant(self, id(own))
    }
}

/// Takes both sides apart down to what they share. If that does not do, a shared operand is written out elsewhere, as
/// `t = a * b` is in `t * c + a * (b * d)`, and is taken apart too.
fn proof(oldest: &Oldest, ends: [Id; 2], permits: Permits) -> Option<Regrouping> {
    let mut opened = FxHashSet::default();
    for _ in 0..ATTEMPTS {
        let Descent {
            sides,
            shared,
            seen,
        } = descend(oldest, ends, &opened)?;
        let [old, new] = sides.map(|side| side.into_iter().rev().map(term).collect());
        let regrouping = Regrouping { permits, old, new };
        if regrouping.holds(oldest, term(ends[0]), term(ends[1])) {
            return Some(regrouping);
        }
        let before = opened.len();
        opened.extend(
            shared
                .into_iter()
                .filter(|&it| reaches(oldest, it, &seen, LOOK_DOWN)),
        );
        if opened.len() == before {
            break;
        }
    }
    None
}

#[derive(Default)]
struct Descent {
    /// The operations that each side takes apart, users first.
    sides: [Vec<Id>; 2],
    /// The operations that both take whole.
    shared: Vec<Id>,
    seen: FxHashSet<Id>,
}

/// Goes from the youngest node down, so that a node is reached from both sides before it is looked at.
fn descend(oldest: &Oldest, ends: [Id; 2], opened: &FxHashSet<Id>) -> Option<Descent> {
    let mut descent = Descent::default();
    let [from, to] = ends.map(|end| oldest.of(end));
    let mut work = BTreeMap::from([(from, [true, false]), (to, [false, true])]);
    while let Some((node, is_reached)) = work.pop_last() {
        descent.seen.insert(node);
        (descent.seen.len() <= MAX_OPERATIONS).then_some(())?;
        let Some(operation) = oldest.arithmetic(node) else {
            continue;
        };
        if is_reached == [true; 2] && operation.prim != Prim::FNeg && !opened.contains(&node) {
            descent.shared.push(node);
            continue;
        }
        for side in (0..2).filter(|&side| is_reached[side]) {
            descent.sides[side].push(node);
            (operation.args.iter()).for_each(|&arg| work.entry(arg).or_default()[side] = true);
        }
    }
    Some(descent)
}

/// One of the variables that a node is computed from, within so many levels, is among `seen`.
fn reaches(oldest: &Oldest, node: Id, seen: &FxHashSet<Id>, levels: usize) -> bool {
    let args = oldest
        .arithmetic(node)
        .filter(|_| levels > 0)
        .map(|it| it.args);
    let mut variables = (args.into_iter().flatten()).filter(|&it| oldest.constant(it).is_none());
    variables.any(|arg| seen.contains(&arg) || reaches(oldest, arg, seen, levels - 1))
}
