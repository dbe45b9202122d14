//! The files that SpecGuard scaffolds, and its HTML report.

/// The HTML report, as a MiniJinja template.
pub const REPORT_HTML: &str = include_str!("../report.html");
