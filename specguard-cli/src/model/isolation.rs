//! Shows that no chain of imports leads from what gives a verdict to a model.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use regex::Regex;

/// The source of a module such as `run` or `commands/guard`, without comments.
fn source(module: &str) -> String {
    fn files(path: PathBuf) -> Vec<PathBuf> {
        match path.read_dir() {
            Ok(entries) => entries
                .flat_map(|entry| files(entry.unwrap().path()))
                .collect(),
            Err(_) => vec![path],
        }
    }
    let path = Path::new(env!("CARGO_MANIFEST_DIR"))
        .join("src")
        .join(module);
    let files = files(path.clone())
        .into_iter()
        .chain([path.with_extension("rs")]);
    let text: String = files
        .filter_map(|file| std::fs::read_to_string(file).ok())
        .collect();
    Regex::new(r"(?m)^\s*//.*")
        .unwrap()
        .replace_all(&text, "")
        .into_owned()
}

/// The modules that `start` leads to. Each command counts as a module of its own.
fn reached_from(start: &str) -> BTreeSet<String> {
    let path = Regex::new(r"\b(crate|commands|super)::(\w+|\{[^;]*)").unwrap();
    let mut reached = BTreeSet::new();
    let mut pending = vec![start.to_owned()];
    while let Some(module) = pending.pop() {
        let source = source(&module);
        if source.is_empty() || !reached.insert(module.clone()) {
            continue;
        }
        let source = source.replace("crate::commands::", "commands::");
        for (_, [root, names]) in path.captures_iter(&source).map(|found| found.extract()) {
            let is_command =
                root == "commands" || root == "super" && module.starts_with("commands/");
            let names = names
                .split(|c: char| !c.is_alphanumeric() && c != '_')
                .filter(|name| !name.is_empty());
            pending.extend(names.map(|name| {
                if is_command {
                    format!("commands/{name}")
                } else {
                    name.to_owned()
                }
            }));
        }
    }
    reached
}

#[test]
fn nothing_that_gives_a_verdict_reaches_a_model() {
    for judge in [
        "run",
        "drift",
        "diff",
        "parity",
        "plan",
        "suite",
        "commands/diff",
        "commands/run",
        "commands/baseline",
        "commands/guard",
        "commands/compare",
    ] {
        let reached = reached_from(judge);
        assert!(
            reached.contains(judge) && !reached.contains("model"),
            "{judge}: {reached:?}"
        );
    }
    assert!(reached_from("commands/explain").contains("model"));
}
