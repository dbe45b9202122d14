//! Checks whole bodies against their schema, for the rules that no single value can break:
//! `not`, `if`, `dependentRequired`, `maxProperties` and the like.

use crate::plan::message::{Message, Place};
use crate::plan::recipes::Composer;
use crate::plan::values::{Draft, Extent, Violation};

/// The rules that the body of `message` breaks. What the user or a setup supplies is trusted.
fn violations(composer: Composer, message: &Message) -> Vec<Violation> {
    let (Some(body), Some(root)) = (
        message.get(&Place::Body, ""),
        composer.root(&Place::Body, 0),
    ) else {
        return Vec::new();
    };
    let is_supplied = |pointer: &str| {
        let mut enclosing = pointer
            .match_indices('/')
            .map(|(end, _)| &pointer[..end])
            .chain([pointer]);
        matches!(body.get(pointer), Some(Draft::Late(..)))
            || enclosing.any(|at| {
                composer
                    .planner
                    .input(composer.entry, &Place::Body, at)
                    .is_some()
            })
    };
    let broken = composer.has_fields().then(|| {
        composer
            .planner
            .verifier
            .check(&root.given)
            .violations(&body.sample(2))
    });
    broken
        .into_iter()
        .flatten()
        .filter(|(pointer, _)| !is_supplied(pointer))
        .collect()
}

/// Why the valid request is not valid after all, if it is not.
pub fn flaw(composer: Composer) -> Option<String> {
    let (pointer, rule) = violations(composer, &composer.recipe.valid)
        .into_iter()
        .next()?;
    Some(format!(
        "no body was found that keeps the rule `{rule}` at `{pointer}`; supply one under `inputs` in suite.yaml"
    ))
}

/// A valid request of this extent, without the fields that would make it invalid.
pub fn request(composer: Composer, extent: Extent) -> Option<Message> {
    let mut message = composer
        .message(extent, 0)
        .ok()
        .filter(|message| *message != composer.recipe.valid)?;
    let broken = violations(composer, &message);
    for (pointer, _) in &broken {
        let mut enclosing = pointer
            .match_indices('/')
            .map(|(end, _)| &pointer[..end])
            .chain([pointer.as_str()]);
        message.remove(
            &Place::Body,
            enclosing.find(|at| composer.recipe.valid.get(&Place::Body, at).is_none())?,
        );
    }
    Some(message).filter(|message| {
        broken.is_empty()
            || (*message != composer.recipe.valid && violations(composer, message).is_empty())
    })
}
