//! Makes an operation for each choice that a cover needs.

use super::Problem;
use super::flow::Flow;
use super::graph::{Arg, Graph, Kind, OpId, Operand, Operands};
use crate::layout::{BlockId, Branch, Layout};
use crate::meet::{Meet, Met, Progress};
use crate::plan::Cover;
use crate::problem::Definition;
use radsat_egraph::si::{Bank, Instruction, Work};
use radsat_egraph::{Choice, Goal, Obstacle};
use radsat_ir::launch::Symbol;
use radsat_ir::program::{Effect, StmtId};
use radsat_ir::{IndexVec, Input, Var};
use radsat_isa::si::Chip;
use radsat_isa::si::code::Code;
use radsat_isa::si::table::{self, Flags, Row};
use rustc_hash::FxHashMap;
use smallvec::smallvec;

struct Elaborator<'p, 'a> {
    problem: &'p Problem<'a>,
    layout: &'p Layout<'a>,
    flow: &'p Flow,
    cover: &'p mut Cover,
    progress: Progress<Operand>,
    graph: Graph<'a>,
    made: FxHashMap<(Work, Operands, BlockId), OpId>,
    effects: IndexVec<StmtId, Option<OpId>>,
    inputs: FxHashMap<Input, OpId>,
    carried: FxHashMap<Var, OpId>,
    /// The carried variables whose values are still to be demanded.
    unfed: Vec<Var>,
}

pub fn elaborate<'a>(
    problem: &Problem<'a>,
    layout: &Layout<'a>,
    flow: &Flow,
    cover: &mut Cover,
) -> Option<Graph<'a>> {
    let (progress, effects) = (
        Progress::new(cover.len()),
        IndexVec::filled(None, problem.operands.len()),
    );
    let (graph, made, inputs, carried, unfed) = Default::default();
    let mut this = Elaborator {
        problem,
        layout,
        flow,
        cover,
        progress,
        graph,
        made,
        effects,
        inputs,
        carried,
        unfed,
    };
    this.statements()?;
    for (id, op) in this
        .effects
        .entries()
        .filter_map(|(id, op)| Some((id, (*op)?)))
    {
        this.graph.ops[op].after.extend(
            problem.follows[id]
                .iter()
                .filter_map(|&earlier| this.effects[earlier]),
        );
    }
    Some(this.graph)
}

impl<'p, 'a> Meet<'p, 'a> for Elaborator<'p, 'a> {
    type Operand = Operand;
    type Target = &'static Chip;

    fn context(&self) -> (&'p Problem<'a>, &'p Layout<'a>) {
        (self.problem, self.layout)
    }

    fn progress(&mut self) -> &mut Progress<Operand> {
        &mut self.progress
    }

    fn cover(&mut self) -> &mut Cover {
        self.cover
    }

    /// Later trips of a loop overwrite the bits of the lanes that have left it, so a mask is made again after the loop.
    fn serves(&self, goal: Goal, met: Met<Operand>, block: BlockId) -> bool {
        self.problem.selection.banks[goal] != Bank::Mask
            || self.flow.reunion(met.earliest, block).is_none()
    }

    fn realise(&mut self, goal: Goal, n: usize, block: BlockId) -> Option<Met<Operand>> {
        let anywhere = |operand| Met {
            operand,
            earliest: Layout::ENTRY,
        };
        let met = match self.problem.choices(goal)[n] {
            Choice::Const(bits) => anywhere(Arg::Const(bits).into()),
            Choice::Input(input) => anywhere(self.input(input)?),
            Choice::Var(var) => self.variable(var, self.problem.selection.banks[goal], block)?,
            Choice::Same(other) => self.demand(other, block)?,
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
            Choice::Si(ref instruction) => {
                self.instruction(instruction, self.problem.selection.banks[goal], block)?
            }
            Choice::Merge { test, arms } => self.merge(goal, test, arms, block)?,
            Choice::Offset(..) | Choice::R600(_) => {
                unreachable!("the choice is of the other family")
            }
        };
        if let Some(op) = met.operand.value().map(|value| self.graph.values[value].op) {
            self.graph.ops[op].rank = self.graph.ops[op]
                .rank
                .min(self.problem.selection.ranks[goal]);
        }
        Some(met)
    }

    fn join(&mut self, goal: Goal, arms: [Goal; 2], branch: &Branch) -> Option<Operand> {
        let feeds = smallvec![
            self.feed(arms[0], branch.arms[0])?,
            self.feed(arms[1], branch.arms[1])?
        ];
        let merge = self.graph.pin(
            Kind::Merge(None),
            feeds,
            [self.problem.selection.banks[goal]],
            branch.join,
        );
        Some(self.graph.result(merge, 0))
    }
}

impl<'a> Elaborator<'_, 'a> {
    fn statements(&mut self) -> Option<()> {
        for (id, block) in self.layout.blocks.entries() {
            for effect in block.effects.iter().filter(|effect| !effect.is_removable()) {
                let op = self
                    .problem
                    .attempt(Obstacle::Statement(effect.id), self.effect(effect))?;
                self.graph.roots.push(op);
            }
            if let Some(test) = block.end.test() {
                let condition = self
                    .problem
                    .attempt(Obstacle::Test(test), self.demand(test, id))?
                    .operand;
                let op = self.graph.pin(Kind::Test, smallvec![condition], [], id);
                self.graph.roots.push(op);
            }
        }
        while let Some(var) = self.unfed.pop() {
            let Some(Definition::Carried(id, [first, next])) = self.problem.definitions[var] else {
                unreachable!("it is carried")
            };
            let cycle = self.layout.cycles[&id];
            let feeds = [
                self.feed(first, cycle.before),
                self.feed(next, cycle.update),
            ];
            self.graph.ops[self.carried[&var]].operands = self
                .problem
                .attempt(Obstacle::Statement(id), feeds.into_iter().collect())?;
        }
        Some(())
    }

    fn feed(&mut self, goal: Goal, block: BlockId) -> Option<Operand> {
        let source = self.demand(goal, block)?.operand;
        // A constant goes straight into the merged register, in the arm that wants it.
        let is_move = |work: &Kind| matches!(work, Kind::Chosen(Work::Alu { row, .. }) if row.name.ends_with("_mov_b32"));
        let mover = source
            .value()
            .map(|value| self.graph.producer(value))
            .filter(|op| is_move(&op.kind) && op.reads().next().is_none());
        let op = self.graph.pin(
            Kind::Feed,
            smallvec![mover.map_or(source, |op| op.operands[0])],
            [self.problem.selection.banks[goal]],
            block,
        );
        Some(self.graph.result(op, 0))
    }

    fn input(&mut self, input: Input) -> Option<Operand> {
        let (key, word) = match input.storage().0 {
            Input::Attribute { index, channel } => {
                return Some(Arg::Const(4 * u32::from(index) + u32::from(channel)).into());
            }
            Input::Lane => return Some(Arg::Const(0).into()),
            Input::Symbol(Symbol::TableHigh) => (Input::Symbol(Symbol::TableLow), 1),
            plain => (plain, 0),
        };
        if !self.inputs.contains_key(&key) {
            let op = self.new_input(key)?;
            self.inputs.insert(key, op);
        }
        Some(self.graph.result(self.inputs[&key], word))
    }

    fn new_input(&mut self, input: Input) -> Option<OpId> {
        Some(match input {
            Input::Scalar(n) => self.graph.pin(
                Kind::Input(Code(n.into())),
                smallvec![],
                [Bank::Scalar],
                Layout::ENTRY,
            ),
            Input::Vector(n) => self.graph.pin(
                Kind::Input(Code::vector(n.into())),
                smallvec![],
                [Bank::Vector],
                Layout::ENTRY,
            ),
            Input::Symbol(Symbol::TableLow) => {
                self.graph
                    .add(Kind::Table, smallvec![], [Bank::Scalar; 2], Layout::ENTRY)
            }
            Input::Symbol(symbol) => self.graph.add(
                Kind::Linked(symbol),
                smallvec![],
                [Bank::Scalar],
                Layout::ENTRY,
            ),
            Input::Uniform { buffer: 0, word } => {
                let first = self.problem.function.signature.launch.argument_pointer?;
                let pointer = smallvec![
                    self.input(Input::Scalar(first))?,
                    self.input(Input::Scalar(first + 1))?
                ];
                let work = Work::Scalar {
                    origin: None,
                    offset: 4 * u32::from(word),
                };
                self.graph
                    .add(Kind::Chosen(work), pointer, [Bank::Scalar], Layout::ENTRY)
            }
            _ => return None,
        })
    }

    fn variable(&mut self, var: Var, bank: Bank, block: BlockId) -> Option<Met<Operand>> {
        let definition = self.problem.definitions[var]?;
        let home = Some(self.layout.home(definition))
            .filter(|&home| self.layout.dominates(home, block))?;
        let (op, word) = match definition {
            Definition::Result(effect, word) => (self.effect(effect)?, word),
            Definition::Carried(..) => {
                let new = || {
                    self.unfed.push(var);
                    self.graph
                        .pin(Kind::Merge(Some(var)), smallvec![], [bank], home)
                };
                (*self.carried.entry(var).or_insert_with(new), 0)
            }
        };
        let (op, word) = if self.graph.values[self.graph.ops[op].results[word]].bank == bank {
            (op, word)
        } else {
            // Each lane must keep what the first lane had on its own last trip of a loop.
            let copy = Kind::Chosen(Work::Alu {
                row: Row::named("v_mov_b32"),
                clamp: false,
                omod: 0,
            });
            (
                self.graph
                    .pin(copy, smallvec![self.graph.result(op, word)], [bank], home),
                0,
            )
        };
        Some(Met {
            operand: self.graph.result(op, word),
            earliest: self.graph.ops[op].earliest,
        })
    }

    fn operands(&mut self, instruction: &Instruction, block: BlockId) -> Option<Operands> {
        instruction
            .operands
            .iter()
            .map(|&goal| Some(self.demand(goal, block)?.operand))
            .collect()
    }

    fn effect(&mut self, effect: &'a Effect) -> Option<OpId> {
        if self.effects[effect.id].is_none() {
            let (home, goal) = (
                self.layout.homes[&effect.id],
                self.problem.operands[effect.id][0]?,
            );
            let (work, operands) =
                self.first_working(goal, |this, n| match &this.problem.choices(goal)[n] {
                    Choice::Si(instruction) => {
                        Some((instruction.work, this.operands(instruction, home)?))
                    }
                    _ => None,
                })?;
            let is_scalar = matches!(work, Work::Scalar { .. })
                || effect.action == radsat_ir::effect::Action::FirstLane;
            let banks = effect.results.iter().map(|_| {
                if is_scalar {
                    Bank::Scalar
                } else {
                    Bank::Vector
                }
            });
            // A loop's head runs at least once, so what it reads of constant memory can be read before the loop.
            let earliest = if effect.is_movable() {
                self.graph.earliest(&operands).max(self.flow[home].floor)
            } else {
                home
            };
            let op = self.graph.pin(Kind::Chosen(work), operands, banks, home);
            (self.graph.ops[op].effect, self.graph.ops[op].earliest) = (Some(effect), earliest);
            self.effects[effect.id] = Some(op);
        }
        self.effects[effect.id]
    }

    fn instruction(
        &mut self,
        instruction: &Instruction,
        bank: Bank,
        block: BlockId,
    ) -> Option<Met<Operand>> {
        let Work::Alu { row, .. } = instruction.work else {
            unreachable!("a value is computed by an ALU row")
        };
        let operands = self.operands(instruction, block)?;
        let earliest = self.graph.earliest(&operands);
        let earliest = self
            .flow
            .reunion(earliest, block)
            .filter(|_| bank == Bank::Mask)
            .unwrap_or(earliest);
        let new = || {
            self.graph.add(
                Kind::Chosen(instruction.work),
                operands.clone(),
                result_banks(row),
                earliest,
            )
        };
        let op = *self
            .made
            .entry((instruction.work, operands.clone(), earliest))
            .or_insert_with(new);
        Some(Met {
            operand: self.graph.result(op, instruction.result.into()),
            earliest,
        })
    }
}

/// The bank of each value that a row gives. Selection uses the bitwise rows of two words only on lane masks.
fn result_banks(row: &Row) -> impl Iterator<Item = Bank> {
    row.results.iter().flat_map(|&kind| match kind {
        table::Kind::Scc => vec![Bank::Scc],
        table::Kind::Mask => vec![Bank::Mask],
        _ if row.flags.contains(Flags::BITWISE) => vec![Bank::Mask],
        _ if kind == table::Kind::Scalar || row.format.is_scalar_alu() => {
            vec![Bank::Scalar; kind.terms()]
        }
        _ => vec![Bank::Vector; kind.terms()],
    })
}
