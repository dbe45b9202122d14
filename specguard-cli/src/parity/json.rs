//! JSON that keeps integers exact. `serde_json::Value` rounds those beyond 64 bits, which would
//! make two long ids equal.

use std::collections::BTreeMap;
use std::fmt;

use serde_json::Value;
use serde_json::value::RawValue;
use specguard_runtime::redact::unescape_token;

/// Deeper documents are compared as text.
const MAX_DEPTH: usize = 127;

/// It displays as canonical JSON: compact, with keys in order.
#[derive(Clone, Debug, PartialEq)]
pub(super) enum Json {
    Null,
    Boolean(bool),
    /// The digits.
    Integer(String),
    Float(f64),
    String(String),
    Array(Vec<Json>),
    Object(BTreeMap<String, Json>),
}

impl Json {
    pub fn parse(text: &str) -> Option<Self> {
        Self::from_raw(serde_json::from_str(text).ok()?, MAX_DEPTH)
    }

    fn from_raw(raw: &RawValue, depth: usize) -> Option<Self> {
        let text = raw.get();
        let child = |raw| Self::from_raw(raw, depth.checked_sub(1)?);
        Some(match text.bytes().next()? {
            b'n' => Self::Null,
            b't' | b'f' => Self::Boolean(text == "true"),
            b'"' => Self::String(serde_json::from_str(text).ok()?),
            b'[' => {
                let items: Vec<&RawValue> = serde_json::from_str(text).ok()?;
                Self::Array(items.into_iter().map(child).collect::<Option<_>>()?)
            }
            b'{' => {
                let fields: BTreeMap<String, &RawValue> = serde_json::from_str(text).ok()?;
                let fields = fields.into_iter();
                let fields = fields.map(|(name, raw)| Some((name, child(raw)?)));
                Self::Object(fields.collect::<Option<_>>()?)
            }
            _ if text.contains(['.', 'e', 'E']) => Self::Float(text.parse().ok()?),
            _ => Self::Integer(text.to_owned()),
        })
    }

    pub fn type_name(&self) -> &'static str {
        match self {
            Self::Null => "null",
            Self::Boolean(_) => "boolean",
            Self::Integer(_) | Self::Float(_) => "number",
            Self::String(_) => "string",
            Self::Array(_) => "array",
            Self::Object(_) => "object",
        }
    }

    /// The text of a string, or the digits of an integer: what an id can be.
    pub fn as_id(&self) -> Option<&str> {
        match self {
            Self::String(text) | Self::Integer(text) => Some(text),
            _ => None,
        }
    }

    /// The value of the field `key`, or at the pointer `key`.
    pub fn find(&self, key: &str) -> Option<&Self> {
        let Some(pointer) = key.strip_prefix('/') else {
            return self.child(key);
        };
        pointer
            .split('/')
            .try_fold(self, |value, token| value.child(&unescape_token(token)))
    }

    fn child(&self, token: &str) -> Option<&Self> {
        match self {
            Self::Object(fields) => fields.get(token),
            Self::Array(items) => items.get(token.parse::<usize>().ok()?),
            _ => None,
        }
    }

    /// An integer beyond 64 bits becomes a string of its digits.
    pub fn to_value(&self) -> Value {
        match self {
            Self::Null => Value::Null,
            Self::Boolean(flag) => (*flag).into(),
            Self::Integer(digits) => (digits.parse::<i64>().map(Value::from))
                .or_else(|_| digits.parse::<u64>().map(Value::from))
                .unwrap_or_else(|_| digits.as_str().into()),
            Self::Float(number) => (*number).into(),
            Self::String(text) => text.as_str().into(),
            Self::Array(items) => items.iter().map(Self::to_value).collect(),
            Self::Object(fields) => (fields.iter())
                .map(|(name, field)| (name.as_str(), field.to_value()))
                .collect(),
        }
    }
}

impl fmt::Display for Json {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.to_value().fmt(formatter)
    }
}
