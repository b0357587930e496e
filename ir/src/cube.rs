//! The arithmetic of the cube-map operations, from which they are both evaluated and proved.
//!
//! Of a direction `(x, y, z)`, the *major* coordinate is the largest in size; ties prefer z, then y. The sources do not
//! say what the hardware makes of a NaN, so proofs know nothing of the result there.

use crate::Prim;
use crate::pattern::Pattern;
use crate::rule::parse_rules;
use std::sync::LazyLock;

const DEFINITIONS: &str = "radsat-rules 1
define (by-major ?on-x ?on-y ?on-z)
    (select (and (fge (fabs ?z) (fabs ?x)) (fge (fabs ?z) (fabs ?y))) ?on-z (select (fge (fabs ?y) (fabs ?x)) ?on-y ?on-x))
define (by-sign ?of ?positive ?negative) (select (fgt 0 ?of) ?negative ?positive)
s:     (cube_s ?x ?y ?z)     => (canon (by-major (by-sign ?x (fneg ?z) ?z) ?x (by-sign ?z ?x (fneg ?x))))
t:     (cube_t ?x ?y ?z)     => (canon (by-major (fneg ?y) (by-sign ?y ?z (fneg ?z)) (fneg ?y)))
major: (cube_major ?x ?y ?z) => (fmul 2.0 (by-major ?x ?y ?z))
face:  (cube_face ?x ?y ?z)  => (by-major (by-sign ?x 0 1.0) (by-sign ?y 2.0 3.0) (by-sign ?z 4.0 5.0))";

/// What a cube-map operation gives where no operand is NaN, as a term over its three.
pub fn definition(prim: Prim) -> Option<&'static Pattern> {
    static RULES: LazyLock<Vec<crate::rule::Rule>> =
        LazyLock::new(|| parse_rules(DEFINITIONS).expect("well formed"));
    RULES
        .iter()
        .find(|rule| rule.lhs.root() == Some(prim))
        .map(|rule| &rule.rhs)
}
