//! The conventions of LLVM's code generator, and what the two families share of them: address spaces, and the layout of
//! a kernel's arguments in constant buffer 0.

pub mod r600;
pub mod si;

use radsat_ir::Input;

/// The numbers of the address spaces.
pub mod space {
    pub const GENERIC: u32 = 0;
    pub const GLOBAL: u32 = 1;
    pub const LOCAL: u32 = 3;
    pub const CONSTANT: u32 = 4;
    pub const PRIVATE: u32 = 5;
    /// Southern Islands: constant memory through a pointer of 32 bits.
    pub const SHORT_CONSTANT: u32 = 6;
    /// Southern Islands: a pointer that is a buffer's descriptor.
    pub const DESCRIPTOR: u32 = 8;
    /// The R600 family: a kernel's arguments, which are constant buffer 0.
    pub const ARGUMENTS: u32 = 7;
    /// The R600 family: the constant buffers.
    pub const FIRST_BUFFER: u32 = 8;
    pub const LAST_BUFFER: u32 = 23;
}

pub const AXES: [&str; 3] = ["x", "y", "z"];
/// The group counts, the global sizes and the local sizes, which come before a kernel's arguments except under the
/// triple `amdgcn-mesa-mesa3d`.
pub const SIZES_BYTES: u64 = 36;
pub const MAX_ARGUMENT_BYTES: u64 = 65536;

/// A word of a kernel's arguments.
pub fn argument_word(word: u32) -> Input {
    Input::Uniform {
        buffer: 0,
        word: word as u16,
    }
}

/// The word before the arguments that an intrinsic such as `llvm.r600.read.ngroups.x` reads.
pub fn dispatch_size(quantity: &str, axis: usize) -> Option<Input> {
    let quantities = ["read.ngroups", "read.global.size", "read.local.size"];
    let row = quantities.iter().position(|&known| known == quantity)?;
    Some(argument_word((AXES.len() * row + axis) as u32))
}

/// Where each of a kernel's arguments starts, and where the last ends.
pub struct ArgumentLayout {
    pub starts: Vec<u64>,
    pub end: u64,
}

impl ArgumentLayout {
    /// From the size and the alignment of each. An argument is aligned relative to the first, not to the buffer.
    pub fn new(first: u64, arguments: impl Iterator<Item = (u64, u64)>) -> ArgumentLayout {
        let mut end = first;
        let place = |(size, align): (u64, u64)| {
            let start = first + (end - first).next_multiple_of(align);
            end = start + size;
            start
        };
        let starts = arguments.map(place).collect();
        ArgumentLayout { starts, end }
    }

    /// Where the implicit arguments start.
    pub fn implicit(&self) -> u32 {
        self.end.next_multiple_of(4) as u32
    }
}
