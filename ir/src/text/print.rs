//! Prints a function. Names are given in the order of the text, so functions that differ only in how their terms,
//! variables and statements are numbered print alike.

use super::spelling::{spell, spell_changes, spell_flags};
use crate::program::{Block, Effect, Loop, Stmt, statements};
use crate::{Function, IndexVec, Input, Op, Permits, Prim, Term, Var};
use itertools::Itertools;
use rustc_hash::FxHashMap;
use std::fmt;

/// A term with more operations than this gets a name and a line of its own, even if it is used once.
const MAX_INLINE: usize = 4;
const TABLE_BYTES_PER_LINE: usize = 32;

impl fmt::Display for Function {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let mut printer = Printer {
            function: self,
            is_named: named_terms(self),
            terms: FxHashMap::default(),
            vars: FxHashMap::default(),
            depth: 0,
            f,
        };
        printer.line(format!(
            "function {} {}",
            escaped(&self.name),
            spell_changes(&self.signature)
        ))?;
        for bytes in self.table.chunks(TABLE_BYTES_PER_LINE) {
            let groups = bytes
                .chunks(4)
                .map(|group| format!("{:02x}", group.iter().format("")));
            printer.line(format!("table {}", groups.format(" ")))?;
        }
        printer.block(&self.body)?;
        for (liberty, term) in &self.liberties {
            let term = printer.operands(term.as_slice())?;
            printer.line(format!("liberty {} {term}", liberty.name()))?;
        }
        Ok(())
    }
}

/// A name as one word: any byte but a plain one is a backslash and two hexadecimal digits.
fn escaped(name: &str) -> String {
    let escape = |byte: u8| match byte.is_ascii_alphanumeric() || b"_.$-".contains(&byte) {
        true => char::from(byte).to_string(),
        false => format!("\\{byte:02x}"),
    };
    if name.is_empty() {
        "\\".into()
    } else {
        name.bytes().map(escape).collect()
    }
}

/// The operations that are shared, or too large to write in place.
fn named_terms(function: &Function) -> IndexVec<Term, bool> {
    let nodes = function.terms.nodes();
    let mut uses = IndexVec::<Term, usize>::filled(0, nodes.len());
    let operands = statements(&function.body)
        .into_iter()
        .flat_map(Stmt::operands);
    let with_liberties = function.liberties.iter().filter_map(|liberty| liberty.1);
    operands
        .chain(with_liberties)
        .for_each(|term| uses[term] += 1);
    for (term, node) in nodes.entries().rev() {
        if uses[term] > 0 {
            node.args.iter().for_each(|&arg| uses[arg] += 1);
        }
    }
    let mut inline_size = IndexVec::<Term, usize>::filled(0, nodes.len());
    let is_named = |term: Term| {
        let args = &nodes[term].args;
        let size = 1 + args.iter().map(|&arg| inline_size[arg]).sum::<usize>();
        let is_named = !args.is_empty() && (uses[term] > 1 || size > MAX_INLINE);
        inline_size[term] = if is_named || args.is_empty() { 0 } else { size };
        is_named
    };
    nodes.ids().map(is_named).collect()
}

/// A word in the form that a person most likely meant.
fn constant(bits: u32) -> String {
    let float = f32::from_bits(bits);
    match format!("{float:?}") {
        _ if bits.cast_signed().unsigned_abs() <= 1 << 16 => bits.cast_signed().to_string(),
        text if (1e-3..1e6).contains(&float.abs()) => text,
        _ => format!("{bits:#x}"),
    }
}

fn input(input: Input) -> String {
    match input {
        Input::WorkItem { .. }
        | Input::LocalPointer { .. }
        | Input::Symbol(_)
        | Input::Arbitrary => spell(&input),
        _ => input.to_string(),
    }
}

fn operation(prim: Prim, permits: Permits) -> String {
    match permits - Permits::APPROX {
        none if none.is_empty() => prim.name().into(),
        Permits::FAST => format!("{}:fast", prim.name()),
        some => format!("{}:{}", prim.name(), spell_flags(&some)),
    }
}

struct Printer<'a, 'b> {
    function: &'a Function,
    is_named: IndexVec<Term, bool>,
    /// The numbers in the names that have been given.
    terms: FxHashMap<Term, usize>,
    vars: FxHashMap<Var, usize>,
    depth: usize,
    f: &'a mut fmt::Formatter<'b>,
}

impl Printer<'_, '_> {
    fn line(&mut self, text: impl AsRef<str>) -> fmt::Result {
        writeln!(
            self.f,
            "{}{}",
            "    ".repeat(self.depth),
            text.as_ref().trim_end()
        )
    }

    fn var(&mut self, var: Var) -> String {
        let next = self.vars.len();
        format!("%v{}", self.vars.entry(var).or_insert(next))
    }

    /// A term whose named parts have all been defined.
    fn term(&mut self, term: Term) -> String {
        let node = &self.function.terms[term];
        match (self.terms.get(&term), node.op) {
            (Some(number), _) => format!("%t{number}"),
            (_, Op::Const(bits)) => constant(bits),
            (_, Op::Input(own)) => input(own),
            (_, Op::Var(var)) => self.var(var),
            (_, Op::Undef) => "undef".into(),
            (_, Op::Prim(prim, permits)) => {
                let args = node.args.iter().map(|&arg| self.term(arg)).join(" ");
                format!("({} {args})", operation(prim, permits))
            }
        }
    }

    /// Prints the definitions that some terms still lack, and returns their text.
    fn operands(&mut self, roots: &[Term]) -> Result<String, fmt::Error> {
        let mut work = roots.iter().rev().map(|&term| (term, false)).collect_vec();
        while let Some((term, is_ready)) = work.pop() {
            if self.terms.contains_key(&term) {
                continue;
            }
            if !is_ready {
                work.push((term, true));
                work.extend(
                    self.function.terms[term]
                        .args
                        .iter()
                        .rev()
                        .map(|&arg| (arg, false)),
                );
            } else if self.is_named[term] {
                let (number, value) = (self.terms.len(), self.term(term));
                self.line(format!("%t{number} = {value}"))?;
                self.terms.insert(term, number);
            }
        }
        Ok(roots.iter().map(|&term| self.term(term)).join(" "))
    }

    fn statement(&mut self, word: &str, operands: &[Term], end: &str) -> fmt::Result {
        let operands = self.operands(operands)?;
        self.line(format!("{word} {operands} {end}"))
    }

    fn indented(&mut self, print: impl FnOnce(&mut Self) -> fmt::Result) -> fmt::Result {
        self.depth += 1;
        print(self).map(|()| self.depth -= 1)
    }

    fn block(&mut self, block: &Block) -> fmt::Result {
        block.iter().try_for_each(|stmt| match stmt {
            Stmt::Effect(effect) => self.effect(effect),
            Stmt::Loop(cycle) => self.cycle(cycle),
            Stmt::If(branch) => {
                self.statement("if", &[branch.condition], "{")?;
                self.indented(|printer| printer.block(&branch.then))?;
                if !branch.otherwise.is_empty() {
                    self.line("} else {")?;
                    self.indented(|printer| printer.block(&branch.otherwise))?;
                }
                self.line("}")
            }
        })
    }

    fn effect(&mut self, effect: &Effect) -> fmt::Result {
        let operands = self.operands(&effect.args)?;
        let mut words = effect
            .results
            .iter()
            .map(|&var| self.var(var))
            .collect_vec();
        words.extend((!words.is_empty()).then(|| "<-".into()));
        words.extend(effect.volatile.then(|| "volatile".into()));
        words.extend([spell(&effect.action), operands]);
        self.line(words.join(" "))
    }

    fn cycle(&mut self, cycle: &Loop) -> fmt::Result {
        let mut header = String::from("loop");
        for carried in &cycle.carried {
            let first = self.operands(&[carried.first])?;
            header += &format!(" {} = {first}", self.var(carried.var));
        }
        self.line(header + " {")?;
        self.indented(|printer| {
            printer.block(&cycle.head)?;
            printer.statement("exit", &[cycle.exit], "")?;
            printer.block(&cycle.tail)?;
            let next = cycle
                .carried
                .iter()
                .map(|carried| carried.next)
                .collect_vec();
            if next.is_empty() {
                Ok(())
            } else {
                printer.statement("next", &next, "")
            }
        })?;
        self.line("}")
    }
}
