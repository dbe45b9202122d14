//! `specguard auto` against a server that wants more than its description says.

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex};

use axum::extract::State;
use axum::http::{Method, StatusCode, Uri};
use axum::response::{IntoResponse, Response};
use axum::{Json, Router};
use serde_json::{Value, json};
use specguard_tests::{Loopback, ModelService, Outcome, Sandbox};

const DESCRIPTION: &str = r##"
openapi: 3.1.0
info: { title: Picky, version: "1" }
paths:
  /hooks:
    post:
      operationId: createHook
      requestBody:
        content:
          application/json:
            schema:
              type: object
              required: [name, config]
              properties:
                name: { type: string }
                config: { type: object }
                events: { type: array, items: { type: string } }
                legacy: { type: boolean }
                label: { type: string }
      responses:
        201: { content: { application/json: { schema: { $ref: "#/components/schemas/Hook" } } } }
  /hooks/{id}:
    get:
      operationId: getHook
      responses:
        200: { content: { application/json: { schema: { $ref: "#/components/schemas/Hook" } } } }
        404: {}
    delete: { operationId: deleteHook, responses: { 204: {} } }
  /exports:
    post: { operationId: createExport, requestBody: { $ref: "#/components/requestBodies/Word" }, responses: { 201: {} } }
  /riddles:
    post: { operationId: createRiddle, requestBody: { $ref: "#/components/requestBodies/Word" }, responses: { 201: {} } }
  /plans:
    post:
      operationId: createPlan
      requestBody:
        content:
          application/json:
            schema: { type: object, required: [tier], properties: { tier: { enum: [free, paid] } } }
      responses: { 201: {} }
components:
  requestBodies:
    Word: { content: { application/json: { schema: { type: object, properties: { word: { type: string } } } } } }
  schemas:
    Hook:
      type: object
      properties: { id: { type: string }, name: { type: string }, owner: { type: string } }
"##;

#[derive(Clone, Copy, Default, PartialEq)]
enum Mood {
    #[default]
    Usual,
    Down,
    /// A new release demands a field that was optional.
    Stricter,
    /// A new release is wrong about `owner` in another way.
    OtherOwner,
    Mended,
}

#[derive(Default)]
struct Picky {
    mood: Mood,
    hooks: BTreeSet<String>,
}

async fn answer(
    State(state): State<Arc<Mutex<Picky>>>,
    method: Method,
    uri: Uri,
    body: String,
) -> Response {
    let mut state = state.lock().unwrap();
    let sent: Value = serde_json::from_str(&body).unwrap_or_default();
    let reply = |status: u16, body: Value| {
        (StatusCode::from_u16(status).unwrap(), Json(body)).into_response()
    };
    let owner = match state.mood {
        Mood::OtherOwner => json!(7),
        Mood::Mended => json!("ops"),
        _ => Value::Null,
    };
    let hook = |name: &str| json!({ "id": "h1", "name": name, "owner": owner });
    let name = uri.path().trim_start_matches("/hooks/");
    match (method.as_str(), uri.path()) {
        _ if state.mood == Mood::Down => reply(503, json!({})),
        ("POST", "/hooks") if sent["config"]["url"].is_null() => {
            (StatusCode::BAD_REQUEST, "Missing config option: url").into_response()
        }
        ("POST", "/hooks") if sent["events"].is_null() => reply(
            422,
            json!({ "detail": [{ "loc": ["body", "events"], "msg": "Field required" }] }),
        ),
        ("POST", "/hooks") if !sent["legacy"].is_null() => reply(
            400,
            json!({ "title": "Bad request", "detail": "legacy is no longer supported" }),
        ),
        ("POST", "/hooks") if state.mood == Mood::Stricter && sent["label"].is_null() => {
            reply(400, json!({ "message": "label is required" }))
        }
        ("POST", "/hooks") => {
            let name = sent["name"].as_str().unwrap_or_default();
            state.hooks.insert(name.to_owned());
            reply(201, hook(name))
        }
        // The description says id, and the server takes the name.
        ("GET", _) if state.hooks.contains(name) => reply(200, hook(name)),
        ("DELETE", _) if state.hooks.remove(name) => StatusCode::NO_CONTENT.into_response(),
        ("POST", "/exports") if sent["word"].is_null() => {
            reply(500, json!({ "message": "word is required" }))
        }
        ("POST", "/riddles") if sent["word"] != "echo" => reply(400, json!({ "message": "no" })),
        ("POST", "/plans") if sent["tier"] != "paid" => {
            reply(400, json!({ "message": "tier must be one of: paid" }))
        }
        ("POST", _) => StatusCode::CREATED.into_response(),
        _ => reply(404, json!({})),
    }
}

struct Scene {
    sandbox: Sandbox,
    suite: String,
    server: Loopback,
    state: Arc<Mutex<Picky>>,
}

impl Scene {
    fn new(filter: &[&str]) -> Self {
        let (sandbox, state) = (Sandbox::new(), Arc::<Mutex<Picky>>::default());
        sandbox.write("api.yaml", DESCRIPTION);
        let suite = sandbox.generate("api.yaml", &[&["--budget", "2"], filter].concat());
        let server = Loopback::serve(
            Router::new()
                .fallback(answer)
                .with_state(Arc::clone(&state)),
        );
        Self {
            sandbox,
            suite,
            server,
            state,
        }
    }

    fn command(&self, mood: Mood, arguments: &[&str]) -> std::process::Command {
        self.state.lock().unwrap().mood = mood;
        self.sandbox.command(
            &[
                arguments,
                &["--suite", &self.suite, "--base-url", &self.server.url],
            ]
            .concat(),
        )
    }

    #[track_caller]
    fn run(&self, mood: Mood, arguments: &[&str]) -> Outcome {
        Outcome::of(&mut self.command(mood, arguments))
    }

    fn read(&self, file: &str) -> String {
        self.sandbox.read(&format!("{}/{file}", self.suite))
    }
}

#[test]
fn inputs_are_repaired_and_expectations_are_not() {
    let scene = Scene::new(&[]);
    let settings = format!("{}/suite.yaml", scene.suite);
    scene
        .sandbox
        .edit(&settings, "version: 1", "version: 1 # mine");
    let untouched = || (scene.read("exports.rs"), scene.read("plans.rs"));
    let before = untouched();

    let outcome = scene.run(Mood::Usual, &["auto", "--json"]).exits(1).json();
    let places = |operation: &str| {
        outcome["repairs"][operation]
            .as_object()
            .unwrap()
            .keys()
            .cloned()
            .collect::<Vec<_>>()
    };
    assert_eq!(
        places("POST /hooks"),
        ["/config/url", "/events", "/events/0", "/legacy"]
    );
    assert_eq!(
        outcome["repairs"]["GET /hooks/{id}"]["path id"]["pointer"],
        "/name"
    );
    assert_eq!(outcome["repairs"].as_object().unwrap().len(), 3);
    assert_eq!(
        untouched(),
        before,
        "a 5xx and a refused enum value are no matter of input"
    );
    assert!(
        scene.read("suite.yaml").contains("# mine")
            && scene
                .read("suite.yaml")
                .contains("Missing config option: url")
    );
    assert!(scene.read("suite.log.yaml").contains("as generated"));
    assert!(scene.state.lock().unwrap().hooks.is_empty());
    assert!(!scene.sandbox.path(&scene.suite).join("tests").exists());

    scene
        .run(Mood::Usual, &["auto", "--mark-known", "--max-retries", "0"])
        .exits(0);
    assert!(
        scene.read("riddles.rs").contains("// REVIEW:")
            && scene
                .read("riddles.rs")
                .contains("#[ignore = \"the server answered 400 no\"]")
    );
    assert!(scene.read("suite.yaml").contains("operation: POST /hooks"));
    let mut plain = scene.sandbox.program(
        env!("CARGO"),
        &[
            "test",
            "--manifest-path",
            &format!("{}/Cargo.toml", scene.suite),
        ],
    );
    Outcome::of(plain.env("SPECGUARD_BASE_URL", &scene.server.url)).exits(0);
    scene
        .run(Mood::OtherOwner, &["run"])
        .exits(1)
        .says("/owner");
    let mended = scene.run(Mood::Mended, &["run", "--json"]).exits(0).json();
    assert_eq!(mended["fixed"][0]["check"]["pointer"], "/owner");
    scene
        .run(Mood::Mended, &["run"])
        .says("succeeds: type at /owner is null in a 201");

    let settled = scene.sandbox.snapshot(&scene.suite);
    scene
        .run(Mood::Stricter, &["auto", "--mark-known"])
        .exits(1)
        .says("passed in an earlier auto");
    scene
        .run(Mood::Down, &["auto", "--mark-known"])
        .exits(2)
        .says("again on two retries");
    scene.sandbox.edit(
        "api.yaml",
        "owner: { type: string }",
        "owner: { type: integer }",
    );
    scene
        .run(Mood::Usual, &["auto"])
        .exits(1)
        .says("breaking change")
        .says("Nothing was updated");
    assert_eq!(scene.sandbox.snapshot(&scene.suite), settled);
}

#[test]
fn a_model_is_asked_where_the_rules_find_nothing() {
    let scene = Scene::new(&["--path", "/riddles"]);
    let model = ModelService::start(|call, _| {
        call.answer(json!({ "reason": "A riddle needs its word.", "set": [{ "place": "/word", "json": "\"echo\"" }], "omit": [] }))
    });
    model
        .run("openai", scene.command(Mood::Usual, &["auto"]))
        .exits(0)
        .says("repaired");
    assert_eq!(model.calls().len(), 1);
    assert!(
        scene
            .read("suite.yaml")
            .contains("A riddle needs its word.")
    );

    scene.sandbox.edit(
        &format!("{}/riddles.rs", scene.suite),
        "valid().send()",
        "valid().sned()",
    );
    scene
        .run(Mood::Usual, &["auto", "--adopt-edits"])
        .exits(2)
        .says("riddles.rs:")
        .says("sned");
}

#[test]
fn one_run_marks_every_check_of_a_test() {
    let forgetful = async |method: Method| match method {
        Method::POST => (StatusCode::CREATED, Json(json!({ "id": "n1" }))),
        _ => (StatusCode::OK, Json(json!({ "id": "n1" }))),
    };
    let server = Loopback::serve(axum::Router::new().fallback(forgetful));
    let field = |number| (format!("line{number}"), json!({ "type": "string" }));
    let mut fields = serde_json::Map::from_iter((0..10).map(field));
    fields.insert("id".into(), json!({ "type": "string", "readOnly": true }));
    let schema = json!({ "type": "object", "properties": fields });
    let note = json!({ "content": { "application/json": { "schema": schema } } });
    let paths = json!({
        "/notes": { "post": { "requestBody": note, "responses": { "201": note } } },
        "/notes/{id}": { "get": { "responses": { "200": note } }, "delete": { "responses": { "200": {} } } },
    });
    let sandbox = Sandbox::new();
    let description = json!({ "openapi": "3.1.0", "info": { "title": "Notes" }, "paths": paths });
    sandbox.write("api.json", description.to_string());
    let suite = sandbox.generate("api.json", &[]);
    let target = ["--suite", &suite, "--base-url", &server.url];
    let marking = sandbox.run(&[&["auto", "--mark-known"], &target[..]].concat());
    let marking = marking.exits(0);
    assert_eq!(marking.stderr.matches("Running again").count(), 1);
    assert!(
        sandbox
            .read(&format!("{suite}/suite.yaml"))
            .contains("/line9")
    );
    sandbox.run(&[&["run"], &target[..]].concat()).exits(0);
}
