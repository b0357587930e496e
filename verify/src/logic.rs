//! Boolean functions as ordered binary decision diagrams, so that equal conditions are one value however they are spelt.

use radsat_ir::{Index, IndexVec, Term, index_type};
use rustc_hash::{FxHashMap, FxHashSet};

index_type! {
    /// A Boolean function of atoms, which are masks that are not made of other masks.
    pub Formula
}

index_type! {
    /// Atoms are numbered as they are first used, which keeps related ones together. The newest is tested first.
    Atom
}

/// Both constants have no atom.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Test {
    atom: Option<Atom>,
    /// For when the atom is false, and when it is true.
    arms: [Formula; 2],
}

#[derive(Clone)]
pub struct Logic {
    atoms: IndexVec<Atom, Term>,
    tests: IndexVec<Formula, Test>,
    known: FxHashMap<Test, Formula>,
    choices: FxHashMap<[Formula; 3], Formula>,
    /// A diagram can grow exponentially, so [`choose`](Self::choose) gives up after this many steps in all.
    budget: usize,
}

impl Logic {
    pub fn new(budget: usize) -> Logic {
        let tests = [false, true].map(|value| Test {
            atom: None,
            arms: [Logic::constant(value); 2],
        });
        Logic {
            atoms: IndexVec::default(),
            tests: tests.into_iter().collect(),
            known: FxHashMap::default(),
            choices: FxHashMap::default(),
            budget,
        }
    }

    pub fn constant(value: bool) -> Formula {
        Formula::new(value.into())
    }

    /// Only what has been worked out already is still answered.
    pub fn is_exhausted(&self) -> bool {
        self.choices.len() >= self.budget
    }

    /// A new atom, of which nothing is known.
    pub fn atom(&mut self, mask: Term) -> Formula {
        let atom = Some(self.atoms.add(mask));
        let arms = [false, true].map(Logic::constant);
        self.test(Test { atom, arms })
    }

    /// The first atom of a formula that is not constant, and the formula where that is false and where it is true.
    pub fn split(&self, formula: Formula) -> Option<(Term, [Formula; 2])> {
        let Test { atom, arms } = self.tests[formula];
        Some((self.atoms[atom?], arms))
    }

    fn test(&mut self, test: Test) -> Formula {
        if test.arms[0] == test.arms[1] {
            return test.arms[0];
        }
        *self
            .known
            .entry(test)
            .or_insert_with(|| self.tests.add(test))
    }

    /// `[condition, then, otherwise]`, unless that is too much work.
    pub fn choose(&mut self, parts: [Formula; 3]) -> Option<Formula> {
        let [condition, then, otherwise] = parts;
        let [no, yes] = [false, true].map(Logic::constant);
        match () {
            _ if condition == yes || then == otherwise => return Some(then),
            _ if condition == no => return Some(otherwise),
            _ if [then, otherwise] == [yes, no] => return Some(condition),
            _ => {}
        }
        if let Some(&known) = self.choices.get(&parts) {
            return Some(known);
        }
        (!self.is_exhausted()).then_some(())?;
        let (atom, arms) = self.cofactors(parts);
        let arms = [self.choose(arms[0])?, self.choose(arms[1])?];
        let formula = self.test(Test { atom, arms });
        Some(*self.choices.entry(parts).or_insert(formula))
    }

    /// The first atom of some formulas, and what they are where it is false and where it is true.
    fn cofactors(&self, parts: [Formula; 3]) -> (Option<Atom>, [[Formula; 3]; 2]) {
        let tests = parts.map(|part| self.tests[part]);
        let atom = tests.iter().filter_map(|test| test.atom).max();
        let arm = |side: usize| {
            std::array::from_fn(|n| match tests[n].atom == atom {
                true => tests[n].arms[side],
                false => parts[n],
            })
        };
        (atom, [arm(0), arm(1)])
    }

    /// Whether two formulas are equal wherever a third holds. It builds nothing and stops at the first counterexample,
    /// so it suits a question whose answer is mostly no.
    pub fn agree(&self, given: Formula, a: Formula, b: Formula) -> bool {
        let (mut work, mut seen) = (vec![[given, a, b]], FxHashSet::default());
        while let Some(parts @ [given, a, b]) = work.pop() {
            if given == Logic::constant(false) || a == b || !seen.insert(parts) {
                continue;
            }
            if given == Logic::constant(true) || seen.len() > self.budget {
                return false;
            }
            work.extend(self.cofactors(parts).1);
        }
        true
    }

    /// The value of a formula wherever another holds, if that settles it.
    pub fn settles(&mut self, given: Formula, formula: Formula) -> Option<bool> {
        [true, false].into_iter().find(|&value| {
            let constant = Logic::constant(value);
            self.choose([given, formula, constant]) == Some(constant)
        })
    }

    /// It holds when no atom does. Of a formula and its complement exactly one is negative.
    pub fn is_negative(&self, mut formula: Formula) -> bool {
        while let Some((_, arms)) = self.split(formula) {
            formula = arms[0];
        }
        formula == Logic::constant(true)
    }
}
