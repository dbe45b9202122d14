//! Takes note of the values in secret places, to mask them where they turn up again.

use http::HeaderMap;
use serde_json::Value;

use super::{Redactor, SHORTEST_DISTINCTIVE, escape_token};

impl Redactor {
    /// Masks the value of each secret header, and of each cookie, wherever else it appears.
    pub fn learn_headers(&mut self, headers: &HeaderMap) {
        for (name, value) in headers {
            let (name, value) = (name.as_str(), String::from_utf8_lossy(value.as_bytes()));
            if name.ends_with("cookie") {
                let pairs = if name == "cookie" { usize::MAX } else { 1 };
                let cookies = value.split(';').take(pairs);
                for (name, value) in cookies.filter_map(|pair| pair.split_once('=')) {
                    // Most short cookies are preferences, such as `lang=en`.
                    if value.len() >= SHORTEST_DISTINCTIVE || self.hides_name(name) {
                        self.add_secret(name.trim(), value.trim());
                    }
                }
            } else if self.hides_header(name) && !matches!(&*value, "true" | "false") {
                self.add_secret(name, &value[super::scheme_length(&value)..]);
            }
        }
    }

    /// Masks the password and the secret query values of `url` wherever else they appear.
    pub fn learn_url(&mut self, url: &url::Url) {
        let decoded = |text| percent_encoding::percent_decode_str(text).decode_utf8_lossy();
        if let Some(password) = url.password() {
            let user = decoded(url.username());
            self.add_basic(("USER", &user), ("PASSWORD", &decoded(password)));
        }
        for (name, value) in url.query_pairs() {
            if self.hides_header(&name) {
                self.add_secret(&name, &value);
            }
        }
    }

    /// Masks each text in a secret place of `document` wherever else it appears.
    pub fn learn_json(&mut self, document: &Value) {
        self.learn_below("", document, false);
    }

    /// Every spelling of every secret that is known by its value.
    pub fn spellings(&self) -> impl Iterator<Item = &str> {
        self.secrets.iter().map(|secret| secret.spelling.as_str())
    }

    fn learn_below(&mut self, pointer: &str, value: &Value, hidden: bool) {
        let hidden = hidden || self.hides_pointer(pointer);
        match value {
            Value::String(text) if hidden => self.add_secret("SECRET", text),
            Value::Array(items) => {
                for (index, item) in items.iter().enumerate() {
                    self.learn_below(&format!("{pointer}/{index}"), item, hidden);
                }
            }
            Value::Object(fields) => {
                for (name, field) in fields {
                    let below = format!("{pointer}/{}", escape_token(name));
                    self.learn_below(&below, field, hidden || self.hides_name(name));
                }
            }
            _ => {}
        }
    }
}
