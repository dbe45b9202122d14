//! Checks of the values in a body.

use std::sync::Arc;

use serde_json::Value;

use super::{instant, type_name};
use crate::suite::input::{Drawing, Input, Node, text};
use crate::suite::problem::Problem;
use crate::suite::session::Session;
use crate::suite::wire::Answer;

/// What a test expects at one place. A `&str` points into each item of the list there.
pub enum Check<'a> {
    Equals(Input),
    AtMost(usize),
    Listed(&'a str, Input),
    Each(&'a str, Input),
}

impl Check<'_> {
    pub fn run(
        &self,
        session: &Session,
        answer: &Arc<Answer>,
        pointer: &str,
    ) -> Result<(), Problem> {
        let found = answer.document()?.pointer(pointer);
        let mismatch =
            |place: &str, rule, seen, what| Problem::mismatch(answer, place, rule, seen, what);
        let seen = |found: Option<&Value>| found.map_or("absent", type_name);
        let show =
            |place: &str, value: &Value| session.redactor().json_at(place, value).to_string();
        let list = |rule| match found {
            Some(Value::Array(items)) => Ok(items.as_slice()),
            // Go writes an empty list as `null`. Whether it may is for the schema to say.
            Some(Value::Null) => Ok(&[][..]),
            other => Err(mismatch(pointer, rule, seen(other), "no list")),
        };
        let (problem, place, expected) = match self {
            Self::AtMost(count) => {
                let length = list("at_most")?.len();
                if length <= *count {
                    return Ok(());
                }
                let problem = mismatch(pointer, "at_most", "more", "too many items");
                return Err(problem
                    .note("expected", format!("at most {count}"))
                    .note("found", length.to_string()));
            }
            Self::Equals(input) => {
                let expected = Expected::new(session, input)?;
                if expected.admits(found) {
                    return Ok(());
                }
                let problem = mismatch(
                    pointer,
                    "equals",
                    seen(found),
                    "another value than expected",
                );
                let shown = found.map_or("nothing".to_owned(), |value| show(pointer, value));
                (problem.note("found", shown), pointer.to_owned(), expected)
            }
            Self::Listed(field, input) => {
                let (expected, place) = (
                    Expected::new(session, input)?,
                    format!("{pointer}/*{field}"),
                );
                if list("listed")?
                    .iter()
                    .any(|item| expected.admits(item.pointer(field)))
                {
                    return Ok(());
                }
                (
                    mismatch(
                        &place,
                        "listed",
                        "absent",
                        "no item that has the expected value",
                    ),
                    place,
                    expected,
                )
            }
            Self::Each(field, input) => {
                let (expected, place) = (
                    Expected::new(session, input)?,
                    format!("{pointer}/*{field}"),
                );
                let mut values = list("each")?.iter().filter_map(|item| item.pointer(field));
                let Some(stray) = values.find(|value| !expected.admits(Some(value))) else {
                    return Ok(());
                };
                let problem = mismatch(
                    &place,
                    "each",
                    "another value",
                    "an item that has another value",
                );
                (problem.note("found", show(&place, stray)), place, expected)
            }
        };
        let mut problem = problem;
        problem
            .notes
            .insert(0, ("expected", show(&place, &expected.value)));
        Err(problem)
    }
}

struct Expected {
    value: Value,
    /// Whether it is text that may stand for a number.
    is_word: bool,
}

impl Expected {
    fn new(session: &Session, input: &Input) -> Result<Self, Problem> {
        Ok(Self {
            value: Drawing::new(session).draw(&input.node)?,
            is_word: matches!(input.node, Node::Word(_) | Node::Variable { .. }),
        })
    }

    fn admits(&self, found: Option<&Value>) -> bool {
        let reads_alike = |found| self.is_word && text(found) == text(&self.value);
        covers(found, &self.value) || found.is_some_and(reads_alike)
    }
}

/// Whether `found` is a fair way for a server to return `expected`.
fn covers(found: Option<&Value>, expected: &Value) -> bool {
    match (found.unwrap_or(&Value::Null), expected) {
        (found, expected) if found == expected => true,
        (Value::Number(found), Value::Number(expected)) if found.is_f64() || expected.is_f64() => {
            let (found, expected) = (
                found.as_f64().unwrap_or_default(),
                expected.as_f64().unwrap_or_default(),
            );
            // A fraction may have been stored in single precision.
            found == expected || (expected.fract() != 0.0 && found as f32 == expected as f32)
        }
        (Value::String(found), Value::String(expected)) => {
            instant::parse(found).is_some_and(|moment| Some(moment) == instant::parse(expected))
        }
        (Value::Object(found), Value::Object(expected)) => expected
            .iter()
            .all(|(name, field)| covers(found.get(name), field)),
        (Value::Array(found), Value::Array(expected)) if found.len() == expected.len() => {
            let mut unmatched: Vec<&Value> = found.iter().collect();
            expected.iter().all(|item| {
                let index = unmatched.iter().position(|other| covers(Some(other), item));
                index.map(|index| unmatched.remove(index)).is_some()
            })
        }
        _ => false,
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn only_a_fair_copy_covers_a_value() {
        let fair = [
            (json!(1.0), json!(1)),
            (json!(0.10000000149011612), json!(0.1)),
            (
                json!("2030-01-01T01:00:00+01:00"),
                json!("2030-01-01T00:00:00Z"),
            ),
            (json!({"a": 1, "added": 2}), json!({"a": 1, "b": null})),
            (json!(["b", "a"]), json!(["a", "b"])),
        ];
        let unfair = [
            (json!("1"), json!(1)),
            (json!(16777217.0), json!(16777216)),
            (json!(9007199254740993_u64), json!(9007199254740992_u64)),
            (json!({}), json!({"a": 1})),
            (json!(["a", "b"]), json!(["a", "a"])),
            (json!(["a", "b"]), json!(["a"])),
            (json!(false), json!(null)),
        ];
        for (cases, verdict) in [(&fair[..], true), (&unfair[..], false)] {
            for (found, expected) in cases {
                assert_eq!(
                    covers(Some(found), expected),
                    verdict,
                    "{found} for {expected}"
                );
            }
        }
    }
}
