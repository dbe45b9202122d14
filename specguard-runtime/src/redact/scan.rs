//! Finds what looks like a secret in free text.

use std::ops::Range;

use super::MASK;

/// A word after `Bearer` that is shorter than this is prose, as in "Bearer token required".
const SHORTEST_TOKEN: usize = 16;

/// The ranges of `text` that hold the value of a secret name, a bearer token, a JWT or the
/// password of a URL. They may overlap.
pub(super) fn secret_ranges(text: &str, is_secret: impl Fn(&str) -> bool) -> Vec<Range<usize>> {
    let mut ranges = Vec::new();
    for (at, _) in text.match_indices(['=', ':']) {
        if text[at..].starts_with("://") {
            ranges.extend(url_password(text, at + 3));
        } else if is_secret(name_before(&text[..at])) {
            ranges.extend(value_after(text, at));
        }
    }
    for (at, scheme) in text.match_indices("Bearer ") {
        let token = run(text, at + scheme.len(), is_token_char);
        ranges.extend((token.len() >= SHORTEST_TOKEN).then_some(token));
    }
    for (at, _) in text.match_indices("eyJ") {
        if ranges.last().is_none_or(|last| !last.contains(&at)) {
            let token = run(text, at, |c| is_name_char(c) || c == '.');
            ranges.extend(text[token.clone()].contains(".eyJ").then_some(token));
        }
    }
    ranges.retain(|range| !range.is_empty() && !text[range.start..].starts_with(MASK));
    ranges
}

/// The length of the scheme and space that start a credential such as `Bearer abc`, or 0.
pub fn scheme_length(value: &str) -> usize {
    let starts_with = |scheme: &&str| {
        (value.get(..scheme.len())).is_some_and(|start| start.eq_ignore_ascii_case(scheme))
    };
    let scheme = ["Bearer ", "Basic ", "Token "]
        .into_iter()
        .find(starts_with);
    scheme.map_or(0, str::len)
}

/// Whether `range` has no letter or digit right before or after it.
pub(super) fn is_word(text: &str, range: &Range<usize>) -> bool {
    !text[..range.start].ends_with(char::is_alphanumeric)
        && !text[range.end..].starts_with(char::is_alphanumeric)
}

fn name_before(text: &str) -> &str {
    let text = text.trim_end_matches(['"', '\'', '\\', ']']);
    &text[text.trim_end_matches(is_name_char).len()..]
}

/// The value after the `=` or `:` at `separator`. After a colon only a quoted value or a
/// credential with its scheme counts, so that "invalid token: expired" stays readable.
fn value_after(text: &str, separator: usize) -> Option<Range<usize>> {
    let start = run(text, separator + 1, |c| c == ' ').end;
    let rest = &text[start..];
    if let Some(quote) = ["\"", "'", "\\\""].iter().find(|q| rest.starts_with(**q)) {
        return Some(quoted(text, start + quote.len(), quote));
    }
    let scheme = scheme_length(rest);
    let assigned = text[separator..].starts_with('=') && start == separator + 1;
    let ends = |c: char| c.is_whitespace() || "&;\"'<>#".contains(c);
    (assigned || scheme > 0).then(|| run(text, start + scheme, |c| !ends(c)))
}

/// From `start` to the closing `quote`, or to the end of a text that was cut short.
fn quoted(text: &str, start: usize, quote: &str) -> Range<usize> {
    let mut characters = text[start..].char_indices();
    while let Some((offset, character)) = characters.next() {
        if text[start + offset..].starts_with(quote) {
            return start..start + offset;
        }
        if character == '\\' {
            characters.next();
        }
    }
    start..text.len()
}

fn url_password(text: &str, authority: usize) -> Option<Range<usize>> {
    let host = run(text, authority, |c| {
        !c.is_whitespace() && !"/?#\"".contains(c)
    });
    let user_info = &text[host];
    let end = user_info.rfind('@')?;
    let start = user_info[..end].find(':').map_or(0, |colon| colon + 1);
    Some(authority + start..authority + end)
}

fn run(text: &str, start: usize, belongs: impl Fn(char) -> bool) -> Range<usize> {
    start..text.len() - text[start..].trim_start_matches(belongs).len()
}

fn is_name_char(character: char) -> bool {
    character.is_ascii_alphanumeric() || matches!(character, '_' | '-')
}

fn is_token_char(character: char) -> bool {
    is_name_char(character) || ".~+/=".contains(character)
}
