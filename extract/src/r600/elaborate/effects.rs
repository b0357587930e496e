//! Gives each effect its instruction: a kill its compare, an atomic its form.

use super::*;
use radsat_isa::r600::effects::always_returns;

impl<'a> Elaborator<'_, 'a> {
    /// A kill or a predicate, which stays in its block.
    pub(super) fn condition(&mut self, goal: Goal, block: BlockId) -> Option<OpId> {
        let op = self.first_working(goal, |this, n| match &this.problem.choices(goal)[n] {
            Choice::R600(instruction) => this.instruction(instruction, goal, block),
            _ => None,
        })?;
        self.graph.ops[op].earliest = None;
        Some(op)
    }

    pub(super) fn effect(&mut self, effect: &'a Effect) -> Option<OpId> {
        if self.effects[effect.id].is_none() {
            let (block, goals) = (
                self.layout.homes[&effect.id],
                &self.problem.operands[effect.id],
            );
            let op = if effect.action == Action::Kill {
                self.condition(goals[0]?, block)?
            } else {
                let operand = |goal: &Option<Goal>| {
                    goal.map_or(Some(Arg::Undef.into()), |goal| {
                        Some(self.demand(goal, block)?.operand)
                    })
                };
                let operands = goals.iter().map(operand).collect::<Option<Operands>>()?;
                let (kind, operands) = self.effect_form(effect, operands);
                self.graph.add_op(
                    kind,
                    operands,
                    self.plan.spare_key(17 * effect.id.index()),
                    block,
                )
            };
            self.graph.ops[op].effect = Some(effect);
            self.effects[effect.id] = Some(op);
        }
        self.effects[effect.id]
    }

    /// An effect's instruction, in the form without a result where it has one.
    fn effect_form(&mut self, effect: &Effect, mut operands: Operands) -> (Kind, Operands) {
        let local = |kind| {
            Kind::Lds(
                LdsRow::find(kind, matches!(kind, LdsKind::Read { .. }))
                    .expect("local memory has every access"),
            )
        };
        let access = effect.action.access();
        if let Some(access) = access.filter(|access| access.space == Space::Local) {
            self.load_excess_constants(&mut operands, effect.id.index());
            return match effect.action {
                Action::Atomic(_, atomic) => (local(LdsKind::Atomic(atomic)), operands),
                Action::Store(_) => (local(LdsKind::Write(access.width)), operands),
                _ => (
                    local(LdsKind::Read {
                        width: access.width,
                        signed: false,
                    }),
                    operands,
                ),
            };
        }
        let kind = match (effect.action, access) {
            (Action::Barrier, _) => Kind::Barrier,
            (Action::Fence, _) => Kind::Fence,
            (Action::Export { .. }, _) => Kind::Export,
            (Action::Stream { .. }, _) => Kind::Write { returns: false },
            (action, Some(access)) if uses_return_buffer(action) || !action.only_reads() => {
                let data: Operands = operands.drain(access.space.address_words()..).collect();
                operands.resize(8, Arg::Undef.into());
                let channels = if let Action::Atomic(_, atomic) = action {
                    atomic_channels(atomic, self.problem.target.generation())
                } else {
                    &[0, 1, 2, 3]
                };
                channels
                    .iter()
                    .zip(data)
                    .for_each(|(&channel, operand)| operands[4 + usize::from(channel)] = operand);
                Kind::Write { returns: false }
            }
            _ => {
                let chosen =
                    |goal: Goal| &self.problem.choices(goal)[usize::from(self.plan.cover[goal])];
                let address = self.problem.operands[effect.id]
                    .first()
                    .copied()
                    .flatten()
                    .map(chosen);
                Kind::Fetch {
                    offset: if let Some(&Choice::Offset(_, offset)) = address {
                        offset
                    } else {
                        0
                    },
                }
            }
        };
        (kind, operands)
    }

    /// Gives an atomic its returning form if the cover uses the old value.
    pub(super) fn choose_return(&mut self, op: OpId) -> Option<()> {
        let crate::r600::graph::Op {
            kind,
            results,
            effect,
            key,
            block,
            ..
        } = self.graph.ops[op];
        let is_unused = results == [None; 4] && !effect?.action.only_reads();
        match kind {
            _ if is_unused && !always_returns(effect?.action) => {}
            Kind::Lds(row) if !row.returns() => {
                let Action::Atomic(_, atomic) = effect?.action else {
                    unreachable!("a store has no result")
                };
                self.graph.ops[op].kind = Kind::Lds(LdsRow::find(LdsKind::Atomic(atomic), true)?);
            }
            Kind::Write { .. } => {
                let slot = self
                    .demand(self.problem.selection.return_slot?, block)?
                    .operand;
                let write = &mut self.graph.ops[op];
                (
                    write.kind,
                    write.results,
                    write.operands[4 + usize::from(RETURN_SLOT_CHANNEL)],
                ) = (Kind::Write { returns: true }, [None; 4], slot);
                self.roots.push(op);
                if !is_unused {
                    let collect = self
                        .graph
                        .add_op(Kind::Collect, smallvec![slot], key, block);
                    results
                        .iter()
                        .flatten()
                        .for_each(|&value| self.graph.values[value].op = collect);
                    (
                        self.graph.ops[collect].results,
                        self.graph.ops[collect].effect,
                    ) = (results, effect);
                    self.roots.push(collect);
                }
            }
            _ => {}
        }
        Some(())
    }
}
