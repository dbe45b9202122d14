//! Builds a [`Document`] from what `serde_json::Value` would refuse or silently drop.

use std::fmt;

use serde::de::{Deserialize, Deserializer, Error, MapAccess, SeqAccess, Visitor};
use serde_json::map::Entry;
use serde_json::{Map, Value};
use specguard_runtime::redact::escape_token;

use super::Document;

impl<'de> Deserialize<'de> for Document {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(Builder)
    }
}

struct Builder;

fn scalar<E>(value: impl Into<Value>) -> Result<Document, E> {
    Ok(Document {
        value: value.into(),
        repeated_keys: Vec::new(),
    })
}

impl<'de> Visitor<'de> for Builder {
    type Value = Document;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("a JSON or YAML value")
    }

    fn visit_unit<E: Error>(self) -> Result<Document, E> {
        scalar(())
    }

    fn visit_none<E: Error>(self) -> Result<Document, E> {
        scalar(())
    }

    fn visit_bool<E: Error>(self, value: bool) -> Result<Document, E> {
        scalar(value)
    }

    fn visit_i64<E: Error>(self, value: i64) -> Result<Document, E> {
        scalar(value)
    }

    fn visit_u64<E: Error>(self, value: u64) -> Result<Document, E> {
        scalar(value)
    }

    fn visit_i128<E: Error>(self, value: i128) -> Result<Document, E> {
        scalar(value as f64)
    }

    fn visit_u128<E: Error>(self, value: u128) -> Result<Document, E> {
        scalar(value as f64)
    }

    fn visit_f64<E: Error>(self, value: f64) -> Result<Document, E> {
        scalar(value)
    }

    fn visit_str<E: Error>(self, value: &str) -> Result<Document, E> {
        scalar(value)
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut source: A) -> Result<Document, A::Error> {
        let (mut items, mut repeated_keys) = (Vec::new(), Vec::new());
        while let Some(item) = source.next_element::<Document>()? {
            let below = item.repeated_keys.iter();
            repeated_keys.extend(below.map(|rest| format!("/{}{rest}", items.len())));
            items.push(item.value);
        }
        Ok(Document {
            value: Value::Array(items),
            repeated_keys,
        })
    }

    fn visit_map<A: MapAccess<'de>>(self, mut source: A) -> Result<Document, A::Error> {
        let (mut members, mut repeated_keys) = (Map::new(), Vec::new());
        while let Some((key, member)) = source.next_entry::<String, Document>()? {
            let below = member.repeated_keys.iter();
            repeated_keys.extend(below.map(|rest| format!("/{}{rest}", escape_token(&key))));
            match members.entry(key) {
                Entry::Vacant(slot) => {
                    slot.insert(member.value);
                }
                Entry::Occupied(mut slot) => {
                    repeated_keys.push(format!("/{}", escape_token(slot.key())));
                    slot.insert(member.value);
                }
            }
        }
        Ok(Document {
            value: Value::Object(members),
            repeated_keys,
        })
    }
}
