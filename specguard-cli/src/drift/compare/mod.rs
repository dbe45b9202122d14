//! Compares what a run saw with the baseline.

mod fields;
mod numbers;
mod statuses;
mod strings;

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::baseline::{AMPLE, Baseline, Entry, typical_records};
use super::chance::Significance;
use super::edit::Edit;
use super::evidence::{Answers, Shapes, is_success};
use super::learn::Learner;
use super::survey::Survey;
use crate::report::{Coverage, Finding, OperationCoverage, Rule};
use crate::spec::Api;

/// How much of its suite a run covered, which decides what silence means.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Scope {
    /// Every test ran.
    Whole,
    /// Another program chose the tests.
    #[default]
    Unknown,
    /// Some tests were left out.
    Filtered,
}

/// A finding, and what accepting it does to the baseline.
#[derive(Clone, Debug)]
pub struct Change {
    pub finding: Finding,
    pub edit: Edit,
}

/// What differs between a run and the baseline.
#[derive(Debug)]
pub struct Comparison {
    pub changes: Vec<Change>,
    /// The run's own entries for the operations that changed.
    pub fresh: Baseline,
}

/// Compares `shapes`, which `runs` runs of the tests made, with `baseline`.
pub fn compare(
    baseline: &Baseline,
    shapes: &Shapes,
    api: Option<&Api>,
    scope: Scope,
    runs: u64,
) -> Comparison {
    let survey = Survey::new(shapes, api, Some(baseline));
    let learner = Learner::new(&survey, runs);
    let significance = Significance::among(survey.sites.len());
    let mut comparison = Comparison {
        changes: Vec::new(),
        fresh: Baseline::default(),
    };
    let silence = Answers::default();
    for operation in operations(baseline, shapes) {
        let answers = shapes.operations.get(operation).unwrap_or(&silence);
        let mut judge = Judge {
            operation,
            survey: &survey,
            significance,
            scope,
            runs,
            changes: Vec::new(),
        };
        let is_dropped = api.is_some_and(|api| api.operation(operation).is_none());
        judge.operation(baseline.operations.get(operation), answers, is_dropped);
        if !judge.changes.is_empty() && !answers.statuses.is_empty() {
            comparison
                .fresh
                .operations
                .insert(operation.clone(), learner.entry(operation, answers));
        }
        comparison.changes.append(&mut judge.changes);
    }
    comparison
}

fn operations<'a>(baseline: &'a Baseline, shapes: &'a Shapes) -> BTreeSet<&'a String> {
    baseline
        .operations
        .keys()
        .chain(shapes.operations.keys())
        .collect()
}

/// How far each operation that anyone knows of can be checked.
pub fn coverage(baseline: &Baseline, shapes: &Shapes, api: Option<&Api>) -> Vec<OperationCoverage> {
    let described = api
        .iter()
        .flat_map(|api| &api.operations)
        .map(|operation| operation.key());
    let all: BTreeSet<String> = operations(baseline, shapes)
        .into_iter()
        .cloned()
        .chain(described)
        .collect();
    let each = all.into_iter().map(|endpoint| {
        let statuses = || {
            shapes
                .operations
                .get(&endpoint)
                .into_iter()
                .flat_map(|answers| &answers.statuses)
        };
        let successes = || statuses().filter(|(status, _)| is_success(**status));
        let responses = statuses().map(|(_, responses)| responses.count).sum();
        let entry = baseline.operations.get(&endpoint);
        let records = entry.map_or(0, typical_records);
        let coverage = match entry {
            _ if responses == 0 => Coverage::NotExercised,
            Some(_) if successes().next().is_none() => Coverage::OnlyErrors,
            Some(entry) if entry.keys().any(|&status| is_success(status)) => match records {
                _ if successes().all(|(_, responses)| responses.body.tally.values == 0) => {
                    Coverage::NoBody
                }
                ..AMPLE => Coverage::Thin,
                _ => Coverage::Compared,
            },
            _ => Coverage::NoBaseline,
        };
        OperationCoverage {
            endpoint,
            coverage,
            responses,
            records,
        }
    });
    each.collect()
}

/// Finds the changes of one operation.
struct Judge<'a> {
    operation: &'a str,
    survey: &'a Survey<'a>,
    significance: Significance,
    scope: Scope,
    runs: u64,
    changes: Vec<Change>,
}

impl Judge<'_> {
    fn operation(&mut self, entry: Option<&Entry>, answers: &Answers, is_dropped: bool) {
        let Some(entry) = entry else {
            if answers.statuses.keys().any(|&status| is_success(status)) {
                self.report(
                    Rule::OperationAdded,
                    Edit::Operation,
                    "it answers, and the baseline does not know it".into(),
                );
            }
            return;
        };
        self.statuses(entry, answers, is_dropped);
        for (&status, responses) in &answers.statuses {
            if let Some(response) = entry.get(&status) {
                self.head(status, response, responses);
                self.body(status, &response.fields);
            }
        }
    }

    fn report(&mut self, rule: Rule, edit: Edit, detail: String) {
        let (status, field) = edit.place();
        let finding = Finding {
            rule,
            endpoint: self.operation.to_owned(),
            status: status.map(|status| status.to_string()),
            field,
            detail,
        };
        self.changes.push(Change { finding, edit });
    }
}

/// `a or b`.
fn either(names: impl IntoIterator<Item = impl ToString>) -> String {
    let names: Vec<String> = names.into_iter().map(|name| name.to_string()).collect();
    names.join(" or ")
}
