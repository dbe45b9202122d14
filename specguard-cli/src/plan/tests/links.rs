//! Which operation makes what another needs.

use super::*;

#[test]
fn a_nested_path_takes_each_key_from_its_own_create() {
    let planned = Planned::new(json!({
        "POST /shelves": creates_named(),
        "POST /shelves/{id}/books": creates(record(json!({ "title": "string" })), record(json!({ "bookId": "integer" }))),
        "GET /shelves/{shelfId}/books/{bookId}": {},
        "DELETE /shelves/{shelfId}/books/{bookId}": {},
    }));
    let path = r#".path("shelfId", shelf.get("/id")).path("bookId", book.get("/bookId"))"#;
    planned.assert_code(
        "GET /shelves/{shelfId}/books/{bookId}",
        &[path, "let book = shared(setup::book);"],
    );
    planned.assert_code(
        "DELETE /shelves/{shelfId}/books/{bookId}",
        &[
            path,
            "let book = setup::book();",
            "let shelf = shared(setup::shelf);",
        ],
    );
}

#[test]
fn a_key_is_found_inside_an_envelope() {
    let wrapped = record(json!({ "data": record(json!({ "uuid": "string" })) }));
    let planned = Planned::new(
        json!({ "POST /notes": creates(record(json!({})), wrapped), "GET /notes/{id}": {} }),
    );
    planned.assert_code("GET /notes/{id}", &[r#"note.get("/data/uuid")"#]);
}

#[test]
fn a_compound_key_comes_from_one_record() {
    let project = record(
        json!({ "id": "integer", "name": "string", "owner": record(json!({ "id": "integer", "login": "string" })) }),
    );
    let planned = Planned::new(json!({
        "POST /me/projects": creates(record(json!({ "name": "string" })), project),
        "GET /projects/{owner}/{project}": {},
        "DELETE /projects/{owner}/{project}": {},
    }));
    planned.assert_code(
        "GET /projects/{owner}/{project}",
        &[r#".path("owner", project.get("/owner/login")).path("project", project.get("/name"))"#],
    );
}

#[test]
fn a_create_that_returns_nothing_gives_the_key_that_it_was_sent() {
    let create = json!({ "requestBody": content(record(json!({ "code": "string" }))), "responses": { "204": {} } });
    let planned = Planned::new(json!({ "POST /coupons": create, "GET /coupons/{code}": {} }));
    planned.assert_code("GET /coupons/{code}", &[r#"coupon.sent("/code")"#]);
    assert_eq!(
        planned.contract("POST /coupons")["creates"]["chosen_key"],
        "/code"
    );
}

#[test]
fn location_and_links_name_the_key() {
    let link = json!({ "operationId": "read", "parameters": { "ticket": "$response.body#/ref" } });
    let planned = Planned::new(json!({
        "POST /jobs": { "responses": { "201": { "headers": { "Location": { "schema": { "type": "string" } } } } } },
        "GET /jobs/{id}": {},
        "POST /requests": { "responses": { "201": { "links": { "read": link } } } },
        "GET /status/{ticket}": { "operationId": "read" },
    }));
    planned.assert_code("GET /jobs/{id}", &["job.location()"]);
    planned.assert_code(
        "GET /status/{ticket}",
        &[r#".get("/ref")"#, "the description links them"],
    );
}

#[test]
fn a_put_creates_under_a_fresh_key() {
    let planned = Planned::new(
        json!({ "PUT /buckets/{name}": { "responses": { "201": {} } }, "GET /buckets/{name}": {}, "DELETE /buckets/{name}": {} }),
    );
    planned.assert_code(
        "PUT /buckets/{name}",
        &[r#".path("name", fresh("{unique}"))"#],
    );
    planned.assert_code("GET /buckets/{name}", &[r#"bucket.param("name")"#]);
    assert_eq!(
        planned.contract("PUT /buckets/{name}")["probe"],
        "GET /buckets/{name}"
    );
}

#[test]
fn ids_deep_in_a_body_are_linked_and_two_roles_get_two_records() {
    let leg = record(json!({ "from_account_id": "string", "to_account_id": "string" }));
    let planned = Planned::new(json!({
        "POST /accounts": creates_named(),
        "POST /transfers": creates(record(json!({ "legs": { "type": "array", "items": leg } })), json!({})),
    }));
    let sets = r#".set("/legs/0/from_account_id", account.get("/id")).set("/legs/0/to_account_id", other_account.get("/id"))"#;
    planned.assert_code(
        "POST /transfers",
        &[sets, "let other_account = another(setup::account);"],
    );
}

#[test]
fn prose_and_a_records_own_login_are_no_links() {
    let planned = Planned::new(json!({
        "POST /users": creates_named(),
        "POST /comments": creates_named(),
        "POST /teams": creates(record(json!({ "username": "string", "comment": "string" })), record(json!({ "name": "string" }))),
        "DELETE /teams/{name}": {},
    }));
    assert!(!planned.code("POST /teams").contains("setup::"));
}

#[test]
fn a_fork_is_not_deleted_by_the_name_of_its_original() {
    let repo =
        json!({ "$ref": "#/paths/~1repos/post/responses/201/content/application~1json/schema" });
    let planned = Planned::new(json!({
        "POST /repos": creates_named(),
        "POST /repos/{repo}/forks": creates(record(json!({ "name": "string" })), repo.clone()),
        "GET /repos/{repo}": returns(repo),
        "DELETE /repos/{repo}": {},
    }));
    let delete = planned.contract("POST /repos/{repo}/forks")["creates"]["delete"].to_string();
    assert!(
        delete.contains("/id") && !delete.contains(r#"{"parameter""#),
        "{delete}"
    );
}

#[test]
fn what_is_undone_is_done_first() {
    let planned = Planned::new(
        json!({ "POST /posts": creates_named(), "PUT /posts/{id}/pin": {}, "DELETE /posts/{id}/pin": {} }),
    );
    planned.assert_code(
        "DELETE /posts/{id}/pin",
        &["let post = setup::post(); setup::put_pin();"],
    );
}

#[test]
fn setups_that_need_each_other_still_come_to_an_end() {
    let needs = |field: &str| {
        creates(
            record(json!({ field: "string" })),
            record(json!({ "id": "string" })),
        )
    };
    let planned =
        Planned::new(json!({ "POST /hens": needs("egg_id"), "POST /eggs": needs("hen_id") }));
    let setups: Vec<_> = planned
        .0
        .setups
        .iter()
        .map(|setup| setup.script.needs.len())
        .collect();
    assert!(setups.contains(&0), "{setups:?}");
    assert_eq!(
        planned
            .ignored("POST /hens")
            .or(planned.ignored("POST /eggs")),
        None
    );
}

#[test]
fn settings_replace_or_remove_a_link() {
    let operations = json!({
        "POST /users": creates_named(),
        "POST /robots": creates_named(),
        "POST /tasks": creates(record(json!({ "user_id": "string", "owner_id": "string", "queue": "string" })), json!({})),
    });
    let inputs = json!({ "/user_id": { "from": "none" }, "/owner_id": { "from": "POST /robots", "pointer": "/name" }, "/queue": { "env": "QUEUE" } });
    let planned = Planned::with(
        operations,
        json!({ "inputs": { "POST /tasks": inputs, "POST /task": { "/a": { "value": 1 } } } }),
    );
    planned.assert_code(
        "POST /tasks",
        &[
            r#".set("/owner_id", robot.get("/name"))"#,
            r#".set("/queue", env("QUEUE"))"#,
            r#".set("/user_id", fresh("#,
        ],
    );
    assert!(
        planned
            .0
            .summary()
            .warnings
            .iter()
            .any(|warning| warning.message.contains("`POST /task` has no effect"))
    );
}

#[test]
fn a_key_need_not_be_called_what_the_path_calls_it() {
    let isbn = json!({ "type": "string", "pattern": "^97[0-9]{11}$" });
    for (hole, key, schema) in [
        ("rackNo", "number", json!({ "type": "integer" })),
        ("id", "reference", json!({ "type": "string" })),
        ("rackId", "isbn", isbn),
    ] {
        let read = format!("GET /racks/{{{hole}}}");
        let parameter = json!({ "name": hole, "in": "path", "required": true, "schema": schema });
        let planned = Planned::new(json!({
            "POST /racks": creates(record(json!({ "label": "string" })), record(json!({ key: schema, "label": "string" }))),
            &read: { "parameters": [parameter] },
        }));
        planned.assert_code(&read, &[&format!(r#"rack.get("/{key}")"#)]);
    }
}

#[test]
fn an_id_is_linked_by_the_name_of_a_key_or_by_a_word_for_a_person() {
    let made = |key: &str, json_type: &str| {
        creates(
            record(json!({ "name": "string" })),
            record(json!({ key: json_type })),
        )
    };
    let sent = json!({ "backupVolumeId": "string", "borrowerId": "integer", "taxId": "integer" });
    let planned = Planned::new(json!({
        "POST /disks": made("volumeId", "string"),
        "GET /disks/{volumeId}": {},
        "POST /users": made("id", "string"),
        "POST /patrons": made("id", "integer"),
        "POST /loans": creates(record(sent), json!({})),
        "PATCH /loans/{id}": { "requestBody": content(json!({ "properties": { "borrowerId": { "type": "integer" } } })) },
    }));
    planned.assert_code("PATCH /loans/{id}", &[r#"patron.get("/id")"#]);
    planned.assert_code(
        "POST /loans",
        &[
            r#".set("/backupVolumeId", disk.get("/volumeId"))"#,
            r#".set("/borrowerId", patron.get("/id"))"#,
            r#".set("/taxId", fresh("#,
        ],
    );
}

#[test]
fn a_username_is_a_persons_own_and_a_link_for_others() {
    let person = json!({ "type": "object", "properties": { "id": { "type": "string" }, "username": { "type": "string" } } });
    let planned = Planned::new(json!({
        "POST /people": creates(person.clone(), person),
        "PUT /people/{id}": { "requestBody": content(record(json!({ "username": "string" }))) },
        "POST /tasks": creates(record(json!({ "username": "string" })), json!({})),
    }));
    let drawn = r#".set("/username", fresh("username{unique}"))"#;
    planned.assert_code("POST /people", &[drawn]);
    planned.assert_code("PUT /people/{id}", &[drawn]);
    planned.assert_code("POST /tasks", &[r#"person.get("/username")"#]);
}

#[test]
fn a_record_that_a_create_refers_to_is_shared_unless_it_may_be_the_conflict() {
    for (conflict, need) in [
        ("Another book has this isbn", "shared(setup::author);"),
        (
            "This author has a book with that isbn",
            "= setup::author();",
        ),
        ("Conflict", "= setup::author();"),
    ] {
        let mut create = creates(
            record(json!({ "isbn": "string", "author_id": "string" })),
            json!({}),
        );
        create["responses"]["409"] = json!({ "description": conflict });
        let planned =
            Planned::new(json!({ "POST /authors": creates_named(), "POST /books": create }));
        planned.assert_code("POST /books", &[need]);
    }
}

#[test]
fn a_segment_that_names_a_field_is_another_way_to_the_record() {
    let planned = Planned::new(json!({
        "POST /flows": creates_named(),
        "GET /flows/name/{name}": {},
        "DELETE /flows/name/{name}": {},
        "DELETE /flows/{id}": {},
        "GET /flows/run/{run}": {},
        "PATCH /flows/name/{name}": { "requestBody": content(record(json!({ "name": "string" }))) },
    }));
    planned.assert_code(
        "PATCH /flows/name/{name}",
        &[r#".set("/name", flow.get("/name"))"#],
    );
    planned.assert_code("GET /flows/name/{name}", &[r#"flow.get("/name")"#]);
    assert!(!planned.code("GET /flows/run/{run}").contains("setup::flow"));
    let delete = &planned.contract("POST /flows")["creates"]["delete"];
    assert_eq!(delete["operation"], "DELETE /flows/{id}");
}

#[test]
fn an_envelope_may_hold_one_of_several_kinds() {
    let kinds = [
        json!({ "id": "string" }),
        json!({ "id": "string", "size": "integer" }),
    ];
    let wrapped = record(json!({ "data": { "oneOf": kinds.map(record) } }));
    let planned = Planned::new(json!({
        "POST /configs": creates(record(json!({ "name": "string" })), wrapped),
        "DELETE /configs/{config_id}": {},
    }));
    planned.assert_code(
        "DELETE /configs/{config_id}",
        &[r#"config.get("/data/id")"#],
    );
}

#[test]
fn an_upload_creates_a_record_unless_it_names_one() {
    for (field, is_deleted) in [("name", true), ("dataset_id", false)] {
        let returned = record(json!({ "dataset_id": "string" }));
        let planned = Planned::new(json!({
            "POST /datasets/upload": creates(record(json!({ field: "string" })), returned),
            "DELETE /datasets/{id}": returns(record(json!({ "id": "string" }))),
        }));
        let delete = &planned.contract("POST /datasets/upload")["creates"]["delete"];
        assert_eq!(
            delete["operation"] == "DELETE /datasets/{id}",
            is_deleted,
            "{field}"
        );
    }
}

#[test]
fn of_many_namesakes_a_link_takes_the_one_beside_it() {
    for count in [2, 120] {
        let mut operations = Map::from_iter([("POST /customers".to_owned(), creates_named())]);
        for version in 0..count {
            let order = creates(record(json!({ "customer_id": "string" })), json!({}));
            operations.insert(format!("POST /v{version}/customers"), creates_named());
            operations.insert(format!("DELETE /v{version}/customers/{{id}}"), json!({}));
            operations.insert(format!("POST /v{version}/orders"), order);
        }
        let planned = Planned::new(operations.into());
        for version in 0..count {
            let source = format!("comes from POST /v{version}/customers:");
            planned.assert_code(&format!("POST /v{version}/orders"), &[&source]);
        }
    }
}

#[test]
fn a_create_at_the_top_is_found_past_many_nested_namesakes() {
    let order = creates(record(json!({ "customer_id": "string" })), json!({}));
    let mut operations = json!({
        "POST /customers": creates_named(),
        "POST /orders": order,
    });
    for number in 0..120 {
        operations[format!("POST /market{number}/{{id}}/customers")] = creates_named();
    }
    Planned::new(operations).assert_code("POST /orders", &["comes from POST /customers:"]);
}

#[test]
fn a_nested_name_is_linked_by_its_pattern_only_if_that_marks_one_kind() {
    let named = record(json!({ "name": { "type": "string", "pattern": "^[a-z][a-z0-9-]+$" } }));
    let code_with = |collections: &[&str]| {
        let machine = creates(record(json!({ "boot": named })), json!({}));
        let mut operations = json!({ "POST /machines": machine });
        for collection in collections {
            operations[format!("POST /{collection}")] = creates(named.clone(), named.clone());
            operations[format!("DELETE /{collection}/{{name}}")] = json!({});
        }
        Planned::new(operations).code("POST /machines")
    };
    assert!(code_with(&["disks"]).contains("comes from POST /disks:"));
    assert!(!code_with(&["disks", "teams"]).contains("comes from"));
}
