//! Tests that change one value of the valid request.
//!
//! Each changed request is checked against the schema: a valid one breaks no rule that the
//! unchanged one keeps, and an invalid one breaks just the rule that its test names.

use std::collections::{BTreeSet, HashMap, HashSet, VecDeque};

use serde_json::Value;
use specguard_runtime::contract::Location;

use super::statuses::{rejection, success, success_or_conflict};
use super::twists::{Outcome, Twist};
use super::{Planned, Subject, names};
use crate::plan::message::{Message, Place};
use crate::plan::script::Statuses;
use crate::plan::values::{Check, Draft, Extent, Site, Violation};
use crate::plan::words::is_one_of;
use crate::spec::JsonType;

/// With the budget lifted, so many places of one request are looked at.
const MOST_SITES: usize = 5_000;

/// A site of a parameter or of the body.
struct Spot<'a> {
    place: usize,
    site: Site<'a>,
    /// The spot around it.
    parent: Option<usize>,
    /// How many optional containers lie around it.
    remoteness: usize,
}

struct Survey<'s, 'p, 'a> {
    subject: &'s Subject<'p, 'a>,
    places: Vec<(Place, std::cell::OnceCell<Check>)>,
    spots: Vec<Spot<'a>>,
}

impl Subject<'_, '_> {
    /// At most `room` tests, and about how many more there could be.
    pub(super) fn fields(&self, room: usize, budget: usize) -> (Vec<Planned>, usize) {
        let survey = Survey::new(self, budget.saturating_mul(3).min(MOST_SITES));
        let mut ideas: Vec<(usize, Twist)> = (0..survey.spots.len())
            .flat_map(|spot| {
                survey
                    .twists(spot)
                    .into_iter()
                    .map(move |twist| (spot, twist))
            })
            .collect();
        ideas.sort_by_key(|(spot, twist)| twist.rank() + 2 * survey.spots[*spot].remoteness);

        let all = ideas.len();
        let mut counts = HashMap::new();
        ideas.retain(|(_, twist)| {
            let count = counts.entry(std::mem::discriminant(twist)).or_insert(0);
            *count += 1;
            *count <= twist.share_of(budget)
        });
        let repetitive = all - ideas.len();

        let mut ideas = ideas.into_iter();
        let mut chosen: Vec<_> = ideas
            .by_ref()
            .filter_map(|(spot, twist)| Some((spot, twist, survey.message(spot, twist)?)))
            .take(room)
            .collect();
        // In the order of the schema, a new field moves no other test.
        chosen.sort_by_key(|(spot, ..)| {
            (survey.spots[*spot].place, &survey.spots[*spot].site.pointer)
        });
        let mut taken = HashSet::new();
        (
            chosen
                .iter()
                .map(|(spot, twist, message)| survey.case(*spot, *twist, message, &mut taken))
                .collect(),
            repetitive + ideas.len(),
        )
    }
}

impl<'s, 'p, 'a> Survey<'s, 'p, 'a> {
    /// Finds the `most` sites that are nearest to the top.
    fn new(subject: &'s Subject<'p, 'a>, most: usize) -> Self {
        let (composer, api) = (subject.composer, subject.planner.api);
        let is_open = |place: &Place| {
            *place != Place::Body
                || (composer.has_fields() && subject.valid.get(place, "").is_some())
        };
        let places: Vec<_> = composer
            .places()
            .filter(is_open)
            .map(|place| (place, std::cell::OnceCell::new()))
            .collect();
        let root = |(index, (place, _)): (usize, &(Place, _))| {
            Some(Spot {
                place: index,
                site: composer.root(place, 0)?,
                parent: None,
                remoteness: 0,
            })
        };
        let mut waiting: VecDeque<Spot> = places.iter().enumerate().filter_map(root).collect();
        let mut spots = Vec::new();
        while let Some(spot) = waiting.pop_front() {
            let site = &spot.site;
            let is_there = subject
                .valid
                .get(&places[spot.place].0, &site.pointer)
                .is_some();
            let room = most.saturating_sub(spots.len() + waiting.len());
            let children: Vec<Site> = match site.flat.main_type() {
                _ if site.is_cycle() || site.flat.choices.is_some() || room == 0 => Vec::new(),
                Some(JsonType::Object) => site
                    .flat
                    .properties
                    .keys()
                    .take(room)
                    .map(|key| site.field(api, key))
                    .collect(),
                Some(JsonType::Array) => vec![site.item(api, 0)],
                _ => Vec::new(),
            };
            let remoteness = spot.remoteness
                + usize::from(!is_there && site.flat.main_type() == Some(JsonType::Object));
            let child = |site| Spot {
                place: spot.place,
                site,
                parent: Some(spots.len()),
                remoteness,
            };
            waiting.extend(
                children
                    .into_iter()
                    .filter(|child| {
                        !child.flat.read_only && (child.required || !child.flat.deprecated)
                    })
                    .map(child),
            );
            spots.push(spot);
        }
        Self {
            subject,
            places,
            spots,
        }
    }

    fn twists(&self, index: usize) -> Vec<Twist<'a>> {
        let Spot {
            place,
            site,
            parent,
            ..
        } = &self.spots[index];
        let (subject, place) = (self.subject, &self.places[*place].0);
        let is_scalar = !matches!(
            site.flat.main_type(),
            Some(JsonType::Object | JsonType::Array | JsonType::Boolean)
        );
        let is_link = match subject.valid.get(place, &site.pointer) {
            Some(draft) => draft.as_link().is_some(),
            None => {
                is_scalar
                    && site.flat.choices.is_none()
                    && subject
                        .composer
                        .values(place, |values| (values.link)(site).is_some())
            }
        };
        let mut twists = Twist::all(
            site,
            is_link && !place.is_path(),
            subject.composer.is_json(place),
        );
        let is_field = parent.is_some_and(|parent| {
            self.spots[parent].site.flat.main_type() == Some(JsonType::Object)
        });
        let is_needed = match place {
            Place::Body if parent.is_none() => {
                subject
                    .entry
                    .operation
                    .body
                    .as_ref()
                    .is_some_and(|body| body.required)
                    && !site.flat.required.is_empty()
            }
            _ => site.required && (is_field || parent.is_none()),
        };
        twists.splice(..0, is_needed.then_some(Twist::Missing));
        twists.retain(|twist| self.is_sound(place, site, *twist));
        twists
    }

    /// Whether the twist can be judged, and is harmless, at this kind of place.
    fn is_sound(&self, place: &Place, site: &Site, twist: Twist) -> bool {
        let (entry, composer) = (self.subject.entry, self.subject.composer);
        let is_valid = twist.outcome() == Outcome::Accepted;
        let is_omitted = self
            .subject
            .planner
            .input(entry, place, &site.pointer)
            .is_some_and(|input| input.omit);
        match place {
            // Any other change to a path could name a stranger's record, or reach another operation.
            Place::Parameter(Location::Path, _) => {
                entry.is_read()
                    && matches!(
                        twist,
                        Twist::WrongType | Twist::Format | Twist::NoChoice | Twist::Choice(..)
                    )
            }
            Place::Parameter(..) if twist == Twist::UnknownField => false,
            // The answer to a choice of fields need not have those that the schema requires.
            Place::Parameter(..)
                if is_one_of(&site.name, "fields field select projection only") =>
            {
                matches!(twist.outcome(), Outcome::Rejected(_))
            }
            Place::Parameter(Location::Header | Location::Cookie, _)
                if twist == Twist::NonAscii =>
            {
                false
            }
            // A cursor or a search expression has rules that its schema does not give.
            Place::Parameter(..) if is_valid && !site.required => {
                entry.is_read()
                    && (site.flat.main_type() != Some(JsonType::String)
                        || site.flat.choices.is_some())
            }
            // A record has one key, and the path gives it.
            Place::Body
                if !matches!(twist.outcome(), Outcome::Rejected(_))
                    && entry.is("PUT")
                    && composer.is_key(site) =>
            {
                false
            }
            _ => !(is_omitted && twist == Twist::Missing),
        }
    }

    /// The valid request with every container around the spot in it.
    fn surroundings(&self, index: usize) -> Option<Message> {
        let Some(parent) = self.spots[index].parent else {
            return Some(self.subject.valid.clone());
        };
        let mut message = self.surroundings(parent)?;
        let (place, site) = (
            &self.places[self.spots[parent].place].0,
            &self.spots[parent].site,
        );
        if message.get(place, &site.pointer).is_none() {
            message.set(
                place,
                &site.pointer,
                self.subject
                    .composer
                    .values(place, |values| values.draft(site, Extent::Required))?,
            );
        }
        Some(message)
    }

    fn message(&self, index: usize, twist: Twist<'a>) -> Option<Message> {
        let Spot { place, site, .. } = &self.spots[index];
        let (composer, (place, check)) = (self.subject.composer, &self.places[*place]);
        let check = check.get_or_init(|| {
            self.subject.planner.verifier.check(
                &composer
                    .root(place, 0)
                    .map(|root| root.given)
                    .unwrap_or_default(),
            )
        });
        let base = self.surroundings(index)?;
        let trial = Trial {
            check,
            place,
            pointer: &site.pointer,
            is_json: composer.is_json(place),
            base: &base,
        };
        if twist == Twist::Missing {
            let mut message = base.clone();
            message.remove(place, &site.pointer);
            return (site.pointer.is_empty() || trial.holds(&message, twist.outcome()))
                .then_some(message);
        }
        let drafts = composer.values(place, |values| {
            twist.values(values, site, base.get(place, &site.pointer))
        });
        let mut messages = drafts
            .into_iter()
            .map(|draft| base.with(place, &site.pointer, draft));
        let is_news = |message: &Message| {
            message != self.subject.valid || matches!(twist, Twist::Choice(..) | Twist::On(_))
        };
        messages
            .find(|message| trial.holds(message, twist.outcome()))
            .filter(is_news)
    }

    fn case(
        &self,
        index: usize,
        twist: Twist,
        message: &Message,
        taken: &mut HashSet<String>,
    ) -> Planned {
        let Spot { place, site, .. } = &self.spots[index];
        let (entry, place) = (self.subject.entry, &self.places[*place].0);
        let is_fixed = |draft: &Draft| !draft.varies() && draft.as_link().is_none();
        let may_be_taken = || {
            entry.conflicts_over(&site.name)
                && message.get(place, &site.pointer).is_some_and(is_fixed)
        };
        let statuses = match twist.outcome() {
            Outcome::Accepted if may_be_taken() => success_or_conflict(entry),
            Outcome::Accepted => success(entry),
            // A router may not even match a malformed path, and no body may be the wrong media type.
            Outcome::Rejected(_)
                if place.is_path() || (site.is_root() && twist == Twist::Missing) =>
            {
                Statuses::ClientError
            }
            Outcome::Rejected(_) => rejection(entry),
            Outcome::Survived => Statuses::NoCrash,
        };
        let name = names::unique(
            &twist.name(&names::of_place(place, &site.pointer)),
            &format!("{place} {} {twist:?}", site.pointer),
            taken,
        );
        self.subject.sending(twist.kind(), &name, message, statuses)
    }
}

/// The judgement of changed requests against one unchanged one.
struct Trial<'t> {
    check: &'t Check,
    place: &'t Place,
    pointer: &'t str,
    is_json: bool,
    base: &'t Message,
}

impl Trial<'_> {
    fn holds(&self, message: &Message, outcome: Outcome) -> bool {
        let Some(draft) = message.get(self.place, "") else {
            return false;
        };
        let is_random = matches!(
            message.get(self.place, self.pointer),
            Some(Draft::Drawn { .. } | Draft::Repeat(..))
        );
        let inside = |(at, _): &Violation| {
            at.strip_prefix(self.pointer)
                .is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
        };
        (0..if is_random { 3 } else { 1 }).all(|seed| {
            let value = draft.sample(2 - seed);
            // Stand-ins for links may break rules that the real values keep.
            let excused = self
                .base
                .get(self.place, "")
                .map(|base| self.check.violations(&base.sample(2 - seed)))
                .unwrap_or_default();
            let news = |value: &Value| -> BTreeSet<Violation> {
                self.check
                    .violations(value)
                    .into_iter()
                    .filter(|found| inside(found) || !excused.contains(found))
                    .collect()
            };
            let broken = news(&value);
            let is_as_named = match outcome {
                Outcome::Accepted | Outcome::Survived => broken.is_empty(),
                Outcome::Rejected(rules) => {
                    broken.len() == 1
                        && broken
                            .iter()
                            .all(|(at, rule)| at == self.pointer && rules.contains(&rule.as_str()))
                }
            };
            is_as_named
                && (self.is_json
                    || self.survives_as_text(value, |value| {
                        news(value).is_empty() == broken.is_empty()
                    }))
        })
    }

    /// Whether a server that reads the value from a URL or a form sees what we mean. It cannot
    /// tell an empty value from none, nor `4` from `"4"`.
    fn survives_as_text(&self, mut value: Value, is_judged_alike: impl Fn(&Value) -> bool) -> bool {
        let is_empty = |value: &Value| {
            *value == ""
                || value.as_array().is_some_and(Vec::is_empty)
                || value.as_object().is_some_and(serde_json::Map::is_empty)
        };
        let around = self
            .pointer
            .rsplit_once('/')
            .and_then(|(parent, _)| value.pointer(parent));
        if around.is_some_and(is_empty)
            && (self.pointer.matches('/').count() > 1 || *self.place != Place::Body)
        {
            return false;
        }
        let is_valid = self.check.violations(&value).is_empty();
        match value.pointer_mut(self.pointer) {
            Some(found) if is_empty(found) => false,
            Some(found @ (Value::Number(_) | Value::Bool(_))) if !is_valid => {
                *found = found.to_string().into();
                is_judged_alike(&value)
            }
            Some(found @ Value::Array(_)) if !is_valid => found
                .as_array()
                .is_some_and(|items| items != &[Value::Bool(true)]),
            _ => true,
        }
    }
}
