//! Checks that each description of a folder generates a clean suite with all its operations.
//!
//! ```text
//! cargo run --example check_descriptions -- FOLDER [TEXT]
//! ```
//!
//! `FOLDER/MANIFEST.tsv` has the columns `entry`, a file below the folder, and `operations`, their
//! number. With `TEXT`, only the entries that hold it are checked.

use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};

use anyhow::{Context, Result, ensure};
use specguard_tests::{Outcome, Sandbox, cargo, repository};

/// How much of a failed command's output is shown.
const SHOWN_LINES: usize = 40;

/// One line of the manifest.
struct Entry {
    file: String,
    operations: u64,
}

fn main() -> Result<ExitCode> {
    let mut arguments = std::env::args().skip(1);
    let folder = arguments
        .next()
        .context("give a folder that holds a MANIFEST.tsv")?;
    let folder: PathBuf = std::path::absolute(folder)?;
    let wanted = arguments.next().unwrap_or_default();
    let mut entries = manifest(&folder.join("MANIFEST.tsv"))?;
    entries.retain(|entry| entry.file.contains(&wanted));
    ensure!(!entries.is_empty(), "there is no entry to check");
    let mut failed = 0;
    for entry in &entries {
        match check(&folder, entry) {
            Ok(tests) => println!(
                "ok      {}: {} operations, {tests} tests",
                entry.file, entry.operations
            ),
            Err(error) => {
                println!("FAILED  {}: {error:#}", entry.file);
                failed += 1;
            }
        }
    }
    println!("{} passed, {failed} failed", entries.len() - failed);
    Ok(ExitCode::from(u8::from(failed > 0)))
}

fn manifest(path: &Path) -> Result<Vec<Entry>> {
    let text = specguard::files::read_text(path)?;
    let lines = text.lines().filter(|line| !line.trim().is_empty());
    let mut rows = lines.map(|line| line.split('\t').map(str::trim).collect::<Vec<_>>());
    let heading = rows.next().unwrap_or_default();
    let column = |name: &str| {
        heading
            .iter()
            .position(|title| *title == name)
            .with_context(|| format!("the manifest has no column `{name}`"))
    };
    let (file, operations) = (column("entry")?, column("operations")?);
    let entry = |row: &[&str]| {
        Some(Entry {
            file: row.get(file)?.to_string(),
            operations: row.get(operations)?.parse().ok()?,
        })
    };
    rows.map(|row| {
        entry(&row).with_context(|| format!("this row lacks a file or a count: {row:?}"))
    })
    .collect()
}

/// The number of tests in the entry's suite, if all is well with it.
fn check(folder: &Path, entry: &Entry) -> Result<u64> {
    let sandbox = Sandbox::new();
    let suite = sandbox.unique_name();
    let mut generate = sandbox.command(&["generate", "--json", "--out", &suite]);
    generate
        .arg(folder.join(&entry.file))
        .arg("--runtime")
        .arg(repository().join("specguard-runtime"));
    let summary = succeed("generate", &mut generate)?.json();
    let found = &summary["operations"];
    ensure!(
        *found == entry.operations,
        "{found} operations, not {}",
        entry.operations
    );
    for arguments in [
        &["fmt", "--check"][..],
        &["clippy", "--quiet", "--all-targets", "--", "-D", "warnings"],
    ] {
        // Incremental data of one large suite runs to gigabytes, and is of no use to the next.
        succeed(
            arguments[0],
            cargo()
                .args(arguments)
                .env("CARGO_INCREMENTAL", "0")
                .current_dir(sandbox.path(&suite)),
        )?;
    }
    summary["cases"]
        .as_u64()
        .context("the summary counts no cases")
}

fn succeed(name: &str, command: &mut Command) -> Result<Outcome> {
    let outcome = Outcome::of(command);
    let start: Vec<_> = outcome
        .stderr
        .lines()
        .chain(outcome.stdout.lines())
        .take(SHOWN_LINES)
        .collect();
    ensure!(
        outcome.code == Some(0),
        "{name} failed\n{}",
        start.join("\n")
    );
    Ok(outcome)
}
