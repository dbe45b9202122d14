use serde_json::json;

use super::*;
use crate::plan::{Input, Options, plan};
use crate::spec::{self, Api};
use crate::suite::settings::Settings;

fn api() -> Api {
    let text = "
openapi: 3.0.3
paths:
  /teams:
    delete: {responses: {204: {}}}
    post:
      requestBody:
        required: true
        content:
          application/json:
            schema:
              required: [name]
              properties: {name: {type: string, maxLength: 30}, hook: {type: string}, notify: {type: boolean}, owner_id: {type: integer}, home: {required: [city], properties: {city: {}, zip: {}}}}
      responses: {201: &record {content: {application/json: {schema: {properties: {id: {type: integer}, name: {type: string}}}}}}}
  /teams/{team_id}:
    get: {parameters: [{in: header, name: X-Mode}], responses: {200: *record, 404: {}}}
    delete: {responses: {204: {}}}
  /teams/{team_id}/games:
    post: {responses: {201: *record}}
  /teams/{team_id}/games/{game_id}:
    get: {responses: {200: *record}}
    delete: {responses: {204: {}}}";
    spec::from_text("api.yaml", text).unwrap()
}

fn scenario(steps: Value) -> Scenario {
    serde_json::from_value(
        json!({ "name": "Type \"x\"", "reason": "So it says.\n*/", "steps": steps }),
    )
    .unwrap()
}

fn create(set: Value, status: u16) -> Value {
    json!([{ "operation": "POST /teams", "set": set, "status": status }])
}

/// The suite with these scenarios, without white space, and its warnings.
fn suite(scenarios: Vec<Scenario>) -> (String, Vec<spec::Warning>) {
    let answer = Answer {
        about: String::new(),
        model: "m".into(),
        scenarios,
    };
    let proposals = Proposals {
        requirements: Some(answer),
        ..Proposals::default()
    };
    let plan = plan(
        &api(),
        &Settings::default(),
        &Options {
            proposals,
            ..Options::default()
        },
    );
    let code: String = crate::render::render(&plan)
        .into_iter()
        .map(|file| file.text)
        .collect();
    (code.split_whitespace().collect(), plan.summary().warnings)
}

#[test]
fn a_case_is_a_reviewed_change_to_the_valid_request() {
    let blank = scenario(create(json!({ "/name": " " }), 422));
    let drawn = scenario(create(
        json!({ "/name": "[{unique}", "/hook": "https://a.example.com/x" }),
        200,
    ));
    let (code, _) = suite(vec![blank, drawn]);
    for expected in [
        r#"//REVIEW:Proposedbym:Soitsays.*/#[llm_extra]fntype_x(){valid().set("/name","").send().expect(REJECTED);}"#,
        r#"fntype_x_2(){valid().set("/hook","https://a.example.com/x").set("/name",fresh("#,
    ] {
        assert!(code.contains(expected), "{expected}\n{code}");
    }
}

#[test]
fn a_later_step_uses_the_record_of_an_earlier_one() {
    let steps = json!([
        { "operation": "POST /teams", "status": 201 },
        { "operation": "DELETE /teams/{team_id}", "status": 204 },
        { "operation": "GET /teams/{team_id}", "status": 404 },
    ]);
    let (code, _) = suite(vec![scenario(steps)]);
    let expected =
        r#"call("GET/teams/{team_id}").path("team_id",step_1.get("/id")).send().expect(404);"#;
    assert!(
        code.contains(r#"fntype_x(){letstep_1=call("POST/teams")"#) && code.contains(expected),
        "{code}"
    );
}

#[test]
fn what_is_unsafe_or_unsound_changes_nothing_but_the_warnings() {
    let read = |more: Value| {
        let mut step = json!({ "operation": "GET /teams/{team_id}", "status": 200 });
        step.as_object_mut()
            .unwrap()
            .extend(more.as_object().unwrap().clone());
        json!([step])
    };
    let first = json!({ "operation": "POST /teams", "status": 201 });
    #[rustfmt::skip]
    let dropped = [
        (json!([]), "1 to 10 steps"),
        (json!([first, { "operation": "POST /nowhere", "status": 200 }]), "has no POST /nowhere"),
        (json!([first, { "operation": "DELETE /teams", "status": 204 }]), "does not send DELETE /teams"),
        (json!([first, { "operation": "GET /teams/{team_id}/games/{game_id}", "status": 200 }]), "needs an earlier step"),
        (json!([{ "operation": "POST /teams", "omit": ["/name"], "status": 201 }]), "is required"),
        (create(json!({}), 201), "changes nothing"),
        (create(json!({ "/name": "" }), 500), "says nothing of the input"),
        (create(json!({ "/name": 1 }), 201), "is not valid"),
        (create(json!({ "/home/zip": 1 }), 201), "the body is not valid"),
        (create(json!({ "/colour": 1 }), 422), "is no field"),
        (create(json!({ "/owner_id": 1 }), 422), "somebody's record"),
        (create(json!({ "": { "name": "a", "ownerId": 1 } }), 422), "somebody's record"),
        (create(json!({ "/notify": true }), 201), "risky switch"),
        (create(json!({ "/hook": "http://example.com@internal/" }), 201), "names a host"),
        (create(json!({ "/hook": "ann@notexample.com" }), 201), "names a host"),
        (read(json!({ "set": { "path team_id": 1 } })), "is no field"),
        (read(json!({ "set": { "header X-Mode": "a\r\nb: c" } })), "in a header"),
        (read(json!({ "expect": { "/colour": 1 } })), "has no `/colour`"),
    ];
    let (scenarios, causes): (Vec<_>, Vec<_>) = dropped
        .into_iter()
        .map(|(steps, cause)| (scenario(steps), cause))
        .unzip();
    let (code, mut warnings) = suite(scenarios);
    assert_eq!(code, suite(Vec::new()).0);
    warnings.retain(|warning| warning.file == PROPOSALS_FILE);
    assert_eq!(warnings.len(), causes.len(), "{warnings:#?}");
    for (warning, cause) in warnings.iter().zip(causes) {
        assert!(warning.message.contains(cause), "{warning}");
    }
}

#[test]
fn a_repair_keeps_only_what_is_valid_and_safe() {
    let api = api();
    let repaired = |changes: &[(&str, Option<Value>)]| {
        let changes = changes
            .iter()
            .map(|(place, value)| (place.to_string(), value.clone()))
            .collect();
        repairs(&api, api.operation("POST /teams").unwrap(), &changes, "why")
    };
    let blank = Input {
        reason: Some("why".into()),
        ..Input::default()
    };
    let expected = [
        (
            "/hook".to_owned(),
            Input {
                omit: true,
                ..blank.clone()
            },
        ),
        (
            "/name".to_owned(),
            Input {
                fresh: Some("t{unique}".into()),
                ..blank.clone()
            },
        ),
        (
            "/size".to_owned(),
            Input {
                value: Some(json!(3)),
                ..blank
            },
        ),
    ];
    assert_eq!(
        repaired(&[
            ("/hook", None),
            ("/name", Some(json!("t{unique}"))),
            ("/size", Some(json!(3)))
        ]),
        expected.into()
    );
    let bad = [
        ("/name", None),
        ("/notify", Some(json!("no"))),
        ("/owner_id", Some(json!(1))),
        ("query x", Some(json!(1))),
    ];
    assert_eq!(repaired(&bad), BTreeMap::new());
}
