//! Recorded requests as tests that check the status and the structure of each answer.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Map, Value};
use specguard_runtime::contract::{AuthScheme, Location, Source};
use specguard_runtime::redact::escape_token;

use super::links::Key;
use super::replay::{Body, Part, Replay};
use super::scenario::Scenario;
use super::{Scenarios, secrets};
use crate::plan::names::{Claim, identifier, settle};
use crate::plan::{
    Action, Argument, Case, Endpoint, Group, Kind, Script, Start, Statuses, Step, Terms,
};

const LONGEST_NAME: usize = 60;
const HELD_BACK: &str = "replays a recorded write; review it, then remove this line";

/// The tests of one recording.
#[derive(Clone, Debug)]
pub struct Tests {
    /// Their file.
    pub group: Group,
    /// The variables that those need which are not ignored, beside the suite's own credentials.
    pub variables: BTreeSet<String>,
    /// The operations that those call.
    pub operations: BTreeSet<String>,
}

impl Scenarios {
    /// A test for each scenario, in the module `name` of a suite with these `terms`.
    pub fn tests(&self, name: &str, terms: &Terms) -> Tests {
        let mut steps = self.all.iter().flatten();
        let mut writer = Writer {
            scenarios: self,
            terms,
            shows_credentials: steps.any(|step| credential(&step.replay, &terms.auth).is_some()),
            running: Vec::new(),
        };
        let mut by_operation = BTreeMap::<&str, Vec<&Scenario>>::new();
        for scenario in &self.all {
            by_operation
                .entry(&scenario[0].replay.operation)
                .or_default()
                .push(scenario);
        }
        let claims = by_operation.keys().map(|operation| Claim {
            wishes: vec![identifier(operation, "op", LONGEST_NAME)],
            identity: (*operation).to_owned(),
            rank: 0,
        });
        let names = settle(&Vec::from_iter(claims), LONGEST_NAME);
        let endpoint = |((operation, scenarios), name): ((&str, Vec<_>), _)| Endpoint {
            name,
            operation: operation.to_owned(),
            cases: writer.cases(&scenarios),
            ..Endpoint::default()
        };
        let endpoints = by_operation.into_iter().zip(names).map(endpoint).collect();
        let variables = writer
            .running
            .iter()
            .flat_map(|replay| variables(replay, &terms.auth));
        Tests {
            group: Group {
                name: name.to_owned(),
                endpoints,
            },
            variables: variables.collect(),
            operations: writer
                .running
                .iter()
                .map(|it| it.operation.clone())
                .collect(),
        }
    }
}

/// The variables of `replay`, but for the credential that a suite sends by itself.
fn variables(replay: &Replay, auth: &AuthScheme) -> Vec<String> {
    let own = credential(replay, auth).map(|(_, name)| secrets::variable(name));
    let names = replay.parts().filter_map(|part| match part {
        Part::Variable(name) if Some(name) != own.as_ref() => Some(name.clone()),
        _ => None,
    });
    names.collect()
}

/// Why the runtime would refuse a request of `scenario`, unless the user allows its operation.
fn refusal<'a>(scenario: &Scenario, terms: &'a Terms) -> Option<&'a str> {
    let mut has_created = false;
    scenario.iter().map(|step| &step.replay).find_map(|replay| {
        has_created |= replay.status == 201 || replay.parts().any(|part| part.key().is_some());
        let names_record = replay.path_parameters().next().is_some();
        let is_foreign = replay.mutates() && names_record && !has_created;
        let danger = terms.dangers.get(&replay.operation).map(String::as_str);
        danger.or(is_foreign.then_some("it writes to a record that the test did not create"))
    })
}

fn claim(scenario: &Scenario) -> Claim {
    let replay = &scenario[0].replay;
    let plain = format!("answers_{}", replay.status);
    let query = replay.query.iter().map(|(name, part)| (name, part));
    let words = replay
        .path_parameters()
        .chain(query)
        .map(|(name, part)| match part {
            Part::Text(text) => format!("{name} {text}"),
            _ => name.clone(),
        });
    let words = Vec::from_iter(words).join(" ");
    let telling =
        (!words.is_empty()).then(|| identifier(&format!("{plain} for {words}"), "", LONGEST_NAME));
    let replays: Vec<&Replay> = scenario.iter().map(|step| &step.replay).collect();
    Claim {
        wishes: [plain].into_iter().chain(telling).collect(),
        identity: format!("{replays:?}"),
        rank: 0,
    }
}

/// Where `replay` has the credential that a suite sends by itself.
fn credential<'a>(replay: &'a Replay, auth: &AuthScheme) -> Option<(Location, &'a str)> {
    let (location, wanted) = match auth {
        AuthScheme::Bearer | AuthScheme::Basic | AuthScheme::Oauth2 { .. } => {
            (Location::Header, "authorization")
        }
        AuthScheme::ApiKey {
            location: Location::Cookie,
            ..
        } => (Location::Header, "cookie"),
        AuthScheme::ApiKey { location, name } => (*location, name.as_str()),
        AuthScheme::None | AuthScheme::Mtls => return None,
    };
    let pairs = if location == Location::Query {
        &replay.query
    } else {
        &replay.headers
    };
    let (name, _) = pairs
        .iter()
        .find(|(name, _)| name.eq_ignore_ascii_case(wanted))?;
    Some((location, name))
}

struct Writer<'a> {
    scenarios: &'a Scenarios,
    terms: &'a Terms,
    /// Browsers strip credentials from a HAR file. If it shows any, their absence means something.
    shows_credentials: bool,
    /// The requests of the tests that are not ignored.
    running: Vec<&'a Replay>,
}

impl<'a> Writer<'a> {
    fn cases(&mut self, scenarios: &[&'a Scenario]) -> Vec<Case> {
        let claims: Vec<Claim> = scenarios.iter().map(|it| claim(it)).collect();
        let case = |(scenario, name): (&&'a Scenario, String)| {
            let ignore = match refusal(scenario, self.terms) {
                Some(reason) => Some(format!("needs SPECGUARD_ALLOW: {reason}")),
                None => (!self.scenarios.is_enabled(scenario)).then(|| HELD_BACK.to_owned()),
            };
            if ignore.is_none() {
                self.running
                    .extend(scenario.iter().map(|step| &step.replay));
            }
            Case {
                kind: Kind::Recorded,
                name,
                notes: Vec::new(),
                ignore,
                script: self.script(scenario),
            }
        };
        scenarios
            .iter()
            .zip(settle(&claims, LONGEST_NAME))
            .map(case)
            .collect()
    }

    fn script(&self, scenario: &Scenario) -> Script {
        let keys = scenario
            .iter()
            .flat_map(|step| step.replay.parts())
            .filter_map(Part::key);
        let kept: Vec<usize> = Vec::from_iter(BTreeSet::from_iter(keys.map(|key| key.request)));
        let steps = scenario.iter().map(|step| {
            let start = match &step.replay.operation {
                own if *own == scenario[0].replay.operation => Start::Request,
                other => Start::Call(other.clone()),
            };
            let mut actions = self.request(&step.replay, &kept);
            actions.extend([
                Action::Send,
                Action::Expect(Statuses::Listed(vec![step.replay.status])),
            ]);
            actions.extend(step.outline.clone().map(Action::ExpectStructure));
            Step {
                variable: reply_variable(&kept, step.position),
                start,
                actions,
            }
        });
        Script {
            needs: Vec::new(),
            steps: steps.collect(),
        }
    }

    fn request(&self, replay: &Replay, kept: &[usize]) -> Vec<Action> {
        let credential = credential(replay, &self.terms.auth);
        let signs_in = self.terms.auth != AuthScheme::None;
        let mut actions = match (credential, replay.status == 401) {
            (Some(_), true) => vec![Action::WrongCredentials],
            (None, refused) if signs_in && (refused || self.shows_credentials) => {
                vec![Action::NoCredentials]
            }
            _ => Vec::new(),
        };
        for (name, part) in replay.path_parameters() {
            actions.push(Action::Parameter(
                Location::Path,
                name.clone(),
                argument(part, kept),
            ));
        }
        for (location, pairs) in [
            (Location::Query, &replay.query),
            (Location::Header, &replay.headers),
        ] {
            for (name, parts) in Replay::by_name(pairs) {
                let is_implied =
                    name == "content-type" && *parts[0] == Part::Text("application/json".into());
                if credential != Some((location, name))
                    && !(is_implied && matches!(replay.body, Body::Json(..)))
                {
                    actions.push(Action::Parameter(
                        location,
                        name.to_owned(),
                        arguments(&parts, kept),
                    ));
                }
            }
        }
        match &replay.body {
            Body::None => {}
            Body::Text(text) => actions.push(Action::RawBody(text.clone())),
            Body::Json(document, parts) => {
                actions.push(Action::Json(document.clone()));
                let filled = parts
                    .iter()
                    .map(|(at, part)| Action::Set(at.clone(), argument(part, kept)));
                actions.extend(filled);
            }
            Body::Form(fields) => {
                actions.push(Action::Json(Map::new().into()));
                for (name, parts) in Replay::by_name(fields) {
                    actions.push(Action::Set(
                        format!("/{}", escape_token(name)),
                        arguments(&parts, kept),
                    ));
                }
            }
        }
        actions
    }
}

/// A repeated name becomes a list. Only texts can stand in one, so the first of any other kind
/// stands for the whole.
fn arguments(parts: &[&Part], kept: &[usize]) -> Argument {
    let texts = parts.iter().map(|part| match part {
        Part::Text(text) if parts.len() > 1 => Ok(Value::from(text.as_str())),
        other => Err(*other),
    });
    texts
        .collect::<Result<Value, _>>()
        .map_or_else(|part| argument(part, kept), Argument::Literal)
}

fn argument(part: &Part, kept: &[usize]) -> Argument {
    match part {
        Part::Text(text) => Argument::Literal(text.as_str().into()),
        Part::Variable(name) => Argument::Env(name.clone()),
        Part::Key(Key { request, pointer }) => Argument::From(
            reply_variable(kept, *request).expect("each key's reply is kept"),
            pointer.clone().map_or(Source::Location, Source::Response),
        ),
    }
}

/// The variable that holds the reply to the request at `position`, if it is among those `kept`.
fn reply_variable(kept: &[usize], position: usize) -> Option<String> {
    Some(match kept.binary_search(&position).ok()? {
        0 => "created".to_owned(),
        index => format!("created_{}", index + 1),
    })
}
