//! Descriptions behind a URL.

use std::sync::{Arc, Mutex};

use axum::extract::Request;
use axum::response::{IntoResponse, Redirect};
use http::StatusCode;

use super::*;

/// Serves pages on loopback. A page that is a URL is a redirect, and `/private/` needs a key.
struct Site {
    origin: String,
    /// The path of each request, and whether it had the key.
    visits: Arc<Mutex<Vec<(String, bool)>>>,
    _runtime: tokio::runtime::Runtime,
}

impl Site {
    fn serve(pages: Value) -> Self {
        let visits = Arc::<Mutex<Vec<_>>>::default();
        let log = Arc::clone(&visits);
        let answer = move |request: Request| {
            let (path, has_key) = (
                request.uri().path(),
                request.headers().contains_key("x-key"),
            );
            log.lock().unwrap().push((path.to_owned(), has_key));
            std::future::ready(match pages[path].as_str() {
                _ if path.starts_with("/private/") && !has_key => {
                    StatusCode::UNAUTHORIZED.into_response()
                }
                Some(url) if url.starts_with("http") => Redirect::to(url).into_response(),
                Some(page) => page.to_owned().into_response(),
                None => StatusCode::NOT_FOUND.into_response(),
            })
        };
        let runtime = tokio::runtime::Runtime::new().unwrap();
        let listener = runtime
            .block_on(tokio::net::TcpListener::bind("127.0.0.1:0"))
            .unwrap();
        let origin = format!("http://{}", listener.local_addr().unwrap());
        runtime.spawn(axum::serve(listener, axum::Router::new().fallback(answer)).into_future());
        Self {
            origin,
            visits,
            _runtime: runtime,
        }
    }

    fn load(&self, path: &str, options: &LoadOptions) -> Result<Api, SpecError> {
        load(&[format!("{}{path}", self.origin)], options)
    }

    fn visits(&self) -> Vec<(String, bool)> {
        self.visits.lock().unwrap().clone()
    }
}

fn with_key() -> LoadOptions {
    LoadOptions {
        headers: vec!["X-Key: s3cret".into()],
        ..LoadOptions::default()
    }
}

/// A description whose `/b` is at `reference`.
fn referring_to(reference: &str) -> String {
    format!("openapi: 3.0.3\npaths: {{/a: {{get: {{}}}}, /b: {{$ref: '{reference}'}}}}")
}

#[test]
fn a_protected_description_and_its_files_get_the_header() {
    let site = Site::serve(json!({ "/private/api": referring_to("b"), "/private/b": "get: {}" }));
    assert_eq!(
        keys(&site.load("/private/api", &with_key()).unwrap()),
        ["GET /a", "GET /b"]
    );
    let refusal = site
        .load("/private/api?token=s3cret", &LoadOptions::default())
        .unwrap_err()
        .to_string();
    assert!(
        refusal.contains("--spec-header") && !refusal.contains("s3cret"),
        "{refusal}"
    );
}

#[test]
fn another_origin_needs_leave_and_never_gets_the_header() {
    let other = Site::serve(json!({ "/b": "get: {}" }));
    let elsewhere = format!("{}/b", other.origin);
    let site = Site::serve(
        json!({ "/direct": referring_to(&elsewhere), "/indirect": referring_to("hop"), "/hop": elsewhere }),
    );
    for path in ["/direct", "/indirect"] {
        let api = site.load(path, &with_key()).unwrap();
        assert_eq!(keys(&api), ["GET /a"]);
        assert!(warnings(&api).concat().contains("--allow-ref"));
    }
    assert_eq!(other.visits(), []);
    let options = LoadOptions {
        allowed_origins: vec![other.origin.parse().unwrap()],
        ..with_key()
    };
    for path in ["/direct", "/indirect"] {
        assert_eq!(
            keys(&site.load(path, &options).unwrap()),
            ["GET /a", "GET /b"]
        );
    }
    assert_eq!(
        other.visits(),
        [("/b".to_owned(), false), ("/b".to_owned(), false)]
    );
}

#[test]
fn a_fetched_description_reads_no_local_file() {
    let folder = folder(&[("b.yaml", "get: {}")]);
    let file = url::Url::from_file_path(folder.path().join("b.yaml")).unwrap();
    let site = Site::serve(json!({ "/api": referring_to(file.as_str()) }));
    let api = site.load("/api", &LoadOptions::default()).unwrap();
    assert_eq!(keys(&api), ["GET /a"]);
    assert!(warnings(&api).concat().contains("may not read local files"));
}
