//! `baseline`, `guard` and `accept` around tests that SpecGuard did not write.

use std::io::Write;
use std::process::Stdio;

use axum::Router;
use axum::http::{HeaderMap, StatusCode};
use axum::routing::{get, post};
use serde_json::{Value, json};
use specguard_tests::{Loopback, Outcome, Sandbox, ScriptedApi};

/// Forty pets whose ids start at `first`, each with `fields`.
fn pets(first: u64, fields: Value) -> Value {
    let pet = |id| {
        let mut pet = fields.clone();
        pet["id"] = json!(id);
        pet
    };
    (first..first + 40).map(pet).collect()
}

struct Shop {
    sandbox: Sandbox,
    api: ScriptedApi,
}

const BOTH: &str = r#"curl -s "$SPECGUARD_BASE_URL/pets" "$SPECGUARD_BASE_URL/pets/1" >/dev/null"#;
const LIST: &str = r#"curl -s "$SPECGUARD_BASE_URL/pets" >/dev/null"#;
const ONE: &str = r#"curl -s "$SPECGUARD_BASE_URL/pets/1" >/dev/null"#;

impl Shop {
    /// A shop with its baseline.
    fn recorded() -> Self {
        let list = pets(1, json!({ "name": "Rex", "age": 3 }));
        let api = ScriptedApi::start([("/v1/pets/1", list[0].clone()), ("/v1/pets", list)]);
        let shop = Self {
            sandbox: Sandbox::new(),
            api,
        };
        shop.run("baseline", BOTH)
            .exits(0)
            .says("Recorded 2 of 2 operations");
        shop
    }

    /// Runs `specguard` with the words of `line` around the shell `script`.
    #[track_caller]
    fn run(&self, line: &str, script: &str) -> Outcome {
        let base = format!("{}/v1", self.api.url);
        let words = line
            .split(' ')
            .chain(["--base-url", &base, "--", "sh", "-c", script]);
        self.sandbox.run(&words.collect::<Vec<_>>())
    }

    fn findings(&self) -> Vec<String> {
        findings(&self.sandbox.read_json("r.json"))
    }
}

/// A port that is ours while the socket lives, and refuses every connection.
pub fn refusing_port() -> (tokio::net::TcpSocket, String) {
    let socket = tokio::net::TcpSocket::new_v4().unwrap();
    socket.bind(([127, 0, 0, 1], 0).into()).unwrap();
    let url = format!("http://{}", socket.local_addr().unwrap());
    (socket, url)
}

/// Each finding of a JSON report as `severity kind endpoint field`.
pub fn findings(report: &Value) -> Vec<String> {
    let line = |finding: &Value| {
        ["severity", "kind", "endpoint", "field"]
            .map(|key| finding[key].as_str().unwrap())
            .join(" ")
    };
    report["findings"]
        .as_array()
        .unwrap()
        .iter()
        .map(|finding| line(finding).trim_end().to_owned())
        .collect()
}

#[test]
fn other_data_passes_and_leaves_the_baseline_as_it_is() {
    let shop = Shop::recorded();
    let before = shop.sandbox.snapshot(".");
    shop.api
        .set("/v1/pets", pets(900, json!({ "name": "Tom", "age": 1.5 })));
    shop.run("guard --fail-on info", BOTH)
        .exits(0)
        .says("2 of 2 operations compared");
    shop.run("baseline", BOTH).exits(2).says("--force");
    shop.run("baseline --force", BOTH)
        .exits(0)
        .says("unchanged");
    assert_eq!(shop.sandbox.snapshot("."), before);
}

#[test]
fn the_gate_decides_and_ignored_findings_are_counted() {
    let shop = Shop::recorded();
    shop.api.set(
        "/v1/pets/1",
        json!({ "id": 1, "name": "Rex", "colour": "red" }),
    );
    for (gate, code) in [("breaking", 0), ("warning", 1), ("info", 1), ("never", 0)] {
        shop.run(&format!("guard --report r.json --fail-on {gate}"), BOTH)
            .exits(code);
    }
    assert_eq!(
        shop.findings(),
        [
            "warning field_removed GET /pets/{id} age",
            "info field_added GET /pets/{id} colour"
        ]
    );
    shop.run("guard --fail-on warning --ignore **.age", BOTH)
        .exits(0)
        .says("1 ignored");
    shop.run("guard", &format!("{BOTH}; exit 3"))
        .exits(1)
        .says("1 test failed");
}

#[test]
fn an_operation_left_out_is_named_and_one_that_is_gone_breaches() {
    let shop = Shop::recorded();
    shop.run("guard --fail-on info", LIST)
        .exits(0)
        .says("Not exercised (1)\n  GET /pets/{id}");
    shop.api.set("/v1/pets/1", Value::Null);
    shop.run("guard --report r.json", BOTH).exits(1);
    assert_eq!(
        shop.findings(),
        ["breaking operation_removed GET /pets/{id}"]
    );
}

#[test]
fn accept_changes_only_what_was_chosen() {
    let shop = Shop::recorded();
    let sandbox = &shop.sandbox;
    let before = sandbox.read("baseline.json");
    sandbox
        .run(&["accept", "--all"])
        .exits(2)
        .says("run `specguard guard`");
    shop.api
        .set("/v1/pets", pets(1, json!({ "name": 7, "colour": "red" })));
    shop.run("guard --report r.json", BOTH)
        .exits(1)
        .says("specguard accept");
    sandbox
        .run(&["accept"])
        .exits(2)
        .says("[].colour")
        .says("--all");
    sandbox
        .run(&["accept", "0000"])
        .exits(2)
        .says("no finding has the id");
    assert_eq!(sandbox.read("baseline.json"), before);

    let report = sandbox.read_json("r.json");
    assert_eq!(report["findings"][0]["field"], "[].age");
    sandbox
        .run(&["accept", report["findings"][0]["id"].as_str().unwrap()])
        .exits(0)
        .says("2 left");
    let kept: Vec<&str> = before
        .lines()
        .filter(|line| !line.contains("\"[].age\""))
        .collect();
    assert_eq!(Vec::from_iter(sandbox.read("baseline.json").lines()), kept);

    let mut prompt = sandbox
        .command(&["accept", "-i"])
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    prompt
        .stdin
        .take()
        .unwrap()
        .write_all(b"n\nwhat\ny\n")
        .unwrap();
    Outcome::from(prompt.wait_with_output().unwrap())
        .exits(0)
        .says("1 left");
    shop.run("guard --report r.json", BOTH).exits(1);
    assert_eq!(shop.findings(), ["breaking type_changed GET /pets [].name"]);

    let reviewed = sandbox.read("baseline.json");
    sandbox.write("baseline.json", &before);
    sandbox
        .run(&["accept", "--all"])
        .exits(2)
        .says("has changed");
    sandbox.write(
        "baseline.json",
        format!("\u{feff}{}", reviewed.replace('\n', "\r\n")),
    );
    sandbox.run(&["accept", "--kind", "type_changed"]).exits(0);
    assert!(!sandbox.path("baseline.pending.json").exists());
    shop.run("guard --fail-on info", BOTH).exits(0);
}

#[test]
fn shards_write_shapes_that_one_guard_merges() {
    let shop = Shop::recorded();
    shop.api.set("/v1/pets", pets(1, json!({ "name": "Rex" })));
    shop.run("guard --write-shapes 1.json", LIST).exits(0);
    shop.run("guard --write-shapes 2.json", &format!("{ONE}; false"))
        .exits(1);
    shop.run("guard --write-shapes 3.json", "true").exits(0);
    assert!(!shop.sandbox.read("1.json").contains("Rex"));
    let merged = shop.sandbox.run(&[
        "guard", "--report", "r.json", "--shapes", "1.json", "2.json", "3.json",
    ]);
    merged
        .exits(1)
        .says("1 test failed; 2 of 2 operations compared");
    assert_eq!(shop.findings(), ["breaking field_removed GET /pets [].age"]);
    shop.sandbox
        .run(&[
            "baseline", "--out", "new.json", "--shapes", "1.json", "2.json",
        ])
        .exits(0)
        .says("Failed tests");
    shop.run("guard --baseline new.json --fail-on info", BOTH)
        .exits(0);
}

#[test]
fn bad_input_gives_no_verdict_and_changes_nothing() {
    let shop = Shop::recorded();
    let sandbox = &shop.sandbox;
    sandbox.write("corrupt.json", &sandbox.read("baseline.json")[..200]);
    sandbox.write("newer.json", r#"{ "version": 2 }"#);
    let before = sandbox.snapshot(".");
    let lost = r#"curl -s "$SPECGUARD_BASE_URL/nothing""#;
    for (line, script, message) in [
        (
            "guard --baseline corrupt.json --report r.json",
            BOTH,
            "not a usable baseline",
        ),
        (
            "baseline --force --out newer.json",
            BOTH,
            "Upgrade SpecGuard",
        ),
        ("guard --baseline missing.json", BOTH, "specguard baseline"),
        ("guard --report baseline.json", BOTH, "would be overwritten"),
        ("guard --ignore /meta", BOTH, "dotted path"),
        ("guard --spec missing.yaml", BOTH, "missing.yaml"),
        ("guard --fail-on never", "true", "no response was recorded"),
        ("guard", lost, "nothing was checked"),
        ("baseline --force", lost, "every response was an error"),
    ] {
        shop.run(line, script).exits(2).says(message);
    }
    sandbox
        .run(&["guard", "--", "no-such-program"])
        .exits(2)
        .says("cannot run no-such-program");
    let (_port, url) = refusing_port();
    sandbox
        .run(&["guard", "--base-url", &url, "--", "sh", "-c", BOTH])
        .exits(2)
        .says("could not be reached");
    assert_eq!(sandbox.snapshot("."), before);
}

#[test]
fn the_proxy_passes_requests_on_and_keeps_bodies_private() {
    let echo = |headers: HeaderMap, body: String| async move {
        let host = headers["host"].to_str().unwrap();
        (
            StatusCode::SEE_OTHER,
            [(
                "location",
                format!(
                    "http://{host}/done?{body}&{}",
                    headers["x-own"].to_str().unwrap()
                ),
            )],
        )
    };
    let done = |uri: axum::http::Uri| async move { uri.to_string() };
    let api = Loopback::serve(
        Router::new()
            .route("/start", post(echo))
            .route("/done", get(done)),
    );
    let sandbox = Sandbox::new();
    let script = r#"curl -sL -H 'X-Own: b' -d a=1 "$SPECGUARD_BASE_URL/start"; ls -ld "$SPECGUARD_RECORD_DIR"; echo "$SPECGUARD_RECORD_DIR" > folder"#;
    let outcome = sandbox.run(&["baseline", "--base-url", &api.url, "--", "sh", "-c", script]);
    outcome
        .exits(0)
        .says("/done?a=1&bdrwx------")
        .says("Recorded 2 of 2");
    assert!(!std::path::Path::new(sandbox.read("folder").trim()).exists());
}

/// Plays both parts: under `specguard` it is the hand-written suite.
#[test]
fn a_rust_suite_records_through_the_middleware_once() {
    if let (Ok(base), Ok(_)) = (
        std::env::var("SPECGUARD_BASE_URL"),
        std::env::var("IS_THE_SUITE"),
    ) {
        let client = specguard_runtime::http::client_builder_for(&base.parse().unwrap())
            .build()
            .unwrap();
        let client = reqwest_middleware::ClientBuilder::new(client)
            .with(specguard_runtime::Recorder::from_env())
            .build();
        let request = async {
            client
                .get(format!("{base}/pets/7"))
                .send()
                .await
                .unwrap()
                .status()
        };
        return assert_eq!(
            tokio::runtime::Runtime::new().unwrap().block_on(request),
            200
        );
    }
    let (sandbox, api) = (
        Sandbox::new(),
        ScriptedApi::start([("/pets/7", json!({ "id": 7 }))]),
    );
    let program = std::env::current_exe().unwrap();
    let suite = [
        "--",
        program.to_str().unwrap(),
        "records_through_the_middleware",
    ];
    let run = |words: &[&str]| {
        sandbox.run(
            &[
                words,
                &["--base-url", &api.url, "--env", "IS_THE_SUITE=1"],
                &suite,
            ]
            .concat(),
        )
    };
    run(&["baseline", "--no-proxy"]).exits(0);
    api.set("/pets/7", json!({ "id": "7" }));
    run(&["guard", "--report", "r.json"]).exits(1);
    let report = sandbox.read_json("r.json");
    assert_eq!(
        findings(&report),
        ["breaking type_changed GET /pets/{id} id"]
    );
    assert_eq!(report["operations"][0]["responses"], 1);
}
