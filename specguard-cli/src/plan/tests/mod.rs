//! Whole plans for small descriptions.

mod cases;
mod links;
mod safety;
mod soundness;

use serde_json::{Map, Value, json};

use super::{Case, Endpoint, Options, Plan, plan};
use crate::render;
use crate::spec::{self, Api};
use crate::suite::settings::Settings;

/// An API of these operations, each under its key. One with no `responses` answers 200 or 404.
fn api(operations: Value) -> Api {
    let mut paths = Map::new();
    for (key, operation) in operations.as_object().unwrap() {
        let (method, path) = key.split_once(' ').unwrap();
        let mut operation = operation.clone();
        if operation.get("responses").is_none() {
            operation["responses"] = json!({ "200": {}, "404": {} });
        }
        paths.entry(path).or_insert(json!({}))[method.to_lowercase()] = operation;
    }
    let description = json!({ "openapi": "3.1.0", "info": { "title": "Test" }, "paths": paths });
    spec::from_text("test.json", &description.to_string()).unwrap()
}

fn content(schema: Value) -> Value {
    json!({ "content": { "application/json": { "schema": schema } } })
}

/// An object whose fields are all required. A bare type name stands for its schema.
fn record(fields: Value) -> Value {
    let schema = |field: &Value| {
        if field.is_string() {
            json!({ "type": field })
        } else {
            field.clone()
        }
    };
    let fields = fields.as_object().unwrap();
    let properties: Map<String, Value> = fields
        .iter()
        .map(|(name, field)| (name.clone(), schema(field)))
        .collect();
    json!({ "type": "object", "required": fields.keys().collect::<Vec<_>>(), "properties": properties })
}

fn creates(sent: Value, returned: Value) -> Value {
    json!({ "requestBody": content(sent), "responses": { "201": content(returned), "422": {} } })
}

fn returns(schema: Value) -> Value {
    json!({ "responses": { "200": content(schema), "404": {} } })
}

/// The usual create, with a name in and an id out.
fn creates_named() -> Value {
    creates(
        record(json!({ "name": "string" })),
        record(json!({ "id": "string", "name": "string" })),
    )
}

struct Planned(Plan);

impl Planned {
    fn new(operations: Value) -> Self {
        Self::with(operations, json!({}))
    }

    fn with(operations: Value, settings: Value) -> Self {
        let settings: Settings = serde_json::from_value(settings).unwrap();
        Self(plan(&api(operations), &settings, &Options::default()))
    }

    fn endpoint(&self, key: &str) -> &Endpoint {
        let mut endpoints = self.0.groups.iter().flat_map(|group| &group.endpoints);
        endpoints
            .find(|endpoint| endpoint.operation == key)
            .unwrap()
    }

    fn case(&self, key: &str, name: &str) -> Option<&Case> {
        self.endpoint(key)
            .cases
            .iter()
            .find(|case| case.name == name)
    }

    fn names(&self, key: &str) -> Vec<&str> {
        self.endpoint(key)
            .cases
            .iter()
            .map(|case| case.name.as_str())
            .collect()
    }

    fn ignored(&self, key: &str) -> Option<&str> {
        self.case(key, "succeeds").unwrap().ignore.as_deref()
    }

    fn contract(&self, key: &str) -> &Value {
        &self
            .0
            .contract
            .iter()
            .find(|(known, _)| known == key)
            .unwrap()
            .1
    }

    /// The operation's module on one line.
    fn code(&self, key: &str) -> String {
        let group = super::Group {
            name: "test".into(),
            endpoints: vec![self.endpoint(key).clone()],
        };
        render::group(&group)
            .split_whitespace()
            .collect::<Vec<_>>()
            .join(" ")
            .replace(" .", ".")
    }

    #[track_caller]
    fn assert_code(&self, key: &str, parts: &[&str]) {
        let code = self.code(key);
        for part in parts {
            assert!(code.contains(part), "`{part}` is not in: {code}");
        }
    }
}
