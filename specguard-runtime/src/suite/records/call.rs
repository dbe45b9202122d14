//! A request about one record, which the runtime makes by itself.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use serde_json::Value;
use url::Url;

use super::keys;
use crate::contract::{Address, Location};
use crate::suite::problem::Problem;
use crate::suite::request::{Request, call};
use crate::suite::session::Session;
use crate::suite::wire::{self, Answer, Message};

#[derive(Clone, Serialize, Deserialize)]
pub struct Call {
    pub operation: String,
    pub parameters: Vec<(Location, String, Value)>,
    /// Where that leads, without credentials.
    pub url: String,
}

impl Call {
    /// `None` if the parameters would not lead to one record.
    pub fn new(
        session: &Session,
        operation: &str,
        parameters: Vec<(Location, String, Value)>,
    ) -> Option<Self> {
        let mut call = Self {
            operation: operation.to_owned(),
            parameters,
            url: String::new(),
        };
        call.url = call.message(session).ok()?.url.to_string();
        Some(call)
    }

    /// The request at `address` for what `message` creates. Others follow, in which a later source
    /// that holds the run's marker stands in: some servers take the name where they say `id`.
    pub fn resolve(
        session: &Session,
        address: &Address,
        message: &Message,
        answer: Option<&Answer>,
    ) -> Vec<Self> {
        let mut first = Vec::new();
        let mut stand_ins = Vec::new();
        for (place, sources) in &address.parameters {
            let found = sources.iter().filter_map(|source| {
                keys::find(source, message, answer, answer.and_then(Answer::json))
            });
            let mut values = found.filter(keys::is_usable);
            let (Some((location, name)), Some(value)) = (parse_place(place), values.next()) else {
                return Vec::new();
            };
            let marked = values
                .filter(|other| *other != value && other.as_str().is_some_and(keys::holds_marker));
            stand_ins.extend(marked.map(|other| (first.len(), other)));
            first.push((location, name.to_owned(), value));
        }
        stand_ins.dedup();
        let first = Self::new(session, &address.operation, first);
        let others = stand_ins.into_iter().filter_map(|(index, value)| {
            let mut parameters = first.as_ref()?.parameters.clone();
            parameters[index].2 = value;
            Self::new(session, &address.operation, parameters)
        });
        first.iter().cloned().chain(others).collect()
    }

    /// The read that shows whether what the path of `message` names exists.
    pub fn probe(session: &Session, message: &Message) -> Option<Self> {
        let probe = session
            .catalog
            .operation(message.operation.contract.probe.as_ref()?)
            .ok()?;
        let path = probe.holes().zip(message.path_parameters());
        let path = path
            .map(|(name, parameter)| (Location::Path, name.to_owned(), parameter.value.clone()));
        // A tenant or an API version that the write needs, the read needs too.
        let is_context = |name: &str| {
            let name = name.to_ascii_lowercase();
            !["if-", "content-", "authorization"]
                .iter()
                .any(|start| name.starts_with(start))
        };
        let context = message
            .parameters
            .iter()
            .filter(|parameter| match parameter.location {
                Location::Path => false,
                Location::Query => parameter.name.to_ascii_lowercase().contains("version"),
                Location::Header | Location::Cookie => is_context(&parameter.name),
            });
        let context = context.map(|parameter| {
            (
                parameter.location,
                parameter.name.clone(),
                parameter.value.clone(),
            )
        });
        Self::new(session, &probe.key, path.chain(context).collect())
    }

    pub fn request(&self) -> Request {
        let mut request = call(&self.operation);
        let inputs = self
            .parameters
            .iter()
            .map(|(location, name, value)| (*location, name.clone(), value.into()));
        request.0.parameters.extend(inputs);
        request
    }

    pub fn message(&self, session: &Session) -> Result<Arc<Message>, Problem> {
        Message::draw(session, &self.request().0)
    }

    /// Sends it with no check of safety.
    pub fn send(&self, session: &Session) -> Result<Arc<Answer>, Problem> {
        wire::exchange(session, &self.message(session)?)
    }

    /// The method and the URL.
    pub fn describe(&self) -> String {
        let method = self.operation.split(' ').next().unwrap_or_default();
        format!("{method} {}", self.url)
    }

    /// What `url` has beyond this record's path: nothing for the record itself, `/comments` for
    /// something below it. `None` if it is about another record.
    pub fn rest_of<'a>(&self, url: &'a Url) -> Option<&'a str> {
        let (path, query) = self.url.split_once('?').unwrap_or((&self.url, ""));
        let rest = url[..url::Position::AfterPath].strip_prefix(path.trim_end_matches('/'))?;
        let has_pair = |pair| {
            url.query()
                .unwrap_or_default()
                .split('&')
                .any(|other| other == pair)
        };
        let has_query = query
            .split('&')
            .filter(|pair| !pair.is_empty())
            .all(has_pair);
        let is_whole_key = rest.is_empty() || rest.starts_with(['/', ':']);
        (is_whole_key && has_query).then(|| rest.trim_end_matches('/'))
    }
}

fn parse_place(place: &str) -> Option<(Location, &str)> {
    let (location, name) = place.split_once(' ')?;
    Some((serde_json::from_value(location.into()).ok()?, name))
}
