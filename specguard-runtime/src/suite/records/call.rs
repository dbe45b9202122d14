//! A request about one record, which the runtime makes by itself.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::keys;
use crate::contract::{Address, Location};
use crate::suite::problem::Problem;
use crate::suite::request::{Request, call};
use crate::suite::session::Session;
use crate::suite::wire::{self, Answer, Message, Parameter};

#[derive(Clone, Serialize, Deserialize)]
pub struct Call {
    pub operation: String,
    pub parameters: Vec<Parameter>,
    /// Where that leads, without credentials.
    pub url: String,
}

impl Call {
    /// `None` if the parameters would not lead to one record.
    pub fn new(session: &Session, operation: &str, parameters: Vec<Parameter>) -> Option<Self> {
        let operation = session.catalog.operation(operation).ok()?;
        let service = session.service(&operation.service).ok()?;
        Some(Self {
            url: wire::url(&service.base_url, &operation, &parameters)
                .ok()?
                .into(),
            operation: operation.key.clone(),
            parameters,
        })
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
            first.push(Parameter::new(location, name, value));
        }
        stand_ins.dedup();
        let first = Self::new(session, &address.operation, first);
        let others = stand_ins.into_iter().filter_map(|(index, value)| {
            let mut parameters = first.as_ref()?.parameters.clone();
            parameters[index].value = value;
            Self::new(session, &address.operation, parameters)
        });
        first.iter().cloned().chain(others).collect()
    }

    /// The read of the record that `message` would create, if the request alone tells where that is.
    pub fn read_ahead(session: &Session, message: &Message) -> Option<Self> {
        let address = message.operation.contract.creates.as_ref()?.read.as_ref()?;
        Self::resolve(session, address, message, None)
            .into_iter()
            .next()
    }

    /// The read that shows whether what the path of `message` names exists.
    pub fn probe(session: &Session, message: &Message) -> Option<Self> {
        let probe = session
            .catalog
            .operation(message.operation.contract.probe.as_ref()?)
            .ok()?;
        let path = probe.holes().zip(message.path_parameters());
        let path = path
            .map(|(name, parameter)| Parameter::new(Location::Path, name, parameter.value.clone()));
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
        Self::new(session, &probe.key, path.chain(context.cloned()).collect())
    }

    pub fn request(&self) -> Request {
        let mut request = call(&self.operation);
        let inputs = self.parameters.iter().map(|parameter| {
            (
                parameter.location,
                parameter.name.clone(),
                (&parameter.value).into(),
            )
        });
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

    /// The last segment of its path.
    pub fn key(&self) -> &str {
        keys::last_segment(split_query(&self.url).0)
    }

    /// What `url` has beyond this record's path: nothing for the record itself, `/comments` for
    /// something below it. `None` if it is about another record.
    pub fn rest_of<'a>(&self, url: &'a str) -> Option<&'a str> {
        let (path, query) = split_query(&self.url);
        let (other_path, other_query) = split_query(url);
        let rest = other_path.strip_prefix(path.trim_end_matches('/'))?;
        let has_pair = |pair| other_query.split('&').any(|other| other == pair);
        let is_whole_key = rest.is_empty() || rest.starts_with(['/', ':']);
        (is_whole_key && query.split_terminator('&').all(has_pair))
            .then(|| rest.trim_end_matches('/'))
    }
}

fn split_query(url: &str) -> (&str, &str) {
    url.split_once('?').unwrap_or((url, ""))
}

fn parse_place(place: &str) -> Option<(Location, &str)> {
    let (word, name) = place.split_once(' ')?;
    let locations = [
        Location::Path,
        Location::Query,
        Location::Header,
        Location::Cookie,
    ];
    Some((
        locations
            .into_iter()
            .find(|location| location.as_str() == word)?,
        name,
    ))
}
