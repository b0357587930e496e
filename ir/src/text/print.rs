//! A program as text, for people to read.

use crate::program::{Block, Stmt};
use crate::{Function, Index, Op, Term};
use itertools::Itertools;
use std::fmt;

impl fmt::Display for Function {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        writeln!(f, "{} ({:?})", self.name, self.signature.stage)?;
        Printer {
            function: self,
            shown: vec![false; self.terms.nodes().len()],
            f,
        }
        .block(&self.body, 1)
    }
}

struct Printer<'a, 'b> {
    function: &'a Function,
    shown: Vec<bool>,
    f: &'a mut fmt::Formatter<'b>,
}

impl Printer<'_, '_> {
    fn line(&mut self, depth: usize, text: &str) -> fmt::Result {
        writeln!(self.f, "{}{text}", "  ".repeat(depth))
    }

    /// Its name. An operation is defined before its first use.
    fn term(&mut self, term: Term, depth: usize) -> Result<String, fmt::Error> {
        let terms = &self.function.terms;
        let Op::Prim(prim, permits) = terms[term].op else {
            return Ok(terms.show(term, 0));
        };
        let name = format!("t{}", term.index());
        if !std::mem::replace(&mut self.shown[term.index()], true) {
            let args = self.terms(&terms[term].args, depth)?;
            self.line(
                depth,
                format!("{name} = {} {args} {permits}", prim.name()).trim_end(),
            )?;
        }
        Ok(name)
    }

    fn terms(&mut self, terms: &[Term], depth: usize) -> Result<String, fmt::Error> {
        terms
            .iter()
            .map(|&term| self.term(term, depth))
            .process_results(|mut names| names.join(" "))
    }

    fn statement(&mut self, depth: usize, head: &str, operands: &[Term]) -> fmt::Result {
        let operands = self.terms(operands, depth)?;
        self.line(depth, &format!("{head} {operands}"))
    }

    fn block(&mut self, block: &Block, depth: usize) -> fmt::Result {
        block.iter().try_for_each(|stmt| match stmt {
            Stmt::Effect(effect) => {
                let results = effect
                    .results
                    .iter()
                    .map(|var| format!("v{} ", var.index()))
                    .join("");
                self.statement(
                    depth,
                    &format!("{results}<- {:?}", effect.action),
                    &effect.args,
                )
            }
            Stmt::If(branch) => {
                self.statement(depth, "if", &[branch.condition])?;
                self.block(&branch.then, depth + 1)?;
                self.line(depth, "else")?;
                self.block(&branch.otherwise, depth + 1)
            }
            Stmt::Loop(cycle) => {
                let mut carried = cycle
                    .carried
                    .iter()
                    .map(|carried| (format!("v{} <-", carried.var.index()), carried));
                carried.clone().try_for_each(|(head, carried)| {
                    self.statement(depth, &head, &[carried.first])
                })?;
                self.line(depth, "loop")?;
                self.block(&cycle.head, depth + 1)?;
                self.statement(depth + 1, "exit if", &[cycle.exit])?;
                self.block(&cycle.tail, depth + 1)?;
                carried.try_for_each(|(head, carried)| {
                    self.statement(depth + 1, &head, &[carried.next])
                })
            }
        })
    }
}
