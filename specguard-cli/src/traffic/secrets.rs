//! Which recorded values are secrets, and the variables that take their place.

use std::borrow::Cow;
use std::collections::HashSet;
use std::sync::OnceLock;

use aho_corasick::AhoCorasick;
use heck::ToShoutySnakeCase;
use specguard_runtime::exchange::Exchange;
use specguard_runtime::redact::{Redactor, SHORTEST_DISTINCTIVE, is_secret_name};
use url::Url;

/// Parts of the names of headers that hold credentials, beyond those that the redactor knows.
const HEADER_PARTS: [&str; 6] = [
    "auth",
    "credential",
    "password",
    "secret",
    "session",
    "token",
];

/// A secret shorter than this, such as `1`, turns up elsewhere only by chance.
const SHORTEST_ECHO: usize = 4;

/// A `key` this long is taken for a credential.
const SHORTEST_KEY: usize = 16;

/// Knows the secrets of a recording by their names, and by their values wherever they recur.
#[derive(Clone, Default)]
pub(super) struct Secrets {
    /// The short ones, which count only as whole words.
    short: Redactor,
    /// A recording of many users has thousands, too many to look for one by one.
    long: HashSet<String>,
    finder: OnceLock<AhoCorasick>,
}

impl Secrets {
    pub fn learn(&mut self, url: &Url, exchange: &Exchange) {
        let (request, response) = (&exchange.request, &exchange.response);
        let mut found = Redactor::new();
        found.learn_url(url);
        for (headers, body) in [
            (&request.headers, &request.body),
            (&response.headers, &response.body),
        ] {
            found.learn_headers(headers);
            if let Ok(document) = serde_json::from_slice(body) {
                found.learn_json(&document);
            }
        }
        for spelling in found.spellings() {
            match spelling.len() {
                ..SHORTEST_ECHO => {}
                SHORTEST_ECHO..SHORTEST_DISTINCTIVE => self.short.add_secret("", spelling),
                _ => _ = self.long.insert(spelling.to_owned()),
            }
        }
        self.finder.take();
    }

    /// Whether `text` holds a secret, whatever it is called.
    pub fn appear_in(&self, text: &str) -> bool {
        let build = || AhoCorasick::new(&self.long).expect("a recording is far below its limits");
        self.finder.get_or_init(build).is_match(text)
            || matches!(self.short.text(text), Cow::Owned(_))
    }

    /// Whether `value` is secret as the query parameter or form field `name`.
    pub fn in_parameter(&self, name: &str, value: &str) -> bool {
        let name = name.to_lowercase();
        let is_key = name.ends_with("key") && !name.contains("idempotency");
        is_secret_name(&name) || (is_key && value.len() >= SHORTEST_KEY) || self.appear_in(value)
    }

    /// Whether `value` is secret as the header `name`.
    pub fn in_header(&self, name: &str, value: &str) -> bool {
        HEADER_PARTS.iter().any(|part| name.contains(part)) || self.in_parameter(name, value)
    }

    /// Whether text of an unknown format, such as XML, may hold a secret.
    pub fn may_be_in(&self, text: &str) -> bool {
        let mut words = text.split(|c: char| !c.is_alphanumeric() && !"_-".contains(c));
        words.any(is_secret_name) || self.appear_in(text)
    }
}

/// The variable for the secret called `name`.
pub(super) fn variable(name: &str) -> String {
    let name = deunicode::deunicode(name).to_shouty_snake_case();
    format!(
        "SPECGUARD_RECORDED_{}",
        if name.is_empty() { "VALUE" } else { &name }
    )
}
