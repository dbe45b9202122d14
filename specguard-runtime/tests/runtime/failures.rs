//! How a failure reads.

use std::process::Command;

use serde_json::json;
use specguard_runtime::events::Class;
use specguard_runtime::prelude::*;

use crate::support::{Rig, TOKEN, contract, reply, signing_in};

#[test]
fn a_failure_shows_the_line_the_response_and_a_command() {
    let rig = Rig::new();
    rig.server.always(200, json!({"id": 7}));
    let line = line!() + 2;
    let failure = rig.fails(Class::Mismatch, "", || {
        call("POST /x").set("/n", 1).send().expect(422);
    });
    let expected = format!(
        r#"error[mismatch]: POST /x answered 200, expected 422
    --> {}:{line}:45
     |
{line:>4} |         call("POST /x").set("/n", 1).send().expect(422);
     |                                             ^^^^^^
     = response: 200 OK {{"id":7}}
     = reproduce: curl -X POST '{}/x' -H 'authorization: Bearer '"$SPECGUARD_AUTH_TOKEN" -H 'content-type: application/json' --data-raw '{{"n":1}}'
"#,
        file!(),
        rig.url
    );
    assert_eq!(failure.message, expected);
}

#[test]
fn no_secret_reaches_a_failure_even_when_the_server_repeats_it() {
    let schemes = [
        json!({"kind": "bearer"}),
        json!({"kind": "basic"}),
        json!({"kind": "api_key", "location": "query", "name": "k"}),
        json!({"kind": "api_key", "location": "cookie", "name": "k"}),
    ];
    for scheme in schemes {
        let rig = Rig::with(&signing_in(scheme), |config| {
            config
                .set("SPECGUARD_USERNAME", "me")
                .set("SPECGUARD_PASSWORD", "s3cret word");
            config
                .set("PIN", "s3cret-pin")
                .header("X-Proxy-Token", "s3cret-header");
        });
        rig.server.script(|seen| {
            Some(reply(
                500,
                json!({"echo": format!("{seen:?}"), "token": "s3cret"}),
            ))
        });
        let failure = rig.fails(Class::Mismatch, "500", || {
            call("POST /x").set("/pin", env("PIN")).send().expect(200);
        });
        let events = format!("{:?}", rig.events());
        for secret in [TOKEN, "s3cret", "bWU6czNjcmV0IHdvcmQ"] {
            assert!(
                !events.contains(secret),
                "{secret} is in {}",
                failure.message
            );
        }
        assert!(failure.message.contains("$PIN"), "{}", failure.message);
    }
}

#[test]
fn a_server_cannot_write_to_the_terminal() {
    let rig = Rig::new();
    rig.server.script(|_| {
        Some(axum::response::IntoResponse::into_response(
            "\u{1b}[2J\ntest x ... ok",
        ))
    });
    let failure = rig.fails(Class::Mismatch, "", || {
        drop(call("GET /x").send().expect(201))
    });
    assert!(failure.message.contains(r"200 OK \u{1b}[2J\ntest x ... ok"));
}

#[test]
#[cfg(unix)]
fn the_command_sends_the_same_request() {
    let upload = json!({"media_type": "multipart/form-data", "encoding": {"f": {"file": true}}});
    let text = json!({"media_type": "text/plain"});
    let rig = Rig::described(&[("POST /up", upload), ("POST /text", text)]);
    rig.server.always(500, json!({}));
    let awkward = "@it's $(x) `y` \"z\";\\";
    let requests = [
        call("POST /x").query("q", awkward).set("/a", awkward),
        call("POST /up").set("/a", awkward).set("/f", awkward),
        call("POST /text").set("", "two\r\nlines, 100%"),
    ];
    for request in requests {
        let failure = rig.fails(Class::Mismatch, "", || drop(request.send().expect(200)));
        let first = rig.server.last();
        let command = failure.message.split_once("= reproduce: ").unwrap().1;
        let mut shell = Command::new("sh");
        shell
            .args(["-c", command])
            .env("SPECGUARD_AUTH_TOKEN", TOKEN)
            .env("no_proxy", "*");
        assert!(shell.output().unwrap().status.success(), "{command}");
        let second = rig.server.last();
        assert!(second.header("user-agent").starts_with("curl"));
        let [first, second] = [first, second].map(|seen| {
            let boundary = seen.header("content-type").rsplit('=').next().unwrap();
            (
                seen.uri.clone(),
                seen.header("authorization").to_owned(),
                seen.body.replace(boundary, ""),
            )
        });
        assert_eq!(first, second, "{command}");
    }
}

#[test]
fn a_wrong_setting_is_named() {
    let table = [
        ("SPECGUARD_BASE_URL", "", "no base URL"),
        ("SPECGUARD_BASE_URL", "localhost:80", "must start with http"),
        (
            "SPECGUARD_BASE_URL",
            "http://me:pw@localhost",
            "must not hold credentials",
        ),
        (
            "SPECGUARD_TIMEOUT",
            "soon",
            "SPECGUARD_TIMEOUT must be a number",
        ),
        ("SPECGUARD_HEADERS", "no colon", "SPECGUARD_HEADERS takes"),
        ("SPECGUARD_AUTH", "magic", "SPECGUARD_AUTH must be"),
        (
            "SPECGUARD_CA_BUNDLE",
            "missing.pem",
            "cannot read missing.pem",
        ),
    ];
    for (variable, value, words) in table {
        let rig = Rig::with("", |config| _ = config.set(variable, value));
        rig.fails(Class::Configuration, words, || drop(call("GET /x").send()));
    }
}

#[test]
fn a_slip_in_a_test_is_named() {
    let rig = Rig::new();
    rig.fails(Class::Configuration, "not a JSON Pointer", || {
        drop(call("POST /x").set("name", 1))
    });
    rig.fails(Class::Configuration, "not JSON", || {
        drop(call("POST /x").json("{a}"))
    });
    rig.fails(Class::Configuration, "not an operation", || {
        drop(call("/x").send())
    });
    rig.fails(Class::Configuration, "NOPE is not set", || {
        drop(call("GET /x").query("a", env("NOPE")).send())
    });
}

#[test]
fn a_contract_is_read_as_git_leaves_it_or_refused() {
    let text = contract(&[("GET /\"x\"", json!({"danger": "it bites"}))]);
    let saved = Rig::with(
        &format!("\u{feff}{}\r\n", text.replace('\n', "\r\n")),
        |_| {},
    );
    saved.fails(Class::Blocked, "it bites", || {
        drop(call("GET /\"x\"").send())
    });
    let conflicted = Rig::with(&format!("{text}<<<<<<< HEAD\n"), |_| {});
    conflicted.fails(Class::Configuration, "damaged at line 2", || {});
    let marked = Rig::described(&[("known GET /x", json!("not a list"))]);
    marked.fails(Class::Configuration, "damaged at known GET /x", || {
        drop(call("GET /x").send().expect(418))
    });
    Rig::described(&[("suite", json!({"version": 99}))]).fails(
        Class::Configuration,
        "newer",
        || {},
    );
}
