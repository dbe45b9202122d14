//! Checks a body against a schema of the contract.

use std::collections::{BTreeSet, HashMap};
use std::sync::{Arc, Mutex, OnceLock};

use jsonschema::error::ValidationErrorKind as Kind;
use jsonschema::{Draft, ValidationError, Validator};
use serde_json::{Value, json};

use super::type_name;
use crate::redact::{Redactor, escape_token};
use crate::suite::catalog::{Catalog, damaged};
use crate::suite::input::text;
use crate::suite::lock;
use crate::suite::problem::Problem;
use crate::suite::session::Session;
use crate::suite::wire::Answer;

const SHARED: &str = "#/$defs/";
/// One can take megabytes, and the tests that need it run close together.
const MAX_VALIDATORS: usize = 32;

type Compiled = OnceLock<Result<Arc<Validator>, Problem>>;

/// The schemas that have been compiled lately, by their text.
#[derive(Default)]
pub struct Validators(Mutex<HashMap<String, Arc<Compiled>>>);

impl Validators {
    pub fn get(&self, catalog: &Catalog, schema: &Value) -> Result<Arc<Validator>, Problem> {
        let (key, mut slots) = (schema.to_string(), lock(&self.0));
        if slots.len() >= MAX_VALIDATORS && !slots.contains_key(&key) {
            slots.clear();
        }
        let slot = Arc::clone(slots.entry(key).or_default());
        drop(slots);
        slot.get_or_init(|| compile(catalog, schema)).clone()
    }
}

/// Compiles `schema` with just the shared schemas that it leads to. Those get numbers, so that no
/// name needs escaping.
fn compile(catalog: &Catalog, schema: &Value) -> Result<Arc<Validator>, Problem> {
    let mut references = Vec::new();
    let mut root = schema.clone();
    renumber(&mut root, &mut references);
    let mut definitions = serde_json::Map::new();
    while let Some(reference) = references.get(definitions.len()) {
        let mut definition = catalog.get(reference)?.ok_or_else(|| damaged(reference))?;
        renumber(&mut definition, &mut references);
        definitions.insert(definitions.len().to_string(), definition);
    }
    let options = jsonschema::options()
        .with_draft(Draft::Draft202012)
        .should_validate_formats(true);
    let validator = options
        .offline()
        .build(&json!({"allOf": [root], "$defs": definitions}));
    validator
        .map(Arc::new)
        .map_err(|error| Problem::blocked(format!("a response schema cannot be used: {error}")))
}

fn renumber(schema: &mut Value, references: &mut Vec<String>) {
    match schema {
        Value::Array(items) => items.iter_mut().for_each(|item| renumber(item, references)),
        Value::Object(keywords) => {
            for (keyword, value) in keywords {
                match value {
                    Value::String(target) if keyword == "$ref" && target.starts_with(SHARED) => {
                        let known = references.iter().position(|known| known == target);
                        let number = known.unwrap_or(references.len());
                        let name = std::mem::replace(target, format!("{SHARED}{number}"));
                        references.extend(known.is_none().then_some(name));
                    }
                    _ => renumber(value, references),
                }
            }
        }
        _ => {}
    }
}

/// One problem for each different way in which the body breaks `schema`.
pub fn check(
    session: &Session,
    answer: &Arc<Answer>,
    schema: &Value,
) -> Result<Vec<Problem>, Problem> {
    let validator = session.validators.get(&session.catalog, schema);
    let (validator, document) = (
        validator.map_err(|problem| problem.answered(answer))?,
        answer.document()?,
    );
    if validator.is_valid(document) {
        return Ok(Vec::new());
    }
    let mut findings = Findings {
        answer,
        redactor: session.redactor(),
        seen: BTreeSet::new(),
        problems: Vec::new(),
    };
    validator
        .iter_errors(document)
        .for_each(|error| findings.add(&error));
    Ok(findings.problems)
}

struct Findings<'a> {
    answer: &'a Arc<Answer>,
    redactor: Redactor,
    seen: BTreeSet<(String, String, &'static str)>,
    problems: Vec<Problem>,
}

impl Findings<'_> {
    fn add(&mut self, error: &ValidationError) {
        if let Some(branch) = intended_branch(error) {
            return branch.iter().for_each(|error| self.add(error));
        }
        let (place, rule) = (error.instance_path().as_str(), error.kind().keyword());
        let mut pointer = without_data(error);
        let (seen, what) = match error.kind() {
            Kind::Required { property } => {
                pointer = format!("{pointer}/{}", escape_token(&text(property)));
                ("absent", "a required field missing".to_owned())
            }
            Kind::Type { .. } => {
                let seen = type_name(error.instance());
                (seen, format!("the wrong type, {seen},"))
            }
            _ => (
                type_name(error.instance()),
                format!("a value that breaks `{rule}`"),
            ),
        };
        if self.seen.insert((pointer.clone(), rule.to_owned(), seen)) {
            let what = what
                .strip_suffix(',')
                .filter(|_| pointer.is_empty())
                .unwrap_or(&what);
            let mut problem = Problem::mismatch(self.answer, &pointer, rule, seen, what);
            problem.breaks_schema = true;
            if !place.is_empty() {
                problem = problem.note("at", place);
            }
            problem = problem.note("reason", error.masked_with("the value").to_string());
            if seen != "absent" {
                problem = problem.note(
                    "found",
                    self.redactor.json_at(place, error.instance()).to_string(),
                );
            }
            self.problems.push(problem);
        }
    }
}

/// The errors of the only alternative that has the value's type, such as the half of a nullable
/// object that is not `null`. They say much more than "none of these fits".
fn intended_branch<'a>(error: &'a ValidationError) -> Option<&'a [ValidationError<'static>]> {
    let (Kind::AnyOf { context } | Kind::OneOfNotValid { context }) = error.kind() else {
        return None;
    };
    let is_other_type = |inner: &ValidationError| {
        matches!(inner.kind(), Kind::Type { .. }) && inner.instance_path() == error.instance_path()
    };
    let mut candidates = context
        .iter()
        .filter(|branch| !branch.iter().any(is_other_type));
    let only = candidates.next().filter(|branch| !branch.is_empty());
    only.filter(|_| candidates.next().is_none())
        .map(Vec::as_slice)
}

/// The place of `error` with `*` for each array index and map key.
fn without_data(error: &ValidationError) -> String {
    let route = format!("{}/", error.evaluation_path());
    let is_declared = |token: &str| route.contains(&format!("/properties/{token}/"));
    let tokens = error.instance_path().as_str().split('/').skip(1);
    tokens
        .flat_map(|token| ["/", if is_declared(token) { token } else { "*" }])
        .collect()
}
