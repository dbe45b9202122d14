//! Decides what a suite tests: values, resources and their links, and cases.

mod auth;
mod cases;
mod choices;
mod contract;
mod extra;
mod leeway;
mod message;
pub(crate) mod names;
mod naming;
mod outline;
mod planner;
mod recipes;
mod resources;
mod script;
mod scripter;
mod summary;
#[cfg(test)]
mod tests;
mod values;
pub(crate) mod words;

use std::collections::{BTreeMap, BTreeSet};

use rayon::prelude::*;
use specguard_runtime::contract::AuthScheme;

pub use cases::{ALL_FIELDS, DEFAULT_BUDGET, SUCCEEDS};
pub use choices::{Input, Mark};
pub use extra::{Answer, PROPOSALS_FILE, Proposals, Request, Scenario, Vetting, repairs};
pub use leeway::{Edits, Knob, Leeway, Presence};
pub use names::identifier;
pub use outline::{Case, Endpoint, Group, Kind, Plan, Setup};
pub use script::{Action, Argument, Need, Note, Script, Start, Statuses, Step, Tenure};
pub use summary::{Remark, Summary};

use self::planner::Planner;
use self::resources::{Entry, OpId};
use crate::spec::Api;
use crate::suite::settings::Settings;

/// What shapes a plan beside the suite's settings.
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// How to sign in, whatever the description says.
    pub auth: Option<AuthScheme>,
    /// The keys of the operations that get tests. Setups may call any operation.
    pub only: Option<BTreeSet<String>>,
    /// What a language model proposed.
    pub proposals: Proposals,
}

/// Plans the suite for `api`. The same input gives the same plan.
pub fn plan(api: &Api, settings: &Settings, options: &Options) -> Plan {
    let planner = Planner::new(api, settings, options);
    let is_chosen = |entry: &&Entry| {
        options
            .only
            .as_ref()
            .is_none_or(|only| only.contains(&entry.key))
    };
    let chosen: Vec<&Entry> = planner
        .catalogue
        .entries()
        .iter()
        .filter(is_chosen)
        .collect();
    let planned: Vec<_> = chosen
        .par_iter()
        .map(|entry| cases::endpoint(&planner, entry))
        .collect();

    let mut groups: BTreeMap<&str, Vec<Endpoint>> = BTreeMap::new();
    let mut setups: BTreeSet<OpId> = BTreeSet::new();
    let mut called: BTreeSet<OpId> = chosen.iter().map(|entry| entry.id).collect();
    for (entry, (endpoint, usage)) in chosen.iter().zip(planned) {
        groups
            .entry(planner.names.group(entry.id))
            .or_default()
            .push(endpoint);
        setups.extend(usage.setups);
        called.extend(usage.calls);
    }
    called.extend(&setups);

    let group = |(name, endpoints): (&str, _)| Group {
        name: name.to_owned(),
        endpoints,
    };
    let mut plan = Plan {
        groups: groups.into_iter().map(group).collect(),
        setups: setups
            .iter()
            .map(|id| scripter::setup(&planner, *id))
            .collect(),
        contract: contract::lines(&planner, &called),
        summary: Summary::default(),
    };
    plan.setups.sort_by(|one, other| one.name.cmp(&other.name));
    let irreversible = called.iter().filter(|id| planner.is_irreversible(**id));
    let irreversible = irreversible
        .map(|id| planner.catalogue[*id].key.clone())
        .collect();
    let warnings = api
        .warnings
        .iter()
        .cloned()
        .chain(planner.stray_inputs())
        .chain(extra::warnings(&planner))
        .collect();
    plan.summary = Summary::of(&plan, irreversible, warnings);
    plan
}

/// What holds for every test of a suite, wherever the test comes from.
#[derive(Clone, Debug, Default)]
pub struct Terms {
    /// How the suite signs in to its first service.
    pub auth: AuthScheme,
    /// The operations that need an opt-in, each with the reason.
    pub dangers: BTreeMap<String, String>,
}

/// The terms of the suite that [`plan`] would make.
pub fn terms(api: &Api, settings: &Settings, options: &Options) -> Terms {
    let planner = Planner::new(api, settings, options);
    let danger =
        |entry: &Entry| Some((entry.key.clone(), planner.recipe(entry.id).danger.clone()?));
    Terms {
        auth: (api.services.first()).map_or(AuthScheme::None, |it| planner.service_auth(it)),
        dangers: planner
            .catalogue
            .entries()
            .par_iter()
            .filter_map(danger)
            .collect(),
    }
}
