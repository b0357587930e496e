//! Types, and where the data layout puts their parts.

use super::limits::{MAX_TYPE_PARTS, MAX_VALUE_SIZE};
use super::{Result, refuse};
use itertools::Itertools;
use radsat_ir::read::Family;
use std::fmt;
use std::rc::Rc;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Type {
    Void,
    Int(u32),
    Half,
    BFloat,
    Float,
    Double,
    /// A pointer into an address space. The pointee of a typed pointer is dropped.
    Pointer {
        space: u32,
        bits: u32,
    },
    Vector(u32, Rc<Type>),
    Array(u32, Rc<Type>),
    Struct {
        fields: Rc<[Type]>,
        packed: bool,
    },
    /// Metadata, a token or a structure without a body: it holds nothing that can be computed with.
    Opaque,
}

#[derive(Clone, Copy, Debug)]
pub struct Layout {
    /// The distance between the elements of an array.
    pub size: u64,
    pub align: u64,
}

/// A scalar within a value.
#[derive(Clone, Copy, Debug)]
pub struct Leaf {
    /// In bits, from the start of the value in memory.
    pub offset: u32,
    pub bits: u32,
}

impl Type {
    pub const BOOL: Type = Type::Int(1);
    pub const WORD: Type = Type::Int(32);

    pub fn vector(lanes: u32, element: Type) -> Type {
        Type::Vector(lanes, Rc::new(element))
    }

    /// The families' data layouts differ only in the widths of pointers.
    pub fn pointer(family: Family, space: u32) -> Type {
        let bits = match (family, space) {
            (Family::R600, _) | (Family::Si, 2 | 3 | 5 | 6) => 32,
            (Family::Si, 7) => 160,
            (Family::Si, 8) => 128,
            (Family::Si, 9) => 192,
            (Family::Si, _) => 64,
        };
        Type::Pointer { space, bits }
    }

    /// A pointer's address space.
    pub fn space(&self) -> Option<u32> {
        if let Type::Pointer { space, .. } = *self {
            Some(space)
        } else {
            None
        }
    }

    /// A vector's element; any other type itself.
    pub fn element(&self) -> &Type {
        if let Type::Vector(_, element) = self {
            element
        } else {
            self
        }
    }

    pub fn lanes(&self) -> Option<u32> {
        if let Type::Vector(lanes, _) = *self {
            Some(lanes)
        } else {
            None
        }
    }

    /// The type of the same shape with another element.
    pub fn with_element(&self, element: Type) -> Type {
        match self.lanes() {
            Some(lanes) => Type::vector(lanes, element),
            None => element,
        }
    }

    pub fn is_int(&self) -> bool {
        matches!(self, Type::Int(_))
    }

    pub fn is_float(&self) -> bool {
        matches!(self, Type::Half | Type::BFloat | Type::Float | Type::Double)
    }

    pub fn is_pointer(&self) -> bool {
        self.space().is_some()
    }

    pub fn is_scalar(&self) -> bool {
        self.is_int() || self.is_float() || self.is_pointer()
    }

    /// The width of a scalar or a vector; zero for anything else.
    pub fn bits(&self) -> u32 {
        match self {
            Type::Int(bits) | Type::Pointer { bits, .. } => *bits,
            Type::Half | Type::BFloat => 16,
            Type::Float => 32,
            Type::Double => 64,
            Type::Vector(lanes, element) => lanes * element.bits(),
            _ => 0,
        }
    }

    pub fn layout(&self) -> Layout {
        match self {
            Type::Array(count, element) => {
                let Layout { size, align } = element.layout();
                Layout {
                    size: size.saturating_mul((*count).into()),
                    align,
                }
            }
            Type::Struct { fields, packed } => place_fields(fields, *packed).1,
            _ => {
                let bytes = u64::from(self.bits().div_ceil(8));
                let align = if self.is_int() {
                    bytes.next_power_of_two().min(8)
                } else {
                    bytes.next_power_of_two()
                };
                Layout {
                    size: bytes.next_multiple_of(align),
                    align,
                }
            }
        }
    }

    /// The bytes that a load or a store touches.
    pub fn stored_bytes(&self) -> u32 {
        if self.element().is_scalar() {
            self.bits().div_ceil(8)
        } else {
            self.layout().size as u32
        }
    }

    /// A member of an array or a structure.
    pub fn member(&self, index: u32) -> Option<&Type> {
        match self {
            Type::Array(count, element) if index < *count => Some(element),
            Type::Struct { fields, .. } => fields.get(index as usize),
            _ => None,
        }
    }

    /// The byte offsets of a structure's fields.
    pub fn field_offsets(&self) -> Vec<u64> {
        if let Type::Struct { fields, packed } = self {
            place_fields(fields, *packed).0
        } else {
            Vec::new()
        }
    }

    /// How many scalars a value holds.
    pub fn leaf_count(&self) -> usize {
        match self {
            Type::Vector(count, element) | Type::Array(count, element) => {
                *count as usize * element.leaf_count()
            }
            Type::Struct { fields, .. } => fields.iter().map(Type::leaf_count).sum(),
            _ => self.is_scalar().into(),
        }
    }

    /// The scalars and vectors that a value's arrays and structures hold, in order.
    pub fn flattened(&self) -> Vec<&Type> {
        match self {
            _ if self.leaf_count() == 0 => Vec::new(),
            Type::Array(count, element) => element.flattened().repeat(*count as usize),
            Type::Struct { fields, .. } => fields.iter().flat_map(Type::flattened).collect(),
            _ => vec![self],
        }
    }

    /// The scalars of a value, in order. The type must have passed [`check_value`](Self::check_value).
    pub fn leaves(&self) -> Vec<Leaf> {
        let moved = |leaves: Vec<Leaf>, by: u32| {
            leaves.into_iter().map(move |l| Leaf {
                offset: l.offset + by,
                ..l
            })
        };
        let repeated = |count: u32, element: &Type, stride: u32| {
            let leaves = element.leaves();
            (0..count)
                .flat_map(|n| moved(leaves.clone(), n * stride))
                .collect()
        };
        match self {
            _ if self.leaf_count() == 0 => Vec::new(),
            Type::Vector(count, element) => repeated(*count, element, element.bits()),
            Type::Array(count, element) => {
                repeated(*count, element, 8 * element.layout().size as u32)
            }
            Type::Struct { fields, .. } => {
                let placed = fields.iter().zip(self.field_offsets());
                placed
                    .flat_map(|(field, offset)| moved(field.leaves(), 8 * offset as u32))
                    .collect()
            }
            _ => vec![Leaf {
                offset: 0,
                bits: self.bits(),
            }],
        }
    }

    fn parts(&self) -> usize {
        match self {
            Type::Vector(_, element) | Type::Array(_, element) => 1 + element.parts(),
            Type::Struct { fields, .. } => 1 + fields.iter().map(Type::parts).sum::<usize>(),
            _ => 1,
        }
    }

    /// Refuses a type that is too intricate to walk, or too large to address.
    pub fn checked(self) -> Result<Type> {
        if self.parts() > MAX_TYPE_PARTS {
            refuse!("the type has more than {MAX_TYPE_PARTS} parts, which is the limit");
        }
        if self.layout().size > u32::MAX.into() {
            refuse!("the type does not fit in the address space of 4 GiB");
        }
        Ok(self)
    }

    /// Refuses a type that is too large to be held scalar by scalar.
    pub fn check_value(&self) -> Result<()> {
        if self.layout().size.max(self.leaf_count() as u64) > MAX_VALUE_SIZE {
            refuse!(
                "a value of type {self} is over the limit of {MAX_VALUE_SIZE} bytes or elements"
            );
        }
        Ok(())
    }
}

fn place_fields(fields: &[Type], packed: bool) -> (Vec<u64>, Layout) {
    let (mut offsets, mut end, mut widest) = (Vec::new(), 0u64, 1);
    for field in fields {
        let Layout { size, align } = field.layout();
        let align = if packed { 1 } else { align };
        let offset = end.next_multiple_of(align);
        offsets.push(offset);
        (end, widest) = (offset + size, widest.max(align));
    }
    (
        offsets,
        Layout {
            size: end.next_multiple_of(widest),
            align: widest,
        },
    )
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Type::Void => f.write_str("void"),
            Type::Int(bits) => write!(f, "i{bits}"),
            Type::Half => f.write_str("half"),
            Type::BFloat => f.write_str("bfloat"),
            Type::Float => f.write_str("float"),
            Type::Double => f.write_str("double"),
            Type::Pointer { space: 0, .. } => f.write_str("ptr"),
            Type::Pointer { space, .. } => write!(f, "ptr addrspace({space})"),
            Type::Vector(lanes, element) => write!(f, "<{lanes} x {element}>"),
            Type::Array(count, element) => write!(f, "[{count} x {element}]"),
            Type::Struct {
                fields,
                packed: false,
            } => write!(f, "{{ {} }}", fields.iter().format(", ")),
            Type::Struct {
                fields,
                packed: true,
            } => write!(f, "<{{ {} }}>", fields.iter().format(", ")),
            Type::Opaque => f.write_str("opaque"),
        }
    }
}
