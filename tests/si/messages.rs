//! A wavefront whose lanes are all killed still sends its messages.

use crate::Case;
use crate::checker::check;
use crate::selection::expect;
use radsat_corpus::{Comparison, Tolerance, compare_si};
use radsat_ir::Input;
use radsat_ir::world::{Fill, World};
use radsat_isa::si::code::{Field, Inst};
use radsat_isa::si::encode;
use radsat_isa::si::object::Binary;

const KILL: &str = "%keep = fcmp ogt float %x, 0.0\ncall void @llvm.amdgcn.kill(i1 %keep)";
const EMIT: &str = "call void @llvm.amdgcn.s.sendmsg(i32 34, i32 0)";
const DONE: &str = "call void @llvm.amdgcn.s.sendmsg(i32 3, i32 0)";

fn shader(stage: &str, body: &str) -> String {
    format!("define amdgpu_{stage} void @main(float %x) {{\n{body}\nret void\n}}")
}

#[test]
fn nothing_jumps_over_a_message() {
    expect(
        &shader("gs", &format!("{KILL}\n{EMIT}\n{DONE}")),
        &["s_sendmsg 34", "s_sendmsg 3\n", "!s_cbranch"],
    );
    expect(
        &format!("define amdgpu_gs float @main(float %x) {{\n{KILL}\nret float %x\n}}"),
        &["!s_endpgm"],
    );
}

#[test]
fn a_pixel_shader_ends_after_its_message() {
    let export = "call void @llvm.amdgcn.exp.f32(i32 0, i32 15, float %x, float %x, float %x, float %x, i1 true, i1 true)";
    let text = shader(
        "ps",
        &format!("{KILL}\ncall void @llvm.amdgcn.s.sendmsg(i32 1, i32 0)\n{export}"),
    );
    expect(&text, &["s_sendmsg 1\n\ts_cbranch_execz", "exp null"]);
}

#[test]
fn a_jump_over_a_message_is_caught() {
    let case = Case::llvm(&shader("gs", &format!("{KILL}\n{DONE}")));
    let mut program = case.program();
    let message = program
        .iter()
        .position(|inst| inst.is("s_sendmsg"))
        .unwrap();
    program.insert(
        message,
        Inst::of("s_cbranch_execz", &[]).with(Field::Offset, 1),
    );
    let skipping = Binary {
        code: encode(&program),
        ..case.compiled.binary.clone()
    };
    let mut world = World::new(0, 1, Fill::Floats);
    world.set_input(0, Input::Vector(0), (-1f32).to_bits());
    assert_eq!(case.compare(&world, Tolerance::Bits), Comparison::Agrees);
    let run = compare_si(
        &case.unit.function,
        &skipping,
        case.chip,
        &world,
        Tolerance::Bits,
    );
    assert!(
        matches!(&run, Comparison::Differs(how) if how.contains("done")),
        "{run:?}"
    );
    let mut moved = case;
    let mark = moved.compiled.witness.statements.last_mut().unwrap();
    mark.0 = radsat_ir::Index::new(message + 1);
    assert!(
        check(&moved, &skipping)
            .unwrap_err()
            .contains("must still send its messages")
    );
}
