//! A value whose random parts and links are still open.

use std::collections::BTreeMap;

use serde_json::Value;
use specguard_runtime::contract::Source;
use specguard_runtime::redact::{escape_token, unescape_token};

use super::template::Template;
use crate::plan::resources::{Candidate, OpId};

/// `pointer` with one more token.
pub fn child_pointer(pointer: &str, key: &str) -> String {
    format!("{pointer}/{}", escape_token(key))
}

/// The first token of a JSON Pointer, and the rest.
fn split_pointer(pointer: &str) -> Option<(String, &str)> {
    let tokens = pointer.strip_prefix('/')?;
    let (token, rest) = tokens.split_at(tokens.find('/').unwrap_or(tokens.len()));
    Some((unescape_token(token), rest))
}

/// A value that comes from a setup.
#[derive(Clone, Debug, PartialEq)]
pub struct Link {
    pub setup: OpId,
    pub source: Source,
    /// What it fills, for the comment.
    pub label: String,
    pub reason: String,
    pub guess: bool,
    /// Whether it must be a second record beside the test's first.
    pub another: bool,
}

impl Link {
    pub fn new(candidate: &Candidate, source: Source, label: &str) -> Self {
        let reason = candidate.reason.to_owned();
        Self {
            setup: candidate.maker,
            source,
            label: label.to_owned(),
            reason,
            guess: candidate.guess,
            another: false,
        }
    }
}

/// A value that is only known when the test runs.
#[derive(Clone, Debug, PartialEq)]
pub enum Late {
    Link(Link),
    Env(String),
    /// A template of the user's, which the planner does not look into.
    Fresh(String),
}

/// A value to send.
#[derive(Clone, Debug, PartialEq)]
pub enum Draft {
    Literal(Value),
    Drawn {
        template: Template,
        number: bool,
        unknown: bool,
    },
    /// With a stand-in that fits the schema.
    Late(Late, Value),
    Array(Vec<Draft>),
    Repeat(Box<Draft>, u64),
    Object(BTreeMap<String, Draft>),
}

impl Draft {
    pub fn text(template: Template) -> Self {
        if template.entropy() == 0.0 {
            return Self::Literal(template.sample(0).into());
        }
        Self::Drawn {
            template,
            number: false,
            unknown: false,
        }
    }

    /// `value`, in parts that can be changed one by one.
    pub fn of(value: &Value) -> Self {
        match value {
            Value::Array(items) => Self::Array(items.iter().map(Self::of).collect()),
            Value::Object(fields) => Self::Object(
                fields
                    .iter()
                    .map(|(key, field)| (key.clone(), Self::of(field)))
                    .collect(),
            ),
            scalar => Self::Literal(scalar.clone()),
        }
    }

    pub fn linked(link: Link) -> Self {
        Self::Late(Late::Link(link), Value::Null)
    }

    /// The same value as the key of a record that is about to be made.
    pub fn known(self) -> Self {
        match self {
            Self::Drawn {
                template, number, ..
            } => Self::Drawn {
                template,
                number,
                unknown: false,
            },
            other => other,
        }
    }

    /// One value that it could come to. Different seeds give different random parts.
    pub fn sample(&self, seed: u64) -> Value {
        match self {
            Self::Literal(value) | Self::Late(_, value) => value.clone(),
            Self::Drawn {
                template, number, ..
            } => {
                let text = template.sample(seed);
                text.parse::<u64>()
                    .ok()
                    .filter(|_| *number)
                    .map_or(Value::String(text), Value::from)
            }
            Self::Array(items) => items
                .iter()
                .zip(seed..)
                .map(|(item, seed)| item.sample(seed))
                .collect(),
            Self::Repeat(item, count) => {
                (seed..seed + count).map(|seed| item.sample(seed)).collect()
            }
            Self::Object(fields) => fields
                .iter()
                .map(|(key, field)| (key.clone(), field.sample(seed)))
                .collect(),
        }
    }

    /// The same value with its random parts fixed, so that copies of it are equal.
    pub fn frozen(&self) -> Self {
        let mut frozen = self.clone();
        frozen.visit_mut(&mut |leaf| {
            if let Self::Drawn { .. } = leaf {
                *leaf = Self::Literal(leaf.sample(2));
            }
        });
        frozen
    }

    /// Each part that has no parts itself, with its pointer below `at`.
    pub fn leaves(&self, at: &str) -> Vec<(String, &Self)> {
        match self {
            Self::Array(items) => items
                .iter()
                .enumerate()
                .flat_map(|(index, item)| item.leaves(&format!("{at}/{index}")))
                .collect(),
            Self::Repeat(item, _) => item.leaves(&format!("{at}/0")),
            Self::Object(fields) => fields
                .iter()
                .flat_map(|(key, field)| field.leaves(&child_pointer(at, key)))
                .collect(),
            leaf => vec![(at.to_owned(), leaf)],
        }
    }

    pub fn visit_mut(&mut self, visit: &mut dyn FnMut(&mut Self)) {
        match self {
            Self::Array(items) => items.iter_mut().for_each(|item| item.visit_mut(visit)),
            Self::Repeat(item, _) => item.visit_mut(visit),
            Self::Object(fields) => fields.values_mut().for_each(|field| field.visit_mut(visit)),
            leaf => visit(leaf),
        }
    }

    pub fn as_link(&self) -> Option<&Link> {
        match self {
            Self::Late(Late::Link(link), _) => Some(link),
            _ => None,
        }
    }

    pub fn links(&self) -> impl Iterator<Item = &Link> {
        self.leaves("")
            .into_iter()
            .filter_map(|(_, leaf)| leaf.as_link())
    }

    /// Whether two sendings of it are all but sure to differ.
    pub fn varies(&self) -> bool {
        let varies = |leaf: &Self| matches!(leaf, Self::Drawn { template, .. } if template.entropy() >= 20.0);
        self.leaves("").into_iter().any(|(_, leaf)| varies(leaf))
    }

    pub fn get(&self, pointer: &str) -> Option<&Self> {
        let Some((token, rest)) = split_pointer(pointer) else {
            return Some(self);
        };
        match self {
            Self::Array(items) => items.get(token.parse::<usize>().ok()?)?.get(rest),
            Self::Repeat(item, _) => item.get(rest),
            Self::Object(fields) => fields.get(&token)?.get(rest),
            _ => None,
        }
    }

    /// Puts `value` at `pointer`, making the containers that are missing on the way.
    pub fn set(&mut self, pointer: &str, value: Self) {
        let Some((token, rest)) = split_pointer(pointer) else {
            return *self = value;
        };
        let blank = || Self::Literal(Value::Null);
        match (&mut *self, token.parse::<usize>()) {
            (Self::Object(fields), _) => fields.entry(token).or_insert_with(blank).set(rest, value),
            (Self::Repeat(item, _), Ok(_)) => item.set(rest, value),
            (Self::Array(items), Ok(index)) => {
                let index = index.min(items.len());
                if index == items.len() {
                    items.push(blank());
                }
                items[index].set(rest, value);
            }
            (_, index) => {
                *self = if index == Ok(0) {
                    Self::Array(Vec::new())
                } else {
                    Self::Object(BTreeMap::new())
                };
                self.set(pointer, value);
            }
        }
    }

    pub fn remove(&mut self, pointer: &str) {
        let Some((token, rest)) = split_pointer(pointer) else {
            return;
        };
        let index = token.parse::<usize>().ok();
        match self {
            Self::Object(fields) if rest.is_empty() => drop(fields.remove(&token)),
            Self::Object(fields) => fields
                .get_mut(&token)
                .into_iter()
                .for_each(|field| field.remove(rest)),
            Self::Array(items) => match index.filter(|index| *index < items.len()) {
                Some(index) if rest.is_empty() => drop(items.remove(index)),
                Some(index) => items[index].remove(rest),
                None => {}
            },
            Self::Repeat(item, _) => item.remove(rest),
            _ => {}
        }
    }
}
