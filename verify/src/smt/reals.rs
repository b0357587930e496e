//! Floats as real numbers, and the hardware's approximations as the functions that they approximate.

use super::{Theory, uninterpreted};
use radsat_ir::{Prim, Term};

pub struct Reals;

fn sqrt(a: &str, lemmas: &mut Vec<String>) -> String {
    lemmas.push(format!("(=> (>= {a} 0.0) (and (>= (u_sqrt {a}) 0.0) (= (* (u_sqrt {a}) (u_sqrt {a})) {a})))"));
    format!("(u_sqrt {a})")
}

impl Reals {
    /// What must hold of an operation's operands for it to have a real value. Other values are sampled instead.
    pub fn domain(prim: Prim, args: &[String]) -> Option<String> {
        match prim.flushing() {
            Prim::FDiv | Prim::FDivRounded => Some(format!("(distinct {} 0.0)", args[1])),
            Prim::HwRcp => Some(format!("(distinct {} 0.0)", args[0])),
            Prim::Sqrt | Prim::SqrtRounded | Prim::HwSqrt => Some(format!("(>= {} 0.0)", args[0])),
            Prim::HwRsq | Prim::HwLog2 | Prim::Log2 => Some(format!("(> {} 0.0)", args[0])),
            _ => None,
        }
    }
}

impl Theory for Reals {
    const SORT: &str = "Real";

    fn name(&self) -> &'static str {
        "reals"
    }

    fn word(model: &z3::Model, term: Term) -> Option<u32> {
        let digits = model.eval(&z3::ast::Real::new_const(super::name(term)), true)?.approx(50);
        digits.parse().ok().map(f32::to_bits)
    }

    fn prelude(&self) -> String {
        uninterpreted("Real", Prim::is_opaque)
    }

    fn constant(&self, bits: u32) -> Option<String> {
        let value = f32::from_bits(bits);
        // 149 places write any float exactly.
        let digits = format!("{:.149}", value.abs());
        let digits = format!("{}0", digits.trim_end_matches('0'));
        value.is_finite().then(|| if value < 0.0 { format!("(- {digits})") } else { digits })
    }

    fn apply(
        &self,
        prim: Prim,
        args: &[String],
        constants: &[Option<u32>],
        lemmas: &mut Vec<String>,
    ) -> Option<String> {
        use Prim::*;
        let arg = |n: usize| args.get(n).map_or("", String::as_str);
        let (a, b, c) = (arg(0), arg(1), arg(2));
        let compare = |name: &str| format!("(ite ({name} {a} {b}) 1.0 0.0)");
        Some(match prim.flushing() {
            Canon | Loose => a.into(),
            FNeg => format!("(- {a})"),
            FAbs => format!("(ite (< {a} 0.0) (- {a}) {a})"),
            FAdd => format!("(+ {a} {b})"),
            FMul | FMulLegacy | HwScale => format!("(* {a} {b})"),
            Fma => format!("(+ (* {a} {b}) {c})"),
            FDiv | FDivRounded => format!("(/ {a} {b})"),
            HwRcp => format!("(/ 1.0 {a})"),
            Sqrt | SqrtRounded | HwSqrt => sqrt(a, lemmas),
            HwRsq => format!("(/ 1.0 {})", sqrt(a, lemmas)),
            Pow => match constants[1].map(f32::from_bits) {
                Some(0.5) => sqrt(a, lemmas),
                Some(n @ 1.0..=16.0) if n.fract() == 0.0 => format!("(* 1.0 {})", vec![a; n as usize].join(" ")),
                _ => format!("(u_pow {a} {b})"),
            },
            FMin => format!("(ite (< {a} {b}) {a} {b})"),
            FMax => format!("(ite (> {a} {b}) {a} {b})"),
            Sat => format!("(ite (< {a} 0.0) 0.0 (ite (> {a} 1.0) 1.0 {a}))"),
            Floor => format!("(to_real (to_int {a}))"),
            HwFract => format!("(- {a} (to_real (to_int {a})))"),
            FEq => compare("="),
            FNe => compare("distinct"),
            FGt => compare(">"),
            FGe => compare(">="),
            Select => format!("(ite (= {a} 0.0) {c} {b})"),
            Dot2 | Dot3 | Dot4 | Dot4Legacy => {
                format!("(+ {})", itertools::join(args.chunks(2).map(|pair| format!("(* {})", pair.join(" "))), " "))
            }
            _ if prim.is_opaque() => format!("(u_{} {})", prim.name(), args.join(" ")),
            _ => return None,
        })
    }
}
