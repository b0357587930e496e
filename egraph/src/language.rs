//! The IR as an egg language, with the facts as its analysis.

use egg::{Analysis, DidMerge, Id, Language};
use radsat_ir::facts::Facts;
use radsat_ir::{Domain, Index, IndexVec, Node, Op, Permits, Prim, Term};
use smallvec::SmallVec;
use std::hash::{Hash, Hasher};

pub type EGraph = egg::EGraph<ENode, FactAnalysis>;

/// Two nodes that differ only in the order of commuting operands are equal, so no rule has to swap them.
#[derive(Clone, Debug)]
pub struct ENode {
    pub op: Op,
    pub args: SmallVec<[Id; 4]>,
}

impl ENode {
    /// A function's node, given the class of each term before it.
    pub fn of(node: &Node, classes: &IndexVec<Term, Id>) -> ENode {
        ENode {
            op: node.op,
            args: node.args.iter().map(|&arg| classes[arg]).collect(),
        }
    }

    /// As the certificate has it.
    pub fn to_node(&self) -> Node {
        Node {
            op: self.op,
            args: self.args.iter().copied().map(term).collect(),
        }
    }

    fn key(&self) -> (Op, Option<(Id, Id)>, &[Id]) {
        match (self.op, &self.args[..]) {
            (Op::Prim(prim, _), &[a, b]) if prim.commutes() => {
                (self.op, Some((a.min(b), a.max(b))), &[])
            }
            _ => (self.op, None, &self.args),
        }
    }
}

impl PartialEq for ENode {
    fn eq(&self, other: &Self) -> bool {
        self.key() == other.key()
    }
}

impl Eq for ENode {}

impl PartialOrd for ENode {
    fn partial_cmp(&self, other: &Self) -> Option<std::cmp::Ordering> {
        Some(self.cmp(other))
    }
}

impl Ord for ENode {
    fn cmp(&self, other: &Self) -> std::cmp::Ordering {
        self.key().cmp(&other.key())
    }
}

impl Hash for ENode {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.key().hash(state);
    }
}

impl Language for ENode {
    /// egg indexes classes by this for its own matcher, which is not used.
    type Discriminant = ();

    fn discriminant(&self) {}

    fn matches(&self, other: &Self) -> bool {
        self.op == other.op
    }

    fn children(&self) -> &[Id] {
        &self.args
    }

    fn children_mut(&mut self) -> &mut [Id] {
        &mut self.args
    }
}

#[derive(Default)]
pub struct FactAnalysis;

impl Analysis<ENode> for FactAnalysis {
    type Data = Facts;

    fn make(egraph: &mut EGraph, node: &ENode, _: Id) -> Facts {
        Facts::of_node(node.op, &node.args, |arg| egraph[arg].data)
    }

    fn merge(&mut self, to: &mut Facts, from: Facts) -> DidMerge {
        let before = std::mem::replace(to, to.and(from));
        DidMerge(*to != before, *to != from)
    }
}

/// Adds operations that carry some permissions.
pub struct Adder<'a>(pub &'a mut EGraph, pub Permits);

impl Adder<'_> {
    pub fn leaf(&mut self, op: Op) -> Id {
        self.0.add(ENode {
            op,
            args: SmallVec::new(),
        })
    }
}

impl Domain for Adder<'_> {
    type Value = Id;

    fn constant(&mut self, bits: u32) -> Id {
        self.leaf(Op::Const(bits))
    }

    fn apply(&mut self, prim: Prim, args: &[Id]) -> Id {
        self.0.add(ENode {
            op: Op::Prim(prim, prim.carried(self.1)),
            args: args.into(),
        })
    }
}

/// A certificate numbers its terms as egg numbers its nodes.
pub fn id(term: Term) -> Id {
    term.index().into()
}

pub fn term(id: Id) -> Term {
    Term::new(id.into())
}
