//! Random GLSL statements and functions. Every loop has a counter that nothing else writes, so it ends.

use super::{Generator, Kind, Type, Variable};
use radsat_ir::program::Stage;

const MAX_NESTING: usize = 3;
const INT: Type = Kind::Int.times(1);
const FLOAT: Type = Kind::Float.times(1);

/// The lines before a loop's body and after it. `#` is the counter.
const LOOPS: &[(&str, &str)] = &[
    ("for (int # = 0; # < ($i & 3); #++) {", "}"),
    ("for (int # = 0; # < 2; #++) {", "}"),
    ("for (int # = $i & 3; # >= 0; #--) {", "}"),
    ("for (int # = 1; # <= 5; # += 2) {", "}"),
    ("for (int # = 0; # < (k.x & 3); #++) {", "}"),
    ("int # = 0; while (# < 3 && $b) { #++;", "}"),
    ("int # = 0; while (true) { if (# >= 3) break; #++;", "}"),
    ("int # = 0; do { #++;", "} while (# < 3 && $b);"),
];
/// Declarations with parts. Each has the places that it makes, `#` being its name.
const AGGREGATES: &[(&str, &[(&str, Type)])] = &[
    ("float #[4] = float[]($f, $f, $f, $f);", &[("#[$x]", FLOAT)]),
    ("int #[4] = int[]($i, $i, $i, $i);", &[("#[$x]", INT)]),
    (
        "vec2 #[2] = vec2[]($2, $2);",
        &[("#[($x) >> 1]", Kind::Float.times(2))],
    ),
    ("vec4 # = $4;", &[("#[$x]", FLOAT)]),
    (
        "mat2 # = mat2($4);",
        &[("#[($x) & 1]", Kind::Float.times(2))],
    ),
    (
        "Light # = Light($2, $i);",
        &[("#.direction", Kind::Float.times(2)), ("#.count", INT)],
    ),
    (
        "Light #[2] = Light[](Light($2, $i), Light($2, $i)); #[($x) & 1] = #[($x) >> 1];",
        &[
            ("#[($x) & 1].direction", Kind::Float.times(2)),
            ("#[($x) & 1].count", INT),
        ],
    ),
];
pub const STRUCT: &str = "struct Light { vec2 direction; int count; };";
/// Where a ray meets two planes, at infinity if it is parallel to them.
const SLAB: &str = "vec2 #s = 1.0 / $2; vec2 #p = $2; vec2 #a = (-1.0 - #p) * #s; vec2 #b = (1.0 - #p) * #s; \
    float # = max(min(#a.x, #b.x), min(#a.y, #b.y));";
const ATOMICS: &[&str] = &["Add", "Exchange", "Min", "Max", "And", "Or", "Xor"];

/// A function that `main` may call.
#[derive(Clone)]
pub struct Helper {
    name: String,
    result: Type,
    /// The type of its `out` or `inout` parameter.
    output: Option<Type>,
}

/// What the statement at hand is inside.
#[derive(Clone, Copy, Default)]
pub struct Context {
    nesting: usize,
    may_break: bool,
    may_continue: bool,
    result: Option<Type>,
}

impl Generator<'_> {
    fn name(&mut self, prefix: &str) -> String {
        self.names += 1;
        format!("{prefix}{}", self.names)
    }

    fn some_type(&mut self) -> Type {
        let kind =
            self.random
                .pick(&[Kind::Float, Kind::Int, Kind::Float, Kind::Float, Kind::Uint]);
        kind.times(self.random.pick(&[1, 1, 1, 1, 2, 2, 3, 4]))
    }

    fn write(&mut self, template: &str, ty: Type, depth: u32) {
        let line = self.fill(template, ty, depth);
        self.line(&line);
    }

    fn declare(&mut self, place: String, ty: Type, is_writable: bool) {
        self.variables.push(Variable {
            place,
            ty,
            is_writable,
        });
    }

    /// A block's statements. What it declares is then added to an outer variable, so that little code is dead.
    pub(super) fn block(&mut self, statements: usize, context: Context) {
        let outer = self.variables.len();
        self.indent += 1;
        (0..statements).for_each(|_| self.statement(context));
        for inner in self.variables.split_off(outer) {
            let place = self.fill(&inner.place, inner.ty, 0);
            self.accumulate(&place, inner.ty);
        }
        self.indent -= 1;
    }

    fn accumulate(&mut self, value: &str, ty: Type) {
        let (target, target_type) = self.target(ty);
        let value = self.converted(value, ty, target_type);
        self.line(&format!("{target} += {value};"));
    }

    /// A writable place that is a float if `like` is, and no wider.
    fn target(&mut self, like: Type) -> (String, Type) {
        let is_float = like.kind == Kind::Float;
        let variable = self.variable(|variable| {
            variable.is_writable && (variable.ty.kind == Kind::Float) == is_float
        });
        let mut place = self.fill(&variable.place, variable.ty, 0);
        if like.width >= variable.ty.width {
            return (place, variable.ty);
        }
        let mut channels = Vec::from_iter("xyzw".chars().take(variable.ty.width));
        place.push('.');
        place.extend((0..like.width).map(|_| channels.remove(self.random.usize(..channels.len()))));
        (place, variable.ty.kind.times(like.width))
    }

    fn statement(&mut self, context: Context) {
        let may_nest = context.nesting < MAX_NESTING;
        let inner = Context {
            nesting: context.nesting + 1,
            ..context
        };
        match self.random.u8(..20) {
            6 | 7 => self.declaration(),
            8 => self.aggregate(),
            9..12 if may_nest => self.branch(inner),
            12 | 13 if may_nest => self.cycle(inner),
            14 if may_nest => self.switch(inner),
            15 | 16 => self.jump(context),
            0..3 | 17 if !self.helpers.is_empty() => self.call(),
            18 | 19 if self.has_memory => self.atomic(),
            _ => self.assignment(),
        }
    }

    fn nested(&mut self, context: Context) {
        let statements = 1 + usize::from(self.random.one_in(3));
        self.block(statements, context);
    }

    fn assignment(&mut self) {
        let like = self.some_type();
        let (target, ty) = self.target(like);
        let operator = self.random.pick(&[
            "+=",
            "=",
            "+=",
            "-=",
            if ty.kind == Kind::Float { "*=" } else { "^=" },
        ]);
        let depth = self.random.u32(1..=self.depth);
        let value = self.expression(ty, depth);
        self.line(&format!("{target} {operator} {value};"));
    }

    fn declaration(&mut self) {
        let name = self.name("v");
        if self.random.one_in(12) {
            self.write(&SLAB.replace('#', &name), FLOAT, 0);
            return self.declare(name, FLOAT, true);
        }
        let ty = self.some_type();
        let qualifier = if ty.kind == Kind::Float && self.random.one_in(4) {
            "precise "
        } else {
            ""
        };
        let value = self.expression(ty, self.depth);
        self.line(&format!("{qualifier}{ty} {name} = {value};"));
        self.declare(name, ty, true);
    }

    fn aggregate(&mut self) {
        let name = self.name("v");
        let (template, places) = self.random.pick(AGGREGATES);
        self.write(&template.replace('#', &name), FLOAT, 0);
        places
            .iter()
            .for_each(|&(place, ty)| self.declare(place.replace('#', &name), ty, true));
        self.assignment();
    }

    fn branch(&mut self, context: Context) {
        self.write("if ($b) {", INT, 1);
        self.nested(context);
        if self.random.one_in(3) {
            self.line("} else {");
            self.nested(context);
        }
        self.line("}");
    }

    fn cycle(&mut self, context: Context) {
        let counter = self.name("i");
        let (head, foot) = self.random.pick(LOOPS);
        self.write(&head.replace('#', &counter), INT, 0);
        self.declare(counter.clone(), INT, false);
        let context = Context {
            may_break: true,
            may_continue: true,
            ..context
        };
        if self.random.one_in(3) {
            self.jump(context);
        }
        self.nested(context);
        self.variables.pop();
        self.write(&foot.replace('#', &counter), INT, 0);
    }

    fn switch(&mut self, context: Context) {
        self.write("switch ($i & 3) {", INT, 0);
        let mut labels = vec!["case 0:", "case 1:", "default:", "case 2: case 3:"];
        for _ in 0..self.random.u8(1..=3) {
            let label = labels.remove(self.random.usize(..labels.len()));
            self.line(&format!("{label} {{"));
            self.block(
                1,
                Context {
                    may_break: true,
                    ..context
                },
            );
            let falls_through = self.random.one_in(3);
            self.line(if falls_through { "}" } else { "} break;" });
        }
        self.line("}");
    }

    fn jump(&mut self, context: Context) {
        let mut jumps = vec![if context.result.is_some() {
            "return $S;"
        } else {
            "return;"
        }];
        jumps.extend((self.stage == Stage::Pixel).then_some("discard;"));
        jumps.extend(
            context
                .may_break
                .then_some(["break;"; 2])
                .into_iter()
                .flatten(),
        );
        jumps.extend(
            context
                .may_continue
                .then_some(["continue;"; 2])
                .into_iter()
                .flatten(),
        );
        let jump = self.random.pick(&jumps);
        self.write("if ($b) {", INT, 0);
        let statements = self.random.one_in(3).into();
        self.block(
            statements,
            Context {
                nesting: MAX_NESTING,
                ..context
            },
        );
        self.write(&format!("    {jump}"), context.result.unwrap_or(INT), 0);
        self.line("}");
        self.assignment();
    }

    /// Each invocation has words of its own. All add to `total`, where the order does not matter.
    fn atomic(&mut self) {
        if self.random.one_in(5) {
            return self.write("atomicAdd(total, $i);", INT, 1);
        }
        let word = self.variable(|variable| {
            variable.place.starts_with("words") || variable.place.starts_with("tile")
        });
        let call = match self.random.one_in(5) {
            true => format!("atomicCompSwap({}, $i, $i);", word.place),
            false => format!("atomic{}({}, $i);", self.random.pick(ATOMICS), word.place),
        };
        if self.random.one_in(3) {
            return self.write(&call, INT, 0);
        }
        let name = self.name("v");
        self.write(&format!("int {name} = {call}"), INT, 0);
        self.declare(name, INT, true);
    }

    pub(super) fn helper(&mut self) {
        let name = self.name("f");
        let result = self.some_type();
        let output = self.random.bool().then(|| self.some_type());
        let direction = self.random.pick(&["inout", "out"]);
        let extra = output
            .map(|ty| format!(", {direction} {ty} z"))
            .unwrap_or_default();
        self.line(&format!("{result} {name}({result} x, int y{extra}) {{"));
        let globals = self.variables.len();
        self.declare("y".into(), INT, true);
        self.declare("x".into(), result, true);
        if let Some(ty) = output {
            if direction == "out" {
                self.write("    z = $S;", ty, 1);
            }
            self.declare("z".into(), ty, true);
        }
        self.nested(Context {
            nesting: 1,
            result: Some(result),
            ..Context::default()
        });
        self.write("    return x + $S;", result, 1);
        self.line("}");
        self.variables.truncate(globals);
        self.helpers.push(Helper {
            name,
            result,
            output,
        });
    }

    /// A call is a statement of its own, so the order of its effects is plain.
    fn call(&mut self) {
        let Helper {
            name,
            result,
            output,
        } = self.random.pick(&self.helpers);
        let mut extra = String::new();
        if let Some(ty) = output {
            let copy = self.name("v");
            self.write(&format!("{ty} {copy} = $S;"), ty, 0);
            extra = format!(", {copy}");
            self.declare(copy, ty, true);
        }
        let value = self.name("v");
        self.write(
            &format!("{result} {value} = {name}($S, $i{extra});"),
            result,
            0,
        );
        self.declare(value, result, true);
    }
}
