//! What building a suite costs: from cold, as it grows, and beside as many tests written with
//! `#[tokio::test]` and `json!`.

use anyhow::Result;
use specguard_tests::{Sandbox, cargo};

use crate::harness::{Report, Target, Usage, time};
use crate::stores;

const TESTS: usize = 3000;

const PEER_MANIFEST: &str = r#"
[package]
name = "peer"
edition = "2024"

[[test]]
name = "peer"
path = "main.rs"

[dev-dependencies]
reqwest = { version = "0.13", default-features = false }
serde_json = "1"
tokio = { version = "1", features = ["macros", "rt"] }
"#;

pub fn measure(report: &mut Report) -> Result<()> {
    let sandbox = Sandbox::new();
    let cargo_test = |package: &str, arguments: &[&str]| {
        let mut command = cargo();
        command
            .arg("test")
            .args(arguments)
            .current_dir(sandbox.path(package));
        time(
            command.env("CARGO_TARGET_DIR", sandbox.path("target")),
            &[0],
        )
    };
    let build = |package: &str| cargo_test(package, &["--no-run"]);
    let suite = |name: &str, count: usize| -> Result<(Usage, usize)> {
        stores::generate(&sandbox, name, count)?;
        let usage = build(name)?;
        Ok((
            usage,
            cargo_test(name, &["--", "--list"])?
                .output
                .matches(": test\n")
                .count(),
        ))
    };
    let (cold, tests_a_store) = suite("one", 1)?;
    report.usage(&format!("cold build, {tests_a_store} tests"), &cold);

    let count = TESTS.div_ceil(tests_a_store);
    let (usual, tests) = suite("usual", count)?;
    report.usage(&format!("warm build, {tests} tests"), &usual);
    sandbox.edit("usual/store0.rs", "expect(201)", "expect(202)");
    report.usage("after one edit", &build("usual")?);
    let (large, more_tests) = suite("large", count * 4)?;
    report.usage(&format!("warm build, {more_tests} tests"), &large);
    report.figure(
        "CPU for each test, large to usual",
        large.cpu_seconds / usual.cpu_seconds / 4.0,
        Target::AtMost(1.25),
    );

    sandbox.write("peer/Cargo.toml", PEER_MANIFEST);
    sandbox.write("peer/main.rs", "");
    build("peer")?;
    let module = |store| {
        format!(
            "mod store{store} {{\n{}}}\n",
            String::from_iter((0..tests_a_store).map(|case| peer_test(store, case)))
        )
    };
    sandbox.write("peer/main.rs", String::from_iter((0..count).map(module)));
    let peer = build("peer")?;
    report.usage(&format!("tokio::test and json!, {tests} tests"), &peer);
    report.figure(
        "times less CPU",
        peer.cpu_seconds / usual.cpu_seconds,
        Target::AtLeast(8.0),
    );
    Ok(())
}

/// One request and a look at its reply. A generated test also sets up, checks the schema and
/// cleans up, so this errs in the peer's favour.
fn peer_test(store: usize, case: usize) -> String {
    format!(
        r#"
#[tokio::test]
async fn case_{case}() {{
    let body = serde_json::json!({{ "name": "Rex {case}", "status": "available", "tag": "dog" }});
    let url = format!("{{}}/store{store}/pets", std::env::var("BASE_URL").unwrap());
    let request = reqwest::Client::new().post(url).bearer_auth("token").body(body.to_string());
    let response = request.send().await.unwrap();
    assert_eq!(response.status(), 201);
    let reply: serde_json::Value = serde_json::from_slice(&response.bytes().await.unwrap()).unwrap();
    assert_eq!(reply["name"], body["name"]);
}}
"#
    )
}
