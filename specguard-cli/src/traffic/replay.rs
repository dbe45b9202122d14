//! One recorded request, made fit to send again: no secret, no stale id, no trace of the browser.

use std::collections::BTreeSet;

use http::StatusCode;
use indexmap::IndexMap;
use percent_encoding::percent_decode_str;
use serde_json::Value;
use specguard_runtime::exchange::{Exchange, is_json, is_read, media_type};
use specguard_runtime::redact::{escape_token, is_secret_name};
use url::Url;

use super::links::{Key, Links};
use super::route::Route;
use super::secrets::{self, Secrets};
use crate::plan::words::is_one_of;

/// Headers of the connection, the browser, its cache, a proxy or a tracer.
const DROPPED_HEADERS: &str = "accept-encoding accept-language baggage cache-control connection \
    content-length dnt expect forwarded host if-modified-since if-none-match keep-alive origin \
    postman-token pragma priority referer te trailer transfer-encoding upgrade user-agent via \
    x-correlation-id x-real-ip x-request-id";
const DROPPED_HEADER_STARTS: &str = "arex- proxy- sec- sentry- traceparent tracestate upgrade- \
    x-amzn-trace x-b3- x-datadog- x-forwarded-";

/// What replaces a secret that the server refused.
const WRONG_SECRET: &str = "not-a-valid-secret";

const MAX_BODY_BYTES: usize = 1 << 20;

/// A value in a request.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) enum Part {
    Text(String),
    /// A secret: the name of its variable.
    Variable(String),
    Key(Key),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) enum Body {
    None,
    /// A document, with the pointers of the values that are filled in later.
    Json(Value, Vec<(String, Part)>),
    Form(Vec<(String, Part)>),
    Text(String),
}

/// One segment of a path.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) enum Segment {
    /// As it was sent, percent-encoded.
    Fixed(String),
    /// A name, and a decoded value.
    Parameter(String, Part),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Replay {
    pub method: String,
    /// The key of the operation.
    pub operation: String,
    pub path: Vec<Segment>,
    pub query: Vec<(String, Part)>,
    pub headers: Vec<(String, Part)>,
    /// Whether `Authorization` held a bearer token.
    pub has_bearer: bool,
    pub body: Body,
    pub status: u16,
}

impl Part {
    pub fn key(&self) -> Option<&Key> {
        match self {
            Self::Key(key) => Some(key),
            Self::Text(_) | Self::Variable(_) => None,
        }
    }
}

impl Replay {
    /// The values of each name, in the order of first mention.
    pub fn by_name(pairs: &[(String, Part)]) -> IndexMap<&str, Vec<&Part>> {
        let mut grouped = IndexMap::<&str, Vec<&Part>>::new();
        for (name, part) in pairs {
            grouped.entry(name).or_default().push(part);
        }
        grouped
    }

    pub fn mutates(&self) -> bool {
        !is_read(&self.method)
    }

    pub fn parts(&self) -> impl Iterator<Item = &Part> {
        let body = match &self.body {
            Body::Json(_, parts) | Body::Form(parts) => &parts[..],
            Body::None | Body::Text(_) => &[],
        };
        let named = self.query.iter().chain(&self.headers).chain(body);
        self.path_parameters()
            .map(|(_, part)| part)
            .chain(named.map(|(_, part)| part))
    }

    pub fn path_parameters(&self) -> impl Iterator<Item = (&String, &Part)> {
        self.path.iter().filter_map(|segment| match segment {
            Segment::Parameter(name, part) => Some((name, part)),
            Segment::Fixed(_) => None,
        })
    }
}

/// Makes the replay of one exchange.
pub(super) struct Builder<'a> {
    secrets: &'a Secrets,
    links: &'a Links,
    exchange: &'a Exchange,
    /// The positions of the writes that the request depends on.
    needs: BTreeSet<usize>,
}

impl<'a> Builder<'a> {
    pub fn new(secrets: &'a Secrets, links: &'a Links, exchange: &'a Exchange) -> Self {
        Self {
            secrets,
            links,
            exchange,
            needs: BTreeSet::new(),
        }
    }

    /// The replay and the writes that it needs, or why there can be none.
    pub fn build(
        mut self,
        url: &Url,
        route: &Route,
    ) -> Result<(Replay, BTreeSet<usize>), &'static str> {
        let Exchange {
            request, response, ..
        } = self.exchange;
        let path = self.path(route);
        let template = path.iter().map(|segment| match segment {
            Segment::Fixed(text) => text.clone(),
            Segment::Parameter(name, _) => format!("{{{name}}}"),
        });
        let own_key = || format!("{} /{}", request.method, Vec::from_iter(template).join("/"));
        let authorization = request.headers.get(http::header::AUTHORIZATION);
        let replay = Replay {
            method: request.method.to_string(),
            operation: route.described.clone().unwrap_or_else(own_key),
            query: self.pairs(url.query().unwrap_or_default().as_bytes())?,
            headers: self.headers(),
            has_bearer: authorization
                .is_some_and(|it| it.as_bytes().to_ascii_lowercase().starts_with(b"bearer ")),
            body: self.body()?,
            status: response.status.as_u16(),
            path,
        };
        Ok((replay, self.needs))
    }

    fn path(&mut self, route: &Route) -> Vec<Segment> {
        let (mut path, mut so_far, mut previous) = (Vec::new(), String::new(), "path");
        let mut names: Vec<String> = route
            .segments
            .iter()
            .filter_map(|it| it.1.clone())
            .collect();
        for (sent, name) in &route.segments {
            let text = percent_decode_str(sent).decode_utf8_lossy();
            so_far = format!("{so_far}/{text}");
            let record = self.links.record(&so_far);
            self.needs.extend(record.map(|(write, _)| write));
            let is_secret =
                name.as_deref().is_some_and(is_secret_name) || self.secrets.appear_in(&text);
            let part = match record.and_then(|(_, key)| key.clone()) {
                Some(key) => Part::Key(key),
                None => self.part(name.as_deref().unwrap_or(previous), &text, is_secret),
            };
            let varies = !matches!(part, Part::Text(_)) || crate::drift::looks_like_id(&text);
            path.push(match name {
                Some(name) => Segment::Parameter(name.clone(), part),
                None if varies && route.described.is_none() => {
                    let numbered = (2..).map(|number| format!("id{number}"));
                    let mut free = ["id".to_owned()].into_iter().chain(numbered);
                    let name = free
                        .find(|name| !names.contains(name))
                        .expect("numbers never end");
                    names.push(name.clone());
                    Segment::Parameter(name, part)
                }
                None => {
                    previous = sent;
                    Segment::Fixed(sent.clone())
                }
            });
        }
        path
    }

    fn pairs(&mut self, encoded: &[u8]) -> Result<Vec<(String, Part)>, &'static str> {
        let pair = |(name, value): (std::borrow::Cow<str>, std::borrow::Cow<str>)| {
            self.check_name(&name)?;
            let part = self.part(&name, &value, self.secrets.in_parameter(&name, &value));
            Ok((name.into_owned(), part))
        };
        url::form_urlencoded::parse(encoded).map(pair).collect()
    }

    fn headers(&mut self) -> Vec<(String, Part)> {
        let headers = &self.exchange.request.headers;
        let mut kept = Vec::new();
        for name in headers.keys().map(http::HeaderName::as_str) {
            let values = headers.get_all(name).iter();
            let values: Vec<_> = values
                .map(|it| String::from_utf8_lossy(it.as_bytes()))
                .collect();
            let value = values.join(if name == "cookie" { "; " } else { ", " });
            let is_dropped = is_one_of(name, DROPPED_HEADERS)
                || DROPPED_HEADER_STARTS
                    .split(' ')
                    .any(|start| name.starts_with(start))
                || (name == "accept" && value == "*/*")
                || (name == "content-type" && self.exchange.request.body.is_empty());
            // A short secret such as `json` must not make a variable of these.
            let describes_content = matches!(name, "accept" | "content-type");
            if !is_dropped {
                let is_secret = !describes_content && self.secrets.in_header(name, &value);
                kept.push((name.to_owned(), self.part(name, &value, is_secret)));
            }
        }
        kept.sort_by(|one, other| one.0.cmp(&other.0));
        kept
    }

    fn body(&mut self) -> Result<Body, &'static str> {
        let request = &self.exchange.request;
        let media_type = media_type(&request.headers).unwrap_or_default();
        let text = str::from_utf8(&request.body)
            .ok()
            .filter(|_| !media_type.starts_with("multipart/"));
        let text = text.ok_or("an upload, which recorders do not keep whole")?;
        if text.is_empty() {
            return Ok(Body::None);
        }
        if text.len() > MAX_BODY_BYTES {
            return Err("a request body above 1 MiB");
        }
        match serde_json::from_str(text) {
            Ok(sent) => {
                let (mut document, mut parts) = (Value::clone(&sent), Vec::new());
                self.take_parts(&mut document, "", "value", false, &mut parts)?;
                // A `Value` rounds an integer beyond 64 bits.
                let is_exact = text
                    .split(|c: char| !c.is_ascii_digit())
                    .all(|run| run.len() < 20);
                Ok(
                    match (is_exact && is_json(&media_type)) || document != sent {
                        true => Body::Json(document, parts),
                        false => Body::Text(text.to_owned()),
                    },
                )
            }
            _ if media_type == "application/x-www-form-urlencoded" => {
                self.pairs(&request.body).map(Body::Form)
            }
            _ if self.secrets.may_be_in(text) => {
                Err("a secret in a body that is neither JSON nor a form")
            }
            _ => Ok(Body::Text(text.to_owned())),
        }
    }

    /// Moves each secret and key out of `value`, which is the field `name` at `pointer`.
    fn take_parts(
        &mut self,
        value: &mut Value,
        pointer: &str,
        name: &str,
        is_hidden: bool,
        parts: &mut Vec<(String, Part)>,
    ) -> Result<(), &'static str> {
        let text = match value {
            Value::Array(items) => {
                return (items.iter_mut().enumerate()).try_for_each(|(index, item)| {
                    self.take_parts(item, &format!("{pointer}/{index}"), name, is_hidden, parts)
                });
            }
            Value::Object(fields) => {
                return fields.iter_mut().try_for_each(|(name, field)| {
                    self.check_name(name)?;
                    let pointer = format!("{pointer}/{}", escape_token(name));
                    self.take_parts(
                        field,
                        &pointer,
                        name,
                        is_hidden || is_secret_name(name),
                        parts,
                    )
                });
            }
            Value::String(text) => text.clone(),
            Value::Number(number) => number.to_string(),
            Value::Null | Value::Bool(_) => return Ok(()),
        };
        match self.part(name, &text, is_hidden || self.secrets.appear_in(&text)) {
            Part::Text(same) if same == text => {}
            Part::Text(other) => *value = other.into(),
            part => {
                *value = Value::Null;
                parts.push((pointer.to_owned(), part));
            }
        }
        Ok(())
    }

    /// No variable can stand for a name. A password such as `password` is no reason to refuse.
    fn check_name(&self, name: &str) -> Result<(), &'static str> {
        let is_secret = name.contains(|c: char| c.is_ascii_digit()) && self.secrets.appear_in(name);
        if is_secret {
            Err("a secret as the name of a field")
        } else {
            Ok(())
        }
    }

    fn part(&mut self, name: &str, text: &str, is_secret: bool) -> Part {
        if let Some(key) = self.links.id(name, text) {
            self.needs.insert(key.request);
            Part::Key(key)
        } else if !is_secret || text.is_empty() {
            Part::Text(text.to_owned())
        } else if self.exchange.response.status == StatusCode::UNAUTHORIZED {
            Part::Text(WRONG_SECRET.to_owned())
        } else {
            Part::Variable(secrets::variable(name))
        }
    }
}
