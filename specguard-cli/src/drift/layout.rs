//! Whether objects are plain records, maps or unions.

use serde::{Deserialize, Serialize};

use super::chance::{Novelty, Significance};
use super::evidence::shape::{Members, Shape};

/// How the objects at one place are read, if not as plain records.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Layout {
    /// Keys are data, and all values have one shape.
    Map,
    /// A tag such as `type` says which fields an object has.
    Union,
}

/// Whether some field is always in one variant and never in another, beyond chance.
pub fn is_union(shape: &Shape) -> bool {
    let tagged = || shape.variants.iter().filter(|(tag, _)| !tag.is_empty());
    let significance = Significance::among(1);
    tagged().any(|(_, one)| {
        let records = one.records.count();
        let all = Novelty {
            records,
            of: records,
            is_constant: true,
        };
        let always = || {
            one.named
                .iter()
                .filter(|(_, field)| field.tally.values >= one.objects)
        };
        tagged().any(|(_, other)| {
            always().any(|(key, _)| !other.named.contains_key(key))
                && significance.rules_out_chance(other.records.count(), all)
        })
    })
}

/// Whether the keys that look like names are data all the same.
pub fn is_map(members: &Members) -> bool {
    let values = || members.named.values().chain(members.keyed.as_deref());
    let mut types = values()
        .flat_map(|shape| shape.tally.states.keys())
        .filter(|state| state.is_type());
    let first = types.next();
    if members.named.is_empty() || types.any(|other| Some(other) != first) {
        return members.named.is_empty() && members.keyed.is_some();
    }
    let keys = members.named.len() as u64;
    let uses: u64 = members
        .named
        .values()
        .map(|shape| shape.tally.states.all_records().count())
        .sum();
    let are_rare = keys >= 8 && uses * 4 <= keys * members.records.count();
    let are_numbered = keys >= 2
        && members
            .named
            .keys()
            .all(|key| key.contains(|c: char| c.is_ascii_digit()));
    let keyed = members.keyed.as_ref().map_or(0, |keyed| keyed.tally.values);
    let are_outnumbered = keyed >= members.named.values().map(|shape| shape.tally.values).sum();
    are_rare || are_numbered || are_outnumbered
}
