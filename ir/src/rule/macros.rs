//! The `define`s of a rule file.

use crate::syntax::{Kind, Sexp, SyntaxError};
use std::borrow::Cow;

/// Limits on one term, which stop a definition that uses itself or doubles without end.
const MAX_NODES: usize = 50_000;
const MAX_DEPTH: usize = 200;

struct Macro {
    name: String,
    parameters: Vec<String>,
    body: Sexp,
}

#[derive(Default)]
pub struct Macros(Vec<Macro>);

impl Macros {
    pub fn define(&mut self, head: &Sexp, body: &Sexp) -> Result<(), SyntaxError> {
        let (name, parameters) = head
            .as_call()
            .ok_or_else(|| head.error("expected `(name ?parameter...)`"))?;
        let parameters = parameters
            .iter()
            .map(|p| p.atom().map(String::from))
            .collect::<Result<_, _>>()?;
        self.0.push(Macro {
            name: name.into(),
            parameters,
            body: self.expand(body)?.into_owned(),
        });
        Ok(())
    }

    fn is_used_in(&self, sexp: &Sexp) -> bool {
        let Kind::List(items) = &sexp.kind else {
            return false;
        };
        let head = items.first().and_then(Sexp::as_atom);
        self.0.iter().any(|known| head == Some(&known.name))
            || items.iter().any(|item| self.is_used_in(item))
    }

    pub fn expand<'s>(&self, sexp: &'s Sexp) -> Result<Cow<'s, Sexp>, SyntaxError> {
        // Most terms use no definition, and one with fewer bytes than the limit has fewer nodes.
        if sexp.span.len() < MAX_NODES && !self.is_used_in(sexp) {
            return Ok(Cow::Borrowed(sexp));
        }
        let expanded = Expansion {
            macros: &self.0,
            fuel: MAX_NODES,
        }
        .of(sexp, &[], 0);
        expanded.map(Cow::Owned).ok_or_else(|| {
            sexp.error("this grows too large, or without end, when its definitions are put in")
        })
    }
}

struct Expansion<'a> {
    macros: &'a [Macro],
    fuel: usize,
}

impl Expansion<'_> {
    fn of(&mut self, sexp: &Sexp, bound: &[(&String, &Sexp)], depth: usize) -> Option<Sexp> {
        self.fuel = self.fuel.checked_sub(1).filter(|_| depth < MAX_DEPTH)?;
        let Kind::List(items) = &sexp.kind else {
            // Copying an operand this way counts its size and its depth.
            let operand = bound.iter().find(|(name, _)| sexp.as_atom() == Some(name));
            return operand.map_or_else(
                || Some(sexp.clone()),
                |(_, operand)| self.of(operand, &[], depth),
            );
        };
        let items = items
            .iter()
            .map(|item| self.of(item, bound, depth + 1))
            .collect::<Option<_>>()?;
        let list = Sexp {
            kind: Kind::List(items),
            span: sexp.span.clone(),
        };
        let Some((name, args)) = list.as_call() else {
            return Some(list);
        };
        match self
            .macros
            .iter()
            .find(|known| known.name == name && known.parameters.len() == args.len())
        {
            Some(found) => self.of(
                &found.body,
                &found.parameters.iter().zip(args).collect::<Vec<_>>(),
                depth + 1,
            ),
            None => Some(list),
        }
    }
}
