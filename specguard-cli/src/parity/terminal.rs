//! The result of a comparison, for a person.

use super::{CaseReport, CaseStatus, Outcome, Report, SideReport};
use crate::console::{BAD, CAUTION, FAINT, GOOD, STRONG, count, plain};

/// Without `--verbose`, the files hold the rest.
const SHOWN_CASES: usize = 50;
const SHOWN_DIFFERENCES: usize = 10;

/// The cases that need a look, or all of them if `verbose`, and what was masked.
pub fn details(report: &Report, verbose: bool) -> Vec<String> {
    let notable = |case: &&CaseReport| {
        verbose || case.status != CaseStatus::Match || !case.differences.is_empty()
    };
    let limit = |usual| if verbose { usize::MAX } else { usual };
    let cases: Vec<_> = report.cases.iter().filter(notable).collect();
    let mut lines = Vec::new();
    for case in cases.iter().take(limit(SHOWN_CASES)) {
        lines.push(heading(case));
        let shown = case.differences.iter().take(limit(SHOWN_DIFFERENCES));
        lines.extend(shown.map(|it| format!("    {}", plain(&it.to_string()))));
        lines.extend(more(
            "    ",
            case.differences.len(),
            limit(SHOWN_DIFFERENCES),
            "difference",
        ));
    }
    lines.extend(more("", cases.len(), limit(SHOWN_CASES), "case"));
    if !report.masked.is_empty() {
        lines.push(format!("{STRONG}Masked{STRONG:#}"));
    }
    for place in report.masked.iter().take(limit(SHOWN_CASES)) {
        let (path, reason) = (plain(&place.masked.path), &place.masked.reason);
        lines.push(format!(
            "    {path} in {} ({reason})",
            count(place.cases, "case")
        ));
    }
    lines.extend(more(
        "    ",
        report.masked.len(),
        limit(SHOWN_CASES),
        "place",
    ));
    lines
}

/// The verdict and the counts, on one line.
pub fn verdict(report: &Report) -> String {
    let (style, word) = match report.result {
        Outcome::Pass => (GOOD, "PASS"),
        Outcome::Fail => (BAD, "FAIL"),
        Outcome::Error => (BAD, "ERROR"),
    };
    let summary = report.summary;
    format!(
        "{style}{word}{style:#}: {}: {} matched, {} mismatched, {} failed, {} skipped",
        count(summary.total, "case"),
        summary.matched,
        summary.mismatched,
        summary.failed,
        summary.skipped
    )
}

fn heading(case: &CaseReport) -> String {
    let (style, word) = match case.status {
        CaseStatus::Match => (GOOD, "match"),
        CaseStatus::Mismatch => (BAD, "MISMATCH"),
        CaseStatus::Failed => (BAD, "FAILED"),
        CaseStatus::Skipped => (CAUTION, "skipped"),
    };
    let answer = |side: &Option<SideReport>| {
        let side = side.as_ref()?;
        Some(format!(
            "{} in {:.0} ms",
            side.status_code?, side.duration_ms
        ))
    };
    let answers = answer(&case.baseline).zip(answer(&case.candidate));
    let aside = answers.map(|(old, new)| format!("old {old}, new {new}"));
    let aside = aside.or(case.skipped_reason.clone()).unwrap_or_default();
    format!(
        "{style}{word}{style:#} {} {FAINT}{aside}{FAINT:#}",
        plain(&case.id)
    )
}

fn more(indent: &str, found: usize, shown: usize, noun: &str) -> Option<String> {
    let rest = found.checked_sub(shown).filter(|rest| *rest > 0)?;
    let rest = count(rest, &format!("more {noun}"));
    Some(format!("{indent}and {rest}; --verbose shows them"))
}
