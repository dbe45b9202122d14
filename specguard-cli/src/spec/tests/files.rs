//! Descriptions in several files, several descriptions, and ICD files.

use specguard_runtime::contract::Location;

use super::*;

#[test]
fn references_are_relative_to_their_own_file() {
    let folder = folder(&[
        (
            "api.yaml",
            "\u{feff}openapi: 3.0.3\r\npaths:\r\n  /a: {$ref: 'paths/a%20b.yaml'}\r\n",
        ),
        (
            "paths/a b.yaml",
            "post: {requestBody: {content: {application/json: {schema: {$ref: ../types/Pet.yaml}}}}}",
        ),
        (
            "types/Pet.yaml",
            "oneOf: [{$ref: Cat.json}, {type: string}]\ndiscriminator: {propertyName: is, mapping: {cat: '#/components/schemas/Cat'}}",
        ),
        (
            "types/Cat.json",
            r#"{"type": "object", "properties": {"friend": {"$ref": "Pet.yaml"}}}"#,
        ),
    ]);
    let api = load_paths(folder.path(), &["api.yaml"]).unwrap();
    assert_eq!(Vec::from_iter(api.schemas.keys()), ["Cat", "Pet"]);
    assert_eq!(api.warnings, []);
    assert!(admits(
        &api,
        Direction::Request,
        &json!({ "is": "cat", "friend": "Rex" })
    ));
    assert!(!admits(
        &api,
        Direction::Request,
        &json!({ "is": "cat", "friend": { "is": "dog" } })
    ));
}

#[test]
fn several_descriptions_become_services_with_schemas_of_their_own() {
    let text = |title: &str, kind: &str| {
        let post = "{post: {parameters: [{in: body, name: b, schema: {$ref: '#/definitions/T'}}]}}";
        format!(
            "swagger: '2.0'\ninfo: {{title: {title}}}\npaths: {{/a: {post}}}\ndefinitions: {{T: {{type: {kind}}}}}"
        )
    };
    let folder = folder(&[
        ("billing.yaml", &text("x", "string")),
        ("openapi.yaml", &text("Pet Shop", "integer")),
    ]);
    let api = load_paths(folder.path(), &["openapi.yaml", "billing.yaml"]).unwrap();
    assert_eq!(keys(&api), ["POST {billing}/a", "POST {pet_shop}/a"]);
    assert!(
        admits(&api, Direction::Request, &json!("a"))
            && !admits(&api, Direction::Request, &json!(1))
    );
    let twice = load_paths(folder.path(), &["billing.yaml", "billing.yaml"]);
    assert!(matches!(twice, Err(SpecError::SameName(_))));
}

#[test]
fn icd_files_form_one_service() {
    let fields = r#"{"properties": {"id": {"type": "integer"}, "q": {}}, "required": ["q"]}"#;
    let icd = |method: &str| {
        format!(
            r#"{{"method": "{method}", "path": "/a/:id", "request": {fields}, "response": {fields}}}"#
        )
    };
    let folder = folder(&[
        ("get.json", &icd("get")),
        ("more/put.json", &icd("PUT")),
        ("broken.json", "{"),
    ]);
    let whole = load_paths(folder.path(), &[""]).unwrap();
    assert!(matches!(&warnings(&whole)[..], [only] if only.contains("broken.json")));
    let listed = load_paths(folder.path(), &["get.json", "more/put.json"]).unwrap();
    for api in [whole, listed] {
        assert_eq!(keys(&api), ["GET /a/{id}", "PUT /a/{id}"]);
        let [get, put] = &api.operations[..] else {
            unreachable!()
        };
        assert_eq!(get.path_parameter("id").unwrap().schema["type"], "integer");
        assert_eq!(
            (get.parameters[1].location, get.parameters[1].required),
            (Location::Query, true)
        );
        assert!(get.body.is_none() && put.body.is_some());
        assert!(put.response(201).unwrap().json_schema().is_some());
    }
}
