//! Which tests an operation gets.

use super::*;

fn with_query(schema: Value) -> Planned {
    let parameters = json!([{ "name": "q", "in": "query", "required": true, "schema": schema }]);
    Planned::new(json!({ "GET /things": { "parameters": parameters } }))
}

fn rejections(planned: &Planned, key: &str) -> Vec<String> {
    planned
        .names(key)
        .iter()
        .filter_map(|name| name.strip_prefix("rejects_"))
        .map(str::to_owned)
        .collect()
}

#[test]
fn text_in_a_url_has_no_wrong_type() {
    assert_eq!(
        rejections(
            &with_query(json!({ "type": "string", "minLength": 1 })),
            "GET /things"
        ),
        ["missing_q"]
    );
    let either = json!({ "anyOf": [{ "type": "integer", "minimum": 1 }, { "type": "string" }] });
    assert_eq!(
        rejections(&with_query(either), "GET /things"),
        ["missing_q"]
    );
    assert_eq!(
        rejections(
            &with_query(json!({ "type": "integer", "minimum": 1 })),
            "GET /things"
        ),
        ["missing_q", "q_of_wrong_type", "q_too_low"]
    );
}

#[test]
fn a_path_parameter_is_never_left_out() {
    let planned = Planned::new(json!({ "POST /pets": creates_named(), "GET /pets/{id}": {} }));
    assert_eq!(
        planned.names("GET /pets/{id}"),
        ["succeeds", "finds_no_unknown_record"]
    );
}

#[test]
fn only_a_closed_object_rejects_an_unknown_field() {
    let mut closed = record(json!({ "a": "boolean" }));
    closed["additionalProperties"] = json!(false);
    let planned = Planned::new(
        json!({ "POST /things": creates(record(json!({ "inner": closed })), json!({})) }),
    );
    let unknown: Vec<_> = rejections(&planned, "POST /things")
        .into_iter()
        .filter(|name| name.starts_with("unknown"))
        .collect();
    assert_eq!(unknown, ["unknown_field_in_inner"]);
}

#[test]
fn a_read_only_field_is_neither_sent_nor_missed() {
    let body = record(
        json!({ "id": { "type": "string", "readOnly": true }, "secret": { "type": "string", "writeOnly": true } }),
    );
    let planned = Planned::new(
        json!({ "POST /things": creates(body.clone(), body.clone()), "GET /things/{id}": returns(body) }),
    );
    let code = planned.code("POST /things");
    assert!(
        !code.contains("\"/id\"")
            && !code.contains("expect_at")
            && code.contains("rejects_missing_secret"),
        "{code}"
    );
}

#[test]
fn null_is_left_alone_where_type_and_enum_disagree() {
    let field = |choices: Value| json!({ "type": ["string", "null"], "enum": choices });
    let planned = Planned::new(
        json!({ "POST /things": creates(record(json!({ "a": field(json!(["x"])), "b": field(json!(["x", null])) })), json!({})) }),
    );
    let nulls: Vec<_> = planned
        .names("POST /things")
        .into_iter()
        .filter(|name| name.contains("null"))
        .collect();
    assert_eq!(nulls, ["accepts_null_b"]);
}

#[test]
fn an_example_is_used_only_if_it_fits() {
    let body = record(
        json!({ "good": { "type": "integer", "examples": [7] }, "bad": { "type": "integer", "maximum": 3, "examples": [7] } }),
    );
    Planned::new(json!({ "POST /things": creates(body, json!({})) }))
        .assert_code("POST /things", &[r#"{ "bad": 1, "good": 7 }"#]);
}

#[test]
fn a_huge_bound_is_not_materialised() {
    let body = record(
        json!({ "text": { "type": "string", "maxLength": 50_000_000 }, "list": { "type": "array", "maxItems": 9_000_000 } }),
    );
    let planned = Planned::new(json!({ "POST /things": creates(body, json!({})) }));
    assert!(
        planned
            .endpoint("POST /things")
            .cases
            .iter()
            .all(|case| case.kind != crate::plan::Kind::Boundary)
    );
}

#[test]
fn the_budget_keeps_the_most_telling_tests_and_counts_the_rest() {
    let fields: Value = (0..8)
        .map(|index| (format!("field{index}"), json!("string")))
        .collect();
    let operations = json!({ "POST /things": creates(record(fields), json!({})) });
    let all = Planned::with(operations.clone(), json!({ "budget": 0 }));
    let few = Planned::with(operations, json!({ "budget": 10 }));
    assert_eq!(
        rejections(&few, "POST /things")
            .iter()
            .filter(|name| name.starts_with("missing_field"))
            .count(),
        8
    );
    assert_eq!(few.0.summary().cases, 10);
    assert_eq!(few.0.summary().left_out, all.0.summary().cases - 10);
}

#[test]
fn a_collection_gets_every_lifecycle_test() {
    let kind = json!({ "type": "string", "enum": ["cat", "dog"] });
    let pet = record(json!({ "id": "string", "name": "string", "kind": kind }));
    let mut create = creates(
        record(json!({ "name": "string", "kind": kind })),
        pet.clone(),
    );
    create["responses"]["409"] = json!({ "description": "The name is taken" });
    let mut list = returns(record(
        json!({ "items": { "type": "array", "items": pet } }),
    ));
    list["parameters"] = json!([{ "name": "kind", "in": "query", "schema": kind }, { "name": "pageSize", "in": "query", "schema": { "type": "integer" } }]);
    let planned = Planned::new(json!({
        "POST /homes": creates_named(),
        "DELETE /homes/{id}": {},
        "POST /homes/{home}/pets": create,
        "GET /homes/{home}/pets": list,
        "GET /homes/{home}/pets/{id}": returns(pet),
        "PATCH /homes/{home}/pets/{id}": { "requestBody": content(record(json!({ "kind": kind }))) },
        "DELETE /homes/{home}/pets/{id}": {},
    }));
    planned.assert_code(
        "POST /homes/{home}/pets",
        &[
            r#".expect_at("/name", reply.sent("/name"))"#,
            ".send_again().expect(409)",
        ],
    );
    planned.assert_code(
        "PATCH /homes/{home}/pets/{id}",
        &[
            r#"{ "kind": "dog" }"#,
            r#".expect_at("/kind", reply.sent("/kind"))"#,
        ],
    );
    planned.assert_code(
        "DELETE /homes/{home}/pets/{id}",
        &[".read_back().expect(404)"],
    );
    planned.assert_code(
        "GET /homes/{home}/pets/{id}",
        &[r#".path("home", other_home.get("/id")).send().expect(404)"#],
    );
    planned.assert_code(
        "GET /homes/{home}/pets",
        &[
            "setup::home(); let pet = setup::pet();",
            r#".expect_listed("/items", "/id", pet.get("/id"))"#,
            r#".expect_each("/items", "/kind", "dog")"#,
            r#".query("pageSize", 1).send().expect(200).expect_at_most("/items", 1)"#,
        ],
    );
}

#[test]
fn a_skipped_setup_takes_its_dependants_with_it() {
    let planned = Planned::with(
        json!({ "POST /pets": creates_named(), "GET /pets/{id}": {} }),
        json!({ "skip": { "setup::pet": "no room" } }),
    );
    assert_eq!(planned.ignored("GET /pets/{id}"), Some("no room"));
    assert_eq!(planned.ignored("POST /pets"), None);
}

#[test]
fn hostile_text_stays_text_and_names_stay_distinct() {
    let hostile = "\"#\n*/ } fn evil() { \u{202e} ../";
    let operation = json!({
        "operationId": "type", "tags": [format!("../{hostile}")], "summary": hostile,
        "requestBody": content(record(json!({ hostile: { "type": "string", "enum": [hostile, "a-b", "a_b"] }, "fooBar": "boolean", "foo_bar": "boolean" }))),
    });
    let planned = Planned::new(json!({ "POST /a": operation, "POST /b": operation }));
    let files = render::render(&planned.0);
    assert_eq!(files[0].path, "fn_evil.rs");
    assert!(!files[0].text.contains('\u{202e}'));
    assert_eq!(syn::parse_file(&files[0].text).unwrap().items.len(), 3);
    let names = planned.names("POST /a");
    assert_eq!(
        names.iter().collect::<std::collections::HashSet<_>>().len(),
        names.len()
    );
    assert_ne!(
        planned.endpoint("POST /a").name,
        planned.endpoint("POST /b").name
    );
}

#[test]
fn rules_across_fields_hold_too() {
    let mut body = record(json!({ "a": "boolean" }));
    body["properties"]["b"] = json!({ "type": "boolean" });
    body["maxProperties"] = json!(1);
    let mut impossible = body.clone();
    impossible["not"] = json!({ "required": ["a"] });
    let planned = Planned::new(
        json!({ "POST /things": creates(body, json!({})), "POST /riddles": creates(impossible, json!({})) }),
    );
    assert!(planned.case("POST /things", "accepts_all_fields").is_none());
    assert!(planned.ignored("POST /riddles").unwrap().contains("`not`"));
}

#[test]
fn a_field_that_a_conflict_names_is_drawn_anew() {
    let fields =
        json!({ "text": { "type": "string" }, "day": { "type": "string", "format": "date" } });
    let conflict = json!({ "description": "Another note has this text or day" });
    let planned = Planned::new(json!({ "POST /notes": {
        "requestBody": content(json!({ "type": "object", "properties": fields })),
        "responses": { "201": {}, "409": conflict },
    } }));
    planned.assert_code(
        "POST /notes",
        &[
            r#".set("/text", fresh("text{unique}"))"#,
            r#".set("/day", fresh("20[4-9][0-9]-0[1-9]-[0-2][1-8]"))"#,
        ],
    );
}

#[test]
fn the_edge_of_a_unique_field_may_be_taken() {
    let bounded = json!({ "type": "integer", "minimum": 1, "maximum": 999 });
    let mut create = creates(
        record(json!({ "seat": bounded, "price": bounded })),
        json!({}),
    );
    create["responses"]["409"] = json!({ "description": "Another ticket has this seat" });
    Planned::new(json!({ "POST /tickets": create })).assert_code(
        "POST /tickets",
        &[
            r#".set("/seat", 999).send().expect([201, 409])"#,
            r#".set("/price", 999).send().expect(201)"#,
        ],
    );
}

#[test]
fn a_host_that_must_fit_a_pattern_is_still_a_reserved_one() {
    let domain = json!({ "type": "string", "pattern": "^[a-z0-9]+\\.[a-z]{2,4}$" });
    Planned::new(json!({ "POST /zones": creates(record(json!({ "domain": domain })), json!({})) }))
        .assert_code("POST /zones", &[r#"fresh("{unique}.test")"#]);
}
