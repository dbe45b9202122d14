//! A response together with its request.

use std::sync::{Arc, OnceLock};

use serde_json::Value;

use super::Message;
use crate::exchange::{Exchange, HttpRequest, HttpResponse};
use crate::suite::problem::Problem;

pub struct Answer {
    pub request: Arc<Message>,
    pub response: HttpResponse,
    pub ending: Ending,
    json: OnceLock<Option<Value>>,
}

/// Why the reading of a response stopped.
#[derive(Clone, Copy, PartialEq)]
pub enum Ending {
    Complete,
    /// It is a stream, and its start is enough.
    Stream,
    /// It passed the size limit.
    TooLarge,
    /// TLS turned away a client without a certificate, which stands for a 401.
    Refused,
}

impl Answer {
    pub fn new(request: &Arc<Message>, response: HttpResponse, ending: Ending) -> Arc<Self> {
        Arc::new(Self {
            request: Arc::clone(request),
            response,
            ending,
            json: OnceLock::new(),
        })
    }

    pub fn status(&self) -> u16 {
        self.response.status.as_u16()
    }

    pub fn is_success(&self) -> bool {
        self.response.status.is_success()
    }

    pub fn is_gone(&self) -> bool {
        matches!(self.status(), 404 | 410)
    }

    /// The values of a header, joined as HTTP allows.
    pub fn header(&self, name: &str) -> Option<String> {
        let values = self.response.headers.get_all(name).iter();
        let values: Vec<_> = values
            .map(|value| String::from_utf8_lossy(value.as_bytes()))
            .collect();
        (!values.is_empty()).then(|| values.join(", "))
    }

    pub fn json(&self) -> Option<&Value> {
        let body = &self.response.body[..];
        let body = body.strip_prefix("\u{feff}".as_bytes()).unwrap_or(body);
        self.json
            .get_or_init(|| serde_json::from_slice(body).ok())
            .as_ref()
    }

    /// The body as JSON, for a check that needs it.
    pub fn document(self: &Arc<Self>) -> Result<&Value, Problem> {
        self.json().ok_or_else(|| match self.ending {
            Ending::TooLarge => {
                let key = &self.request.operation.key;
                Problem::blocked(format!("the response of {key} is too large to check"))
                    .answered(self)
                    .help("raise SPECGUARD_MAX_RESPONSE_BYTES")
            }
            _ if self.response.body.is_empty() => {
                Problem::mismatch(self, "", "json", "empty", "no body")
            }
            _ => Problem::mismatch(self, "", "json", "malformed", "a body that is not JSON"),
        })
    }

    /// The exchange without its credentials.
    pub fn exchange(&self) -> Exchange {
        Exchange {
            operation: Some(self.request.operation.key.clone()),
            request: HttpRequest {
                method: self.request.operation.method.clone(),
                url: self.request.url.to_string(),
                headers: self.request.headers.clone(),
                body: self.request.body.bytes.clone(),
            },
            response: self.response.clone(),
        }
    }
}
