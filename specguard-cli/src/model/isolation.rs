//! Shows that no chain of imports leads from what gives a verdict to a model.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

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
    let code = text
        .split_inclusive('\n')
        .filter(|line| !line.trim_start().starts_with("//"));
    code.collect::<String>()
        .replace("crate::commands::", "commands::")
}

/// The name after each `root` in `source`, or every name in the braces after it.
fn names_after<'a>(root: &'a str, source: &'a str) -> impl Iterator<Item = &'a str> {
    source.split(root).skip(1).flat_map(|rest| {
        let statement = rest.split(';').next().unwrap_or_default();
        let names = statement.split(|c: char| !c.is_alphanumeric() && c != '_');
        names
            .filter(|name| !name.is_empty())
            .take(if rest.starts_with('{') { usize::MAX } else { 1 })
    })
}

/// The modules that `starts` lead to. Each command counts as a module of its own.
fn reached_from(starts: &[&str]) -> BTreeSet<String> {
    let mut reached = BTreeSet::new();
    let mut pending: Vec<_> = starts.iter().map(|start| start.to_string()).collect();
    while let Some(module) = pending.pop() {
        if !reached.insert(module.clone()) {
            continue;
        }
        let source = source(&module);
        let siblings = names_after("super::", &source).filter(|_| module.starts_with("commands/"));
        let commands = names_after("commands::", &source).chain(siblings);
        pending.extend(commands.map(|name| format!("commands/{name}")));
        pending.extend(names_after("crate::", &source).map(str::to_owned));
    }
    reached
}

#[test]
fn nothing_that_gives_a_verdict_reaches_a_model() {
    let judges = [
        "run",
        "drift",
        "commands/run",
        "commands/baseline",
        "commands/guard",
        "commands/diff",
        "commands/compare",
    ];
    assert!(judges.iter().all(|judge| !source(judge).is_empty()));
    let reached = reached_from(&judges);
    assert!(
        reached.contains("plan") && !reached.contains("model"),
        "{reached:?}"
    );
    assert!(reached_from(&["commands/generate"]).contains("model"));
}
