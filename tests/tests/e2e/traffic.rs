//! `import`. The HAR file is an export from the DevTools of Chromium 156, of a page that called the
//! demo API through `/api`.

use specguard_tests::{Demo, Outcome, Sandbox, cargo, repository};

fn with_recording() -> Sandbox {
    let sandbox = Sandbox::new();
    std::fs::copy(
        repository().join("tests/data/chromium.har"),
        sandbox.path("session.har"),
    )
    .unwrap();
    sandbox
}

fn holds_the_token(sandbox: &Sandbox, folder: &str) -> bool {
    sandbox
        .snapshot(folder)
        .values()
        .any(|text| text.contains("hush-recorded-token"))
}

#[test]
fn a_recording_alone_makes_a_suite_and_a_baseline_that_notice_a_change() {
    let sandbox = with_recording();
    let (suite, runtime) = (
        sandbox.unique_name(),
        repository().join("specguard-runtime"),
    );
    let baseline = format!("{suite}/baseline.json");
    let mut import = sandbox.command(&["import", "session.har", "--base-path", "/api"]);
    import
        .args(["--suite", &suite, "--baseline", &baseline, "--runtime"])
        .arg(runtime);
    let imported = Outcome::of(&mut import)
        .exits(0)
        .says("Imported 8 requests");
    imported
        .says("skipped 4: a page or a static asset")
        .says("skipped 1: no response");
    assert!(!holds_the_token(&sandbox, &suite));

    let demo = Demo::start(&["--add", "colour"]);
    sandbox
        .run_against(&demo, &["run", &suite])
        .exits(0)
        .says("4 passed")
        .says("1 ignored");
    sandbox
        .run_against(&demo, &["guard", "--suite", &suite])
        .exits(0)
        .says("field_added");
    let renamed = Demo::start(&["--rename", "name:title"]);
    sandbox
        .run_against(&renamed, &["run", &suite])
        .exits(1)
        .says("with nothing at /*/name");
    // The demo has handed out the recorded id by the second time.
    for _ in 0..2 {
        let all = ["run", &suite, "--", "--include-ignored"];
        sandbox.run_against(&demo, &all).exits(0).says("5 passed");
    }
    Outcome::of(
        cargo()
            .args(["fmt", "--check"])
            .current_dir(sandbox.path(&suite)),
    )
    .exits(0);
}

#[test]
fn recorded_tests_join_generated_ones_and_keep_their_edits() {
    let sandbox = with_recording();
    let description = repository().join("examples/petstore.yaml");
    let flags = ["--har", "session.har", "--allow-mutating-requests"];
    let suite = sandbox.generate(description.to_str().unwrap(), &flags);
    let file = format!("{suite}/recorded_session.rs");
    assert!(
        sandbox
            .read(&file)
            .contains(r#".path("petId", created.get("/id"))"#)
    );
    assert!(!holds_the_token(&sandbox, &suite));
    sandbox
        .run_against(&Demo::start(&[]), &["run", &suite, "--", "recorded"])
        .exits(0)
        .says("5 passed");

    sandbox.edit(&file, "#[recorded]", "// Mine.\n    #[recorded]");
    let import = |flags: &[&str]| {
        sandbox.run(&[&["import", "session.har", "--suite", &suite], flags].concat())
    };
    import(&["--corpus", "corpus.yaml"])
        .exits(2)
        .says("--force");
    assert!(!sandbox.path("corpus.yaml").exists());
    import(&["--module", "lists", "--exclude-path", "/api/pets/*"]).exits(0);
    let again = ["generate", "--out", &suite, "--har", "session.har"];
    sandbox
        .run(&again)
        .exits(0)
        .says("recorded_session.rs is kept");
    sandbox
        .run(&["update", "--suite", &suite, "--check"])
        .exits(0);
    assert!(
        sandbox
            .read(&format!("{suite}/main.rs"))
            .contains("mod lists;")
    );
    assert!(sandbox.read(&file).contains("// Mine."));
    import(&["--force"]).exits(0);
    assert!(!sandbox.read(&file).contains("// Mine."));
}

#[test]
fn a_recording_becomes_a_corpus_however_it_was_saved() {
    let sandbox = with_recording();
    let import = [
        "import",
        "session.har",
        "--corpus",
        "corpus.yaml",
        "--base-path",
        "/api",
        "--allow-mutating-requests",
    ];
    sandbox
        .run(&import)
        .exits(0)
        .says("to set: SPECGUARD_AUTH_TOKEN");
    // The same bytes need no --force.
    sandbox.write(
        "session.har",
        format!(
            "\u{feff}{}",
            sandbox.read("session.har").replace('\n', "\r\n")
        ),
    );
    sandbox.run(&import).exits(0);

    let (old, new) = (Demo::start(&[]), Demo::start(&[]));
    let mut compare = vec![
        "compare",
        "--corpus",
        "corpus.yaml",
        "--allow-mutating-requests",
    ];
    compare.extend([
        "--old-url",
        &old.url,
        "--new-url",
        &new.url,
        "--ignore-pointer",
        "/**/created_at",
    ]);
    sandbox
        .run_against(&old, &compare)
        .exits(0)
        .says("8 matched");
    let report = sandbox.read_json("build/apiparity/report.json");
    let statuses = report["cases"]
        .as_array()
        .unwrap()
        .iter()
        .map(|case| case["candidate"]["status_code"].clone());
    assert_eq!(
        Vec::from_iter(statuses),
        [200, 200, 401, 422, 201, 200, 204, 404]
    );
}

#[test]
fn bad_input_is_named_and_writes_nothing() {
    let sandbox = with_recording();
    let har = sandbox.read("session.har");
    let import = |flags: &[&str]| {
        sandbox
            .run(&[&["import", "session.har"], flags].concat())
            .exits(2)
    };
    import(&["--corpus", "session.har", "--force"]).says("a file of their own");
    import(&["--suite", "out", "--host", "none.test"])
        .says("no request is left")
        .says("--host 127.0.0.1:");
    for (text, message) in [
        (
            &har[..har.find("recorded-token").unwrap()],
            "EOF while parsing",
        ),
        (r#"{"openapi": "3.0.0"}"#, "log.entries"),
        (r#"{"log": {"entries": []}}"#, "no request is left"),
    ] {
        sandbox.write("session.har", text);
        import(&["--suite", "out"]).says(message).never_says("hush");
    }
    assert!(!sandbox.path("out").exists());
}
