//! The facts of a result admit every value that it can take.

use quickcheck::{Gen, QuickCheck};
use radsat_ir::facts::Facts;
use radsat_ir::{Op, Permits, Prim, eval};

/// A value with facts that know only some of its bits: those that `keep` clears, or sign copies from `shift`.
fn partly_known(word: u32, keep: u32, shift: u8) -> (u32, Facts) {
    let apply = |prim, (value, facts), constant| {
        (
            eval::eval(prim, &[value, constant]),
            Facts::of(
                Op::Prim(prim, Permits::empty()),
                &[facts, Facts::constant(constant)],
            ),
        )
    };
    match shift % 3 {
        0 => (keep % 40, Facts::constant(keep % 40)),
        1 => apply(Prim::And, (word, Facts::UNKNOWN), keep),
        _ => apply(Prim::AShr, (word, Facts::UNKNOWN), u32::from(shift) % 32),
    }
}

#[test]
fn facts_admit_the_result() {
    fn holds(a: (u32, u32, u8), b: (u32, u32, u8), c: (u32, u32, u8)) -> bool {
        let (words, facts): (Vec<_>, Vec<_>) = [a, b, c]
            .into_iter()
            .map(|(word, keep, shift)| partly_known(word, keep, shift))
            .unzip();
        Prim::ALL
            .iter()
            .filter(|prim| prim.arity() <= 3)
            .all(|&prim| {
                let result = eval::eval(prim, &words[..prim.arity()]);
                Facts::of(
                    Op::Prim(prim, prim.carried(Permits::empty())),
                    &facts[..prim.arity()],
                )
                .admits(result)
            })
    }
    QuickCheck::new()
        .rng(Gen::from_size_and_seed(100, 1))
        .tests(2000)
        .quickcheck(holds as fn(_, _, _) -> bool);
}

#[test]
fn a_permission_hides_everything_but_being_a_mask() {
    let one = Facts::constant(eval::ONE);
    assert_eq!(
        Facts::of(Op::Prim(Prim::FAdd, Permits::empty()), &[one, one]).as_const(),
        Some(2f32.to_bits())
    );
    assert_eq!(
        Facts::of(Op::Prim(Prim::FAdd, Permits::NSZ), &[one, one]),
        Facts::UNKNOWN
    );
    let compare = Facts::of(Op::Prim(Prim::FGt, Permits::NNAN), &[one, one]);
    assert!(compare.admits(0) && compare.admits(eval::TRUE) && !compare.admits(1));
}
