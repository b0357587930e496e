//! Output variables, and the exports at the end of a shader.

use super::module::Inst;
use super::pointer::pointee;
use super::reader::{Reader, Value};
use super::types::Ty;
use super::varyings::{MAX_LOCATIONS, Piece, built_in_row, channels};
use super::{Result, damaged, limit, unsupported};
use crate::Term;
use crate::builder::Slot;
use crate::effect::{Action, ExportKind};
use crate::interface::{BuiltIn, Export, Scalar, Varying};
use crate::program::Stage;
use rspirv::spirv::BuiltIn as Spv;
use std::collections::{BTreeMap, BTreeSet};

pub const POSITION: u16 = 60;
/// The vector of point size, layer and viewport; in a pixel shader, of depth, stencil and sample mask.
pub const MISCELLANY: u16 = 61;
const MAX_COLOURS: usize = 8;
const MAX_DISTANCES: usize = 8;

pub struct Output {
    piece: Piece,
    slots: Vec<Slot>,
    is_precise: bool,
}

/// An output that is written, with a word for each of its channels.
pub type Row = (Varying, Vec<Term>);

fn export(kind: ExportKind, index: u16) -> Option<Export> {
    Some(Export { kind, index })
}

impl Reader<'_> {
    pub fn output_variable(&mut self, inst: &Inst) -> Result<Value> {
        let ty = self.ty(inst.ty)?;
        let target = pointee(&ty)?;
        let is_precise = self.precise.contains(&inst.id);
        let (value, slots) = self.variable(ty, &self.initial_words(inst)?)?;
        let mut slots = slots.into_iter();
        for piece in self.pieces(inst.id, &target)? {
            let size = match &piece {
                Piece::BuiltIn { ty, .. } => ty.words,
                Piece::Located(row) => row.channels.count_ones(),
            };
            self.outputs.push(Output {
                piece,
                slots: slots.by_ref().take(size as usize).collect(),
                is_precise,
            });
        }
        limit(self.outputs.len(), 8 * MAX_LOCATIONS, "outputs").and(Ok(value))
    }

    /// Exports every output that is written.
    pub fn export(&mut self) -> Result<()> {
        let mut rows = self.written_rows()?;
        number_parameters(&mut rows)?;
        if self.si.is_some() {
            super::si::renumber_exports(&mut rows);
        }
        rows.sort_by_key(|(row, _)| (row.export, row.channels));
        let mut vectors = BTreeMap::new();
        for (row, words) in &rows {
            let vector = vectors
                .entry(row.export)
                .or_insert([self.math().undef().term; 4]);
            channels(row.channels)
                .zip(words)
                .for_each(|(channel, &word)| vector[usize::from(channel)] = word);
        }
        let vectors = vectors
            .into_iter()
            .filter_map(|(to, vector)| Some((to?, vector)));
        let exports = match self.si {
            Some(_) => self.sends(vectors.collect()),
            None => vectors
                .map(|(Export { kind, index }, vector)| (Action::Export { kind, index }, vector))
                .collect(),
        };
        for (action, vector) in exports {
            self.effect(action, &vector, 0)?;
        }
        self.interface.outputs = rows.into_iter().map(|(row, _)| row).collect();
        Ok(())
    }

    fn written_rows(&mut self) -> Result<Vec<Row>> {
        let (mut rows, mut distances) = (Vec::new(), Vec::new());
        for output in std::mem::take(&mut self.outputs) {
            let Some(words) = self.final_words(&output) else {
                continue;
            };
            match output.piece {
                Piece::Located(row) => rows.push((self.located_output(row)?, words)),
                Piece::BuiltIn {
                    which: which @ (Spv::ClipDistance | Spv::CullDistance),
                    name,
                    ty,
                } if self.interface.stage == Stage::Vertex => {
                    let built_in = if which == Spv::ClipDistance {
                        BuiltIn::ClipDistance
                    } else {
                        BuiltIn::CullDistance
                    };
                    distances.push((built_in_row(&name, &ty, built_in, 0), words));
                }
                Piece::BuiltIn { which, name, ty } => {
                    let row = self.built_in_output(which, &name, &ty)?;
                    // A pixel shader reads these as parameters, but Southern Islands' rasteriser gives it the layer.
                    if which == Spv::ViewportIndex || which == Spv::Layer && self.si.is_none() {
                        rows.push((
                            Varying {
                                export: None,
                                channels: 1,
                                ..row.clone()
                            },
                            words.clone(),
                        ));
                    }
                    rows.push((row, words));
                }
            }
        }
        add_distances(&mut rows, distances)?;
        Ok(rows)
    }

    /// Nothing, if no word is ever written.
    fn final_words(&mut self, output: &Output) -> Option<Vec<Term>> {
        self.is_precise = output.is_precise;
        let is_float = match &output.piece {
            Piece::BuiltIn { ty, .. } => ty.innermost().is_made_of(Scalar::Float),
            Piece::Located(row) => row.data_type.scalar == Scalar::Float,
        };
        let words = self.get_slots(&output.slots);
        let is_written = words
            .iter()
            .any(|&word| !self.builder.borrow().is_undef(word));
        let marked = |word: Term| {
            if is_float {
                self.math().word(word).marked_float().term
            } else {
                word
            }
        };
        is_written.then(|| words.into_iter().map(marked).collect())
    }

    fn located_output(&self, row: Varying) -> Result<Varying> {
        let location = row.location.unwrap_or(0);
        match self.interface.stage {
            Stage::Vertex => Ok(row),
            Stage::Pixel => {
                limit(location as usize + 1, MAX_COLOURS, "colour outputs")?;
                Ok(Varying {
                    export: export(ExportKind::Pixel, location as u16),
                    interpolation: None,
                    ..row
                })
            }
            Stage::Compute => Err(damaged("a compute shader has an output")),
        }
    }

    fn built_in_output(&self, which: Spv, name: &str, ty: &Ty) -> Result<Varying> {
        let (built_in, kind, index, channels) = match (self.interface.stage, which) {
            (Stage::Vertex, Spv::Position) => {
                (BuiltIn::Position, ExportKind::Position, POSITION, 0xf)
            }
            (Stage::Vertex, Spv::PointSize) => {
                (BuiltIn::PointSize, ExportKind::Position, MISCELLANY, 1)
            }
            (Stage::Vertex, Spv::Layer) => (BuiltIn::Layer, ExportKind::Position, MISCELLANY, 4),
            (Stage::Vertex, Spv::ViewportIndex) => {
                (BuiltIn::ViewportIndex, ExportKind::Position, MISCELLANY, 8)
            }
            (Stage::Pixel, Spv::FragDepth) => {
                (BuiltIn::FragDepth, ExportKind::Pixel, MISCELLANY, 1)
            }
            (Stage::Pixel, Spv::FragStencilRefEXT) => {
                (BuiltIn::FragStencil, ExportKind::Pixel, MISCELLANY, 2)
            }
            (Stage::Pixel, Spv::SampleMask) => {
                (BuiltIn::SampleMask, ExportKind::Pixel, MISCELLANY, 4)
            }
            _ => return Err(unsupported(format!("the built-in output {which:?}"))),
        };
        Ok(Varying {
            export: export(kind, index),
            ..built_in_row(name, ty, built_in, channels)
        })
    }
}

/// Clip distances and then cull distances share the two vectors after the other position exports. Clip distances are
/// parameters too, for the pixel shader to read.
fn add_distances(rows: &mut Vec<Row>, mut distances: Vec<Row>) -> Result<()> {
    limit(
        distances.iter().map(|(_, words)| words.len()).sum(),
        MAX_DISTANCES,
        "clip and cull distances",
    )?;
    distances.sort_by_key(|(row, _)| row.built_in != Some(BuiltIn::ClipDistance));
    let has_miscellany = rows
        .iter()
        .any(|(row, _)| row.export == export(ExportKind::Position, MISCELLANY));
    let mut next = 0;
    for (row, words) in distances {
        let placed: Vec<(u16, Term)> = (next..).zip(words).collect();
        next += placed.len() as u16;
        for vector in placed.chunk_by(|a, b| a.0 / 4 == b.0 / 4) {
            let (part, words) = (
                vector[0].0 / 4,
                vector.iter().map(|&(_, word)| word).collect::<Vec<_>>(),
            );
            let channels = vector.iter().map(|(place, _)| 1 << (place % 4)).sum();
            let row = Varying {
                part: part.into(),
                channels,
                ..row.clone()
            };
            if row.built_in == Some(BuiltIn::ClipDistance) {
                rows.push((row.clone(), words.clone()));
            }
            let export = export(
                ExportKind::Position,
                MISCELLANY + u16::from(has_miscellany) + part,
            );
            rows.push((Varying { export, ..row }, words));
        }
    }
    Ok(())
}

/// The rows that have no export yet are parameters, numbered densely: built-ins first, then by location.
fn number_parameters(rows: &mut [Row]) -> Result<()> {
    let key = |row: &Varying| {
        (
            row.location,
            row.built_in.map(|built_in| (built_in as u8, row.part)),
        )
    };
    let parameters: Vec<_> = rows
        .iter_mut()
        .map(|(row, _)| row)
        .filter(|row| row.export.is_none())
        .collect();
    let keys: BTreeSet<_> = parameters.iter().map(|row| key(row)).collect();
    for row in parameters {
        row.export = export(ExportKind::Parameter, keys.range(..key(row)).count() as u16);
    }
    limit(keys.len(), MAX_LOCATIONS, "parameters")
}
