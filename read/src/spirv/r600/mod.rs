//! What is particular to the R600 family.

mod texture;
