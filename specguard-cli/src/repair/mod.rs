//! The closed loop: run, classify, repair inputs, and run again. No expectation ever changes.

mod answer;
mod guesses;
mod marks;
mod outcome;
mod passed;
mod prepare;
mod search;
mod settle;
mod subject;

use std::collections::BTreeSet;
use std::time::Duration;

use specguard_runtime::events::{Class, KEEP_GOING_VARIABLE};

pub use outcome::{Outcome, breaking_text};
pub use prepare::{Preparation, prepare};

use self::passed::Passed;
use self::subject::{Fate, Request, Subject};
use crate::console::{self, count};
use crate::model::Model;
use crate::plan::Leeway;
use crate::run::{self, RunError, RunOptions, RunReport, Status};
use crate::spec::Api;
use crate::suite::settings::Settings;
use crate::suite::{self, Author, SuiteDir, SuiteError, Update};

/// How long to wait before each further try, when the API cannot be reached.
const WAITS: [Duration; 2] = [Duration::from_secs(1), Duration::from_secs(3)];

/// Why the loop reached no verdict.
#[derive(Debug, thiserror::Error)]
pub enum AutoError {
    /// The suite could not be read or written.
    #[error(transparent)]
    Suite(#[from] SuiteError),
    /// The suite did not run to its end.
    #[error(transparent)]
    Run(#[from] RunError),
    /// The API stayed out of reach. This holds the cause.
    #[error("{0}, and again on two retries; check that the API is up at the base URL")]
    Environment(String),
}

/// One suite, and how to go about it.
pub struct Loop<'a> {
    /// The suite, which is up to date with `api`.
    pub suite: &'a SuiteDir,
    /// What it tests.
    pub api: &'a Api,
    /// How to run it.
    pub run: &'a RunOptions,
    /// How to store changes to it.
    pub update: &'a suite::Options,
    /// Whom to ask where the rules find no repair.
    pub model: Option<&'a Model>,
    /// The most rounds of repair.
    pub rounds: usize,
    /// Whether to record what is still red at the end.
    pub mark_known: bool,
}

impl Loop<'_> {
    /// Goes round until nothing more can be repaired.
    pub fn close(&self) -> Result<Outcome, AutoError> {
        let passed = Passed::read(self.suite)?;
        let mut outcome = Outcome::default();
        outcome.run = self.run_tests(None, &mut outcome.environment_retries)?;
        if outcome.run.are_credentials_rejected() {
            return Ok(outcome);
        }
        let mut given_up = Vec::new();
        while outcome.rounds < self.rounds && self.repair(&passed, &mut given_up, &mut outcome)? {}
        if self.mark_known {
            self.settle(&passed, &mut outcome)?;
        }
        outcome.regressions = failed(&outcome.run)
            .filter(|test| passed.contains(test))
            .collect();
        passed.extend(self.suite, &outcome.run)?;
        Ok(outcome)
    }

    /// One round. Returns whether there was anything to try.
    fn repair(
        &self,
        passed: &Passed,
        given_up: &mut Vec<Subject>,
        outcome: &mut Outcome,
    ) -> Result<bool, AutoError> {
        let settings = self.suite.settings()?;
        let mut subjects = self.subjects(&settings, &outcome.run)?;
        let is_stale = |subject: &Subject| {
            given_up
                .iter()
                .any(|old| old.test == subject.test && old.blocked_by == subject.blocked_by)
        };
        subjects.retain(|subject| !passed.contains(&subject.test) && !is_stale(subject));
        // A setup gets its chance before its dependants look for a way around it.
        let open: BTreeSet<String> = subjects
            .iter()
            .filter(|subject| subject.request == Request::Valid)
            .map(|subject| subject.operation.clone())
            .collect();
        subjects.retain(|subject| {
            subject
                .blocked_by
                .as_ref()
                .is_none_or(|setup| !open.contains(setup))
        });
        if subjects.is_empty() {
            return Ok(false);
        }
        outcome.rounds += 1;
        console::note(format_args!(
            "Round {}: {} to repair",
            outcome.rounds,
            count(subjects.len(), "request")
        ));
        let repairs = self.search(&settings, subjects.clone())?;
        given_up.extend(
            subjects
                .into_iter()
                .filter(|subject| !repairs.contains_key(&subject.operation)),
        );
        if repairs.is_empty() {
            return Ok(true);
        }
        let tests_of_repaired = || -> Result<BTreeSet<String>, SuiteError> {
            Ok(self
                .suite
                .tests_by_operation()?
                .into_iter()
                .filter(|(key, _)| repairs.contains_key(key))
                .flat_map(|(_, tests)| tests)
                .collect())
        };
        let before = tests_of_repaired()?;
        self.store("repaired inputs", |settings| {
            *settings = search::with_repairs(settings, &repairs)
        })?;
        outcome
            .run
            .tests
            .retain(|test| !before.contains(&test.name));
        let is_blocked = |test: &&run::TestResult| {
            test.failures.iter().any(|failure| {
                failure
                    .operation
                    .as_ref()
                    .is_some_and(|key| repairs.contains_key(key))
            })
        };
        let affected = outcome
            .run
            .tests
            .iter()
            .filter(is_blocked)
            .map(|test| test.name.clone())
            .chain(tests_of_repaired()?)
            .collect();
        let again = self.run_tests(Some(affected), &mut outcome.environment_retries)?;
        outcome.run.overlay(again);
        for (operation, edits) in repairs {
            outcome.repairs.entry(operation).or_default().extend(edits);
        }
        Ok(true)
    }

    /// For each operation, the first of its two requests that was not accepted.
    fn subjects(&self, settings: &Settings, report: &RunReport) -> Result<Vec<Subject>, AutoError> {
        let options = settings.plan_options(self.api)?;
        let leeway = Leeway::new(self.api, settings, &options);
        let subject = |operation: String| {
            let module = leeway.module(&operation)?;
            // An operation that the filters leave out shows only in the tests that it blocks.
            let as_setup = || {
                report
                    .tests
                    .iter()
                    .map(Fate::of)
                    .find_map(|fate| match fate {
                        Fate::Blocked(setup, answer)
                            if setup == operation && answer.status >= 400 =>
                        {
                            Some(Fate::Refused(answer))
                        }
                        _ => None,
                    })
            };
            let fate = |request: Request| report.test(&request.test(&module)).map(Fate::of);
            let (request, fate) = match fate(Request::Valid).or_else(as_setup)? {
                Fate::Accepted => (Request::Full, fate(Request::Full)?),
                fate => (Request::Valid, fate),
            };
            let (blocked_by, answer) = match fate {
                Fate::Refused(answer) => (None, answer),
                Fate::Blocked(setup, answer) => (Some(setup), answer),
                Fate::Accepted | Fate::Beyond => return None,
            };
            Some(Subject {
                test: request.test(&module),
                operation,
                request,
                blocked_by,
                answer,
            })
        };
        Ok(self
            .api
            .operations
            .iter()
            .map(|operation| operation.key())
            .filter_map(subject)
            .collect())
    }

    fn store(&self, note: &str, change: impl FnOnce(&mut Settings)) -> Result<(), AutoError> {
        let options = suite::Options {
            author: Author::Tool,
            note: Some(format!("auto: {note}")),
            ..self.update.clone()
        };
        let mut update = Update::begin(self.suite.root(), options)?;
        change(&mut update.settings);
        update.finish(self.api)?;
        Ok(())
    }

    /// Runs these tests, or all, and again those that could not reach the API.
    fn run_tests(
        &self,
        tests: Option<Vec<String>>,
        retries: &mut usize,
    ) -> Result<RunReport, AutoError> {
        let run = |exact_tests| {
            let mut options = RunOptions {
                exact_tests,
                ..self.run.clone()
            };
            if self.mark_known {
                options.env.insert(KEEP_GOING_VARIABLE.into(), "1".into());
            }
            run::run_suite(self.suite, &options)
        };
        let mut report = run(tests)?;
        let mut waits = WAITS.iter();
        loop {
            let cut_off: Vec<_> = report
                .failures()
                .filter(|failure| failure.class == Class::Environment)
                .collect();
            let Some(first) = cut_off.first() else {
                return Ok(report);
            };
            let wait = waits
                .next()
                .ok_or_else(|| AutoError::Environment(first.cause.clone()))?;
            console::warn(format_args!(
                "{}; trying again in {} s",
                first.cause,
                wait.as_secs()
            ));
            std::thread::sleep(*wait);
            *retries += 1;
            let again = run(Some(
                cut_off.iter().map(|failure| failure.test.clone()).collect(),
            ))?;
            report.overlay(again);
        }
    }
}

fn failed(report: &RunReport) -> impl Iterator<Item = String> {
    report
        .tests
        .iter()
        .filter(|test| test.status == Status::Failed)
        .map(|test| test.name.clone())
}
