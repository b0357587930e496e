//! The small expressions that programs are made of, the most widespread first.

use super::Subject;
use super::vectors::VARIABLES;
use itertools::Itertools;
use radsat_ir::pattern::{Hole, Pattern};
use radsat_ir::program::{Stmt, statements};
use radsat_ir::{Function, Index, IndexVec, Op, Permits, Prim, Term};
use rustc_hash::{FxHashMap, FxHashSet};

const MAX_OPERATIONS: usize = 5;
/// A term with more ways than this to be cut gives only the first.
const MAX_CUTS: usize = 48;

/// The top of a term. Its holes are numbered as the terms that they stand for.
#[derive(Clone)]
struct Cut {
    pattern: Pattern,
    /// What all its float operations carry.
    permits: Permits,
}

pub fn harvest<'a>(
    functions: impl IntoIterator<Item = &'a Function>,
    limit: usize,
) -> Vec<Subject> {
    let (mut subjects, mut places) = (Vec::<Subject>::new(), FxHashMap::default());
    for function in functions {
        let mut seen = FxHashSet::default();
        for Cut { pattern, permits } in cuts(function).iter().flatten().filter_map(renumbered) {
            let place = *places
                .entry((pattern.clone(), permits))
                .or_insert(subjects.len());
            if place == subjects.len() {
                subjects.push(Subject {
                    pattern,
                    permits,
                    uses: 0,
                    programs: 0,
                    rival: None,
                });
            }
            subjects[place].uses += 1;
            subjects[place].programs += usize::from(seen.insert(place));
        }
    }
    subjects.sort_by_cached_key(|subject| std::cmp::Reverse((subject.programs, subject.uses)));
    subjects.truncate(limit);
    // A rule for a part of an expression may leave the whole with no need of one.
    subjects.sort_by_cached_key(|subject| super::generality(&subject.pattern));
    subjects
}

/// A value that is used elsewhere too would have to be computed anyway, so a cut stops there.
fn cuts(function: &Function) -> IndexVec<Term, Vec<Cut>> {
    let nodes = function.terms.nodes();
    let roots = statements(&function.body)
        .into_iter()
        .flat_map(Stmt::operands);
    let uses = nodes
        .iter()
        .flat_map(|node| node.args.iter().copied())
        .chain(roots)
        .counts();
    let mut cuts = IndexVec::<Term, Vec<Cut>>::default();
    for node in nodes.iter() {
        let ways = |&arg: &Term| {
            let stop = Cut {
                pattern: Pattern::Any(Hole::new(arg.index())),
                permits: Permits::FAST,
            };
            let is_open = uses[&arg] == 1 || function.terms.as_const(arg).is_some();
            cuts[arg]
                .iter()
                .filter(|_| is_open)
                .cloned()
                .chain([stop])
                .collect_vec()
        };
        let own = match node.op {
            Op::Const(bits) => vec![Cut {
                pattern: Pattern::Const(bits),
                permits: Permits::FAST,
            }],
            Op::Prim(prim, permits) if !prim.is_opaque() && !prim.is_ideal() => {
                let join = |args: Vec<Cut>| Cut {
                    permits: args.iter().fold(
                        if prim.reads_floats() {
                            permits
                        } else {
                            Permits::FAST
                        },
                        |all, arg| all & arg.permits,
                    ),
                    pattern: Pattern::Apply(
                        prim.flushing(),
                        args.into_iter().map(|arg| arg.pattern).collect(),
                    ),
                };
                let all = node
                    .args
                    .iter()
                    .map(ways)
                    .multi_cartesian_product()
                    .map(join);
                all.filter(|cut| cut.pattern.size() <= MAX_OPERATIONS)
                    .take(MAX_CUTS)
                    .collect()
            }
            _ => Vec::new(),
        };
        cuts.push(own);
    }
    cuts
}

/// The cut with its holes numbered from zero, if it is of a size to have a rule.
fn renumbered(cut: &Cut) -> Option<Cut> {
    let holes = super::holes(&cut.pattern);
    let place = |hole: Hole| {
        Hole::new(
            holes
                .iter()
                .position(|&known| known == hole.index())
                .unwrap_or_default(),
        )
    };
    let has_floats = cut.pattern.uses(&|prim| prim.reads_floats());
    // What reads a float takes a change of its sign for nothing.
    let is_modifier = matches!(cut.pattern.root(), Some(Prim::FNeg | Prim::FAbs));
    (!is_modifier && cut.pattern.size() >= 2 && (1..=VARIABLES).contains(&holes.len())).then(|| {
        Cut {
            pattern: cut.pattern.renamed(&|prim| prim, &place),
            permits: if has_floats {
                cut.permits
            } else {
                Permits::empty()
            },
        }
    })
}
