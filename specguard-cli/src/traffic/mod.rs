//! Reads recorded traffic, and turns it into regression tests or a parity corpus.
//!
//! ```text
//! HAR or AREX -> Traffic -> Filter -> Scenarios -> tests, corpus
//! ```

pub mod arex;
pub mod corpus;
mod filter;
pub mod har;
mod links;
mod regression;
mod replay;
mod route;
mod scenario;
mod secrets;
mod structure;
#[cfg(test)]
mod tests;

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use http::{HeaderMap, HeaderName, HeaderValue};
use specguard_runtime::exchange::Exchange;
use specguard_runtime::http::parse_url;
use url::Url;

pub use filter::Filter;
pub use regression::Tests;
pub use scenario::{Options, Scenarios};

use crate::files::FileError;

/// What was recorded.
#[derive(Clone, Default)]
pub struct Traffic {
    /// The usable exchanges, oldest first. Their secrets are still in them.
    exchanges: Vec<(Url, Exchange)>,
    /// Those of every entry, since a sign-in on another host hands out the API's tokens.
    secrets: secrets::Secrets,
    /// How many entries were left out, for each reason.
    pub skipped: Skipped,
}

/// Counts of entries that were left out, by reason.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Skipped(pub BTreeMap<String, usize>);

/// Why traffic could not be imported. Nothing was written.
#[derive(Debug, thiserror::Error)]
pub enum TrafficError {
    /// A file could not be read.
    #[error(transparent)]
    File(#[from] FileError),
    /// The file is damaged, or something else.
    #[error("{} is not a HAR file: {problem}", path.display())]
    NotHar {
        /// The file.
        path: PathBuf,
        /// What is wrong, and where.
        problem: String,
    },
    /// The storage service did not give the records.
    #[error("cannot read from AREX: {0}")]
    Arex(String),
    /// No request is left.
    #[error("no request is left to import{0}")]
    Empty(Skipped),
}

impl Traffic {
    /// The exchanges for a baseline, with paths that start below the base URL. With `tested`, they
    /// are those of these operations alone, under the names that the tests use.
    pub fn for_baseline(
        &self,
        scenarios: &Scenarios,
        tested: Option<&BTreeSet<String>>,
    ) -> Vec<Exchange> {
        let mut exchanges = Vec::new();
        for ((url, exchange), operation) in self.exchanges.iter().zip(&scenarios.operations) {
            let operation = operation
                .clone()
                .filter(|it| tested.is_some_and(|all| all.contains(it)));
            if tested.is_none() || operation.is_some() {
                let mut rebased = url.clone();
                rebased.set_path(
                    url.path()
                        .strip_prefix(&scenarios.base_path)
                        .unwrap_or(url.path()),
                );
                let mut exchange = Exchange {
                    operation,
                    ..exchange.clone()
                };
                exchange.request.url = rebased.into();
                exchanges.push(exchange);
            }
        }
        exchanges
    }

    /// Adds an exchange, or counts why there is none.
    fn add(&mut self, entry: Result<Exchange, &str>) {
        let located = entry.and_then(|exchange| {
            Ok((
                parse_url(&exchange.request.url).ok_or("no HTTP URL")?,
                exchange,
            ))
        });
        match located {
            Ok((url, exchange)) => {
                self.secrets.learn(&url, &exchange);
                self.exchanges.push((url, exchange));
            }
            Err(reason) => self.skipped.count(reason, 1),
        }
    }
}

impl Skipped {
    fn count(&mut self, reason: &str, entries: usize) {
        *self.0.entry(reason.to_owned()).or_default() += entries;
    }
}

/// A line for each reason, each after a line break.
impl std::fmt::Display for Skipped {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let mut reasons = self.0.iter();
        reasons.try_for_each(|(reason, count)| write!(formatter, "\n  skipped {count}: {reason}"))
    }
}

/// Leaves out what is no header, such as `:authority` of HTTP/2.
fn header_map<'a>(pairs: impl IntoIterator<Item = (&'a str, &'a str)>) -> HeaderMap {
    let header = |(name, value)| {
        Some((
            HeaderName::try_from(name).ok()?,
            HeaderValue::try_from(value).ok()?,
        ))
    };
    // Chromium joins repeated headers with line feeds.
    let lines = pairs
        .into_iter()
        .flat_map(|(name, value)| value.split('\n').map(move |line| (name, line)));
    lines.take(MAX_HEADERS).filter_map(header).collect()
}

/// A `HeaderMap` panics when it gets too large.
const MAX_HEADERS: usize = 1000;
