//! HAR 1.2, as browsers and proxies write it.

use std::path::Path;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use bytes::Bytes;
use http::header::CONTENT_TYPE;
use http::{HeaderMap, HeaderValue, StatusCode};
use jiff::Timestamp;
use serde::Deserialize;
use serde_json::value::RawValue;
use specguard_runtime::exchange::{Exchange, HttpRequest, HttpResponse};

use super::{Traffic, TrafficError, header_map};
use crate::files;

#[derive(Deserialize)]
struct Har<'a> {
    #[serde(borrow)]
    log: Log<'a>,
}

#[derive(Deserialize)]
struct Log<'a> {
    /// Each is read by itself, so that a bad one spoils no other.
    #[serde(borrow)]
    entries: Vec<&'a RawValue>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Entry {
    started_date_time: Option<String>,
    request: Request,
    response: Response,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Request {
    method: String,
    url: String,
    headers: Option<Vec<Pair>>,
    post_data: Option<Content>,
    body_size: Option<f64>,
}

#[derive(Deserialize)]
struct Response {
    status: f64,
    headers: Option<Vec<Pair>>,
    content: Option<Content>,
}

#[derive(Deserialize)]
struct Pair {
    name: String,
    #[serde(default)]
    value: String,
}

/// The `postData` of a request, or the `content` of a response.
#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Content {
    mime_type: Option<String>,
    size: Option<f64>,
    text: Option<String>,
    encoding: Option<String>,
    params: Option<Vec<Pair>>,
}

/// Reads the HAR file at `path`. An unusable entry is skipped and counted.
pub fn load(path: &Path) -> Result<Traffic, TrafficError> {
    parse(path, &files::read_text(path)?)
}

pub(super) fn parse(path: &Path, text: &str) -> Result<Traffic, TrafficError> {
    // The usual error would show the line, with whatever secrets it holds.
    let har: Har = serde_json::from_str(text).map_err(|error| TrafficError::NotHar {
        path: path.to_owned(),
        problem: match error.is_data() {
            true => "it is no JSON object with log.entries".to_owned(),
            false => error.to_string(),
        },
    })?;
    let entries = har.log.entries.into_iter();
    let mut entries: Vec<Option<Entry>> = entries
        .map(|raw| serde_json::from_str(raw.get()).ok())
        .collect();
    entries.sort_by_cached_key(|entry| {
        let started = entry.as_ref()?.started_date_time.as_ref()?;
        started.parse::<Timestamp>().ok()
    });
    let mut traffic = Traffic::default();
    for entry in entries {
        traffic.add(
            entry
                .ok_or("a field that is missing or has the wrong type")
                .and_then(Entry::exchange),
        );
    }
    Ok(traffic)
}

impl Entry {
    fn exchange(self) -> Result<Exchange, &'static str> {
        let Self {
            request, response, ..
        } = self;
        let status = StatusCode::from_u16(response.status as u16).map_err(|_| "no response")?;

        let sent = request.post_data.unwrap_or_default();
        let request_headers = headers(request.headers, &sent);
        let request_body = sent.body()?;
        if request_body.is_none() && request.body_size.is_some_and(|size| size > 0.0) {
            return Err("the request body was not recorded");
        }

        let received = response.content.unwrap_or_default();
        let response_headers = headers(response.headers, &received);
        let is_empty = received.size == Some(0.0) && !response_headers.contains_key(CONTENT_TYPE);
        let response_body = received.body()?;
        Ok(Exchange {
            operation: None,
            request: HttpRequest {
                method: (request.method.to_uppercase().parse()).map_err(|_| "no valid method")?,
                url: request.url,
                headers: request_headers,
                body: request_body.unwrap_or_default(),
            },
            response: HttpResponse {
                status,
                headers: response_headers,
                truncated: response_body.is_none() && !is_empty,
                body: response_body.unwrap_or_default(),
            },
        })
    }
}

/// Where a recorder left the header out, `mimeType` gives the media type of a body.
fn headers(pairs: Option<Vec<Pair>>, content: &Content) -> HeaderMap {
    let mut headers = header_map(pairs.iter().flatten().map(|it| (&*it.name, &*it.value)));
    let has_body =
        content.params.is_some() || content.text.as_ref().is_some_and(|it| !it.is_empty());
    let media_type = content
        .mime_type
        .as_ref()
        .filter(|it| has_body && it.contains('/'));
    if let Some(media_type) = media_type.and_then(|it| HeaderValue::try_from(it).ok()) {
        headers.entry(CONTENT_TYPE).or_insert(media_type);
    }
    headers
}

impl Content {
    /// `None` if the body was not recorded. It is never compressed, whatever the headers say.
    fn body(self) -> Result<Option<Bytes>, &'static str> {
        let params = self.params.unwrap_or_default();
        Ok(
            match self
                .text
                .filter(|text| !text.is_empty() || params.is_empty())
            {
                Some(text) if self.encoding.as_deref() == Some("base64") => {
                    let digits: String = text.split_whitespace().collect();
                    let bytes = STANDARD
                        .decode(digits)
                        .map_err(|_| "a body is not valid base64")?;
                    Some(bytes.into())
                }
                Some(text) => Some(text.into()),
                None if params.is_empty() => None,
                None => {
                    let mut form = url::form_urlencoded::Serializer::new(String::new());
                    form.extend_pairs(params.iter().map(|it| (&it.name, &it.value)));
                    Some(form.finish().into())
                }
            },
        )
    }
}
