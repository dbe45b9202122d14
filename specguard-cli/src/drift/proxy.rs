//! A loopback proxy that records for tests that cannot use the middleware.

use std::collections::BTreeMap;
use std::net::Ipv4Addr;
use std::path::Path;
use std::sync::Arc;

use axum::body::Body;
use axum::extract::{Request, State};
use axum::response::{IntoResponse, Response};
use http::StatusCode;
use http::header::{self, HeaderMap, HeaderValue};
use reqwest_middleware::ClientWithMiddleware;
use specguard_runtime::Recorder;
use specguard_runtime::exchange::{Exchange, HttpRequest, HttpResponse};
use specguard_runtime::http::{client_builder_for, root_cause};
use specguard_runtime::recording::Writer;
use specguard_runtime::tls;
use tokio::net::TcpListener;
use tokio::runtime::Runtime;
use url::{Position, Url};

/// Marks a response that the proxy has recorded, so that the middleware's copy can be dropped.
const VIA: &str = "1.1 specguard";
const MAX_REQUEST_BYTES: usize = 256 << 20;
/// Headers that belong to one connection.
const HOP_BY_HOP: [&str; 8] = [
    "connection",
    "keep-alive",
    "proxy-authorization",
    "proxy-connection",
    "te",
    "trailer",
    "transfer-encoding",
    "upgrade",
];

/// A running proxy to one origin. It adds no token or password, and stops when dropped.
#[derive(Debug)]
pub struct Proxy {
    /// What stands in for the base URL.
    pub url: String,
    _runtime: Runtime,
}

struct Relay {
    client: ClientWithMiddleware,
    /// For the requests that get no response, which the recorder never sees.
    failures: Writer,
    upstream: Url,
    /// The origins of the API and of the proxy.
    origins: [String; 2],
}

impl Proxy {
    /// Forwards to the origin of `base` with the certificates that `variables` name, and records
    /// into `folder`. The error is a message for the user.
    pub fn start(
        base: &Url,
        variables: &BTreeMap<String, String>,
        folder: &Path,
    ) -> Result<Self, String> {
        let variable = |name: &str| {
            variables
                .get(name)
                .filter(|value| !value.is_empty())
                .cloned()
        };
        let client = tls::configure(client_builder_for(base), &variable)?.build();
        let client = client.map_err(|error| root_cause(&error))?;
        Self::serve(base, client, folder).map_err(|error| error.to_string())
    }

    fn serve(base: &Url, client: reqwest::Client, folder: &Path) -> std::io::Result<Self> {
        let runtime = tokio::runtime::Builder::new_multi_thread()
            .worker_threads(2)
            .enable_all()
            .build()?;
        let listener = runtime.block_on(TcpListener::bind((Ipv4Addr::LOCALHOST, 0)))?;
        let address = listener.local_addr()?;
        let upstream = base.origin().ascii_serialization();
        let relay = Relay {
            client: reqwest_middleware::ClientBuilder::new(client)
                .with(Recorder::in_folder(folder))
                .build(),
            failures: Writer::create_in(folder)?,
            upstream: Url::parse(&upstream).map_err(std::io::Error::other)?,
            origins: [upstream, format!("http://{address}")],
        };
        let router = axum::Router::new()
            .fallback(relay_request)
            .with_state(Arc::new(relay));
        // Without this, each small response waits 40 ms for an acknowledgement.
        let listener =
            axum::serve::ListenerExt::tap_io(listener, |stream| _ = stream.set_nodelay(true));
        runtime.spawn(axum::serve(listener, router).into_future());
        let (user, path) = (
            &base[Position::BeforeUsername..Position::BeforeHost],
            base.path().trim_end_matches('/'),
        );
        Ok(Self {
            url: format!("http://{user}{address}{path}"),
            _runtime: runtime,
        })
    }
}

/// Whether `exchange` is the middleware's copy of one that the proxy recorded.
pub fn has_passed_through(exchange: &Exchange) -> bool {
    exchange
        .response
        .headers
        .get_all(header::VIA)
        .iter()
        .any(|value| value == VIA)
}

async fn relay_request(State(relay): State<Arc<Relay>>, request: Request) -> Response {
    let (mut head, body) = request.into_parts();
    let Ok(body) = axum::body::to_bytes(body, MAX_REQUEST_BYTES).await else {
        return (
            StatusCode::PAYLOAD_TOO_LARGE,
            "SpecGuard's proxy takes bodies up to 256 MiB",
        )
            .into_response();
    };
    // Only the path and the query are the caller's, so no request can reach another host.
    let mut url = relay.upstream.clone();
    url.set_path(head.uri.path());
    url.set_query(head.uri.query());
    // A compressed body could not be read.
    remove(&mut head.headers, &["host", "accept-encoding", "expect"]);
    let outgoing = relay
        .client
        .request(head.method.clone(), url.clone())
        .headers(head.headers)
        .body(body);
    let mut response = match outgoing.send().await {
        Ok(response) => relay.point_back(http::Response::from(response).map(Body::new)),
        Err(error) => relay.fail(head.method, &url, &root_cause(&error)),
    };
    response
        .headers_mut()
        .append(header::VIA, HeaderValue::from_static(VIA));
    response
}

impl Relay {
    /// Keeps a client that follows redirects and pages on the proxy.
    fn point_back(&self, mut response: Response) -> Response {
        remove(response.headers_mut(), &[]);
        let [upstream, own] = self.origins.each_ref().map(|origin| format!("{origin}/"));
        for (name, value) in response.headers_mut() {
            if matches!(name.as_str(), "location" | "content-location" | "link")
                && let Ok(text) = value.to_str()
                && let Ok(rewritten) = text.replace(&upstream, &own).parse()
            {
                *value = rewritten;
            }
        }
        response
    }

    fn fail(&self, method: http::Method, url: &Url, cause: &str) -> Response {
        let status = StatusCode::BAD_GATEWAY;
        // As with the recorder, a failure to record fails no test.
        let _ = self.failures.append(&Exchange {
            operation: None,
            request: HttpRequest {
                method,
                url: url.to_string(),
                headers: HeaderMap::new(),
                body: Default::default(),
            },
            response: HttpResponse {
                status,
                headers: HeaderMap::new(),
                body: Default::default(),
                truncated: false,
            },
        });
        (
            status,
            format!(
                "SpecGuard's proxy cannot reach {}: {cause}\n",
                self.origins[0]
            ),
        )
            .into_response()
    }
}

fn remove(headers: &mut HeaderMap, others: &[&str]) {
    for name in HOP_BY_HOP.iter().chain(others) {
        headers.remove(*name);
    }
}
