//! Splits an input or output variable into built-ins and locations.

use super::module::{Id, Target};
use super::reader::Reader;
use super::types::{Kind, Layout, Ty};
use super::{Result, damaged, limit};
use radsat_convention::mesa::MAX_LOCATIONS;
use radsat_ir::interface::{BuiltIn, DataType, Interpolation, Sampling, Scalar, Varying};
use rspirv::spirv::{self, Decoration};

/// A run of a variable's words.
pub enum Piece {
    BuiltIn {
        which: spirv::BuiltIn,
        name: String,
        ty: Ty,
    },
    /// It has a word for each of its channels.
    Located(Varying),
}

/// What a part of a variable inherits from the whole.
#[derive(Clone, Copy, Default)]
struct Qualifiers {
    flat: bool,
    linear: bool,
    centroid: bool,
    sample: bool,
    automatic: bool,
    component: u32,
}

impl Qualifiers {
    fn interpolation(self, scalar: Scalar) -> Interpolation {
        let sampling = match self {
            Qualifiers { sample: true, .. } => Sampling::Sample,
            Qualifiers { centroid: true, .. } => Sampling::Centroid,
            _ => Sampling::Center,
        };
        match self {
            _ if self.flat || scalar != Scalar::Float => Interpolation::Flat,
            Qualifiers { linear: true, .. } => Interpolation::Linear(sampling),
            _ => Interpolation::Perspective(sampling),
        }
    }
}

#[derive(Default)]
struct Pieces {
    found: Vec<Piece>,
    next_location: Option<u32>,
}

/// The row of a built-in whose words take the given channels.
pub fn built_in_row(name: &str, ty: &Ty, built_in: BuiltIn, channels: u8) -> Varying {
    let data_type = ty.innermost().data_type().unwrap_or(DataType {
        scalar: Scalar::Float,
        rows: 1,
        columns: 1,
    });
    let count = ty.words / ty.innermost().words.max(1);
    Varying {
        channels,
        count,
        ..Varying::new(name.into(), data_type, Some(built_in))
    }
}

impl Reader<'_> {
    pub fn pieces(&self, variable: Id, ty: &Ty) -> Result<Vec<Piece>> {
        ty.size()?;
        // Blocks match by the name of their type; their instances may be named differently in each stage.
        let is_block = self
            .module
            .has((ty.innermost().id, None), Decoration::Block);
        let name = self.module.name((
            if is_block {
                ty.innermost().id
            } else {
                variable
            },
            None,
        ));
        let qualifiers = Qualifiers {
            automatic: self.module.has_automatic_location(variable),
            ..Qualifiers::default()
        };
        let mut pieces = Pieces::default();
        self.decorated_part((variable, None), name, ty, qualifiers, &mut pieces)?;
        Ok(pieces.found)
    }

    fn decorated_part(
        &self,
        at: Target,
        name: String,
        ty: &Ty,
        outer: Qualifiers,
        pieces: &mut Pieces,
    ) -> Result<()> {
        let module = self.module;
        if let Some(number) = module.decoration(at, Decoration::BuiltIn) {
            let which =
                spirv::BuiltIn::from_u32(number).ok_or_else(|| damaged("a built-in is unknown"))?;
            pieces.found.push(Piece::BuiltIn {
                which,
                name: module.name(at),
                ty: ty.clone(),
            });
            return Ok(());
        }
        pieces.next_location = module
            .decoration(at, Decoration::Location)
            .or(pieces.next_location);
        let qualifiers = Qualifiers {
            flat: outer.flat || module.has(at, Decoration::Flat),
            linear: outer.linear || module.has(at, Decoration::NoPerspective),
            centroid: outer.centroid || module.has(at, Decoration::Centroid),
            sample: outer.sample || module.has(at, Decoration::Sample),
            component: module.decoration(at, Decoration::Component).unwrap_or(0),
            ..outer
        };
        if module
            .decoration(at, Decoration::Index)
            .is_some_and(|index| index > 0)
        {
            // The second source of dual-source blending is exported as colour 1.
            pieces.next_location = Some(1);
        }
        self.part(name, ty, qualifiers, pieces)
    }

    fn part(
        &self,
        name: String,
        ty: &Ty,
        qualifiers: Qualifiers,
        pieces: &mut Pieces,
    ) -> Result<()> {
        self.spend(16 + name.len())?;
        if let Some(data_type) = ty.innermost().data_type() {
            let count = ty.words / ty.innermost().words;
            return locate(
                Varying {
                    count,
                    ..Varying::new(name, data_type, None)
                },
                qualifiers,
                pieces,
            );
        }
        let parts = ty
            .part_count()
            .ok_or_else(|| damaged(format!("`{name}` is not data")))?;
        (0..parts).try_for_each(|n| {
            let (part, member) = (ty.part(n, Layout::default())?.0, (ty.id, Some(n)));
            match ty.kind {
                Kind::Struct(_) => self.decorated_part(
                    member,
                    format!("{name}.{}", self.module.name(member)),
                    part,
                    qualifiers,
                    pieces,
                ),
                _ => self.part(format!("{name}[{n}]"), part, qualifiers, pieces),
            }
        })
    }
}

/// Gives each vector of a variable the next location.
fn locate(row: Varying, qualifiers: Qualifiers, pieces: &mut Pieces) -> Result<()> {
    let DataType {
        scalar,
        rows,
        columns,
    } = row.data_type;
    let first = pieces
        .next_location
        .ok_or_else(|| damaged(format!("`{}` has no location", row.name)))?;
    if qualifiers.component > u32::from(4 - rows) {
        return Err(damaged(format!(
            "`{}` does not fit in its location",
            row.name
        )));
    }
    let end = first.saturating_add(row.count * u32::from(columns));
    limit(
        end as usize,
        MAX_LOCATIONS,
        "locations of inputs or outputs",
    )?;
    pieces.next_location = Some(end);
    pieces.found.extend((first..end).map(|location| {
        Piece::Located(Varying {
            part: location - first,
            location: Some(location),
            automatic: qualifiers.automatic,
            channels: ((1 << rows) - 1) << qualifiers.component,
            interpolation: Some(qualifiers.interpolation(scalar)),
            ..row.clone()
        })
    }));
    Ok(())
}
