//! What was seen at one place in a body, leaving aside what lies inside it.

use std::collections::BTreeMap;
use std::fmt;

use serde::{Deserialize, Serialize};

use super::format::Format;
use super::sketch::{Classes, Record, Sketch};
use super::tape::{Token, Value};
use super::{hash, names};

/// How many distinct strings are followed. An enum has fewer.
pub const MAX_WORDS: usize = 16;

/// What a field can be: missing, or of a JSON type.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum State {
    /// The object lacks the field.
    Absent,
    /// `null`
    Null,
    /// `true` or `false`
    Boolean,
    /// Any number, whole or not.
    Number,
    /// A string.
    String,
    /// An array.
    Array,
    /// An object.
    Object,
}

impl State {
    /// Whether there is a value, and so something to say of its type.
    pub fn is_type(self) -> bool {
        self > Self::Null
    }
}

impl fmt::Display for State {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&format!("{self:?}").to_lowercase())
    }
}

/// Sixteen bits of a string's hash: enough to tell a few values apart, too few to give one away.
pub type Digest = u16;

pub fn digest(text: &str) -> Digest {
    hash::text(text) as Digest
}

/// The records seen at one place, by class. An echo makes a class of values known, and adds no
/// record to it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Tally {
    /// How many values there were, repeats included.
    pub values: u64,
    pub states: Classes<State>,
    /// The records in which the value was our own.
    pub echoed: Sketch,
    pub formats: Classes<Format>,
    pub words: Classes<Digest>,
    /// The words of a field whose name says that they are categories.
    pub spellings: BTreeMap<Digest, String>,
    /// The words of other fields. A finding may show them, and no shapes or baseline keep them.
    #[serde(skip)]
    pub glimpses: BTreeMap<Digest, String>,
    /// Whether some string could not be a member of an enum.
    pub has_free_text: bool,
    /// Numbers other than zero, by the power of two that their size rounds down to.
    pub magnitudes: Classes<i8>,
    pub has_fractions: bool,
    /// Whether some number is no multiple of 100.
    pub has_unround: bool,
}

impl Tally {
    /// Counts the value of the field `name` in `record`.
    #[inline]
    pub fn add(&mut self, token: &Token, name: &str, record: Record) {
        let witness = (!token.is_echo).then_some(record);
        let state = match &token.value {
            Value::Null => State::Null,
            Value::Boolean => State::Boolean,
            Value::Array => State::Array,
            Value::Object { .. } => State::Object,
            Value::Number(number) => {
                self.add_number(*number, witness);
                State::Number
            }
            Value::String(text, format) => {
                if !text.is_empty() {
                    note(&mut self.formats, *format, witness);
                }
                self.add_word(text, token.hash as Digest, name, witness);
                State::String
            }
        };
        self.values += 1;
        self.states.entry(state).insert(record);
        if token.is_echo {
            self.echoed.insert(record);
        }
    }

    fn add_number(&mut self, number: f64, witness: Option<Record>) {
        if number == 0.0 {
            return;
        }
        let exponent = (number.abs().to_bits() >> 52) as i32 - 1023;
        note(
            &mut self.magnitudes,
            exponent.clamp(-100, 100) as i8,
            witness,
        );
        self.has_fractions |= number as i64 as f64 != number && exponent < 53;
        self.has_unround = self.has_unround || number % 100.0 != 0.0;
    }

    fn add_word(&mut self, text: &str, digest: Digest, name: &str, witness: Option<Record>) {
        self.has_free_text = self.has_free_text || !names::is_word(text);
        let is_full = self.words.keys().len() == MAX_WORDS;
        if is_full && self.words.keys().next_back() < Some(digest) {
            return;
        }
        let is_new = !self.words.contains(digest);
        note(&mut self.words, digest, witness);
        if is_new {
            if names::is_word(text) && names::is_category(name) {
                self.spellings.insert(digest, text.to_owned());
            } else if names::is_word(text) && !name.is_empty() && names::may_be_enum(name) {
                self.glimpses.insert(digest, text.to_owned());
            }
            self.limit_words();
        }
    }

    fn limit_words(&mut self) {
        self.words.truncate(MAX_WORDS);
        for words in [&mut self.spellings, &mut self.glimpses] {
            words.retain(|&digest, _| self.words.contains(digest));
        }
    }

    pub fn merge(&mut self, other: &Self) {
        self.values += other.values;
        self.states.merge(&other.states);
        self.echoed.merge(&other.echoed);
        self.formats.merge(&other.formats);
        self.words.merge(&other.words);
        self.spellings.extend(other.spellings.clone());
        self.glimpses.extend(other.glimpses.clone());
        self.limit_words();
        self.has_free_text |= other.has_free_text;
        self.magnitudes.merge(&other.magnitudes);
        self.has_fractions |= other.has_fractions;
        self.has_unround |= other.has_unround;
    }

    /// A word as it is spelt, or `#` and its digest.
    pub fn label(&self, digest: Digest) -> String {
        (self.spellings.get(&digest).cloned()).unwrap_or_else(|| format!("#{digest:04x}"))
    }

    /// A word as a finding shows it.
    pub fn shown(&self, digest: Digest) -> String {
        (self.glimpses.get(&digest).cloned()).unwrap_or_else(|| self.label(digest))
    }

    /// The powers of two between which the sizes of the numbers lie.
    pub fn extent(&self) -> Option<(f64, f64)> {
        let (low, high) = (
            self.magnitudes.keys().next()?,
            self.magnitudes.keys().next_back()?,
        );
        Some((magnitude(low), 2.0 * magnitude(high)))
    }
}

/// The digest that a [label](Tally::label) stands for.
pub fn digest_of_label(label: &str) -> Digest {
    let hex = label.strip_prefix('#').filter(|hex| hex.len() == 4);
    (hex.and_then(|hex| Digest::from_str_radix(hex, 16).ok())).unwrap_or_else(|| digest(label))
}

/// The smallest number in a class of [`Tally::magnitudes`].
pub fn magnitude(class: i8) -> f64 {
    2_f64.powi(class.into())
}

#[inline]
fn note<K: Copy + Ord>(classes: &mut Classes<K>, class: K, witness: Option<Record>) {
    let records = classes.entry(class);
    if let Some(record) = witness {
        records.insert(record);
    }
}
