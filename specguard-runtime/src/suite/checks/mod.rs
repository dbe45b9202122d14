//! Judges a response: by what the test expects, and by the description.

pub mod described;
mod instant;
pub mod schema;
pub mod status;
pub mod values;

use serde_json::Value;

/// The JSON type of `value`, which says something of it and holds no data.
fn type_name(value: &Value) -> &'static str {
    match value {
        Value::Null => "null",
        Value::Bool(_) => "boolean",
        Value::Number(_) => "number",
        Value::String(_) => "string",
        Value::Array(_) => "array",
        Value::Object(_) => "object",
    }
}
