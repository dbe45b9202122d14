//! A Markdown file of requirements, from which a model proposes scenarios.

use std::path::Path;

use super::SuiteError;
use crate::diff::short_hash;
use crate::files;

/// A model is sent the whole text in one call.
const MAX_BYTES: usize = 64 << 10;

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
    pub fn read(path: &Path) -> Result<Self, SuiteError> {
        let text = files::read_text(path)?;
        let text = Vec::from_iter(text.trim_end().lines().map(str::trim_end)).join("\n");
        if text.len() > MAX_BYTES {
            let problem = format!(
                "{} is larger than the limit of {} KiB for requirements",
                path.display(),
                MAX_BYTES >> 10
            );
            return Err(SuiteError::Setting(problem));
        }
        Ok(Self {
            hash: short_hash(&text),
            text,
        })
    }
}
