//! Own, shared and looked-up resources.

use std::sync::Barrier;

use serde_json::json;
use specguard_runtime::events::Class;
use specguard_runtime::prelude::*;

use crate::support::{Rig, new_org, org, team};

fn name(org: &Resource) -> String {
    org.get("/name").text()
}

#[test]
fn parent_and_child_agree_whatever_the_test_asks_for_first() {
    let rig = Rig::new();
    let cases: [fn() -> (Resource, Resource); 4] = [
        || (org(), team()),
        || (org(), shared(team)),
        || (org(), another(team)),
        || {
            let team = shared(team);
            (shared(org), team)
        },
    ];
    for case in cases {
        rig.passes(|| {
            let (org, team) = case();
            assert_eq!(team.param("org").text(), name(&org));
        });
        rig.server.assert_as_it_was();
    }
}

#[test]
fn a_test_that_writes_never_gets_the_shared_one() {
    Rig::new().passes(|| {
        let common = name(&shared(org));
        assert_ne!(name(&org()), common);
        assert_eq!(name(&org()), name(&shared(org)));
        assert_ne!(name(&another(org)), name(&org()));
    });
}

#[test]
fn a_shared_resource_lasts_while_any_test_runs() {
    let rig = Rig::new();
    let (started, finished) = (Barrier::new(2), Barrier::new(2));
    std::thread::scope(|scope| {
        scope.spawn(|| {
            rig.passes(|| {
                started.wait();
                finished.wait();
            });
        });
        started.wait();
        (0..3).for_each(|_| rig.passes(|| drop(shared(team))));
        finished.wait();
    });
    assert_eq!(rig.server.methods(), "POST POST DELETE DELETE");
}

#[test]
fn tests_in_any_order_on_many_threads_leave_nothing() {
    let rig = Rig::new();
    let steps: [fn() -> Resource; 5] =
        [org, team, || shared(org), || shared(team), || another(team)];
    std::thread::scope(|scope| {
        for seed in 0..8 {
            let (rig, mut rng) = (&rig, fastrand::Rng::with_seed(seed));
            scope.spawn(move || {
                for _ in 0..10 {
                    rig.passes(|| {
                        for step in [(); 3].map(|()| steps[rng.usize(..steps.len())]) {
                            step().read_back().expect(200);
                        }
                    });
                }
            });
        }
    });
    rig.server.assert_as_it_was();
    assert_eq!((rig.leaks().len(), rig.journals()), (0, 0));
}

#[test]
fn a_failed_setup_is_tried_once_and_blocks_its_dependants_under_one_cause() {
    let rig = Rig::new();
    rig.server
        .always(422, json!({"message": "name is too long"}));
    for dependant in [team, || shared(team), || shared(org)] {
        let failure = rig.fails(Class::Blocked, "", || drop(dependant()));
        assert_eq!(
            failure.cause,
            "setup `org` failed: POST /orgs answered 422, expected a 2xx"
        );
        assert_eq!(failure.setup.unwrap(), "org");
        assert_eq!(
            failure.response.unwrap(),
            r#"{"message":"name is too long"}"#
        );
    }
    assert_eq!(rig.server.methods(), "POST");
}

#[test]
fn a_missing_value_or_a_cycle_stops_the_test() {
    fn circular() -> Resource {
        provide("circular", || shared(circular))
    }
    let rig = Rig::new();
    rig.fails(Class::Blocked, "no value at `/nope`", || {
        drop(org().get("/nope"))
    });
    rig.fails(Class::Blocked, "lists no record", || {
        drop(call("GET /orgs").found("/items/0"))
    });
    rig.fails(Class::Configuration, "needs itself", || {
        drop(shared(circular))
    });
}

#[test]
fn a_lookup_passes_over_what_this_run_will_soon_delete() {
    Rig::new().passes(|| {
        new_org().send();
        assert_eq!(name(&call("GET /orgs").found("/0")), "theirs");
    });
}

#[test]
fn the_contract_limits_how_many_tests_run_at_once() {
    let rig = Rig::described(&[("suite", json!({"jobs": 1}))]);
    let case = || {
        call("HEAD /x").send();
        call("GET /x").send();
    };
    std::thread::scope(|scope| (0..6).for_each(|_| drop(scope.spawn(|| rig.passes(case)))));
    assert_eq!(rig.server.methods(), ["HEAD GET"; 6].join(" "));
}
