use serde_json::Value;

use super::*;

const HOSTILE: &str = "<script>alert(1)</script> `|` [x](http://a.test) @all \x1b[2J\u{202e}\n# h";

fn finding(rule: Rule, endpoint: &str, field: &str) -> Finding {
    Finding {
        rule,
        endpoint: endpoint.into(),
        status: Some("200".into()),
        field: field.into(),
        detail: "it changed".into(),
    }
}

fn report(fail_on: Gate) -> Report {
    let findings = vec![
        finding(Rule::FieldAdded, "GET /pets", HOSTILE),
        finding(Rule::EnumAdded, "GET /pets", "[].status"),
        finding(Rule::RequiredFieldRemoved, "GET /pets/{id}", "name"),
        finding(Rule::RequiredFieldRemoved, "GET /pets", "[].name"),
    ];
    Report::new("base line.json", findings, fail_on)
}

#[test]
fn the_terminal_groups_one_change_and_puts_the_most_severe_first() {
    let text = terminal::render(&report(Gate::Breaking));
    assert!(!text.contains("\x1b[2J") && !text.contains('\u{202e}'));
    let text = anstream::adapter::strip_str(&text).to_string();
    assert!(
        text.starts_with("breaking field_removed name (2 places)\n"),
        "{text}"
    );
    assert!(text.ends_with("2 breaking, 1 warning, 1 info\n"), "{text}");
    assert!(!text.contains("\n# h"), "{text}");
}

#[test]
fn junit_fails_the_findings_at_or_above_the_gate() {
    let gates = [Gate::Never, Gate::Breaking, Gate::Warning, Gate::Info];
    for (gate, failures) in gates.into_iter().zip([0, 2, 3, 4]) {
        let xml = cases::render(&[report(gate)]);
        assert_eq!(xml.matches("<testcase ").count(), 4);
        assert_eq!(xml.matches("<failure ").count(), failures);
        assert_eq!(report(gate).breached(), failures > 0);
    }
}

#[test]
fn markdown_keeps_hostile_text_in_one_code_span_of_one_cell() {
    let text = markdown::render(&[report(Gate::Breaking)]);
    let row = text.lines().find(|line| line.contains("<script>")).unwrap();
    assert!(
        row.contains("| `` <script>") && row.contains("# h `` |"),
        "{row}"
    );
    assert_eq!(row.replace("\\|", "").matches('|').count(), 7);
}

#[test]
fn markdown_fits_a_pull_request_comment() {
    let findings = (0..5000).map(|n| finding(Rule::FieldAdded, "GET /pets", &format!("f{n}")));
    let text = markdown::render(&[Report::new("b.json", findings.collect(), Gate::Info)]);
    assert!(text.len() < 65_536 && text.contains("more in the JSON report"));
}

#[test]
fn sarif_names_each_rule_once_and_holds_no_link() {
    let log = sarif::render(&[report(Gate::Breaking)]);
    let run = &log["runs"][0];
    let rules = run["tool"]["driver"]["rules"].as_array().unwrap();
    assert_eq!(
        rules
            .iter()
            .filter(|it| it["id"] == "field_removed")
            .count(),
        1
    );
    let results = run["results"].as_array().unwrap();
    let levels: Vec<&Value> = results.iter().map(|result| &result["level"]).collect();
    assert_eq!(levels, ["error", "error", "warning", "note"]);
    assert!(
        results[3]["message"]["text"]
            .as_str()
            .unwrap()
            .contains(r"\[x\](")
    );
    let location = &results[0]["locations"][0]["physicalLocation"];
    assert_eq!(location["artifactLocation"]["uri"], "base%20line.json");
}

#[test]
fn the_history_grows_and_a_damaged_one_is_left_alone() {
    let folder = tempfile::tempdir().unwrap();
    let [history, html] = ["history.json", "page.html"].map(|name| folder.path().join(name));
    let outputs = Outputs {
        history: Some(history.clone()),
        html: Some(html.clone()),
        ..Outputs::default()
    };
    for _ in 0..3 {
        outputs.write(&[report(Gate::Breaking)]).unwrap();
    }
    let page = std::fs::read_to_string(&html).unwrap();
    assert_eq!(page.matches(r#"<g class="run">"#).count(), 3);
    assert!(!page.contains("<script>alert") && !page.contains('\u{202e}'));

    assert!(matches!(
        outputs.check([html.as_path()]),
        Err(OutputError::Clash(_))
    ));
    for (text, message) in [
        ("{", "not a usable history"),
        (r#"{"version":9}"#, "Upgrade"),
    ] {
        std::fs::write(&history, text).unwrap();
        let error = outputs.write(&[]).unwrap_err().to_string();
        assert!(error.contains(message), "{error}");
        assert_eq!(std::fs::read_to_string(&history).unwrap(), text);
    }
}
