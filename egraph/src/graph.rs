//! A function's e-graph: egg's, with the allowed edges, and the classes that the statements need as its roots.

use crate::budget::Statistics;
use crate::language::{Adder, EGraph, ENode};
use crate::matcher::View;
use crate::select::atomics::Site;
use egg::Id;
use itertools::Itertools;
use radsat_ir::certificate::Certificate;
use radsat_ir::pattern::Pattern;
use radsat_ir::program::{Effect, Stmt, StmtId, statements};
use radsat_ir::{Domain, Function, IndexVec, Input, Op, Permits, Prim, Term, eval};
use radsat_isa::Repertoire;
use radsat_isa::r600::effects::{return_slot, uses_return_buffer};
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::BTreeMap;

/// A function's e-graph.
pub struct Saturated {
    pub(crate) egraph: EGraph,
    /// Pairs of a class and one that is allowed in its place.
    pub(crate) allowances: Vec<(Id, Id)>,
    /// The same pairs, between today's classes.
    pub(crate) allowed_edges: FxHashSet<(Id, Id)>,
    /// For a class that the search has given up, the allowed one that took its place.
    pub(crate) superseded: Vec<Option<Id>>,
    /// The classes that a statement can reach, superseded ones aside. Operands come before their users.
    pub(crate) live: Vec<Id>,
    /// The ids of the nodes that exploring added.
    pub(crate) explored: std::ops::Range<usize>,
    /// The classes of nodes below this are never superseded. Others were built on them, and would have to follow.
    pub(crate) established: usize,
    /// How many nodes rules have added.
    pub(crate) built: usize,
    /// The classes that statements use.
    pub(crate) roots: Vec<Id>,
    /// The class of each of the function's terms.
    pub(crate) classes: IndexVec<Term, Id>,
    /// For each mask that a statement tests, the classes of `mask != 0` and `mask == 0`.
    pub(crate) tests: FxHashMap<Term, [Id; 2]>,
    pub(crate) return_slot: Option<Id>,
    /// The terms of each atomic.
    pub(crate) atomics: BTreeMap<StmtId, Site>,
    /// The right side of each rule that matched an atomic's class. A rule is noted even if the graph knew it already.
    pub(crate) proposals: FxHashSet<(Id, Pattern)>,
    pub(crate) repertoire: Repertoire,
    pub certificate: Certificate,
    pub statistics: Statistics,
}

/// The two tests of each mask that a statement branches, leaves or kills on.
fn add_tests(
    stmts: &[&Stmt],
    classes: &IndexVec<Term, Id>,
    adder: &mut Adder,
) -> FxHashMap<Term, [Id; 2]> {
    let tests = |mask| {
        let operands = [classes[mask], adder.constant(0)];
        (
            mask,
            [Prim::Ne, Prim::Eq].map(|compare| adder.apply(compare, &operands)),
        )
    };
    stmts
        .iter()
        .filter_map(|stmt| stmt.tested())
        .map(tests)
        .collect()
}

/// A kill or an exit whose test turns out constant still needs a compare, by custom of 1.0 and 0.
fn add_constant_tests(stmts: &[&Stmt], adder: &mut Adder) -> Option<[Id; 2]> {
    let [one, zero] = [eval::ONE, 0].map(|bits| adder.constant(bits));
    let keeps_test = |stmt: &&Stmt| stmt.tested().is_some() && !matches!(stmt, Stmt::If(_));
    stmts
        .iter()
        .any(keeps_test)
        .then(|| [[one, zero], [zero, one]].map(|args| adder.apply(Prim::FGt, &args)))
}

fn add_return_slot(function: &Function, adder: &mut Adder) -> Option<Id> {
    function
        .effects()
        .find(|effect| uses_return_buffer(effect.action))?;
    let [engine, wave, lane] =
        [Input::Engine, Input::Wave, Input::Lane].map(|input| adder.leaf(Op::Input(input)));
    Some(return_slot(adder, engine, wave, lane))
}

impl Saturated {
    /// The graph before any of so many rules has run.
    pub(crate) fn new(function: &Function, rules: usize, repertoire: &Repertoire) -> Saturated {
        let (mut egraph, mut classes) = (EGraph::default(), IndexVec::<Term, Id>::default());
        for node in function.terms.nodes().iter() {
            let class = egraph.add(ENode::of(node, &classes));
            classes.push(class);
        }
        let (stmts, mut adder) = (
            statements(&function.body),
            Adder(&mut egraph, Permits::empty()),
        );
        let tests = add_tests(&stmts, &classes, &mut adder);
        let constant_tests = add_constant_tests(&stmts, &mut adder);
        let return_slot = add_return_slot(function, &mut adder);
        let site = |effect: &Effect| Some((effect.id, Site::new(effect, &classes, &mut adder)?));
        let atomics: BTreeMap<StmtId, Site> = function.effects().filter_map(site).collect();
        egraph.rebuild();
        let roots = itertools::chain!(
            stmts
                .into_iter()
                .flat_map(Stmt::operands)
                .map(|term| classes[term]),
            tests.values().chain(&constant_tests).flatten().copied(),
            atomics.values().map(|site| site.dropped),
            return_slot,
        );
        let mut graph = Saturated {
            egraph,
            allowances: Vec::new(),
            allowed_edges: FxHashSet::default(),
            superseded: Vec::new(),
            live: Vec::new(),
            built: 0,
            established: 0,
            explored: 0..0,
            roots: roots.sorted().collect(),
            classes,
            tests,
            return_slot,
            atomics,
            proposals: FxHashSet::default(),
            repertoire: repertoire.clone(),
            certificate: Certificate::default(),
            statistics: Statistics::new(rules),
        };
        graph.live = graph.reachable();
        graph
    }

    /// Records that one class is allowed in place of another, and returns whether that is new.
    pub(crate) fn allow(&mut self, from: Id, to: Id) -> bool {
        let is_new = from != to && self.allowed_edges.insert((from, to));
        self.allowances.extend(is_new.then_some((from, to)));
        is_new
    }

    /// The class that stands for one of the function's terms.
    pub(crate) fn class(&self, term: Term) -> Id {
        self.successor(self.classes[term])
    }

    /// The function that the code is for: without the branches whose conditions have turned out to be constant, and
    /// with each atomic in the form of the instruction that is selected for it. The certificate records both.
    pub fn decided(&mut self, source: &Function) -> Function {
        let function = self.certificate.applied_to(source);
        if self.atomics.is_empty() {
            return function;
        }
        self.certificate.atomics = self.select_atomics(&function);
        let function = self.certificate.applied_to(source);
        for node in function.terms.nodes().iter().skip(self.classes.len()) {
            let node = ENode::of(node, &self.classes);
            self.classes.push(
                self.egraph
                    .lookup(node)
                    .expect("a new term is a copy of the graph's"),
            );
        }
        function
    }

    /// The conditions of branches that have turned out to be constant.
    pub(crate) fn decisions(&self, function: &Function) -> BTreeMap<Term, u32> {
        let view = View::new(self);
        let branches = statements(&function.body)
            .into_iter()
            .filter(|stmt| matches!(stmt, Stmt::If(_)));
        let decide = |mask| Some((mask, view.constant(self.class(mask))?.1));
        branches
            .filter_map(Stmt::tested)
            .filter_map(decide)
            .collect()
    }
}
