//! Makes the instructions that a plan's cover asks for, and gives each a block.
//!
//! Goals are met on demand, from the statements down. An instruction serves every demand that its operands are in scope
//! for, and goes in the latest block that dominates all its users, or above a loop that does not change it.

mod effects;
mod place;

use super::graph::{Arg, CarriedValue, Graph, Kind, OpId, Operand, ValueId, mov};
use crate::layout::{BlockId, Branch, Layout};
use crate::meet::{Meet, Progress};
use crate::plan::{Cover, Key, Plan};
use crate::problem::{Definition, Problem};
use radsat_egraph::{Choice, Goal, Obstacle, r600::Instruction};
use radsat_ir::effect::{Action, Space};
use radsat_ir::eval::{self, SIGN};
use radsat_ir::program::{Effect, StmtId};
use radsat_ir::{Index, IndexVec, Input, Var};
use radsat_isa::r600::code::{GROUP_LITERALS, INLINE_CONSTANTS, Source};
use radsat_isa::r600::effects::{RETURN_SLOT_CHANNEL, atomic_channels, uses_return_buffer};
use radsat_isa::r600::table::{Flags, LdsKind, LdsRow, Row, Slots};
use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};

type Operands = SmallVec<[Operand; 4]>;

type Met = crate::meet::Met<Operand>;

struct Elaborator<'p, 'a> {
    problem: &'p Problem<'a>,
    layout: &'p Layout<'a>,
    plan: &'p mut Plan,
    graph: Graph<'a>,
    progress: Progress<Operand>,
    shared: Vec<Option<OpId>>,
    effects: IndexVec<StmtId, Option<OpId>>,
    inputs: FxHashMap<Input, ValueId>,
    /// The carried variables whose values are still to be demanded.
    unfed: Vec<Var>,
    roots: Vec<OpId>,
}

pub fn elaborate<'a>(
    problem: &Problem<'a>,
    layout: &Layout<'a>,
    plan: &mut Plan,
) -> Option<Graph<'a>> {
    let goals = problem.selection.goals.len();
    let mut graph = Graph::default();
    graph.ops.reserve(goals.min(256));
    graph.values.reserve(goals.min(256));
    let mut elaborator = Elaborator {
        problem,
        layout,
        plan,
        graph,
        progress: Progress::new(goals),
        shared: vec![None; problem.shared_instructions],
        effects: IndexVec::filled(None, problem.operands.len()),
        inputs: FxHashMap::default(),
        unfed: Vec::new(),
        roots: Vec::new(),
    };
    elaborator.statements()?;
    elaborator.place();
    elaborator.order_effects();
    Some(elaborator.graph)
}

impl<'a> Elaborator<'_, 'a> {
    fn statements(&mut self) -> Option<()> {
        for (id, block) in self.layout.blocks.entries() {
            for effect in block.effects.iter().filter(|effect| !effect.is_removable()) {
                let op = self
                    .problem
                    .attempt(Obstacle::Statement(effect.id), self.effect(effect))?;
                self.roots.push(op);
            }
            if let Some(test) = block.end.test() {
                let op = self
                    .problem
                    .attempt(Obstacle::Test(test), self.condition(test, id))?;
                self.roots.push(op);
            }
        }
        while let Some(var) = self.unfed.pop() {
            let Some(Definition::Carried(id, [first, next])) = self.problem.definitions[var] else {
                unreachable!("it is carried")
            };
            let (cycle, merge) = (
                self.layout.cycles[&id],
                self.graph
                    .carried
                    .iter()
                    .find(|carried| carried.var == var)?
                    .value,
            );
            let copies = [
                self.copy(first, cycle.before, cycle.before),
                self.copy(next, cycle.update, cycle.last),
            ];
            self.graph.ops[self.graph.values[merge].op].operands = self
                .problem
                .attempt(Obstacle::Statement(id), copies.into_iter().collect())?;
        }
        self.effects
            .ids()
            .try_for_each(|id| self.effects[id].map_or(Some(()), |op| self.collect_result(op)))
    }
}

impl<'p, 'a> Meet<'p, 'a> for Elaborator<'p, 'a> {
    type Operand = Operand;
    type Target = radsat_isa::Target;

    fn context(&self) -> (&'p Problem<'a>, &'p Layout<'a>) {
        (self.problem, self.layout)
    }

    fn progress(&mut self) -> &mut Progress<Operand> {
        &mut self.progress
    }

    fn cover(&mut self) -> &mut Cover {
        &mut self.plan.cover
    }

    /// Unless the plan has each user compute it again.
    fn serves(&self, goal: Goal, met: Met, _: BlockId) -> bool {
        let is_own = |value| {
            self.graph.producer(value).key.index() == goal.index()
                && self.graph.producer(value).earliest.is_some()
        };
        !(self.plan.nudges[Key::new(goal.index())].recompute
            && met.operand.value().is_some_and(is_own))
    }

    fn realise(&mut self, goal: Goal, n: usize, block: BlockId) -> Option<Met> {
        let anywhere = |arg: Arg| Met {
            operand: arg.into(),
            earliest: Layout::ENTRY,
        };
        Some(match self.problem.choices(goal)[n] {
            Choice::Const(bits) => anywhere(Arg::Const(bits)),
            Choice::Input(input) => anywhere(self.input(input, goal)),
            Choice::Var(var) => self.variable(var, block)?,
            Choice::Same(other) | Choice::Offset(other, _) => self.demand(other, block)?,
            Choice::Neg(other) => self.demand(other, block).map(|met| Met {
                operand: Operand {
                    neg: true,
                    ..met.operand
                },
                ..met
            })?,
            Choice::Abs(other) => self.demand(other, block).map(|met| Met {
                operand: Operand {
                    abs: true,
                    ..met.operand
                },
                ..met
            })?,
            Choice::R600(ref instruction) => {
                let shared = self.problem.demands[goal][n]
                    .shared
                    .map(|shared| shared as usize);
                let in_scope = |&op: &OpId| {
                    self.graph.ops[op]
                        .earliest
                        .is_some_and(|earliest| self.layout.dominates(earliest, block))
                };
                let op = shared
                    .and_then(|shared| self.shared[shared])
                    .filter(in_scope)
                    .or_else(|| self.instruction(instruction, goal, block))?;
                let value = self.graph.result(op, instruction.result.into());
                if let Some(shared) = shared {
                    self.shared[shared] = Some(op);
                    self.graph.set_channel(value, instruction.result);
                }
                Met {
                    operand: Arg::Value(value).into(),
                    earliest: self.graph.ops[op].earliest?,
                }
            }
            Choice::Merge { test, arms } => self.merge(goal, test, arms, block)?,
            Choice::Si(_) => unreachable!("the choice is of the other family"),
        })
    }

    fn join(&mut self, goal: Goal, arms: [Goal; 2], branch: &Branch) -> Option<Operand> {
        let [first, second] = branch.arms;
        let copies = smallvec![
            self.copy(arms[0], first, first)?,
            self.copy(arms[1], second, second)?
        ];
        let op = self
            .graph
            .add_op(Kind::Entry, copies, Key::new(goal.index()), branch.join);
        Some(Arg::Value(self.graph.result(op, 0)).into())
    }
}

impl<'a> Elaborator<'_, 'a> {
    /// A move in `block` of a goal that a merge takes at the end of `exit`.
    fn copy(&mut self, goal: Goal, block: BlockId, exit: BlockId) -> Option<Operand> {
        let source = self.demand(goal, block)?.operand;
        let key = self.plan.spare_key(7 * goal.index() + block.index());
        let op = self
            .graph
            .add_op(mov(self.problem), smallvec![source], key, block);
        let value = self.graph.result(op, 0);
        self.graph.values[value].exits.push(exit);
        Some(Arg::Value(value).into())
    }

    /// An instruction without register operands, which can therefore run anywhere.
    fn rootless(&mut self, kind: Kind, operands: Operands, key: Key) -> ValueId {
        let op = self.graph.add_op(kind, operands, key, Layout::ENTRY);
        self.graph.ops[op].earliest = (kind != Kind::Entry).then_some(Layout::ENTRY);
        self.graph.result(op, 0)
    }

    fn input(&mut self, input: Input, goal: Goal) -> Arg {
        let (kind, operands, channel) = match input {
            Input::Uniform { buffer, word } => return Arg::Uniform { buffer, word },
            Input::Wave => return Arg::Special(Source::Wave),
            Input::Engine => return Arg::Special(Source::Engine),
            _ if self.inputs.contains_key(&input) => return Arg::Value(self.inputs[&input]),
            Input::Register { channel, .. } => (Kind::Entry, smallvec![], channel),
            Input::Lane => (Kind::LaneNumber, smallvec![], 0),
            Input::Attribute { index, channel } => {
                let row = Row::named(self.problem.target.generation(), "INTERP_LOAD_P0")
                    .expect("a chip with attributes can load them");
                (
                    Kind::Alu {
                        row,
                        slots: Slots::Vector,
                        clamp: false,
                        omod: 0,
                    },
                    smallvec![Arg::Special(Source::Parameter(index)).into()],
                    channel,
                )
            }
            _ => unreachable!("{input} is not an input of this family"),
        };
        let value = self.rootless(kind, operands, Key::new(goal.index()));
        self.graph.set_channel(value, channel);
        if let Input::Register { index, .. } = input {
            self.graph.values[value].register = Some(index);
        }
        self.inputs.insert(input, value);
        Arg::Value(value)
    }

    fn variable(&mut self, var: Var, block: BlockId) -> Option<Met> {
        let definition = self.problem.definitions[var]?;
        let home = Some(self.layout.home(definition))
            .filter(|&home| self.layout.dominates(home, block))?;
        let value = match (
            definition,
            self.graph.carried.iter().find(|carried| carried.var == var),
        ) {
            (Definition::Result(effect, lane), _) => {
                let op = self.effect(effect)?;
                self.graph.result(op, lane)
            }
            (_, Some(known)) => known.value,
            (Definition::Carried(id, _), None) => {
                let op = self.graph.add_op(
                    Kind::Entry,
                    smallvec![],
                    self.plan.spare_key(var.index()),
                    home,
                );
                let value = self.graph.result(op, 0);
                self.graph.carried.push(CarriedValue {
                    var,
                    value,
                    last: self.layout.cycles[&id].last,
                });
                self.unfed.push(var);
                value
            }
        };
        Some(Met {
            operand: Arg::Value(value).into(),
            earliest: home,
        })
    }

    fn instruction(
        &mut self,
        instruction: &Instruction,
        goal: Goal,
        block: BlockId,
    ) -> Option<OpId> {
        let Instruction {
            row, clamp, omod, ..
        } = *instruction;
        let slots = row.safe_slots(self.problem.target);
        let (mut operands, mut earliest) = (Operands::new(), Layout::ENTRY);
        for (n, &wanted) in instruction.operands.iter().enumerate() {
            if let (Slots::Interpolate(_), 2, [Choice::Input(Input::Attribute { index, .. })]) =
                (slots, n, self.problem.choices(wanted))
            {
                operands.push(Arg::Special(Source::Parameter(*index)).into());
                continue;
            }
            let met = self.demand(wanted, block)?;
            operands.push(if row.flags.contains(Flags::NEG) {
                without_sign(met.operand)
            } else {
                met.operand
            });
            earliest = earliest.max(met.earliest);
        }
        self.load_excess_constants(&mut operands, goal.index());
        let op = self.graph.add_op(
            Kind::Alu {
                row,
                slots,
                clamp,
                omod,
            },
            operands,
            Key::new(goal.index()),
            block,
        );
        self.graph.ops[op].earliest = Some(earliest);
        Some(op)
    }

    /// Moves into registers the constants that one group could not read.
    fn load_excess_constants(&mut self, operands: &mut Operands, salt: usize) {
        if operands.len() < 3 {
            return;
        }
        let (mut halves, mut literals) = (SmallVec::<[_; 2]>::new(), SmallVec::<[_; 4]>::new());
        for n in 0..operands.len() {
            let fits = match operands[n].arg {
                Arg::Uniform { buffer, word } => {
                    super::bundle::admit(&mut halves, (buffer, word / 2), 2)
                }
                Arg::Const(bits) => {
                    INLINE_CONSTANTS.contains(&bits)
                        || super::bundle::admit(&mut literals, bits, GROUP_LITERALS)
                }
                _ => true,
            };
            if !fits {
                let (old, key) = (operands[n].arg, self.plan.spare_key(8 * salt + n));
                let new = Arg::Value(self.rootless(mov(self.problem), smallvec![old.into()], key));
                operands
                    .iter_mut()
                    .filter(|operand| operand.arg == old)
                    .for_each(|operand| operand.arg = new);
            }
        }
    }
}

/// A negative constant as the negation of a positive one, which may be inline or share a literal.
fn without_sign(operand: Operand) -> Operand {
    match operand {
        Operand {
            arg: Arg::Const(bits),
            neg: false,
            abs: false,
        } if bits & SIGN != 0 && eval::canon(bits) == bits => Operand {
            arg: Arg::Const(bits ^ SIGN),
            neg: true,
            abs: false,
        },
        _ => operand,
    }
}
