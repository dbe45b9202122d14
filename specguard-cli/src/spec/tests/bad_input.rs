//! What cannot be read is named, and sinks nothing else.

use specguard_runtime::redact::escape_token;

use super::*;
use crate::diff::{Snapshot, compare};

#[test]
fn other_documents_are_called_what_they_are() {
    for (text, expected) in [
        ("\n<!DOCTYPE html><title>Sign in</title>", "login page"),
        ("", "it is empty"),
        (
            r#"{"message": "Not found"}"#,
            "no `openapi` or `swagger` key",
        ),
        ("asyncapi: 3.0.0", "AsyncAPI"),
        ("swaggerVersion: '1.2'", "convert it"),
        ("openapi: 3.1.0\npaths: {}", "describes no operation"),
        ("openapi: 3.1.0\npaths: a: b", "api.yaml:2:"),
    ] {
        let message = from_text("api.yaml", text).unwrap_err().to_string();
        assert!(message.contains(expected), "{message}");
    }
}

#[test]
fn each_fault_gets_a_warning_with_its_place() {
    let api = read("3.0.3", "
paths:
  /a: {get: 7, put: {parameters: [{in: nowhere, name: n}]}}
  /b: {$ref: '#/paths/~1b'}
  /c: {get: {responses: {ok: {}, 200: {content: {application/json: {schema: {$ref: '#/nothing', pattern: '('}}}}}}}");
    assert_eq!(keys(&api), ["PUT /a", "GET /c"]);
    let schema = "/paths/~1c/get/responses/200/content/application~1json/schema";
    let pointers: Vec<_> = api
        .warnings
        .iter()
        .map(|warning| &warning.pointer)
        .collect();
    let expected = [
        "/paths/~1a/get",
        "/paths/~1a/put/parameters/0",
        "/paths/~1b",
        "/paths/~1b",
        schema,
        schema,
        "/paths/~1c/get/responses/ok",
    ];
    assert_eq!(pointers, expected);
    assert!(
        api.warnings
            .iter()
            .all(|warning| warning.file == "api.yaml")
    );
}

/// A description that uses most of what the reader knows.
const RICH: &str = "
openapi: 3.1.0
servers: [{url: '/{v}', variables: {v: {default: v1}}}]
security: [{key: []}]
paths:
  /sound: {get: {}}
  /pets/{id}:
    parameters: [{in: path, name: id, style: label, schema: {type: integer, minimum: 1}, examples: {a: {value: 1}}}]
    post:
      operationId: post
      tags: [pets]
      parameters: [{in: formData, name: f, type: file}, {in: body, name: b, schema: {$ref: '#/components/schemas/Cat'}}]
      requestBody: {content: {multipart/form-data: {schema: {$ref: '#/components/schemas/Pet'}, encoding: {kind: {explode: true}}}}}
      responses:
        200:
          headers: {a: {schema: {enum: [1]}}}
          links: {a: {operationId: post, parameters: {id: x}}}
          content: {application/json: {schema: {items: {$ref: '#/components/schemas/Cat'}, nullable: true, maxItems: 2}}}
components:
  securitySchemes: {key: {type: oauth2, flows: {clientCredentials: {tokenUrl: /t}}}}
  schemas:
    Pet:
      properties: {kind: {type: string, pattern: a}, id: {readOnly: true}}
      required: [id]
      additionalProperties: false
      discriminator: {propertyName: kind, mapping: {cat: Cat}}
      oneOf: [{$ref: '#/components/schemas/Cat'}, {not: {const: 1}}]
    Cat:
      allOf: [{$ref: '#/components/schemas/Pet'}, {properties: {pal: {$ref: '#/components/schemas/Pet'}}}]
      dependencies: {pal: [id]}
      patternProperties: {x: {multipleOf: 2}}";

fn pointers(value: &Value, here: &str) -> Vec<String> {
    let children: Vec<_> = match value {
        Value::Object(members) => members
            .iter()
            .map(|(key, child)| (escape_token(key).into_owned(), child))
            .collect(),
        Value::Array(items) => items
            .iter()
            .enumerate()
            .map(|(index, child)| (index.to_string(), child))
            .collect(),
        _ => Vec::new(),
    };
    let below = children
        .into_iter()
        .flat_map(|(step, child)| pointers(child, &format!("{here}/{step}")));
    below.chain([here.to_owned()]).collect()
}

#[test]
fn no_damage_sinks_a_sound_operation_or_gives_a_schema_that_cannot_be_used() {
    let whole = crate::document::parse_any("api.yaml", RICH).unwrap().value;
    let mut places = pointers(&whole, "");
    places.retain(|place| {
        !matches!(&**place, "" | "/openapi" | "/paths") && !place.contains("sound")
    });
    let intact = Snapshot::of(&from_text("api.yaml", RICH).unwrap());
    let junk = [
        json!(null),
        json!(true),
        json!(false),
        json!(-1),
        json!(""),
        json!("{é"),
        json!([]),
        json!([[1]]),
        json!({}),
    ];
    for seed in 0..600 {
        let mut rng = fastrand::Rng::with_seed(seed);
        let mut document = whole.clone();
        for _ in 0..3 {
            let other = rng.choice(&places).unwrap();
            let replacement = match rng.u8(..4) {
                0 => whole.pointer(other).unwrap().clone(),
                1 => json!({ "$ref": format!("#{other}") }),
                _ => rng.choice(&junk).unwrap().clone(),
            };
            if let Some(victim) = document.pointer_mut(rng.choice(&places).unwrap()) {
                *victim = replacement;
            }
        }
        document["openapi"] = json!(rng.choice(["2.0", "3.0.3", "3.1.0"]));
        let api = from_text("api.json", &document.to_string()).unwrap();
        assert!(api.operation("GET /sound").is_some(), "seed {seed}");
        let bodies = api.operations.iter().flat_map(|operation| &operation.body);
        for schema in api.schemas.values().chain(bodies.map(|body| &body.schema)) {
            validator(&api, schema, Direction::Request);
        }
        let damaged = Snapshot::of(&api);
        assert_eq!(
            compare(&intact, &damaged).is_empty(),
            intact.signatures() == damaged.signatures(),
            "seed {seed}"
        );
    }
}
