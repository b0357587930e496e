//! Identities, and the instructions that they lead to.
