//! A planned suite: its files, modules, tests and setups.

use serde_json::Value;

use super::script::{Note, Script};
use super::summary::Summary;

/// Everything that [`render`](crate::render::render) writes.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Plan {
    /// The test files, one a tag.
    pub groups: Vec<Group>,
    /// The setups that the tests need, by name.
    pub setups: Vec<Setup>,
    /// The lines of the contract, each a key and its value.
    pub contract: Vec<(String, Value)>,
    pub(super) summary: Summary,
}

impl Plan {
    /// What the plan covers, guesses and leaves out.
    pub fn summary(&self) -> Summary {
        self.summary.clone()
    }
}

/// The tests of one tag.
#[derive(Clone, Debug, PartialEq)]
pub struct Group {
    /// The name of its module and file.
    pub name: String,
    /// Its operations.
    pub endpoints: Vec<Endpoint>,
}

/// The tests of one operation.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Endpoint {
    /// The name of its module.
    pub name: String,
    /// The key of the operation.
    pub operation: String,
    /// Its summary, and the guesses that all its tests share.
    pub notes: Vec<Note>,
    /// Builds the valid request.
    pub valid: Option<Script>,
    /// Builds the request with every field.
    pub full: Option<Script>,
    /// The tests.
    pub cases: Vec<Case>,
    /// How many more tests the budget had no room for.
    pub left_out: usize,
}

/// One test.
#[derive(Clone, Debug, PartialEq)]
pub struct Case {
    /// What it is for.
    pub kind: Kind,
    /// The name of its function.
    pub name: String,
    /// The guesses that it rests on.
    pub notes: Vec<Note>,
    /// Why it does not run.
    pub ignore: Option<String>,
    /// What it does.
    pub script: Script,
}

impl Case {
    /// The name that `cargo test` knows it by.
    pub fn path(&self, group: &str, endpoint: &str) -> String {
        format!("{group}::{endpoint}::{}::{}", self.kind.as_str(), self.name)
    }
}

/// What a test is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Kind {
    /// Valid input is accepted.
    Happy,
    /// A second request shows what the first one did.
    Lifecycle,
    /// Credentials are demanded.
    Auth,
    /// Invalid input is refused.
    Validation,
    /// A bound is where the description says.
    Boundary,
    /// Ordinary input gives no 5xx.
    Robustness,
    /// A language model proposed it.
    LlmExtra,
    /// It replays recorded traffic.
    Recorded,
}

impl Kind {
    /// Every kind.
    pub const ALL: [Self; 8] = [
        Self::Happy,
        Self::Lifecycle,
        Self::Auth,
        Self::Validation,
        Self::Boundary,
        Self::Robustness,
        Self::LlmExtra,
        Self::Recorded,
    ];

    /// The attribute that marks it, which is also a segment of the test's path.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Happy => "happy",
            Self::Lifecycle => "lifecycle",
            Self::Auth => "auth",
            Self::Validation => "validation",
            Self::Boundary => "boundary",
            Self::Robustness => "robustness",
            Self::LlmExtra => "llm_extra",
            Self::Recorded => "recorded",
        }
    }
}

/// A function that creates or finds a resource.
#[derive(Clone, Debug, PartialEq)]
pub struct Setup {
    /// Its name.
    pub name: String,
    /// The key of the operation that it calls.
    pub operation: String,
    /// What it is for, and the guesses that it rests on.
    pub notes: Vec<Note>,
    /// What it does.
    pub script: Script,
}
