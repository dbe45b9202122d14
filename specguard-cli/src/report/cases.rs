//! A report as JUnit cases.

use std::collections::BTreeSet;

use super::junit::{self, Case, Outcome, Suite};
use super::{Coverage, Report};

/// One suite a service. Each finding is a case that fails at or above the gate, and so is each
/// failed test. An operation without findings passes, or is skipped if it was not compared.
pub fn render(reports: &[Report]) -> String {
    junit::render("specguard", &reports.iter().map(suite).collect::<Vec<_>>())
}

fn suite(report: &Report) -> Suite {
    let findings = report.findings.iter().map(|finding| Case {
        class: finding.place(),
        name: finding.title(),
        outcome: if report.fail_on.stops(finding.severity()) {
            Outcome::Failed {
                kind: finding.rule.kind().into(),
                message: finding.detail.clone(),
            }
        } else {
            Outcome::Passed
        },
        details: format!(
            "{} {}: {}",
            finding.severity(),
            finding.id(),
            finding.detail
        ),
        time: None,
    });
    let tests = report.failed_tests.iter().map(|failed| Case {
        class: "tests".into(),
        name: failed.test.clone(),
        outcome: Outcome::Failed {
            kind: "test_failed".into(),
            message: failed.cause.clone(),
        },
        ..Case::default()
    });
    let drifted: BTreeSet<&str> = report.findings.iter().map(|it| &*it.endpoint).collect();
    let quiet = report.operations.iter();
    let quiet = quiet.filter(|operation| !drifted.contains(&*operation.endpoint));
    let quiet = quiet.map(|operation| Case {
        class: operation.endpoint.clone(),
        name: "no drift".into(),
        outcome: match operation.coverage {
            gap @ (Coverage::NoBaseline | Coverage::NotExercised) => {
                Outcome::Skipped(gap.label().into())
            }
            _ => Outcome::Passed,
        },
        ..Case::default()
    });
    let mut cases: Vec<Case> = findings.chain(tests).chain(quiet).collect();
    // CI servers take a file without cases for a broken one.
    if cases.is_empty() || report.error.is_some() {
        cases.push(Case {
            class: "specguard".into(),
            name: "verdict".into(),
            outcome: report
                .error
                .clone()
                .map_or(Outcome::Passed, |message| Outcome::Error {
                    kind: "no_verdict".into(),
                    message,
                }),
            ..Case::default()
        });
    }
    let name = report.service.as_deref().unwrap_or("specguard").into();
    Suite { name, cases }
}
