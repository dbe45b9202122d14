//! A report for a person at a terminal.

use std::collections::BTreeMap;
use std::fmt::Write;

use anstyle::{AnsiColor, Style};

use super::{Coverage, Finding, Report, Severity, Summary};
use crate::console::{BAD, CAUTION, FAINT, STRONG, count, plain, plain_lines};

/// How many lines a list gets before the rest is counted instead.
const LISTED: usize = 8;

/// The report as styled text. One change on many operations is one entry.
pub fn render(report: &Report) -> String {
    let mut text = String::new();
    if let Some(service) = &report.service {
        _ = writeln!(text, "{STRONG}{}{STRONG:#}", plain(service));
    }
    for group in groups(&report.findings) {
        write_group(&mut text, &group);
    }
    text += &shortfalls(report);
    match &report.error {
        Some(error) => _ = writeln!(text, "No verdict: {}", plain_lines(error)),
        None => _ = writeln!(text, "{STRONG}{}{STRONG:#}", headline(report)),
    }
    text
}

/// The counts of a report, in a line.
pub(super) fn headline(report: &Report) -> String {
    let summary = Summary::of(std::slice::from_ref(report));
    let mut line = format!(
        "{} breaking, {}, {} info",
        summary.breaking,
        count(summary.warning, "warning"),
        summary.info
    );
    if report.ignored > 0 {
        _ = write!(line, ", {} ignored", report.ignored);
    }
    if !report.failed_tests.is_empty() {
        _ = write!(
            line,
            "; {} failed",
            count(report.failed_tests.len(), "test")
        );
    }
    if !report.operations.is_empty() {
        let all = count(report.operations.len(), "operation");
        _ = write!(line, "; {} of {all} compared", report.compared());
    }
    line
}

/// Findings with one rule and one field name, in the order of the first of each.
fn groups(findings: &[Finding]) -> Vec<Vec<&Finding>> {
    let mut positions = BTreeMap::new();
    let mut groups: Vec<Vec<&Finding>> = Vec::new();
    for finding in findings {
        let key = (finding.rule, field_name(finding));
        let position = *positions.entry(key).or_insert(groups.len());
        groups.resize_with(groups.len().max(position + 1), Vec::new);
        groups[position].push(finding);
    }
    groups
}

fn field_name(finding: &Finding) -> &str {
    let last = finding.field.rsplit('.').next();
    last.unwrap_or_default()
}

fn write_group(text: &mut String, group: &[&Finding]) {
    let (severity, kind) = (group[0].severity(), group[0].rule.kind());
    let style = style(severity);
    let title = format!("{kind} {}", plain(field_name(group[0])));
    let title = title.trim_end();
    _ = write!(text, "{style}{severity}{style:#} {STRONG}{title}{STRONG:#}");
    if group.len() > 1 {
        _ = write!(text, " ({} places)", group.len());
    }
    text.push('\n');
    for finding in group.iter().take(LISTED) {
        let place = format!("{} {}", finding.place(), finding.field);
        let (place, detail) = (plain(place.trim_end()), plain(&finding.detail));
        _ = writeln!(text, "  {FAINT}{}{FAINT:#} {place}: {detail}", finding.id());
    }
    write_rest(text, group.len());
}

fn style(severity: Severity) -> Style {
    match severity {
        Severity::Breaking => BAD,
        Severity::Warning => CAUTION,
        Severity::Info => AnsiColor::Cyan.on_default().bold(),
    }
}

/// Names the operations that could not be compared in full, and the tests that failed.
pub fn shortfalls(report: &Report) -> String {
    let mut text = String::new();
    for coverage in Coverage::GAPS {
        let endpoints = report.endpoints(coverage).map(str::to_owned);
        write_list(&mut text, coverage.label(), endpoints.collect());
    }
    let failed = report.failed_tests.iter();
    let failed = failed.map(|failed| format!("{}: {}", failed.test, failed.cause));
    write_list(&mut text, "Failed tests", failed.collect());
    text
}

fn write_list(text: &mut String, heading: &str, lines: Vec<String>) {
    if lines.is_empty() {
        return;
    }
    _ = writeln!(text, "{heading} ({})", lines.len());
    for line in lines.iter().take(LISTED) {
        _ = writeln!(text, "  {}", plain(line));
    }
    write_rest(text, lines.len());
}

fn write_rest(text: &mut String, total: usize) {
    if total > LISTED {
        _ = writeln!(text, "  and {} more (--report lists all)", total - LISTED);
    }
}
