//! Writes a plan as Rust files.
