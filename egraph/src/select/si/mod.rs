//! Selection for Southern Islands. A class can be wanted in any of four banks, and a move between banks is a choice
//! like any other, so extraction decides what the scalar unit computes and what takes the constant bus.

mod effects;
mod operands;
mod tiles;
mod uniformity;

use super::goals::{self, Goals, Operands, Selector as _};
use super::{Choice, Goal, Selection};
use crate::graph::Saturated;
use crate::matcher::View;
use egg::Id;
use radsat_ir::eval::TRUE;
use radsat_ir::program::{Stmt, statements};
use radsat_ir::{Function, IndexVec, Input, Op, Prim, Term};
use radsat_isa::si::table::Row;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use tiles::Tile;
use uniformity::Uniformity;

/// How often one tile may match one class. A class with more is a tangle that the search could not use anyway.
const MAX_MATCHES: usize = 96;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Bank {
    Vector,
    Scalar,
    /// A pair of scalar registers, with a bit for each lane.
    Mask,
    Scc,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Instruction {
    pub work: Work,
    /// A goal for each word of each operand.
    pub operands: SmallVec<[Goal; 4]>,
    /// Which word of the results is wanted.
    pub result: u8,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Work {
    Alu {
        row: &'static Row,
        clamp: bool,
        omod: u8,
    },
    /// An effect's defined operands as they are.
    Plain,
    /// A kill of the lanes whose bit is clear, rather than set.
    Spare,
    /// A scalar load. Operands: the pointer or the descriptor, then the whole offset unless it is a constant. Loads of
    /// one `origin` differ only in `offset`.
    Scalar { origin: Option<usize>, offset: u32 },
    /// Operands: the descriptor, the address, the scalar offset and the data.
    Buffer {
        offen: bool,
        addr64: bool,
        offset: u32,
    },
    /// Operands: the address and the data.
    Local { offset: u32 },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Want {
    In(Id, Bank),
    /// An operand that may be under abs, and under neg too if that is set.
    Modified(Id, Bank, bool),
    /// What a branch tests.
    Test(Id),
    /// A constant within the instruction.
    Immediate(u32),
    Loaded(u32, Bank),
    /// An exported term that some paths leave unwritten, and what it is on those.
    Partial(Term),
    Unwritten,
    /// An attribute, or the lane's number.
    Implicit(Input),
    /// The effect at this place among the statements.
    Effect(usize),
}

struct Selector<'a, 'g> {
    function: &'a Function,
    graph: &'a Saturated,
    view: &'a View<'g>,
    stmts: Vec<&'a Stmt>,
    tiles: &'a [Vec<Tile>],
    uniformity: Uniformity,

    has_modifier: FxHashMap<(Id, bool), bool>,
    goals: Goals<'a, 'g, Want>,
}

impl goals::Selector for Selector<'_, '_> {
    type Want = Want;

    fn wanted(&self) -> &IndexVec<Goal, Want> {
        &self.goals.wanted
    }

    fn choices(&mut self, want: Want) -> Vec<Choice> {
        match want {
            Want::In(id, bank) => self.values(id, bank),
            Want::Modified(id, bank, negates) => self.modified(id, bank, negates),
            Want::Test(id) => vec![Choice::Same(self.goal(id, self.bank(want)))],
            Want::Immediate(bits) | Want::Loaded(bits, Bank::Mask) => vec![Choice::Const(bits)],
            Want::Loaded(bits, Bank::Scc) => {
                vec![alu(
                    "s_cmp_lg_u32",
                    &[bits, 0].map(|bits| self.want(Want::Immediate(bits))),
                    0,
                )]
            }
            Want::Loaded(bits, bank) => vec![alu(
                if bank == Bank::Vector {
                    "v_mov_b32"
                } else {
                    "s_mov_b32"
                },
                &[self.want(Want::Immediate(bits))],
                0,
            )],
            Want::Implicit(input) => vec![Choice::Input(input)],
            Want::Partial(term) => self.partial(term),
            Want::Unwritten => vec![Choice::Input(Input::Arbitrary)],
            Want::Effect(place) => self.forms(place),
        }
    }
}

pub(super) fn select(function: &Function, graph: &Saturated) -> Selection {
    let (view, tiles) = (
        View::new(graph),
        tiles::tiles(&graph.repertoire, function.signature.launch.mode),
    );
    let mut selector = Selector {
        function,
        graph,
        view: &view,
        stmts: statements(&function.body),
        tiles: &tiles,
        uniformity: Uniformity::new(function, graph, &view),

        has_modifier: FxHashMap::default(),
        goals: Goals::new(function, graph, &view),
    };
    let mut selection = Selection::default();
    for (n, stmt) in statements(&function.body).into_iter().enumerate() {
        selector.statement(n, stmt, &mut selection);
    }
    selector.complete(&mut selection);
    selection.dropped_matches = view.ran_dry.get();
    let unexplored = graph.unexplored();
    let is_explored = |want: &Want| matches!(*want, Want::In(id, _) | Want::Modified(id, ..) if !unexplored.contains(&id));
    selection.is_explored = selector.goals.wanted.iter().map(is_explored).collect();
    selection.classes = selector
        .goals
        .wanted
        .iter()
        .map(|want| {
            if let Want::In(id, _) = *want {
                Some(id)
            } else {
                None
            }
        })
        .collect();
    selection.banks = selector
        .goals
        .wanted
        .iter()
        .map(|&want| selector.bank(want))
        .collect();
    selection.is_uniform = graph
        .classes
        .iter()
        .map(|&id| selector.uniformity.is_uniform(graph.successor(id)))
        .collect();
    selection
}

fn alu(name: &str, operands: &[Goal], result: u8) -> Choice {
    let work = Work::Alu {
        row: Row::named(name),
        clamp: false,
        omod: 0,
    };
    Choice::Si(Instruction {
        work,
        operands: operands.into(),
        result,
    })
}

impl Selector<'_, '_> {
    fn statement(&mut self, place: usize, stmt: &Stmt, selection: &mut Selection) {
        match (stmt, stmt.tested()) {
            (Stmt::Effect(effect), _) => {
                _ = selection
                    .operands
                    .insert(effect.id, [Some(self.want(Want::Effect(place)))][..].into())
            }
            (_, mask) => {
                for (mask, (id, value)) in mask.into_iter().flat_map(|mask| {
                    [mask; 2]
                        .into_iter()
                        .zip(self.graph.tests[&mask].into_iter().zip([true, false]))
                }) {
                    selection.tests.insert(
                        (mask, value),
                        self.want(Want::Test(self.graph.successor(id))),
                    );
                }
            }
        }
        if let Stmt::Loop(cycle) = stmt {
            for carried in &cycle.carried {
                let bank = self.uniformity.bank(carried.var);
                selection.carried.insert(
                    carried.var,
                    [carried.first, carried.next]
                        .map(|term| self.goal(self.graph.class(term), bank)),
                );
            }
        }
    }

    fn want(&mut self, want: Want) -> Goal {
        self.goals.want(want)
    }

    fn constant(&self, id: Id) -> Option<u32> {
        self.view.constant(id).map(|found| found.1)
    }

    fn goal(&mut self, id: Id, bank: Bank) -> Goal {
        self.want(
            self.constant(id)
                .map_or(Want::In(id, bank), |bits| Want::Loaded(bits, bank)),
        )
    }

    fn bank(&self, want: Want) -> Bank {
        match want {
            Want::In(_, bank) | Want::Modified(_, bank, _) | Want::Loaded(_, bank) => bank,
            Want::Test(id) if self.uniformity.is_uniform(id) => Bank::Scc,
            Want::Test(_) => Bank::Mask,
            Want::Partial(_) | Want::Unwritten => Bank::Vector,
            _ => Bank::Scalar,
        }
    }

    fn can_hold(&self, id: Id, bank: Bank) -> bool {
        (self.uniformity.is_uniform(id) || matches!(bank, Bank::Vector | Bank::Mask))
            && (self.view[id].facts.is_mask() || matches!(bank, Bank::Vector | Bank::Scalar))
    }

    /// A uniform class is only computed from uniform ones, so that the checker can see that it is uniform.
    fn may_use(&self, id: Id, operand: Id) -> bool {
        self.uniformity.is_uniform(operand) || !self.uniformity.is_uniform(id)
    }

    fn values(&mut self, id: Id, bank: Bank) -> Vec<Choice> {
        let view = self.view;
        let leaf = self.goals.usable_ops(id).find_map(|op| match op {
            Op::Input(Input::Lane | Input::Attribute { .. }) => None,
            Op::Input(input) => Some((
                Choice::Input(input),
                if input.is_uniform() {
                    Bank::Scalar
                } else {
                    Bank::Vector
                },
            )),
            Op::Var(var) => Some((Choice::Var(var), self.uniformity.bank(var))),
            _ => None,
        });
        match leaf {
            _ if !self.can_hold(id, bank) => return Vec::new(),
            // Where a value is computed from it, it is zero.
            Some((Choice::Input(Input::Arbitrary), _)) => {
                return vec![Choice::Same(self.want(Want::Loaded(0, bank)))];
            }
            Some((choice, own)) if own == bank => return vec![choice],
            Some(_) => return self.moves(id, bank),
            None => {}
        }
        let mut choices = self.instructions(id, bank);
        let others: Vec<Id> = view[id]
            .allowed
            .iter()
            .copied()
            .filter(|&other| self.may_use(id, other))
            .collect();
        choices.extend(
            others
                .into_iter()
                .map(|other| Choice::Same(self.goal(other, bank))),
        );
        for parts @ [test, then, otherwise] in self.goals.merges(id) {
            if matches!(bank, Bank::Vector | Bank::Scalar)
                && parts.iter().all(|&part| self.may_use(id, part))
            {
                let test = self.want(Want::Test(test));
                choices.push(Choice::Merge {
                    test,
                    arms: [then, otherwise].map(|arm| self.goal(arm, bank)),
                });
            }
        }
        choices.extend(self.moves(id, bank));
        choices
    }

    /// The instructions that bring a class from another bank.
    fn moves(&mut self, id: Id, to: Bank) -> Vec<Choice> {
        let [zero, ones] = [0, TRUE].map(|bits| self.want(Want::Immediate(bits)));
        let mut choices = Vec::new();
        for from in [Bank::Vector, Bank::Scalar, Bank::Mask, Bank::Scc] {
            if from == to || !self.can_hold(id, from) {
                continue;
            }
            let own = self.goal(id, from);
            choices.push(match (from, to) {
                (Bank::Scalar, Bank::Vector) => alu("v_mov_b32", &[own], 0),
                (Bank::Mask, Bank::Vector) => alu("v_cndmask_b32", &[zero, ones, own], 0),
                (Bank::Vector, Bank::Scalar) => alu("v_readfirstlane_b32", &[own], 0),
                (Bank::Scc, Bank::Scalar) => alu("s_cselect_b32", &[ones, zero, own], 0),
                (Bank::Vector | Bank::Scalar, Bank::Mask) => alu("v_cmp_ne_u32", &[own, zero], 0),
                (Bank::Scc, Bank::Mask) => alu("s_cselect_b64", &[ones, zero, own], 0),
                (Bank::Scalar, Bank::Scc) => alu("s_cmp_lg_u32", &[own, zero], 0),
                // With one operand, the other is EXEC.
                (Bank::Mask, Bank::Scc) => alu("s_and_b64", &[own], 1),
                _ => continue,
            });
        }
        choices
    }

    /// The hardware applies abs first, so a negation may cover one but not the other way round.
    fn modified(&mut self, id: Id, bank: Bank, negates: bool) -> Vec<Choice> {
        let view = self.view;
        let mut choices = vec![Choice::Same(self.goal(id, bank))];
        for (prim, operand) in view.modifiers(id) {
            if prim == Prim::FAbs {
                choices.push(Choice::Abs(self.goal(operand, bank)));
            } else if negates {
                choices.push(Choice::Neg(self.modifiable(operand, bank, false)));
            }
        }
        choices
    }

    /// Where no modifier could be used, the plain goal serves, and extraction has one decision fewer.
    fn modifiable(&mut self, id: Id, bank: Bank, negates: bool) -> Goal {
        let view = self.view;
        let look = || {
            view.constant(id).is_none()
                && view
                    .modifiers(id)
                    .any(|(prim, _)| negates || prim == Prim::FAbs)
        };
        let has_modifier = *self.has_modifier.entry((id, negates)).or_insert_with(look);
        if has_modifier {
            self.want(Want::Modified(id, bank, negates))
        } else {
            self.goal(id, bank)
        }
    }

    /// The instructions that leave a class in a bank.
    fn instructions(&mut self, id: Id, bank: Bank) -> Vec<Choice> {
        let (view, tiles) = (self.view, self.tiles);
        let mut found: Vec<(&Tile, Operands)> = Vec::new();
        let mut rooms = FxHashMap::default();
        for node in &view[id].nodes {
            let Op::Prim(prim, _) = node.op else { continue };
            for tile in tiles[prim as usize].iter().filter(|tile| tile.bank == bank) {
                let room = rooms.entry(std::ptr::from_ref(tile)).or_insert(MAX_MATCHES);
                if *room == 0 {
                    continue;
                }
                let is_usable =
                    |operands: &Operands| operands.iter().all(|&operand| self.may_use(id, operand));
                let tilings = view.tilings(
                    (&tile.pattern, tile.holes),
                    tile.commutes,
                    node,
                    *room,
                    is_usable,
                );
                *room -= tilings.len();
                found.extend(tilings.into_iter().map(|operands| (tile, operands)));
                view.ran_dry.set(view.ran_dry.get() || *room == 0);
            }
        }
        found
            .into_iter()
            .flat_map(|(tile, classes)| self.variants(tile, &classes))
            .collect()
    }
}
