//! The Wii U's convention. It is [Mesa's](crate::mesa::r600) but for what is here.

use crate::mesa::provisional::FIRST_LOCATION;
use std::ops::Range;

/// The resource of texture 0.
pub const FIRST_TEXTURE: u8 = 0;

/// The provisional registers that a vertex shader keeps below the last one that it reads. GX2 delivers the attribute
/// at location `n` to register `n + 1`, whatever else is read.
pub fn reserved_attributes(last_read: u8) -> Range<u8> {
    FIRST_LOCATION..last_read
}
