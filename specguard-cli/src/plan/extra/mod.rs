//! What a language model proposed: plain data, which becomes a test only if it passes every check.

mod inspect;
mod script;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::Value;

pub use inspect::repairs;
pub use script::Vetting;
pub(super) use script::{cases, warnings};

use crate::report::stored::Stored;

/// The file in which a suite keeps its [`Proposals`].
pub const PROPOSALS_FILE: &str = "proposals.json";

/// The accepted proposals of a suite. They are kept so that no question is asked twice, and so
/// that an update needs no model. People may edit them, so each plan checks them again.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Proposals {
    /// Those from the prose of each operation.
    pub operations: BTreeMap<String, Answer>,
    /// Those from the requirements.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub requirements: Option<Answer>,
}

impl Stored for Proposals {
    const NAME: &str = "file of proposals";
    const VERSION: u32 = 1;
    const REMEDY: &str =
        "Restore it from version control, or delete it to drop the proposed tests.";
}

/// What was accepted of one answer.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Answer {
    /// The hash of what the model was asked about.
    pub about: String,
    /// The model.
    pub model: String,
    /// The tests.
    pub scenarios: Vec<Scenario>,
}

/// One proposed test. It goes with the tests of its last step's operation.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Scenario {
    /// What it shows, in a few words.
    pub name: String,
    /// The prose that it rests on.
    pub reason: String,
    /// Its requests. A later one uses the records that earlier ones created.
    pub steps: Vec<Request>,
}

/// An operation's valid request with a few changes, and what it should get.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Request {
    /// The key of the operation.
    pub operation: String,
    /// Values by their place, such as `/name` or `query limit`. `{unique}` in a text is drawn anew.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub set: BTreeMap<String, Value>,
    /// The places to leave out.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub omit: Vec<String>,
    /// The expected status.
    pub status: u16,
    /// The expected values of the response, by JSON Pointer.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub expect: BTreeMap<String, Value>,
}

impl Proposals {
    fn scenarios(&self) -> impl Iterator<Item = (&Answer, &Scenario)> {
        let answers = self.operations.values().chain(&self.requirements);
        answers.flat_map(|answer| {
            answer
                .scenarios
                .iter()
                .map(move |scenario| (answer, scenario))
        })
    }
}
