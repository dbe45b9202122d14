//! SpecGuard turns an API description into `cargo test` suites and tells a team when the running
//! API drifts. Each module is one stage:
//!
//! ```text
//! description -> Api -> Plan -> Rust files -> cargo test -> exchanges -> shapes -> findings -> reports
//! ```
//!
//! Without the default feature `cli`, the crate is [`parity`] and what that needs.

#[cfg(feature = "cli")]
pub mod commands;
#[cfg(feature = "cli")]
pub mod console;
#[cfg(feature = "cli")]
pub mod demo;
#[cfg(feature = "cli")]
pub mod diff;
pub mod document;
#[cfg(feature = "cli")]
pub mod drift;
pub mod files;
#[cfg(feature = "cli")]
pub mod interrupt;
#[cfg(feature = "cli")]
pub mod mcp;
#[cfg(feature = "cli")]
pub mod model;
#[cfg(feature = "cli")]
mod net;
pub mod parity;
#[cfg(feature = "cli")]
pub mod plan;
#[cfg(feature = "cli")]
pub mod render;
#[cfg(feature = "cli")]
pub mod repair;
#[cfg(feature = "cli")]
pub mod report;
#[cfg(feature = "cli")]
pub mod run;
#[cfg(feature = "cli")]
pub mod spec;
#[cfg(feature = "cli")]
pub mod suite;
#[cfg(feature = "cli")]
pub mod traffic;

/// The one report writer that [`parity`] needs.
#[cfg(not(feature = "cli"))]
pub mod report {
    pub mod junit;
}
