//! Decides whether a term that the machine computes is one of the values that a class allows.

use crate::closure::{Basis, Closure, orders};
use radsat_ir::{Op, Prim, Term, Terms, Var, eval};
use rustc_hash::FxHashMap;

pub struct Refiner<'a> {
    closure: &'a Closure,
    answers: FxHashMap<(Term, Term), Option<Basis>>,
    /// For a variable that one load serves together with another, that other, by which the machine knows the word.
    twins: FxHashMap<Var, Var>,
}

impl<'a> Refiner<'a> {
    pub fn new(closure: &'a Closure) -> Self {
        Refiner {
            closure,
            answers: FxHashMap::default(),
            twins: FxHashMap::default(),
        }
    }

    /// Lets `held` stand for `var`. It must be said before any term has `held` in it.
    pub fn pair(&mut self, var: Var, held: Var) {
        self.twins.insert(var, held);
    }

    /// Some node that may stand for the class has the term's operation, and operands that allow the term's.
    pub fn allows(&mut self, class: Term, terms: &Terms, term: Term) -> Option<Basis> {
        let key = (self.closure.find(class), term);
        if let Some(&answer) = self.answers.get(&key) {
            return answer;
        }
        let constant = constant(terms, term, 2).map(Op::Const);
        let answer =
            self.closure
                .members(class)
                .find_map(|(node, basis)| match (node.op, terms[term].op) {
                    (op, _) if Some(op) == constant => Some(basis),
                    (Op::Prim(prim, _), Op::Prim(computed, _)) if prim == computed => orders(node)
                        .find_map(|order| {
                            order.iter().zip(&terms[term].args).try_fold(
                                basis,
                                |basis, (&class, &arg)| {
                                    Some(basis | self.allows(class, terms, arg)?)
                                },
                            )
                        }),
                    (Op::Var(var), Op::Var(held)) if self.twins.get(&var) == Some(&held) => {
                        Some(basis)
                    }
                    (Op::Input(_) | Op::Var(_), leaf) => (node.op == leaf).then_some(basis),
                    _ => None,
                });
        let answer = answer.or_else(|| self.allows_as_mask(class, terms, term));
        // A select may be among its own operands, and must then find this answer.
        self.answers.insert(key, answer);
        let answer = answer.or_else(|| self.allows_in_both_arms(class, terms, term));
        self.answers.insert(key, answer);
        answer
    }

    /// Where both arms of a branch leave the same term, the machine's value shows no select.
    fn allows_in_both_arms(&mut self, class: Term, terms: &Terms, term: Term) -> Option<Basis> {
        let mut selects = self
            .closure
            .members(class)
            .filter(|(node, _)| matches!(node.op, Op::Prim(Prim::Select, _)));
        selects.find_map(|(node, basis)| {
            Some(
                basis
                    | self.allows(node.args[1], terms, term)?
                    | self.allows(node.args[2], terms, term)?,
            )
        })
    }

    /// Testing a mask, or choosing between all ones and zero by it, gives that mask again.
    fn allows_as_mask(&mut self, class: Term, terms: &Terms, term: Term) -> Option<Basis> {
        let (closure, args) = (self.closure, &terms[term].args);
        let constants: Vec<_> = args.iter().map(|&arg| terms.as_const(arg)).collect();
        let inner = match (terms[term].op, &constants[..]) {
            (Op::Prim(Prim::Ne, _), [_, Some(0)])
            | (Op::Prim(Prim::Select, _), [_, Some(eval::TRUE), Some(0)]) => args[0],
            (Op::Prim(Prim::Ne, _), [Some(0), _]) => args[1],
            _ => return None,
        };
        let mut masks = closure
            .family(class)
            .iter()
            .filter(|member| closure[member.0].facts.is_mask());
        masks.find_map(|&(member, basis)| Some(basis | self.allows(member, terms, inner)?))
    }
}

/// The value of a constant under at most `depth` operations, such as the modifiers of an inline operand.
pub fn constant(terms: &Terms, term: Term, depth: usize) -> Option<u32> {
    match terms[term].op {
        Op::Const(bits) => Some(bits),
        Op::Prim(prim, _) if depth > 0 => eval::fold(
            prim,
            &terms[term]
                .args
                .iter()
                .map(|&arg| constant(terms, arg, depth - 1))
                .collect::<Option<Vec<_>>>()?,
        ),
        _ => None,
    }
}
