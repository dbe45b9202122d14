//! A Markdown file of requirements, from which a model proposes scenarios.

use std::path::Path;

use crate::diff::short_hash;
use crate::files::{self, FileError};

/// The text of a file of requirements.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Requirements {
    /// The text, with plain line ends and no white space before them.
    pub text: String,
    /// Its hash, by which an update sees it change.
    pub hash: String,
}

impl Requirements {
    /// Reads the file at `path`.
    pub fn read(path: &Path) -> Result<Self, FileError> {
        let text = files::read_text(path)?;
        let text = Vec::from_iter(text.trim_end().lines().map(str::trim_end)).join("\n");
        Ok(Self {
            hash: short_hash(&text),
            text,
        })
    }
}
