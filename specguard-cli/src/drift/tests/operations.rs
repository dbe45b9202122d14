//! Statuses, media types, headers and whole operations.

use super::*;

/// A run in which `GET /pets` answers with each of `statuses`, and another operation is sound.
fn answers(statuses: &[u16]) -> Vec<Exchange> {
    let each = statuses
        .iter()
        .map(|&status| exchange("GET /pets", Value::Null, status, json!({})));
    each.chain([get("/health", json!({}))]).collect()
}

#[test]
fn statuses_change_and_operations_go() {
    use Scope::*;
    let cases: [(Scope, &[u16], &[&str]); 12] = [
        (Whole, &[202, 404], &["breaking status_changed"]),
        (Whole, &[200, 400], &["breaking status_changed"]),
        (Whole, &[200, 404, 409], &["info status_added"]),
        (Whole, &[200, 429, 503], &[]),
        (Whole, &[404, 404], &["breaking operation_removed"]),
        (Whole, &[500, 404], &["breaking operation_unanswered"]),
        (Whole, &[], &["breaking operation_unanswered"]),
        (Unknown, &[404, 404], &["breaking operation_removed"]),
        (Unknown, &[502], &["breaking operation_unanswered"]),
        (Filtered, &[], &[]),
        (Filtered, &[404], &[]),
        (Filtered, &[404, 404], &["breaking operation_unanswered"]),
    ];
    for (scope, now, expected) in cases {
        assert_eq!(
            findings_in(None, scope, &answers(&[200, 404]), &answers(now)),
            expected,
            "{scope:?} {now:?}"
        );
    }
    assert_eq!(
        findings(&answers(&[]), &answers(&[200])),
        ["info operation_added"]
    );
}

#[test]
fn error_bodies_are_guarded_too() {
    let run = |body| {
        [
            answers(&[200]),
            vec![exchange("GET /pets", Value::Null, 404, body)],
        ]
        .concat()
    };
    assert_eq!(
        findings(
            &run(json!({ "message": "no" })),
            &run(json!({ "message": ["no"] }))
        ),
        ["breaking type_changed message"]
    );
}

#[test]
fn media_types_and_the_headers_that_matter_are_kept() {
    let with = |headers: &[(&'static str, &'static str)]| {
        let mut exchange = get("/pets", json!({ "x": 1 }));
        for (name, value) in headers {
            exchange
                .response
                .headers
                .insert(*name, HeaderValue::from_static(value));
        }
        [exchange]
    };
    let before = with(&[("etag", "1"), ("server", "a"), ("link", "</2>; rel=next")]);
    assert_eq!(
        findings(
            &before,
            &with(&[
                ("etag", "2"),
                ("content-type", "application/json; charset=utf-8")
            ])
        ),
        NONE
    );
    assert_eq!(
        findings(&before, &with(&[])),
        ["breaking header_removed header etag"]
    );
    assert_eq!(
        findings(&with(&[]), &with(&[("content-type", "text/plain")])),
        ["breaking media_type_changed"]
    );
    for body in ["", "{\"x\":"] {
        let mut broken = with(&[]);
        broken[0].response.body = body.into();
        assert_eq!(
            findings(&with(&[]), &broken),
            ["breaking media_type_changed"]
        );
    }
}

#[test]
fn routes_are_inferred_without_a_description() {
    let run = [
        exchange(
            "POST /v1/teams",
            json!({ "slug": "reds", "type": "teams" }),
            201,
            Value::Null,
        ),
        exchange("DELETE /v1/teams/reds", Value::Null, 204, Value::Null),
        get("/v1/teams/blues", json!({ "data": { "name": "blues" } })),
        get(
            "/v1/teams/7/members/0b9c2f1e-1111-4222-8333-444455556666?x=1",
            json!({}),
        ),
        get("/v1/teams/mine", json!({ "name": "reds" })),
    ];
    let expected = [
        "DELETE /v1/teams/{id}",
        "GET /v1/teams/mine",
        "GET /v1/teams/{id}",
        "GET /v1/teams/{id}/members/{id}",
        "POST /v1/teams",
    ];
    assert_eq!(
        Vec::from_iter(shapes(&run, None).operations.keys()),
        expected
    );
}
