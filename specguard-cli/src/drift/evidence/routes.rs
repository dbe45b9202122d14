//! Gives each exchange its operation, with or without a description.

use std::borrow::Cow;

use percent_encoding::percent_decode_str;
use specguard_runtime::exchange::Exchange;
use specguard_runtime::redact::Redactor;
use url::Url;

use super::names::{self, NATURAL_KEYS, Role};
use super::sent::Sent;
use super::tape::{self, Token, Value};
use crate::spec::RouteMatcher;

/// How requests are sorted into operations.
#[derive(Clone, Debug, Default)]
pub struct Routes {
    /// The operations that are known by name.
    pub known: RouteMatcher,
    /// Where the API runs. If any is given, requests to other origins are left out.
    pub bases: Vec<Url>,
}

impl Routes {
    /// The key of the operation, unless the request went to someone else.
    pub(super) fn operation<'a>(
        &'a self,
        exchange: &'a Exchange,
        body: Option<&[Token]>,
        sent: &Sent,
        secrets: &Redactor,
    ) -> Option<Cow<'a, str>> {
        if let Some(operation) = &exchange.operation {
            return Some(operation.into());
        }
        let method = exchange.request.method.as_str();
        let url = Url::parse(&exchange.request.url).ok()?;
        let is_same_origin = |base: &&Url| {
            (base.host(), base.port_or_known_default()) == (url.host(), url.port_or_known_default())
        };
        let base = self.bases.iter().find(is_same_origin);
        if base.is_none() && !self.bases.is_empty() {
            return None;
        }
        if let Some(operation) = self.known.find(method, url.as_str()) {
            return Some(operation.into());
        }
        let below_base =
            base.and_then(|base| url.path().strip_prefix(base.path().trim_end_matches('/')));
        let path = below_base
            .filter(|rest| rest.starts_with('/'))
            .unwrap_or(url.path());
        let mut operation = format!("{method} ");
        for (position, segment) in path.split('/').skip(1).enumerate() {
            let text = percent_decode_str(segment).decode_utf8_lossy();
            let is_key = position > 0
                && (was_sent_as_key(&text, sent)
                    || body.is_some_and(|body| is_key_of(&text, body, 1)));
            let is_value = is_key || looks_like_id(&text) || secrets.text(&text) != text;
            operation.extend(["/", if is_value { "{id}" } else { segment }]);
        }
        Some(operation.into())
    }
}

/// Whether a segment of a path is a value, such as `7` or `order-7`, and no part of the route.
pub fn looks_like_id(segment: &str) -> bool {
    let is_version = segment
        .strip_prefix('v')
        .is_some_and(|rest| rest.starts_with(|c: char| c.is_ascii_digit()) && rest.len() < 9);
    let ends_in_number = segment
        .rsplit_once(['-', '_'])
        .is_some_and(|(_, last)| last.parse::<u64>().is_ok());
    !is_version && (ends_in_number || names::is_data(segment))
}

fn was_sent_as_key(segment: &str, sent: &Sent) -> bool {
    NATURAL_KEYS
        .iter()
        .chain(&["id"])
        .any(|name| sent.has(name, segment))
}

/// Whether the record in `body`, which may sit in `envelopes`, calls itself `segment`.
fn is_key_of(segment: &str, body: &[Token], envelopes: usize) -> bool {
    tape::children(body).any(|field| match &field[0].value {
        Value::String(text, _) => {
            text == segment && matches!(names::role(&field[0].key), Role::Id | Role::NaturalKey)
        }
        Value::Object { .. } => {
            envelopes > 0 && !field[0].key.is_empty() && is_key_of(segment, field, envelopes - 1)
        }
        _ => false,
    })
}
