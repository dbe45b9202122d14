//! A request with all its values drawn, which can be sent any number of times.

use std::sync::Arc;

use http::header::{ACCEPT, CONTENT_LENGTH, CONTENT_TYPE, COOKIE};
use http::{HeaderMap, HeaderValue, Method};
use serde_json::Value;
use url::Url;

use super::body::Body;
use super::parameters::{Parameter, add_cookies, header_value, headers, url};
use super::{Credentials, Service, auth};
use crate::contract::OperationContract;
use crate::exchange::{is_json, is_read};
use crate::suite::catalog::Operation;
use crate::suite::input::{Drawing, Node, Origin, text};
use crate::suite::problem::Problem;
use crate::suite::records::keys;
use crate::suite::request::Draft;
use crate::suite::session::Session;

/// It holds no credentials: they are added each time that it is sent.
pub struct Message {
    pub operation: Arc<Operation>,
    pub service: Arc<Service>,
    pub parameters: Vec<Parameter>,
    /// The body before it was encoded, or `null`.
    pub document: Value,
    pub url: Url,
    pub headers: HeaderMap,
    pub body: Body,
    pub credentials: Credentials,
    pub is_impatient: bool,
    /// Whether another draw might avoid a conflict.
    pub may_collide: bool,
    random: Vec<String>,
}

impl Message {
    pub fn draw(session: &Session, draft: &Draft) -> Result<Arc<Self>, Problem> {
        let operation = session.catalog.operation(&draft.operation)?;
        let service = session.service(&operation.service)?;
        let mut drawing = Drawing::new(session);
        let mut parameters = Vec::with_capacity(draft.parameters.len());
        for (location, name, input) in &draft.parameters {
            parameters.push(Parameter {
                location: *location,
                name: name.clone(),
                value: drawing.draw(&input.node)?,
                origin: input.origin,
                is_unknown: matches!(input.node, Node::Drawn { unknown: true, .. }),
            });
        }
        drawing.json.clear();
        let document = draft
            .body
            .as_ref()
            .map(|body| drawing.draw(body))
            .transpose()?;
        let mut headers = headers(&operation, &parameters)?;
        let chosen = headers
            .get(CONTENT_TYPE)
            .and_then(|value| value.to_str().ok());
        let media_type = chosen
            .or(operation.contract.media_type.as_deref())
            .unwrap_or("application/json");
        let body = match (&document, &draft.bytes) {
            (Some(document), _) => {
                Body::new(media_type, &operation.contract, document, drawing.json)
            }
            (None, Some(bytes)) => Body::verbatim(media_type, bytes.clone()),
            (None, None) => Body::default(),
        };
        if let Some(media_type) = &body.media_type {
            headers.insert(CONTENT_TYPE, header_value("Content-Type", media_type)?);
        }
        Ok(Arc::new(Self {
            url: url(&service.base_url, &operation, &parameters)?,
            document: document.unwrap_or_default(),
            credentials: draft.credentials,
            is_impatient: draft.is_impatient,
            may_collide: drawing.may_collide,
            random: drawing.random,
            operation,
            service,
            parameters,
            headers,
            body,
        }))
    }

    /// The request with the suite's own headers and the credentials.
    pub fn to_wire(&self, session: &Session) -> Result<reqwest::Request, Problem> {
        let mut request = reqwest::Request::new(self.operation.method.clone(), self.url.clone());
        *request.timeout_mut() = Some(session.settings.timeout);
        let headers = request.headers_mut();
        let accept = self
            .operation
            .accept
            .get_or_init(|| accept(&self.operation.contract));
        headers.extend(
            HeaderValue::try_from(accept)
                .ok()
                .map(|value| (ACCEPT, value)),
        );
        let takes_body = matches!(
            self.operation.method,
            Method::POST | Method::PUT | Method::PATCH
        );
        if takes_body && self.body.bytes.is_empty() {
            headers.insert(CONTENT_LENGTH, 0.into());
        }
        if self.body.media_type.is_some() {
            *request.body_mut() = Some(self.body.bytes.clone().into());
        }
        auth::sign(session, self, &mut request)?;
        for (name, value) in &self.headers {
            if name == COOKIE {
                add_cookies(
                    request.headers_mut(),
                    &String::from_utf8_lossy(value.as_bytes()),
                )?;
            } else {
                request.headers_mut().insert(name, value.clone());
            }
        }
        Ok(request)
    }

    pub fn is_read(&self) -> bool {
        is_read(self.operation.method.as_str())
    }

    /// The parameter `name`, from the path if it is there.
    pub fn parameter(&self, name: &str) -> Option<&Parameter> {
        let named = self
            .parameters
            .iter()
            .filter(|parameter| parameter.name == name);
        named.min_by_key(|parameter| parameter.location)
    }

    /// The path parameters, in the order of the path.
    pub fn path_parameters(&self) -> impl Iterator<Item = &Parameter> {
        self.operation
            .holes()
            .filter_map(|name| self.parameter(name))
    }

    /// Whether the path names the record that this request may create.
    pub fn creates_at_its_path(&self) -> bool {
        self.operation.contract.creates.is_some() && self.operation.method != Method::POST
    }

    /// Whether the path parameter `name` is the key that this request creates a record under.
    pub fn is_key(&self, name: &str) -> bool {
        self.creates_at_its_path() && self.operation.holes().last() == Some(name)
    }

    /// The strongest claim that the suite has to anything in the path.
    pub fn origin(&self) -> Origin {
        let origins = self.path_parameters().map(|parameter| parameter.origin);
        origins.max().unwrap_or(Origin::Other)
    }

    /// Whether `value` cannot be the key of a record that was there before this run.
    pub fn is_novel(&self, value: &Value) -> bool {
        let text = text(value);
        keys::holds_marker(&text) || self.random.contains(&text)
    }
}

/// The documented media types of success, JSON if there is a choice, and the JSON of errors.
fn accept(contract: &OperationContract) -> String {
    let types = |success: bool| {
        let responses = contract.responses.iter();
        let responses = responses.filter(move |(status, _)| status.starts_with('2') == success);
        responses.flat_map(|(_, response)| response.content.keys().map(String::as_str))
    };
    let has_json = types(true).any(is_json);
    let mut wanted: Vec<&str> = types(true)
        .filter(|name| is_json(name) || !has_json)
        .collect();
    if wanted.is_empty() {
        return "*/*".to_owned();
    }
    wanted.extend(types(false).filter(|name| is_json(name)));
    let mut seen = std::collections::HashSet::new();
    wanted.retain(|name| seen.insert(*name));
    wanted.join(", ")
}
