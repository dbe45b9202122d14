//! Checks a JSON body against an outline of its names and types.
//!
//! | Outline | Admits |
//! |---|---|
//! | `"string"`, `"number"`, `"boolean"` | a value of that type |
//! | `"any"` | any value, `null` too |
//! | `[]`, `[OUTLINE]` | an array, whose items have the outline |
//! | `{"name": OUTLINE}` | an object with that field, and any others |
//! | `{"name?": OUTLINE}` | the same, but the field may be missing or `null` |
//! | `{"*": OUTLINE}` | an object whose every value has the outline |
//!
//! Lists gain and lose records, so within a list one item with the field is enough.

use serde_json::Value;

use crate::redact::escape_token;

/// The outline that admits any value.
pub const ANY: &str = "any";
/// The name that stands for every key of an object.
pub const EVERY_KEY: &str = "*";
/// What ends the name of a field that may be missing or `null`.
pub const OPTIONAL: char = '?';

/// One place at which a body departs from its outline.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Departure {
    /// A JSON Pointer, with `*` for the items of an array or a map.
    pub pointer: String,
    /// The type in the outline.
    pub expected: String,
    /// The type in the body, or `absent`.
    pub seen: &'static str,
}

/// The JSON type of `value`.
pub fn type_name(value: &Value) -> &'static str {
    match value {
        Value::Null => "null",
        Value::Bool(_) => "boolean",
        Value::Number(_) => "number",
        Value::String(_) => "string",
        Value::Array(_) => "array",
        Value::Object(_) => "object",
    }
}

/// Every place at which `body` departs from `outline`.
pub fn departures(outline: &Value, body: &Value) -> Vec<Departure> {
    let mut found = Vec::new();
    check(outline, vec![body], String::new(), true, &mut found);
    found
}

/// `values` are all that the body has at `pointer`.
fn check(
    outline: &Value,
    values: Vec<&Value>,
    pointer: String,
    required: bool,
    found: &mut Vec<Departure>,
) {
    let expected = outline.as_str().unwrap_or(type_name(outline));
    let known: Vec<&Value> = values.iter().copied().filter(|it| !it.is_null()).collect();
    let seen = match (values.is_empty(), known.is_empty()) {
        (true, _) => required.then_some("absent"),
        _ if expected == ANY => None,
        (_, true) => required.then_some("null"),
        _ => known
            .iter()
            .map(|it| type_name(it))
            .find(|seen| *seen != expected),
    };
    if let Some(seen) = seen {
        let expected = expected.to_owned();
        return found.push(Departure {
            pointer,
            expected,
            seen,
        });
    }
    if let Some(item) = outline.get(0) {
        let items = known.iter().filter_map(|it| it.as_array()).flatten();
        check(item, items.collect(), format!("{pointer}/*"), false, found);
    }
    let objects = || known.iter().filter_map(|it| it.as_object());
    for (key, field) in outline
        .as_object()
        .filter(|_| !known.is_empty())
        .into_iter()
        .flatten()
    {
        let name = key.strip_suffix(OPTIONAL).unwrap_or(key);
        let values = match name {
            EVERY_KEY => objects().flat_map(|it| it.values()).collect(),
            _ => objects().filter_map(|it| it.get(name)).collect(),
        };
        let required = name == key && name != EVERY_KEY;
        check(
            field,
            values,
            format!("{pointer}/{}", escape_token(name)),
            required,
            found,
        );
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn other_data_passes_and_another_structure_does_not() {
        let outline = json!({"pets": [{"id": "number", "tag?": "string"}], "by": {"*": "boolean"}, "next": "any"});
        let found = |body: Value| {
            let line = |it: Departure| format!("{} {} {}", it.pointer, it.expected, it.seen);
            departures(&outline, &body)
                .into_iter()
                .map(line)
                .collect::<Vec<_>>()
        };
        assert!(found(json!({"pets": [], "by": {}, "next": null, "new": 1})).is_empty());
        assert!(
            found(json!({"pets": [{"id": 1.5, "tag": null}, {}], "by": {"a": true}, "next": 1}))
                .is_empty()
        );
        assert_eq!(
            found(json!({"pets": [{"key": 1, "tag": "a"}, {"tag": 1}], "by": {"a": 1}})),
            [
                "/by/* boolean number",
                "/next any absent",
                "/pets/*/id number absent",
                "/pets/*/tag string number"
            ]
        );
        assert_eq!(
            found(json!({"pets": null, "by": {}, "next": 1})),
            ["/pets array null"]
        );
        assert_eq!(found(json!([])), [" object array"]);
    }
}
