//! Writes a plan as Rust files that `cargo fmt` and clippy leave alone.
//!
//! `quote` and `prettyplease` make the items. Statements are laid out by `chain`, because
//! prettyplease breaks lines elsewhere than rustfmt does, and rustfmt itself would take longer
//! than all the rest of `generate`.

mod chain;
mod items;
mod statement;
mod text;

use rayon::prelude::*;

use crate::plan::{Group, Plan};

/// One generated file of a suite.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct File {
    /// Its name in the suite's folder.
    pub path: String,
    /// Its contents.
    pub text: String,
}

/// The test files, `setup.rs` if there are setups, and `contract.jsonl`.
pub fn render(plan: &Plan) -> Vec<File> {
    let file = |path: &str, text| File {
        path: path.to_owned(),
        text,
    };
    let mut files: Vec<File> = plan
        .groups
        .par_iter()
        .map(|found| file(&format!("{}.rs", found.name), group(found)))
        .collect();
    if !plan.setups.is_empty() {
        files.push(file("setup.rs", items::setups(&plan.setups)));
    }
    let line = |line: &(String, serde_json::Value)| {
        serde_json::to_string(line).expect("JSON can be written") + "\n"
    };
    files.push(file(
        "contract.jsonl",
        plan.contract.par_iter().map(line).collect(),
    ));
    files
}

/// One test file.
pub fn group(group: &Group) -> String {
    let scripts = group.endpoints.iter().flat_map(|endpoint| {
        endpoint
            .valid
            .iter()
            .chain(&endpoint.full)
            .chain(endpoint.cases.iter().map(|case| &case.script))
    });
    let uses_setups = scripts.into_iter().any(|script| !script.needs.is_empty());
    let modules: String = group.endpoints.par_iter().map(items::endpoint).collect();
    items::imports(uses_setups) + &modules
}
