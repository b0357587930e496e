//! The route that a pointer's memory is reached by, the transfers that an access becomes, and its fences.

use super::Si;
use crate::llvm::ast::{Marks, MemoryAccess, Scope, Update};
use crate::llvm::lower::address::Address;
use crate::llvm::lower::memory::{Location, Region};
use crate::llvm::lower::provenance::Provenance;
use crate::llvm::lower::scalar::Scalar;
use crate::llvm::types::Type;
use crate::llvm::{Result, refuse};
use radsat_convention::llc::si::scratch;
use radsat_convention::llc::space::{CONSTANT, GENERIC, GLOBAL, LOCAL, PRIVATE, SHORT_CONSTANT};
use radsat_convention::si::SCALAR_REACH;
use radsat_ir::Prim::*;
use radsat_ir::effect::{Action, Atomic, Space, Width};
use radsat_ir::launch::Entry;

use radsat_ir::Term;
use radsat_ir::transfer::{Hints, Operation, Route, Transfer};

/// The largest constant that is kept apart from a pointer. It leaves room for the length of any value.
const MAX_OFFSET: u32 = 1 << 30;

/// All that an access needs beside the low word of its address.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Path {
    pub route: Route,
    high: Option<Term>,
    pub is_constant: bool,
    pub is_invariant: bool,
    is_streaming: bool,
}

impl Path {
    /// Whether llc would use an instruction. Only additions and exchanges work on memory across the host's bus.
    pub fn has_atomic(self, update: Update, marks: Marks) -> bool {
        match update {
            _ if self.route == Route::Local => true,
            Update::Add | Update::Exchange => true,
            _ if update.is_float() => marks.contains(Marks::COARSE_GRAINED),
            _ => marks.intersects(Marks::COARSE_GRAINED | Marks::NOT_REMOTE),
        }
    }
}

/// What orders an atomic access to a region, or everything. A wavefront's own accesses are in order already, and so
/// are a work-group's to any one memory.
pub fn fence(region: Option<Region>, access: MemoryAccess, acquires: bool) -> Option<Action> {
    let is_local = matches!(
        region,
        Some(Region::Routed(Path {
            route: Route::Local,
            ..
        }))
    );
    match access.scope {
        Scope::Wavefront => None,
        Scope::Device if !is_local => Some(Action::DeviceFence {
            invalidates: acquires,
        }),
        _ => (!access.one_space).then_some(Action::Fence),
    }
}

/// Cuts a run of words into the lengths that one instruction moves. Yields each piece's first word and length.
pub fn pieces(words: u32, longest: impl Fn(u32) -> u32) -> impl Iterator<Item = (u32, u32)> {
    let piece = move |done: u32| {
        (done < words).then(|| (done, 1 << (words - done).min(longest(done)).ilog2()))
    };
    std::iter::successors(piece(0), move |&(done, length)| piece(done + length))
}

impl Si<'_> {
    pub fn locate(self, pointer: &Scalar, ty: &Type, access: MemoryAccess) -> Result<Location> {
        let (e, volatile) = (self.e, access.volatile || access.atomic);
        let Some(space) = ty.space() else {
            refuse!("{ty} is not a pointer")
        };
        let address = Address::new(e, pointer.low(), access.align);
        let is_constant =
            matches!(space, CONSTANT | SHORT_CONSTANT) || pointer.provenance == Provenance::TABLE;
        let routed = |route: Route, high: Option<Term>| {
            let is_promised =
                access.marks.contains(Marks::INVARIANT) && !volatile && route == Route::Global;
            let (is_invariant, is_streaming) = (
                is_constant || is_promised,
                access.marks.contains(Marks::NONTEMPORAL),
            );
            Region::Routed(Path {
                route,
                high,
                is_constant,
                is_invariant,
                is_streaming,
            })
        };
        let (region, address) = match space {
            GENERIC | GLOBAL | CONSTANT => {
                let (base, offset) = self.long_address(pointer, access);
                match self.known_memory(base, offset).filter(|_| !volatile) {
                    Some(space) => (Region::Memory(space), Address::new(e, e.word(offset), 1)),
                    None => (
                        routed(Route::Global, Some(base[1])),
                        Address {
                            base: base[0],
                            offset,
                            ..address
                        },
                    ),
                }
            }
            SHORT_CONSTANT => (
                routed(Route::Global, Some(e.word(self.interface.high_bits))),
                self.short_address(pointer, address),
            ),
            LOCAL => (routed(Route::Local, None), address),
            PRIVATE if self.is_in_scratch(pointer) => (routed(Route::Scratch, None), address),
            PRIVATE => (Region::Private(pointer.provenance), address),
            _ => refuse!("loads and stores in address space {space} are not supported"),
        };
        Ok(Location {
            region,
            address,
            volatile,
        })
    }

    /// A pointer as a base and a small offset. A narrow atomic rounds its address down, so it keeps the sum.
    fn long_address(self, pointer: &Scalar, access: MemoryAccess) -> ([Term; 2], u32) {
        match self.e.split_pair(pointer.halves()) {
            (base, offset)
                if (0..MAX_OFFSET.into()).contains(&offset)
                    && !(access.atomic && access.align < 4) =>
            {
                (base, offset as u32)
            }
            _ => (pointer.halves(), 0),
        }
    }

    /// The table and the arguments need no load where the address is a constant.
    fn known_memory(self, base: [Term; 2], offset: u32) -> Option<Space> {
        let launch = self.interface.launch.get();
        let is_argument = launch
            .argument_pointer
            .is_some_and(|first| base == self.e.scalar_pair(first));
        match base == self.e.table_start() {
            true => Some(Space::Table),
            false => (is_argument && offset < launch.argument_bytes).then_some(Space::Constant(0)),
        }
    }

    /// The hardware adds an offset to all 64 bits, so only a sum that cannot wrap round leaves it one.
    fn short_address(self, pointer: &Scalar, address: Address) -> Address {
        let cannot_wrap = self.e.as_input(address.base).is_some()
            || self.interface.in_bounds.borrow().contains(&pointer.low());
        let offset = if cannot_wrap && address.offset < MAX_OFFSET {
            address.offset % SCALAR_REACH
        } else {
            0
        };
        Address {
            base: self.e.op2(Add, address.base, address.offset - offset),
            offset,
            ..address
        }
    }

    fn is_in_scratch(self, pointer: &Scalar) -> bool {
        let is_function = self.interface.launch.get().entry == Entry::Function;
        let is_variable = self.e.as_const(pointer.low()).is_none();
        let may_be_callers = is_function && pointer.provenance.meets(Provenance::EXTERNAL);
        self.lowerer
            .private
            .needs_scratch(pointer.provenance, is_variable, may_be_callers)
    }

    /// The pointer that an `alloca` gives, from its place among the function's own.
    pub fn in_frame(self, array: &Scalar) -> Scalar {
        if !self
            .lowerer
            .private
            .needs_scratch(array.provenance, false, false)
        {
            return array.clone();
        }
        self.interface.uses_scratch.set(true);
        let frame = scratch::frame(&mut self.e.builder(), &self.interface.launch.get());
        Scalar::pointer(self.e.op2(Add, frame, array.low()), array.provenance)
    }

    fn scratch_descriptor(self) -> Vec<Term> {
        let interface = self.interface;
        interface.uses_scratch.set(true);
        scratch::descriptor(
            &mut self.e.builder(),
            interface.stage,
            &interface.launch.get(),
        )
    }

    fn transfer(
        self,
        at: Location,
        path: Path,
        operation: Operation,
        data: &[Term],
        results: usize,
    ) -> Vec<Term> {
        let (e, address) = (self.e, at.address);
        let place = match (path.route, path.high) {
            // Only the start of the word that holds a base lies before it, so there is no borrow.
            (_, Some(high)) if (address.offset as i32) < 0 => {
                vec![address.term(e), high, e.word(0)]
            }
            (_, Some(high)) => vec![address.base, high, e.word(address.offset)],
            (Route::Scratch, _) => [
                self.scratch_descriptor(),
                vec![e.word(0), address.term(e), e.word(0)],
            ]
            .concat(),
            _ => vec![address.term(e)],
        };
        let hints = match operation {
            _ if path.route == Route::Local => Hints::empty(),
            Operation::Load(_) if path.is_invariant => Hints::INVARIANT,
            Operation::Load(_) if at.volatile => Hints::COHERENT,
            Operation::Load(_) | Operation::Store(_) if path.is_streaming => {
                Hints::COHERENT | Hints::STREAMING
            }
            _ => Hints::empty(),
        };
        self.perform(
            Transfer {
                route: path.route,
                operation,
                hints,
            },
            at.volatile,
            &[&place, data].concat(),
            results,
        )
    }

    pub(super) fn perform(
        self,
        transfer: Transfer,
        volatile: bool,
        args: &[Term],
        results: usize,
    ) -> Vec<Term> {
        let action = Action::Transfer(transfer);
        if volatile {
            return self.e.builder().volatile_effect(action, args, results);
        }
        let words = self.e.builder().effect(action, args, results);
        if transfer.is_pure() && !action.needs_quads() {
            self.interface
                .lanes
                .borrow_mut()
                .note_load(self.e, args, &words);
        }
        words
    }

    fn pieces(at: Location, path: Path, count: u32) -> impl Iterator<Item = (u32, u32)> {
        pieces(count, move |done| match path.route {
            Route::Global => 4,
            Route::Local if at.address.plus(4 * done).is_aligned(8) => 2,
            _ => 1,
        })
    }

    pub fn read(self, at: Location, path: Path, width: Width, count: u32) -> Vec<Term> {
        let load = |(first, length): (u32, u32)| {
            self.transfer(
                at.plus(4 * first),
                path,
                Operation::Load(width),
                &[],
                length as usize,
            )
        };
        // Sixteen aligned bytes are all there or all missing, so one load can serve three words.
        let can_widen =
            path.route == Route::Global && count == 3 && at.address.is_aligned(16) && !at.volatile;
        Si::pieces(at, path, count + u32::from(can_widen))
            .flat_map(load)
            .take(count as usize)
            .collect()
    }

    pub fn write(self, at: Location, path: Path, width: Width, elements: &[Scalar]) {
        let words: Vec<Term> = elements.iter().map(Scalar::low).collect();
        for (first, length) in Si::pieces(at, path, words.len() as u32) {
            let data = &words[first as usize..][..length as usize];
            if at.volatile || !data.iter().all(|&word| self.e.is_undef(word)) {
                self.transfer(at.plus(4 * first), path, Operation::Store(width), data, 0);
            }
        }
    }

    pub fn atomic(self, at: Location, path: Path, atomic: Atomic, operands: &[Term]) -> Vec<Term> {
        let words = operands.len() / atomic.operands();
        self.transfer(
            at,
            path,
            Operation::Atomic {
                atomic,
                words: words as u8,
            },
            operands,
            words,
        )
    }
}
