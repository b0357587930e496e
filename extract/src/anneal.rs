//! Simulated annealing, for every search in the crate.
//!
//! A [`State`] knows its moves and its energy. The annealer cools a temperature, draws from it the *slack* by which each
//! move may raise the energy, and keeps the move or takes it back. The slack is drawn before the move is priced, so that
//! a state can give up early on a move that is sure to exceed it.

use crate::Deadline;
use fastrand::Rng;

pub trait State {
    /// No move is left, or none is needed.
    fn is_finished(&self) -> bool;

    /// Begins a move. Returns false, with nothing changed, to pass over this step.
    fn propose(&mut self, _random: &mut Rng) -> bool {
        true
    }

    /// Completes the move, and says whether it is legal and raises the energy by `slack` at most.
    fn is_within(&mut self, slack: f64, random: &mut Rng) -> bool;

    fn accept(&mut self) {}

    fn reject(&mut self);
}

/// How the slack is drawn at a temperature.
#[derive(Clone, Copy, Debug)]
pub enum Acceptance {
    /// There is none, so the energy never rises.
    Descent,
    /// Evenly, up to the temperature.
    Uniform,
    /// Up to the temperature, and mostly far less: the product of two even draws.
    Skewed,
    /// Metropolis's rule: a rise of `d` is kept with probability `exp(-d / temperature)`.
    Metropolis,
}

/// A temperature that falls in a straight line.
#[derive(Clone, Copy, Debug)]
pub struct Cooling {
    pub acceptance: Acceptance,
    /// The first temperature, in the units of the state's energy.
    pub heat: f64,
    /// The share of the steps after which it is zero. Infinity keeps it as it is.
    pub frozen_at: f64,
}

impl Cooling {
    pub const DESCENT: Cooling = Cooling {
        acceptance: Acceptance::Descent,
        heat: 0.0,
        frozen_at: 1.0,
    };

    fn slack(self, step: usize, steps: usize, random: &mut Rng) -> f64 {
        let left = (1.0 - step as f64 / (self.frozen_at * steps as f64)).max(0.0);
        let temperature = self.heat * left;
        match self.acceptance {
            Acceptance::Descent => 0.0,
            Acceptance::Uniform => temperature * random.f64(),
            Acceptance::Skewed => temperature * random.f64() * random.f64(),
            // libm gives the same logarithm on every machine.
            Acceptance::Metropolis => -temperature * f64::from(libm::logf(1.0 - random.f32())),
        }
    }
}

pub fn anneal(
    state: &mut impl State,
    cooling: Cooling,
    steps: usize,
    random: &mut Rng,
    deadline: Deadline,
) {
    for step in 0..steps {
        if state.is_finished() || deadline.has_passed() {
            return;
        }
        if state.propose(random) {
            let slack = cooling.slack(step, steps, random);
            if state.is_within(slack, random) {
                state.accept();
            } else {
                state.reject();
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A shallow valley, a ridge, and a deep valley.
    const HEIGHTS: [f64; 5] = [1.0, 0.5, 1.5, -20.0, 0.0];

    struct Walker {
        place: usize,
        before: usize,
    }

    impl State for Walker {
        fn is_finished(&self) -> bool {
            false
        }

        fn is_within(&mut self, slack: f64, random: &mut Rng) -> bool {
            self.before = self.place;
            self.place = random.usize(self.place.saturating_sub(1)..=self.place + 1);
            let limit = HEIGHTS[self.before] + slack;
            HEIGHTS.get(self.place).is_some_and(|&it| it <= limit)
        }

        fn reject(&mut self) {
            self.place = self.before;
        }
    }

    fn end(acceptance: Acceptance, deadline: Deadline) -> usize {
        let (place, before, heat, frozen_at) = (0, 0, 3.0, 0.9);
        let mut walker = Walker { place, before };
        let cooling = Cooling {
            acceptance,
            heat,
            frozen_at,
        };
        anneal(&mut walker, cooling, 2000, &mut Rng::with_seed(0), deadline);
        walker.place
    }

    #[test]
    fn heat_crosses_a_ridge_that_stops_a_descent() {
        use Acceptance::*;
        let ends = [Descent, Uniform, Skewed, Metropolis].map(|rule| end(rule, Deadline::NEVER));
        assert_eq!(ends, [1, 3, 3, 3]);
    }

    #[test]
    fn nothing_moves_after_the_deadline() {
        let deadline = Deadline {
            time: Some(std::time::Instant::now()),
            monitor: None,
        };
        assert_eq!(end(Acceptance::Metropolis, deadline), 0);
    }
}
