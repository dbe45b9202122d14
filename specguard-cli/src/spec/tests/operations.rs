//! Operations, their parameters, bodies and responses.

use specguard_runtime::contract::{AuthScheme, Location, Style};

use super::*;
use crate::diff::{Snapshot, compare};

/// Each parameter as `location name required style explode`.
fn parameters(operation: &Operation) -> Vec<(Location, &str, bool, Style, bool)> {
    let all = operation.parameters.iter();
    all.map(|it| {
        (
            it.location,
            &*it.name,
            it.required,
            it.serialization.style,
            it.serialization.explode,
        )
    })
    .collect()
}

#[test]
fn swagger_and_openapi_describe_the_same_api() {
    let swagger = read(
        "2.0",
        "
basePath: /v1/
produces: [application/json]
securityDefinitions: {login: {type: basic}}
security: [{login: []}]
parameters: {Id: {in: path, name: id, type: integer, minimum: 1}}
definitions: {Pet: {required: [name], properties: {name: {type: string, x-nullable: true}}}}
paths:
  /pets/{id}:
    parameters: [{$ref: '#/parameters/Id'}]
    put:
      parameters:
        - {in: body, name: pet, required: true, schema: {$ref: '#/definitions/Pet'}}
        - {in: query, name: tags, type: array, items: {type: string}, collectionFormat: pipes}
      responses:
        200: {schema: {$ref: '#/definitions/Pet'}, headers: {ETag: {type: string}}}
    post:
      parameters: [{in: formData, name: photo, type: file, required: true}]",
    );
    let openapi = read("3.1.0", "
servers: [{url: 'https://{host}/{version}', variables: {host: {default: example.com}, version: {default: v1}}}]
security: [{login: []}]
components:
  securitySchemes: {login: {type: http, scheme: Basic}}
  requestBodies:
    Pet: {required: true, content: &pet {application/json: {schema: {required: [name], properties: {name: {type: [string, 'null']}}}}}}
paths:
  /pets/{id}:
    parameters: [{in: path, name: id, schema: {type: integer, minimum: 1}}]
    put:
      requestBody: {$ref: '#/components/requestBodies/Pet'}
      parameters: [{in: query, name: tags, style: pipeDelimited, schema: {type: array, items: {type: string}}}]
      responses:
        '200': {content: *pet, headers: {etag: {schema: {type: string}}}}
    post:
      requestBody:
        required: true
        content: {multipart/form-data: {schema: {required: [photo], properties: {photo: {contentMediaType: image/png}}}}}");
    assert_eq!(
        compare(&Snapshot::of(&swagger), &Snapshot::of(&openapi)),
        []
    );
    for api in [swagger, openapi] {
        assert_eq!(keys(&api), ["POST /pets/{id}", "PUT /pets/{id}"]);
        assert_eq!(api.services[0].base_path, "/v1");
        assert_eq!(api.services[0].schemes["login"], AuthScheme::Basic);
        assert!(api.operations[0].body.as_ref().unwrap().encoding["photo"].file);
        assert!(api.operations[1].needs_credentials() && api.warnings.is_empty());
    }
}

#[test]
fn openapi_32_has_more_methods_and_a_whole_query_string() {
    let api = read("3.2.0", "
paths:
  /a:
    query:
      parameters:
        - {in: querystring, name: q, content: {application/x-www-form-urlencoded: {schema: {required: [n], properties: {n: {}}}}}}
    additionalOperations: {PURGE: {}}");
    assert_eq!(keys(&api), ["PURGE /a", "QUERY /a"]);
    assert_eq!(
        parameters(&api.operations[1]),
        [(Location::Query, "n", true, Style::Form, true)]
    );
}

#[test]
fn parameters_keep_their_style_and_fill_the_path() {
    let api = read(
        "3.0.3",
        "
components: {securitySchemes: {key: {type: apiKey, in: header, name: X-Key}}}
paths:
  /f/{a}.{b}:move:
    parameters: [{in: query, name: q, required: true}, {in: path, name: gone}]
    get:
      parameters:
        - {in: path, name: a, style: matrix, explode: true}
        - {in: query, name: q, style: deepObject}
        - {in: Cookie, name: c, required: 'yes', content: {application/json: {schema: {}}}}
        - {in: header, name: x-key}
        - {in: header, name: Authorization}",
    );
    let expected = [
        (Location::Path, "a", true, Style::Matrix, true),
        (Location::Query, "q", false, Style::DeepObject, true),
        (Location::Cookie, "c", true, Style::Json, false),
        (Location::Path, "b", true, Style::Simple, false),
    ];
    assert_eq!(parameters(&api.operations[0]), expected);
    assert_eq!(api.warnings.len(), 2, "{:?}", warnings(&api));
}

#[test]
fn the_body_has_the_concrete_media_type_that_suits_tests() {
    for (content, expected) in [
        (
            "{text/xml: {schema: {}}, application/vnd.a+json: {schema: {}}}",
            "application/vnd.a+json",
        ),
        (
            "{application/json: {}, multipart/form-data: {schema: {}}}",
            "multipart/form-data",
        ),
        ("{'*/*': {schema: {type: object}}}", "application/json"),
        (
            "{'*/*': {schema: {type: string, format: binary}}}",
            "application/octet-stream",
        ),
        ("{text/*: {}}", "text/plain"),
    ] {
        let api = read(
            "3.0.3",
            &format!("paths: {{/a: {{post: {{requestBody: {{content: {content}}}}}}}}}"),
        );
        assert_eq!(
            api.operations[0].body.as_ref().unwrap().media_type,
            expected
        );
    }
}

#[test]
fn responses_are_found_by_status_range_or_default_and_keep_their_links() {
    let api = read(
        "3.0.3",
        "
paths:
  /a:
    post:
      responses:
        201:
          description: exact
          links:
            one: {operationId: read, parameters: {path.id: $response.body#/id}}
            two: {operationRef: '#/paths/~1a~1%7Bid%7D/get'}
        2xx: {description: range}
        default: {description: other}
  /a/{id}: {get: {operationId: read}}",
    );
    let response = |status| api.operations[0].response(status).unwrap();
    assert_eq!(
        [201, 204, 500].map(|status| &*response(status).description),
        ["exact", "range", "other"]
    );
    let links = &response(201).links;
    assert_eq!([&links[0].target, &links[1].target], ["GET /a/{id}"; 2]);
    assert_eq!(links[0].parameters["id"], "$response.body#/id");
}
