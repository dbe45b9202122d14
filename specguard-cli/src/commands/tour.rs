//! `specguard tour`

use std::path::{Path, PathBuf};

use anyhow::{Context, ensure};
use clap::Parser;

use super::{Cli, Verdict};
use crate::console::{self, FAINT, GOOD, STRONG};
use crate::demo::{Changes, Demo};
use crate::{files, interrupt};

/// See the whole story on the built-in pet store: generate, run, record, and catch drift
#[derive(Debug, clap::Args)]
#[command(after_help = "Example:\n  specguard tour")]
pub struct Args {
    /// Work in this new folder and keep it, instead of a temporary one
    #[arg(long, value_name = "DIR")]
    keep: Option<PathBuf>,
}

impl Args {
    pub fn execute(self) -> anyhow::Result<Verdict> {
        let _deferral = interrupt::defer();
        let temporary = tempfile::tempdir()?;
        let folder = self.keep.as_deref().unwrap_or(temporary.path());
        let is_empty = !folder
            .read_dir()
            .is_ok_and(|mut entries| entries.next().is_some());
        ensure!(
            is_empty,
            "{} is not empty; give --keep a new folder",
            folder.display()
        );
        files::write_atomically(&folder.join("petstore.yaml"), Demo::DESCRIPTION)?;
        let home = std::env::current_dir()?;
        std::env::set_current_dir(folder)?;
        let told = tell();
        std::env::set_current_dir(home)?;
        told.map(|()| Verdict::Passed)
    }
}

fn tell() -> anyhow::Result<()> {
    let at = |demo: &Demo| format!("--base-url {} --auth-token {}", demo.url(), Demo::TOKEN);
    let store = Demo::start(0, Changes::default())?;
    step(
        "A description becomes Rust tests.",
        "generate petstore.yaml --out petstore",
        Verdict::Passed,
    )?;
    let tests = files::read_text(Path::new("petstore/pets.rs"))?;
    let start = tests
        .lines()
        .skip_while(|line| !line.contains("#[endpoint(POST"))
        .take_while(|line| !line.contains("#[lifecycle]"));
    console::print(format_args!(
        "\n{FAINT}{}\n    ...{FAINT:#}",
        start.take(30).collect::<Vec<_>>().join("\n")
    ));
    step(
        "They pass against the pet store. The first build takes a minute or two.",
        &format!("run petstore {}", at(&store)),
        Verdict::Passed,
    )?;
    step(
        "What it answers is recorded as a baseline.",
        &format!("baseline --suite petstore {}", at(&store)),
        Verdict::Passed,
    )?;
    let rename = vec![("created_at".to_owned(), "createdAt".to_owned())];
    let drifted = Demo::start(
        0,
        Changes {
            rename,
            ..Changes::default()
        },
    )?;
    step(
        "Now the store renames `created_at`. The description never promised it, so every test stays green, but clients read it.",
        &format!(
            "guard --suite petstore --report drift.json {}",
            at(&drifted)
        ),
        Verdict::Failed,
    )?;
    let report: serde_json::Value =
        serde_json::from_str(&files::read_text(Path::new("drift.json"))?)?;
    let is_the_rename = |finding: &serde_json::Value| {
        finding["kind"] == "field_removed" && finding["field"] == "created_at"
    };
    ensure!(
        report["findings"]
            .as_array()
            .is_some_and(|findings| findings.iter().any(is_the_rename)),
        "`guard` missed the renamed field"
    );
    console::print(format_args!(
        "\n{GOOD}`guard` caught the renamed field, and would have failed the build.{GOOD:#}\n\
         For your own API: {STRONG}specguard generate openapi.yaml --out tests/api{STRONG:#}"
    ));
    Ok(())
}

/// Shows a command, and runs it as if it had been typed.
fn step(story: &str, command: &str, expected: Verdict) -> anyhow::Result<()> {
    console::print(format_args!(
        "\n{GOOD}{story}{GOOD:#}\n{STRONG}$ specguard {command}{STRONG:#}"
    ));
    let cli = Cli::try_parse_from(["specguard"].into_iter().chain(command.split(' ')))?;
    let verdict = cli.command.execute().context("the tour cannot go on")?;
    ensure!(
        verdict == expected,
        "`specguard {command}` did not end as the tour expects"
    );
    Ok(())
}
