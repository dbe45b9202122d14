//! The values that our own requests carried. A response that repeats one proves nothing.

use serde_json::Value;
use specguard_runtime::exchange::{HttpRequest, is_read, media_type};

use super::hash;

/// One mebibyte. A full filter takes more values for echoes, which only makes evidence thinner.
const BITS: u64 = 1 << 23;
/// A string this long is an echo under any name.
const DISTINCTIVE: usize = 12;

/// What the API may have stored from our writes, as a Bloom filter.
#[derive(Debug, Default)]
pub struct Sent {
    bits: Vec<u64>,
}

/// The values that one response may echo.
#[derive(Debug)]
pub struct Echoes<'a> {
    stored: &'a Sent,
    /// A read's query selects records, and is not stored.
    query: Vec<u64>,
}

impl Sent {
    pub fn add(&mut self, request: &HttpRequest) {
        if is_read(request.method.as_str()) {
            return;
        }
        let is_form = media_type(&request.headers).is_some_and(|name| name.ends_with("urlencoded"));
        let form = if is_form { &request.body[..] } else { &[] };
        pairs(query(request))
            .chain(pairs(form))
            .for_each(|pair| self.insert(pair));
        if let Ok(body) = serde_json::from_slice(&request.body) {
            self.add_json("", &body);
        }
    }

    fn add_json(&mut self, name: &str, value: &Value) {
        let hash = match value {
            Value::Null => return,
            Value::Array(items) => return items.iter().for_each(|item| self.add_json(name, item)),
            Value::Object(fields) => {
                return fields
                    .iter()
                    .for_each(|(name, value)| self.add_json(name, value));
            }
            Value::Bool(flag) => u64::from(*flag),
            Value::Number(number) => hash::number(number.as_f64().unwrap_or_default()),
            Value::String(text) => hash::text(text),
        };
        self.insert(hash::mix(hash::text(name), hash));
        if value.as_str().is_some_and(|text| text.len() >= DISTINCTIVE) {
            self.insert(hash);
        }
    }

    fn insert(&mut self, hash: u64) {
        self.bits.resize((BITS / 64) as usize, 0);
        for (word, bit) in probes(hash) {
            self.bits[word] |= bit;
        }
    }

    fn contains(&self, hash: u64) -> bool {
        !self.bits.is_empty() && probes(hash).all(|(word, bit)| self.bits[word] & bit != 0)
    }

    /// Whether some write sent `text` as the field `name`.
    pub fn has(&self, name: &str, text: &str) -> bool {
        self.contains(hash::mix(hash::text(name), hash::text(text)))
    }

    pub fn echoes(&self, request: &HttpRequest) -> Echoes<'_> {
        Echoes {
            stored: self,
            query: pairs(query(request)).collect(),
        }
    }
}

impl Echoes<'_> {
    /// `name` and `value` are hashes, and `length` is that of a string.
    #[inline]
    pub fn contains(&self, name: u64, value: u64, length: usize) -> bool {
        let pair = hash::mix(name, value);
        self.query.contains(&pair)
            || self.stored.contains(pair)
            || (length >= DISTINCTIVE && self.stored.contains(value))
    }
}

fn probes(hash: u64) -> impl Iterator<Item = (usize, u64)> {
    let positions = [0, 20, 40]
        .into_iter()
        .map(move |shift| (hash >> shift) % BITS);
    positions.map(|position| ((position / 64) as usize, 1 << (position % 64)))
}

fn query(request: &HttpRequest) -> &[u8] {
    request
        .url
        .split_once('?')
        .map_or(&[], |(_, query)| query.as_bytes())
}

/// The hash of each pair of a query or a form, whose values may stand for numbers and booleans.
fn pairs(encoded: &[u8]) -> impl Iterator<Item = u64> {
    url::form_urlencoded::parse(encoded).flat_map(|(name, value)| {
        let typed =
            (value.parse().ok().map(hash::number)).or(value.parse::<bool>().ok().map(u64::from));
        let name = hash::text(&name);
        [Some(hash::text(&value)), typed]
            .into_iter()
            .flatten()
            .map(move |value| hash::mix(name, value))
    })
}
