//! Replays one corpus of requests against two implementations, and reports where they differ.
//!
//! A [`Target`] is a URL, a command to start, or a `tower::Service` such as an axum router:
//!
//! ```
//! use axum::{Router, routing::get};
//! use specguard::parity::{self, Config, Corpus, Target, Targets};
//!
//! let text = "{ version: 1, cases: [{ id: home, method: GET, path: / }] }";
//! let corpus = Corpus::parse("corpus.yaml".as_ref(), text, &|name| std::env::var(name).ok())?;
//! let old: Router = Router::new().route("/", get(async || r#"{"pets": 1}"#));
//! let new: Router = Router::new().route("/", get(async || r#"{"pets": 2}"#));
//! let targets = Targets::new(Target::service(old), Target::service(new));
//!
//! let report = parity::compare_blocking(&corpus, &Config::default(), &targets)?;
//! assert_eq!(report.cases[0].differences[0].path.as_deref(), Some("/pets"));
//! # Ok::<(), parity::ParityError>(())
//! ```

mod aliases;
mod changes;
pub mod config;
mod cookies;
pub mod corpus;
mod json;
mod json_diff;
mod judge;
mod noise;
mod process;
mod report;
mod request;
mod rules;
mod run;
mod safety;
mod target;
#[cfg(feature = "cli")]
pub mod terminal;
mod transport;

pub use config::Config;
pub use corpus::Corpus;
pub use report::{
    CaseReport, CaseStatus, Category, Difference, Masked, MaskedPath, Outcome, Report, Severity,
    SideReport, Summary,
};
pub use run::compare_observed;
pub use safety::Safety;
pub use target::{Role, Target, Targets};

use crate::document::DocumentError;
use crate::files::FileError;

/// Why no comparison took place.
#[derive(Debug, thiserror::Error)]
pub enum ParityError {
    /// A file could not be read or written.
    #[error(transparent)]
    File(#[from] FileError),
    /// The corpus or the config is invalid.
    #[error(transparent)]
    Invalid(#[from] DocumentError),
    /// A target is described wrongly.
    #[error("{0}")]
    Target(String),
    /// The run needs an opt-in that was not given.
    #[error("refused, and nothing was sent:\n  {}", .0.join("\n  "))]
    Refused(Vec<String>),
    /// A target did not come up.
    #[error("the {role} target did not start: {reason}")]
    Start {
        /// Which one.
        role: Role,
        /// Why, with the end of its output.
        reason: String,
    },
    /// The system gave no threads or sockets to work with.
    #[error("cannot start the async runtime: {0}")]
    Runtime(std::io::Error),
}

/// Sends every case of `corpus` to the targets, and compares the answers.
///
/// Differences and transport failures are in the report. An error means that nothing was sent.
pub async fn compare(
    corpus: &Corpus,
    config: &Config,
    targets: &Targets,
) -> Result<Report, ParityError> {
    compare_observed(corpus, config, targets, &mut |_| {}).await
}

/// [`compare`] for synchronous code. It works on a thread of its own, so it may be called anywhere.
pub fn compare_blocking(
    corpus: &Corpus,
    config: &Config,
    targets: &Targets,
) -> Result<Report, ParityError> {
    let work = || {
        let runtime = tokio::runtime::Runtime::new().map_err(ParityError::Runtime)?;
        let report = runtime.block_on(compare(corpus, config, targets));
        // A handler that timed out may still be running.
        runtime.shutdown_background();
        report
    };
    std::thread::scope(|scope| scope.spawn(work).join())
        .unwrap_or_else(|panic| std::panic::resume_unwind(panic))
}
