//! Which statuses a test admits, and what another one means.

use std::fmt;
use std::sync::Arc;

use super::described;
use crate::contract::KnownFailure;
use crate::events::Class;
use crate::suite::problem::Problem;
use crate::suite::session::Session;
use crate::suite::wire::{Answer, Credentials, Ending, has_credentials};

/// The statuses that a test admits: a number, an array of numbers, or one of the constants.
#[derive(Clone, Debug)]
pub struct Statuses(Kind);

#[derive(Clone, Debug)]
enum Kind {
    Listed(Vec<u16>),
    Success,
    Rejected,
    ClientError,
    NoCrash,
}

/// Any 2xx.
pub const SUCCESS: Statuses = Statuses(Kind::Success);
/// Any 4xx that is about the input: not 401, 403, 404 or 429.
pub const REJECTED: Statuses = Statuses(Kind::Rejected);
/// Any 4xx but 401 and 429.
pub const CLIENT_ERROR: Statuses = Statuses(Kind::ClientError);
/// Anything below 500 but 401 and 429.
pub const NO_CRASH: Statuses = Statuses(Kind::NoCrash);

impl From<u16> for Statuses {
    fn from(status: u16) -> Self {
        [status].into()
    }
}

impl<const N: usize> From<[u16; N]> for Statuses {
    fn from(statuses: [u16; N]) -> Self {
        Self(Kind::Listed(statuses.into()))
    }
}

impl fmt::Display for Statuses {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&match &self.0 {
            Kind::Listed(statuses) => {
                Vec::from_iter(statuses.iter().map(u16::to_string)).join(" or ")
            }
            Kind::Success => "a 2xx".to_owned(),
            Kind::Rejected | Kind::ClientError => "a 4xx".to_owned(),
            Kind::NoCrash => "no 5xx".to_owned(),
        })
    }
}

impl Statuses {
    fn admits(&self, status: u16) -> bool {
        match &self.0 {
            Kind::Listed(statuses) => statuses.contains(&status),
            Kind::Success => matches!(status, 200..300),
            _ if matches!(status, 401 | 429) => false,
            Kind::Rejected => matches!(status, 400..=402 | 405..500),
            Kind::ClientError => matches!(status, 400..500),
            Kind::NoCrash => status < 500,
        }
    }

    pub(crate) fn wants_success(&self) -> bool {
        match &self.0 {
            Kind::Listed(statuses) => statuses.iter().all(|status| *status < 400),
            other => matches!(other, Kind::Success),
        }
    }

    pub(in crate::suite) fn judge(
        &self,
        session: &Session,
        answer: &Arc<Answer>,
    ) -> Result<(), Problem> {
        let (request, status) = (&answer.request, answer.status());
        if self.admits(status) || (answer.ending == Ending::Refused && self.admits(403)) {
            return Ok(());
        }
        let cause = format!(
            "{} answered {status}, expected {self}",
            request.operation.key
        );
        let check = || KnownFailure {
            status,
            pointer: String::new(),
            rule: "status".to_owned(),
            seen: status.to_string(),
        };
        let is_signed_in = request.credentials == Credentials::Real;
        let problem = match status {
            401 if is_signed_in && !has_credentials(session, request) => {
                Problem::configuration("the server answered 401, and no credentials are set")
                    .help("set SPECGUARD_AUTH_TOKEN, or SPECGUARD_USERNAME and SPECGUARD_PASSWORD")
            }
            401 if is_signed_in => Problem::blocked("the server answered 401 to the credentials")
                .help("check that they are current, and that they are meant for this operation"),
            429 => Problem::blocked("the server kept answering 429")
                .help("send fewer requests a second with SPECGUARD_RATE"),
            401 | 403 | 404 => Problem::blocked(cause),
            502..=504 => Problem::new(Class::Environment, cause),
            400..500 if self.wants_success() => {
                Problem::new(Class::Rejected, cause).failing(check())
            }
            _ => Problem::new(Class::Mismatch, cause).failing(check()),
        };
        Err(problem.answered(answer))
    }

    /// The problem with a 2xx that the test admits as one of a class, and the description does not.
    pub(in crate::suite) fn undocumented(&self, answer: &Arc<Answer>) -> Option<Problem> {
        let is_named = matches!(self.0, Kind::Listed(_));
        let mut documented = answer.request.operation.contract.responses.keys();
        let is_strange = answer.is_success()
            && !is_named
            && described::response(answer).is_none()
            && documented.any(|status| status.starts_with('2'));
        let seen = || answer.status().to_string();
        is_strange.then(|| {
            Problem::mismatch(
                answer,
                "",
                "status",
                &seen(),
                "a status that is not documented",
            )
        })
    }
}
