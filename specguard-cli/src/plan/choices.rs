//! What the user, or `specguard auto`, can tell the planner.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use specguard_runtime::contract::KnownFailure;

/// What to send in one place of a request. Give one of `value`, `fresh`, `env`, `from` and `omit`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Input {
    /// This value.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub value: Option<Value>,
    /// A text drawn anew for each request, such as `team-{unique}` or `[A-Z]{3}`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub fresh: Option<String>,
    /// The value of this environment variable when the test runs.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub env: Option<String>,
    /// A value that this operation returns, such as `POST /pets`. `none` removes a link.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub from: Option<String>,
    /// With `from`: a JSON Pointer into its response, or an OpenAPI runtime expression such as
    /// `$request.body#/name`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub pointer: Option<String>,
    /// Leave the value out.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub omit: bool,
    /// Why. It is written beside the value in the test.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
}

/// One check of one test that is known to fail.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Mark {
    /// The test, as `cargo test` names it.
    pub test: String,
    /// For a body that breaks its schema: the operation that sent it. Which test meets such a
    /// record is chance, so the mark holds for all that call this operation.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub operation: Option<String>,
    /// The status of the response.
    pub status: u16,
    /// A JSON Pointer with `*` for array indexes, `header:name`, or nothing.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub pointer: String,
    /// The rule that is broken.
    pub rule: String,
    /// What was seen.
    pub seen: String,
}

impl Mark {
    /// The mark for one check of `test`.
    pub fn new(test: &str, operation: Option<&str>, check: &KnownFailure) -> Self {
        let KnownFailure {
            status,
            pointer,
            rule,
            seen,
        } = check.clone();
        Self {
            test: test.to_owned(),
            operation: operation.map(str::to_owned),
            status,
            pointer,
            rule,
            seen,
        }
    }

    /// The check, as the runtime names it.
    pub fn check(&self) -> KnownFailure {
        KnownFailure {
            status: self.status,
            pointer: self.pointer.clone(),
            rule: self.rule.clone(),
            seen: self.seen.clone(),
        }
    }
}
