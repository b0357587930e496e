//! What is known about a value. The transfer functions are terms in `facts.txt`, so that they can be proved.

use crate::eval::{self, TRUE};
use crate::pattern::{Holes, Pattern};
use crate::syntax::Sexp;
use crate::term::Words;
use crate::{Domain, Op, Prim};
use smallvec::SmallVec;
use std::sync::LazyLock;

/// The names of a [`Facts`]' fields, in order.
pub const FIELDS: [&str; 6] = ["zeros", "ones", "max", "width", "canonical", "number"];

/// Bits known to be zero; bits known to be one; an unsigned upper bound; how many low bits the value is the sign
/// extension of; and masks that say it is a canonical float, and that it is not NaN.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Facts([u32; 6]);

/// How the facts of a result follow from those of its operands.
struct Transfer {
    /// `None` for the function that sharpens a value's facts from one another.
    prim: Option<Prim>,
    /// Fields by number. The holes are the fields of the first operand, then of the second and the third.
    fields: Vec<(usize, Pattern)>,
}

static TRANSFERS: LazyLock<Vec<Transfer>> = LazyLock::new(|| {
    let names = ["a", "b", "c"]
        .iter()
        .flat_map(|operand| FIELDS.map(|field| format!("?{operand}.{field}")));
    let mut holes = Holes::named(names);
    let mut transfers = Vec::new();
    for entry in Sexp::parse_all(include_str!("facts.txt")).expect("facts.txt is well formed") {
        let (names, body) = entry.as_call().expect("an entry is a list");
        let mut field = |pair: &[Sexp]| {
            let number = FIELDS
                .iter()
                .position(|name| pair[0].as_atom() == Some(name))
                .expect("a field's name");
            (
                number,
                Pattern::parse(&pair[1], &mut holes).expect("a transfer function"),
            )
        };
        for name in names.split(',') {
            let prim =
                (name != "sharpen").then(|| Prim::from_name(name).expect("an operation's name"));
            transfers.push(Transfer {
                prim,
                fields: body.chunks(2).map(&mut field).collect(),
            });
        }
    }
    transfers
});

/// The transfer function of each primitive, and last the sharpening one.
static BY_PRIM: LazyLock<Vec<Option<&Transfer>>> = LazyLock::new(|| {
    let keys = Prim::ALL.iter().copied().map(Some).chain([None]);
    keys.map(|key| TRANSFERS.iter().find(|transfer| transfer.prim == key))
        .collect()
});

/// Every field that [`Facts::of`] gives for a primitive, or that sharpening gives, as a term to be proved.
pub fn claims(prim: Option<Prim>) -> Vec<(usize, Pattern)> {
    let mut claims = BY_PRIM[prim.map_or(Prim::ALL.len(), |prim| prim as usize)]
        .map_or(Vec::new(), |transfer| transfer.fields.clone());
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

impl Facts {
    pub const UNKNOWN: Facts = Facts([0, 0, TRUE, 32, 0, 0]);
    const MASK: Facts = Facts([0, 0, TRUE, 1, 0, 0]);

    pub fn constant(bits: u32) -> Facts {
        let width = 33 - (bits ^ (bits.cast_signed() >> 31).cast_unsigned()).leading_zeros();
        Facts([
            !bits,
            bits,
            bits,
            width,
            eval::eval(Prim::IsCanonical, &[bits]),
            eval::eval(Prim::IsNumber, &[bits]),
        ])
    }

    pub fn as_const(self) -> Option<u32> {
        (self.0[0] | self.0[1] == TRUE).then_some(self.0[1])
    }

    /// The value is all ones or zero.
    pub fn is_mask(self) -> bool {
        self.0[3] == 1
    }

    /// No value is above this, as an unsigned number.
    pub fn max(self) -> u32 {
        self.0[2]
    }

    pub fn is_nonzero(self) -> bool {
        self.0[1] != 0
    }

    /// Both sets of facts about one value.
    pub fn and(self, other: Facts) -> Facts {
        let ([a, b], or) = ([self.0, other.0], |n: usize| self.0[n] | other.0[n]);
        let both = Facts([or(0), or(1), a[2].min(b[2]), a[3].min(b[3]), or(4), or(5)]);
        if both == self || both == other {
            both
        } else {
            both.sharpened()
        }
    }

    fn sharpened(self) -> Facts {
        self.with(
            BY_PRIM[Prim::ALL.len()].expect("facts.txt has `sharpen`"),
            &self.0,
        )
    }

    fn with(mut self, transfer: &Transfer, holes: &[u32]) -> Facts {
        transfer
            .fields
            .iter()
            .for_each(|(field, pattern)| self.0[*field] = pattern.evaluate(&mut Words, holes));
        self
    }

    /// The facts of a node. One with permissions has many allowed results, so next to nothing is known of it.
    pub fn of(op: Op, args: &[Facts]) -> Facts {
        let prim = match op {
            Op::Const(bits) => return Facts::constant(bits),
            Op::Input(input) if input.storage().1 < TRUE => {
                return Facts([0, 0, input.storage().1, 32, 0, 0]).sharpened();
            }
            Op::Input(_) | Op::Var(_) | Op::Undef => return Facts::UNKNOWN,
            Op::Prim(prim, permits) if permits.is_empty() => prim,
            Op::Prim(prim, _) => {
                return if prim.compares() {
                    Facts::MASK
                } else {
                    Facts::UNKNOWN
                };
            }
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
        facts.0[4] = eval::mask(prim.gives_canonical());
        match BY_PRIM[prim as usize] {
            Some(transfer) => facts
                .with(
                    transfer,
                    &args
                        .iter()
                        .flat_map(|arg| arg.0)
                        .collect::<SmallVec<[u32; 18]>>(),
                )
                .sharpened(),
            None => facts,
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
                        (or (eq ?f 0) (and (eq ?f -1) (canonical ?x))) (or (eq ?f 0) (and (eq ?f -1) (number ?x)))";
            let mut holes = Holes::named(["?f".into(), "?x".into()]);
            let claims = Sexp::parse_all(text).expect("well formed");
            claims
                .iter()
                .map(|claim| Pattern::parse(claim, &mut holes).expect("well formed"))
                .collect()
        });
        CLAIMS[field].evaluate(domain, &[fact, value])
    }

    pub fn admits(self, word: u32) -> bool {
        (0..FIELDS.len()).all(|field| Facts::claim(&mut Words, field, self.0[field], word) != 0)
    }
}

/// The domain of facts, in which the conditions of rules are decided.
pub struct Abstract;

impl Domain for Abstract {
    type Value = Facts;

    fn constant(&mut self, bits: u32) -> Facts {
        Facts::constant(bits)
    }

    fn apply(&mut self, prim: Prim, args: &[Facts]) -> Facts {
        Facts::of(Op::Prim(prim, prim.carried(crate::Permits::empty())), args)
    }
}
