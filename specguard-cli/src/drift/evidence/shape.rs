//! What many bodies have in common. Shapes merge in any order, and their size follows the number
//! of fields, not of bodies.

use std::collections::BTreeMap;

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use specguard_runtime::redact::Redactor;

use super::sketch::{Record, Sketch};
use super::tally::Tally;
use super::tape::{self, Token, Value};
use super::{hash, names};

/// Of what lies deeper, only the type of the outermost value is kept.
const MAX_DEPTH: usize = 20;
/// An object with more keys is a map.
const MAX_FIELDS: usize = 500;
/// A tag with more values marks no union.
const MAX_VARIANTS: usize = 24;

/// The values at one place, and inside them.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Shape {
    pub tally: Tally,
    /// The items of the arrays.
    pub items: Option<Box<Shape>>,
    /// The objects, by the value of their tag. Those without one are under the empty string.
    pub variants: BTreeMap<String, Members>,
    has_too_many_variants: bool,
}

/// The insides of objects.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Members {
    /// How many objects there were, repeats included.
    pub objects: u64,
    pub records: Sketch,
    pub named: IndexMap<String, Shape>,
    /// The values under keys that are data. The keys are not kept.
    pub keyed: Option<Box<Shape>>,
    has_too_many_fields: bool,
}

/// Where in a body a value lies.
#[derive(Clone, Copy)]
struct Place<'a> {
    /// The nearest key.
    name: &'a str,
    record: Record,
    depth: usize,
    secrets: &'a Redactor,
}

impl Shape {
    /// Adds one body. A key that `secrets` would mask is never kept.
    pub fn add_body(&mut self, tokens: &[Token], secrets: &Redactor) {
        let record = Record::new(tokens[0].hash);
        self.add(
            tokens,
            Place {
                name: "",
                record,
                depth: 0,
                secrets,
            },
        );
    }

    fn add(&mut self, tokens: &[Token], mut place: Place) {
        let token = &tokens[0];
        self.tally.add(token, place.name, place.record);
        place.depth += 1;
        match token.value {
            _ if place.depth > MAX_DEPTH => {}
            Value::Array => {
                for item in tape::children(tokens) {
                    let is_record =
                        place.depth == 1 || matches!(item[0].value, Value::Object { .. });
                    let record = if is_record {
                        Record::new(item[0].hash)
                    } else {
                        place.record.part(item[0].hash)
                    };
                    self.items
                        .get_or_insert_default()
                        .add(item, Place { record, ..place });
                }
            }
            Value::Object { is_entity, tag } => {
                if is_entity {
                    place.record = Record::new(token.hash);
                }
                let tag = match &tokens[tag as usize].value {
                    Value::String(tag, _) if !self.has_too_many_variants && names::is_word(tag) => {
                        tag
                    }
                    _ => "",
                };
                if let Some(members) = self.variant(tag) {
                    members.add(tokens, place);
                } else {
                    self.variants
                        .entry(tag.to_owned())
                        .or_default()
                        .add(tokens, place);
                    self.limit_variants();
                }
            }
            _ => {}
        }
    }

    /// Comparing with an empty `String`, whose pointer dangles, is very slow with AVX-512. So the
    /// objects without a tag, which sort first, are not looked up.
    fn variant(&mut self, tag: &str) -> Option<&mut Members> {
        if !tag.is_empty() {
            return self.variants.get_mut(tag);
        }
        let (first, members) = self.variants.iter_mut().next()?;
        first.is_empty().then_some(members)
    }

    fn limit_variants(&mut self) {
        self.has_too_many_variants |= self.variants.len() > MAX_VARIANTS;
        if self.has_too_many_variants {
            self.variants = [(String::new(), self.members())].into();
        }
    }

    /// The insides of all objects, whatever their variant.
    pub fn members(&self) -> Members {
        let mut all = Members::default();
        self.variants
            .values()
            .for_each(|members| all.merge(members));
        all
    }

    pub fn merge(&mut self, other: &Self) {
        self.tally.merge(&other.tally);
        if let Some(items) = &other.items {
            self.items.get_or_insert_default().merge(items);
        }
        for (tag, members) in &other.variants {
            self.variants.entry(tag.clone()).or_default().merge(members);
        }
        self.has_too_many_variants |= other.has_too_many_variants;
        self.limit_variants();
    }
}

impl Members {
    fn add(&mut self, tokens: &[Token], place: Place) {
        self.objects += 1;
        self.records.insert(place.record);
        // Objects mostly list their keys in one order, which saves looking them up.
        let mut expected = 0;
        for field in tape::children(tokens) {
            let name = &*field[0].key;
            let known = match self.named.get_index(expected) {
                Some((key, _)) if key == name => Some(expected),
                _ => self.named.get_index_of(name),
            };
            let place = Place { name, ..place };
            if let Some(index) = known {
                self.named[index].add(field, place);
                expected = index + 1;
            } else if names::is_data(name) || place.secrets.text(name) != name {
                let record = place.record.part(hash::text(name));
                self.keyed.get_or_insert_default().add(
                    field,
                    Place {
                        name: "",
                        record,
                        ..place
                    },
                );
            } else {
                self.named
                    .entry(name.to_owned())
                    .or_default()
                    .add(field, place);
                self.limit_fields();
            }
        }
    }

    fn limit_fields(&mut self) {
        self.has_too_many_fields |= self.named.len() > MAX_FIELDS;
        if self.has_too_many_fields {
            self.forget_keys(|_| true);
        }
    }

    /// Treats the keys that `is_data` picks as those of a map.
    pub fn forget_keys(&mut self, is_data: impl Fn(&str) -> bool) {
        for (_, shape) in self.named.extract_if(.., |key, _| is_data(key)) {
            self.keyed.get_or_insert_default().merge(&shape);
        }
    }

    fn merge(&mut self, other: &Self) {
        self.objects += other.objects;
        self.records.merge(&other.records);
        for (key, shape) in &other.named {
            self.named.entry(key.clone()).or_default().merge(shape);
        }
        if let Some(keyed) = &other.keyed {
            self.keyed.get_or_insert_default().merge(keyed);
        }
        self.has_too_many_fields |= other.has_too_many_fields;
        self.limit_fields();
    }
}
