//! Makes a counter that only ends its loop count down to zero, which a subtraction's own borrow can test.

use crate::program::{Block, Carried, Loop, Stmt, StmtId, statements};
use crate::prune::prune;
use crate::{Function, Index, IndexVec, Op, Permits, Prim, Term, Terms, Var};

/// A loop that ends when its counter, or the counter's next value, equals a bound.
struct Counted {
    id: StmtId,
    counter: Carried,
    step: u32,
    bound: Term,
    tests_next: bool,
}

pub fn count_down(mut function: Function) -> Function {
    let ids: Vec<StmtId> = loops(&function).map(|cycle| cycle.id).collect();
    for id in ids {
        let Some(counted) = loops(&function)
            .find(|cycle| cycle.id == id)
            .and_then(|it| counted(&function.terms, it))
        else {
            continue;
        };
        let changed = prune(with_countdown(function.clone(), &counted));
        if !loops(&changed)
            .flat_map(|cycle| &cycle.carried)
            .any(|carried| carried.var == counted.counter.var)
        {
            function = changed;
        }
    }
    function
}

fn loops(function: &Function) -> impl Iterator<Item = &Loop> {
    statements(&function.body).into_iter().filter_map(|stmt| {
        if let Stmt::Loop(it) = stmt {
            Some(it)
        } else {
            None
        }
    })
}

fn operands(terms: &Terms, term: Term, prim: Prim) -> Option<&[Term]> {
    (terms[term].op == Op::Prim(prim, Permits::empty())).then_some(&terms[term].args)
}

fn counted(terms: &Terms, cycle: &Loop) -> Option<Counted> {
    let unequal = || operands(terms, operands(terms, cycle.exit, Prim::Not)?[0], Prim::Ne);
    let &[a, b] = operands(terms, cycle.exit, Prim::Eq).or_else(unequal)? else {
        return None;
    };
    let is_invariant =
        |term| newest_var(terms, term) < cycle.carried.iter().map(|carried| carried.var).min();
    let (tested, bound) = [(a, b), (b, a)]
        .into_iter()
        .find(|pair| is_invariant(pair.1))?;
    cycle.carried.iter().find_map(|&counter| {
        let &[own, step] = operands(terms, counter.next, Prim::Add)? else {
            return None;
        };
        let step = terms
            .as_const(step)
            .filter(|&step| step == 1 || step == u32::MAX)?;
        let is_tested =
            terms[own].op == Op::Var(counter.var) && (tested == own || tested == counter.next);
        is_tested.then_some(Counted {
            id: cycle.id,
            counter,
            step,
            bound,
            tests_next: tested != own,
        })
    })
}

/// Variables are numbered in the order of the program, and terms come after their operands.
fn newest_var(terms: &Terms, root: Term) -> Option<Var> {
    let mut newest = IndexVec::<Term, Option<Var>>::default();
    for node in terms.nodes().iter().take(root.index() + 1) {
        let own = if let Op::Var(var) = node.op {
            Some(var)
        } else {
            None
        };
        let var = node
            .args
            .iter()
            .map(|&arg| newest[arg])
            .fold(own, Option::max);
        newest.push(var);
    }
    newest[root]
}

/// The new counter is the number of trips that are still to come.
fn with_countdown(mut function: Function, counted: &Counted) -> Function {
    let (terms, var) = (&mut function.terms, Var::new(function.vars));
    function.vars += 1;
    let [zero, minus_one] = [0, u32::MAX].map(|bits| terms.leaf(Op::Const(bits)));
    let left = terms.leaf(Op::Var(var));
    let mut apply = |prim, args: [Term; 2]| terms.add(Op::Prim(prim, Permits::empty()), &args);
    let ends = [counted.bound, counted.counter.first];
    let distance = apply(
        Prim::Sub,
        if counted.step == 1 {
            ends
        } else {
            [ends[1], ends[0]]
        },
    );
    let first = if counted.tests_next {
        apply(Prim::Add, [distance, minus_one])
    } else {
        distance
    };
    let next = apply(Prim::Add, [left, minus_one]);
    let exit = apply(Prim::Eq, [left, zero]);
    replace_exit(
        &mut function.body,
        counted.id,
        exit,
        Carried { var, first, next },
    );
    function
}

fn replace_exit(block: &mut Block, id: StmtId, exit: Term, counter: Carried) {
    for stmt in block {
        let inner = match stmt {
            Stmt::Loop(cycle) if cycle.id == id => {
                cycle.exit = exit;
                return cycle.carried.push(counter);
            }
            Stmt::Loop(cycle) => [&mut cycle.head, &mut cycle.tail],
            Stmt::If(branch) => [&mut branch.then, &mut branch.otherwise],
            Stmt::Effect(_) => continue,
        };
        inner
            .into_iter()
            .for_each(|inner| replace_exit(inner, id, exit, counter));
    }
}
