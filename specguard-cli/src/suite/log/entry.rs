//! The entries of the log.

use std::collections::BTreeMap;
use std::fmt;

use serde::{Deserialize, Serialize};

use super::Hashes;

/// The signature of each operation, by key, or [`REMOVED`](super::REMOVED).
pub type Catalog = BTreeMap<String, String>;

/// The suite as it was first generated. It holds no time, so the same input gives the same bytes.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Base {
    pub specguard: String,
    pub after_hash: String,
    pub settings_hash: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub requirements_hash: Option<String>,
    pub seal: String,
    pub api_catalog: Catalog,
    pub items: Hashes,
}

/// One update.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Entry {
    pub n: usize,
    pub at: String,
    pub by: Author,
    pub note: String,
    pub trigger: Vec<Trigger>,
    #[serde(skip_serializing_if = "Catalog::is_empty")]
    pub catalog_patch: Catalog,
    /// The tests that it may affect. A module stands for all its tests.
    pub impact: Vec<String>,
    pub changes: Vec<Change>,
    #[serde(skip_serializing_if = "Hashes::is_empty")]
    pub items: Hashes,
    #[serde(skip_serializing_if = "Hashes::is_empty")]
    pub edits: Hashes,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub settings_hash: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub requirements_hash: Option<String>,
    pub after_hash: String,
    /// A hash of this entry and of the seal before it.
    pub seal: String,
}

/// Who made a change.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Author {
    /// SpecGuard, by its rules.
    #[default]
    Tool,
    /// A language model.
    Model,
    /// A person.
    User,
}

/// What led to an update.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Trigger {
    Description,
    Settings,
    Requirements,
    Edits,
    /// None of the others: reworded prose, another release, or a flag such as `--prune`.
    Regeneration,
}

/// What happened to one item, and why.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Change {
    /// Its Rust path, or its place in `suite.yaml`.
    pub item: String,
    /// What happened.
    pub action: Action,
    /// Why.
    pub reason: String,
    /// For a setting, what it was.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub before: Option<String>,
    /// For a setting, what it is.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub after: Option<String>,
}

/// What can happen to an item.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Action {
    /// It is new.
    Added,
    /// It was generated anew.
    Regenerated,
    /// The user changed it.
    Edited,
    /// It has another name or file.
    Moved,
    /// It is gone.
    Deleted,
    /// It needs an operation that was removed.
    Ignored,
    /// The operations that it needs are back.
    Restored,
    /// It is the user's and stays as it is, though what it rests on has changed.
    Review,
    /// A repair in `suite.yaml` was set or taken out.
    Repaired,
}

impl Change {
    pub(in crate::suite) fn new(
        item: impl Into<String>,
        action: Action,
        reason: impl Into<String>,
    ) -> Self {
        Self {
            item: item.into(),
            action,
            reason: reason.into(),
            before: None,
            after: None,
        }
    }
}

impl fmt::Display for Action {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(formatter)
    }
}
