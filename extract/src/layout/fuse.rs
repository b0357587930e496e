//! Lets one branch do the work of later ones on the same condition.
//!
//! A value is merged at the first branch on its condition that has its operands. So `if (mode == 0)`, written once for
//! each channel, needs only one branch, unless the later ones have branches of their own inside them. Those inner
//! branches are copied into the first here, and the search then finds that the later ones skip nothing.
//!
//! Only branches with no effects are copied. They mean nothing but a place where the code may branch.

use super::is_pure;
use radsat_ir::program::{Block, If, Stmt, statements};
use radsat_ir::{Function, Op, Prim, Term, Terms, Var};
use rustc_hash::FxHashMap;

pub fn fused(function: &Function) -> Function {
    let mut fused = function.clone();
    fuse(&function.terms, &mut fused.body);
    fused
}

/// What must have happened before some terms can be computed.
#[derive(Clone, Copy, Default)]
struct Needs {
    /// How many statements of the block.
    statements: usize,
    /// How many branches on one condition, each using what the last has merged.
    merges: usize,
}

impl Needs {
    fn and(self, other: Needs) -> Needs {
        Needs {
            statements: self.statements.max(other.statements),
            merges: self.merges.max(other.merges),
        }
    }
}

struct Analysis<'f> {
    terms: &'f Terms,
    /// The place in the block of the statement that defines each variable.
    places: FxHashMap<Var, usize>,
    /// By condition and term.
    known: FxHashMap<[Term; 2], Needs>,
}

impl Analysis<'_> {
    fn of_term(&mut self, condition: Term, term: Term) -> Needs {
        if let Some(&known) = self.known.get(&[condition, term]) {
            return known;
        }
        let node = &self.terms[term];
        let operands = node.args.iter().map(|&arg| self.of_term(condition, arg));
        let mut needs = operands.fold(Needs::default(), Needs::and);
        match node.op {
            Op::Var(var) => needs.statements = self.places.get(&var).map_or(0, |place| place + 1),
            Op::Prim(Prim::Select, _) if node.args[0] == condition => needs.merges += 1,
            _ => {}
        }
        *self.known.entry([condition, term]).or_insert(needs)
    }

    /// Those of the conditions inside a branch.
    fn of_branch(&mut self, branch: &If) -> Needs {
        let inner = [&branch.then, &branch.otherwise].map(statements);
        let conditions = inner.into_iter().flatten().filter_map(Stmt::tested);
        let each = conditions.map(|term| self.of_term(branch.condition, term));
        each.fold(Needs::default(), Needs::and)
    }
}

fn fuse(terms: &Terms, block: &mut Block) {
    let mut analysis = Analysis {
        terms,
        places: FxHashMap::default(),
        known: FxHashMap::default(),
    };
    // For each condition, the place of the branch that takes the work of those after it.
    let mut leaders = FxHashMap::<Term, usize>::default();
    for place in 0..block.len() {
        let (earlier, [stmt, ..]) = block.split_at_mut(place) else {
            unreachable!("the place is in the block")
        };
        let inside = stmt.blocks().into_iter().flatten().flat_map(statements);
        let defined = inside.chain([&*stmt]).flat_map(Stmt::defined);
        analysis.places.extend(defined.map(|var| (var, place)));
        let Stmt::If(branch) = stmt else { continue };
        let first = *leaders.entry(branch.condition).or_insert(place);
        let Some(Stmt::If(leader)) = earlier.get_mut(first) else {
            continue;
        };
        let [own, given] = [&*branch, &*leader].map(|it| analysis.of_branch(it));
        let is_ready = own.statements <= first && own.merges <= given.merges;
        if is_ready && is_pure(&branch.then) && is_pure(&branch.otherwise) {
            adopt(leader, branch);
        } else {
            leaders.insert(branch.condition, place);
        }
    }
    for inner in block.iter_mut().filter_map(Stmt::blocks_mut).flatten() {
        fuse(terms, inner);
    }
}

/// Gives a branch those inside another that it lacks.
fn adopt(leader: &mut If, follower: &If) {
    let arms = [&mut leader.then, &mut leader.otherwise];
    for (own, theirs) in arms.into_iter().zip([&follower.then, &follower.otherwise]) {
        for stmt in theirs {
            let Stmt::If(inner) = stmt else { continue };
            match own.iter_mut().find(|it| it.tested() == stmt.tested()) {
                Some(Stmt::If(same)) => adopt(same, inner),
                _ => own.push(stmt.clone()),
            }
        }
    }
}
