//! Runs a suite or a command, and reduces what it recorded to shapes.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::process::Command;

use serde::{Deserialize, Serialize};
use specguard_runtime::events::Class;
use specguard_runtime::exchange::Exchange;
use specguard_runtime::recording::{self, RECORD_DIR_VARIABLE, Reader};
use specguard_runtime::redact::Redactor;
use url::Url;

use super::DriftError;
use super::compare::Scope;
use super::evidence::{Routes, Shapes, is_success};
use super::proxy::{self, Proxy};
use crate::console::{self, count};
use crate::files::FileError;
use crate::interrupt;
use crate::report::FailedTest;
use crate::report::stored::{self, Stored};
use crate::run::{self, RunError, RunOptions, Verdict};
use crate::suite::SuiteDir;

/// Where the responses come from.
#[derive(Debug)]
pub enum Source<'a> {
    Suite(SuiteDir),
    Command {
        words: &'a [String],
        folder: Option<&'a Path>,
        uses_proxy: bool,
    },
    /// Files that shards wrote.
    Shapes(&'a [PathBuf]),
}

/// All that is kept of a run. It is also what a shard writes.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Capture {
    pub(super) shapes: Shapes,
    /// The tests that found a fault.
    pub failed_tests: Vec<FailedTest>,
    /// Why the tests reached no verdict of their own.
    pub(super) doubt: Option<String>,
    pub(super) scope: Scope,
}

impl Stored for Capture {
    const NAME: &str = "file of shapes";
    const VERSION: u32 = 1;
    const REMEDY: &str = "Write it again with --write-shapes.";
}

impl Source<'_> {
    /// Runs the tests `runs` times. Bodies exist only until this returns, in a private folder.
    pub fn capture(
        &self,
        options: &RunOptions,
        routes: &Routes,
        runs: u64,
    ) -> Result<Capture, DriftError> {
        let _deferral = interrupt::defer();
        let folder = tempfile::tempdir().map_err(FileError::writing(&std::env::temp_dir()))?;
        // The recorders create this one, for its owner alone.
        let recordings = folder.path().join("recordings");
        let mut capture = Capture::default();
        for _ in 0..runs {
            match self {
                Self::Suite(suite) => capture.run_suite(
                    suite,
                    &RunOptions {
                        record_dir: Some(recordings.clone()),
                        ..options.clone()
                    },
                )?,
                Self::Command {
                    words,
                    folder,
                    uses_proxy,
                } => capture.run_command(words, *folder, options, &recordings, *uses_proxy)?,
                Self::Shapes(files) => return Capture::merge(files),
            }
        }
        if recordings.exists() {
            capture.shapes = Shapes::of_recordings(
                &recordings,
                routes,
                &Redactor::from_variables(options.variables()),
            )?;
        }
        capture
            .failed_tests
            .sort_by(|one, other| one.test.cmp(&other.test));
        capture
            .failed_tests
            .dedup_by(|one, other| one.test == other.test);
        Ok(capture)
    }
}

impl Capture {
    fn run_suite(&mut self, suite: &SuiteDir, options: &RunOptions) -> Result<(), DriftError> {
        let report = run::run_suite(suite, options)?;
        let causes = report.causes();
        if let Verdict::Inconclusive(reason) = report.verdict() {
            if report.are_credentials_rejected()
                || !report
                    .answered
                    .keys()
                    .any(|operation| report.has_reached(operation))
            {
                return Err(DriftError::NothingSeen(reason));
            }
            let cause = causes
                .first()
                .map(|cause| format!("; the first cause is: {}", cause.example.cause));
            self.doubt = Some(format!(
                "no test found a fault, but some were blocked{}. `specguard run` shows them all",
                cause.unwrap_or_default()
            ));
        }
        let mut outages = causes;
        outages.retain(|cause| cause.example.class == Class::Environment);
        if let Some(commonest) = outages.first() {
            let tests = BTreeSet::from_iter(outages.iter().flat_map(|outage| &outage.tests));
            console::warn(format_args!(
                "{} did not get through, so operations may be missing from this run: {}",
                count(tests.len(), "test"),
                commonest.example.cause
            ));
        }
        let faults = report.tests.iter().filter_map(|test| {
            test.failures
                .iter()
                .find(|failure| run::is_fault(failure.class))
        });
        self.failed_tests.extend(faults.map(|failure| FailedTest {
            test: failure.test.clone(),
            cause: failure.cause.clone(),
        }));
        let is_read_only = options
            .variables()
            .get("SPECGUARD_READ_ONLY")
            .is_some_and(|value| !value.is_empty());
        self.scope = if report.filtered || is_read_only {
            Scope::Filtered
        } else {
            Scope::Whole
        };
        Ok(())
    }

    fn run_command(
        &mut self,
        words: &[String],
        folder: Option<&Path>,
        options: &RunOptions,
        recordings: &Path,
        uses_proxy: bool,
    ) -> Result<(), DriftError> {
        let program = words[0].clone();
        let mut command = Command::new(&program);
        command
            .args(&words[1..])
            .envs(&options.env)
            .env(RECORD_DIR_VARIABLE, recordings);
        if let Some(folder) = folder {
            command.current_dir(folder);
        }
        let mut proxies = Vec::new();
        for (variable, base) in base_urls(options).into_iter().filter(|_| uses_proxy) {
            let proxy =
                Proxy::start(&base, &options.variables(), recordings).map_err(DriftError::Proxy)?;
            command.env(variable, &proxy.url);
            proxies.push(proxy);
        }
        let mut child = command.spawn().map_err(|reason| RunError::Spawn {
            program: program.clone(),
            reason,
        })?;
        let status = run::wait(&mut child, None)?;
        if !status.success() {
            // The arguments may hold a secret.
            self.failed_tests.push(FailedTest {
                test: program,
                cause: format!("ended with {status}"),
            });
        }
        Ok(())
    }

    fn merge(files: &[PathBuf]) -> Result<Self, DriftError> {
        let mut all = Self::default();
        for file in files {
            let shard: Self = stored::load(file)?;
            all.shapes = all.shapes.merged(shard.shapes);
            all.failed_tests.extend(shard.failed_tests);
            all.doubt = all.doubt.or(shard.doubt);
        }
        Ok(all)
    }

    /// Fails if the run shows only that it never got through to the API.
    pub(super) fn check_it_got_through(&self) -> Result<(), DriftError> {
        let statuses = || self.shapes.statuses();
        let problem = if self.shapes.operations.is_empty() {
            "no response was recorded; send requests to $SPECGUARD_BASE_URL, which needs --base-url, or add the Recorder middleware to the client"
        } else if statuses().next().is_none() {
            "the API could not be reached; check that it is up at the base URL"
        } else if !statuses().any(is_success)
            && statuses().any(|status| matches!(status, 401 | 403))
            && self.scope != Scope::Filtered
        {
            "no request succeeded, and the API answers 401 or 403; check the credentials"
        } else {
            return Ok(());
        };
        Err(DriftError::NothingSeen(problem.to_owned()))
    }
}

/// Where the services run, by the variable that says so.
pub fn base_urls(options: &RunOptions) -> BTreeMap<String, Url> {
    let variables = options
        .variables()
        .into_iter()
        .filter(|(name, _)| name.starts_with("SPECGUARD_BASE_URL"));
    variables
        .filter_map(|(name, value)| Some((name, Url::parse(&value).ok().filter(Url::has_host)?)))
        .collect()
}

impl Shapes {
    /// The shapes of all recordings in `folder`, which are streamed.
    pub fn of_recordings(
        folder: &Path,
        routes: &Routes,
        secrets: &Redactor,
    ) -> Result<Self, FileError> {
        let files = recording::files_in(folder).map_err(FileError::reading(folder))?;
        let exchanges = || {
            let all = files.iter().flat_map(|file| read(file));
            all.filter(|exchange| !exchange.as_ref().is_ok_and(proxy::has_passed_through))
        };
        Self::infer(exchanges, routes, secrets)
    }
}

fn read(file: &Path) -> impl Iterator<Item = Result<Exchange, FileError>> {
    let (reader, failure) = match Reader::open(file) {
        Ok(reader) => (Some(reader), None),
        Err(error) => (None, Some(Err(error))),
    };
    reader
        .into_iter()
        .flatten()
        .chain(failure)
        .map(move |read| read.map_err(FileError::reading(file)))
}
