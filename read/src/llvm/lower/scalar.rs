//! Values as words.
//!
//! An integer that does not fill its last word leaves that word's upper bits as they happen to fall, and remembers
//! what is known of them. They are put right only for a use that reads them. An `i1` that is sign-extended is a mask.

use super::emit::{Emitter, low_mask};
use super::provenance::Provenance;
use num_bigint::BigInt;
use radsat_ir::eval::SIGN;
use radsat_ir::read::Family;
use radsat_ir::{Prim, Term};
use smallvec::{SmallVec, smallvec};

/// The scalars of a value in order, however its vectors, arrays and structures nest.
pub type Value = Vec<Scalar>;

/// The lowest word comes first.
pub type Words = SmallVec<[Term; 2]>;

/// Applies a function to the operands' first lanes, then to their second, and so on. A scalar serves every lane.
pub fn lanewise<T, C: FromIterator<T>>(operands: &[Value], lane: impl Fn(&[&Scalar]) -> T) -> C {
    let scalars = |n: usize| Vec::from_iter(operands.iter().map(|value| &value[n % value.len()]));
    let count = operands.iter().map(Vec::len).max().unwrap_or(0);
    (0..count).map(|n| lane(&scalars(n))).collect()
}

/// What the last word holds above a scalar's own bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Upper {
    Garbage,
    Zero,
    Sign,
}

impl Upper {
    pub fn extension(signed: bool) -> Upper {
        if signed { Upper::Sign } else { Upper::Zero }
    }

    /// The form in which scalars from different places meet.
    pub fn common(bits: u32) -> Upper {
        if bits == 1 {
            Upper::Sign
        } else {
            Upper::Garbage
        }
    }
}

#[derive(Clone, Debug)]
pub struct Scalar {
    pub words: Words,
    pub bits: u32,
    pub upper: Upper,
    /// What it may point into, if it is a pointer.
    pub provenance: Provenance,
}

impl Scalar {
    pub fn new(words: Words, bits: u32, upper: Upper) -> Scalar {
        debug_assert_eq!(words.len(), bits.div_ceil(32) as usize);
        Scalar {
            words,
            bits,
            upper,
            provenance: Provenance::ANY,
        }
    }

    pub fn narrow(term: Term, bits: u32, upper: Upper) -> Scalar {
        Scalar::new(smallvec![term], bits, upper)
    }

    pub fn word(term: Term) -> Scalar {
        Scalar::narrow(term, 32, Upper::Garbage)
    }

    pub fn pair(words: [Term; 2]) -> Scalar {
        Scalar::new(words.into(), 64, Upper::Garbage)
    }

    pub fn mask(term: Term) -> Scalar {
        Scalar::narrow(term, 1, Upper::Sign)
    }

    pub fn pointer(address: Term, provenance: Provenance) -> Scalar {
        Scalar {
            provenance,
            ..Scalar::word(address)
        }
    }

    pub fn low(&self) -> Term {
        self.words[0]
    }

    /// The words of a scalar that has two.
    pub fn halves(&self) -> [Term; 2] {
        [self.words[0], self.words[1]]
    }

    /// How many bits of the last word are its own.
    pub fn top_bits(&self) -> u32 {
        (self.bits - 1) % 32 + 1
    }
}

impl Emitter {
    /// The low bits of a number's two's complement.
    pub fn literal(&self, value: &BigInt, bits: u32) -> Scalar {
        let count = bits.div_ceil(32) as usize;
        let low = value & ((BigInt::from(1) << (32 * count)) - 1u32);
        let digits = low
            .iter_u32_digits()
            .chain(std::iter::repeat(0))
            .take(count);
        let raw = Scalar::new(
            digits.map(|digit| self.word(digit)).collect(),
            bits,
            Upper::Garbage,
        );
        self.in_form(&raw, Upper::extension(bits == 1))
    }

    pub fn integer(&self, value: i128, bits: u32) -> Scalar {
        self.literal(&value.into(), bits)
    }

    pub fn undefined(&self, bits: u32) -> Scalar {
        Scalar::new(
            smallvec![self.undef(); bits.div_ceil(32) as usize],
            bits,
            Upper::Garbage,
        )
    }

    /// The unsigned value of a constant, or `u64::MAX` if it is greater.
    pub fn constant_value(&self, x: &Scalar) -> Option<u64> {
        let words = self.words(x, Upper::Zero);
        let push = |value: u64, &word: &Term| {
            Some(value.saturating_mul(1 << 32) | u64::from(self.as_const(word)?))
        };
        words.iter().rev().try_fold(0, push)
    }

    /// The words, with the upper bits as wanted. Asking for garbage takes them as they are.
    pub fn words(&self, x: &Scalar, upper: Upper) -> Words {
        let (mut words, bits) = (x.words.clone(), x.top_bits());
        let top = words.last_mut().expect("a scalar has a word");
        match upper {
            _ if bits == 32 || upper == x.upper => {}
            Upper::Garbage => {}
            Upper::Zero => *top = self.op2(Prim::And, *top, low_mask(bits)),
            Upper::Sign => {
                let shifted = self
                    .with_constant(Prim::LShr, *top)
                    .filter(|&(_, count)| count <= 32 - bits);
                let (source, offset) = shifted.unwrap_or((*top, 0));
                *top = self.op3(Prim::SBfe, source, offset, bits);
            }
        }
        words
    }

    pub fn in_form(&self, x: &Scalar, upper: Upper) -> Scalar {
        Scalar {
            words: self.words(x, upper),
            upper,
            ..*x
        }
    }

    /// The low word, zero-extended.
    pub fn unsigned(&self, x: &Scalar) -> Term {
        self.words(x, Upper::Zero)[0]
    }

    /// The low word, sign-extended: for an `i1`, its mask.
    pub fn signed(&self, x: &Scalar) -> Term {
        self.words(x, Upper::Sign)[0]
    }

    /// Whether the form costs no instruction.
    pub fn has_form(&self, x: &Scalar, upper: Upper) -> bool {
        let top = x.words[x.words.len() - 1];
        x.upper == upper || self.as_const(top).is_some() || self.is_undef(top)
    }

    /// A form that both have for nothing.
    pub fn shared_form(&self, a: &Scalar, b: &Scalar) -> Upper {
        let forms = if a.bits == 1 {
            [Upper::Sign, Upper::Zero]
        } else {
            [Upper::Zero, Upper::Sign]
        };
        forms
            .into_iter()
            .find(|&upper| self.has_form(a, upper) && self.has_form(b, upper))
            .unwrap_or(Upper::Garbage)
    }

    /// Copies of a word's sign bit.
    pub fn sign_of(&self, word: Term) -> Term {
        match self.operation(word) {
            Some((prim, _)) if prim.compares() => word,
            _ if self.family == Family::Si && self.largest(word) < SIGN => self.word(0),
            Some((Prim::AShr, args)) => self.sign_of(args[0]),
            _ => self.op2(Prim::AShr, word, 31),
        }
    }

    /// Truncates, or extends with zeros or the sign.
    pub fn resize(&self, x: &Scalar, bits: u32, signed: bool) -> Scalar {
        let count = bits.div_ceil(32) as usize;
        if bits <= x.bits {
            let upper = if bits == x.bits {
                x.upper
            } else {
                Upper::Garbage
            };
            return Scalar::new(x.words[..count].into(), bits, upper);
        }
        let mut words = self.words(x, Upper::extension(signed));
        if words.len() < count {
            words.resize(
                count,
                if signed {
                    self.sign_of(words[words.len() - 1])
                } else {
                    self.word(0)
                },
            );
        }
        Scalar::new(words, bits, Upper::extension(signed))
    }

    /// `a` unless the condition is zero.
    pub fn select(&self, condition: Term, a: &Scalar, b: &Scalar) -> Scalar {
        let upper = self.shared_form(a, b);
        let pairs = self.words(a, upper).into_iter().zip(self.words(b, upper));
        let words = pairs.map(|(a, b)| self.choose(condition, a, b)).collect();
        Scalar {
            words,
            bits: a.bits,
            upper,
            provenance: a.provenance.union(b.provenance),
        }
    }

    /// What is known of the upper bits assumes a value that is not poison, so it is forgotten. Masks are always sound.
    pub fn freeze(&self, x: &Scalar) -> Scalar {
        let words = x
            .words
            .iter()
            .map(|&word| self.builder().defined(word))
            .collect();
        Scalar {
            words,
            upper: if x.bits == 1 { x.upper } else { Upper::Garbage },
            ..*x
        }
    }
}
