//! Gives numbers to the values and labels of one function.

use crate::llvm::ast::{Block, Local};
use crate::llvm::{Error, Result, refuse};
use radsat_ir::structure::BlockId;
use radsat_ir::{Index, IndexVec};
use rustc_hash::FxHashMap;

#[derive(Default)]
pub struct Scope {
    locals: FxHashMap<String, Local>,
    pub local_names: IndexVec<Local, String>,
    labels: FxHashMap<String, BlockId>,
    /// Each label and its first mention.
    mentions: IndexVec<BlockId, (String, usize)>,
    /// The name of the next value or block that is defined without one.
    next_number: u64,
}

impl Scope {
    pub fn local(&mut self, name: &str) -> Local {
        *self
            .locals
            .entry(name.into())
            .or_insert_with(|| self.local_names.add(name.into()))
    }

    pub fn label(&mut self, name: &str, at: usize) -> BlockId {
        *self
            .labels
            .entry(name.into())
            .or_insert_with(|| self.mentions.add((name.into(), at)))
    }

    /// The name of a definition: the written one, or else the next number.
    pub fn name(&mut self, written: Option<&str>) -> String {
        let name = written.map_or_else(|| self.next_number.to_string(), String::from);
        if let Ok(number) = name.parse::<u32>() {
            self.next_number = u64::from(number) + 1;
        }
        name
    }

    /// Puts the blocks in the order of their numbers, once every label is known to have exactly one.
    pub fn arrange<'a>(
        &self,
        blocks: Vec<(BlockId, Block<'a>)>,
    ) -> Result<IndexVec<BlockId, Block<'a>>> {
        let mut arranged: Vec<Option<Block>> = self.mentions.iter().map(|_| None).collect();
        for (id, block) in blocks {
            if arranged[id.index()].is_some() {
                refuse!(at block.at, "the label `%{}` is defined twice", block.name);
            }
            arranged[id.index()] = Some(block);
        }
        let defined = |(block, (name, at)): (Option<Block<'a>>, &(String, usize))| match block {
            Some(block) => Ok(block),
            None => Err(Error::new(format!("undefined label `%{name}`")).at(*at)),
        };
        arranged
            .into_iter()
            .zip(self.mentions.iter())
            .map(defined)
            .collect()
    }
}
