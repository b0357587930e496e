//! Joins accesses to neighbouring words that follow one another, which the source often spells out one by one.

use crate::effect::{Action, Width};
use crate::program::{Block, Effect, Stmt};
use crate::transfer::{Format, Hints, Operation, Route};
use crate::{Function, Op, Prim, Term, Terms};

/// All that two accesses must share to be one.
#[derive(PartialEq)]
struct Base {
    action: Action,
    operands: Vec<Option<Term>>,
}

/// The base and the constant offset of a store of words, or of a load of words from a buffer.
fn place(terms: &Terms, stmt: &Stmt) -> Option<(Base, u32)> {
    let Stmt::Effect(
        effect @ Effect {
            action: Action::Transfer(transfer),
            volatile: false,
            ..
        },
    ) = stmt
    else {
        return None;
    };
    let at = match (transfer.route, transfer.operation) {
        _ if transfer.hints.contains(Hints::SWIZZLED) => return None,
        (Route::Global, Operation::Store(Width::Word)) => 2,
        (
            Route::Buffer {
                indexed: false,
                format: Format::Raw,
            },
            Operation::Store(Width::Word) | Operation::Load(Width::Word),
        ) => 5,
        _ => return None,
    };
    let node = &terms[effect.args[at]];
    let (variable, offset) = match node.op {
        Op::Const(offset) => (None, offset),
        Op::Prim(Prim::Add, _) if terms.as_const(node.args[1]).is_some() => {
            (Some(node.args[0]), terms.as_const(node.args[1])?)
        }
        _ => (Some(effect.args[at]), 0),
    };
    let mut operands: Vec<_> = effect.args[..transfer.route.operands()]
        .iter()
        .copied()
        .map(Some)
        .collect();
    operands[at] = variable;
    (offset % 4 == 0 && (offset as i32) >= 0).then_some((
        Base {
            action: effect.action,
            operands,
        },
        offset,
    ))
}

fn data(effect: &Effect) -> &[Term] {
    &effect.args[effect
        .action
        .transfer()
        .map_or(0, |transfer| transfer.route.operands())..]
}

fn bytes(effect: &Effect) -> u32 {
    4 * (data(effect).len() + effect.results.len()) as u32
}

/// Accesses with one base. Their order is free unless two overlap.
fn joined(mut run: Vec<(u32, Effect)>) -> Vec<Effect> {
    let written: Vec<Effect> = run.iter().map(|(_, effect)| effect.clone()).collect();
    run.sort_by_key(|&(offset, _)| offset);
    if run
        .windows(2)
        .any(|pair| pair[0].0 + bytes(&pair[0].1) > pair[1].0)
    {
        return written;
    }
    let (mut rest, mut effects) = (&run[..], Vec::new());
    while let [(start, first), ..] = rest {
        let fills = |&count: &usize| {
            let total: u32 = rest[..count].iter().map(|(_, effect)| bytes(effect)).sum();
            matches!(total, 8 | 16)
                && start + total == rest[count - 1].0 + bytes(&rest[count - 1].1)
        };
        let (count, mut wide) = (
            (2..=rest.len().min(4)).rfind(fills).unwrap_or(1),
            first.clone(),
        );
        for (_, next) in &rest[1..count] {
            wide.args.extend(data(next));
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

fn merge_block(terms: &Terms, block: &mut Block) {
    let (mut run, mut shared) = (Vec::new(), None);
    for mut stmt in std::mem::take(block) {
        let (base, offset) = place(terms, &stmt).unzip();
        if base != shared {
            block.extend(
                joined(std::mem::take(&mut run))
                    .into_iter()
                    .map(Stmt::Effect),
            );
            shared = base;
        }
        match (&mut stmt, offset) {
            (Stmt::Effect(effect), Some(offset)) => {
                run.push((offset, effect.clone()));
                continue;
            }
            (Stmt::Effect(_), None) => {}
            (Stmt::If(branch), _) => [&mut branch.then, &mut branch.otherwise]
                .into_iter()
                .for_each(|arm| merge_block(terms, arm)),
            (Stmt::Loop(cycle), _) => [&mut cycle.head, &mut cycle.tail]
                .into_iter()
                .for_each(|part| merge_block(terms, part)),
        }
        block.push(stmt);
    }
    block.extend(joined(run).into_iter().map(Stmt::Effect));
}

pub fn merge_neighbours(mut function: Function) -> Function {
    merge_block(&function.terms, &mut function.body);
    crate::prune::prune(function)
}
