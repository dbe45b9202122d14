//! What a running suite tells the CLI beyond libtest's pass or fail.
//!
//! When [`EVENTS_DIR_VARIABLE`] names a folder, each process appends one JSON [`Event`] a line to
//! a `.jsonl` file of its own there. Every text is already redacted.

use serde::{Deserialize, Serialize};

use crate::contract::KnownFailure;

/// The variable that names the folder for events.
pub const EVENTS_DIR_VARIABLE: &str = "SPECGUARD_EVENTS_DIR";

/// When this variable is set, the end of standard input stops a suite as Ctrl-C does: it cleans up
/// and exits with 130. That lets a parent stop it on any platform, and by dying too.
pub const STOP_WITH_STDIN_VARIABLE: &str = "SPECGUARD_STOP_WITH_STDIN";

/// When this variable is set, a test goes on past a failed check as it would if that were a known
/// failure, and fails at its end. One run then shows every check that there is to mark.
pub const KEEP_GOING_VARIABLE: &str = "SPECGUARD_KEEP_GOING";

/// Something that happened in a suite. A `test` is the name that libtest prints.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "event", rename_all = "snake_case")]
pub enum Event {
    /// An operation answered with a status for the first time in this process.
    Answered {
        /// The key of the operation.
        operation: String,
        /// The status.
        status: u16,
    },
    /// A test failed. One test may have several failures.
    Failed(Box<Failure>),
    /// A check failed in its known way, and the test went on.
    Known {
        /// The test.
        test: String,
        /// The check.
        check: KnownFailure,
    },
    /// A test ran to its end, and a check that was known to fail did not.
    Fixed {
        /// The test.
        test: String,
        /// The check.
        check: KnownFailure,
    },
    /// A record that the suite made is still there.
    Leaked {
        /// The request that would delete it, or the one that made it.
        record: String,
        /// Why it is still there.
        reason: String,
    },
    /// A record that a killed run had left was deleted.
    Swept {
        /// The request that deleted it.
        record: String,
    },
    /// A request waited for `Retry-After`.
    Waited {
        /// For how long.
        milliseconds: u64,
    },
}

/// Why a test is red.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Class {
    /// The server departs from its description, or answered with a 5xx.
    Mismatch,
    /// The server refused, with a 4xx, a request that the description calls valid.
    Rejected,
    /// The test could not get to what it checks: a setup failed, a 401, 403, 404 or 429 came
    /// first, or the runtime refused to send a request.
    Blocked,
    /// No connection, a timeout, or 502 to 504.
    Environment,
    /// A setting is missing or wrong, such as the base URL or the credentials.
    Configuration,
}

impl Class {
    /// What messages call it.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Mismatch => "mismatch",
            Self::Rejected => "rejected",
            Self::Blocked => "blocked",
            Self::Environment => "environment",
            Self::Configuration => "configuration",
        }
    }
}

/// One failure of one test.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Failure {
    /// The test.
    pub test: String,
    /// Why it is red.
    pub class: Class,
    /// The operation whose request failed, which may be a setup's.
    pub operation: Option<String>,
    /// The innermost setup that failed, if one did.
    pub setup: Option<String>,
    /// One line that is the same for every test that fails for this cause.
    pub cause: String,
    /// The whole message, as the test printed it.
    pub message: String,
    /// The check that failed, in the form that would mark it as known.
    pub check: Option<KnownFailure>,
    /// Whether the body broke its schema, which another test may see or miss with other records.
    pub breaks_schema: bool,
    /// The status of the response, if there was one.
    pub status: Option<u16>,
    /// The start of the response body.
    pub response: Option<String>,
}
