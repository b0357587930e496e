//! The text form: what it means, and how it refuses a mistake.

use radsat_ir::Function;
use radsat_ir::effect::Space;
use radsat_ir::interpret::interpret;
use radsat_ir::program::Stage;
use radsat_ir::world::{Fill, World};

fn parsed(text: &str) -> Function {
    text.parse().unwrap_or_else(|error| panic!("{error}"))
}

#[test]
fn the_example_in_the_docs_reads_back() {
    let page = include_str!("../../docs/ir.md");
    let example = page.split("```").nth(1).unwrap();
    let function = parsed(example.strip_prefix("lisp").unwrap());
    assert_eq!(function.signature.stage, Stage::Pixel);
    assert_eq!(function.effects().count(), 3);
    let printed = function.to_string();
    assert_eq!(parsed(&printed).to_string(), printed);
}

#[test]
fn a_text_in_the_printers_style_prints_as_itself() {
    let text = "\
function odd\\20name launch: (entry: kernel group_ids: (true false false) mode: (ieee true)) local_bytes: 64
table 0000803f 01
%t0 = (add (work_item bits: 6 register: 0) (symbol table_low))
%v0 <- volatile (atomic (space: local unit: 1 width: word) u_min) %t0 %t0
if %v0 {
    (device_fence invalidates: true)
} else {
    %v1 <- (transfer hints: coherent+streaming operation: (load word) route: global) s0 v1 0x7fc00000
}
loop {
    exit -1
}
(return scalars: 0) (fdiv:nnan+nsz Param1.y -2.5) undef
liberty asin %t0
liberty nnan
";
    let function = parsed(text);
    assert_eq!(function.name, "odd name");
    assert_eq!(function.table, [0, 0, 0x80, 0x3f, 1]);
    assert_eq!(function.to_string(), text);
}

#[test]
fn a_parsed_loop_runs() {
    let function = parsed(
        "function factorial
         loop %n = 5 %product = 1 {
             exit (eq %n 0)
             next (sub %n 1) (mul %product %n)
         }
         (store space: global unit: 4 width: word) 0 %product",
    );
    let mut world = World::new(0, 1, Fill::Small);
    interpret(&function, &mut world).unwrap();
    assert_eq!(world.read(Space::Global, 0, 4), 120);
}

#[test]
fn a_mistake_is_given_with_its_line_and_cause() {
    let deep = "if 1 {\n".repeat(300);
    let cases = [
        ("kill %x", 2, "`%x` is not defined"),
        ("%x = 1\n%x = 2", 3, "`%x` is defined twice"),
        ("kill (fad 1 2)", 2, "did you mean `fadd`"),
        ("kill (add 1)", 2, "takes 2 operands, not 1"),
        ("kill (add:fast 1 2)", 2, "carries no permissions"),
        ("kill (fadd:quick 1 2)", 2, "`quick` is not a permission"),
        ("kill (not undef)", 2, "only an effect's own operand"),
        ("kill R0.q", 2, "not a number, an input or a name"),
        ("kill (symbol table)", 2, "unknown variant `table`"),
        ("\nkil -1", 3, "unknown variant `kil`"),
        ("(export kind: pixel) 0", 2, "missing field `index`"),
        (
            "(stream buffer: 0 offset: 0 size: 1)",
            2,
            "unknown field `size`",
        ),
        ("(swizzle 65536) 0", 2, "expected u16"),
        ("%x <-", 2, "expected an action"),
        ("if 1 {\nbarrier", 2, "never closed"),
        ("}", 2, "no branch or loop is open"),
        ("loop {\n}", 3, "`exit CONDITION`"),
        ("loop %i = 0 {\nexit 1\n}", 4, "needs `next`"),
        ("loop %i = %i {", 2, "`%i` is not defined"),
        ("table 123", 2, "pairs of hexadecimal digits"),
        ("kill (not 1", 2, "never closed"),
        (&deep, 258, "nest more than 256 deep"),
    ];
    for (body, line, cause) in cases {
        let error = format!("function f\n{body}")
            .parse::<Function>()
            .unwrap_err();
        assert!(error.message.contains(cause), "{body}: {error}");
        assert_eq!(error.place.line, line, "{body}: {error}");
    }
    for text in ["", "kill 1", "function f stage: mesh"] {
        assert_eq!(text.parse::<Function>().unwrap_err().place.line, 1);
    }
}
