//! Writes a body, given as JSON, in its media type.

use bytes::Bytes;
use serde_json::{Map, Value};

use super::style;
use crate::contract::{FieldEncoding, Location, OperationContract, Serialization};
use crate::exchange::{essence, is_json, is_stream};
use crate::suite::input::text;

#[derive(Default)]
pub struct Body {
    /// `None` when there is no body.
    pub media_type: Option<String>,
    pub bytes: Bytes,
    /// What `bytes` holds, if it is multipart.
    pub parts: Vec<Part>,
}

pub struct Part {
    pub name: String,
    pub file_name: Option<String>,
    pub media_type: Option<String>,
    pub content: String,
}

impl Body {
    pub fn verbatim(media_type: &str, bytes: impl Into<Bytes>) -> Self {
        Self {
            media_type: Some(concrete(media_type).to_owned()),
            bytes: bytes.into(),
            parts: Vec::new(),
        }
    }

    /// `json` is `document` as text.
    pub fn new(
        media_type: &str,
        contract: &OperationContract,
        document: &Value,
        json: String,
    ) -> Self {
        let essence = essence(media_type);
        match document {
            _ if is_json(&essence) => Self::verbatim(media_type, json),
            Value::Object(fields) if essence == "application/x-www-form-urlencoded" => {
                Self::verbatim(media_type, form(contract, fields))
            }
            Value::Object(fields) if essence.starts_with("multipart/") => {
                multipart(&essence, contract, fields)
            }
            Value::String(text) => Self::verbatim(media_type, text.clone()),
            Value::Array(items) if is_stream(&essence) => {
                let lines: String = items.iter().map(|item| format!("{item}\n")).collect();
                Self::verbatim(media_type, lines)
            }
            _ if essence.contains('*') => Self::verbatim("application/json", json),
            _ => Self::verbatim(media_type, json),
        }
    }
}

/// One media type of a list or a range, since a request can have neither.
fn concrete(media_types: &str) -> &str {
    match media_types.split(',').next().unwrap_or_default().trim() {
        "text/*" => "text/plain",
        "image/*" => "image/png",
        range if range.contains('*') && is_json(range) => "application/json",
        range if range.contains('*') => "application/octet-stream",
        media_type => media_type,
    }
}

fn form(contract: &OperationContract, fields: &Map<String, Value>) -> String {
    let pairs = fields.iter().flat_map(|(name, value)| {
        let how = contract
            .encoding
            .get(name)
            .and_then(|field| field.serialization);
        let how = how.unwrap_or(Serialization::usual(Location::Query));
        style::pairs(Location::Query, how, name, value)
    });
    pairs.collect::<Vec<_>>().join("&")
}

fn multipart(essence: &str, contract: &OperationContract, fields: &Map<String, Value>) -> Body {
    let usual = FieldEncoding::default();
    let mut parts = Vec::new();
    for (name, value) in fields {
        let encoding = contract.encoding.get(name).unwrap_or(&usual);
        let is_document = !encoding.file && encoding.content_type.as_deref().is_some_and(is_json);
        let items = match value {
            Value::Array(items) if !is_document => items.as_slice(),
            single => std::slice::from_ref(single),
        };
        parts.extend(items.iter().map(|item| Part::new(name, encoding, item)));
    }
    // Servers that stream an upload want the other fields before it.
    parts.sort_by_key(|part| part.file_name.is_some());
    let boundary = format!("specguard-{:032x}", fastrand::u128(..));
    let mut bytes: String = parts
        .iter()
        .map(|part| format!("--{boundary}\r\n{part}\r\n"))
        .collect();
    bytes += &format!("--{boundary}--\r\n");
    Body {
        media_type: Some(format!(
            "{}; boundary={boundary}",
            essence.replace('*', "form-data")
        )),
        bytes: bytes.into(),
        parts,
    }
}

impl Part {
    fn new(name: &str, encoding: &FieldEncoding, value: &Value) -> Self {
        let media_type = match (&encoding.content_type, value) {
            (Some(given), _) => Some(concrete(given)),
            _ if encoding.file => Some("application/octet-stream"),
            (None, Value::Array(_) | Value::Object(_)) => Some("application/json"),
            _ => None,
        };
        // Many servers judge an upload by the ending of its name.
        let extension = match media_type.and_then(|name| name.split(['/', '+', ';']).nth(1)) {
            Some(subtype) if subtype.len() <= 4 => subtype,
            _ => "txt",
        };
        Self {
            name: name.to_owned(),
            file_name: encoding.file.then(|| format!("upload.{extension}")),
            media_type: media_type.map(str::to_owned),
            content: text(value),
        }
    }
}

impl std::fmt::Display for Part {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        // Browsers escape these three in this way.
        let safe = |text: &str| {
            text.replace('"', "%22")
                .replace('\r', "%0D")
                .replace('\n', "%0A")
        };
        write!(
            formatter,
            "Content-Disposition: form-data; name=\"{}\"",
            safe(&self.name)
        )?;
        if let Some(file_name) = &self.file_name {
            write!(formatter, "; filename=\"{}\"", safe(file_name))?;
        }
        if let Some(media_type) = &self.media_type {
            write!(formatter, "\r\nContent-Type: {}", safe(media_type))?;
        }
        write!(formatter, "\r\n\r\n{}", self.content)
    }
}
