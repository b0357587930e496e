//! The atomic instructions of both families, read from each one's `atomics.txt`, whose first lines explain the columns.

use crate::Assumed;
use radsat_ir::atomic::{Memory, Update};
use radsat_ir::effect::Atomic;
use radsat_ir::pattern::parse_word;
use radsat_ir::read::Family;
use radsat_ir::syntax::Sexp;
use std::sync::LazyLock;

/// One thing that an instruction can do. One that serves several memories or widths, or has a bit to say whether it
/// returns, has a row for each.
#[derive(Clone, Debug)]
pub struct AtomicRow {
    pub name: String,
    pub opcode: u16,
    pub update: Update,
    /// Of two operands, the instruction takes the second first.
    pub is_reversed: bool,
    pub is_simulated: bool,
    pub needs: Assumed,
}

fn read(text: &str) -> Vec<AtomicRow> {
    let (mut rows, mut memories) = (Vec::new(), Vec::new());
    for entry in Sexp::parse_all(text).expect("atomics.txt is well formed") {
        let (name, fields) = entry.as_call().expect("an entry is a list");
        let memory = |name| {
            Memory::ALL
                .into_iter()
                .find(|memory| format!("{memory:?}").eq_ignore_ascii_case(name))
        };
        if memory(name).is_some() {
            memories = fields
                .iter()
                .filter_map(Sexp::as_atom)
                .chain([name])
                .filter_map(memory)
                .collect();
        } else {
            rows.extend(
                parse(name, fields, &memories)
                    .unwrap_or_else(|| panic!("the row of {name} is malformed")),
            );
        }
    }
    rows
}

fn parse(name: &str, fields: &[Sexp], memories: &[Memory]) -> Option<Vec<AtomicRow>> {
    let [opcode, flags, meaning] = fields else {
        return None;
    };
    let (opcode, flags) = (parse_word(opcode.as_atom()?)? as u16, flags.as_atom()?);
    let (returns, (atomic, operands)) = match meaning.as_call()? {
        ("drop", [inner]) => (false, inner.as_call()?),
        call => (true, call),
    };
    let (atomic, words) = Atomic::named(atomic)?;
    let (forms, widths, needs): (&[bool], &[u8], _) = match flags {
        "-" | "s" => (&[returns], &[words], Assumed::empty()),
        "g" => (&[false, true], &[words], Assumed::empty()),
        "G" => (&[false, true], &[1, 2], Assumed::empty()),
        assumption => (&[returns], &[words], Assumed::named(assumption)?),
    };
    let is_reversed = operands.get(1)?.as_atom()? != "?a";
    let row = |(&memory, &words, &returns)| AtomicRow {
        name: name.into(),
        opcode,
        update: Update {
            memory,
            atomic,
            words,
            returns,
        },
        is_reversed,
        is_simulated: flags == "s",
        needs,
    };
    let is_whole = operands.len() == 1 + usize::from(words) * atomic.operands();
    is_whole.then(|| {
        itertools::iproduct!(memories, widths, forms)
            .map(row)
            .collect()
    })
}

impl AtomicRow {
    pub fn all(family: Family) -> &'static [AtomicRow] {
        static R600: LazyLock<Vec<AtomicRow>> =
            LazyLock::new(|| read(include_str!("r600/atomics.txt")));
        static SI: LazyLock<Vec<AtomicRow>> =
            LazyLock::new(|| read(include_str!("si/atomics.txt")));
        match family {
            Family::R600 => &R600,
            Family::Si => &SI,
        }
    }

    /// Its meaning, as a rule would spell it.
    pub fn meaning(&self) -> String {
        let Update {
            atomic,
            words,
            returns,
            ..
        } = self.update;
        let mut holes = ["?a", "?b", "?c", "?d"][..self.update.data_words()].to_vec();
        holes.rotate_left(if self.is_reversed { words.into() } else { 0 });
        let call = format!("({} ?p {})", atomic.name(words), holes.join(" "));
        if returns {
            call
        } else {
            format!("(drop {call})")
        }
    }
}
