//! A response, and what a test may ask of it.

use std::ops::Deref;

use http::HeaderMap;
use serde_json::Value;

use super::checks::status::Statuses;
use super::checks::{described, values};
use super::input::Input;
use super::problem::Problem;
use super::records;
use super::request::checked;
use super::resource::Resource;
use super::test;
use super::wire::Ending;
use crate::events::Class;
use crate::structure::{self, Departure};

/// A response. Each check returns it again, so that checks chain. It has the methods of
/// [`Resource`] too.
#[derive(Clone, Debug)]
pub struct Reply(pub(super) Resource);

impl Deref for Reply {
    type Target = Resource;

    fn deref(&self) -> &Resource {
        &self.0
    }
}

impl From<Reply> for Resource {
    fn from(reply: Reply) -> Self {
        reply.0
    }
}

impl Reply {
    #[track_caller]
    pub(super) fn new(resource: Resource) -> Self {
        let hooks = &test::session().config.reply_hooks;
        if !hooks.is_empty() && !test::is_in_setup() {
            let exchange = resource.answer.exchange();
            hooks.iter().for_each(|hook| hook(&exchange));
        }
        Self(resource)
    }

    /// Checks the status: `201`, `[200, 204]`, or a class such as [`REJECTED`](super::REJECTED).
    /// Then checks the media type, the headers and the body against the description.
    #[track_caller]
    pub fn expect(&self, statuses: impl Into<Statuses>) -> Self {
        self.expect_one_of(&statuses.into())
    }

    #[track_caller]
    fn expect_one_of(&self, statuses: &Statuses) -> Self {
        let session = test::session();
        let mut problems = Vec::from_iter(statuses.judge(session, &self.answer).err());
        let is_wrong = !problems.is_empty();
        let is_checkable = problems
            .iter()
            .all(|problem| problem.class == Class::Mismatch);
        if is_checkable && !test::is_in_setup() && self.answer.ending != Ending::Refused {
            problems.extend(statuses.undocumented(&self.answer).filter(|_| !is_wrong));
            let found = described::check(session, &self.answer);
            problems.extend(found.unwrap_or_else(|problem| vec![problem]));
        }
        test::check(problems);
        if is_wrong && !(statuses.wants_success() && self.answer.is_success()) {
            test::excuse_the_rest();
        }
        self.clone()
    }

    /// Checks the value at a JSON Pointer. Numbers compare by value and date-times as instants.
    /// An object may have more fields than expected, and an array another order.
    #[track_caller]
    pub fn expect_at(&self, pointer: &str, value: impl Into<Input>) -> Self {
        self.verify(pointer, values::Check::Equals(value.into()))
    }

    /// Checks that the list at `list` has at most `count` items.
    #[track_caller]
    pub fn expect_at_most(&self, list: &str, count: usize) -> Self {
        self.verify(list, values::Check::AtMost(count))
    }

    /// Checks that some item of the list at `list` has `value` at the pointer `field`.
    #[track_caller]
    pub fn expect_listed(&self, list: &str, field: &str, value: impl Into<Input>) -> Self {
        self.verify(list, values::Check::Listed(checked(field), value.into()))
    }

    /// Checks that no item of the list at `list` has another value than `value` at `field`.
    #[track_caller]
    pub fn expect_each(&self, list: &str, field: &str, value: impl Into<Input>) -> Self {
        self.verify(list, values::Check::Each(checked(field), value.into()))
    }

    /// Checks the names and types in the body against an [outline](crate::structure), such as
    /// `{"id": "number", "tags": ["string"], "note?": "string"}`.
    #[track_caller]
    pub fn expect_structure(&self, outline: &str) -> Self {
        let outline = serde_json::from_str(outline)
            .map_err(|error| Problem::configuration(format!("the outline is not JSON: {error}")));
        let found = structure::departures(&test::require(outline), self.json());
        let problem = |Departure {
                           pointer,
                           expected,
                           seen,
                       }| {
            let what = if seen == "absent" {
                "nothing"
            } else {
                "another type"
            };
            let problem = Problem::mismatch(&self.answer, &pointer, "structure", seen, what);
            problem.note("expected", expected).note("found", seen)
        };
        test::check(found.into_iter().map(problem).collect());
        self.clone()
    }

    #[track_caller]
    fn verify(&self, pointer: &str, check: values::Check) -> Self {
        let outcome = check.run(test::session(), &self.answer, checked(pointer));
        test::check(Vec::from_iter(outcome.err()));
        self.clone()
    }

    /// Sends the same bytes once more.
    #[track_caller]
    pub fn send_again(&self) -> Self {
        let (session, holder) = test::with(|test| (test.session, test.scope.holder));
        let again = records::send_again(session, holder, &self.answer.request);
        Self::new(test::require(again))
    }

    /// The status.
    pub fn status(&self) -> u16 {
        self.answer.status()
    }

    /// The headers.
    pub fn headers(&self) -> &HeaderMap {
        &self.answer.response.headers
    }

    /// The body. Of a stream, it is what came first.
    pub fn bytes(&self) -> &[u8] {
        &self.answer.response.body
    }

    /// The body as text.
    pub fn text(&self) -> String {
        String::from_utf8_lossy(self.bytes()).into_owned()
    }

    /// The body as JSON. The test fails if it is not.
    #[track_caller]
    pub fn json(&self) -> &Value {
        test::require(self.answer.document())
    }
}
