//! A report for a pull request comment or a job summary.

use std::fmt::Write;

use super::terminal::headline;
use super::{Coverage, Report};
use crate::console::plain;

/// A GitHub comment holds 65,536 characters. Rows stop well before, for the headings' sake.
const MAX_BYTES: usize = 55_000;

/// GitHub-flavoured Markdown.
pub fn render(reports: &[Report]) -> String {
    let mut text = String::new();
    for report in reports {
        let limit = text.len() + MAX_BYTES / reports.len();
        let service = report.service.as_deref().map(code).unwrap_or_default();
        let title = format!("SpecGuard {service}");
        _ = writeln!(text, "## {}: {}\n", title.trim_end(), report.result());
        if let Some(error) = &report.error {
            _ = writeln!(text, "{}\n", code(error));
            continue;
        }
        _ = writeln!(text, "{}\n", headline(report));
        if !report.findings.is_empty() {
            text.push_str("| Severity | Kind | Operation | Field | Detail | Id |\n");
            text.push_str("|---|---|---|---|---|---|\n");
            let rows = report.findings.iter().map(|finding| {
                let cells = [
                    &finding.place(),
                    &finding.field,
                    &finding.detail,
                    &finding.id(),
                ];
                let cells = cells.map(|cell| code(cell).replace('|', "\\|")).join(" | ");
                format!(
                    "| {} | {} | {cells} |",
                    finding.severity(),
                    finding.rule.kind()
                )
            });
            write_lines(&mut text, rows.collect(), limit);
        }
        let failed = report.failed_tests.iter();
        let failed = failed.map(|it| format!("- {}: {}", code(&it.test), code(&it.cause)));
        write_details(&mut text, "Failed tests", failed.collect(), limit);
        for coverage in Coverage::GAPS {
            let lines = report
                .endpoints(coverage)
                .map(|it| format!("- {}", code(it)));
            write_details(&mut text, coverage.label(), lines.collect(), limit);
        }
    }
    text
}

fn write_details(text: &mut String, heading: &str, lines: Vec<String>, limit: usize) {
    if !lines.is_empty() {
        _ = writeln!(
            text,
            "<details><summary>{heading} ({})</summary>\n",
            lines.len()
        );
        write_lines(text, lines, limit);
        text.push_str("</details>\n\n");
    }
}

fn write_lines(text: &mut String, lines: Vec<String>, limit: usize) {
    for (index, line) in lines.iter().enumerate() {
        if text.len() + line.len() > limit {
            _ = writeln!(
                text,
                "\nAnd {} more in the JSON report.",
                lines.len() - index
            );
            break;
        }
        _ = writeln!(text, "{line}");
    }
    text.push('\n');
}

/// `text` as a code span, in which nothing is markup, a link or a mention.
fn code(text: &str) -> String {
    let text = plain(text);
    if text.is_empty() {
        return String::new();
    }
    let longest_run = text.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest_run + 1);
    let pad = if longest_run > 0 { " " } else { "" };
    format!("{fence}{pad}{text}{pad}{fence}")
}
