//! Weighted MaxSAT on CaDiCaL, by cores: the OLL algorithm, with stratification.
//!
//! Every penalised literal is assumed false. When that fails, the literals to blame form a core, of which one must be
//! true: its least weight moves to the lower bound, and a new literal is penalised for two of them being true.

use super::Limits;
use radsat_ir::{IndexVec, index_type};
use rustc_hash::FxHashMap;
use std::collections::BTreeMap;

/// So many assumptions take about as long as one of the solver's steps.
const ASSUMPTIONS_PER_STEP: usize = 16;

/// As in DIMACS: a variable's number, or its negation.
pub type Literal = i32;
pub type Weight = u64;

/// Shrinking a larger core costs more than it saves.
const SHRINKABLE: usize = 100;
const SHRINKING_CONFLICTS: i32 = 100;

index_type! {
    CounterId
}

/// A node of a totaliser, whose outputs are encoded when first asked for.
struct Counter {
    inputs: usize,
    halves: Option<[CounterId; 2]>,
    /// Entry `n` is implied by more than `n` inputs being true.
    outputs: Vec<Literal>,
}

/// A penalty on each true input of a counter beyond the first `allowed`.
#[derive(Clone, Copy)]
struct Excess {
    counter: CounterId,
    allowed: usize,
    weight: Weight,
}

impl cadical::Callbacks for Limits<'_> {
    fn terminate(&mut self) -> bool {
        self.steps = self.steps.saturating_sub(1);
        self.steps == 0 || self.is_late()
    }
}

pub struct MaxSat<'m> {
    solver: cadical::Solver<Limits<'m>>,
    variables: Literal,
    penalties: BTreeMap<Literal, Weight>,
    /// Only penalties of at least this weight are assumed away.
    stratum: Weight,
    counters: IndexVec<CounterId, Counter>,
    /// What follows from a counter's output turning up in a core.
    next_excess: FxHashMap<Literal, Excess>,
    /// Relaxing waits until no more cores are found without it, which keeps them small.
    unrelaxed: Vec<(Vec<Literal>, Weight)>,
    pub lower_bound: Weight,
}

impl<'m> MaxSat<'m> {
    pub fn new(limits: Limits<'m>) -> Self {
        let mut solver = cadical::Solver::new();
        solver.set_callbacks(Some(limits));
        MaxSat {
            solver,
            variables: 0,
            penalties: BTreeMap::new(),
            stratum: Weight::MAX,
            counters: IndexVec::default(),
            next_excess: FxHashMap::default(),
            unrelaxed: Vec::new(),
            lower_bound: 0,
        }
    }

    pub fn variable(&mut self) -> Literal {
        self.variables += 1;
        self.variables
    }

    pub fn require(&mut self, clause: impl IntoIterator<Item = Literal>) {
        self.solver.add_clause(clause);
    }

    pub fn penalise(&mut self, literal: Literal, weight: Weight) {
        if weight > 0 {
            *self.penalties.entry(literal).or_default() += weight;
        }
    }

    /// In the model that [`find_model`](Self::find_model) found, until a clause is added.
    pub fn is_true(&self, literal: Literal) -> bool {
        self.solver.value(literal) == Some(true)
    }

    fn solve(&mut self, avoided: &[Literal]) -> Option<bool> {
        let limits = self.solver.get_callbacks()?;
        // An easy call ends before the solver asks whether to stop, and its assumptions are most of its work.
        limits.steps = limits
            .steps
            .saturating_sub(avoided.len() / ASSUMPTIONS_PER_STEP);
        if cadical::Callbacks::terminate(limits) {
            return None;
        }
        self.solver
            .solve_with(avoided.iter().map(|literal| -literal))
    }

    /// Raises the bound until a model avoids the stratum's penalties. False if a limit came first.
    pub fn find_model(&mut self) -> bool {
        loop {
            let avoided = Vec::from_iter(
                self.penalties
                    .iter()
                    .filter(|entry| *entry.1 >= self.stratum)
                    .map(|e| *e.0),
            );
            match self.solve(&avoided) {
                Some(true) => return true,
                Some(false) => {
                    let core = self.shrunk(self.blamed(avoided));
                    let Some(weight) = core.iter().map(|literal| self.penalties[literal]).min()
                    else {
                        return false;
                    };
                    self.pay(core, weight);
                }
                None => return false,
            }
        }
    }

    /// Asks more of the next model. False if nothing is left to ask, so that the last one met the bound.
    pub fn tighten(&mut self) -> bool {
        if self.unrelaxed.is_empty() {
            let lighter = self
                .penalties
                .values()
                .filter(|&&weight| weight < self.stratum)
                .max();
            return lighter
                .map(|weight| self.stratum = weight.div_ceil(2))
                .is_some();
        }
        for (core, weight) in std::mem::take(&mut self.unrelaxed) {
            for literal in &core {
                self.next_excess
                    .remove(literal)
                    .inspect(|&excess| self.penalise_excess(excess));
            }
            self.require(core.iter().copied());
            let counter = self.counter(&core);
            self.penalise_excess(Excess {
                counter,
                allowed: 1,
                weight,
            });
        }
        true
    }

    fn blamed(&self, mut avoided: Vec<Literal>) -> Vec<Literal> {
        avoided.retain(|literal| self.solver.failed(-literal));
        avoided
    }

    /// Drops the literals that a quick search shows the core to do without, trying the lightest first.
    fn shrunk(&mut self, mut core: Vec<Literal>) -> Vec<Literal> {
        core.sort_by_key(|literal| self.penalties[literal]);
        let mut kept = 0;
        while kept < core.len() && (2..=SHRINKABLE).contains(&core.len()) {
            let rest = [&core[..kept], &core[kept + 1..]].concat();
            self.solver
                .set_limit("conflicts", SHRINKING_CONFLICTS)
                .expect("CaDiCaL has that limit");
            if self.solve(&rest) == Some(false) {
                core = self.blamed(rest);
            } else {
                kept += 1;
            }
        }
        core
    }

    fn pay(&mut self, core: Vec<Literal>, weight: Weight) {
        self.lower_bound += weight;
        for &literal in &core {
            let before = self
                .penalties
                .remove(&literal)
                .expect("a core's literals are penalised");
            self.penalise(literal, before - weight);
        }
        self.unrelaxed.push((core, weight));
    }

    fn penalise_excess(&mut self, excess: Excess) {
        if excess.allowed < self.counters[excess.counter].inputs {
            let literal = self.more_than(excess.counter, excess.allowed);
            self.penalise(literal, excess.weight);
            self.next_excess.insert(
                literal,
                Excess {
                    allowed: excess.allowed + 1,
                    ..excess
                },
            );
        }
    }

    fn counter(&mut self, inputs: &[Literal]) -> CounterId {
        let (left, right) = inputs.split_at(inputs.len() / 2);
        let (halves, outputs) = match inputs {
            [_] => (None, inputs.to_vec()),
            _ => (Some([self.counter(left), self.counter(right)]), Vec::new()),
        };
        self.counters.add(Counter {
            inputs: inputs.len(),
            halves,
            outputs,
        })
    }

    fn more_than(&mut self, counter: CounterId, count: usize) -> Literal {
        while let Counter {
            halves: Some([left, right]),
            ref outputs,
            ..
        } = self.counters[counter]
            && outputs.len() <= count
        {
            let (total, output) = (outputs.len() + 1, self.variable());
            for on_left in total.saturating_sub(self.counters[right].inputs)
                ..=total.min(self.counters[left].inputs)
            {
                let causes = [(left, on_left), (right, total - on_left)].map(|(half, share)| {
                    share
                        .checked_sub(1)
                        .map(|fewer| -self.more_than(half, fewer))
                });
                self.require(causes.into_iter().flatten().chain([output]));
            }
            self.counters[counter].outputs.push(output);
        }
        self.counters[counter].outputs[count]
    }
}
