//! Each provider's request and each way to fail, through `explain`.

use std::time::Duration;

use axum::Json;
use axum::http::StatusCode;
use axum::response::{IntoResponse, Redirect, Response};
use serde_json::{Value, json};
use specguard_tests::{ModelCall, ModelService, Outcome, Sandbox};

const TOKEN: &str = "api-token-77d0e2";

/// Explains a report with this many unrelated findings.
fn explain(service: &ModelService, provider: &str, findings: usize, flags: &[&str]) -> Outcome {
    let finding = |n| {
        let detail = format!("was {TOKEN}");
        json!({ "severity": "breaking", "kind": "type_changed", "endpoint": "GET /pets", "field": format!("f{n}"), "detail": detail })
    };
    let sandbox = Sandbox::new();
    sandbox.write(
        "report.json",
        json!({ "findings": Vec::from_iter((0..findings).map(finding)) }).to_string(),
    );
    let mut command = sandbox.command(&["explain", "report.json"]);
    command.args(flags).env("SPECGUARD_AUTH_TOKEN", TOKEN);
    service
        .run(provider, command)
        .exits(0)
        .says("A value has another type.")
}

fn explanation(call: &ModelCall, _: usize) -> Response {
    call.answer("```json\n{\"explanation\": \"It is a number now.\\u001b[2J\"}\n```")
}

fn replying(status: u16, body: Value) -> ModelService {
    let status = StatusCode::from_u16(status).unwrap();
    ModelService::start(move |_, _| {
        (status, [("retry-after", "0")], Json(body.clone())).into_response()
    })
}

#[test]
fn each_provider_gets_its_own_request_and_no_secret() {
    let service = ModelService::start(explanation);
    for provider in ["claude", "openai", "ollama"] {
        explain(&service, provider, 1, &[]).says(r"(unchecked): It is a number now.\u{1b}");
    }
    explain(&service, "none", 1, &[]).never_says("unchecked");
    let calls = service.calls();
    let expected = [
        (
            "/v1/messages",
            "claude-opus-5",
            "/output_config/format/schema",
            "max_tokens messages model output_config system",
        ),
        (
            "/chat/completions",
            "gpt-4o",
            "/response_format/json_schema/schema",
            "max_completion_tokens messages model response_format",
        ),
        (
            "/api/chat",
            "qwen2.5-coder",
            "/format",
            "format messages model options stream",
        ),
    ];
    assert_eq!(calls.len(), expected.len());
    for (call, (path, model, schema, keys)) in calls.iter().zip(expected) {
        assert_eq!((&*call.path, &call.body["model"]), (path, &json!(model)));
        assert_eq!(
            Vec::from_iter(call.body.as_object().unwrap().keys().cloned()).join(" "),
            keys
        );
        assert_eq!(
            call.body.pointer(schema).unwrap()["additionalProperties"],
            false
        );
        assert_eq!(
            call.headers["authorization"],
            format!("Bearer {}", ModelService::KEY)
        );
        assert!(call.material().contains("GET /pets f0") && !call.material().contains(TOKEN));
    }
    assert_eq!(calls[0].headers["anthropic-version"], "2026-10-21");
    assert_eq!(calls[2].body["stream"], false);
}

#[test]
fn a_reply_that_is_no_whole_answer_is_a_warning() {
    let text = r#"{"explanation": "half"}"#;
    let claude =
        |stop| json!({ "stop_reason": stop, "content": [{ "type": "text", "text": text }] });
    let openai =
        |stop, message| json!({ "choices": [{ "finish_reason": stop, "message": message }] });
    let echo = json!({ "error": { "message": format!("bad key {}", ModelService::KEY) } });
    #[rustfmt::skip]
    let failures = [
        ("claude", 200, claude("refusal"), "refused", 1),
        ("claude", 200, claude("max_tokens"), "cut off", 1),
        ("claude", 200, claude("schema_enforcement_failed"), "schema_enforcement_failed", 1),
        ("claude", 529, json!({ "error": { "message": "Overloaded" } }), "Overloaded", 3),
        ("openai", 200, openai("stop", json!({ "content": null, "refusal": "No." })), "refused", 1),
        ("openai", 200, openai("content_filter", json!({ "content": text })), "refused", 1),
        ("openai", 200, openai("length", json!({ "content": text })), "cut off", 1),
        ("openai", 200, openai("stop", json!({ "content": "} Sure! {" })), "not JSON", 1),
        ("openai", 200, json!("<html>"), "no answer", 1),
        ("openai", 401, echo, "401 Unauthorized: bad key", 1),
        ("openai", 429, json!({ "error": { "code": "insufficient_quota" } }), "429", 1),
        ("ollama", 200, json!({ "done_reason": "length", "message": { "content": text } }), "cut off", 1),
        ("ollama", 200, json!({ "error": "out of memory" }), "out of memory", 1),
        ("ollama", 404, json!({ "error": "model not found" }), "model not found", 1),
    ];
    for (provider, status, reply, cause, calls) in failures {
        let service = replying(status, reply);
        explain(&service, provider, 1, &[])
            .says("warning: ")
            .says(cause)
            .never_says("unchecked");
        assert_eq!(service.calls().len(), calls, "{cause}");
    }
}

#[test]
fn throttling_is_waited_out() {
    let service = ModelService::start(|call, earlier| match earlier {
        0 => (StatusCode::TOO_MANY_REQUESTS, [("retry-after-ms", "1")]).into_response(),
        _ => explanation(call, earlier),
    });
    explain(&service, "claude", 1, &[])
        .says("a number now")
        .never_says("warning");
}

#[test]
fn a_slow_service_is_given_up() {
    let service = ModelService::start(|call, earlier| {
        std::thread::sleep(Duration::from_millis(500));
        explanation(call, earlier)
    });
    explain(&service, "ollama", 1, &["--model-timeout", "0.05"]).says("timed out");
}

#[test]
fn the_key_follows_no_redirect() {
    let service = ModelService::start(|_, _| Redirect::temporary("/elsewhere").into_response());
    explain(&service, "openai", 1, &[]).says("307");
    assert_eq!(service.calls().len(), 1);
}

#[test]
fn calls_are_bounded_and_end_once_the_service_is_down() {
    let service = ModelService::start(explanation);
    explain(&service, "openai", 9, &["--max-model-calls", "6"]).says("3 questions");
    assert_eq!(service.calls().len(), 6);
    let locked = replying(401, json!({}));
    explain(&locked, "openai", 30, &[]).says("earlier failure");
    assert!(locked.calls().len() <= 4);
}

#[test]
fn another_file_is_no_report() {
    let sandbox = Sandbox::new();
    sandbox.write("other.json", "{}");
    sandbox
        .run(&["explain", "other.json"])
        .exits(2)
        .says("no JSON report");
}
