//! Turns a case into a request, filling in its `${NAME}`s.

use std::collections::HashMap;
use std::path::PathBuf;

use bytes::Bytes;
use http::header::CONTENT_TYPE;
use http::{HeaderMap, HeaderName, HeaderValue};
use serde_json::Value;
use sha2::{Digest, Sha256};
use specguard_runtime::exchange::{HttpRequest, encode_segment};

use super::corpus::{Case, Upload};

/// What is wrong with one field of a case. The message holds no value of a variable.
#[derive(Debug)]
pub(super) struct Problem {
    pub field: &'static str,
    /// The variable that has no value, if that is the problem.
    pub variable: Option<String>,
    pub message: String,
}

impl Problem {
    pub fn new(field: &'static str, message: impl Into<String>) -> Self {
        Self {
            field,
            variable: None,
            message: message.into(),
        }
    }
}

/// What a `${NAME}` stands for.
pub(super) enum Filling {
    /// The user's own text, which goes in as it is.
    Variable(Value),
    /// A server's value, which must not change the shape of a path.
    Saved(Value),
}

type Lookup<'a> = &'a mut dyn FnMut(&str) -> Option<Filling>;

/// The request of `case`. Its `url` is the path and query alone.
pub(super) fn build(
    case: &Case,
    uploads: &HashMap<PathBuf, Bytes>,
    lookup: Lookup,
) -> Result<HttpRequest, Problem> {
    let url = path_and_query(case, lookup)?;
    let mut headers = headers(case, lookup)?;
    let body = if let Some(json) = &case.json {
        let usual = HeaderValue::from_static("application/json");
        headers.entry(CONTENT_TYPE).or_insert(usual);
        fill_json(json, lookup)?.to_string().into()
    } else if let Some(data) = &case.data {
        fill("data", data, lookup)?.into()
    } else if let Some(files) = &case.files {
        multipart(files, uploads, &mut headers)?
    } else {
        Bytes::new()
    };
    Ok(HttpRequest {
        method: case.method.0.clone(),
        url,
        headers,
        body,
    })
}

/// Whether `name` may stand between `${` and `}`.
pub(super) fn is_variable(name: &str) -> bool {
    name.starts_with(|c: char| !c.is_ascii_digit())
        && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
}

/// A scalar as it is written in a URL or a header.
pub(super) fn plain(value: &Value) -> String {
    value
        .as_str()
        .map_or_else(|| value.to_string(), str::to_owned)
}

fn path_and_query(case: &Case, lookup: Lookup) -> Result<String, Problem> {
    let mut path = fill("path", &case.path, lookup)?;
    let is_blank = |c: char| c.is_whitespace() || c.is_control();
    if !path.starts_with('/') || path.contains("://") || path.contains(is_blank) {
        let rule = "a path starts with `/`, and has no white space and no `://`";
        return Err(Problem::new("path", rule));
    }
    path.truncate(path.find('#').unwrap_or(path.len()));
    let mut query = url::form_urlencoded::Serializer::new(String::new());
    for (name, values) in &case.query {
        let name = fill("query", name, lookup)?;
        let values = values
            .as_array()
            .map_or(std::slice::from_ref(values), Vec::as_slice);
        for value in values {
            query.append_pair(&name, &fill_scalar("query", &name, value, lookup)?);
        }
    }
    let query = query.finish();
    if !query.is_empty() {
        path.push(if path.contains('?') { '&' } else { '?' });
        path.push_str(&query);
    }
    Ok(path)
}

fn headers(case: &Case, lookup: Lookup) -> Result<HeaderMap, Problem> {
    let mut headers = HeaderMap::new();
    for (name, value) in &case.headers {
        let value = HeaderValue::try_from(fill_scalar("headers", name, value, lookup)?);
        let invalid = |why: &str| Problem::new("headers", format!("the header `{name}` {why}"));
        headers.append(
            HeaderName::try_from(name).map_err(|_| invalid("has an invalid name"))?,
            value.map_err(|_| invalid("holds a line break or a control character"))?,
        );
    }
    Ok(headers)
}

fn multipart(
    files: &[Upload],
    uploads: &HashMap<PathBuf, Bytes>,
    headers: &mut HeaderMap,
) -> Result<Bytes, Problem> {
    // A digest of the contents is the same for each side, and cannot occur in them.
    let mut digest = Sha256::new();
    files
        .iter()
        .for_each(|file| digest.update(&uploads[&file.path]));
    let boundary = hex(&digest.finalize()[..16]);
    let quoted = |text: &str| (text.replace('"', "%22").replace('\r', "%0D")).replace('\n', "%0A");
    let mut body = Vec::new();
    for file in files {
        let media_type = file.content_type.as_deref();
        let media_type = media_type.unwrap_or("application/octet-stream");
        if HeaderValue::try_from(media_type).is_err() || file.field.is_empty() {
            let rule = "an upload needs a `field`, and a `content_type` on one line";
            return Err(Problem::new("files", rule));
        }
        let head = format!(
            "--{boundary}\r\nContent-Disposition: form-data; name=\"{}\"; filename=\"{}\"\r\n\
             Content-Type: {media_type}\r\n\r\n",
            quoted(&file.field),
            quoted(&file.path.file_name().unwrap_or_default().to_string_lossy()),
        );
        body.extend([head.as_bytes(), &uploads[&file.path], b"\r\n"].concat());
    }
    body.extend(format!("--{boundary}--\r\n").as_bytes());
    let media_type = HeaderValue::try_from(format!("multipart/form-data; boundary={boundary}"));
    headers.insert(CONTENT_TYPE, media_type.expect("hex digits fit a header"));
    Ok(body.into())
}

/// `bytes` as lower-case hexadecimal digits.
pub(super) fn hex(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect()
}

fn fill_scalar(
    field: &'static str,
    name: &str,
    value: &Value,
    lookup: Lookup,
) -> Result<String, Problem> {
    if value.is_null() || value.is_array() || value.is_object() {
        let message = format!("`{name}` must be a string, a number or a boolean");
        return Err(Problem::new(field, message));
    }
    fill(field, &plain(value), lookup)
}

/// A string that is one `${NAME}` and nothing else takes the JSON type of the saved value.
fn fill_json(value: &Value, lookup: Lookup) -> Result<Value, Problem> {
    match value {
        Value::String(text) => match placeholder(text) {
            Some((name, "")) if name != "$" => match find("json", name, lookup)? {
                Filling::Variable(value) | Filling::Saved(value) => Ok(value),
            },
            _ => fill("json", text, lookup).map(Value::from),
        },
        Value::Array(items) => items.iter().map(|item| fill_json(item, lookup)).collect(),
        Value::Object(fields) => (fields.iter())
            .map(|(name, field)| Ok((fill("json", name, lookup)?, fill_json(field, lookup)?)))
            .collect(),
        scalar => Ok(scalar.clone()),
    }
}

fn fill(field: &'static str, template: &str, lookup: Lookup) -> Result<String, Problem> {
    let mut text = String::with_capacity(template.len());
    let mut rest = template;
    while let Some(start) = rest.find("${") {
        text.push_str(&rest[..start]);
        let (name, after) = placeholder(&rest[start..]).unwrap_or(("$", &rest[start + 1..]));
        rest = after;
        if name == "$" {
            text.push('$');
            continue;
        }
        text += &match find(field, name, lookup)? {
            Filling::Saved(value) if field == "path" => segment(name, &plain(&value))?,
            Filling::Variable(value) | Filling::Saved(value) => plain(&value),
        };
    }
    Ok(text + rest)
}

/// The name in the `${NAME}` that `text` starts with, and what follows. `${$}` is a dollar sign.
fn placeholder(text: &str) -> Option<(&str, &str)> {
    let (name, after) = text.strip_prefix("${")?.split_once('}')?;
    (name == "$" || is_variable(name)).then_some((name, after))
}

fn find(field: &'static str, name: &str, lookup: Lookup) -> Result<Filling, Problem> {
    lookup(name).ok_or_else(|| Problem {
        field,
        variable: Some(name.to_owned()),
        message: format!("the variable {name} is not set, and no earlier case saves it"),
    })
}

/// An empty or dotted id would turn `DELETE /pets/${id}` into a request about all pets.
fn segment(name: &str, value: &str) -> Result<String, Problem> {
    if matches!(value, "" | "." | "..") {
        let message = format!("the value saved as {name} cannot be part of a path");
        return Err(Problem::new("path", message));
    }
    Ok(encode_segment(value))
}
