//! Where two responses differ, before anything is masked or redacted.

use std::borrow::Cow;

use http::header::{CONTENT_TYPE, HeaderMap, HeaderName};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use specguard_runtime::exchange::HttpResponse;

use super::aliases::Aliases;
use super::corpus::Case;
use super::json::Json;
use super::json_diff;
use super::report::Category;
use super::request::hex;
use super::rules::Rules;

/// One difference, with its secrets still in it.
pub(super) struct Change {
    pub category: Category,
    pub message: String,
    /// A JSON Pointer, or `header:name`.
    pub path: Option<String>,
    /// `path` with `*` for each array index.
    pub general: String,
    pub values: Values,
    pub details: Option<Value>,
    /// Whether it lies in a list of strings that has the same items on both sides.
    pub is_reordering: bool,
    /// Why the change does not count, if it does not.
    pub excuse: Option<String>,
}

/// What each side has. The variant says how to redact it.
pub(super) enum Values {
    None,
    /// Facts about a response that hold nothing of its content.
    Facts(Value, Value),
    Header(Vec<String>, Vec<String>),
    Json(Option<Value>, Option<Value>),
}

impl Change {
    pub fn new(category: Category, message: impl Into<String>, values: Values) -> Self {
        Self {
            category,
            message: message.into(),
            path: None,
            general: String::new(),
            values,
            details: None,
            is_reordering: false,
            excuse: None,
        }
    }
}

/// The changes from `old` to `new`: status, headers, and then the body.
pub(super) fn between(
    old: &HttpResponse,
    new: &HttpResponse,
    case: &Case,
    rules: &Rules,
    aliases: &Aliases,
) -> Vec<Change> {
    let mut changes = Vec::new();
    let facts = |fact: &dyn Fn(&HttpResponse) -> Value| Values::Facts(fact(old), fact(new));
    if rules.comparison.compare_status && old.status != new.status {
        let statuses = facts(&|response| response.status.as_u16().into());
        changes.push(Change::new(
            Category::StatusCode,
            "the status differs",
            statuses,
        ));
    }
    if (case.compare_headers).unwrap_or(rules.comparison.compare_headers) {
        let only_new = (new.headers.keys()).filter(|name| !old.headers.contains_key(*name));
        let names = old.headers.keys().chain(only_new);
        let compared = names.filter(|name| !rules.normalization.ignores_header(name.as_str()));
        changes.extend(compared.filter_map(|name| header(name, old, new, aliases)));
    }
    if case.compare_body.unwrap_or(rules.comparison.compare_body) {
        if old.truncated || new.truncated {
            let message = "a body passes response_size_limit_bytes, so it cannot be shown to match";
            let sizes = facts(&|response| json!({"bytes_compared": response.body.len()}));
            changes.push(Change::new(Category::ResponseTooLarge, message, sizes));
        }
        changes.extend(bodies(old, new, rules, aliases));
    }
    changes
}

/// The values of one header, in order.
pub(super) fn header_values(headers: &HeaderMap, name: &HeaderName) -> Vec<String> {
    let values = headers.get_all(name).iter();
    (values.map(|value| String::from_utf8_lossy(value.as_bytes()).into_owned())).collect()
}

fn header(
    name: &HeaderName,
    old: &HttpResponse,
    new: &HttpResponse,
    aliases: &Aliases,
) -> Option<Change> {
    if old.headers.get_all(name) == new.headers.get_all(name) {
        return None;
    }
    let [old, new] = [old, new].map(|response| header_values(&response.headers, name));
    let (category, message) = match (old.is_empty(), new.is_empty()) {
        (true, _) => (Category::HeaderAdded, "only the candidate has it"),
        (_, true) => (Category::HeaderRemoved, "only the baseline has it"),
        _ => (Category::HeaderValue, "the value differs"),
    };
    let excuse = aliases.explain(name.as_str(), &old.join("\n"), &new.join("\n"));
    Some(Change {
        path: Some(format!("header:{name}")),
        general: format!("header:{name}"),
        excuse: excuse.map(str::to_owned),
        ..Change::new(category, message, Values::Header(old, new))
    })
}

/// The body as text, if it is valid in the charset that it names, or else in UTF-8.
pub(super) fn text(response: &HttpResponse) -> Option<Cow<'_, str>> {
    let charset = content_type(response).and_then(|media_type| {
        let lower = media_type.to_ascii_lowercase();
        let label = lower.split_once("charset=")?.1.split(';').next()?;
        encoding_rs::Encoding::for_label(label.trim_matches('"').as_bytes())
    });
    (charset.unwrap_or(encoding_rs::UTF_8))
        .decode_without_bom_handling_and_without_replacement(&response.body)
}

pub(super) fn content_type(response: &HttpResponse) -> Option<&str> {
    response.headers.get(CONTENT_TYPE)?.to_str().ok()
}

fn bodies(old: &HttpResponse, new: &HttpResponse, rules: &Rules, aliases: &Aliases) -> Vec<Change> {
    if old.body == new.body && content_type(old) == content_type(new) {
        return Vec::new();
    }
    let texts = [old, new].map(text);
    let digests = || {
        let [old, new] = [old, new].map(|HttpResponse { body, .. }| {
            json!({"sha256": hex(&Sha256::digest(body)), "bytes": body.len()})
        });
        Values::Facts(old, new)
    };
    let change = match (
        texts.each_ref().map(|text| Json::parse(text.as_ref()?)),
        &texts,
    ) {
        ([Some(old), Some(new)], _) => {
            return json_diff::diff(old, new, &rules.normalization, aliases);
        }
        ([None, None], [Some(old), Some(new)]) => {
            let same_words = || old.split_whitespace().eq(new.split_whitespace());
            let same = old == new || (rules.normalization.whitespace_text && same_words());
            (!same).then(|| Change {
                excuse: aliases.explain("", old, new).map(str::to_owned),
                ..Change::new(Category::TextBody, "the text differs", digests())
            })
        }
        ([None, None], _) => (old.body != new.body)
            .then(|| Change::new(Category::BinaryBody, "the bytes differ", digests())),
        ([old_json, new_json], _) => {
            let [old, new] = [(old, old_json), (new, new_json)].map(|(response, parsed)| {
                json!({"json": parsed.is_some(), "content_type": content_type(response)})
            });
            let message = "only one body is JSON";
            Some(Change::new(
                Category::BodyType,
                message,
                Values::Facts(old, new),
            ))
        }
    };
    change.into_iter().collect()
}

/// Whether two lists hold the same items, in any order.
pub(super) fn is_permutation(mut old: Vec<&str>, mut new: Vec<&str>) -> bool {
    old.sort_unstable();
    new.sort_unstable();
    old == new
}
