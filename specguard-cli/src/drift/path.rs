//! Dotted paths into a body, such as `[].name`, `stock.*` and `events[]<click>.x`.

use std::collections::BTreeMap;
use std::fmt;

use serde::{Deserialize, Serialize};

/// One step into a value.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Step {
    /// A field of an object.
    Key(String),
    /// The values of a map.
    Values,
    /// The items of an array.
    Items,
    /// The objects whose tag has this value.
    Variant(String),
}

/// A place in a body. Sorting puts whatever lies inside a place directly after it.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub struct FieldPath(Vec<Step>);

const SYNTAX: [char; 7] = ['.', '[', ']', '*', '<', '>', '"'];

impl FieldPath {
    pub(super) fn join(&self, step: Step) -> Self {
        Self(self.0.iter().cloned().chain([step]).collect())
    }

    pub(super) fn steps(&self) -> &[Step] {
        &self.0
    }

    pub(super) fn parent(&self) -> Option<Self> {
        Some(Self(self.0.split_last()?.1.to_vec()))
    }

    /// Whether `other` is this place, or inside it.
    pub(super) fn holds(&self, other: &Self) -> bool {
        other.0.starts_with(&self.0)
    }

    /// The entries of `fields` that lie directly inside this place.
    pub(super) fn children<'a, T>(
        &'a self,
        fields: &'a BTreeMap<Self, T>,
    ) -> impl Iterator<Item = (&'a Self, &'a T)> {
        let inside = fields
            .range(self..)
            .take_while(|(other, _)| self.holds(other));
        inside.filter(|(other, _)| other.0.len() == self.0.len() + 1)
    }

    /// The nearest key.
    pub(super) fn name(&self) -> &str {
        let mut keys = self.0.iter().filter_map(|step| match step {
            Step::Key(key) => Some(key.as_str()),
            _ => None,
        });
        keys.next_back().unwrap_or_default()
    }

    fn parse(mut rest: &str) -> Option<Self> {
        let mut steps = Vec::new();
        while !rest.is_empty() {
            rest = rest.strip_prefix('.').unwrap_or(rest);
            let (step, length) = match rest.as_bytes() {
                [b'[', b']', ..] => (Step::Items, 2),
                [b'*', ..] => (Step::Values, 1),
                [b'<', ..] => rest
                    .find('>')
                    .map(|end| (Step::Variant(rest[1..end].to_owned()), end + 1))?,
                [b'"', ..] => {
                    let mut quoted = serde_json::Deserializer::from_str(rest).into_iter();
                    (Step::Key(quoted.next()?.ok()?), quoted.byte_offset())
                }
                _ => {
                    let key = rest.split(SYNTAX).next().filter(|key| !key.is_empty())?;
                    (Step::Key(key.to_owned()), key.len())
                }
            };
            steps.push(step);
            rest = &rest[length..];
        }
        Some(Self(steps))
    }
}

impl fmt::Display for FieldPath {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (position, step) in self.0.iter().enumerate() {
            let dot = if position == 0 { "" } else { "." };
            match step {
                Step::Key(key) if key.is_empty() || key.contains(SYNTAX) => {
                    write!(formatter, "{dot}{}", serde_json::Value::from(&**key))
                }
                Step::Key(key) => write!(formatter, "{dot}{key}"),
                Step::Values => write!(formatter, "{dot}*"),
                Step::Items => write!(formatter, "[]"),
                Step::Variant(tag) => write!(formatter, "<{tag}>"),
            }?;
        }
        Ok(())
    }
}

impl From<FieldPath> for String {
    fn from(path: FieldPath) -> Self {
        path.to_string()
    }
}

impl TryFrom<String> for FieldPath {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        Self::parse(&text).ok_or_else(|| format!("`{text}` is no path"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_path_survives_being_written_down() {
        let mut rng = fastrand::Rng::with_seed(1);
        for _ in 0..2000 {
            let steps = (0..rng.usize(..5)).map(|_| match rng.u8(..6) {
                0 => Step::Items,
                1 => Step::Values,
                2 => Step::Variant("invoice.paid".into()),
                _ => Step::Key(
                    (0..rng.usize(..4))
                        .filter_map(|_| rng.choice(['a', 'é', '.', '"', '\\', '*', '[', '<', ' ']))
                        .collect(),
                ),
            });
            let path = FieldPath(steps.collect());
            assert_eq!(FieldPath::parse(&path.to_string()), Some(path));
        }
    }
}
