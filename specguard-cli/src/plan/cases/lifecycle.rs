//! Tests in which a second request shows what the first one did to a record.

use specguard_runtime::contract::Source;

use super::statuses::{absence, success};
use super::{Planned, Subject, answered};
use crate::plan::contract::probe;
use crate::plan::message::{Message, Place};
use crate::plan::outline::Kind;
use crate::plan::resources::{Entry, Record};
use crate::plan::script::{Action, Argument, Start, Statuses, Step};
use crate::plan::values::{Draft, Link, Site, is_stored_as_sent};
use crate::plan::words::{has_word, snake};
use crate::spec::JsonType;

/// A read-back compares at most so many values.
const MOST_COMPARED: usize = 24;

impl<'p, 'a> Subject<'p, 'a> {
    pub(super) fn lifecycle(&self) -> Vec<Planned> {
        [
            self.reads_back(),
            self.deletes(),
            self.stays_with_its_parent(),
            self.conflicts(),
        ]
        .into_iter()
        .flatten()
        .collect()
    }

    fn reads_back(&self) -> Option<Planned> {
        let (entry, catalogue, recipe) =
            (self.entry, &self.planner.catalogue, self.composer.recipe);
        let is_update = (entry.is("PUT") || entry.is("PATCH"))
            && !recipe.anchors.is_empty()
            && entry.operation.body.is_some();
        let reader = match () {
            () if entry.documents("202") => return None,
            () if recipe.creates => {
                &catalogue[catalogue.lifetime(entry.id)?.read.as_ref()?.operation]
            }
            () if is_update => catalogue.reader(entry.route.whole_shape())?,
            () => return None,
        };
        let (start, message) = self.fullest();
        let pairs = self.comparable(message, reader);
        if !reader.needs_only_a_path() || (pairs.is_empty() && !recipe.creates) {
            return None;
        }
        let compare = |(sent, shown): (String, String)| {
            Action::ExpectAt(
                shown,
                Argument::From("reply".to_owned(), Source::Sent(sent)),
            )
        };
        let checks = [Action::Expect(success(reader))]
            .into_iter()
            .chain(pairs.into_iter().map(compare));
        let mut scripter = self.scripter();
        let second = if recipe.creates || entry.is_item() {
            Step::new(
                Start::Variable("reply".to_owned()),
                [Action::ReadBack].into_iter().chain(checks).collect(),
            )
        } else {
            scripter.call(
                reader.id,
                &self.same_path(reader),
                [Action::Send].into_iter().chain(checks).collect(),
            )
        };
        let first = Step::new(start, answered(success(entry)).into()).kept_as("reply");
        let name = if recipe.creates {
            "reads_back_what_it_created"
        } else {
            "reads_back_what_it_changed"
        };
        Some(self.case(Kind::Lifecycle, name, scripter, vec![first, second]))
    }

    /// The path of `other`, filled with this operation's values.
    pub(super) fn same_path(&self, other: &Entry) -> Message {
        let mut message = self.planner.recipe(other.id).valid.clone();
        for ((_, theirs), (_, ours)) in other.route.holes().zip(self.entry.route.holes()) {
            self.valid
                .get(&Place::path(ours), "")
                .into_iter()
                .for_each(|draft| message.set(&Place::path(theirs), "", draft.clone()));
        }
        message
    }

    /// The values of `message` that `reader` promises to show: where each is sent and where it is shown.
    fn comparable(&self, message: &Message, reader: &Entry<'a>) -> Vec<(String, String)> {
        let shown = reader
            .returned
            .as_ref()
            .filter(|record| record.list.is_none());
        let (Some(sent), Some(shown)) = (
            self.entry
                .sent
                .as_ref()
                .filter(|record| record.list.is_none()),
            shown,
        ) else {
            return Vec::new();
        };
        let Some(record) = message
            .get(&Place::Body, &sent.pointer)
            .filter(|_| self.composer.is_json(&Place::Body))
        else {
            return Vec::new();
        };
        let is_shown = |(pointer, draft): &(String, &Draft)| {
            self.site_in(sent, pointer)
                .zip(self.site_in(shown, pointer))
                .is_some_and(|(ours, theirs)| {
                    let is_same = ours.flat.main_type() == theirs.flat.main_type()
                        && ours
                            .flat
                            .main_type()
                            .is_some_and(|found| found != JsonType::Object);
                    let is_secret = ours.flat.write_only || theirs.flat.write_only;
                    is_same
                        && !is_secret
                        && !(draft.as_link().is_some() && self.composer.is_key(&ours))
                        && is_stored_as_sent(&ours)
                        && **draft != Draft::Literal(serde_json::Value::Null)
                })
        };
        let pairs = record
            .leaves("")
            .into_iter()
            .filter(|(pointer, _)| !pointer.is_empty())
            .filter(is_shown);
        pairs
            .map(|(pointer, _)| {
                (
                    format!("{}{pointer}", sent.pointer),
                    format!("{}{pointer}", shown.pointer),
                )
            })
            .take(MOST_COMPARED)
            .collect()
    }

    /// The site at `pointer` inside a record, if its schema names every step of the way.
    pub(super) fn site_in(&self, record: &Record<'a>, pointer: &str) -> Option<Site<'a>> {
        let api = self.planner.api;
        pointer.split('/').skip(1).try_fold(
            Site::root(api, "", record.node.clone(), true, 0),
            |site, token| match site.flat.main_type()? {
                JsonType::Array if token == "0" => Some(site.item(api, 0)),
                JsonType::Object if site.flat.properties.contains_key(token) => {
                    Some(site.field(api, token))
                }
                _ => None,
            },
        )
    }

    fn deletes(&self) -> Option<Planned> {
        let entry = self.entry;
        let target = self
            .composer
            .target()
            .filter(|_| entry.is("DELETE") && entry.is_item() && !entry.documents("202"))?;
        let reader = probe(self.planner, entry).filter(|reader| {
            !reader.returns_list() && !self.planner.catalogue[target.setup].is_read()
        })?;
        let mut shown = reader.returned.iter().flat_map(|record| {
            self.planner
                .api
                .flatten(&record.node)
                .properties
                .into_keys()
        });
        // A record that can say that it was deleted is still there afterwards.
        if shown.any(|field| has_word(&snake(field), "deleted deletion trashed"))
            || has_word(&entry.verbs, "cancel archive deactivate")
        {
            return None;
        }
        let gone = if reader.documents("404") {
            absence(reader)
        } else {
            Statuses::ClientError
        };
        let actions = answered(success(entry))
            .into_iter()
            .chain([Action::ReadBack, Action::Expect(gone)])
            .collect();
        Some(self.case(
            Kind::Lifecycle,
            "leaves_nothing_to_read",
            self.scripter(),
            vec![Step::new(Start::Valid, actions)],
        ))
    }

    fn stays_with_its_parent(&self) -> Option<Planned> {
        let (entry, catalogue) = (self.entry, &self.planner.catalogue);
        let child = self
            .composer
            .target()
            .filter(|_| entry.is("GET") && entry.is_item() && !entry.returns_list())?;
        let [.., parent_slot, child_slot] = &catalogue.slots(&entry.route)[..] else {
            return None;
        };
        let maker = &catalogue[child.setup];
        let mut message = self.valid.clone();
        for hole in parent_slot
            .clone()
            .filter_map(|position| entry.route.hole(position))
            .map(Place::path)
        {
            let parent = self.valid.get(&hole, "")?.as_link().filter(|parent| {
                parent.setup != child.setup && self.can_have_another(parent.setup)
            })?;
            message.set(
                &hole,
                "",
                Draft::linked(Link {
                    another: true,
                    ..parent.clone()
                }),
            );
        }
        let is_made_under_it =
            !maker.is_read() && entry.route.common_len(&maker.route) >= child_slot.start;
        let statuses = if entry.documents("404") {
            absence(entry)
        } else {
            Statuses::ClientError
        };
        is_made_under_it.then(|| {
            self.sending(
                Kind::Lifecycle,
                "finds_nothing_under_another_parent",
                &message,
                statuses,
            )
        })
    }

    /// Whether the setup can run a second time beside its first, and leaves nothing behind.
    pub(super) fn can_have_another(&self, setup: crate::plan::resources::OpId) -> bool {
        let (maker, recipe) = (&self.planner.catalogue[setup], self.planner.recipe(setup));
        recipe.creates
            && ((recipe.valid.varies() && recipe.own.is_empty()) || !maker.documents("409"))
            && !self.planner.is_irreversible(setup)
    }

    fn conflicts(&self) -> Option<Planned> {
        let entry = self.entry;
        let prose = entry
            .conflicts
            .as_deref()
            .filter(|_| entry.is("POST") && self.composer.recipe.creates)?;
        let key = self
            .planner
            .catalogue
            .lifetime(entry.id)
            .and_then(|lifetime| lifetime.key.as_ref()?.chosen_in.as_ref());
        let is_unique = |field: &&crate::plan::resources::Field| {
            Some(&field.pointer) == key || entry.conflicts_over(&field.name)
        };
        let unique: Vec<_> = entry
            .sent
            .iter()
            .flat_map(|record| record.own_fields())
            .filter(is_unique)
            .collect();
        let holds_one = |message: &Message| {
            unique
                .iter()
                .any(|field| message.get(&Place::Body, &field.pointer).is_some())
        };
        let says_duplicate = has_word(prose, "exists exist duplicate taken unique already");
        let (start, guess) = match self.fullest() {
            _ if holds_one(self.valid) => (Start::Valid, None),
            (start, full) if holds_one(full) => (start, None),
            _ if says_duplicate && self.valid.varies() => (
                Start::Valid,
                Some("the description does not say which field has to be unique.".to_owned()),
            ),
            _ => return None,
        };
        let again = [
            Action::SendAgain,
            Action::Expect(Statuses::Listed(vec![409])),
        ];
        let step = Step::new(
            start,
            answered(success(entry)).into_iter().chain(again).collect(),
        );
        Some(
            self.case(
                Kind::Lifecycle,
                "rejects_a_duplicate",
                self.scripter(),
                vec![step],
            )
            .reviewed(guess),
        )
    }
}
