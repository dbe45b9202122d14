//! Turns what is still red into known failures and skipped tests.

use specguard_runtime::events::{Class, Failure};

use super::answer::Answer;
use crate::plan::{ALL_FIELDS, Mark, SUCCEEDS};
use crate::run::{RunReport, TestResult};
use crate::suite::settings::Settings;

/// Records the failures of `tests` in `settings`. A failure that is no check, such as a panic in
/// a hand-written test, stays red.
pub fn mark<'t>(
    settings: &mut Settings,
    report: &RunReport,
    tests: impl Iterator<Item = &'t TestResult>,
) {
    for failure in tests.flat_map(|test| &test.failures) {
        let reason = || match failure.status.filter(|status| *status >= 400) {
            Some(_) => Answer::of(failure).quoted(),
            None => failure.cause.clone(),
        };
        match (remedy(report, failure), &failure.check) {
            (Remedy::Skip(key), _) => _ = settings.skip.entry(key).or_insert_with(reason),
            (Remedy::Know, Some(check)) => settings
                .known_failures
                .push(Mark::new(&failure.test, check)),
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
