//! No request changes what the suite did not create.

use serde_json::json;
use specguard_runtime::events::Class;
use specguard_runtime::prelude::*;

use crate::support::{CONTRACT, Rig, new_org, new_team, org, reply};

fn delete(org: impl Into<Input>) -> Request {
    call("DELETE /orgs/{org}").path("org", org)
}

#[test]
fn writes_to_the_records_of_others_are_refused() {
    let rig = Rig::new();
    let table: [(_, fn() -> _); _] = [
        ("a whole collection", || call("DELETE /orgs")),
        ("did not create", || delete("theirs")),
        ("did not create", || call("DELETE /orgs/theirs")),
        ("did not create", || {
            delete(call("GET /orgs").found("/0").get("/name"))
        }),
        ("did not create", || {
            delete(new_team("theirs").created().param("org"))
        }),
        ("did not create", || {
            delete(
                new_team("theirs")
                    .set("/org", "theirs")
                    .created()
                    .get("/org"),
            )
        }),
        ("names a record", || delete(unknown("theirs"))),
        ("is taken", || {
            call("PUT /orgs/{org}").path("org", "theirs").json("{}")
        }),
        ("is taken", || new_org().set("/name", "theirs")),
    ];
    for (reason, request) in table {
        let failure = rig.fails(Class::Blocked, reason, || drop(request().send()));
        assert!(failure.message.contains("SPECGUARD_ALLOW"));
        rig.server.assert_as_it_was();
    }
}

#[test]
fn writes_to_its_own_records_are_sent() {
    let rig = Rig::new();
    rig.passes(|| {
        call("PUT /orgs/{org}")
            .path("org", org().get("/name"))
            .json("{}")
            .send()
            .expect(200);
        // The URL tells, even where the value has lost its origin.
        let deletion = delete(org().get("/name").text()).send().expect(204);
        deletion.read_back().expect(404);
        delete(org().get("/name"))
            .send()
            .expect(404)
            .send_again()
            .expect(404);
    });
    assert_eq!(rig.server.methods(), "POST PUT DELETE GET DELETE DELETE");
}

#[test]
fn an_unknown_id_is_confirmed_absent_or_else_far_from_any_real_one() {
    let rig = Rig::new();
    rig.passes(|| drop(delete(unknown("nobody")).send().expect(404)));
    assert_eq!(rig.server.methods(), "GET DELETE");
    let unprobed = |id| drop(call("DELETE /things/{id}").path("id", id).send());
    rig.fails(Class::Blocked, "nothing confirms", || {
        unprobed(unknown("[1-9]{3}").number())
    });
    rig.passes(|| unprobed(unknown("9[0-9]{8}").number()));
    rig.passes(|| unprobed(unknown("{uuid}")));
}

#[test]
fn a_chosen_key_is_confirmed_free_and_drawn_again_if_it_is_not() {
    let rig = Rig::new();
    let draws = std::sync::atomic::AtomicU32::new(0);
    rig.server.script(
        move |_| match draws.fetch_add(1, std::sync::atomic::Ordering::SeqCst) {
            0 => Some(reply(200, json!({}))),
            2 => Some(reply(409, json!({}))),
            _ => None,
        },
    );
    rig.passes(|| drop(new_org().set("/name", fresh("[a-z]{3}")).send().expect(201)));
    assert_eq!(rig.server.methods(), "GET GET POST GET POST DELETE");
    rig.server.assert_as_it_was();
}

#[test]
fn a_create_by_put_asks_first() {
    let rig = Rig::new();
    let put = |key| call("PUT /orgs/{org}").path("org", key).json("{}");
    rig.passes(|| {
        drop(
            delete(put(fresh("{unique}")).created().param("org"))
                .send()
                .expect(204),
        )
    });
    assert_eq!(rig.server.methods(), "GET PUT DELETE");
    // Some servers answer 403 for what is not there.
    rig.server
        .script(|seen| (seen.method == "GET").then(|| reply(403, json!({}))));
    rig.fails(Class::Blocked, "nothing confirms", || {
        drop(put("theirs".into()).send())
    });
    rig.passes(|| drop(put(fresh("{unique}")).send().expect(201)));
    rig.server.assert_as_it_was();
}

#[test]
fn a_create_that_meets_an_existing_record_owns_nothing() {
    let rig = Rig::new();
    rig.server.script(|seen| match seen.method.as_str() {
        "GET" => Some(reply(403, json!({}))),
        _ => Some(reply(200, json!({"id": 1, "name": "theirs"}))),
    });
    rig.fails(Class::Blocked, "did not create", || {
        new_team("theirs").send().expect(200);
        delete(new_org().set("/name", "theirs").created().get("/name")).send();
    });
    assert_eq!(rig.server.methods(), "POST GET POST");
}

#[test]
fn the_id_of_a_nested_owner_is_not_taken_for_the_key() {
    let rig = Rig::new();
    let create = || drop(call("POST /orgs/{org}/teams").path("org", "theirs").send());
    rig.server
        .always(201, json!({"title": "x", "owner": {"id": 1}}));
    rig.passes(create);
    assert_eq!(rig.server.methods(), "POST");
    assert_eq!(
        rig.leaks(),
        ["POST /orgs/theirs/teams: its response does not say which key it has"]
    );
    rig.server
        .always(201, json!({"author": {"id": 1}, "data": {"id": 2}}));
    rig.passes(create);
    assert_eq!(rig.server.last().uri, "/orgs/theirs/teams/2");
}

#[test]
fn an_opt_in_holds_for_the_operations_that_it_names() {
    let rig = Rig::with(CONTRACT, |config| {
        _ = config.set("SPECGUARD_ALLOW", "DELETE /orgs, PUT /orgs/{org}")
    });
    rig.passes(|| {
        call("DELETE /orgs").send();
        call("PUT /orgs/{org}")
            .path("org", "theirs")
            .json(r#"{"name": "theirs"}"#)
            .send()
            .expect(200);
    });
    rig.fails(Class::Blocked, "did not create", || {
        drop(delete("theirs").send())
    });
    assert_eq!(rig.server.methods(), "DELETE GET PUT");
}

#[test]
fn read_only_sends_nothing_but_reads() {
    let by_variable = Rig::with(CONTRACT, |config| {
        config
            .set("SPECGUARD_READ_ONLY", 1)
            .set("SPECGUARD_ALLOW", "POST /orgs");
    });
    for rig in [
        by_variable,
        Rig::described(&[("suite", json!({"read_only": true}))]),
    ] {
        rig.passes(|| drop(call("GET /orgs").send()));
        rig.fails(Class::Blocked, "read-only", || drop(org()));
        assert_eq!(rig.server.methods(), "GET");
    }
}
