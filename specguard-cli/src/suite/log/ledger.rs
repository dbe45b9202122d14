//! What the log knows of each item.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::ser::SerializeMap;
use serde::{Deserialize, Serialize, Serializer};
use serde_saphyr::FlowMap;

use crate::diff::short_hash;
use crate::suite::source::{self, Document};

/// Stands in [`Ledger::edits`] for an item that the user deleted.
pub const DELETED: &str = "deleted";
/// Stands in a patch for an item that is no longer listed.
const DROPPED: &str = "dropped";

/// A hash for each item, by the path of its module and its name.
#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(transparent)]
pub struct Hashes(BTreeMap<String, BTreeMap<String, String>>);

/// The suite as the log has it.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Ledger {
    /// Each item as it was last generated.
    pub items: Hashes,
    /// The items that the user changed, added or deleted.
    pub edits: Hashes,
}

impl Hashes {
    pub fn of<'a>(documents: impl IntoIterator<Item = (&'a String, &'a Arc<Document>)>) -> Self {
        let mut hashes = Self::default();
        for (path, document) in documents {
            document
                .block
                .walk(&source::scope_of(path), &mut |scope, item| {
                    hashes.set(scope, &item.name, &item.hash)
                });
        }
        hashes
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn get(&self, scope: &str, name: &str) -> Option<&str> {
        Some(self.0.get(scope)?.get(name)?)
    }

    /// The operation of the endpoint module at `path`.
    pub fn operation(&self, path: &str) -> Option<&str> {
        let (scope, name) = path.rsplit_once("::")?;
        Some(self.get(scope, name)?.split_once(' ')?.1)
    }

    pub fn set(&mut self, scope: &str, name: &str, hash: &str) {
        match self.0.get_mut(scope) {
            Some(names) => _ = names.insert(name.to_owned(), hash.to_owned()),
            None => {
                _ = self.0.insert(
                    scope.to_owned(),
                    [(name.to_owned(), hash.to_owned())].into(),
                )
            }
        }
    }

    pub fn remove(&mut self, scope: &str, name: &str) -> Option<String> {
        let names = self.0.get_mut(scope)?;
        let hash = names.remove(name);
        if names.is_empty() {
            self.0.remove(scope);
        }
        hash
    }

    /// Each item's module, name and hash.
    pub fn iter(&self) -> impl Iterator<Item = (&str, &str, &str)> {
        self.0.iter().flat_map(|(scope, names)| {
            names
                .iter()
                .map(move |(name, hash)| (&**scope, &**name, &**hash))
        })
    }

    /// Like [`iter`](Self::iter), for the items that `other` lacks or has another hash for.
    pub fn beyond<'a>(
        &'a self,
        other: &'a Self,
    ) -> impl Iterator<Item = (&'a str, &'a str, &'a str)> {
        let differing = self
            .0
            .iter()
            .filter(|(scope, names)| other.0.get(*scope) != Some(names));
        let items = differing.flat_map(|(scope, names)| {
            names
                .iter()
                .map(move |(name, hash)| (&**scope, &**name, &**hash))
        });
        items.filter(|(scope, name, hash)| other.get(scope, name) != Some(hash))
    }

    /// Takes out the items at any depth in the module `path`.
    pub fn take_inside(&mut self, path: &str) -> Self {
        let inside = self
            .0
            .range(path.to_owned()..)
            .map(|(scope, _)| scope)
            .take_while(|scope| scope.starts_with(path));
        let scopes: Vec<_> = inside
            .filter(|scope| source::is_within(scope, path))
            .cloned()
            .collect();
        Self(
            scopes
                .iter()
                .filter_map(|scope| self.0.remove_entry(scope))
                .collect(),
        )
    }

    /// What [`apply`](Self::apply) needs to turn these into `new`.
    pub fn patch_to(&self, new: &Self) -> Self {
        let mut patch = Self::default();
        self.beyond(new)
            .for_each(|(scope, name, _)| patch.set(scope, name, DROPPED));
        new.beyond(self)
            .for_each(|(scope, name, hash)| patch.set(scope, name, hash));
        patch
    }

    pub fn apply(&mut self, patch: &Self) {
        for (scope, name, hash) in patch.iter() {
            match hash {
                DROPPED => _ = self.remove(scope, name),
                _ => self.set(scope, name, hash),
            }
        }
    }
}

/// One line for each module of tests, and one for each item at the top of a file.
impl Serialize for Hashes {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut map = serializer.serialize_map(Some(self.0.len()))?;
        for (scope, names) in &self.0 {
            if scope.contains("::") {
                map.serialize_entry(scope, &FlowMap(names))?;
            } else {
                map.serialize_entry(scope, names)?;
            }
        }
        map.end()
    }
}

impl Ledger {
    /// The hash of the whole suite.
    pub fn hash(&self) -> String {
        let unedited = self
            .items
            .iter()
            .filter(|(scope, name, _)| self.edits.get(scope, name).is_none());
        let words = unedited
            .chain(self.edits.iter())
            .flat_map(|(scope, name, hash)| [scope, "\0", name, "\0", hash, "\n"]);
        short_hash(&words.collect::<String>())
    }

    /// The files that hold generated items.
    pub fn files(&self) -> impl Iterator<Item = String> {
        self.items
            .0
            .keys()
            .chain(self.edits.0.keys())
            .map(|scope| source::file_of(scope))
    }

    pub fn is_deleted(&self, scope: &str, name: &str) -> bool {
        self.edits.get(scope, name) == Some(DELETED)
    }

    /// Records that an item is as it was generated.
    pub fn own(&mut self, scope: &str, name: &str, hash: &str) {
        if self.items.get(scope, name) != Some(hash) {
            self.items.set(scope, name, hash);
        }
        self.edits.remove(scope, name);
    }

    pub fn forget(&mut self, scope: &str, name: &str) {
        self.items.remove(scope, name);
        self.edits.remove(scope, name);
    }
}
