//! The refused requests of a run, which are what a repair is for.

use specguard_runtime::events::{Class, Failure};

use super::answer::Answer;
use crate::plan::{ALL_FIELDS, SUCCEEDS};
use crate::run::TestResult;

/// Which of an operation's two requests.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Request {
    Valid,
    Full,
}

impl Request {
    /// The name of the test that sends it as it is.
    pub fn case(self) -> &'static str {
        match self {
            Self::Valid => SUCCEEDS,
            Self::Full => ALL_FIELDS,
        }
    }

    pub fn test(self, module: &str) -> String {
        format!("{module}::happy::{}", self.case())
    }
}

/// What became of the test that sends a request.
#[derive(Clone, Debug, PartialEq)]
pub enum Fate {
    /// The server took it. What it then answered is not the request's fault.
    Accepted,
    /// With a 4xx.
    Refused(Answer),
    /// The setup of this operation was refused, or found nothing.
    Blocked(String, Answer),
    /// A 5xx, no connection, or the test did not run: nothing that an input may work around.
    Beyond,
}

impl Fate {
    pub fn of(test: &TestResult) -> Self {
        let is_success = |failure: &Failure| {
            failure.class == Class::Mismatch && failure.status.is_some_and(|status| status < 400)
        };
        match test.failures.iter().find(|failure| !is_success(failure)) {
            None if matches!(test.status, crate::run::Status::Ignored(_)) => Self::Beyond,
            None => Self::Accepted,
            Some(failure) if !matches!(failure.class, Class::Rejected | Class::Blocked) => {
                Self::Beyond
            }
            Some(failure) => match (failure.status, &failure.operation) {
                (Some(401 | 429 | 500..), _) | (_, None) => Self::Beyond,
                (_, Some(operation)) if failure.setup.is_some() => {
                    Self::Blocked(operation.clone(), Answer::of(failure))
                }
                (Some(400..), _) => Self::Refused(Answer::of(failure)),
                _ => Self::Beyond,
            },
        }
    }
}

/// A request that needs repair.
#[derive(Clone, Debug, PartialEq)]
pub struct Subject {
    pub operation: String,
    pub request: Request,
    /// The test that sends it.
    pub test: String,
    /// The operation of the setup that kept it from being sent.
    pub blocked_by: Option<String>,
    pub answer: Answer,
}
