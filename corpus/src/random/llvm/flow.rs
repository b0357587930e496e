//! Random statements: assignments, branches, switches, loops and the jumps out of them.

use super::{Entry, Generator, Type, Value};

const MAX_NESTING: usize = 3;

/// A way into a block: the block that it leaves, and the variables at that point.
#[derive(Clone)]
struct Edge {
    from: String,
    variables: Vec<Value>,
}

/// A block that is yet to be written, and the ways into it so far.
pub struct Join {
    label: String,
    edges: Vec<Edge>,
}

pub struct Loop {
    latch: Join,
    exit: Join,
}

fn phi(edges: &[Edge], variable: usize) -> String {
    let incoming = edges
        .iter()
        .map(|edge| format!("[{}, %{}]", edge.variables[variable].name, edge.from));
    format!(
        "phi {} {}",
        edges[0].variables[variable].ty,
        Vec::from_iter(incoming).join(", ")
    )
}

impl Generator<'_> {
    fn edge(&self) -> Edge {
        Edge {
            from: self.block.clone(),
            variables: self.variables.clone(),
        }
    }

    fn join(&mut self, edges: Vec<Edge>) -> Join {
        Join {
            label: self.name("b"),
            edges,
        }
    }

    /// Starts a block, with a phi for each variable that differs between its edges.
    fn start(&mut self, Join { label, edges }: Join) {
        self.lines.push(format!("{label}:"));
        self.block = label;
        self.variables = edges[0].variables.clone();
        for n in 0..self.variables.len() {
            if edges
                .iter()
                .any(|edge| edge.variables[n] != edges[0].variables[n])
            {
                self.variables[n].name = self.define(phi(&edges, n));
            }
        }
    }

    fn jump(&mut self, to: &mut Join) {
        self.line(format_args!("br label %{}", to.label));
        to.edges.push(self.edge());
    }

    /// Ends the block with a branch, and returns its two targets.
    fn fork(&mut self, condition: &Value) -> [Join; 2] {
        let arms = [(); 2].map(|()| self.join(vec![self.edge()]));
        self.line(format_args!(
            "br {condition}, label %{}, label %{}",
            arms[0].label, arms[1].label
        ));
        arms
    }

    pub(super) fn statement(&mut self, nesting: usize) {
        let may_nest = nesting < MAX_NESTING;
        let is_kernel = self.entry.is_kernel();
        match self.random.u8(..20) {
            6..9 if may_nest => self.branch(nesting + 1),
            9 | 10 if may_nest => self.cycle(nesting + 1),
            11 if may_nest => self.switch(nesting + 1),
            12 | 13 => self.leave(),
            14..17 if is_kernel => self.store(),
            14 => {
                self.store();
                let loaded = self.load(Type::WORD);
                self.assign(loaded);
            }
            17 | 18 if is_kernel => {
                if let Some(old) = self.atomic().filter(|_| !self.random.one_in(3)) {
                    self.assign(old);
                }
            }
            19 if is_kernel && self.random.bool() => self.copy(),
            _ => self.update(),
        }
    }

    fn nested(&mut self, nesting: usize) {
        (0..=usize::from(self.random.one_in(3))).for_each(|_| self.statement(nesting));
    }

    fn update(&mut self) {
        let n = self.random.usize(..self.variables.len());
        let depth = self.random.u32(1..=self.depth);
        let value = self.value(self.variables[n].ty, depth);
        self.combine(n, value);
    }

    fn assign(&mut self, value: Value) {
        let n = self.random.usize(..self.variables.len());
        let value = self.converted(value, self.variables[n].ty);
        self.combine(n, value);
    }

    /// Mostly adds to a variable, so that what it held stays live.
    fn combine(&mut self, n: usize, value: Value) {
        if self.random.one_in(3) {
            self.variables[n] = value;
            return;
        }
        let add = if value.ty.is_float() { "fadd" } else { "add" };
        let sum = self.emit(
            value.ty,
            format_args!("{add} {value}, {}", self.variables[n].name.clone()),
        );
        self.check("normal", &sum);
        self.variables[n] = sum;
    }

    fn branch(&mut self, nesting: usize) {
        let condition = self.value(Type::BOOL, 1);
        let [then, mut after] = self.fork(&condition);
        self.start(then);
        self.nested(nesting);
        if self.random.one_in(3) {
            let empty = self.join(Vec::new());
            let otherwise = std::mem::replace(&mut after, empty);
            self.jump(&mut after);
            self.start(otherwise);
            self.nested(nesting);
        }
        self.jump(&mut after);
        self.start(after);
    }

    /// Cases may share a block, fall through to the next, or go straight to the end.
    fn switch(&mut self, nesting: usize) {
        let word = self.value(Type::WORD, 0);
        let selector = self.emit(Type::WORD, format_args!("and {word}, 3"));
        let mut blocks =
            Vec::from_iter((0..self.random.usize(2..=4)).map(|_| self.join(Vec::new())));
        let mut labels = Vec::new();
        for n in 0..4 {
            let target = if n < blocks.len() {
                n
            } else {
                self.random.usize(..blocks.len())
            };
            blocks[target].edges.push(self.edge());
            labels.push(format!("label %{}", blocks[target].label));
        }
        let default = labels.remove(self.random.usize(..labels.len()));
        let cases = Vec::from_iter(
            labels
                .iter()
                .enumerate()
                .map(|(n, label)| format!("i32 {n}, {label}")),
        );
        self.line(format_args!(
            "switch {selector}, {default} [{}]",
            cases.join(" ")
        ));
        while blocks.len() > 1 {
            self.start(blocks.remove(0));
            self.statement(nesting);
            let next = if self.random.one_in(3) {
                0
            } else {
                blocks.len() - 1
            };
            self.jump(&mut blocks[next]);
        }
        self.start(blocks.remove(0));
    }

    /// A counter ends the loop within four trips. It is tested at the top or at the bottom.
    fn cycle(&mut self, nesting: usize) {
        let last = self.index(4);
        let mut header = self.join(Vec::new());
        self.variables.push(Value::new(Type::WORD, "0"));
        self.jump(&mut header);
        self.lines.push(format!("{}:", header.label));
        self.block = header.label.clone();
        // The phis' operands are added once the edge back is known.
        let phis = self.lines.len();
        (0..self.variables.len()).for_each(|n| self.variables[n].name = self.define(""));
        let counter = self.variables.pop().expect("it was just pushed");
        let mut exit = self.join(Vec::new());
        let tests_first = self.random.bool();
        if tests_first {
            self.leave_if("ugt", &counter, &last, &mut exit);
        }
        if self.random.one_in(3) {
            self.assign(counter.clone());
        }
        let latch = self.join(Vec::new());
        self.loops.push(Loop { latch, exit });
        self.nested(nesting);
        let Loop {
            mut latch,
            mut exit,
        } = self.loops.pop().expect("it was just pushed");
        self.jump(&mut latch);
        self.start(latch);
        let next = self.emit(Type::WORD, format_args!("add nuw nsw {counter}, 1"));
        if !tests_first {
            self.leave_if("eq", &counter, &last, &mut exit);
        }
        self.variables.push(next);
        self.jump(&mut header);
        (0..self.variables.len()).for_each(|n| self.lines[phis + n] += &phi(&header.edges, n));
        self.start(exit);
    }

    fn leave_if(&mut self, comparison: &str, counter: &Value, last: &Value, exit: &mut Join) {
        let is_done = self.emit(
            Type::BOOL,
            format_args!("icmp {comparison} {counter}, {}", last.name),
        );
        let onward = self.join(vec![self.edge()]);
        self.line(format_args!(
            "br {is_done}, label %{}, label %{}",
            exit.label, onward.label
        ));
        exit.edges.push(self.edge());
        self.start(onward);
    }

    /// Under a condition, breaks from or continues any loop around, discards, or returns.
    fn leave(&mut self) {
        let condition = self.value(Type::BOOL, 0);
        let [leaving, mut staying] = self.fork(&condition);
        self.start(leaving);
        if self.random.one_in(3) {
            self.update();
        }
        if !self.loops.is_empty() && !self.random.one_in(4) {
            let depth = self.random.usize(..self.loops.len());
            let mut target = self.loops.remove(depth);
            let breaks = self.random.bool();
            self.jump(if breaks {
                &mut target.exit
            } else {
                &mut target.latch
            });
            self.loops.insert(depth, target);
        } else if self.entry == Entry::Pixel && self.random.bool() {
            self.line("call void @discard()");
            self.jump(&mut staying);
        } else {
            self.finish();
        }
        self.start(staying);
        self.update();
    }
}
