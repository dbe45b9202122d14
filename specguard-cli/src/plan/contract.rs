//! The lines of `contract.jsonl`: what the runtime has to know of the API.

use std::collections::{BTreeMap, BTreeSet};

use rayon::prelude::*;
use serde::Serialize;
use serde_json::Value;
use specguard_runtime::contract::{
    Address, AuthScheme, Creation, FORMAT_VERSION, HeaderContract, KnownFailure, OperationContract,
    ResponseContract, Serialization, Source, SuiteContract,
};

use super::message::Place;
use super::planner::Planner;
use super::resources::{Entry, Follower, Key, OpId};
use crate::spec::{Direction, REF_PREFIX, Response, Views, view};

/// The contract of a suite that calls these operations.
pub fn lines(planner: &Planner, called: &BTreeSet<OpId>) -> Vec<(String, Value)> {
    let api = planner.api;
    let auth = api
        .services
        .iter()
        .map(|service| (service.name.clone(), planner.service_auth(service)))
        .collect();
    let suite = SuiteContract {
        version: FORMAT_VERSION,
        read_only: planner.settings.read_only,
        auth,
        jobs: planner.settings.jobs.map(usize::from),
    };

    let helpers = called.iter().flat_map(|id| {
        let lifetime = planner.lifetime(*id).unwrap_or_default();
        let followers = [lifetime.read, lifetime.delete]
            .into_iter()
            .flatten()
            .map(|follower| follower.operation);
        followers.chain(probe(planner, &planner.catalogue[*id]).map(|probe| probe.id))
    });
    let ids: BTreeSet<OpId> = helpers.chain(called.iter().copied()).collect();
    let entries: Vec<&Entry> = ids.iter().map(|id| &planner.catalogue[*id]).collect();
    let operations: Vec<_> = entries
        .par_iter()
        .map(|entry| operation(planner, entry, &suite.auth))
        .collect();

    let responses = operations
        .iter()
        .flat_map(|operation| operation.responses.values());
    let schemas = responses.flat_map(|response| {
        response
            .content
            .values()
            .chain(response.headers.values().map(|header| &header.schema))
    });
    let views = Views::new(api, Direction::Response);
    let shared = views
        .reached_from(schemas)
        .into_iter()
        .map(|(name, schema)| (format!("{REF_PREFIX}{name}"), schema.clone()));

    let mut known: BTreeMap<&str, BTreeSet<KnownFailure>> = BTreeMap::new();
    for mark in &planner.settings.known_failures {
        for holder in [&mark.test].into_iter().chain(&mark.operation) {
            known.entry(holder).or_default().insert(mark.check());
        }
    }

    let mut lines = vec![line("suite".to_owned(), &suite)];
    lines.par_extend(
        entries
            .par_iter()
            .zip(&operations)
            .map(|(entry, operation)| line(entry.key.clone(), operation)),
    );
    lines.extend(shared);
    lines.extend(
        known
            .iter()
            .map(|(holder, checks)| line(format!("known {holder}"), checks)),
    );
    lines
}

fn line(key: String, value: &impl Serialize) -> (String, Value) {
    (
        key,
        serde_json::to_value(value).expect("a contract has only text as keys"),
    )
}

fn operation(
    planner: &Planner,
    entry: &Entry,
    auth: &BTreeMap<String, AuthScheme>,
) -> OperationContract {
    let operation = entry.operation;
    let unusual = operation
        .parameters
        .iter()
        .filter(|parameter| parameter.serialization != Serialization::usual(parameter.location));
    let style = |parameter: &crate::spec::Parameter| {
        (
            Place::Parameter(parameter.location, parameter.name.clone()).to_string(),
            parameter.serialization,
        )
    };
    let service = planner
        .api
        .services
        .iter()
        .find(|service| service.name == operation.service);
    OperationContract {
        styles: unusual.map(style).collect(),
        media_type: operation.body.as_ref().map(|body| body.media_type.clone()),
        encoding: operation
            .body
            .as_ref()
            .map(|body| body.encoding.clone())
            .unwrap_or_default(),
        responses: operation
            .responses
            .iter()
            .map(|(status, found)| (status.clone(), response(planner, found)))
            .collect(),
        auth: service
            .and_then(|service| planner.other_auth(service, operation, &auth[&service.name])),
        danger: planner.recipe(entry.id).danger.clone(),
        creates: creation(planner, entry),
        probe: probe(planner, entry)
            .filter(|_| !entry.is_read())
            .map(|probe| probe.key.clone()),
    }
}

fn response(planner: &Planner, response: &Response) -> ResponseContract {
    let viewed = |schema| view(schema, Direction::Response, planner.api);
    let headers = response.headers.iter().map(|(name, header)| {
        (
            name.clone(),
            HeaderContract {
                required: header.required,
                schema: viewed(&header.schema),
            },
        )
    });
    ResponseContract {
        content: response
            .content
            .iter()
            .map(|(media_type, schema)| (media_type.clone(), viewed(schema)))
            .collect(),
        headers: headers.collect(),
    }
}

/// The read that shows whether the last record in the path exists.
pub fn probe<'p, 'a>(planner: &'p Planner<'a>, entry: &Entry) -> Option<&'p Entry<'a>> {
    let length = Some(entry.route.scope_len()).filter(|length| *length > 0)?;
    planner
        .catalogue
        .reader(entry.route.shape(length))
        .filter(|reader| reader.needs_only_a_path())
}

fn creation(planner: &Planner, entry: &Entry) -> Option<Creation> {
    let Some(lifetime) = planner.lifetime(entry.id) else {
        return planner.recipe(entry.id).creates.then(Creation::default);
    };
    let address = |follower: &Follower| address(planner, entry.id, follower);
    Some(Creation {
        read: lifetime
            .read
            .as_ref()
            .filter(|read| planner.catalogue[read.operation].needs_only_a_path())
            .map(address),
        delete: lifetime.delete.as_ref().map(address),
        chosen_key: lifetime.key.and_then(|key| key.chosen_in),
    })
}

fn address(planner: &Planner, maker: OpId, follower: &Follower) -> Address {
    let mut parameters = BTreeMap::new();
    for (place, draft) in &planner.recipe(follower.operation).valid.0 {
        let Place::Parameter(_, name) = place else {
            continue;
        };
        // The follower's own request may know better, from `suite.yaml`.
        let linked = draft
            .as_link()
            .filter(|link| link.setup == maker)
            .map(|link| link.source.clone());
        let mut sources: Vec<Source> = linked.into_iter().collect();
        match follower.holes.get(name).filter(|_| place.is_path()) {
            Some(keys) => sources.extend(
                trusted(keys)
                    .filter(|source| Some(source) != sources.first())
                    .collect::<Vec<_>>(),
            ),
            None if sources.is_empty() => sources.push(Source::Literal(draft.sample(2))),
            None => {}
        }
        parameters.insert(place.to_string(), sources);
    }
    Address {
        operation: planner.catalogue[follower.operation].key.clone(),
        parameters,
    }
}

/// The best key, and after it only those that cannot name a stranger's record.
fn trusted(keys: &[Key]) -> impl Iterator<Item = Source> {
    let is_safe = |key: &&Key| {
        key.source == Source::Location
            || (key.chosen_in.is_some() && key.json_type == Some(crate::spec::JsonType::String))
    };
    keys.first()
        .into_iter()
        .chain(keys.iter().skip(1).filter(is_safe).take(2))
        .map(|key| key.source.clone())
}
