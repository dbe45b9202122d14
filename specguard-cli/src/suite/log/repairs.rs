//! The log's account of the repairs in `suite.yaml`.

use std::collections::BTreeSet;

use super::{Action, Change};
use crate::plan::Input;
use crate::suite::settings::Settings;

/// Each repair that differs between `old` and `new`.
pub fn repairs(old: &Settings, new: &Settings) -> Vec<Change> {
    let places = [old, new]
        .into_iter()
        .flat_map(|settings| &settings.repairs);
    let places: BTreeSet<_> = places
        .flat_map(|(key, inputs)| inputs.keys().map(move |place| (key, place)))
        .collect();
    let changes = places.into_iter().filter_map(|(key, place)| {
        let [before, after] = [old, new].map(|settings| settings.repairs.get(key)?.get(place));
        let shown = |input: Option<&Input>| match input {
            Some(input) => serde_json::to_string(&Input {
                reason: None,
                ..input.clone()
            })
            .ok(),
            None => Some("as generated".to_owned()),
        };
        let reason = after.map_or("it was taken out", |after| {
            after.reason.as_deref().unwrap_or("none is given")
        });
        let change = Change::new(format!("{key} {place}"), Action::Repaired, reason);
        (before != after).then(|| Change {
            before: shown(before),
            after: shown(after),
            ..change
        })
    });
    changes.collect()
}
