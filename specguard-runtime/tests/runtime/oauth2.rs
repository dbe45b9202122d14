//! The client credentials grant, against a token endpoint on the same server.

use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering::SeqCst};
use std::time::Duration;

use serde_json::{Value, json};
use specguard_runtime::events::Class;
use specguard_runtime::prelude::*;

use crate::support::{Rig, Seen, reply, signing_in};

fn rig(token_url: &str) -> Rig {
    let scheme = json!({"kind": "oauth2", "token_url": token_url, "scope": "a b"});
    Rig::with(&signing_in(scheme), |config| {
        config
            .set("SPECGUARD_CLIENT_ID", "my id")
            .set("SPECGUARD_CLIENT_SECRET", "s3cret:+");
    })
}

/// Hands out numbered tokens, and takes only the last. Returns their count.
fn issue_tokens(rig: &Rig, expires_in: Value, knows_client: fn(&Seen) -> bool) -> Arc<AtomicU32> {
    let count = Arc::new(AtomicU32::new(0));
    let issued = Arc::clone(&count);
    rig.server.script(move |seen| {
        let authorization = seen.header("authorization");
        Some(match seen.uri.path() {
            "/token" if knows_client(seen) => {
                let token = format!("issued-{}", issued.fetch_add(1, SeqCst) + 1);
                reply(200, json!({"access_token": token, "token_type": "bearer", "expires_in": expires_in}))
            }
            "/token" => reply(401, json!({"error": "invalid_client"})),
            _ if authorization == format!("Bearer issued-{}", issued.load(SeqCst)) => reply(200, json!([authorization])),
            _ => reply(401, json!({})),
        })
    });
    count
}

fn read() {
    call("GET /x").send().expect(200);
}

#[test]
fn all_tests_share_one_token_which_stays_secret() {
    let rig = rig("token");
    let count = issue_tokens(&rig, Value::Null, |_| true);
    std::thread::scope(|scope| (0..4).for_each(|_| drop(scope.spawn(|| rig.passes(read)))));
    rig.passes(|| drop(call("GET /x").wrong_credentials().send().expect(401)));
    assert_eq!(count.load(SeqCst), 1);
    let grant = &rig.server.seen()[0];
    assert_eq!(grant.body, "grant_type=client_credentials&scope=a+b");
    // `my+id:s3cret%3A%2B`: each half is form-encoded first.
    assert_eq!(
        grant.header("authorization"),
        "Basic bXkraWQ6czNjcmV0JTNBJTJC"
    );
    let failure = rig.fails(Class::Mismatch, "", || {
        drop(call("GET /x").send().expect(201))
    });
    assert!(!failure.message.contains("issued-1"), "{}", failure.message);
}

#[test]
fn a_token_is_renewed_before_it_expires() {
    let rig = rig("/token");
    issue_tokens(&rig, json!("0.2"), |_| true);
    rig.passes(read);
    std::thread::sleep(Duration::from_millis(110));
    rig.passes(read);
    assert_eq!(rig.server.methods(), "POST GET POST GET");
}

#[test]
fn a_refused_token_is_renewed_once() {
    let rig = rig("/token");
    let count = issue_tokens(&rig, json!(3600), |_| true);
    rig.passes(read);
    count.fetch_add(1, SeqCst);
    rig.passes(read);
    assert_eq!(rig.server.methods(), "POST GET GET POST GET");
    rig.server.script(|seen| {
        Some(reply(
            if seen.method == "POST" { 200 } else { 401 },
            json!({"access_token": "useless"}),
        ))
    });
    rig.fails(Class::Blocked, "401", read);
    assert_eq!(rig.server.seen().len(), 8);
}

#[test]
fn a_server_that_takes_only_fields_gets_them() {
    let rig = rig("/token");
    issue_tokens(&rig, Value::Null, |seen| {
        seen.header("authorization").is_empty()
            && seen
                .body
                .ends_with("&client_id=my+id&client_secret=s3cret%3A%2B")
    });
    rig.passes(read);
}

#[test]
fn a_wrong_secret_is_a_configuration_error_and_is_not_tried_again() {
    let rig = rig("/token");
    issue_tokens(&rig, Value::Null, |_| false);
    for _ in 0..3 {
        assert!(
            rig.fails(Class::Configuration, "gave no token", read)
                .message
                .contains("invalid_client")
        );
    }
    assert_eq!(rig.server.methods(), "POST POST");
}
