//! Loads, stores and tables.
