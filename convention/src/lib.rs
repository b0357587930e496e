//! Calling conventions: which register, buffer or export holds each of a program's inputs, outputs and resources.
//!
//! | Convention | R600 family | Southern Islands | Followed by |
//! |---|---|---|---|
//! | llc's | [`llc::r600`] | [`llc::si`] | LLVM IR |
//! | Mesa's | [`mesa::r600`] | [`mesa::radeonsi`] | SPIR-V and GLSL |
//! | GX2's | [`gx2`] | | SPIR-V and GLSL for the Wii U |
//!
//! Nothing here knows an input language. [`si`] has what Southern Islands asks of every convention.
//!
//! Internal to radsat: only the `radsat` crate has a stable interface.

pub mod gx2;
pub mod llc;
pub mod mesa;
pub mod si;
