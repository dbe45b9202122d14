//! The statements of a function, in the runtime's words.

use std::fmt::Write;

use serde_json::Value;
use specguard_runtime::contract::Source;

use super::chain::{Call, Chain, Expression};
use super::text::{comments, json_block, short_json, string};
use crate::plan::{Action, Argument, Need, Script, Start, Statuses, Step, Tenure};

/// Every function's statements are two levels deep.
const INDENT: usize = 8;

/// What kind of function a script is.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Scope {
    /// Its last step is its value.
    Request,
    Test,
    /// Its last step is its value, and the other setups are its neighbours.
    Setup,
}

pub fn statements(script: &Script, scope: Scope) -> String {
    let mut text: String = script
        .needs
        .iter()
        .map(|found| need(found, scope))
        .collect();
    for (index, found) in script.steps.iter().enumerate() {
        let end = if scope != Scope::Test && index + 1 == script.steps.len() {
            ""
        } else {
            ";"
        };
        text.push_str(&step(found, end));
    }
    text
}

/// The body of a setup, whose name is the literal `label`.
pub fn provided(label: &str, script: &Script) -> String {
    let body = statements(script, Scope::Setup);
    // rustfmt takes the braces off a closure whose one expression fits the line.
    let arguments = format!("{label}, || {}", body.trim());
    if body.lines().count() == 1 && arguments.len() <= 60 {
        return format!("    provide({arguments})\n");
    }
    format!("    provide({label}, || {{\n{body}    }})\n")
}

fn need(need: &Need, scope: Scope) -> String {
    let setup = format!(
        "{}::{}",
        if scope == Scope::Setup {
            "self"
        } else {
            "setup"
        },
        need.setup
    );
    let value = match need.tenure {
        Tenure::Own => format!("{setup}()"),
        Tenure::Shared => format!("shared({setup})"),
        Tenure::Another => format!("another({setup})"),
    };
    let binding = need
        .variable
        .as_ref()
        .map(|variable| format!("let {variable} = "))
        .unwrap_or_default();
    format!(
        "{}{:INDENT$}{binding}{value};\n",
        comments(&need.notes, INDENT),
        ""
    )
}

fn step(step: &Step, end: &str) -> String {
    let binding = step
        .variable
        .as_ref()
        .map(|variable| format!("let {variable} = "))
        .unwrap_or_default();
    let written = |ascii| {
        let mut writer = Writer {
            ascii,
            blocks: String::new(),
            count: 0,
        };
        let chain = Chain {
            root: writer.start(&step.start),
            calls: step
                .actions
                .iter()
                .map(|action| writer.action(action))
                .collect(),
        };
        (writer.blocks, chain)
    };
    // rustfmt counts bytes in some places and columns in others. Where that matters, text is escaped.
    let (blocks, chain) = written(false);
    let by_bytes = chain.lay_out(INDENT, &binding, end, str::len);
    if by_bytes.is_ascii()
        || by_bytes == chain.lay_out(INDENT, &binding, end, |text| text.chars().count())
    {
        return blocks + &by_bytes;
    }
    let (blocks, chain) = written(true);
    blocks + &chain.lay_out(INDENT, &binding, end, str::len)
}

struct Writer {
    ascii: bool,
    /// The `let` statements for JSON that is too long for an argument.
    blocks: String,
    count: usize,
}

fn word(text: impl Into<String>) -> Expression {
    Expression::Word(text.into())
}

fn call(name: &str, arguments: impl IntoIterator<Item = Expression>) -> Call {
    Call {
        name: name.to_owned(),
        arguments: arguments.into_iter().collect(),
    }
}

fn function(name: &str, arguments: impl IntoIterator<Item = Expression>) -> Expression {
    Expression::Call(call(name, arguments))
}

fn method(root: Expression, found: Call) -> Expression {
    Expression::Chain(Box::new(Chain {
        root,
        calls: vec![found],
    }))
}

impl Writer {
    fn text(&self, text: &str) -> Expression {
        word(string(text, self.ascii))
    }

    fn start(&self, start: &Start) -> Expression {
        match start {
            Start::Request => function("request", []),
            Start::Call(operation) => function("call", [self.text(operation)]),
            Start::Valid => function("valid", []),
            Start::Full => function("full", []),
            Start::Variable(name) => word(name),
        }
    }

    fn action(&mut self, action: &Action) -> Call {
        match action {
            Action::Parameter(location, name, value) => {
                call(location.as_str(), [self.text(name), self.argument(value)])
            }
            Action::Without(location, name) => {
                call(&format!("without_{}", location.as_str()), [self.text(name)])
            }
            Action::Json(body) => call("json", [self.json(body, "body")]),
            Action::Set(pointer, value) => call("set", [self.text(pointer), self.argument(value)]),
            Action::Remove(pointer) => call("remove", [self.text(pointer)]),
            Action::Repeat(pointer, count) => {
                call("repeat", [self.text(pointer), word(count.to_string())])
            }
            Action::RawBody(text) => call("raw_body", [self.text(text)]),
            Action::NoCredentials => call("no_credentials", []),
            Action::WrongCredentials => call("wrong_credentials", []),
            Action::Send => call("send", []),
            Action::Created => call("created", []),
            Action::Found(pointer) => call("found", [self.text(pointer)]),
            Action::ReadBack => call("read_back", []),
            Action::SendAgain => call("send_again", []),
            Action::Expect(expected) => call("expect", [statuses(expected)]),
            Action::ExpectAt(pointer, value) => {
                call("expect_at", [self.text(pointer), self.argument(value)])
            }
            Action::ExpectAtMost(list, most) => {
                call("expect_at_most", [self.text(list), word(most.to_string())])
            }
            Action::ExpectListed(list, field, value) => call(
                "expect_listed",
                [self.text(list), self.text(field), self.argument(value)],
            ),
            Action::ExpectStructure(outline) => {
                call("expect_structure", [self.json(outline, "outline")])
            }
            Action::ExpectEach(list, field, value) => call(
                "expect_each",
                [self.text(list), self.text(field), self.argument(value)],
            ),
        }
    }

    /// JSON text, in place if it is short and else in a variable whose name starts with `stem`.
    fn json(&mut self, value: &Value, stem: &str) -> Expression {
        if let Some(short) = short_json(value) {
            return self.text(&short);
        }
        self.count += 1;
        let name = if self.count == 1 {
            stem.to_owned()
        } else {
            format!("{stem}_{}", self.count)
        };
        let _ = writeln!(
            self.blocks,
            "{:INDENT$}let {name} = {};",
            "",
            json_block(value, INDENT)
        );
        word(name)
    }

    fn argument(&mut self, argument: &Argument) -> Expression {
        match argument {
            Argument::Literal(value) | Argument::From(_, Source::Literal(value)) => {
                self.literal(value)
            }
            Argument::Drawn {
                template,
                number,
                unknown,
            } => {
                let drawn = function(
                    if *unknown { "unknown" } else { "fresh" },
                    [self.text(template)],
                );
                if *number {
                    method(drawn, call("number", []))
                } else {
                    drawn
                }
            }
            Argument::Env(name) => function("env", [self.text(name)]),
            Argument::From(variable, Source::Response(pointer)) => {
                method(word(variable), call("get", [self.text(pointer)]))
            }
            Argument::From(variable, Source::Sent(pointer)) => {
                method(word(variable), call("sent", [self.text(pointer)]))
            }
            Argument::From(variable, Source::Parameter(name)) => {
                method(word(variable), call("param", [self.text(name)]))
            }
            Argument::From(variable, Source::Key(name)) => {
                method(word(variable), call("key", [self.text(name)]))
            }
            Argument::From(variable, Source::Location) => {
                method(word(variable), call("location", []))
            }
        }
    }

    fn literal(&mut self, value: &Value) -> Expression {
        let text = value.to_string();
        match value {
            Value::Null => word("NULL"),
            Value::String(text) => self.text(text),
            Value::Bool(_) => word(text),
            Value::Number(_) if text.parse::<i32>().is_ok() => word(text),
            Value::Number(number) if number.is_i64() => word(format!("{text}_i64")),
            Value::Number(number) if number.is_u64() => word(format!("{text}_u64")),
            Value::Number(_) if is_plain_float(&text) => word(text),
            _ => function("raw", [self.json(value, "part")]),
        }
    }
}

/// Whether clippy has nothing to say about the number, as it has about `3.14` and `0.434`.
fn is_plain_float(text: &str) -> bool {
    let digits = text.trim_start_matches('-');
    let is_short = digits
        .split_once('.')
        .is_some_and(|(whole, fraction)| whole.len() < 10 && fraction.len() <= 2);
    is_short && !digits.contains(['e', 'E']) && !matches!(digits, "3.14" | "6.28")
}

fn statuses(statuses: &Statuses) -> Expression {
    word(match statuses {
        Statuses::Listed(listed) if listed.len() == 1 => listed[0].to_string(),
        Statuses::Listed(listed) => format!("{listed:?}"),
        Statuses::Success => "SUCCESS".to_owned(),
        Statuses::Rejected => "REJECTED".to_owned(),
        Statuses::ClientError => "CLIENT_ERROR".to_owned(),
        Statuses::NoCrash => "NO_CRASH".to_owned(),
    })
}
