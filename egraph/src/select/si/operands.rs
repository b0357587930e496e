//! Where an instruction's operands can come from. A vector instruction reads one scalar register or literal at most,
//! and a scalar one takes one literal, so each match yields a choice for each operand that could be that one.

use super::tiles::Tile;
use super::{Bank, Choice, Goal, Instruction, Selector, Want, Work};
use egg::Id;
use itertools::Itertools;
use radsat_ir::{Input, Op};
use radsat_isa::si::code::Code;
use radsat_isa::si::format::Format;
use radsat_isa::si::table::{Kind, Row};
use smallvec::SmallVec;

/// An operand's kind, and the class of each of its words.
type Operand<'a> = (Kind, &'a [Id]);

/// The one operand that takes the constant bus, or a scalar instruction's literal.
#[derive(Clone, Copy, PartialEq)]
enum Bus<'a> {
    None,
    Scalar(&'a [Id]),
    Literal(&'a [Id]),
}

fn is_ordinary(kind: Kind) -> bool {
    matches!(kind, Kind::Word | Kind::Float | Kind::Pair | Kind::Double)
}

impl Selector<'_, '_> {
    fn constants(&self, classes: &[Id]) -> Option<SmallVec<[u32; 2]>> {
        classes.iter().map(|&id| self.constant(id)).collect()
    }

    fn is_inline(&self, classes: &[Id]) -> bool {
        self.constants(classes)
            .is_some_and(|words| Code::inline(&words).is_some())
    }

    pub(super) fn variants(&mut self, tile: &Tile, mut classes: &[Id]) -> Vec<Choice> {
        let Work::Alu { row, .. } = tile.work else {
            unreachable!("a tile is of an ALU row")
        };
        let operands: Vec<Operand> = tile
            .kinds
            .iter()
            .map(|&kind| {
                (
                    kind,
                    classes
                        .split_off(..kind.terms())
                        .expect("a class for each word"),
                )
            })
            .collect();
        let bus_uses = self.bus_uses(tile, row, &operands);
        let variant = |bus| {
            let goals = operands
                .iter()
                .enumerate()
                .map(|(n, &operand)| self.operand(row, n, operand, bus));
            let operands = goals.flatten_ok().collect::<Result<_, ()>>().ok()?;
            Some(Choice::Si(Instruction {
                work: tile.work,
                operands,
                result: tile.result,
            }))
        };
        bus_uses.into_iter().filter_map(variant).collect()
    }

    fn bus_uses<'c>(&self, tile: &Tile, row: &Row, operands: &[Operand<'c>]) -> Vec<Bus<'c>> {
        let is_open = |operand: &&Operand| is_ordinary(operand.0) && !self.is_inline(operand.1);
        let open = operands
            .iter()
            .filter(is_open)
            .map(|operand| operand.1)
            .unique();
        let is_literal = |classes: &[Id]| classes.len() == 1 && self.constant(classes[0]).is_some();
        if row.format.is_scalar_alu() {
            let literals = open
                .filter(|classes| is_literal(classes))
                .map(Bus::Literal)
                .collect_vec();
            return if literals.is_empty() {
                vec![Bus::None]
            } else {
                literals
            };
        }
        let is_bus_taken = operands.iter().any(|operand| {
            matches!(
                operand.0,
                Kind::Mask | Kind::Vcc | Kind::Constant | Kind::M0
            )
        });
        let is_short = row.format != Format::Vop3
            && matches!(
                tile.work,
                Work::Alu {
                    clamp: false,
                    omod: 0,
                    ..
                }
            );
        // A literal is the first source of a 32-bit encoding, whose second is a vector register.
        let can_lead = |classes: &[Id]| match operands {
            [_] => true,
            [first, second, ..] if first.1 == classes => self.constants(second.1).is_none(),
            [first, ..] => self.constants(first.1).is_none() && row.mirror().is_some(),
            [] => false,
        };
        let mut bus_uses = vec![Bus::None];
        for classes in open.filter(|classes| {
            !is_bus_taken && classes.iter().all(|&id| self.uniformity.is_scalar(id))
        }) {
            bus_uses.push(Bus::Scalar(classes));
            bus_uses.extend(
                (is_literal(classes) && is_short && can_lead(classes))
                    .then_some(Bus::Literal(classes)),
            );
        }
        bus_uses.reverse();
        bus_uses
    }

    /// The goals of one operand's words, if it can be had.
    fn operand(
        &mut self,
        row: &Row,
        place: usize,
        (kind, classes): Operand,
        bus: Bus,
    ) -> Result<SmallVec<[Goal; 2]>, ()> {
        let (id, constants) = (classes[0], self.constants(classes));
        let input = self.view[id].nodes.iter().find_map(|node| {
            if let Op::Input(input) = node.op {
                Some(input)
            } else {
                None
            }
        });
        let is_vector_only = row.format == Format::Vintrp
            || row.long_opcode().is_none() && row.format == Format::Vop2 && place > 0;
        let is_immediate = match kind {
            Kind::Constant => !self.is_inline(classes),
            Kind::Vertex | Kind::M0 => true,
            _ => {
                is_ordinary(kind)
                    && (self.is_inline(classes) && !is_vector_only || bus == Bus::Literal(classes))
            }
        };
        if let Some(words) = constants.filter(|_| is_immediate) {
            return Ok(words
                .into_iter()
                .map(|bits| self.want(Want::Immediate(bits)))
                .collect());
        }
        let bank = match (kind, input) {
            (Kind::Lane, Some(input @ Input::Lane))
            | (Kind::Attribute, Some(input @ Input::Attribute { .. })) => {
                return Ok([self.want(Want::Implicit(input))][..].into());
            }
            (Kind::Lane | Kind::Attribute | Kind::Constant | Kind::Vertex, _) => return Err(()),
            (Kind::Mask, _) if row.format.is_vector_alu() && self.constant(id).is_some() => {
                return Err(());
            }
            (Kind::Mask | Kind::Vcc, _) => Bank::Mask,
            (Kind::Scc, _) => Bank::Scc,
            _ if kind == Kind::M0 || row.format.is_scalar_alu() || bus == Bus::Scalar(classes) => {
                Bank::Scalar
            }
            _ => Bank::Vector,
        };
        if !classes.iter().all(|&id| self.can_hold(id, bank)) {
            return Err(());
        }
        // The encoding with a scalar destination has no abs, and one with a literal has no modifiers at all.
        let is_modifiable =
            kind.takes_modifiers() && row.results.len() == 1 && !matches!(bus, Bus::Literal(_));
        let goal = |(n, &id): (usize, &Id)| {
            if is_modifiable && n + 1 == classes.len() {
                self.modifiable(id, bank, true)
            } else {
                self.goal(id, bank)
            }
        };
        Ok(classes.iter().enumerate().map(goal).collect())
    }
}
