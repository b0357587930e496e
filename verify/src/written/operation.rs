//! What the name of a primitive or an effect means in a rule.

use super::{Instruction, Machine};
use radsat_ir::Prim;
use radsat_ir::atomic::Memory;
use radsat_ir::effect::Atomic;
use radsat_ir::pattern::Pattern;
use radsat_isa::r600::code::{SELECT_MASKED, channel_name};

/// Every value is a word, so these say only how one is read or made.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Type {
    Word,
    Float,
    /// A condition. As an operand, any word but zero is true.
    Mask,
    /// A field of an instruction.
    Constant,
    /// The result of an effect that gives none; as an operand, anything.
    Nothing,
}

/// The patterns are over the operands. A rule has one memory, of words, and an access's first operand is a byte address.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Meaning {
    Pure(Pattern),
    /// Discards the pixel unless the pattern is zero.
    Kill(Pattern),
    Load,
    Store,
    /// On one word or two. Its value is the one of the old words that `result` numbers.
    Atomic {
        atomic: Atomic,
        words: u8,
        result: usize,
    },
    /// Writes a colour. Each channel has a selector, as on the R600 family.
    Export([u8; 4]),
    /// Gives its last operand, if it has a value at all.
    Sequence,
}

impl Meaning {
    pub fn is_access(&self) -> bool {
        matches!(
            self,
            Meaning::Load | Meaning::Store | Meaning::Atomic { .. }
        )
    }

    /// How many words an access covers.
    pub fn words(&self) -> u8 {
        if let Meaning::Atomic { words, .. } = self {
            *words
        } else {
            1
        }
    }
}

#[derive(Clone, Debug)]
pub struct Operation {
    pub meaning: Meaning,
    pub operands: Vec<Type>,
    pub result: Type,
    /// Its last operand is an offset that Southern Islands adds to the address.
    pub has_offset: bool,
    /// The memories that it can reach. Only an instruction is tied to some.
    pub memories: Vec<Memory>,
    /// It takes the second of an atomic's two operands first.
    pub(super) is_reversed: bool,
    pub instruction: Option<Instruction>,
}

/// Why a call has no meaning on a machine.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Lack {
    Unknown,
    /// It takes this many operands.
    Arity(usize),
    Misused(String),
}

fn reads_as_float(pattern: &Pattern, hole: &Pattern) -> bool {
    let Pattern::Apply(prim, args) = pattern else {
        return false;
    };
    prim.reads_floats() && args.contains(hole) || args.iter().any(|arg| reads_as_float(arg, hole))
}

impl Operation {
    pub(super) fn new(meaning: Meaning, operands: usize, has_value: bool) -> Operation {
        let (pattern, root) = match &meaning {
            Meaning::Pure(pattern) | Meaning::Kill(pattern) => (Some(pattern), pattern.root()),
            _ => (None, None),
        };
        let is_float =
            |n| pattern.is_some_and(|pattern| reads_as_float(pattern, &Pattern::hole(n)));
        let operands = (0..operands)
            .map(|n| if is_float(n) { Type::Float } else { Type::Word })
            .collect();
        let result = match root {
            _ if !has_value => Type::Nothing,
            Some(prim) if prim.compares() => Type::Mask,
            Some(prim) if prim.gives_float() => Type::Float,
            _ => Type::Word,
        };
        Operation {
            meaning,
            operands,
            result,
            has_offset: false,
            memories: Memory::ALL.into(),
            is_reversed: false,
            instruction: None,
        }
    }

    /// An access to memory, with its address and its data.
    pub(super) fn access(meaning: Meaning, has_value: bool) -> Operation {
        let data = match meaning {
            Meaning::Atomic { atomic, words, .. } => usize::from(words) * atomic.operands(),
            _ => usize::from(meaning == Meaning::Store),
        };
        Operation::new(meaning, 1 + data, has_value)
    }

    /// Puts the operands of a call in the order that its meaning has them.
    pub(super) fn put_in_order<T>(&self, operands: &mut [T]) {
        if self.is_reversed {
            operands[1..].rotate_left(self.meaning.words().into());
        }
    }

    /// An export whose name ends in these selectors, as in `xy01`. Without a swizzle a channel is its own or masked.
    pub(super) fn export(selectors: Option<&str>, swizzles: bool) -> Result<Operation, Lack> {
        let select = |(channel, letter): (u8, char)| {
            let allowed = |&select: &u8| {
                select == channel || select == SELECT_MASKED || swizzles && select != 6
            };
            (0..8)
                .filter(allowed)
                .find(|&select| channel_name(select) == letter)
        };
        let selects: Option<Vec<u8>> = (0..5)
            .zip(selectors.unwrap_or("xyzw").chars())
            .map(select)
            .collect();
        let choices = if swizzles {
            "`x`, `y`, `z`, `w`, `0`, `1` or `_`"
        } else {
            "its own letter or `_`"
        };
        let selects = selects.and_then(|selects| selects.try_into().ok());
        let selects = selects
            .ok_or_else(|| Lack::Misused(format!("each of the four channels takes {choices}")))?;
        Ok(Operation::new(Meaning::Export(selects), 4, false))
    }
}

fn effect(name: &str, arity: usize) -> Result<Operation, Lack> {
    let sequence = |count, has_value| Operation {
        operands: vec![Type::Nothing; count],
        ..Operation::new(Meaning::Sequence, 0, has_value)
    };
    Ok(match name {
        "do" => sequence(arity, arity > 0),
        "drop" => sequence(1, false),
        "kill" => Operation {
            operands: vec![Type::Mask],
            ..Operation::new(Meaning::Kill(Pattern::hole(0)), 1, false)
        },
        "load" => Operation::access(Meaning::Load, true),
        "store" => Operation::access(Meaning::Store, false),
        "export" => Operation::export(None, false)?,
        _ if name.starts_with("export.") => Operation::export(name.strip_prefix("export."), false)?,
        _ => {
            let (stem, result) = name.strip_suffix(".1").map_or((name, 0), |stem| (stem, 1));
            let (atomic, words) = Atomic::named(stem)
                .filter(|found| result < found.1.into())
                .ok_or(Lack::Unknown)?;
            Operation::access(
                Meaning::Atomic {
                    atomic,
                    words,
                    result,
                },
                true,
            )
        }
    })
}

impl Machine {
    /// Where denormals are kept a primitive stands for its gradual twin, as it does in a program.
    pub(super) fn operation(self, name: &str, arity: usize) -> Result<Operation, Lack> {
        let operation = match (effect(name, arity), Prim::from_name(name)) {
            (Err(Lack::Unknown), Some(prim)) => {
                let prim = if self.mode.keeps_denormals {
                    prim.gradual()
                } else {
                    prim
                };
                let meaning = Pattern::Apply(prim, (0..prim.arity()).map(Pattern::hole).collect());
                Operation::new(Meaning::Pure(meaning), prim.arity(), true)
            }
            (Err(Lack::Unknown), None) => self.instruction(name, arity)?,
            (found, _) => found?,
        };
        if operation.operands.len() == arity {
            Ok(operation)
        } else {
            Err(Lack::Arity(operation.operands.len()))
        }
    }
}

/// Every name that a rule can call, less the suffixes.
pub(super) fn names() -> impl Iterator<Item = String> {
    let effects = ["do", "drop", "kill", "load", "store", "export"];
    let atomics =
        itertools::iproduct!(Atomic::all(), [1, 2]).map(|(atomic, words)| atomic.name(words));
    let plain = Prim::ALL
        .iter()
        .map(|prim| prim.name())
        .chain(effects)
        .chain(super::instruction::names());
    plain.map(String::from).chain(atomics)
}
