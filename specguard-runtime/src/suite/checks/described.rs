//! Checks a response against its description: headers, media type and body.

use std::sync::Arc;

use serde_json::Value;

use super::schema;
use crate::contract::{HeaderContract, ResponseContract};
use crate::exchange::{essence, is_json, is_stream, media_type};
use crate::suite::problem::Problem;
use crate::suite::session::Session;
use crate::suite::wire::{Answer, Ending};

/// What the description says of this status.
pub fn response(answer: &Answer) -> Option<&ResponseContract> {
    let (responses, status) = (
        &answer.request.operation.contract.responses,
        answer.status(),
    );
    // Beside a documented success, `default` describes errors.
    let is_default_for_errors = || responses.keys().any(|status| status.starts_with('2'));
    (responses.get(&status.to_string()))
        .or_else(|| responses.get(&format!("{}XX", status / 100)))
        .or_else(|| {
            responses
                .get("default")
                .filter(|_| status >= 400 || !is_default_for_errors())
        })
}

/// Each way in which `answer` departs from the description, or why that cannot be told.
pub fn check(session: &Session, answer: &Arc<Answer>) -> Result<Vec<Problem>, Problem> {
    let Some(response) = response(answer) else {
        return Ok(Vec::new());
    };
    let mut problems = Vec::new();
    for (name, header) in &response.headers {
        problems.extend(check_header(session, answer, name, header)?);
    }
    problems.extend(check_body(session, answer, response).unwrap_or_else(|problem| vec![problem]));
    Ok(problems)
}

fn check_header(
    session: &Session,
    answer: &Arc<Answer>,
    name: &str,
    header: &HeaderContract,
) -> Result<Option<Problem>, Problem> {
    let mismatch =
        |seen, what| Problem::mismatch(answer, &format!("header:{name}"), "header", seen, what);
    let Some(text) = answer.header(name) else {
        return Ok(header
            .required
            .then(|| mismatch("absent", "a required header missing")));
    };
    // A header is text, and fits if any reading of that text does.
    let typed = |text: &str| serde_json::from_str(text).unwrap_or_else(|_| Value::from(text));
    let items = || text.split(',').map(str::trim);
    let readings = [
        Value::from(text.as_str()),
        typed(&text),
        items().collect(),
        items().map(typed).collect(),
    ];
    let validator = session.validators.get(&session.catalog, &header.schema)?;
    if readings.iter().any(|value| validator.is_valid(value)) {
        return Ok(None);
    }
    Ok(Some(
        mismatch("invalid", "a value that does not fit its schema")
            .note("expected", header.schema.to_string())
            .note("found", session.redactor().header(name, &text)),
    ))
}

fn check_body(
    session: &Session,
    answer: &Arc<Answer>,
    response: &ResponseContract,
) -> Result<Vec<Problem>, Problem> {
    let is_bodiless =
        answer.request.operation.method == "HEAD" || matches!(answer.status(), 204 | 205 | 304);
    if response.content.is_empty() || is_bodiless {
        return Ok(Vec::new());
    }
    if answer.response.body.is_empty() && answer.ending == Ending::Complete {
        let wants_json =
            |(name, schema): (&String, _)| is_json(name) && !is_stream(name) && constrains(schema);
        if response.content.iter().all(wants_json) {
            answer.document()?;
        }
        return Ok(Vec::new());
    }
    let actual = media_type(&answer.response.headers).unwrap_or_default();
    let fits = response
        .content
        .iter()
        .filter_map(|(name, schema)| Some((closeness(name, &actual, answer)?, schema)));
    let Some((_, schema)) = fits.max_by_key(|(closeness, _)| *closeness) else {
        let seen = if actual.is_empty() { "absent" } else { &actual };
        let documented = Vec::from_iter(response.content.keys().map(String::as_str));
        let problem = Problem::mismatch(
            answer,
            "",
            "media_type",
            seen,
            &format!("the media type {seen}"),
        );
        return Err(problem.note("expected", documented.join(" or ")));
    };
    if !is_json(&actual)
        || is_stream(&actual)
        || answer.ending == Ending::Stream
        || !constrains(schema)
    {
        return Ok(Vec::new());
    }
    schema::check(session, answer, schema)
}

/// Whether `schema` says anything of a JSON document. One for a file does not.
fn constrains(schema: &Value) -> bool {
    let is_open = *schema == true
        || schema
            .as_object()
            .is_some_and(|keywords| keywords.is_empty());
    !is_open && schema["format"] != "binary"
}

/// How well a documented media type or range covers the actual one, if it does at all.
fn closeness(documented: &str, actual: &str, answer: &Answer) -> Option<u8> {
    if documented == actual {
        return Some(5);
    }
    let documented = essence(documented);
    match documented.split_once('*') {
        None if documented == actual => Some(4),
        // Frameworks send errors as `application/problem+json` whatever the operation produces.
        None => (answer.status() >= 400 && is_json(&documented) && is_json(actual)).then_some(3),
        Some(("", _)) => Some(1),
        Some((start, end)) => {
            let ends_alike = actual.ends_with(end) || (is_json(&documented) && is_json(actual));
            (actual.starts_with(start) && ends_alike).then_some(2)
        }
    }
}
