//! Tries guesses against the server until each request is accepted or there are none left.
//!
//! One trial is one build and one run of a scratch suite, with one guess for every open request.

use std::collections::{BTreeMap, VecDeque};

use super::answer::Answer;
use super::guesses::{Guess, guesses};
use super::subject::{Fate, Request, Subject};
use super::{AutoError, Loop};
use crate::console::{Progress, count};
use crate::plan::{self, Edits, Leeway};
use crate::run::{self, RunOptions, RunReport};
use crate::suite::Scratch;
use crate::suite::settings::Settings;

/// The most trials of one round.
const MOST_TRIALS: usize = 14;

/// The search for one request.
struct Quest {
    subject: Subject,
    /// The guesses that were steps forward.
    kept: Edits,
    /// The server's answer with those in place.
    answer: Answer,
    waiting: Option<VecDeque<Guess>>,
    tried: Vec<Edits>,
    has_asked_model: bool,
}

impl Quest {
    fn with(&self, guess: &Guess) -> Edits {
        let reason = format!("without it, {}", self.answer.quoted());
        let explained = guess.edits.iter().map(|(place, input)| {
            let reason = if input.omit {
                reason.replacen("without", "with", 1)
            } else {
                reason.clone()
            };
            (
                place.clone(),
                plan::Input {
                    reason: input.reason.clone().or(Some(reason)),
                    ..input.clone()
                },
            )
        });
        self.kept.clone().into_iter().chain(explained).collect()
    }
}

impl Loop<'_> {
    /// The repairs that got a request accepted, by operation.
    pub(super) fn search(
        &self,
        settings: &Settings,
        subjects: Vec<Subject>,
    ) -> Result<BTreeMap<String, Edits>, AutoError> {
        let quest = |subject: Subject| Quest {
            answer: subject.answer.clone(),
            subject,
            kept: Edits::new(),
            waiting: None,
            tried: Vec::new(),
            has_asked_model: false,
        };
        let mut quests: Vec<Quest> = subjects.into_iter().map(quest).collect();
        let mut found = BTreeMap::new();
        let scratch = Scratch::beside(self.suite)?;
        let options = settings.plan_options(self.api)?;
        for number in 1..=MOST_TRIALS {
            let so_far = with_repairs(
                settings,
                found.iter().chain(
                    quests
                        .iter()
                        .map(|quest| (&quest.subject.operation, &quest.kept)),
                ),
            );
            let leeway = Leeway::new(self.api, &so_far, &options);
            let is_last = number == MOST_TRIALS;
            let trial: Vec<(Quest, Guess)> = quests
                .drain(..)
                .filter_map(|mut quest| {
                    self.next_guess(&leeway, &mut quest, is_last)
                        .map(|guess| (quest, guess))
                })
                .collect();
            if trial.is_empty() {
                break;
            }
            let edits: Vec<Edits> = trial
                .iter()
                .map(|(quest, guess)| quest.with(guess))
                .collect();
            let trying = with_repairs(
                &so_far,
                trial
                    .iter()
                    .map(|(quest, _)| &quest.subject.operation)
                    .zip(&edits),
            );
            let _progress = Progress::start(format!(
                "Trying repairs of {}",
                count(trial.len(), "request")
            ));
            let report = self.try_out(
                &scratch,
                &trying,
                &options,
                trial.iter().map(|(quest, _)| &quest.subject),
            )?;
            for ((mut quest, guess), edits) in trial.into_iter().zip(edits) {
                match report.test(&quest.subject.test).map(Fate::of) {
                    Some(Fate::Accepted) => {
                        found.insert(quest.subject.operation, edits);
                        continue;
                    }
                    // With every field that could go gone, the valid request is all that is left.
                    None if quest.subject.request == Request::Full => {
                        found.insert(quest.subject.operation, edits);
                        continue;
                    }
                    Some(Fate::Refused(answer)) if is_progress(&quest, &guess, &answer) => {
                        quest.subject.blocked_by = None;
                        (quest.kept, quest.answer, quest.waiting) = (edits, answer, None);
                    }
                    _ => {}
                }
                quests.push(quest);
            }
        }
        Ok(found)
    }

    /// A model gets its turn when the rules have no more to offer, or no more time.
    fn next_guess(&self, leeway: &Leeway, quest: &mut Quest, is_last: bool) -> Option<Guess> {
        let waiting = quest
            .waiting
            .get_or_insert_with(|| guesses(leeway, &quest.subject, &quest.answer).into());
        let is_new = |guess: &Guess| {
            !quest.tried.contains(&guess.edits) || !quest.kept.is_empty() && !guess.is_prompted
        };
        let mut guess = std::iter::from_fn(|| waiting.pop_front()).find(is_new);
        let is_for_model = quest.subject.request == Request::Valid
            && quest.subject.blocked_by.is_none()
            && !quest.has_asked_model;
        if let Some(model) = self
            .model
            .filter(|_| is_for_model && (guess.is_none() || is_last))
        {
            quest.has_asked_model = true;
            let (key, answer) = (&quest.subject.operation, &quest.answer);
            let mut edits = model.repair(
                self.api,
                self.api.operation(key)?,
                &leeway.body(key),
                answer.status,
                &answer.text,
            );
            let knobs = leeway.knobs(key);
            edits.retain(|place, _| {
                knobs.iter().all(|knob| {
                    knob.place != *place
                        || !knob.is_under_test
                        || knob.presence == plan::Presence::Absent
                        || knob.presence == plan::Presence::Full
                })
            });
            guess = Some(Guess {
                edits,
                is_prompted: false,
            })
            .filter(|guess| !guess.edits.is_empty())
            .or(guess);
        }
        quest
            .tried
            .extend(guess.as_ref().map(|guess| guess.edits.clone()));
        guess
    }

    fn try_out<'s>(
        &self,
        scratch: &Scratch,
        settings: &Settings,
        options: &plan::Options,
        subjects: impl Iterator<Item = &'s Subject>,
    ) -> Result<RunReport, AutoError> {
        let cases: BTreeMap<&str, &str> = subjects
            .map(|subject| (subject.operation.as_str(), subject.request.case()))
            .collect();
        let only = Some(cases.keys().map(|key| (*key).to_owned()).collect());
        // A known failure would pass for an accepted request.
        let settings = Settings {
            known_failures: Vec::new(),
            budget: Some(3),
            ..settings.clone()
        };
        let mut plan = plan::plan(
            self.api,
            &settings,
            &plan::Options {
                only,
                auth: options.auth.clone(),
                ..plan::Options::default()
            },
        );
        for endpoint in plan
            .groups
            .iter_mut()
            .flat_map(|group| &mut group.endpoints)
        {
            endpoint
                .cases
                .retain(|case| case.name == cases[endpoint.operation.as_str()]);
        }
        let options = RunOptions {
            libtest_args: Vec::new(),
            ..self.run.clone()
        };
        Ok(run::run_suite(scratch.write(&plan)?, &options)?)
    }
}

/// Whether the server has moved on to another complaint.
fn is_progress(quest: &Quest, guess: &Guess, answer: &Answer) -> bool {
    let was_found = quest.answer.status == 404 && answer.status != 404;
    !answer.is_like(&quest.answer)
        && (guess.is_prompted || was_found || quest.subject.blocked_by.is_some())
        && (answer.status != 404 || quest.answer.status == 404)
}

pub fn with_repairs<'e>(
    settings: &Settings,
    repairs: impl IntoIterator<Item = (&'e String, &'e Edits)>,
) -> Settings {
    let mut settings = settings.clone();
    for (operation, edits) in repairs.into_iter().filter(|(_, edits)| !edits.is_empty()) {
        settings
            .repairs
            .entry(operation.clone())
            .or_default()
            .extend(edits.clone());
    }
    settings
}
