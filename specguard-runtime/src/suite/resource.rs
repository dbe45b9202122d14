//! A record that a request made or found, as a source of values.

use std::sync::Arc;

use serde_json::Value;

use super::input::{Input, Node, Origin, text};
use super::problem::Problem;
use super::records::{self, Call, keys};
use super::reply::Reply;
use super::request::{Request, checked};
use super::test;
use super::wire::Answer;
use crate::contract::Source;

/// A record that a setup made or looked up. Its values remember where they came from, which is
/// how the runtime tells a write to the suite's own record from one to somebody else's.
///
/// Asking for a value that is not there blocks the test.
#[derive(Clone)]
pub struct Resource {
    pub(super) answer: Arc<Answer>,
    /// Where the record is in the body.
    pub(super) root: Arc<str>,
    /// `None` when the contract does not tell whether the request created anything.
    pub(super) origin: Option<Origin>,
    /// The request that reads the record that was created or renamed.
    pub(super) read: Option<Arc<Call>>,
}

impl std::fmt::Debug for Resource {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let key = &self.answer.request.operation.key;
        write!(formatter, "{key} answered {}", self.answer.status())
    }
}

impl Resource {
    /// The value at a JSON Pointer into the record.
    #[track_caller]
    pub fn get(&self, pointer: &str) -> Input {
        self.value(
            &Source::Response(checked(pointer).into()),
            &format!("no value at `{pointer}`"),
        )
    }

    /// The field `name`, wherever it is: at the top of the record or one envelope down, else in
    /// the request's body, else at the end of `Location`.
    #[track_caller]
    pub fn key(&self, name: &str) -> Input {
        self.value(&Source::Key(name.into()), &format!("no `{name}`"))
    }

    /// The value that the request's body had at a JSON Pointer.
    #[track_caller]
    pub fn sent(&self, pointer: &str) -> Input {
        let lack = format!("nothing sent at `{pointer}`");
        self.value(&Source::Sent(checked(pointer).into()), &lack)
    }

    /// The value of one of the request's parameters.
    #[track_caller]
    pub fn param(&self, name: &str) -> Input {
        let parameter = self.answer.request.parameter(name);
        let parameter = self.require(parameter, &format!("no parameter `{name}` sent"));
        let mut input = self.input(parameter.value.clone(), false);
        // A parent is no more the suite's for having a child that is.
        if !self.answer.request.is_key(name) {
            input.origin = parameter.origin;
        }
        input
    }

    /// The last segment of the `Location` header.
    #[track_caller]
    pub fn location(&self) -> Input {
        self.value(&Source::Location, "no Location header")
    }

    /// The value of a response header.
    #[track_caller]
    pub fn header(&self, name: &str) -> Input {
        let value = self.require(self.answer.header(name), &format!("no {name} header"));
        self.input(value.into(), true)
    }

    /// Reads the record that the request created, changed or deleted.
    #[track_caller]
    pub fn read_back(&self) -> Reply {
        let (session, request) = (test::session(), &self.answer.request);
        let probe = || {
            Call::read_ahead(session, request)
                .or_else(|| Call::probe(session, request))
                .map(Arc::new)
        };
        let read = self.read.clone().or_else(probe);
        let read = self.require(read, "no way to read its record");
        let mut resource = Self::from(read.request().send());
        resource.origin = self.origin.or(Some(request.origin()));
        Reply(resource)
    }

    /// Has `deletion` sent at cleanup. This is for a create whose delete the description does not
    /// show.
    #[track_caller]
    pub fn deleted_by(&self, deletion: Request) -> Self {
        let (session, holder) = test::with(|test| (test.session, test.scope.holder));
        test::require(records::delete_later(session, holder, &deletion.0));
        self.clone()
    }

    /// The resource of a setup that says that it created one.
    pub(super) fn vouched_for(mut self) -> Self {
        let request = &self.answer.request;
        if !request.is_read() && request.operation.contract.creates.is_none() {
            self.origin.get_or_insert(Origin::Lasting);
        }
        self
    }

    /// The listed record at `pointer`. If this run made it, a later one serves, as it could be
    /// deleted at any moment.
    pub(super) fn record_at(mut self, pointer: &str) -> Result<Self, Problem> {
        let document = self.answer.json().unwrap_or(&Value::Null);
        if document.pointer(pointer).is_none_or(Value::is_null) {
            let key = &self.answer.request.operation.key;
            return Err(
                Problem::blocked(format!("{key} lists no record at `{pointer}`"))
                    .answered(&self.answer)
                    .help("add such a record to the server, or give a value in suite.yaml"),
            );
        }
        let lasting = pointer.strip_suffix("/0").and_then(|list| {
            let mut items = document.pointer(list)?.as_array()?.iter();
            let index = items.position(|item| !keys::holds_marker(&item.to_string()))?;
            Some(format!("{list}/{index}"))
        });
        self.root = lasting.as_deref().unwrap_or(pointer).into();
        self.origin = Some(Origin::Other);
        Ok(self)
    }

    #[track_caller]
    fn value(&self, source: &Source, lack: &str) -> Input {
        let record = self.answer.json().and_then(|body| body.pointer(&self.root));
        let found = keys::find(source, &self.answer.request, Some(&self.answer), record);
        let is_word = matches!(source, Source::Location | Source::Key(_));
        self.input(self.require(found, lack), is_word)
    }

    fn input(&self, value: Value, may_be_number: bool) -> Input {
        let request = &self.answer.request;
        // A record often repeats the name of its parent, which may be somebody else's.
        let is_parent = |parameter: &&super::wire::Parameter| {
            value.is_string()
                && text(&parameter.value) == text(&value)
                && !request.is_key(&parameter.name)
        };
        let parent = request.path_parameters().find(is_parent);
        let origin = match (parent, self.origin) {
            (Some(parent), _) => parent.origin,
            (None, Some(origin)) => origin,
            (None, None) => request.origin(),
        };
        let node = match value {
            Value::String(text) if may_be_number => Node::Word(text),
            other => other.into(),
        };
        Input { node, origin }
    }

    #[track_caller]
    fn require<T>(&self, value: Option<T>, lack: &str) -> T {
        test::require(value.ok_or_else(|| {
            let (key, status) = (&self.answer.request.operation.key, self.answer.status());
            Problem::blocked(format!("{key} answered {status} with {lack}")).answered(&self.answer)
        }))
    }
}
