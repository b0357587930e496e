//! Types, and where their words lie in memory.

use super::module::{Id, Inst};
use super::reader::Reader;
use super::{Result, damaged, limit, unsupported};
use radsat_ir::interface::{DataType, Dimension, Scalar, Shape};
use radsat_ir::read::ReadError;
use rspirv::spirv::{Decoration, Dim, Op};
use std::rc::Rc;

const MAX_DEPTH: usize = 32;
/// The most words in a value or in a variable that is not in memory.
const MAX_WORDS: usize = 16384;

pub type Ty = Rc<Type>;

pub struct Type {
    pub id: Id,
    pub kind: Kind,
    /// How many words a value has. It saturates.
    pub words: u32,
    /// How many parts it has at every level together, which bounds any walk over it. It saturates.
    parts: u32,
    depth: usize,
}

pub enum Kind {
    /// Also the type of a function.
    Void,
    Scalar(Scalar),
    Vector(Ty, u32),
    Matrix(Ty, u32),
    /// The length is zero if it is left open.
    Array {
        element: Ty,
        length: u32,
        stride: Option<u32>,
    },
    Struct(Vec<Field>),
    /// Its one word is the resource's number, or the storage image's.
    Image {
        shape: Shape,
        storage: bool,
    },
    /// Its one word is the sampler's number.
    Sampler,
    /// The word of the image, then that of the sampler.
    SampledImage(Shape),
    Pointer(Ty),
}

pub struct Field {
    pub ty: Ty,
    offset: Option<u32>,
    /// The words of the fields before it.
    start: u32,
    matrix_stride: u32,
    row_major: bool,
}

/// How the value at hand is laid out. Offsets are in bytes.
#[derive(Clone, Copy, Default)]
pub struct Layout {
    /// Decorations give the offsets; otherwise the words are packed.
    pub explicit: bool,
    pub matrix_stride: u32,
    pub row_major: bool,
}

impl Layout {
    pub const EXPLICIT: Layout = Layout {
        explicit: true,
        matrix_stride: 0,
        row_major: false,
    };
}

/// The parts of a vector, matrix or array.
pub struct Elements<'t> {
    pub ty: &'t Ty,
    pub count: u32,
    pub stride: u32,
}

fn aligned(bytes: Option<u32>) -> Result<u32> {
    bytes
        .filter(|bytes| bytes % 4 == 0)
        .ok_or_else(|| damaged("a block lacks an offset or stride in whole words"))
}

impl Type {
    /// The number of words, for a type that is small enough to be held as a value.
    pub fn size(&self) -> Result<usize> {
        limit(
            self.words.max(self.parts / 4) as usize,
            MAX_WORDS,
            "words in one value",
        )
        .and(Ok(self.words as usize))
    }

    pub fn data_type(&self) -> Option<DataType> {
        match &self.kind {
            &Kind::Scalar(scalar) => Some(DataType {
                scalar,
                rows: 1,
                columns: 1,
            }),
            Kind::Vector(element, rows) => Some(DataType {
                rows: *rows as u8,
                ..element.data_type()?
            }),
            Kind::Matrix(column, columns) => Some(DataType {
                columns: *columns as u8,
                ..column.data_type()?
            }),
            _ => None,
        }
    }

    pub fn is_made_of(&self, scalar: Scalar) -> bool {
        self.data_type().is_some_and(|data| data.scalar == scalar)
    }

    pub fn elements(&self, layout: Layout) -> Result<Elements<'_>> {
        let (ty, count, stride) = match &self.kind {
            Kind::Vector(ty, count) => (
                ty,
                *count,
                Some(if layout.row_major {
                    layout.matrix_stride
                } else {
                    4
                }),
            ),
            Kind::Matrix(ty, count) => (
                ty,
                *count,
                Some(if layout.row_major {
                    4
                } else {
                    layout.matrix_stride
                }),
            ),
            Kind::Array {
                element,
                length,
                stride,
            } => (element, *length, *stride),
            _ => {
                return Err(damaged(
                    "an index is applied to something that has no parts",
                ));
            }
        };
        Ok(Elements {
            ty,
            count,
            stride: if layout.explicit {
                aligned(stride)?
            } else {
                ty.words.saturating_mul(4)
            },
        })
    }

    /// The type, offset and layout of a field or element.
    pub fn part(&self, index: u32, layout: Layout) -> Result<(&Ty, u32, Layout)> {
        let Kind::Struct(fields) = &self.kind else {
            let Elements { ty, stride, .. } = self.elements(layout)?;
            return Ok((ty, index.wrapping_mul(stride), layout));
        };
        let field = fields
            .get(index as usize)
            .ok_or_else(|| damaged("a struct has no such member"))?;
        let offset = if layout.explicit {
            aligned(field.offset)?
        } else {
            field.start.saturating_mul(4)
        };
        Ok((
            &field.ty,
            offset,
            Layout {
                matrix_stride: field.matrix_stride,
                row_major: field.row_major,
                ..layout
            },
        ))
    }

    pub fn part_count(&self) -> Option<u32> {
        match &self.kind {
            Kind::Vector(_, count) | Kind::Matrix(_, count) | Kind::Array { length: count, .. } => {
                Some(*count)
            }
            Kind::Struct(fields) => Some(fields.len() as u32),
            _ => None,
        }
    }

    /// The offset of each word of a value.
    pub fn offsets(&self, start: u32, layout: Layout) -> Result<Vec<u32>> {
        let mut offsets = Vec::with_capacity(self.size()?);
        let Some(count) = self.part_count() else {
            return Ok((0..self.words)
                .map(|word| start.wrapping_add(4 * word))
                .collect());
        };
        for index in 0..count {
            let (ty, offset, layout) = self.part(index, layout)?;
            offsets.extend(ty.offsets(start.wrapping_add(offset), layout)?);
        }
        Ok(offsets)
    }

    /// The element of an array of any depth, or the type itself.
    pub fn innermost(self: &Rc<Self>) -> &Rc<Self> {
        match &self.kind {
            Kind::Array { element, .. } => element.innermost(),
            _ => self,
        }
    }

    fn new(id: Id, kind: Kind) -> Result<Type> {
        let (children, copies, own): (Vec<&Ty>, u32, u32) = match &kind {
            Kind::Vector(ty, count) | Kind::Matrix(ty, count) => (vec![ty], *count, 0),
            Kind::Array {
                element, length, ..
            } => (vec![element], *length, 0),
            Kind::Struct(fields) => (fields.iter().map(|field| &field.ty).collect(), 1, 0),
            Kind::Pointer(ty) => (vec![ty], 0, 0),
            Kind::Void => (Vec::new(), 0, 0),
            Kind::Scalar(_) | Kind::Image { .. } | Kind::Sampler => (Vec::new(), 0, 1),
            Kind::SampledImage(_) => (Vec::new(), 0, 2),
        };
        let total = |of: fn(&Ty) -> u32| {
            children
                .iter()
                .copied()
                .map(of)
                .fold(0, u32::saturating_add)
                .saturating_mul(copies)
        };
        let (words, parts) = (
            total(|ty| ty.words) + own,
            total(|ty| ty.parts).saturating_add(1),
        );
        let depth = children.iter().map(|ty| ty.depth + 1).max().unwrap_or(0);
        limit(depth, MAX_DEPTH, "levels in a type").and(Ok(Type {
            id,
            kind,
            words,
            parts,
            depth,
        }))
    }
}

impl Reader<'_> {
    pub fn ty(&self, id: Id) -> Result<Ty> {
        self.types
            .get(&id)
            .cloned()
            .unwrap_or_else(|| Err(damaged(format!("%{id} is not a type"))))
    }

    /// A type that cannot be had is an error only where it is used, which has a line in the source.
    pub fn declare_type(&mut self, inst: &Inst) {
        let ty = self
            .kind(inst)
            .and_then(|kind| Type::new(inst.id, kind))
            .map(Rc::new);
        self.types.insert(inst.id, ty);
    }

    fn kind(&self, inst: &Inst) -> Result<Kind> {
        let operand = |n| self.ty(inst.arg(n)?);
        let array = |length| {
            let stride = self
                .module
                .decoration((inst.id, None), Decoration::ArrayStride);
            Ok::<_, ReadError>(Kind::Array {
                element: operand(0)?,
                length,
                stride,
            })
        };
        Ok(match (inst.op, &inst.args[..]) {
            (Op::TypeVoid | Op::TypeFunction, _) => Kind::Void,
            (Op::TypeBool, _) => Kind::Scalar(Scalar::Bool),
            (Op::TypeInt, &[32, signed]) => Kind::Scalar(if signed == 0 {
                Scalar::Uint
            } else {
                Scalar::Int
            }),
            (Op::TypeFloat, [32]) => Kind::Scalar(Scalar::Float),
            (Op::TypeInt, [bits, ..]) => {
                return Err(unsupported(format!("the capability Int{bits}")));
            }
            (Op::TypeFloat, [bits, ..]) => {
                return Err(unsupported(format!("the capability Float{bits}")));
            }
            (Op::TypeVector, &[_, n @ 2..=4]) if matches!(operand(0)?.kind, Kind::Scalar(_)) => {
                Kind::Vector(operand(0)?, n)
            }
            (Op::TypeMatrix, &[_, n @ 2..=4]) if matches!(operand(0)?.kind, Kind::Vector(..)) => {
                Kind::Matrix(operand(0)?, n)
            }
            (Op::TypeArray, &[_, length]) if self.constant(length)? > 0 => {
                array(self.constant(length)?)?
            }
            (Op::TypeRuntimeArray, _) => array(0)?,
            (Op::TypeStruct, _) => Kind::Struct(self.fields(inst)?),
            (Op::TypeImage, _) => Kind::Image {
                shape: shape(inst)?,
                storage: inst.arg(5)? == 2,
            },
            (Op::TypeSampler, _) => Kind::Sampler,
            (Op::TypeSampledImage, _) => match operand(0)?.kind {
                Kind::Image {
                    shape,
                    storage: false,
                } => Kind::SampledImage(shape),
                _ => return Err(damaged("a sampled image is not made of a texture")),
            },
            (Op::TypePointer, _) => Kind::Pointer(operand(1)?),
            (op, _) => return Err(unsupported(format!("this form of Op{op:?}"))),
        })
    }

    fn fields(&self, inst: &Inst) -> Result<Vec<Field>> {
        let mut words = 0u32;
        let field = |(index, &id): (u32, &Id)| {
            let (ty, target, start) = (self.ty(id)?, (inst.id, Some(index)), words);
            words = words.saturating_add(ty.words);
            let is_matrix = matches!(ty.innermost().kind, Kind::Matrix(..));
            Ok(Field {
                offset: self.module.decoration(target, Decoration::Offset),
                matrix_stride: self
                    .module
                    .decoration(target, Decoration::MatrixStride)
                    .unwrap_or(0),
                row_major: is_matrix && self.module.has(target, Decoration::RowMajor),
                ty,
                start,
            })
        };
        (0..).zip(&inst.args).map(field).collect()
    }
}

fn shape(inst: &Inst) -> Result<Shape> {
    let dimension = match Dim::from_u32(inst.arg(1)?) {
        Some(Dim::Dim1D) => Dimension::One,
        Some(Dim::Dim2D) => Dimension::Two,
        Some(Dim::Dim3D) if inst.arg(3)? == 0 => Dimension::Three,
        Some(Dim::DimCube) => Dimension::Cube,
        Some(Dim::DimRect) => Dimension::Rectangle,
        Some(Dim::DimBuffer) => Dimension::Buffer,
        Some(Dim::DimSubpassData) => return Err(unsupported("the capability InputAttachment")),
        _ => return Err(damaged("an image's dimension is unknown")),
    };
    Ok(Shape {
        dimension,
        shadow: inst.arg(2)? == 1,
        arrayed: inst.arg(3)? != 0,
        multisampled: inst.arg(4)? != 0,
    })
}
