//! The middleware that records what an API returns.

use std::collections::VecDeque;
use std::future::poll_fn;
use std::path::Path;
use std::pin::Pin;
use std::sync::{Arc, LazyLock, Once};
use std::task::{Context, Poll, ready};
use std::time::Duration;

use bytes::Bytes;
use http::Extensions;
use http_body::{Body as _, Frame, SizeHint};
use reqwest::{Body, Request, Response, ResponseBuilderExt};
use reqwest_middleware::{Middleware, Next};

use crate::exchange::{self, Exchange, HttpRequest, HttpResponse};
use crate::recording::{RECORD_DIR_VARIABLE, Writer};

/// The most of one body that is recorded.
const MAX_BODY_BYTES: usize = 64 << 20;
/// How long a response is held back for its body, which a test that checks only the status
/// never reads.
const READ_AHEAD: Duration = Duration::from_millis(500);

/// Records each exchange of a client, for `specguard baseline` and `specguard guard`.
///
/// ```
/// let client = specguard_runtime::http::client_builder().build()?;
/// let client = reqwest_middleware::ClientBuilder::new(client)
///     .with(specguard_runtime::Recorder::from_env())
///     .build();
/// # Ok::<(), reqwest::Error>(())
/// ```
///
/// The test gets the same response as without it, streams included. A failure to record gives one
/// warning, and never fails a test.
#[derive(Clone, Debug)]
pub struct Recorder {
    writer: Option<Arc<Writer>>,
}

/// A request extension that tells the [`Recorder`] what the sender knows of the request.
#[derive(Clone, Debug)]
pub struct Label {
    /// The key of the operation.
    pub operation: String,
    /// The URL without credentials.
    pub url: String,
}

impl Recorder {
    /// Records into the folder that `SPECGUARD_RECORD_DIR` names, or not at all when it is unset.
    pub fn from_env() -> Self {
        static SHARED: LazyLock<Recorder> =
            LazyLock::new(|| match std::env::var_os(RECORD_DIR_VARIABLE) {
                Some(folder) if !folder.is_empty() => Recorder::in_folder(folder.as_ref()),
                _ => Recorder { writer: None },
            });
        SHARED.clone()
    }

    /// Records into a new file in `folder`.
    pub fn in_folder(folder: &Path) -> Self {
        let writer = Writer::create_in(folder).inspect_err(warn).ok();
        let writer = writer.map(Arc::new);
        Self { writer }
    }

    /// Whether anything is recorded.
    pub fn is_recording(&self) -> bool {
        self.writer.is_some()
    }
}

fn warn(error: &std::io::Error) {
    static WARNED: Once = Once::new();
    WARNED.call_once(|| eprintln!("warning: SpecGuard could not record a response: {error}"));
}

#[async_trait::async_trait]
impl Middleware for Recorder {
    async fn handle(
        &self,
        request: Request,
        extensions: &mut Extensions,
        next: Next<'_>,
    ) -> reqwest_middleware::Result<Response> {
        let Some(writer) = &self.writer else {
            return next.run(request, extensions).await;
        };
        let (operation, url) = match extensions.get::<Label>().cloned() {
            Some(label) => (Some(label.operation), label.url),
            None => (None, request.url().to_string()),
        };
        let body = request.body().and_then(Body::as_bytes);
        let sent = HttpRequest {
            method: request.method().clone(),
            url,
            headers: request.headers().clone(),
            body: Bytes::copy_from_slice(body.unwrap_or_default()),
        };
        let response = next.run(request, extensions).await?;
        let url = response.url().clone();
        let (mut head, body) = http::Response::from(response).into_parts();
        let exchange = Exchange {
            operation,
            request: sent,
            response: HttpResponse {
                status: head.status,
                headers: head.headers.clone(),
                body: Bytes::new(),
                truncated: true,
            },
        };
        let mut tap = Tap {
            body,
            ahead: VecDeque::new(),
            ended: false,
            seen: Vec::new(),
            unwritten: Some((Arc::clone(writer), exchange)),
        };
        if !exchange::media_type(&head.headers).is_some_and(|name| exchange::is_stream(&name)) {
            // What has not come by then is recorded as the test reads it.
            let _ = tokio::time::timeout(READ_AHEAD, poll_fn(|cx| tap.read_ahead(cx))).await;
        }
        if let Some(with_url) = http::Response::builder().url(url).extensions_mut() {
            head.extensions.extend(std::mem::take(with_url));
        }
        Ok(http::Response::from_parts(head, Body::wrap(tap)).into())
    }
}

type Polled = Option<reqwest::Result<Frame<Bytes>>>;

/// A body that is recorded as it passes, once it ends or is dropped.
struct Tap {
    body: Body,
    ahead: VecDeque<reqwest::Result<Frame<Bytes>>>,
    ended: bool,
    seen: Vec<u8>,
    unwritten: Option<(Arc<Writer>, Exchange)>,
}

impl Tap {
    fn read_ahead(&mut self, cx: &mut Context<'_>) -> Poll<()> {
        while self.unwritten.is_some() {
            let frame = ready!(self.pull(cx));
            self.ahead.extend(frame);
        }
        Poll::Ready(())
    }

    fn pull(&mut self, cx: &mut Context<'_>) -> Poll<Polled> {
        if self.ended {
            return Poll::Ready(None);
        }
        let frame = ready!(Pin::new(&mut self.body).poll_frame(cx));
        match &frame {
            Some(Ok(_)) if self.unwritten.is_none() => {}
            Some(Ok(frame)) if self.seen.len() < MAX_BODY_BYTES => {
                self.seen
                    .extend_from_slice(frame.data_ref().map_or(&[], |data| data));
            }
            Some(_) => self.write(),
            None => {
                self.ended = true;
                self.write();
            }
        }
        Poll::Ready(frame)
    }

    fn write(&mut self) {
        if let Some((writer, mut exchange)) = self.unwritten.take() {
            exchange.response.body = std::mem::take(&mut self.seen).into();
            exchange.response.truncated = !self.ended;
            writer
                .append(&exchange)
                .unwrap_or_else(|error| warn(&error));
        }
    }
}

impl http_body::Body for Tap {
    type Data = Bytes;
    type Error = reqwest::Error;

    fn poll_frame(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<Polled> {
        match self.ahead.pop_front() {
            Some(frame) => Poll::Ready(Some(frame)),
            None => self.pull(cx),
        }
    }

    fn size_hint(&self) -> SizeHint {
        let held = self.ahead.iter().flatten().filter_map(Frame::data_ref);
        let held = held.map(|data| data.len() as u64).sum::<u64>();
        match self.body.size_hint().exact() {
            Some(rest) => SizeHint::with_exact(held + rest),
            None => SizeHint::default(),
        }
    }
}

impl Drop for Tap {
    fn drop(&mut self) {
        self.write();
    }
}
