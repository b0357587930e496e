//! What is known of an effect from its operands: which words of memory it reaches, or what its results are.

use crate::effect::{Action, Space, Width};
use crate::launch::Symbol;
use crate::program::Effect;
use crate::transfer::{Format, Hints, Operation, Route};
use crate::{Input, Op, Prim, Term, Terms};

/// How many constants are looked for in an address.
const MAX_ADDENDS: usize = 8;
/// The lines of a constant buffer.
const UNIFORM_LINES: u32 = 4096;

/// Memories of which no two share a word.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Memory {
    Local,
    Scratch,
    Device,
    /// Nothing writes it.
    Invariant,
}

impl Memory {
    pub const COUNT: usize = 4;
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Path {
    /// With the bytes in a step of the address's variable part.
    Space(Space, u8),
    Route(Route, Hints),
}

/// All of an address but its constant offset. Words at different offsets from one base are different words. Those of
/// different bases in one memory may be the same.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Base {
    pub memory: Memory,
    pub path: Path,
    operands: Vec<Option<Term>>,
}

/// A load or store of whole words that is not volatile.
pub struct WordAccess {
    pub base: Base,
    /// In bytes.
    pub offset: u32,
    /// What is stored; nothing for a load.
    pub data: Vec<Term>,
    pub words: usize,
}

impl WordAccess {
    pub fn of(terms: &Terms, effect: &Effect) -> Option<WordAccess> {
        let (memory, mut path, at, count) = shape(effect.action).filter(|_| !effect.volatile)?;
        let (place, data) = effect.args.split_at_checked(count)?;
        let (mut variable, mut offset) = split_offset(terms, place[at]);
        if let Path::Space(_, unit @ 4) = &mut path {
            offset = offset.cast_signed().checked_mul(4)?.cast_unsigned();
            // Global memory is stored to by the word but loaded from by the byte, at an aligned address.
            match variable.map(|index| terms.operands_of(Prim::LShr, index)) {
                Some(Some(&[bytes, shift])) if terms.as_const(shift) == Some(2) => {
                    (variable, *unit) = (Some(bytes), 1)
                }
                Some(_) => {}
                None => *unit = 1,
            }
        }
        let mut operands: Vec<_> = place.iter().copied().map(Some).collect();
        operands[at] = variable;
        let (base, words) = (
            Base {
                memory,
                path,
                operands,
            },
            data.len() + effect.results.len(),
        );
        (offset % 4 == 0).then(|| WordAccess {
            base,
            offset,
            data: data.to_vec(),
            words,
        })
    }

    pub fn offsets(&self) -> impl Iterator<Item = u32> + use<> {
        let first = self.offset;
        (0..self.words as u32).map(move |n| first.wrapping_add(4 * n))
    }
}

/// For an access to words: where it goes, which operand has the offset, and how many come before the data.
fn shape(action: Action) -> Option<(Memory, Path, usize, usize)> {
    if let Action::Load(access) | Action::Store(access) = action {
        let memory = match access.space {
            Space::Local => Memory::Local,
            Space::Global | Space::Storage(_) => Memory::Device,
            _ => return None,
        };
        let is_plain = access.width == Width::Word && matches!(access.unit, 1 | 4);
        return is_plain.then_some((memory, Path::Space(access.space, access.unit), 0, 1));
    }
    let transfer = action
        .transfer()
        .filter(|own| !own.hints.contains(Hints::SWIZZLED))?;
    let (Operation::Load(Width::Word) | Operation::Store(Width::Word)) = transfer.operation else {
        return None;
    };
    let (memory, at) = match (transfer.route, transfer.is_pure()) {
        (Route::Local, false) => (Memory::Local, 0),
        (Route::Scratch, false) => (Memory::Scratch, 5),
        (Route::Global, false) => (Memory::Device, 2),
        (
            Route::Buffer {
                indexed: false,
                format: Format::Raw,
            },
            false,
        ) => (Memory::Device, 5),
        (
            Route::Buffer {
                indexed: false,
                format: Format::Raw,
            },
            true,
        ) => (Memory::Invariant, 5),
        _ => return None,
    };
    Some((
        memory,
        Path::Route(transfer.route, transfer.hints),
        at,
        transfer.route.operands(),
    ))
}

/// A term as a variable part, if it has one, and a constant.
fn split_offset(terms: &Terms, mut term: Term) -> (Option<Term>, u32) {
    let mut offset = 0u32;
    for _ in 0..MAX_ADDENDS {
        let Some(&[a, b]) = terms.operands_of(Prim::Add, term) else {
            break;
        };
        let (rest, added) = match (terms.as_const(a), terms.as_const(b)) {
            (_, Some(added)) => (a, added),
            (Some(added), _) => (b, added),
            _ => break,
        };
        (term, offset) = (rest, offset.wrapping_add(added));
    }
    match terms.as_const(term) {
        Some(bits) => (None, offset.wrapping_add(bits)),
        None => (Some(term), offset),
    }
}

/// It neither changes memory nor reads any that can change, so accesses may pass it.
pub fn ignores_memory(effect: &Effect) -> bool {
    let crosses_lanes = matches!(effect.action, Action::FirstLane | Action::Swizzle(_));
    !effect.volatile && (effect.action.is_pure() || crosses_lanes)
}

/// The results of an effect that need not run: a kill of no lane, or a load of constants from a constant address.
pub fn known_results(terms: &mut Terms, table: &[u8], effect: &Effect) -> Option<Vec<Term>> {
    let first = terms.as_const(*effect.args.first().filter(|_| !effect.volatile)?);
    let from_table = |start: u32| {
        let bytes = table
            .get(start as usize..)?
            .get(..4 * effect.results.len())?;
        Some(
            bytes
                .as_chunks()
                .0
                .iter()
                .map(|&word| Op::Const(u32::from_le_bytes(word)))
                .collect(),
        )
    };
    let results: Vec<Op> = match effect.action {
        Action::Kill if first == Some(0) => Vec::new(),
        Action::Load(access) if access.width == Width::Word => match (access.space, access.unit) {
            (Space::Table, 1) => from_table(first?)?,
            (Space::Constant(buffer), 16) => {
                let line = first.filter(|&line| line < UNIFORM_LINES)? as u16;
                let words = (4 * line..).take(effect.results.len());
                words
                    .map(|word| Op::Input(Input::Uniform { buffer, word }))
                    .collect()
            }
            _ => return None,
        },
        Action::Transfer(load)
            if (load.route, load.operation) == (Route::Global, Operation::Load(Width::Word)) =>
        {
            from_table(table_offset(terms, &effect.args)?)?
        }
        _ => return None,
    };
    Some(results.into_iter().map(|op| terms.leaf(op)).collect())
}

/// How far into the function's table the operands of a global access point, if that is a constant.
fn table_offset(terms: &mut Terms, operands: &[Term]) -> Option<u32> {
    let &[low, high, last] = operands else {
        return None;
    };
    let (variable, offset) = split_offset(terms, low);
    let table =
        variable.filter(|&term| terms[term].op == Op::Input(Input::Symbol(Symbol::TableLow)))?;
    let [upper, added] = [
        Op::Input(Input::Symbol(Symbol::TableHigh)),
        Op::Const(offset),
    ]
    .map(|op| terms.leaf(op));
    let carry = terms.folded(Prim::Carry, Default::default(), &[table, added]);
    let is_sum = high == terms.folded(Prim::Add, Default::default(), &[upper, carry]);
    offset
        .checked_add(terms.as_const(last)?)
        .filter(|_| is_sum || (offset, high) == (0, upper))
}
