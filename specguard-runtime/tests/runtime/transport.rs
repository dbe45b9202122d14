//! Limits on time and size, waiting, and redirects.

use std::sync::atomic::{AtomicU32, Ordering};
use std::time::{Duration, Instant};

use axum::http::StatusCode;
use axum::response::IntoResponse;
use serde_json::json;
use specguard_runtime::events::{Class, Event};
use specguard_runtime::prelude::*;

use crate::support::{Rig, contract, endless};

fn read() -> Reply {
    call("GET /orgs").send().expect(200)
}

fn throttle(rig: &Rig, times: u32, retry_after: &'static str) {
    let count = AtomicU32::new(0);
    let refusal = (
        StatusCode::TOO_MANY_REQUESTS,
        [("retry-after", retry_after)],
    );
    rig.server.script(move |_| {
        (count.fetch_add(1, Ordering::SeqCst) < times).then(|| refusal.into_response())
    });
}

#[test]
fn retry_after_is_honoured_and_reported() {
    let rig = Rig::new();
    throttle(&rig, 2, "0.05");
    let start = Instant::now();
    rig.passes(|| drop(read()));
    assert!(start.elapsed() >= Duration::from_millis(100));
    let waited = Event::Waited { milliseconds: 50 };
    let answered = Event::Answered {
        operation: "GET /orgs".into(),
        status: 200,
    };
    assert_eq!(rig.events(), [waited.clone(), waited, answered]);
}

#[test]
fn waiting_is_bounded() {
    for (retry_after, requests) in [("0", 6), ("3600", 1), ("Fri, 01 Jan 2100 00:00:00 GMT", 1)] {
        let rig = Rig::new();
        throttle(&rig, 99, retry_after);
        rig.fails(Class::Blocked, "429", || drop(read()));
        assert_eq!(rig.server.seen().len(), requests);
    }
}

#[test]
fn the_rate_holds_across_suites_as_it_does_across_processes() {
    let first = Rig::with("", |config| _ = config.set("SPECGUARD_RATE", 25));
    let second = Rig::with("", |config| {
        config.base_url(&first.url).set("SPECGUARD_RATE", 25);
        config.set("SPECGUARD_JOURNAL_DIR", first.path("journal").display());
    });
    let start = Instant::now();
    std::thread::scope(|scope| {
        for rig in [&first, &second, &first, &second, &first, &second] {
            scope.spawn(|| rig.passes(|| drop(read())));
        }
    });
    assert!(start.elapsed() >= Duration::from_millis(199));
}

#[test]
fn a_stream_is_cut_short_and_any_other_endless_body_times_out() {
    let rig = Rig::with("", |config| _ = config.timeout(Duration::from_secs(1)));
    let stream = |media_type| {
        move |_: &_| Some(([("content-type", media_type)], endless("data: 1\n\n")).into_response())
    };
    rig.server.script(stream("text/event-stream"));
    rig.passes(|| assert_eq!(read().text(), "data: 1\n\n"));
    rig.server.script(stream("application/json"));
    rig.fails(Class::Environment, "within 1s", || drop(read()));
}

#[test]
fn a_watch_that_calls_itself_json_is_a_stream_if_the_description_says_so() {
    let content =
        json!({"application/json": {"type": "array"}, "application/json;stream=watch": true});
    let rig = Rig::described(&[(
        "GET /orgs",
        json!({"responses": {"200": {"content": content}}}),
    )]);
    rig.server.script(|_| {
        Some(([("content-type", "application/json")], endless("{}{}")).into_response())
    });
    rig.passes(|| assert_eq!(read().text(), "{}{}"));
    rig.server.always(200, json!({}));
    rig.fails(Class::Mismatch, "wrong type", || drop(read()));
}

#[test]
fn a_body_past_the_cap_is_never_called_checked() {
    let content = json!({"application/json": {"type": "array"}});
    let text = contract(&[(
        "GET /orgs",
        json!({"responses": {"200": {"content": content}}}),
    )]);
    let rig = Rig::with(&text, |config| {
        _ = config.set("SPECGUARD_MAX_RESPONSE_BYTES", 100)
    });
    rig.server.always(200, json!(vec![1; 100]));
    rig.fails(Class::Blocked, "too large", || drop(read()));
}

#[test]
fn a_redirect_is_not_followed() {
    let (rig, other) = (Rig::new(), Rig::new());
    let elsewhere = other.url.clone();
    rig.server
        .script(move |_| Some(axum::response::Redirect::temporary(&elsewhere).into_response()));
    rig.passes(|| drop(call("GET /x").send().expect(307)));
    assert_eq!(other.server.methods(), "");
}

#[test]
fn a_server_that_hangs_up_is_the_environment_and_no_write_is_repeated() {
    static CONNECTIONS: AtomicU32 = AtomicU32::new(0);
    let rig = Rig::with("", |config| {
        config.serve(async |listener| {
            while let Ok((stream, _)) = listener.accept().await {
                CONNECTIONS.fetch_add(1, Ordering::SeqCst);
                stream.readable().await.unwrap();
            }
        });
    });
    rig.fails(Class::Environment, "no complete answer", || {
        drop(call("POST /x").send())
    });
    assert_eq!(CONNECTIONS.load(Ordering::SeqCst), 1);
}

#[test]
fn a_server_that_takes_one_request_at_a_time_fails_no_test() {
    let (rig, inside) = (Rig::new(), AtomicU32::new(0));
    rig.server.script(move |_| {
        let is_busy = inside.fetch_add(1, Ordering::SeqCst) > 0;
        std::thread::sleep(Duration::from_millis(2));
        inside.fetch_sub(1, Ordering::SeqCst);
        is_busy.then(|| StatusCode::SERVICE_UNAVAILABLE.into_response())
    });
    let work = || rig.passes(|| (0..10).for_each(|_| drop(read())));
    std::thread::scope(|scope| (0..8).for_each(|_| _ = scope.spawn(work)));
}
