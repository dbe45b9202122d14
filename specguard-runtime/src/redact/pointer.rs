//! JSON Pointers (RFC 6901) with wildcards.

use std::borrow::Cow;
use std::fmt;
use std::str::FromStr;

/// A JSON Pointer in which `*` stands for any one key or index and `**` for any number of them.
#[derive(Clone, Debug, PartialEq, Eq, Hash, serde::Deserialize, serde::Serialize)]
#[serde(try_from = "String", into = "String")]
pub struct PointerPattern(String);

/// Text that is not a JSON Pointer.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct PointerError(String);

impl PointerPattern {
    /// The pattern as it was written.
    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// Whether `pointer` is a place that the pattern names.
    pub fn matches(&self, pointer: &str) -> bool {
        walk(&self.0, pointer, false)
    }

    /// Whether `pointer` is at or below a place that the pattern names.
    pub fn covers(&self, pointer: &str) -> bool {
        walk(&self.0, pointer, true)
    }
}

fn walk(pattern: &str, pointer: &str, below: bool) -> bool {
    match (split_first(pattern), split_first(pointer)) {
        (None, rest) => below || rest.is_none(),
        (Some(("**", after)), rest) => {
            walk(after, pointer, below) || rest.is_some_and(|(_, rest)| walk(pattern, rest, below))
        }
        (Some((wanted, after)), Some((token, rest))) => {
            (wanted == "*" || wanted == token) && walk(after, rest, below)
        }
        (Some(_), None) => false,
    }
}

fn split_first(pointer: &str) -> Option<(&str, &str)> {
    let rest = pointer.strip_prefix('/')?;
    Some(rest.split_at(rest.find('/').unwrap_or(rest.len())))
}

/// A key as one token of a pointer.
pub fn escape_token(key: &str) -> Cow<'_, str> {
    if key.contains(['~', '/']) {
        Cow::Owned(key.replace('~', "~0").replace('/', "~1"))
    } else {
        Cow::Borrowed(key)
    }
}

/// The key that one token of a pointer stands for.
pub fn unescape_token(token: &str) -> String {
    token.replace("~1", "/").replace("~0", "~")
}

/// The keys and indices that `pointer` passes through.
pub(crate) fn tokens(pointer: &str) -> impl Iterator<Item = String> {
    (pointer.split('/').skip(1)).map(unescape_token)
}

impl TryFrom<String> for PointerPattern {
    type Error = PointerError;

    fn try_from(text: String) -> Result<Self, PointerError> {
        let rooted = text.is_empty() || text.starts_with('/');
        let escaped = (text.split('~').skip(1)).all(|after| after.starts_with(['0', '1']));
        if rooted && escaped {
            Ok(Self(text))
        } else {
            Err(PointerError(text))
        }
    }
}

impl FromStr for PointerPattern {
    type Err = PointerError;

    fn from_str(text: &str) -> Result<Self, PointerError> {
        text.to_owned().try_into()
    }
}

impl From<PointerPattern> for String {
    fn from(pattern: PointerPattern) -> Self {
        pattern.0
    }
}

impl fmt::Display for PointerError {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            formatter,
            "{:?} is not a JSON Pointer: write it like /items/0/id, with ~1 for a slash in a key \
             and ~0 for a tilde",
            self.0
        )
    }
}

impl std::error::Error for PointerError {}
