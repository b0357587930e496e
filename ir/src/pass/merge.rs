//! Joins accesses to neighbouring words that follow one another, which the source often spells out one by one.

use super::validate::{Path, WordAccess};
use crate::program::{Block, Effect, Stmt};
use crate::transfer::Route;
use crate::{Function, Terms};
use itertools::Itertools;

/// The lengths of a merged access, in words.
const WIDTHS: [usize; 2] = [2, 4];

/// Nothing, if no accesses can be joined.
pub fn merge(function: &Function) -> Option<Function> {
    let mut body = function.body.clone();
    merge_block(&function.terms, &mut body).then(|| Function {
        body,
        ..function.clone()
    })
}

/// An access to a buffer, or a store through a pointer. The back end joins other loads itself.
fn mergeable(terms: &Terms, stmt: &Stmt) -> Option<(WordAccess, Effect)> {
    let Stmt::Effect(effect) = stmt else {
        return None;
    };
    let access = WordAccess::of(terms, effect)?;
    let is_wanted = match access.base.path {
        Path::Route(Route::Buffer { .. }, _) => true,
        Path::Route(Route::Global, _) => !access.data.is_empty(),
        _ => false,
    };
    (is_wanted && access.offset.cast_signed() >= 0).then(|| (access, effect.clone()))
}

/// Returns whether anything was joined.
fn merge_block(terms: &Terms, block: &mut Block) -> bool {
    let (count, mut has_changed) = (block.len(), false);
    let mut rest = std::mem::take(block).into_iter().peekable();
    while let Some(mut stmt) = rest.next() {
        let Some(first) = mergeable(terms, &stmt) else {
            for inner in stmt.blocks_mut().into_iter().flatten() {
                has_changed |= merge_block(terms, inner);
            }
            block.push(stmt);
            continue;
        };
        let mut run = vec![first];
        while let Some((access, effect)) = rest.peek().and_then(|next| mergeable(terms, next))
            && (&access.base, effect.action) == (&run[0].0.base, run[0].1.action)
        {
            run.push((access, effect));
            rest.next();
        }
        block.extend(joined(run).into_iter().map(Stmt::Effect));
    }
    has_changed || block.len() < count
}

/// Accesses of one kind with one base. Their order is free unless two overlap.
fn joined(mut run: Vec<(WordAccess, Effect)>) -> Vec<Effect> {
    let written = run.iter().map(|(_, effect)| effect.clone()).collect_vec();
    let end = |access: &WordAccess| access.offset + 4 * access.words as u32;
    run.sort_by_key(|(access, _)| access.offset);
    if run
        .windows(2)
        .any(|pair| end(&pair[0].0) > pair[1].0.offset)
    {
        return written;
    }
    let (mut rest, mut effects) = (&run[..], Vec::new());
    while let [(start, first), ..] = rest {
        let fills = |&count: &usize| {
            let words: usize = rest[..count].iter().map(|(access, _)| access.words).sum();
            WIDTHS.contains(&words) && start.offset + 4 * words as u32 == end(&rest[count - 1].0)
        };
        let count = (2..=rest.len().min(WIDTHS[1])).rfind(fills).unwrap_or(1);
        let mut wide = first.clone();
        for (access, next) in &rest[1..count] {
            wide.args.extend(&access.data);
            wide.results.extend(&next.results);
        }
        effects.push(wide);
        rest = &rest[count..];
    }
    if effects.len() < written.len() {
        effects
    } else {
        written
    }
}
