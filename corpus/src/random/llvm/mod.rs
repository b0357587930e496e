//! Random LLVM IR, free of undefined behaviour, and what each program must compute.
//!
//! A program is one function, `@f`, that any target can run, and after [`GLUE`] the few lines that tie it to a GPU. It is
//! a kernel, or a function that a shader's entry point calls. [`host`] gives the same function to `lli`.
//!
//! The generator keeps a few variables, each the name of its latest value. Where paths meet, those that differ get a phi.

mod flow;
mod host;
mod memory;
mod value;

pub use host::{Job, rounds};

use super::{Choices, Size};
use radsat_ir::read::{Family, Features};
use std::fmt;

/// The line after which a program's text is for the GPU alone.
const GLUE: &str = "; The rest is for the GPU.\n";
/// Starts a comment that the host runs as an instruction.
const HOST: &str = "; host: ";
const MOST_VARIABLES: usize = 3;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Element {
    Int(u32),
    Float,
}

/// A scalar, or a vector of at most 16 bytes.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Type {
    element: Element,
    lanes: u32,
}

impl Type {
    const BOOL: Type = Type::int(1);
    const WORD: Type = Type::int(32);
    const FLOAT: Type = Type {
        element: Element::Float,
        lanes: 1,
    };

    const fn int(bits: u32) -> Type {
        Type {
            element: Element::Int(bits),
            lanes: 1,
        }
    }

    fn scalar(self) -> Type {
        Type { lanes: 1, ..self }
    }

    fn of(self, element: Element) -> Type {
        Type { element, ..self }
    }

    fn is_float(self) -> bool {
        self.element == Element::Float
    }

    /// Of one element.
    fn bits(self) -> u32 {
        if let Element::Int(bits) = self.element {
            bits
        } else {
            32
        }
    }

    /// As an overloaded intrinsic's name has it.
    fn suffix(self) -> String {
        let element = format!("{}{}", if self.is_float() { 'f' } else { 'i' }, self.bits());
        if self.lanes == 1 {
            element
        } else {
            format!("v{}{element}", self.lanes)
        }
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match (self.lanes, self.element) {
            (1, Element::Int(bits)) => write!(f, "i{bits}"),
            (1, Element::Float) => f.write_str("float"),
            (lanes, _) => write!(f, "<{lanes} x {}>", self.scalar()),
        }
    }
}

/// A name or a constant. It prints with its type, as most operands do.
#[derive(Clone, PartialEq, Eq)]
struct Value {
    ty: Type,
    name: String,
}

impl Value {
    fn new(ty: Type, name: &str) -> Value {
        Value {
            ty,
            name: name.into(),
        }
    }
}

impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{} {}", self.ty, self.name)
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Entry {
    /// A kernel that never asks which work-item it is, so all of it is uniform. One work-item runs it.
    UniformKernel,
    Kernel,
    Pixel,
    Vertex,
}

impl Entry {
    fn is_kernel(self) -> bool {
        matches!(self, Entry::UniformKernel | Entry::Kernel)
    }

    fn of(text: &str) -> Entry {
        let marks = [
            ("amdgpu_ps", Entry::Pixel),
            ("amdgpu_vs", Entry::Vertex),
            ("%lane", Entry::Kernel),
        ];
        marks
            .into_iter()
            .find(|(mark, _)| text.contains(mark))
            .map_or(Entry::UniformKernel, |(_, entry)| entry)
    }
}

struct Generator<'c> {
    random: &'c mut Choices,
    features: Features,
    entry: Entry,
    /// Of the deepest expression.
    depth: u32,
    variables: Vec<Value>,
    loops: Vec<flow::Loop>,
    /// The label of the block that is being written.
    block: String,
    names: usize,
    /// What the entry block starts with. Memory is set up there when it is first used.
    prologue: Vec<String>,
    lines: Vec<String>,
    pointers: memory::Pointers,
}

/// A program for a chip with these features.
pub fn program(features: Features, size: Size, random: &mut Choices) -> String {
    let entries = [
        Entry::Pixel,
        Entry::Vertex,
        Entry::Kernel,
        Entry::UniformKernel,
        Entry::Kernel,
    ];
    let entry = random.pick(
        &entries[..if features.global_memory {
            entries.len()
        } else {
            2
        }],
    );
    let (statements, depth) = if size == Size::Small {
        (random.usize(1..=2), 2)
    } else {
        (random.usize(3..=7), 3)
    };
    let pointers = memory::Pointers::choose(random);
    let mut generator = Generator {
        random,
        features,
        entry,
        depth,
        variables: Vec::new(),
        loops: Vec::new(),
        block: "entry".into(),
        names: 0,
        prologue: Vec::new(),
        lines: Vec::new(),
        pointers,
    };
    generator.point_to_own_memory();
    for _ in 0..generator.random.usize(1..=MOST_VARIABLES) {
        let ty = generator.some_type();
        let first = generator.value(ty, 0);
        generator.variables.push(first);
    }
    (0..statements).for_each(|_| generator.statement(0));
    generator.finish();
    generator.text()
}

const R600_SHADER: &str =
    "define CONVENTION void @main(<4 x i32> inreg %integers, <4 x float> inreg %floats) {
  %m = extractelement <4 x i32> %integers, i32 0
  %n = extractelement <4 x i32> %integers, i32 1
  %x = extractelement <4 x float> %floats, i32 0
  %y = extractelement <4 x float> %floats, i32 1
  %words = call <4 x i32> @f(i32 %m, i32 %n, float %x, float %y)
  %result = bitcast <4 x i32> %words to <4 x float>
  call void @llvm.r600.store.swizzle(<4 x float> %result, i32 0, i32 KIND)
  ret void
}
define internal void @discard() {
  call void @llvm.r600.kill(float -1.0)
  ret void
}
define internal i32 @id() {
  %id = call i32 @llvm.r600.read.tidig.x()
  ret i32 %id
}
";
const SI_SHADER: &str =
    "define CONVENTION <4 x float> @main(i32 inreg %n, float inreg %y, i32 %m, float %x) #1 {
  %words = call <4 x i32> @f(i32 %m, i32 %n, float %x, float %y)
  %result = bitcast <4 x i32> %words to <4 x float>
  ret <4 x float> %result
}
define internal void @discard() {
  call void @llvm.amdgcn.kill(i1 false)
  ret void
}
define internal i32 @id() {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  ret i32 %id
}
";

impl Generator<'_> {
    fn name(&mut self, prefix: &str) -> String {
        self.names += 1;
        format!("{prefix}{}", self.names)
    }

    fn line(&mut self, line: impl fmt::Display) {
        self.lines.push(format!("  {line}"));
    }

    /// Writes an instruction with a result, and returns that result's name.
    fn define(&mut self, instruction: impl fmt::Display) -> String {
        let name = self.name("%t");
        self.line(format_args!("{name} = {instruction}"));
        name
    }

    fn emit(&mut self, ty: Type, instruction: impl fmt::Display) -> Value {
        Value {
            ty,
            name: self.define(instruction),
        }
    }

    fn text(mut self) -> String {
        let arguments = "i32 %m, i32 %n, float %x, float %y";
        let header = match self.entry.is_kernel() {
            true => format!(
                "define amdgpu_kernel void @f({}, {arguments}) #0",
                self.pointers.parameters()
            ),
            false => format!("define internal <4 x i32> @f({arguments}) #0"),
        };
        let body = [self.prologue.join("\n"), self.lines.join("\n")].join("\n");
        format!(
            "{header} {{\nentry:\n{body}\n}}\n{GLUE}{}",
            self.glue(&body)
        )
    }

    /// The definitions that `body` uses, and a shader's entry point.
    fn glue(&mut self, body: &str) -> String {
        let all = if self.features.family == Family::Si {
            SI_SHADER
        } else {
            R600_SHADER
        };
        let (convention, kind) = if self.entry == Entry::Pixel {
            ("amdgpu_ps", "0")
        } else {
            ("amdgpu_vs", "2")
        };
        let all = all.replace("CONVENTION", convention).replace("KIND", kind);
        let is_used = [
            !self.entry.is_kernel(),
            body.contains("@discard"),
            body.contains("@id"),
        ];
        let functions = all
            .split_inclusive("}\n")
            .zip(is_used)
            .filter_map(|(text, is_used)| is_used.then_some(text));
        let globals = memory::GLOBALS
            .iter()
            .filter(|(name, _)| body.contains(name));
        let denormals = self
            .random
            .pick(&["preserve-sign,preserve-sign", "ieee,ieee"]);
        let mode = format!("\"denormal-fp-math-f32\"=\"{denormals}\"");
        let mut text = String::from_iter(functions);
        text.extend(globals.map(|(name, definition)| format!("{name} = {definition}\n")));
        text + &format!(
            "attributes #0 = {{ {mode} }}\nattributes #1 = {{ {mode} \"InitialPSInputAddr\"=\"1\" }}\n!0 = !{{}}\n"
        )
    }
}
