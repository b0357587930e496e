//! The registers in which shaders and functions take their arguments and give their results.

use super::dispatch::PACKED_IDS;
use crate::si::needs_first_pair;
use radsat_ir::Input;
use radsat_ir::launch::{Entry, Launch};
use std::ops::Range;

/// The registers that llc has for a shader's arguments and results.
const SHADER_SCALARS: u8 = 44;
const SHADER_VECTORS: u8 = 136;
/// A function's `inreg` arguments lie between the dispatch's inputs and the two words of the return address.
const FUNCTION_SCALARS: Range<u8> = 16..30;
const FUNCTION_RESULTS: u8 = 32;

/// Whether so many words of a result fit in the scalar and the vector registers.
pub fn result_fits(entry: Entry, scalars: usize, vectors: usize) -> bool {
    let most_vectors = if entry == Entry::Function {
        FUNCTION_RESULTS
    } else {
        SHADER_VECTORS
    };
    scalars <= SHADER_SCALARS.into() && vectors <= most_vectors.into()
}

/// The registers that are still free for arguments.
pub struct Free {
    scalars: Range<u8>,
    vectors: Range<u8>,
    /// A bit for each further vector argument that gets none.
    left_out: u16,
}

impl Free {
    pub fn new(launch: &mut Launch) -> Free {
        let (scalars, vectors) = if launch.entry == Entry::Function {
            (FUNCTION_SCALARS, 0..PACKED_IDS)
        } else {
            // Under Mesa's triple a shader starts with a pointer to its scratch descriptor.
            launch.user_scalars = if launch.mesa3d { 2 } else { 0 };
            (launch.user_scalars..SHADER_SCALARS, 0..SHADER_VECTORS)
        };
        Free {
            scalars,
            vectors,
            left_out: 0,
        }
    }

    /// A pixel shader's first 16 vector arguments are the hardware's input slots. One has registers only if it is
    /// `used`, or `reserved` by the attribute `InitialPSInputAddr`.
    pub fn set_pixel_slots(&mut self, used: u16, reserved: u16, launch: &mut Launch) {
        let address = used | reserved;
        let is_forced = needs_first_pair(address);
        launch.input_address = address | u16::from(is_forced);
        launch.input_enable = used | u16::from(is_forced);
        self.left_out = !address;
        self.vectors.start = if is_forced { 2 } else { 0 };
    }

    /// Moves on to the next vector argument, and says whether it has registers.
    pub fn next_slot(&mut self) -> bool {
        let has_registers = self.left_out & 1 == 0;
        self.left_out >>= 1;
        has_registers
    }

    pub fn take(&mut self, is_scalar: bool) -> Option<Input> {
        match is_scalar {
            true => self.scalars.next().map(Input::Scalar),
            false => self.vectors.next().map(Input::Vector),
        }
    }

    /// Notes how many registers are filled at the start.
    pub fn finish(self, launch: &mut Launch) {
        launch.vectors = self.vectors.start;
        launch.scalars = match launch.entry {
            Entry::Function => FUNCTION_SCALARS.end + 2,
            _ => self.scalars.start,
        };
    }
}
