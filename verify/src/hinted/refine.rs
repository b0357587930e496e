//! Decides where a lifted term is one of the values that a class of the replayed e-graph allows.
//!
//! The answer is a condition on the lane, not a yes or a no. Code that ran under a branch only has the source's value in
//! the lanes that took it, and a register that merges two arms is right wherever the arm that it chose is.

use crate::closure::{Basis, Closure, orders};
use crate::lift::Store;
use crate::logic::{Formula, Logic};
use radsat_ir::{Input, Node, Op, Permits, Prim, Term, Terms, Var, eval};
use rustc_hash::{FxHashMap, FxHashSet};

/// How many operations may stand over a constant: the two modifiers of an inline operand.
pub const MODIFIERS: usize = 2;

/// The lanes in which something has been shown, and what that rests on.
#[derive(Clone, Copy)]
pub struct Shown {
    pub lanes: Formula,
    pub basis: Basis,
}

impl Shown {
    pub fn of(lanes: Formula) -> Shown {
        Shown {
            lanes,
            basis: Basis::default(),
        }
    }

    pub fn constant(value: bool) -> Shown {
        Shown::of(Logic::constant(value))
    }

    pub fn is(self, value: bool) -> bool {
        self.lanes == Logic::constant(value)
    }

    fn resting_on(self, basis: Basis) -> Shown {
        Shown {
            basis: self.basis | basis,
            ..self
        }
    }
}

/// A way to show where a lifted term may stand for a class.
type Way<'a> = fn(&mut Refiner<'a>, Term, Term) -> Shown;

pub struct Refiner<'a> {
    closure: &'a Closure,
    pub store: &'a mut Store,
    /// The masks that the code has tested so far.
    pub tests: &'a [Term],
    /// The source's variables or inputs that each lifted variable equals, and in which lanes.
    bindings: FxHashMap<Term, Vec<(Op, Shown)>>,
    /// The lanes in which a variable of the source is not defined.
    undefined: FxHashMap<Var, Shown>,
    answers: FxHashMap<(Term, Term), Shown>,
    /// For a condition: how many tests have been tried, and where it may be false and may be true.
    outcomes: FxHashMap<Term, (usize, [Shown; 2])>,
    witnesses: FxHashMap<Term, Vec<(Term, Term)>>,
    /// The questions that need not be worked out again, and whether any answer has grown.
    settled: FxHashSet<(Term, Term)>,
    has_widened: bool,
    /// Every way and every test is tried, even those that seldom add anything.
    is_thorough: bool,
}

impl<'a> Refiner<'a> {
    pub fn new(closure: &'a Closure, store: &'a mut Store) -> Self {
        let (tests, bindings, undefined, answers, outcomes, witnesses) = Default::default();
        Refiner {
            closure,
            store,
            tests,
            bindings,
            undefined,
            answers,
            outcomes,
            witnesses,
            settled: FxHashSet::default(),
            has_widened: false,
            is_thorough: false,
        }
    }

    /// Lets a lifted variable stand for a leaf of the source. It must be said before anything is asked about it.
    pub fn bind(&mut self, lifted: Var, source: Op, lanes: Shown) {
        let term = self.store.leaf(Op::Var(lifted));
        self.bindings.entry(term).or_default().push((source, lanes));
    }

    pub fn leave_undefined(&mut self, source: Var, lanes: Shown) {
        self.undefined.insert(source, lanes);
    }

    /// Has every question worked out again when it is next asked, starting from its old answer. An answer may be too
    /// narrow if it was given before the latest tests, or while one that it depends on was still open. Says whether any
    /// answer has widened since the last time, and so whether this can help.
    pub fn reconsider(&mut self) -> bool {
        self.settled.clear();
        self.outcomes.values_mut().for_each(|outcome| outcome.0 = 0);
        std::mem::take(&mut self.has_widened)
    }

    /// The last resort, as for a relaxed condition that the code computes twice, and that may so be both true and false.
    /// Says whether this is new.
    pub fn become_thorough(&mut self) -> bool {
        !std::mem::replace(&mut self.is_thorough, true)
    }

    /// Each class and lifted term for which the answer was not "nowhere".
    pub fn allowed(&self) -> FxHashSet<(Term, Term)> {
        self.answers.keys().copied().collect()
    }

    /// The lanes in which a lifted mask has a value.
    pub fn lanes(&mut self, mask: Term, value: bool) -> Shown {
        let (formula, [then, otherwise]) = (
            self.store.formula(mask),
            [value, !value].map(Shown::constant),
        );
        match self
            .store
            .logic
            .choose([formula, then.lanes, otherwise.lanes])
        {
            Some(lanes) => Shown::of(lanes),
            // It is used on both sides of implications, so neither constant is safe.
            None => {
                let opposite = self.store.not(mask);
                Shown::of(self.store.formula(opposite))
            }
        }
    }

    /// Where logic runs out, nothing is shown.
    fn choose(&mut self, condition: Shown, then: Shown, otherwise: Shown) -> Shown {
        let parts = [condition, then, otherwise];
        match self.store.logic.choose(parts.map(|part| part.lanes)) {
            Some(lanes) => Shown {
                lanes,
                basis: condition.basis | then.basis | otherwise.basis,
            },
            None => Shown::constant(false),
        }
    }

    pub fn both(&mut self, a: Shown, b: Shown) -> Shown {
        self.choose(a, b, Shown::constant(false))
    }

    /// The second adds to the basis only if it adds lanes.
    pub fn either(&mut self, a: Shown, b: Shown) -> Shown {
        let wider = self.choose(b, Shown::constant(true), a);
        if wider.lanes == a.lanes || wider.is(false) {
            a
        } else {
            wider
        }
    }

    /// Where a lifted term may stand for a class.
    pub fn allows(&mut self, class: Term, value: Term) -> Shown {
        let key = (self.closure.find(class), value);
        // A question that leads back to itself finds what has been shown so far.
        let known = self
            .answers
            .get(&key)
            .copied()
            .unwrap_or(Shown::constant(false));
        if known.is(true) || !self.settled.insert(key) {
            return known;
        }
        let mut answer = known;
        for way in self.ways(key.0, value) {
            if answer.is(true) {
                break;
            }
            self.answers
                .extend((!answer.is(false)).then_some((key, answer)));
            let own = way(self, class, value);
            answer = self.either(answer, own);
        }
        if answer.lanes != known.lanes {
            self.answers.insert(key, answer);
            self.has_widened = true;
        }
        answer
    }

    /// The ways that are worth trying.
    fn ways(&self, class: Term, value: Term) -> &'a [Way<'a>] {
        match () {
            _ if self.is_thorough => &[
                Self::as_constant,
                Self::as_member,
                Self::by_lifted_cases,
                Self::as_mask,
                Self::by_source_cases,
            ],
            // Splitting the source too would pair each of its selects with each merge.
            _ if self.store.as_merge(value).is_some() => &[Self::by_lifted_cases],
            // A constant's class holds all that has folded to it, and the code seldom computes any of that.
            _ if self.closure[class].facts.as_const().is_some() => &[Self::as_constant],
            _ => &[
                Self::as_constant,
                Self::as_member,
                Self::as_mask,
                Self::by_source_cases,
            ],
        }
    }

    fn as_constant(&mut self, class: Term, value: Term) -> Shown {
        let folded = constant(&self.store.terms, value, MODIFIERS).map(Op::Const);
        let same = folded.and_then(|op| self.closure.members(class).find(|it| it.0.op == op));
        same.map_or(Shown::constant(false), |it| {
            Shown::constant(true).resting_on(it.1)
        })
    }

    fn as_member(&mut self, class: Term, value: Term) -> Shown {
        let (closure, mut answer) = (self.closure, Shown::constant(false));
        for (node, basis) in closure.members(class) {
            let own = self.as_node(node, value);
            answer = self.either(answer, own.resting_on(basis));
            if answer.is(true) {
                break;
            }
        }
        answer
    }

    /// Where a lifted term may be exported for a term of the source, which may leave the output unwritten in some lanes.
    pub fn allows_export(&mut self, source: &Terms, term: Term, value: Term) -> Shown {
        let whole = self.allows(term, value);
        let Some((condition, side, written)) = source.as_partial(term) else {
            return whole;
        };
        let (unwritten, written) = (
            self.may_be(condition, !side),
            self.allows_export(source, written, value),
        );
        let partial = self.either(unwritten, written);
        self.either(whole, partial)
    }

    /// The term has a node's operation, and operands that the node's allow.
    fn as_node(&mut self, node: &Node, value: Term) -> Shown {
        let mut answer = Shown::constant(false);
        match (node.op, self.store.terms[value].op) {
            (Op::Prim(prim, _), Op::Prim(computed, _)) if prim == computed => {
                let args = self.store.terms[value].args.clone();
                for order in orders(node) {
                    let own = self.allows_all(&order, &args);
                    answer = self.either(answer, own);
                    if answer.is(true) {
                        break;
                    }
                }
            }
            // Rules take it for one word throughout, so one must be chosen.
            (Op::Input(Input::Arbitrary), computed) => {
                answer = Shown::constant(computed == Op::Const(0))
            }
            (Op::Input(input), Op::Input(plain)) => {
                answer = Shown::constant(input.storage().0 == plain)
            }
            (Op::Input(_) | Op::Var(_), _) => {
                let leaf = if let Op::Input(input) = node.op {
                    Op::Input(input.storage().0)
                } else {
                    node.op
                };
                let mut bindings = self.bindings.get(&value).into_iter().flatten();
                answer = bindings
                    .find(|binding| binding.0 == leaf)
                    .map_or(answer, |binding| binding.1);
                if let Op::Var(var) = leaf
                    && let Some(&undefined) = self.undefined.get(&var)
                {
                    answer = self.either(answer, undefined);
                }
            }
            _ => {}
        }
        answer
    }

    fn allows_all(&mut self, classes: &[Term], values: &[Term]) -> Shown {
        let mut all = Shown::constant(true);
        for (&class, &value) in classes.iter().zip(values) {
            let own = self.allows(class, value);
            all = self.both(all, own);
            if all.is(false) {
                break;
            }
        }
        all
    }

    /// Testing a mask, or choosing between all ones and zero by it, gives that mask again.
    fn as_mask(&mut self, class: Term, value: Term) -> Shown {
        let (closure, node) = (self.closure, &self.store.terms[value]);
        let is = |n: usize, bits: u32| self.store.known(node.args[n]) == Some(bits);
        let mut answer = Shown::constant(false);
        let inner = match node.op {
            Op::Prim(Prim::Ne, _) if is(1, 0) => node.args[0],
            Op::Prim(Prim::Ne, _) if is(0, 0) => node.args[1],
            Op::Prim(Prim::Select, _) if is(1, eval::TRUE) && is(2, 0) => node.args[0],
            _ => return answer,
        };
        for &(member, basis) in closure.family(class) {
            if closure[member].facts.is_mask() && !answer.is(true) {
                let own = self.allows(member, inner).resting_on(basis);
                answer = self.either(answer, own);
            }
        }
        answer
    }

    /// A merge is allowed where the arm that it chooses is.
    fn by_lifted_cases(&mut self, class: Term, value: Term) -> Shown {
        let Some([condition, then, otherwise]) = self.store.as_merge(value) else {
            return Shown::constant(false);
        };
        let [then, otherwise] = [then, otherwise].map(|arm| self.allows(class, arm));
        let condition = self.lanes(condition, true);
        self.choose(condition, then, otherwise)
    }

    /// A `select` allows what one arm does where its condition may choose that arm, and what both arms do anywhere.
    fn by_source_cases(&mut self, class: Term, value: Term) -> Shown {
        let (closure, mut answer) = (self.closure, Shown::constant(false));
        let selects = closure
            .members(class)
            .filter(|member| matches!(member.0.op, Op::Prim(Prim::Select, _)));
        for (node, basis) in selects {
            let arms = [node.args[2], node.args[1]].map(|arm| self.allows(arm, value));
            let mut own = self.both(arms[0], arms[1]);
            for side in [false, true] {
                let arm = arms[usize::from(side)];
                if !arm.is(false) && !own.is(true) {
                    let is_chosen = self.may_be(node.args[0], side);
                    let chosen = self.both(is_chosen, arm);
                    own = self.either(own, chosen);
                }
            }
            answer = self.either(answer, own.resting_on(basis));
            if answer.is(true) {
                break;
            }
        }
        answer
    }

    /// Where one of the code's tests shows that a condition of the source may have a value.
    pub fn may_be(&mut self, condition: Term, value: bool) -> Shown {
        let (closure, class) = (self.closure, self.closure.find(condition));
        let compared = |prim| {
            let zero = closure.lookup(Op::Const(0), &[])?;
            closure.lookup(Op::Prim(prim, Permits::empty()), &[class, zero])
        };
        if let Some(bits) = closure[class].facts.as_const()
            && !self.is_thorough
            && closure.lookup(Op::Const(bits), &[]) == Some(class)
        {
            return Shown::constant(value == (bits != 0)).resting_on(closure[class].basis);
        }
        let forms = [
            (compared(Prim::Ne), false),
            (compared(Prim::Eq), true),
            (Some(class), false),
        ];
        let (tests, unknown) = (self.tests, (0, [Shown::constant(false); 2]));
        let tried = &mut self.outcomes.entry(class).or_insert(unknown).0;
        let first = std::mem::replace(tried, tests.len().max(*tried));
        // Any two flags agree in some lanes, and finding which takes much logic. So the likeliest test comes first.
        for &test in tests.iter().skip(first).rev() {
            let [no, yes] = self.outcomes[&class].1;
            if !self.is_thorough && self.either(no, yes).is(true) {
                break;
            }
            for (form, is_opposite) in forms {
                if let Some(form) = form {
                    self.try_test(class, form, test, is_opposite);
                }
            }
        }
        self.outcomes[&class].1[usize::from(value)]
    }

    /// The tests that have been shown to stand for a condition or its opposite, each after the class that it matched.
    pub fn tests_of(&self, condition: Term) -> &[(Term, Term)] {
        self.witnesses
            .get(&self.closure.find(condition))
            .map_or(&[], Vec::as_slice)
    }

    fn try_test(&mut self, condition: Term, form: Term, test: Term, is_opposite: bool) {
        let is_form = self.allows(form, test);
        for value in [false, true].into_iter().filter(|_| !is_form.is(false)) {
            let lanes = self.lanes(test, value != is_opposite);
            let lanes = self.both(is_form, lanes);
            let (tried, mut outcomes) = self.outcomes[&condition];
            outcomes[usize::from(value)] = self.either(outcomes[usize::from(value)], lanes);
            self.outcomes.insert(condition, (tried, outcomes));
            self.witnesses
                .entry(condition)
                .or_default()
                .push((form, test));
        }
    }
}

/// The value of a constant under at most `depth` operations.
pub fn constant(terms: &Terms, term: Term, depth: usize) -> Option<u32> {
    match terms[term].op {
        Op::Const(bits) => Some(bits),
        Op::Prim(prim, _) if depth > 0 => {
            let operands = terms[term]
                .args
                .iter()
                .map(|&arg| constant(terms, arg, depth - 1));
            eval::fold(
                prim,
                &operands.collect::<Option<smallvec::SmallVec<[_; 4]>>>()?,
            )
        }
        _ => None,
    }
}
