mod bad_input;
mod files;
mod operations;
mod schemas;
mod urls;

use std::path::Path;

use serde_json::{Value, json};

use super::*;

/// Reads an OpenAPI document of this version whose other keys are `rest`, in YAML.
#[track_caller]
fn read(version: &str, rest: &str) -> Api {
    let key = if version == "2.0" {
        "swagger"
    } else {
        "openapi"
    };
    from_text("api.yaml", &format!("{key}: '{version}'\n{rest}")).unwrap()
}

/// A description whose one operation takes the schema `T`, among these `schemas`.
fn with_schemas(version: &str, schemas: &str) -> Api {
    let body = "{content: {application/json: {schema: {$ref: '#/components/schemas/T'}}}}";
    read(
        version,
        &format!(
            "paths: {{/a: {{post: {{requestBody: {body}}}}}}}\ncomponents:\n  schemas: {schemas}"
        ),
    )
}

/// The validator for `schema` as `direction` sees it.
fn validator(api: &Api, schema: &Value, direction: Direction) -> jsonschema::Validator {
    let viewed = view(schema, direction, api);
    let shared = json!(Views::new(api, direction).reached_from([&viewed]));
    jsonschema::draft202012::new(&json!({ "allOf": [viewed], "$defs": shared })).unwrap()
}

/// Whether the body of the first operation may be `value`.
fn admits(api: &Api, direction: Direction, value: &Value) -> bool {
    let body = api.operations[0].body.as_ref().unwrap();
    validator(api, &body.schema, direction).is_valid(value)
}

fn keys(api: &Api) -> Vec<String> {
    api.operations.iter().map(Operation::key).collect()
}

fn warnings(api: &Api) -> Vec<String> {
    api.warnings.iter().map(Warning::to_string).collect()
}

/// A temporary folder with these files.
fn folder(files: &[(&str, &str)]) -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    for (name, text) in files {
        crate::files::write_atomically(&folder.path().join(name), text).unwrap();
    }
    folder
}

fn load_paths(folder: &Path, names: &[&str]) -> Result<Api, SpecError> {
    let sources: Vec<_> = names
        .iter()
        .map(|name| folder.join(name).display().to_string())
        .collect();
    load(&sources, &LoadOptions::default())
}
