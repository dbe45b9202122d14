//! Where one schema holds others.

use std::collections::BTreeSet;

use serde_json::{Map, Value};

use super::api::{Api, REF_PREFIX};

/// The keywords that say nothing of which values are valid, or of what they mean.
pub(super) const PROSE: [&str; 4] = ["description", "title", "examples", "deprecated"];

/// The keywords of a schema that is an object.
pub(super) type Keywords = Map<String, Value>;

/// How a keyword holds schemas.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Holds {
    One,
    List,
    Named,
}

pub(super) fn holds(keyword: &str) -> Option<Holds> {
    Some(match keyword {
        "items"
        | "contains"
        | "additionalProperties"
        | "unevaluatedProperties"
        | "unevaluatedItems"
        | "propertyNames"
        | "not"
        | "if"
        | "then"
        | "else" => Holds::One,
        "allOf" | "anyOf" | "oneOf" | "prefixItems" => Holds::List,
        "properties" | "patternProperties" | "dependentSchemas" => Holds::Named,
        _ => return None,
    })
}

/// Whether the schemas of `keyword` apply to the same value as their parent, not to a part of it.
pub(super) fn applies_in_place(keyword: &str) -> bool {
    matches!(
        keyword,
        "allOf" | "anyOf" | "oneOf" | "not" | "if" | "then" | "else" | "dependentSchemas"
    )
}

/// The schemas that `keyword` holds in `value`.
pub(super) fn held_mut<'a>(keyword: &str, value: &'a mut Value) -> Vec<&'a mut Value> {
    match (holds(keyword), value) {
        (Some(Holds::One), schema) => vec![schema],
        (Some(Holds::List), Value::Array(schemas)) => schemas.iter_mut().collect(),
        (Some(Holds::Named), Value::Object(schemas)) => schemas.values_mut().collect(),
        _ => Vec::new(),
    }
}

/// The name of the shared schema that `schema` refers to.
pub(super) fn target(schema: &Keywords) -> Option<&str> {
    schema.get("$ref")?.as_str()?.strip_prefix(REF_PREFIX)
}

/// The items of the list that `keyword` holds, if any.
pub(super) fn list<'a>(schema: &'a Keywords, keyword: &str) -> &'a [Value] {
    let items = schema.get(keyword).and_then(Value::as_array);
    items.map_or(&[], Vec::as_slice)
}

/// Appends `item` to the list that `keyword` holds.
pub(super) fn push(schema: &mut Keywords, keyword: &str, item: Value) {
    if let Value::Array(items) = schema.entry(keyword).or_insert(Value::Array(Vec::new()))
        && !items.contains(&item)
    {
        items.push(item);
    }
}

/// Calls `visit` on `schema` and each schema written inside it, the innermost first.
pub(super) fn each_inside(schema: &mut Value, visit: &mut impl FnMut(&mut Keywords)) {
    let Value::Object(keywords) = schema else {
        return;
    };
    for (keyword, value) in keywords.iter_mut() {
        for child in held_mut(keyword, value) {
            each_inside(child, visit);
        }
    }
    visit(keywords);
}

/// A copy of `schema` without the keywords that are there for people alone.
pub fn without_prose(schema: &Value) -> Value {
    let Value::Object(keywords) = schema else {
        return schema.clone();
    };
    let copy = |keyword: &str, value: &Value| match (holds(keyword), value) {
        (Some(Holds::One), _) => without_prose(value),
        (Some(Holds::List), Value::Array(schemas)) => schemas.iter().map(without_prose).collect(),
        (Some(Holds::Named), Value::Object(schemas)) => schemas
            .iter()
            .map(|(name, schema)| (name, without_prose(schema)))
            .collect(),
        _ => value.clone(),
    };
    let kept = keywords
        .iter()
        .filter(|(keyword, _)| !PROSE.contains(&keyword.as_str()));
    kept.map(|(keyword, value)| (keyword, copy(keyword, value)))
        .collect()
}

/// Calls `visit` on every schema of `api`, at any depth.
pub(super) fn each_schema(api: &mut Api, visit: &mut impl FnMut(&mut Keywords)) {
    let mut roots: Vec<&mut Value> = api.schemas.values_mut().collect();
    for operation in &mut api.operations {
        roots.extend(operation.parameters.iter_mut().map(|p| &mut p.schema));
        roots.extend(operation.body.iter_mut().map(|body| &mut body.schema));
        for response in operation.responses.values_mut() {
            roots.extend(response.content.values_mut());
            roots.extend(response.headers.values_mut().map(|h| &mut h.schema));
        }
    }
    for root in roots {
        each_inside(root, visit);
    }
}

/// The names of the shared schemas that `roots` need, through any chain of references.
pub fn references<'a, 'r>(
    api: &'a Api,
    roots: impl IntoIterator<Item = &'r Value>,
) -> BTreeSet<&'a str> {
    let mut names = BTreeSet::new();
    let mut pending: Vec<&Value> = roots.into_iter().collect();
    while let Some(schema) = pending.pop() {
        let Value::Object(keywords) = schema else {
            continue;
        };
        if let Some((name, shared)) =
            target(keywords).and_then(|name| api.schemas.get_key_value(name))
            && names.insert(name.as_str())
        {
            pending.push(shared);
        }
        for (keyword, value) in keywords {
            match (holds(keyword), value) {
                (Some(Holds::One), _) => pending.push(value),
                (Some(Holds::List), Value::Array(schemas)) => pending.extend(schemas),
                (Some(Holds::Named), Value::Object(schemas)) => pending.extend(schemas.values()),
                _ => {}
            }
        }
    }
    names
}
