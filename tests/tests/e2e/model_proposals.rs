//! What a model's proposals do to a suite.

use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use serde_json::json;
use specguard_tests::{Demo, ModelCall, ModelService, Sandbox, repository};

const REQUIREMENTS: &str = "# Pets\n\nA removed pet can no longer be read.\n";

/// The demo's description with prose on a field, and requirements.
fn sandbox() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write(
        "petstore.yaml",
        std::fs::read(repository().join("examples/petstore.yaml")).unwrap(),
    );
    sandbox.edit("petstore.yaml", "example: dog", "description: May be empty");
    sandbox.write("requirements.md", REQUIREMENTS);
    sandbox
}

/// Good proposals among bad ones.
fn proposals(call: &ModelCall, _: usize) -> Response {
    let set = |place: &str, json: &str| json!([{ "place": place, "json": json }]);
    let step = |operation: &str, status: u16| json!({ "call": operation, "status": status });
    if call.material().contains("Requirements:") {
        let create = json!({ "call": "POST /pets", "set": set("/tag", "\"cat\""), "status": 201 });
        let read =
            json!({ "call": "GET /pets/{petId}", "status": 200, "then": set("/tag", "\"cat\"") });
        let steps = [
            create,
            read,
            step("DELETE /pets/{petId}", 204),
            step("GET /pets/{petId}", 404),
        ];
        return call.answer(json!({ "scenarios": [
            { "name": "removed pet is gone", "reason": "A removed pet can no longer be read.", "steps": steps },
            { "name": "invented", "reason": "Why not.", "steps": [step("DELETE /pets", 204)] },
        ] }));
    }
    call.answer(json!({ "cases": [
        { "name": "empty tag\"); panic!(\"", "reason": "May be empty\n}\u{202e}", "set": set("/tag", "\"\""), "status": 201 },
        { "name": "no reason", "reason": " ", "set": set("/tag", "1"), "status": 422 },
        { "name": "no status", "reason": "None.", "set": set("/tag", "1"), "status": "bad" },
    ] }))
}

#[test]
fn checked_proposals_become_tests_that_pass_and_are_asked_for_once() {
    let (sandbox, service) = (sandbox(), ModelService::start(proposals));
    let suite = sandbox.generate("petstore.yaml", &[]);
    let update =
        |flags: &[&str]| sandbox.command(&[&["update", "--suite", &suite], flags].concat());
    service
        .run("claude", update(&["-r", "requirements.md"]))
        .exits(0)
        .says("dropped 3 proposals");
    assert_eq!(service.calls().len(), 2);
    assert!(
        sandbox
            .read(&format!("{suite}/pets.rs"))
            .contains("// REVIEW: Proposed by claude-opus-5: A removed pet")
    );
    assert!(
        sandbox
            .read(&format!("{suite}/suite.log.yaml"))
            .contains("by: model")
    );
    sandbox
        .run_against(&Demo::start(&[]), &["run", &suite, "--", "llm_extra"])
        .exits(0)
        .says("2 passed");

    let settled = sandbox.snapshot(&suite);
    sandbox.write("requirements.md", REQUIREMENTS.replace('\n', " \r\n"));
    service.run("openai", update(&[])).exits(0);
    sandbox
        .run(&["update", "--suite", &suite])
        .exits(0)
        .never_says("warning");
    assert_eq!(
        (service.calls().len(), sandbox.snapshot(&suite)),
        (2, settled)
    );

    sandbox.edit("requirements.md", "# Pets", "# Animals");
    service
        .run("openai", update(&["--check"]))
        .exits(1)
        .says("--provider");
    sandbox.edit(
        &format!("{suite}/pets.rs"),
        "A removed pet",
        "A deleted pet",
    );
    service
        .run("openai", update(&[]))
        .exits(2)
        .says("--adopt-edits");
    assert_eq!(service.calls().len(), 2);
    service.run("openai", update(&["--adopt-edits"])).exits(0);
    assert!(matches!(&service.calls()[2..], [only] if only.material().contains("# Animals")));
}

#[test]
fn a_failing_model_leaves_the_suite_as_it_is_without_one() {
    let generate = ["generate", "petstore.yaml", "--out", "suite"];
    let plain = sandbox();
    plain.run(&generate).exits(0);
    let services = [
        ModelService::start(|_, _| StatusCode::FORBIDDEN.into_response()),
        ModelService::start(|call, _| call.answer(r#"{"cases": 1}"#)),
    ];
    for service in services {
        let sandbox = sandbox();
        service
            .run("ollama", sandbox.command(&generate))
            .exits(0)
            .says("warning");
        assert_eq!(sandbox.snapshot("suite"), plain.snapshot("suite"));
    }
}
