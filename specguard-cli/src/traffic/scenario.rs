//! Recorded requests in groups that can each run alone: one read, or a write with all that
//! depends on it.

use std::collections::{BTreeMap, HashMap};

use indexmap::IndexMap;
use percent_encoding::percent_decode_str;
use serde_json::Value;

use super::links::Links;
use super::replay::{Builder, Replay};
use super::route::Router;
use super::{Skipped, Traffic, TrafficError, structure};
use crate::spec::Api;

/// How recorded requests are replayed.
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// Whether requests that write are enabled.
    pub allow_mutating_requests: bool,
    /// The start of the recorded paths that belongs to the base URL.
    pub base_path: Option<String>,
    /// The most scenarios that start with one operation and status; 0 lifts the limit.
    pub limit: usize,
}

/// What there is to replay. It holds no secret.
#[derive(Clone, Debug)]
pub struct Scenarios {
    /// In the order of their first requests.
    pub(super) all: Vec<Scenario>,
    /// The operation of each recorded request that could be replayed.
    pub(super) operations: Vec<Option<String>>,
    pub(super) allow_mutating_requests: bool,
    /// The path that the base URL must end in, or nothing.
    pub base_path: String,
    /// What was left out.
    pub skipped: Skipped,
}

/// Requests to send in this order. Never empty.
pub(super) type Scenario = Vec<Step>;

#[derive(Clone, Debug)]
pub(super) struct Step {
    /// Where in the recording it is.
    pub position: usize,
    pub replay: Replay,
    /// The structure of the answer, if that was JSON.
    pub outline: Option<Value>,
}

/// A request, with the positions of all its repetitions.
type Repeated = (Replay, Vec<usize>);

impl Scenarios {
    /// Groups `traffic`. `api` names the operations that it describes, and may be empty.
    pub fn new(traffic: &Traffic, api: &Api, options: &Options) -> Result<Self, TrafficError> {
        let router = Router::new(api, traffic, options.base_path.as_deref());
        let mut skipped = traffic.skipped.clone();
        let chains = chains(traffic, &router, &mut skipped);
        let mut operations = vec![None; traffic.exchanges.len()];
        for (replay, position) in chains.iter().flatten() {
            operations[*position] = Some(replay.operation.clone());
        }
        let mut started = HashMap::<(String, u16), usize>::new();
        let mut all = Vec::new();
        for chain in without_duplicates(chains, &mut skipped) {
            let first = &chain[0].0;
            let count = started
                .entry((first.operation.clone(), first.status))
                .or_default();
            *count += 1;
            if options.limit > 0 && *count > options.limit {
                skipped.count("more of one operation than --limit", chain.len());
            } else {
                all.push(chain.into_iter().map(|it| step(it, traffic)).collect());
            }
        }
        if all.is_empty() {
            return Err(TrafficError::Empty(skipped));
        }
        Ok(Self {
            all,
            operations,
            allow_mutating_requests: options.allow_mutating_requests,
            base_path: router.base_path(),
            skipped,
        })
    }

    /// How many scenarios there are.
    pub fn count(&self) -> usize {
        self.all.len()
    }

    /// How many requests there are to replay.
    pub fn requests(&self) -> usize {
        self.all.iter().map(Vec::len).sum()
    }

    /// How many of them stay off, because they write or depend on a write.
    pub fn held_back(&self) -> usize {
        self.all
            .iter()
            .filter(|it| !self.is_enabled(it))
            .map(Vec::len)
            .sum()
    }

    pub(super) fn is_enabled(&self, scenario: &Scenario) -> bool {
        self.allow_mutating_requests || !scenario.iter().any(|step| step.replay.mutates())
    }
}

/// The replays with their positions, joined where one needs another.
fn chains(traffic: &Traffic, router: &Router, skipped: &mut Skipped) -> Vec<Vec<(Replay, usize)>> {
    let mut links = Links::default();
    // For each position, an earlier one of its chain, or itself.
    let mut earlier: Vec<usize> = (0..traffic.exchanges.len()).collect();
    let mut replays = Vec::new();
    for (position, (url, exchange)) in traffic.exchanges.iter().enumerate() {
        let route = router.route(url, exchange).ok_or("not below the base path");
        let built = route.and_then(|route| {
            let built = Builder::new(&traffic.secrets, &links, exchange).build(url, &route)?;
            let path: String = route
                .segments
                .iter()
                .map(|it| format!("/{}", it.0))
                .collect();
            links.observe(
                position,
                &percent_decode_str(&path).decode_utf8_lossy(),
                exchange,
            );
            Ok(built)
        });
        match built {
            Ok((replay, needs)) => {
                for need in needs {
                    let starts = [need, position].map(|member| start(&earlier, member));
                    earlier[starts[0].max(starts[1])] = starts[0].min(starts[1]);
                }
                replays.push((replay, position));
            }
            Err(reason) => skipped.count(reason, 1),
        }
    }
    let mut chains = BTreeMap::<usize, Vec<_>>::new();
    for (replay, position) in replays {
        chains
            .entry(start(&earlier, position))
            .or_default()
            .push((replay, position));
    }
    chains.into_values().collect()
}

fn start(earlier: &[usize], mut position: usize) -> usize {
    while earlier[position] != position {
        position = earlier[position];
    }
    position
}

/// Within a chain, a read is no duplicate once a write has come between.
fn without_duplicates(
    chains: Vec<Vec<(Replay, usize)>>,
    skipped: &mut Skipped,
) -> Vec<Vec<Repeated>> {
    let mut distinct = IndexMap::<(Replay, usize, usize), Vec<usize>>::new();
    for (number, chain) in (1..).zip(chains) {
        let number = if chain.len() == 1 { 0 } else { number };
        let mut writes = 0;
        for (replay, position) in chain {
            writes += usize::from(replay.mutates());
            distinct
                .entry((replay, number, writes))
                .or_default()
                .push(position);
        }
    }
    let mut kept: Vec<Vec<Repeated>> = Vec::new();
    let mut previous = 0;
    for ((replay, number, _), positions) in distinct {
        if positions.len() > 1 {
            skipped.count("a duplicate", positions.len() - 1);
        }
        match kept.last_mut() {
            Some(chain) if number > 0 && number == previous => chain.push((replay, positions)),
            _ => kept.push(vec![(replay, positions)]),
        }
        previous = number;
    }
    kept
}

fn step((replay, positions): Repeated, traffic: &Traffic) -> Step {
    let responses = positions
        .iter()
        .map(|&position| &traffic.exchanges[position].1.response);
    let bodies: Vec<Value> = responses
        .filter_map(|it| serde_json::from_slice(&it.body).ok())
        .collect();
    Step {
        position: positions[0],
        replay,
        outline: structure::of_bodies(&bodies, &traffic.secrets),
    }
}
