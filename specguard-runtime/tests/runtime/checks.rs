//! What makes a test red, and in which class.

use axum::response::IntoResponse;
use serde_json::{Value, json};
use specguard_runtime::Statuses;
use specguard_runtime::events::{Class, Event};
use specguard_runtime::prelude::*;

use crate::support::{Rig, reply};

fn pets() -> Reply {
    call("GET /pets").send()
}

fn rig(more: &[(&'static str, Value)]) -> Rig {
    let list = json!({"type": "array", "items": {"$ref": "#/$defs/A Pet"}});
    let count = json!({"required": false, "schema": {"type": "integer"}});
    let success = json!({"content": {"application/json": list}, "headers": {"x-count": count}});
    let owner = json!({"type": "object", "properties": {"pet": {"$ref": "#/$defs/A Pet"}}});
    let properties = json!({
        "born": {"type": "string", "format": "date"},
        "owner": {"anyOf": [{"type": "null"}, owner]},
        "scores": {"additionalProperties": {"type": "integer"}},
    });
    let entries = [
        ("GET /pets", json!({"responses": {"200": success}})),
        (
            "#/$defs/A Pet",
            json!({"type": "object", "required": ["id"], "properties": properties}),
        ),
    ];
    Rig::described(&[&entries, more].concat())
}

/// The checks that fail, as `pointer rule seen`.
fn broken(rig: &Rig, body: impl FnOnce()) -> Vec<String> {
    let checks = rig
        .failures(body)
        .into_iter()
        .map(|failure| failure.check.unwrap());
    let mut checks: Vec<_> = checks
        .map(|check| format!("{} {} {}", check.pointer, check.rule, check.seen))
        .collect();
    checks.sort();
    checks
}

#[test]
fn each_unexpected_status_has_its_class() {
    let rig = Rig::described(&[]);
    let table: [(Statuses, u16, Option<Class>); 17] = [
        (201.into(), 200, Some(Class::Mismatch)),
        (201.into(), 302, Some(Class::Mismatch)),
        (201.into(), 422, Some(Class::Rejected)),
        (201.into(), 500, Some(Class::Mismatch)),
        (201.into(), 503, Some(Class::Environment)),
        ([400, 422].into(), 422, None),
        (422.into(), 400, Some(Class::Mismatch)),
        (SUCCESS, 204, None),
        (REJECTED, 409, None),
        (REJECTED, 200, Some(Class::Mismatch)),
        (REJECTED, 401, Some(Class::Blocked)),
        (REJECTED, 403, Some(Class::Blocked)),
        (REJECTED, 404, Some(Class::Blocked)),
        (CLIENT_ERROR, 404, None),
        (CLIENT_ERROR, 429, Some(Class::Blocked)),
        (NO_CRASH, 404, None),
        (NO_CRASH, 500, Some(Class::Mismatch)),
    ];
    for (expected, status, class) in table {
        rig.server.always(status, json!({}));
        let case = || drop(call("GET /x").no_retry().send().expect(expected));
        match class {
            Some(class) => drop(rig.fails(class, &status.to_string(), case)),
            None => rig.passes(case),
        }
    }
}

#[test]
fn each_break_of_the_schema_is_named_once_and_without_data() {
    let rig = rig(&[]);
    rig.server.always(
        200,
        json!([{"id": 1, "born": "2020-02-29", "owner": null, "more": 1}]),
    );
    rig.passes(|| drop(pets().expect(200)));
    let bad = json!({"born": "yesterday", "owner": {"pet": 5}, "scores": {"alice": null}});
    rig.server.always(200, json!([bad, bad]));
    let expected = [
        "/*/born format string",
        "/*/id required absent",
        "/*/owner/pet type number",
        "/*/scores/* type null",
    ];
    assert_eq!(broken(&rig, || drop(pets().expect(200))), expected);
}

#[test]
fn media_type_headers_and_status_are_checked_against_the_description() {
    let needed = json!({"headers": {"etag": {"required": true, "schema": true}}});
    let rig = rig(&[("GET /tagged", json!({"responses": {"2XX": needed}}))]);
    let table = [
        (("text/plain", "1", "[]"), " media_type text/plain"),
        (
            ("application/json; charset=utf-8", "many", "\u{feff}[]"),
            "header:x-count header invalid",
        ),
        (("application/json", "1", "[1,"), " json malformed"),
        (("application/json", "1", ""), " json empty"),
    ];
    for ((media_type, count, body), check) in table {
        let headers = [("content-type", media_type), ("x-count", count)];
        rig.server
            .script(move |_| Some((headers, body).into_response()));
        assert_eq!(broken(&rig, || drop(pets().expect(200))), [check]);
    }
    rig.server.always(202, json!([]));
    assert_eq!(
        broken(&rig, || drop(pets().expect(SUCCESS))),
        [" status 202"]
    );
    assert_eq!(
        broken(&rig, || drop(call("GET /tagged").send().expect(202))),
        ["header:etag header absent"]
    );
    rig.server.always(400, json!("undocumented"));
    rig.passes(|| drop(pets().expect(REJECTED)));
}

#[test]
fn value_checks_pass_and_fail() {
    let rig = rig(&[]);
    rig.server
        .always(200, json!([{"id": 1, "kind": "cat"}, {"id": 2.0}]));
    rig.passes(|| {
        pets()
            .expect_at("/1/id", 2)
            .expect_at_most("", 2)
            .expect_listed("", "/id", 2)
            .expect_each("", "/kind", "cat");
    });
    assert_eq!(
        broken(&rig, || drop(pets().expect_at("/0/id", "1"))),
        ["/0/id equals number"]
    );
    assert_eq!(
        broken(&rig, || drop(pets().expect_at("/1/kind", "cat"))),
        ["/1/kind equals absent"]
    );
    assert_eq!(
        broken(&rig, || drop(pets().expect_at_most("", 1))),
        [" at_most more"]
    );
    assert_eq!(
        broken(&rig, || drop(pets().expect_at_most("/0", 9))),
        ["/0 at_most object"]
    );
    assert_eq!(
        broken(&rig, || drop(pets().expect_listed("", "/id", 3))),
        ["/*/id listed absent"]
    );
    assert_eq!(
        broken(&rig, || drop(pets().expect_each("", "/id", 1))),
        ["/*/id each another value"]
    );
}

fn tally(rig: &Rig) -> (usize, usize) {
    let count = |is: fn(&Event) -> bool| rig.events().into_iter().filter(is).count();
    (
        count(|event| matches!(event, Event::Known { .. })),
        count(|event| matches!(event, Event::Fixed { .. })),
    )
}

#[test]
fn a_known_failure_passes_only_while_it_fails_in_the_same_way() {
    let known = json!([{"status": 200, "pointer": "/*/born", "rule": "type", "seen": "null"}]);
    let rig = rig(&[("known case", known)]);
    let case = || drop(pets().expect(200).expect_at("/0/id", 1));
    rig.server.always(200, json!([{"id": 1, "born": null}]));
    rig.passes(case);
    assert_eq!(tally(&rig), (1, 0));
    rig.server.always(200, json!([{"id": 1, "born": 5}]));
    assert_eq!(broken(&rig, case), ["/*/born type number"]);
    rig.server.always(200, json!([{"id": 2, "born": null}]));
    assert_eq!(broken(&rig, case), ["/0/id equals number"]);
    rig.server.always(200, json!([{"id": 1}]));
    rig.passes(case);
    assert_eq!(tally(&rig), (2, 1));
}

#[test]
fn a_known_failure_of_an_operation_holds_in_every_test() {
    let known = json!([{"status": 200, "pointer": "/*/born", "rule": "type", "seen": "null"}]);
    let case = || drop(pets().expect(200));
    let ours = rig(&[("known GET /pets", known.clone())]);
    ours.server.always(200, json!([{"id": 1, "born": null}]));
    ours.passes(case);
    ours.server.always(200, json!([{"id": 1}]));
    ours.passes(case);
    assert_eq!(tally(&ours), (1, 0));
    let others = rig(&[("known GET /toys", known)]);
    others.server.always(200, json!([{"id": 1, "born": null}]));
    assert!(others.fails(Class::Mismatch, "null", case).breaks_schema);
}

#[test]
fn a_test_that_keeps_going_shows_each_failed_check_and_still_fails() {
    let rig = Rig::with("", |config| _ = config.set("SPECGUARD_KEEP_GOING", 1));
    rig.server.always(200, json!({"a": 1, "b": 2, "c": 3}));
    let values = || {
        drop(
            pets()
                .expect_at("/a", 0)
                .expect_at("/b", 2)
                .expect_at("/c", 0),
        )
    };
    assert_eq!(
        broken(&rig, values),
        ["/a equals number", "/c equals number"]
    );
    // Nothing can build on a wrong status.
    let status = || drop(pets().expect(404).expect_at("/a", 0));
    assert_eq!(broken(&rig, status), [" status 200"]);
}

#[test]
fn a_known_status_excuses_the_steps_that_build_on_it() {
    let known = json!([{"status": 500, "pointer": "", "rule": "status", "seen": "500"}]);
    let rig = rig(&[("known case", known)]);
    let case = || drop(pets().expect(200).get("/0/id"));
    rig.server.script(|_| Some(reply(500, json!({}))));
    rig.passes(case);
    assert_eq!(tally(&rig), (1, 0));
    rig.server.always(501, json!({}));
    rig.fails(Class::Mismatch, "501", case);
}
