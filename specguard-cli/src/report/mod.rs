//! Findings, the table of rules behind them, and the writers that every command shares.

mod cases;
mod finding;
mod history;
mod html;
pub mod json;
pub mod junit;
mod markdown;
mod outputs;
mod rules;
mod sarif;
pub mod stored;
pub mod terminal;
#[cfg(test)]
mod tests;

use serde::{Deserialize, Serialize};

pub use finding::Finding;
pub use outputs::{OutputError, Outputs};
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

impl Coverage {
    /// The ways to fall short of a full comparison, the worst first.
    pub const GAPS: [Self; 5] = [
        Self::NotExercised,
        Self::NoBaseline,
        Self::OnlyErrors,
        Self::NoBody,
        Self::Thin,
    ];

    /// What a heading calls it.
    pub fn label(self) -> &'static str {
        match self {
            Self::Compared => "Compared",
            Self::Thin => "Thin evidence",
            Self::NoBody => "Without a JSON body",
            Self::OnlyErrors => "Only errors seen",
            Self::NoBaseline => "Without a baseline",
            Self::NotExercised => "Not exercised",
        }
    }
}

/// A test that failed.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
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

    /// `passed`, `failed` or `error`.
    pub fn result(&self) -> &'static str {
        match (&self.error, self.breached()) {
            (Some(_), _) => "error",
            (None, true) => "failed",
            (None, false) => "passed",
        }
    }

    /// The operations that were checked this far.
    pub fn endpoints(&self, coverage: Coverage) -> impl Iterator<Item = &str> {
        let operations = self.operations.iter();
        let operations = operations.filter(move |operation| operation.coverage == coverage);
        operations.map(|operation| operation.endpoint.as_str())
    }

    /// How many operations had both a baseline and responses.
    pub fn compared(&self) -> usize {
        let left_out = [Coverage::NoBaseline, Coverage::NotExercised];
        let operations = self.operations.iter();
        operations
            .filter(|it| !left_out.contains(&it.coverage))
            .count()
    }
}

impl Summary {
    fn total(self) -> usize {
        self.breaking + self.warning + self.info
    }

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
