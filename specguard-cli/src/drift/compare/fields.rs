//! Whether fields are there, and of which type.

use super::{Judge, either};
use crate::console::count;
use crate::drift::baseline::{Field, Fields, Promise};
use crate::drift::chance::Novelty;
use crate::drift::edit::{Aspect, Edit};
use crate::drift::evidence::tally::State;
use crate::drift::path::{FieldPath, Step};
use crate::drift::survey::Site;
use crate::report::Rule;

/// A map's values are often free-form, so their type needs this many records.
const MAP_VALUES: u64 = 5;
/// An object that loses all of this many fields has become something else.
const FIELDS_OF_A_SHAPE: usize = 3;

/// One field, as the baseline has it and as the run saw it.
#[derive(Clone, Copy)]
pub(super) struct Pair<'a> {
    pub status: u16,
    pub path: &'a FieldPath,
    pub before: &'a Field,
    pub now: &'a Site,
}

/// How well a novelty is attested.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Weight {
    /// Every fetch shows it, and nothing shows that it comes and goes.
    Steady,
    /// Chance does not explain it, or the description rules it out.
    Certain,
}

/// What there is to say about a novelty.
pub(super) struct Evidence {
    pub novelty: Novelty,
    pub weight: Weight,
    /// The distinct records of the baseline that did not show it.
    before: u64,
    is_promised: bool,
}

impl Evidence {
    /// `claim`, followed by the numbers behind it.
    pub fn detail(&self, claim: &str) -> String {
        let (records, of) = (
            self.novelty.records.min(self.novelty.of),
            count(self.novelty.of as usize, "record"),
        );
        let basis = match self.weight {
            _ if self.is_promised => "against the description".to_owned(),
            Weight::Certain => format!("0 of {} before", self.before),
            Weight::Steady => "never before; thin evidence".to_owned(),
        };
        format!("{claim} ({records} of {of}, {basis})")
    }
}

impl Judge<'_> {
    pub(super) fn body(&mut self, status: u16, fields: &Fields) {
        let survey = self.survey;
        let listing = survey.listing(self.operation, status);
        let site = |path: &FieldPath| listing.get(path).map(|&index| &survey.sites[index]);
        let mut reshaped: Option<&FieldPath> = None;
        for (path, &index) in listing {
            if reshaped.is_some_and(|container| container.holds(path)) {
                continue;
            }
            let now = &survey.sites[index];
            let Some(before) = fields.get(path) else {
                if let Some(parent) = path.parent().and_then(|parent| fields.get(&parent)) {
                    self.addition(Pair {
                        status,
                        path,
                        before: parent,
                        now,
                    });
                }
                continue;
            };
            let pair = Pair {
                status,
                path,
                before,
                now,
            };
            let inside = path
                .children(fields)
                .map(|(path, before)| (path, before, site(path)));
            let inside: Vec<_> = inside.collect();
            self.presence(pair);
            self.nulls(pair);
            if self.types(pair) || self.replacement(pair, &inside) {
                reshaped = Some(path);
                continue;
            }
            self.lost_variants(pair, &inside);
            self.format(pair);
            self.choices(pair);
            self.range(pair);
        }
    }

    pub(super) fn report_on(&mut self, pair: Pair, rule: Rule, aspect: Aspect, detail: String) {
        self.report(
            rule,
            Edit::Field {
                status: pair.status,
                path: pair.path.clone(),
                aspect,
            },
            detail,
        );
    }

    /// Weighs what `measure` finds at the site against `before` records that never showed it.
    /// There is no evidence if other data would explain it.
    pub(super) fn weigh(
        &self,
        now: &Site,
        before: u64,
        is_promised: bool,
        measure: impl Fn(&Site) -> Option<Novelty>,
    ) -> Option<Evidence> {
        let novelty = measure(now).filter(|novelty| novelty.records > 0)?;
        let comes_and_goes = || {
            self.survey
                .pool(now)
                .filter_map(&measure)
                .any(|novelty| !novelty.is_constant)
        };
        let weight = if is_promised || self.significance.rules_out_chance(before, novelty) {
            Weight::Certain
        } else if comes_and_goes() {
            return None;
        } else {
            Weight::Steady
        };
        Some(Evidence {
            novelty,
            weight,
            before,
            is_promised,
        })
    }

    /// Weighs the states that `is_new` picks, which the baseline never saw.
    fn weigh_states(
        &self,
        Pair { before, now, .. }: Pair,
        is_new: impl Fn(State) -> bool,
    ) -> Option<Evidence> {
        let state = now.states().into_keys().find(|&state| is_new(state))?;
        let is_tolerated = before.tolerated.contains(&state);
        let is_promised = !is_tolerated && before.promised.contains(&Promise::against(state));
        let records = if is_tolerated {
            before.records
        } else {
            before.pooled
        };
        let evidence = self.weigh(now, records, is_promised, |site| site.novelty(&is_new))?;
        (evidence.weight == Weight::Certain || !is_tolerated).then_some(evidence)
    }

    /// Whether the baseline saw too much of something for the run's `records` to lack it by chance.
    pub(super) fn is_lost(&self, seen: u64, of: u64, records: u64) -> bool {
        let novelty = Novelty {
            records: seen,
            of,
            is_constant: false,
        };
        self.significance.rules_out_chance(records, novelty)
    }

    fn presence(&mut self, pair: Pair) {
        let Pair {
            before, now, path, ..
        } = pair;
        if !matches!(path.steps().last(), Some(Step::Key(_))) {
            return;
        }
        if let Some(absent) = before.seen.get(&State::Absent) {
            let all: u64 = before.seen.values().sum();
            let (seen, records) = (before.records.saturating_sub(*absent), now.records.count());
            if now.tally.values == 0 && self.is_lost(seen, all, records) {
                let detail = format!(
                    "was in {} of {all} records, is in none of {records}",
                    all - absent
                );
                self.report_on(pair, Rule::OptionalFieldRemoved, Aspect::Whole, detail);
            }
        } else if let Some(evidence) = self.weigh_states(pair, |state| state == State::Absent) {
            let (rule, aspect) = match (evidence.novelty.is_constant, evidence.weight) {
                (false, _) => (
                    Rule::FieldNoLongerRequired,
                    Aspect::States(vec![State::Absent]),
                ),
                (true, Weight::Certain) => (Rule::RequiredFieldRemoved, Aspect::Whole),
                (true, _) => (Rule::SteadyFieldRemoved, Aspect::Whole),
            };
            self.report_on(pair, rule, aspect, evidence.detail("is missing"));
        }
    }

    fn nulls(&mut self, pair: Pair) {
        let is_new = |state| state == State::Null && !pair.before.seen.contains_key(&state);
        if let Some(evidence) = self.weigh_states(pair, is_new) {
            let has_turned = evidence.novelty.is_constant && evidence.weight == Weight::Certain;
            let rule = if has_turned {
                Rule::FieldTurnedNull
            } else {
                Rule::FieldBecameNullable
            };
            self.report_on(
                pair,
                rule,
                Aspect::States(vec![State::Null]),
                evidence.detail("is null"),
            );
        }
    }

    /// Returns whether the field has another type altogether.
    fn types(&mut self, pair: Pair) -> bool {
        let Pair {
            before, now, path, ..
        } = pair;
        let old: Vec<State> = before
            .seen
            .keys()
            .copied()
            .filter(|state| state.is_type())
            .collect();
        let is_new = |state: State| state.is_type() && !old.is_empty() && !old.contains(&state);
        let is_free_form = path.steps().last() == Some(&Step::Values) && before.pooled < MAP_VALUES;
        let evidence = self.weigh_states(pair, is_new);
        let Some(evidence) =
            evidence.filter(|evidence| evidence.weight == Weight::Certain || !is_free_form)
        else {
            return false;
        };
        let new: Vec<State> = now
            .tally
            .states
            .keys()
            .filter(|&state| is_new(state))
            .collect();
        let detail = evidence.detail(&format!("was {}, is {}", either(&old), either(&new)));
        match evidence.novelty.is_constant {
            true => self.report_on(pair, Rule::TypeChanged, Aspect::Whole, detail),
            false => self.report_on(pair, Rule::TypeWidened, Aspect::States(new), detail),
        }
        evidence.novelty.is_constant
    }

    /// Reports an object with none of its fields left as one change, and returns whether it did.
    fn replacement(&mut self, pair: Pair, inside: &[(&FieldPath, &Field, Option<&Site>)]) -> bool {
        if inside
            .iter()
            .any(|(_, _, now)| now.is_none_or(|now| now.tally.values > 0))
        {
            return false;
        }
        let lost = inside.iter().filter_map(|&(path, before, now)| {
            let is_new = |state| state == State::Absent && !before.seen.contains_key(&state);
            self.weigh_states(
                Pair {
                    path,
                    before,
                    now: now?,
                    ..pair
                },
                is_new,
            )
            .map(|_| path.name())
        });
        let lost: Vec<&str> = lost.collect();
        if lost.len() < FIELDS_OF_A_SHAPE {
            return false;
        }
        let detail = format!(
            "is an object with none of its fields left: {}",
            lost.join(", ")
        );
        self.report_on(pair, Rule::TypeChanged, Aspect::Whole, detail);
        true
    }

    /// `pair.before` is the object that did not have the field.
    fn addition(&mut self, pair: Pair) {
        let Some(&objects) = pair.before.seen.get(&State::Object) else {
            return;
        };
        let measure = |site: &Site| {
            let records = site.tally.states.all_records().count();
            (records > 0).then(|| Novelty {
                records,
                of: site.records.count(),
                is_constant: site.absent == 0,
            })
        };
        let Some(evidence) = self.weigh(pair.now, objects, false, measure) else {
            return;
        };
        let (rule, claim) = match pair.path.steps().last() {
            Some(Step::Key(_)) => (
                Rule::FieldAdded,
                format!("is a new {} field", either(pair.now.tally.states.keys())),
            ),
            Some(Step::Variant(_)) if evidence.weight == Weight::Certain => {
                (Rule::EnumAdded, "is a new variant".to_owned())
            }
            _ => return,
        };
        self.report_on(pair, rule, Aspect::Whole, evidence.detail(&claim));
    }

    fn lost_variants(&mut self, pair: Pair, inside: &[(&FieldPath, &Field, Option<&Site>)]) {
        let records = pair.now.tally.states.count(State::Object);
        for &(path, before, now) in inside {
            let (seen, all) = (
                before.seen.get(&State::Object).copied().unwrap_or(0),
                before.seen.values().sum(),
            );
            if matches!(path.steps().last(), Some(Step::Variant(_)))
                && now.is_none()
                && self.is_lost(seen, all, records)
            {
                let detail =
                    format!("this variant was {seen} of {all} records, is none of {records}");
                self.report_on(
                    Pair { path, ..pair },
                    Rule::EnumRemoved,
                    Aspect::Whole,
                    detail,
                );
            }
        }
    }
}
