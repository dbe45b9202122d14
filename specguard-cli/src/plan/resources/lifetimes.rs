//! For each create, the operations that read, list and delete what it makes.

use std::collections::{BTreeMap, HashMap};

use super::catalogue::{Catalogue, OpId};
use super::entry::Entry;
use super::keys::Key;
use crate::plan::words::{has_word, noun};

/// An operation about the record that a create made.
#[derive(Clone, Debug)]
pub struct Follower {
    pub operation: OpId,
    /// For each of its holes, where in the create's exchange the value may be, best first.
    pub holes: BTreeMap<String, Vec<Key>>,
    score: i32,
}

/// What can be done with a created record.
#[derive(Clone, Debug, Default)]
pub struct Lifetime {
    pub read: Option<Follower>,
    pub delete: Option<Follower>,
    /// The key by which other paths name it.
    pub key: Option<Key>,
}

/// The lifetime of what each create makes. An operation that no path treats as a create has none.
pub fn lifetimes(catalogue: &Catalogue) -> HashMap<OpId, Lifetime> {
    let mut lifetimes: HashMap<OpId, Lifetime> = HashMap::new();
    for entry in catalogue.entries().iter().filter(|entry| entry.is_item()) {
        let Some(slot) = catalogue.slots(&entry.route).pop() else {
            continue;
        };
        let deletes = entry.is("DELETE")
            || (entry.is("POST")
                && entry
                    .route
                    .last_literal()
                    .is_some_and(|word| has_word(word, "delete remove")));
        let reads = entry.is("GET") && entry.route.last_literal().is_none();
        let mut makers = catalogue.makers(entry, &slot);
        makers.extend(
            catalogue
                .documented(entry, &slot)
                .into_iter()
                .filter(|link| !catalogue[link.maker].is_read()),
        );
        for candidate in makers {
            let maker = &catalogue[candidate.maker];
            let lifetime = lifetimes.entry(maker.id).or_default();
            let is_home = entry.route.common_len(&maker.route) >= slot.start;
            if lifetime.key.is_none() || is_home {
                lifetime.key = candidate.keys.last().and_then(|keys| keys.first()).cloned();
            }
            let inherited = entry
                .route
                .holes()
                .filter(|(position, _)| *position < slot.start)
                .map(|(position, name)| {
                    Some((
                        name.to_owned(),
                        vec![Key::parameter(maker.route.hole(position)?)],
                    ))
                });
            let own = slot
                .clone()
                .filter_map(|position| entry.route.hole(position))
                .map(str::to_owned)
                .zip(candidate.keys);
            let Some(holes) = inherited.chain(own.map(Some)).collect::<Option<_>>() else {
                continue;
            };
            // Of two paths that serve, the one that is named after the record is the likelier.
            let named = entry
                .route
                .literals(slot.start)
                .next_back()
                .is_some_and(|word| maker.is_called(&noun(word)));
            let follower = Follower {
                operation: entry.id,
                holes,
                score: candidate.score + 20 * i32::from(named),
            };
            let place = match () {
                () if deletes => &mut lifetime.delete,
                () if reads => &mut lifetime.read,
                () => continue,
            };
            if place
                .as_ref()
                .is_none_or(|earlier| earlier.score < follower.score)
            {
                *place = Some(follower);
            }
        }
    }
    lifetimes
}

/// The lifetime of what a PUT makes when its key was free, whatever the description calls it.
pub fn upserted(catalogue: &Catalogue, put: &Entry) -> Lifetime {
    let follower = |method: &str| {
        let entry = catalogue
            .at(put.route.whole_shape())
            .find(|entry| entry.is(method) && entry.route.len() == put.route.len())?;
        let holes = entry
            .route
            .holes()
            .zip(put.route.holes())
            .map(|((_, theirs), (_, ours))| (theirs.to_owned(), vec![Key::parameter(ours)]));
        Some(Follower {
            operation: entry.id,
            holes: holes.collect(),
            score: 0,
        })
    };
    Lifetime {
        read: follower("GET"),
        delete: follower("DELETE"),
        key: None,
    }
}
