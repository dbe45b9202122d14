//! Asks for tests of what only prose says: that of an operation, and a file of requirements.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use serde::Deserialize;
use serde_json::{Value, json};

use super::client::Model;
use super::outline;
use super::provider::{Question, object};
use super::wire::{self, Entry, GUIDE, entries_schema, list};
use crate::console::{self, count};
use crate::diff::short_hash;
use crate::plan::{self, Answer, Proposals, Request, Scenario, Vetting};
use crate::spec::{Api, Operation};
use crate::suite::requirements::Requirements;
use crate::suite::settings::Settings;
use crate::suite::{Author, SuiteError, Update};

const MOST_CASES: usize = 5;
const MOST_SCENARIOS: usize = 20;
/// How much of the API is shown beside the requirements, in bytes.
const LONGEST_CATALOGUE: usize = 48 << 10;

const CASES_TASK: &str = "You propose tests for one operation of an HTTP API. Types, bounds, enums, \
    patterns and required fields are tested already. Propose up to five cases for rules that only \
    the prose states, such as \"must not be blank\", or none if it states none. Each case is the \
    valid request with the places in `set` changed and those in `omit` left out, and gets the HTTP `status`. \
    Its `name` says \
    what it shows, and its `reason` quotes the prose.";

const SCENARIOS_TASK: &str = "You propose tests for the requirements of an HTTP API, up to twenty \
    scenarios of up to ten steps. A step's `call` is one of the listed operations just as it is listed, \
    such as `POST /pets`. It sends a valid request that is made for you, with the places in `set` \
    changed and those in `omit` left out. It gets the HTTP `status`, and `then` may list values \
    of the response. Ids are filled \
    in for you: a step is about the records that the latest earlier steps created, else about new \
    ones. A scenario's `name` says what it shows, and its `reason` quotes the requirement.";

/// A proposal as a model writes it: one step, or a list of them.
#[derive(Deserialize)]
struct Written<Steps> {
    name: String,
    reason: String,
    #[serde(flatten)]
    steps: Steps,
}

#[derive(Deserialize)]
struct WrittenSteps {
    steps: Vec<WrittenStep>,
}

/// A model writes the fields in alphabetical order, so their names put the outcome last.
#[derive(Deserialize)]
struct WrittenStep {
    #[serde(default)]
    call: String,
    #[serde(default)]
    set: Vec<Entry>,
    #[serde(default)]
    omit: Vec<String>,
    status: u16,
    #[serde(default)]
    then: Vec<Entry>,
}

/// What one question is about.
struct Subject {
    /// `None` for the requirements.
    operation: Option<String>,
    hash: String,
}

impl Model {
    /// Adds proposals to `update`, which the log then credits to a model.
    pub fn enrich(&self, update: &mut Update, api: &Api) -> Result<(), SuiteError> {
        update.rehearse(api)?;
        let (options, requirements) = (update.plan_options(api)?, update.requirements()?);
        let proposals = self.propose(api, &update.settings, &options, requirements.as_ref());
        if proposals != update.proposals {
            update.proposals = proposals;
            update.options.author = Author::Model;
        }
        Ok(())
    }

    /// The proposals of `options`, with new ones for each operation, and for `requirements`, if
    /// the model has not answered for it as it is now. Where it fails to, the old ones stay.
    fn propose(
        &self,
        api: &Api,
        settings: &Settings,
        options: &plan::Options,
        requirements: Option<&Requirements>,
    ) -> Proposals {
        let vetting = Vetting::new(api, settings, options);
        let mut proposals = options.proposals.clone();
        let is_new = |old: Option<&Answer>, hash: &str| old.is_none_or(|old| old.about != hash);
        let sendable: Vec<_> = api
            .operations
            .iter()
            .filter_map(|it| Some((it, vetting.valid_request(&it.key())?)))
            .collect();
        let (mut subjects, mut questions) = (Vec::new(), Vec::new());
        if let Some(requirements) =
            requirements.filter(|it| is_new(proposals.requirements.as_ref(), &it.hash))
        {
            subjects.push(Subject {
                operation: None,
                hash: requirements.hash.clone(),
            });
            questions.push(scenarios_question(
                api,
                sendable.iter().map(|(operation, _)| *operation),
                &requirements.text,
            ));
        }
        for (operation, valid) in &sendable {
            let (key, described) = (operation.key(), outline::in_full(api, operation));
            let hash = short_hash(&described);
            if outline::inputs(api, operation)
                .iter()
                .all(|field| field.prose().is_none())
            {
                proposals.operations.remove(&key);
            } else if options.only.as_ref().is_none_or(|only| only.contains(&key))
                && is_new(proposals.operations.get(&key), &hash)
            {
                subjects.push(Subject {
                    operation: Some(key),
                    hash,
                });
                questions.push(cases_question(format!(
                    "{described}The valid request: {}",
                    json!(valid)
                )));
            }
        }
        let mut objections = Vec::new();
        for (subject, answer) in subjects.into_iter().zip(self.ask(&questions)) {
            let Some(answer) = answer else { continue };
            let Some(written) = subject.read(&answer) else {
                objections.push("the answer is no list of proposals".to_owned());
                continue;
            };
            let vetted = written.into_iter().map(|it| {
                it.and_then(|scenario| vetting.objection(&scenario).map_or(Ok(scenario), Err))
            });
            let scenarios = vetted
                .filter_map(|it| it.map_err(|objection| objections.push(objection)).ok())
                .collect();
            let answer = Answer {
                about: subject.hash,
                model: self.name().to_owned(),
                scenarios,
            };
            match subject.operation {
                Some(key) => _ = proposals.operations.insert(key, answer),
                None => proposals.requirements = Some(answer),
            }
        }
        if !objections.is_empty() {
            let causes: BTreeSet<_> = objections
                .iter()
                .map(|objection| outline::clipped(objection))
                .collect();
            let causes: String = causes
                .iter()
                .take(8)
                .map(|cause| format!("\n  {cause}"))
                .collect();
            console::warn(format_args!(
                "dropped {} of {}:{causes}",
                count(objections.len(), "proposal"),
                self.name()
            ));
        }
        proposals
    }
}

impl Subject {
    /// Each proposal of `answer`, or why it cannot be read.
    fn read(&self, answer: &Value) -> Option<Vec<Result<Scenario, String>>> {
        let scenario = |name: String, reason: String, steps: Vec<WrittenStep>| {
            let request = |step: WrittenStep| Request {
                operation: self.operation.clone().unwrap_or(step.call),
                set: wire::values(step.set),
                omit: step.omit,
                status: step.status,
                expect: wire::values(step.then),
            };
            Scenario {
                name: outline::clipped(&name),
                reason: outline::clipped(&reason),
                steps: steps.into_iter().map(request).collect(),
            }
        };
        Some(match self.operation {
            Some(_) => {
                let cases =
                    wire::items::<Written<WrittenStep>>(&answer["cases"], MOST_CASES)?.into_iter();
                cases
                    .map(|case| case.map(|it| scenario(it.name, it.reason, vec![it.steps])))
                    .collect()
            }
            None => {
                let all =
                    wire::items::<Written<WrittenSteps>>(&answer["scenarios"], MOST_SCENARIOS)?
                        .into_iter();
                all.map(|one| one.map(|it| scenario(it.name, it.reason, it.steps.steps)))
                    .collect()
            }
        })
    }
}

fn cases_question(material: String) -> Question {
    let text = json!({ "type": "string" });
    let case = json!({ "name": text, "reason": text, "set": entries_schema(), "omit": list(text.clone()), "status": { "type": "integer" } });
    Question {
        task: format!("{CASES_TASK} {GUIDE}"),
        material,
        answer: object(json!({ "cases": list(object(case)) })),
    }
}

fn scenarios_question<'a>(
    api: &Api,
    operations: impl Iterator<Item = &'a Operation>,
    requirements: &str,
) -> Question {
    let text = json!({ "type": "string" });
    let step = json!({ "call": text, "set": entries_schema(), "omit": list(text.clone()), "status": { "type": "integer" }, "then": entries_schema() });
    let scenario = json!({ "name": text, "reason": text, "steps": list(object(step)) });
    // Of a large API, the operations that the requirements speak of most are shown.
    let lower = requirements.to_lowercase();
    let mut operations: Vec<_> = operations.collect();
    operations.sort_by_cached_key(|operation| {
        let path = operation.path.to_lowercase();
        let words: Vec<_> = path
            .split(|c: char| !c.is_alphanumeric())
            .filter(|word| word.len() > 2)
            .collect();
        let named = words
            .iter()
            .filter(|word| lower.contains(word.trim_end_matches('s')))
            .count();
        (Reverse(100 * named / words.len().max(1)), words.len())
    });
    let mut catalogue = String::new();
    for entry in operations
        .iter()
        .map(|operation| outline::in_brief(api, operation))
    {
        if catalogue.len() + entry.len() <= LONGEST_CATALOGUE {
            catalogue += &entry;
        }
    }
    Question {
        task: format!("{SCENARIOS_TASK} {GUIDE}"),
        material: format!("Operations:\n{catalogue}\nRequirements:\n{requirements}"),
        answer: object(json!({ "scenarios": list(object(scenario)) })),
    }
}
