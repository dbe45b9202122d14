//! The storage service of AREX, which holds what its Java agent recorded.

use std::collections::{BTreeMap, HashSet};
use std::time::Duration;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use bytes::Bytes;
use futures_util::{StreamExt, stream};
use http::header::{ACCEPT, CONTENT_TYPE};
use http::{HeaderValue, StatusCode};
use jiff::Timestamp;
use serde::Deserialize;
use serde_json::{Value, json};
use specguard_runtime::exchange::{Exchange, HttpRequest, HttpResponse};
use specguard_runtime::http::client_builder_for;
use specguard_runtime::redact::Redactor;
use url::Url;

use super::{Traffic, TrafficError, header_map};
use crate::net;

/// Above 1,000 the service caps a page but not its offset, and so loses records.
const PAGE_SIZE: usize = 500;
const REQUESTS_AT_ONCE: usize = 8;
const TIMEOUT: Duration = Duration::from_secs(60);
const MAX_REPLY_BYTES: usize = 128 << 20;

/// What the agent puts between the inner collections of a nested one.
const NESTING_SEPARATOR: &str = "A@R#E$X";

/// Which records to fetch.
#[derive(Clone)]
pub struct Query {
    /// Where the storage service runs.
    pub base_url: Url,
    /// Sent as a bearer token, for a gateway in front of the service.
    pub api_key: Option<String>,
    /// The `appId` of the recorded application.
    pub application: String,
    /// The oldest time of interest.
    pub since: Timestamp,
    /// Whether to read pinned records, and not the rolling ones.
    pub pinned: bool,
    /// The most records to fetch, oldest first.
    pub limit: usize,
}

/// Every endpoint's reply. Null fields are left out.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Reply {
    response_status_type: Outcome,
    #[serde(alias = "recordResult")]
    records: Option<Vec<Value>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Outcome {
    response_code: i64,
    response_desc: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Record {
    operation_name: Option<String>,
    target_request: Message,
    target_response: Option<Message>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Message {
    body: Option<String>,
    /// The Java type of a response body.
    r#type: Option<String>,
    attributes: Attributes,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "PascalCase")]
struct Attributes {
    http_method: Option<String>,
    request_path: Option<String>,
    headers: BTreeMap<String, Value>,
}

/// Fetches the HTTP requests that an application served. An unusable record is skipped and counted.
pub fn fetch(query: &Query) -> Result<Traffic, TrafficError> {
    let mut redactor = Redactor::new();
    redactor.learn_url(&query.base_url);
    redactor.add_secret("AREX_API_KEY", query.api_key.as_deref().unwrap_or_default());
    let failed = |reason: String| TrafficError::Arex(redactor.text(&reason).into_owned());
    let client = client_builder_for(&query.base_url).timeout(TIMEOUT).build();
    let storage = Storage {
        client: client.map_err(|error| failed(net::reason(error)))?,
        query,
    };
    net::block_on(storage.traffic()).map_err(failed)
}

struct Storage<'a> {
    client: reqwest::Client,
    query: &'a Query,
}

impl Storage<'_> {
    /// A listing lacks the responses, so each record is then fetched by its id.
    async fn traffic(&self) -> Result<Traffic, String> {
        let mut traffic = Traffic::default();
        let mut ids = self.ids().await?;
        if ids.len() > self.query.limit {
            let reason = "or more, past --arex-limit";
            traffic
                .skipped
                .count(reason, ids.drain(self.query.limit..).len());
        }
        let view = |id: String| {
            let request = json!({"recordId": id, "categoryType": "Servlet"});
            self.ask("viewRecord", request)
        };
        let mut views = stream::iter(ids.into_iter().map(view)).buffered(REQUESTS_AT_ONCE);
        while let Some(records) = views.next().await {
            let record = records?.into_iter().next().ok_or("the record has expired");
            let record = record.and_then(|it| Record::deserialize(it).map_err(|_| INVALID));
            traffic.add(record.and_then(|it| it.exchange()));
        }
        Ok(traffic)
    }

    async fn ids(&self) -> Result<Vec<String>, String> {
        let mut request = json!({
            "appId": self.query.application,
            "beginTime": self.query.since.as_millisecond(),
            "endTime": Timestamp::now().as_millisecond(),
            "category": {"name": "Servlet", "entryPoint": true, "skipComparison": false},
            "pageSize": PAGE_SIZE,
        });
        let (mut ids, mut seen) = (Vec::new(), HashSet::new());
        for page in 1.. {
            request["pageIndex"] = page.into();
            let records = self.ask("replayCase", request.clone()).await?;
            let listed = records
                .iter()
                .filter_map(|it| it["recordId"].as_str().or(it["id"].as_str()));
            let before = ids.len();
            ids.extend(
                listed
                    .map(str::to_owned)
                    .filter(|id| seen.insert(id.clone())),
            );
            if records.len() < PAGE_SIZE || ids.len() == before || ids.len() > self.query.limit {
                break;
            }
        }
        Ok(ids)
    }

    /// The records of a reply. An error comes under HTTP 200, with a code of its own.
    async fn ask(&self, endpoint: &str, mut request: Value) -> Result<Vec<Value>, String> {
        request["sourceProvider"] = if self.query.pinned {
            "Pinned"
        } else {
            "Rolling"
        }
        .into();
        let mut url = self.query.base_url.clone();
        let base = url.path().trim_end_matches('/');
        url.set_path(&format!("{base}/api/storage/replay/query/{endpoint}"));
        let mut outgoing = (self.client.post(url).body(request.to_string()))
            .header(CONTENT_TYPE, "application/json")
            .header(ACCEPT, "application/json");
        if let Some(key) = &self.query.api_key {
            outgoing = outgoing.bearer_auth(key);
        }
        let response = outgoing.send().await.map_err(net::reason)?;
        if response.status() != StatusCode::OK {
            let advice = "check AREX_BASE_URL and AREX_API_KEY";
            return Err(format!(
                "{endpoint} answered {}; {advice}",
                response.status()
            ));
        }
        let body = net::text(response, MAX_REPLY_BYTES).await?;
        let reply: Reply = serde_json::from_str(&body).map_err(|_| {
            format!("{endpoint} gave no reply of a storage service; check AREX_BASE_URL")
        })?;
        match reply.response_status_type {
            Outcome {
                response_code: 0, ..
            } => Ok(reply.records.unwrap_or_default()),
            Outcome {
                response_code,
                response_desc,
            } => Err(format!(
                "{endpoint} gave code {response_code}: {}",
                response_desc.unwrap_or_default()
            )),
        }
    }
}

const INVALID: &str = "not a valid record";

impl Record {
    /// The agent records only responses with status 200, and no host.
    fn exchange(self) -> Result<Exchange, &'static str> {
        let (request, response) = (
            self.target_request,
            self.target_response.unwrap_or_default(),
        );
        let method = request.attributes.http_method.as_ref().ok_or(INVALID)?;
        let path = request.attributes.request_path.as_ref();
        let path = path.filter(|path| path.starts_with('/')).ok_or(INVALID)?;
        // The replayer of AREX also takes what is not base64 as it is.
        let text = request.body.clone().unwrap_or_default();
        let sent = STANDARD.decode(&text).unwrap_or_else(|_| text.into_bytes());
        let (mut headers, received) = (response.headers(), response.wire_body());
        if received
            .as_ref()
            .is_some_and(|body| body.starts_with(b"{") || body.starts_with(b"["))
        {
            let json = HeaderValue::from_static("application/json");
            headers.entry(CONTENT_TYPE).or_insert(json);
        }
        Ok(Exchange {
            operation: self.operation_name.map(|route| format!("{method} {route}")),
            request: HttpRequest {
                method: method.parse().map_err(|_| INVALID)?,
                url: format!("http://arex.invalid{path}"),
                headers: request.headers(),
                body: sent.into(),
            },
            response: HttpResponse {
                status: StatusCode::OK,
                headers,
                truncated: received.is_none(),
                body: received.unwrap_or_default(),
            },
        })
    }
}

impl Message {
    fn headers(&self) -> http::HeaderMap {
        let pairs = self.attributes.headers.iter();
        header_map(pairs.filter_map(|(name, value)| Some((name.as_str(), value.as_str()?))))
    }

    /// A response body is the handler's return value as the agent wrote it down. `None` where that
    /// cannot be what went over the wire.
    fn wire_body(&self) -> Option<Bytes> {
        let body = self
            .body
            .as_ref()
            .filter(|body| !body.contains(NESTING_SEPARATOR))?;
        match self.r#type.as_deref() {
            Some("[B") => STANDARD
                .decode(body.trim_matches('"'))
                .ok()
                .map(Bytes::from),
            _ => Some(body.clone().into()),
        }
    }
}
