//! Puts a whole request together.

use specguard_runtime::contract::Source;
use specguard_runtime::exchange::is_json;

use super::Recipe;
use super::safety::only_computes;
use crate::plan::message::{Message, Place};
use crate::plan::planner::Planner;
use crate::plan::resources::{Entry, OpId, kinds_named_by};
use crate::plan::values::{Draft, Extent, Late, Link, Site, Values};
use crate::plan::words::{ID_WORDS, NAME_WORDS, is_id, is_one_of, snake};

/// Makes the values of one operation, whose path is already bound.
#[derive(Clone, Copy)]
pub struct Composer<'p, 'a> {
    pub planner: &'p Planner<'a>,
    pub entry: &'p Entry<'a>,
    pub recipe: &'p Recipe,
    trail: &'p [OpId],
}

impl<'p, 'a> Composer<'p, 'a> {
    pub fn new(
        planner: &'p Planner<'a>,
        entry: &'p Entry<'a>,
        recipe: &'p Recipe,
        trail: &'p [OpId],
    ) -> Self {
        Self {
            planner,
            entry,
            recipe,
            trail,
        }
    }

    /// For an operation whose recipe is made.
    pub fn of(planner: &'p Planner<'a>, entry: &'p Entry<'a>) -> Self {
        Self::new(planner, entry, planner.recipe(entry.id), &[])
    }

    /// The operation's parameters, then its body.
    pub fn places(&self) -> impl Iterator<Item = Place> + use<'a> {
        let operation = self.entry.operation;
        let parameters = operation
            .parameters
            .iter()
            .map(|parameter| Place::Parameter(parameter.location, parameter.name.clone()));
        parameters.chain(operation.body.as_ref().map(|_| Place::Body))
    }

    /// The site of a whole parameter or body, taking the `branch`th of any alternatives.
    pub fn root(&self, place: &Place, branch: usize) -> Option<Site<'a>> {
        let (api, operation) = (self.planner.api, self.entry.operation);
        Some(match place {
            Place::Body => {
                let body = operation.body.as_ref()?;
                Site::root(api, "", (&body.schema).into(), true, branch)
            }
            Place::Parameter(location, name) => {
                let found = operation
                    .parameters
                    .iter()
                    .find(|found| found.location == *location && found.name == *name)?;
                Site::root(api, name, (&found.schema).into(), found.required, branch)
            }
        })
    }

    /// Whether values at `place` travel as JSON, and so keep their types.
    pub fn is_json(&self, place: &Place) -> bool {
        *place == Place::Body
            && self
                .entry
                .operation
                .body
                .as_ref()
                .is_some_and(|body| is_json(&body.media_type))
    }

    /// Whether the body is made of fields that can be told apart.
    pub fn has_fields(&self) -> bool {
        let is_form = |media_type: &str| {
            media_type.contains("form-urlencoded") || media_type.starts_with("multipart/")
        };
        self.entry
            .operation
            .body
            .as_ref()
            .is_some_and(|body| is_json(&body.media_type) || is_form(&body.media_type))
    }

    /// A valid request, or why there is none.
    pub fn message(&self, extent: Extent, branch: usize) -> Result<Message, String> {
        let mut message = self.recipe.path.clone();
        for place in self.places().filter(|place| !place.is_path()) {
            let Some(site) = self.root(&place, branch).filter(|site| site.required) else {
                continue;
            };
            let is_optional = place == Place::Body
                && self
                    .entry
                    .operation
                    .body
                    .as_ref()
                    .is_some_and(|body| !body.required);
            let is_supplied = self.planner.input(self.entry, &place, "").is_some();
            match self
                .values(&place, |values| values.draft(&site, extent))
                .map(|draft| self.sendable(&place, draft))
            {
                Some(Ok(draft)) => message.set(&place, "", draft),
                _ if is_optional || is_supplied => {}
                Some(Err(obstacle)) => return Err(obstacle),
                None => {
                    return Err(format!(
                        "no value was found that fits the schema of {place}; supply one under `inputs` in suite.yaml"
                    ));
                }
            }
        }
        self.planner
            .apply_inputs(self.entry, &mut message, self.trail);
        self.separate_links(&mut message);
        Ok(message)
    }

    fn sendable(&self, place: &Place, draft: Draft) -> Result<Draft, String> {
        let Some(body) = self
            .entry
            .operation
            .body
            .as_ref()
            .filter(|_| *place == Place::Body && !self.has_fields())
        else {
            return Ok(draft);
        };
        match draft {
            Draft::Object(fields) if fields.is_empty() => Ok(Draft::Literal("example".into())),
            // JSON is YAML too.
            Draft::Object(_) | Draft::Array(_) | Draft::Repeat(..)
                if !body.media_type.contains("yaml") =>
            {
                Err(format!(
                    "a body of type {} cannot be made from a schema; supply one under `inputs` in suite.yaml",
                    body.media_type
                ))
            }
            draft => Ok(draft),
        }
    }

    /// `from_account_id` and `to_account_id` have to be two accounts.
    fn separate_links(&self, message: &mut Message) {
        let mut seen: Vec<Link> = message.path_links().cloned().collect();
        let from_path = seen.len();
        for (_, draft) in message.0.iter_mut().filter(|(place, _)| !place.is_path()) {
            draft.visit_mut(&mut |leaf| {
                let Draft::Late(Late::Link(link), _) = leaf else {
                    return;
                };
                let maker = &self.planner.catalogue[link.setup];
                let is_qualified = kinds_named_by(&snake(&link.label))
                    .first()
                    .is_some_and(|kind| !maker.is_called(kind));
                let clashes = |(index, earlier): (usize, &Link)| {
                    earlier.setup == link.setup
                        && earlier.source == link.source
                        && earlier.label != link.label
                        && (index >= from_path || is_qualified)
                };
                link.another =
                    is_qualified && !maker.is_read() && seen.iter().enumerate().any(clashes);
                seen.push(link.clone());
            });
        }
    }

    /// Calls `work` with the maker of values for `place`.
    pub fn values<T>(&self, place: &Place, work: impl FnOnce(Values<'_, 'a>) -> T) -> T {
        let is_update = !self.recipe.creates
            && (self.entry.is("PUT") || self.entry.is("PATCH") || self.entry.is_item());
        work(Values {
            api: self.planner.api,
            verifier: &self.planner.verifier,
            link: &|site| self.link(place, site),
            kind: &self.entry.kind,
            key: self
                .planner
                .catalogue
                .lifetime(self.entry.id)
                .and_then(|lifetime| lifetime.key.as_ref()?.chosen_in.as_deref()),
            stored: !self.entry.is_read() && !only_computes(self.entry),
            conflicts: self.entry.conflicts.as_deref(),
            variant: u64::from(is_update && *place == Place::Body),
        })
    }

    /// Like [`Composer::values`], for plain values that are the same on every run.
    pub fn unlinked<T>(&self, work: impl FnOnce(Values<'_, 'a>) -> T) -> T {
        self.values(&Place::Body, |values| {
            work(Values {
                link: &|_| None,
                stored: false,
                variant: 0,
                ..values
            })
        })
    }

    /// A valid value that should name no record.
    pub fn unknown(&self, site: &Site<'a>) -> Option<Draft> {
        match self.unlinked(|values| values.random(site))? {
            Draft::Drawn {
                template, number, ..
            } => Some(Draft::Drawn {
                template,
                number,
                unknown: true,
            }),
            _ => None,
        }
    }

    /// The link to the record that the path ends in.
    pub fn target(&self) -> Option<&'p Link> {
        let (_, hole) = self.entry.route.holes().next_back()?;
        self.recipe.path.get(&Place::path(hole), "")?.as_link()
    }

    fn link(&self, place: &Place, site: &Site<'a>) -> Option<Link> {
        if self
            .planner
            .input(self.entry, place, &site.pointer)
            .is_some()
        {
            return None;
        }
        let label = match place {
            Place::Parameter(_, name) => name,
            Place::Body => site.key(),
        };
        let referent = || {
            let candidates = self.planner.catalogue.referents(self.entry, site);
            let candidate = candidates
                .iter()
                .find(|candidate| self.planner.serves(candidate.maker, self.trail))?;
            Some(Link::new(
                candidate,
                candidate.keys[0][0].source.clone(),
                label,
            ))
        };
        let from_path = || {
            let link = self.recipe.path.path_links().find(|link| {
                snake(&link.label) == site.name && site.depth <= 1 && !self.entry.is_item()
            })?;
            let is_telling = !is_one_of(&site.name, ID_WORDS) && !is_one_of(&site.name, NAME_WORDS);
            is_telling.then(|| Link {
                reason: "the path has a parameter of this name".to_owned(),
                ..link.clone()
            })
        };
        self.restated(site)
            .or_else(from_path)
            .map(|link| Link {
                label: label.to_owned(),
                ..link
            })
            .or_else(referent)
    }

    /// The link for a field that repeats something of the record in the path.
    fn restated(&self, site: &Site) -> Option<Link> {
        let target = self
            .target()
            .filter(|_| self.entry.is_item() && !self.entry.is_read() && site.depth <= 1)?;
        let maker = &self.planner.catalogue[target.setup];
        if let Some(source) = self.planner.catalogue.quoted_back(maker, site) {
            return Some(Link {
                source,
                reason: "a write has to quote it".to_owned(),
                ..target.clone()
            });
        }
        // The runtime follows a rename only of the key that it deletes the record by.
        let lifetime = self.planner.catalogue.lifetime(target.setup);
        let usual_key = lifetime.and_then(|lifetime| lifetime.key.as_ref());
        let is_other_key = usual_key.is_some_and(|key| key.source != target.source);
        let repeats =
            (self.entry.is("PUT") || is_other_key || (site.required && is_id(&site.name)))
                && self.is_key(site);
        repeats.then(|| Link {
            reason: "it is the key in the path".to_owned(),
            ..target.clone()
        })
    }

    /// Whether the field at `site` holds the key of the record that the path ends in.
    pub fn is_key(&self, site: &Site) -> bool {
        self.target().is_some_and(|target| match &target.source {
            Source::Response(pointer) | Source::Sent(pointer) => {
                pointer.rsplit('/').next() == Some(site.key())
            }
            Source::Key(name) => name == site.key(),
            Source::Parameter(name) => {
                name == site.key() || (site.name == "name" && snake(name).ends_with("name"))
            }
            Source::Location | Source::Literal(_) => false,
        })
    }
}
