//! Real, absent and wrong credentials under each scheme.

use serde_json::{Value, json};
use specguard_runtime::events::Class;
use specguard_runtime::prelude::*;

use crate::support::{Rig, signing_in};

const WRONG: &str = "specguard-wrong-credential";
const WRONG_BASIC: &str =
    "Basic c3BlY2d1YXJkLXdyb25nLWNyZWRlbnRpYWw6c3BlY2d1YXJkLXdyb25nLWNyZWRlbnRpYWw=";

fn key(location: &str) -> Value {
    json!({"kind": "api_key", "location": location, "name": "k"})
}

#[test]
fn each_scheme_sends_real_wrong_and_no_credentials() {
    let (bearer, basic) = (json!({"kind": "bearer"}), json!({"kind": "basic"}));
    let login = [("USERNAME", "me"), ("PASSWORD", "pw")];
    let table: [(_, &[_], _, _); _] = [
        (
            &bearer,
            &[("AUTH_TOKEN", "abc\r\n")],
            "Bearer abc",
            "Bearer ?",
        ),
        (
            &bearer,
            &[("AUTH_TOKEN", "token abc")],
            "token abc",
            "token ?",
        ),
        (&bearer, &login, "Basic bWU6cHc=", WRONG_BASIC),
        (&basic, &login, "Basic bWU6cHc=", WRONG_BASIC),
        (&basic, &[("AUTH_TOKEN", "abc")], "Bearer abc", "Bearer ?"),
        (
            &json!({"kind": "none"}),
            &[("AUTH_TOKEN", "abc")],
            "Bearer abc",
            "Bearer ?",
        ),
        (
            &bearer,
            &[("HEADERS", "Authorization: Bearer abc")],
            "Bearer abc",
            "Bearer ?",
        ),
        (&key("header"), &[("AUTH_TOKEN", "abc")], "abc", "?"),
        (&key("query"), &[("AUTH_TOKEN", "a&c")], "k=a%26c", "k=?"),
        (&key("cookie"), &[("AUTH_TOKEN", "abc")], "k=abc", "k=?"),
        (
            &bearer,
            &[
                ("AUTH", "api_key"),
                ("AUTH_HEADER", "K"),
                ("AUTH_TOKEN", "abc"),
            ],
            "abc",
            "?",
        ),
    ];
    for (scheme, variables, real, wrong) in table {
        let rig = Rig::with(&signing_in(scheme.clone()), |config| {
            config.token("");
            for (name, value) in variables {
                config.set(&format!("SPECGUARD_{name}"), value);
            }
        });
        rig.passes(|| {
            call("GET /x").send();
            call("GET /x").wrong_credentials().send();
            call("GET /x").no_credentials().send();
        });
        let sent = rig.server.seen().into_iter().map(|seen| {
            let headers = ["authorization", "k", "cookie"].map(|name| seen.header(name));
            headers.concat() + seen.uri.query().unwrap_or_default()
        });
        let expected = [real, &wrong.replace('?', WRONG), ""];
        assert_eq!(Vec::from_iter(sent), expected, "{scheme} {variables:?}");
    }
}

#[test]
fn a_401_has_one_cause_for_all_operations() {
    for (token, class) in [("", Class::Configuration), ("old", Class::Blocked)] {
        let rig = Rig::with("", |config| _ = config.token(token));
        rig.server.always(401, json!({}));
        let cause = |key| {
            rig.fails(class, "401", || drop(call(key).send().expect(200)))
                .cause
        };
        assert_eq!(cause("GET /a"), cause("GET /b"));
    }
}

#[test]
fn a_key_in_the_query_is_not_recorded() {
    let folder = tempfile::tempdir().unwrap();
    let rig = Rig::with(&signing_in(key("query")), |config| {
        config.set("SPECGUARD_RECORD_DIR", folder.path().display());
    });
    rig.passes(|| drop(call("GET /orgs/{org}").path("org", "theirs").send()));
    let files = specguard_runtime::recording::files_in(folder.path()).unwrap();
    let exchange = specguard_runtime::recording::Reader::open(&files[0])
        .unwrap()
        .next()
        .unwrap()
        .unwrap();
    assert_eq!(exchange.operation.unwrap(), "GET /orgs/{org}");
    assert_eq!(exchange.request.url, format!("{}/orgs/theirs", rig.url));
    assert_eq!(exchange.response.body, r#"{"name":"theirs"}"#);
}
