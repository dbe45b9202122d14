//! The valid request of each operation, and what has to exist before it is sent.

mod compose;
mod overrides;
mod paths;
mod preconditions;
mod safety;

use std::collections::BTreeSet;

pub use compose::Composer;

use super::message::{Message, Place};
use super::planner::Planner;
use super::resources::{Entry, Lifetime, OpId, adds_to_collection, kinds_named_by, upserted};
use super::script::Note;
use super::values::{Draft, Extent};
use super::words::{is_id, snake};

/// How to call one operation.
#[derive(Debug, Default)]
pub struct Recipe {
    /// The values of the path alone.
    pub path: Message,
    pub valid: Message,
    /// A setup that has to have run, though the request uses nothing of it.
    pub before: Option<OpId>,
    /// Every setup that it needs, through any chain.
    pub ancestors: BTreeSet<OpId>,
    /// The creates whose records its path names.
    pub anchors: BTreeSet<OpId>,
    /// The setups whose records it changes, and so cannot share.
    pub own: BTreeSet<OpId>,
    /// Whether it makes a record under a key that it puts in its own path.
    pub chooses_key: bool,
    /// Whether its path starts with a guess, which may name a stranger's record.
    pub starts_with_a_guess: bool,
    /// Whether it makes a record.
    pub creates: bool,
    /// Why no valid request is known.
    pub obstacle: Option<String>,
    /// Why it could harm what the suite did not create.
    pub danger: Option<String>,
    pub notes: Vec<Note>,
}

impl Recipe {
    /// `trail` holds the operations whose recipes wait for this one, and then its own.
    pub fn new(planner: &Planner, entry: &Entry, trail: &[OpId]) -> Self {
        let mut recipe = paths::bind(planner, entry, trail);
        let anchors = recipe
            .path
            .path_links()
            .map(|link| link.setup)
            .filter(|id| !planner.catalogue[*id].is_read());
        recipe.anchors = anchors.collect();
        recipe.creates =
            recipe.chooses_key || safety::creates(planner, entry, !recipe.anchors.is_empty());
        recipe.danger = safety::danger(planner, entry, &recipe);
        recipe.before = preconditions::find(planner, entry, &recipe, trail);
        recipe.valid = match Composer::new(planner, entry, &recipe, trail).message(Extent::Usual, 0)
        {
            Ok(message) => message,
            Err(obstacle) => {
                recipe.obstacle.get_or_insert(obstacle);
                recipe.path.clone()
            }
        };
        recipe.notes.extend(recipe.invented_ids(entry));
        let direct = recipe
            .valid
            .links()
            .map(|link| link.setup)
            .chain(recipe.before);
        recipe.ancestors = direct
            .flat_map(|id| planner.recipe(id).ancestors.iter().copied().chain([id]))
            .collect();
        recipe.own = recipe.changed(planner, entry);
        recipe
    }

    pub fn is_runnable(&self) -> bool {
        self.obstacle.is_none() && self.danger.is_none()
    }

    /// A `REVIEW` for each id in the body that refers to a record and is only drawn at random.
    fn invented_ids(&self, entry: &Entry) -> Vec<Note> {
        let leaves = self
            .valid
            .get(&Place::Body, "")
            .map(|body| body.leaves(""))
            .unwrap_or_default();
        let refers = |pointer: &str| {
            let name = snake(pointer.rsplit('/').next().unwrap_or_default());
            is_id(&name)
                && kinds_named_by(&name)
                    .first()
                    .is_some_and(|kind| !entry.is_called(kind))
        };
        let invented = leaves
            .iter()
            .filter(|(pointer, leaf)| matches!(leaf, Draft::Drawn { .. }) && refers(pointer));
        invented
            .map(|(pointer, _)| {
                Note::review(format!(
                    "nothing creates or lists what `{pointer}` names, so its value is random."
                ))
            })
            .collect()
    }

    /// Whether its records can live side by side under one parent. Equal ones may conflict, and
    /// amounts may add up to more than the parent allows.
    fn can_have_siblings(&self, entry: &Entry) -> bool {
        let is_plain = |(_, leaf): &(String, &Draft)| matches!(leaf, Draft::Literal(value) if !value.is_number());
        let leaves = self
            .valid
            .get(&Place::Body, "")
            .map(|body| body.leaves(""))
            .unwrap_or_default();
        match entry.documents("409") {
            true => self.valid.varies() && !entry.path_says_create(),
            false => self.valid.varies() || (!leaves.is_empty() && leaves.iter().all(is_plain)),
        }
    }

    fn changed(&self, planner: &Planner, entry: &Entry) -> BTreeSet<OpId> {
        if entry.is_read() || safety::only_computes(entry) {
            return BTreeSet::new();
        }
        let adds_a_child = (adds_to_collection(entry)
            && planner.catalogue.lifetime(entry.id).is_some())
            || (self.chooses_key && entry.is("PUT"));
        let mut touched = if adds_a_child && self.can_have_siblings(entry) {
            BTreeSet::new()
        } else {
            self.anchors.clone()
        };
        // What it refers to may be what it conflicts on, as a release does on its tag.
        if let Some(body) = self
            .valid
            .get(&Place::Body, "")
            .filter(|_| entry.documents("409"))
        {
            // Where the description names a field that is drawn anew, no other is to blame.
            let names_a_drawn_field = body.leaves("").iter().any(|(pointer, leaf)| {
                let name = snake(pointer.rsplit('/').next().unwrap_or_default());
                matches!(leaf, Draft::Drawn { .. }) && entry.conflicts_over(&name)
            });
            let is_named = |label: &str| {
                let name = snake(label);
                name.split('_').any(|word| entry.conflicts_over(word))
            };
            touched.extend(
                body.links()
                    .filter(|link| !names_a_drawn_field || is_named(&link.label))
                    .map(|link| link.setup)
                    .filter(|id| !planner.catalogue[*id].is_read()),
            );
        }
        let is_parent = |id: &OpId| {
            touched
                .iter()
                .any(|other| planner.recipe(*other).ancestors.contains(id))
        };
        touched
            .iter()
            .copied()
            .filter(|id| !is_parent(id))
            .collect()
    }
}

impl Planner<'_> {
    /// What can be done with the record that `id` makes. A PUT makes one wherever its key is free.
    pub fn lifetime(&self, id: OpId) -> Option<Lifetime> {
        let entry = &self.catalogue[id];
        let put =
            || Some(upserted(&self.catalogue, entry)).filter(|lifetime| lifetime.delete.is_some());
        self.catalogue
            .lifetime(id)
            .cloned()
            .or_else(|| (entry.is("PUT") && entry.is_item()).then(put).flatten())
    }
}
