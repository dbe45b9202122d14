//! Patterns, which descriptions often write in the dialect of their server's language.

use std::sync::LazyLock;

use regex::{Captures, Regex};
use serde_json::json;

/// `written` as a pattern of JSON Schema, if it is one or can be made one.
pub(super) fn usable(written: &str) -> Option<String> {
    let compiles =
        |pattern: &String| jsonschema::validator_for(&json!({ "pattern": pattern })).is_ok();
    let bare = undelimited(written);
    Some(bare.to_owned())
        .filter(compiles)
        .or_else(|| Some(translated(bare)).filter(compiles))
}

/// `/^a$/` is a JavaScript literal: read as a pattern, it could match nothing.
fn undelimited(pattern: &str) -> &str {
    let inner = pattern
        .strip_prefix('/')
        .and_then(|rest| rest.strip_suffix('/'));
    inner
        .filter(|inner| inner.starts_with('^') || inner.ends_with('$'))
        .unwrap_or(pattern)
}

/// Rewrites the anchors, octal escapes and braces of Java, Python and Ruby.
fn translated(pattern: &str) -> String {
    static TOKEN: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"\\[pPux]\{[^}]*\}|\\0[0-7]{0,2}|\\.|\{\d+,?\d*\}|\{,\d+\}|[{}]")
            .expect("it is valid")
    });
    let rewritten = TOKEN.replace_all(pattern, |found: &Captures| match &found[0] {
        r"\A" => "^".to_owned(),
        r"\z" | r"\Z" => "$".to_owned(),
        brace @ ("{" | "}") => format!(r"\{brace}"),
        octal if octal.starts_with(r"\0") => format!(
            r"\x{:02x}",
            u8::from_str_radix(&octal[1..], 8).unwrap_or_default()
        ),
        other => other.replace("{,", "{0,"),
    });
    rewritten.into_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn other_dialects_are_read_as_meant() {
        for (written, meant) in [
            (r"\Aa\\Z{,2}\Z", Some(r"^a\\Z{0,2}$")),
            (r"[^\000-\037]+", Some(r"[^\x00-\x1f]+")),
            (r"^(?:{\p{L}{4}})$", Some(r"^(?:\{\p{L}{4}\})$")),
            ("(", None),
        ] {
            assert_eq!(usable(written).as_deref(), meant);
        }
    }
}
