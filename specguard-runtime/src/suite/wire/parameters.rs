//! Puts parameters into the URL and the headers.

use http::header::COOKIE;
use http::{HeaderMap, HeaderName, HeaderValue};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use url::Url;

use super::style;
use crate::contract::{Location, OperationContract, Serialization};
use crate::suite::catalog::Operation;
use crate::suite::input::Origin;
use crate::suite::problem::Problem;

#[derive(Clone, Serialize, Deserialize)]
pub struct Parameter {
    pub location: Location,
    pub name: String,
    pub value: Value,
    #[serde(skip)]
    pub origin: Origin,
    /// Whether it is meant to name nothing.
    #[serde(skip)]
    pub is_unknown: bool,
}

impl Parameter {
    pub fn new(location: Location, name: &str, value: Value) -> Self {
        Self {
            location,
            name: name.to_owned(),
            value,
            origin: Origin::Other,
            is_unknown: false,
        }
    }

    fn serialization(&self, contract: &OperationContract) -> Serialization {
        let key = || format!("{} {}", self.location.as_str(), self.name);
        let given = (!contract.styles.is_empty()).then(|| contract.styles.get(&key()));
        given
            .flatten()
            .copied()
            .unwrap_or(Serialization::usual(self.location))
    }

    fn inline(&self, contract: &OperationContract) -> String {
        style::inline(
            self.location,
            self.serialization(contract),
            &self.name,
            &self.value,
        )
    }

    fn pairs(&self, contract: &OperationContract) -> Vec<String> {
        style::pairs(
            self.location,
            self.serialization(contract),
            &self.name,
            &self.value,
        )
    }
}

fn at(parameters: &[Parameter], location: Location) -> impl Iterator<Item = &Parameter> {
    parameters
        .iter()
        .filter(move |parameter| parameter.location == location)
}

pub fn url(base: &Url, operation: &Operation, parameters: &[Parameter]) -> Result<Url, Problem> {
    let key = &operation.key;
    let astray = || {
        Problem::blocked(format!(
            "{key} was not sent: a path value would lead to another operation"
        ))
        .note("note", "a segment of a path cannot be empty, `.` or `..`")
    };
    // Descriptions tell operations on one path apart with a fragment, which is never sent.
    let mut target = operation
        .path
        .split('#')
        .next()
        .unwrap_or_default()
        .to_owned();
    for name in operation.holes() {
        let parameter = at(parameters, Location::Path).find(|parameter| parameter.name == name);
        let parameter = parameter.ok_or_else(|| {
            Problem::configuration(format!("{key} has no value for `{name}`"))
                .help(format!("add `.path({name:?}, …)`"))
        })?;
        let value = Some(parameter.inline(&operation.contract)).filter(|value| !value.is_empty());
        target = target.replace(&format!("{{{name}}}"), &value.ok_or_else(astray)?);
    }
    let (path, fixed_query) = target.split_once('?').unwrap_or((&target, ""));
    if path.split('/').any(|segment| matches!(segment, "." | "..")) {
        return Err(astray());
    }
    let mut query = vec![
        base.query().unwrap_or_default().to_owned(),
        fixed_query.to_owned(),
    ];
    query.extend(
        at(parameters, Location::Query).flat_map(|parameter| parameter.pairs(&operation.contract)),
    );
    query.retain(|pair| !pair.is_empty());
    let mut url = base.clone();
    url.set_path(&format!("{}{path}", base.path().trim_end_matches('/')));
    url.set_query((!query.is_empty()).then(|| query.join("&")).as_deref());
    Ok(url)
}

pub fn headers(operation: &Operation, parameters: &[Parameter]) -> Result<HeaderMap, Problem> {
    let mut headers = HeaderMap::new();
    for parameter in at(parameters, Location::Header) {
        let value = header_value(&parameter.name, &parameter.inline(&operation.contract))?;
        headers.insert(header_name(&parameter.name)?, value);
    }
    for parameter in at(parameters, Location::Cookie) {
        add_cookies(
            &mut headers,
            &parameter.pairs(&operation.contract).join("; "),
        )?;
    }
    Ok(headers)
}

pub fn header_name(name: &str) -> Result<HeaderName, Problem> {
    name.parse()
        .map_err(|_| Problem::blocked(format!("`{name}` cannot be the name of a header")))
}

pub fn header_value(name: &str, value: &str) -> Result<HeaderValue, Problem> {
    HeaderValue::from_bytes(value.as_bytes())
        .map_err(|_| Problem::blocked(format!("the {name} header cannot hold a control character")))
}

/// Adds to the one `Cookie` header that a request may have.
pub fn add_cookies(headers: &mut HeaderMap, cookies: &str) -> Result<(), Problem> {
    let earlier = headers
        .get(COOKIE)
        .map(|value| String::from_utf8_lossy(value.as_bytes()) + "; ");
    let all = earlier.unwrap_or_default() + cookies;
    let value = header_value("Cookie", &all)?;
    headers.insert(COOKIE, value);
    Ok(())
}
