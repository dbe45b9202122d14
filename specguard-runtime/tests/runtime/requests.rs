//! What goes over the wire.

use serde_json::json;
use specguard_runtime::events::Class;
use specguard_runtime::prelude::*;

use crate::support::{Rig, Seen, contract};

fn sent(rig: &Rig, request: impl FnOnce() -> Request) -> Seen {
    rig.server.always(200, json!({}));
    rig.passes(|| drop(request().send()));
    rig.server.last()
}

#[test]
fn edits_apply_in_order_and_long_numbers_stay_exact() {
    let seen = sent(&Rig::new(), || {
        call("POST /x")
            .json(r#"{ "a": { "b": 1, "c": 2 }, "big": 123456789012345678901234567890, "list": [null, 2] }"#)
            .set("/a/b", fresh("x"))
            .set("/a", raw(r#"{ "d": 1e400 }"#))
            .set("/list/0/a~1b", NULL)
            .remove("/list/1")
            .set("/new/0/n", fresh("00[7]").number())
            .remove("/never/there")
    });
    let body = r#"{"a":{"d":1e400},"big":123456789012345678901234567890,"list":[{"a/b":null}],"new":[{"n":7}]}"#;
    assert_eq!(
        (seen.body.as_str(), seen.header("content-type")),
        (body, "application/json")
    );
}

#[test]
fn each_repeated_item_is_drawn_anew() {
    let seen = sent(&Rig::new(), || {
        call("POST /x").set("/0", fresh("{unique}")).repeat("", 3)
    });
    let items: std::collections::BTreeSet<String> = serde_json::from_str(&seen.body).unwrap();
    assert_eq!(items.len(), 3);
}

#[test]
fn a_body_can_be_malformed_or_absent() {
    let rig = Rig::new();
    assert_eq!(
        sent(&rig, || call("POST /x").json("{}").raw_body("{\"a\":")).body,
        "{\"a\":"
    );
    let seen = sent(&rig, || call("POST /x").json("{}").remove(""));
    assert_eq!(
        (seen.header("content-length"), seen.header("content-type")),
        ("0", "")
    );
}

#[test]
fn parameters_go_where_and_how_the_contract_says() {
    let key = "GET /a/{id}.{kind}?fixed=1#variant";
    let styles = json!({"query tags": {"style": "pipeDelimited", "explode": false}});
    let rig = Rig::with(&contract(&[(key, json!({ "styles": styles }))]), |config| {
        let url = format!("{}/api/v1/", config.get("SPECGUARD_BASE_URL").unwrap());
        config
            .base_url(url)
            .header("X-Tenant", "qa")
            .header("X-Mode", "suite");
    });
    let seen = sent(&rig, || {
        call(key)
            .path("id", "a/b?é")
            .path("kind", 7)
            .query("tags", raw(r#"["x", "y"]"#))
            .query("n", raw("[1, 2]"))
            .query("gone", 1)
            .without_query("gone")
            .header("x-mode", "first")
            .header("X-Mode", "Zoë")
            .cookie("a", "1;2")
            .cookie("b", true)
    });
    assert_eq!(
        seen.uri,
        "/api/v1/a/a%2Fb%3F%C3%A9.7?fixed=1&tags=x%7Cy&n=1&n=2"
    );
    let headers = ["x-tenant", "x-mode", "cookie"].map(|name| seen.header(name));
    assert_eq!(headers, ["qa", "Zoë", "a=1%3B2; b=true"]);
}

#[test]
fn a_path_value_never_leads_to_another_operation() {
    let rig = Rig::new();
    for value in ["", ".", ".."] {
        rig.fails(Class::Blocked, "another operation", || {
            drop(call("GET /orgs/{org}").path("org", value).send())
        });
    }
    rig.fails(Class::Configuration, "no value for `org`", || {
        drop(call("GET /orgs/{org}").send())
    });
    assert_eq!(rig.server.methods(), "");
}

#[test]
fn forms_text_and_binary_follow_the_media_type() {
    let deep = json!({"meta": {"serialization": {"style": "deepObject", "explode": true}}});
    let rig = Rig::described(&[
        (
            "POST /form",
            json!({"media_type": "application/x-www-form-urlencoded", "encoding": deep}),
        ),
        ("POST /text", json!({"media_type": "text/markdown"})),
        ("POST /any", json!({"media_type": "*/*"})),
    ]);
    let cases = [
        (
            "POST /form",
            r#"{"a": "x&y", "b": [1, 2], "meta": {"k": true}}"#,
            "application/x-www-form-urlencoded",
            "a=x%26y&b=1&b=2&meta%5Bk%5D=true",
        ),
        ("POST /text", r##""# \"Hi\"""##, "text/markdown", "# \"Hi\""),
        (
            "POST /any",
            r#""bytes""#,
            "application/octet-stream",
            "bytes",
        ),
        ("POST /any", r#"{"a": 1}"#, "application/json", r#"{"a":1}"#),
    ];
    for (key, given, media_type, body) in cases {
        let seen = sent(&rig, || call(key).json(given));
        assert_eq!(
            (seen.header("content-type"), seen.body.as_str()),
            (media_type, body)
        );
    }
}

#[test]
fn file_parts_have_a_name_and_plain_fields_none() {
    let encoding = json!({"a": {"file": true, "content_type": "image/png, image/gif"}});
    let rig = Rig::described(&[(
        "POST /up",
        json!({"media_type": "multipart/form-data", "encoding": encoding}),
    )]);
    let seen = sent(&rig, || {
        call("POST /up").json(r#"{"a": "PNG", "b\"": [1], "c": {"d": 2}}"#)
    });
    let boundary = seen
        .header("content-type")
        .strip_prefix("multipart/form-data; boundary=")
        .unwrap();
    let expected = [
        "--B",
        "Content-Disposition: form-data; name=\"b%22\"",
        "",
        "1",
        "--B",
        "Content-Disposition: form-data; name=\"c\"",
        "Content-Type: application/json",
        "",
        "{\"d\":2}",
        "--B",
        "Content-Disposition: form-data; name=\"a\"; filename=\"upload.png\"",
        "Content-Type: image/png",
        "",
        "PNG",
        "--B--",
        "",
    ];
    assert_eq!(seen.body.replace(boundary, "B"), expected.join("\r\n"));
}

#[test]
fn json_is_asked_for_where_there_is_a_choice() {
    let content = json!({"application/json": true, "application/xml": true});
    let errors = json!({"content": {"application/problem+json": true}});
    let rig = Rig::described(&[(
        "GET /x",
        json!({"responses": {"200": {"content": content}, "400": errors}}),
    )]);
    assert_eq!(
        sent(&rig, || call("GET /x")).header("accept"),
        "application/json, application/problem+json"
    );
}

#[test]
fn each_service_has_its_own_url_and_token() {
    let rig = Rig::with("", |config| {
        let url = format!("{}/billing", config.get("SPECGUARD_BASE_URL").unwrap());
        config
            .set("SPECGUARD_BASE_URL_BILLING_API", url)
            .set("SPECGUARD_AUTH_TOKEN_BILLING_API", "b");
    });
    let seen = sent(&rig, || call("GET {billingApi}/invoices"));
    assert_eq!(
        (seen.uri.path(), seen.header("authorization")),
        ("/billing/invoices", "Bearer b")
    );
}

#[test]
fn hooks_see_requests_and_replies() {
    let rig = Rig::with("", |config| {
        config.before_send(|request| drop(request.headers_mut().insert("x-signed", 1.into())));
        config.after_reply(|exchange| assert_ne!(exchange.response.status, 404));
    });
    assert_eq!(rig.failures(|| drop(call("GET /nothing").send())), []);
    assert_eq!(rig.server.last().header("x-signed"), "1");
}
