//! `--mark-known`: marks and runs again until a run brings nothing new.

use std::collections::BTreeSet;
use std::num::NonZeroUsize;

use specguard_runtime::events::Failure;

use super::passed::Passed;
use super::{AutoError, Loop, Outcome, failed, marks};
use crate::console::{self, count};
use crate::run::{RunOptions, RunReport};

/// A skipped test changes what others meet, so marking may take several runs, but at most so many.
const MOST_RUNS: usize = 8;
/// How many red tests run alone at first. Each further batch is four times as large.
const FIRST_BATCH: usize = 50;

impl Loop<'_> {
    pub(super) fn settle(&self, passed: &Passed, outcome: &mut Outcome) -> Result<(), AutoError> {
        let first = self.suite.settings()?;
        let mut is_confirmed = false;
        for _ in 0..MOST_RUNS {
            let red: Vec<String> = failed(&outcome.run).collect();
            if red.is_empty() {
                break;
            }
            let before = self.suite.settings()?;
            let mut settings = before.clone();
            let is_serial = before.jobs == Some(NonZeroUsize::MIN);
            if !is_serial && let Some(test) = self.fails_otherwise_alone(outcome)? {
                console::warn(format_args!(
                    "{test} fails differently beside other tests, so suite.yaml now has `jobs: 1`"
                ));
                settings.jobs = Some(NonZeroUsize::MIN);
            } else {
                marks::mark(&mut settings, &outcome.run, passed);
            }
            if settings == before {
                break;
            }
            outcome.marked = settings
                .known_failures
                .len()
                .saturating_sub(first.known_failures.len());
            outcome.skipped = settings.skip.len() - first.skip.len();
            console::note(format_args!(
                "Running again with {}",
                count(settings.known_failures.len(), "known failure")
            ));
            // One whole run shows that marks hold. Later marks touch only the tests that are red.
            let is_red = |key: &String| before.skip.contains_key(key) || red.contains(key);
            let keeps_jobs = settings.jobs == before.jobs;
            let is_local = is_confirmed && keeps_jobs && settings.skip.keys().all(is_red);
            is_confirmed = keeps_jobs;
            self.store("marked known failures", |stored| *stored = settings)?;
            let again =
                self.run_tests(is_local.then_some(red), &mut outcome.environment_retries)?;
            match is_local {
                true => outcome.run.overlay(again),
                false => outcome.run = again,
            }
        }
        Ok(())
    }

    /// A red test whose failures depend on what runs beside it. No mark would hold for it.
    fn fails_otherwise_alone(&self, outcome: &mut Outcome) -> Result<Option<String>, AutoError> {
        let run = RunOptions {
            jobs: Some(NonZeroUsize::MIN),
            ..self.run.clone()
        };
        let serial = Loop { run: &run, ..*self };
        // One such test settles it, and crashes are the likeliest.
        let mut red = Vec::from_iter(failed(&outcome.run));
        let is_crash = |failure: &Failure| failure.status >= Some(500);
        red.sort_by_cached_key(|test| !failures(&outcome.run, test).any(is_crash));
        let mut size = FIRST_BATCH;
        while !red.is_empty() {
            let batch = Vec::from_iter(red.drain(..size.min(red.len())));
            let alone = serial.run_tests(Some(batch.clone()), &mut outcome.environment_retries)?;
            let differs = |test: &String| causes(&outcome.run, test) != causes(&alone, test);
            if let Some(test) = batch.into_iter().find(differs) {
                return Ok(Some(test));
            }
            size *= 4;
        }
        Ok(None)
    }
}

fn failures<'r>(report: &'r RunReport, test: &str) -> impl Iterator<Item = &'r Failure> + use<'r> {
    let test = report.test(test);
    test.into_iter().flat_map(|test| &test.failures)
}

fn causes<'r>(report: &'r RunReport, test: &str) -> BTreeSet<&'r str> {
    failures(report, test)
        .map(|failure| failure.cause.as_str())
        .collect()
}
