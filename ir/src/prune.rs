//! Removes what no effect needs.

use crate::program::{Block, Stmt, statements};
use crate::{Function, IndexVec, Node, Op, Term, Terms, Var};

pub fn prune(function: Function) -> Function {
    prune_with(function, |_, node| node.op)
}

/// Also gives each term that stays the operation that `op_of` names.
pub fn prune_with(mut function: Function, op_of: impl Fn(Term, &Node) -> Op) -> Function {
    let live = live_terms(&function);
    let mut pruner = Pruner {
        live_vars: IndexVec::filled(false, function.vars),
        renamed: IndexVec::default(),
    };
    let mut terms = Terms::default();
    for (term, node) in function.terms.nodes().entries() {
        let args = || {
            node.args
                .iter()
                .map(|&arg| pruner.rename(arg))
                .collect::<Vec<_>>()
        };
        let copy = live[term].then(|| terms.add(op_of(term, node), &args()));
        pruner.renamed.push(copy);
        if let Op::Var(var) = node.op {
            pruner.live_vars[var] = live[term];
        }
    }
    let kept = function.terms.nodes().ids().filter(|&term| live[term]);
    function.origins.terms = kept
        .map(|term| function.origins.of_term(term).cloned())
        .collect();
    pruner.sweep(&mut function.body);
    function.liberties.retain_mut(|(_, term)| {
        let Some(old) = *term else { return true };
        *term = pruner.renamed[old];
        term.is_some()
    });
    Function { terms, ..function }
}

/// Marks from the effects that must stay; a live variable brings in the statement that defines it.
fn live_terms(function: &Function) -> IndexVec<Term, bool> {
    let mut needs: IndexVec<Var, Vec<Term>> = IndexVec::filled(Vec::new(), function.vars);
    let mut work = Vec::new();
    gather(&function.body, &mut Vec::new(), &mut needs, &mut work);
    let mut live = IndexVec::filled(false, function.terms.nodes().len());
    while let Some(term) = work.pop() {
        if !std::mem::replace(&mut live[term], true) {
            work.extend(&function.terms[term].args);
            if let Op::Var(var) = function.terms[term].op {
                work.extend(&needs[var]);
            }
        }
    }
    live
}

fn gather(
    block: &Block,
    guards: &mut Vec<Term>,
    needs: &mut IndexVec<Var, Vec<Term>>,
    roots: &mut Vec<Term>,
) {
    for stmt in block {
        let depth = guards.len();
        match stmt {
            Stmt::Effect(effect) if effect.is_removable() => {
                effect
                    .results
                    .iter()
                    .for_each(|&var| needs[var] = [&effect.args[..], guards].concat());
            }
            Stmt::Effect(effect) => roots.extend(effect.args.iter().chain(&*guards)),
            Stmt::If(branch) => guards.push(branch.condition),
            Stmt::Loop(cycle) => {
                roots.extend(guards.iter().chain([&cycle.exit]));
                cycle
                    .carried
                    .iter()
                    .for_each(|carried| needs[carried.var] = vec![carried.first, carried.next]);
            }
        }
        stmt.blocks()
            .into_iter()
            .flatten()
            .for_each(|inner| gather(inner, guards, needs, roots));
        guards.truncate(depth);
    }
}

struct Pruner {
    live_vars: IndexVec<Var, bool>,
    renamed: IndexVec<Term, Option<Term>>,
}

impl Pruner {
    fn rename(&self, term: Term) -> Term {
        self.renamed[term].expect("the operands of what is live are live")
    }

    fn sweep(&self, block: &mut Block) {
        for mut stmt in std::mem::take(block) {
            match &mut stmt {
                Stmt::Effect(effect) => {
                    if effect.is_removable()
                        && !effect.results.iter().any(|&var| self.live_vars[var])
                    {
                        continue;
                    }
                    effect
                        .args
                        .iter_mut()
                        .for_each(|arg| *arg = self.rename(*arg));
                }
                Stmt::If(branch) => {
                    self.sweep(&mut branch.then);
                    self.sweep(&mut branch.otherwise);
                    let Some(condition) = self.renamed[branch.condition] else {
                        debug_assert!(
                            statements(&branch.then)
                                .iter()
                                .all(|stmt| matches!(stmt, Stmt::If(_)))
                        );
                        continue;
                    };
                    branch.condition = condition;
                }
                Stmt::Loop(cycle) => {
                    self.sweep(&mut cycle.head);
                    self.sweep(&mut cycle.tail);
                    cycle.exit = self.rename(cycle.exit);
                    cycle.carried.retain(|carried| self.live_vars[carried.var]);
                    for carried in &mut cycle.carried {
                        (carried.first, carried.next) =
                            (self.rename(carried.first), self.rename(carried.next));
                    }
                }
            }
            block.push(stmt);
        }
    }
}
