//! Builds a suite with cargo, runs it, and collects what happened.

mod build;
mod child;
mod libtest;
mod report;
mod summary;

use std::collections::BTreeMap;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, Instant};

use specguard_runtime::events::{EVENTS_DIR_VARIABLE, Event};
use specguard_runtime::recording::RECORD_DIR_VARIABLE;
use specguard_runtime::redact::Redactor;

pub use child::wait;
pub(crate) use report::is_fault;
pub use report::{Cause, KnownCheck, Leak, RunReport, Status, TestResult, Unreached, Verdict};

use self::build::TestBinary;
use self::child::Stream;
use self::libtest::Transcript;
use crate::console::{self, Progress};
use crate::files::{self, FileError};
use crate::interrupt;
use crate::suite::{SuiteDir, SuiteError};

/// Network tests mostly wait, so many more run at once than there are cores.
const DEFAULT_JOBS: usize = 16;
/// The most bytes of test names on one command line. Windows takes 32,767 in all.
const MAX_NAME_BYTES: usize = 30_000;

/// How to run a suite.
#[derive(Clone, Debug, Default)]
pub struct RunOptions {
    /// Variables to lay over this process's own.
    pub env: BTreeMap<String, String>,
    /// Arguments for libtest, such as a filter.
    pub libtest_args: Vec<String>,
    /// How many tests run at once.
    pub jobs: Option<NonZeroUsize>,
    /// The folder to record exchanges in.
    pub record_dir: Option<PathBuf>,
    /// How long the tests may take in all, the build not counted.
    pub timeout: Option<Duration>,
    /// Run only the tests with these names.
    pub exact_tests: Option<Vec<String>>,
}

/// Why a suite did not run to its end.
#[derive(Debug, thiserror::Error)]
pub enum RunError {
    /// The suite could not be read.
    #[error(transparent)]
    Suite(#[from] SuiteError),
    /// A temporary file could not be used.
    #[error(transparent)]
    File(#[from] FileError),
    /// Nothing says where the API is.
    #[error(
        "no base URL; pass --base-url, set SPECGUARD_BASE_URL, or start the service in support.rs"
    )]
    NoBaseUrl,
    /// A program could not be started or watched.
    #[error("cannot run {program}: {reason}; check that it is installed and on the PATH")]
    Spawn {
        /// The program.
        program: String,
        /// What the system said.
        reason: std::io::Error,
    },
    /// The suite does not compile. This holds what cargo said.
    #[error("the suite does not compile; mend the errors below and run again\n\n{0}")]
    Build(String),
    /// The test binary ended without a result. This holds the end of its output.
    #[error("the tests stopped without a result:\n{0}")]
    Crashed(String),
    /// The time limit passed.
    #[error("the tests were stopped at their time limit; raise it, or run fewer of them")]
    TimedOut,
    /// Ctrl-C was pressed.
    #[error("interrupted")]
    Interrupted,
}

/// Builds and runs a suite. Failing tests are no error: see [`RunReport::verdict`].
pub fn run_suite(suite: &SuiteDir, options: &RunOptions) -> Result<RunReport, RunError> {
    if !options.has_base_url() && !suite.configures_itself() {
        return Err(RunError::NoBaseUrl);
    }
    let target = suite.cargo_target()?;
    let _deferral = interrupt::defer();
    let (binary, operations) = std::thread::scope(|scope| {
        let operations = scope.spawn(|| suite.tests_by_operation());
        (
            TestBinary::build(target, options),
            operations.join().expect("reading does not panic"),
        )
    });
    let (binary, operations) = (binary?, operations?);
    let events = tempfile::tempdir().map_err(FileError::writing(&std::env::temp_dir()))?;
    let started = Instant::now();
    // The runtime keeps to the limit. One more test waits at its gate, and keeps shared records alive.
    let jobs = options
        .jobs
        .or_else(|| suite.settings().ok()?.jobs?.checked_add(1));
    let tests = execute(
        &binary,
        &RunOptions {
            jobs,
            ..options.clone()
        },
        events.path(),
    )?;
    let is_filtered = options.exact_tests.is_some() || tests.filtered_out > 0;
    let mut report = RunReport::new(
        tests.results,
        read_events(events.path())?,
        &operations,
        is_filtered,
    );
    report.duration = started.elapsed();
    Ok(report)
}

/// Prints what libtest has to say to arguments such as `--list`, which run no test.
pub fn query_suite(suite: &SuiteDir, options: &RunOptions) -> Result<(), RunError> {
    let _deferral = interrupt::defer();
    let mut command = TestBinary::build(suite.cargo_target()?, options)?.command(options);
    child::stream(command.args(&options.libtest_args), None, |_, line| {
        console::print(line)
    })?;
    Ok(())
}

fn execute(
    binary: &TestBinary,
    options: &RunOptions,
    events: &Path,
) -> Result<Transcript, RunError> {
    let deadline = options.timeout.map(|timeout| Instant::now() + timeout);
    let redactor = Redactor::from_variables(options.variables());
    let shows_output = options
        .libtest_args
        .iter()
        .any(|arg| libtest::shows_output(arg));
    let progress = Progress::start("Running tests");
    let mut transcript = Transcript::default();
    for selection in options.selections() {
        let mut command = binary.command(options);
        command
            .env(EVENTS_DIR_VARIABLE, events)
            .args(libtest::arguments(&options.libtest_args))
            .args(selection);
        let status = child::stream(&mut command, deadline, |stream, line| {
            if shows_output {
                progress.note(console::plain_lines(&redactor.text(line)));
            }
            match stream {
                Stream::Out => transcript.read(line, &progress),
                Stream::Err => transcript.remember(line),
            }
        })?;
        transcript
            .finish(status)
            .map_err(|end| RunError::Crashed(redactor.text(&end).into_owned()))?;
    }
    // Only now, as a short secret may also be a word in the name of a test.
    for test in &mut transcript.results {
        test.output = redactor.text(&test.output).into_owned();
    }
    Ok(transcript)
}

fn read_events(folder: &Path) -> Result<Vec<Event>, FileError> {
    let mut events = Vec::new();
    for entry in std::fs::read_dir(folder)
        .map_err(FileError::reading(folder))?
        .flatten()
    {
        let text = files::read_text(&entry.path())?;
        // A runtime of another release may know other events.
        events.extend(
            text.lines()
                .filter_map(|line| serde_json::from_str(line).ok()),
        );
    }
    Ok(events)
}

impl RunOptions {
    /// Every variable that the tests see.
    pub(crate) fn variables(&self) -> BTreeMap<String, String> {
        let inherited = std::env::vars_os()
            .filter_map(|(name, value)| name.into_string().ok().zip(value.into_string().ok()));
        let recording = self
            .record_dir
            .iter()
            .map(|folder| (RECORD_DIR_VARIABLE.to_owned(), folder.display().to_string()));
        inherited.chain(self.env.clone()).chain(recording).collect()
    }

    fn has_base_url(&self) -> bool {
        self.variables()
            .iter()
            .any(|(name, value)| name.starts_with("SPECGUARD_BASE_URL") && !value.is_empty())
    }

    /// Gives `command` the variables, with paths that hold in any working folder.
    fn apply(&self, command: &mut Command) {
        const PATHS: [&str; 5] = ["_DIR", "_FILE", "_CLIENT_CERT", "_CLIENT_KEY", "_CA_BUNDLE"];
        command.envs(&self.env);
        for (name, value) in self.variables() {
            let is_path = name == "CARGO_TARGET_DIR"
                || (name.starts_with("SPECGUARD_") && PATHS.iter().any(|part| name.contains(part)));
            if is_path && let Ok(path) = std::path::absolute(value) {
                command.env(name, path);
            }
        }
        if let Some(jobs) = self.jobs {
            command.env("RUST_TEST_THREADS", jobs.to_string());
        } else if !self.variables().contains_key("RUST_TEST_THREADS") {
            command.env("RUST_TEST_THREADS", DEFAULT_JOBS.to_string());
        }
    }

    /// The arguments that select tests, for each start of the binary.
    fn selections(&self) -> Vec<Vec<&str>> {
        let Some(names) = &self.exact_tests else {
            return vec![Vec::new()];
        };
        let longest = names.iter().map(String::len).max().unwrap_or(0) + 1;
        let batches = names.chunks((MAX_NAME_BYTES / longest).max(1));
        batches
            .map(|batch| {
                ["--exact"]
                    .into_iter()
                    .chain(batch.iter().map(String::as_str))
                    .collect()
            })
            .collect()
    }
}
