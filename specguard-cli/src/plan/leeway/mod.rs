//! What else could safely be sent in each place of a request, for when a server refuses ours.

mod links;

use std::collections::BTreeMap;

use serde_json::Value;
use specguard_runtime::contract::Source;

use super::message::{Message, Place};
use super::planner::Planner;
use super::recipes::Composer;
use super::resources::OpId;
use super::values::{Draft, Extent, Late, Site, child_pointer};
use super::words::is_id;
use super::{Input, Options};
use crate::spec::{Api, JsonType};
use crate::suite::settings::Settings;

/// Inputs by their place, as `suite.yaml` holds them for one operation.
pub type Edits = BTreeMap<String, Input>;

/// Which of an operation's requests has a value in some place.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Presence {
    /// The description demands it.
    Required,
    /// It is optional, and the valid request has it.
    Usual,
    /// Only the request with all fields has it.
    Full,
    /// None has it.
    Absent,
}

/// One place of a request.
#[derive(Clone, Debug)]
pub struct Knob {
    /// As `suite.yaml` spells it.
    pub place: String,
    /// In snake_case.
    pub name: String,
    /// Which requests have it.
    pub presence: Presence,
    /// Whether it has listed values or bounds. Tests check those, so a refusal is the server's fault.
    pub is_under_test: bool,
    /// The setups that its value rests on.
    pub setups: Vec<String>,
    /// The value that the request with all fields has, or would have.
    pub planned: Option<Edits>,
    /// Other records that it could name.
    pub links: Vec<Edits>,
    /// Other values that it could have.
    pub values: Vec<Edits>,
}

/// Answers questions about the requests of one plan.
pub struct Leeway<'a>(Planner<'a>);

impl<'a> Leeway<'a> {
    /// For the plan that these arguments give.
    pub fn new(api: &'a Api, settings: &'a Settings, options: &'a Options) -> Self {
        Self(Planner::new(api, settings, options))
    }

    /// The module of an operation's tests, as a Rust path.
    pub fn module(&self, operation: &str) -> Option<String> {
        let id = self.0.catalogue.by_key(operation)?.id;
        Some(format!(
            "{}::{}",
            self.0.names.group(id),
            self.0.names.module(id)
        ))
    }

    /// One body that the valid request could have.
    pub fn body(&self, operation: &str) -> Value {
        let body = self
            .composer(operation)
            .and_then(|composer| composer.recipe.valid.get(&Place::Body, ""));
        body.map_or(Value::Null, |body| body.sample(2))
    }

    fn composer(&self, operation: &str) -> Option<Composer<'_, 'a>> {
        Some(Composer::of(&self.0, self.0.catalogue.by_key(operation)?))
    }

    /// The parameters of an operation, and the fields of the objects in its valid request.
    pub fn knobs(&self, operation: &str) -> Vec<Knob> {
        let Some(composer) = self.composer(operation) else {
            return Vec::new();
        };
        let full = composer.message(Extent::Full, 0).unwrap_or_default();
        let sites = self
            .sites(composer)
            .into_iter()
            .filter(|(_, site)| !site.is_root());
        // The user's word stands.
        let is_ours = |knob: &Knob| {
            [operation, "*"].iter().all(|key| {
                self.0
                    .settings
                    .inputs
                    .get(*key)
                    .is_none_or(|table| !table.contains_key(&knob.place))
            })
        };
        sites
            .map(|(place, site)| self.knob(composer, &full, &place, &site))
            .filter(is_ours)
            .collect()
    }

    fn sites(&self, composer: Composer<'_, 'a>) -> Vec<(Place, Site<'a>)> {
        let mut sites: Vec<(Place, Site)> = composer
            .places()
            .filter_map(|place| Some((place.clone(), composer.root(&place, 0)?)))
            .collect();
        let mut next = 0;
        while let Some((place, site)) = sites.get(next) {
            let children: Vec<Site> = match composer
                .recipe
                .valid
                .get(place, &site.pointer)
                .filter(|_| *place == Place::Body)
            {
                Some(Draft::Object(_)) => site
                    .flat
                    .properties
                    .keys()
                    .map(|key| site.field(self.0.api, key))
                    .collect(),
                Some(Draft::Array(items)) if !items.is_empty() => vec![site.item(self.0.api, 0)],
                _ => Vec::new(),
            };
            sites.extend(
                children
                    .into_iter()
                    .filter(|child| !child.flat.read_only)
                    .map(|child| (Place::Body, child)),
            );
            next += 1;
        }
        sites
    }

    fn knob(
        &self,
        composer: Composer<'_, 'a>,
        full: &Message,
        place: &Place,
        site: &Site<'a>,
    ) -> Knob {
        let (valid, in_full) = (
            composer.recipe.valid.get(place, &site.pointer),
            full.get(place, &site.pointer),
        );
        let presence = match (valid, in_full) {
            (Some(_), _) if site.required || site.pointer.ends_with("/0") => Presence::Required,
            (Some(_), _) => Presence::Usual,
            (None, Some(_)) => Presence::Full,
            (None, None) => Presence::Absent,
        };
        let planned = in_full
            .cloned()
            .or_else(|| composer.values(place, |values| values.draft(site, Extent::Usual)));
        let spelled = place.spell(&site.pointer);
        let links = valid.or(in_full).into_iter().flat_map(Draft::links);
        let setups = links.flat_map(|link| {
            self.0
                .recipe(link.setup)
                .ancestors
                .iter()
                .copied()
                .chain([link.setup])
        });
        let is_scalar = !matches!(
            site.flat.main_type(),
            Some(JsonType::Object | JsonType::Array | JsonType::Boolean)
        );
        let values = (is_scalar && !place.is_path() && !is_id(&site.name))
            .then(|| composer.values(place, |values| values.others(site)));
        Knob {
            name: site.name.clone(),
            presence,
            is_under_test: self.is_under_test(
                site,
                valid.or(in_full).filter(|_| presence == Presence::Full),
            ),
            setups: setups.map(|id| self.0.catalogue[id].key.clone()).collect(),
            planned: planned.map(|draft| self.edits(&spelled, &draft)),
            links: if is_scalar {
                self.links(composer, place, site)
            } else {
                Vec::new()
            },
            values: values
                .iter()
                .flatten()
                .map(|draft| self.edits(&spelled, draft))
                .collect(),
            place: spelled,
        }
    }

    fn is_under_test(&self, site: &Site<'a>, draft: Option<&Draft>) -> bool {
        let (flat, api) = (&site.flat, self.0.api);
        let is_bounded =
            flat.minimum.or(flat.maximum).is_some() || flat.min_items.or(flat.max_items).is_some();
        flat.choices.is_some()
            || is_bounded
            || match draft {
                Some(Draft::Object(fields)) => fields
                    .iter()
                    .any(|(key, field)| self.is_under_test(&site.field(api, key), Some(field))),
                Some(Draft::Array(items)) => items
                    .iter()
                    .any(|item| self.is_under_test(&site.item(api, 0), Some(item))),
                _ => false,
            }
    }

    /// Ways to send a field that the server asks for and the description does not have.
    pub fn undeclared(&self, operation: &str, key: &str) -> Vec<Edits> {
        let Some(composer) = self
            .composer(operation)
            .filter(|composer| composer.has_fields())
        else {
            return Vec::new();
        };
        let is_open = |(place, site): &(Place, Site)| {
            let is_sent = matches!(
                composer.recipe.valid.get(place, &site.pointer),
                Some(Draft::Object(_))
            );
            *place == Place::Body
                && is_sent
                && !site.flat.closed
                && !site.flat.properties.contains_key(key)
        };
        let mut open: Vec<Site> = self
            .sites(composer)
            .into_iter()
            .filter(is_open)
            .map(|(_, site)| site)
            .collect();
        open.sort_by_key(|site| site.flat.properties.len());
        let ways = |site: &Site<'a>| {
            let field = site.extra_field(self.0.api, key);
            let drafts = composer.values(&Place::Body, |values| {
                values
                    .draft(&field, Extent::Usual)
                    .into_iter()
                    .chain(values.others(&field))
                    .collect::<Vec<_>>()
            });
            drafts
                .iter()
                .map(|draft| self.edits(&child_pointer(&site.pointer, key), draft))
                .collect::<Vec<_>>()
        };
        open.iter().take(2).flat_map(ways).collect()
    }

    /// The fields that repairs have added though the description lacks them: each place with its key.
    pub fn added(&self, operation: &str) -> Vec<(String, String)> {
        let known: Vec<String> = self
            .knobs(operation)
            .into_iter()
            .map(|knob| knob.place)
            .collect();
        let places = self
            .0
            .settings
            .repairs
            .get(operation)
            .into_iter()
            .flat_map(Edits::keys)
            .filter(|place| !known.contains(place));
        places
            .filter_map(|place| Some((place.clone(), place.rsplit_once('/')?.1.to_owned())))
            .collect()
    }

    /// Whether the description allows `value` at `place`.
    pub fn admits(&self, operation: &str, place: &str, value: &Value) -> bool {
        let sites = self
            .composer(operation)
            .map(|composer| self.sites(composer))
            .unwrap_or_default();
        let found = sites
            .iter()
            .find(|(known, site)| known.spell(&site.pointer) == place);
        found.is_none_or(|(_, site)| self.0.verifier.check(&site.given).admits(&Draft::of(value)))
    }

    fn edits(&self, place: &str, draft: &Draft) -> Edits {
        let is_open = |leaf: &Draft| {
            matches!(
                leaf,
                Draft::Late(Late::Link(_), _) | Draft::Drawn { number: false, .. }
            )
        };
        let mut edits = Edits::from([(
            place.to_owned(),
            Input {
                value: Some(draft.sample(2)),
                ..Input::default()
            },
        )]);
        let is_whole = |(at, _): &(String, &Draft)| place.starts_with('/') || at == place;
        for (at, leaf) in draft
            .leaves(place)
            .into_iter()
            .filter(|(_, leaf)| is_open(leaf))
            .filter(is_whole)
        {
            edits.insert(
                at,
                match leaf {
                    Draft::Late(Late::Link(link), _) => self.from(link.setup, &link.source),
                    Draft::Drawn { template, .. } => Input {
                        fresh: Some(template.to_string()),
                        ..Input::default()
                    },
                    _ => continue,
                },
            );
        }
        edits
    }

    fn from(&self, maker: OpId, source: &Source) -> Input {
        let maker = &self.0.catalogue[maker];
        let record = maker
            .returned
            .as_ref()
            .filter(|_| maker.is_read())
            .map_or("", |record| &record.pointer);
        let pointer = match source {
            Source::Response(pointer) => Some(format!("{record}{pointer}")),
            Source::Sent(pointer) => Some(format!("$request.body#{pointer}")),
            Source::Parameter(name) => Some(format!("$request.path.{name}")),
            Source::Location => Some("$response.header.location".to_owned()),
            Source::Key(_) | Source::Literal(_) => None,
        };
        Input {
            from: Some(maker.key.clone()),
            pointer,
            ..Input::default()
        }
    }
}
