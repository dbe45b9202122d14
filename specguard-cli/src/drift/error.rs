//! Why drift could not be recorded or judged.

use std::path::PathBuf;

use crate::document::DocumentError;
use crate::files::FileError;
use crate::report::stored::StoredError;
use crate::run::RunError;
use crate::spec::SpecError;
use crate::suite::SuiteError;

/// Why there is no baseline, or no verdict.
#[derive(Debug, thiserror::Error)]
pub enum DriftError {
    /// A file could not be read or written.
    #[error(transparent)]
    File(#[from] FileError),
    /// A baseline or a file of shapes is damaged, or too new.
    #[error(transparent)]
    Stored(#[from] StoredError),
    /// The fleet file is malformed.
    #[error(transparent)]
    Document(#[from] DocumentError),
    /// The description could not be read.
    #[error(transparent)]
    Spec(#[from] SpecError),
    /// The suite could not be read.
    #[error(transparent)]
    Suite(#[from] SuiteError),
    /// The tests did not run to their end.
    #[error(transparent)]
    Run(#[from] RunError),
    /// The baseline is not there.
    #[error("there is no baseline at {}; record one with `specguard baseline`, or pass --baseline", .0.display())]
    NoBaseline(PathBuf),
    /// The baseline is there already.
    #[error("{} exists; pass --force to record it again, or take single findings in with `specguard accept`", .0.display())]
    BaselineExists(PathBuf),
    /// The baseline changed after the findings were made.
    #[error("{} has changed since these findings were made; run `specguard guard` again", .0.display())]
    StaleFindings(PathBuf),
    /// An `ignore` pattern makes no sense.
    #[error(
        "cannot ignore `{0}`; give a dotted path such as `**.meta.took`, an operation such as `GET /debug/*`, or both"
    )]
    BadPattern(String),
    /// The proxy could not start.
    #[error("cannot start the recording proxy: {0}")]
    Proxy(String),
    /// The fleet file cannot be used as it is.
    #[error("{}: {problem}", file.display())]
    Fleet {
        /// The file.
        file: PathBuf,
        /// What is wrong, and what to do.
        problem: String,
    },
    /// The run saw nothing to go by. This ends with the next step.
    #[error("{0}")]
    NothingSeen(String),
}
