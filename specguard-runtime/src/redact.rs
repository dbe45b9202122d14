//! The one redactor. Whatever is shown to a person, stored or sent to a model goes through it.
//!
//! It knows secrets in two ways: by value, when it was told the value and the variable that it
//! came from, and by place, such as an `Authorization` header or a field named `password`.

mod learn;
mod names;
mod pointer;
mod scan;

use std::borrow::Cow;
use std::ops::Range;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::Value;

pub use names::is_secret_name;
#[cfg(feature = "suite")]
pub(crate) use pointer::tokens;
pub use pointer::{PointerError, PointerPattern, escape_token, unescape_token};
pub use scan::scheme_length;

/// What stands in for a secret.
pub const MASK: &str = "[REDACTED]";

/// A secret shorter than this is masked only as a whole word, or `a` would shred every message.
pub const SHORTEST_DISTINCTIVE: usize = 8;

/// Everything but the unreserved characters of RFC 3986.
pub(crate) const RESERVED: &AsciiSet = &NON_ALPHANUMERIC
    .remove(b'-')
    .remove(b'.')
    .remove(b'_')
    .remove(b'~');

/// Masks secrets in text, headers, URLs and JSON.
///
/// ```
/// let mut redactor = specguard_runtime::redact::Redactor::new();
/// redactor.add_secret("API_TOKEN", "s3cr3t-value");
/// assert_eq!(redactor.text("got s3cr3t-value"), "got [REDACTED]");
/// assert_eq!(redactor.shell_word("Bearer s3cr3t-value"), r#"'Bearer '"$API_TOKEN""#);
/// ```
#[derive(Clone, Default)]
pub struct Redactor {
    secrets: Vec<Secret>,
    names: Vec<String>,
    name_parts: Vec<String>,
    pointers: Vec<PointerPattern>,
}

/// One spelling of a secret value.
#[derive(Clone)]
struct Secret {
    spelling: String,
    /// Shell code that produces the secret, to be put between double quotes.
    shell: String,
}

impl std::fmt::Debug for Redactor {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.debug_struct("Redactor").finish_non_exhaustive()
    }
}

impl Redactor {
    /// A redactor that knows secrets by their place alone.
    pub fn new() -> Self {
        Self::default()
    }

    /// A redactor that knows the credentials in this process's `SPECGUARD_` variables.
    pub fn from_env() -> Self {
        Self::from_variables(std::env::vars_os().filter_map(|(name, value)| {
            Some((name.into_string().ok()?, value.into_string().ok()?))
        }))
    }

    /// A redactor that knows the credentials among the `SPECGUARD_` ones of `variables`.
    pub fn from_variables(variables: impl IntoIterator<Item = (String, String)>) -> Self {
        let ours: std::collections::BTreeMap<String, String> = variables
            .into_iter()
            .filter(|(name, _)| name.starts_with("SPECGUARD_"))
            .collect();
        let mut redactor = Self::new();
        for (name, value) in &ours {
            if is_secret_name(name) || names::has_secret_word(name) {
                redactor.add_secret(name, value);
            }
            for (secret, user) in [("PASSWORD", "USERNAME"), ("CLIENT_SECRET", "CLIENT_ID")] {
                let user_name = name.replacen(secret, user, 1);
                if let Some(user) = ours.get(&user_name).filter(|_| user_name != *name) {
                    redactor.add_basic((&user_name, user), (name, value));
                }
            }
        }
        let headers = ours.get("SPECGUARD_HEADERS").map_or("", String::as_str);
        for (name, value) in headers.lines().filter_map(|line| line.split_once(':')) {
            if is_secret_name(name) {
                redactor.add_header_secret(name.trim(), value.trim());
            }
        }
        redactor
    }

    /// Masks `value`, which came from the environment variable `variable`, wherever it appears:
    /// as it is, URL-encoded, escaped for JSON or in base64.
    pub fn add_secret(&mut self, variable: &str, value: &str) {
        let shell = format!("${}", variable_name(variable));
        let quoted = Value::from(value).to_string();
        self.add_spelling(value, &shell);
        self.add_spelling(&utf8_percent_encode(value, RESERVED).to_string(), &shell);
        let form: String = url::form_urlencoded::byte_serialize(value.as_bytes()).collect();
        self.add_spelling(&form, &shell);
        self.add_spelling(&quoted[1..quoted.len() - 1], &shell);
        if value.len() >= SHORTEST_DISTINCTIVE || value.contains(':') {
            self.add_spelling(&STANDARD.encode(value), &in_base64(&shell));
        }
    }

    /// Masks a password, and the HTTP Basic credential that it makes with a user. Each is given
    /// as (variable, value).
    pub fn add_basic(&mut self, user: (&str, &str), password: (&str, &str)) {
        self.add_secret(password.0, password.1);
        let pair = format!("${}:${}", variable_name(user.0), variable_name(password.0));
        let credential = STANDARD.encode(format!("{}:{}", user.1, password.1));
        self.add_spelling(&credential, &in_base64(&pair));
    }

    /// Masks the value of a header that has no variable of its own, with or without its scheme.
    pub fn add_header_secret(&mut self, header: &str, value: &str) {
        self.add_name(header);
        self.add_secret(header, &value[scan::scheme_length(value)..]);
    }

    /// Treats every header, query parameter and field called `name` as secret, in any case.
    pub fn add_name(&mut self, name: &str) {
        self.names.push(name.to_owned());
    }

    /// Treats every header and query parameter whose name contains `part` as secret, in any case.
    pub fn add_name_part(&mut self, part: &str) {
        self.name_parts.push(part.to_ascii_lowercase());
    }

    /// Treats whatever is at or below `pointer` in a JSON document as secret.
    pub fn add_pointer(&mut self, pointer: PointerPattern) {
        self.pointers.push(pointer);
    }

    /// Whether the value of a header, query parameter or field called `name` is secret.
    pub fn hides_name(&self, name: &str) -> bool {
        is_secret_name(name) || self.names.iter().any(|own| own.eq_ignore_ascii_case(name))
    }

    /// Whether the value of a header or query parameter called `name` is secret.
    pub fn hides_header(&self, name: &str) -> bool {
        let lower = name.to_ascii_lowercase();
        self.hides_name(name) || self.name_parts.iter().any(|part| lower.contains(part))
    }

    /// Whether the value at `pointer` lies at or below a configured pointer.
    pub fn hides_pointer(&self, pointer: &str) -> bool {
        self.pointers.iter().any(|secret| secret.covers(pointer))
    }

    /// `text` without known secrets, bearer tokens, passwords in URLs, or values that follow a
    /// secret's name, as in `api_key=…` and `"password": "…"`.
    pub fn text<'a>(&self, text: &'a str) -> Cow<'a, str> {
        let spans = self.spans(text);
        if spans.is_empty() {
            return Cow::Borrowed(text);
        }
        Cow::Owned(splice(text, &spans, str::to_owned, |_| MASK.to_owned()))
    }

    /// A URL without its password and its secret query values.
    pub fn url<'a>(&self, url: &'a str) -> Cow<'a, str> {
        self.text(url)
    }

    /// The value of the header `name`, fit to show.
    pub fn header<'a>(&self, name: &str, value: &'a str) -> Cow<'a, str> {
        if self.hides_header(name) {
            Cow::Borrowed(MASK)
        } else {
            self.text(value)
        }
    }

    /// A whole JSON document, fit to show.
    pub fn json(&self, document: &Value) -> Value {
        self.json_at("", document)
    }

    /// The part of a document that was found at `pointer`, fit to show. It is masked if it lies
    /// below a secret, and so is every secret below it.
    pub fn json_at(&self, pointer: &str, value: &Value) -> Value {
        let named = pointer::tokens(pointer).any(|token| self.hides_name(&token));
        self.mask(&mut pointer.to_owned(), value, named)
    }

    /// A request or response body as text, fit to show.
    pub fn body(&self, body: &[u8]) -> String {
        match serde_json::from_slice::<Value>(body) {
            Ok(document) => self.json(&document).to_string(),
            Err(_) => self.text(&String::from_utf8_lossy(body)).into_owned(),
        }
    }

    /// `text` as one word of a POSIX shell command, with `$VARIABLE` for each known secret and
    /// [`MASK`] for any other.
    pub fn shell_word(&self, text: &str) -> String {
        let quote = |plain: &str| format!("'{}'", plain.replace('\'', r"'\''"));
        if text.is_empty() {
            return quote(text);
        }
        splice(text, &self.spans(text), quote, |shell| match shell {
            Some(shell) => format!("\"{shell}\""),
            None => quote(MASK),
        })
    }

    /// `Name: value` as one word of a shell command, for `curl -H`.
    pub fn shell_header(&self, name: &str, value: &str) -> String {
        let known = self.known_spans(value).next().is_some();
        let value = if self.hides_header(name) && !known {
            MASK
        } else {
            value
        };
        self.shell_word(&format!("{name}: {value}"))
    }

    fn add_spelling(&mut self, spelling: &str, shell: &str) {
        let known = self.secrets.iter().any(|old| old.spelling == spelling);
        if !spelling.trim().is_empty() && !known {
            self.secrets.push(Secret {
                spelling: spelling.to_owned(),
                shell: shell.to_owned(),
            });
        }
    }

    /// `named` says that the value sits below a field with a secret's name. Booleans and nulls
    /// there stay, since `"password": null` gives nothing away and explains a lot.
    fn mask(&self, pointer: &mut String, value: &Value, named: bool) -> Value {
        if self.hides_pointer(pointer) {
            return MASK.into();
        }
        let mut child = |token: &str, value: &Value| {
            let parent = pointer.len();
            pointer.push('/');
            pointer.push_str(&escape_token(token));
            let masked = self.mask(pointer, value, named || self.hides_name(token));
            pointer.truncate(parent);
            masked
        };
        match value {
            Value::Null | Value::Bool(_) => value.clone(),
            Value::Number(_) | Value::String(_) if named => MASK.into(),
            Value::Number(number) => match self.known_spans(&number.to_string()).next() {
                Some(_) => MASK.into(),
                None => value.clone(),
            },
            Value::String(text) => self.text(text).into(),
            Value::Array(items) => (items.iter().enumerate())
                .map(|(index, item)| child(&index.to_string(), item))
                .collect(),
            Value::Object(fields) => (fields.iter())
                .map(|(name, field)| (self.text(name).into_owned(), child(name, field)))
                .collect(),
        }
    }

    fn known_spans<'a>(&'a self, text: &str) -> impl Iterator<Item = Span<'a>> {
        self.secrets.iter().flat_map(move |secret| {
            let length = secret.spelling.len();
            text.match_indices(&secret.spelling)
                .map(move |(start, _)| start..start + length)
                .filter(move |range| length >= SHORTEST_DISTINCTIVE || scan::is_word(text, range))
                .map(|range| Span {
                    range,
                    shell: Some(&secret.shell),
                })
        })
    }

    /// Where the secrets of `text` are, in order and without overlaps.
    fn spans(&self, text: &str) -> Vec<Span<'_>> {
        let guessed = scan::secret_ranges(text, |name| self.hides_header(name));
        let mut found: Vec<Span> = self.known_spans(text).collect();
        found.extend(guessed.into_iter().map(|range| Span { range, shell: None }));
        found.sort_by_key(|span| (span.range.start, std::cmp::Reverse(span.range.end)));
        let mut spans: Vec<Span> = Vec::new();
        for span in found {
            match spans.last_mut() {
                Some(last) if span.range.end <= last.range.end => {}
                Some(last) if span.range.start < last.range.end => {
                    last.range.end = span.range.end;
                    last.shell = None;
                }
                _ => spans.push(span),
            }
        }
        spans
    }
}

struct Span<'a> {
    range: Range<usize>,
    shell: Option<&'a str>,
}

fn splice(
    text: &str,
    spans: &[Span],
    plain: impl Fn(&str) -> String,
    secret: impl Fn(Option<&str>) -> String,
) -> String {
    let mut result = String::new();
    let mut done = 0;
    for span in spans {
        if done < span.range.start {
            result += &plain(&text[done..span.range.start]);
        }
        result += &secret(span.shell);
        done = span.range.end;
    }
    if done < text.len() {
        result += &plain(&text[done..]);
    }
    result
}

fn in_base64(shell: &str) -> String {
    format!("$(printf %s \"{shell}\" | base64 | tr -d '\\n')")
}

/// The first `characters` of `text`. Redact first, since a cut could leave half of a secret.
pub fn clip(text: &str, characters: usize) -> String {
    match text.char_indices().nth(characters) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.to_owned(),
    }
}

/// `name` as the name of an environment variable: `X-Api-Key` gives `X_API_KEY`.
pub fn variable_name(name: &str) -> String {
    let safe = |c: char| if c.is_ascii_alphanumeric() { c } else { '_' };
    name.chars().map(safe).collect::<String>().to_uppercase()
}

#[cfg(test)]
mod tests;
