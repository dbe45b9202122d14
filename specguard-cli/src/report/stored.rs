//! JSON files that carry a format version: baselines, shapes and the history.

use std::path::{Path, PathBuf};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::files::{FileError, read_text};

/// What is kept in a versioned JSON file.
pub trait Stored: Serialize + DeserializeOwned {
    /// What messages call the file.
    const NAME: &str;
    /// The version of the format that this release writes.
    const VERSION: u32;
    /// What to do about a damaged file.
    const REMEDY: &str;
}

/// Why a stored file cannot be used.
#[derive(Debug, thiserror::Error)]
pub enum StoredError {
    /// It cannot be read.
    #[error(transparent)]
    File(#[from] FileError),
    /// It is damaged, or some other file.
    #[error("{} is not a usable {name}: {problem}. {remedy}", path.display())]
    Corrupt {
        /// The file.
        path: PathBuf,
        /// What it should be.
        name: &'static str,
        /// What is wrong, and where.
        problem: String,
        /// What to do.
        remedy: &'static str,
    },
    /// A later release wrote it.
    #[error(
        "{} has format version {found}, and this SpecGuard reads up to {known}. Upgrade SpecGuard.",
        path.display()
    )]
    Newer {
        /// The file.
        path: PathBuf,
        /// Its version.
        found: u64,
        /// Ours.
        known: u32,
    },
}

/// Reads the file at `path`.
pub fn load<T: Stored>(path: &Path) -> Result<T, StoredError> {
    #[derive(Deserialize)]
    struct Versioned {
        version: u64,
    }

    let text = read_text(path)?;
    let corrupt = |error: serde_json::Error| StoredError::Corrupt {
        path: path.into(),
        name: T::NAME,
        problem: match text.lines().position(|line| line.starts_with("<<<<<<<")) {
            Some(index) => format!("it has a merge conflict at line {}", index + 1),
            None => error.to_string(),
        },
        remedy: T::REMEDY,
    };
    let Versioned { version } = serde_json::from_str(&text).map_err(corrupt)?;
    if version > T::VERSION.into() {
        return Err(StoredError::Newer {
            path: path.into(),
            found: version,
            known: T::VERSION,
        });
    }
    serde_json::from_str(&text).map_err(corrupt)
}

#[derive(Serialize)]
struct WithVersion<'a, T> {
    version: u32,
    #[serde(flatten)]
    contents: &'a T,
}

/// The text of the file that holds `contents`.
pub fn to_text<T: Stored>(contents: &T) -> String {
    let version = T::VERSION;
    let text = serde_json::to_string_pretty(&WithVersion { version, contents });
    text.expect("stored types have string keys") + "\n"
}

/// Like [`to_text`] but on one line, for a file that no person reads.
pub fn to_compact_text<T: Stored>(contents: &T) -> String {
    let version = T::VERSION;
    let text = serde_json::to_string(&WithVersion { version, contents });
    text.expect("stored types have string keys") + "\n"
}
