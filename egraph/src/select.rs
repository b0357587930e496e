//! Instruction selection: every way in which the table's instructions cover the e-graph.
//!
//! The result is an and-or graph. A *goal* is a class wanted in some form, such as in a register, or as an operand that
//! may carry a negation; its *choices* are the ways to meet it. So operand modifiers, clamps, kill forms and fetch
//! offsets are all choices that extraction weighs.

use crate::matcher::{Scope, View};
use crate::saturate::Saturated;
use egg::Id;
use radsat_ir::effect::Action;
use radsat_ir::pattern::Pattern;
use radsat_ir::program::{Stmt, statements};
use radsat_ir::{Function, IndexVec, Input, Op, Prim, Term, Var, index_type};
use radsat_isa::Target;
use radsat_isa::r600::table::{Flags, OUTPUT_SCALES, Row, Slots};
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;
use std::ops::ControlFlow;

/// A larger offset would not leave room in a fetch's field for the place of a constant table.
const MAX_FETCH_OFFSET: u32 = 0x7fff;

index_type! {
    /// A class, wanted in some form.
    pub Goal
}

/// An instruction with its operands.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Instruction {
    pub row: &'static Row,
    pub operands: SmallVec<[Goal; 4]>,
    /// Which of the row's results is wanted; for an interpolation, which channel.
    pub result: u8,
    pub clamp: bool,
    pub omod: u8,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Choice {
    Const(u32),
    Input(Input),
    Var(Var),
    /// Whatever meets another goal.
    Same(Goal),
    /// Another goal under an operand modifier.
    Neg(Goal),
    Abs(Goal),
    /// An address and a constant that the fetch adds.
    Offset(Goal, u32),
    Instruction(Instruction),
    /// What a register holds after a branch on a [`Use::Test`] whose arms each write it.
    Merge {
        test: Goal,
        arms: [Goal; 2],
    },
}

impl Choice {
    pub fn operands(&self) -> &[Goal] {
        match self {
            Choice::Const(_) | Choice::Input(_) | Choice::Var(_) => &[],
            Choice::Same(goal) | Choice::Neg(goal) | Choice::Abs(goal) | Choice::Offset(goal, _) => {
                std::slice::from_ref(goal)
            }
            Choice::Instruction(instruction) => &instruction.operands,
            Choice::Merge { arms, .. } => arms,
        }
    }
}

/// How a statement uses one of its terms.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Use {
    Value,
    /// A byte address of a fetch.
    Address,
    /// A kill on the mask.
    Kill,
    /// A predicate instruction that is true when the mask has this value.
    Test(bool),
}

#[derive(Default)]
pub struct Selection {
    pub goals: IndexVec<Goal, Vec<Choice>>,
    /// The goal exists only because exploring regrouped the source.
    pub is_explored: IndexVec<Goal, bool>,
    uses: FxHashMap<(Term, Use), Goal>,
    pub return_slot: Option<Goal>,
}

impl Selection {
    /// The goal for a statement's use of a term.
    pub fn goal(&self, term: Term, usage: Use) -> Goal {
        self.uses[&(term, usage)]
    }

    pub fn new(function: &Function, graph: &Saturated, target: Target) -> Selection {
        let view = View::new(graph);
        let class = |id| graph.successor(id);
        let stmts = statements(&function.body);
        let masks =
            stmts.iter().filter_map(|stmt| if let Stmt::If(branch) = stmt { Some(branch.condition) } else { None });
        let branched_on = masks.flat_map(|mask| graph.tests[&mask]).map(class).collect();
        let mut selector = Selector {
            view: &view,
            tiles: tiles(target),
            target,
            branched_on,
            known: FxHashMap::default(),
            wanted: IndexVec::default(),
        };
        let mut uses = FxHashMap::default();
        for stmt in stmts {
            let mut want = |term, usage, id, form| uses.insert((term, usage), selector.goal(class(id), form));
            stmt.operands().into_iter().for_each(|term| _ = want(term, Use::Value, graph.classes[term], Form::PLAIN));
            match (stmt, stmt.tested().map(|mask| (mask, graph.tests[&mask]))) {
                (Stmt::Effect(_), Some((mask, [is_set, ..]))) => {
                    _ = want(mask, Use::Kill, is_set, Form::Condition(Flags::KILL))
                }
                (_, Some((mask, [is_set, is_clear]))) => {
                    want(mask, Use::Test(true), is_set, Form::Condition(Flags::PREDICATE));
                    want(mask, Use::Test(false), is_clear, Form::Condition(Flags::PREDICATE));
                }
                (Stmt::Effect(effect), None) if matches!(effect.action, Action::Load(_)) => {
                    want(effect.args[0], Use::Address, graph.classes[effect.args[0]], Form::Address);
                }
                _ => {}
            }
        }
        let return_slot = graph.return_slot.map(|id| selector.goal(class(id), Form::PLAIN));
        let mut goals = IndexVec::<Goal, _>::default();
        while goals.len() < selector.wanted.len() {
            let choices = selector.choices(goals.next_id());
            goals.push(choices);
        }
        let others = (0..graph.egraph.nodes().len()).filter(|n| !graph.explored.contains(n));
        let unexplored: FxHashSet<Id> = others.map(|n| class(n.into())).collect();
        let is_explored = selector.wanted.iter().map(|(id, _)| !unexplored.contains(id)).collect();
        Selection { goals, is_explored, uses, return_slot }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Form {
    /// An operand that may carry these modifiers.
    Operand(Flags),
    Address,
    /// An instruction of this kind whose condition is the class.
    Condition(Flags),
}

impl Form {
    const PLAIN: Form = Form::Operand(Flags::empty());
}

/// A row with a choice of output modifiers, and the pattern that it then covers.
struct Tile {
    pattern: Pattern,
    instruction: Instruction,
}

/// The tiles of a chip, by the operation at their root.
fn tiles(target: Target) -> Vec<Vec<Tile>> {
    let mut by_root: Vec<Vec<Tile>> = Prim::ALL.iter().map(|_| Vec::new()).collect();
    for row in Row::selectable(target) {
        let omods = 0..if row.flags.contains(Flags::OMOD) { 4 } else { 1 };
        let clamps = &[false, true][..1 + usize::from(row.flags.contains(Flags::CLAMP))];
        for ((result, meaning), omod, &clamp) in itertools::iproduct!((0..).zip(&row.meanings), omods, clamps) {
            let mut pattern = meaning.clone();
            if omod > 0 {
                pattern = Pattern::Apply(
                    Prim::HwScale,
                    vec![pattern, Pattern::Const(OUTPUT_SCALES[usize::from(omod) - 1].to_bits())],
                );
            }
            if clamp {
                pattern = Pattern::Apply(Prim::Sat, vec![pattern]);
            }
            let root = pattern.root().expect("a selectable meaning is an operation");
            by_root[root as usize].push(Tile {
                pattern,
                instruction: Instruction { row, operands: SmallVec::new(), result, clamp, omod },
            });
        }
    }
    by_root
}

struct Selector<'a, 'g> {
    view: &'a View<'g>,
    tiles: Vec<Vec<Tile>>,
    target: Target,
    branched_on: FxHashSet<Id>,
    known: FxHashMap<(Id, Form), Goal>,
    wanted: IndexVec<Goal, (Id, Form)>,
}

impl Selector<'_, '_> {
    fn goal(&mut self, id: Id, mut form: Form) -> Goal {
        // Where no modifier could be used, the plain goal serves, and extraction has one decision fewer.
        if let Form::Operand(modifiers) = &mut form {
            let view = self.view;
            let has = |wanted| {
                view.family(id)
                    .flat_map(|member| &view[member].nodes)
                    .any(|node| matches!(node.op, Op::Prim(prim, _) if prim == wanted))
            };
            if view.constant(id).is_some() || !has(Prim::FNeg) && !has(Prim::FAbs) {
                *modifiers = Flags::empty();
            }
        }
        *self.known.entry((id, form)).or_insert_with(|| self.wanted.add((id, form)))
    }

    fn choices(&mut self, goal: Goal) -> Vec<Choice> {
        let (id, form) = self.wanted[goal];
        let mut choices = match form {
            Form::PLAIN => self.values(id),
            Form::Operand(modifiers) => self.modified(id, modifiers),
            Form::Address => self.addresses(id),
            Form::Condition(kind) => {
                self.view.family(id).flat_map(|member| self.instructions(member, kind).into_iter().rev()).collect()
            }
        };
        // A merge of a value with itself is what carries that value out of an arm.
        choices.retain(|choice| !choice.operands().contains(&goal) || matches!(choice, Choice::Merge { .. }));
        choices
    }

    fn values(&mut self, id: Id) -> Vec<Choice> {
        let view = self.view;
        let leaf = view.family(id).flat_map(|member| &view[member].nodes).find_map(|node| match node.op {
            Op::Const(bits) => Some(Choice::Const(bits)),
            Op::Undef => Some(Choice::Const(0)),
            Op::Input(input) => Some(Choice::Input(input)),
            Op::Var(var) => Some(Choice::Var(var)),
            Op::Prim(..) => None,
        });
        if let Some(leaf) = leaf {
            return vec![leaf];
        }
        let mut choices = self.instructions(id, Flags::empty());
        choices.extend(view[id].allowed.iter().map(|&other| Choice::Same(self.goal(other, Form::PLAIN))));
        for node in &view[id].nodes {
            if matches!(node.op, Op::Prim(Prim::Select, _)) && self.branched_on.contains(&node.args[0]) {
                let test = self.goal(node.args[0], Form::Condition(Flags::PREDICATE));
                choices.push(Choice::Merge { test, arms: [1, 2].map(|n| self.goal(node.args[n], Form::PLAIN)) });
            }
        }
        choices
    }

    /// The hardware applies abs first, so a negation may cover one but not the other way round.
    fn modified(&mut self, id: Id, modifiers: Flags) -> Vec<Choice> {
        let view = self.view;
        let mut choices = Vec::new();
        for node in view.family(id).flat_map(|member| &view[member].nodes) {
            match node.op {
                Op::Prim(Prim::FNeg, _) if modifiers.contains(Flags::NEG) => {
                    choices.push(Choice::Neg(self.goal(node.args[0], Form::Operand(modifiers - Flags::NEG))));
                }
                Op::Prim(Prim::FAbs, _) if modifiers.contains(Flags::ABS) => {
                    choices.push(Choice::Abs(self.goal(node.args[0], Form::PLAIN)))
                }
                _ => {}
            }
        }
        choices.push(Choice::Same(self.goal(id, Form::PLAIN)));
        choices
    }

    fn addresses(&mut self, id: Id) -> Vec<Choice> {
        let view = self.view;
        let mut choices = vec![Choice::Same(self.goal(id, Form::PLAIN))];
        for node in view[id].nodes.iter().filter(|node| matches!(node.op, Op::Prim(Prim::Add, _))) {
            for (base, offset) in [(node.args[0], node.args[1]), (node.args[1], node.args[0])] {
                let offset = view.own_constant(offset).filter(|offset| (1..=MAX_FETCH_OFFSET).contains(offset));
                choices.extend(offset.map(|offset| Choice::Offset(self.goal(base, Form::PLAIN), offset)));
            }
        }
        choices
    }

    /// The instructions of a kind that cover a class.
    fn instructions(&mut self, id: Id, kind: Flags) -> Vec<Choice> {
        let mut found: Vec<(Instruction, SmallVec<[Id; 8]>)> = Vec::new();
        for node in &self.view[id].nodes {
            let Op::Prim(prim, _) = node.op else { continue };
            for tile in self.tiles[prim as usize]
                .iter()
                .filter(|tile| tile.instruction.row.flags & (Flags::KILL | Flags::PREDICATE) == kind)
            {
                let first = found.len();
                let _ = self.view.matches(
                    &tile.pattern,
                    tile.instruction.row.operands,
                    Scope { opens_constants: true, ..Scope::default() },
                    node,
                    &mut |matched| {
                        let operands: SmallVec<[Id; 8]> = matched.bound().collect();
                        // Swapping commuting operands gives nothing new.
                        let is_swap = |other: &[Id]| {
                            operands.len() > 1
                                && other[..2] == [operands[1], operands[0]]
                                && other[2..] == operands[2..]
                        };
                        if !found[first..].iter().any(|(_, other)| *other == operands || is_swap(other)) {
                            found.push((tile.instruction.clone(), operands));
                        }
                        ControlFlow::Continue(())
                    },
                );
            }
        }
        found
            .into_iter()
            .filter_map(|(instruction, operands)| self.complete(instruction, &operands))
            .map(Choice::Instruction)
            .collect()
    }

    fn complete(&mut self, mut instruction: Instruction, operands: &[Id]) -> Option<Instruction> {
        let row = instruction.row;
        if let Slots::Interpolate(width) = row.slots(self.target.generation()) {
            let channel = |op| if let Op::Input(Input::Attribute { channel, .. }) = op { Some(channel) } else { None };
            let own = row.first_channel()..row.first_channel() + width / 2;
            instruction.result = self.view[operands[2]]
                .nodes
                .iter()
                .find_map(|node| channel(node.op))
                .filter(|channel| own.contains(channel))?;
        }
        let modifiers = row.flags & (Flags::NEG | Flags::ABS);
        instruction.operands = operands.iter().map(|&id| self.goal(id, Form::Operand(modifiers))).collect();
        Some(instruction)
    }
}
