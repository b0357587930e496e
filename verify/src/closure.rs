//! The checker's own congruence closure. It is rebuilt whole after each round, which is slow but plainly right.

use radsat_ir::facts::{Facts, is_square};
use radsat_ir::{Domain, IndexVec, Node, Op, Permits, Prim, Term};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use std::cell::OnceCell;

/// What a derivation rests on, beyond exact rules.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Basis {
    /// A float permission.
    pub relaxed: bool,
    /// Bit `n` stands for [`AXIOMS`](crate::axiom::AXIOMS)`[n]`.
    pub axioms: u32,
}

impl std::ops::BitOr for Basis {
    type Output = Basis;

    fn bitor(self, other: Basis) -> Basis {
        Basis {
            relaxed: self.relaxed || other.relaxed,
            axioms: self.axioms | other.axioms,
        }
    }
}

#[derive(Clone)]
pub struct Class {
    /// Their operands are representatives.
    pub nodes: SmallVec<[Term; 2]>,
    pub facts: Facts,
    /// What merging its nodes rested on.
    pub basis: Basis,
    /// The classes that one step allows in its place, with what that rests on.
    allowed: Vec<(Term, Basis)>,
    family: OnceCell<SmallVec<[(Term, Basis); 1]>>,
}

/// A class is named by one of its terms, its representative.
pub struct Closure {
    pub nodes: IndexVec<Term, Node>,
    parents: IndexVec<Term, Term>,
    classes: IndexVec<Term, Class>,
    /// Nothing has been merged since the last rebuild.
    is_closed: bool,
    known: FxHashMap<Node, Term>,
    /// The classes whose facts have grown since their users last looked.
    sharpened: IndexVec<Term, bool>,
}

impl std::ops::Index<Term> for Closure {
    type Output = Class;

    fn index(&self, term: Term) -> &Class {
        &self.classes[self.find(term)]
    }
}

fn sorted(mut node: Node) -> Node {
    if matches!(node.op, Op::Prim(prim, _) if prim.commutes()) {
        node.args.sort_unstable();
    }
    node
}

impl Closure {
    /// Operands must come before their users.
    pub fn new(nodes: IndexVec<Term, Node>) -> Closure {
        let mut classes = IndexVec::<Term, Class>::default();
        for node in nodes.iter() {
            let facts = Facts::of_node(node.op, &node.args, |arg| classes[arg].facts);
            classes.push(Class {
                nodes: SmallVec::new(),
                facts,
                basis: Basis::default(),
                allowed: Vec::new(),
                family: OnceCell::new(),
            });
        }
        let (parents, sharpened) = (nodes.ids().collect(), IndexVec::filled(false, nodes.len()));
        let mut closure = Closure {
            nodes,
            parents,
            classes,
            is_closed: false,
            known: FxHashMap::default(),
            sharpened,
        };
        closure.rebuild();
        closure
    }

    pub fn find(&self, mut term: Term) -> Term {
        while self.parents[term] != term {
            term = self.parents[term];
        }
        term
    }

    /// The class of a node whose operands are representatives.
    pub fn lookup(&self, op: Op, args: &[Term]) -> Option<Term> {
        self.known
            .get(&sorted(Node {
                op,
                args: args.into(),
            }))
            .map(|&term| self.find(term))
    }

    pub fn merge(&mut self, a: Term, b: Term, basis: Basis) -> bool {
        let (a, b) = (self.find(a), self.find(b));
        let (kept, gone) = (a.min(b), a.max(b));
        self.parents[gone] = kept;
        self.sharpened[kept] |=
            self.sharpened[gone] || self.classes[kept].facts != self.classes[gone].facts;
        self.classes[kept].facts = self.classes[kept].facts.and(self.classes[gone].facts);
        self.classes[kept].basis = self.classes[kept].basis | self.classes[gone].basis | basis;
        let allowed = std::mem::take(&mut self.classes[gone].allowed);
        self.classes[kept].allowed.extend(allowed);
        self.is_closed = false;
        kept != gone
    }

    pub fn allow(&mut self, from: Term, to: Term, basis: Basis) {
        let from = self.find(from);
        self.classes[from].allowed.push((to, basis));
    }

    pub fn rebuild(&mut self) {
        self.classes
            .iter_mut()
            .for_each(|class| _ = class.family.take());
        if self.is_closed {
            return;
        }
        while self.close_once() {}
        self.classes
            .iter_mut()
            .for_each(|class| class.nodes.clear());
        let mut distinct: Vec<Term> = self.known.values().copied().collect();
        distinct.sort_unstable();
        distinct
            .iter()
            .for_each(|&term| self.classes[self.parents[term]].nodes.push(term));
        while self.sharpen_once(&distinct) {}
        self.is_closed = true;
    }

    /// Merges the nodes that have become alike. Returns whether there were any.
    fn close_once(&mut self) -> bool {
        let mut merged = false;
        self.known.clear();
        for term in self.nodes.ids() {
            self.parents[term] = self.find(term);
            let args = self.nodes[term]
                .args
                .iter()
                .map(|&arg| self.find(arg))
                .collect();
            self.nodes[term] = sorted(Node {
                op: self.nodes[term].op,
                args,
            });
            let twin = *self.known.entry(self.nodes[term].clone()).or_insert(term);
            merged |= twin != term && self.merge(twin, term, Basis::default());
        }
        merged
    }

    fn sharpen_once(&mut self, terms: &[Term]) -> bool {
        let stale = std::mem::replace(
            &mut self.sharpened,
            IndexVec::filled(false, self.nodes.len()),
        );
        for &term in terms {
            let (node, class) = (&self.nodes[term], self.parents[term]);
            // A merge can make a product a square, and change no operand's facts.
            if node.args.iter().any(|&arg| stale[arg]) || is_square(node.op, &node.args) {
                let own = Facts::of_node(node.op, &node.args, |arg| self.classes[arg].facts);
                let facts = &mut self.classes[class].facts;
                self.sharpened[class] |= std::mem::replace(facts, facts.and(own)) != *facts;
            }
        }
        self.sharpened.contains(&true)
    }

    /// A class, then each class that is allowed in its place, with what that rests on.
    pub fn family(&self, class: Term) -> &[(Term, Basis)] {
        self[class].family.get_or_init(|| {
            let (mut family, mut next) =
                (SmallVec::from([(self.find(class), self[class].basis)]), 0);
            while let Some(&(via, so_far)) = family.get(next) {
                for (to, basis) in self.classes[via]
                    .allowed
                    .iter()
                    .map(|&(to, basis)| (self.find(to), basis))
                {
                    if family.iter().all(|member: &(Term, Basis)| member.0 != to) {
                        family.push((to, so_far | basis | self.classes[to].basis));
                    }
                }
                next += 1;
            }
            family
        })
    }

    /// The nodes that may stand for a class, with what each rests on.
    pub fn members(&self, class: Term) -> impl Iterator<Item = (&Node, Basis)> {
        self.family(class).iter().flat_map(move |&(member, basis)| {
            self.classes[member]
                .nodes
                .iter()
                .map(move |&term| (&self.nodes[term], basis))
        })
    }

    /// The class's own nodes.
    pub fn own_members(&self, class: Term) -> impl Iterator<Item = (&Node, Basis)> {
        self[class]
            .nodes
            .iter()
            .map(move |&term| (&self.nodes[term], self[class].basis))
    }
}

/// The orders in which a node's operands may be read.
pub fn orders(node: &Node) -> impl Iterator<Item = SmallVec<[Term; 4]>> {
    let commutes = matches!(node.op, Op::Prim(prim, _) if prim.commutes());
    std::iter::once(node.args.clone())
        .chain(commutes.then(|| node.args.iter().rev().copied().collect()))
}

/// Finds the classes of terms whose operations carry some permissions.
pub struct Lookup<'a>(pub &'a Closure, pub Permits);

impl Domain for Lookup<'_> {
    type Value = Option<Term>;

    fn constant(&mut self, bits: u32) -> Option<Term> {
        self.0.lookup(Op::Const(bits), &[])
    }

    fn apply(&mut self, prim: Prim, args: &[Option<Term>]) -> Option<Term> {
        self.0.lookup(
            Op::Prim(prim, prim.carried(self.1)),
            &args.iter().copied().collect::<Option<Vec<_>>>()?,
        )
    }
}
