//! An operation in the few words that a model needs.

use std::fmt::Write;

use serde_json::Value;
use specguard_runtime::contract::Location;
use specguard_runtime::redact::escape_token;

use crate::spec::{Api, Direction, Flat, JsonType, Node, Operation};

const MOST_FIELDS: usize = 60;
const DEEPEST_FIELD: usize = 4;
const LONGEST_PROSE: usize = 400;

/// A parameter, or a field of a body.
pub(super) struct Field<'a> {
    /// Such as `/name` or `query limit`.
    pub place: String,
    required: bool,
    flat: Flat<'a>,
}

impl Field<'_> {
    pub fn prose(&self) -> Option<&str> {
        self.flat
            .description
            .filter(|prose| !prose.trim().is_empty())
    }

    /// Its place and the main rules of its schema.
    pub fn rules(&self) -> String {
        let flat = &self.flat;
        let named =
            |name: &str, value: Option<String>| value.map(|value| format!("{name} {value}"));
        let rules = [
            flat.main_type().map(|kind| kind.as_str().to_owned()),
            flat.format.map(str::to_owned),
            self.required.then(|| "required".to_owned()),
            named(
                "one of",
                flat.choices
                    .as_ref()
                    .map(|all| Value::from_iter(all.iter().take(12).copied().cloned()).to_string()),
            ),
            named(
                "pattern",
                flat.patterns.first().map(|pattern| clipped(pattern)),
            ),
            named("minimum", flat.minimum.map(|bound| bound.limit.to_string())),
            named("maximum", flat.maximum.map(|bound| bound.limit.to_string())),
            named(
                "minLength",
                flat.min_length.map(|length| length.to_string()),
            ),
            named(
                "maxLength",
                flat.max_length.map(|length| length.to_string()),
            ),
        ];
        format!(
            "{} ({})",
            self.place,
            Vec::from_iter(rules.into_iter().flatten()).join(", ")
        )
    }
}

/// What a request to `operation` can hold beside its path.
pub(super) fn inputs<'a>(api: &'a Api, operation: &'a Operation) -> Vec<Field<'a>> {
    let body = operation
        .body
        .iter()
        .flat_map(|body| fields(api, &body.schema, Direction::Request));
    let parameters = operation
        .parameters
        .iter()
        .filter(|parameter| parameter.location != Location::Path);
    let parameters = parameters.map(|parameter| Field {
        place: format!("{} {}", parameter.location.as_str(), parameter.name),
        required: parameter.required,
        flat: api.flatten(&(&parameter.schema).into()),
    });
    body.chain(parameters.take(MOST_FIELDS)).collect()
}

/// The fields of `schema`, the shallowest first.
pub(super) fn fields<'a>(api: &'a Api, schema: &'a Value, direction: Direction) -> Vec<Field<'a>> {
    let mut fields = vec![Field {
        place: String::new(),
        required: true,
        flat: api.flatten(&schema.into()),
    }];
    for index in 0..MOST_FIELDS {
        let Some(parent) = fields
            .get(index)
            .filter(|parent| parent.place.matches('/').count() < DEEPEST_FIELD)
        else {
            break;
        };
        let child = |key: &str, node: &Node<'a>, required| Field {
            place: format!("{}/{}", parent.place, escape_token(key)),
            required,
            flat: api.flatten(node),
        };
        let item = (parent.flat.main_type() == Some(JsonType::Array))
            .then(|| child("0", &parent.flat.items, false));
        let properties = parent
            .flat
            .properties
            .iter()
            .map(|(name, node)| child(name, node, parent.flat.required.contains(name)));
        let children: Vec<_> = properties
            .chain(item)
            .filter(|child| !direction.omits(&child.flat))
            .collect();
        fields.extend(children);
    }
    fields.into_iter().skip(1).take(MOST_FIELDS).collect()
}

/// `operation` with its statuses, and its inputs with their prose.
pub(super) fn in_full(api: &Api, operation: &Operation) -> String {
    let mut text = format!(
        "{}: {}\nInputs:\n",
        operation.key(),
        clipped(&operation.summary)
    );
    for field in inputs(api, operation) {
        _ = writeln!(
            text,
            "- {} {}",
            field.rules(),
            clipped(field.prose().unwrap_or_default())
        );
    }
    text += "Statuses:\n";
    for (status, response) in &operation.responses {
        _ = writeln!(text, "- {status} {}", clipped(&response.description));
    }
    text
}

/// `operation` with the names of what it takes and returns.
pub(super) fn in_brief(api: &Api, operation: &Operation) -> String {
    let takes: Vec<_> = inputs(api, operation).iter().map(Field::rules).collect();
    let success = operation
        .responses
        .iter()
        .find(|(status, _)| status.starts_with('2'));
    let schema = success.and_then(|(_, response)| response.json_schema());
    let returns: Vec<_> = schema
        .into_iter()
        .flat_map(|schema| fields(api, schema, Direction::Response))
        .map(|field| field.place)
        .collect();
    let statuses: Vec<_> = operation.responses.keys().map(String::as_str).collect();
    let (key, summary) = (operation.key(), clipped(&operation.summary));
    format!(
        "{key}: {summary}\n  takes {}\n  answers {} with {}\n",
        takes.join("; "),
        statuses.join(" "),
        returns.join(" ")
    )
}

/// The start of `prose`, on one line.
pub(super) fn clipped(prose: &str) -> String {
    Vec::from_iter(prose.split_whitespace())
        .join(" ")
        .chars()
        .take(LONGEST_PROSE)
        .collect()
}
