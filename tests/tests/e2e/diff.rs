//! `specguard diff`

use specguard_tests::Sandbox;

const OLD: &str = "
openapi: 3.0.3
paths:
  /pets:
    get:
      parameters: [{in: query, name: limit, schema: {type: integer, maximum: 100}}]
      responses:
        200: {content: {application/json: {schema: {items: {required: [name], properties: {name: {}}}}}}}
";

fn edited(old: &str, new: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("old.yaml", OLD);
    sandbox.write("new.yaml", OLD.replace(old, new));
    sandbox
}

#[test]
fn a_breaking_change_fails_and_is_reported() {
    let sandbox = edited("name]", "title]");
    let flags = [
        "diff",
        "old.yaml",
        "new.yaml",
        "--report",
        "r.json",
        "--junitxml",
        "r.xml",
    ];
    sandbox.run(&flags).exits(1).says("GET /pets 200 [].name");
    assert_eq!(
        sandbox.read_json("r.json")["findings"][0]["kind"],
        "field_no_longer_required"
    );
    assert!(sandbox.read("r.xml").contains("<failure"));
    sandbox
        .run(&["explain", "r.json"])
        .exits(0)
        .says("sometimes missing");
    sandbox
        .run(&["diff", "old.yaml", "new.yaml", "--fail-on", "never"])
        .exits(0);
}

#[test]
fn the_gate_goes_by_direction_and_severity() {
    let sandbox = edited("100", "200");
    sandbox
        .run(&["diff", "old.yaml", "new.yaml"])
        .exits(0)
        .says("maximum was 100, now 200");
    sandbox
        .run(&["diff", "old.yaml", "new.yaml", "--fail-on", "info"])
        .exits(1);
    sandbox
        .run(&["diff", "new.yaml", "old.yaml"])
        .exits(1)
        .says("request_narrowed");
    sandbox
        .run(&["diff", "old.yaml", "old.yaml", "--fail-on", "info"])
        .exits(0);
}

#[test]
fn bad_input_gives_no_verdict_and_loses_nothing() {
    let sandbox = edited("paths:", "paths: [");
    sandbox
        .run(&["diff", "old.yaml", "new.yaml"])
        .exits(2)
        .says("new.yaml:")
        .says("^");
    sandbox
        .run(&["diff", "old.yaml", "old.yaml", "--report", "old.yaml"])
        .exits(2);
    assert_eq!(sandbox.read("old.yaml"), OLD);
}
