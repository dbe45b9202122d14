//! Values that know where they stand.

use std::collections::BTreeMap;

use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use specguard_runtime::redact::escape_token;

use super::Reader;
use super::library::File;

/// A value in a file.
#[derive(Clone)]
pub(super) struct Place<'a> {
    pub file: &'a File,
    pub pointer: String,
    pub value: &'a Value,
}

/// A value and what it refers to, in that order: keys beside a `$ref` win over its target's.
#[derive(Clone)]
pub(super) struct Object<'a>(pub Vec<Place<'a>>);

impl<'a> Place<'a> {
    pub fn root(file: &'a File) -> Self {
        Self {
            file,
            pointer: String::new(),
            value: &file.value,
        }
    }

    pub fn child(&self, key: &str, value: &'a Value) -> Self {
        let pointer = match key.contains(['~', '/']) {
            true => [&self.pointer, "/", &escape_token(key)].concat(),
            false => [&self.pointer, "/", key].concat(),
        };
        Self {
            file: self.file,
            pointer,
            value,
        }
    }

    /// A member or, in a list, an item. YAML's empty `key:` counts as absent.
    pub fn get(&self, key: &str) -> Option<Self> {
        let value = match self.value {
            Value::Array(items) => items.get(key.parse::<usize>().ok()?)?,
            other => other.get(key)?,
        };
        (!value.is_null()).then(|| self.child(key, value))
    }

    pub fn members(&self) -> impl Iterator<Item = (&'a str, Self)> {
        let members = self.value.as_object().into_iter().flatten();
        members.map(|(key, value)| (key.as_str(), self.child(key, value)))
    }

    pub fn items(&self) -> impl Iterator<Item = Self> {
        let items = self.value.as_array().into_iter().flatten().enumerate();
        items.map(|(index, value)| self.child(&index.to_string(), value))
    }
}

impl<'a> Object<'a> {
    /// Where the chain of references ends.
    pub fn place(&self) -> &Place<'a> {
        &self.0[self.0.len() - 1]
    }

    pub fn get(&self, key: &str) -> Option<Place<'a>> {
        self.0.iter().find_map(|place| place.get(key))
    }

    pub fn value(&self, key: &str) -> Option<&'a Value> {
        let mut values = self.0.iter().filter_map(|place| place.value.get(key));
        values.find(|value| !value.is_null())
    }

    pub fn text(&self, key: &str) -> Option<String> {
        self.value(key).and_then(text)
    }

    pub fn is_set(&self, key: &str) -> bool {
        self.value(key).and_then(flag).unwrap_or(false)
    }

    pub fn members(&self) -> BTreeMap<&'a str, Place<'a>> {
        let members = self.0.iter().rev().flat_map(Place::members);
        members.filter(|(key, _)| *key != "$ref").collect()
    }
}

/// A scalar as text: YAML reads `name: 404` as a number.
pub(super) fn text(value: &Value) -> Option<String> {
    match value {
        Value::String(text) => Some(text.clone()),
        Value::Number(_) | Value::Bool(_) => Some(value.to_string()),
        _ => None,
    }
}

/// A boolean, also when it is quoted or spelt as in YAML 1.1.
pub(super) fn flag(value: &Value) -> Option<bool> {
    value
        .as_bool()
        .or_else(|| match value.as_str()?.to_ascii_lowercase().as_str() {
            "true" | "yes" | "on" => Some(true),
            "false" | "no" | "off" => Some(false),
            _ => None,
        })
}

impl Reader<'_> {
    /// Parses `base` with the `optional` keys of `object` added. A key that does not parse is
    /// tried as the type that was probably meant, and else left out with a warning.
    pub(super) fn typed<T: DeserializeOwned>(
        &mut self,
        object: &Object,
        mut base: Value,
        optional: &[&str],
    ) -> Result<T, serde_json::Error> {
        let mut whole = base.clone();
        for &key in optional {
            if let Some(value) = object.value(key) {
                whole[key] = value.clone();
            }
        }
        if let Ok(parsed) = T::deserialize(&whole) {
            return Ok(parsed);
        }
        T::deserialize(&base)?;
        for (key, place) in optional.iter().filter_map(|&k| Some((k, object.get(k)?))) {
            let value = place.value;
            let texts = value
                .as_array()
                .map(|items| items.iter().map(text).collect::<Vec<_>>());
            let readings = [
                json!(value),
                json!(flag(value)),
                json!(text(value)),
                json!([value]),
                json!(texts),
            ];
            let fitting = readings
                .into_iter()
                .filter(|r| !r.is_null())
                .find_map(|reading| {
                    let mut trial = base.clone();
                    trial[key] = reading;
                    T::deserialize(&trial).is_ok().then_some(trial)
                });
            match fitting {
                Some(trial) => base = trial,
                None => self.warn(
                    &place,
                    format!("this `{key}` is not valid here, and is left out"),
                ),
            }
        }
        T::deserialize(&base)
    }
}
