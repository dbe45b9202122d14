//! From the text of a HAR file to a corpus and to tests.

use serde_json::{Value, json};
use specguard_runtime::contract::AuthScheme;
use specguard_runtime::structure::departures;

use super::*;
use crate::parity::Corpus;
use crate::plan::Terms;
use crate::spec::{self, Api};

/// `line` is the method, the URL or a path, and the status.
fn entry(line: &str, sent: Value, received: Value) -> Value {
    let [method, url, status] = line.split(' ').collect::<Vec<_>>()[..] else {
        panic!("{line}");
    };
    let host = if url.starts_with('/') {
        "https://api.test"
    } else {
        ""
    };
    let content = |body: Value| match body {
        Value::Null => Value::Null,
        Value::String(text) => {
            json!({"mimeType": "application/x-www-form-urlencoded", "text": text})
        }
        body => json!({"mimeType": "application/json", "text": body.to_string()}),
    };
    json!({
        "request": {"method": method, "url": format!("{host}{url}"), "postData": content(sent)},
        "response": {"status": status.parse::<u16>().unwrap(), "content": content(received)},
    })
}

fn read(line: &str) -> Value {
    entry(line, Value::Null, json!({"id": 1}))
}

fn with(mut entry: Value, side: &str, field: &str, value: Value) -> Value {
    entry[side][field] = value;
    entry
}

fn import(entries: &[Value], api: &Api, filter: &Filter) -> Scenarios {
    let text = json!({"log": {"entries": entries}}).to_string();
    let traffic = filter
        .apply(har::parse("a.har".as_ref(), &text).unwrap())
        .unwrap();
    let options = Options {
        allow_mutating_requests: true,
        ..Options::default()
    };
    Scenarios::new(&traffic, api, &options).unwrap()
}

fn scenarios(entries: &[Value]) -> Scenarios {
    import(entries, &Api::default(), &Filter::default())
}

fn cases(scenarios: &Scenarios) -> Value {
    let written = corpus::write(scenarios, false);
    let lookup = |name: &str| written.variables.get(name).cloned();
    json!(
        Corpus::parse("a.yaml".as_ref(), &written.text, &lookup)
            .unwrap()
            .cases()
    )
}

fn operations(scenarios: &Scenarios) -> Vec<String> {
    let chain = |steps: &scenario::Scenario| {
        Vec::from_iter(steps.iter().map(|step| step.replay.operation.as_str())).join(", ")
    };
    scenarios.all.iter().map(chain).collect()
}

#[test]
fn what_is_no_call_to_the_api_is_counted() {
    let html = json!({"mimeType": "text/html", "text": "<p>"});
    let found = scenarios(&[
        read("GET /repos/vue.js 200"),
        read("GET /repos/vue.js 200"),
        read("GET /pets/7 404"),
        read("GET https://metrics.test/hit 200"),
        with(read("GET / 200"), "response", "content", html),
        entry("GET /app.js 304", Value::Null, Value::Null),
        read("GET /pets 304"),
        read("GET /pets 503"),
        read("GET /pets 0"),
        read("GET data:,x 200"),
        with(read("POST /pets 201"), "request", "bodySize", 9.into()),
        json!({"request": 1}),
    ]);
    assert_eq!(operations(&found), ["GET /repos/vue.js", "GET /pets/{id}"]);
    assert_eq!(
        found.skipped.0.values().sum::<usize>(),
        10,
        "{}",
        found.skipped
    );
    assert_eq!(found.skipped.0["another host (--host metrics.test)"], 1);
}

#[test]
fn hosts_and_paths_select() {
    let entries = ["/a/1/x", "/a/1/y", "/ab", "http://other.test:81/a/2/x"]
        .map(|url| read(&format!("GET {url} 200")));
    let kept = |hosts: &[&str], path: &str, excluded: &str| {
        let list = |words: &str| words.split_whitespace().map(str::to_owned).collect();
        let filter = Filter {
            hosts: list(&hosts.join(" ")),
            paths: list(path),
            excluded_paths: list(excluded),
        };
        import(&entries, &Api::default(), &filter).requests()
    };
    assert_eq!(kept(&[], "/a", ""), 2);
    assert_eq!(kept(&["API.test", "other.test:81"], "/a/*/x", ""), 2);
    assert_eq!(kept(&["api.test"], "", "/a/*/y"), 2);
}

#[test]
fn no_secret_is_written_wherever_it_was() {
    let headers = json!([
        {"name": ":path", "value": "/me?hush-0"},
        {"name": "Authorization", "value": "Bearer hush-token-1"},
        {"name": "Cookie", "value": "s=hush-cookie-2"},
        {"name": "X-Shop-Auth-Id", "value": "hush-3"},
        {"name": "X-Echo", "value": "is hush-cookie-2"},
    ]);
    let xml = json!({"mimeType": "text/xml", "text": "<password>hush-9</password>"});
    let found = scenarios(&[
        entry(
            "POST https://login.test/ 200",
            Value::Null,
            json!({"access_token": "hush-token-4"}),
        ),
        with(
            read("GET /me?api_key=hush-5&next=hush-token-4 200"),
            "request",
            "headers",
            headers,
        ),
        entry(
            "GET /reset/hush-token-4 200",
            Value::Null,
            json!({"hush-token-1": 1, "a": "hush-6"}),
        ),
        entry(
            "PUT /me 200",
            json!({"user": {"password": "hush-7", "name": "Ann"}}),
            json!({}),
        ),
        entry("POST /in 200", "name=Ann&password=hush-8".into(), json!({})),
        with(read("POST /soap 200"), "request", "postData", xml),
    ]);
    assert_eq!(found.requests(), 4);
    let terms = Terms {
        auth: AuthScheme::Bearer,
        ..Terms::default()
    };
    let tests = crate::render::group(&found.tests("recorded", &terms).group);
    let cases = cases(&found);
    assert!(
        !format!("{tests}{cases}").contains("hush"),
        "{tests}{cases}"
    );
    assert_eq!(
        cases[0]["headers"]["authorization"],
        "Bearer ${SPECGUARD_AUTH_TOKEN}"
    );
    assert_eq!(
        cases[2]["json"]["user"],
        json!({"name": "Ann", "password": "${SPECGUARD_RECORDED_PASSWORD}"})
    );
    assert!(
        tests.contains(r#"env("SPECGUARD_RECORDED_COOKIE")"#) && !tests.contains("authorization")
    );
}

#[test]
fn recorded_text_reads_no_variable() {
    let found = scenarios(&[entry(
        "POST /a?q=${HOME} 200",
        json!({"${HOME}": "${HOME}"}),
        json!({}),
    )]);
    assert_eq!(
        cases(&found)[0]["json"],
        json!({"${$}{HOME}": "${$}{HOME}"})
    );
}

#[test]
fn a_body_that_parsing_would_change_stays_text() {
    for (media_type, text) in [
        ("application/json", "[123456789012345678901]"),
        ("text/plain", r#""a""#),
    ] {
        let body = json!({"mimeType": media_type, "text": text});
        let found = scenarios(&[with(read("POST /a 200"), "request", "postData", body)]);
        assert_eq!(cases(&found)[0]["data"], text);
    }
}

#[test]
fn requests_about_a_new_record_follow_its_new_id() {
    let found = scenarios(&[
        entry("POST /pets 201", json!({}), json!({"data": {"id": 7}})),
        read("GET /pets/7 200"),
        read("GET /pets/7 200"),
        read("GET /shops/7?limit=7 200"),
        entry(
            "POST /orders 200",
            json!({"petId": 7, "count": 7}),
            json!({}),
        ),
        entry("DELETE /pets/7 204", Value::Null, Value::Null),
        read("GET /pets/7 404"),
    ]);
    let chain = "POST /pets, GET /pets/{id}, POST /orders, DELETE /pets/{id}, GET /pets/{id}";
    assert_eq!(operations(&found), [chain, "GET /shops/{id}"]);
    let cases = cases(&found);
    assert_eq!(cases[0]["save"], json!({"id_1": "/data/id"}));
    assert_eq!(cases[1]["path"], "/pets/${id_1}");
    assert_eq!(cases[2]["path"], "/shops/7");
    assert_eq!(cases[3]["json"], json!({"petId": "${id_1}", "count": 7}));
}

#[test]
fn what_the_runtime_would_refuse_is_ignored_despite_the_opt_in() {
    let found = scenarios(&[
        read("POST /pets 201"),
        read("DELETE /pets/1 200"),
        read("DELETE /pets/2 200"),
        read("POST /reset 200"),
    ]);
    let dangers = [("POST /reset".to_owned(), "it resets".to_owned())].into();
    let tests = found.tests(
        "recorded",
        &Terms {
            dangers,
            ..Terms::default()
        },
    );
    let endpoints = tests.group.endpoints.iter();
    let ignored = endpoints.map(|it| (&*it.operation, it.cases[0].ignore.is_some()));
    let expected = [
        ("DELETE /pets/{id}", true),
        ("POST /pets", false),
        ("POST /reset", true),
    ];
    assert_eq!(Vec::from_iter(ignored), expected);
}

#[test]
fn a_description_names_the_operations_and_the_base_path() {
    let description =
        "{openapi: 3.0.0, paths: {'/users/{login}': {get: {responses: {200: {description: a}}}}}}";
    let api = spec::from_text("a.yaml", description).unwrap();
    let entries =
        ["/v1/users/a%20b", "/v1/other", "/health"].map(|path| read(&format!("GET {path} 200")));
    let found = import(&entries, &api, &Filter::default());
    assert_eq!(operations(&found), ["GET /users/{login}", "GET /other"]);
    assert_eq!(found.base_path, "/v1");
    let tests = crate::render::group(&found.tests("recorded", &Terms::default()).group);
    assert!(tests.contains(r#".path("login", "a b")"#), "{tests}");
}

#[test]
fn entries_are_read_as_recorders_write_them() {
    let encoded =
        json!({"mimeType": "application/json", "encoding": "base64", "text": "eyJh\nIjoxfQ=="});
    let form = json!({"mimeType": "application/x-www-form-urlencoded", "params": [{"name": "a", "value": "b c"}]});
    let mut entries = [
        with(read("GET /late 200"), "response", "content", encoded),
        with(read("post /early 200"), "request", "postData", form),
    ];
    entries[0]["startedDateTime"] = "2026-01-01T10:00:00.000Z".into();
    entries[1]["startedDateTime"] = "2026-01-01T11:00:00+02:00".into();
    let found = scenarios(&entries);
    assert_eq!(cases(&found)[0]["data"], "a=b+c");
    assert_eq!(found.all[1][0].outline, Some(json!({"a": "number"})));
}

fn document(random: &mut fastrand::Rng, depth: u8) -> Value {
    let keys = ["a", "b/c", "d?", "*", "2026-01-31"].into_iter();
    match random.u8(..if depth == 0 { 3 } else { 7 }) {
        0 => Value::Null,
        1 => random.u8(..).into(),
        2 => "text".into(),
        3 | 4 => (0..random.u8(..3))
            .map(|_| document(random, depth - 1))
            .collect(),
        _ => keys
            .skip(random.usize(..5))
            .take(random.usize(..4))
            .map(|key| (key, document(random, depth - 1)))
            .collect(),
    }
}

#[test]
fn an_outline_admits_every_body_that_it_was_made_from() {
    let mut random = fastrand::Rng::with_seed(7);
    for _ in 0..3000 {
        let bodies: Vec<Value> = (0..random.u8(1..4))
            .map(|_| document(&mut random, 3))
            .collect();
        let outline = structure::of_bodies(&bodies, &secrets::Secrets::default());
        let outline = outline.unwrap_or("any".into());
        for body in &bodies {
            assert_eq!(departures(&outline, body), [], "{outline} {body}");
        }
    }
}
