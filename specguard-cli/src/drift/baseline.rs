//! The baseline file: what each response has been like, and on how much evidence.
//!
//! It holds names, types and counts. Of values it holds only powers of two, and the words or
//! digests of enums.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use serde::{Deserialize, Serialize, Serializer};

use super::DriftError;
use super::evidence::format::Format;
use super::evidence::is_success;
use super::evidence::tally::State;
use super::layout::Layout;
use super::path::{FieldPath, Step};
use crate::files::write_atomically;
use crate::report::stored::{self, Stored};

/// Evidence from fewer distinct records is thin.
pub const AMPLE: u64 = 20;

/// What an API has been answering.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Baseline {
    /// How many runs of the tests it rests on.
    pub runs: u64,
    /// Whether a description named the operations.
    pub described: bool,
    /// The responses of each operation.
    pub operations: BTreeMap<String, Entry>,
}

/// The responses of one operation, by status.
pub type Entry = BTreeMap<u16, Response>;
/// The fields of one response.
pub type Fields = BTreeMap<FieldPath, Field>;

/// What one operation answers with one status.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Response {
    /// How many there were in one run.
    pub(super) responses: u64,
    #[serde(serialize_with = "on_one_line")]
    pub(super) media_types: BTreeSet<String>,
    /// The headers that all of them had.
    #[serde(
        default,
        skip_serializing_if = "BTreeSet::is_empty",
        serialize_with = "on_one_line"
    )]
    pub(super) headers: BTreeSet<String>,
    #[serde(
        default,
        skip_serializing_if = "BTreeMap::is_empty",
        serialize_with = "one_line_each"
    )]
    pub(super) fields: Fields,
}

/// What is known of one field.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Field {
    /// The distinct records in each state.
    pub(super) seen: BTreeMap<State, u64>,
    /// The distinct records that are evidence, which leaves echoes out.
    pub(super) records: u64,
    /// The same, with those of other responses that agree.
    pub(super) pooled: u64,
    /// States not seen here that other responses or the description show to be normal.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub(super) tolerated: BTreeSet<State>,
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub(super) promised: BTreeSet<Promise>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) layout: Option<Layout>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) format: Option<Formatted>,
    #[serde(rename = "enum", skip_serializing_if = "Option::is_none")]
    pub(super) choices: Option<Choices>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) range: Option<Range>,
}

/// What the description vouches for, so that one counterexample is enough.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Promise {
    Present,
    NotNull,
    Type,
    Enum,
}

impl Promise {
    /// The promise that a field breaks by newly being in `state`.
    pub fn against(state: State) -> Self {
        match state {
            State::Absent => Self::Present,
            State::Null => Self::NotNull,
            _ => Self::Type,
        }
    }
}

/// The one format of a field's strings.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Formatted {
    pub name: Format,
    pub records: u64,
}

/// The few values of a field's strings.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Choices {
    /// Each label with its records in this response, which are none if it is known from elsewhere.
    pub values: BTreeMap<String, u64>,
    pub records: u64,
}

/// Powers of two between which the sizes of a field's numbers lie, zero aside.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Range {
    pub min: f64,
    pub max: f64,
    pub whole: bool,
    pub records: u64,
}

impl Stored for Baseline {
    const NAME: &str = "baseline";
    const VERSION: u32 = 1;
    const REMEDY: &str =
        "Restore it from version control, or delete it and run `specguard baseline`.";
}

impl Baseline {
    /// Reads the baseline at `path`.
    pub fn load(path: &Path) -> Result<Self, DriftError> {
        if !path.exists() {
            return Err(DriftError::NoBaseline(path.to_owned()));
        }
        Ok(stored::load(path)?)
    }

    /// Replaces the file at `path`.
    pub fn save(&self, path: &Path) -> Result<(), DriftError> {
        Ok(write_atomically(path, stored::to_text(self))?)
    }
}

/// The distinct records that a typical field of a successful response rests on.
pub(super) fn typical_records(entry: &Entry) -> u64 {
    let successes = entry.iter().filter(|(status, _)| is_success(**status));
    let fields = successes.flat_map(|(_, response)| response.fields.values());
    let mut records: Vec<u64> = fields
        .map(|field| field.pooled.max(field.seen.values().sum()))
        .collect();
    records.sort_unstable();
    records.get(records.len() / 2).copied().unwrap_or(0)
}

/// Whether an item of some list was seen. An entry made from empty lists guards little.
pub(super) fn has_items(entry: &Entry) -> bool {
    let mut paths = entry.values().flat_map(|response| response.fields.keys());
    paths.any(|path| path.steps().contains(&Step::Items))
}

fn on_one_line<S: Serializer>(value: &impl Serialize, serializer: S) -> Result<S::Ok, S::Error> {
    let line = serde_json::value::to_raw_value(value).map_err(serde::ser::Error::custom)?;
    line.serialize(serializer)
}

/// A change to one field is then one line of a diff.
fn one_line_each<S: Serializer>(fields: &Fields, serializer: S) -> Result<S::Ok, S::Error> {
    #[derive(Serialize)]
    struct Line<'a>(#[serde(serialize_with = "on_one_line")] &'a Field);

    serializer.collect_map(fields.iter().map(|(path, field)| (path, Line(field))))
}
