//! Reads a circuit from the e-graph.
//!
//! A class is read as its oldest node, so operands come before their users. An addition or a product that only one sum
//! uses becomes a part of that sum, and a negation becomes a sign. All else is a variable, whose operands stay live.

use super::circuit::{Addend, Circuit, Definition, Sum, Value, Written, operands};
use super::fingerprint::Fingerprint;
use crate::graph::Saturated;
use egg::Id;
use radsat_ir::polynomial::REGROUPING;
use radsat_ir::program::{Block, Stmt};
use radsat_ir::{Function, Index, IndexVec, Op, Permits, Prim, Term, Var, eval};
use radsat_isa::Device;
use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};

/// A negation, a sum or a product. Its operands are named by their classes' oldest nodes.
#[derive(Clone)]
pub struct Arithmetic {
    /// It is the flushing twin.
    pub prim: Prim,
    pub permits: Permits,
    pub args: SmallVec<[Id; 3]>,
}

impl Arithmetic {
    fn is_free(&self) -> bool {
        let may_split = self.prim != Prim::Fma || self.permits.contains(Permits::CONTRACT);
        self.permits.contains(REGROUPING) && may_split
    }
}

/// The oldest node of each node's class.
pub struct Oldest<'g> {
    pub graph: &'g Saturated,
    nodes: Vec<Id>,
    is_gradual: bool,
}

impl<'g> Oldest<'g> {
    pub fn new(graph: &'g Saturated, is_gradual: bool) -> Self {
        let ids = (0..graph.egraph.nodes().len()).map(Id::from);
        let mut nodes: Vec<Id> = ids.clone().collect();
        for node in ids.rev() {
            nodes[usize::from(graph.egraph.find(node))] = node;
        }
        Oldest {
            graph,
            nodes,
            is_gradual,
        }
    }

    pub fn of(&self, class: Id) -> Id {
        self.nodes[usize::from(self.graph.egraph.find(class))]
    }

    pub fn constant(&self, class: Id) -> Option<u32> {
        self.graph.egraph[class].data.as_const()
    }

    pub fn arithmetic(&self, node: Id) -> Option<Arithmetic> {
        let own = self.graph.egraph.id_to_node(node);
        let Op::Prim(prim, permits) = own.op else {
            return None;
        };
        let is_alike = prim.is_gradual() == self.is_gradual;
        let is_known = matches!(prim.flushing(), Prim::FAdd | Prim::FMul | Prim::Fma) && is_alike;
        ((is_known || prim == Prim::FNeg) && self.constant(node).is_none()).then(|| Arithmetic {
            prim: prim.flushing(),
            permits,
            args: own.args.iter().map(|&arg| self.of(arg)).collect(),
        })
    }
}

/// What is known of a live class before it is read.
#[derive(Clone, Default)]
struct Use {
    count: usize,
    /// The permissions of a sum that has it as an addend.
    by_sum: Option<Permits>,
    by_free_operation: bool,
    by_other: bool,
    /// The most loops around a statement that needs it.
    loops: u8,
}

struct Reader<'g> {
    oldest: Oldest<'g>,
    circuit: Circuit,
    places: Places,
    uses: Vec<Use>,
    /// What each class has been read as. Only a part of another sum is more than one plain addend.
    read: Vec<Option<Part>>,
    constants: FxHashMap<u32, Value>,
    random: fastrand::Rng,
}

#[derive(Clone)]
struct Part {
    sum: Sum,
    unfused: usize,
}

pub fn circuit(graph: &Saturated, function: &Function) -> Circuit {
    let is_gradual = function.signature.launch.mode.keeps_denormals;
    let has_scalars = matches!(graph.repertoire.device, Device::Si(_));
    let nodes = graph.egraph.nodes().len();
    let mut reader = Reader {
        oldest: Oldest::new(graph, is_gradual),
        circuit: Circuit::new(has_scalars, is_gradual),
        places: Places::of(function),
        uses: vec![Use::default(); nodes],
        read: vec![None; nodes],
        constants: FxHashMap::from_iter([(eval::ONE, Circuit::one())]),
        random: fastrand::Rng::with_seed(0),
    };
    let live = graph.live_classes().into_iter();
    let mut order: Vec<Id> = live.map(|class| reader.oldest.of(class)).collect();
    order.sort_unstable();
    reader.note_uses(&order);
    order.iter().for_each(|&class| reader.read_class(class));
    reader.circuit
}

impl Reader<'_> {
    /// A node whose operand has been superseded is left alone.
    fn arithmetic(&self, class: Id) -> Option<Arithmetic> {
        let graph = self.oldest.graph;
        let is_current = |&arg: &Id| graph.successor(arg) == graph.egraph.find(arg);
        (self.oldest.arithmetic(class)).filter(|it| it.args.iter().all(is_current))
    }

    fn use_of(&mut self, class: Id) -> &mut Use {
        let current = self.oldest.of(self.oldest.graph.successor(class));
        &mut self.uses[usize::from(current)]
    }

    fn note_uses(&mut self, order: &[Id]) {
        let graph = self.oldest.graph;
        for &root in &graph.roots {
            self.use_of(root).by_other = true;
        }
        for (term, loops) in std::mem::take(&mut self.places.operands) {
            let own = self.use_of(graph.classes[term]);
            own.loops = own.loops.max(loops);
        }
        for &class in order.iter().rev() {
            let own = self.uses[usize::from(class)].clone();
            match self.arithmetic(class) {
                Some(it) if it.prim == Prim::FNeg => self.note_negation(it.args[0], own),
                Some(it) if it.is_free() => self.note_operation(&it, own.loops),
                _ => {
                    for &arg in graph.egraph[class].nodes.iter().flat_map(|node| &node.args) {
                        let operand = self.use_of(arg);
                        (operand.by_other, operand.loops) = (true, operand.loops.max(own.loops));
                    }
                }
            }
        }
    }

    fn note_negation(&mut self, arg: Id, own: Use) {
        let operand = self.use_of(arg);
        operand.count += own.count;
        operand.by_sum = operand.by_sum.or(own.by_sum);
        operand.by_free_operation |= own.by_free_operation;
        operand.by_other |= own.by_other;
        operand.loops = operand.loops.max(own.loops);
    }

    fn note_operation(&mut self, operation: &Arithmetic, loops: u8) {
        for (n, &arg) in operation.args.iter().enumerate() {
            let operand = self.use_of(arg);
            operand.count += 1;
            if operation.prim == Prim::FAdd || n == 2 {
                operand.by_sum = Some(operation.permits);
            }
            operand.by_free_operation = true;
            operand.loops = operand.loops.max(loops);
        }
    }

    fn read_class(&mut self, class: Id) {
        let part = match self.arithmetic(class) {
            Some(operation) => self.operation(class, &operation),
            None => {
                let addend = match self.oldest.constant(class) {
                    Some(bits) => self.constant(bits),
                    None => Addend::plain(self.variable(class)),
                };
                self.whole(class, addend)
            }
        };
        self.read[usize::from(class)] = Some(part);
    }

    fn whole(&mut self, class: Id, addend: Addend) -> Part {
        if self.uses[usize::from(class)].by_other {
            self.circuit.acquire(addend.first);
        }
        Part {
            sum: smallvec![addend],
            unfused: 0,
        }
    }

    fn constant(&mut self, bits: u32) -> Addend {
        let magnitude = f32::from_bits(bits).abs();
        let value = self
            .constants
            .entry(magnitude.to_bits())
            .or_insert_with(|| {
                self.circuit.values.add(Definition {
                    constant: Some(magnitude),
                    is_scalar: self.circuit.is_literal(magnitude),
                    ..Definition::variable(Fingerprint::variable(&mut self.random))
                })
            });
        Addend::plain(*value).negated_if(bits & eval::SIGN != 0)
    }

    fn variable(&mut self, class: Id) -> Value {
        let node = self.oldest.graph.egraph.id_to_node(class);
        let is_scalar = match node.op {
            Op::Input(input) => input.is_uniform(),
            Op::Var(var) => self.places.is_scalar[var],
            _ => false,
        };
        let loops = match node.op {
            Op::Var(var) => self.places.loops[var],
            _ => self.loops(class, node.args.iter().map(|&arg| self.oldest.of(arg))),
        };
        self.circuit.values.add(Definition {
            written: Some(Written {
                class,
                sum: Sum::new(),
                unfused: 0,
            }),
            is_scalar: is_scalar && self.circuit.has_scalars,
            loops,
            ..Definition::variable(Fingerprint::variable(&mut self.random))
        })
    }

    /// It is computed above the loops in which its operands do not change, or after those that do not need it.
    fn loops(&self, class: Id, args: impl Iterator<Item = Id>) -> u8 {
        let parts = args.filter_map(|arg| self.read[usize::from(arg)].as_ref());
        let values = parts.flat_map(|part| operands(&part.sum));
        let deepest = values.map(|it| self.circuit[it].loops).max();
        deepest
            .unwrap_or(0)
            .min(self.uses[usize::from(class)].loops)
    }

    fn operation(&mut self, class: Id, operation: &Arithmetic) -> Part {
        let part = self.combined(operation);
        let own = &self.uses[usize::from(class)];
        let is_inner = own.count == 1 && !own.by_other && operation.is_free();
        let is_absorbed = is_inner && own.by_sum.is_some_and(|it| operation.permits.contains(it));
        if operation.prim == Prim::FNeg || is_absorbed {
            return part;
        }
        let is_taken_whole = own.by_free_operation;
        // Such a value equals a part of itself, which would then be free to use it.
        let is_unit = |only: Addend| only.factors().any(|it| it == Circuit::one());
        if matches!(part.sum[..], [only] if is_unit(only)) || self.circuit.fold(&part.sum).is_some()
        {
            operands(&part.sum).for_each(|operand| self.circuit.acquire(operand));
            let value = self.variable(class);
            return self.whole(class, Addend::plain(value));
        }
        let fingerprint = self.circuit.fingerprint(&part.sum);
        let loops = self.loops(class, operation.args.iter().copied());
        let value = self.variable(class);
        let definition = &mut self.circuit.values[value];
        (definition.permits, definition.loops) = (operation.permits, loops);
        if operation.is_free() {
            definition.sum = part.sum.clone();
            definition.written = Some(Written {
                class,
                sum: part.sum,
                unfused: part.unfused,
            });
        }
        // What must be rounded as written cannot be taken apart, but a regrouping may come to equal it, and use it.
        if operation.is_free() || !is_taken_whole {
            definition.fingerprint = fingerprint;
        }
        self.circuit.register(value, fingerprint);
        self.whole(class, Addend::plain(value))
    }

    fn combined(&self, operation: &Arithmetic) -> Part {
        let operand = |n: usize| {
            let part = &self.read[usize::from(operation.args[n])];
            part.clone().expect("a live class's operands are live")
        };
        let product = || Part {
            sum: smallvec![operand(0).sum[0].times(operand(1).sum[0])],
            unfused: 0,
        };
        let add = |mut left: Part, right: Part| {
            let is_product = |part: &Part| matches!(part.sum[..], [only] if only.second.is_some());
            left.unfused += right.unfused + usize::from(is_product(&left) && is_product(&right));
            left.sum.extend(right.sum);
            left
        };
        match operation.prim {
            Prim::FAdd => add(operand(0), operand(1)),
            Prim::FMul => product(),
            Prim::Fma => add(operand(2), product()),
            _ => {
                let mut part = operand(0);
                part.sum.iter_mut().for_each(|it| it.is_negated ^= true);
                part
            }
        }
    }
}

/// What the statements say about where values are computed and held.
struct Places {
    /// How many loops are around each variable's definition.
    loops: IndexVec<Var, u8>,
    /// It is loaded from a constant place, so probably by the scalar unit.
    is_scalar: IndexVec<Var, bool>,
    /// Each operand of a statement, with the loops around that.
    operands: Vec<(Term, u8)>,
}

impl Places {
    fn of(function: &Function) -> Places {
        let mut places = Places {
            loops: IndexVec::filled(0, function.vars),
            is_scalar: IndexVec::filled(false, function.vars),
            operands: Vec::new(),
        };
        places.block(&function.body, 0);
        let mut addresses = IndexVec::<Var, Option<&[Term]>>::filled(None, function.vars);
        for effect in function.effects().filter(|effect| effect.is_movable()) {
            (effect.results.iter()).for_each(|&var| addresses[var] = Some(&effect.args));
        }
        let mut is_uniform = Vec::new();
        for node in function.terms.nodes().iter() {
            let all = |args: &[Term]| {
                args.iter()
                    .all(|it| is_uniform.get(it.index()) == Some(&true))
            };
            let own = match node.op {
                Op::Input(input) => input.is_uniform(),
                Op::Var(var) => {
                    places.is_scalar[var] = addresses[var].is_some_and(all);
                    places.is_scalar[var]
                }
                _ => all(&node.args),
            };
            is_uniform.push(own);
        }
        places
    }

    fn block(&mut self, block: &Block, outer: u8) {
        for stmt in block {
            let loops = outer.saturating_add(matches!(stmt, Stmt::Loop(_)).into());
            (stmt.defined().into_iter()).for_each(|var| self.loops[var] = loops);
            if loops > 0 {
                let operands = stmt.operands().into_iter();
                self.operands.extend(operands.map(|term| (term, loops)));
            }
            for inner in stmt.blocks().into_iter().flatten() {
                self.block(inner, loops);
            }
        }
    }
}
