//! `specguard run`

use std::path::PathBuf;

use anyhow::bail;

use super::Verdict;
use super::results::Results;
use super::target::Target;
use crate::run::{self, RunOptions, RunReport};
use crate::suite::SuiteDir;

/// Build a suite and run it against an API
#[derive(Debug, clap::Args)]
#[command(
    after_help = "Example:\n  specguard run tests/api --base-url http://localhost:8080 -- boundary"
)]
pub struct Args {
    /// The suite's folder [default: this folder, or the only suite in tests/]
    #[arg(value_name = "SUITE")]
    folder: Option<PathBuf>,
    /// The same as SUITE
    #[arg(long, value_name = "DIR", conflicts_with = "folder")]
    suite: Option<PathBuf>,
    /// Run only the tests that the last update may have affected
    #[arg(long)]
    only_changed: bool,
    /// Like --only-changed, for update N and all later ones
    #[arg(long, value_name = "N")]
    since: Option<usize>,
    #[command(flatten)]
    results: Results,
    /// Arguments for the test binary, such as a filter or --include-ignored
    #[arg(last = true, value_name = "LIBTEST")]
    libtest_args: Vec<String>,
    #[command(flatten)]
    target: Target,
}

impl Args {
    pub fn execute(self) -> anyhow::Result<Verdict> {
        let suite = SuiteDir::find(self.folder.or(self.suite).as_deref())?;
        let is_narrowed = self.only_changed || self.since.is_some();
        let exact_tests = is_narrowed
            .then(|| suite.changed_tests(self.since))
            .transpose()?;
        if exact_tests.as_ref().is_some_and(Vec::is_empty) {
            bail!(
                "there is nothing to run: no update in that range affects a test. Reach further back with --since N, or run the whole suite"
            );
        }
        let options = RunOptions {
            exact_tests,
            libtest_args: self.libtest_args,
            ..self.target.run_options()?
        };
        if options
            .libtest_args
            .iter()
            .any(|arg| matches!(arg.as_str(), "--list" | "--help" | "-h"))
        {
            run::query_suite(&suite, &options)?;
            return Ok(Verdict::Passed);
        }
        let report = run::run_suite(&suite, &options)?;
        self.results.print(&report, RunReport::summary)?;
        self.results.write_junit(&suite, &report)?;
        verdict(&report)
    }
}

/// How a command ends that has nothing to go by but a run.
pub fn verdict(report: &RunReport) -> anyhow::Result<Verdict> {
    match report.verdict() {
        run::Verdict::Passed => Ok(Verdict::Passed),
        run::Verdict::Failed => Ok(Verdict::Failed),
        run::Verdict::Inconclusive(reason) => bail!(reason),
    }
}
