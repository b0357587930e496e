//! What an atomic does, as a term: the word that it leaves in memory, over the word that it found there.
//!
//! `atomic_add` of `v` in local memory is `(update 0 (add (old 0) v))`. That term goes into the e-graph with the rest of
//! the program, so the rules for sums apply to it, and an instruction whose row means `(sub (old 0) ?a)` is selected
//! where `v` is a negation. Where the atomic stands in the program, and its address, stay outside the graph.
//!
//! `update`, `old` and `drop` are uninterpreted in proofs. So two such terms are only ever shown equal if they leave
//! the same words whatever they find, and one atomic is only ever replaced by one other, which keeps it atomic.

use crate::effect::{Action, Atomic, Space, Width};
use crate::pattern::{Holes, Pattern};
use crate::program::Effect;
use crate::syntax::Sexp;
use crate::term::Words;
use crate::transfer::{Operation, Route};
use crate::{Index, Prim, Term, Var};
use smallvec::SmallVec;
use std::sync::LazyLock;

/// Each atomic's name in rules and tables, and the word that it leaves.
#[rustfmt::skip]
const ATOMICS: [(Atomic, &str, &str); 18] = [
    (Atomic::Add,              "atomic_add",      "(add ?old ?a)"),
    (Atomic::Sub,              "atomic_sub",      "(sub ?old ?a)"),
    (Atomic::ReverseSub,       "atomic_rsub",     "(sub ?a ?old)"),
    (Atomic::And,              "atomic_and",      "(and ?old ?a)"),
    (Atomic::Or,               "atomic_or",       "(or ?old ?a)"),
    (Atomic::Xor,              "atomic_xor",      "(xor ?old ?a)"),
    (Atomic::SMin,             "atomic_smin",     "(smin ?old ?a)"),
    (Atomic::SMax,             "atomic_smax",     "(smax ?old ?a)"),
    (Atomic::UMin,             "atomic_umin",     "(umin ?old ?a)"),
    (Atomic::UMax,             "atomic_umax",     "(umax ?old ?a)"),
    (Atomic::Exchange,         "atomic_xchg",     "?a"),
    (Atomic::CompareExchange,  "atomic_cmpxchg",  "(select (eq ?old ?a) ?b ?old)"),
    (Atomic::Increment,        "atomic_inc",      "(select (uge ?old ?a) 0 (add ?old 1))"),
    (Atomic::Decrement,        "atomic_dec",      "(select (or (eq ?old 0) (ugt ?old ?a)) ?a (sub ?old 1))"),
    (Atomic::MaskedOr,         "atomic_mskor",    "(or (and ?old (not ?a)) ?b)"),
    (Atomic::FMin,             "atomic_fmin",     "(select (or (gne ?a ?a) (gge ?a ?old)) ?old ?a)"),
    (Atomic::FMax,             "atomic_fmax",     "(select (or (gne ?a ?a) (gge ?old ?a)) ?old ?a)"),
    (Atomic::FCompareExchange, "atomic_fcmpxchg", "(select (geq ?old ?a) ?b ?old)"),
];

/// Ends the name of an atomic on two words.
const WIDE: &str = "64";

/// The words that each row of [`ATOMICS`] leaves: the one, then the two of its wide form.
static NEW_WORDS: LazyLock<Vec<[Pattern; 3]>> = LazyLock::new(|| {
    let mut holes = Holes::named(["?old", "?a", "?b"].map(String::from));
    let row = |(_, _, text): &(_, _, &str)| {
        let term = &Sexp::parse_all(text).expect("well formed")[0];
        let word = Pattern::parse(term, &mut holes).expect("well formed");
        let [low, high] = widened(&word);
        [word, low, high]
    };
    ATOMICS.iter().map(row).collect()
});

/// A term of [`ATOMICS`] read at 64 bits, as its low and its high word. Hole `n` becomes holes `2n` and `2n + 1`, and
/// both words of a comparison are its mask.
fn widened(term: &Pattern) -> [Pattern; 2] {
    use Prim::*;
    let (prim, args) = match term {
        Pattern::Any(hole) | Pattern::AnyConst(hole) => {
            return [0, 1].map(|word| Pattern::hole(2 * hole.index() + word));
        }
        Pattern::Const(bits) => return [*bits, 0].map(Pattern::Const),
        Pattern::Apply(prim, args) => (*prim, args),
    };
    let words: Vec<Pattern> = args.iter().flat_map(widened).collect();
    let op = |prim, places: &[usize]| {
        Pattern::Apply(prim, places.iter().map(|&n| words[n].clone()).collect())
    };
    let both = |mask: Pattern| [mask.clone(), mask];
    let ordered = |low, high| {
        both(Pattern::Apply(
            Select,
            vec![op(Eq, &[1, 3]), op(low, &[0, 2]), op(high, &[1, 3])],
        ))
    };
    let chosen = |test, [first, second]: [usize; 2]| {
        let test = Pattern::Apply(test, vec![args[first].clone(), args[second].clone()]);
        widened(&Pattern::Apply(
            Select,
            vec![test, args[0].clone(), args[1].clone()],
        ))
    };
    match prim {
        Add | Sub => {
            let carry = op(if prim == Add { Carry } else { Borrow }, &[0, 2]);
            [
                op(prim, &[0, 2]),
                Pattern::Apply(prim, vec![op(prim, &[1, 3]), carry]),
            ]
        }
        Not => [op(Not, &[0]), op(Not, &[1])],
        And | Or | Xor => [op(prim, &[0, 2]), op(prim, &[1, 3])],
        Select => [op(Select, &[0, 2, 4]), op(Select, &[0, 3, 5])],
        Eq => both(Pattern::Apply(And, vec![op(Eq, &[0, 2]), op(Eq, &[1, 3])])),
        UGt | UGe => ordered(prim, UGt),
        SGt => ordered(UGt, SGt),
        SMin => chosen(SGt, [1, 0]),
        SMax => chosen(SGt, [0, 1]),
        UMin => chosen(UGt, [1, 0]),
        UMax => chosen(UGt, [0, 1]),
        GEq => both(op(DEq, &[0, 1, 2, 3])),
        GGe => both(op(DGe, &[0, 1, 2, 3])),
        GNe => both(Pattern::Apply(Not, vec![op(DEq, &[0, 1, 2, 3])])),
        _ => unreachable!("no atomic has `{}`", prim.name()),
    }
}

impl Atomic {
    fn row(self) -> usize {
        ATOMICS
            .iter()
            .position(|row| row.0 == self)
            .expect("every atomic has a row")
    }

    pub fn all() -> impl Iterator<Item = Atomic> + Clone {
        ATOMICS.iter().map(|row| row.0)
    }

    /// As a rule spells it for so many words: `atomic_add`, `atomic_add64`.
    pub fn name(self, words: u8) -> String {
        format!(
            "{}{}",
            ATOMICS[self.row()].1,
            if words == 2 { WIDE } else { "" }
        )
    }

    /// The atomic of a [name](Self::name), and how many words it works on.
    pub fn named(name: &str) -> Option<(Atomic, u8)> {
        let (stem, words) = name.strip_suffix(WIDE).map_or((name, 1), |stem| (stem, 2));
        ATOMICS
            .iter()
            .find(|row| row.1 == stem)
            .map(|row| (row.0, words))
    }

    /// A term for each word that it leaves. The holes are the words that it found, then those of its operands.
    pub fn new_words(self, words: u8) -> &'static [Pattern] {
        let terms = &NEW_WORDS[self.row()];
        if words == 1 { &terms[..1] } else { &terms[1..] }
    }

    /// The value that replaces `old`, for one of 32 or 64 bits.
    pub fn update(self, old: u64, operands: &[u64], bits: u32) -> u64 {
        let words = (bits / 32) as u8;
        let split = |&value: &u64| (0..words).map(move |word| (value >> (32 * word)) as u32);
        let holes: SmallVec<[u32; 6]> = [old].iter().chain(operands).flat_map(split).collect();
        let new = self
            .new_words(words)
            .iter()
            .map(|term| term.evaluate(&mut Words, &holes));
        new.rfold(0, |high, low| high << 32 | u64::from(low))
    }
}

/// The kinds of memory that have atomic instructions of their own.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Memory {
    Local,
    /// Global memory and storage buffers.
    Buffer,
    Image,
}

impl Memory {
    pub const ALL: [Memory; 3] = [Memory::Local, Memory::Buffer, Memory::Image];
}

/// An atomic apart from its address and its operands, which is what one instruction does.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Update {
    pub memory: Memory,
    pub atomic: Atomic,
    pub words: u8,
    /// It gives the words that it found.
    pub returns: bool,
}

impl Update {
    /// What an effect does if it is an atomic, and the words of its operands.
    pub fn of(effect: &Effect) -> Option<(Update, &[Term])> {
        let (memory, atomic, words) = match effect.action {
            Action::Atomic(access, atomic) => match access.space {
                Space::Local => (Memory::Local, atomic, 1),
                Space::Image(_) => (Memory::Image, atomic, 1),
                _ => (Memory::Buffer, atomic, 1),
            },
            Action::Transfer(transfer) => match (transfer.operation, transfer.route) {
                (Operation::Atomic { atomic, words }, Route::Local) => {
                    (Memory::Local, atomic, words)
                }
                (Operation::Atomic { atomic, words }, Route::Image(_)) => {
                    (Memory::Image, atomic, words)
                }
                (Operation::Atomic { atomic, words }, _) => (Memory::Buffer, atomic, words),
                _ => return None,
            },
            _ => return None,
        };
        let update = Update {
            memory,
            atomic,
            words,
            returns: !effect.results.is_empty(),
        };
        Some((
            update,
            &effect.args[effect.args.len() - update.data_words()..],
        ))
    }

    /// How many words its operands have in all.
    pub fn data_words(self) -> usize {
        usize::from(self.words) * self.atomic.operands()
    }

    /// Its term, whose holes are the words of its operands. That is the same whether or not it returns.
    pub fn term(self) -> Pattern {
        let old = (0..self.words.into())
            .map(|word| Pattern::Apply(Prim::Old, vec![Pattern::Const(word)]));
        let holes: Vec<Pattern> = old
            .chain((0..self.data_words()).map(Pattern::hole))
            .collect();
        let new = self
            .atomic
            .new_words(self.words)
            .iter()
            .map(|word| word.filled(&holes));
        let prim = if self.words == 1 {
            Prim::Update
        } else {
            Prim::UpdateWide
        };
        Pattern::Apply(
            prim,
            [Pattern::Const(self.memory as u32)]
                .into_iter()
                .chain(new)
                .collect(),
        )
    }

    /// Its term where nothing reads the result, which a rule may treat apart.
    pub fn dropped(self) -> Pattern {
        Pattern::Apply(Prim::Drop, vec![self.term()])
    }

    /// In local memory an exchange that returns nothing is a store. Elsewhere a store is not known to be ordered with
    /// other lanes' atomics.
    pub fn operation(self) -> Operation {
        match self {
            Update {
                memory: Memory::Local,
                atomic: Atomic::Exchange,
                returns: false,
                ..
            } => Operation::Store(Width::Word),
            Update { atomic, words, .. } => Operation::Atomic { atomic, words },
        }
    }

    /// Makes an atomic into this one, at the same address. `fresh` gives a variable for a result that it lacked.
    pub fn replace(self, effect: &mut Effect, data: &[Term], fresh: impl FnMut() -> Var) {
        let (old, _) = Update::of(effect).expect("only an atomic is replaced");
        effect
            .args
            .splice(effect.args.len() - old.data_words().., data.iter().copied());
        effect
            .results
            .resize_with(if self.returns { self.words.into() } else { 0 }, fresh);
        match (&mut effect.action, self.operation()) {
            (Action::Atomic(access, _), Operation::Store(_)) => {
                effect.action = Action::Store(*access)
            }
            (Action::Atomic(_, atomic), _) => *atomic = self.atomic,
            (Action::Transfer(transfer), operation) => {
                transfer.operation = operation;
                if let Route::Image(image) = &mut transfer.route {
                    image.channels = (1 << data.len()) - 1;
                }
            }
            _ => unreachable!("it is an atomic"),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::world::EDGE_WORDS;

    fn by_arithmetic(atomic: Atomic, old: u64, a: u64, b: u64) -> u64 {
        let (found, given) = (f64::from_bits(old), f64::from_bits(a));
        let keep_if = |keeps: bool, new: u64| if keeps { old } else { new };
        match atomic {
            Atomic::Add => old.wrapping_add(a),
            Atomic::Sub => old.wrapping_sub(a),
            Atomic::ReverseSub => a.wrapping_sub(old),
            Atomic::And => old & a,
            Atomic::Or => old | a,
            Atomic::Xor => old ^ a,
            Atomic::SMin => old.cast_signed().min(a.cast_signed()).cast_unsigned(),
            Atomic::SMax => old.cast_signed().max(a.cast_signed()).cast_unsigned(),
            Atomic::UMin => old.min(a),
            Atomic::UMax => old.max(a),
            Atomic::FMin => keep_if(given.is_nan() || found <= given, a),
            Atomic::FMax => keep_if(given.is_nan() || found >= given, a),
            Atomic::Exchange => a,
            Atomic::CompareExchange => keep_if(old != a, b),
            Atomic::FCompareExchange => keep_if(found != given, b),
            Atomic::Increment if old >= a => 0,
            Atomic::Increment => old + 1,
            Atomic::Decrement if old == 0 || old > a => a,
            Atomic::Decrement => old - 1,
            Atomic::MaskedOr => old & !a | b,
        }
    }

    #[test]
    fn a_wide_atomic_does_the_arithmetic_of_64_bits() {
        let pairs = itertools::iproduct!(EDGE_WORDS, [0, 1, 0x8000_0000, u64::from(u32::MAX)]);
        let values: Vec<u64> = pairs
            .map(|(high, low)| u64::from(high) << 32 | low)
            .collect();
        for (atomic, &old, &a) in itertools::iproduct!(Atomic::all(), &values, &values) {
            let b = 0x1234_5678_9abc_def0;
            assert_eq!(
                atomic.update(old, &[a, b], 64),
                by_arithmetic(atomic, old, a, b),
                "{atomic:?} {old:#x} {a:#x}"
            );
        }
    }
}
