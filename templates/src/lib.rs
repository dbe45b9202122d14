//! The files that SpecGuard scaffolds, and its HTML report.

/// The HTML report, as a MiniJinja template.
pub const REPORT_HTML: &str = include_str!("../report.html");

/// The description of the demo API. It is `examples/petstore.yaml`, kept here for `cargo package`.
pub const PETSTORE_YAML: &str = include_str!("../petstore.yaml");

/// The files that a new suite starts with, by name, as MiniJinja templates.
pub const SUITE: [(&str, &str); 5] = [
    ("main.rs", include_str!("../suite/main.rs.j2")),
    ("support.rs", include_str!("../suite/support.rs.j2")),
    ("suite.yaml", include_str!("../suite/suite.yaml.j2")),
    ("Cargo.toml", include_str!("../suite/Cargo.toml.j2")),
    (".gitignore", include_str!("../suite/gitignore.j2")),
];
