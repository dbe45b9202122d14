//! The result of a comparison, as `report.json` and `junit.xml` hold it. It has no secrets.

use std::collections::BTreeMap;
use std::fmt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use jiff::Timestamp;
use serde::Serialize;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use super::config::Reporting;
use super::request::hex;
use super::rules::Rules;
use super::{Corpus, ParityError, Role, Safety};
use crate::files::write_atomically;
use crate::report::junit;

/// What a comparison found.
#[derive(Clone, Debug, Serialize)]
pub struct Report {
    schema_version: u32,
    tool_version: &'static str,
    started_at: String,
    finished_at: String,
    /// The verdict.
    pub result: Outcome,
    /// The verdict as the exit code of `specguard compare`.
    pub exit_code: u8,
    /// What was compared.
    pub targets: BTreeMap<Role, String>,
    corpus: Value,
    config: Value,
    /// How many cases ended in each way.
    pub summary: Summary,
    /// What differed but did not count, over all cases.
    pub masked: Vec<MaskedPath>,
    /// Each case, in the corpus's order.
    pub cases: Vec<CaseReport>,
}

/// The verdict of a comparison.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    /// Every enabled case matched.
    Pass = 0,
    /// A case differs, or got no answer.
    Fail = 1,
    /// No case at all was compared.
    Error = 2,
}

/// How many cases ended in each way.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub struct Summary {
    /// All of them.
    pub total: usize,
    /// Those with no difference that counts.
    pub matched: usize,
    /// Those with one.
    pub mismatched: usize,
    /// Those that a target did not answer.
    pub failed: usize,
    /// Those that are disabled.
    pub skipped: usize,
}

/// What came of one case.
#[derive(Clone, Debug, Serialize)]
pub struct CaseReport {
    /// The id of the case.
    pub id: String,
    /// How it ended.
    pub status: CaseStatus,
    /// The time that the baseline took plus the candidate's.
    pub duration_ms: f64,
    /// What differs.
    pub differences: Vec<Difference>,
    /// What differs but does not count.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub masked: Vec<Masked>,
    /// Why it was not sent.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub skipped_reason: Option<String>,
    /// The baseline's answer.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub baseline: Option<SideReport>,
    /// The candidate's answer.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub candidate: Option<SideReport>,
}

/// How a case ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum CaseStatus {
    /// No difference counts.
    Match,
    /// One does.
    Mismatch,
    /// A target did not answer, so nothing is known.
    Failed,
    /// The case is disabled.
    Skipped,
}

/// One way in which two answers differ.
#[derive(Clone, Debug, Serialize)]
pub struct Difference {
    /// What kind it is.
    pub category: Category,
    /// Only an error makes a mismatch.
    pub severity: Severity,
    /// The difference in words.
    pub message: String,
    /// A JSON Pointer, `/` for the whole body, or `header:name`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub path: Option<String>,
    /// What the baseline has.
    pub baseline_value: Value,
    /// What the candidate has.
    pub candidate_value: Value,
    /// The two JSON types, or the side that failed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub details: Option<Value>,
}

/// The kind of a [`Difference`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Category {
    /// The statuses differ.
    StatusCode,
    /// Only the candidate has a header.
    HeaderAdded,
    /// Only the baseline has a header.
    HeaderRemoved,
    /// The values of a header differ.
    HeaderValue,
    /// Only one body is JSON.
    BodyType,
    /// Only the candidate has a key, or an item of a keyed array.
    JsonKeyAdded,
    /// Only the baseline has a key, or an item of a keyed array.
    JsonKeyRemoved,
    /// Two values of one type differ, or the lengths of two arrays.
    JsonValue,
    /// Two values differ in type. `1` and `1.0` do.
    JsonType,
    /// Two texts differ.
    TextBody,
    /// Two bodies that are not text differ.
    BinaryBody,
    /// A request could not be sent, or its answer not read.
    TransportError,
    /// An answer did not come in time.
    Timeout,
    /// A body passes the size limit.
    ResponseTooLarge,
    /// An answer was slower than `timing.max_ms`.
    Timing,
    /// Differences were left off the list, or the items of a keyed array changed their order.
    NormalizationNote,
}

/// How much a [`Difference`] weighs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Severity {
    /// It fails the case.
    Error,
    /// It deserves a look.
    Warning,
    /// It is for information.
    Info,
}

/// A place that differs, but does not count.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct Masked {
    /// A JSON Pointer with `*` for indexes, `header:name`, or `body`.
    pub path: String,
    /// Why it does not count.
    pub reason: String,
}

/// A [`Masked`] place over the whole run.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct MaskedPath {
    /// Where and why.
    #[serde(flatten)]
    pub masked: Masked,
    /// In how many cases.
    pub cases: usize,
}

/// One target's answer to one case.
#[derive(Clone, Debug, Default, Serialize)]
pub struct SideReport {
    /// The status, if there was a response.
    pub status_code: Option<u16>,
    /// The `Content-Type` header.
    pub content_type: Option<String>,
    /// The headers that are not ignored.
    pub headers: BTreeMap<String, Vec<String>>,
    /// How many bytes of the body were read.
    pub body_size: usize,
    /// Whether the body has more.
    pub body_truncated: bool,
    /// How long the answer took.
    pub duration_ms: f64,
    /// `none`, `transport`, `timeout` or `too_large`.
    pub error_kind: &'static str,
    /// Why there was no response.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub transport_error: Option<String>,
    /// The start of a JSON body, if previews are on.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub body_preview: Option<String>,
}

impl Report {
    pub(super) fn new(
        started: Timestamp,
        targets: BTreeMap<Role, String>,
        corpus: &Corpus,
        rules: &Rules,
        safety: &Safety,
        cases: Vec<CaseReport>,
    ) -> Self {
        let count = |status| cases.iter().filter(|case| case.status == status).count();
        let summary = Summary {
            total: cases.len(),
            matched: count(CaseStatus::Match),
            mismatched: count(CaseStatus::Mismatch),
            failed: count(CaseStatus::Failed),
            skipped: count(CaseStatus::Skipped),
        };
        let result = match (summary.matched, summary.mismatched, summary.failed) {
            (0, 0, _) => Outcome::Error,
            (_, 0, 0) => Outcome::Pass,
            _ => Outcome::Fail,
        };
        let mut masked: BTreeMap<Masked, usize> = BTreeMap::new();
        for place in cases.iter().flat_map(|case| &case.masked) {
            *masked.entry(place.clone()).or_default() += 1;
        }
        let mut applied = json!(rules);
        let fingerprint = hex(&Sha256::digest(applied.to_string())[..8]);
        applied["safety"] = json!(safety);
        Self {
            schema_version: 1,
            tool_version: env!("CARGO_PKG_VERSION"),
            started_at: format!("{started:.0}"),
            finished_at: format!("{:.0}", Timestamp::now()),
            result,
            exit_code: result as u8,
            targets,
            corpus: json!({"path": corpus.path.display().to_string()}),
            config: json!({"fingerprint": fingerprint, "rules_applied": applied}),
            summary,
            masked: (masked.into_iter())
                .map(|(masked, cases)| MaskedPath { masked, cases })
                .collect(),
            cases,
        }
    }

    /// Whether the baseline answered any case with a status below 400.
    pub fn saw_success(&self) -> bool {
        let mut statuses = self
            .cases
            .iter()
            .filter_map(|case| case.baseline.as_ref()?.status_code);
        statuses.any(|status| status < 400)
    }

    /// Writes `report.json` and `junit.xml` into `folder`, as far as `reporting` asks for them,
    /// and returns their paths.
    pub fn write(&self, folder: &Path, reporting: Reporting) -> Result<Vec<PathBuf>, ParityError> {
        let mut written = Vec::new();
        let mut write = |name: &str, text: String| {
            written.push(folder.join(name));
            write_atomically(&folder.join(name), text)
        };
        if reporting.json {
            let text = serde_json::to_string_pretty(self).expect("a report is plain data");
            write("report.json", text + "\n")?;
        }
        if reporting.junit_xml {
            write("junit.xml", self.junit())?;
        }
        Ok(written)
    }

    /// The report as JUnit XML: a mismatch is a failure, and a case with no answer an error.
    pub fn junit(&self) -> String {
        let suite = junit::Suite {
            name: "parity".to_owned(),
            cases: self.cases.iter().map(CaseReport::junit).collect(),
        };
        junit::render("parity", &[suite])
    }
}

impl CaseReport {
    pub(super) fn skipped(id: &str, reason: &str) -> Self {
        Self {
            id: id.to_owned(),
            status: CaseStatus::Skipped,
            duration_ms: 0.0,
            differences: Vec::new(),
            masked: Vec::new(),
            skipped_reason: Some(reason.to_owned()),
            baseline: None,
            candidate: None,
        }
    }

    fn junit(&self) -> junit::Case {
        let error = (self.differences.iter()).find(|it| it.severity == Severity::Error);
        let cause = error.map(|it| (it.category.to_string(), it.to_string()));
        let lines = self.differences.iter().map(|it| format!("{it}\n"));
        junit::Case {
            class: "parity".to_owned(),
            name: self.id.clone(),
            outcome: match (&self.skipped_reason, cause) {
                (Some(reason), _) => junit::Outcome::Skipped(reason.clone()),
                (None, None) => junit::Outcome::Passed,
                (None, Some((kind, message))) => match self.status {
                    CaseStatus::Failed => junit::Outcome::Error { kind, message },
                    _ => junit::Outcome::Failed { kind, message },
                },
            },
            details: lines.collect(),
            time: Some(Duration::from_secs_f64(self.duration_ms / 1e3)),
        }
    }
}

impl fmt::Display for Category {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(formatter)
    }
}

impl fmt::Display for Difference {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}", self.category)?;
        if let Some(path) = &self.path {
            write!(formatter, " at {path}")?;
        }
        write!(formatter, ": {}", self.message)?;
        match (&self.baseline_value, &self.candidate_value) {
            (Value::Null, Value::Null) => Ok(()),
            (old, new) => write!(formatter, ": {old} -> {new}"),
        }
    }
}
