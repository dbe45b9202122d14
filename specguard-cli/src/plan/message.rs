//! What one request carries.

use std::fmt;

use specguard_runtime::contract::Location;

use super::values::{Draft, Link};

/// A parameter or the body.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Place {
    Parameter(Location, String),
    Body,
}

impl Place {
    pub fn path(name: &str) -> Self {
        Self::Parameter(Location::Path, name.to_owned())
    }

    pub fn is_path(&self) -> bool {
        matches!(self, Self::Parameter(Location::Path, _))
    }

    /// The reverse of [`Place::parse`].
    pub fn spell(&self, pointer: &str) -> String {
        match self {
            Self::Body => pointer.to_owned(),
            parameter => parameter.to_string(),
        }
    }

    /// A place as `suite.yaml` spells it, `query limit` or `/name`, with the pointer into it.
    pub fn parse(text: &str) -> Option<(Self, &str)> {
        if text.is_empty() || text.starts_with('/') {
            return Some((Self::Body, text));
        }
        let (location, name) = text.split_once(' ')?;
        let locations = [
            Location::Path,
            Location::Query,
            Location::Header,
            Location::Cookie,
        ];
        let location = locations
            .into_iter()
            .find(|known| known.as_str() == location)?;
        Some((Self::Parameter(location, name.to_owned()), ""))
    }
}

impl fmt::Display for Place {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Parameter(location, name) => write!(out, "{} {name}", location.as_str()),
            Self::Body => out.write_str("body"),
        }
    }
}

/// The values of a request, in the order in which its code sets them.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Message(pub Vec<(Place, Draft)>);

impl Message {
    pub fn get(&self, place: &Place, pointer: &str) -> Option<&Draft> {
        self.0
            .iter()
            .find(|(known, _)| known == place)?
            .1
            .get(pointer)
    }

    pub fn set(&mut self, place: &Place, pointer: &str, value: Draft) {
        let index = self
            .0
            .iter()
            .position(|(known, _)| known == place)
            .unwrap_or_else(|| {
                self.0
                    .push((place.clone(), Draft::Literal(serde_json::Value::Null)));
                self.0.len() - 1
            });
        self.0[index].1.set(pointer, value);
    }

    pub fn remove(&mut self, place: &Place, pointer: &str) {
        self.0
            .retain(|(known, _)| known != place || !pointer.is_empty());
        self.0
            .iter_mut()
            .filter(|(known, _)| known == place)
            .for_each(|(_, draft)| draft.remove(pointer));
    }

    /// The same message with one value set.
    pub fn with(&self, place: &Place, pointer: &str, value: Draft) -> Self {
        let mut changed = self.clone();
        changed.set(place, pointer, value);
        changed
    }

    pub fn links(&self) -> impl Iterator<Item = &Link> {
        self.0.iter().flat_map(|(_, draft)| draft.links())
    }

    pub fn path_links(&self) -> impl Iterator<Item = &Link> {
        self.0
            .iter()
            .filter(|(place, _)| place.is_path())
            .filter_map(|(_, draft)| draft.as_link())
    }

    /// Whether two sendings of it are all but sure to differ.
    pub fn varies(&self) -> bool {
        self.0.iter().any(|(_, draft)| draft.varies())
    }
}
