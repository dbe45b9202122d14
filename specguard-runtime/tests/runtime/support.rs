//! A server that a test scripts, and a suite that talks to it.

use std::cell::Cell;
use std::collections::BTreeMap;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use axum::body::Bytes;
use axum::http::{HeaderMap, Method, StatusCode, Uri};
use axum::response::{IntoResponse, Response};
use serde_json::{Value, json};
use specguard_runtime::events::{Class, Event, Failure};
use specguard_runtime::prelude::*;
use specguard_runtime::{Config, Suite};

/// Organisations under keys that the client chooses, with teams and notes below them.
pub const CONTRACT: &str = include_str!("contract.jsonl");
pub const TOKEN: &str = "t0ken-of-the-tests";

pub fn org() -> Resource {
    provide("org", || new_org().created())
}

pub fn team() -> Resource {
    provide("team", || new_team(shared(org).get("/name")).created())
}

pub fn new_org() -> Request {
    call("POST /orgs").set("/name", fresh("org-{unique}"))
}

pub fn new_team(org: impl Into<Input>) -> Request {
    call("POST /orgs/{org}/teams")
        .path("org", org)
        .set("/title", fresh("{unique}"))
}

/// A request as the server saw it.
#[derive(Clone, Debug)]
pub struct Seen {
    pub method: Method,
    pub uri: Uri,
    pub headers: HeaderMap,
    pub body: String,
}

impl Seen {
    pub fn header(&self, name: &str) -> &str {
        let value = self.headers.get(name);
        value.map_or("", |value| str::from_utf8(value.as_bytes()).unwrap())
    }
}

type Script = Arc<dyn Fn(&Seen) -> Option<Response> + Send + Sync>;

/// Keeps JSON records by path, unless its script answers first. It starts with `/orgs/theirs`.
#[derive(Clone)]
pub struct Server(Arc<Mutex<State>>);

struct State {
    rows: BTreeMap<String, Value>,
    seen: Vec<Seen>,
    script: Script,
}

pub fn reply(status: u16, body: Value) -> Response {
    (StatusCode::from_u16(status).unwrap(), axum::Json(body)).into_response()
}

impl Server {
    /// Starts one, and makes it the base URL of `config`.
    pub fn start(config: &mut Config) -> Self {
        let server = Self(Arc::new(Mutex::new(State {
            rows: Self::first_rows(),
            seen: Vec::new(),
            script: Arc::new(|_| None),
        })));
        let router = server.router();
        config.serve(|listener| axum::serve(listener, router));
        server
    }

    pub fn router(&self) -> axum::Router {
        let server = self.clone();
        axum::Router::new().fallback(async move |method, uri, headers, body: Bytes| {
            let body = String::from_utf8_lossy(&body).into_owned();
            server.answer(Seen {
                method,
                uri,
                headers,
                body,
            })
        })
    }

    pub fn script(&self, script: impl Fn(&Seen) -> Option<Response> + Send + Sync + 'static) {
        self.0.lock().unwrap().script = Arc::new(script);
    }

    pub fn always(&self, status: u16, body: Value) {
        self.script(move |_| Some(reply(status, body.clone())));
    }

    pub fn put(&self, path: &str, row: Value) {
        self.0.lock().unwrap().rows.insert(path.to_owned(), row);
    }

    pub fn paths(&self) -> Vec<String> {
        self.0.lock().unwrap().rows.keys().cloned().collect()
    }

    pub fn seen(&self) -> Vec<Seen> {
        self.0.lock().unwrap().seen.clone()
    }

    pub fn last(&self) -> Seen {
        self.seen().pop().expect("a request came")
    }

    /// The methods of all requests so far, with spaces between.
    pub fn methods(&self) -> String {
        Vec::from_iter(self.seen().iter().map(|seen| seen.method.as_str())).join(" ")
    }

    #[track_caller]
    pub fn assert_as_it_was(&self) {
        let rows = self.0.lock().unwrap().rows.clone();
        assert_eq!(rows, Self::first_rows());
    }

    fn first_rows() -> BTreeMap<String, Value> {
        [("/orgs/theirs".to_owned(), json!({"name": "theirs"}))].into()
    }

    fn answer(&self, seen: Seen) -> Response {
        self.0.lock().unwrap().seen.push(seen.clone());
        let script = self.0.lock().unwrap().script.clone();
        script(&seen).unwrap_or_else(|| self.0.lock().unwrap().store(&seen))
    }
}

impl State {
    fn store(&mut self, seen: &Seen) -> Response {
        let path = seen.uri.path();
        let mut sent: Value = serde_json::from_str(&seen.body).unwrap_or(json!({}));
        let name = sent["name"].as_str().map(str::to_owned);
        let below = self
            .rows
            .keys()
            .filter(|other| other.starts_with(&format!("{path}/")));
        let below: Vec<String> = below.cloned().collect();
        match (seen.method.as_str(), self.rows.get(path).cloned()) {
            ("GET", _) if path == "/orgs" => reply(200, self.rows.values().cloned().collect()),
            ("GET", Some(row)) => reply(200, row),
            // Like many servers, it overwrites a record that has the key already.
            ("POST", _) => {
                sent["id"] = self.seen.len().into();
                let key = name.unwrap_or(sent["id"].to_string());
                let old = self.rows.insert(format!("{path}/{key}"), sent.clone());
                reply(if old.is_some() { 200 } else { 201 }, sent)
            }
            ("PUT", old) => {
                self.rows.insert(path.to_owned(), sent.clone());
                reply(if old.is_some() { 200 } else { 201 }, sent)
            }
            ("PATCH", Some(row)) => {
                let new = name.map_or(path.to_owned(), |name| format!("/orgs/{name}"));
                for old in below.into_iter().chain([path.to_owned()]) {
                    let moved = self.rows.remove(&old).unwrap();
                    self.rows.insert(old.replacen(path, &new, 1), moved);
                }
                reply(200, row)
            }
            ("DELETE", Some(_)) if below.iter().any(|child| child.contains("/teams/")) => {
                reply(409, json!({}))
            }
            ("DELETE", Some(_)) => {
                self.rows
                    .retain(|other, _| other != path && !below.contains(other));
                StatusCode::NO_CONTENT.into_response()
            }
            _ => reply(404, json!({"message": "not found"})),
        }
    }
}

/// A suite with a server and folders of its own.
pub struct Rig {
    pub server: Server,
    pub url: String,
    pub suite: &'static Suite,
    folder: tempfile::TempDir,
}

impl Rig {
    /// A rig with [`CONTRACT`].
    pub fn new() -> Self {
        Self::with(CONTRACT, |_| {})
    }

    pub fn described(entries: &[(&str, Value)]) -> Self {
        Self::with(&contract(entries), |_| {})
    }

    pub fn with(contract: &str, configure: impl FnOnce(&mut Config)) -> Self {
        thread_local!(static PREPARED: Cell<Config> = Cell::default());
        let folder = tempfile::tempdir().unwrap();
        let mut config = Config::default();
        let server = Server::start(&mut config);
        let url = config.get("SPECGUARD_BASE_URL").unwrap().to_owned();
        config.token(TOKEN);
        config.set(
            "SPECGUARD_EVENTS_DIR",
            folder.path().join("events").display(),
        );
        config.set(
            "SPECGUARD_JOURNAL_DIR",
            folder.path().join("journal").display(),
        );
        configure(&mut config);
        PREPARED.set(config);
        let suite = Suite::new(contract.to_owned().leak(), |config| {
            *config = PREPARED.take()
        });
        let suite = Box::leak(Box::new(suite));
        // The first test takes the settings, and may already fail for them.
        let _ = catch_unwind(AssertUnwindSafe(|| suite.test("start", || {})));
        Self {
            server,
            url,
            suite,
            folder,
        }
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn passes(&self, body: impl FnOnce()) {
        self.suite.test("case", body);
    }

    /// Runs a test that must fail, and returns its failures.
    #[track_caller]
    pub fn failures(&self, body: impl FnOnce()) -> Vec<Failure> {
        let earlier = self.events().len();
        assert!(
            catch_unwind(AssertUnwindSafe(|| self.passes(body))).is_err(),
            "it passed"
        );
        let failure = |event| match event {
            Event::Failed(failure) => Some(*failure),
            _ => None,
        };
        self.events()
            .into_iter()
            .skip(earlier)
            .filter_map(failure)
            .collect()
    }

    /// Runs a test that must fail in one way, with `words` in its cause.
    #[track_caller]
    pub fn fails(&self, class: Class, words: &str, body: impl FnOnce()) -> Failure {
        let [failure] = self.failures(body).try_into().unwrap();
        assert!(
            failure.class == class && failure.cause.contains(words),
            "{failure:#?}"
        );
        failure
    }

    pub fn events(&self) -> Vec<Event> {
        let file = self
            .path("events")
            .read_dir()
            .unwrap()
            .next()
            .unwrap()
            .unwrap();
        let text = std::fs::read_to_string(file.path()).unwrap();
        text.lines()
            .map(|line| serde_json::from_str(line).unwrap())
            .collect()
    }

    /// Each leaked record with its reason.
    pub fn leaks(&self) -> Vec<String> {
        let leak = |event| match event {
            Event::Leaked { record, reason } => {
                Some(format!("{record}: {reason}").replace(&self.url, ""))
            }
            _ => None,
        };
        self.events().into_iter().filter_map(leak).collect()
    }

    pub fn journals(&self) -> usize {
        self.path("journal").read_dir().map_or(0, Iterator::count)
    }
}

pub fn contract(entries: &[(&str, Value)]) -> String {
    entries
        .iter()
        .map(|entry| format!("{}\n", json!(entry)))
        .collect()
}

/// A contract of one service that signs in with `scheme`.
pub fn signing_in(scheme: Value) -> String {
    contract(&[("suite", json!({"version": 1, "auth": {"": scheme}}))])
}

/// A body that sends `first` and then never ends.
pub fn endless(first: &'static str) -> axum::body::Body {
    use std::task::{Context, Poll};
    struct Endless(Option<&'static str>);
    impl http_body::Body for Endless {
        type Data = Bytes;
        type Error = std::convert::Infallible;

        fn poll_frame(
            mut self: std::pin::Pin<&mut Self>,
            _: &mut Context<'_>,
        ) -> Poll<Option<Result<http_body::Frame<Bytes>, Self::Error>>> {
            let frame = self
                .0
                .take()
                .map(|text| http_body::Frame::data(text.into()));
            frame.map_or(Poll::Pending, |frame| Poll::Ready(Some(Ok(frame))))
        }
    }
    axum::body::Body::new(Endless(Some(first)))
}
