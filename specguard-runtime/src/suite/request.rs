//! A request while a test builds it.

use std::sync::Arc;

use bytes::Bytes;

use super::checks::status;
use super::input::{Input, NULL, Node, raw};
use super::problem::Problem;
use super::records;
use super::reply::Reply;
use super::resource::Resource;
use super::test;
use super::wire::Credentials;
use crate::contract::Location;
use crate::events::Class;

/// A request that is not sent yet. A later call overrides an earlier one.
///
/// The description decides how each parameter and the body are written on the wire.
#[derive(Clone, Debug)]
#[must_use = "a request does nothing until `send` is called"]
pub struct Request(pub(super) Box<Draft>);

#[derive(Clone, Debug, Default)]
pub struct Draft {
    pub operation: String,
    pub parameters: Vec<(Location, String, Input)>,
    pub body: Option<Node>,
    /// Sent in place of `body`.
    pub bytes: Option<Bytes>,
    pub credentials: Credentials,
    pub is_impatient: bool,
}

/// An empty request for an operation, such as `"POST /pets"`.
pub fn call(operation: &str) -> Request {
    Request(Box::new(Draft {
        operation: operation.to_owned(),
        ..Draft::default()
    }))
}

impl Request {
    /// Fills a `{hole}` in the path.
    pub fn path(self, name: &str, value: impl Into<Input>) -> Self {
        self.parameter(Location::Path, name, value.into())
    }

    /// Sets a query parameter. A list goes as the description says, else as `name=a&name=b`.
    pub fn query(self, name: &str, value: impl Into<Input>) -> Self {
        self.parameter(Location::Query, name, value.into())
    }

    /// Sets a header.
    pub fn header(self, name: &str, value: impl Into<Input>) -> Self {
        self.parameter(Location::Header, name, value.into())
    }

    /// Sets a cookie.
    pub fn cookie(self, name: &str, value: impl Into<Input>) -> Self {
        self.parameter(Location::Cookie, name, value.into())
    }

    /// Leaves a query parameter out.
    pub fn without_query(self, name: &str) -> Self {
        self.without(Location::Query, name)
    }

    /// Leaves a header out.
    pub fn without_header(self, name: &str) -> Self {
        self.without(Location::Header, name)
    }

    /// Leaves a cookie out.
    pub fn without_cookie(self, name: &str) -> Self {
        self.without(Location::Cookie, name)
    }

    /// Sets the body. It is given as JSON, and goes as the operation's media type: JSON, a form,
    /// multipart, or for a string, text or binary.
    #[track_caller]
    pub fn json(self, text: &str) -> Self {
        self.put("", raw(text))
    }

    /// Sets the part of the body at a JSON Pointer, and makes its parents if need be.
    #[track_caller]
    pub fn set(self, pointer: &str, value: impl Into<Input>) -> Self {
        self.put(pointer, value.into())
    }

    /// Leaves out the part of the body at a JSON Pointer. With `""` there is no body.
    #[track_caller]
    pub fn remove(mut self, pointer: &str) -> Self {
        if checked(pointer).is_empty() {
            (self.0.body, self.0.bytes) = (None, None);
        } else if let Some(body) = &mut self.0.body {
            body.remove(pointer);
        }
        self
    }

    /// Makes the array at `pointer` so many copies of its first item, each with fresh values of
    /// its own.
    #[track_caller]
    pub fn repeat(mut self, pointer: &str, count: usize) -> Self {
        match self.0.body.as_mut().and_then(|body| body.find(pointer)) {
            Some(Node::Array(items)) if count == 0 => items.clear(),
            Some(Node::Array(items)) if !items.is_empty() => *items = vec![items[0].clone(); count],
            _ => test::require(Err(Problem::configuration(format!(
                "the body has no array with an item to repeat at `{pointer}`"
            )))),
        }
        self
    }

    /// Sends exactly these bytes as the body.
    pub fn raw_body(mut self, body: impl AsRef<[u8]>) -> Self {
        self.0.body = None;
        self.0.bytes = Some(Bytes::copy_from_slice(body.as_ref()));
        self
    }

    /// Sends no credentials of any kind.
    pub fn no_credentials(mut self) -> Self {
        self.0.credentials = Credentials::Absent;
        self
    }

    /// Sends made-up credentials. They name no real account, so that none gets locked.
    pub fn wrong_credentials(mut self) -> Self {
        self.0.credentials = Credentials::Wrong;
        self
    }

    /// Takes a 429 or 503 as the answer, where a request would otherwise wait and try again.
    pub fn no_retry(mut self) -> Self {
        self.0.is_impatient = true;
        self
    }

    /// Sends the request, if that is safe. What it creates is deleted when the test ends.
    #[track_caller]
    pub fn send(self) -> Reply {
        let (session, holder) = test::with(|test| (test.session, test.scope.holder));
        Reply::new(test::require(records::send(session, holder, &self.0)))
    }

    /// Sends a setup's request, which needs only a 2xx, and returns what it created.
    #[track_caller]
    pub fn created(self) -> Resource {
        self.succeed().vouched_for()
    }

    /// Sends a setup's request for a list, and returns the record at `pointer`, such as
    /// `/items/0`. Tests may read it, and never write to it.
    #[track_caller]
    pub fn found(self, pointer: &str) -> Resource {
        test::require(self.succeed().record_at(pointer))
    }

    #[track_caller]
    fn succeed(self) -> Resource {
        let resource = Resource::clone(&self.send());
        let answer = Arc::clone(&resource.answer);
        let outcome = status::SUCCESS.judge(test::session(), &answer);
        test::require(outcome.map_err(|mut problem| {
            if matches!(problem.class, Class::Mismatch | Class::Rejected) {
                (problem.class, problem.check) = (Class::Blocked, None);
            }
            problem
        }));
        resource
    }

    fn parameter(self, location: Location, name: &str, value: Input) -> Self {
        let mut request = self.without(location, name);
        request
            .0
            .parameters
            .push((location, name.to_owned(), value));
        request
    }

    fn without(mut self, location: Location, name: &str) -> Self {
        let is_same = |other: &str| match location {
            Location::Header => other.eq_ignore_ascii_case(name),
            _ => other == name,
        };
        let parameters = &mut self.0.parameters;
        parameters.retain(|(at, other, _)| *at != location || !is_same(other));
        self
    }

    #[track_caller]
    fn put(mut self, pointer: &str, value: Input) -> Self {
        self.0.bytes = None;
        *self.0.body.get_or_insert(NULL.node).entry(checked(pointer)) = value.node;
        self
    }
}

/// `pointer`, or the end of the test: `set("name", …)` would otherwise replace the whole body.
#[track_caller]
pub fn checked(pointer: &str) -> &str {
    if pointer.is_empty() || pointer.starts_with('/') {
        return pointer;
    }
    let problem = Problem::configuration(format!("`{pointer}` is not a JSON Pointer"));
    test::require(Err(problem.help(format!("write `/{pointer}`"))))
}
