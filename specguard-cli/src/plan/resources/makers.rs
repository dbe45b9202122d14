//! Which operations make the records that a path names.
//!
//! A record made by one of these is deleted through that path, so only firm evidence counts: a
//! wrong guess would delete a stranger's record that happens to have the same id.

use specguard_runtime::contract::Source;

use super::bindings::kinds_named_by;
use super::catalogue::{Catalogue, OpId, Slot};
use super::entry::Entry;
use super::keys::{Key, SURE, Wanted, keys};
use super::record::Record;
use crate::plan::words::{has_word, is_id, noun, snake};

/// Verbs of a POST that does something other than add a record to its collection.
const NOT_CREATING: &str =
    "search query list find filter lookup validate delete remove update replace set";

/// An operation that can fill a slot.
#[derive(Clone, Debug)]
pub struct Candidate {
    pub maker: OpId,
    /// For each hole of the slot, the places that may hold its value, best first.
    pub keys: Vec<Vec<Key>>,
    pub reason: &'static str,
    pub score: i32,
    /// Whether the link deserves a `REVIEW`.
    pub guess: bool,
}

impl<'a> Catalogue<'a> {
    /// What the holes of `slot` ask for.
    pub fn wanted(&self, entry: &Entry, slot: &Slot) -> Vec<Wanted> {
        let wanted = |name| {
            let schema = entry
                .operation
                .path_parameter(name)
                .map(|parameter| (&parameter.schema).into());
            Wanted::new(name, &self.api.flatten(&schema.unwrap_or_default()))
        };
        slot.clone()
            .filter_map(|position| entry.route.hole(position))
            .map(wanted)
            .collect()
    }

    /// `maker` as a candidate for holes that ask for `wanted`, if it has a key for each.
    pub fn candidate(
        &self,
        maker: &Entry,
        wanted: &[Wanted],
        reason: &'static str,
        score: i32,
    ) -> Option<Candidate> {
        let mut keys: Vec<Vec<Key>> = wanted.iter().map(|wanted| keys(maker, wanted)).collect();
        // In `/repos/{repo}/forks`, the parameter names the original and not the fork.
        keys.last_mut()?
            .retain(|key| maker.is_item() || !matches!(key.source, Source::Parameter(_)));
        let weakest = keys
            .iter()
            .map(|keys| keys.first().map(|key| key.score))
            .min()??;
        let distinct = keys
            .windows(2)
            .all(|pair| pair[0][0].source != pair[1][0].source);
        let score = score + i32::from(weakest.min(SURE));
        distinct.then_some(Candidate {
            maker: maker.id,
            keys,
            reason,
            score,
            guess: weakest < SURE,
        })
    }

    /// The operations that create what `slot` of `entry` names, best first.
    pub fn makers(&self, entry: &Entry, slot: &Slot) -> Vec<Candidate> {
        let route = &entry.route;
        let wanted = self.wanted(entry, slot);
        let mut found = Vec::new();
        // `/pets/by-name/{name}` and `/pets/name/{name}` are other ways into `/pets`.
        let names_a_field = |word: &str| {
            let creates = |end| {
                self.at(route.shape(end))
                    .filter(|maker| adds_to_collection(maker))
            };
            let records = creates(slot.start - 1).flat_map(|maker| &maker.returned);
            matches!(&wanted[..], [hole] if hole.name == word)
                && creates(slot.start).next().is_none()
                && records
                    .flat_map(Record::own_fields)
                    .any(|field| field.name == word)
        };
        let is_other_way = slot.start > 1
            && route.hole(slot.start - 1).is_none()
            && route
                .literals(slot.start)
                .next_back()
                .is_some_and(|word| word.starts_with("by_") || names_a_field(word));
        let nested: Vec<&Entry> = self
            .at(route.shape(slot.start - usize::from(is_other_way)))
            .filter(|maker| adds_to_collection(maker))
            .collect();
        for maker in &nested {
            found.extend(self.candidate(maker, &wanted, "the path nests under it", 1000));
        }
        let uploads = self.at(&format!("{}/upload", route.shape(slot.start)));
        for maker in uploads.filter(|maker| nested.is_empty() && uploads_a_record(maker)) {
            let candidate = self.candidate(maker, &wanted, "it uploads to this collection", 900);
            found.extend(candidate.filter(|candidate| !candidate.guess));
        }
        for maker in self.at(route.shape(slot.end)) {
            found.extend(self.on_own_path(maker, slot, !nested.is_empty()));
        }
        let schema = self.schema_at(route.shape(slot.end));
        let kind = route
            .literals(slot.start)
            .next_back()
            .map(noun)
            .unwrap_or_default();
        let kinds = schema
            .and_then(|shown| shown.schema_kind.as_deref())
            .filter(|called| *called != kind);
        let by_schema = kinds.map_or(Vec::new(), |kind| self.posts_called(kind, entry));
        let by_noun = self.posts_called(&kind, entry);
        for maker in by_schema.iter().chain(&by_noun) {
            let same_schema = schema.is_some_and(|shown| shown.schema() == maker.schema());
            // Where no schema is named, the same noun has to do, and then only if it is the only one.
            let same_noun = || {
                let named = wanted
                    .last()
                    .map(|hole| kinds_named_by(&hole.name))
                    .unwrap_or_default();
                maker.kind == kind
                    && (schema.is_none() || maker.schema().is_none())
                    && (named.is_empty() || named.contains(&kind))
                    && by_noun.len() == 1
            };
            if found
                .iter()
                .all(|known: &Candidate| known.maker != maker.id)
                && (same_schema || same_noun())
                && self.makes_elsewhere(maker, entry, slot, &kind)
            {
                let common = route.common_len(&maker.route);
                let foreign_holes = maker
                    .route
                    .holes()
                    .filter(|(position, _)| *position >= common)
                    .count();
                let score = 800 + 40 * i32::from(maker.kind == kind)
                    - 50 * to_score(foreign_holes)
                    - to_score(maker.route.len());
                found.extend(self.candidate(
                    maker,
                    &wanted,
                    "it returns the same kind of record",
                    score,
                ));
            }
        }
        found.sort_by_key(|candidate| std::cmp::Reverse(candidate.score));
        found
    }

    /// The operation that shows which shared schema the record at this shape has.
    pub fn schema_at(&self, shape: &str) -> Option<&Entry<'a>> {
        let shows = |entry: &&Entry| entry.schema().is_some() && !entry.returns_list();
        self.reader(shape)
            .filter(shows)
            .or_else(|| self.at(shape).filter(|entry| entry.is("PATCH")).find(shows))
    }

    /// `maker` as a candidate, if it creates the record under a key that the client puts in the path.
    fn on_own_path(&self, maker: &Entry, slot: &Slot, has_nested: bool) -> Option<Candidate> {
        let says_so = maker.says_create() || has_word(&maker.verbs, "upsert");
        let creates = maker.documents("201") || says_so;
        let has_delete = || {
            self.at(maker.route.whole_shape())
                .any(|other| other.is("DELETE"))
        };
        let only_updates = has_word(&maker.verbs, "update edit replace modify") && !says_so;
        let score = match maker.operation.method.as_str() {
            _ if maker.route.resource_len() != slot.end => return None,
            _ if maker.route.hole(slot.end - 1).is_some_and(is_computed) => return None,
            // Above a nested create whose key is a guess, and below one whose key is sure.
            "POST" if creates && !only_updates => 1060,
            "PUT" if creates && (!only_updates || !has_nested || maker.documents("200")) => 1050,
            "PUT" if !has_nested && !only_updates && has_delete() => 700,
            _ => return None,
        };
        let key = |position| Key::parameter(maker.route.hole(position).unwrap_or_default());
        let keys = slot.clone().map(|position| vec![key(position)]).collect();
        Some(Candidate {
            maker: maker.id,
            keys,
            reason: "it creates the record at this path",
            score,
            guess: false,
        })
    }

    /// Whether `maker`, on another path, creates a record that `slot` of `entry` then names.
    fn makes_elsewhere(&self, maker: &Entry, entry: &Entry, slot: &Slot, kind: &str) -> bool {
        let common = entry.route.common_len(&maker.route);
        let same_parents = entry
            .route
            .holes()
            .all(|(position, _)| position >= slot.start || position < common);
        let creates = maker.says_create() || (maker.kind == kind && maker.documents("201"));
        // `POST /teams/{id}/users { user_id }` returns a user, but makes none.
        let refers = maker
            .sent
            .iter()
            .flat_map(|record| record.own_fields())
            .any(|field| {
                is_id(&field.name)
                    && field.required
                    && field
                        .name
                        .rsplit_once('_')
                        .is_some_and(|(start, _)| noun(start) == kind)
            });
        // Records with a path of their own may be numbered apart from those of a collection
        // that has its own create, as drafts are from posts.
        let is_home = |shape: &str| self.at(shape).any(adds_to_collection);
        let has_own_items = self
            .at(&format!(
                "{}/{{}}",
                maker.route.shape(maker.route.resource_len())
            ))
            .next()
            .is_some();
        let apart = has_own_items && (is_home(entry.route.shape(slot.start)) || maker.kind != kind);
        // Under another noun, the path itself has to say so: `/forks` does, `/blocks` does not.
        let is_relation = maker.kind != kind && !maker.path_says_create();
        adds_to_collection(maker)
            && !maker.returns_list()
            && same_parents
            && creates
            && !refers
            && !apart
            && !is_relation
            && maker.operation.service == entry.operation.service
    }
}

/// Whether `entry` is a POST that adds a record to the collection at its path.
pub fn adds_to_collection(entry: &Entry) -> bool {
    if !entry.is("POST") || entry.is_item() {
        return false;
    }
    let other_verb = || {
        has_word(&entry.verbs, NOT_CREATING)
            && !entry.says_create()
            && !has_word(&entry.verbs, "add")
    };
    let spelled = entry
        .route
        .last_literal()
        .is_some_and(|word| has_word(word, "delete remove update edit"));
    !spelled && (entry.documents("201") || !other_verb())
}

/// Whether `entry` creates a record that goes by `kind`. One that only relates two records does not.
pub fn creates_one_called(entry: &Entry, kind: &str) -> bool {
    let own_key = entry.is_item()
        && (entry.is("POST") || entry.is("PUT"))
        && entry.documents("201")
        && entry.kind == kind;
    let says_so = entry.kind == kind || entry.says_create();
    (adds_to_collection(entry) && says_so && !entry.returns_list())
        || (own_key && entry.returned.is_some())
}

/// Whether `entry` uploads a new record, and not into one that it names by its id.
fn uploads_a_record(entry: &Entry) -> bool {
    let mut sent = entry.sent.iter().flat_map(Record::own_fields);
    let names_one = |name: &str| {
        is_id(name)
            && kinds_named_by(name)
                .first()
                .is_none_or(|kind| *kind == entry.kind)
    };
    adds_to_collection(entry)
        && entry.route.uploads_to().is_some()
        && entry.needs_only_a_path()
        && !sent.any(|field| names_one(&field.name))
}

/// Whether a key of this name follows from the content, so that no client can choose it.
pub fn is_computed(hole: &str) -> bool {
    has_word(&snake(hole), "sha hash digest checksum")
}

pub fn to_score(count: usize) -> i32 {
    i32::try_from(count).unwrap_or(i32::MAX)
}
