//! Schemas mean the same in every dialect and spelling.

use super::*;

/// `schemas` admit all of `valid` and none of `invalid` in a request.
#[track_caller]
fn check(version: &str, schemas: &str, valid: Value, invalid: Value) {
    let api = with_schemas(version, schemas);
    for (values, expected) in [(valid, true), (invalid, false)] {
        for value in values.as_array().unwrap() {
            assert_eq!(
                admits(&api, Direction::Request, value),
                expected,
                "{value} in {schemas}"
            );
        }
    }
}

#[test]
fn every_spelling_of_nullable_admits_null() {
    for schema in [
        "{type: string, nullable: true}",
        "{type: string, x-nullable: true}",
        "{type: [string, 'null']}",
        "{type: [string, null]}",
        "{type: string, nullable: 'true', enum: [a]}",
        "{$ref: '#/components/schemas/S', nullable: true}",
        "{allOf: [{$ref: '#/components/schemas/S'}], nullable: true}",
        "{allOf: [{$ref: '#/components/schemas/S'}, {nullable: true}]}",
        "{oneOf: [{type: string}, {type: boolean}], nullable: true}",
    ] {
        let schemas = format!("{{T: {schema}, S: {{type: string}}}}");
        check("3.0.3", &schemas, json!(["a", null]), json!([1]));
        let api = with_schemas("3.0.3", &schemas);
        assert!(
            api.flatten(&(&api.schemas["T"]).into()).nullable,
            "{schema}"
        );
    }
}

#[test]
fn bounds_are_read_in_every_spelling() {
    for schema in [
        "{type: integer, minimum: 0, exclusiveMinimum: true, maximum: 9, exclusiveMaximum: false}",
        "{type: integer, exclusiveMinimum: 0, exclusiveMaximum: 10}",
        "{type: int, minimum: '1', maximum: '9.0'}",
        "{allOf: [{type: Long, minimum: 1, maximum: 99999999999999999999}, {maximum: 9}]}",
    ] {
        check(
            "3.0.3",
            &format!("{{T: {schema}}}"),
            json!([1, 9]),
            json!([0, 10, 1.5, "1"]),
        );
    }
}

#[test]
fn sloppy_keywords_are_read_as_meant() {
    let required = "{T: {properties: {a: {type: string, required: true}, b: {required: false}}}}";
    check(
        "3.0.3",
        required,
        json!([{ "a": "x" }]),
        json!([{ "b": 1 }]),
    );
    let choices = "{T: {type: string, enum: [NO, on, 1, 2020-01-01]}}";
    check(
        "3.0.3",
        choices,
        json!(["NO", "on", "1", "2020-01-01"]),
        json!([false, 1]),
    );
    check(
        "3.0.3",
        "{T: {type: array, enum: [a]}}",
        json!([["a"]]),
        json!([["b"]]),
    );
    check(
        "3.0.3",
        "{T: {pattern: '^(?!x)(?=.*1)'}}",
        json!(["a1"]),
        json!(["x1", "a"]),
    );
    check(
        "3.0.3",
        "{T: {pattern: '/^a$/'}}",
        json!(["a"]),
        json!(["/a/"]),
    );
}

#[test]
fn a_quoted_default_takes_its_stated_type() {
    let api = with_schemas("3.0.3", "{T: {type: integer, default: '10'}}");
    assert_eq!(api.schemas["T"]["default"], 10);
}

#[test]
fn keywords_beside_a_reference_count() {
    let schemas =
        "{T: {$ref: '#/components/schemas/a%20b~1c', maxLength: 1}, a b/c: {type: string}}";
    check("3.1.0", schemas, json!(["a"]), json!(["ab", 1]));
}

#[test]
fn anchors_and_ids_are_followed() {
    let schemas = "{T: {prefixItems: [{$ref: '#word'}, {$ref: 'https://example.com/n'}]}, \
        W: {$anchor: word, const: w}, N: {$id: 'https://example.com/n', type: number}}";
    check(
        "3.1.0",
        schemas,
        json!([["w", 1]]),
        json!([["x", 1], ["w", "w"]]),
    );
}

#[test]
fn a_discriminator_picks_the_branch() {
    let schemas = "
    T:
      properties: {kind: {type: string}}
      oneOf: [{$ref: '#/components/schemas/Cat'}, {$ref: '#/components/schemas/Dog'}]
      discriminator: {propertyName: kind, mapping: {cat: Cat, dog: '#/components/schemas/Dog'}}
    Cat: {allOf: [{$ref: '#/components/schemas/T'}, {required: [lives]}]}
    Dog: {allOf: [{$ref: '#/components/schemas/T'}, {required: [bark]}]}";
    let valid = json!([{ "kind": "cat", "lives": 9, "bark": 1 }, { "kind": "dog", "bark": 1 }]);
    check(
        "3.0.3",
        schemas,
        valid,
        json!([{ "kind": "cat", "bark": 1 }, { "lives": 9 }]),
    );
}

#[test]
fn a_closed_base_admits_what_extends_it() {
    let schemas = "{T: {allOf: [{$ref: '#/components/schemas/B'}, {properties: {b: {}}}]}, \
        B: {properties: {a: {}}, additionalProperties: false}}";
    check(
        "3.0.3",
        schemas,
        json!([{ "a": 1, "b": 2 }]),
        json!([{ "c": 3 }]),
    );
}

#[test]
fn a_field_is_required_only_where_it_travels() {
    let api = with_schemas(
        "3.0.3",
        "{T: {allOf: [{$ref: '#/components/schemas/Needs'}, {properties: {id: {readOnly: true}, pin: {writeOnly: true}}}]}, \
        Needs: {required: [id, pin]}}",
    );
    for (direction, enough, lacking) in [
        (Direction::Request, "pin", "id"),
        (Direction::Response, "id", "pin"),
    ] {
        assert!(admits(&api, direction, &json!({ enough: 1 })));
        assert!(!admits(&api, direction, &json!({ lacking: 1 })));
    }
}

#[test]
fn cycles_end() {
    let tree = "{T: {type: object, properties: {next: {$ref: '#/components/schemas/T'}}}}";
    check(
        "3.0.3",
        tree,
        json!([{ "next": { "next": {} } }]),
        json!([{ "next": { "next": 1 } }]),
    );
    let empty = "{T: {type: string, allOf: [{$ref: '#/components/schemas/U'}]}, U: {$ref: '#/components/schemas/T'}}";
    check("3.0.3", empty, json!(["a"]), json!([1]));
    let refined = "{T: {required: [id], properties: {next: {$ref: '#/components/schemas/T', properties: {id: {readOnly: true}}}}}}";
    check(
        "3.1.0",
        refined,
        json!([{ "id": 1, "next": {} }]),
        json!([{}]),
    );
}
