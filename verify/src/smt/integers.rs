//! Words as integers below 2^32. With constant factors and divisors this is linear, where bit-vectors time out.

use super::Theory;
use radsat_ir::{Prim, Term};

pub struct Integers;

impl Theory for Integers {
    const SORT: &str = "Int";

    fn name(&self) -> &'static str {
        "integers"
    }

    fn word(model: &z3::Model, term: Term) -> Option<u32> {
        Some(
            model
                .eval(&z3::ast::Int::new_const(super::name(term)), true)?
                .as_u64()? as u32,
        )
    }

    fn prelude(&self) -> String {
        "(define-fun wrap ((a Int)) Int (mod a 4294967296))
         (define-fun signed ((a Int)) Int (ite (< a 2147483648) a (- a 4294967296)))
         (define-fun unsigned ((a Int)) Int (ite (< a 0) (+ a 4294967296) (ite (< a 4294967296) a (- a 4294967296))))
         (define-fun mask ((p Bool)) Int (ite p 4294967295 0))\n"
            .into()
    }

    fn constant(&self, bits: u32) -> Option<String> {
        Some(bits.to_string())
    }

    fn bounds(&self, name: &str) -> Option<String> {
        Some(format!("(and (<= 0 {name}) (< {name} 4294967296))"))
    }

    fn apply(
        &self,
        prim: Prim,
        args: &[String],
        constants: &[Option<u32>],
        _: &mut Vec<String>,
    ) -> Option<String> {
        use Prim::*;
        let (a, b) = (&args[0], args.get(1)?);
        let power = || Some(1u64 << constants[1].filter(|&count| count < 32)?);
        let positive = || constants[1].filter(|&divisor| divisor.cast_signed() > 0);
        Some(match prim {
            Add => format!("(unsigned (+ {a} {b}))"),
            Sub => format!("(unsigned (- {a} {b}))"),
            Mul => format!("(wrap (* {a} {}))", constants[1]?),
            UMulHi => format!("(div (* {a} {}) 4294967296)", constants[1]?),
            SMulHi => format!(
                "(unsigned (div (* (signed {a}) (signed {})) 4294967296))",
                constants[1]?
            ),
            UDiv => format!("(div {a} {})", constants[1].filter(|&divisor| divisor > 0)?),
            URem => format!("(mod {a} {})", constants[1].filter(|&divisor| divisor > 0)?),
            SDiv => format!(
                "(unsigned (ite (< (signed {a}) 0) (- (div (- (signed {a})) {d})) (div {a} {d})))",
                d = positive()?
            ),
            SRem => format!(
                "(unsigned (ite (< (signed {a}) 0) (- (mod (- (signed {a})) {d})) (mod {a} {d})))",
                d = positive()?
            ),
            Shl => format!("(wrap (* {a} {}))", power()?),
            LShr => format!("(div {a} {})", power()?),
            AShr => format!("(unsigned (div (signed {a}) {}))", power()?),
            And => format!(
                "(mod {a} {})",
                constants[1]
                    .map(|mask| u64::from(mask) + 1)
                    .filter(|size| size.is_power_of_two())?
            ),
            UGt => format!("(mask (> {a} {b}))"),
            UMin => format!("(ite (< {a} {b}) {a} {b})"),
            SGt => format!("(mask (> (signed {a}) (signed {b})))"),
            SGe => format!("(mask (>= (signed {a}) (signed {b})))"),
            Select => format!("(ite (= {a} 0) {} {b})", args[2]),
            _ => return None,
        })
    }
}
