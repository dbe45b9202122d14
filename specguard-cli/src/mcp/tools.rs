//! The arguments of each tool, and its call into the library.

use std::path::Path;

use anyhow::{anyhow, ensure};
use clap::ValueEnum;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;

use super::{Bounds, answers};
use crate::report::{self, Gate, Report};
use crate::spec::{self, LoadOptions, Source};
use crate::suite::{Options, SuiteDir, Update};
use crate::{diff, drift, files, run};

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Generate {
    /// The suite's folder, such as tests/api.
    suite: String,
    /// Files or URLs. A suite that exists knows its own.
    #[serde(default)]
    descriptions: Vec<String>,
    /// Generate nothing but reads.
    #[serde(default)]
    read_only: bool,
    /// Report what would change, and write nothing.
    #[serde(default)]
    dry_run: bool,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Run {
    /// The suite's folder. By default the only suite in tests/.
    suite: Option<String>,
    /// Run only the tests whose name holds this text, such as `boundary`.
    filter: Option<String>,
    /// An API on this machine, if the server was started without one.
    base_url: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Guard {
    /// The suite's folder. By default the only suite in tests/.
    suite: Option<String>,
    /// The baseline. By default baseline.json in the suite's folder.
    baseline: Option<String>,
    /// The lowest severity that fails: breaking (the default), warning, info or never.
    fail_on: Option<String>,
    /// An API on this machine, if the server was started without one.
    base_url: Option<String>,
    /// How many findings to skip.
    #[serde(default)]
    offset: usize,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Diff {
    /// The earlier description: a file or a URL.
    old: String,
    /// The later one.
    new: String,
    /// The lowest severity that fails: breaking (the default), warning, info or never.
    fail_on: Option<String>,
    /// How many findings to skip.
    #[serde(default)]
    offset: usize,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ReadReport {
    /// The JSON file.
    path: String,
    /// How many findings or cases to skip.
    #[serde(default)]
    offset: usize,
}

impl Generate {
    pub fn call(self, bounds: &Bounds) -> anyhow::Result<Value> {
        self.descriptions
            .iter()
            .try_for_each(|it| bounds.check_description(it))?;
        let options = Options {
            dry_run: self.dry_run,
            ..Options::default()
        };
        let mut update = Update::begin(bounds.path(&self.suite)?, options)?;
        update.describe_by(&self.descriptions);
        ensure!(
            !update.settings.descriptions.is_empty(),
            "a new suite needs `descriptions`"
        );
        update.settings.read_only |= self.read_only;
        let api = update.load()?;
        Ok(answers::generated(&update.finish(&api)?))
    }
}

impl Run {
    pub fn call(self, bounds: &Bounds) -> anyhow::Result<Value> {
        let options = bounds.run(self.base_url.as_deref(), self.filter.as_deref())?;
        let suite = SuiteDir::find(path(bounds, &self.suite)?)?;
        Ok(answers::ran(&run::run_suite(&suite, &options)?))
    }
}

impl Guard {
    pub fn call(self, bounds: &Bounds) -> anyhow::Result<Value> {
        let report = drift::guard(&drift::Job {
            suite: path(bounds, &self.suite)?.map(Path::to_owned),
            baseline: path(bounds, &self.baseline)?.map(Path::to_owned),
            fail_on: gate(self.fail_on)?,
            run: bounds.run(self.base_url.as_deref(), None)?,
            ..drift::Job::default()
        })?;
        answers::page(&report::json::service(&report), self.offset)
    }
}

impl Diff {
    pub fn call(self, bounds: &Bounds) -> anyhow::Result<Value> {
        let read = |description: &String| {
            bounds.check_description(description)?;
            let api = spec::load(std::slice::from_ref(description), &LoadOptions::default())?;
            anyhow::Ok(diff::Snapshot::of(&api))
        };
        let findings = diff::compare(&read(&self.old)?, &read(&self.new)?);
        let report = Report::new(
            Source::parse(&self.new).shown(),
            findings,
            gate(self.fail_on)?,
        );
        answers::page(&report::json::service(&report), self.offset)
    }
}

impl ReadReport {
    pub fn call(self, bounds: &Bounds) -> anyhow::Result<Value> {
        let text = files::read_text(bounds.path(&self.path)?)?;
        answers::page(
            &serde_json::from_str(&text).unwrap_or_default(),
            self.offset,
        )
    }
}

fn path<'a>(bounds: &Bounds, given: &'a Option<String>) -> anyhow::Result<Option<&'a Path>> {
    given.as_deref().map(|path| bounds.path(path)).transpose()
}

fn gate(name: Option<String>) -> anyhow::Result<Gate> {
    let gate = name.map(|name| Gate::from_str(&name, true)).transpose();
    Ok(gate
        .map_err(|_| anyhow!("fail_on is breaking, warning, info or never"))?
        .unwrap_or_default())
}
