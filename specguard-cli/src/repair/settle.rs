//! `--mark-known`: marks and runs again until a run brings nothing new.

use std::collections::BTreeSet;
use std::num::NonZeroUsize;

use super::passed::Passed;
use super::{AutoError, Loop, Outcome, failed, marks};
use crate::console::{self, count};
use crate::run::{RunOptions, RunReport};

/// A marked test goes on to its later checks, so marking takes several runs, but at most so many.
const MOST_RUNS: usize = 60;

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
            let alone = if is_serial {
                None
            } else {
                Some(self.one_at_a_time(red.clone(), outcome)?)
            };
            if let Some(test) = alone.and_then(|alone| fails_otherwise(&outcome.run, &alone)) {
                console::warn(format_args!(
                    "{test} fails differently beside other tests, so suite.yaml now has `jobs: 1`"
                ));
                settings.jobs = Some(NonZeroUsize::MIN);
            } else {
                marks::mark(
                    &mut settings,
                    &outcome.run,
                    outcome
                        .run
                        .tests
                        .iter()
                        .filter(|test| !passed.contains(&test.name)),
                );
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

    fn one_at_a_time(
        &self,
        tests: Vec<String>,
        outcome: &mut Outcome,
    ) -> Result<RunReport, AutoError> {
        let run = RunOptions {
            jobs: Some(NonZeroUsize::MIN),
            ..self.run.clone()
        };
        Loop { run: &run, ..*self }.run_tests(Some(tests), &mut outcome.environment_retries)
    }
}

/// A test whose failures depend on what runs beside it. No mark would hold for it.
fn fails_otherwise(together: &RunReport, alone: &RunReport) -> Option<String> {
    let causes = |report: &'_ RunReport, test: &str| -> BTreeSet<String> {
        report
            .test(test)
            .iter()
            .flat_map(|test| &test.failures)
            .map(|failure| failure.cause.clone())
            .collect()
    };
    failed(together).find(|test| causes(together, test) != causes(alone, test))
}
