//! SARIF 2.1.0, for code scanning.

use std::collections::BTreeMap;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};

use super::{Finding, Report, Rule, Severity};
use crate::console::plain;

const UNSAFE_IN_PATH: &AsciiSet = &NON_ALPHANUMERIC
    .remove(b'/')
    .remove(b'.')
    .remove(b'-')
    .remove(b'_');

/// One run that holds the findings of all `reports`.
pub fn render(reports: &[Report]) -> Value {
    // Where rules share a kind, the first in the table describes it.
    let rules = Rule::ALL.iter().rev().map(|rule| {
        let descriptor = json!({
            "id": rule.kind(),
            "shortDescription": { "text": rule.meaning() },
            "defaultConfiguration": { "level": level(rule.severity()) },
        });
        (rule.kind(), descriptor)
    });
    let rules: Vec<Value> = rules.collect::<BTreeMap<_, _>>().into_values().collect();
    let results = reports.iter().flat_map(|report| {
        let findings = report.findings.iter();
        findings.map(move |finding| result(report, finding))
    });
    let errors = reports.iter().filter_map(|report| report.error.as_deref());
    let errors: Vec<Value> = errors
        .map(|error| json!({ "level": "error", "message": message(error) }))
        .collect();
    json!({
        "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
        "version": "2.1.0",
        "runs": [{
            "tool": { "driver": {
                "name": "SpecGuard",
                "version": env!("CARGO_PKG_VERSION"),
                "rules": rules,
            } },
            "invocations": [{
                "executionSuccessful": errors.is_empty(),
                "toolExecutionNotifications": errors,
            }],
            "results": results.collect::<Vec<_>>(),
        }],
    })
}

fn result(report: &Report, finding: &Finding) -> Value {
    let file = report.file.replace(std::path::MAIN_SEPARATOR, "/");
    let service = report.service.as_deref().unwrap_or_default();
    let text = format!("{} {}: {}", finding.place(), finding.field, finding.detail);
    json!({
        "ruleId": finding.rule.kind(),
        "level": level(finding.severity()),
        "message": message(&text),
        "locations": [{
            "physicalLocation": {
                "artifactLocation": { "uri": utf8_percent_encode(&file, UNSAFE_IN_PATH).to_string() },
                "region": { "startLine": 1 },
            },
            "logicalLocations": [{ "name": finding.endpoint }],
        }],
        "partialFingerprints": { "specguard/v1": format!("{service}:{}", finding.id()) },
    })
}

/// In SARIF's plain text `[a](b)` is still a link, and `{0}` a placeholder.
fn message(text: &str) -> Value {
    let text = plain(text).replace('\\', "\\\\");
    let text = text.replace('[', "\\[").replace(']', "\\]");
    json!({ "text": text.replace('{', "{{").replace('}', "}}") })
}

fn level(severity: Severity) -> &'static str {
    match severity {
        Severity::Breaking => "error",
        Severity::Warning => "warning",
        Severity::Info => "note",
    }
}
