//! Indexes to find operations by what they are about.

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};
use std::ops::{Index, Range};

use rayon::prelude::*;
use specguard_runtime::contract::Source;

use super::entry::Entry;
use super::keys::Key;
use super::lifetimes::{Lifetime, lifetimes};
use super::makers::{adds_to_collection, creates_one_called};
use super::namesakes::Namesakes;
use super::record::{Field, Record};
use super::route::Route;
use crate::plan::words::snake;
use crate::spec::Api;

/// An operation, by its place in the API.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct OpId(pub usize);

/// A run of holes that together name one record, such as `{owner}/{repo}`.
pub type Slot = Range<usize>;

/// Every operation of an API.
pub struct Catalogue<'a> {
    pub api: &'a Api,
    entries: Vec<Entry<'a>>,
    by_key: HashMap<String, OpId>,
    by_shape: HashMap<String, Vec<OpId>>,
    /// By their nouns: the POSTs that add to a collection, the creates, and the lists.
    posts: Namesakes,
    creates: Namesakes,
    lists: Namesakes,
    /// The lists by their path up to its last hole, together with each thing that they show.
    scoped_lists: Namesakes,
    /// The POSTs that create a record under their last hole, by its name.
    creates_at_hole: Namesakes,
    by_hole: HashMap<String, Vec<OpId>>,
    lifetimes: HashMap<OpId, Lifetime>,
    /// The creates whose key the client chooses, by its field's name and by its pattern.
    natural_keys: Namesakes,
    /// The creates by what their key is called, in their records and in the paths that read them.
    by_key_name: Namesakes,
    /// The creates whose key is a UUID.
    uuid_makers: Vec<OpId>,
    /// The links that lead to an operation: where from, and the parameters' expressions.
    links: HashMap<&'a str, Vec<(OpId, &'a crate::spec::Link)>>,
    /// The shapes at which some path ends or turns to a literal, with the hole that comes last.
    slot_ends: HashSet<(String, String)>,
}

impl<'a> Catalogue<'a> {
    pub fn new(api: &'a Api) -> Self {
        let operations = api.operations.par_iter().enumerate();
        let entries: Vec<_> = operations
            .map(|(index, found)| Entry::new(api, OpId(index), found))
            .collect();
        let those = |is_one: fn(&Entry) -> bool| entries.iter().filter(move |entry| is_one(entry));
        let mut catalogue = Self {
            api,
            entries: Vec::new(),
            by_key: HashMap::new(),
            by_shape: HashMap::new(),
            posts: Namesakes::of(those(adds_to_collection), Entry::nouns),
            creates: Namesakes::of(&entries, |entry| {
                entry.nouns().filter(|kind| creates_one_called(entry, kind))
            }),
            lists: Namesakes::of(those(|entry| entry.is_list()), Entry::nouns),
            scoped_lists: Namesakes::of(those(|entry| entry.is_list()), scoped_signs),
            creates_at_hole: Namesakes::of(
                those(|entry| entry.is("POST") && entry.is_item() && entry.documents("201")),
                |entry| entry.route.holes().next_back().map(|(_, name)| name),
            ),
            by_hole: HashMap::new(),
            lifetimes: HashMap::new(),
            natural_keys: Namesakes::default(),
            by_key_name: Namesakes::default(),
            uuid_makers: Vec::new(),
            links: HashMap::new(),
            slot_ends: HashSet::new(),
        };
        entries.iter().for_each(|entry| catalogue.enter(entry));
        catalogue.entries = entries;
        catalogue.lifetimes = lifetimes(&catalogue);
        catalogue.index_keys();
        catalogue
    }

    fn index_keys(&mut self) {
        let natural_keys = Namesakes::of(&self.entries, |entry| {
            let field = self.natural_key(entry).map(|(_, field)| field);
            let signs = field.map(|field| [Some(field.name.as_str()), field.pattern]);
            signs.into_iter().flatten().flatten()
        });
        let by_key_name = Namesakes::of(&self.entries, |entry| {
            let lifetime = self.lifetime(entry.id).filter(|life| life.key.is_some());
            let read = lifetime.and_then(|life| life.read.as_ref());
            let hole = read.and_then(|read| self[read.operation].route.holes().next_back());
            let field = self.returned_key(entry).map(|field| field.name.clone());
            field.into_iter().chain(hole.map(|(_, name)| snake(name)))
        });
        let gives_uuids = |entry: &&Entry<'a>| {
            let field = self.returned_key(entry);
            field.is_some_and(|field| field.format == Some("uuid"))
        };
        self.uuid_makers = self
            .entries
            .iter()
            .filter(gives_uuids)
            .map(|entry| entry.id)
            .collect();
        (self.natural_keys, self.by_key_name) = (natural_keys, by_key_name);
    }

    /// The key of what `maker` creates, with the field of the request in which the client chooses it.
    pub fn natural_key<'s>(&'s self, maker: &'s Entry) -> Option<(&'s Key, &'s Field<'s>)> {
        let key = self.lifetime(maker.id)?.key.as_ref()?;
        let mut sent = maker.sent.as_ref()?.fields.iter();
        Some((
            key,
            sent.find(|field| Some(&field.pointer) == key.chosen_in.as_ref())?,
        ))
    }

    /// The field of the response that holds the key of what `maker` creates.
    fn returned_key<'s>(&self, maker: &'s Entry) -> Option<&'s Field<'s>> {
        let key = self.lifetime(maker.id)?.key.as_ref()?;
        let mut returned = maker.returned.as_ref()?.fields.iter();
        returned.find(|field| key.source == Source::Response(field.pointer.clone()))
    }

    /// What can be done with the record that `maker` creates, if it creates one.
    pub fn lifetime(&self, maker: OpId) -> Option<&Lifetime> {
        self.lifetimes.get(&maker)
    }

    /// The creates whose client-chosen key has this name or this pattern.
    pub fn naturally_keyed(&self, sign: &str, asker: &Entry) -> Vec<&Entry<'a>> {
        self.near(&self.natural_keys, sign, asker)
    }

    /// The creates whose key goes by this snake_case name.
    pub fn keyed_by(&self, name: &str, asker: &Entry) -> Vec<&Entry<'a>> {
        self.near(&self.by_key_name, name, asker)
    }

    pub fn uuid_makers(&self) -> impl Iterator<Item = &Entry<'a>> {
        self.uuid_makers.iter().map(|id| &self[*id])
    }

    /// The operations whose last hole has this name.
    pub fn with_hole(&self, name: &str) -> impl Iterator<Item = &Entry<'a>> {
        self.listed(&self.by_hole, name)
    }

    fn enter(&mut self, entry: &Entry<'a>) {
        let (id, route) = (entry.id, &entry.route);
        let file = |index: &mut HashMap<String, Vec<OpId>>, key: &str| {
            index.entry(key.to_owned()).or_default().push(id)
        };
        self.by_key.insert(entry.key.clone(), id);
        file(&mut self.by_shape, route.shape(route.resource_len()));
        if let Some((_, name)) = route.holes().next_back() {
            file(&mut self.by_hole, name);
        }
        for link in entry
            .operation
            .responses
            .values()
            .flat_map(|response| &response.links)
        {
            self.links.entry(&link.target).or_default().push((id, link));
        }
        for (position, name) in route
            .holes()
            .filter(|(position, _)| route.hole(position + 1).is_none())
        {
            self.slot_ends
                .insert((route.shape(position + 1).to_owned(), name.to_owned()));
        }
    }

    pub fn entries(&self) -> &[Entry<'a>] {
        &self.entries
    }

    pub fn by_key(&self, key: &str) -> Option<&Entry<'a>> {
        self.by_key.get(key).map(|id| &self[*id])
    }

    /// The operations on the path with this shape.
    pub fn at<'s>(&'s self, shape: &str) -> impl Iterator<Item = &'s Entry<'a>> + use<'s, 'a> {
        self.listed(&self.by_shape, shape)
    }

    /// The POSTs that add to a collection whose records go by this noun.
    pub fn posts_called(&self, kind: &str, asker: &Entry) -> Vec<&Entry<'a>> {
        self.near(&self.posts, kind, asker)
    }

    /// The creates of records that go by this noun.
    pub fn creates_called(&self, kind: &str, asker: &Entry) -> Vec<&Entry<'a>> {
        self.near(&self.creates, kind, asker)
    }

    /// The POSTs that create a record under a last hole of this name.
    pub fn creates_under(&self, hole: &str, asker: &Entry) -> Vec<&Entry<'a>> {
        self.near(&self.creates_at_hole, hole, asker)
    }

    /// The lists of records that go by this noun.
    pub fn lists_called(&self, kind: &str, asker: &Entry) -> Vec<&Entry<'a>> {
        self.near(&self.lists, kind, asker)
    }

    /// The lists whose last hole ends the shape `scope`, and that have one of `signs` as their
    /// shape, their noun, their schema or a field.
    pub fn lists_in<'w>(
        &self,
        scope: &str,
        signs: impl IntoIterator<Item = &'w str>,
        asker: &Entry,
    ) -> Vec<&Entry<'a>> {
        let lists = |sign| self.near(&self.scoped_lists, &scoped(scope, sign), asker);
        let mut found = Vec::from_iter(signs.into_iter().flat_map(lists));
        nearest_first(&mut found, asker);
        found.dedup_by_key(|list| list.id);
        found
    }

    fn near(&self, index: &Namesakes, word: &str, asker: &Entry) -> Vec<&Entry<'a>> {
        let found = index.near(word, asker).into_iter();
        let mut found = Vec::from_iter(found.map(|id| &self[id]));
        nearest_first(&mut found, asker);
        found
    }

    fn listed<'s>(
        &'s self,
        index: &'s HashMap<String, Vec<OpId>>,
        key: &str,
    ) -> impl Iterator<Item = &'s Entry<'a>> + use<'s, 'a> {
        index.get(key).into_iter().flatten().map(|id| &self[*id])
    }

    pub fn links_to(&self, entry: &Entry) -> &[(OpId, &'a crate::spec::Link)] {
        self.links
            .get(entry.key.as_str())
            .map_or(&[], Vec::as_slice)
    }

    /// The GET on just this shape.
    pub fn reader(&self, shape: &str) -> Option<&Entry<'a>> {
        self.at(shape)
            .find(|entry| entry.is("GET") && entry.route.whole_shape() == shape)
    }

    /// The slots of a route, in order.
    pub fn slots(&self, route: &Route) -> Vec<Slot> {
        let mut slots: Vec<Slot> = Vec::new();
        let mut open = false;
        for (position, name) in route.holes() {
            match slots.last_mut() {
                Some(slot) if open && slot.end == position => slot.end += 1,
                _ => slots.push(position..position + 1),
            }
            open = !self
                .slot_ends
                .contains(&(route.shape(position + 1).to_owned(), name.to_owned()));
        }
        slots
    }
}

/// Of equal candidates the first wins, and `/v2/orders` should get its customer from `/v2`.
fn nearest_first(entries: &mut [&Entry], asker: &Entry) {
    entries.sort_by_cached_key(|entry| {
        let is_foreign = entry.operation.service != asker.operation.service;
        (
            is_foreign,
            Reverse(entry.route.common_len(&asker.route)),
            entry.id,
        )
    });
}

fn scoped(scope: &str, sign: &str) -> String {
    format!("{scope} {sign}")
}

/// What [`Catalogue::lists_in`] finds `list` by.
fn scoped_signs(list: &Entry) -> Vec<String> {
    let fields = list.returned.iter().flat_map(Record::own_fields);
    let signs = fields.map(|field| field.name.as_str());
    let signs = signs
        .chain(list.nouns())
        .chain(list.schema())
        .chain([list.route.whole_shape()]);
    let scope = list.route.shape(list.route.scope_len());
    signs.map(|sign| scoped(scope, sign)).collect()
}

impl<'a> Index<OpId> for Catalogue<'a> {
    type Output = Entry<'a>;

    fn index(&self, id: OpId) -> &Entry<'a> {
        &self.entries[id.0]
    }
}
