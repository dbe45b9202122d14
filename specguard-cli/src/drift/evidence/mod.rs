//! From exchanges to shapes.

pub(super) mod format;
mod hash;
pub(super) mod names;
pub mod routes;
mod sent;
pub(super) mod shape;
pub(super) mod sketch;
pub(super) mod tally;
mod tape;

use std::borrow::Borrow;
use std::collections::BTreeMap;

use rayon::iter::{ParallelBridge, ParallelIterator};
use serde::{Deserialize, Serialize};
use specguard_runtime::exchange::{Exchange, HttpResponse, is_json, media_type};
use specguard_runtime::redact::Redactor;

pub use routes::Routes;

use self::sent::Sent;
use self::shape::Shape;
use self::tape::Token;

/// Headers that come from the transport, or from whatever stands in front of the API.
const PASSING_HEADERS: &str = "accept-ranges age alt-svc connection content-encoding content-length \
    content-type date expires keep-alive nel pragma report-to retry-after server server-timing \
    set-cookie trailer transfer-encoding upgrade vary via x-powered-by x-served-by x-timer x-varnish";
const PASSING_PREFIXES: [&str; 7] = [
    "cf-",
    "fly-",
    "x-amz",
    "x-azure-",
    "x-cache",
    "x-envoy-",
    "x-vercel-",
];

/// Words in the names of headers that come only when there is another page.
const PAGING_WORDS: [&str; 6] = ["continuation", "cursor", "link", "next", "prev", "previous"];

/// What stands for the media type of a response without a body.
const NO_BODY: &str = "no body";

/// What a run saw of each operation.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Shapes {
    pub(super) operations: BTreeMap<String, Answers>,
}

/// The responses of one operation.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Answers {
    pub statuses: BTreeMap<u16, Responses>,
    /// How often no connection was made, or a gateway said so with 502 to 504.
    pub unavailable: u64,
}

/// The responses of one operation with one status.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Responses {
    pub count: u64,
    pub media_types: BTreeMap<String, u64>,
    pub headers: BTreeMap<String, u64>,
    pub body: Shape,
}

pub(super) fn is_success(status: u16) -> bool {
    (200..400).contains(&status)
}

impl Shapes {
    /// Infers shapes on all cores. `exchanges` is called twice: what was sent must be known in
    /// full before any response is weighed.
    pub fn infer<I, X, E>(
        exchanges: impl Fn() -> I,
        routes: &Routes,
        secrets: &Redactor,
    ) -> Result<Self, E>
    where
        I: Iterator<Item = Result<X, E>> + Send,
        X: Borrow<Exchange> + Send,
        E: Send,
    {
        let mut sent = Sent::default();
        for exchange in exchanges() {
            let exchange = exchange?;
            let Exchange {
                request, response, ..
            } = exchange.borrow();
            if is_success(response.status.as_u16()) {
                sent.add(request);
            }
        }
        let parts = exchanges()
            .par_bridge()
            .try_fold(Self::default, |mut shapes, exchange| {
                shapes.add(exchange?.borrow(), routes, &sent, secrets);
                Ok(shapes)
            });
        parts.try_reduce(Self::default, |one, other| Ok(one.merged(other)))
    }

    fn add(&mut self, exchange: &Exchange, routes: &Routes, sent: &Sent, secrets: &Redactor) {
        let response = &exchange.response;
        let status = response.status.as_u16();
        // Being told to wait, or that a cache is fresh, says nothing of the operation.
        if matches!(status, 304 | 429) {
            return;
        }
        let declared = media_type(&response.headers);
        let may_be_json = declared.as_deref().is_none_or(is_json) && !response.truncated;
        let body = may_be_json
            .then(|| tape::read(&response.body, &sent.echoes(&exchange.request)))
            .flatten();
        let Some(operation) = routes.operation(exchange, body.as_deref(), sent, secrets) else {
            return;
        };
        let answers = self.operations.entry(operation.into_owned()).or_default();
        if (502..=504).contains(&status) {
            answers.unavailable += 1;
        } else {
            answers.statuses.entry(status).or_default().add(
                response,
                declared,
                body.as_deref(),
                secrets,
            );
        }
    }

    /// The shapes of both runs together.
    pub fn merged(mut self, other: Self) -> Self {
        if self.operations.is_empty() {
            return other;
        }
        for (operation, theirs) in other.operations {
            let ours = self.operations.entry(operation).or_default();
            ours.unavailable += theirs.unavailable;
            for (status, responses) in theirs.statuses {
                ours.statuses.entry(status).or_default().merge(responses);
            }
        }
        self
    }

    /// Every status that some operation answered with.
    pub(super) fn statuses(&self) -> impl Iterator<Item = u16> {
        self.operations
            .values()
            .flat_map(|answers| answers.statuses.keys().copied())
    }
}

impl Responses {
    fn add(
        &mut self,
        response: &HttpResponse,
        declared: Option<String>,
        body: Option<&[Token]>,
        secrets: &Redactor,
    ) {
        self.count += 1;
        let is_encoded = response
            .headers
            .contains_key(http::header::CONTENT_ENCODING);
        let media_type = match declared {
            _ if response.body.is_empty() && !response.truncated => NO_BODY.to_owned(),
            Some(name)
                if is_json(&name) && body.is_none() && !response.truncated && !is_encoded =>
            {
                format!("malformed {name}")
            }
            declared => declared.unwrap_or_else(|| "undeclared".to_owned()),
        };
        *self.media_types.entry(media_type).or_default() += 1;
        for name in response.headers.keys().map(|name| name.as_str()) {
            match self.headers.get_mut(name) {
                Some(count) => *count += 1,
                None => _ = self.headers.insert(name.to_owned(), 1),
            }
        }
        if let Some(tokens) = body {
            self.body.add_body(tokens, secrets);
        }
    }

    fn merge(&mut self, other: Self) {
        self.count += other.count;
        for (ours, theirs) in [
            (&mut self.media_types, other.media_types),
            (&mut self.headers, other.headers),
        ] {
            for (name, count) in theirs {
                *ours.entry(name).or_default() += count;
            }
        }
        self.body.merge(&other.body);
    }

    /// The API's own headers that every response had.
    pub fn steady_headers(&self) -> impl Iterator<Item = &String> {
        let is_passing = |name: &str| {
            PASSING_HEADERS.split(' ').any(|passing| passing == name)
                || PASSING_PREFIXES
                    .iter()
                    .any(|prefix| name.starts_with(prefix))
                || name.split('-').any(|word| PAGING_WORDS.contains(&word))
        };
        let steady = self
            .headers
            .iter()
            .filter(move |(name, count)| **count == self.count && !is_passing(name));
        steady.map(|(name, _)| name)
    }
}
