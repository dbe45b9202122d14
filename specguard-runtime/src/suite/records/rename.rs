//! Keeps track of a record whose key a test has changed.

use serde_json::Value;

use super::ledger::Record;
use super::{Call, keys};
use crate::contract::Location;
use crate::suite::input::text;
use crate::suite::session::Session;
use crate::suite::wire::Answer;

/// After a successful write, moves the record that it renamed, and returns its new read.
pub fn follow(session: &Session, answer: &Answer) -> Option<Call> {
    let request = &answer.request;
    let record = session.ledger.around(request.url.as_str())?;
    let rest = record.rest_of(request.url.as_str())?;
    let is_action = rest.matches('/').count() <= 1 && request.operation.contract.creates.is_none();
    let old_key = key_of(session, &record).filter(|_| rest.is_empty() || is_action)?;
    let candidates = candidates(&record, answer, &old_key, rest.is_empty());
    if candidates.is_empty() {
        return None;
    }
    let exists = |record: &Record| Some(record.read.as_ref()?.send(session).ok()?.is_success());
    if exists(&record) == Some(true) {
        return None;
    }
    let (new_key, moved) = candidates.iter().find_map(|key| {
        let moved = with_key(session, &record, &old_key, key)?;
        exists(&moved)
            .unwrap_or(request.is_novel(key))
            .then_some((key, moved))
    })?;
    for child in session.ledger.below(&record) {
        session
            .ledger
            .update(with_key(session, &child, &old_key, new_key).unwrap_or(child));
    }
    let mut kept = moved.clone();
    if record.read.is_none() {
        // Nothing has confirmed the move, so the old key is tried too.
        kept.deletes.extend(record.deletes);
    }
    session.ledger.update(kept);
    moved.read
}

/// The value in the last hole of the record's path.
fn key_of(session: &Session, record: &Record) -> Option<Value> {
    let call = record.calls().next()?;
    let operation = session.catalog.operation(&call.operation).ok()?;
    let hole = operation.holes().last()?;
    let key = call
        .parameters
        .iter()
        .find(|parameter| parameter.location == Location::Path && parameter.name == hole);
    key.map(|parameter| parameter.value.clone())
}

/// What the key may be now. Only a value that the test chose will do, as any other could be the
/// key of somebody else's record.
fn candidates(record: &Record, answer: &Answer, old_key: &Value, is_update: bool) -> Vec<Value> {
    let request = &answer.request;
    // A server that chose the key does not let the client change it.
    let Some(pointers) = &record.key_pointers else {
        return Vec::new();
    };
    let at_key = |document| {
        pointers
            .iter()
            .filter_map(move |pointer| Value::pointer(document, pointer))
    };
    let sent = at_key(&request.document).filter(|key| is_update || request.is_novel(key));
    let replied = answer
        .json()
        .into_iter()
        .flat_map(at_key)
        .filter(|key| request.is_novel(key));
    let fields = request.document.as_object().into_iter().flatten();
    let named_new = fields.filter(|(name, key)| {
        name.to_ascii_lowercase().starts_with("new") && request.is_novel(key)
    });
    let all = replied.chain(sent).chain(named_new.map(|(_, key)| key));
    let mut keys: Vec<Value> = all
        .filter(|key| keys::is_usable(key) && text(key) != text(old_key))
        .cloned()
        .collect();
    keys.dedup();
    keys
}

fn with_key(session: &Session, record: &Record, old: &Value, new: &Value) -> Option<Record> {
    let change = |call: &Call| {
        let mut parameters = call.parameters.clone();
        let keys = parameters
            .iter_mut()
            .filter(|parameter| text(&parameter.value) == text(old));
        keys.for_each(|parameter| parameter.value = new.clone());
        Call::new(session, &call.operation, parameters)
    };
    let mut moved = record.clone();
    moved.deletes = record.deletes.iter().map(change).collect::<Option<_>>()?;
    if let Some(read) = &record.read {
        moved.read = Some(change(read)?);
    }
    Some(moved)
}

/// Where the key of a new record stands in the bodies of its create, to look there after an
/// update. `None` unless the key comes from something that the client sent.
pub fn key_pointers(session: &Session, record: &Record, answer: &Answer) -> Option<Vec<String>> {
    let key = key_of(session, record)?;
    let mut pointers = Vec::new();
    find_all(&answer.request.document, &key, "", &mut pointers);
    if pointers.is_empty() && !answer.request.is_novel(&key) {
        return None;
    }
    find_all(
        answer.json().unwrap_or(&Value::Null),
        &key,
        "",
        &mut pointers,
    );
    Some(pointers)
}

fn find_all(document: &Value, key: &Value, pointer: &str, pointers: &mut Vec<String>) {
    for (name, field) in document.as_object().into_iter().flatten() {
        let below = || format!("{pointer}/{}", crate::redact::escape_token(name));
        if field == key {
            pointers.push(below());
        } else if field.is_object() {
            find_all(field, key, &below(), pointers);
        }
    }
}
