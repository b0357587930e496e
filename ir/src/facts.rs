//! What is known about a value. The transfer functions are terms in `facts.txt` and `ranges.txt`, so that they can be
//! proved.
//!
//! The facts about a value's *bits* hold of every result that its permissions allow, so next to nothing is known of the
//! bits of a relaxed operation. Its *range* is that of the term as it is written, with no permission used, and so passes
//! through such operations: `sat(a) * sat(b)` is from 0 to 1 whatever its flags.
//!
//! A step that uses such a range is one rewrite of the whole term: it is exact for the term as written, and what it
//! leaves keeps its permissions, as the right side of any rule does. So the step needs the [`Latitude`] of the
//! operations that the range came through, and [`Facts::under`] hides the range from one that has less. No fact about
//! bits follows from a range.

use crate::eval::{self, TRUE};
use crate::pattern::{Holes, Pattern};
use crate::syntax::Sexp;
use crate::term::Words;
use crate::{Domain, Op, Permits, Prim};
use smallvec::SmallVec;
use std::sync::LazyLock;

/// The names of a [`Facts`]' fields, in order.
pub const FIELDS: [&str; 9] = [
    "zeros",
    "ones",
    "max",
    "width",
    "canonical",
    "number",
    "low",
    "high",
    "whole",
];

/// The [rank](eval::rank) of infinity.
const INFINITY: u32 = 0x7f80_0000;

/// Bits known to be zero; bits known to be one; an unsigned upper bound; how many low bits the value is the sign
/// extension of; and masks that say it is a canonical float, and that it is not NaN.
type Bits = [u32; 6];
/// Of a float that is not NaN: its least and its greatest [rank](eval::rank), and a mask that says it has no fraction.
type Range = [u32; 3];

const ANY_RANGE: Range = [!INFINITY, INFINITY, 0];

/// How far a term's results may be from the one that it has as written.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
enum Latitude {
    Strict,
    /// Some operation in it has a permission.
    Relaxed,
    /// Some operation has `reassoc`, so another grouping may round to just outside the range.
    Regrouped,
}

impl Latitude {
    fn of(permits: Permits) -> Latitude {
        match () {
            _ if permits.contains(Permits::REASSOC) => Latitude::Regrouped,
            _ if permits.is_empty() => Latitude::Strict,
            _ => Latitude::Relaxed,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Facts {
    bits: Bits,
    range: Range,
    latitude: Latitude,
}

/// The fields of a result that follow from its operands' facts, by number. The holes are the fields of the first
/// operand, then of the second and the third.
type Transfer = Vec<(usize, Pattern)>;

/// The transfer function of each primitive, and last the one that sharpens a value's facts from one another.
struct Table(Vec<Transfer>);

static OF_BITS: LazyLock<Table> = LazyLock::new(|| Table::parse(include_str!("facts.txt")));
static OF_RANGES: LazyLock<Table> = LazyLock::new(|| Table::parse(include_str!("ranges.txt")));

impl Table {
    fn parse(text: &str) -> Table {
        let names = ["a", "b", "c"]
            .iter()
            .flat_map(|operand| FIELDS.map(|field| format!("?{operand}.{field}")));
        let mut holes = Holes::named(names);
        let mut field = |pair: &[Sexp]| {
            let number = FIELDS
                .iter()
                .position(|name| pair[0].as_atom() == Some(name));
            let function = Pattern::parse(&pair[1], &mut holes).expect("a transfer function");
            (number.expect("a field's name"), function)
        };
        let mut transfers = vec![Transfer::new(); Prim::ALL.len() + 1];
        for entry in Sexp::parse_all(text).expect("the table is well formed") {
            let (names, body) = entry.as_call().expect("an entry is a list");
            let transfer: Transfer = body.chunks(2).map(&mut field).collect();
            for name in names.split(',') {
                let prim =
                    (name != "sharpen").then(|| Prim::from_name(name).expect("an operation"));
                transfers[Table::place(prim)].clone_from(&transfer);
            }
        }
        Table(transfers)
    }

    fn place(prim: Option<Prim>) -> usize {
        prim.map_or(Prim::ALL.len(), |prim| prim as usize)
    }

    fn of(&self, prim: Option<Prim>) -> &Transfer {
        &self.0[Table::place(prim)]
    }
}

/// Every fact about bits that [`Facts::of`] gives for a primitive, or that sharpening gives, as a term to be proved.
pub fn claims(prim: Option<Prim>) -> Vec<(usize, Pattern)> {
    let mut claims = OF_BITS.of(prim).clone();
    claims.extend(
        prim.filter(|prim| prim.compares())
            .map(|_| (3, Pattern::Const(1))),
    );
    claims.extend(
        prim.filter(|prim| prim.gives_canonical())
            .map(|_| (4, Pattern::Const(TRUE))),
    );
    claims
}

/// The same for the range of its result. Only a proof that tests a range rests on these.
pub fn range_claims(prim: Prim) -> &'static [(usize, Pattern)] {
    OF_RANGES.of(Some(prim))
}

impl Facts {
    pub const UNKNOWN: Facts = Facts::of_bits([0, 0, TRUE, 32, 0, 0]);
    const MASK: Facts = Facts::of_bits([0, 0, TRUE, 1, 0, 0]);

    const fn of_bits(bits: Bits) -> Facts {
        Facts {
            bits,
            range: ANY_RANGE,
            latitude: Latitude::Strict,
        }
    }

    pub fn constant(bits: u32) -> Facts {
        let width = 33 - (bits ^ (bits.cast_signed() >> 31).cast_unsigned()).leading_zeros();
        let [canonical, number, whole] = [Prim::IsCanonical, Prim::IsNumber, Prim::IsWhole]
            .map(|test| eval::eval(test, &[bits]));
        let rank = eval::rank(bits).cast_unsigned();
        Facts {
            range: if number == 0 {
                ANY_RANGE
            } else {
                [rank, rank, whole]
            },
            ..Facts::of_bits([!bits, bits, bits, width, canonical, number])
        }
    }

    pub fn as_const(self) -> Option<u32> {
        (self.bits[0] | self.bits[1] == TRUE).then_some(self.bits[1])
    }

    /// The value is all ones or zero.
    pub fn is_mask(self) -> bool {
        self.bits[3] == 1
    }

    /// No value is above this, as an unsigned number.
    pub fn max(self) -> u32 {
        self.bits[2]
    }

    pub fn is_nonzero(self) -> bool {
        self.bits[1] != 0
    }

    /// What a step may use whose operations all carry `permits`.
    pub fn under(self, permits: Permits) -> Facts {
        let is_open = self.latitude <= Latitude::of(permits);
        Facts {
            range: if is_open { self.range } else { ANY_RANGE },
            ..Facts::of_bits(self.bits)
        }
    }

    /// Both sets of facts about one value. Its two terms allow the same results, so the lesser latitude is enough.
    pub fn and(self, other: Facts) -> Facts {
        let ([a, b], or) = ([self.bits, other.bits], |n: usize| {
            self.bits[n] | other.bits[n]
        });
        let bits = [or(0), or(1), a[2].min(b[2]), a[3].min(b[3]), or(4), or(5)];
        let tighter = |n: usize, pick: fn(i32, i32) -> i32| {
            pick(self.range[n].cast_signed(), other.range[n].cast_signed()).cast_unsigned()
        };
        let both = Facts {
            bits,
            range: [
                tighter(0, i32::max),
                tighter(1, i32::min),
                self.range[2] | other.range[2],
            ],
            latitude: self.latitude.min(other.latitude),
        };
        if bits == a || bits == b {
            both
        } else {
            both.sharpened()
        }
    }

    fn fields(self) -> impl Iterator<Item = u32> {
        self.bits.into_iter().chain(self.range)
    }

    fn sharpened(self) -> Facts {
        self.with(OF_BITS.of(None), &[self])
    }

    fn with(mut self, transfer: &Transfer, args: &[Facts]) -> Facts {
        if transfer.is_empty() {
            return self;
        }
        let mut holes = [0; 3 * FIELDS.len()];
        for (fields, arg) in holes.chunks_mut(FIELDS.len()).zip(args) {
            let (bits, range) = fields.split_at_mut(arg.bits.len());
            bits.copy_from_slice(&arg.bits);
            range.copy_from_slice(&arg.range);
        }
        for (field, pattern) in transfer {
            let value = pattern.evaluate(&mut Words, &holes);
            match field.checked_sub(self.bits.len()) {
                Some(n) => self.range[n] = value,
                None => self.bits[*field] = value,
            }
        }
        self
    }

    /// The facts of a node's bits, and no range but a constant's.
    pub fn of(op: Op, args: &[Facts]) -> Facts {
        let prim = match op {
            Op::Const(bits) => return Facts::constant(bits),
            Op::Input(input) if input.storage().1 < TRUE => {
                return Facts::of_bits([0, 0, input.storage().1, 32, 0, 0]).sharpened();
            }
            Op::Input(_) | Op::Var(_) | Op::Undef => return Facts::UNKNOWN,
            Op::Prim(prim, permits) if permits.is_empty() => prim,
            Op::Prim(prim, _) if prim.compares() => return Facts::MASK,
            Op::Prim(..) => return Facts::UNKNOWN,
        };
        let words: Option<SmallVec<[u32; 4]>> = args.iter().map(|arg| arg.as_const()).collect();
        if let Some(bits) = words.and_then(|words| eval::fold(prim, &words)) {
            return Facts::constant(bits);
        }
        let mut facts = if prim.compares() {
            Facts::MASK
        } else {
            Facts::UNKNOWN
        };
        facts.bits[4] = eval::mask(prim.gives_canonical());
        match OF_BITS.of(Some(prim)) {
            transfer if transfer.is_empty() => facts,
            transfer => facts.with(transfer, args).sharpened(),
        }
    }

    /// All the facts of a node in a graph, given those of each operand.
    pub fn of_node<T: Copy + Eq>(op: Op, operands: &[T], facts: impl Fn(T) -> Facts) -> Facts {
        let mut args: SmallVec<[Facts; 4]> = operands.iter().copied().map(facts).collect();
        let own = Facts::of(op, &args);
        let (Op::Prim(prim, permits), None) = (op, own.as_const()) else {
            return own;
        };
        let latitudes = args.iter().map(|arg| arg.latitude);
        let latitude = latitudes.fold(Latitude::of(permits), Latitude::max);
        if is_square(op, operands) {
            let magnitude = Facts::UNKNOWN.with(OF_RANGES.of(Some(Prim::FAbs)), &args[..1]);
            args.fill(magnitude);
        }
        // Most sums and products are of values about which nothing is known.
        let is_hopeless = matches!(prim, Prim::FAdd | Prim::FMul)
            && args.iter().any(|arg| arg.range == ANY_RANGE);
        let own = Facts { latitude, ..own };
        if is_hopeless || prim.tests_range() {
            own
        } else {
            own.with(OF_RANGES.of(Some(prim)), &args)
        }
    }

    /// A mask that is true when one field is true of `value`.
    pub fn claim<D: Domain>(
        domain: &mut D,
        field: usize,
        fact: D::Value,
        value: D::Value,
    ) -> D::Value {
        static CLAIMS: LazyLock<Vec<Pattern>> = LazyLock::new(|| {
            let text = "(eq (and ?x ?f) 0) (eq (and ?x ?f) ?f) (uge ?f ?x) (and (fits ?x ?f) (uge 32 ?f))
                        (or (eq ?f 0) (and (eq ?f -1) (canonical ?x))) (or (eq ?f 0) (and (eq ?f -1) (number ?x)))
                        (or (not (number ?x)) (sge RANK ?f)) (or (not (number ?x)) (sge ?f RANK))
                        (or (eq ?f 0) (and (eq ?f -1) (whole ?x)))"
                .replace("RANK", "(xor (canon ?x) (and (ashr ?x 31) 0x7fffffff))");
            let mut holes = Holes::named(["?f".into(), "?x".into()]);
            let claims = Sexp::parse_all(&text).expect("well formed");
            claims
                .iter()
                .map(|claim| Pattern::parse(claim, &mut holes).expect("well formed"))
                .collect()
        });
        CLAIMS[field].evaluate(domain, &[fact, value])
    }

    pub fn admits(self, word: u32) -> bool {
        let mut fields = self.fields().enumerate();
        fields.all(|(field, fact)| Facts::claim(&mut Words, field, fact, word) != 0)
    }
}

/// Its range is that of the product of the operand's magnitude with itself.
pub fn is_square<T: Eq>(op: Op, operands: &[T]) -> bool {
    matches!(op, Op::Prim(Prim::FMul, _)) && operands[0] == operands[1]
}

/// The domain of facts, in which the conditions of rules are decided.
pub struct Abstract;

impl Domain for Abstract {
    type Value = Facts;

    fn constant(&mut self, bits: u32) -> Facts {
        Facts::constant(bits)
    }

    fn apply(&mut self, prim: Prim, args: &[Facts]) -> Facts {
        let facts = Facts::of(Op::Prim(prim, prim.carried(Permits::empty())), args);
        let is_open = args.iter().all(|arg| arg.latitude == Latitude::Strict);
        if prim.tests_range() && is_open && facts.as_const().is_none() {
            facts.with(OF_RANGES.of(Some(prim)), args)
        } else {
            facts
        }
    }
}
