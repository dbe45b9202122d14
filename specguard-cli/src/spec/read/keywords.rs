//! The keywords that hold no schema, in every spelling that descriptions use.

use serde_json::{Number, Value, json};
use specguard_runtime::exchange::is_json;

use super::place::{flag, text};
use crate::spec::walk::{Keywords, list, push};

const ANNOTATIONS: [&str; 7] = [
    "description",
    "title",
    "examples",
    "default",
    "deprecated",
    "readOnly",
    "writeOnly",
];

/// The JSON type that `name` stands for, and the format that it implies.
pub(super) fn type_named(name: &str) -> Option<(&'static str, Option<&'static str>)> {
    Some(match name.trim().to_ascii_lowercase().as_str() {
        "object" | "dict" | "map" => ("object", None),
        "array" | "list" => ("array", None),
        "string" | "str" | "text" => ("string", None),
        "integer" | "int" | "long" | "int32" | "int64" => ("integer", None),
        "number" | "float" | "double" | "decimal" => ("number", None),
        "boolean" | "bool" => ("boolean", None),
        "null" => ("null", None),
        "file" | "binary" => ("string", Some("binary")),
        "date" => ("string", Some("date")),
        "datetime" | "date-time" => ("string", Some("date-time")),
        "uuid" => ("string", Some("uuid")),
        _ => return None,
    })
}

/// The distinct names in a list, or the one name that stands for a list.
pub(super) fn names(value: &Value) -> Vec<String> {
    let mut seen = std::collections::HashSet::new();
    let names = one_or_many(value).iter().filter_map(text);
    names.filter(|name| seen.insert(name.clone())).collect()
}

fn one_or_many(value: &Value) -> &[Value] {
    value
        .as_array()
        .map_or(std::slice::from_ref(value), Vec::as_slice)
}

/// A number, also when it is quoted. `1.0` and `1e3` become integers.
fn number(value: &Value) -> Option<Number> {
    let number = match value {
        Value::Number(number) => number.clone(),
        quoted => quoted.as_str()?.trim().parse().ok()?,
    };
    let exact = |float: &f64| number.is_f64() && float.fract() == 0.0 && float.abs() < 9e15;
    let whole = number.as_f64().filter(exact);
    Some(whole.map_or(number, |float| (float as i64).into()))
}

/// Copies one keyword if it means something. The error is the text of a warning.
pub(super) fn copy(schema: &mut Keywords, keyword: &str, value: &Value) -> Result<(), String> {
    let read: Option<Value> = match keyword {
        "const" | "default" => Some(value.clone()),
        "type" => return copy_types(schema, value),
        _ if value.is_null() => return Ok(()),
        "description" | "title" | "format" | "pattern" => text(value).map(Value::from),
        "enum" if value == &json!([]) => return Ok(()),
        "enum" => Some(one_or_many(value).into()),
        "readOnly" | "writeOnly" | "deprecated" | "uniqueItems" => match flag(value) {
            Some(false) => return Ok(()),
            set => set.map(Value::from),
        },
        // The boolean forms belong to the parent and to the bound beside them.
        "required" | "exclusiveMinimum" | "exclusiveMaximum" if flag(value).is_some() => {
            return Ok(());
        }
        "required" => {
            names(value)
                .into_iter()
                .for_each(|name| push(schema, "required", name.into()));
            return Ok(());
        }
        "minimum" | "maximum" | "exclusiveMinimum" | "exclusiveMaximum" => {
            number(value).map(Value::from)
        }
        "multipleOf" => number(value)
            .filter(|step| step.as_f64() > Some(0.0))
            .map(Value::from),
        "minLength" | "maxLength" | "minItems" | "maxItems" | "minProperties" | "maxProperties"
        | "minContains" | "maxContains" => number(value).filter(Number::is_u64).map(Value::from),
        "dependentRequired" => value.as_object().map(|needs| {
            needs
                .iter()
                .map(|(name, needed)| (name, names(needed)))
                .collect()
        }),
        "example" | "x-example" | "examples" => {
            let examples = match value {
                Value::Array(examples) if keyword == "examples" => examples.iter().collect(),
                Value::Object(named) if keyword == "examples" => named
                    .values()
                    .map(|e| e.get("value").unwrap_or(e))
                    .collect(),
                example => vec![example],
            };
            examples
                .into_iter()
                .for_each(|example| push(schema, "examples", example.clone()));
            return Ok(());
        }
        _ => return Ok(()),
    };
    let read = read.ok_or_else(|| format!("this `{keyword}` is not valid, and is left out"))?;
    schema.insert(keyword.to_owned(), read);
    Ok(())
}

fn copy_types(schema: &mut Keywords, value: &Value) -> Result<(), String> {
    let mut types = Vec::new();
    for written in one_or_many(value) {
        // In a list, an unquoted `null` names the type. Alone, it is an empty `type:`.
        let name = match written {
            Value::Null if !value.is_array() => return Ok(()),
            other => text(other).unwrap_or_else(|| "null".to_owned()),
        };
        let known = type_named(&name).filter(|_| !written.is_object() && !written.is_array());
        let Some((name, format)) = known else {
            return match name.as_str() {
                "any" => Ok(()),
                _ => Err(format!(
                    "the type {written} is unknown, so any type is allowed"
                )),
            };
        };
        if let Some(format) = format {
            schema.entry("format").or_insert(format.into());
        }
        if !types.contains(&name) {
            types.push(name);
        }
    }
    match types[..] {
        [] => {}
        [only] => _ = schema.insert("type".into(), only.into()),
        _ => _ = schema.insert("type".into(), types.into()),
    }
    Ok(())
}

/// Settles the keywords that depend on each other. Returns the text of a warning, if any.
pub(super) fn reconcile(schema: &mut Keywords, source: &Keywords) -> Option<&'static str> {
    let is_set = |key: &str| source.get(key).and_then(flag) == Some(true);
    for (bound, exclusive) in [
        ("minimum", "exclusiveMinimum"),
        ("maximum", "exclusiveMaximum"),
    ] {
        if is_set(exclusive)
            && let Some(limit) = schema.remove(bound)
        {
            schema.insert(exclusive.into(), limit);
        }
    }
    if is_set("x-kubernetes-int-or-string") || has(schema, "format", "int-or-string") {
        schema.insert("type".into(), json!(["string", "integer"]));
    }
    imply_format(schema, source);
    retype_enum(schema);
    if let Some(mut default) = schema.remove("default") {
        retype(&mut default, schema.get("type").and_then(Value::as_str));
        schema.insert("default".into(), default);
    }
    // `allOf: [{$ref: …}, {nullable: true}]` is how 3.0 authors make a reference nullable.
    let members = list(source, "allOf").iter().filter_map(Value::as_object);
    let mut speakers = members
        .filter(|member| !member.contains_key("type"))
        .chain([source]);
    if speakers.any(says_nullable) {
        allow_null(schema);
    }
    let choices = list(schema, "enum");
    let forgets_null = !choices.is_empty() && !choices.contains(&Value::Null);
    (forgets_null && list(schema, "type").contains(&json!("null"))).then_some(
        "this schema is nullable but its `enum` has no null; responses may hold null, and no test sends it",
    )
}

fn says_nullable(source: &Keywords) -> bool {
    let mut spellings = ["nullable", "x-nullable", "x-isnullable"].into_iter();
    spellings.any(|key| source.get(key).and_then(flag) == Some(true))
}

fn has(schema: &Keywords, keyword: &str, value: &str) -> bool {
    schema.get(keyword).is_some_and(|written| written == value)
}

/// 3.1 describes files and base64 text without `format`.
fn imply_format(schema: &mut Keywords, source: &Keywords) {
    let media_type = source.get("contentMediaType").and_then(Value::as_str);
    let format = match (source.get("contentEncoding"), media_type) {
        (Some(encoding), _) if encoding == "base64" => "byte",
        (None, Some(media)) if !is_json(media) && !media.starts_with("text/") => "binary",
        _ => return,
    };
    schema.entry("type").or_insert("string".into());
    schema.entry("format").or_insert(format.into());
}

/// Reads `"1"` as `1`, or the reverse, where the stated type asks for that.
fn retype(value: &mut Value, stated: Option<&str>) {
    let retyped = match stated {
        Some("string") => text(value).map(Value::from),
        Some("integer" | "number") => number(value).map(Value::from),
        Some("boolean") => flag(value).map(Value::from),
        _ => None,
    };
    if let Some(retyped) = retyped {
        *value = retyped;
    }
}

/// Makes an `enum` fit the `type` beside it, which it must for any value to be valid.
fn retype_enum(schema: &mut Keywords) {
    let Some(Value::Array(mut choices)) = schema.remove("enum") else {
        return;
    };
    let stated = schema.get("type").and_then(Value::as_str);
    choices.iter_mut().for_each(|choice| retype(choice, stated));
    if stated == Some("array") && !choices.iter().any(Value::is_array) {
        if let Value::Object(items) = schema.entry("items").or_insert(json!({})) {
            items.entry("enum").or_insert(choices.into());
            retype_enum(items);
        }
    } else if choices == [Value::Null] {
        schema.insert("type".into(), "null".into());
    } else {
        schema.insert("enum".into(), choices.into());
    }
}

fn allow_null(schema: &mut Keywords) {
    let null = json!({ "type": "null" });
    let composed = ["$ref", "allOf", "anyOf", "oneOf", "not", "const"];
    if composed.iter().any(|keyword| schema.contains_key(*keyword))
        || schema.contains_key("enum") && !schema.contains_key("type")
    {
        let (outer, inner): (Keywords, Keywords) = std::mem::take(schema)
            .into_iter()
            .partition(|(keyword, _)| ANNOTATIONS.contains(&keyword.as_str()));
        *schema = outer;
        let branches = match inner.get("anyOf").or(inner.get("oneOf")) {
            Some(Value::Array(branches)) if inner.len() == 1 => branches.clone(),
            _ => vec![inner.into()],
        };
        schema.insert("anyOf".into(), branches.into());
        push(schema, "anyOf", null);
    } else if let Some(types) = schema.get_mut("type") {
        *types = one_or_many(types).into();
        push(schema, "type", "null".into());
    }
}
