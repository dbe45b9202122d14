//! A suite on disk: its settings, its log, and updating it.

mod dir;
mod error;
#[allow(dead_code)]
mod manifest;
#[allow(dead_code)]
mod paths;
pub mod requirements;
pub mod settings;
#[allow(dead_code, unused_imports)]
mod source;
#[allow(dead_code)]
mod transaction;

pub use dir::SuiteDir;
pub use error::SuiteError;
pub use manifest::CargoTarget;
