//! `import` from a stand-in for the storage service of AREX, which answers as its source code does.

use axum::http::{HeaderMap, StatusCode};
use axum::routing::post;
use axum::{Json, Router};
use serde_json::{Value, json};
use specguard_tests::{Loopback, Outcome, Sandbox};

/// More than one page.
const RECORDS: u64 = 505;
const KEY: &str = "hush-arex-key";

fn reply(code: u8, description: &str, field: &str, records: Vec<Value>) -> Json<Value> {
    Json(
        json!({"responseStatusType": {"responseCode": code, "responseDesc": description}, field: records}),
    )
}

async fn list(headers: HeaderMap, Json(query): Json<Value>) -> Result<Json<Value>, StatusCode> {
    if headers
        .get("authorization")
        .is_none_or(|value| *value != format!("Bearer {KEY}"))
    {
        return Err(StatusCode::UNAUTHORIZED);
    }
    let has_range = query["beginTime"].as_i64() < query["endTime"].as_i64();
    if query["appId"] != "shop" || query["category"]["name"] != "Servlet" || !has_range {
        return Ok(reply(
            1,
            &format!("bad appId for {KEY}"),
            "records",
            Vec::new(),
        ));
    }
    let [size, page] = ["pageSize", "pageIndex"].map(|name| query[name].as_u64().unwrap() as usize);
    let ids = (0..RECORDS).skip(size * (page - 1)).take(size.min(1000));
    Ok(reply(
        0,
        "success",
        "records",
        ids.map(|id| json!({"recordId": id.to_string()})).collect(),
    ))
}

async fn view(Json(query): Json<Value>) -> Json<Value> {
    assert_eq!(query["categoryType"], "Servlet");
    let record = |method: &str, path: &str, sent: &str, received: &str| {
        let headers = json!({"content-type": "application/json", "cookie": "s=hush-cookie", "arex-record-id": "1"});
        json!({
            "operationName": "/orders/{number}",
            "targetRequest": {"body": sent, "attributes": {"HttpMethod": method, "RequestPath": path, "Headers": headers}},
            "targetResponse": {"body": received, "type": "com.shop.Order", "attributes": {"Headers": {}}},
        })
    };
    let records = match query["recordId"].as_str().unwrap() {
        "500" => vec![record(
            "PUT",
            "/shop/orders/b?v=2",
            "eyJuIjoxfQ==",
            r#"{"id":7}"#,
        )],
        "501" => vec![record(
            "PUT",
            "/shop/orders/c",
            r#"{"n": 2}"#,
            "[1]A@R#E$X[2]",
        )],
        "502" => vec![json!({"targetRequest": {}})],
        "503" => Vec::new(),
        _ => vec![record("GET", "/shop/orders/a", "", r#"{"total":7}"#)],
    };
    reply(0, "success", "recordResult", records)
}

#[test]
fn records_are_paged_decoded_and_stripped_of_secrets() {
    let routes = Router::new()
        .route("/replayCase", post(list))
        .route("/viewRecord", post(view));
    let storage = Loopback::serve(Router::new().nest("/api/storage/replay/query", routes));
    let sandbox = Sandbox::new();
    let import = |application: &str, key: &str| {
        let mut command = sandbox.command(&[
            "import",
            "--api-name",
            application,
            "--corpus",
            "corpus.json",
        ]);
        command.args(["--suite", "api", "--baseline", "baseline.json"]);
        Outcome::of(command.envs([("AREX_BASE_URL", &*storage.url), ("AREX_API_KEY", key)]))
            .never_says("hush")
    };
    import("shop", "").exits(2).says("answered 401");
    import("other", KEY).exits(2).says("code 1: bad appId");
    let outcome = import("shop", KEY)
        .exits(0)
        .says("Imported 3 requests")
        .says("skipped 500: a duplicate");
    outcome
        .says("skipped 1: the record has expired")
        .says("skipped 1: not a valid record");

    let cases = &sandbox.read_json("corpus.json")["cases"];
    let headers =
        json!({"content-type": "application/json", "cookie": "${SPECGUARD_RECORDED_COOKIE}"});
    let expected = json!({
        "id": "put-shop-orders-number", "method": "PUT", "path": "/shop/orders/b", "query": {"v": "2"},
        "headers": headers, "json": {"n": 1}, "enabled": false,
    });
    assert_eq!(
        (&cases[1], &cases[2]["json"]),
        (&expected, &json!({"n": 2}))
    );
    let tests = sandbox.read("api/recorded_shop.rs");
    assert!(
        tests.contains(r#"#[endpoint(GET "/shop/orders/{number}")]"#),
        "{tests}"
    );
    assert_eq!(tests.matches(".expect_structure(").count(), 2);
    assert!(sandbox.read("baseline.json").contains("total"));
    assert!(
        !sandbox
            .snapshot("")
            .values()
            .any(|text| text.contains("hush-"))
    );
}
