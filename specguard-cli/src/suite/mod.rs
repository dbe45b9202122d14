//! A suite on disk: its settings, its log, and updating it.

mod cargo;
mod catalog;
mod changed;
mod dir;
mod error;
mod log;
mod merge;
mod modules;
mod outcome;
mod paths;
pub mod requirements;
mod revision;
mod scaffold;
mod scratch;
pub mod settings;
mod source;
mod transaction;
mod update;
mod yaml_edit;

pub use cargo::{CargoTarget, Runtime};
pub use dir::SuiteDir;
pub use error::SuiteError;
pub use log::{Action, Author, Change, LogError};
pub use outcome::Outcome;
pub use scratch::Scratch;
pub use transaction::FileChange;
pub use update::{Options, Update};
