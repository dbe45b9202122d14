//! `specguard auto`

use std::path::PathBuf;
use std::time::Duration;

use anyhow::ensure;

use super::Verdict;
use super::recordings::Recordings;
use super::results::Results;
use super::target::{Target, positive};
use crate::console::{self, STRONG};
use crate::model;
use crate::repair::{self, Loop, Outcome, Preparation};
use crate::run::RunOptions;
use crate::spec::LoadOptions;
use crate::suite::{Options, SuiteDir, Update};

/// Generate or update a suite, run it, and repair the inputs that the server refuses
#[derive(Debug, clap::Args)]
#[command(
    after_help = "Example:\n  specguard auto openapi.yaml --suite tests/api --base-url http://localhost:8080 --mark-known",
    mut_arg("request_timeout", |arg| arg.long("request-timeout"))
)]
pub struct Args {
    /// The descriptions, for a new suite or in place of those in suite.yaml
    #[arg(value_name = "SPEC")]
    descriptions: Vec<String>,
    /// An ICD file, or a folder of them (repeatable)
    #[arg(long, value_name = "FILE")]
    schema: Vec<String>,
    /// The suite's folder [default: this folder, or the only suite in tests/]
    #[arg(long, value_name = "DIR", visible_aliases = ["out", "output-dir"])]
    suite: Option<PathBuf>,
    /// The most rounds of repair
    #[arg(long, value_name = "N", default_value_t = 3)]
    max_retries: usize,
    /// Stop when one run of the tests takes longer than this
    #[arg(long, value_name = "SECONDS", default_value_t = 1800.0, value_parser = positive)]
    timeout: f64,
    /// Record the mismatches that remain as known failures, and ignore what cannot be sent
    #[arg(long)]
    mark_known: bool,
    /// Log hand edits as yours, and go on
    #[arg(long)]
    adopt_edits: bool,
    /// Where the runtime of a new suite comes from: `vendored`, a folder, a git URL[#REVISION] or a version
    #[arg(long, value_name = "SOURCE")]
    runtime: Option<String>,
    #[command(flatten)]
    results: Results,
    #[command(flatten)]
    load: LoadOptions,
    #[command(flatten)]
    model: model::Options,
    #[command(flatten)]
    target: Target,
    #[command(flatten)]
    recordings: Recordings,
}

impl Args {
    pub fn execute(self) -> anyhow::Result<Verdict> {
        let run = RunOptions {
            timeout: Some(Duration::from_secs_f64(self.timeout)),
            ..self.target.run_options()?
        };
        let folder = match self.suite {
            Some(folder) => folder,
            None => SuiteDir::find(None)?.root().to_owned(),
        };
        let options = Options {
            adopt_edits: self.adopt_edits,
            load: self.load,
            ..Options::default()
        };
        let runtime = self.runtime.as_deref().map(str::parse).transpose()?;
        let mut update = Update::begin(
            &folder,
            Options {
                runtime,
                ..options.clone()
            },
        )?;
        update.describe_by(&[self.descriptions, self.schema].concat());
        ensure!(
            !update.settings.descriptions.is_empty(),
            "name the API's description, as in `specguard auto openapi.yaml --suite tests/api`"
        );
        let api = update.load()?;
        self.recordings.extend(&mut update, &api)?;
        let (api, written) = match repair::prepare(update, api)? {
            Preparation::Ready(api, written) => (api, written),
            Preparation::Breaking(findings) => {
                console::print(if self.results.json {
                    serde_json::json!({ "breaking": findings }).to_string()
                } else {
                    repair::breaking_text(&findings)
                });
                let folder = folder.to_string_lossy();
                console::note(format_args!(
                    "Nothing was updated. If the change is meant: {STRONG}specguard update --suite {}{STRONG:#}",
                    shlex::try_quote(&folder)?
                ));
                return Ok(Verdict::Failed);
            }
        };
        console::note(written.totals());
        let model = self.model.connect();
        let (suite, rounds, mark_known) = (&written.suite, self.max_retries, self.mark_known);
        let outcome = Loop {
            suite,
            api: &api,
            run: &run,
            update: &options,
            model: model.as_ref(),
            rounds,
            mark_known,
        }
        .close()?;
        self.results.print(&outcome, Outcome::text)?;
        self.results.write_junit(suite, &outcome.run)?;
        if !mark_known && outcome.run.failures().next().is_some() {
            console::note(format_args!(
                "To gate on new faults only, add {STRONG}--mark-known{STRONG:#}."
            ));
        }
        super::run::verdict(&outcome.run)
    }
}
