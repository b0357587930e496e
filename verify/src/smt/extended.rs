//! IEEE 754 arithmetic without rounding, as SMT-LIB text: the reals, with both zeros, both infinities and NaN.

use itertools::Itertools;
use std::fmt::Write;

/// Five formulas. `value` counts only where the float is finite, and `negative` is its sign bit. The value never
/// depends on the special cases if it can be helped, so that a polynomial identity stays one.
#[derive(Clone)]
pub struct Float {
    pub nan: String,
    pub infinite: String,
    pub zero: String,
    pub negative: String,
    pub value: String,
}

impl Float {
    pub fn constant(value: f32) -> Float {
        // 149 places write any float exactly.
        let digits = format!("{:.149}", if value.is_finite() { value.abs() } else { 0.0 });
        let digits = format!("{}0", digits.trim_end_matches('0'));
        Float {
            nan: value.is_nan().to_string(),
            infinite: value.is_infinite().to_string(),
            zero: (value == 0.0).to_string(),
            negative: value.is_sign_negative().to_string(),
            value: if value < 0.0 {
                format!("(- {digits})")
            } else {
                digits
            },
        }
    }

    /// The float that four unrelated formulas describe. Every choice of them is a float, so none needs a constraint.
    pub fn free([nan, infinite, negative, value]: [String; 4]) -> Float {
        let special = format!("(or {nan} {infinite})");
        Float {
            infinite: format!("(and {infinite} (not {nan}))"),
            zero: format!("(and (not {special}) (= {value} 0.0))"),
            negative: format!("(ite (or {special} (= {value} 0.0)) {negative} (< {value} 0.0))"),
            nan,
            value,
        }
    }

    /// Two reals that equal floats share, as the operands of an uninterpreted function.
    pub fn as_operands(&self) -> String {
        let Float {
            nan,
            infinite,
            negative,
            value,
            ..
        } = self;
        let kind = format!("(ite {nan} 0.0 (+ (ite {infinite} 3.0 1.0) (ite {negative} 1.0 0.0)))");
        format!("{kind} (ite (or {nan} {infinite}) 0.0 {value})")
    }

    pub fn negated(&self) -> Float {
        Float {
            negative: format!("(not {})", self.negative),
            value: format!("(- {})", self.value),
            ..self.clone()
        }
    }

    pub fn magnitude(&self) -> Float {
        let value = format!("(ite {} (- {1}) {1})", self.negative, self.value);
        Float {
            negative: "false".into(),
            value,
            ..self.clone()
        }
    }

    pub fn choose(test: &str, a: &Float, b: &Float) -> Float {
        let either =
            |field: fn(&Float) -> &String| format!("(ite {test} {} {})", field(a), field(b));
        Float {
            nan: either(|x| &x.nan),
            infinite: either(|x| &x.infinite),
            zero: either(|x| &x.zero),
            negative: either(|x| &x.negative),
            value: either(|x| &x.value),
        }
    }

    /// Ordered, as is [`equals`](Self::equals).
    pub fn exceeds(&self, b: &Float) -> String {
        let from_infinity = format!(
            "(and (not {}) (or (not {}) {}))",
            self.negative, b.infinite, b.negative
        );
        let from_finite = format!(
            "(ite {} {} (> {} {}))",
            b.infinite, b.negative, self.value, b.value
        );
        format!(
            "(and (not {}) (not {}) (ite {} {from_infinity} {from_finite}))",
            self.nan, b.nan, self.infinite
        )
    }

    /// As [`exceeds`](Self::exceeds), but +0 is above -0.
    pub fn is_above(&self, b: &Float) -> String {
        format!(
            "(or {} (and {} {} (not {}) {}))",
            self.exceeds(b),
            self.zero,
            b.zero,
            self.negative,
            b.negative
        )
    }

    pub fn equals(&self, b: &Float) -> String {
        let alike = format!(
            "(ite {} (= {} {}) (= {} {}))",
            b.infinite, self.negative, b.negative, self.value, b.value
        );
        format!(
            "(and (not {}) (not {}) (= {} {}) {alike})",
            self.nan, b.nan, self.infinite, b.infinite
        )
    }

    /// The same float, or with `ignores_sign` also the other zero.
    pub fn is_same(&self, b: &Float, ignores_sign: bool) -> String {
        let signs = format!(
            "(or {ignores_sign} (not {}) (= {} {}))",
            self.zero, self.negative, b.negative
        );
        format!(
            "(or (and {} {}) (and {} {signs}))",
            self.nan,
            b.nan,
            self.equals(b)
        )
    }
}

/// The text of a query, in which each result is named so that formulas stay small.
#[derive(Default)]
pub struct Script {
    pub text: String,
    names: usize,
    /// Each exponent that the query has, with two to its power.
    powers: Vec<[String; 2]>,
}

impl Script {
    fn fresh(&mut self) -> String {
        self.names += 1;
        format!("x{}", self.names)
    }

    pub fn define(&mut self, sort: &str, formula: &str) -> String {
        let name = self.fresh();
        _ = writeln!(self.text, "(define-fun {name} () {sort} {formula})");
        name
    }

    pub fn named(&mut self, float: &Float) -> Float {
        Float {
            nan: self.define("Bool", &float.nan),
            infinite: self.define("Bool", &float.infinite),
            zero: self.define("Bool", &float.zero),
            negative: self.define("Bool", &float.negative),
            value: self.define("Real", &float.value),
        }
    }

    /// A result that is NaN if an operand is or if it is `undefined`, and otherwise as the rest say.
    fn result(&mut self, [a, b]: [&Float; 2], undefined: &str, otherwise: Float) -> Float {
        let nan = self.define("Bool", &format!("(or {} {} {undefined})", a.nan, b.nan));
        let [infinite, zero] =
            [&otherwise.infinite, &otherwise.zero].map(|own| format!("(and (not {nan}) {own})"));
        self.named(&Float {
            nan,
            infinite,
            zero,
            ..otherwise
        })
    }

    pub fn sum(&mut self, a: &Float, b: &Float) -> Float {
        let value = self.define("Real", &format!("(+ {} {})", a.value, b.value));
        let infinite = format!("(or {} {})", a.infinite, b.infinite);
        // Operands of one sign give that sign, which spares the solver most arithmetic.
        let unlike = format!(
            "(ite {} {} (ite {} {} (< {value} 0.0)))",
            a.infinite, a.negative, b.infinite, b.negative
        );
        let negative = format!("(ite (= {0} {1}) {0} {unlike})", a.negative, b.negative);
        let zero = format!("(and (not {infinite}) (= {value} 0.0))");
        let undefined = format!(
            "(and {} {} (xor {} {}))",
            a.infinite, b.infinite, a.negative, b.negative
        );
        self.result(
            [a, b],
            &undefined,
            Float {
                nan: String::new(),
                infinite,
                zero,
                negative,
                value,
            },
        )
    }

    pub fn product(&mut self, a: &Float, b: &Float) -> Float {
        let infinite = format!("(or {} {})", a.infinite, b.infinite);
        let zero = format!("(or {} {})", a.zero, b.zero);
        let negative = format!("(xor {} {})", a.negative, b.negative);
        let value = format!("(* {} {})", a.value, b.value);
        let undefined = format!("(and {infinite} {zero})");
        self.result(
            [a, b],
            &undefined,
            Float {
                nan: String::new(),
                infinite,
                zero,
                negative,
                value,
            },
        )
    }

    pub fn quotient(&mut self, a: &Float, b: &Float) -> Float {
        let value = format!("(ite {} 0.0 (/ 1.0 {}))", b.infinite, b.value);
        let reciprocal = self.named(&Float {
            infinite: b.zero.clone(),
            zero: b.infinite.clone(),
            value,
            ..b.clone()
        });
        self.product(a, &reciprocal)
    }

    pub fn root(&mut self, a: &Float) -> Float {
        let (root, square) = (self.fresh(), &a.value);
        _ = writeln!(self.text, "(declare-const {root} Real)");
        _ = writeln!(
            self.text,
            "(assert (=> (>= {square} 0.0) (and (>= {root} 0.0) (= (* {root} {root}) {square}))))"
        );
        let undefined = format!("(and {} (not {}))", a.negative, a.zero);
        self.result(
            [a, a],
            &undefined,
            Float {
                value: root,
                ..a.clone()
            },
        )
    }

    /// A new exponent and two to its power. The solver has no such function, so it is told what is true of this pair
    /// beside the others: powers are positive and keep order, and a sum of exponents has the product of their powers.
    fn power_of_two(&mut self) -> [String; 2] {
        let [x, y] = [self.fresh(), self.fresh()];
        let mut truths = vec![format!("(> {y} 0.0)")];
        if self.powers.is_empty() {
            self.powers.push(["0.0".into(), "1.0".into()]);
        }
        for [other, power] in &self.powers {
            truths.push(format!(
                "(= (< {x} {other}) (< {y} {power})) (= (= {x} {other}) (= {y} {power}))"
            ));
        }
        self.powers.push([x.clone(), y.clone()]);
        for terms in self.powers.iter().combinations_with_replacement(2) {
            for sum in self
                .powers
                .iter()
                .filter(|sum| sum[0] == x || terms[1][0] == x)
            {
                let [exponents, powers] =
                    [0, 1].map(|n| format!("{} {}) {}", terms[0][n], terms[1][n], sum[n]));
                truths.push(format!("(= (= (+ {exponents}) (= (* {powers}))"));
            }
        }
        _ = writeln!(
            self.text,
            "(declare-const {x} Real) (declare-const {y} Real)"
        );
        _ = writeln!(self.text, "(assert (and {}))", truths.join(" "));
        [x, y]
    }

    /// Two to a power.
    pub fn exponential(&mut self, a: &Float) -> Float {
        let [exponent, power] = self.power_of_two();
        _ = writeln!(self.text, "(assert (= {exponent} {}))", a.value);
        let zero = format!("(and {} {})", a.infinite, a.negative);
        let own = Float {
            nan: String::new(),
            infinite: format!("(and {} (not {}))", a.infinite, a.negative),
            negative: "false".into(),
            value: format!("(ite {zero} 0.0 {power})"),
            zero,
        };
        self.result([a, a], "false", own)
    }

    /// To base two.
    pub fn logarithm(&mut self, a: &Float) -> Float {
        let [exponent, power] = self.power_of_two();
        _ = writeln!(
            self.text,
            "(assert (=> (> {0} 0.0) (= {power} {0})))",
            a.value
        );
        let infinite = format!("(or {} {})", a.zero, a.infinite);
        let own = Float {
            nan: String::new(),
            zero: format!("(and (not {infinite}) (= {exponent} 0.0))"),
            negative: format!("(ite {infinite} {} (< {exponent} 0.0))", a.zero),
            infinite,
            value: exponent,
        };
        let undefined = format!("(and {} (not {}))", a.negative, a.zero);
        self.result([a, a], &undefined, own)
    }

    pub fn floor(&mut self, a: &Float) -> Float {
        let value = format!("(to_real (to_int {}))", a.value);
        let zero = format!("(and (not {}) (= {value} 0.0))", a.infinite);
        self.result(
            [a, a],
            "false",
            Float {
                zero,
                value,
                ..a.clone()
            },
        )
    }
}
