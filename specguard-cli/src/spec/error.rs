//! Why a description could not be read at all. Lesser trouble is a [`Warning`](super::Warning).

use crate::document::DocumentError;
use crate::files::FileError;

/// A description that gives no [`Api`](super::Api).
#[derive(Debug, thiserror::Error)]
pub enum SpecError {
    /// The file cannot be read.
    #[error(transparent)]
    File(#[from] FileError),
    /// The text is not JSON or YAML.
    #[error(transparent)]
    Syntax(#[from] DocumentError),
    /// The URL gave no document.
    #[error("cannot fetch {url}: {reason}")]
    Fetch {
        /// The URL, without credentials or query.
        url: String,
        /// What happened.
        reason: String,
    },
    /// The description is past a limit on its size.
    #[error("{file} takes the description past the limit of {limit}")]
    TooLarge {
        /// The file or URL that was being read.
        file: String,
        /// The limit, with its unit.
        limit: String,
    },
    /// The document is something else.
    #[error(
        "{file} is not an API description: {what}. Give an OpenAPI or Swagger document, as JSON \
         or YAML, or an ICD file"
    )]
    NotADescription {
        /// The file or URL.
        file: String,
        /// What it is instead.
        what: &'static str,
    },
    /// The document is in a dialect that we do not read.
    #[error("{file} has version {version:?}; convert it to Swagger 2.0 or OpenAPI 3.0, 3.1 or 3.2")]
    UnsupportedVersion {
        /// The file or URL.
        file: String,
        /// The version that it states.
        version: String,
    },
    /// Nothing in the description can be tested.
    #[error("{file} describes no operation: {reason}")]
    NoOperations {
        /// The file or URL.
        file: String,
        /// The likeliest cause.
        reason: String,
    },
    /// Two descriptions would be the same service.
    #[error("two descriptions are both named `{0}`; name each one, as in billing=billing.yaml")]
    SameName(String),
    /// No description was given.
    #[error("no API description was given; pass a file or a URL")]
    NoSource,
}
