//! Calls a model: a few at a time, a bounded number in all, and with no secret in any.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::time::Duration;

use futures_util::{StreamExt, stream};
use http::header::{CONTENT_TYPE, HeaderMap};
use serde_json::Value;
use specguard_runtime::http::client_builder_for;
use specguard_runtime::redact::Redactor;
use url::Url;

use super::provider::{Provider, Question, error_message, is_out_of_credit};
use crate::console::{self, Progress, count};
use crate::net;

const CONCURRENT_CALLS: usize = 4;
const RETRIES: u32 = 2;
/// A service that asks for a longer wait is taken as unavailable.
const LONGEST_WAIT: Duration = Duration::from_secs(30);
const MAX_REPLY_BYTES: usize = 4 << 20;

/// Where a model is.
pub(super) struct Service {
    pub provider: Provider,
    pub url: Url,
    pub key: Option<String>,
    pub model: String,
}

/// A model that can be asked. Whatever goes wrong with it is a warning and no answer.
pub struct Model {
    service: Service,
    timeout: Duration,
    redactor: Redactor,
    calls_left: AtomicUsize,
    /// Set once the service has failed in a way that every further call would.
    is_down: AtomicBool,
}

enum Failure {
    /// Of this call alone.
    Call(String),
    Service(String),
    /// Of the service, which may pass after this long.
    Passing(String, Option<Duration>),
}

impl Model {
    pub(super) fn new(service: Service, timeout: Duration, calls: usize) -> Self {
        let mut redactor = Redactor::from_env();
        redactor.add_secret("API_KEY", service.key.as_deref().unwrap_or_default());
        Self {
            service,
            timeout,
            redactor,
            calls_left: calls.into(),
            is_down: false.into(),
        }
    }

    /// The model's name.
    pub fn name(&self) -> &str {
        &self.service.model
    }

    /// The answer to each question, where there is one. Each cause of a gap gets one warning.
    pub(super) fn ask(&self, questions: &[Question]) -> Vec<Option<Value>> {
        if questions.is_empty() {
            return Vec::new();
        }
        let progress = Progress::start(format!("Asking {}", self.name()));
        progress.set_total(questions.len() as u64);
        let answers = net::block_on(self.answers(questions, &progress));
        drop(progress);
        let mut causes = BTreeMap::<_, usize>::new();
        for cause in answers.iter().filter_map(|answer| answer.as_ref().err()) {
            *causes.entry(cause).or_default() += 1;
        }
        for (cause, times) in causes {
            let cause: String = self.redactor.text(cause).chars().take(400).collect();
            console::warn(format_args!(
                "{} gave no answer to {}: {cause}",
                self.name(),
                count(times, "question")
            ));
        }
        answers.into_iter().map(Result::ok).collect()
    }

    async fn answers(
        &self,
        questions: &[Question],
        progress: &Progress,
    ) -> Vec<Result<Value, String>> {
        let client = match client_builder_for(&self.service.url)
            .timeout(self.timeout)
            .build()
        {
            Ok(client) => client,
            Err(error) => return vec![Err(net::reason(error)); questions.len()],
        };
        let calls: Vec<_> = questions
            .iter()
            .map(|question| self.answer(&client, question))
            .collect();
        stream::iter(calls)
            .buffered(CONCURRENT_CALLS)
            .inspect(|_| progress.advance())
            .collect()
            .await
    }

    async fn answer(&self, client: &reqwest::Client, question: &Question) -> Result<Value, String> {
        if self.is_down.load(Relaxed) {
            return Err("it was not asked after an earlier failure".to_owned());
        }
        if self
            .calls_left
            .fetch_update(Relaxed, Relaxed, |left| left.checked_sub(1))
            .is_err()
        {
            return Err("the calls are used up; run again, or raise --max-model-calls".to_owned());
        }
        // Not every server shows the schema to its model, so the task names it too.
        let task = format!(
            "{}\n\nAnswer with JSON that fits this schema: {}",
            question.task, question.answer
        );
        let material = self.redactor.text(&question.material);
        let body = self
            .service
            .provider
            .body(self.name(), &task, &material, &question.answer)
            .to_string();
        let mut retries = 0;
        loop {
            match self.call(client, body.clone()).await {
                Ok(text) => {
                    return json_in(&text).ok_or_else(|| "its answer is not JSON".to_owned());
                }
                Err(Failure::Call(cause)) => return Err(cause),
                Err(Failure::Passing(_, wait))
                    if retries < RETRIES && wait.is_none_or(|wait| wait <= LONGEST_WAIT) =>
                {
                    tokio::time::sleep(wait.unwrap_or(Duration::from_millis(500 << retries))).await;
                    retries += 1;
                }
                Err(Failure::Passing(cause, _) | Failure::Service(cause)) => {
                    self.is_down.store(true, Relaxed);
                    return Err(cause);
                }
            }
        }
    }

    async fn call(&self, client: &reqwest::Client, body: String) -> Result<String, Failure> {
        let Service {
            provider, url, key, ..
        } = &self.service;
        let mut request = client
            .post(url.clone())
            .header(CONTENT_TYPE, "application/json")
            .body(body);
        if let Some(key) = key {
            request = request.bearer_auth(key);
        }
        if let Some((name, value)) = provider.header() {
            request = request.header(name, value);
        }
        let unreachable = |reason| {
            Failure::Service(format!(
                "the call to {} failed: {reason}",
                url.origin().ascii_serialization()
            ))
        };
        let response = request
            .send()
            .await
            .map_err(net::reason)
            .map_err(unreachable)?;
        let (status, wait) = (response.status(), requested_wait(response.headers()));
        let is_final = response
            .headers()
            .get("x-should-retry")
            .is_some_and(|advice| advice == "false");
        let text = net::text(response, MAX_REPLY_BYTES)
            .await
            .map_err(unreachable)?;
        let reply: Value = serde_json::from_str(&text).unwrap_or_default();
        let cause = match error_message(&reply) {
            Some(message) => format!("the service answered {status}: {message}"),
            None if status.is_success() => return provider.text(&reply).map_err(Failure::Call),
            None => format!("the service answered {status}"),
        };
        Err(match status.as_u16() {
            408 | 409 | 429 | 500.. if !is_final && !is_out_of_credit(&reply) => {
                Failure::Passing(cause, wait)
            }
            200..300 | 400 | 413 | 422 => Failure::Call(cause),
            _ => Failure::Service(cause),
        })
    }
}

fn requested_wait(headers: &HeaderMap) -> Option<Duration> {
    let number = |name: &str| headers.get(name)?.to_str().ok()?.parse::<f64>().ok();
    let seconds = number("retry-after-ms")
        .map(|milliseconds| milliseconds / 1000.0)
        .or_else(|| number("retry-after"));
    Duration::try_from_secs_f64(seconds?).ok()
}

/// The object in `text`. A server that does not enforce the schema lets a code fence through.
fn json_in(text: &str) -> Option<Value> {
    serde_json::from_str(text.get(text.find('{')?..=text.rfind('}')?)?).ok()
}
