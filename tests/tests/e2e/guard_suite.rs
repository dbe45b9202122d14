//! `baseline` and `guard` around the generated petstore suite.

use std::sync::atomic::{AtomicU32, Ordering::SeqCst};

use axum::http::StatusCode;
use axum::routing::get;
use serde_json::json;
use specguard_tests::{Demo, Loopback, Sandbox};

use crate::guard_command::{findings, refusing_port};

#[test]
fn the_petstore_is_guarded() {
    let sandbox = Sandbox::new();
    let suite = sandbox.generate_petstore();
    let run = |changes: &[&str], line: &str| {
        let words: Vec<&str> = line.split(' ').chain(["--suite", &suite]).collect();
        sandbox.run_against(&Demo::start(changes), &words)
    };
    let found = || findings(&sandbox.read_json("r.json"));
    let baseline = format!("{suite}/baseline.json");

    run(&[], "guard").exits(2).says("specguard baseline");
    run(&["--lax"], "baseline").exits(0).says("Failed tests");
    run(&[], "baseline --force --runs 2")
        .exits(0)
        .says("4 of 4 operations")
        .never_says("Failed tests");
    let recorded = sandbox.read(&baseline);
    assert!(!recorded.contains(Demo::TOKEN) && !recorded.contains("Rex"));
    run(&[], "guard --fail-on warning").exits(0);

    run(&["--lax"], "guard").exits(1).says("Failed tests");
    run(&["--lax"], "guard --fail-on never").exits(0);

    run(&["--rename", "name:pet_name"], "guard --report r.json").exits(1);
    for place in [
        "GET /pets [].name",
        "GET /pets/{petId} name",
        "POST /pets name",
    ] {
        assert!(
            found().contains(&format!("breaking field_removed {place}")),
            "{:#?}",
            found()
        );
    }

    // The description calls this field optional, so every test stays green.
    let hidden = ["--rename", "created_at:born_at"];
    run(&hidden, "guard --fail-on warning")
        .exits(1)
        .says("field_removed created_at")
        .never_says("Failed tests");

    run(
        &["--add", "colour"],
        "guard --fail-on warning --report r.json",
    )
    .exits(0);
    assert!(
        found().len() >= 3
            && found()
                .iter()
                .all(|finding| finding.starts_with("info field_added")),
        "{:#?}",
        found()
    );

    run(&[], "guard --filter list_pets --fail-on warning")
        .exits(0)
        .says("Not exercised")
        .never_says("operation_");

    let (_port, dead) = refusing_port();
    run(&[], &format!("guard --base-url {dead}"))
        .exits(2)
        .says("is up");
    run(&[], "baseline --force --auth-token wrong")
        .exits(2)
        .says("401");
    assert_eq!(sandbox.read(&baseline), recorded);
}

#[test]
fn an_operation_is_unanswered_only_if_it_stays_so_when_asked_alone() {
    static REFUSALS: AtomicU32 = AtomicU32::new(0);
    let timer = async || match REFUSALS.fetch_update(SeqCst, SeqCst, |left| left.checked_sub(1)) {
        Ok(_) => StatusCode::CONFLICT,
        Err(_) => StatusCode::OK,
    };
    let router = axum::Router::new().route("/timer", get(timer));
    let server = Loopback::serve(router.route("/health", get(async || ())));
    let read = json!({ "get": { "responses": { "200": { "description": "Fine" } } } });
    let paths = json!({ "/timer": read, "/health": read });
    let sandbox = Sandbox::new();
    let description = json!({ "openapi": "3.1.0", "info": { "title": "Timer" }, "paths": paths });
    sandbox.write("api.json", description.to_string());
    let suite = sandbox.generate("api.json", &[]);
    let target = ["--suite", &suite, "--base-url", &server.url];
    sandbox.run(&[&["baseline"], &target[..]].concat()).exits(0);
    let guard = |refusals| {
        REFUSALS.store(refusals, SeqCst);
        sandbox.run(&[&["guard"], &target[..]].concat())
    };
    guard(1)
        .says("Failed tests")
        .never_says("operation_unanswered");
    guard(2).exits(1).says("operation_unanswered");

    // A baseline that an outage has thinned says so.
    let down = async || StatusCode::BAD_GATEWAY;
    let router = axum::Router::new().route("/timer", get(down));
    let server = Loopback::serve(router.route("/health", get(async || ())));
    sandbox
        .run(&[
            "baseline",
            "--force",
            "--suite",
            &suite,
            "--base-url",
            &server.url,
        ])
        .says("1 test did not get through");
}
