//! The values that go into requests and checks.

use std::collections::BTreeMap;

use serde_json::Value;
use serde_json::value::RawValue;

use super::problem::Problem;
use super::session::Session;
use super::test;
use crate::redact::{SHORTEST_DISTINCTIVE, is_secret_name};
use crate::template;

/// A draw with this many bits is taken never to meet anybody's data.
const RANDOM_BITS: f64 = 40.0;

/// A value for a parameter, a body or a check. Strings, booleans, numbers and
/// [`serde_json::Value`] convert into it.
#[derive(Clone, Debug)]
pub struct Input {
    pub(super) node: Node,
    pub(super) origin: Origin,
}

/// JSON's `null`.
pub const NULL: Input = Input::given(Node::Value(Value::Null));

/// Whose record a value names.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Origin {
    /// Possibly somebody else's.
    #[default]
    Other,
    /// The suite's, but the API cannot delete it.
    Lasting,
    /// The suite's, until it cleans up.
    Passing,
}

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

/// Any JSON text, such as an object or a number beyond 64 bits.
#[track_caller]
pub fn raw(json: &str) -> Input {
    match serde_json::from_str(json).and_then(Node::parse) {
        Ok(node) => Input::given(node),
        Err(error) => test::require(Err(Problem::configuration(format!(
            "this is not JSON: {error}"
        ))
        .help("to send malformed JSON on purpose, use `.raw_body(text)`"))),
    }
}

/// The text of an environment variable. Failures show `$VARIABLE` in its place.
pub fn env(variable: &str) -> Input {
    Input::given(Node::Variable {
        name: variable.to_owned(),
        number: false,
    })
}

/// A text that is drawn anew for each request from a [`template`](crate::template), such as
/// `"pet-{unique}"` or `"[A-Z]{3}"`.
pub fn fresh(template: &str) -> Input {
    drawn(template, false)
}

/// Like [`fresh`], for an id that should name nothing. A write first confirms that.
pub fn unknown(template: &str) -> Input {
    drawn(template, true)
}

fn drawn(template: &str, unknown: bool) -> Input {
    Input::given(Node::Drawn {
        template: template.to_owned(),
        number: false,
        unknown,
    })
}

impl Input {
    const fn given(node: Node) -> Self {
        let origin = Origin::Other;
        Self { node, origin }
    }

    /// The same digits as a JSON number, not as a string.
    #[must_use]
    pub fn number(mut self) -> Self {
        match &mut self.node {
            Node::Variable { number, .. } | Node::Drawn { number, .. } => *number = true,
            Node::Word(text) | Node::Value(Value::String(text)) => self.node = Node::number(text),
            _ => {}
        }
        self
    }

    /// The value as JSON. A [`fresh`] one is drawn now, so this is the way to use one twice.
    #[track_caller]
    pub fn json(&self) -> Value {
        test::require(Drawing::new(test::session()).draw(&self.node))
    }

    /// The value as it would stand in a URL, before escaping.
    #[track_caller]
    pub fn text(&self) -> String {
        text(&self.json())
    }
}

/// A value without the quotes of a string. `null` is empty.
pub fn text(value: &Value) -> String {
    match value {
        Value::String(text) => text.clone(),
        Value::Null => String::new(),
        other => other.to_string(),
    }
}

macro_rules! inputs_from {
    ($($source:ty),*) => {$(
        impl From<$source> for Input {
            fn from(value: $source) -> Self {
                Self::given(Node::from(Value::from(value)))
            }
        }
    )*};
}
inputs_from!(&str, String, bool, i32, i64, u32, u64, usize, f64, Value);

impl From<&String> for Input {
    fn from(text: &String) -> Self {
        text.as_str().into()
    }
}

impl From<&Value> for Input {
    fn from(value: &Value) -> Self {
        value.clone().into()
    }
}

impl From<&Input> for Input {
    fn from(input: &Input) -> Self {
        input.clone()
    }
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
    fn parse(json: &RawValue) -> serde_json::Result<Self> {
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
    fn number(text: &str) -> Self {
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
        crate::redact::tokens(pointer).fold(self, |parent, token| parent.child(token))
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
        crate::redact::tokens(pointer).try_fold(self, |parent, token| match parent {
            Self::Object(fields) => fields.get_mut(&token),
            Self::Array(items) => items.get_mut(token.parse::<usize>().ok()?),
            _ => None,
        })
    }

    pub fn remove(&mut self, pointer: &str) -> Option<Self> {
        let (parent, last) = pointer.split_at(pointer.rfind('/')?);
        let token = crate::redact::tokens(last).next()?;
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

/// Gives the leaves of one request their values, and remembers what was drawn.
pub struct Drawing<'a> {
    session: &'a Session,
    /// Everything drawn so far as JSON text, in which long numbers are exact.
    pub json: String,
    /// The draws that cannot be anybody else's.
    pub random: Vec<String>,
    /// Whether some draw could meet existing data, so that another might not.
    pub may_collide: bool,
}

impl<'a> Drawing<'a> {
    pub fn new(session: &'a Session) -> Self {
        Self {
            session,
            json: String::new(),
            random: Vec::new(),
            may_collide: false,
        }
    }

    pub fn draw(&mut self, node: &Node) -> Result<Value, Problem> {
        match node {
            Node::Value(value) => Ok(self.write(value.clone())),
            Node::Word(text) => Ok(self.write(text.as_str().into())),
            Node::Digits(digits) => {
                self.json += digits;
                Ok(digits.as_str().into())
            }
            Node::Array(items) => {
                self.json.push('[');
                let mut values = Vec::with_capacity(items.len());
                for item in items {
                    self.json += if values.is_empty() { "" } else { "," };
                    values.push(self.draw(item)?);
                }
                self.json.push(']');
                Ok(values.into())
            }
            Node::Object(fields) => {
                self.json.push('{');
                let mut values = serde_json::Map::new();
                for (name, field) in fields {
                    self.json += if values.is_empty() { "" } else { "," };
                    self.write(name.as_str().into());
                    self.json.push(':');
                    values.insert(name.clone(), self.draw(field)?);
                }
                self.json.push('}');
                Ok(values.into())
            }
            Node::Variable { name, number } => {
                let text = self.session.config.get(name).ok_or_else(|| {
                    Problem::configuration(format!("the variable {name} is not set"))
                        .help(format!("set it, or pass `--env {name}=…`"))
                })?;
                if text.len() >= SHORTEST_DISTINCTIVE || is_secret_name(name) {
                    self.session.keep_secret(name, text);
                }
                self.scalar(text.to_owned(), *number)
            }
            Node::Drawn {
                template, number, ..
            } => {
                let value = self.scalar(template::draw_marked(template), *number)?;
                match template::bits(template) {
                    RANDOM_BITS.. => self.random.push(text(&value)),
                    bits => self.may_collide |= bits > 0.0,
                }
                Ok(value)
            }
        }
    }

    fn scalar(&mut self, text: String, is_number: bool) -> Result<Value, Problem> {
        if is_number {
            return self.draw(&Node::number(&text));
        }
        Ok(self.write(text.into()))
    }

    fn write(&mut self, scalar: Value) -> Value {
        self.json += &scalar.to_string();
        scalar
    }
}
