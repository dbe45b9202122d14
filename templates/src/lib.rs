//! The files that SpecGuard scaffolds, and its HTML report.

/// The HTML report, as a MiniJinja template.
pub const REPORT_HTML: &str = include_str!("../report.html");

/// The description of the demo API. It is `examples/petstore.yaml`, kept here for `cargo package`.
pub const PETSTORE_YAML: &str = include_str!("../petstore.yaml");
