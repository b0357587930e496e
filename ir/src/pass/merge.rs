//! Joins accesses to neighbouring words, which the source often spells out one by one.
//!
//! Within straight code, the loads of one base form a *run* until their memory is stored to, and the stores to one
//! base until anything else reaches that memory. A joined load stands where the first of its parts did, and a joined
//! store where the last did. A load may also cover words between two that are wanted.

use super::validate::{Memory, Path, WordAccess, ignores_memory};
use crate::effect::Space;
use crate::program::{Block, Effect, Stmt};
use crate::read::Family;
use crate::transfer::Route;
use crate::{Domain, Function, Index, Prim, Terms, Var};
use itertools::Itertools;

/// The words of the widest access.
const WIDEST: usize = 4;

/// Nothing, if no accesses can be joined.
pub fn merge(function: &Function, family: Family) -> Option<Function> {
    let accesses = function.effects();
    let mut parts = accesses.filter_map(|effect| Part::of(&function.terms, effect, 0, family));
    parts.nth(1)?;
    let mut changed = function.clone();
    let mut merger = Merger {
        terms: &mut changed.terms,
        vars: &mut changed.vars,
        family,
        has_joined: false,
    };
    merger.block(&mut changed.body);
    merger.has_joined.then_some(changed)
}

/// An access that could be joined to others.
struct Part {
    access: WordAccess,
    effect: Effect,
    /// Its place in its block.
    place: usize,
    /// How many words the joined access may have.
    widths: &'static [u32],
}

impl Part {
    fn of(terms: &Terms, effect: &Effect, place: usize, family: Family) -> Option<Part> {
        let access = WordAccess::of(terms, effect)?;
        // The back end joins loads through a pointer itself.
        let widths: &[u32] = match (family, access.base.path) {
            (Family::Si, Path::Route(Route::Buffer { .. }, _)) => &[2, 4],
            (Family::Si, Path::Route(Route::Global, _)) if !access.is_load() => &[2, 4],
            (Family::Si, Path::Route(Route::Local, _)) => &[2],
            (Family::R600, Path::Space(Space::Storage(_) | Space::Global, _))
                if access.is_load() =>
            {
                &[2, 3, 4]
            }
            (Family::R600, Path::Space(Space::Local, _)) if !access.is_load() => &[2],
            _ => return None,
        };
        // A word before the start of a buffer would put the whole access out of range.
        let is_inside = access.offset.cast_signed() >= 0 || access.base.memory == Memory::Local;
        is_inside.then(|| Part {
            access,
            effect: effect.clone(),
            place,
            widths,
        })
    }

    fn start(&self) -> i64 {
        self.access.offset.cast_signed().into()
    }

    fn end(&self) -> i64 {
        self.start() + 4 * self.access.words as i64
    }
}

/// Whether one access can serve these parts, which are in order of offset.
fn fits(parts: &[Part]) -> bool {
    let (first, last) = (&parts[0], &parts[parts.len() - 1]);
    let follows =
        |(a, b): (&Part, &Part)| a.end() == b.start() || a.end() < b.start() && a.access.is_load();
    let is_wide = |&words: &u32| last.end() - first.start() == i64::from(4 * words);
    first.access.can_start_pair()
        && first.widths.iter().any(is_wide)
        && parts.iter().tuple_windows().all(follows)
}

/// The runs of a block, without those of the blocks inside it.
fn runs(terms: &Terms, block: &Block, family: Family) -> Vec<Vec<Part>> {
    let (mut open, mut closed) = (Vec::<Vec<Part>>::new(), Vec::new());
    for (place, stmt) in block.iter().enumerate() {
        let Stmt::Effect(effect) = stmt else {
            closed.append(&mut open);
            continue;
        };
        let Some(access) = WordAccess::of(terms, effect) else {
            if !ignores_memory(effect) {
                closed.append(&mut open);
            }
            continue;
        };
        let part = Part::of(terms, effect, place, family);
        let is_own = |run: &[Part]| {
            let first = &run[0];
            part.is_some()
                && first.access.base == access.base
                && first.effect.action == effect.action
        };
        let conflicts = |run: &[Part]| {
            run[0].access.base.memory == access.base.memory
                && !(run[0].access.is_load() && access.is_load())
        };
        closed.extend(open.extract_if(.., |run| conflicts(run) && !is_own(run)));
        match open.iter().position(|run| is_own(run)) {
            Some(own) => open[own].extend(part),
            None => open.extend(part.map(|part| vec![part])),
        }
    }
    closed.append(&mut open);
    closed
}

struct Merger<'f> {
    terms: &'f mut Terms,
    vars: &'f mut usize,
    family: Family,
    has_joined: bool,
}

impl Merger<'_> {
    fn block(&mut self, block: &mut Block) {
        for inner in block.iter_mut().filter_map(Stmt::blocks_mut).flatten() {
            self.block(inner);
        }
        let runs = runs(self.terms, block, self.family);
        let mut places = std::mem::take(block).into_iter().map(Some).collect_vec();
        for run in runs {
            self.run(run, &mut places);
        }
        block.extend(places.into_iter().flatten());
    }

    fn run(&mut self, mut run: Vec<Part>, places: &mut [Option<Stmt>]) {
        run.sort_by_key(Part::start);
        let overlaps = (run.iter().tuple_windows()).any(|(a, b)| a.end() > b.start());
        // Stores that overlap must keep their order.
        if overlaps && !run[0].access.is_load() {
            return;
        }
        let mut rest = &run[..];
        while !rest.is_empty() {
            let count = (2..=rest.len().min(WIDEST)).rfind(|&count| fits(&rest[..count]));
            let parts;
            (parts, rest) = rest.split_at(count.unwrap_or(1));
            if count.is_some() {
                parts.iter().for_each(|part| places[part.place] = None);
                let (place, wide) = self.joined(parts);
                places[place] = Some(Stmt::Effect(wide));
                self.has_joined = true;
            }
        }
    }

    /// The access that serves some parts, and its place.
    fn joined(&mut self, parts: &[Part]) -> (usize, Effect) {
        let (first, mut wide) = (&parts[0], parts[0].effect.clone());
        for (previous, part) in parts.iter().tuple_windows() {
            for _ in (previous.end()..part.start()).step_by(4) {
                wide.results.push(Var::new(*self.vars));
                *self.vars += 1;
            }
            wide.args.extend(&part.access.data);
            wide.results.extend(&part.effect.results);
        }
        let in_order = parts.iter().sorted_by_key(|part| part.place).collect_vec();
        if !first.access.is_load() {
            return (in_order[parts.len() - 1].place, wide);
        }
        // Only the earliest part's address is sure to be defined at its place.
        let (earliest, operand) = (in_order[0], first.access.operand);
        if earliest.place != first.place {
            let steps = (first.start() - earliest.start()) / i64::from(first.access.unit);
            let distance = self.terms.constant(steps as u32);
            wide.args[operand] =
                (self.terms).apply(Prim::Add, &[earliest.effect.args[operand], distance]);
        }
        (earliest.place, wide)
    }
}
