//! Shared by the end-to-end tests and the benchmarks.
//!
//! ```no_run
//! use specguard_tests::{Demo, Sandbox};
//!
//! let sandbox = Sandbox::new();
//! let suite = sandbox.generate_petstore();
//! let demo = Demo::start(&["--lax"]);
//! sandbox.run_against(&demo, &["run", &suite]).exits(1).says("mismatch");
//! ```

pub mod answer_pairs;
mod binary;
mod demo;
mod loopback;
mod model_service;
mod outcome;
mod sandbox;
mod scripted;

pub use binary::{binary, cargo, isolated, repository, suite_target};
pub use demo::Demo;
pub use loopback::Loopback;
pub use model_service::{ModelCall, ModelService};
pub use outcome::Outcome;
pub use sandbox::Sandbox;
pub use scripted::ScriptedApi;
