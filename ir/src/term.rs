//! Pure values: a hash-consed graph of words.

use crate::launch::Symbol;
use crate::{IndexVec, Permits, Prim, eval, index_type};
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use smallvec::SmallVec;
use std::fmt;

index_type! {
    /// A node of a [`Terms`]. Its operands have lower numbers.
    pub Term
}

index_type! {
    /// A value that a statement defines: the result of an effect, or a value carried round a loop.
    pub Var
}

/// A value that is there when the program starts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub enum Input {
    /// A channel (0 to 3) of a register that the hardware or the fetch shader fills, per lane.
    Register {
        index: u8,
        channel: u8,
    },
    /// A word of a constant buffer.
    Uniform {
        buffer: u8,
        word: u16,
    },
    /// A channel of a pixel shader's parameter: its flat value, and the last operand of [`Prim::Interpolate`].
    Attribute {
        index: u8,
        channel: u8,
    },
    /// The lane's place in its wavefront, below 64.
    Lane,
    /// The wavefront's place in its shader engine, below 256.
    Wave,
    /// The shader engine, below 256.
    Engine,
    /// A scalar or a vector register of Southern Islands.
    Scalar(u8),
    Vector(u8),
    /// The vector register of a work-item's id, which has this many bits.
    WorkItem {
        register: u8,
        bits: u8,
    },
    /// A word of a kernel's arguments that points into local memory, and so has 16 bits.
    LocalPointer {
        word: u16,
    },
    Symbol(Symbol),
    /// Any word. It stands for `undef` and `poison` in a checked binary's source, and for an output on a path that
    /// leaves it unwritten.
    Arbitrary,
}

impl Input {
    /// The plain input that holds it, and the largest value that it has.
    pub fn storage(self) -> (Input, u32) {
        match self {
            Input::WorkItem { register, bits } => (Input::Vector(register), (1 << bits) - 1),
            Input::LocalPointer { word } => (Input::Uniform { buffer: 0, word }, 0xffff),
            Input::Lane => (self, 63),
            Input::Wave | Input::Engine => (self, 255),
            _ => (self, u32::MAX),
        }
    }

    /// It is the same in every lane.
    pub fn is_uniform(self) -> bool {
        matches!(
            self.storage().0,
            Input::Uniform { .. } | Input::Scalar(_) | Input::Symbol(_) | Input::Arbitrary
        )
    }
}

impl fmt::Display for Input {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let name = |channel: u16| char::from(b"xyzw"[usize::from(channel % 4)]);
        match *self {
            Input::Register { index, channel } => write!(f, "R{index}.{}", name(channel.into())),
            Input::Uniform { buffer, word } => write!(f, "CB{buffer}[{}].{}", word / 4, name(word)),
            Input::Attribute { index, channel } => {
                write!(f, "Param{index}.{}", name(channel.into()))
            }
            Input::Arbitrary => f.write_str("poison"),
            Input::Lane => f.write_str("lane"),
            Input::Wave => f.write_str("wave"),
            Input::Engine => f.write_str("engine"),
            Input::Scalar(register) => write!(f, "s{register}"),
            Input::Vector(register) => write!(f, "v{register}"),
            Input::WorkItem { .. } | Input::LocalPointer { .. } => self.storage().0.fmt(f),
            Input::Symbol(symbol) => write!(f, "{symbol:?}"),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Op {
    Const(u32),
    Input(Input),
    Var(Var),
    /// Any value will do. It appears only as a direct operand of an effect, so it never equals a value.
    Undef,
    Prim(Prim, Permits),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Node {
    pub op: Op,
    pub args: SmallVec<[Term; 4]>,
}

/// An append-only store in which equal nodes are one term.
#[derive(Clone, Debug, Default)]
pub struct Terms {
    nodes: IndexVec<Term, Node>,
    known: FxHashMap<Node, Term>,
}

impl Terms {
    pub fn add(&mut self, op: Op, args: &[Term]) -> Term {
        let entry = self.known.entry(Node {
            op,
            args: args.into(),
        });
        *entry.or_insert_with_key(|node| self.nodes.add(node.clone()))
    }

    pub fn leaf(&mut self, op: Op) -> Term {
        self.add(op, &[])
    }

    pub fn nodes(&self) -> &IndexVec<Term, Node> {
        &self.nodes
    }

    pub fn as_const(&self, term: Term) -> Option<u32> {
        match self[term].op {
            Op::Const(bits) => Some(bits),
            _ => None,
        }
    }

    /// The term as an s-expression, cut off below `depth` levels.
    pub fn show(&self, term: Term, depth: usize) -> String {
        match self[term].op {
            Op::Const(bits) => format!("{bits:#x}"),
            Op::Input(input) => input.to_string(),
            Op::Var(var) => format!("v{}", crate::Index::index(var)),
            Op::Undef => "undef".into(),
            Op::Prim(..) if depth == 0 => "..".into(),
            Op::Prim(prim, _) => {
                let args: Vec<_> = self[term]
                    .args
                    .iter()
                    .map(|&arg| self.show(arg, depth - 1))
                    .collect();
                format!("({} {})", prim.name(), args.join(" "))
            }
        }
    }
}

impl std::ops::Index<Term> for Terms {
    type Output = Node;

    fn index(&self, term: Term) -> &Node {
        &self.nodes[term]
    }
}

/// Something that primitives can be applied in. Code written against it both computes and can be reasoned about.
pub trait Domain {
    type Value: Copy;

    fn constant(&mut self, bits: u32) -> Self::Value;
    fn apply(&mut self, prim: Prim, args: &[Self::Value]) -> Self::Value;
}

/// The domain of plain words.
pub struct Words;

impl Domain for Words {
    type Value = u32;

    #[inline]
    fn constant(&mut self, bits: u32) -> u32 {
        bits
    }

    #[inline]
    fn apply(&mut self, prim: Prim, args: &[u32]) -> u32 {
        eval::eval(prim, args)
    }
}

impl Domain for Terms {
    type Value = Term;

    fn constant(&mut self, bits: u32) -> Term {
        self.leaf(Op::Const(bits))
    }

    fn apply(&mut self, prim: Prim, args: &[Term]) -> Term {
        self.add(Op::Prim(prim, Permits::empty()), args)
    }
}
