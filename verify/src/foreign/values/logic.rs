//! Masks as ordered decision diagrams, so that equal conditions are one term however a compiler spelt them.

use radsat_ir::{Index, IndexVec, Term, index_type};
use rustc_hash::FxHashMap;

index_type! {
    /// A Boolean function of atoms, which are masks that are not made of other masks.
    pub Formula
}

/// Beyond this much work a new mask is taken for an atom, which loses identities but is never wrong.
const MAX_CHOICES: usize = 1 << 18;

/// The newest atom is tested first. Both constants have none.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Test {
    atom: Option<Term>,
    arms: [Formula; 2],
}

pub struct Logic {
    tests: IndexVec<Formula, Test>,
    known: FxHashMap<Test, Formula>,
    choices: FxHashMap<[Formula; 3], Formula>,
}

impl Default for Logic {
    fn default() -> Logic {
        let tests = [false, true].map(|value| Test {
            atom: None,
            arms: [Logic::constant(value); 2],
        });
        Logic {
            tests: tests.into_iter().collect(),
            known: FxHashMap::default(),
            choices: FxHashMap::default(),
        }
    }
}

impl Logic {
    pub fn constant(value: bool) -> Formula {
        Formula::new(value.into())
    }

    pub fn atom(&mut self, atom: Term) -> Formula {
        self.test(Test {
            atom: Some(atom),
            arms: [false, true].map(Logic::constant),
        })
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
        if self.tests[condition].atom.is_none() || then == otherwise {
            return Some(if condition == Logic::constant(true) {
                then
            } else {
                otherwise
            });
        }
        if let Some(&known) = self.choices.get(&parts) {
            return Some(known);
        }
        (self.choices.len() < MAX_CHOICES).then_some(())?;
        let tests = parts.map(|part| self.tests[part]);
        let atom = tests.iter().filter_map(|test| test.atom).max();
        let arm = |side: usize| {
            std::array::from_fn(|n| {
                if tests[n].atom == atom {
                    tests[n].arms[side]
                } else {
                    parts[n]
                }
            })
        };
        let arms = [self.choose(arm(0))?, self.choose(arm(1))?];
        let formula = self.test(Test { atom, arms });
        Some(*self.choices.entry(parts).or_insert(formula))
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
        while self.tests[formula].atom.is_some() {
            formula = self.tests[formula].arms[0];
        }
        formula == Logic::constant(true)
    }
}
