//! What the description says of one place in a response.

use std::collections::BTreeSet;

use super::evidence::tally::State;
use crate::spec::{Api, Flat, JsonType, Node};

/// A place in a described body. Where the description is silent, it says nothing.
#[derive(Clone, Debug, Default)]
pub struct Schema<'a> {
    api: Option<&'a Api>,
    flat: Flat<'a>,
    is_required: bool,
    /// Whether the enclosing object is one of several alternatives.
    is_in_union: bool,
}

/// The description's word on one field.
#[derive(Clone, Debug, Default)]
pub struct Described {
    pub is_required: bool,
    /// The types and the null that it allows, if it states any.
    pub states: Option<BTreeSet<State>>,
    /// Whether the field belongs to only some alternatives of a union.
    pub is_in_union: bool,
    /// The strings of its enum.
    pub choices: Vec<String>,
}

impl<'a> Schema<'a> {
    pub fn of_response(api: Option<&'a Api>, operation: &str, status: u16) -> Self {
        let schema = api.and_then(|api| api.operation(operation)?.response(status)?.json_schema());
        Self {
            api,
            ..Self::default()
        }
        .at(schema.map(Node::from).as_ref())
    }

    fn at(&self, node: Option<&Node<'a>>) -> Self {
        let flat = self.api.zip(node).map(|(api, node)| api.flatten(node));
        Self {
            api: self.api,
            flat: flat.unwrap_or_default(),
            ..Self::default()
        }
    }

    pub fn field(&self, key: &str) -> Self {
        let node = self.flat.properties.get(key);
        Self {
            is_required: self.flat.required.contains(key),
            is_in_union: self.is_union() && node.is_none(),
            ..self.at(node)
        }
    }

    /// One variant of this union, which the tag has already told from the others.
    pub fn variant(&self) -> Self {
        let mut variant = self.clone();
        variant.flat.alternatives.clear();
        variant
    }

    pub fn items(&self) -> Self {
        self.at(Some(&self.flat.items).filter(|_| self.flat.prefix_items.is_empty()))
    }

    pub fn values(&self) -> Self {
        self.at(Some(&self.flat.additional))
    }

    /// The name of the shared schema.
    pub fn name(&self) -> Option<&'a str> {
        self.flat.name
    }

    pub fn is_union(&self) -> bool {
        !self.flat.alternatives.is_empty()
    }

    /// Whether it gives a type to keys that it does not name. An object that is merely open is no map.
    pub fn is_map(&self) -> bool {
        self.values().states().is_some()
    }

    pub fn names(&self, key: &str) -> bool {
        self.flat.properties.contains_key(key)
    }

    pub fn described(&self) -> Described {
        let choices = self
            .flat
            .choices
            .iter()
            .flatten()
            .filter_map(|choice| choice.as_str());
        Described {
            is_required: self.is_required,
            states: self.states(),
            is_in_union: self.is_in_union,
            choices: choices.map(str::to_owned).collect(),
        }
    }

    fn states(&self) -> Option<BTreeSet<State>> {
        let branches = self
            .flat
            .alternatives
            .first()
            .filter(|_| self.flat.types.is_none());
        let Some(branches) = branches else {
            return stated(&self.flat);
        };
        let each = branches
            .iter()
            .map(|branch| stated(&self.at(Some(&branch.into())).flat));
        Some(
            each.collect::<Option<Vec<_>>>()?
                .into_iter()
                .flatten()
                .collect(),
        )
    }
}

fn stated(flat: &Flat) -> Option<BTreeSet<State>> {
    let types = flat
        .types
        .clone()
        .or_else(|| Some(vec![flat.main_type()?]))?;
    let states = types.into_iter().map(|json_type| match json_type {
        JsonType::Object => State::Object,
        JsonType::Array => State::Array,
        JsonType::String => State::String,
        JsonType::Integer | JsonType::Number => State::Number,
        JsonType::Boolean => State::Boolean,
    });
    Some(states.chain(flat.nullable.then_some(State::Null)).collect())
}
