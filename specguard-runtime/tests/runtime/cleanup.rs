//! What a test created is gone when it ends, or is named.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use axum::http::StatusCode;
use axum::response::{IntoResponse, Redirect, Response};
use serde_json::json;
use specguard_runtime::events::Class;
use specguard_runtime::prelude::*;

use crate::support::{CONTRACT, Rig, Seen, TOKEN, endless, new_org, new_team, org, reply, team};

#[test]
fn children_go_first_after_a_failure_too() {
    let rig = Rig::new();
    rig.failures(|| {
        org();
        team();
        assert_eq!(rig.journals(), 1);
        panic!("a plain assertion");
    });
    assert_eq!(rig.server.methods(), "POST POST DELETE DELETE");
    rig.server.assert_as_it_was();
    assert_eq!(rig.journals(), 0);
}

#[test]
fn a_request_that_was_wrongly_accepted_is_undone_with_real_credentials() {
    let rig = Rig::new();
    rig.fails(Class::Mismatch, "201", || {
        drop(new_org().no_credentials().send().expect(401))
    });
    assert_eq!(
        rig.server.last().header("authorization"),
        format!("Bearer {TOKEN}")
    );
    rig.server.assert_as_it_was();
}

#[test]
fn a_create_with_no_body_in_its_reply_is_found_by_what_was_sent_or_by_location() {
    let rig = Rig::new();
    rig.server
        .script(|_| Some((StatusCode::CREATED, [("location", "teams/a%20b")]).into_response()));
    rig.passes(|| {
        drop(
            new_team(
                new_org()
                    .set("/name", fresh("{unique}"))
                    .created()
                    .key("name"),
            )
            .send(),
        )
    });
    let seen = rig.server.seen();
    let org = seen[1].uri.path().strip_suffix("/teams").unwrap();
    assert_eq!(
        [seen[2].uri.path(), seen[3].uri.path()],
        [&format!("{org}/teams/a%20b"), org]
    );
}

#[test]
fn a_create_that_crashed_after_storing_is_undone() {
    let rig = Rig::new();
    rig.server
        .script(|seen| (seen.method == "POST").then(|| reply(500, json!({}))));
    rig.passes(|| {
        let name = new_org().send().sent("/name").text();
        rig.server.put(&format!("/orgs/{name}"), json!({}));
    });
    rig.server.assert_as_it_was();
}

#[test]
fn a_crashed_create_borrows_its_owner_from_an_earlier_one_and_never_its_id() {
    let deletes_after_a_crash = |delete: &str, last: &str| {
        let sources = |field| json!([{"response": field}, {"sent": "/name"}]);
        let parameters = json!({"path owner": sources("/owner"), "path key": sources(last)});
        let creates = json!({"delete": {"operation": delete, "parameters": parameters}});
        let rig = Rig::described(&[("POST /repos", json!({"creates": creates}))]);
        let paths = Arc::new(Mutex::new(Vec::new()));
        let create = || call("POST /repos").set("/name", fresh("{unique}")).send();
        rig.server.always(201, json!({"owner": "me", "id": 7}));
        rig.passes(|| drop(create()));
        let seen_paths = Arc::clone(&paths);
        rig.server.script(move |seen| {
            seen_paths.lock().unwrap().push(seen.uri.path().to_owned());
            Some(reply(
                if seen.method == "POST" { 500 } else { 404 },
                json!({}),
            ))
        });
        let mut name = String::new();
        rig.passes(|| name = create().sent("/name").text());
        paths.lock().unwrap()[1..].join(" ").replace(&name, "NEW")
    };
    let delete = "DELETE /repos/{owner}/{key}";
    assert_eq!(
        deletes_after_a_crash(delete, "/name"),
        "/repos/NEW/NEW /repos/me/NEW"
    );
    assert_eq!(deletes_after_a_crash(delete, "/id"), "/repos/NEW/NEW");
}

#[test]
fn a_create_that_timed_out_is_looked_for_after_the_other_tests() {
    let rig = Rig::with(CONTRACT, |config| {
        _ = config.timeout(Duration::from_millis(500))
    });
    let stall = |seen: &Seen| (seen.method == "POST").then(|| Response::new(endless("{")));
    rig.server.script(stall);
    rig.passes(|| {
        let name = fresh("org-{unique}").text();
        let create = call("POST /orgs").set("/name", &name);
        rig.fails(Class::Environment, "no complete answer", || {
            drop(create.send())
        });
        rig.server.put(&format!("/orgs/{name}"), json!({}));
    });
    rig.server.assert_as_it_was();
}

#[test]
fn a_renamed_record_is_followed_with_its_children() {
    let rig = Rig::new();
    rig.passes(|| {
        let rename = call("PATCH /orgs/{org}").path("org", org().get("/name"));
        team();
        rename.set("/name", "short").send().read_back().expect(200);
    });
    rig.server.assert_as_it_was();
}

#[test]
fn a_rename_that_the_server_ignored_moves_nothing() {
    let rig = Rig::new();
    rig.server
        .script(|seen| (seen.method == "PATCH").then(|| reply(200, json!({"name": "theirs"}))));
    rig.passes(|| {
        drop(
            call("PATCH /orgs/{org}")
                .path("org", org().get("/name"))
                .set("/name", "theirs")
                .send(),
        )
    });
    rig.server.assert_as_it_was();
}

#[test]
fn a_delete_tries_the_name_where_the_id_is_refused() {
    let rig = Rig::new();
    rig.server
        .script(|seen| (seen.method == "POST").then(|| reply(201, json!({"id": 5}))));
    rig.passes(|| {
        let title = new_team("theirs").send().sent("/title").text();
        rig.server
            .put(&format!("/orgs/theirs/teams/{title}"), json!({}));
    });
    rig.server.assert_as_it_was();
}

#[test]
fn a_delete_follows_a_redirect_only_to_a_record_of_this_run() {
    for (target, is_followed) in [("/moved/KEY", true), ("/orgs/theirs", false)] {
        let rig = Rig::new();
        rig.server.script(move |seen| {
            let key = seen.uri.path().strip_prefix("/orgs/org-")?;
            Some(Redirect::temporary(&target.replace("KEY", key)).into_response())
        });
        rig.passes(|| drop(org()));
        assert_eq!(
            rig.server.last().uri.path().starts_with("/moved/"),
            is_followed
        );
        assert_eq!(rig.leaks().is_empty(), is_followed);
        assert!(rig.server.paths().contains(&"/orgs/theirs".to_owned()));
    }
}

#[test]
fn retries_are_bounded_and_the_leak_is_named() {
    let rig = Rig::new();
    rig.server
        .script(|seen| (seen.method == "DELETE").then(|| reply(500, json!({}))));
    rig.passes(|| drop(new_org().set("/name", "stuck").send()));
    assert_eq!(rig.server.methods().matches("DELETE").count(), 4);
    assert_eq!(
        rig.leaks(),
        ["DELETE /orgs/stuck: the server answered 500 Internal Server Error"]
    );
    assert_eq!(rig.journals(), 1, "a later run may do better");
}

#[test]
fn what_cannot_be_deleted_is_a_leak_unless_its_parent_takes_it_along() {
    let rig = Rig::new();
    let note = |org: Input| {
        drop(
            call("POST /orgs/{org}/notes")
                .path("org", org)
                .send()
                .expect(201),
        )
    };
    rig.passes(|| note(org().get("/name")));
    assert!(rig.leaks().is_empty());
    rig.passes(|| note("theirs".into()));
    assert_eq!(
        rig.leaks(),
        ["POST /orgs/theirs/notes (4): the API has no operation that deletes it"]
    );
}

#[test]
fn a_dry_run_does_not_end_ownership() {
    let rig = Rig::new();
    rig.server
        .script(|seen| seen.uri.query().map(|_| reply(200, json!({}))));
    rig.passes(|| {
        drop(
            call("DELETE /orgs/{org}")
                .path("org", org().get("/name"))
                .query("dryRun", true)
                .send(),
        )
    });
    rig.server.assert_as_it_was();
}

#[test]
fn a_test_can_name_the_delete_of_its_own_record_and_of_no_other() {
    let rig = Rig::new();
    let delete = |id| call("DELETE /things/{id}").path("id", id);
    rig.fails(Class::Blocked, "did not create", || {
        let thing = call("POST /things").created();
        thing
            .deleted_by(delete(thing.get("/id")))
            .deleted_by(delete(7.into()));
    });
    assert_eq!(rig.server.methods(), "POST DELETE");
    rig.server.assert_as_it_was();
}
