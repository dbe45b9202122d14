//! Valid values for schemas.

mod draft;
mod number;
mod pattern;
mod site;
mod template;
mod text;
mod verify;

use std::collections::BTreeMap;

use serde_json::Value;

pub use draft::{Draft, Late, Link, child_pointer};
pub use number::Range;
pub use site::Site;
pub use template::{Piece, Template};
pub use text::{PROSE, is_stored_as_sent};
pub use verify::{Check, Verifier, Violation};

use super::resources::{ENVELOPES, INNER_PARTS};
use super::words::{PEOPLE, has_word, is_id, is_one_of, mentions, noun};
use crate::spec::{Api, Flat, JsonType};

/// No text is made longer than this, whatever its bounds.
pub const LONGEST_TEXT: u64 = 70_000;

/// No array is made longer than this.
pub const LONGEST_ARRAY: u64 = 1_000;

/// Switches that are safer off: they notify, grant, destroy, or change what the request means.
pub const RISKY_SWITCHES: &str = "admin superuser notify send force delete purge remove destroy dry watch follow stream \
    mirror archived locked lock prohibit disabled restricted cascade all recursive unset closed draft template";

/// Which optional fields a value gets.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Extent {
    /// None.
    Required,
    /// Those that servers tend to want though the description does not say so, such as a name.
    Usual,
    /// All for which a good value is known.
    Full,
}

/// Makes the values of one operation.
#[derive(Clone, Copy)]
pub struct Values<'v, 'a> {
    pub api: &'a Api,
    pub verifier: &'v Verifier<'a>,
    /// The setup whose key belongs at a site, if any does.
    pub link: &'v dyn Fn(&Site<'a>) -> Option<Link>,
    /// The noun of the operation's path.
    pub kind: &'v str,
    /// Where in the body the client chooses the key of a new record.
    pub key: Option<&'v str>,
    /// Whether the values are stored, and so could collide with those of another run.
    pub stored: bool,
    /// What the operation says about conflicts, in snake_case, if it documents any.
    pub conflicts: Option<&'v str>,
    /// Tells the values of an update from those of the create before it.
    pub variant: u64,
}

impl<'a> Values<'_, 'a> {
    /// A value for `site`, unless none can be found or, where it is optional, none is worth sending.
    pub fn draft(&self, site: &Site<'a>, extent: Extent) -> Option<Draft> {
        match site.flat.main_type() {
            _ if site.flat.types.as_ref().is_some_and(Vec::is_empty) => {
                site.flat.nullable.then_some(Draft::Literal(Value::Null))
            }
            _ if site.flat.choices.is_some() => self.choice(site),
            _ if site.is_cycle() => None,
            Some(JsonType::Object) => self.object(site, extent),

            Some(JsonType::Array) => {
                let count = site
                    .flat
                    .min_items
                    .unwrap_or(0)
                    .max(site.flat.prefix_items.len() as u64)
                    .max(1);
                let empty = || {
                    (site.required && site.flat.min_items.unwrap_or(0) == 0)
                        .then(|| Draft::Array(Vec::new()))
                };
                let made = || {
                    self.array(
                        site,
                        extent,
                        count.min(site.flat.max_items.unwrap_or(count)),
                    )
                };
                // An update has to differ from the create before it.
                self.listed_example(site)
                    .filter(|_| self.variant == 0)
                    .or_else(made)
                    .or_else(empty)
            }
            Some(JsonType::Boolean) => Some(Draft::Literal(self.switch(site).into())),
            None if site.is_root() => Some(Draft::Object(BTreeMap::new())),
            _ => self.scalar(site),
        }
    }

    /// The example of a list of words, which says more than the schema of its items does.
    fn listed_example(&self, site: &Site<'a>) -> Option<Draft> {
        let is_words = |example: &&&Value| {
            example.as_array().is_some_and(|items| {
                !items.is_empty()
                    && items
                        .iter()
                        .all(|item| item.is_string() && is_harmless(item))
            })
        };
        let example = Draft::of(site.flat.examples.iter().find(is_words)?);
        let item = site.item(self.api, 0);
        let is_reference = is_id(&site.name)
            || (self.link)(&item).is_some()
            || text::format_of(&item.name, &item.flat).is_some();
        (!is_reference && self.verifier.check(&site.node).admits(&example)).then_some(example)
    }

    fn choice(&self, site: &Site<'a>) -> Option<Draft> {
        let mut choices = self.choices(site);
        choices.sort_by_key(|choice| (Some(*choice) != site.flat.default, *choice == ""));
        let index = (self.variant as usize).checked_rem(choices.len())?;
        Some(Draft::Literal(choices[index].clone()))
    }

    /// The values of an enum that its other rules allow too. Null is tested apart.
    pub fn choices(&self, site: &Site<'a>) -> Vec<&'a Value> {
        let check = self.verifier.check(&site.node);
        let choices = site.flat.choices.iter().flatten().copied();
        choices
            .filter(|choice| !choice.is_null() && check.admits(&Draft::Literal((*choice).clone())))
            .collect()
    }

    fn switch(&self, site: &Site) -> bool {
        let default = site.flat.default.and_then(Value::as_bool).unwrap_or(false);
        // A value that differs from the default and from the create's shows whether it was stored.
        !has_word(&site.name, RISKY_SWITCHES)
            && (default == (site.required && self.variant % 2 == 1))
    }

    fn object(&self, site: &Site<'a>, extent: Extent) -> Option<Draft> {
        let flat = &site.flat;
        let mut fields = BTreeMap::new();
        let keys = flat.properties.keys().chain(
            flat.required
                .iter()
                .filter(|key| !flat.properties.contains_key(*key)),
        );
        let least = flat.min_properties.unwrap_or(0) as usize;
        for key in keys {
            let required = flat.required.contains(key);
            if !required && extent == Extent::Required && fields.len() >= least {
                continue;
            }
            let child = site.field(self.api, key);
            // Deeper down, every field would make a body that nobody can review.
            let inner = if extent == Extent::Full && child.depth > 1 {
                Extent::Usual
            } else {
                extent
            };
            let wanted =
                extent == Extent::Full || fields.len() < least || self.is_usual(site, &child);
            match self.field(&child, inner, wanted) {
                Some(draft) => drop(fields.insert((*key).to_owned(), draft)),
                None if required && !child.flat.read_only => return None,
                None => {}
            }
        }
        for index in fields.len()..least.min(LONGEST_ARRAY as usize) {
            let key = format!("key{index}");
            fields.insert(
                key.clone(),
                self.draft(&site.extra_field(self.api, &key), extent)?,
            );
        }
        Some(Draft::Object(fields))
    }

    fn field(&self, site: &Site<'a>, extent: Extent, wanted: bool) -> Option<Draft> {
        let flat = &site.flat;
        let useless = !wanted || flat.deprecated || flat.main_type().is_none();
        if flat.read_only || (!site.required && useless) {
            return None;
        }
        let draft = self.draft(site, extent)?;
        if !site.required
            && matches!(draft, Draft::Drawn { .. })
            && text::has_hidden_rules(site)
            && self.key != Some(&site.pointer)
        {
            return None;
        }
        let says_nothing =
            draft == Draft::Object(BTreeMap::new()) && !is_one_of(&site.name, ENVELOPES);
        (site.required || !says_nothing).then_some(draft)
    }

    /// Whether an optional field belongs in the plain valid request. A name also carries the
    /// run's marker, by which a killed run's records are known.
    fn is_usual(&self, parent: &Site, site: &Site<'a>) -> bool {
        let (name, flat) = (site.name.as_str(), &site.flat);
        let names_it = |word| {
            name == word
                || name
                    .strip_suffix(word)
                    .is_some_and(|start| noun(start.trim_end_matches('_')) == self.kind)
        };
        let undeclared = parent.flat.required.is_empty() && parent.depth == 0;
        match flat.main_type() {
            _ if noun(name) == self.kind && parent.depth == 0 => true,
            _ if self.key == Some(&site.pointer) => true,
            Some(JsonType::String) if flat.format == Some("binary") => true,
            // Other records name a person by it.
            Some(JsonType::String) if is_one_of(name, "username login") => {
                parent.depth == 0 && self.variant == 0 && is_one_of(self.kind, PEOPLE)
            }
            Some(JsonType::Array) => {
                parent.depth == 0 && self.variant == 0 && self.listed_example(site).is_some()
            }
            Some(JsonType::String) => {
                ["name", "title", "password"].into_iter().any(names_it)
                    || (undeclared && is_one_of(name, "text body content content_base64 image"))
            }
            // A container that starts empty is of little use as a parent.
            Some(JsonType::Boolean) => has_word(name, "init initialize initialise"),
            Some(JsonType::Object) => {
                parent.depth == 0 && (is_one_of(name, ENVELOPES) || is_one_of(name, INNER_PARTS))
            }
            _ => false,
        }
    }

    /// An array of `count` items, all different if the schema asks for that.
    pub fn array(&self, site: &Site<'a>, extent: Extent, count: u64) -> Option<Draft> {
        let item = |index: u64| {
            let values = Values {
                variant: self.variant + index,
                ..*self
            };
            values.draft(&site.item(self.api, index as usize), extent)
        };
        if count > LONGEST_ARRAY {
            return None;
        }
        if count > 2 && site.flat.prefix_items.is_empty() {
            let first = item(0)?;
            if !site.flat.unique_items || first.varies() {
                return Some(Draft::Repeat(Box::new(first), count));
            }
        }
        let items: Vec<Draft> = (0..count).map(item).collect::<Option<_>>()?;
        let repeats =
            |index: usize| !items[index].varies() && items[..index].contains(&items[index]);
        let has_twins = site.flat.unique_items && (1..items.len()).any(repeats);
        (!has_twins).then_some(Draft::Array(items))
    }

    fn scalar(&self, site: &Site<'a>) -> Option<Draft> {
        if let Some(link) = (self.link)(site) {
            let stand_in = self
                .invent(site)
                .map_or(Value::Null, |draft| draft.sample(2));
            return Some(Draft::Late(Late::Link(link), stand_in));
        }
        // An example of an id may be the id of somebody's record.
        if (is_id(&site.name) || site.flat.format == Some("uuid")) && self.stored {
            return site
                .required
                .then(|| self.random(site).or_else(|| self.invent(site)))
                .flatten();
        }
        self.invent(site)
    }

    /// A valid scalar that is not taken from any record.
    pub fn invent(&self, site: &Site<'a>) -> Option<Draft> {
        let flat = &site.flat;
        let format = text::format_of(&site.name, flat);
        let must_differ =
            self.stored && (text::is_identity(&site.name) || self.conflicts_over(site));
        let may_collide = self.stored && self.conflicts.is_some() && !flat.patterns.is_empty();
        let given = flat
            .examples
            .iter()
            .copied()
            .chain(flat.default)
            .filter(|value| is_harmless(value));
        let given = given.map(|value| Draft::Literal(value.clone()));
        let spelled = flat
            .description
            .and_then(text::spelled_out)
            .map(|word| Draft::Literal(word.into()));
        let mut given: Vec<Draft> = given.chain(spelled).collect();
        if format.is_some_and(text::reaches_out) {
            given.clear();
        }
        let made = match flat.main_type() {
            Some(JsonType::Integer | JsonType::Number) => {
                let usual = Range::of(flat).usual(self.variant).map(Draft::Literal);
                must_differ
                    .then(|| self.random(site))
                    .flatten()
                    .into_iter()
                    .chain(usual)
                    .collect()
            }
            _ => self.texts(site, format.is_some()),
        };
        let is_number = flat
            .main_type()
            .is_some_and(|found| found != JsonType::String);
        let made_first = must_differ || may_collide || (is_number && self.variant > 0);
        let (first, second) = if made_first {
            (made, given)
        } else {
            (given, made)
        };
        self.first_fitting(site, first.into_iter().chain(second))
    }

    /// Whether the operation says that two records cannot share the field's value.
    fn conflicts_over(&self, site: &Site) -> bool {
        self.conflicts
            .is_some_and(|prose| mentions(prose, &site.name))
    }

    fn texts(&self, site: &Site<'a>, is_shaped: bool) -> Vec<Draft> {
        let (least, most) = (
            site.flat.min_length.unwrap_or(0),
            site.flat.max_length.unwrap_or(u64::MAX),
        );
        if least > LONGEST_TEXT {
            return Vec::new();
        }
        let is_prose =
            !site.required && !self.conflicts_over(site) && is_one_of(&site.name, text::PROSE);
        let plain = match () {
            () if is_shaped => None,
            () if !self.stored => Some("example".to_owned()),
            () => is_prose.then(|| {
                format!(
                    "{} {}",
                    ["Some", "Other"][(self.variant % 2) as usize],
                    site.name
                )
            }),
        };
        let is_unique = self.stored && self.conflicts_over(site);
        let day = site
            .flat
            .format
            .filter(|_| is_unique)
            .and_then(text::any_day);
        let others = text::candidates(&site.name, &site.flat, self.variant, least, most);
        let drawn = day.into_iter().chain(others).map(Draft::text);
        plain
            .map(|words| Draft::Literal(words.into()))
            .into_iter()
            .chain(drawn)
            .collect()
    }

    /// Valid values that a server may like better than the first one.
    pub fn others(&self, site: &Site<'a>) -> Vec<Draft> {
        let drafts: Vec<Draft> = match site.flat.main_type() {
            Some(JsonType::Integer | JsonType::Number) => [10, 0, 3600]
                .map(|number| Draft::Literal(number.into()))
                .into(),
            _ => text::second_thoughts(&site.name, &site.flat)
                .into_iter()
                .map(Draft::text)
                .collect(),
        };
        let check = self.verifier.check(&site.node);
        drafts
            .into_iter()
            .filter(|draft| check.admits(draft))
            .collect()
    }

    /// Texts of just `length` characters, best first, of which the caller takes the first that serves.
    pub fn texts_of_length(&self, site: &Site<'a>, length: u64) -> Vec<Draft> {
        if length > LONGEST_TEXT {
            return Vec::new();
        }
        text::candidates(&site.name, &site.flat, 0, length, length)
            .into_iter()
            .map(Draft::text)
            .collect()
    }

    /// A valid value that is new each time, for a key that the client chooses or one that should
    /// name nothing.
    pub fn random(&self, site: &Site<'a>) -> Option<Draft> {
        let drawn = match site.flat.main_type() {
            Some(JsonType::Integer | JsonType::Number) => {
                vec![Draft::Drawn {
                    template: Range::of(&site.flat).random()?,
                    number: true,
                    unknown: false,
                }]
            }
            _ => {
                let mut texts = self.texts(site, true);
                // Keys are often limited in length.
                let is_bare = text::format_of(&site.name, &site.flat).is_none();
                texts.splice(
                    ..0,
                    is_bare.then(|| Draft::text(Template(vec![Piece::Unique]))),
                );
                texts
            }
        };
        self.first_fitting(
            site,
            drawn
                .into_iter()
                .filter(|draft| matches!(draft, Draft::Drawn { .. })),
        )
    }

    fn first_fitting(
        &self,
        site: &Site<'a>,
        mut drafts: impl Iterator<Item = Draft>,
    ) -> Option<Draft> {
        if is_any_text(&site.flat) {
            return drafts.find(|draft| draft.sample(0).is_string());
        }
        let check = self.verifier.check(&site.node);
        drafts.find(|draft| check.admits(draft))
    }
}

/// Whether the schema takes every string, which is so for most and saves compiling it.
fn is_any_text(flat: &Flat) -> bool {
    flat.main_type() == Some(JsonType::String)
        && flat.patterns.is_empty()
        && flat.format.is_none()
        && flat.min_length.or(flat.max_length).is_none()
}

/// Whether an example can be sent as it is: it is a scalar, short, and names no host.
fn is_harmless(example: &Value) -> bool {
    match example {
        Value::String(text) => {
            let names_host = text.contains("://")
                || text.contains('@')
                || text.parse::<std::net::IpAddr>().is_ok();
            (1..200).contains(&text.len()) && !names_host
        }
        other => other.is_number(),
    }
}
