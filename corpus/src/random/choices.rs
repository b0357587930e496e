//! The generator's decisions. They are recorded, so that a program shrinks by editing them and stays well formed.

use fastrand::Rng;
use std::ops::{Bound, RangeBounds};

/// The longest run of decisions that shrinking drops or zeroes at once.
const LONGEST_EDIT: usize = 64;

/// Each decision as its distance from the least option. Any list of numbers is a valid tape, and stays one when options
/// are added after the others.
pub type Tape = Vec<u32>;

pub struct Choices {
    source: Source,
    taken: Tape,
}

enum Source {
    Random(Rng),
    /// Past its end, every decision is the least.
    Replayed(Tape),
}

macro_rules! ranges {
    ($($kind:ident)*) => {$(
        pub(super) fn $kind(&mut self, range: impl RangeBounds<$kind>) -> $kind {
            let least = if let Bound::Included(&least) = range.start_bound() { least } else { 0 };
            let most = match range.end_bound() {
                Bound::Included(&most) => most,
                Bound::Excluded(&end) => end - 1,
                Bound::Unbounded => $kind::MAX,
            };
            least + self.decide((most - least) as u32, |random| random.$kind(..=most - least) as u32) as $kind
        }
    )*};
}

impl Choices {
    pub fn seeded(seed: u64) -> Choices {
        Choices {
            source: Source::Random(Rng::with_seed(seed)),
            taken: Tape::new(),
        }
    }

    pub fn replayed(tape: Tape) -> Choices {
        Choices {
            source: Source::Replayed(tape),
            taken: Tape::new(),
        }
    }

    /// Those made so far.
    pub fn into_tape(self) -> Tape {
        self.taken
    }

    fn decide(&mut self, most: u32, draw: impl FnOnce(&mut Rng) -> u32) -> u32 {
        let decision = match &mut self.source {
            Source::Random(random) => draw(random),
            Source::Replayed(tape) => tape
                .get(self.taken.len())
                .map_or(0, |&decision| decision.min(most)),
        };
        self.taken.push(decision);
        decision
    }

    pub(super) fn bool(&mut self) -> bool {
        self.decide(1, |random| random.bool().into()) == 1
    }

    /// True once in `times`, and false on a tape that has been shrunk.
    pub(super) fn one_in(&mut self, times: u32) -> bool {
        self.u32(..times) == times - 1
    }

    /// Shrinking prefers the earlier options.
    pub(super) fn pick<T: Clone>(&mut self, options: &[T]) -> T {
        options[self.usize(..options.len())].clone()
    }

    ranges!(u8 u16 u32 usize);
}

/// A tape of a smaller program that still fails, found in at most `attempts` calls of `fails`. `size` measures a tape's
/// program.
pub fn shrink(
    mut tape: Tape,
    attempts: usize,
    size: impl Fn(&Tape) -> usize,
    fails: impl Fn(&Tape) -> bool,
) -> Tape {
    let (mut least, mut left, mut has_shrunk) = (size(&tape), attempts, true);
    while std::mem::take(&mut has_shrunk) {
        for length in (1..=LONGEST_EDIT)
            .rev()
            .filter(|length| length.is_power_of_two() || *length < 8)
        {
            let mut start = 0;
            while start < tape.len() && left > 0 {
                let smaller = edits(&tape, start, length)
                    .into_iter()
                    .filter(|edited| size(edited) < least);
                match smaller
                    .inspect(|_| left = left.saturating_sub(1))
                    .find(&fails)
                {
                    Some(edited) => (least, tape, has_shrunk) = (size(&edited), edited, true),
                    None => start += length.div_ceil(2),
                }
            }
        }
    }
    tape
}

/// The tape with a run dropped, zeroed, halved or lowered by one.
fn edits(tape: &Tape, start: usize, length: usize) -> Vec<Tape> {
    let (before, rest) = tape.split_at(start);
    let (run, after) = rest.split_at(length.min(rest.len()));
    let changes: [fn(&u32) -> Option<u32>; 4] = [
        |_| None,
        |_| Some(0),
        |n| Some(n / 2),
        |n| Some(n.saturating_sub(1)),
    ];
    changes
        .map(|change| {
            [
                before,
                &run.iter().filter_map(change).collect::<Tape>(),
                after,
            ]
            .concat()
        })
        .into()
}
