//! What has to have happened before a request makes sense: a star before it can be taken away.

use super::Recipe;
use crate::plan::message::Place;
use crate::plan::planner::Planner;
use crate::plan::resources::{Entry, OpId, adds_to_collection};
use crate::plan::values::Draft;
use crate::plan::words::{has_word, is_one_of};

/// Actions, each with the one that it ends.
const ENDINGS: [(&str, &str); 9] = [
    ("stop", "start"),
    ("cancel", "start"),
    ("delete", "start"),
    ("resume", "pause"),
    ("resume", "suspend"),
    ("disable", "enable"),
    ("deactivate", "activate"),
    ("reopen", "close"),
    ("restore", "archive"),
];

/// The setup that has to run on the same records before `entry` does.
pub fn find(planner: &Planner, entry: &Entry, recipe: &Recipe, trail: &[OpId]) -> Option<OpId> {
    if recipe.anchors.is_empty() {
        return None;
    }
    let is_about_the_same = |earlier: &&Entry| {
        !recipe.anchors.contains(&earlier.id)
            && planner.serves(earlier.id, trail)
            && planner.recipe(earlier.id).anchors == recipe.anchors
    };
    predecessors(planner, entry, recipe)
        .into_iter()
        .filter(|earlier| earlier.id != entry.id)
        .find(is_about_the_same)
        .map(|earlier| earlier.id)
}

fn predecessors<'p, 'a>(
    planner: &'p Planner<'a>,
    entry: &Entry,
    recipe: &Recipe,
) -> Vec<&'p Entry<'a>> {
    let (catalogue, route) = (&planner.catalogue, &entry.route);
    let writers = |shape: &str| {
        catalogue
            .at(shape)
            .filter(|other| other.is("PUT") || other.is("POST"))
    };
    let above = route.shape(route.len() - 1);
    let last = route.last_literal().unwrap_or_default();
    let mut found = Vec::new();

    let takes_back = entry.is("DELETE") || (entry.is("GET") && !entry.returns_list());
    let is_made_here = |id: &OpId| route.common_len(&catalogue[*id].route) + 1 >= route.len();
    if takes_back && !(entry.is_item() && recipe.anchors.iter().any(is_made_here)) {
        let only_edits = |other: &Entry| {
            has_word(&other.verbs, "update edit replace modify") && !other.documents("201")
        };
        let joins = |other: &Entry| {
            other
                .operation
                .body
                .as_ref()
                .is_none_or(|body| !body.required)
        };
        found.extend(
            writers(route.whole_shape())
                .filter(|other| !only_edits(other) && (!entry.is_item() || joins(other))),
        );
    }
    // `/pin/{position}` moves what `/pin` has pinned.
    let is_guessed = |hole| {
        recipe
            .path
            .get(&Place::path(hole), "")
            .is_some_and(|draft| matches!(draft, Draft::Literal(_)))
    };
    if route.hole(route.len() - 1).is_some_and(is_guessed) {
        found.extend(writers(above));
    }
    if is_one_of(last, "latest current last newest") {
        found.extend(
            catalogue
                .at(above)
                .filter(|other| adds_to_collection(other)),
        );
    }
    if is_one_of(last, "accept reject approve decline") && route.scope_len() + 1 < route.len() {
        found.extend(writers(above));
    }
    let ended = ENDINGS
        .iter()
        .filter(|(ending, _)| *ending == last)
        .map(|(_, start)| *start);
    for start in ended.chain(last.strip_prefix("un")) {
        found.extend(writers(&format!(
            "{above}/{}",
            crate::plan::words::singular(start)
        )));
    }
    found
}
