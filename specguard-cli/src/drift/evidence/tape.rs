//! A JSON body as one flat list of values, each with the hash that identifies it.
//!
//! Every field is counted under its record, whose identity is known only at the closing brace. So
//! a body is read in full first, and a flat list that borrows its text is the cheapest way.

use std::borrow::Cow;
use std::fmt;

use serde::de::{DeserializeSeed, Deserializer, MapAccess, SeqAccess, Visitor};

use super::format::Format;
use super::hash;
use super::names::{self, Role};
use super::sent::Echoes;

/// One value. Those inside it follow it on the tape.
#[derive(Debug)]
pub struct Token<'a> {
    /// Its key, or nothing in an array.
    pub key: Cow<'a, str>,
    pub value: Value<'a>,
    pub hash: u64,
    /// Whether all of it came from our own requests.
    pub is_echo: bool,
    /// How many tokens it takes, itself included.
    length: u32,
}

#[derive(Debug)]
pub enum Value<'a> {
    Null,
    Boolean,
    Number(f64),
    String(Cow<'a, str>, Format),
    Array,
    Object {
        /// Whether it has an id or a name, and so is a record wherever it appears.
        is_entity: bool,
        /// How far after it the field lies that names its variant, or 0.
        tag: u32,
    },
}

/// The tokens of `body`, unless it is not JSON.
pub fn read<'a>(body: &'a [u8], echoes: &Echoes) -> Option<Vec<Token<'a>>> {
    let text = str::from_utf8(body).ok()?.trim_start_matches('\u{feff}');
    let mut tape = Vec::with_capacity(text.len().min(1 << 20) / 16);
    let mut json = serde_json::Deserializer::from_str(text);
    let root = Reader {
        tape: &mut tape,
        echoes,
        key: "".into(),
        name: hash::text(""),
    };
    root.deserialize(&mut json).and_then(|()| json.end()).ok()?;
    Some(tape)
}

/// The values directly inside the first of `tokens`, each with those inside it.
pub fn children<'t, 'a>(tokens: &'t [Token<'a>]) -> impl Iterator<Item = &'t [Token<'a>]> {
    let mut rest = &tokens[1..];
    std::iter::from_fn(move || rest.split_off(..rest.first()?.length as usize))
}

struct Reader<'r, 'a> {
    tape: &'r mut Vec<Token<'a>>,
    echoes: &'r Echoes<'r>,
    key: Cow<'a, str>,
    /// The hash of the nearest key.
    name: u64,
}

impl<'a> Reader<'_, 'a> {
    #[inline]
    fn scalar<E>(self, value: Value<'a>, hash: u64, length: usize) -> Result<(), E> {
        let is_echo = self.echoes.contains(self.name, hash, length);
        self.tape.push(Token {
            key: self.key,
            value,
            hash,
            is_echo,
            length: 1,
        });
        Ok(())
    }

    #[inline]
    fn string<E>(self, text: Cow<'a, str>) -> Result<(), E> {
        let (hash, length, format) = (hash::text(&text), text.len(), Format::of(&text));
        self.scalar(Value::String(text, format), hash, length)
    }

    /// Reserves the place of a container, and returns it.
    fn open(&mut self) -> usize {
        let key = std::mem::take(&mut self.key);
        self.tape.push(Token {
            key,
            value: Value::Array,
            hash: 0,
            is_echo: false,
            length: 1,
        });
        self.tape.len() - 1
    }

    fn close(self, start: usize, value: Value<'a>, hash: u64, is_echo: bool) {
        let length = (self.tape.len() - start) as u32;
        let token = &mut self.tape[start];
        (token.value, token.hash, token.length) = (value, hash, length);
        token.is_echo = is_echo && length > 1;
    }

    fn child(&mut self, key: Cow<'a, str>, name: u64) -> Reader<'_, 'a> {
        Reader {
            tape: self.tape,
            echoes: self.echoes,
            key,
            name,
        }
    }
}

impl<'a> DeserializeSeed<'a> for Reader<'_, 'a> {
    type Value = ();

    fn deserialize<D: Deserializer<'a>>(self, json: D) -> Result<(), D::Error> {
        json.deserialize_any(self)
    }
}

impl<'a> Visitor<'a> for Reader<'_, 'a> {
    type Value = ();

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("JSON")
    }

    fn visit_unit<E>(self) -> Result<(), E> {
        self.scalar(Value::Null, 2, 0)
    }

    fn visit_bool<E>(self, flag: bool) -> Result<(), E> {
        self.scalar(Value::Boolean, flag.into(), 0)
    }

    fn visit_i64<E: serde::de::Error>(self, number: i64) -> Result<(), E> {
        self.visit_f64(number as f64)
    }

    fn visit_u64<E: serde::de::Error>(self, number: u64) -> Result<(), E> {
        self.visit_f64(number as f64)
    }

    fn visit_f64<E>(self, number: f64) -> Result<(), E> {
        self.scalar(Value::Number(number), hash::number(number), 0)
    }

    fn visit_borrowed_str<E>(self, text: &'a str) -> Result<(), E> {
        self.string(text.into())
    }

    fn visit_str<E>(self, text: &str) -> Result<(), E> {
        self.string(text.to_owned().into())
    }

    fn visit_seq<A: SeqAccess<'a>>(mut self, mut items: A) -> Result<(), A::Error> {
        let (start, name) = (self.open(), self.name);
        let (mut content, mut is_echo, mut next) = (0_u64, true, start + 1);
        while items
            .next_element_seed(self.child("".into(), name))?
            .is_some()
        {
            let item = &self.tape[next];
            is_echo &= item.is_echo;
            content = content.wrapping_add(item.hash);
            next = self.tape.len();
        }
        self.close(start, Value::Array, hash::mix(content, 3), is_echo);
        Ok(())
    }

    fn visit_map<A: MapAccess<'a>>(mut self, mut fields: A) -> Result<(), A::Error> {
        let start = self.open();
        let (mut content, mut id, mut tag) = (0_u64, None, 0);
        let (mut is_echo, mut is_entity) = (true, false);
        while let Some(Key(key)) = fields.next_key()? {
            let (position, name, role) = (self.tape.len(), hash::text(&key), names::role(&key));
            fields.next_value_seed(self.child(key, name))?;
            let field = &self.tape[position];
            is_echo &= field.is_echo;
            // Our own edits and the time of the fetch do not make another record.
            let mut tells_apart = !field.is_echo;
            match (&field.value, role) {
                (Value::String(..) | Value::Number(_), Role::Id) => {
                    (id, is_entity) = (id.or(Some(field.hash)), true)
                }
                (Value::String(..), Role::NaturalKey) => (tells_apart, is_entity) = (true, true),
                (Value::String(..), Role::Tag) if tag == 0 => tag = (position - start) as u32,
                (Value::String(_, format), _) if format.is_moment() => tells_apart = false,
                _ => {}
            }
            if tells_apart {
                content = content.wrapping_add(hash::mix(name, field.hash));
            }
        }
        self.close(
            start,
            Value::Object { is_entity, tag },
            id.unwrap_or(content),
            is_echo,
        );
        Ok(())
    }
}

#[derive(serde::Deserialize)]
struct Key<'a>(#[serde(borrow)] Cow<'a, str>);
