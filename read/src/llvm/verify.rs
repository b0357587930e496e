//! Checks what spans a function: its control flow, and that each use has a definition of its type that dominates it.

use super::ast::{Block, Definition, Instruction, Local, Opcode, Operand};
use super::limits::MAX_BLOCKS;
use super::types::Type;
use super::{Error, Result, refuse};
use itertools::Itertools;
use radsat_ir::IndexVec;
use radsat_ir::structure::{BlockId, Graph, Irreducible};

/// What lowering needs to know about a sound function.
pub struct Flow {
    pub graph: Graph,
    /// Without repeats.
    pub successors: IndexVec<BlockId, Vec<BlockId>>,
    /// The instruction results that are used outside their own block.
    pub leaves_block: IndexVec<Local, bool>,
}

#[derive(Clone, Copy)]
struct Site<'f> {
    ty: &'f Type,
    /// The block and the position in it; `None` for a parameter.
    place: Option<(BlockId, usize)>,
}

struct Verifier<'f> {
    definition: &'f Definition<'f>,
    sites: IndexVec<Local, Option<Site<'f>>>,
    flow: Flow,
}

pub fn verify(definition: &Definition) -> Result<Flow> {
    let blocks = &definition.blocks;
    if blocks.len() > MAX_BLOCKS {
        refuse!(at definition.at, "the function has {} blocks, and the limit is {MAX_BLOCKS}", blocks.len());
    }
    let targets = |block: &Block| {
        block
            .terminator()
            .labels()
            .iter()
            .copied()
            .unique()
            .collect::<Vec<_>>()
    };
    let successors: IndexVec<BlockId, _> = blocks.iter().map(targets).collect();
    let graph = Graph::new(successors.clone()).map_err(|Irreducible(block)| {
        let Block { name, at, .. } = &blocks[block];
        Error::new(format!(
            "irreducible control flow: the loop through `%{name}` has more than one entry"
        ))
        .at(*at)
    })?;
    let flow = Flow {
        graph,
        successors,
        leaves_block: IndexVec::filled(false, definition.local_names.len()),
    };
    let mut verifier = Verifier {
        definition,
        sites: sites(definition)?,
        flow,
    };
    for (id, block) in blocks.entries() {
        for (position, instruction) in block.instructions.iter().enumerate() {
            verifier
                .instruction(instruction, id, position)
                .map_err(|error| error.at(instruction.at))?;
        }
    }
    Ok(verifier.flow)
}

fn sites<'f>(definition: &'f Definition) -> Result<IndexVec<Local, Option<Site<'f>>>> {
    let parameters = definition.parameters.iter().map(|p| {
        (
            p.local,
            p.at,
            Site {
                ty: &p.ty,
                place: None,
            },
        )
    });
    let results = definition.blocks.entries().flat_map(|(id, block)| {
        let placed = block.instructions.iter().enumerate();
        placed.filter_map(move |(n, i)| {
            Some((
                i.result?,
                i.at,
                Site {
                    ty: &i.ty,
                    place: Some((id, n)),
                },
            ))
        })
    });
    let mut sites = IndexVec::filled(None, definition.local_names.len());
    for (local, at, site) in parameters.chain(results) {
        if Option::replace(&mut sites[local], site).is_some() {
            refuse!(at at, "`%{}` is defined twice", definition.local_names[local]);
        }
    }
    Ok(sites)
}

impl Verifier<'_> {
    fn instruction(
        &mut self,
        instruction: &Instruction,
        block: BlockId,
        position: usize,
    ) -> Result<()> {
        let returned = instruction
            .operands
            .first()
            .map_or(&Type::Void, |operand| &operand.ty);
        match instruction.opcode {
            Opcode::Phi(_) => return self.phi(instruction, block, position),
            Opcode::Return if *returned != self.definition.result => {
                refuse!(
                    "type mismatch: the function returns {}, not {returned}",
                    self.definition.result
                )
            }
            Opcode::Alloca(..) if block != BlockId::default() => {
                refuse!(
                    "an `alloca` outside the entry block is not supported, since there is no stack"
                )
            }
            _ if instruction.labels().contains(&BlockId::default()) => {
                refuse!("the entry block cannot be a target")
            }
            _ => {}
        }
        instruction
            .operands
            .iter()
            .try_for_each(|operand| self.operand(operand, block, position))
    }

    fn phi(&mut self, phi: &Instruction, block: BlockId, position: usize) -> Result<()> {
        let blocks = &self.definition.blocks;
        if position > 0 && !blocks[block].instructions[position - 1].is_phi()
            || block == BlockId::default()
        {
            refuse!("a `phi` must be at the start of a block that has predecessors");
        }
        for from in blocks.ids() {
            match (
                self.flow.successors[from].contains(&block),
                phi.incoming(from),
            ) {
                (true, None) => refuse!(
                    "the `phi` has no value for the predecessor `%{}`",
                    blocks[from].name
                ),
                (false, Some(_)) => refuse!(
                    "`%{}` is not a predecessor of this block",
                    blocks[from].name
                ),
                _ => {}
            }
        }
        // An incoming value is used at the end of the block that it comes from.
        phi.operands
            .iter()
            .zip(phi.labels())
            .try_for_each(|(operand, &from)| self.operand(operand, from, usize::MAX))
    }

    fn operand(&mut self, operand: &Operand, block: BlockId, position: usize) -> Result<()> {
        let Some(local) = operand.as_local() else {
            return Ok(());
        };
        let name = &self.definition.local_names[local];
        let Some(Site { ty, place }) = self.sites[local] else {
            refuse!(at operand.at, "undefined value `%{name}`")
        };
        if *ty != operand.ty {
            refuse!(at operand.at, "type mismatch: `%{name}` has type {ty}, not {}", operand.ty);
        }
        let graph = &self.flow.graph;
        let Some((home, defined)) = place.filter(|_| graph.is_reachable(block)) else {
            return Ok(());
        };
        let dominates = if home == block {
            defined < position
        } else {
            graph.is_reachable(home) && graph.dominates(home, block)
        };
        if !dominates {
            refuse!(at operand.at, "the definition of `%{name}` does not dominate this use");
        }
        self.flow.leaves_block[local] |= home != block;
        Ok(())
    }
}
