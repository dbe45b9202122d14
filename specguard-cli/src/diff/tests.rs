use serde_json::{Value, json};

use super::*;
use crate::spec;

fn snapshot(paths: Value, schemas: Value) -> Snapshot {
    let schemes = json!({
        "token": { "type": "http", "scheme": "bearer" },
        "jwt": { "type": "http", "scheme": "bearer" },
        "key": { "type": "apiKey", "in": "header", "name": "X-Key" },
    });
    let components = json!({ "schemas": schemas, "securitySchemes": schemes });
    let text = json!({ "openapi": "3.1.0", "paths": paths, "components": components });
    Snapshot::of(&spec::from_text("api.json", &text.to_string()).unwrap())
}

fn operation(operation: Value) -> Snapshot {
    snapshot(json!({ "/pets": { "post": operation } }), json!({}))
}

/// An operation that takes and returns `schema`.
fn echo(schema: &Value, shared: Value) -> Snapshot {
    let body = json!({ "content": { "application/json": { "schema": schema } } });
    snapshot(
        json!({ "/pets": { "post": { "requestBody": body, "responses": { "200": body } } } }),
        shared,
    )
}

/// Also checks that the signatures differ just when there are findings.
#[track_caller]
fn check(old: &Snapshot, new: &Snapshot, expected: &[&str]) {
    let findings = compare(old, new);
    let lines: Vec<_> = findings
        .iter()
        .map(|it| format!("{} {}", it.severity(), it.title()))
        .collect();
    assert_eq!(lines, expected, "{findings:#?}");
    assert_eq!(old.signatures() == new.signatures(), expected.is_empty());
}

#[test]
fn one_edit_weighs_differently_in_each_direction() {
    let object = |required: &[&str]| json!({ "type": "object", "properties": { "a": {} }, "required": required });
    let text = |rules: Value| json!({ "allOf": [{ "type": "string" }, rules] });
    let (empty, string) = (json!({ "type": "object" }), text(json!({})));
    #[rustfmt::skip]
    let edits = [
        (empty.clone(), object(&["a"]), ["breaking request_field_required a", "info field_added a"]),
        (empty.clone(), object(&[]), ["info request_field_added a", "info field_added a"]),
        (object(&["a"]), empty.clone(), ["warning request_field_removed a", "breaking field_removed a"]),
        (object(&[]), empty, ["warning request_field_removed a", "info field_removed a"]),
        (object(&["a"]), object(&[]), ["info request_field_optional a", "breaking field_no_longer_required a"]),
        (object(&[]), object(&["a"]), ["breaking request_field_required a", "info response_narrowed a"]),
        (string.clone(), json!({ "type": "integer" }), ["breaking request_type_changed", "breaking type_changed"]),
        (string.clone(), json!({ "type": ["string", "integer"] }), ["info request_loosened", "warning type_widened"]),
        (string.clone(), json!({ "type": ["string", "null"] }), ["info request_loosened", "warning field_became_nullable"]),
        (json!({ "type": ["string", "null"] }), string.clone(), ["breaking request_type_changed", "info response_narrowed"]),
        (json!({ "type": "integer" }), json!({ "type": "number" }), ["info request_loosened", "warning type_widened"]),
        (json!({}), string.clone(), ["breaking request_type_changed", "info response_narrowed"]),
        (json!({ "enum": [1, 2] }), json!({ "const": 1 }), ["breaking request_enum_removed", "breaking enum_removed"]),
        (json!({ "const": 1 }), json!({ "enum": [1, 2] }), ["info request_enum_added", "warning enum_added"]),
        (string, text(json!({ "maxLength": 5 })), ["breaking request_narrowed", "info response_narrowed"]),
        (json!({ "maxLength": 5 }), json!({ "maxLength": 9 }), ["info request_loosened", "warning response_loosened"]),
        (json!({ "minimum": 0 }), json!({ "exclusiveMinimum": 0 }), ["breaking request_narrowed", "info response_narrowed"]),
        (json!({ "pattern": "a" }), json!({ "pattern": "b" }), ["warning request_rule_changed", "warning response_loosened"]),
        (text(json!({ "format": "date" })), text(json!({ "format": "uuid" })), ["breaking request_encoding_changed", "breaking format_changed"]),
        (json!({ "not": { "const": 1 } }), json!({ "not": { "const": 2 } }), ["warning request_rule_changed", "warning response_loosened"]),
        (json!({ "items": object(&[]) }), json!({ "items": object(&["a"]) }), ["breaking request_field_required [].a", "info response_narrowed [].a"]),
    ];
    for (old, new, expected) in edits {
        check(&echo(&old, json!({})), &echo(&new, json!({})), &expected);
    }
}

#[test]
fn a_field_counts_only_where_it_travels() {
    let with = |field: Value| {
        echo(
            &json!({ "properties": { "a": field }, "required": ["a"] }),
            json!({}),
        )
    };
    let without = echo(&json!({ "type": "object" }), json!({}));
    check(
        &without,
        &with(json!({ "readOnly": true })),
        &["info field_added a"],
    );
    check(
        &with(json!({ "writeOnly": true })),
        &without,
        &["warning request_field_removed a"],
    );
}

#[test]
fn another_spelling_is_no_change() {
    let node = json!({ "$ref": "#/components/schemas/Node" });
    let list = |next: &Value| json!({ "properties": { "next": next } });
    let shared = json!({ "Node": list(&node) });
    #[rustfmt::skip]
    let spellings = [
        (node.clone(), list(&list(&node))),
        (json!({ "enum": ["a", "b"] }), json!({ "oneOf": [{ "const": "b" }, { "const": "a", "title": "A" }] })),
        (json!({ "type": ["string", "integer", "null"] }), json!({ "anyOf": [{ "type": "null" }, { "type": "integer" }, { "type": "string" }] })),
        (json!({ "type": "integer", "minimum": 1 }), json!({ "type": "integer", "exclusiveMinimum": 0 })),
        (json!({ "type": "object" }), json!({ "type": "object", "additionalProperties": true })),
    ];
    for (old, new) in spellings {
        check(
            &echo(&old, shared.clone()),
            &echo(&new, shared.clone()),
            &[],
        );
    }
}

#[test]
fn the_branches_of_a_union_are_matched_by_their_tags() {
    let pet = |kind: &str, field: &str| json!({ "properties": { "kind": { "const": kind }, field: {} }, "required": [field] });
    let union = |branches: &[Value]| echo(&json!({ "oneOf": branches }), json!({}));
    let old = union(&[pet("cat", "lives"), pet("dog", "bark")]);
    let renamed = [
        "warning request_field_removed bark",
        "breaking request_field_required voice",
        "breaking field_removed bark",
        "info field_added voice",
    ];
    check(
        &old,
        &union(&[pet("dog", "voice"), pet("cat", "lives")]),
        &renamed,
    );
    check(
        &old,
        &union(&[pet("cat", "lives")]),
        &["breaking request_type_changed", "info response_narrowed"],
    );
}

#[test]
fn a_shared_schema_is_reported_at_each_use_and_a_cycle_once() {
    let named = |name: &str| json!({ "$ref": format!("#/components/schemas/{name}") });
    let with = |zip: &str| {
        let fields =
            json!({ "home": named("Address"), "work": named("Address"), "boss": named("User") });
        let zip = json!({ "type": zip, "readOnly": true });
        echo(
            &named("User"),
            json!({ "User": { "properties": fields }, "Address": { "properties": { "zip": zip } } }),
        )
    };
    check(
        &with("string"),
        &with("integer"),
        &[
            "breaking type_changed home.zip",
            "breaking type_changed work.zip",
        ],
    );
}

#[test]
fn operations_change_in_their_parameters_credentials_and_responses() {
    let list = |explode: bool| json!({ "parameters": [{ "in": "query", "name": "a", "explode": explode, "schema": { "type": "array" } }] });
    let header =
        |name: &str| json!({ "parameters": [{ "in": "header", "name": name, "required": true }] });
    let secured = |ways: Value| json!({ "security": ways });
    let takes = |content: Value| json!({ "requestBody": { "content": content } });
    let answers = |responses: Value| json!({ "responses": responses });
    #[rustfmt::skip]
    let edits: [(_, _, &[_]); 13] = [
        (json!({}), header("X-A"), &["breaking request_field_required header x-a"]),
        (header("x-a"), header("X-A"), &[]),
        (list(true), list(false), &["breaking request_encoding_changed query a"]),
        (json!({}), secured(json!([{ "token": [] }])), &["breaking credentials_refused"]),
        (secured(json!([{ "jwt": [] }])), secured(json!([{ "token": [] }])), &[]),
        (secured(json!([{ "jwt": [], "key": [] }])), secured(json!([{ "key": [] }])), &["info credentials_accepted"]),
        (takes(json!({ "application/json": {}, "text/xml": {} })), takes(json!({ "application/json": {} })), &["breaking request_encoding_changed body"]),
        (answers(json!({ "200": {} })), answers(json!({ "201": {} })), &["breaking status_changed"]),
        (answers(json!({ "2XX": {} })), answers(json!({ "201": {} })), &["info status_added"]),
        (answers(json!({ "200": {}, "404": {} })), answers(json!({ "200": {}, "409": {} })), &["info status_removed", "info status_added"]),
        (answers(json!({ "200": { "content": { "text/csv": {} } } })), answers(json!({ "200": {} })), &["breaking media_type_changed"]),
        (answers(json!({ "200": { "headers": { "ETag": { "required": true } } } })), answers(json!({ "200": {} })), &["breaking header_removed header etag"]),
        (json!({ "summary": "Old", "tags": ["a"] }), json!({ "summary": "New", "operationId": "b" }), &[]),
    ];
    for (old, new, expected) in edits {
        check(&operation(old), &operation(new), expected);
    }
}

#[test]
fn a_path_is_known_by_its_urls() {
    let at = |path: &str| snapshot(json!({ path: { "get": {} } }), json!({}));
    check(
        &at("/a/{id}"),
        &at("/a/{key}"),
        &["info path_parameter_renamed"],
    );
    check(
        &at("/a/{id}"),
        &at("/b/{id}"),
        &["breaking operation_removed", "info operation_added"],
    );
}

#[test]
fn a_damaged_snapshot_names_its_line() {
    let text = operation(json!({})).to_text() + "<<<<<<< HEAD\n";
    let message = Snapshot::parse(SNAPSHOT_FILE, &text)
        .unwrap_err()
        .to_string();
    assert!(message.contains("api.jsonl:3"), "{message}");
    assert!(Snapshot::parse(SNAPSHOT_FILE, "[\"version\",2]").is_err());
}

/// One random schema in two spellings. The second may refer to `shared`.
fn twins(rng: &mut fastrand::Rng, depth: u32, shared: &mut Value) -> (Value, Value) {
    let (plain, mut other) = match rng.u32(..if depth < 3 { 6 } else { 2 }) {
        0 => {
            let schema = json!({ "type": "string", "maxLength": rng.u32(1..4) });
            (schema.clone(), schema)
        }
        1 => (
            json!({ "enum": [1, 2, 3] }),
            json!({ "type": "integer", "enum": [3, 1, 2] }),
        ),
        2 => {
            let (plain, other) = twins(rng, depth + 1, shared);
            (
                json!({ "items": plain }),
                json!({ "type": "array", "items": other }),
            )
        }
        3 => {
            let (a, b) = (twins(rng, depth + 1, shared), twins(rng, depth + 1, shared));
            (
                json!({ "anyOf": [a.0, b.0] }),
                json!({ "oneOf": [b.1, a.1] }),
            )
        }
        _ => {
            let (a, b) = (twins(rng, depth + 1, shared), twins(rng, depth + 1, shared));
            let members = json!([{ "properties": { "b": b.1 } }, { "properties": { "a": a.1 }, "required": ["a"] }]);
            (
                json!({ "properties": { "a": a.0, "b": b.0 }, "required": ["a"] }),
                json!({ "allOf": members }),
            )
        }
    };
    other["description"] = rng.u32(..).to_string().into();
    if rng.bool() {
        let name = format!("S{}", rng.u64(..));
        shared[&name] = other;
        other = json!({ "$ref": format!("#/components/schemas/{name}") });
    }
    (plain, other)
}

#[test]
fn random_schemas_differ_just_when_their_meaning_does() {
    let mut previous = operation(json!({}));
    for seed in 0..200 {
        let mut shared = json!({});
        let (plain, other) = twins(&mut fastrand::Rng::with_seed(seed), 0, &mut shared);
        let (plain, other) = (echo(&plain, json!({})), echo(&other, shared));
        check(&plain, &other, &[]);
        let saved = other.to_text().replace('\n', "\r\n");
        assert_eq!(Snapshot::parse(SNAPSHOT_FILE, &saved).unwrap(), other);
        let is_same = previous.signatures() == plain.signatures();
        assert_eq!(
            compare(&previous, &other).is_empty(),
            is_same,
            "seed {seed}"
        );
        previous = plain;
    }
}
