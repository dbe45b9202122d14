//! Which earlier write a request depends on. A replay gets other ids than the recording did.

use std::collections::HashMap;

use http::{Method, StatusCode};
use serde_json::Value;
use specguard_runtime::exchange::Exchange;
use specguard_runtime::redact::{SHORTEST_DISTINCTIVE, escape_token};

use crate::plan::words::{is_id, noun, snake};

/// A value that the answer to an earlier request gave.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(super) struct Key {
    /// The position of that request in the recording.
    pub request: usize,
    /// Where in its body, or else the end of its `Location`.
    pub pointer: Option<String>,
}

/// What the writes so far have made or deleted.
#[derive(Default)]
pub(super) struct Links {
    /// By the path of a record: the write, and the key that ends the path if the server gave it.
    records: HashMap<String, (usize, Option<Key>)>,
    /// By a new id: its key, and what its collection calls one record.
    ids: HashMap<String, Vec<(Key, String)>>,
}

impl Links {
    /// Takes note of the exchange at `position`, whose decoded path is `path`.
    pub fn observe(&mut self, position: usize, path: &str, exchange: &Exchange) {
        let (method, response) = (&exchange.request.method, &exchange.response);
        let path = path.trim_end_matches('/');
        let is_new = response.status == StatusCode::CREATED;
        if !response.status.is_success() {
            return;
        }
        if *method == Method::DELETE || (*method == Method::PUT && is_new) {
            self.records
                .entry(path.to_owned())
                .or_insert((position, None));
        }
        if *method != Method::POST {
            return;
        }
        let thing = noun(&snake(path.rsplit('/').next().unwrap_or_default()));
        for (value, pointer, is_id) in keys(exchange) {
            let key = Key {
                request: position,
                pointer,
            };
            self.records
                .insert(format!("{path}/{value}"), (position, Some(key.clone())));
            if is_id && is_new {
                self.ids
                    .entry(value)
                    .or_default()
                    .push((key, thing.clone()));
            }
        }
    }

    /// The write that made or deleted the record at `path`, and the key that ends the path.
    pub fn record(&self, path: &str) -> Option<&(usize, Option<Key>)> {
        self.records.get(path)
    }

    /// The new id that `value` is, as the field `name`. A short id such as `7` turns up by chance,
    /// so it counts only under a name such as `pet_id`.
    pub fn id(&self, name: &str, value: &str) -> Option<Key> {
        let mut known = self.ids.get(value)?.iter().rev();
        let name = snake(name);
        let owner = name.rsplit_once('_').filter(|_| is_id(&name));
        let fits = |thing: &str| owner.is_some_and(|(owner, _)| noun(owner) == thing);
        let found = known.find(|(_, thing)| value.len() >= SHORTEST_DISTINCTIVE || fits(thing));
        found.map(|(key, _)| key.clone())
    }
}

/// What could name the record that a POST made, with its place and whether it is the record's
/// own id. The likeliest come last.
fn keys(exchange: &Exchange) -> Vec<(String, Option<String>, bool)> {
    let body: Value = serde_json::from_slice(&exchange.response.body).unwrap_or_default();
    let fields = |parent: String, object: &Value| {
        let fields = object.as_object().into_iter().flatten();
        let placed =
            fields.map(|(name, it)| (format!("{parent}/{}", escape_token(name)), it.clone()));
        placed.collect::<Vec<_>>()
    };
    let top = fields(String::new(), &body);
    let has_id = |fields: &[(String, Value)]| fields.iter().any(|(pointer, _)| is_own_id(pointer));
    // An object beside an id is another record, such as the owner, and no envelope.
    let inner = top.iter().filter(|_| !has_id(&top));
    let inner: Vec<_> = inner
        .flat_map(|(pointer, it)| fields(pointer.clone(), it))
        .collect();
    let key = |(pointer, value): (String, Value)| {
        let text = value
            .as_str()
            .map(str::to_owned)
            .or(value.as_u64().map(|it| it.to_string()))?;
        let is_id = is_own_id(&pointer);
        (!text.is_empty()).then_some((text, Some(pointer), is_id))
    };
    let location = exchange
        .response
        .location_key()
        .map(|text| (text, None, true));
    let mut keys: Vec<_> = location
        .into_iter()
        .chain(inner.into_iter().chain(top).filter_map(key))
        .collect();
    keys.sort_by_key(|(_, _, is_id)| *is_id);
    keys
}

fn is_own_id(pointer: &str) -> bool {
    let name = pointer.rsplit('/').next().unwrap_or_default();
    matches!(&*name.to_lowercase(), "id" | "_id" | "uuid" | "guid")
}
