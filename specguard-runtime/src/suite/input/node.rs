//! A body while it is edited.

use std::collections::BTreeMap;

use serde_json::Value;
use serde_json::value::RawValue;

use super::NULL;
use crate::redact::tokens;

/// JSON with leaves that get their value when a request is sent.
#[derive(Clone, Debug)]
pub enum Node {
    /// A scalar.
    Value(Value),
    /// Text from a URL or a header, which may stand for a number.
    Word(String),
    /// A number that a `Value` would round.
    Digits(String),
    Array(Vec<Node>),
    Object(BTreeMap<String, Node>),
    Variable {
        name: String,
        number: bool,
    },
    Drawn {
        template: String,
        number: bool,
        unknown: bool,
    },
}

impl From<Value> for Node {
    fn from(value: Value) -> Self {
        match value {
            Value::Array(items) => Self::Array(items.into_iter().map(Self::from).collect()),
            Value::Object(fields) => Self::Object(
                fields
                    .into_iter()
                    .map(|(name, field)| (name, field.into()))
                    .collect(),
            ),
            scalar => Self::Value(scalar),
        }
    }
}

impl Node {
    pub fn parse(json: &RawValue) -> serde_json::Result<Self> {
        let text = json.get();
        Ok(match text.as_bytes()[0] {
            b'[' => {
                let items: Vec<&RawValue> = serde_json::from_str(text)?;
                Self::Array(
                    items
                        .into_iter()
                        .map(Self::parse)
                        .collect::<Result<_, _>>()?,
                )
            }
            b'{' => {
                let fields: BTreeMap<String, &RawValue> = serde_json::from_str(text)?;
                let parse = |(name, field)| Self::parse(field).map(|node| (name, node));
                Self::Object(fields.into_iter().map(parse).collect::<Result<_, _>>()?)
            }
            b'-' | b'0'..=b'9' => Self::number(text),
            _ => Self::Value(serde_json::from_str(text)?),
        })
    }

    /// `text` as a number if it is one, else as a string.
    pub fn number(text: &str) -> Self {
        let zeros = text.bytes().take_while(|digit| *digit == b'0').count();
        let has_padding = text[zeros..].starts_with(|c: char| c.is_ascii_digit());
        let digits = &text[if has_padding {
            zeros
        } else {
            zeros.saturating_sub(1)
        }..];
        let is_number =
            || digits.parse::<f64>().is_ok() && serde_json::from_str::<&RawValue>(digits).is_ok();
        match digits.parse::<serde_json::Number>() {
            Ok(number) if !number.is_f64() || digits.contains(['.', 'e', 'E']) => {
                Self::Value(number.into())
            }
            _ if is_number() => Self::Digits(digits.to_owned()),
            _ => Self::Value(text.into()),
        }
    }

    /// The node at `pointer`, made along with its parents if need be.
    pub fn entry(&mut self, pointer: &str) -> &mut Self {
        tokens(pointer).fold(self, |parent, token| parent.child(token))
    }

    fn child(&mut self, token: String) -> &mut Self {
        let index = match (&*self, token.as_str()) {
            (Self::Object(_), _) => None,
            (Self::Array(items), "-") => Some(items.len()),
            (Self::Array(_), _) => token.parse::<u16>().ok().map(usize::from),
            (_, "0" | "-") => Some(0),
            _ => None,
        };
        match (&*self, index) {
            (Self::Array(_), Some(_)) | (Self::Object(_), None) => {}
            (_, Some(_)) => *self = Self::Array(Vec::new()),
            (_, None) => *self = Self::Object(BTreeMap::new()),
        }
        match (self, index) {
            (Self::Array(items), Some(index)) => {
                items.resize(items.len().max(index + 1), NULL.node);
                &mut items[index]
            }
            (Self::Object(fields), _) => fields.entry(token).or_insert(NULL.node),
            _ => unreachable!("it was made a container above"),
        }
    }

    /// The node at `pointer`, if it is there.
    pub fn find(&mut self, pointer: &str) -> Option<&mut Self> {
        tokens(pointer).try_fold(self, |parent, token| match parent {
            Self::Object(fields) => fields.get_mut(&token),
            Self::Array(items) => items.get_mut(token.parse::<usize>().ok()?),
            _ => None,
        })
    }

    pub fn remove(&mut self, pointer: &str) -> Option<Self> {
        let (parent, last) = pointer.split_at(pointer.rfind('/')?);
        let token = tokens(last).next()?;
        match self.find(parent)? {
            Self::Object(fields) => fields.remove(&token),
            Self::Array(items) => {
                let index = token.parse().ok().filter(|index| *index < items.len())?;
                Some(items.remove(index))
            }
            _ => None,
        }
    }
}
