//! Turns inputs into the values of one request.

use serde_json::Value;

use super::{Node, text};
use crate::redact::{SHORTEST_DISTINCTIVE, is_secret_name};
use crate::suite::problem::Problem;
use crate::suite::session::Session;
use crate::template;

/// A draw with this many bits is taken never to meet anybody's data.
const RANDOM_BITS: f64 = 40.0;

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
