//! The check can fail: each test breaks something, and it is caught.

use crate::Case;
use radsat_corpus::{Comparison, Tolerance, compare_si};
use radsat_ir::world::{Fill, World};
use radsat_isa::si::code::{Field, Inst};
use radsat_isa::si::encode;
use radsat_isa::si::object::Binary;

/// A sample, a kill, a divergent branch with a load, and an export.
fn subject() -> Case {
    Case::llvm(
        "define amdgpu_ps void @main(<8 x i32> inreg %image, <4 x i32> inreg %sampler, float %u, float %v, i32 %at) {
         top:
           %t = call float @llvm.amdgcn.image.sample.1d.f32.f32(i32 1, float %u, <8 x i32> %image, <4 x i32> %sampler, i1 false, i32 0, i32 0)
           %lives = fcmp ogt float %t, 0.25
           call void @llvm.amdgcn.kill(i1 %lives)
           %c = fcmp ogt float %v, %u
           br i1 %c, label %arm, label %end
         arm:
           %w = call float @llvm.amdgcn.raw.buffer.load.f32(<4 x i32> %sampler, i32 %at, i32 0, i32 0)
           %d = fsub float %w, %t
           br label %end
         end:
           %r = phi float [ %d, %arm ], [ %v, %top ]
           call void @llvm.amdgcn.exp.f32(i32 0, i32 3, float %r, float %t, float poison, float poison, i1 true, i1 true)
           ret void
         }",
    )
}

pub fn check(case: &Case, binary: &Binary) -> Result<(), String> {
    let checked = radsat_verify::check_si(
        &case.unit.function,
        &case.compiled.replay,
        binary,
        &case.compiled.witness,
    );
    checked.map(drop).map_err(|error| error.to_string())
}

/// The complaint after a change to the first instruction of some name.
fn corrupted(name: &str, change: impl Fn(&mut Inst)) -> String {
    let case = subject();
    let mut program = case.program();
    change(
        program
            .iter_mut()
            .find(|inst| inst.is(name))
            .unwrap_or_else(|| panic!("{}", case.listing())),
    );
    check(
        &case,
        &Binary {
            code: encode(&program),
            ..case.compiled.binary.clone()
        },
    )
    .unwrap_err()
}

#[test]
fn a_missing_wait_is_caught() {
    let message = corrupted("s_waitcnt", |inst| *inst = Inst::of("s_nop", &[]));
    assert!(message.contains("wait"), "{message}");
}

#[test]
fn missing_quads_are_caught() {
    corrupted("s_wqm_b64", |inst| *inst = Inst::of("s_nop", &[]));
}

#[test]
fn a_wrong_address_or_export_is_caught() {
    assert!(corrupted("buffer_load_dword", |inst| inst[Field::Offset] = 4).contains("offset"));
    assert!(corrupted("exp", |inst| inst[Field::Done] = 0).contains("Send"));
}

#[test]
fn no_flipped_bit_that_changes_a_result_is_accepted() {
    let case = subject();
    let (mut accepted, bits) = (0, 8 * case.compiled.binary.code.len());
    for bit in 0..bits {
        let mut binary = case.compiled.binary.clone();
        binary.code[bit / 8] ^= 1 << (bit % 8);
        if check(&case, &binary).is_ok() {
            accepted += 1;
            for world in (0..4).map(|seed| World::new(seed, 8, Fill::Colours)) {
                let result = compare_si(
                    &case.unit.function,
                    &binary,
                    case.chip,
                    &world,
                    Tolerance::Bits,
                );
                assert_eq!(
                    result,
                    Comparison::Agrees,
                    "bit {bit} of\n{}",
                    case.listing()
                );
            }
        }
    }
    assert!(accepted < bits / 3, "{accepted} of {bits}");
}
