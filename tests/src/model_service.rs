//! A stand-in for the model providers.

use std::process::Command;
use std::sync::{Arc, Mutex};

use axum::Json;
use axum::http::{HeaderMap, Uri};
use axum::response::{IntoResponse, Response};
use serde_json::{Value, json};

use crate::{Loopback, Outcome};

/// A model service on loopback that keeps the calls that it gets.
#[derive(Debug)]
pub struct ModelService {
    server: Loopback,
    calls: Arc<Mutex<Vec<ModelCall>>>,
}

/// One call to a [`ModelService`].
#[derive(Clone, Debug)]
pub struct ModelCall {
    /// The path of its URL.
    pub path: String,
    /// Its headers.
    pub headers: HeaderMap,
    /// Its body.
    pub body: Value,
}

impl ModelCall {
    /// The last message.
    pub fn material(&self) -> &str {
        let last = self.body["messages"].as_array().and_then(|all| all.last());
        last.and_then(|message| message["content"].as_str())
            .unwrap_or_default()
    }

    /// A successful reply with this text, in the form of the provider that was called.
    pub fn answer(&self, text: impl ToString) -> Response {
        let text = text.to_string();
        let reply = match &*self.path {
            "/v1/messages" => {
                let blocks = json!([{ "type": "thinking", "thinking": "{" }, { "type": "text", "text": text }]);
                json!({ "stop_reason": "end_turn", "content": blocks })
            }
            "/api/chat" => json!({ "done_reason": "stop", "message": { "content": text } }),
            _ => {
                json!({ "choices": [{ "finish_reason": "stop", "message": { "content": text, "refusal": null } }] })
            }
        };
        Json(reply).into_response()
    }
}

impl ModelService {
    /// The key that [`run`](Self::run) gives to every provider.
    pub const KEY: &str = "model-key-5f1c9a";

    /// Starts to answer with `reply`, which is also told how many calls came before.
    pub fn start(
        reply: impl Fn(&ModelCall, usize) -> Response + Clone + Send + Sync + 'static,
    ) -> Self {
        let calls = Arc::<Mutex<Vec<ModelCall>>>::default();
        let log = Arc::clone(&calls);
        let handle = move |uri: Uri, headers: HeaderMap, Json(body): Json<Value>| {
            let call = ModelCall {
                path: uri.path().to_owned(),
                headers,
                body,
            };
            let earlier = log.lock().unwrap().len();
            log.lock().unwrap().push(call.clone());
            std::future::ready(reply(&call, earlier))
        };
        Self {
            server: Loopback::serve(axum::Router::new().fallback(handle)),
            calls,
        }
    }

    /// Runs `command` with `--provider`, and with this service as every provider.
    #[track_caller]
    pub fn run(&self, provider: &str, mut command: Command) -> Outcome {
        for prefix in ["ANTHROPIC", "LLM"] {
            command
                .env(format!("{prefix}_BASE_URL"), &self.server.url)
                .env(format!("{prefix}_API_KEY"), Self::KEY);
        }
        Outcome::of(command.args(["--provider", provider])).never_says(Self::KEY)
    }

    /// The calls so far.
    pub fn calls(&self) -> Vec<ModelCall> {
        self.calls.lock().unwrap().clone()
    }
}
