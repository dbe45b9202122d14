//! What a test or a setup does, in the terms of the runtime and before it is Rust.

use serde_json::Value;
use specguard_runtime::contract::{Location, Source};

/// The body of one function.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Script {
    /// The resources that it asks for first, in this order.
    pub needs: Vec<Need>,
    /// What it does with them.
    pub steps: Vec<Step>,
}

/// A resource that a script gets from a setup.
#[derive(Clone, Debug, PartialEq)]
pub struct Need {
    /// The name of the setup.
    pub setup: String,
    /// Whose it is.
    pub tenure: Tenure,
    /// The variable that holds it, unless it only has to exist.
    pub variable: Option<String>,
    /// Why it is needed, a line for each link.
    pub notes: Vec<Note>,
}

/// Who else may hold a resource.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Tenure {
    /// Nobody: the test writes to it.
    Own,
    /// Any test of the process.
    Shared,
    /// Nobody, and it is a second one beside the test's first.
    Another,
}

/// A comment.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Note {
    /// Whether it marks a guess, as `REVIEW:`.
    pub review: bool,
    /// The words, which may come from the description.
    pub text: String,
}

impl Note {
    /// A comment that marks a guess.
    pub fn review(text: impl Into<String>) -> Self {
        Self {
            review: true,
            text: text.into(),
        }
    }

    /// Any other comment.
    pub fn plain(text: impl Into<String>) -> Self {
        Self {
            review: false,
            text: text.into(),
        }
    }
}

/// One chain of calls.
#[derive(Clone, Debug, PartialEq)]
pub struct Step {
    /// The variable that keeps the result.
    pub variable: Option<String>,
    /// What the chain starts from.
    pub start: Start,
    /// The calls.
    pub actions: Vec<Action>,
}

impl Step {
    /// A step whose result is not kept.
    pub fn new(start: Start, actions: Vec<Action>) -> Self {
        Self {
            variable: None,
            start,
            actions,
        }
    }

    /// The same step, with its result kept in `variable`.
    pub fn kept_as(self, variable: &str) -> Self {
        Self {
            variable: Some(variable.to_owned()),
            ..self
        }
    }
}

/// What a chain starts from.
#[derive(Clone, Debug, PartialEq)]
pub enum Start {
    /// An empty request for the module's operation.
    Request,
    /// An empty request for the operation with this key.
    Call(String),
    /// The module's valid request.
    Valid,
    /// The module's request with every field.
    Full,
    /// What an earlier step kept.
    Variable(String),
}

/// One call on a request or a reply. Pointers are JSON Pointers.
#[derive(Clone, Debug, PartialEq)]
pub enum Action {
    /// Sets a parameter.
    Parameter(Location, String, Argument),
    /// Leaves a parameter out.
    Without(Location, String),
    /// Sets the body.
    Json(Value),
    /// Sets part of the body.
    Set(String, Argument),
    /// Leaves part of the body out.
    Remove(String),
    /// Makes an array of the body so many copies of its first item.
    Repeat(String, u64),
    /// Sends this text as the body.
    RawBody(String),
    /// Sends no credentials.
    NoCredentials,
    /// Sends wrong ones.
    WrongCredentials,
    /// Sends the request.
    Send,
    /// Sends it as a setup that creates.
    Created,
    /// Sends it as a setup that looks up the record at this pointer.
    Found(String),
    /// Reads the record that the reply is about.
    ReadBack,
    /// Sends the same bytes again.
    SendAgain,
    /// Checks the status.
    Expect(Statuses),
    /// Checks one value of the body.
    ExpectAt(String, Argument),
    /// Checks the length of a list.
    ExpectAtMost(String, u64),
    /// Checks that some item of a list has this value in this field.
    ExpectListed(String, String, Argument),
    /// Checks that no item of a list has another value in this field.
    ExpectEach(String, String, Argument),
    /// Checks the names and types of the body against this outline.
    ExpectStructure(Value),
}

/// A value in a request or a check.
#[derive(Clone, Debug, PartialEq)]
pub enum Argument {
    /// This value.
    Literal(Value),
    /// A value drawn from a template when the request is sent.
    Drawn {
        /// The template.
        template: String,
        /// Whether the digits are sent as a number.
        number: bool,
        /// Whether it is an id that should name nothing.
        unknown: bool,
    },
    /// The value of an environment variable.
    Env(String),
    /// A part of what this variable holds.
    From(String, Source),
}

/// The statuses that a test admits.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Statuses {
    /// Just these.
    Listed(Vec<u16>),
    /// Any 2xx.
    Success,
    /// Any 4xx that is about the input.
    Rejected,
    /// Any 4xx.
    ClientError,
    /// Anything but a 5xx.
    NoCrash,
}
