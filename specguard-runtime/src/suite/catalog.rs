//! Looks things up in `contract.jsonl`, and parses no line that nobody asks for.

use std::borrow::Cow;
use std::collections::HashMap;
use std::sync::{Arc, Mutex, OnceLock};

use serde::de::{DeserializeOwned, IgnoredAny};

use super::lock;
use super::problem::Problem;
use crate::contract::{FORMAT_VERSION, KnownFailure, OperationContract, SuiteContract};

/// The entries of one contract.
#[derive(Default)]
pub struct Catalog {
    pub suite: SuiteContract,
    lines: HashMap<Cow<'static, str>, &'static str>,
    operations: Mutex<HashMap<String, Arc<Operation>>>,
}

/// One operation, whether or not the contract has it.
pub struct Operation {
    pub key: String,
    pub method: http::Method,
    /// Empty in a suite of one service.
    pub service: String,
    /// The path without its service.
    pub path: String,
    pub is_described: bool,
    pub contract: OperationContract,
    pub accept: OnceLock<String>,
}

impl Operation {
    /// The names of the path parameters, in order.
    pub fn holes(&self) -> impl Iterator<Item = &str> {
        let starts = self.path.split('{').skip(1);
        starts.filter_map(|rest| Some(rest.split_once('}')?.0))
    }
}

impl Catalog {
    pub fn new(text: &'static str) -> Result<Self, Problem> {
        let mut catalog = Self::default();
        for (index, line) in text.trim_start_matches('\u{feff}').lines().enumerate() {
            if !line.trim().is_empty() {
                let key = key_of(line).ok_or_else(|| damaged(&format!("line {}", index + 1)))?;
                catalog.lines.insert(key, line);
            }
        }
        catalog.suite = catalog.get("suite")?.unwrap_or_default();
        if catalog.suite.version > FORMAT_VERSION {
            let cause = "contract.jsonl was written for a newer specguard-runtime";
            return Err(Problem::configuration(cause).help("upgrade that dependency"));
        }
        Ok(catalog)
    }

    pub fn get<T: DeserializeOwned>(&self, key: &str) -> Result<Option<T>, Problem> {
        let Some(line) = self.lines.get(key) else {
            return Ok(None);
        };
        let (IgnoredAny, value) = serde_json::from_str(line).map_err(|_| damaged(key))?;
        Ok(Some(value))
    }

    /// The known failures of a test or of an operation.
    pub fn known(&self, owner: &str) -> Result<Vec<KnownFailure>, Problem> {
        Ok(self.get(&format!("known {owner}"))?.unwrap_or_default())
    }

    pub fn operation(&self, key: &str) -> Result<Arc<Operation>, Problem> {
        if let Some(operation) = lock(&self.operations).get(key) {
            return Ok(Arc::clone(operation));
        }
        let (method, service, path) = split(key).ok_or_else(|| {
            Problem::configuration(format!("`{key}` is not an operation"))
                .help("write a method and a path, as in `GET /pets/{petId}`")
        })?;
        let contract: Option<OperationContract> = self.get(key)?;
        let operation = Arc::new(Operation {
            key: key.to_owned(),
            method,
            service: service.to_owned(),
            path: path.to_owned(),
            is_described: contract.is_some(),
            contract: contract.unwrap_or_default(),
            accept: OnceLock::new(),
        });
        lock(&self.operations).insert(key.to_owned(), Arc::clone(&operation));
        Ok(operation)
    }
}

fn split(key: &str) -> Option<(http::Method, &str, &str)> {
    let (method, target) = key.split_once(' ')?;
    let (service, path) = match target.strip_prefix('{') {
        Some(rest) => rest.split_once('}')?,
        None => target.starts_with('/').then_some(("", target))?,
    };
    Some((method.parse().ok()?, service, path))
}

fn key_of(line: &str) -> Option<Cow<'_, str>> {
    let pair = line.trim_start().strip_prefix('[')?;
    let (plain, _) = pair.strip_prefix('"')?.split_once('"')?;
    if !plain.contains('\\') {
        return Some(plain.into());
    }
    let mut values = serde_json::Deserializer::from_str(pair).into_iter::<String>();
    values.next()?.ok().map(Cow::Owned)
}

pub fn damaged(place: &str) -> Problem {
    Problem::configuration(format!("contract.jsonl is damaged at {place}"))
        .help("run `specguard update` to write it again")
}
