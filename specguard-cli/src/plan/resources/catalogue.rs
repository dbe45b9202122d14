//! What each operation is about, and indexes to find operations by it.

use std::collections::{HashMap, HashSet};
use std::ops::{Index, Range};

use rayon::prelude::*;
use specguard_runtime::contract::{Location, Source};
use specguard_runtime::exchange::is_read;

use super::keys::Key;
use super::lifetimes::{Lifetime, lifetimes};
use super::record::Record;
use super::route::Route;
use crate::plan::words::{has_word, is_one_of, mentions, noun, singular, snake};
use crate::spec::{Api, JsonType, Operation};

/// Verbs that say that a new record comes of it.
const CREATING: &str =
    "create new register signup upload fork generate copy clone duplicate migrate insert";

/// An operation, by its place in the API.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct OpId(pub usize);

/// What is known of one operation before any link is made.
#[derive(Debug)]
pub struct Entry<'a> {
    pub id: OpId,
    pub key: String,
    pub operation: &'a Operation,
    pub route: Route,
    /// The noun of its path's last literal.
    pub kind: String,
    /// The noun of the shared schema that it returns.
    pub schema_kind: Option<String>,
    /// Its id and the first word of its summary, in snake_case.
    pub verbs: String,
    /// What it says about conflicts, in snake_case, if it documents any.
    pub conflicts: Option<String>,
    pub returned: Option<Record<'a>>,
    /// Whether it returns bare strings or numbers where others return records.
    pub returns_scalars: bool,
    pub sent: Option<Record<'a>>,
}

impl<'a> Entry<'a> {
    fn new(api: &'a Api, id: OpId, operation: &'a Operation) -> Self {
        let route = Route::of(api, operation);
        let kind = route
            .uploads_to()
            .or_else(|| route.literals(route.resource_len()).next_back())
            .map(noun)
            .unwrap_or_default();
        let returned = Record::returned(api, operation, &kind);
        let returned_type = returned
            .as_ref()
            .and_then(|record| api.flatten(&record.node).main_type());
        let first_word = operation
            .summary
            .split_whitespace()
            .next()
            .unwrap_or_default();
        let first_word = singular(&snake(first_word));
        Self {
            id,
            key: operation.key(),
            schema_kind: returned
                .as_ref()
                .and_then(|record| record.schema)
                .map(schema_noun),
            verbs: format!(
                "{}_{first_word}",
                snake(operation.id.as_deref().unwrap_or_default())
            ),
            conflicts: operation
                .responses
                .get("409")
                .map(|response| snake(&response.description)),
            returns_scalars: matches!(returned_type, Some(JsonType::String | JsonType::Integer)),
            sent: Record::sent(api, operation, &kind),
            operation,
            route,
            kind,
            returned,
        }
    }

    pub fn is(&self, method: &str) -> bool {
        self.operation.method == method
    }

    pub fn is_read(&self) -> bool {
        is_read(&self.operation.method)
    }

    pub fn documents(&self, status: &str) -> bool {
        self.operation.responses.contains_key(status)
    }

    /// Whether what it says about conflicts has this snake_case name in it.
    pub fn conflicts_over(&self, name: &str) -> bool {
        self.conflicts
            .as_ref()
            .is_some_and(|prose| mentions(prose, name))
    }

    pub fn schema(&self) -> Option<&'a str> {
        self.returned.as_ref()?.schema
    }

    pub fn returns_list(&self) -> bool {
        self.returned
            .as_ref()
            .is_some_and(|record| record.list.is_some())
    }

    /// Whether its records go by this noun.
    pub fn is_called(&self, kind: &str) -> bool {
        self.kind == kind || self.schema_kind.as_deref() == Some(kind)
    }

    /// Whether its name or its path says that it creates.
    pub fn says_create(&self) -> bool {
        has_word(&self.verbs, CREATING) || self.path_says_create()
    }

    pub fn is_deprecated(&self) -> bool {
        has_word(&self.verbs, "deprecated legacy")
    }

    pub fn path_says_create(&self) -> bool {
        self.route
            .last_literal()
            .is_some_and(|word| is_one_of(&singular(word), CREATING))
    }

    /// Whether a request with the path alone is valid.
    pub fn needs_only_a_path(&self) -> bool {
        self.operation
            .parameters
            .iter()
            .all(|parameter| !parameter.required || parameter.location == Location::Path)
    }

    /// Whether it ends in a hole, and so is about one record.
    pub fn is_item(&self) -> bool {
        self.route.resource_len() > 0 && self.route.scope_len() == self.route.resource_len()
    }
}

/// The noun in a schema's name: `pet` in `v1.PetResponse`.
fn schema_noun(schema: &str) -> String {
    let name = snake(schema.rsplit('.').next().unwrap_or(schema));
    let words = name
        .split('_')
        .filter(|word| !is_one_of(word, "response dto model out read view resource schema"));
    noun(&words.collect::<Vec<_>>().join("_"))
}

/// A run of holes that together name one record, such as `{owner}/{repo}`.
pub type Slot = Range<usize>;

/// Every operation of an API.
pub struct Catalogue<'a> {
    pub api: &'a Api,
    entries: Vec<Entry<'a>>,
    by_key: HashMap<String, OpId>,
    by_shape: HashMap<String, Vec<OpId>>,
    /// Operations by the noun of their path and by that of their schema.
    by_kind: HashMap<String, Vec<OpId>>,
    /// Operations by the shape of their path up to its last hole.
    by_scope: HashMap<String, Vec<OpId>>,
    by_hole: HashMap<String, Vec<OpId>>,
    lifetimes: HashMap<OpId, Lifetime>,
    /// The keys that clients choose, by their field's name and by its pattern.
    natural_keys: HashMap<String, Vec<(OpId, Key)>>,
    /// The creates by what their key is called, in their records and in the paths that read them.
    by_key_name: HashMap<String, Vec<OpId>>,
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
        let mut catalogue = Self {
            api,
            entries: Vec::new(),
            by_key: HashMap::new(),
            by_shape: HashMap::new(),
            by_kind: HashMap::new(),
            by_scope: HashMap::new(),
            by_hole: HashMap::new(),
            lifetimes: HashMap::new(),
            natural_keys: HashMap::new(),
            by_key_name: HashMap::new(),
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
        for entry in &self.entries {
            let Some(key) = self
                .lifetimes
                .get(&entry.id)
                .and_then(|lifetime| lifetime.key.as_ref())
            else {
                continue;
            };
            let mut sent = entry.sent.iter().flat_map(|record| &record.fields);
            if let Some(field) = sent.find(|field| Some(&field.pointer) == key.chosen_in.as_ref()) {
                for sign in [Some(field.name.as_str()), field.pattern]
                    .into_iter()
                    .flatten()
                {
                    self.natural_keys
                        .entry(sign.to_owned())
                        .or_default()
                        .push((entry.id, key.clone()));
                }
            }
            let mut returned = entry.returned.iter().flat_map(|record| &record.fields);
            let field =
                returned.find(|field| key.source == Source::Response(field.pointer.clone()));
            if field.is_some_and(|field| field.format == Some("uuid")) {
                self.uuid_makers.push(entry.id);
            }
            let read = self.lifetimes[&entry.id].read.as_ref();
            let hole =
                read.and_then(|read| self.entries[read.operation.0].route.holes().next_back());
            let names = field.map(|field| field.name.clone()).into_iter();
            for name in HashSet::<String>::from_iter(names.chain(hole.map(|(_, name)| snake(name))))
            {
                self.by_key_name.entry(name).or_default().push(entry.id);
            }
        }
    }

    /// What can be done with the record that `maker` creates, if it creates one.
    pub fn lifetime(&self, maker: OpId) -> Option<&Lifetime> {
        self.lifetimes.get(&maker)
    }

    /// The creates whose client-chosen key has this name or this pattern.
    pub fn natural_keys(
        &self,
        name: &str,
        pattern: Option<&str>,
    ) -> impl Iterator<Item = &(OpId, Key)> {
        let found = [Some(name), pattern].map(|sign| self.natural_keys.get(sign?));
        found.into_iter().flatten().flatten()
    }

    /// The creates whose key goes by this snake_case name.
    pub fn keyed_by(&self, name: &str) -> impl Iterator<Item = &Entry<'a>> {
        self.listed(&self.by_key_name, name)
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
        file(&mut self.by_scope, route.shape(route.scope_len()));
        file(&mut self.by_kind, &entry.kind);
        if let Some((_, name)) = route.holes().next_back() {
            file(&mut self.by_hole, name);
        }
        if let Some(kind) = entry
            .schema_kind
            .as_ref()
            .filter(|kind| **kind != entry.kind)
        {
            file(&mut self.by_kind, kind);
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

    /// The operations whose records go by this noun.
    pub fn called(&self, kind: &str) -> impl Iterator<Item = &Entry<'a>> {
        self.listed(&self.by_kind, kind)
    }

    /// The operations whose last hole ends this shape.
    pub fn scoped(&self, shape: &str) -> impl Iterator<Item = &Entry<'a>> {
        self.listed(&self.by_scope, shape)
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

impl<'a> Index<OpId> for Catalogue<'a> {
    type Output = Entry<'a>;

    fn index(&self, id: OpId) -> &Entry<'a> {
        &self.entries[id.0]
    }
}
