//! Sends one request to one target: no proxy, no retry, and every redirect checked.

use std::borrow::Cow;
use std::io::Read;
use std::net::{Ipv4Addr, Ipv6Addr, SocketAddr};
use std::sync::Arc;
use std::time::{Duration, Instant};

use bytes::Bytes;
use futures_util::future::BoxFuture;
use http::header::{self, HeaderValue};
use http::{Method, StatusCode};
use http_body_util::{BodyExt, Full};
use specguard_runtime::exchange::{HttpRequest, HttpResponse};
use specguard_runtime::http::{client_builder, client_builder_for, is_loopback, root_cause};
use specguard_runtime::redact::Redactor;
use tower::{BoxError, ServiceExt};
use url::{Position, Url};

use super::cookies::Jar;
use super::process::Server;
use super::rules::Rules;
use super::target::{Kind, Target};

const MAX_REDIRECTS: usize = 20;

/// Why a request got no response.
#[derive(Debug)]
pub(super) enum Fault {
    Timeout(Duration),
    Transport(String),
}

/// What came of one request.
pub(super) struct Answer {
    pub response: Result<HttpResponse, Fault>,
    pub took: Duration,
    /// The target's cookies afterwards.
    pub cookies: Jar,
}

/// An open way to a target.
pub(super) struct Transport {
    pub base: Url,
    wire: Wire,
    size_limit: usize,
    follow_redirects: bool,
    allow_remote: bool,
    _server: Option<Server>,
}

enum Wire {
    Network(reqwest::Client),
    InProcess(InProcess),
}

type Pending = BoxFuture<'static, Result<HttpResponse, BoxError>>;

/// A `tower::Service` without its types: takes a request and a size limit.
#[derive(Clone)]
pub(super) struct InProcess(
    Arc<dyn Fn(http::Request<Full<Bytes>>, usize) -> Pending + Send + Sync>,
);

impl InProcess {
    pub fn new<S, B>(service: S) -> Self
    where
        S: tower::Service<http::Request<Full<Bytes>>, Response = http::Response<B>>,
        S: Clone + Send + Sync + 'static,
        S::Future: Send,
        S::Error: Into<BoxError>,
        B: http_body::Body<Data = Bytes> + Send + 'static,
        B::Error: Into<BoxError>,
    {
        Self(Arc::new(move |request, limit| {
            let response = service.clone().oneshot(request);
            Box::pin(async move {
                let response = response.await.map_err(Into::into)?;
                read(response, limit).await
            })
        }))
    }

    async fn send(
        &self,
        url: &Url,
        request: HttpRequest,
        limit: usize,
    ) -> Result<HttpResponse, BoxError> {
        let mut headers = request.headers;
        (headers.entry(header::HOST)).or_insert(HeaderValue::from_static("localhost"));
        if !request.body.is_empty() {
            headers.insert(header::CONTENT_LENGTH, request.body.len().into());
        }
        let mut message = http::Request::new(Full::new(request.body));
        *message.method_mut() = request.method;
        *message.uri_mut() = url[Position::BeforePath..Position::AfterQuery].parse()?;
        *message.headers_mut() = headers;
        // In a task of its own, a handler that panics fails its case and not the run.
        let mut task = tokio::task::JoinSet::new();
        task.spawn((self.0)(message, limit));
        task.join_next().await.expect("one task was spawned")?
    }
}

impl Transport {
    /// Starts the target if it is a command. An error says why that failed.
    pub async fn open(target: &Target, rules: &Rules, allow_remote: bool) -> Result<Self, String> {
        let may_roam = rules.follow_redirects && allow_remote;
        let network = |base: &Url| client(base, target.verify_tls, may_roam).map(Wire::Network);
        let (base, wire, server) = match &target.kind {
            Kind::Url(url) => (url.clone(), network(url)?, None),
            Kind::Command(launch) => {
                let server = Server::start(launch).await?;
                (server.url.clone(), network(&server.url)?, Some(server))
            }
            Kind::Service(service) => {
                let base = Url::parse("http://localhost").expect("a valid URL");
                (base, Wire::InProcess(service.clone()), None)
            }
        };
        Ok(Self {
            base,
            wire,
            size_limit: rules.comparison.response_size_limit_bytes,
            follow_redirects: rules.follow_redirects,
            allow_remote,
            _server: server,
        })
    }

    /// The URL of `path`, which may have a query, below the base URL.
    pub fn url_of(&self, path: &str) -> Url {
        let (path, query) = path
            .split_once('?')
            .map_or((path, None), |(a, b)| (a, Some(b)));
        let mut url = self.base.clone();
        url.set_path(&format!("{}{path}", self.base.path().trim_end_matches('/')));
        let queries: Vec<&str> = self.base.query().into_iter().chain(query).collect();
        url.set_query((!queries.is_empty()).then(|| queries.join("&")).as_deref());
        url
    }

    /// `timeout` covers redirects and the whole body.
    pub async fn send(
        &self,
        request: &HttpRequest,
        mut cookies: Jar,
        timeout: Duration,
        redactor: &Redactor,
    ) -> Answer {
        let started = Instant::now();
        let journey = self.follow(request.clone(), &mut cookies, redactor);
        let response = match tokio::time::timeout(timeout, journey).await {
            Ok(Ok(response)) => Ok(response),
            Ok(Err(error)) => Err(Fault::Transport(root_cause(&*error))),
            Err(_) => Err(Fault::Timeout(timeout)),
        };
        Answer {
            response,
            took: started.elapsed(),
            cookies,
        }
    }

    async fn follow(
        &self,
        mut request: HttpRequest,
        cookies: &mut Jar,
        redactor: &Redactor,
    ) -> Result<HttpResponse, BoxError> {
        let mut url = self.url_of(&request.url);
        for _ in 0..=MAX_REDIRECTS {
            let at_home = url.origin() == self.base.origin();
            let mut hop = request.clone();
            if let Some(jar) = cookies.header(url.path()).filter(|_| at_home) {
                hop.headers.entry(header::COOKIE).or_insert(jar);
            }
            let response = self.send_once(&url, hop).await?;
            if at_home {
                cookies.store(url.path(), &response.headers);
            }
            let redirects = matches!(response.status.as_u16(), 301..=303 | 307 | 308);
            let location = response.headers.get(header::LOCATION);
            let Some(location) = location.filter(|_| redirects && self.follow_redirects) else {
                return Ok(response);
            };
            let next = url.join(&String::from_utf8_lossy(location.as_bytes()))?;
            turn_into_read(&mut request, response.status);
            if next.origin() != url.origin() {
                self.leave_origin(&mut request, &next, redactor)?;
            }
            url = next;
        }
        Err(format!("more than {MAX_REDIRECTS} redirects").into())
    }

    /// Any header of a case may be a credential, so only those that describe content go along.
    fn leave_origin(
        &self,
        request: &mut HttpRequest,
        next: &Url,
        redactor: &Redactor,
    ) -> Result<(), String> {
        let body = String::from_utf8_lossy(&request.body);
        let obstacle = if !is_loopback(next) && !self.allow_remote {
            "it is not on this machine, and --allow-remote-targets was not given"
        } else if matches!(self.wire, Wire::InProcess(_)) {
            "a service in this process has no network"
        } else if matches!(redactor.text(&body), Cow::Owned(_)) {
            "the body holds a secret"
        } else {
            let kept = [header::ACCEPT, header::CONTENT_TYPE].map(|name| {
                let value = request.headers.remove(&name)?;
                Some((name, value))
            });
            request.headers = kept.into_iter().flatten().collect();
            return Ok(());
        };
        let origin = next.origin().ascii_serialization();
        Err(format!("refused a redirect to {origin}: {obstacle}"))
    }

    async fn send_once(&self, url: &Url, request: HttpRequest) -> Result<HttpResponse, BoxError> {
        let client = match &self.wire {
            Wire::Network(client) => client,
            Wire::InProcess(service) => return service.send(url, request, self.size_limit).await,
        };
        // Some servers refuse a write that does not state its length.
        let mut headers = request.headers;
        if matches!(request.method, Method::POST | Method::PUT | Method::PATCH) {
            headers.insert(header::CONTENT_LENGTH, request.body.len().into());
        }
        let outgoing = client.request(request.method, url.clone());
        let response = outgoing.headers(headers).body(request.body).send().await?;
        read(
            http::Response::<reqwest::Body>::from(response),
            self.size_limit,
        )
        .await
    }
}

fn client(base: &Url, verify_tls: bool, may_roam: bool) -> Result<reqwest::Client, String> {
    let mut builder = if may_roam {
        client_builder()
    } else {
        client_builder_for(base)
    };
    // A name that passes for loopback must lead there, whatever the system's resolver says.
    if let Some(name) = base.domain().filter(|_| is_loopback(base)) {
        let loopback: [SocketAddr; 2] = [
            (Ipv4Addr::LOCALHOST, 0).into(),
            (Ipv6Addr::LOCALHOST, 0).into(),
        ];
        builder = builder.resolve_to_addrs(name, &loopback);
    }
    builder
        .no_proxy()
        .retry(reqwest::retry::never())
        .tls_danger_accept_invalid_certs(!verify_tls)
        .build()
        .map_err(|error| root_cause(&error))
}

/// What browsers do, as RFC 9110 allows. A redirect never turns a read into a write.
fn turn_into_read(request: &mut HttpRequest, status: StatusCode) {
    let becomes_get = match status.as_u16() {
        301 | 302 => request.method == Method::POST,
        303 => request.method != Method::HEAD,
        _ => false,
    };
    if becomes_get {
        request.method = Method::GET;
        request.body.clear();
        request.headers.remove(header::CONTENT_TYPE);
        request.headers.remove(header::CONTENT_LENGTH);
    }
}

async fn read<B>(response: http::Response<B>, limit: usize) -> Result<HttpResponse, BoxError>
where
    B: http_body::Body<Data = Bytes>,
    B::Error: Into<BoxError>,
{
    let (head, frames) = response.into_parts();
    let mut frames = std::pin::pin!(frames);
    let mut body = Vec::new();
    while body.len() <= limit {
        let Some(frame) = frames.frame().await else {
            break;
        };
        if let Ok(data) = frame.map_err(Into::into)?.into_data() {
            body.extend_from_slice(&data);
        }
    }
    if let Some(coding) = head.headers.get(header::CONTENT_ENCODING)
        && (1..=limit).contains(&body.len())
    {
        body = decompress(coding, body, limit)?;
    }
    let truncated = body.len() > limit;
    body.truncate(limit);
    Ok(HttpResponse {
        status: head.status,
        headers: head.headers,
        body: body.into(),
        truncated,
    })
}

/// Two compressors write the same content differently. Reads at most one byte past `limit`.
fn decompress(coding: &HeaderValue, body: Vec<u8>, limit: usize) -> std::io::Result<Vec<u8>> {
    let decoder: Box<dyn Read> = match coding.as_bytes() {
        b"gzip" => Box::new(flate2::read::MultiGzDecoder::new(&body[..])),
        b"deflate" => Box::new(flate2::read::ZlibDecoder::new(&body[..])),
        _ => return Ok(body),
    };
    let mut content = Vec::new();
    (decoder.take((limit as u64).saturating_add(1))).read_to_end(&mut content)?;
    Ok(content)
}
