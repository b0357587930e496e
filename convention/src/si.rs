//! What Southern Islands asks of a program, whichever convention it follows.

use radsat_ir::Term;
use radsat_ir::builder::Builder;
use radsat_ir::effect::{Action, Width};
use radsat_ir::transfer::{Hints, Operation, Route, Transfer};

pub const WAVEFRONT: u32 = 64;
/// The bytes that a scalar load's own offset reaches.
pub const SCALAR_REACH: u32 = 1024;

/// The bits of SPI_PS_INPUT_ENA and SPI_PS_INPUT_ADDR: every barycentric input, the perspective ones, and the
/// position's w.
const BARYCENTRIC: u16 = 0x7f;
const PERSPECTIVE: u16 = 0xf;
const POSITION_W: u16 = 1 << 11;

/// Whether a pixel shader with these inputs must enable the first barycentric pair too. The chip hangs without a pair,
/// and the position's w needs a perspective one.
pub fn needs_first_pair(inputs: u16) -> bool {
    inputs & BARYCENTRIC == 0 || inputs & PERSPECTIVE == 0 && inputs & POSITION_W != 0
}

/// Gives a colour's first channel a value if any channel has one, since some chips take its enable bit for that of the
/// whole colour.
pub fn enable_first_channel(builder: &Builder, channels: &mut [Term]) {
    if let Some(&word) = channels.iter().find(|&&word| !builder.is_undef(word)) {
        channels[0] = word;
    }
}

/// A load of words that nothing writes while the program runs.
pub fn invariant_load(route: Route) -> Action {
    Action::Transfer(Transfer {
        route,
        operation: Operation::Load(Width::Word),
        hints: Hints::INVARIANT,
    })
}
