//! Recording a baseline for one service, and guarding it.

use std::convert::Infallible;
use std::num::NonZeroUsize;
use std::path::PathBuf;

use specguard_runtime::exchange::Exchange;
use specguard_runtime::redact::Redactor;

use super::baseline::{AMPLE, Baseline, has_items, typical_records};
use super::capture::{self, Capture, Source};
use super::compare::{self, Comparison, Scope};
use super::evidence::{Routes, Shapes, is_success};
use super::ignore::Pattern;
use super::learn::Learner;
use super::survey::Survey;
use super::{DriftError, review};
use crate::console;
use crate::report::{Gate, Report, Rule};
use crate::run::RunOptions;
use crate::spec::{self, Api, LoadOptions, RouteMatcher};
use crate::suite::SuiteDir;

const BASELINE_FILE: &str = "baseline.json";

/// One service to record or to guard.
#[derive(Clone, Default)]
pub struct Job {
    /// Its name in a fleet.
    pub service: Option<String>,
    /// The suite's folder. With no command and no shapes either, a suite is looked for.
    pub suite: Option<PathBuf>,
    /// A program and its arguments, to run in place of the suite.
    pub command: Vec<String>,
    /// The folder that the command runs in.
    pub folder: Option<PathBuf>,
    /// Whether the command records through the middleware alone.
    pub no_proxy: bool,
    /// Files that shards wrote, to read in place of running anything.
    pub shapes: Vec<PathBuf>,
    /// Descriptions in place of the suite's own.
    pub descriptions: Vec<String>,
    /// How descriptions are fetched.
    pub load: LoadOptions,
    /// The baseline, if it is not `baseline.json` in the suite's folder.
    pub baseline: Option<PathBuf>,
    /// Patterns to ignore, beside those of `suite.yaml`.
    pub ignore: Vec<String>,
    /// The gate.
    pub fail_on: Gate,
    /// How the tests run.
    pub run: RunOptions,
}

/// What [`record`] did.
#[derive(Debug)]
pub struct Recorded {
    /// The coverage of the new baseline, and the tests that failed.
    pub report: Report,
    /// How many operations have a new entry, or lost theirs.
    pub changed: usize,
}

/// A job with its inputs read.
struct Ready<'a> {
    source: Source<'a>,
    api: Option<Api>,
    ignore: Vec<Pattern>,
}

impl Job {
    fn suite(&self) -> Result<Option<SuiteDir>, DriftError> {
        let is_wanted = self.suite.is_some() || (self.command.is_empty() && self.shapes.is_empty());
        Ok(is_wanted
            .then(|| SuiteDir::find(self.suite.as_deref()))
            .transpose()?)
    }

    /// The file of the baseline.
    pub fn baseline_path(&self) -> PathBuf {
        self.baseline
            .clone()
            .unwrap_or_else(|| match (&self.suite, self.suite()) {
                (Some(folder), _) => folder.join(BASELINE_FILE),
                (None, Ok(Some(suite))) => suite.path(BASELINE_FILE),
                (None, _) => BASELINE_FILE.into(),
            })
    }

    fn ready(&self) -> Result<Ready<'_>, DriftError> {
        let suite = self.suite()?;
        let (mut descriptions, mut ignore) = (self.descriptions.clone(), self.ignore.clone());
        if let Some(suite) = &suite {
            let settings = suite.settings()?;
            if descriptions.is_empty() && !settings.descriptions.is_empty() {
                descriptions = suite.descriptions(&settings)?;
            }
            ignore.extend(settings.ignore);
        }
        let source = match suite {
            _ if !self.shapes.is_empty() => Source::Shapes(&self.shapes),
            Some(suite) if self.command.is_empty() => Source::Suite(suite),
            _ => Source::Command {
                words: &self.command,
                folder: self.folder.as_deref(),
                uses_proxy: !self.no_proxy,
            },
        };
        Ok(Ready {
            source,
            ignore: ignore
                .iter()
                .map(|text| Pattern::parse(text))
                .collect::<Result<_, _>>()?,
            api: (!descriptions.is_empty())
                .then(|| spec::load(&descriptions, &self.load))
                .transpose()?,
        })
    }

    /// Runs the tests and keeps their shapes, for one shard of a run.
    pub fn capture(&self) -> Result<Capture, DriftError> {
        self.ready()?.capture(&self.run, None, 1)
    }
}

impl Ready<'_> {
    fn capture(
        &self,
        run: &RunOptions,
        baseline: Option<&Baseline>,
        runs: u64,
    ) -> Result<Capture, DriftError> {
        let mut known = match (&self.api, baseline) {
            (Some(api), _) => RouteMatcher::new(api),
            (None, Some(baseline)) if baseline.described => {
                RouteMatcher::from_keys(baseline.operations.keys())
            }
            (None, _) => RouteMatcher::default(),
        };
        let bases = capture::base_urls(run);
        for (variable, base) in &bases {
            let service = variable
                .strip_prefix("SPECGUARD_BASE_URL_")
                .unwrap_or_default();
            known = known.with_base(&service.to_lowercase(), base.as_str());
        }
        self.source.capture(
            run,
            &Routes {
                known,
                bases: bases.into_values().collect(),
            },
            runs,
        )
    }

    /// Asks the operations that gave no success again, one test at a time, and adds the successes
    /// to `capture`. Tests that ran together may have used up a limit, such as one timer a user.
    fn ask_again(
        &self,
        run: &RunOptions,
        baseline: &Baseline,
        silent: &[&String],
        capture: &mut Capture,
    ) -> Result<(), DriftError> {
        let Source::Suite(suite) = &self.source else {
            return Ok(());
        };
        let mut tests = suite.tests_by_operation()?;
        let tests = silent.iter().filter_map(|key| tests.remove(*key)).flatten();
        let alone = RunOptions {
            jobs: Some(NonZeroUsize::MIN),
            exact_tests: Some(tests.filter(|name| name.contains("::happy::")).collect()),
            ..run.clone()
        };
        let mut shapes = match self.capture(&alone, Some(baseline), 1) {
            Err(DriftError::NothingSeen(_)) => return Ok(()),
            again => again?.shapes,
        };
        shapes.operations.retain(|key, answers| {
            answers.statuses.retain(|status, _| is_success(*status));
            silent.contains(&key) && !answers.statuses.is_empty()
        });
        capture.shapes = std::mem::take(&mut capture.shapes).merged(shapes);
        Ok(())
    }

    /// Compares, and returns how many findings the user's patterns hid.
    fn compare(&self, baseline: &Baseline, capture: &Capture, runs: u64) -> (Comparison, usize) {
        let mut comparison = compare::compare(
            baseline,
            &capture.shapes,
            self.api.as_ref(),
            capture.scope,
            runs,
        );
        let ignored = comparison
            .changes
            .extract_if(.., |change| {
                self.ignore
                    .iter()
                    .any(|pattern| pattern.covers(&change.finding))
            })
            .count();
        (comparison, ignored)
    }
}

/// Runs the tests and compares what they saw with the baseline, which stays as it is. The
/// findings are left beside it for [`Review`](super::Review).
pub fn guard(job: &Job) -> Result<Report, DriftError> {
    let (ready, path) = (job.ready()?, job.baseline_path());
    let baseline = Baseline::load(&path)?;
    let mut capture = ready.capture(&job.run, Some(&baseline), 1)?;
    capture.check_it_got_through()?;
    let (mut comparison, mut ignored) = ready.compare(&baseline, &capture, 1);
    let findings = comparison.changes.iter().map(|change| &change.finding);
    let silent = findings.filter(|finding| finding.rule == Rule::OperationUnanswered);
    let silent = Vec::from_iter(silent.map(|finding| &finding.endpoint));
    if !silent.is_empty() && capture.scope == Scope::Whole {
        ready.ask_again(&job.run, &baseline, &silent, &mut capture)?;
        (comparison, ignored) = ready.compare(&baseline, &capture, 1);
    }
    let findings = comparison
        .changes
        .iter()
        .map(|change| change.finding.clone())
        .collect();
    let mut report = Report {
        service: job.service.clone(),
        ignored,
        operations: compare::coverage(&baseline, &capture.shapes, ready.api.as_ref()),
        failed_tests: capture.failed_tests,
        ..Report::new(path.display().to_string(), findings, job.fail_on)
    };
    let has_fault = !report.failed_tests.is_empty()
        || report
            .findings
            .iter()
            .any(|finding| Gate::Breaking.stops(finding.severity()));
    if !report.breached() && !has_fault {
        let nothing = "no operation that answered is in the baseline, so nothing was checked; record one from these tests";
        report.error = capture
            .doubt
            .or((report.compared() == 0).then(|| nothing.to_owned()));
    }
    if let Err(error) = review::propose(&path, &baseline, comparison) {
        console::warn(format_args!(
            "{error}, so `specguard accept` will not know these findings"
        ));
    }
    Ok(report)
}

/// Runs the tests `runs` times and writes the baseline. With `force` it may exist already, and
/// then the entries that the new evidence fits keep their bytes.
pub fn record(job: &Job, runs: u64, force: bool) -> Result<Recorded, DriftError> {
    let (ready, path) = (job.ready()?, job.baseline_path());
    if path.exists() && !force {
        return Err(DriftError::BaselineExists(path));
    }
    let old = path.exists().then(|| Baseline::load(&path)).transpose()?;
    let capture = ready.capture(&job.run, old.as_ref(), runs)?;
    capture.check_it_got_through()?;
    let mut baseline = Baseline::of_shapes(&capture.shapes, ready.api.as_ref(), runs)?;
    if let Some(old) = &old {
        let changes = ready.compare(old, &capture, runs).0.changes;
        let misfits: Vec<&str> = changes
            .iter()
            .map(|change| &*change.finding.endpoint)
            .collect();
        baseline.keep_fitting(old, &misfits, capture.scope);
    }
    if old.as_ref() != Some(&baseline) {
        baseline.save(&path)?;
    }
    review::discard(&path)?;
    if let Some(doubt) = &capture.doubt {
        console::warn(doubt);
    }
    let old = old.unwrap_or_default();
    let lost = old
        .operations
        .keys()
        .filter(|operation| !baseline.operations.contains_key(*operation));
    let new = baseline
        .operations
        .iter()
        .filter(|(operation, entry)| old.operations.get(*operation) != Some(entry));
    let report = Report {
        service: job.service.clone(),
        file: path.display().to_string(),
        operations: compare::coverage(&baseline, &capture.shapes, ready.api.as_ref()),
        failed_tests: capture.failed_tests,
        ..Report::default()
    };
    Ok(Recorded {
        changed: lost.count() + new.count(),
        report,
    })
}

impl Baseline {
    /// The baseline of recorded traffic.
    pub fn from_exchanges(exchanges: &[Exchange], api: Option<&Api>) -> Result<Self, DriftError> {
        let routes = Routes {
            known: api.map(RouteMatcher::new).unwrap_or_default(),
            bases: Vec::new(),
        };
        let Ok(shapes) = Shapes::infer(
            || exchanges.iter().map(Ok::<_, Infallible>),
            &routes,
            &Redactor::from_env(),
        );
        Self::of_shapes(&shapes, api, 1)
    }

    /// The baseline of the shapes that `runs` runs of the tests made.
    pub fn of_shapes(shapes: &Shapes, api: Option<&Api>, runs: u64) -> Result<Self, DriftError> {
        if !shapes.statuses().any(is_success) {
            let problem = "every response was an error, so there is nothing to guard; check the base URL and the credentials";
            return Err(DriftError::NothingSeen(problem.to_owned()));
        }
        let survey = Survey::new(shapes, api, None);
        Ok(Learner::new(&survey, runs).baseline(shapes, api.is_some()))
    }

    /// Puts back the entries of `old`, except for `misfits` and those that can be bettered.
    fn keep_fitting(&mut self, old: &Self, misfits: &[&str], scope: Scope) {
        for (operation, entry) in old
            .operations
            .iter()
            .filter(|(operation, _)| !misfits.contains(&operation.as_str()))
        {
            let is_kept = match self.operations.get(operation) {
                Some(new) => {
                    let (before, now) = (typical_records(entry), typical_records(new));
                    let is_thicker = self.runs > old.runs && before < AMPLE && now > before;
                    !is_thicker && (has_items(entry) || !has_items(new))
                }
                None => scope == Scope::Filtered,
            };
            if is_kept {
                self.operations.insert(operation.clone(), entry.clone());
            }
        }
        self.runs = self.runs.max(old.runs);
        self.described |= old.described;
    }
}
