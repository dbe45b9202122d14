//! What accepting one finding changes in a baseline, and no more than that.

use serde::{Deserialize, Serialize};

use super::baseline::{Baseline, Entry, Field, Fields, Promise};
use super::evidence::tally::State;
use super::path::FieldPath;

/// A change to the entry of one operation. What is new comes from the run's own entry.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Edit {
    Operation,
    Status {
        status: u16,
        replaced: Vec<u16>,
    },
    MediaTypes {
        status: u16,
    },
    Header {
        status: u16,
        name: String,
    },
    Field {
        status: u16,
        path: FieldPath,
        aspect: Aspect,
    },
}

/// The part of a field that changes.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Aspect {
    /// The field, and all inside it.
    Whole,
    /// These states become normal.
    States(Vec<State>),
    Format,
    NewChoices(Vec<(String, u64)>),
    LostChoices(Vec<String>),
    /// The field is no enum any more.
    NoChoices,
    Range,
}

impl Edit {
    /// The status and the field that a finding names.
    pub fn place(&self) -> (Option<u16>, String) {
        match self {
            Self::Operation => (None, String::new()),
            Self::Status { status, .. } | Self::MediaTypes { status } => {
                (Some(*status), String::new())
            }
            Self::Header { status, name } => (Some(*status), format!("header {name}")),
            Self::Field { status, path, .. } => (Some(*status), path.to_string()),
        }
    }

    /// Edits `baseline`. A place that an earlier edit has removed needs no more.
    pub fn apply(&self, operation: &str, baseline: &mut Baseline, fresh: &Baseline) {
        let fresh = fresh.operations.get(operation);
        match (self, fresh) {
            (Self::Operation, None) => _ = baseline.operations.remove(operation),
            (Self::Operation, Some(fresh)) => {
                _ = baseline
                    .operations
                    .insert(operation.to_owned(), fresh.clone())
            }
            _ => {
                _ = baseline
                    .operations
                    .get_mut(operation)
                    .zip(fresh)
                    .and_then(|(entry, fresh)| self.apply_to(entry, fresh))
            }
        }
    }

    fn apply_to(&self, entry: &mut Entry, fresh: &Entry) -> Option<()> {
        let status = self.place().0?;
        let fresh = fresh.get(&status)?;
        match self {
            Self::Operation => {}
            Self::Status { replaced, .. } => {
                entry.retain(|status, _| !replaced.contains(status));
                entry.insert(status, fresh.clone());
            }
            Self::MediaTypes { .. } => {
                let response = entry.get_mut(&status)?;
                response.media_types.clone_from(&fresh.media_types);
                if response.fields.is_empty() || fresh.fields.is_empty() {
                    response.fields.clone_from(&fresh.fields);
                }
            }
            Self::Header { name, .. } => _ = entry.get_mut(&status)?.headers.remove(name),
            Self::Field {
                path,
                aspect: Aspect::Whole,
                ..
            } => replace(&mut entry.get_mut(&status)?.fields, &fresh.fields, path),
            Self::Field { path, aspect, .. } => aspect.apply(
                entry.get_mut(&status)?.fields.get_mut(path)?,
                fresh.fields.get(path)?,
            ),
        }
        Some(())
    }
}

fn replace(fields: &mut Fields, fresh: &Fields, place: &FieldPath) {
    fields.retain(|path, _| !place.holds(path));
    let inside = fresh.iter().filter(|(path, _)| place.holds(path));
    fields.extend(inside.map(|(path, field)| (path.clone(), field.clone())));
}

impl Aspect {
    fn apply(&self, field: &mut Field, fresh: &Field) {
        match (self, &mut field.choices) {
            (Self::States(states), _) => {
                for state in states {
                    field
                        .seen
                        .insert(*state, fresh.seen.get(state).copied().unwrap_or(1));
                    field.tolerated.remove(state);
                    field.promised.remove(&Promise::against(*state));
                }
            }
            (Self::Format, _) => field.format = fresh.format,
            (Self::Range, _) => field.range = fresh.range,
            (Self::NoChoices, choices) => *choices = None,
            (Self::NewChoices(new), Some(choices)) => choices.values.extend(new.iter().cloned()),
            (Self::LostChoices(lost), Some(choices)) => {
                choices.values.retain(|label, _| !lost.contains(label))
            }
            (Self::Whole | Self::NewChoices(_) | Self::LostChoices(_), _) => {}
        }
    }
}
