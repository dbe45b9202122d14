//! Findings, the table of rules behind them, and the writers that every command shares.

mod finding;
pub mod junit;
mod rules;

use serde::{Deserialize, Serialize};

pub use finding::Finding;
pub use rules::{Direction, Gate, Rule, Severity};

/// What one check of one service found.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Report {
    /// The service's name in a fleet.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub service: Option<String>,
    /// The file that the findings depart from: the baseline, or the description.
    pub file: String,
    /// The gate.
    pub fail_on: Gate,
    /// The findings, most severe first.
    pub findings: Vec<Finding>,
    /// How many more findings the user's `ignore` patterns hid.
    pub ignored: usize,
    /// What could be checked of each operation.
    pub operations: Vec<OperationCoverage>,
    /// The tests that failed, which fail the gate too.
    pub failed_tests: Vec<FailedTest>,
    /// Why there is no verdict, if there is none.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
}

/// What could be checked of one operation.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct OperationCoverage {
    /// The key of the operation.
    pub endpoint: String,
    /// How far it was checked.
    pub coverage: Coverage,
    /// How many responses it gave.
    pub responses: u64,
    /// How many distinct records its baseline rests on.
    pub records: u64,
}

/// How far an operation was checked.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Coverage {
    /// Its responses were compared.
    Compared,
    /// They were compared, but the baseline holds few distinct records.
    Thin,
    /// It has no JSON body, so only its status, media type and headers were compared.
    NoBody,
    /// It gave nothing but errors, which were compared.
    OnlyErrors,
    /// It answered, but the baseline does not know it.
    NoBaseline,
    /// No request reached it.
    NotExercised,
}

/// A test that failed.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct FailedTest {
    /// Its name.
    pub test: String,
    /// Why, in a line.
    pub cause: String,
}

/// How many findings there are of each severity.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Summary {
    /// Breaking findings.
    pub breaking: usize,
    /// Warnings.
    pub warning: usize,
    /// Findings for information.
    pub info: usize,
}

impl Report {
    /// A report of `findings` against `file`, which it sorts.
    pub fn new(file: impl Into<String>, mut findings: Vec<Finding>, fail_on: Gate) -> Self {
        findings.sort_by(|a, b| a.order().cmp(&b.order()));
        Self {
            file: file.into(),
            fail_on,
            findings,
            ..Self::default()
        }
    }

    /// Whether a finding or a failed test fails the build.
    pub fn breached(&self) -> bool {
        let stopped = |finding: &Finding| self.fail_on.stops(finding.severity());
        self.findings.iter().any(stopped)
            || (self.fail_on != Gate::Never && !self.failed_tests.is_empty())
    }
}

impl Summary {
    /// Counts the findings of `reports`.
    pub fn of(reports: &[Report]) -> Self {
        let [breaking, warning, info] = Severity::ALL.map(|severity| {
            let findings = reports.iter().flat_map(|report| &report.findings);
            findings.filter(|it| it.severity() == severity).count()
        });
        Self {
            breaking,
            warning,
            info,
        }
    }
}
