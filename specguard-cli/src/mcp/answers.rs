//! What the tools answer. An agent's context is small, so every list and text has a limit.

use anyhow::bail;
use indexmap::IndexMap;
use serde_json::{Value, json};

use crate::report::Coverage;
use crate::run::{RunReport, Verdict};
use crate::suite::Outcome;

/// How many findings or cases one answer holds.
const PAGE: usize = 50;
const MAX_TEXT_BYTES: usize = 30_000;

pub fn generated(outcome: &Outcome) -> Value {
    let warnings = outcome.summary.warnings.iter().map(ToString::to_string);
    let warnings: Vec<String> = outcome
        .warnings
        .iter()
        .cloned()
        .chain(warnings)
        .take(PAGE)
        .collect();
    json!({
        "result": "passed",
        "changed_files": outcome.files.len(),
        "summary": text(&outcome.text(false)),
        "warnings": warnings,
    })
}

pub fn ran(report: &RunReport) -> Value {
    let (result, error) = match report.verdict() {
        Verdict::Passed => ("passed", None),
        Verdict::Failed => ("failed", None),
        Verdict::Inconclusive(reason) => ("error", Some(reason)),
    };
    json!({
        "result": result,
        "error": error,
        "totals": text(&report.totals()),
        "details": text(&report.summary(false)),
    })
}

/// One page of a JSON report, from `offset` on: its findings, or its cases that did not match.
pub fn page(report: &Value, offset: usize) -> anyhow::Result<Value> {
    let list = |key: &str| report[key].as_array().into_iter().flatten();
    let (key, items): (_, Vec<Value>) = match (
        &report["findings"],
        &report["cases"],
        &report["summary"],
    ) {
        (Value::Array(findings), _, Value::Object(_)) => ("findings", findings.clone()),
        (_, Value::Array(cases), Value::Object(_)) => {
            let notable = cases.iter().filter(|case| case["status"] != "match");
            let brief = |case: &Value| json!({"id": case["id"], "status": case["status"], "differences": case["differences"]});
            ("cases", notable.map(brief).collect())
        }
        _ => bail!("the file is no JSON report of `guard`, `diff` or `compare`"),
    };
    let result = match report["result"].as_str() {
        Some("pass") => "passed".into(),
        Some("fail") => "failed".into(),
        _ => report["result"].clone(),
    };
    let unchecked = [Coverage::NotExercised, Coverage::NoBaseline].map(|coverage| json!(coverage));
    let unchecked = list("operations").filter(|it| unchecked.contains(&it["coverage"]));
    let mut answer = json!({
        "result": result,
        "error": report["error"],
        "summary": report["summary"],
        key: Vec::from_iter(items.iter().skip(offset).take(PAGE)),
        "next_offset": offset.checked_add(PAGE).filter(|next| *next < items.len()),
    });
    let mut causes = IndexMap::<&Value, Vec<&Value>>::new();
    for failed in list("failed_tests") {
        causes
            .entry(&failed["cause"])
            .or_default()
            .push(&failed["test"]);
    }
    let causes = causes
        .iter()
        .map(|(cause, tests)| json!({"cause": cause, "tests": tests.len(), "example": tests[0]}));
    for (name, all) in [
        ("failure_causes", Vec::from_iter(causes)),
        ("unchecked", unchecked.cloned().collect()),
    ] {
        if !all.is_empty() {
            answer[name] = json!({"count": all.len(), "first": all[..all.len().min(PAGE)]});
        }
    }
    Ok(answer)
}

/// Text for a terminal, without its colours.
fn text(styled: &str) -> String {
    let mut text = anstream::adapter::strip_str(styled).to_string();
    if let Some(end) = (MAX_TEXT_BYTES..text.len()).find(|&end| text.is_char_boundary(end)) {
        text.replace_range(end.., "\n(cut short; narrow the run with `filter`)");
    }
    text
}
