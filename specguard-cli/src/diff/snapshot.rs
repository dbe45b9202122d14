//! What a description promises, without its prose, in a form that a suite can keep.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use specguard_runtime::contract::{AuthScheme, Location, Serialization};

use super::fingerprint::short_hash;
use super::shape::Graph;
use crate::document::DocumentError;
use crate::spec::{Api, Body, Direction, Operation, Parameter, REF_PREFIX, without_prose};

/// The file in which a suite keeps the [`Snapshot`] of the description that it was made from.
pub const SNAPSHOT_FILE: &str = "api.jsonl";

const VERSION: u64 = 1;

/// The name of the request body among an operation's inputs.
pub(super) const BODY: &str = "body";

/// The way to sign in that needs no credentials.
pub(super) const ANONYMOUS: &str = "no credentials";

/// What a description promises.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Snapshot {
    pub(super) operations: BTreeMap<String, Terms>,
    /// Holds the shared schemas and nothing else.
    pub(super) shared: Api,
}

/// What one operation takes and gives.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Terms {
    /// The ways to sign in, in words that do not depend on what the schemes are called.
    pub auth: BTreeSet<String>,
    /// By `query limit` and the like, and [`BODY`].
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub inputs: BTreeMap<String, Part>,
    /// The media types of the body.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub accepts: BTreeSet<String>,
    pub responses: BTreeMap<String, Reply>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Reply {
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub content: BTreeMap<String, Value>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub headers: BTreeMap<String, Part>,
}

/// A parameter, a header or a request body.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Part {
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub required: bool,
    pub schema: Value,
    /// How it, under the empty name, or its fields are written, where that is unusual.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub styles: BTreeMap<String, String>,
}

impl Snapshot {
    /// What `api` promises.
    pub fn of(api: &Api) -> Self {
        let operations = api
            .operations
            .iter()
            .map(|operation| (operation.key(), Terms::of(operation, api)));
        let schemas = api
            .schemas
            .iter()
            .map(|(name, schema)| (name.clone(), without_prose(schema)));
        Self {
            operations: operations.collect(),
            shared: Api {
                schemas: schemas.collect(),
                ..Api::default()
            },
        }
    }

    /// A line for each operation, such as `3fa9c01b22de auth, body -> 201 422`: a hash of all that
    /// it promises, what it requires, and its statuses. It stays the same when a description is
    /// reordered, reworded or split into shared schemas.
    pub fn signatures(&self) -> BTreeMap<String, String> {
        let graph = Graph::of(self, &|_| true);
        let signed = self.operations.iter().map(|(key, terms)| {
            let print = |schema, direction| graph.fingerprint(graph.root(schema, direction));
            let mut text = json!([terms.auth, terms.accepts]).to_string();
            let mut add = |name: &str, part: &Part, print: u64| {
                text += &json!([name, part.required, part.styles, print]).to_string();
            };
            for (name, part) in &terms.inputs {
                add(name, part, print(&part.schema, Direction::Request));
            }
            for (status, reply) in &terms.responses {
                add(status, &Part::default(), 0);
                for (media_type, schema) in &reply.content {
                    add(
                        media_type,
                        &Part::default(),
                        print(schema, Direction::Response),
                    );
                }
                for (name, part) in &reply.headers {
                    add(name, part, print(&part.schema, Direction::Response));
                }
            }
            (
                key.clone(),
                format!("{} {}", short_hash(&text), terms.outline()),
            )
        });
        signed.collect()
    }

    /// The text of [`SNAPSHOT_FILE`]: one line for each operation and each shared schema.
    pub fn to_text(&self) -> String {
        fn line(key: &str, value: &impl Serialize) -> String {
            serde_json::to_string(&(key, value)).expect("all keys are strings") + "\n"
        }
        let operations = self.operations.iter().map(|(key, terms)| line(key, terms));
        let schemas = self.shared.schemas.iter();
        let schemas = schemas.map(|(name, schema)| line(&format!("{REF_PREFIX}{name}"), schema));
        [line("version", &VERSION)]
            .into_iter()
            .chain(operations)
            .chain(schemas)
            .collect()
    }

    /// Reads what [`to_text`](Self::to_text) wrote. `file` names it in errors.
    pub fn parse(file: &str, text: &str) -> Result<Self, DocumentError> {
        let mut snapshot = Self::default();
        let text = text.trim_start_matches('\u{feff}');
        let failed = |index: usize, problem: &str| {
            let message = format!("{problem}; delete this file and run `specguard update`");
            DocumentError::at(file, text, index + 1, 1, &message)
        };
        let mut lines = text
            .lines()
            .enumerate()
            .filter(|(_, line)| !line.trim().is_empty());
        let first = lines
            .next()
            .and_then(|(_, line)| serde_json::from_str::<Value>(line).ok());
        if first != Some(json!(["version", VERSION])) {
            return Err(failed(
                0,
                &format!("this is no snapshot of format version {VERSION}"),
            ));
        }
        for (index, line) in lines {
            snapshot
                .add_line(line)
                .map_err(|_| failed(index, "this line is damaged"))?;
        }
        Ok(snapshot)
    }

    fn add_line(&mut self, line: &str) -> serde_json::Result<()> {
        let (key, value): (String, Value) = serde_json::from_str(line)?;
        match key.strip_prefix(REF_PREFIX) {
            Some(name) => _ = self.shared.schemas.insert(name.to_owned(), value),
            None => _ = self.operations.insert(key, serde_json::from_value(value)?),
        }
        Ok(())
    }
}

impl Terms {
    fn of(operation: &Operation, api: &Api) -> Self {
        let parameters = operation
            .parameters
            .iter()
            .map(|parameter| Part::parameter(parameter, api));
        let body = operation
            .body
            .iter()
            .map(|body| (BODY.to_owned(), Part::body(body)));
        let responses = operation.responses.iter().map(|(status, response)| {
            let content = response
                .content
                .iter()
                .map(|(media_type, schema)| (media_type.clone(), without_prose(schema)));
            let headers = response
                .headers
                .iter()
                .map(|(name, header)| (name.clone(), Part::new(header.required, &header.schema)));
            (
                status.clone(),
                Reply {
                    content: content.collect(),
                    headers: headers.collect(),
                },
            )
        });
        Self {
            auth: ways_to_sign_in(operation, api),
            inputs: parameters.chain(body).collect(),
            accepts: operation
                .body
                .iter()
                .flat_map(|body| body.accepted.clone())
                .collect(),
            responses: responses.collect(),
        }
    }

    fn outline(&self) -> String {
        let auth = (!self.auth.contains(ANONYMOUS)).then_some("auth");
        let required = self
            .inputs
            .iter()
            .filter(|(name, part)| part.required && !name.starts_with("path "));
        let takes: Vec<_> = auth
            .into_iter()
            .chain(required.map(|(name, _)| name.as_str()))
            .collect();
        let gives: Vec<_> = self.responses.keys().map(String::as_str).collect();
        format!("{} -> {}", takes.join(", "), gives.join(" "))
            .trim()
            .to_owned()
    }

    /// Each schema, with the way that its values travel.
    pub fn schemas(&self) -> impl Iterator<Item = (&Value, Direction)> {
        let sent = self
            .inputs
            .values()
            .map(|part| (&part.schema, Direction::Request));
        let received = self.responses.values().flat_map(|reply| {
            reply
                .content
                .values()
                .chain(reply.headers.values().map(|part| &part.schema))
        });
        sent.chain(received.map(|schema| (schema, Direction::Response)))
    }
}

impl Part {
    fn new(required: bool, schema: &Value) -> Self {
        Self {
            required,
            schema: without_prose(schema),
            styles: BTreeMap::new(),
        }
    }

    fn parameter(parameter: &Parameter, api: &Api) -> (String, Self) {
        let mut part = Self::new(parameter.required, &parameter.schema);
        let (mut written, usual) = (
            parameter.serialization,
            Serialization::usual(parameter.location),
        );
        if written != usual && api.flatten(&(&parameter.schema).into()).is_scalar() {
            written.explode = usual.explode;
        }
        if written != usual {
            part.styles.insert(String::new(), style_name(written));
        }
        let name = match parameter.location {
            Location::Header => parameter.name.to_ascii_lowercase(),
            _ => parameter.name.clone(),
        };
        (format!("{} {name}", parameter.location.as_str()), part)
    }

    fn body(body: &Body) -> Self {
        let styles = body.encoding.iter().filter_map(|(field, encoding)| {
            let unusual = encoding
                .serialization
                .filter(|it| *it != Serialization::usual(Location::Query));
            Some((field.clone(), style_name(unusual?)))
        });
        Self {
            styles: styles.collect(),
            ..Self::new(body.required, &body.schema)
        }
    }
}

fn style_name(Serialization { style, explode }: Serialization) -> String {
    let exploded = if explode { ", exploded" } else { "" };
    format!("{}{exploded}", json!(style).as_str().unwrap_or_default())
}

fn ways_to_sign_in(operation: &Operation, api: &Api) -> BTreeSet<String> {
    let service = api
        .services
        .iter()
        .find(|service| service.name == operation.service);
    let words = |name: &String| match service.and_then(|service| service.schemes.get(name)) {
        Some(AuthScheme::Bearer | AuthScheme::Oauth2 { .. }) => "a bearer token".to_owned(),
        Some(AuthScheme::Basic) => "a password".to_owned(),
        Some(AuthScheme::Mtls) => "a client certificate".to_owned(),
        Some(AuthScheme::ApiKey {
            location: Location::Header,
            name,
        }) => format!("header {}", name.to_ascii_lowercase()),
        Some(AuthScheme::ApiKey { location, name }) => format!("{} {name}", location.as_str()),
        Some(AuthScheme::None) | None => name.clone(),
    };
    let ways = operation
        .security
        .iter()
        .filter(|way| !way.is_empty())
        .map(|way| Vec::from_iter(way.iter().map(words).collect::<BTreeSet<_>>()).join(" and "));
    ways.chain((!operation.needs_credentials()).then(|| ANONYMOUS.to_owned()))
        .collect()
}
