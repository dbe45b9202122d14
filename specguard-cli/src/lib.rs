//! SpecGuard turns an API description into `cargo test` suites and tells a team when the running
//! API drifts. Each module is one stage:
//!
//! ```text
//! description -> Api -> Plan -> Rust files -> cargo test -> exchanges -> shapes -> findings -> reports
//! ```

pub mod commands;
pub mod console;
pub mod demo;
pub mod diff;
pub mod document;
pub mod drift;
pub mod files;
pub mod interrupt;
pub mod mcp;
pub mod model;
mod net;
pub mod parity;
pub mod plan;
pub mod render;
pub mod repair;
pub mod report;
pub mod run;
pub mod spec;
pub mod suite;
pub mod traffic;
