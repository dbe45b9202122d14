//! No planned request changes what the suite did not create.

use super::*;
use crate::plan::{Action, Argument};

#[test]
fn writes_to_what_is_already_there_need_an_opt_in() {
    let dangerous = [
        "DELETE /pets",
        "POST /reset",
        "PUT /settings",
        "PATCH /me",
        "POST /me/avatar",
        "GET /logout",
        "POST /admin/reindex",
    ];
    let harmless = [
        "GET /pets",
        "POST /pets",
        "POST /pets/search",
        "DELETE /pets/{id}",
        "POST /pets/{id}/reset",
    ];
    let mut operations: Value = dangerous
        .iter()
        .chain(&harmless)
        .map(|key| (*key, json!({})))
        .collect();
    operations["POST /pets"] = creates_named();
    let planned = Planned::new(operations);
    for key in dangerous {
        assert!(
            planned
                .endpoint(key)
                .cases
                .iter()
                .all(|case| case.ignore.is_some()),
            "{key}"
        );
        assert!(planned.contract(key)["danger"].is_string(), "{key}");
    }
    for key in harmless {
        assert_eq!(planned.ignored(key), None, "{key}");
    }
}

#[test]
fn what_is_looked_up_is_only_read() {
    let list = returns(json!({ "type": "array", "items": record(json!({ "id": "integer" })) }));
    let planned = Planned::new(
        json!({ "GET /plans": list, "GET /plans/{id}": {}, "DELETE /plans/{id}": {}, "POST /plans/{id}/notes": creates_named() }),
    );
    planned.assert_code("GET /plans/{id}", &["shared(setup::existing_plan)"]);
    for key in ["DELETE /plans/{id}", "POST /plans/{id}/notes"] {
        assert!(planned.ignored(key).unwrap().starts_with("nothing creates"));
        assert!(!planned.code(key).contains("existing_plan"));
    }
}

#[test]
fn an_example_in_a_path_is_not_written_to() {
    let team = json!([{ "name": "team", "in": "path", "example": "core", "schema": { "type": "string" } }]);
    let planned = Planned::new(
        json!({ "POST /users": creates_named(), "PUT /teams/{team}/members/{user_id}": { "parameters": team } }),
    );
    assert!(
        planned
            .ignored("PUT /teams/{team}/members/{user_id}")
            .unwrap()
            .contains("SPECGUARD_ALLOW")
    );
}

#[test]
fn a_record_is_not_deleted_through_a_path_that_only_shares_its_noun() {
    let planned = Planned::new(json!({
        "POST /issues": creates_named(),
        "POST /issues/{id}/blocks": creates_named(),
        "DELETE /me/blocks/{username}": {},
    }));
    assert!(planned.contract("POST /issues/{id}/blocks")["creates"]["delete"].is_null());
    assert!(planned.ignored("DELETE /me/blocks/{username}").is_some());
}

#[test]
fn the_path_of_a_write_is_a_record_of_ours_or_unknown() {
    let id = json!([{ "name": "id", "in": "path", "schema": { "type": "integer", "minimum": 1 } }]);
    let create = creates(
        record(json!({ "name": "string" })),
        record(json!({ "id": "integer" })),
    );
    let planned =
        Planned::new(json!({ "POST /pets": create, "DELETE /pets/{id}": { "parameters": id } }));
    let actions = planned
        .endpoint("DELETE /pets/{id}")
        .cases
        .iter()
        .flat_map(|case| &case.script.steps)
        .flat_map(|step| &step.actions);
    let changes: Vec<_> = actions
        .filter(|action| matches!(action, Action::Parameter(..) | Action::Without(..)))
        .collect();
    assert!(
        matches!(changes[..], [Action::Parameter(_, _, Argument::Drawn { unknown: true, template, .. })] if template == "[1-9][0-9]{8}")
    );
}

#[test]
fn creates_that_cannot_be_undone_are_named() {
    let planned = Planned::new(json!({
        "POST /tenants": creates_named(),
        "POST /pets": creates_named(),
        "DELETE /pets/{id}": {},
        "POST /pets/{id}/visits": creates_named(),
        "GET /pets/{id}/visits/{visit}": {},
    }));
    assert_eq!(planned.0.summary().irreversible, ["POST /tenants"]);
}

#[test]
fn a_read_only_suite_has_no_setup_that_writes() {
    let list = returns(json!({ "type": "array", "items": record(json!({ "id": "string" })) }));
    let planned = Planned::with(
        json!({ "GET /pets": list, "POST /pets": creates_named(), "GET /pets/{id}": {} }),
        json!({ "read_only": true }),
    );
    assert_eq!(
        planned
            .0
            .setups
            .iter()
            .map(|setup| setup.operation.as_str())
            .collect::<Vec<_>>(),
        ["GET /pets"]
    );
    assert_eq!(
        planned.ignored("POST /pets"),
        Some("the suite is read-only")
    );
}

#[test]
fn hosts_in_examples_give_way_to_reserved_ones() {
    let field = |example: &str| json!({ "type": "string", "examples": [example] });
    let body = record(
        json!({ "callback_url": field("https://hooks.acme.io/x"), "contact": field("ann@acme.io"), "ip": field("8.8.8.8") }),
    );
    let code = Planned::new(json!({ "POST /hooks": creates(body, json!({})) })).code("POST /hooks");
    assert!(
        !code.contains("acme") && !code.contains("8.8.8.8") && code.contains("192.0.2."),
        "{code}"
    );
}
