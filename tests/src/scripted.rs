//! An API whose answers a test sets, and changes between two runs.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

use axum::extract::State;
use axum::http::{HeaderMap, StatusCode, Uri};
use axum::response::{IntoResponse, Response};
use axum::{Json, Router};
use serde_json::{Value, json};

use crate::Loopback;

#[derive(Debug, Default)]
struct Script {
    bodies: BTreeMap<String, Value>,
    credentials: Vec<String>,
}

/// Answers each path with its JSON body, and any other with 404.
#[derive(Debug)]
pub struct ScriptedApi {
    /// Its origin.
    pub url: String,
    script: Arc<Mutex<Script>>,
    _server: Loopback,
}

impl ScriptedApi {
    /// Starts with these paths and bodies.
    pub fn start<const N: usize>(bodies: [(&str, Value); N]) -> Self {
        let script = Arc::<Mutex<Script>>::default();
        let server = Loopback::serve(Router::new().fallback(answer).with_state(script.clone()));
        let api = Self {
            url: server.url.clone(),
            script,
            _server: server,
        };
        bodies
            .into_iter()
            .for_each(|(path, body)| api.set(path, body));
        api
    }

    /// Answers `path` with `body` from now on. Null removes the path.
    pub fn set(&self, path: &str, body: Value) {
        self.script
            .lock()
            .unwrap()
            .bodies
            .insert(path.to_owned(), body);
    }

    /// The `Authorization` header of each request so far, empty where there was none.
    pub fn credentials(&self) -> Vec<String> {
        self.script.lock().unwrap().credentials.clone()
    }
}

async fn answer(script: State<Arc<Mutex<Script>>>, uri: Uri, headers: HeaderMap) -> Response {
    let mut script = script.lock().unwrap();
    let credentials = headers
        .get("authorization")
        .map(|value| value.to_str().unwrap());
    script
        .credentials
        .push(credentials.unwrap_or_default().to_owned());
    match script.bodies.get(uri.path()).filter(|body| !body.is_null()) {
        Some(body) => Json(body.clone()).into_response(),
        None => (
            StatusCode::NOT_FOUND,
            Json(json!({ "message": "not found" })),
        )
            .into_response(),
    }
}
