//! Integer arithmetic, logic, shifts and comparisons, of any width.

use super::emit::Emitter;
use super::scalar::{Scalar, Upper, Words};
use crate::llvm::ast::{Comparison, IntegerOp};
use crate::llvm::{Result, refuse};
use radsat_ir::Prim::{self, *};
use radsat_ir::Term;
use radsat_ir::eval::TRUE;
use radsat_ir::read::Family;
use smallvec::smallvec;

/// Refuses an operation that is built for one or two words only.
pub fn check_two_words(what: &str, bits: u32) -> Result<()> {
    if bits > 64 {
        refuse!("{what} of i{bits} is not supported; the limit is 64 bits");
    }
    Ok(())
}

impl Emitter {
    pub fn binary(&self, op: IntegerOp, a: &Scalar, b: &Scalar) -> Result<Scalar> {
        Ok(match op {
            IntegerOp::Add => self.add(a, b),
            IntegerOp::Sub => self.subtract(a, b),
            IntegerOp::Mul => self.multiply(a, b),
            IntegerOp::And => self.logic(And, a, b),
            IntegerOp::Or => self.logic(Or, a, b),
            IntegerOp::Xor => self.logic(Xor, a, b),
            IntegerOp::Shl => self.shift(Shl, a, b)?,
            IntegerOp::LShr => self.shift(LShr, a, b)?,
            IntegerOp::AShr => self.shift(AShr, a, b)?,
            IntegerOp::UDiv => self.divide(UDiv, a, b)?,
            IntegerOp::SDiv => self.divide(SDiv, a, b)?,
            IntegerOp::URem => self.divide(URem, a, b)?,
            IntegerOp::SRem => self.divide(SRem, a, b)?,
        })
    }

    pub fn add(&self, a: &Scalar, b: &Scalar) -> Scalar {
        self.sum(Add, a, b)
    }

    pub fn subtract(&self, a: &Scalar, b: &Scalar) -> Scalar {
        self.sum(Sub, a, b)
    }

    fn sum(&self, prim: Prim, a: &Scalar, b: &Scalar) -> Scalar {
        if a.bits == 1 {
            return self.logic(Xor, a, b);
        }
        Scalar::new(
            self.ripple(prim, &a.words, &b.words),
            a.bits,
            Upper::Garbage,
        )
    }

    /// Adds or subtracts numbers of several words.
    pub fn ripple(&self, prim: Prim, a: &[Term], b: &[Term]) -> Words {
        let overflow = if prim == Add { Carry } else { Borrow };
        let mut carry = self.word(0);
        let column = |(&a, &b): (&Term, &Term)| {
            let partial = self.op2(prim, a, b);
            let word = self.op2(prim, partial, carry);
            carry = self.op2(
                Or,
                self.op2(overflow, a, b),
                self.op2(overflow, partial, carry),
            );
            word
        };
        a.iter().zip(b).map(column).collect()
    }

    pub fn multiply(&self, a: &Scalar, b: &Scalar) -> Scalar {
        let (x, y) = (&a.words[..], &b.words[..]);
        let power = |x: &Scalar| {
            self.constant_value(x)
                .filter(|value| value.is_power_of_two())
        };
        let words = match (x.len(), power(b)) {
            _ if a.bits == 1 => return self.logic(And, a, b),
            (2.., Some(factor)) => return self.shift_by(Shl, a, factor.trailing_zeros()),
            (2, _) if self.family == Family::Si && self.is_word_product(x, y) => {
                smallvec![self.op2(Mul, x[0], y[0]), x[1]]
            }
            (2, _) if self.is_signed_word(x) && self.is_signed_word(y) => {
                smallvec![self.op2(Mul, x[0], y[0]), self.op2(SMulHi, x[0], y[0])]
            }
            _ => self.long_product(x, y),
        };
        Scalar::new(words, a.bits, Upper::Garbage)
    }

    fn is_word_product(&self, x: &[Term], y: &[Term]) -> bool {
        self.is_zero(x[1])
            && self.is_zero(y[1])
            && self.largest(x[0]).checked_mul(self.largest(y[0])).is_some()
    }

    fn long_product(&self, x: &[Term], y: &[Term]) -> Words {
        let row = |prim: Prim, factor: Term, place: usize| -> Words {
            let products = x.iter().map(|&word| self.op2(prim, word, factor));
            std::iter::repeat_n(self.word(0), place)
                .chain(products)
                .take(x.len())
                .collect()
        };
        let rows = y
            .iter()
            .enumerate()
            .flat_map(|(n, &factor)| [row(Mul, factor, n), row(UMulHi, factor, n + 1)]);
        rows.reduce(|sum, row| self.ripple(Add, &sum, &row))
            .unwrap_or_default()
    }

    /// Whether the second of two words is known to be the sign of the first.
    pub fn is_signed_word(&self, words: &[Term]) -> bool {
        words[1] == self.sign_of(words[0])
    }

    pub fn logic(&self, prim: Prim, a: &Scalar, b: &Scalar) -> Scalar {
        let shared = self.shared_form(a, b);
        let is_clear = |x: &Scalar| x.upper == Upper::Zero;
        let upper = if prim == And && shared == Upper::Garbage && (is_clear(a) || is_clear(b)) {
            Upper::Zero
        } else {
            shared
        };
        let pairs = self.words(a, shared).into_iter().zip(self.words(b, shared));
        Scalar::new(
            pairs.map(|(a, b)| self.op2(prim, a, b)).collect(),
            a.bits,
            upper,
        )
    }

    pub fn shift(&self, prim: Prim, x: &Scalar, count: &Scalar) -> Result<Scalar> {
        match self.constant_value(count) {
            Some(count) if count >= x.bits.into() => return Ok(self.poison(x.bits)),
            Some(count) => return Ok(self.shift_by(prim, x, count as u32)),
            // Any count but zero gives poison.
            None if x.bits == 1 => return Ok(x.clone()),
            None => check_two_words("a variable shift", x.bits)?,
        }
        let (upper, count) = (shifted_form(prim), self.unsigned(count));
        let words = match self.words(x, upper)[..] {
            [low, high] => self.shift_pair(prim, low, high, count),
            ref words => smallvec![self.op2(prim, words[0], count)],
        };
        Ok(Scalar::new(words, x.bits, upper))
    }

    fn shift_pair(&self, prim: Prim, low: Term, high: Term, count: Term) -> Words {
        if self.family == Family::Si {
            return self.wide_shift(prim, low, high, count);
        }
        self.expand::<2>(&format!("{}-pair", prim.name()), &[low, high, count])
            .into()
    }

    /// A shift of two words by Southern Islands' instruction, unless the high one stays zero.
    fn wide_shift(&self, prim: Prim, low: Term, high: Term, count: Term) -> Words {
        let most = self.largest(count);
        if self.is_zero(high)
            && most < 32
            && (prim != Shl || self.largest(low).leading_zeros() >= most)
        {
            return smallvec![
                self.op2(if prim == Shl { Shl } else { LShr }, low, count),
                high
            ];
        }
        let wide = match prim {
            Shl => Shl64,
            LShr => LShr64,
            _ => AShr64,
        };
        self.pair(wide, &[low, high, count]).into()
    }

    /// A shift by a constant that is less than the width.
    pub fn shift_by(&self, prim: Prim, x: &Scalar, count: u32) -> Scalar {
        if count == 0 {
            return x.clone();
        }
        let upper = shifted_form(prim);
        if x.bits < 32 && prim != Shl && !self.has_form(x, upper) {
            let field = self.op3(
                if prim == AShr { SBfe } else { UBfe },
                x.low(),
                count,
                x.bits - count,
            );
            return Scalar::narrow(field, x.bits, upper);
        }
        let words = self.words(x, upper);
        if let (&[low, high], ..32, Family::Si) = (&words[..], count, self.family) {
            return Scalar::new(
                self.wide_shift(prim, low, high, self.word(count)),
                x.bits,
                upper,
            );
        }
        let (last, whole, rest) = (words.len() - 1, count as usize / 32, count % 32);
        let below =
            |n: usize, distance: usize| n.checked_sub(distance).map_or(self.word(0), |n| words[n]);
        let word = |n: usize| match n + whole {
            _ if prim == Shl => {
                self.funnel_left(below(n, whole), below(n, whole + 1), self.word(rest))
            }
            from if from < last => self.funnel_right(words[from + 1], words[from], rest),
            from if from == last => self.op2(prim, words[last], rest),
            _ if prim == AShr => self.sign_of(words[last]),
            _ => self.word(0),
        };
        Scalar::new((0..=last).map(word).collect(), x.bits, upper)
    }

    /// A mask.
    pub fn compare(&self, comparison: Comparison, a: &Scalar, b: &Scalar) -> Term {
        match comparison {
            Comparison::Eq => self.equality(Eq, And, a, b),
            Comparison::Ne => self.equality(Ne, Or, a, b),
            Comparison::UGt => self.order(false, UGt, a, b),
            Comparison::UGe => self.order(false, UGe, a, b),
            Comparison::ULt => self.order(false, UGt, b, a),
            Comparison::ULe => self.order(false, UGe, b, a),
            Comparison::SGt => self.order(true, UGt, a, b),
            Comparison::SGe => self.order(true, UGe, a, b),
            Comparison::SLt => self.order(true, UGt, b, a),
            Comparison::SLe => self.order(true, UGe, b, a),
        }
    }

    /// Either extension keeps equality and unsigned order, so this takes the cheaper.
    fn unsigned_form(&self, a: &Scalar, b: &Scalar) -> Upper {
        Upper::extension(self.shared_form(a, b) == Upper::Sign)
    }

    fn equality(&self, test: Prim, join: Prim, a: &Scalar, b: &Scalar) -> Term {
        let upper = self.unsigned_form(a, b);
        let pairs = self.words(a, upper).into_iter().zip(self.words(b, upper));
        self.join(join, pairs.map(|(a, b)| self.op2(test, a, b)), 0)
    }

    /// `test` is `UGt` or `UGe`.
    fn order(&self, signed: bool, test: Prim, a: &Scalar, b: &Scalar) -> Term {
        let upper = if signed {
            Upper::Sign
        } else {
            self.unsigned_form(a, b)
        };
        let (a, b) = (self.words(a, upper), self.words(b, upper));
        // Going up the words, `tie` is the answer if all the remaining ones are equal.
        (0..a.len()).fold(self.word(radsat_ir::eval::mask(test == UGe)), |tie, n| {
            let (greater, at_least) = if signed && n == a.len() - 1 {
                (SGt, SGe)
            } else {
                (UGt, UGe)
            };
            match self.as_const(tie) {
                Some(TRUE) => self.op2(at_least, a[n], b[n]),
                Some(_) => self.op2(greater, a[n], b[n]),
                None => self.choose(self.op2(Eq, a[n], b[n]), tie, self.op2(greater, a[n], b[n])),
            }
        })
    }

    /// `prim` is one of the four minima and maxima.
    pub fn extreme(&self, prim: Prim, a: &Scalar, b: &Scalar) -> Scalar {
        let signed = matches!(prim, SMin | SMax);
        let upper = if signed {
            Upper::Sign
        } else {
            self.unsigned_form(a, b)
        };
        let (a, b) = (self.in_form(a, upper), self.in_form(b, upper));
        if a.bits <= 32 {
            return Scalar::narrow(self.op2(prim, a.low(), b.low()), a.bits, upper);
        }
        let greater = self.order(signed, UGt, &a, &b);
        if matches!(prim, SMax | UMax) {
            self.select(greater, &a, &b)
        } else {
            self.select(greater, &b, &a)
        }
    }

    /// A mask of the sign.
    pub fn is_negative(&self, x: &Scalar) -> Term {
        let words = self.words(x, Upper::Sign);
        self.sign_of(words[words.len() - 1])
    }

    /// Negates unless the condition is zero.
    pub fn negate_if(&self, condition: Term, x: &Scalar) -> Scalar {
        self.select(condition, &self.subtract(&self.integer(0, x.bits), x), x)
    }

    /// The absolute value, as an unsigned number.
    pub fn magnitude(&self, x: &Scalar) -> Scalar {
        let words = self.words(x, Upper::Sign);
        if words.len() == 1 || words.len() == 2 && self.is_signed_word(&words) {
            let low = self.expand1("absolute", &words[..1]);
            return self.resize(
                &Scalar::narrow(low, x.bits.min(32), Upper::Zero),
                x.bits,
                false,
            );
        }
        let extended = Scalar::new(words, x.bits, Upper::Sign);
        Scalar {
            upper: Upper::Zero,
            ..self.negate_if(self.is_negative(&extended), &extended)
        }
    }
}

/// The form that a shift needs of its operand, and leaves its result in.
fn shifted_form(prim: Prim) -> Upper {
    if prim == Shl {
        Upper::Garbage
    } else {
        Upper::extension(prim == AShr)
    }
}
