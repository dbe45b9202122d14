//! Two servers that differ in every category, for the tests of `compare` and for its comparison
//! with apiparity.

use std::collections::BTreeMap;
use std::time::Duration;

use axum::Router;
use axum::body::Body;
use axum::response::Response;
use axum::routing::any;
use serde::Deserialize;
use serde_json::{Map, Value, json};

use crate::Loopback;

/// By the id of a case: its status, and then each difference as `category path`.
pub type Results = BTreeMap<String, Vec<String>>;

/// The servers, and the corpus that visits them.
#[derive(Debug)]
pub struct AnswerPairs {
    /// The baseline.
    pub old: Loopback,
    /// The candidate.
    pub new: Loopback,
    /// The text of the corpus.
    pub corpus: String,
    /// What `compare` must report.
    pub expected: Results,
    /// What apiparity reports, for the cases in which the two are meant to differ.
    pub departures: Results,
}

#[derive(Deserialize)]
struct Table {
    settings: Value,
    pairs: Vec<Pair>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Pair {
    id: String,
    #[serde(default)]
    case: Map<String, Value>,
    old: Answer,
    new: Answer,
    expect: Vec<String>,
    apiparity: Option<Vec<String>>,
}

#[derive(Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Answer {
    status: Option<u16>,
    r#type: Option<String>,
    headers: Vec<(String, String)>,
    body: String,
    times: Option<usize>,
    bytes: Option<Vec<u8>>,
    delay_ms: u64,
    hang_up: bool,
}

impl AnswerPairs {
    /// Starts both servers.
    pub fn start() -> Self {
        let text = include_str!("answer_pairs.yaml");
        let table: Table = specguard::document::parse("answer_pairs.yaml", text).unwrap();
        let (mut old, mut new) = (Router::new(), Router::new());
        let (mut expected, mut departures) = (Results::new(), Results::new());
        let mut cases = Vec::new();
        for pair in table.pairs {
            let path = format!("/{}", pair.id);
            old = old.route(&path, any(move || pair.old.give()));
            new = new.route(&path, any(move || pair.new.give()));
            let mut case = json!({"id": pair.id, "method": "GET", "path": path});
            case.as_object_mut().unwrap().extend(pair.case);
            cases.push(case);
            departures.extend(pair.apiparity.map(|result| (pair.id.clone(), result)));
            expected.insert(pair.id, pair.expect);
        }
        let mut corpus = table.settings;
        corpus["version"] = 1.into();
        corpus["cases"] = cases.into();
        Self {
            old: Loopback::serve(old),
            new: Loopback::serve(new),
            corpus: corpus.to_string(),
            expected,
            departures,
        }
    }
}

/// What a `report.json` says of each case.
pub fn results(report: &Value) -> Results {
    let text = |value: &Value| value.as_str().unwrap_or_default().to_owned();
    let result = |case: &Value| {
        let differences = case["differences"].as_array().unwrap().iter();
        let lines =
            differences.map(|it| format!("{} {}", text(&it["category"]), text(&it["path"])));
        let mut result = vec![text(&case["status"])];
        result.extend(lines.map(|line| line.trim_end().to_owned()));
        (text(&case["id"]), result)
    };
    report["cases"]
        .as_array()
        .unwrap()
        .iter()
        .map(result)
        .collect()
}

impl Answer {
    async fn give(self) -> Response {
        tokio::time::sleep(Duration::from_millis(self.delay_ms)).await;
        if self.hang_up {
            // Ends the connection's task, and prints nothing.
            std::panic::resume_unwind(Box::new(()));
        }
        let mut response = Response::builder()
            .status(self.status.unwrap_or(200))
            .header(
                "content-type",
                self.r#type.as_deref().unwrap_or("application/json"),
            );
        for (name, value) in self.headers {
            response = response.header(name, value);
        }
        let text = self.body.repeat(self.times.unwrap_or(1));
        response
            .body(Body::from(self.bytes.unwrap_or(text.into())))
            .unwrap()
    }
}
