//! The parity library on routers in this process: saved values, noise, order and cookies.

use std::sync::atomic::{AtomicU64, Ordering::SeqCst};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use axum::extract::{Path, Request};
use axum::http::{HeaderMap, StatusCode};
use axum::response::Redirect;
use axum::routing::{get, post};
use axum::{Json, Router};
use serde_json::json;
use specguard::parity::{self, CaseStatus, Config, Corpus, Report, Target, Targets};

fn corpus(cases: &str) -> Corpus {
    let text = format!("version: 1\ncases:\n{cases}");
    Corpus::parse("corpus.yaml".as_ref(), &text, &|_| None).unwrap()
}

fn config() -> Config {
    let mut config = Config::default();
    config.safety.allow_mutating_requests = true;
    config
}

fn targets(old: Router, new: Router) -> Targets {
    Targets::new(Target::service(old), Target::service(new))
}

fn differences(report: &Report) -> Vec<String> {
    let all = report.cases.iter().flat_map(|case| &case.differences);
    all.map(ToString::to_string).collect()
}

#[test]
fn each_side_reads_back_its_own_id() {
    let shop = |id: u64| {
        let read = async move |Path(asked): Path<u64>| match asked == id {
            true => Ok(Json(json!({"id": id, "stock": id}))),
            false => Err(StatusCode::NOT_FOUND),
        };
        let create = async move || {
            (
                [("location", format!("/pets/{id}"))],
                Json(json!({"id": id})),
            )
        };
        Router::new()
            .route("/pets", post(create))
            .route("/pets/{id}", get(read))
    };
    let corpus = corpus(
        "- { id: create, method: POST, path: /pets, save: { pet: /id, lost: /none } }
- { id: read, method: GET, path: '/pets/${pet}' }
- { id: delete, method: DELETE, path: '/pets/${lost}' }",
    );
    let report = parity::compare_blocking(&corpus, &config(), &targets(shop(1), shop(2))).unwrap();
    let statuses: Vec<_> = report.cases.iter().map(|case| case.status).collect();
    assert_eq!(
        statuses,
        [CaseStatus::Match, CaseStatus::Mismatch, CaseStatus::Failed]
    );
    let differences = differences(&report);
    assert_eq!(
        differences[0],
        "json_value at /stock: the value differs: 1 -> 2"
    );
    assert!(differences[1].contains("no value to save as lost"));
}

#[test]
fn noise_is_masked_and_listed_but_still_checked_for_its_type() {
    static CLOCK: AtomicU64 = AtomicU64::new(0);
    let shop = |is_new: bool| {
        Router::new().fallback(async move || {
            let now = CLOCK.fetch_add(1, SeqCst);
            let stamp = if is_new {
                json!(now.to_string())
            } else {
                json!(now)
            };
            Json(json!({"rows": [{"at": now}], "stamp": stamp, "new": is_new}))
        })
    };
    let mut targets = targets(shop(false), shop(true));
    targets.old_copy = Some(Target::service(shop(false)));
    let corpus = corpus("- { id: a, method: GET, path: / }");
    let report = parity::compare_blocking(&corpus, &config(), &targets).unwrap();
    let expected = [
        "json_value at /new: the value differs: false -> true",
        r#"json_type at /stamp: the type differs: 0 -> "1""#,
    ];
    assert_eq!(differences(&report), expected);
    let masked: Vec<_> = report.masked.iter().map(|it| &it.masked.path).collect();
    assert_eq!(masked, ["/rows/*/at"]);
}

#[test]
fn a_new_order_is_noise_only_where_the_baseline_shuffles_other_lists() {
    let site = |allow: &'static str, roles: [&'static str; 2]| {
        Router::new().fallback(async move || ([("allow", allow)], Json(roles)))
    };
    let corpus = corpus("- { id: a, method: GET, path: / }");
    for (allow, matched) in [("GET, PUT", 0), ("PUT, GET", 1)] {
        let mut targets = targets(site("GET, PUT", ["a", "b"]), site("GET, PUT", ["b", "a"]));
        targets.old_copy = Some(Target::service(site(allow, ["a", "b"])));
        let report = parity::compare_blocking(&corpus, &config(), &targets).unwrap();
        assert_eq!(report.summary.matched, matched);
    }
}

#[test]
fn reads_overlap_between_writes_unless_there_is_one_job() {
    let order_with = |jobs: usize| {
        let log = Arc::new(Mutex::new(String::new()));
        let shared = log.clone();
        let old = Router::new().fallback(async move |request: Request| {
            let name = &request.uri().path()[1..];
            shared.lock().unwrap().push_str(&name.to_uppercase());
            tokio::time::sleep(Duration::from_millis(20)).await;
            shared.lock().unwrap().push('.');
        });
        let cases = ["GET a", "POST w", "GET r", "GET r", "PUT x", "GET b"]
            .iter()
            .enumerate();
        let cases = cases.map(|(id, case)| {
            format!(
                "- {{ id: c{id}, method: {} }}\n",
                case.replace(' ', ", path: /")
            )
        });
        let mut config = config();
        config.defaults.jobs = jobs.try_into().ok();
        let (corpus, targets) = (
            corpus(&cases.collect::<String>()),
            targets(old, Router::new()),
        );
        let mut runtime = tokio::runtime::Builder::new_current_thread();
        let runtime = runtime.enable_time().build().unwrap();
        runtime
            .block_on(parity::compare(&corpus, &config, &targets))
            .unwrap();
        log.lock().unwrap().clone()
    };
    assert_eq!(order_with(4), "A.W.RR..X.B.");
    assert_eq!(order_with(1), "A.W.R.R.X.B.");
}

#[test]
fn each_side_keeps_its_own_cookies() {
    let site = |cookie: &'static str| {
        let me = async move |headers: HeaderMap| Json(headers["cookie"] == cookie);
        let sign_in = async move || [("set-cookie", cookie)];
        Router::new()
            .route("/in", get(sign_in))
            .route("/me", get(me))
    };
    let corpus = corpus(
        "- { id: first, method: GET, path: /none }
- { id: in, method: GET, path: /in, compare_headers: false }
- { id: me, method: GET, path: /me }",
    );
    let mut config = config();
    config.reporting.include_body_previews = true;
    let report =
        parity::compare_blocking(&corpus, &config, &targets(site("s=1"), site("s=2"))).unwrap();
    assert_eq!(report.summary.matched, 3);
    let preview = &report.cases[2].candidate.as_ref().unwrap().body_preview;
    assert_eq!(preview.as_deref(), Some("true"));
}

#[test]
fn a_redirect_to_another_machine_fails_its_case() {
    // A service in this process has no socket, so nothing can go out whatever the guard does.
    let site = || Router::new().fallback(async || Redirect::to("http://api.invalid/"));
    let corpus = corpus("- { id: a, method: GET, path: / }\ndefaults: { follow_redirects: true }");
    let report = parity::compare_blocking(&corpus, &config(), &targets(site(), site())).unwrap();
    assert!(differences(&report)[0].contains("--allow-remote-targets was not given"));
}
