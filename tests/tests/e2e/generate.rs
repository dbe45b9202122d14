//! `specguard generate`: where a suite goes, its flags, and bad input.

use serde_json::json;
use specguard_tests::{Demo, Outcome, Sandbox, repository};

fn with_petstore() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("petstore.yaml", specguard::demo::Demo::DESCRIPTION);
    sandbox
}

#[test]
fn the_examples_are_what_generate_writes() {
    let description =
        specguard::files::read_text(&repository().join("examples/petstore.yaml")).unwrap();
    assert_eq!(
        description,
        specguard::demo::Demo::DESCRIPTION,
        "copy examples/petstore.yaml to templates/"
    );
    let sandbox = with_petstore();
    sandbox
        .run(&["generate", "petstore.yaml", "--out", "petstore"])
        .exits(0);
    for (name, text) in sandbox.snapshot("petstore") {
        let is_generated = name.components().count() == 1
            && !["Cargo.toml", ".gitignore", "support.rs"]
                .iter()
                .any(|own| name.ends_with(own));
        let kept = specguard::files::read_text(&repository().join("examples/petstore").join(&name));
        assert!(
            !is_generated || kept.is_ok_and(|kept| kept == text),
            "{name:?} is stale: run examples/refresh"
        );
    }
}

#[test]
fn the_same_input_gives_the_same_bytes() {
    let [one, other] = [(); 2].map(|()| {
        let sandbox = with_petstore();
        sandbox
            .run(&["generate", "petstore.yaml", "--out", "api"])
            .exits(0);
        sandbox.snapshot("api")
    });
    assert!(one == other);
    let checkout = repository().to_str().unwrap();
    assert!(one.values().all(|text| !text.contains(checkout)));
}

#[test]
fn two_suites_join_the_packages_of_one_workspace() {
    let (sandbox, demo) = (with_petstore(), Demo::start(&[]));
    let name = sandbox.unique_name();
    sandbox.write(
        "Cargo.toml",
        "[workspace] # ours\r\nresolver = \"3\"\r\nmembers = [\"crates/*\"]\r\n",
    );
    sandbox.write(
        "crates/shop/Cargo.toml",
        format!("[package]\nname = \"{name}\"\nedition = \"2021\"\n"),
    );
    sandbox.write("crates/shop/src/lib.rs", "#[test]\nfn unit() {}\n");
    let own = format!("crates/{name}_own");
    sandbox
        .run(&[
            "generate",
            "petstore.yaml",
            "--out",
            "crates/shop/tests/api",
        ])
        .exits(0);
    sandbox
        .run(&[
            "generate",
            "petstore.yaml",
            "--out",
            &own,
            "--read-only",
            "--base-url",
            &demo.url,
        ])
        .exits(0);
    assert_eq!(
        sandbox.read("Cargo.toml"),
        "[workspace] # ours\r\nresolver = \"3\"\r\nmembers = [\"crates/*\"]\r\nexclude = [\"specguard-vendor\"]\r\n"
    );
    assert_eq!(
        sandbox
            .snapshot("")
            .keys()
            .filter(|path| path.ends_with("specguard-runtime/Cargo.toml"))
            .count(),
        1
    );

    let cargo = |args: &[&str]| sandbox.program(env!("CARGO"), args);
    Outcome::of(&mut cargo(&["fmt", "--all", "--check"])).exits(0);
    Outcome::of(&mut cargo(&["test"]))
        .exits(0)
        .says("test unit ... ok")
        .never_says("pets::")
        .never_says("warning");
    Outcome::of(&mut cargo(&["test", "--test", "api"]))
        .exits(101)
        .says("SPECGUARD_BASE_URL");
    let mut plain = cargo(&["test", "--test", "api", "boundary"]);
    Outcome::of(
        plain
            .env("SPECGUARD_BASE_URL", &demo.url)
            .env("SPECGUARD_AUTH_TOKEN", Demo::TOKEN),
    )
    .exits(0)
    .says("pets::create_pet::boundary");
    let report = sandbox
        .run(&["run", &own, "--json", "--auth-token", Demo::TOKEN])
        .exits(0)
        .json();
    let answered = report["answered"].as_object().unwrap();
    assert!(
        answered.keys().all(|key| key.starts_with("GET ")),
        "{answered:?}"
    );
}

#[test]
fn the_copy_of_the_runtime_is_refreshed_unless_it_was_edited() {
    let sandbox = with_petstore();
    let (file, update) = (
        "api/specguard-vendor/specguard-runtime/src/lib.rs",
        ["update", "--suite", "api"],
    );
    sandbox
        .run(&["generate", "petstore.yaml", "--out", "api"])
        .exits(0);
    let (ours, listing) = (
        sandbox.read(file),
        sandbox.read("api/specguard-vendor/files.txt"),
    );
    sandbox.write(file, "older");
    sandbox.run(&update).exits(0).says("lib.rs was edited");
    assert_eq!(sandbox.read(file), "older");
    let line = listing
        .lines()
        .find(|line| line.ends_with("specguard-runtime/src/lib.rs"))
        .unwrap();
    sandbox.edit(
        "api/specguard-vendor/files.txt",
        &line[..12],
        &specguard::diff::short_hash("older"),
    );
    sandbox.run(&update).exits(0).never_says("edited");
    assert_eq!(sandbox.read(file), ours);
}

#[test]
fn flags_are_stored_and_shape_the_suite() {
    let sandbox = with_petstore();
    let generate = |flags: &[&str]| {
        sandbox
            .run(&[&["generate", "--out", "api", "--json"], flags].concat())
            .exits(0)
            .json()
    };
    let summary = generate(&[
        "petstore.yaml",
        "--path",
        "/pets/*",
        "--exclude-method",
        "delete",
        "--budget",
        "2",
    ]);
    assert_eq!(
        (&summary["operations"], &summary["cases"]),
        (&json!(1), &json!(2))
    );
    assert!(
        ["review", "ignored", "warnings"]
            .iter()
            .all(|list| summary[list].is_array())
    );
    assert!(sandbox.read("api/setup.rs").contains("POST /pets"));
    assert!(!sandbox.read("api/Cargo.toml").contains("oauth2"));

    sandbox.edit("api/suite.yaml", "budget: 2", "budget: 2 # enough");
    let summary = generate(&[
        "--auth",
        "oauth2",
        "--auth-token-url",
        "/token",
        "--budget",
        "3",
    ]);
    assert_eq!(
        (&summary["operations"], &summary["cases"]),
        (&json!(1), &json!(3))
    );
    assert!(
        sandbox
            .read("api/Cargo.toml")
            .contains("features = [\"oauth2\"]")
    );
    assert!(
        sandbox.read("api/suite.yaml").contains("# enough")
            && sandbox.read("api/contract.jsonl").contains("/token")
    );
}

#[test]
fn several_descriptions_and_icd_files_go_into_one_suite() {
    let sandbox = with_petstore();
    sandbox.write(
        "icd/ping.json",
        json!({ "method": "GET", "path": "/ping", "response": { "type": "object" } }).to_string(),
    );
    let args = [
        "generate",
        "store=petstore.yaml",
        "--schema",
        "icd",
        "--out",
        "api",
        "--json",
    ];
    assert_eq!(sandbox.run(&args).exits(0).json()["operations"], 5);
    assert!(
        sandbox
            .read("api/contract.jsonl")
            .contains("GET {store}/pets")
    );
    Outcome::of(
        sandbox
            .command(&["update", "--check"])
            .current_dir(sandbox.path("api")),
    )
    .exits(0);
}

#[test]
fn a_url_is_stored_without_its_secrets() {
    let (sandbox, demo) = (Sandbox::new(), Demo::start(&[]));
    let url = format!(
        "{}/openapi.yaml?token=s3cret",
        demo.url.replace("://", "://me:s3cret@")
    );
    sandbox
        .run(&[
            "generate",
            &url,
            "--out",
            "api",
            "--spec-header",
            "X-Key: s3cret",
        ])
        .exits(0)
        .never_says("s3cret");
    assert!(
        sandbox
            .snapshot("api")
            .iter()
            .all(|(path, text)| path.starts_with("specguard-vendor") || !text.contains("s3cret"))
    );
    sandbox
        .run(&["update", "--suite", "api", "--check"])
        .exits(0);
}

#[test]
fn one_template_is_overridden_and_the_rest_are_ours() {
    let sandbox = with_petstore();
    let args = [
        "generate",
        "petstore.yaml",
        "--out",
        "api",
        "--template-dir",
        "mine",
    ];
    sandbox.run(&args).exits(2).says("support.rs.j2");
    sandbox.write("mine/support.rs.j2", "// For {{ nonsense }}\n");
    sandbox
        .run(&args)
        .exits(2)
        .says("cannot render the template support.rs.j2");
    sandbox.write("mine/support.rs.j2", "// For {{ target }}\n");
    sandbox.run(&args).exits(0);
    assert_eq!(sandbox.read("api/support.rs"), "// For api\n");
    assert!(sandbox.read("api/main.rs").contains("static SUITE"));
}

#[test]
fn bad_input_gets_a_message_and_writes_nothing() {
    let sandbox = with_petstore();
    sandbox.write("broken.yaml", "openapi: 3.0.0\npaths: a: b\n");
    sandbox.write("login.json", "<!doctype html><title>Sign in</title>");
    sandbox.write("taken/pets.rs", "// Mine.");
    sandbox.write("service/Cargo.toml", "[package]\nname = \"service\"\n");
    sandbox.write("service/tests/api.rs", "");
    sandbox.write("typo/suite.yaml", "readonly: true\n");
    let before = sandbox.snapshot("");
    for (args, message) in [
        ("missing.yaml --out api", "cannot read missing.yaml"),
        ("broken.yaml --out api", "broken.yaml:2:"),
        ("login.json --out api", "not an API description"),
        ("--out api", "name the API's description"),
        (
            "petstore.yaml --out api --tag nothing",
            "choose none of the 4 operations",
        ),
        ("petstore.yaml --out api --auth oauth2", "--auth-token-url"),
        (
            "petstore.yaml --out api --auth basic --auth-header X",
            "go with --auth api_key",
        ),
        ("petstore.yaml --out api --mode update", "holds no suite"),
        (
            "petstore.yaml --out api --runtime nowhere",
            "--runtime takes",
        ),
        (
            "petstore.yaml --out api --base-url http://me:pw@localhost",
            "no credentials",
        ),
        ("petstore.yaml --out taken", "pets.rs exists"),
        ("petstore.yaml --out service", "Cargo.toml exists"),
        ("petstore.yaml --out service/tests", "such as tests/api"),
        (
            "petstore.yaml --out service/tests/api",
            "a test target named `api`",
        ),
        ("petstore.yaml --out typo", "did you mean `read_only`?"),
        ("petstore.yaml --out broken.yaml", "broken.yaml"),
    ] {
        let args: Vec<_> = ["generate"].into_iter().chain(args.split(' ')).collect();
        sandbox
            .run(&args)
            .exits(2)
            .says(message)
            .never_says("panicked");
        assert!(
            before == sandbox.snapshot("") && !sandbox.path("api").exists(),
            "{args:?} wrote something"
        );
    }
}
