//! One request and its response, whoever saw them: the recorder, the proxy, a HAR file, AREX or
//! a parity run.

use bytes::Bytes;
use http::{HeaderMap, Method, StatusCode};

/// A request with the response that it got.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Exchange {
    /// The key of the operation, such as `GET /pets/{petId}`, when the sender knew it.
    pub operation: Option<String>,
    /// What was sent.
    pub request: HttpRequest,
    /// What came back.
    pub response: HttpResponse,
}

/// A request as it went over the wire.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct HttpRequest {
    /// The method.
    pub method: Method,
    /// The absolute URL, query included.
    pub url: String,
    /// The headers.
    pub headers: HeaderMap,
    /// The body, empty when there was none.
    pub body: Bytes,
}

/// A response as it came over the wire.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct HttpResponse {
    /// The status.
    pub status: StatusCode,
    /// The headers.
    pub headers: HeaderMap,
    /// As much of the body as was read.
    pub body: Bytes,
    /// Whether the body is incomplete: it passed a size cap, never ended, or was not recorded.
    pub truncated: bool,
}

impl HttpResponse {
    /// The last segment of the `Location` header, decoded.
    pub fn location_key(&self) -> Option<String> {
        let location = self.headers.get(http::header::LOCATION)?.to_str().ok()?;
        let path = location.split(['?', '#']).next()?;
        let last = path.rsplit('/').find(|segment| !segment.is_empty())?;
        Some(
            percent_encoding::percent_decode_str(last)
                .decode_utf8_lossy()
                .into(),
        )
    }
}

/// `text` as one segment of a path.
pub fn encode_segment(text: &str) -> String {
    percent_encoding::utf8_percent_encode(text, crate::redact::RESERVED).to_string()
}

/// The media type that `headers` name, in lower case and without parameters.
pub fn media_type(headers: &HeaderMap) -> Option<String> {
    Some(essence(
        headers.get(http::header::CONTENT_TYPE)?.to_str().ok()?,
    ))
}

/// `media_type` in lower case and without parameters.
pub fn essence(media_type: &str) -> String {
    let bare = media_type.split(';').next().unwrap_or_default();
    bare.trim().to_ascii_lowercase()
}

/// Whether a media type stands for one JSON document.
pub fn is_json(media_type: &str) -> bool {
    let essence = essence(media_type);
    essence.ends_with("/json") || essence.ends_with("+json")
}

/// Whether `method` only reads.
pub fn is_read(method: &str) -> bool {
    matches!(method, "GET" | "HEAD" | "OPTIONS" | "QUERY")
}

/// Whether a media type stands for a stream that may never end.
pub fn is_stream(media_type: &str) -> bool {
    let streams = [
        "event-stream",
        "ndjson",
        "json-seq",
        "jsonl",
        "stream+json",
        "x-mixed-replace",
    ];
    let essence = essence(media_type);
    streams.iter().any(|ending| essence.ends_with(ending))
}
