//! The changes worth trying for one refused request, likeliest first.

use super::answer::Answer;
use super::subject::{Request, Subject};
use crate::plan::{Edits, Input, Knob, Leeway, Presence};

/// One change to try.
#[derive(Clone, Debug, PartialEq)]
pub struct Guess {
    pub edits: Edits,
    /// Whether the server's answer pointed to it. If that answer then changes, the guess was a step forward.
    pub is_prompted: bool,
}

pub fn guesses(leeway: &Leeway, subject: &Subject, answer: &Answer) -> Vec<Guess> {
    let knobs = leeway.knobs(&subject.operation);
    let mut named: Vec<&Knob> = knobs
        .iter()
        .filter(|knob| answer.names(&knob.name) && !is_path(knob))
        .collect();
    named.sort_by_key(|knob| std::cmp::Reverse(knob.name.len()));
    let (prompted, blind) = match (&subject.blocked_by, subject.request) {
        (Some(setup), request) => (Vec::new(), around_setup(&knobs, setup, request)),
        (None, Request::Full) => (
            named
                .iter()
                .filter(|knob| can_leave_full(knob))
                .map(|knob| omit(&[knob]))
                .collect(),
            thinner(&knobs),
        ),
        (None, Request::Valid) => (
            as_told(leeway, &subject.operation, answer, &knobs, &named),
            at_random(&knobs, answer),
        ),
    };
    let guess = |is_prompted| move |edits| Guess { edits, is_prompted };
    prompted
        .into_iter()
        .map(guess(true))
        .chain(blind.into_iter().map(guess(false)))
        .filter(|guess| !guess.edits.is_empty())
        .collect()
}

fn is_path(knob: &Knob) -> bool {
    knob.place.starts_with("path ")
}

fn is_sent(knob: &Knob) -> bool {
    matches!(knob.presence, Presence::Required | Presence::Usual)
}

fn can_leave_full(knob: &Knob) -> bool {
    knob.presence == Presence::Full && !knob.is_under_test
}

fn omit(knobs: &[&Knob]) -> Edits {
    knobs
        .iter()
        .map(|knob| {
            (
                knob.place.clone(),
                Input {
                    omit: true,
                    ..Input::default()
                },
            )
        })
        .collect()
}

/// For the fields that the answer names.
fn as_told(
    leeway: &Leeway,
    operation: &str,
    answer: &Answer,
    knobs: &[Knob],
    named: &[&Knob],
) -> Vec<Edits> {
    let offered = |place: &str| {
        let values = answer
            .offers()
            .into_iter()
            .filter(|value| leeway.admits(operation, place, value));
        values
            .map(|value| {
                Edits::from([(
                    place.to_owned(),
                    Input {
                        value: Some(value),
                        ..Input::default()
                    },
                )])
            })
            .collect::<Vec<_>>()
    };
    let is_declared = |key: &&str| {
        knobs
            .iter()
            .any(|knob| Answer::new(0, key).names(&knob.name) && knob.name.len() + 2 >= key.len())
    };
    let mut found: Vec<Edits> = answer
        .missing()
        .into_iter()
        .filter(|key| !is_declared(key))
        .take(2)
        .flat_map(|key| leeway.undeclared(operation, key).into_iter().take(1))
        .collect();
    let mut later = Vec::new();
    for knob in named
        .iter()
        .filter(|knob| !(is_sent(knob) && knob.is_under_test))
    {
        found.extend(offered(&knob.place));
        found.extend(knob.links.first().cloned());
        found.extend(knob.planned.clone().filter(|_| !is_sent(knob)));
        found.extend((knob.presence == Presence::Usual).then(|| omit(&[knob])));
        later.extend(knob.values.iter().chain(knob.links.iter().skip(1)).cloned());
    }
    // A field that an earlier guess brought in has no knob, but may be what the answer is about.
    for (place, key) in leeway
        .added(operation)
        .iter()
        .filter(|(_, key)| answer.names(&heck::AsSnakeCase(key).to_string()))
    {
        found.extend(offered(place));
        found.extend(
            leeway
                .undeclared(operation, key)
                .into_iter()
                .filter(|edits| edits.contains_key(place)),
        );
    }
    found.extend(later);
    found
}

/// For an answer that names nothing of use.
fn at_random(knobs: &[Knob], answer: &Answer) -> Vec<Edits> {
    let unsent = || {
        knobs
            .iter()
            .filter(|knob| !is_sent(knob) && knob.place.starts_with('/'))
    };
    let changeable = || {
        knobs
            .iter()
            .filter(|knob| is_sent(knob) && !knob.is_under_test && !is_path(knob))
    };
    let paths = knobs
        .iter()
        .filter(|knob| is_path(knob))
        .flat_map(|knob| knob.links.iter().cloned());
    let is_link = |edits: &&Edits| edits.values().any(|input| input.from.is_some());
    let linked = |knob: &'_ Knob| {
        knob.planned
            .as_ref()
            .filter(is_link)
            .or(knob.links.first())
            .cloned()
    };
    let mut bodies: Vec<Edits> = vec![
        unsent()
            .filter(|knob| knob.setups.is_empty())
            .filter_map(linked)
            .flatten()
            .collect(),
        unsent()
            .filter(|knob| knob.presence == Presence::Full)
            .filter_map(|knob| knob.planned.clone())
            .flatten()
            .collect(),
        omit(
            &changeable()
                .filter(|knob| knob.presence == Presence::Usual)
                .collect::<Vec<_>>(),
        ),
    ];
    bodies.extend(changeable().filter_map(|knob| knob.links.first().cloned()));
    bodies.extend(unsent().filter_map(linked));
    bodies.extend(unsent().filter_map(|knob| knob.planned.clone()));
    bodies.extend(changeable().filter_map(|knob| knob.values.first().cloned()));
    if answer.status == 404 && knobs.iter().all(|knob| !knob.place.starts_with('/')) {
        paths.chain(bodies).collect()
    } else {
        interleaved(bodies, paths.collect())
    }
}

fn interleaved(mut first: Vec<Edits>, second: Vec<Edits>) -> Vec<Edits> {
    first.retain(|edits| !edits.is_empty());
    for (index, edits) in second.into_iter().enumerate() {
        first.insert((2 * index + 1).min(first.len()), edits);
    }
    first
}

/// Fewer and fewer optional fields.
fn thinner(knobs: &[Knob]) -> Vec<Edits> {
    let optional: Vec<&Knob> = knobs.iter().filter(|knob| can_leave_full(knob)).collect();
    let links: Vec<&Knob> = optional
        .iter()
        .copied()
        .filter(|knob| !knob.setups.is_empty())
        .collect();
    let group = optional.len().div_ceil(6).max(1);
    let mut found: Vec<Edits> = optional.chunks(group).map(omit).collect();
    found.push(omit(&links));
    found.extend(optional.chunks(optional.len().div_ceil(2).max(1)).map(omit));
    found.push(omit(&optional));
    found
}

/// Ways to do without a setup that cannot be had.
fn around_setup(knobs: &[Knob], setup: &str, request: Request) -> Vec<Edits> {
    let needing = || {
        knobs
            .iter()
            .filter(|knob| knob.setups.iter().any(|needed| needed == setup))
    };
    if request == Request::Full {
        return vec![omit(
            &needing()
                .filter(|knob| knob.presence == Presence::Full)
                .collect::<Vec<_>>(),
        )];
    }
    let avoids = |edits: &&Edits| {
        edits
            .values()
            .all(|input| input.from.as_deref() != Some(setup))
    };
    let dropped = omit(
        &needing()
            .filter(|knob| knob.presence == Presence::Usual)
            .collect::<Vec<_>>(),
    );
    needing()
        .filter(|knob| is_sent(knob))
        .flat_map(|knob| knob.links.iter().filter(avoids).cloned())
        .chain([dropped])
        .collect()
}
