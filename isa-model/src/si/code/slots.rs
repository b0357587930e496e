//! Where each result and operand of an instruction lies, which follows from its row and its fields.

use super::*;

fn span(home: Home, words: u8) -> Slot {
    Slot {
        home,
        kind: Kind::Word,
        words,
    }
}

impl Inst {
    pub fn results(&self) -> Slots {
        match self.row.access {
            Some(access) => self.memory_result(access).into_iter().collect(),
            None => self
                .row
                .results
                .iter()
                .enumerate()
                .map(|(n, &kind)| self.alu_result(n, kind))
                .collect(),
        }
    }

    pub fn operands(&self) -> Slots {
        match self.row.access {
            Some(access) => self.memory_operands(access),
            None if self.format == Format::Exp => {
                let is_enabled = |&n: &usize| {
                    self[Field::Channels]
                        & if self.has(Field::Compr) {
                            3 << (2 * n)
                        } else {
                            1 << n
                        }
                        != 0
                };
                (0..4)
                    .filter(is_enabled)
                    .map(|n| span(Home::Vector(SOURCES[n]), 1))
                    .collect()
            }
            None => {
                let mut fields = SOURCES.into_iter();
                self.row
                    .operands
                    .iter()
                    .map(|&kind| self.alu_operand(kind, &mut fields))
                    .collect()
            }
        }
    }

    fn destination(&self) -> Home {
        if self.format.is_vector_alu() {
            Home::Vector(Field::Dst)
        } else {
            Home::Code(Field::Dst)
        }
    }

    fn alu_result(&self, n: usize, kind: Kind) -> Slot {
        let home = match kind {
            Kind::Scc => Home::Fixed(Code::SCC),
            Kind::Exec => Home::Fixed(Code::EXEC),
            Kind::Mask if self.format != Format::Vop3 => Home::Fixed(Code::VCC),
            Kind::Mask if n > 0 => Home::Code(Field::Carry),
            Kind::Mask | Kind::Scalar => Home::Code(Field::Dst),
            _ => self.destination(),
        };
        Slot {
            home,
            kind,
            words: if kind == Kind::Mask {
                2
            } else {
                kind.terms() as u8
            },
        }
    }

    fn alu_operand(&self, kind: Kind, fields: &mut impl Iterator<Item = Field>) -> Slot {
        let mut next = || fields.next().expect("a row has three sources at most");
        let home = match kind {
            Kind::Scc => Home::Fixed(Code::SCC),
            Kind::Exec => Home::Fixed(Code::EXEC),
            Kind::M0 => Home::Fixed(Code::M0),
            Kind::Constant => Home::Fixed(Code::LITERAL),
            Kind::Lane => Home::Fixed(Code::ZERO),
            Kind::Vcc => Home::Fixed(Code::VCC),
            Kind::Mask if self.format != Format::Vop3 => Home::Fixed(Code::VCC),
            Kind::Tied | Kind::TiedPair => self.destination(),
            Kind::Signed | Kind::Unsigned => Home::Value(Field::Offset),
            Kind::Attribute => Home::Value(Field::Attribute),
            Kind::Vertex => Home::Value(next()),
            Kind::Scalar => Home::Code(next()),
            _ => match (next(), self.format) {
                (field, Format::Vintrp) | (field @ Field::Src1, Format::Vop2 | Format::Vopc) => {
                    Home::Vector(field)
                }
                (field, _) => Home::Code(field),
            },
        };
        Slot {
            home,
            kind,
            words: if matches!(kind, Kind::Mask | Kind::Vcc) {
                2
            } else {
                kind.terms() as u8
            },
        }
    }

    /// The access of a memory instruction, with the words that an image's mask gives it.
    pub fn access(&self) -> Option<Access> {
        let (access, channels) = (self.row.access?, self[Field::Channels].count_ones() as u8);
        Some(match (access.variant, access.operation) {
            (Variant::Image(Query::Gather, _), _) => Access { words: 4, ..access },
            (Variant::Image(..), Operation::Atomic { atomic, .. }) => {
                let words = (channels / atomic.operands() as u8).max(1);
                Access {
                    operation: Operation::Atomic { atomic, words },
                    words,
                    ..access
                }
            }
            (Variant::Image(..), _) => Access {
                words: channels.max(1),
                ..access
            },
            _ => access,
        })
    }

    fn memory_result(&self, declared: Access) -> Option<Slot> {
        let access = self.access().unwrap_or(declared);
        let words = match (access.operation, access.variant) {
            (Operation::Load(_), Variant::Twice { .. }) => 2 * access.words,
            (Operation::Load(_), _) => {
                access.words + u8::from(self.has(Field::Tfe) || self.has(Field::Lwe))
            }
            (Operation::Atomic { .. }, variant)
                if variant == Variant::Returning || self.has(Field::Glc) =>
            {
                access.words
            }
            _ => return None,
        };
        Some(span(
            if self.format == Format::Smrd {
                Home::Code(Field::Dst)
            } else {
                Home::Vector(Field::Dst)
            },
            words,
        ))
    }

    /// In the order in which they are written.
    fn memory_operands(&self, declared: Access) -> Slots {
        let access = self.access().unwrap_or(declared);
        let (data, address) = (
            span(Home::Vector(Field::Dst), access.data_words()),
            |words| span(Home::Vector(Field::Address), words),
        );
        let slots = match (self.format, access.variant) {
            (Format::Smrd, variant) => {
                let offset = span(
                    Home::Code(Field::Offset),
                    u8::from(!self.has(Field::Immediate)),
                );
                [
                    span(
                        Home::Scaled(Field::Base, 2),
                        if variant == Variant::Plain { 2 } else { 4 },
                    ),
                    offset,
                    span(data.home, 0),
                    span(data.home, 0),
                ]
            }
            (Format::Ds, variant) => {
                let parts = access.data_words() / access.words
                    * if matches!(variant, Variant::Twice { .. }) {
                        2
                    } else {
                        1
                    };
                let part = |n: u8| {
                    span(
                        Home::Vector(SOURCES[usize::from(n)]),
                        if n < parts { access.words } else { 0 },
                    )
                };
                let limit = Slot {
                    home: Home::Fixed(Code::M0),
                    kind: Kind::M0,
                    words: u8::from(variant != Variant::Swizzle),
                };
                [address(1), part(0), part(1), limit]
            }
            (_, Variant::Image(query, _)) => {
                let sampler = span(
                    Home::Scaled(Field::Sampler, 4),
                    if matches!(query, Query::Texel | Query::Size) {
                        0
                    } else {
                        4
                    },
                );
                let resource = span(
                    Home::Scaled(Field::Base, 4),
                    if self.has(Field::R128) { 4 } else { 8 },
                );
                [
                    data,
                    address(self[Field::AddressWords] as u8),
                    resource,
                    sampler,
                ]
            }
            _ => {
                let words = if self.has(Field::Addr64) {
                    2
                } else {
                    self[Field::Offen] + self[Field::Idxen]
                };
                [
                    data,
                    address(words as u8),
                    span(Home::Scaled(Field::Base, 4), 4),
                    span(Home::Code(Field::Src0), 1),
                ]
            }
        };
        slots.into_iter().filter(|slot| slot.words > 0).collect()
    }

    /// Every slot names registers that exist and are aligned, or a constant where one can stand.
    pub(crate) fn check_operands(&self) -> Result<(), String> {
        let (results, operands) = (self.results(), self.operands());
        let slots = results
            .iter()
            .map(|slot| (slot, false))
            .chain(operands.iter().map(|slot| (slot, true)));
        for (slot, is_read) in
            slots.filter(|(slot, _)| !matches!(slot.home, Home::Fixed(_) | Home::Value(_)))
        {
            let (code, words) = (self.code(slot), u16::from(slot.words));
            let takes_constants =
                is_read && self.format != Format::Smrd && matches!(slot.home, Home::Code(_));
            let is_valid = match code.0 {
                256.. => code.0 + words <= 512 && slot.kind != Kind::Mask,
                ..SCALARS => {
                    code.0 + words <= SCALARS && code.0 % words.next_power_of_two().min(4) == 0
                }
                106 | 126 => words <= 2,
                107 | 124 | 127 => words == 1,
                255 => takes_constants && self.has_literal(),
                251..=253 => takes_constants,
                _ => takes_constants && code.constant(false).is_some(),
            };
            if !is_valid {
                return Err(format!(
                    "{} has an operand of {words} words with the code {}, which is not valid",
                    self.row.name, code.0
                ));
            }
        }
        Ok(())
    }
}
