//! Matching patterns against a rebuilt e-graph.
//!
//! egg's own matcher cannot do three things that are needed here: swap commuting operands, let a strict pattern match
//! operations with permissions, and look from a class into the classes that are allowed in its place.

use crate::graph::Saturated;
use crate::language::ENode;
use egg::Id;
use itertools::Itertools;
use radsat_ir::facts::Facts;
use radsat_ir::pattern::{Hole, Pattern};
use radsat_ir::{Index, Op, Permits};

use smallvec::SmallVec;
use std::cell::Cell;
use std::ops::ControlFlow;

/// How many classes and nodes one attempt at one node may visit. A deep pattern over regrouped sums would otherwise take ages.
const FUEL: u32 = 400;
/// The same for the meaning of an atomic, which on two words has some fifty operations, and is matched only once.
const THOROUGH_FUEL: u32 = 20_000;

/// A Bloom filter of operations and constants, by which most patterns fail before any search.
#[derive(Clone, Copy, Default)]
pub struct Kinds(u128);

impl Kinds {
    /// The low bits stand for constants' values, one bit for any constant, and the rest for operations.
    const VALUES: u32 = 23;
    const CONSTANT: Kinds = Kinds(1 << Self::VALUES);

    fn of(op: Op) -> Kinds {
        let first = Self::VALUES + 1;
        match op {
            Op::Const(bits) => Kinds(Self::CONSTANT.0 | 1 << (bits % Self::VALUES)),
            Op::Prim(prim, _) => Kinds(1 << (first + prim as u32 % (u128::BITS - first))),
            _ => Kinds::default(),
        }
    }

    /// What a node's operands must have between them to match a pattern's.
    pub fn needed(pattern: &Pattern) -> Kinds {
        let of = |operand: &Pattern| match *operand {
            Pattern::Any(_) => Kinds::default(),
            Pattern::AnyConst(_) => Kinds::CONSTANT,
            Pattern::Const(bits) => Kinds::of(Op::Const(bits)),
            Pattern::Apply(prim, _) => Kinds::of(Op::Prim(prim, Permits::empty())),
        };
        match pattern {
            Pattern::Apply(_, args) => args.iter().map(of).collect(),
            _ => Kinds::default(),
        }
    }

    pub fn contains(self, other: Kinds) -> bool {
        other.0 & !self.0 == 0
    }
}

impl FromIterator<Kinds> for Kinds {
    fn from_iter<I: IntoIterator<Item = Kinds>>(all: I) -> Kinds {
        Kinds(all.into_iter().fold(0, |bits, own| bits | own.0))
    }
}

/// A class, with fast access by its canonical id.
#[derive(Clone)]
pub struct Class<'g> {
    /// Less those that have a superseded operand.
    pub nodes: SmallVec<[&'g ENode; 2]>,
    pub facts: Facts,
    /// The classes that one step allows in its place.
    pub allowed: SmallVec<[Id; 2]>,
    /// Those that any number of steps allow.
    pub reach: SmallVec<[Id; 2]>,
    /// Those of its own nodes and of the classes that it reaches.
    kinds: Kinds,
}

/// An unchanging view of the graph.
pub struct View<'g> {
    classes: Vec<Class<'g>>,
    /// The live classes, in order.
    pub ids: Vec<Id>,
    /// Some attempt at a match ran out of [`FUEL`], or its caller had room for no more.
    pub ran_dry: Cell<bool>,
}

/// What a pattern may match.
#[derive(Clone, Copy, Default)]
pub struct Scope {
    /// Float operations must carry these permissions.
    pub needed: Permits,
    /// Of the classes allowed in another's place, only constants.
    pub is_narrow: bool,
    /// The operations in a constant's class too. They lead a rule nowhere, but an instruction's meaning may hold one.
    pub opens_constants: bool,
    /// It has [`THOROUGH_FUEL`].
    pub is_thorough: bool,
}

/// A way in which a pattern matches.
#[derive(Clone)]
pub struct Match {
    pub holes: SmallVec<[Option<Id>; 8]>,
    /// The permissions that all matched float operations share, and that any of them has; `None` if there is none.
    permits: Option<(Permits, Permits)>,
    /// It looks into no allowed class.
    pub is_direct: bool,
    scope: Scope,
    fuel: u32,
}

impl Match {
    fn spend(&mut self) -> ControlFlow<()> {
        self.fuel = self
            .fuel
            .checked_sub(1)
            .map_or(ControlFlow::Break(()), ControlFlow::Continue)?;
        ControlFlow::Continue(())
    }

    pub fn permits(&self) -> Permits {
        self.permits.map_or(Permits::empty(), |(shared, _)| shared)
    }

    /// The class holds exactly the pattern with [`permits`](Self::permits) on each float operation.
    pub fn is_exact(&self) -> bool {
        self.is_direct && self.permits.is_none_or(|(shared, any)| shared == any)
    }

    pub fn bound(&self) -> impl Iterator<Item = Id> {
        self.holes
            .iter()
            .map(|hole| hole.expect("every hole of a pattern appears in it"))
    }
}

type Found<'a> = &'a mut dyn FnMut(&mut Match) -> ControlFlow<()>;

impl<'g> std::ops::Index<Id> for View<'g> {
    type Output = Class<'g>;

    fn index(&self, id: Id) -> &Class<'g> {
        &self.classes[usize::from(id)]
    }
}

impl<'g> View<'g> {
    pub fn new(graph: &'g Saturated) -> Self {
        let egraph = &graph.egraph;
        let empty = Class {
            nodes: SmallVec::new(),
            facts: Facts::UNKNOWN,
            allowed: SmallVec::new(),
            reach: SmallVec::new(),
            kinds: Kinds::default(),
        };
        let (mut classes, ids) = (
            vec![empty; egraph.nodes().len()],
            graph.live.iter().copied().sorted_unstable().collect_vec(),
        );
        for class in ids.iter().map(|&id| &egraph[id]) {
            let entry = &mut classes[usize::from(class.id)];
            let is_current =
                |node: &&ENode| node.args.iter().all(|&arg| graph.successor(arg) == arg);
            (entry.nodes, entry.facts) =
                (class.nodes.iter().filter(is_current).collect(), class.data);
            entry.kinds = entry.nodes.iter().map(|node| Kinds::of(node.op)).collect();
        }

        for (from, to) in graph
            .allowances
            .iter()
            .map(|&(from, to)| (egraph.find(from), graph.successor(to)))
        {
            let allowed = &mut classes[usize::from(from)].allowed;
            if from != to && !allowed.contains(&to) {
                allowed.push(to);
            }
        }
        for &id in &ids {
            let (mut reach, mut next) = (classes[usize::from(id)].allowed.clone(), 0);
            while let Some(&via) = reach.get(next) {
                for &onward in &classes[usize::from(via)].allowed {
                    if onward != id && !reach.contains(&onward) {
                        reach.push(onward);
                    }
                }
                next += 1;
            }
            let family = reach.iter().chain([&id]);
            classes[usize::from(id)].kinds =
                family.map(|&it| classes[usize::from(it)].kinds).collect();
            classes[usize::from(id)].reach = reach;
        }
        View {
            classes,
            ids,
            ran_dry: Cell::new(false),
        }
    }

    /// The class and those allowed in its place.
    pub fn family(&self, id: Id) -> impl Iterator<Item = Id> {
        std::iter::once(id).chain(self[id].reach.iter().copied())
    }

    /// What a node's operands have between them.
    pub fn kinds_below(&self, node: &ENode) -> Kinds {
        node.args.iter().map(|&arg| self[arg].kinds).collect()
    }

    /// A class of the family that is a constant, and that constant.
    pub fn constant(&self, id: Id) -> Option<(Id, u32)> {
        self.family(id)
            .find_map(|member| Some((member, self.own_constant(member)?)))
    }

    /// Constants sort before other nodes.
    pub fn own_constant(&self, id: Id) -> Option<u32> {
        if let Op::Const(bits) = self[id].nodes.first()?.op {
            Some(bits)
        } else {
            None
        }
    }

    /// Reports each match of an operation's pattern at one node.
    pub fn matches(
        &self,
        pattern: &Pattern,
        holes: usize,
        scope: Scope,
        node: &ENode,
        found: Found,
    ) -> ControlFlow<()> {
        let mut state = Match {
            holes: SmallVec::from_elem(None, holes),
            permits: None,
            is_direct: true,
            scope,
            fuel: if scope.is_thorough {
                THOROUGH_FUEL
            } else {
                FUEL
            },
        };
        let flow = self.match_node(pattern, node, &mut state, found);
        self.ran_dry
            .set(self.ran_dry.get() || flow.is_break() && state.fuel == 0);
        flow
    }

    fn match_node(
        &self,
        pattern: &Pattern,
        node: &ENode,
        state: &mut Match,
        found: Found,
    ) -> ControlFlow<()> {
        let (Pattern::Apply(wanted, args), Op::Prim(prim, permits)) = (pattern, node.op) else {
            return ControlFlow::Continue(());
        };
        if *wanted != prim || prim.reads_floats() && !permits.contains(state.scope.needed) {
            return ControlFlow::Continue(());
        }
        if !self.kinds_below(node).contains(Kinds::needed(pattern)) {
            return ControlFlow::Continue(());
        }
        let (before, own) = (state.permits, permits - Permits::APPROX);
        if prim.reads_floats() {
            state.permits =
                Some(before.map_or((own, own), |(shared, any)| (shared & own, any | own)));
        }
        self.match_all(args, &node.args, state, found)?;
        if prim.commutes() && node.args[0] != node.args[1] {
            self.match_all(args, &[node.args[1], node.args[0]], state, found)?;
        }
        state.permits = before;
        ControlFlow::Continue(())
    }

    /// A class's nodes are sorted by operation, so those of the pattern's lie together.
    fn match_nodes(
        &self,
        pattern: &Pattern,
        id: Id,
        state: &mut Match,
        found: Found,
    ) -> ControlFlow<()> {
        let (nodes, wanted) = (&self[id].nodes, pattern.root());
        let prim = |node: &ENode| {
            if let Op::Prim(prim, _) = node.op {
                Some(prim)
            } else {
                None
            }
        };
        let first = nodes.partition_point(|node| prim(node) < wanted);
        nodes[first..]
            .iter()
            .take_while(|node| prim(node) == wanted)
            .try_for_each(|node| {
                state.spend()?;
                self.match_node(pattern, node, state, found)
            })
    }

    fn match_all(
        &self,
        patterns: &[Pattern],
        classes: &[Id],
        state: &mut Match,
        found: Found,
    ) -> ControlFlow<()> {
        let Some((first, rest)) = patterns.split_first() else {
            return found(state);
        };
        self.match_class(first, classes[0], state, &mut |state| {
            self.match_all(rest, &classes[1..], state, found)
        })
    }

    fn match_class(
        &self,
        pattern: &Pattern,
        id: Id,
        state: &mut Match,
        found: Found,
    ) -> ControlFlow<()> {
        if let Pattern::Any(hole) = pattern {
            return bind(*hole, id, state, found);
        }
        let was_direct = state.is_direct;
        for member in self.family(id) {
            state.spend()?;
            state.is_direct = was_direct && member == id;
            match (pattern, self.own_constant(member)) {
                (Pattern::AnyConst(hole), Some(_)) => bind(*hole, member, state, found)?,
                (Pattern::Const(wanted), Some(bits)) if *wanted == bits => found(state)?,
                (Pattern::Apply(..), _) if state.scope.is_narrow && member != id => break,
                (Pattern::Apply(..), constant)
                    if constant.is_none() || state.scope.opens_constants =>
                {
                    self.match_nodes(pattern, member, state, found)?
                }
                _ => {}
            }
        }
        state.is_direct = was_direct;
        ControlFlow::Continue(())
    }
}

fn bind(hole: Hole, id: Id, state: &mut Match, found: Found) -> ControlFlow<()> {
    let before = state.holes[hole.index()];
    if before.is_none_or(|bound| bound == id) {
        state.holes[hole.index()] = Some(id);
        found(state)?;
        state.holes[hole.index()] = before;
    }
    ControlFlow::Continue(())
}
