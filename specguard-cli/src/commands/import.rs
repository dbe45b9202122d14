//! `specguard import`

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::{Context, ensure};

use super::Verdict;
use super::recordings::{Module, Recordings, holds_other_text, summary};
use crate::console::{self, STRONG, count, plain_lines};
use crate::drift::Baseline;
use crate::files::write_atomically;
use crate::report::Outputs;
use crate::spec::{self, Api, LoadOptions, Service};
use crate::suite::{Options, Update};
use crate::traffic::{Scenarios, corpus};

/// Turn a HAR file or AREX records into regression tests, a parity corpus or a baseline
#[derive(Debug, clap::Args)]
#[command(after_help = "Examples:
  specguard import session.har --suite tests/api
  specguard import --api-name shop --arex-url http://localhost:8093 --corpus corpus.yaml")]
#[command(group = clap::ArgGroup::new("written").required(true).multiple(true))]
pub struct Args {
    /// A HAR file
    #[arg(value_name = "HAR", conflicts_with_all = ["har", "api_name"])]
    file: Option<PathBuf>,
    /// Add tests to the suite in this folder, or make one there
    #[arg(long, value_name = "DIR", group = "written", visible_alias = "out")]
    suite: Option<PathBuf>,
    /// Write a corpus for `specguard compare`
    #[arg(long, value_name = "FILE", group = "written")]
    corpus: Option<PathBuf>,
    /// Write a baseline for `specguard guard`
    #[arg(long, value_name = "FILE", group = "written")]
    baseline: Option<PathBuf>,
    /// The description that names the operations [default: the suite's]
    #[arg(long, value_name = "SPEC")]
    spec: Vec<String>,
    /// Replace files that exist
    #[arg(long)]
    force: bool,
    /// Where a new suite's runtime comes from, as for `generate`
    #[arg(long, value_name = "SOURCE", requires = "suite")]
    runtime: Option<String>,
    /// Keep only requests at or below this path; * is any segment (repeatable)
    #[arg(long, value_name = "PATH")]
    path: Vec<String>,
    /// Leave out requests at or below this path (repeatable)
    #[arg(long, value_name = "PATH")]
    exclude_path: Vec<String>,
    #[command(flatten)]
    recordings: Recordings,
    #[command(flatten)]
    load: LoadOptions,
}

impl Args {
    /// Everything is made and checked before the first file is written.
    pub fn execute(mut self) -> anyhow::Result<Verdict> {
        self.recordings.har = self.file.take().or(self.recordings.har.take());
        self.check_paths()?;
        let traffic = self.recordings.read(&self.path, &self.exclude_path)?;
        let traffic = traffic.context("name a HAR file, or an AREX application with --api-name")?;
        let update = self
            .suite
            .as_deref()
            .map(|folder| self.begin(folder))
            .transpose()?;
        let described = self.description(update.as_ref())?;
        // The one service of a suite with no description.
        let bare = Api {
            services: vec![Service::default()],
            ..Api::default()
        };
        let api = described.as_ref().unwrap_or(&bare);
        let scenarios = Scenarios::new(&traffic, api, &self.recordings.options())?;

        let corpus = self
            .corpus
            .as_deref()
            .map(|path| self.make_corpus(path, &scenarios))
            .transpose()?;
        let module = update
            .as_ref()
            .map(|update| self.make_module(update, api, &scenarios))
            .transpose()?;
        let baseline = self.baseline.as_ref().map(|_| {
            let exchanges =
                traffic.for_baseline(&scenarios, module.as_ref().map(|it| &it.tests.operations));
            Baseline::from_exchanges(&exchanges, described.as_ref())
        });
        let baseline = baseline.transpose()?;
        let mut variables = BTreeSet::new();
        if let Some((mut update, module)) = update.zip(module) {
            update.add_module(&module.name, module.text);
            match update.is_new() {
                true => _ = update.finish(api)?,
                false => update.finish_additions()?,
            }
            variables = module.tests.variables;
            announce(&module.path, count(scenarios.count(), "test"));
        }
        if let Some((path, corpus)) = self.corpus.as_ref().zip(corpus) {
            write_atomically(path, corpus.text)?;
            variables.extend(corpus.variables);
            announce(path, count(corpus.cases, "case"));
        }
        if let Some((path, baseline)) = self.baseline.as_ref().zip(baseline) {
            baseline.save(path)?;
            announce(path, count(baseline.operations.len(), "operation"));
        }
        console::print(match self.suite.is_some() || self.corpus.is_some() {
            true => summary(&scenarios, &variables),
            false => plain_lines(&format!("Imported the recording{}", traffic.skipped)).into(),
        });
        if let Some(folder) = &self.suite {
            console::note(format_args!(
                "Review the requests for personal data. Next: {STRONG}specguard run {} --base-url URL -- recorded{STRONG:#}",
                shlex::try_quote(&folder.to_string_lossy())?
            ));
        }
        Ok(Verdict::Passed)
    }

    fn make_corpus(&self, path: &Path, scenarios: &Scenarios) -> anyhow::Result<corpus::Written> {
        let corpus = corpus::write(scenarios, path.extension().is_some_and(|it| it == "json"));
        ensure!(
            corpus.cases > 0,
            "no request has a method that a corpus can hold"
        );
        self.ensure_free(path, &corpus.text)?;
        Ok(corpus)
    }

    fn make_module(
        &self,
        update: &Update,
        api: &Api,
        scenarios: &Scenarios,
    ) -> anyhow::Result<Module> {
        let module = self.recordings.module(update, api, scenarios)?;
        self.ensure_free(&module.path, &module.text)?;
        Ok(module)
    }

    fn ensure_free(&self, path: &Path, text: &str) -> anyhow::Result<()> {
        ensure!(
            self.force || !holds_other_text(path, text)?,
            "{} exists and may hold your edits; choose another name, or replace it with --force",
            path.display()
        );
        Ok(())
    }

    fn check_paths(&self) -> anyhow::Result<()> {
        let outputs = Outputs {
            report: self.corpus.clone(),
            html: self.baseline.clone(),
            ..Outputs::default()
        };
        let inputs = self
            .spec
            .iter()
            .map(Path::new)
            .chain(self.recordings.har.as_deref());
        ensure!(
            outputs.check(inputs).is_ok(),
            "--corpus and --baseline each need a file of their own"
        );
        let taken = self
            .baseline
            .as_deref()
            .filter(|path| path.exists() && !self.force);
        taken.map_or(Ok(()), |path| {
            Err(crate::drift::DriftError::BaselineExists(path.into()).into())
        })
    }

    fn begin(&self, folder: &Path) -> anyhow::Result<Update> {
        let options = Options {
            runtime: self.runtime.as_deref().map(str::parse).transpose()?,
            load: self.load.clone(),
            ..Options::default()
        };
        let mut update = Update::begin(folder, options)?;
        update.describe_by(&self.spec);
        Ok(update)
    }

    fn description(&self, update: Option<&Update>) -> anyhow::Result<Option<Api>> {
        Ok(match update {
            Some(update) if !update.settings.descriptions.is_empty() => Some(update.load()?),
            _ if self.spec.is_empty() => None,
            _ => Some(spec::load(&self.spec, &self.load)?),
        })
    }
}

fn announce(path: &Path, contents: String) {
    console::print(plain_lines(&format!(
        "Wrote {contents} to {}",
        path.display()
    )));
}
