//! `validate` and `compare`: results, reports, guards and targets.

use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, Mutex};

use axum::Router;
use axum::extract::Request;
use axum::response::Redirect;
use axum::routing::get;
use specguard_tests::answer_pairs::{AnswerPairs, results};
use specguard_tests::{Demo, Loopback, Outcome, Sandbox, binary};

const REPORT: &str = "build/apiparity/report.json";

fn with_cases(cases: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("corpus.yaml", format!("version: 1\ncases:\n{cases}\n"));
    sandbox
}

fn arguments<'a>(old: &'a str, new: &'a str, flags: &[&'a str]) -> Vec<&'a str> {
    let mut all = vec!["compare", "--corpus", "corpus.yaml"];
    all.extend(["--old-url", old, "--new-url", new]);
    all.extend(flags);
    all
}

/// A server that answers every request with the request, and keeps a list of them.
fn echo() -> (Loopback, Arc<Mutex<Vec<String>>>) {
    let seen = Arc::new(Mutex::new(Vec::new()));
    let list = seen.clone();
    let answer = async move |request: Request| {
        let (head, body) = request.into_parts();
        let body = axum::body::to_bytes(body, usize::MAX).await.unwrap();
        let (body, key) = (String::from_utf8_lossy(&body), head.headers.get("x-key"));
        let key = key.map_or("", |key| key.to_str().unwrap());
        let line = format!("{} {} [{key}] {body}", head.method, head.uri);
        list.lock().unwrap().push(line.clone());
        line
    };
    (Loopback::serve(Router::new().fallback(answer)), seen)
}

#[test]
fn every_category_is_reported_and_no_secret_is() {
    let (pairs, sandbox) = (AnswerPairs::start(), Sandbox::new());
    sandbox.write("corpus.yaml", &pairs.corpus);
    let flags = ["--include-bodies", "--verbose", "--jobs", "6"];
    let outcome = sandbox.run(&arguments(&pairs.old.url, &pairs.new.url, &flags));
    assert!(outcome.stdout.starts_with("Safety summary:"), "{outcome}");
    outcome.exits(1).says("[REDACTED]").never_says("hush-");

    let report = sandbox.read_json(REPORT);
    let found = results(&report);
    for (id, expected) in &pairs.expected {
        assert_eq!(&found[id], expected, "{id}");
    }
    assert_eq!(
        (&report["result"], &report["exit_code"]),
        (&"fail".into(), &1.into())
    );
    let junit = sandbox.read("build/apiparity/junit.xml");
    for (element, count) in [
        ("<failure", "mismatched"),
        ("<error", "failed"),
        ("<skipped", "skipped"),
    ] {
        assert_eq!(report["summary"][count], junit.matches(element).count());
    }
    assert!(!junit.contains("hush-") && !sandbox.read(REPORT).contains("hush-"));
}

#[test]
fn bad_input_is_refused_with_its_line_before_anything_is_sent() {
    let (server, seen) = echo();
    for (case, message) in [
        (
            "{ id: b, method: GET, path: /, heders: {} }",
            "did you mean `headers`",
        ),
        ("{ id: a, method: GET, path: / }", "duplicate id `a`"),
        (
            "{ id: b, method: PUT, path: /, json: null, data: x }",
            "two bodies",
        ),
        (
            "{ id: b, method: GET, path: '/${UNSET_HERE}' }",
            "UNSET_HERE is not set",
        ),
        ("{ id: b, method: GET, path: 'pets' }", "starts with `/`"),
        ("{ id: b, method: FETCH, path: / }", "unknown method"),
        (
            "{ id: b, method: PUT, path: /, files: [{ field: f, path: ../outside }] }",
            "stays inside",
        ),
    ] {
        let sandbox = Sandbox::new();
        sandbox.write("outside", "private");
        let corpus = format!("version: 1\ncases:\n- {{ id: a, method: GET, path: / }}\n- {case}");
        sandbox.write("in/corpus.yaml", corpus);
        let mut command = sandbox.command(&arguments(
            &server.url,
            &server.url,
            &["--allow-mutating-requests"],
        ));
        let outcome = Outcome::of(command.current_dir(sandbox.path("in")));
        outcome.exits(2).says(message).says("corpus.yaml:4:");
    }
    assert!(seen.lock().unwrap().is_empty());
}

#[test]
fn writes_and_other_machines_each_need_their_opt_in() {
    let (server, seen) = echo();
    let sandbox =
        with_cases("- { id: a, method: GET, path: / }\n- { id: b, method: DELETE, path: /a }");
    let compare = |flags| sandbox.run(&arguments(&server.url, &server.url, flags));
    compare(&[]).exits(2).says("--allow-mutating-requests");
    assert!(seen.lock().unwrap().is_empty());
    sandbox.write("config.yaml", "safety: { allow_mutating_requests: true }");
    compare(&["--config", "config.yaml"]).exits(0);

    // `validate` applies the same guards, and never connects.
    let validate =
        "validate --corpus corpus.yaml --config config.yaml --old-url http://me:hush@api.invalid";
    let mut validate: Vec<&str> = validate.split(' ').collect();
    sandbox
        .run(&validate)
        .exits(2)
        .says("--allow-remote-targets")
        .never_says("hush");
    validate.push("--allow-remote-targets");
    sandbox.run(&validate).exits(0).says("2 cases, 2 enabled");
}

#[test]
fn requests_arrive_as_written_and_through_no_proxy() {
    let ((old, seen), (new, _), (proxy, proxied)) = (echo(), echo(), echo());
    let sandbox = with_cases(
        "- { id: a, method: get, path: '/a/${PET}', query: { q: [1, x y], on: true }, headers: { X-Key: '${KEY}' } }\r
- { id: b, method: POST, path: /b, json: { pet: '${PET}', price: '${$}{1}' } }\r
- { id: c, method: POST, path: /c, json: null }\r
- { id: d, method: PUT, path: /d, files: [{ field: f, path: note.txt }] }",
    );
    sandbox.write("note.txt", "hello");
    let bases = [&old, &new].map(|server| format!("{}/v1/", server.url));
    let mut command = sandbox.command(&arguments(
        &bases[0],
        &bases[1],
        &["--allow-mutating-requests"],
    ));
    command.envs([
        ("PET", "rex"),
        ("KEY", "k"),
        ("http_proxy", &proxy.url),
        ("no_proxy", ""),
    ]);
    Outcome::of(&mut command).exits(0).says("4 matched");
    let seen = seen.lock().unwrap();
    let expected = [
        "GET /v1/a/rex?q=1&q=x+y&on=true [k] ",
        r#"POST /v1/b [] {"pet":"rex","price":"${1}"}"#,
        "POST /v1/c [] null",
    ];
    assert_eq!(seen[..3], expected);
    assert!(seen[3].contains("filename=\"note.txt\"") && seen[3].contains("\r\n\r\nhello\r\n"));
    assert!(proxied.lock().unwrap().is_empty());
}

#[test]
fn a_header_flag_signs_in_and_matching_errors_get_a_warning() {
    let demo = Demo::start(&[]);
    let sandbox = with_cases("- { id: a, method: GET, path: /pets/1 }");
    let compare = |flags| {
        sandbox
            .run(&arguments(&demo.url, &demo.url, flags))
            .exits(0)
    };
    compare(&[]).says("every answer was an error");
    compare(&["--header", "Authorization: Bearer ${hush}"]).never_says("warning");
}

#[test]
fn a_redirect_takes_no_header_to_another_origin() {
    let (elsewhere, seen) = echo();
    let target = format!("{}/there", elsewhere.url);
    let server =
        Loopback::serve(Router::new().fallback(async move || Redirect::temporary(&target)));
    let sandbox = with_cases(
        "- { id: a, method: GET, path: /, headers: { X-Key: k } }\ndefaults: { follow_redirects: true }",
    );
    sandbox
        .run(&arguments(&server.url, &server.url, &[]))
        .exits(0);
    assert_eq!(*seen.lock().unwrap(), ["GET /there [] "; 2]);
}

#[test]
fn a_run_that_compared_nothing_gives_no_verdict_and_nothing_is_retried() {
    static REQUESTS: AtomicUsize = AtomicUsize::new(0);
    async fn hang_up() {
        REQUESTS.fetch_add(1, SeqCst);
        std::panic::resume_unwind(Box::new(()));
    }
    let (old, _) = echo();
    let new = Loopback::serve(Router::new().route("/", get(hang_up)));
    let sandbox = with_cases("- { id: a, method: GET, path: / }");
    let compare = || sandbox.run(&arguments(&old.url, &new.url, &[]));
    compare().exits(2).says("no case was compared");
    assert_eq!(REQUESTS.load(SeqCst), 1);
    assert_eq!(sandbox.read_json(REPORT)["result"], "error");
    sandbox.edit("corpus.yaml", "path: /", "path: /, enabled: false");
    compare().exits(2).says("disabled");
}

#[test]
fn flags_win_over_the_config_and_the_config_over_the_corpus() {
    let answering = |status: u16| {
        let status = axum::http::StatusCode::from_u16(status).unwrap();
        Loopback::serve(Router::new().fallback(async move || status))
    };
    let (old, new) = (answering(200), answering(201));
    let sandbox =
        with_cases("- { id: a, method: GET, path: / }\ndefaults: { compare_status: false }");
    let targets = format!(
        "targets: {{ old: {{ url: '{}' }}, new: {{ kind: http, url: '{}' }} }}\n",
        old.url, new.url
    );
    let compare = [
        "compare",
        "--corpus",
        "corpus.yaml",
        "--config",
        "config.yaml",
    ];
    let empty = "safety:\nreporting:\nredaction:\n  sensitive_headers:\n";
    sandbox.write("config.yaml", format!("{targets}{empty}"));
    sandbox.run(&compare).exits(0);
    sandbox.write(
        "config.yaml",
        targets + "comparison: { compare_status: true }",
    );
    sandbox.run(&compare).exits(1).says("200 -> 201");
    sandbox
        .run(&[&compare[..], &["--new-url", &old.url]].concat())
        .exits(0);
}

#[test]
fn a_python_application_gets_the_command_that_serves_it() {
    let sandbox = with_cases("- { id: a, method: GET, path: / }");
    let compare = ["compare", "--corpus", "corpus.yaml"];
    let flags = ["--old-app", "shop:app", "--old-kind", "wsgi"];
    let outcome = sandbox.run(&[&compare[..], &flags].concat()).exits(2);
    outcome.says(r#"--old-command "gunicorn --bind 127.0.0.1:{port} shop:app""#);
    sandbox.write(
        "config.yaml",
        "targets: { new: { kind: asgi, app: 'shop:make', factory: true } }",
    );
    let outcome = sandbox.run(&[&compare[..], &["--config", "config.yaml"]].concat());
    outcome
        .exits(2)
        .says("uvicorn --port {port} --factory shop:make");
}

#[test]
fn a_command_is_started_waited_for_and_stopped() {
    let sandbox = with_cases("- { id: a, method: GET, path: /pets, query: { status: available } }");
    let demo = format!("'{}' demo --port {{port}}", binary().display());
    let compare = |new: &str| {
        let flags = [
            "--old-command",
            &demo,
            "--new-command",
            new,
            "--ignore-pointer",
            "/*/created_at",
        ];
        sandbox.run(&[&["compare", "--corpus", "corpus.yaml"], &flags[..]].concat())
    };
    let renamed = compare(&format!("{demo} --rename name:title"));
    renamed.exits(1).says("json_key_removed at /0/name");
    compare(&format!("{demo} --nonsense"))
        .exits(2)
        .says("the candidate target did not start")
        .says("--help");

    if cfg!(unix) {
        // The server is a child of the command, as the workers of gunicorn are.
        compare(&format!("sh -c \"echo $PORT > port; {demo} & wait\"")).exits(0);
        let port: u16 = sandbox.read("port").trim().parse().unwrap();
        let is_closed = |_| {
            std::thread::sleep(std::time::Duration::from_millis(20));
            std::net::TcpListener::bind(("127.0.0.1", port)).is_ok()
        };
        assert!((0..100).any(is_closed));
    }
}
