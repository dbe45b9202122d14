//! Tests that a list holds, filters and limits what it should.

use std::collections::HashSet;

use specguard_runtime::contract::{Location, Source};

use super::statuses::success;
use super::{Planned, Subject, answered, names};
use crate::plan::message::{Message, Place};
use crate::plan::outline::Kind;
use crate::plan::recipes::Composer;
use crate::plan::resources::{Entry, Record, adds_to_collection};
use crate::plan::script::{Action, Argument, Start, Step};
use crate::plan::scripter::Scripter;
use crate::plan::values::{Draft, Extent, Link, Range, Site, child_pointer};
use crate::plan::words::{has_word, is_one_of, snake};
use crate::spec::JsonType;

/// What a parameter that caps the length of a list is called.
const LIMITS: &str = "limit per_page page_size pagesize perpage size top max_results max_items page_limit first take";

/// Values of a filter that switch it off or say nothing about the field.
const NO_FILTER: &str = "all any both none default";

/// So many filters of one list are tested.
const MOST_FILTERS: usize = 6;

struct List<'s, 'p, 'a> {
    subject: &'s Subject<'p, 'a>,
    record: &'p Record<'a>,
    /// Where the list is in the response.
    pointer: &'p str,
    /// The create that adds to it, if that leaves nothing behind.
    maker: Option<&'p Entry<'a>>,
}

impl Subject<'_, '_> {
    pub(super) fn lists(&self) -> Vec<Planned> {
        let (planner, entry) = (self.planner, self.entry);
        let Some((record, pointer)) = entry
            .returned
            .as_ref()
            .filter(|_| entry.is("GET"))
            .and_then(|record| Some((record, record.list.as_deref()?)))
        else {
            return Vec::new();
        };
        let adds_here = |maker: &&Entry| {
            let recipe = planner.recipe(maker.id);
            adds_to_collection(maker)
                && recipe.creates
                && planner.serves(maker.id, &[])
                && recipe.anchors == self.composer.recipe.anchors
                && !planner.is_irreversible(maker.id)
        };
        let list = List {
            subject: self,
            record,
            pointer,
            maker: planner
                .catalogue
                .at(entry.route.whole_shape())
                .find(adds_here),
        };
        let queries = || {
            self.composer
                .places()
                .filter(|place| matches!(place, Place::Parameter(Location::Query, _)))
        };
        let mut taken = HashSet::new();
        let filters = queries()
            .filter_map(|place| list.filters(&place, &mut taken))
            .take(MOST_FILTERS);
        list.holds_a_new_record()
            .into_iter()
            .chain(queries().find_map(|place| list.limits(&place)))
            .chain(filters)
            .collect()
    }
}

impl<'a> List<'_, '_, 'a> {
    fn fetch(&self, scripter: &mut Scripter, message: &Message, check: Action) -> Step {
        let actions = scripter
            .changes(self.subject.valid, message)
            .into_iter()
            .chain(answered(success(self.subject.entry)));
        Step::new(Start::Valid, actions.chain([check]).collect())
    }

    /// Under a parent of the test's own, a new record has to be on the first page.
    fn holds_a_new_record(&self) -> Option<Planned> {
        let (subject, maker) = (self.subject, self.maker?);
        let mut scripter = subject.scripter();
        let key = subject
            .planner
            .catalogue
            .lifetime(maker.id)
            .and_then(|lifetime| lifetime.key.as_ref());
        let field = key.and_then(|key| match &key.source {
            Source::Response(pointer) => Some(maker.returned.as_ref()?.relative(pointer)),
            Source::Sent(pointer) => Some(maker.sent.as_ref()?.relative(pointer)),
            _ => None,
        });
        let listed = field
            .filter(|field| subject.site_in(self.record, field).is_some())
            .zip(key)
            .zip(subject.composer.target());
        let Some(((field, key), parent)) = listed.filter(|_| !maker.documents("202")) else {
            // It may be on any page, but the schema of an item is then checked on a real one.
            scripter.require(maker.id, false);
            let step = Step::new(Start::Valid, answered(success(subject.entry)).into());
            return Some(subject.case(
                Kind::Lifecycle,
                "succeeds_with_a_record_to_list",
                scripter,
                vec![step],
            ));
        };
        scripter.own([parent.setup]);
        let link = Link {
            setup: maker.id,
            source: key.source.clone(),
            label: String::new(),
            reason: String::new(),
            guess: false,
            another: false,
        };
        let check = Action::ExpectListed(
            self.pointer.to_owned(),
            field.to_owned(),
            scripter.argument(&Draft::linked(link)),
        );
        let step = self.fetch(&mut scripter, subject.valid, check);
        Some(subject.case(Kind::Lifecycle, "lists_a_new_record", scripter, vec![step]))
    }

    fn limits(&self, place: &Place) -> Option<Planned> {
        let subject = self.subject;
        let site = subject.composer.root(place, 0).filter(|site| {
            is_one_of(&site.name, LIMITS) && site.flat.main_type() == Some(JsonType::Integer)
        })?;
        let limit = Range::of(&site.flat)
            .usual(0)?
            .as_u64()
            .filter(|limit| *limit > 0 && site.flat.choices.is_none())?;
        let mut scripter = subject.scripter();
        if let Some(maker) = self
            .maker
            .filter(|maker| subject.can_have_another(maker.id))
        {
            scripter.require(maker.id, false);
            scripter.require(maker.id, true);
        }
        let mut message = subject.valid.with(place, "", Draft::Literal(limit.into()));
        // Some servers page only when they are asked for a page.
        let page = Place::Parameter(Location::Query, "page".to_owned());
        let first = subject
            .composer
            .root(&page, 0)
            .filter(|site| site.flat.main_type() == Some(JsonType::Integer));
        if let Some(first) = first.map(|site| Range::of(&site.flat).lowest().unwrap_or(1.into())) {
            message.set(&page, "", Draft::Literal(first));
        }
        let step = self.fetch(
            &mut scripter,
            &message,
            Action::ExpectAtMost(self.pointer.to_owned(), limit),
        );
        Some(subject.case(Kind::Lifecycle, "keeps_to_the_limit", scripter, vec![step]))
    }

    /// A parameter that is named after a field of the listed records selects by it.
    fn filters(&self, place: &Place, taken: &mut HashSet<String>) -> Option<Planned> {
        let (subject, api) = (self.subject, self.subject.planner.api);
        let site = subject
            .composer
            .root(place, 0)
            .filter(|site| !is_one_of(&site.name, LIMITS))?;
        let key = api
            .flatten(&self.record.node)
            .properties
            .into_keys()
            .find(|key| snake(key) == site.name)?;
        let field = child_pointer("", key);
        let shown = subject
            .site_in(self.record, &field)
            .filter(|shown| shown.flat.main_type() == site.flat.main_type())?;
        let settable = self
            .maker
            .and_then(|maker| Some((maker, self.settable(maker, &field)?)));
        let mut scripter = subject.scripter();
        let mut steps = Vec::new();
        let mut create = |scripter: &mut Scripter, maker: &Entry, pointer: &str, value: Draft| {
            steps.push(scripter.call(
                maker.id,
                &subject.same_path(maker).with(&Place::Body, pointer, value),
                vec![Action::Created],
            ));
        };
        let asked: Vec<Argument> = match (self.two_values(&site, &shown), &settable) {
            // Whichever value a record has, one of the two requests must not return it.
            (Some(values), _) => {
                let takes = |(_, sent): &&(&Entry, Site<'a>)| {
                    subject
                        .planner
                        .verifier
                        .check(&sent.node)
                        .admits(&values[0])
                };
                settable.iter().filter(takes).for_each(|(maker, sent)| {
                    create(&mut scripter, maker, &sent.pointer, values[0].clone())
                });
                values
                    .iter()
                    .map(|value| scripter.argument(value))
                    .collect()
            }
            (None, Some((maker, sent)))
                if site.flat.choices.is_none() && subject.can_have_another(maker.id) =>
            {
                let value = Composer::of(subject.planner, maker)
                    .values(&Place::Body, |values| values.draft(sent, Extent::Required));
                let value = value.filter(|value| value.varies() || value.as_link().is_some())?;
                let value = value.as_link().map_or(value.clone(), |link| {
                    Draft::linked(Link {
                        another: !subject.planner.catalogue[link.setup].is_read(),
                        ..link.clone()
                    })
                });
                scripter.require(maker.id, false);
                create(&mut scripter, maker, &sent.pointer, value);
                steps[0].variable = Some("record".to_owned());
                vec![Argument::From(
                    "record".to_owned(),
                    Source::Sent(sent.pointer.clone()),
                )]
            }
            _ => return None,
        };
        let Place::Parameter(location, name) = place else {
            return None;
        };
        for value in asked {
            let check = Action::ExpectEach(self.pointer.to_owned(), field.clone(), value.clone());
            let actions = [Action::Parameter(*location, name.clone(), value)]
                .into_iter()
                .chain(answered(success(subject.entry)));
            steps.push(Step::new(Start::Valid, actions.chain([check]).collect()));
        }
        let is_plain = site.flat.choices.is_some() && shown.flat.choices.is_some();
        let guess = (!is_plain)
            .then(|| format!("`{name}` is taken to select the records whose `{key}` equals it."));
        let name = names::unique(&format!("filters_by_{}", site.name), name, taken);
        Some(
            subject
                .case(Kind::Lifecycle, &name, scripter, steps)
                .reviewed(guess),
        )
    }

    /// The site at which `maker` takes `field`, with its pointer from the root of the body.
    fn settable(&self, maker: &Entry<'a>, field: &str) -> Option<Site<'a>> {
        let sent = maker.sent.as_ref().filter(|sent| sent.list.is_none())?;
        let mut site = self
            .subject
            .site_in(sent, field)
            .filter(|site| !site.flat.read_only)?;
        site.pointer = format!("{}{field}", sent.pointer);
        Some(site)
    }

    /// Two values that both the parameter and the field can have.
    fn two_values(&self, site: &Site<'a>, shown: &Site<'a>) -> Option<[Draft; 2]> {
        if site.flat.main_type() == Some(JsonType::Boolean) {
            // Such a switch often adds records to the usual ones, and takes none away.
            let widens = has_word(
                &site.name,
                "archived deleted hidden inactive disabled all private internal",
            );
            return (!widens).then(|| [true, false].map(|value| Draft::Literal(value.into())));
        }
        let is_real = |value: &&&serde_json::Value| {
            !value.is_null()
                && !value.as_str().is_some_and(|word| {
                    is_one_of(&word.to_lowercase(), NO_FILTER) || word.is_empty()
                })
                && shown
                    .flat
                    .choices
                    .as_ref()
                    .is_none_or(|all| all.contains(value))
        };
        let mut values = site
            .flat
            .choices
            .as_ref()?
            .iter()
            .filter(is_real)
            .map(|value| Draft::of(value));
        Some([values.next()?, values.next()?])
    }
}
