//! Finds the operations that go by a word, in a time that does not grow with the API.
//!
//! An API with many versions or tenants has hundreds of operations for one noun. Weighing each for
//! each other would take quadratic time, and only those nearby or at the top can win.

use std::collections::HashMap;

use super::catalogue::OpId;
use super::entry::Entry;

/// How many namesakes count on either side of a path, and how many of those with the plainest paths.
const REACH: usize = 16;

/// Operations, filed under words.
#[derive(Default)]
pub struct Namesakes(HashMap<String, Group>);

struct Group {
    /// Sorted by shape, so that paths with a common start lie together.
    by_path: Vec<(String, OpId)>,
    plainest: Vec<OpId>,
}

impl Namesakes {
    /// Files each of `entries` under its `words`.
    pub fn of<'e, Words: IntoIterator<Item: Into<String>>>(
        entries: impl IntoIterator<Item = &'e Entry<'e>>,
        words: impl Fn(&'e Entry<'e>) -> Words,
    ) -> Self {
        let mut filed = HashMap::<String, Vec<&Entry>>::new();
        for entry in entries {
            for word in words(entry) {
                filed.entry(word.into()).or_default().push(entry);
            }
        }
        let groups = filed.into_iter();
        Self(HashMap::from_iter(
            groups.map(|(word, entries)| (word, Group::of(entries))),
        ))
    }

    /// The operations under `word` that may serve `asker`, in the order of the description.
    pub fn near(&self, word: &str, asker: &Entry) -> Vec<OpId> {
        let Some(Group { by_path, plainest }) = self.0.get(word) else {
            return Vec::new();
        };
        let mut window = &by_path[..];
        if window.len() > 3 * REACH {
            let place = window.partition_point(|(shape, _)| **shape < *asker.route.whole_shape());
            window = &window[place.saturating_sub(REACH)..window.len().min(place + REACH)];
        }
        let mut found = Vec::from_iter(window.iter().map(|(_, id)| id).chain(plainest).copied());
        found.sort();
        found.dedup();
        found
    }
}

impl Group {
    fn of(mut entries: Vec<&Entry>) -> Self {
        entries.dedup_by_key(|entry| entry.id);
        entries.sort_by_cached_key(|entry| (entry.route.holes().count(), entry.route.len()));
        let place = |entry: &&Entry| (entry.route.whole_shape().to_owned(), entry.id);
        let mut by_path = Vec::from_iter(entries.iter().map(place));
        by_path.sort();
        let plainest = entries.iter().take(REACH).map(|entry| entry.id).collect();
        Self { by_path, plainest }
    }
}
