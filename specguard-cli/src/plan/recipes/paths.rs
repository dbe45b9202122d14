//! Fills the holes of a path.

use specguard_runtime::contract::Source;

use super::Recipe;
use super::compose::Composer;
use crate::plan::message::Place;
use crate::plan::planner::Planner;
use crate::plan::resources::{Candidate, Entry, OpId, Slot};
use crate::plan::script::Note;
use crate::plan::values::{Draft, Extent, Link, Site};
use crate::plan::words::{NAME_WORDS, PEOPLE, has_word, is_id, is_one_of};
use crate::spec::JsonType;

/// A recipe that holds the path's values and nothing else yet.
pub fn bind(planner: &Planner, entry: &Entry, trail: &[OpId]) -> Recipe {
    let mut binder = Binder {
        planner,
        entry,
        trail,
        recipe: Recipe::default(),
    };
    // Children first: a parent has to be the one that its child was made under.
    for slot in planner.catalogue.slots(&entry.route).iter().rev() {
        binder.fill(slot);
    }
    let parameters = entry
        .operation
        .parameters
        .iter()
        .map(|parameter| Place::Parameter(parameter.location, parameter.name.clone()));
    for place in parameters.filter(Place::is_path) {
        match planner.supplied(entry, &place, "", trail) {
            Some(draft) => binder.recipe.path.set(&place, "", draft),
            None if binder.recipe.path.get(&place, "").is_none() => binder.invent(&place),
            None => {}
        }
    }
    let position = |place: &Place| match place {
        Place::Parameter(_, name) => entry.operation.path.find(&format!("{{{name}}}")),
        Place::Body => None,
    };
    binder
        .recipe
        .path
        .0
        .sort_by_key(|(place, _)| position(place));
    binder.recipe
}

struct Binder<'p, 'a> {
    planner: &'p Planner<'a>,
    entry: &'p Entry<'a>,
    trail: &'p [OpId],
    recipe: Recipe,
}

impl<'a> Binder<'_, 'a> {
    fn fill(&mut self, slot: &Slot) {
        let holes: Vec<&str> = slot
            .clone()
            .filter_map(|position| self.entry.route.hole(position))
            .collect();
        let is_decided = |hole: &&str| {
            self.planner
                .input(self.entry, &Place::path(hole), "")
                .is_some_and(|input| input.from.as_deref().is_none_or(|from| from == "none"))
        };
        if holes.iter().all(is_decided) || self.inherit(slot) {
            return;
        }
        let candidates = self.planner.catalogue.candidates(self.entry, slot);
        let Some(candidate) = candidates
            .iter()
            .find(|candidate| self.suits(candidate, slot))
        else {
            return;
        };
        for (hole, keys) in holes.iter().zip(&candidate.keys) {
            let place = Place::path(hole);
            let draft = if candidate.maker == self.entry.id {
                self.recipe.chooses_key = true;
                self.random(&place)
            } else {
                Some(Draft::linked(Link::new(
                    candidate,
                    keys[0].source.clone(),
                    hole,
                )))
            };
            draft
                .into_iter()
                .for_each(|draft| self.recipe.path.set(&place, "", draft));
        }
    }

    /// Takes the slot's values from a setup that is already bound and whose path starts the same way.
    fn inherit(&mut self, slot: &Slot) -> bool {
        let route = &self.entry.route;
        let planner = self.planner;
        let bound: Vec<&Entry> = self
            .recipe
            .path
            .path_links()
            .map(|link| &planner.catalogue[link.setup])
            .collect();
        let Some(child) = bound
            .into_iter()
            .find(|child| route.common_len(&child.route) >= slot.end)
        else {
            return false;
        };
        for (ours, theirs) in slot
            .clone()
            .filter_map(|position| route.hole(position).zip(child.route.hole(position)))
        {
            let draft = match self
                .planner
                .recipe(child.id)
                .path
                .get(&Place::path(theirs), "")
            {
                Some(Draft::Drawn { .. }) | None => Draft::linked(Link {
                    setup: child.id,
                    source: Source::Parameter(theirs.to_owned()),
                    label: ours.to_owned(),
                    reason: "the record was made there".to_owned(),
                    guess: false,
                    another: false,
                }),
                Some(draft) => match draft.as_link() {
                    Some(link) => Draft::linked(Link {
                        label: ours.to_owned(),
                        ..link.clone()
                    }),
                    None => draft.clone(),
                },
            };
            self.recipe.path.set(&Place::path(ours), "", draft);
        }
        true
    }

    fn suits(&self, candidate: &Candidate, slot: &Slot) -> bool {
        let (entry, maker) = (self.entry, &self.planner.catalogue[candidate.maker]);
        if maker.id == entry.id {
            let is_drawable = |position| {
                entry
                    .route
                    .hole(position)
                    .is_some_and(|hole| self.random(&Place::path(hole)).is_some())
            };
            return !entry.is_read()
                && slot.end == entry.route.resource_len()
                && slot.clone().all(is_drawable);
        }
        if !self.planner.serves(maker.id, self.trail) {
            return false;
        }
        // What is looked up is only read, unless it lies inside a record of the suite's own.
        let is_ours = || {
            !self.planner.recipe(maker.id).anchors.is_empty()
                && entry.route.common_len(&maker.route) >= maker.route.scope_len()
        };
        let is_person = maker
            .schema_kind
            .as_deref()
            .is_some_and(|kind| is_one_of(kind, PEOPLE));
        !maker.is_read() || entry.is_read() || (is_ours() && !is_person)
    }

    fn site(&self, place: &Place) -> Option<Site<'a>> {
        Composer::new(self.planner, self.entry, &self.recipe, self.trail).root(place, 0)
    }

    fn random(&self, place: &Place) -> Option<Draft> {
        Composer::new(self.planner, self.entry, &self.recipe, self.trail)
            .unknown(&self.site(place)?)
            .map(Draft::known)
    }

    /// Fills a hole that no setup does.
    fn invent(&mut self, place: &Place) {
        let (Some(site), Place::Parameter(_, name)) = (self.site(place), place) else {
            return;
        };
        let composer = Composer::new(self.planner, self.entry, &self.recipe, self.trail);
        let is_opaque = is_id(&site.name) || site.flat.format == Some("uuid");
        let is_given = !site.flat.examples.is_empty() || site.flat.default.is_some();
        let is_last = self.entry.is_item()
            && self
                .entry
                .route
                .holes()
                .next_back()
                .is_some_and(|(_, hole)| hole == name);
        let is_key = is_last || has_word(&site.name, NAME_WORDS);
        let names_a_record = match site.flat.main_type() {
            _ if is_opaque => true,
            // A page or a position under a record of the suite's own is as good as any.
            Some(JsonType::Integer) => {
                self.recipe.path.path_links().next().is_none()
                    || has_word(&site.name, "number index")
            }
            _ => is_key && self.entry.documents("404"),
        };
        let is_stuck =
            site.flat.choices.is_none() && names_a_record && !(is_given && self.entry.is_read());
        let plain = composer.unlinked(|values| values.draft(&site, Extent::Required));
        let draft = if is_stuck {
            composer.unknown(&site).or(plain)
        } else {
            plain
        };
        let mut earlier = self
            .entry
            .route
            .holes()
            .take_while(|(_, hole)| hole != name);
        let is_contained = earlier.any(|(_, hole)| {
            self.recipe
                .path
                .get(&Place::path(hole), "")
                .is_some_and(|draft| draft.as_link().is_some())
        });
        let is_guess = site.flat.choices.is_none() && !is_contained;
        if is_stuck || draft.is_none() {
            let verbs = if self.entry.is_read() {
                "creates or lists"
            } else {
                "creates"
            };
            self.recipe.obstacle = Some(format!(
                "nothing {verbs} what {{{name}}} names; supply it under `inputs` in suite.yaml"
            ));
        } else if site.flat.choices.is_none() {
            self.recipe.notes.push(Note::review(format!(
                "nothing creates or lists what {{{name}}} names, so its value is a guess."
            )));
        }
        self.recipe.starts_with_a_guess |= is_guess;
        self.recipe.path.set(
            place,
            "",
            draft.unwrap_or_else(|| Draft::Literal("example".into())),
        );
    }
}
