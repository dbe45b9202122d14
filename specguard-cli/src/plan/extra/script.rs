//! Turns a proposed scenario into a script, or says why it cannot be a test.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;

use super::inspect::{Inspector, is_blank};
use super::{PROPOSALS_FILE, Request, Scenario};
use crate::plan::message::{Message, Place};
use crate::plan::planner::Planner;
use crate::plan::resources::{Entry, OpId};
use crate::plan::scripter::{Scripter, Usage};
use crate::plan::values::Draft;
use crate::plan::{
    Action, Argument, Case, Kind, Note, Options, Script, Start, Statuses, Step, identifier,
};
use crate::spec::{Api, Warning};
use crate::suite::settings::Settings;

const MOST_STEPS: usize = 10;

/// Tells which proposals would become tests.
pub struct Vetting<'a>(Planner<'a>);

impl<'a> Vetting<'a> {
    /// For the suite that these would plan.
    pub fn new(api: &'a Api, settings: &'a Settings, options: &'a Options) -> Self {
        Self(Planner::new(api, settings, options))
    }

    /// What the operation's valid request holds beside its path, by place. `None` if the suite
    /// does not send it.
    pub fn valid_request(&self, operation: &str) -> Option<BTreeMap<String, Value>> {
        let valid = &self.0.recipe(sendable(&self.0, operation).ok()?.id).valid;
        let parts = valid.0.iter().filter(|(place, _)| !place.is_path());
        Some(
            parts
                .map(|(place, draft)| (place.to_string(), draft.sample(0)))
                .collect(),
        )
    }

    /// Why `scenario` is dropped, if it is.
    pub fn objection(&self, scenario: &Scenario) -> Option<String> {
        script(&self.0, scenario).err()
    }
}

/// The proposed tests that go with `entry`. None has a name that is `taken`.
pub fn cases(planner: &Planner, entry: &Entry, mut taken: BTreeSet<String>) -> Vec<(Case, Usage)> {
    let scenarios = planner.options.proposals.scenarios();
    let own = scenarios.filter(|(_, scenario)| {
        scenario
            .steps
            .last()
            .is_some_and(|last| last.operation == entry.key)
    });
    let cases = own.filter_map(|(answer, scenario)| {
        let (script, usage) = script(planner, scenario).ok()?;
        let wish = identifier(&scenario.name, "proposal", 60);
        let numbered = (2..).map(|number| format!("{wish}_{number}"));
        let name = [wish.clone()]
            .into_iter()
            .chain(numbered)
            .find(|name| taken.insert(name.clone()))?;
        let note = Note::review(format!("Proposed by {}: {}", answer.model, scenario.reason));
        Some((
            Case {
                kind: Kind::LlmExtra,
                name,
                notes: vec![note],
                ignore: None,
                script,
            },
            usage,
        ))
    });
    cases.collect()
}

/// A warning for each stored proposal that no longer passes, unless it went with its operation.
pub fn warnings(planner: &Planner) -> impl Iterator<Item = Warning> {
    planner
        .options
        .proposals
        .scenarios()
        .filter_map(|(_, scenario)| {
            if let [only] = &scenario.steps[..] {
                planner.catalogue.by_key(&only.operation)?;
            }
            let objection = script(planner, scenario).err()?;
            let message = format!("`{}` is left out: {objection}", scenario.name);
            Some(Warning {
                file: PROPOSALS_FILE.to_owned(),
                pointer: String::new(),
                message,
            })
        })
}

fn sendable<'p, 'a>(planner: &'p Planner<'a>, operation: &str) -> Result<&'p Entry<'a>, String> {
    let entry = planner
        .catalogue
        .by_key(operation)
        .ok_or_else(|| format!("the description has no {operation}"))?;
    planner
        .serves(entry.id, &[])
        .then_some(entry)
        .ok_or_else(|| format!("the suite does not send {operation}"))
}

fn script(planner: &Planner, scenario: &Scenario) -> Result<(Script, Usage), String> {
    let first = match &scenario.steps[..] {
        _ if scenario.reason.trim().is_empty() => return Err("it gives no reason".into()),
        [only] if only.set.is_empty() && only.omit.is_empty() && only.expect.is_empty() => {
            return Err("it changes nothing".into());
        }
        [first, rest @ ..] if rest.len() < MOST_STEPS => sendable(planner, &first.operation)?,
        _ => return Err(format!("it must have 1 to {MOST_STEPS} steps")),
    };
    let mut scripter = Scripter::new(planner, first.id);
    let (mut steps, mut calls) = (Vec::<Step>::new(), BTreeSet::new());
    // The latest step that made a record through each operation.
    let mut made = BTreeMap::<OpId, usize>::new();
    for request in &scenario.steps {
        let entry = sendable(planner, &request.operation)?;
        let inspector = Inspector {
            api: planner.api,
            verifier: &planner.verifier,
            operation: entry.operation,
            takes_undescribed: false,
        };
        let recipe = planner.recipe(entry.id);
        let mut message = changed(&inspector, &recipe.valid, request)?;
        let (start, mut actions) = if scenario.steps.len() == 1 {
            (Start::Valid, scripter.changes(&recipe.valid, &message))
        } else {
            let rebound = rebind(&mut message, &made, &mut steps);
            let setups: BTreeSet<_> = message.links().map(|link| link.setup).collect();
            if let Some(stray) = setups.iter().find(|id| {
                planner
                    .recipe(**id)
                    .ancestors
                    .iter()
                    .any(|above| made.contains_key(above))
            }) {
                return Err(format!(
                    "{} needs an earlier step with {}",
                    entry.key, planner.catalogue[*stray].key
                ));
            }
            // A scenario may look at what its steps did to any record, so it shares none.
            scripter.own(
                setups
                    .into_iter()
                    .filter(|id| !planner.catalogue[*id].is_read()),
            );
            if let Some(before) = recipe.before.filter(|_| rebound.is_empty()) {
                scripter.require(before, false);
            }
            calls.insert(entry.id);
            (
                Start::Call(entry.key.clone()),
                [scripter.changes(&Message::default(), &message), rebound].concat(),
            )
        };
        actions.push(Action::Send);
        actions.extend(expectations(&inspector, request)?);
        if recipe.creates && request.status < 300 {
            made.insert(entry.id, steps.len());
        }
        steps.push(Step::new(start, actions));
    }
    let (script, mut usage) = scripter.finish(steps);
    usage.calls.extend(calls);
    Ok((script, usage))
}

/// `valid` with the changes of `request`.
fn changed(inspector: &Inspector, valid: &Message, request: &Request) -> Result<Message, String> {
    let expects_success = request.status < 300;
    let mut message = valid.clone();
    for text in &request.omit {
        let (place, pointer, site) = inspector.place(text)?;
        if site.required && expects_success {
            return Err(format!("`{text}` is required, yet success is expected"));
        }
        message.remove(&place, pointer);
    }
    for (text, value) in &request.set {
        let (place, pointer, site) = inspector.place(text)?;
        let mut draft = inspector.draft(&place, &site, value, expects_success)?;
        // Which record a request is about is the planner's to say.
        for (below, link) in valid
            .get(&place, pointer)
            .iter()
            .flat_map(|old| old.leaves(""))
            .filter(|(_, leaf)| leaf.as_link().is_some())
        {
            match value.pointer(&below) {
                Some(given) if !is_blank(given) => {
                    return Err(format!(
                        "the value of `{text}` could name somebody's record"
                    ));
                }
                None if below.rsplit_once('/').is_some_and(|(parent, _)| {
                    value.pointer(parent).is_some_and(Value::is_object)
                }) =>
                {
                    draft.set(&below, link.clone())
                }
                _ => {}
            }
        }
        message.set(&place, pointer, draft);
    }
    if expects_success && let Some(body) = &inspector.operation.body {
        // A value from a setup or the environment has no stand-in that is sure to fit.
        let check = inspector.verifier.check(&(&body.schema).into());
        let fits = |message: &Message| {
            message
                .get(&Place::Body, "")
                .is_none_or(|body| check.admits(body))
        };
        if fits(valid) && !fits(&message) {
            return Err("the body is not valid, yet success is expected".to_owned());
        }
    }
    Ok(message)
}

/// Takes each link to a record that an earlier step `made` out of `message`, and returns the calls
/// that fill those places from that step.
fn rebind(message: &mut Message, made: &BTreeMap<OpId, usize>, steps: &mut [Step]) -> Vec<Action> {
    let mut actions = Vec::new();
    for (place, draft) in message.0.clone() {
        for (pointer, leaf) in draft.leaves("") {
            let Some((link, &index)) = leaf
                .as_link()
                .and_then(|link| Some((link, made.get(&link.setup).filter(|_| !link.another)?)))
            else {
                continue;
            };
            let variable = steps[index].variable.insert(format!("step_{}", index + 1));
            let argument = Argument::From(variable.clone(), link.source.clone());
            actions.push(match &place {
                Place::Parameter(location, name) => {
                    message.remove(&place, "");
                    Action::Parameter(*location, name.clone(), argument)
                }
                Place::Body => {
                    message.set(&place, &pointer, Draft::Literal(Value::Null));
                    Action::Set(pointer, argument)
                }
            });
        }
    }
    actions
}

fn expectations(inspector: &Inspector, request: &Request) -> Result<Vec<Action>, String> {
    let status = request.status;
    let is_documented = inspector
        .operation
        .responses
        .contains_key(&status.to_string());
    let statuses = match status {
        400 | 422 => Statuses::Rejected,
        ..200 | 300..400 | 401 | 407 | 408 | 429 | 500.. => {
            return Err(format!("{status} says nothing of the input"));
        }
        _ if is_documented => Statuses::Listed(vec![status]),
        ..300 => Statuses::Success,
        _ => Statuses::ClientError,
    };
    let values =
        request.expect.iter().map(
            |(pointer, value)| match inspector.returns(status, pointer) {
                true if !value.to_string().contains("{unique}") => Ok(Action::ExpectAt(
                    pointer.clone(),
                    Argument::Literal(value.clone()),
                )),
                true => Err(format!(
                    "the value of `{pointer}` cannot be known in advance"
                )),
                false => Err(format!("the response has no `{pointer}`")),
            },
        );
    [Ok(Action::Expect(statuses))]
        .into_iter()
        .chain(values)
        .collect()
}
