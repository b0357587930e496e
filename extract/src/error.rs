//! Why a search gives no code.

use radsat_isa::r600::code::FIRST_TEMPORARY;

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum ExtractError {
    #[error("no way was found to compute it with this chip's instructions")]
    NoCover,
    #[error("it needs {0} registers, and the chip has {FIRST_TEMPORARY}")]
    Registers(u32),
    #[error("its cost under the model is negative or not finite")]
    Priceless,
    #[error("it needs more {0} registers than the chip has")]
    Shortage(&'static str),
    #[error("a descriptor or a scalar offset may differ between lanes, which is not supported")]
    DivergentDescriptor,
}
