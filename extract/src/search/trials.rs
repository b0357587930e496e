//! The changes of shape that a greedy search tries.
//!
//! Each trial covers and prices the whole function, so trying every site alone takes time that is quadratic in the number
//! of branches. Where that would pass a budget, sites that are alike change shape together, in runs that are as short as
//! the budget allows. A huge function then has one trial for each kind of site and each shape.

use crate::layout::{self, Shape, Shapes, Site};
use crate::problem::Problem;
use itertools::Itertools;
use radsat_ir::program::Stmt;

pub struct Trial {
    sites: Vec<Site>,
    shape: Shape,
}

impl Trial {
    pub fn applied_to(&self, shapes: &Shapes) -> Shapes {
        let mut shapes = shapes.clone();
        for &site in &self.sites {
            shapes[site] = self.shape;
        }
        shapes
    }
}

/// What sites must share to be tried together.
#[derive(PartialEq, Eq, Hash)]
struct Kind {
    /// Those that it can take.
    shapes: Vec<Shape>,
    is_loop: bool,
    is_uniform: bool,
}

/// About `budget` trials at most, in the order of the program.
pub fn trials<T>(problem: &Problem<T>, can_predicate: bool, budget: usize) -> Vec<Trial> {
    let kind = |stmt: &Stmt| Kind {
        shapes: layout::shapes(stmt)
            .into_iter()
            .filter(|shape| can_predicate || !shape.predicated)
            .collect(),
        is_loop: matches!(stmt, Stmt::Loop(_)),
        is_uniform: stmt
            .tested()
            .is_some_and(|mask| problem.selection.is_uniform[mask]),
    };
    let kinds = layout::sites(problem)
        .entries()
        .map(|(site, stmt)| (kind(stmt), site))
        .into_group_map();
    let singly: usize = kinds
        .iter()
        .map(|(kind, sites)| kind.shapes.len() * sites.len())
        .sum();
    let length = singly.div_ceil(budget.max(1)).max(1);
    let runs = kinds
        .iter()
        .flat_map(|(kind, sites)| sites.chunks(length).map(move |run| (run, kind)));
    runs.sorted_by_key(|(run, _)| run[0])
        .flat_map(|(run, kind)| {
            kind.shapes.iter().map(|&shape| Trial {
                sites: run.to_vec(),
                shape,
            })
        })
        .collect()
}
