//! Finds the key of a record in a request and its response.

use serde_json::{Map, Value};

use crate::contract::Source;
use crate::suite::wire::{Answer, Message, Parameter};
use crate::template::run_marker;

/// The names under which APIs wrap the record that they return.
const ENVELOPES: [&str; 8] = [
    "data", "result", "item", "record", "resource", "payload", "value", "metadata",
];

/// Whether `text` holds a value that this process drew, in whatever case the server keeps it.
pub fn holds_marker(text: &str) -> bool {
    text.to_ascii_lowercase().contains(run_marker())
}

/// Whether `value` is a key that was drawn for this very request, and not its parent's.
pub fn is_new(message: &Message, value: &Value) -> bool {
    let is_parent =
        |parameter: &Parameter| parameter.value == *value && !message.is_key(&parameter.name);
    message.is_novel(value) && !message.path_parameters().any(is_parent)
}

/// Whether `value` can name one record. An empty key would name the whole collection.
pub fn is_usable(value: &Value) -> bool {
    matches!(value, Value::Number(_) | Value::Bool(_))
        || value.as_str().is_some_and(|text| !text.is_empty())
}

/// The value at `source`. `record` is the part of the response that pointers start from.
pub fn find(
    source: &Source,
    request: &Message,
    answer: Option<&Answer>,
    record: Option<&Value>,
) -> Option<Value> {
    let location = || answer.and_then(key_in_location).map(Value::from);
    match source {
        Source::Response(pointer) => record?
            .pointer(pointer)
            .filter(|value| !value.is_null())
            .cloned(),
        Source::Sent(pointer) => request.document.pointer(pointer).cloned(),
        Source::Parameter(name) => Some(request.parameter(name)?.value.clone()),
        Source::Location => location(),
        Source::Key(name) => (record.and_then(|record| field(record, name)))
            .or_else(|| field(&request.document, name))
            .cloned()
            .or_else(location),
        Source::Literal(value) => Some(value.clone()),
    }
}

/// Where a path names its record.
pub fn last_segment(path: &str) -> &str {
    let mut segments = path.rsplit('/');
    segments.find(|segment| !segment.is_empty()).unwrap_or("")
}

fn key_in_location(answer: &Answer) -> Option<String> {
    let url = answer.request.url.join(&answer.header("location")?).ok()?;
    // A `Location` that only repeats the collection names no record.
    let is_collection =
        url.path() == answer.request.url.path() && !answer.request.creates_at_its_path();
    let segment = Some(last_segment(url.path())).filter(|key| !key.is_empty() && !is_collection)?;
    Some(
        percent_encoding::percent_decode_str(segment)
            .decode_utf8_lossy()
            .into_owned(),
    )
}

/// The field `name` of `document`, or of the record that it wraps. The `id` of a nested `owner`
/// is somebody else's, so not every nested object will do.
fn field<'a>(document: &'a Value, name: &str) -> Option<&'a Value> {
    let top = document.as_object()?;
    let own = |fields: &'a Map<String, Value>| fields.get(name).filter(|value| is_usable(value));
    let is_marked =
        |fields: &Map<String, Value>| fields.values().filter_map(Value::as_str).any(holds_marker);
    own(top).or_else(|| {
        top.iter().find_map(|(wrapper, inner)| {
            let inner = inner.as_object()?;
            let is_envelope = top.len() == 1
                || ENVELOPES.contains(&wrapper.to_ascii_lowercase().as_str())
                || (is_marked(inner) && !is_marked(top));
            own(inner).filter(|_| is_envelope)
        })
    })
}
