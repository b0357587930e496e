//! Loads, stores and atomics: that an instruction's address, which it adds up from several parts, is the source's.

use super::{Fault, Held, Lifter, require};
use radsat_ir::effect::{Atomic, Width};
use radsat_ir::program::Effect;
use radsat_ir::transfer::{Format as Conversion, Hints, Image, Operation, Query, Route, Transfer};
use radsat_ir::{Domain, Input, Op, Prim, Term, Var};
use radsat_isa::si::code::{Code, Field, Inst};
use radsat_isa::si::format::Format;
use radsat_isa::si::memory::{Access, MAX_UNWRAPPED, UNBOUNDED, Variant};

/// A class and a constant, whose sum is some value. With no class it is the constant alone.
type Sum = (Option<Term>, u32);

fn transfer(effect: &Effect) -> Result<Transfer, Fault> {
    effect
        .action
        .transfer()
        .ok_or_else(|| format!("the source has {:?} here", effect.action))
}

impl Lifter<'_> {
    pub(super) fn access(&mut self, inst: &Inst, effects: &[&Effect]) -> Result<(), Fault> {
        let access = inst.access().filter(|access| {
            !matches!(
                access.variant,
                Variant::SignExtending | Variant::Twice { .. } | Variant::Swizzle
            )
        });
        let access = access.ok_or("it is not the source's access")?;
        require(
            ![Field::Gds, Field::Lds, Field::Tfe, Field::Lwe, Field::R128]
                .iter()
                .any(|&field| inst.has(field)),
            "it has an option that is not modelled",
        )?;
        let words = match effects {
            [] => return self.arguments(inst, access),
            [first, ..]
                if inst.format == Format::Smrd || transfer(first)?.route == Route::Uniform =>
            {
                self.wide_load(inst, access, effects)?
            }
            [effect] => self.single(inst, access, effect)?,
            _ => return Err("only loads of constant memory can be merged".into()),
        };
        for slot in inst.results() {
            for (n, code) in inst.registers(&slot).map(Code).enumerate() {
                self.fill(
                    code,
                    words.iter().filter(|word| word.0 == n).map(|word| word.1),
                );
            }
        }
        Ok(())
    }

    /// Puts a loaded word in its register. Where the source loads that word several times, the one load has been shown to
    /// be allowed in the place of each, so their variables are all equal.
    fn fill(&mut self, code: Code, mut vars: impl Iterator<Item = Var>) {
        let Some(held) = vars.next() else {
            return self.registers.set(code, Held::Junk);
        };
        vars.for_each(|var| self.source.refiner.pair(var, held));
        self.bind(code, held);
    }

    /// The ways in which the replay lets a class be written as a sum.
    fn sums(&self, class: Term) -> Vec<Sum> {
        let closure = &self.source.replay.closure;
        let constant = |class: Term| {
            closure.own_members(class).find_map(|(node, _)| {
                if let Op::Const(bits) = node.op {
                    Some(bits)
                } else {
                    None
                }
            })
        };
        let mut sums: Vec<Sum> = closure
            .family(class)
            .iter()
            .map(|&(member, _)| constant(member).map_or((Some(member), 0), |bits| (None, bits)))
            .collect();
        for (node, _) in closure
            .members(class)
            .filter(|(node, _)| matches!(node.op, Op::Prim(Prim::Add, _)))
        {
            sums.extend([[0, 1], [1, 0]].into_iter().filter_map(|[base, offset]| {
                Some((Some(node.args[base]), constant(node.args[offset])?))
            }));
        }
        sums
    }

    /// What a register and an immediate add up to, in terms of the classes that a source's offset is built on.
    fn origins(&mut self, class: Term, register: Option<Term>, immediate: u32) -> Vec<Sum> {
        let Some(register) = register.filter(|&term| self.source.constant_value(term).is_none())
        else {
            return vec![(
                None,
                immediate.wrapping_add(
                    register
                        .and_then(|term| self.source.constant_value(term))
                        .unwrap_or(0),
                ),
            )];
        };
        let bases: Vec<Term> = self
            .sums(class)
            .into_iter()
            .filter_map(|sum| sum.0)
            .collect();
        let bases: Vec<Term> = bases
            .into_iter()
            .filter(|&base| self.source.allows(base, register))
            .collect();
        bases
            .into_iter()
            .flat_map(|base| self.sums(base))
            .map(|(base, offset)| (base, offset.wrapping_add(immediate)))
            .collect()
    }

    /// How many bytes above the instruction's offset a source's is.
    fn distance(&self, class: Term, origins: &[Sum]) -> Option<i32> {
        let sums = self.sums(class);
        itertools::iproduct!(&sums, origins)
            .find(|(own, origin)| own.0 == origin.0)
            .map(|(own, origin)| own.1.wrapping_sub(origin.1) as i32)
    }

    fn expect_offset(
        &mut self,
        class: Term,
        register: Option<Term>,
        immediate: u32,
    ) -> Result<(), Fault> {
        let origins = self.origins(class, register, immediate);
        require(
            self.distance(class, &origins) == Some(0),
            "its offset was not shown to be the source's",
        )
    }

    fn scalar_offset(&mut self, inst: &Inst) -> (Option<Term>, u32) {
        if inst.has(Field::Immediate) {
            (None, 4 * inst[Field::Offset])
        } else {
            (self.field(inst, Field::Offset).pop(), 0)
        }
    }

    /// A load of a kernel's arguments, which are inputs to the source.
    fn arguments(&mut self, inst: &Inst, access: Access) -> Result<(), Fault> {
        let launch = self.source.function.signature.launch;
        let pointer = launch.argument_pointer.map(|first| {
            vec![
                self.input(Input::Scalar(first)),
                self.input(Input::Scalar(first + 1)),
            ]
        });
        require(
            Some(self.field(inst, Field::Base)) == pointer,
            "the source has no statement for this",
        )?;
        let (register, immediate) = self.scalar_offset(inst);
        let start = register
            .map_or(Some(immediate), |term| self.source.constant_value(term))
            .filter(|start| start % 4 == 0)
            .ok_or("its offset is not a constant")?;
        let is_wanted = |word: u32| {
            u16::try_from(word).is_ok_and(|word| {
                self.inputs
                    .contains_key(&Input::Uniform { buffer: 0, word })
            })
        };
        let last = start / 4 + u32::from(access.words) - 1;
        require(
            last < (launch.argument_bytes / 4).min(1 << 16) || is_wanted(last),
            "it reads past the arguments",
        )?;
        for n in 0..access.words {
            let term = self.input(Input::Uniform {
                buffer: 0,
                word: (start / 4) as u16 + u16::from(n),
            });
            self.registers.set(
                inst.code(&inst.results()[0]).plus(n.into()),
                Held::Word(term),
            );
        }
        Ok(())
    }

    /// A load that serves several of the source's. Returns the variable of each word that it binds.
    fn wide_load(
        &mut self,
        inst: &Inst,
        access: Access,
        effects: &[&Effect],
    ) -> Result<Vec<(usize, Var)>, Fault> {
        let (base, route) = (self.field(inst, Field::Base), transfer(effects[0])?.route);
        let (register, immediate) = if inst.format == Format::Smrd {
            self.scalar_offset(inst)
        } else {
            self.plain_vector_offset(inst, access)?
        };
        require(
            matches!(route, Route::Global | Route::Uniform) && base.len() + 1 == route.operands(),
            "it is not the source's access",
        )?;
        let (origins, mut words) = (
            self.origins(effects[0].args[base.len()], register, immediate),
            Vec::new(),
        );
        for effect in effects {
            let own = transfer(effect)?;
            let is_plain = own.route == route
                && own.operation == access.operation
                && own.only_reads()
                && !own.hints.contains(Hints::SWIZZLED);
            require(
                is_plain && (inst.format != Format::Smrd || self.suits_scalar_cache(effect, own)),
                "it is not the source's access",
            )?;
            self.expect_all(&effect.args[..base.len()], &base, "the base")?;
            let distance = self
                .distance(effect.args[base.len()], &origins)
                .filter(|&bytes| bytes >= 0 && bytes % 4 == 0);
            words.extend(
                (distance.ok_or("its offset was not shown to be the source's")? as usize / 4..)
                    .zip(effect.results.iter().copied()),
            );
            self.program[self.at][Field::Writable] |= u32::from(!own.is_pure());
        }
        let reaches = |lifter: &Self, test: &dyn Fn(i32, i32) -> bool| {
            lifter
                .neighbours(effects[0], &origins)
                .any(|(start, end)| test(start, end))
        };
        let (is_served, size) = (
            |n: usize| words.iter().any(|word| word.0 == n),
            usize::from(access.words),
        );
        let is_inside = (is_served(0) || reaches(self, &|start, _| start <= 0))
            && (is_served(size - 1) || reaches(self, &|_, end| end >= 4 * size as i32));
        require(is_inside, "it reads beyond what the source does").map(|()| words)
    }

    /// The bytes that the source loads through the same base and under the same conditions, from an instruction's offset.
    fn neighbours(&self, like: &Effect, origins: &[Sum]) -> impl Iterator<Item = (i32, i32)> {
        let (closure, ledger, last) = (
            &self.source.replay.closure,
            &self.source.ledger,
            like.args.len() - 1,
        );
        let is_same = move |a: Term, b: Term| {
            closure
                .family(a)
                .iter()
                .any(|own| closure.family(b).iter().any(|other| own.0 == other.0))
        };
        let is_alike = move |other: &&Effect| {
            let kinds = [like, other].map(|effect| {
                effect
                    .action
                    .transfer()
                    .map(|transfer| (transfer.route, transfer.operation))
            });
            kinds[0] == kinds[1]
                && (0..last).all(|n| is_same(like.args[n], other.args[n]))
                && ledger.runs_with(other.id, like.id)
        };
        let extent = move |other: &Effect| {
            self.distance(other.args[last], origins)
                .map(|start| (start, start.saturating_add(4 * other.results.len() as i32)))
        };
        self.source
            .function
            .effects()
            .filter(is_alike)
            .filter_map(extent)
    }

    /// The scalar cache is not coherent, so nothing may have written what is read through it.
    fn suits_scalar_cache(&self, effect: &Effect, own: Transfer) -> bool {
        let is_kernel =
            self.source.function.signature.launch.entry == radsat_ir::launch::Entry::Kernel;
        let is_write = |other: &Effect| {
            !other.action.only_reads()
                && other
                    .action
                    .transfer()
                    .is_none_or(|other| other.may_alias(own))
        };
        let is_untouched = || {
            is_kernel
                && !self.source.ledger.is_in_loop(effect.id)
                && !self
                    .source
                    .function
                    .effects()
                    .take_while(|other| other.id != effect.id)
                    .any(is_write)
        };
        !effect.volatile
            && !own.hints.contains(Hints::COHERENT)
            && (own.is_pure() || is_untouched())
    }

    fn plain_vector_offset(
        &mut self,
        inst: &Inst,
        access: Access,
    ) -> Result<(Option<Term>, u32), Fault> {
        let is_plain = inst.format == Format::Mubuf
            && access.variant == Variant::Plain
            && !inst.has(Field::Idxen)
            && !inst.has(Field::Addr64);
        require(
            is_plain && inst[Field::Src0] == Code::ZERO.0.into(),
            "it is not the source's access",
        )?;
        Ok((self.field(inst, Field::Address).pop(), inst[Field::Offset]))
    }

    fn single(
        &mut self,
        inst: &Inst,
        access: Access,
        effect: &Effect,
    ) -> Result<Vec<(usize, Var)>, Fault> {
        let own = transfer(effect)?;
        let (place, wanted) = effect.args.split_at(own.route.operands());
        let is_unused_exchange = matches!(
            own.operation,
            Operation::Atomic {
                atomic: Atomic::Exchange,
                ..
            }
        ) && inst.format == Format::Ds;
        require(
            access.operation == own.operation
                || is_unused_exchange && access.operation == Operation::Store(Width::Word),
            "it is not the source's operation",
        )?;
        let is_sized = !own.only_reads()
            || matches!(own.route, Route::Image(_))
            || usize::from(access.words) <= effect.results.len();
        require(
            is_sized
                && (!effect.volatile
                    || !own.only_reads()
                    || usize::from(access.words) == effect.results.len()),
            "it loads other words than the source",
        )?;
        let data = if inst.format == Format::Ds {
            [self.field(inst, Field::Src0), self.field(inst, Field::Src1)].concat()
        } else {
            self.vector_data(inst, access, own)?
        };
        self.expect_all(wanted, &data, "the data")?;
        let mut words: Vec<_> = effect.results.iter().copied().enumerate().collect();
        match (own.route, inst.format) {
            (Route::Local, Format::Ds) => self.local(inst, own, place[0])?,
            (Route::Global, Format::Mubuf) => self.global(inst, place)?,
            (Route::Image(image), Format::Mimg) => {
                words = self.image(image, own.operation, effect)?
            }
            (Route::Buffer { .. } | Route::Scratch, Format::Mubuf | Format::Mtbuf) => {
                self.buffer(inst, own, place)?
            }
            _ => return Err("it reaches other memory than the source".into()),
        }
        Ok(words)
    }

    fn vector_data(
        &mut self,
        inst: &Inst,
        access: Access,
        own: Transfer,
    ) -> Result<Vec<Term>, Fault> {
        let (is_atomic, is_narrow) = (
            matches!(own.operation, Operation::Atomic { .. }),
            matches!(own.operation, Operation::Store(width) if width != Width::Word),
        );
        let needs_glc = !is_atomic && (is_narrow || own.hints.contains(Hints::COHERENT));
        require(
            (inst.has(Field::Glc) || !needs_glc)
                && inst.has(Field::Slc) == own.hints.contains(Hints::STREAMING),
            "it is cached differently from the source",
        )?;
        let mut data = self.field(inst, Field::Dst);
        // A compare-exchange takes the new value first.
        let first = if is_atomic {
            usize::from(access.words) % data.len()
        } else {
            0
        };
        data.rotate_left(first);
        Ok(data)
    }

    fn local(&mut self, inst: &Inst, own: Transfer, address: Term) -> Result<(), Fault> {
        let (base, limit) = (self.field(inst, Field::Address)[0], self.word(Code::M0));
        require(
            self.source.constant_value(limit) == Some(u32::MAX),
            "M0 limits local memory",
        )?;
        self.expect_address(inst, own, address, Some(base))
    }

    /// The instruction's register and offset add up to an address, in a way that passes the hardware's range check.
    fn expect_address(
        &mut self,
        inst: &Inst,
        own: Transfer,
        address: Term,
        base: Option<Term>,
    ) -> Result<(), Fault> {
        let checked = base.filter(|_| own.checks_base_first() && inst.has(Field::Offset));
        let is_safe = checked.is_none_or(|base| self.is_at_most(address, base, i32::MAX as u32));
        require(is_safe, "an offset is added to a base that may be negative")?;
        self.expect_offset(address, base, inst[Field::Offset])
    }

    /// A machine's term is a constant within a bound, or an addend of a class whose facts keep it there.
    fn is_at_most(&mut self, sum: Term, term: Term, bound: u32) -> bool {
        let closure = &self.source.replay.closure;
        let mut addends = closure
            .members(sum)
            .filter(|(node, _)| matches!(node.op, Op::Prim(Prim::Add, _)))
            .flat_map(|(node, _)| node.args.iter().copied());
        self.source.constant_value(term).map_or_else(
            || {
                addends.any(|class| {
                    closure[class].facts.max() <= bound && self.source.allows(class, term)
                })
            },
            |bits| bits <= bound,
        )
    }

    fn global(&mut self, inst: &Inst, place: &[Term]) -> Result<(), Fault> {
        let (base, address, uniform) = (
            self.field(inst, Field::Base),
            self.field(inst, Field::Address),
            self.field(inst, Field::Src0)[0],
        );
        let constants = base
            .iter()
            .map(|&word| self.source.constant_value(word))
            .collect::<Vec<_>>();
        let is_plain = inst.buffer_route()
            == Route::Buffer {
                indexed: false,
                format: Conversion::Raw,
            };
        require(
            is_plain && constants[2..] == UNBOUNDED.map(Some),
            "its descriptor is not that of plain memory",
        )?;
        let offset = self
            .source
            .constant_value(uniform)
            .and_then(|bits| bits.checked_add(inst[Field::Offset]))
            .filter(|&offset| offset <= MAX_UNWRAPPED);
        let offset = offset.ok_or("its scalar offset is not a constant")?;
        self.expect_offset(place[2], None, offset)?;
        let pointer = match address[..] {
            [] => vec![base[0], base[1]],
            [_, _] if constants[..2] == [Some(0); 2] => address,
            [low, ..] => {
                require(
                    address.len() == 2 || self.is_at_most(place[0], low, MAX_UNWRAPPED - offset),
                    "its offset may wrap",
                )?;
                let high = address
                    .get(1)
                    .filter(|&&high| self.source.constant_value(high) != Some(0));
                let high = high.map_or(base[1], |&high| {
                    self.source.apply(Prim::Add, &[base[1], high])
                });
                let carry = self.source.apply(Prim::Carry, &[base[0], low]);
                vec![
                    self.source.apply(Prim::Add, &[base[0], low]),
                    self.source.apply(Prim::Add, &[high, carry]),
                ]
            }
        };
        self.expect_all(&place[..2], &pointer, "the pointer")
    }

    fn buffer(&mut self, inst: &Inst, own: Transfer, place: &[Term]) -> Result<(), Fault> {
        let route = if own.route == Route::Scratch {
            Route::Buffer {
                indexed: false,
                format: Conversion::Raw,
            }
        } else {
            own.route
        };
        require(
            inst.buffer_route() == route && !inst.has(Field::Addr64),
            "it addresses or converts differently from the source",
        )?;
        let (base, mut address, uniform) = (
            self.field(inst, Field::Base),
            self.field(inst, Field::Address),
            self.field(inst, Field::Src0),
        );
        self.expect_all(&place[..4], &base, "the descriptor")?;
        self.expect_all(&place[6..], &uniform, "the scalar offset")?;
        let offset = inst.has(Field::Offen).then(|| address.pop()).flatten();
        self.expect_all(&place[4..4 + address.len()], &address, "the index")?;
        self.expect_address(inst, own, place[5], offset)
    }

    /// The hardware learns from the descriptor how many address words there are, which the source promises to match.
    fn image(
        &mut self,
        image: Image,
        operation: Operation,
        effect: &Effect,
    ) -> Result<Vec<(usize, Var)>, Fault> {
        self.program[self.at][Field::AddressWords] = image.address_words.into();
        let inst = &self.program[self.at].clone();
        let own = inst.image().ok_or("it is no image instruction")?;
        let is_trimmed = matches!(operation, Operation::Load(_)) && image.query != Query::Gather;
        let has_channels = match operation {
            Operation::Atomic { .. } => own.channels.count_ones() == own.channels.trailing_ones(),
            _ if is_trimmed => own.channels != 0 && own.channels & !image.channels == 0,
            _ => own.channels == image.channels,
        };
        require(
            has_channels
                && Image {
                    channels: image.channels,
                    ..own
                } == image,
            "it asks something else of the image than the source",
        )?;
        let words = [Field::Base, Field::Sampler, Field::Address]
            .map(|field| self.field(inst, field))
            .concat();
        self.expect_all(
            &effect.args[..Route::Image(image).operands()],
            &words,
            "a descriptor or an address",
        )?;
        let channels = (0..4)
            .filter(|channel| !is_trimmed || image.channels >> channel & 1 == 1)
            .zip(effect.results.iter().copied());
        Ok(channels
            .filter(|(channel, _)| !is_trimmed || own.channels >> channel & 1 == 1)
            .map(|entry| entry.1)
            .enumerate()
            .collect())
    }
}
