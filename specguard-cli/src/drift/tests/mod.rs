//! Runs made of exchanges, and the exact findings between them.

mod fields;
mod operations;
mod properties;
mod values;

use std::convert::Infallible;

use http::{HeaderMap, HeaderValue, StatusCode};
use serde_json::{Value, json};
use specguard_runtime::exchange::{Exchange, HttpRequest, HttpResponse};
use specguard_runtime::redact::Redactor;

use super::compare::{Scope, compare};
use super::{Baseline, Routes, Shapes};
use crate::report::stored;
use crate::spec::{self, Api, RouteMatcher};

/// `line` is such as `GET /pets/1`. A null stands for no body.
fn exchange(line: &str, sent: Value, status: u16, body: Value) -> Exchange {
    let (method, path) = line.split_once(' ').unwrap();
    let bytes = |body: Value| {
        if body.is_null() {
            Vec::new()
        } else {
            body.to_string().into_bytes()
        }
        .into()
    };
    let headers = HeaderMap::from_iter([(
        http::header::CONTENT_TYPE,
        HeaderValue::from_static("application/json"),
    )]);
    Exchange {
        operation: None,
        request: HttpRequest {
            method: method.parse().unwrap(),
            url: format!("http://api.test{path}"),
            headers: headers.clone(),
            body: bytes(sent),
        },
        response: HttpResponse {
            status: StatusCode::from_u16(status).unwrap(),
            headers,
            body: bytes(body),
            truncated: false,
        },
    }
}

fn get(path: &str, body: Value) -> Exchange {
    exchange(&format!("GET {path}"), Value::Null, 200, body)
}

/// The record with this id, and the fields of `fields`.
fn record(id: usize, mut fields: Value) -> Value {
    fields["id"] = json!(id);
    fields
}

/// One `GET /pets` with `size` distinct records.
fn list(size: usize, fields: impl Fn(usize) -> Value) -> Vec<Exchange> {
    vec![get(
        "/pets",
        (0..size).map(|id| record(id, fields(id))).collect(),
    )]
}

fn shapes(run: &[Exchange], api: Option<&Api>) -> Shapes {
    let routes = Routes {
        known: api.map(RouteMatcher::new).unwrap_or_default(),
        bases: Vec::new(),
    };
    let Ok(shapes) = Shapes::infer(
        || run.iter().map(Ok::<_, Infallible>),
        &routes,
        &Redactor::new(),
    );
    shapes
}

/// A description of `GET /pets` and `GET /pets/{id}`, whose records have this schema.
fn described(pet: Value) -> Api {
    let reply = |schema| json!({ "get": { "responses": { "200": { "description": "", "content": { "application/json": { "schema": schema } } } } } });
    let one = json!({ "$ref": "#/components/schemas/Pet" });
    let paths = json!({ "/pets": reply(json!({ "type": "array", "items": one })), "/pets/{id}": reply(one) });
    let document = json!({ "openapi": "3.1.0", "info": { "title": "", "version": "" }, "paths": paths, "components": { "schemas": { "Pet": pet } } });
    spec::from_text("pets.json", &document.to_string()).unwrap()
}

/// Each finding as `severity kind field`. On the way it checks, for every scenario, that the
/// baseline survives its file, that it fits its own run, and that accepting leaves no finding.
#[track_caller]
fn findings_in(
    api: Option<&Api>,
    scope: Scope,
    before: &[Exchange],
    now: &[Exchange],
) -> Vec<String> {
    let (before, now) = (shapes(before, api), shapes(now, api));
    let learnt = Baseline::of_shapes(&before, api, 1).unwrap();
    let mut baseline: Baseline = serde_json::from_str(&stored::to_text(&learnt)).unwrap();
    assert_eq!(baseline, learnt);
    let own = compare(&baseline, &before, api, scope, 1).changes;
    assert!(
        own.is_empty(),
        "a run departs from its own baseline: {own:#?}"
    );

    let comparison = compare(&baseline, &now, api, scope, 1);
    for change in &comparison.changes {
        change
            .edit
            .apply(&change.finding.endpoint, &mut baseline, &comparison.fresh);
    }
    let left = compare(&baseline, &now, api, scope, 1).changes;
    assert!(left.is_empty(), "accepting leaves {left:#?}");
    let findings = comparison.changes.iter().map(|change| &change.finding);
    findings
        .map(|finding| format!("{} {}", finding.severity(), finding.title()))
        .collect()
}

#[track_caller]
fn findings(before: &[Exchange], now: &[Exchange]) -> Vec<String> {
    findings_in(None, Scope::Whole, before, now)
}

/// The findings between two lists of 40 records.
#[track_caller]
fn between(before: impl Fn(usize) -> Value, now: impl Fn(usize) -> Value) -> Vec<String> {
    findings(&list(40, before), &list(40, now))
}

const NONE: [&str; 0] = [];
