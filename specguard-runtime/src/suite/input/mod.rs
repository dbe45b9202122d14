//! The values that go into requests and checks.

mod drawing;
mod node;

use serde_json::Value;

pub use drawing::Drawing;
pub use node::Node;

use super::problem::Problem;
use super::test;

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
