//! What changed between two descriptions, and whom it breaks.
//!
//! A [`Snapshot`] keeps what a description promises. Its schemas become a graph of shapes in which
//! order, names and composition are gone, so that only a change in meaning is a change.

mod fingerprint;
mod operations;
mod shape;
mod snapshot;
#[cfg(test)]
mod tests;
mod values;
mod variant;

pub use fingerprint::short_hash;
pub use operations::{compare, compare_among, without_names};
pub use snapshot::{SNAPSHOT_FILE, Snapshot};
