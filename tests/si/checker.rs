//! The check can fail: each test breaks something, and it is caught.

use crate::Case;
use radsat_corpus::{Comparison, Tolerance, compare_si};
use radsat_ir::world::{Fill, World};
use radsat_isa::si::code::{Code, Field, Inst};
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
    let checked = radsat_verify::check_si(&case.compiled.replay, binary, &case.compiled.witness);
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

/// A loop that the lanes leave one by one, with a kill in it, and after it a store that a sample waits for.
const KILLING_LOOP: &str = "define amdgpu_ps void @main(<8 x i32> inreg %image, <4 x i32> inreg %sampler, float %u, float %v) {
    top:
      br label %again
    again:
      %x = phi float [ %u, %top ], [ %y, %again ]
      %lives = fcmp one float %x, %v
      %low = fcmp ogt float %x, 0.25
      %both = and i1 %lives, %low
      call void @llvm.amdgcn.kill(i1 %both)
      %y = fadd float %x, 0.25
      %done = fcmp ugt float %y, 1.0
      br i1 %done, label %end, label %again
    end:
      call void @llvm.amdgcn.raw.buffer.store.f32(float %y, <4 x i32> %sampler, i32 8, i32 0, i32 0)
      %w = call float @llvm.amdgcn.raw.buffer.load.f32(<4 x i32> %sampler, i32 12, i32 0, i32 0)
      %t = call float @llvm.amdgcn.image.sample.1d.f32.f32(i32 1, float %w, <8 x i32> %image, <4 x i32> %sampler, i1 false, i32 0, i32 0)
      call void @llvm.amdgcn.exp.f32(i32 0, i32 3, float %y, float %t, float poison, float poison, i1 true, i1 true)
      ret void
    }";

/// A uniform branch around a divergent one with two arms, each with an access.
const NESTED_BRANCHES: &str = "define amdgpu_vs void @main(<4 x i32> inreg %buffer, float inreg %s, float %u, float %v) {
    top:
      %outer = fcmp ogt float %s, 0.5
      br i1 %outer, label %inside, label %end
    inside:
      %inner = fcmp ogt float %u, %v
      br i1 %inner, label %one, label %other
    one:
      %w = call float @llvm.amdgcn.raw.buffer.load.f32(<4 x i32> %buffer, i32 4, i32 0, i32 0)
      br label %end
    other:
      call void @llvm.amdgcn.raw.buffer.store.f32(float %v, <4 x i32> %buffer, i32 8, i32 0, i32 0)
      br label %end
    end:
      %r = phi float [ %w, %one ], [ %u, %other ], [ %s, %top ]
      call void @llvm.amdgcn.exp.f32(i32 12, i32 1, float %r, float poison, float poison, float poison, i1 true, i1 false)
      ret void
    }";

#[test]
fn no_flipped_bit_that_changes_a_result_is_accepted() {
    for case in [
        subject(),
        Case::llvm(KILLING_LOOP),
        Case::llvm(NESTED_BRANCHES),
    ] {
        let (mut accepted, bits) = (0, 8 * case.compiled.binary.code.len());
        for bit in 0..bits {
            let mut binary = case.compiled.binary.clone();
            binary.code[bit / 8] ^= 1 << (bit % 8);
            if check(&case, &binary).is_err() {
                continue;
            }
            accepted += 1;
            for world in (0..8).map(|seed| World::new(seed, 7, Fill::Colours)) {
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
        assert!(accepted < bits / 3, "{accepted} of {bits}");
    }
}

#[test]
fn a_store_by_a_pixel_that_is_not_live_is_caught() {
    let case = Case::llvm(KILLING_LOOP);
    let mut program = case.program();
    let narrowing = program
        .iter_mut()
        .find(|inst| inst.is("s_and_saveexec_b64"))
        .unwrap();
    narrowing[Field::Src0] = Code::EXEC.0.into();
    let binary = Binary {
        code: encode(&program),
        ..case.compiled.binary.clone()
    };
    let message = check(&case, &binary).unwrap_err();
    assert!(message.contains("not live"), "{message}");
}

/// Generated programs whose code is right, in ways that are easy to miss. Each file's name says how.
#[test]
fn awkward_control_flow_is_proved() {
    let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/si/lifting");
    let paths = radsat_corpus::files(folder.as_ref());
    assert!(!paths.is_empty());
    let mut options = crate::options("tahiti");
    options.level = radsat::Level::Greedy;
    for path in paths {
        let compiled = Case::new(&radsat::Source::load(&path).unwrap(), &options);
        assert_eq!(compiled.err().map(|error| error.to_string()), None);
    }
}
