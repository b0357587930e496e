//! The LLVM text reader.
