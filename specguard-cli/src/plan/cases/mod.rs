//! The tests of one operation.

mod fields;
mod lifecycle;
mod lists;
mod names;
mod requests;
mod statuses;
mod twists;
mod validity;

use super::extra;
use super::message::Message;
use super::outline::{Case, Endpoint, Kind};
use super::planner::Planner;
use super::recipes::Composer;
use super::resources::Entry;
use super::script::{Action, Note, Start, Statuses, Step};
use super::scripter::{Scripter, Usage};
use super::values::Extent;

/// The most tests that one operation gets, unless the settings say otherwise.
pub const DEFAULT_BUDGET: usize = 60;

/// The name of the test that sends the valid request.
pub const SUCCEEDS: &str = "succeeds";

/// The name of the test that sends the request with every field.
pub const ALL_FIELDS: &str = "accepts_all_fields";

/// A test with what it needs.
pub struct Planned {
    case: Case,
    usage: Usage,
}

impl Planned {
    fn reviewed(mut self, guess: Option<String>) -> Self {
        self.case.notes.extend(guess.map(Note::review));
        self
    }
}

/// One operation, as its tests see it.
pub struct Subject<'p, 'a> {
    planner: &'p Planner<'a>,
    entry: &'p Entry<'a>,
    composer: Composer<'p, 'a>,
    valid: &'p Message,
    /// The request with every field, where that is another than the valid one.
    full: Option<Message>,
}

impl<'p, 'a> Subject<'p, 'a> {
    fn scripter(&self) -> Scripter<'p, 'a> {
        Scripter::new(self.planner, self.entry.id)
    }

    fn case(&self, kind: Kind, name: &str, scripter: Scripter, steps: Vec<Step>) -> Planned {
        let (script, usage) = scripter.finish(steps);
        Planned {
            case: Case {
                kind,
                name: name.to_owned(),
                notes: Vec::new(),
                ignore: None,
                script,
            },
            usage,
        }
    }

    /// A test that sends `message` and checks the status.
    fn sending(&self, kind: Kind, name: &str, message: &Message, statuses: Statuses) -> Planned {
        let mut scripter = self.scripter();
        let actions = scripter
            .changes(self.valid, message)
            .into_iter()
            .chain(answered(statuses))
            .collect();
        self.case(kind, name, scripter, vec![Step::new(Start::Valid, actions)])
    }

    /// A test that makes one call on the valid request and checks the status.
    fn twisting(&self, kind: Kind, name: &str, action: Action, statuses: Statuses) -> Planned {
        let actions = [action].into_iter().chain(answered(statuses)).collect();
        self.case(
            kind,
            name,
            self.scripter(),
            vec![Step::new(Start::Valid, actions)],
        )
    }

    /// The request with the most fields, and the function that builds it.
    fn fullest(&self) -> (Start, &Message) {
        self.full
            .as_ref()
            .map_or((Start::Valid, self.valid), |full| (Start::Full, full))
    }

    /// Why the settings skip this test, if they do.
    fn skipped(&self, planned: &Planned) -> Option<String> {
        let (names, skip, id) = (
            &self.planner.names,
            &self.planner.settings.skip,
            self.entry.id,
        );
        if skip.is_empty() {
            return None;
        }
        let own = [
            planned.case.path(names.group(id), names.module(id)),
            self.entry.key.clone(),
        ];
        let setups = planned
            .usage
            .setups
            .iter()
            .map(|setup| format!("setup::{}", names.setup(*setup)));
        let calls = planned
            .usage
            .calls
            .iter()
            .map(|called| self.planner.catalogue[*called].key.clone());
        own.into_iter()
            .chain(setups)
            .chain(calls)
            .find_map(|key| skip.get(&key).cloned())
    }
}

fn answered(statuses: Statuses) -> [Action; 2] {
    [Action::Send, Action::Expect(statuses)]
}

/// The module for `entry`, and what its code needs.
pub fn endpoint(planner: &Planner, entry: &Entry) -> (Endpoint, Usage) {
    let (recipe, composer) = (planner.recipe(entry.id), Composer::of(planner, entry));
    let forbidden = (planner.settings.read_only && !entry.is_read())
        .then(|| "the suite is read-only".to_owned());
    let hindrance = forbidden
        .clone()
        .or_else(|| recipe.obstacle.clone())
        .or_else(|| validity::flaw(composer));
    let full = hindrance
        .is_none()
        .then(|| validity::request(composer, Extent::Full))
        .flatten();
    let subject = Subject {
        planner,
        entry,
        composer,
        valid: &recipe.valid,
        full,
    };

    let mut scripter = subject.scripter();
    let actions = scripter.base();
    let (valid, mut usage) = scripter.finish(vec![Step::new(Start::Request, actions)]);
    let full = subject.full.as_ref().map(|full| {
        let mut scripter = subject.scripter();
        let actions = scripter.changes(subject.valid, full);
        scripter.finish(vec![Step::new(Start::Valid, actions)])
    });

    let (mut planned, left_out) = match &hindrance {
        Some(reason) => (subject.hindered(reason, forbidden.is_none()), 0),
        None => subject.within_budget(),
    };
    let taken = planned.iter().map(|each| each.case.name.clone()).collect();
    let proposed = extra::cases(planner, entry, taken).into_iter();
    planned.extend(proposed.map(|(case, usage)| Planned { case, usage }));
    for each in &mut planned {
        if let Some((_, needed)) = full.as_ref().filter(|_| {
            each.case
                .script
                .steps
                .iter()
                .any(|step| step.start == Start::Full)
        }) {
            each.usage.add(needed);
        }
        let skipped = subject.skipped(each);
        each.case.notes.extend(
            skipped
                .as_ref()
                .map(|_| Note::review("suite.yaml skips this test.")),
        );
        each.case.ignore = recipe
            .danger
            .as_ref()
            .map(|danger| format!("needs SPECGUARD_ALLOW: {danger}"))
            .or(each.case.ignore.take())
            .or(skipped);
        usage.add(&each.usage);
    }
    full.iter().for_each(|(_, needed)| usage.add(needed));
    let mut cases: Vec<Case> = planned.into_iter().map(|each| each.case).collect();
    cases.sort_by_key(|case| case.kind);

    let summary = entry
        .operation
        .summary
        .lines()
        .find(|line| !line.trim().is_empty())
        .map(|line| Note::plain(names::clipped(line.trim(), 180)));
    let notes = summary
        .into_iter()
        .chain(recipe.notes.iter().cloned())
        .chain(subject.guessed_statuses(&cases))
        .collect();
    let name = planner.names.module(entry.id).to_owned();
    let (valid, full) = (Some(valid), full.map(|(script, _)| script));
    (
        Endpoint {
            name,
            operation: entry.key.clone(),
            notes,
            valid,
            full,
            cases,
            left_out,
        },
        usage,
    )
}

impl Subject<'_, '_> {
    /// The tests of an operation that has no valid request.
    fn hindered(&self, reason: &str, may_send: bool) -> Vec<Planned> {
        let mut happy = self.succeeds();
        happy.case.ignore = Some(reason.to_owned());
        let unknown = self
            .unknown_id()
            .filter(|_| may_send && self.entry.is_read());
        [happy].into_iter().chain(unknown).collect()
    }

    /// The most telling tests, and how many more there could be.
    fn within_budget(&self) -> (Vec<Planned>, usize) {
        let budget = Some(self.planner.settings.budget.unwrap_or(DEFAULT_BUDGET))
            .filter(|budget| *budget > 0)
            .unwrap_or(usize::MAX);
        let mut planned: Vec<Planned> = [self.requests(), self.lifecycle(), self.lists()]
            .into_iter()
            .flatten()
            .collect();
        let mut left_out = planned.len().saturating_sub(budget);
        planned.truncate(budget);
        let (fields, unplanned) = self.fields(budget - planned.len(), budget);
        left_out += unplanned;
        planned.extend(fields);
        (planned, left_out)
    }
}
