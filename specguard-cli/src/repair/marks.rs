//! Turns what is still red into known failures and skipped tests.

use specguard_runtime::events::{Class, Failure};

use super::answer::Answer;
use super::passed::Passed;
use crate::plan::{ALL_FIELDS, Mark, SUCCEEDS};
use crate::run::RunReport;
use crate::suite::settings::Settings;

/// Records the failures of `report` in `settings`. A regression stays red, and so does a failure
/// that is no check, such as a panic in a hand-written test.
pub fn mark(settings: &mut Settings, report: &RunReport, passed: &Passed) {
    let (regressions, failures): (Vec<_>, Vec<_>) = report
        .failures()
        .partition(|failure| passed.contains(&failure.test));
    for failure in failures {
        let reason = || match failure.status.filter(|status| *status >= 400) {
            Some(_) => Answer::of(failure).quoted(),
            None => failure.cause.clone(),
        };
        match (remedy(report, failure), &failure.check) {
            (Remedy::Skip(key), _) => _ = settings.skip.entry(key).or_insert_with(reason),
            (Remedy::Know, Some(check)) => {
                let is_alike = |other: &&Failure| {
                    other.operation == failure.operation && other.check == failure.check
                };
                // A mark for the whole operation would excuse such a regression too.
                let is_wide = failure.breaks_schema && !regressions.iter().any(is_alike);
                let operation = failure.operation.as_deref().filter(|_| is_wide);
                let mark = Mark::new(&failure.test, operation, check);
                settings.known_failures.push(mark);
            }
            _ => {}
        }
    }
    settings.known_failures.sort();
    settings.known_failures.dedup();
}

enum Remedy {
    Know,
    /// Under this key of `skip`.
    Skip(String),
    None,
}

fn remedy(report: &RunReport, failure: &Failure) -> Remedy {
    let module = failure.test.rsplitn(3, "::").last().unwrap_or_default();
    let refusal = |case: &str| {
        let failures = &report.test(&format!("{module}::happy::{case}"))?.failures;
        failures
            .iter()
            .find(|other| matches!(other.class, Class::Rejected | Class::Blocked))
    };
    let is_refused = matches!(failure.class, Class::Rejected | Class::Blocked);
    match (&failure.setup, refusal(SUCCEEDS)) {
        _ if matches!(failure.class, Class::Environment | Class::Configuration) => Remedy::None,
        // What is refused only for now passes or fails by chance.
        (Some(setup), _) if Answer::of(failure).is_passing() => {
            Remedy::Skip(format!("setup::{setup}"))
        }
        (None, _) if is_refused && Answer::of(failure).is_passing() => {
            failure.operation.clone().map_or(Remedy::None, Remedy::Skip)
        }
        // A setup that works for others fails here because of this test.
        (Some(setup), _) if !works(report, failure) => Remedy::Skip(format!("setup::{setup}")),
        // Where no request is accepted, a rejection proves nothing, and neither does its absence.
        (
            _,
            Some(Failure {
                setup: None,
                operation: Some(operation),
                ..
            }),
        ) if !report.has_reached(operation) => Remedy::Skip(operation.clone()),
        _ if failure.class == Class::Blocked || failure.setup.is_some() => {
            Remedy::Skip(failure.test.clone())
        }
        (_, Some(_)) if is_refused => Remedy::Skip(failure.test.clone()),
        _ if is_refused
            && refusal(ALL_FIELDS).is_some()
            && (failure.test.ends_with(ALL_FIELDS) || failure.test.contains("::lifecycle::")) =>
        {
            Remedy::Skip(failure.test.clone())
        }
        _ => Remedy::Know,
    }
}

/// Whether the operation of a failed setup has ever given what a setup needs.
fn works(report: &RunReport, failure: &Failure) -> bool {
    let was_refused = failure.status.is_some_and(|status| status >= 400);
    was_refused
        && failure
            .operation
            .as_ref()
            .is_some_and(|operation| report.has_reached(operation))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::run::{Status, TestResult};

    fn red(test: &str, pointer: &str, breaks_schema: bool) -> TestResult {
        let failure = json!({
            "test": test, "class": "mismatch", "operation": "GET /pets", "cause": "", "message": "",
            "check": {"status": 200, "pointer": pointer, "rule": "type", "seen": "null"},
            "breaks_schema": breaks_schema, "status": 200,
        });
        TestResult {
            name: test.to_owned(),
            status: Status::Failed,
            failures: vec![serde_json::from_value(failure).unwrap()],
            output: String::new(),
        }
    }

    #[test]
    fn a_mark_covers_the_operation_only_for_a_schema_and_never_a_regression() {
        let report = RunReport {
            tests: vec![
                red("a", "/born", true),
                red("b", "/name", false),
                red("c", "/owner", true),
                red("once_green", "/owner", true),
            ],
            ..RunReport::default()
        };
        let mut settings = Settings::default();
        mark(
            &mut settings,
            &report,
            &Passed(["once_green".into()].into()),
        );
        let marks = settings.known_failures.iter();
        assert_eq!(
            Vec::from_iter(marks.map(|mark| (&*mark.test, mark.operation.as_deref()))),
            [("a", Some("GET /pets")), ("b", None), ("c", None)]
        );
    }
}
