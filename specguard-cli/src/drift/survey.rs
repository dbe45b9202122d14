//! Lays shapes out as a list of fields for each response, and finds the fields that several
//! responses share.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use super::baseline::{Baseline, Fields};
use super::chance::Novelty;
use super::described::{Described, Schema};
use super::evidence::shape::{Members, Shape};
use super::evidence::sketch::Sketch;
use super::evidence::tally::{State, Tally};
use super::evidence::{Shapes, is_success};
use super::layout::{self, Layout};
use super::path::{FieldPath, Step};
use crate::spec::Api;

/// Keys that only wrap the records of an operation.
const ENVELOPES: [&str; 9] = [
    "content", "data", "entries", "item", "items", "payload", "records", "result", "results",
];

/// One place in the bodies of one operation and status.
#[derive(Debug)]
pub struct Site {
    pub tally: Tally,
    /// The records that could have had a value here.
    pub records: Sketch,
    /// How many of them had none.
    pub absent: u64,
    pub layout: Option<Layout>,
    pub described: Described,
    /// Names this field in whatever response it appears.
    pub pool: String,
    /// Names the object that holds it.
    holder: String,
}

impl Site {
    /// Each state seen, with its records.
    pub fn states(&self) -> BTreeMap<State, u64> {
        let present = self
            .tally
            .states
            .keys()
            .map(|state| (state, self.tally.states.count(state)));
        present
            .chain((self.absent > 0).then_some((State::Absent, self.absent)))
            .collect()
    }

    /// How often the field was in a state that `is_new` picks. An absent field has no type, and
    /// a null says nothing of one, so each is measured only against the states above it.
    pub fn novelty(&self, is_new: impl Fn(State) -> bool) -> Option<Novelty> {
        let states = self.states();
        let lowest = states.keys().copied().find(|&state| is_new(state))?;
        let counts = |state: State| state >= lowest || state.is_type();
        let is_constant = states.keys().all(|&state| is_new(state) || !counts(state));
        Some(match lowest {
            State::Absent => Novelty {
                records: self.absent,
                of: self.records.count(),
                is_constant,
            },
            _ => Novelty {
                records: self.tally.states.records(&is_new).count(),
                of: self.tally.states.records(counts).count(),
                is_constant,
            },
        })
    }
}

/// The fields of one response, by their position in the survey.
pub type Listing = BTreeMap<FieldPath, usize>;

/// Every field of every response of a run.
#[derive(Debug, Default)]
pub struct Survey<'a> {
    pub sites: Vec<Site>,
    listings: BTreeMap<(&'a str, u16), Listing>,
    pools: HashMap<String, Vec<usize>>,
    /// In how many places each kind of object appears.
    holders: HashMap<String, usize>,
    layouts: HashMap<String, Layout>,
}

impl<'a> Survey<'a> {
    /// Where `baseline` knows an object, it is read in the same way as then, and the fields that
    /// it has lost are listed as absent.
    pub fn new(shapes: &'a Shapes, api: Option<&Api>, baseline: Option<&Baseline>) -> Self {
        let first = Self::default().walk(shapes, api, baseline);
        if first.layouts.is_empty() {
            return first;
        }
        // What one response shows to be a map or a union is one in the others too.
        Self {
            layouts: first.layouts,
            ..Self::default()
        }
        .walk(shapes, api, baseline)
    }

    fn walk(mut self, shapes: &'a Shapes, api: Option<&Api>, baseline: Option<&Baseline>) -> Self {
        for (operation, answers) in &shapes.operations {
            for (&status, responses) in &answers.statuses {
                let known =
                    baseline.and_then(|baseline| baseline.operations.get(operation)?.get(&status));
                let resource = if is_success(status) {
                    resource(operation)
                } else {
                    status.to_string()
                };
                let mut walk = Walk {
                    survey: &mut self,
                    listing: Listing::new(),
                    known: known.map(|known| &known.fields),
                    resource: &resource,
                };
                if responses.body.tally.values > 0 {
                    let schema = Schema::of_response(api, operation, status);
                    walk.visit(FieldPath::default(), &responses.body, &schema, "", None);
                }
                let listing = walk.listing;
                self.listings.insert((operation, status), listing);
            }
        }
        self
    }

    /// The fields of a response that the run saw.
    pub fn listing(&self, operation: &'a str, status: u16) -> &Listing {
        &self.listings[&(operation, status)]
    }

    /// The same field in every response, `site` included.
    pub fn pool(&self, site: &Site) -> impl Iterator<Item = &Site> + Clone {
        self.pools[&site.pool]
            .iter()
            .map(|&index| &self.sites[index])
    }

    /// Whether some response has the object of `site`, and never this field in it.
    pub fn is_missing_elsewhere(&self, site: &Site) -> bool {
        self.holders
            .get(&site.holder)
            .is_some_and(|&holders| holders > self.pools[&site.pool].len())
    }
}

/// The collection that an operation works on: `/pets` for `GET /pets/{id}`.
fn resource(operation: &str) -> String {
    let route = operation
        .split_once(' ')
        .map_or(operation, |(_, route)| route)
        .trim_end_matches('/');
    let collection = route
        .rsplit_once('/')
        .filter(|(_, last)| last.starts_with('{'));
    let segments = collection
        .map_or(route, |(collection, _)| collection)
        .split('/');
    let segments: Vec<_> = segments
        .enumerate()
        .map(|(at, segment)| {
            if at > 0 && segment.starts_with('{') {
                "{}"
            } else {
                segment
            }
        })
        .collect();
    segments.join("/") + "/"
}

struct Walk<'w, 'a> {
    survey: &'w mut Survey<'a>,
    listing: Listing,
    known: Option<&'w Fields>,
    /// What names the records of this response when no shared schema does.
    resource: &'w str,
}

impl Walk<'_, '_> {
    /// `parent` gives the objects that could have had this field, and their number with repeats.
    fn visit(
        &mut self,
        path: FieldPath,
        shape: &Shape,
        schema: &Schema,
        holder: &str,
        parent: Option<&Members>,
    ) {
        let pool = match path.steps().last() {
            Some(step) => format!("{holder} {step:?}"),
            None => format!("{} root", self.resource),
        };
        let kind = match schema.name().filter(|_| !shape.variants.is_empty()) {
            Some(name) => format!("#{name}"),
            None if self.is_wrapping(&path, shape) => self.resource.to_owned(),
            None => pool.clone(),
        };
        let members = shape.members();
        let layout = self.layout(&path, shape, &members, schema, &kind);
        let site = Site {
            layout,
            ..site(&shape.tally, parent, schema, pool, holder)
        };
        self.add(&path, site);
        if let Some(items) = &shape.items {
            self.visit(path.join(Step::Items), items, &schema.items(), &kind, None);
        }
        if layout == Some(Layout::Union) {
            self.visit_variants(&path, shape, &members, schema, &kind);
        } else if members.objects > 0 {
            self.visit_members(&path, members, layout == Some(Layout::Map), schema, &kind);
        }
    }

    fn visit_variants(
        &mut self,
        path: &FieldPath,
        shape: &Shape,
        all: &Members,
        schema: &Schema,
        kind: &str,
    ) {
        for (tag, members) in &shape.variants {
            let (path, pool) = (
                path.join(Step::Variant(tag.clone())),
                format!("{kind} <{tag}>"),
            );
            let mut tally = Tally {
                values: members.objects,
                ..Tally::default()
            };
            tally.states.entry(State::Object).merge(&members.records);
            self.add(
                &path,
                site(&tally, Some(all), &Schema::default(), pool.clone(), ""),
            );
            self.visit_members(&path, members.clone(), false, &schema.variant(), &pool);
        }
    }

    fn visit_members(
        &mut self,
        path: &FieldPath,
        mut members: Members,
        is_map: bool,
        schema: &Schema,
        kind: &str,
    ) {
        *self.survey.holders.entry(kind.to_owned()).or_default() += 1;
        let known = self.known_keys(path);
        if is_map {
            members.forget_keys(|key| !schema.names(key) && !known.contains(key));
        }
        for key in known {
            members.named.entry(key).or_default();
        }
        for (key, field) in &members.named {
            self.visit(
                path.join(Step::Key(key.clone())),
                field,
                &schema.field(key),
                kind,
                Some(&members),
            );
        }
        if let Some(keyed) = &members.keyed {
            self.visit(path.join(Step::Values), keyed, &schema.values(), kind, None);
        }
    }

    fn add(&mut self, path: &FieldPath, site: Site) {
        let index = self.survey.sites.len();
        self.survey
            .pools
            .entry(site.pool.clone())
            .or_default()
            .push(index);
        self.survey.sites.push(site);
        self.listing.insert(path.clone(), index);
    }

    fn layout(
        &mut self,
        path: &FieldPath,
        shape: &Shape,
        members: &Members,
        schema: &Schema,
        kind: &str,
    ) -> Option<Layout> {
        let known = self
            .known
            .and_then(|fields| fields.get(path))
            .and_then(|field| field.layout);
        if known.is_some() || members.objects == 0 || !self.known_keys(path).is_empty() {
            return known;
        }
        let is_tagged = shape.variants.keys().any(|tag| !tag.is_empty());
        let layout = if schema.is_map() || layout::is_map(members) {
            Layout::Map
        } else if (is_tagged && schema.is_union()) || layout::is_union(shape) {
            Layout::Union
        } else {
            return self.survey.layouts.get(kind).copied();
        };
        self.survey.layouts.insert(kind.to_owned(), layout);
        Some(layout)
    }

    /// The fields that the baseline has directly inside `path`.
    fn known_keys(&self, path: &FieldPath) -> BTreeSet<String> {
        let inside = self
            .known
            .into_iter()
            .flat_map(|fields| path.children(fields));
        let keys = inside.filter_map(|(child, _)| match child.steps().last() {
            Some(Step::Key(key)) => Some(key.clone()),
            _ => None,
        });
        keys.collect()
    }

    /// Whether `path` leads through nothing but lists and envelopes to the operation's own records.
    fn is_wrapping(&self, path: &FieldPath, shape: &Shape) -> bool {
        let collection = self.resource.rsplit('/').nth(1).unwrap_or_default();
        let is_envelope = |key: &str| {
            ENVELOPES.contains(&key)
                || key == collection
                || collection.strip_suffix('s') == Some(key)
        };
        let leads_in = path.steps().iter().all(|step| match step {
            Step::Key(key) => is_envelope(key),
            step => *step == Step::Items,
        });
        let wraps = |members: &Members| {
            members.named.iter().any(|(key, inner)| {
                is_envelope(key) && (inner.items.is_some() || !inner.variants.is_empty())
            })
        };
        leads_in && !(path.steps().is_empty() && shape.variants.values().any(wraps))
    }
}

fn site(
    tally: &Tally,
    parent: Option<&Members>,
    schema: &Schema,
    pool: String,
    holder: &str,
) -> Site {
    let present = tally.states.all_records();
    let lacking = parent.filter(|parent| parent.objects > tally.values);
    Site {
        absent: lacking.map_or(0, |parent| parent.records.count_without(&present).max(1)),
        records: parent.map_or(present, |parent| parent.records.clone()),
        tally: tally.clone(),
        layout: None,
        described: schema.described(),
        pool,
        holder: holder.to_owned(),
    }
}
