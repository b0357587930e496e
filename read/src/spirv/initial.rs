//! The initial values of uniforms, which the GLSL front end keeps in private variables.

use super::Result;
use super::module::{INITIAL_VALUE_PREFIX, Id};
use super::reader::Reader;
use super::types::{Kind, Layout, Ty};
use radsat_ir::interface::Scalar;
use radsat_ir::read::ReadError;
use rspirv::spirv::Op;
use std::collections::BTreeMap;

/// The block into which the GLSL front end gathers the uniforms that are outside any.
const DEFAULT_BLOCK: &str = "Uniforms";

impl Reader<'_> {
    /// The members of a block with the offsets of their words, if they are uniforms that may have initialisers.
    pub fn loose_uniforms(&self, block: &Ty) -> Result<Vec<(String, Vec<u32>)>> {
        let is_default = self.module.name((block.id, None)) == DEFAULT_BLOCK;
        let uniform = |member| {
            let (ty, start, layout) = block.part(member, Layout::EXPLICIT)?;
            Ok((
                self.module.name((block.id, Some(member))),
                ty.offsets(start, layout)?,
            ))
        };
        (0..block.part_count().filter(|_| is_default).unwrap_or(0))
            .map(uniform)
            .collect()
    }

    pub fn initialise_uniforms(&mut self) -> Result<()> {
        let mut initialisers = BTreeMap::new();
        for (name, value) in self.initial_values() {
            let refusal = |_| {
                ReadError::new(format!(
                    "the initialiser of the uniform `{name}` is not a constant"
                ))
            };
            let words = self
                .constants(value)
                .map_err(refusal)?
                .into_iter()
                .zip(booleans(&self.value(value)?.ty)?);
            initialisers.insert(
                name,
                words
                    .map(|(word, is_boolean)| if is_boolean { word & 1 } else { word })
                    .collect(),
            );
        }
        self.interface.initialise(&initialisers);
        self.interface.initialisers = initialisers;
        Ok(())
    }

    /// The value that each uniform starts with, by its name.
    fn initial_values(&self) -> BTreeMap<String, Id> {
        let module = self.module;
        let insts = module
            .globals
            .iter()
            .chain(module.functions.values().flat_map(|body| body.insts()));
        let assignments = insts.filter_map(|inst| match (inst.op, &inst.args[..]) {
            (Op::Variable, &[_, value]) => Some((inst.id, value)),
            (Op::Store, &[variable, value, ..]) => Some((variable, value)),
            _ => None,
        });
        let uniform = |variable| {
            Some(
                module
                    .name((variable, None))
                    .strip_prefix(INITIAL_VALUE_PREFIX)?
                    .to_owned(),
            )
        };
        assignments
            .filter_map(|(variable, value)| Some((uniform(variable)?, value)))
            .collect()
    }
}

/// Which words of a value are booleans. They are masks in a value, and 0 or 1 in a block.
fn booleans(ty: &Ty) -> Result<Vec<bool>> {
    let Some(parts) = ty.part_count() else {
        return Ok(vec![matches!(ty.kind, Kind::Scalar(Scalar::Bool))]);
    };
    let each = (0..parts).map(|n| booleans(ty.part(n, Layout::default())?.0));
    Ok(each.collect::<Result<Vec<_>>>()?.concat())
}
