//! Records what an API answers, and finds where it has drifted since.
//!
//! ```text
//! capture -> evidence (shapes) -> survey -> learn   -> baseline
//!                                        -> compare -> findings -> review
//! ```
//!
//! `docs/drift-method.md` gives the reasons behind the method.

mod baseline;
mod capture;
mod chance;
mod compare;
mod described;
mod edit;
mod error;
mod evidence;
pub mod fleet;
mod ignore;
mod job;
mod layout;
mod learn;
mod path;
mod peers;
mod proxy;
mod review;
mod survey;
#[cfg(test)]
mod tests;

pub use baseline::Baseline;
pub use capture::Capture;
pub use error::DriftError;
pub use evidence::names::is_data;
pub(crate) use evidence::routes::looks_like_id;
pub use evidence::{Routes, Shapes};
pub use job::{Job, Recorded, guard, record};
pub use review::{Proposal, Review, pending_path};
