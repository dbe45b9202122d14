//! Tests about a request as a whole.

use super::statuses::{absence, refusal, success};
use super::{ALL_FIELDS, Planned, SUCCEEDS, Subject, answered, validity};
use crate::plan::contract::probe;
use crate::plan::message::Place;
use crate::plan::outline::Kind;
use crate::plan::resources::Entry;
use crate::plan::script::{Action, Start, Statuses, Step};
use crate::plan::values::{Draft, Extent};
use crate::spec::JsonType;

impl Subject<'_, '_> {
    pub(super) fn succeeds(&self) -> Planned {
        self.sending(Kind::Happy, SUCCEEDS, self.valid, success(self.entry))
    }

    pub(super) fn requests(&self) -> Vec<Planned> {
        let mut planned = vec![self.succeeds()];
        if let Some(least) = validity::request(self.composer, Extent::Required) {
            // Many servers want a body to say something, and few descriptions spell that out.
            let is_empty = matches!(least.get(&Place::Body, ""), Some(Draft::Object(fields)) if fields.is_empty());
            planned.push(match is_empty {
                true => self.sending(
                    Kind::Robustness,
                    "survives_an_empty_object",
                    &least,
                    Statuses::NoCrash,
                ),
                false => self.sending(
                    Kind::Happy,
                    "accepts_required_fields_only",
                    &least,
                    success(self.entry),
                ),
            });
        }
        if self.full.is_some() {
            let step = Step::new(Start::Full, answered(success(self.entry)).into());
            planned.push(self.case(Kind::Happy, ALL_FIELDS, self.scripter(), vec![step]));
        }
        if self.planner.demands_credentials(self.entry.operation) {
            planned.push(self.twisting(
                Kind::Auth,
                "rejects_no_credentials",
                Action::NoCredentials,
                refusal(self.entry),
            ));
            planned.push(self.twisting(
                Kind::Auth,
                "rejects_wrong_credentials",
                Action::WrongCredentials,
                refusal(self.entry),
            ));
        }
        if self.composer.is_json(&Place::Body) && self.valid.get(&Place::Body, "").is_some() {
            let broken = Action::RawBody(r#"{"unfinished": "#.to_owned());
            planned.push(self.twisting(
                Kind::Validation,
                "rejects_malformed_json",
                broken,
                Statuses::ClientError,
            ));
        }
        planned.extend(self.unknown_id());
        planned
    }

    /// Asks for a record that is not there.
    pub(super) fn unknown_id(&self) -> Option<Planned> {
        let recipe = self.composer.recipe;
        let (_, hole) = self
            .entry
            .route
            .holes()
            .next_back()
            .filter(|_| !recipe.chooses_key)?;
        let place = Place::path(hole);
        let is_unknown = |draft: &Draft| matches!(draft, Draft::Drawn { unknown: true, .. });
        let current = self
            .valid
            .get(&place, "")
            .filter(|draft| draft.as_link().is_some() || is_unknown(draft))?;
        let unknown = if is_unknown(current) {
            current.clone()
        } else {
            self.composer.unknown(&self.composer.root(&place, 0)?)?
        };
        // A list answers for any id, so it could not confirm that this one is free.
        if !self.entry.is_read() && probe(self.planner, self.entry).is_some_and(Entry::returns_list)
        {
            return None;
        }
        let message = self.valid.with(&place, "", unknown);
        // A key that the description calls any text may have a form that the server checks first.
        let flat = self.composer.root(&place, 0)?.flat;
        let is_any_text = flat.main_type() == Some(JsonType::String)
            && flat.format.is_none()
            && flat.patterns.is_empty();
        let may_be_malformed =
            is_any_text && (self.entry.documents("400") || self.entry.documents("422"));
        let is_one_record = self.entry.is("GET")
            && self.entry.is_item()
            && !self.entry.returns_list()
            && recipe.obstacle.is_none();
        Some(
            if is_one_record && self.entry.documents("404") && !may_be_malformed {
                self.sending(
                    Kind::Lifecycle,
                    "finds_no_unknown_record",
                    &message,
                    absence(self.entry),
                )
            } else if is_one_record {
                self.sending(
                    Kind::Lifecycle,
                    "finds_no_unknown_record",
                    &message,
                    Statuses::ClientError,
                )
            } else {
                self.sending(
                    Kind::Robustness,
                    "survives_an_unknown_id",
                    &message,
                    Statuses::NoCrash,
                )
            },
        )
    }
}
