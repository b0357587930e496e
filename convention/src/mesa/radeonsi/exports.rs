//! The exports that end a shader, with the flags and the minimum that the hardware needs.

use crate::Term;
use crate::effect::{Action, ExportKind};
use crate::interface::Export;
use crate::program::Stage;
use crate::spirv::outputs::{POSITION, Row};
use crate::spirv::reader::Reader;
use crate::transfer::Send;
use itertools::Itertools;
use std::collections::{BTreeMap, BTreeSet};

const DEPTH: u16 = 8;
const FIRST_POSITION: u16 = 12;
pub const FIRST_PARAMETER: u16 = 32;

/// Turns the R600 family's numbers into those within each kind of target. The loader maps each input of a pixel shader
/// to any parameter, so parameters with the same words become one. Colours are numbered without gaps, as the hardware
/// gives each export to the next colour buffer that is enabled.
pub fn renumber_exports(rows: &mut [Row]) {
    let mut contents: BTreeMap<u16, Vec<(u8, Vec<Term>)>> = BTreeMap::new();
    for (row, words) in rows.iter() {
        if let Some(Export {
            kind: ExportKind::Parameter,
            index,
        }) = row.export
        {
            contents
                .entry(index)
                .or_default()
                .push((row.channels, words.clone()));
        }
    }
    let exports = rows.iter().filter_map(|(row, _)| row.export);
    let colours: BTreeSet<u16> = exports
        .filter(|to| to.kind == ExportKind::Pixel)
        .map(|to| to.index)
        .collect();
    for export in rows.iter_mut().filter_map(|(row, _)| row.export.as_mut()) {
        export.index = match export.kind {
            ExportKind::Pixel if export.index < DEPTH => {
                colours.range(..export.index).count() as u16
            }
            ExportKind::Pixel => DEPTH,
            ExportKind::Position => export.index - POSITION,
            ExportKind::Parameter => contents
                .values()
                .unique()
                .take_while(|&other| *other != contents[&export.index])
                .count() as u16,
        };
    }
}

impl Reader<'_> {
    pub fn sends(&self, mut vectors: BTreeMap<Export, [Term; 4]>) -> Vec<(Action, [Term; 4])> {
        if self.interface.stage == Stage::Vertex {
            let origin = || [0.0, 0.0, 0.0, 1.0].map(|value: f32| self.math().word(value).term);
            vectors
                .entry(Export {
                    kind: ExportKind::Position,
                    index: 0,
                })
                .or_insert_with(origin);
        }
        if self.interface.stage == Stage::Pixel && vectors.is_empty() {
            return vec![(Action::Send(Send::NULL), [self.math().undef().term; 4])];
        }
        let last = vectors
            .keys()
            .copied()
            .rfind(|export| export.kind != ExportKind::Parameter);
        let send = |(export, mut vector): (Export, [Term; 4])| {
            let (is_pixel, done) = (export.kind == ExportKind::Pixel, Some(export) == last);
            // Some chips take the first channel's enable bit for that of the whole vector.
            if is_pixel {
                vector[0] = vector
                    .into_iter()
                    .find(|&word| !self.builder.borrow().is_undef(word))
                    .unwrap_or(vector[0]);
            }
            let first = match export.kind {
                ExportKind::Pixel => 0,
                ExportKind::Position => FIRST_POSITION,
                ExportKind::Parameter => FIRST_PARAMETER,
            };
            let target = (first + export.index) as u8;
            (
                Action::Send(Send {
                    target,
                    compressed: false,
                    done,
                    valid_mask: done && is_pixel,
                }),
                vector,
            )
        };
        vectors.into_iter().map(send).collect()
    }
}
