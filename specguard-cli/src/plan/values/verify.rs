//! Checks planned values against their schemas, so that no test rests on the planner being right.

use std::collections::{BTreeSet, HashMap};
use std::sync::{Arc, Mutex, OnceLock};

use jsonschema::error::ValidationErrorKind;
use jsonschema::{ValidationError, Validator};
use serde_json::{Value, json};

use super::draft::Draft;
use crate::spec::{Api, Direction, Node, Views, view};

/// A broken rule: where, and its keyword.
pub type Violation = (String, String);

/// Compiles each distinct request schema once.
pub struct Verifier<'a> {
    api: &'a Api,
    shared: Views<'a>,
    compiled: Mutex<HashMap<String, Arc<OnceLock<Check>>>>,
}

/// One compiled schema. One that does not compile objects to nothing.
#[derive(Clone)]
pub struct Check(Option<Arc<Validator>>);

impl<'a> Verifier<'a> {
    pub fn new(api: &'a Api) -> Self {
        Self {
            api,
            shared: Views::new(api, Direction::Request),
            compiled: Mutex::default(),
        }
    }

    pub fn check(&self, node: &Node) -> Check {
        let members = node
            .0
            .iter()
            .map(|schema| view(schema, Direction::Request, self.api));
        let mut schema = json!({ "allOf": members.chain([json!(true)]).collect::<Vec<_>>() });
        let key = schema.to_string();
        let cell = Arc::clone(
            self.compiled
                .lock()
                .expect("no panic under the lock")
                .entry(key)
                .or_default(),
        );
        let compile = || {
            let needed = self.shared.reached_from([&schema]).into_iter();
            schema["$defs"] = needed
                .map(|(name, shared)| (name, shared.clone()))
                .collect();
            let validator = jsonschema::draft202012::options()
                .should_validate_formats(true)
                .build(&schema);
            Check(validator.ok().map(Arc::new))
        };
        cell.get_or_init(compile).clone()
    }
}

impl Check {
    /// Whether every sample of `draft` fits.
    pub fn admits(&self, draft: &Draft) -> bool {
        let seeds = if matches!(draft, Draft::Literal(_)) {
            1
        } else {
            4
        };
        let fits = |validator: &Arc<Validator>| {
            (0..seeds).all(|seed| validator.is_valid(&draft.sample(seed)))
        };
        self.0.as_ref().is_none_or(fits)
    }

    pub fn violations(&self, value: &Value) -> BTreeSet<Violation> {
        let errors = self
            .0
            .iter()
            .flat_map(|validator| validator.iter_errors(value));
        errors.flat_map(|error| root_causes(&error)).collect()
    }
}

/// What `error` comes down to. For alternatives, that is what the nearest branch objects to.
fn root_causes(error: &ValidationError) -> Vec<Violation> {
    let here = error.instance_path().as_str();
    match error.kind() {
        ValidationErrorKind::AnyOf { context } | ValidationErrorKind::OneOfNotValid { context } => {
            let branches = context
                .iter()
                .map(|errors| errors.iter().flat_map(root_causes).collect::<Vec<_>>());
            let wrong_type =
                |causes: &[Violation]| causes.iter().any(|(at, rule)| at == here && rule == "type");
            branches
                .min_by_key(|causes| (wrong_type(causes), causes.len()))
                .unwrap_or_default()
        }
        ValidationErrorKind::Required { property } => {
            vec![(
                super::child_pointer(here, property.as_str().unwrap_or_default()),
                "required".to_owned(),
            )]
        }
        kind => vec![(here.to_owned(), kind.keyword().to_owned())],
    }
}
