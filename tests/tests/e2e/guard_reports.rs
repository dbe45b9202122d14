//! The reports of `guard`, with an API whose text is hostile. The page is tried in Chromium.

use std::process::Command;

use serde_json::{Value, json};
use specguard_tests::{Outcome, Sandbox, ScriptedApi};

const HOSTILE: &str = "<img src=x onerror=window.hacked=true>\u{1b}[2J";

/// Uses the filters as a person would, and leaves what was visible at each step in the title.
const VISITOR: &str = r#"<script>addEventListener("load", () => {
  const visible = (selector) => [...document.querySelectorAll(selector)].filter((it) => it.checkVisibility());
  const kinds = () => visible("[data-severity]").map((row) => row.cells[1].innerText);
  const seen = { all: kinds(), runs: visible("svg .run").length, images: document.images.length, hacked: !!window.hacked };
  seen.isText = document.body.innerText.includes("onerror=window");
  seen.coverage = visible(".legend > span").map((it) => it.innerText.slice(2));
  seen.overflows = document.documentElement.scrollWidth > innerWidth;
  document.querySelector("[name=breaking]").click();
  seen.unticked = kinds();
  const search = document.querySelector("[name=text]");
  search.value = "AGE pets";
  search.dispatchEvent(new Event("input", { bubbles: true }));
  seen.searched = [kinds(), document.querySelector("output").value];
  document.title = JSON.stringify(seen);
})</script>"#;

#[test]
fn every_report_keeps_an_apis_text_as_text_and_the_page_works() {
    let sandbox = Sandbox::new();
    let api = ScriptedApi::start([
        ("/pets", json!({ "id": 1, "age": 3 })),
        ("/health", json!({})),
    ]);
    let run = |line: &str, paths: &str| {
        let script = format!(r#"curl -s "$SPECGUARD_BASE_URL/{{{paths}}}" >/dev/null"#);
        let words: Vec<&str> = line
            .split(' ')
            .chain(["--base-url", &api.url, "--", "sh", "-c", &script])
            .collect();
        sandbox.run(&words)
    };
    run("baseline", "pets,health").exits(0);
    run("guard --history history.json", "pets").exits(0);
    api.set("/pets", json!({ "id": "1", HOSTILE: 3 }));
    let all = "guard --history history.json --html r.html --report r.json --junitxml r.xml --markdown r.md --sarif r.sarif";
    run(all, "pets")
        .exits(1)
        .says("onerror")
        .never_says("\u{1b}");
    for file in ["r.html", "r.json", "r.xml", "r.md", "r.sarif"] {
        let text = sandbox.read(file);
        assert!(
            text.contains("onerror") && !text.contains('\u{1b}'),
            "{file}: {text}"
        );
    }
    assert_eq!(
        sandbox.read_json("r.json")["summary"],
        json!({ "breaking": 1, "warning": 1, "info": 1 })
    );
    assert_eq!(sandbox.read("r.xml").matches("<failure ").count(), 1);

    let Some(browser) = browser() else {
        return eprintln!("no Chromium on the PATH, so the page was not tried in a browser");
    };
    sandbox.edit("r.html", "</body>", VISITOR);
    let flags = [
        "--headless",
        "--no-sandbox",
        "--user-data-dir=profile",
        "--host-resolver-rules=MAP * ~NOTFOUND",
        "--window-size=500,800",
        "--dump-dom",
    ];
    let page = Outcome::of(sandbox.program(browser, &flags).arg(sandbox.path("r.html")))
        .exits(0)
        .stdout;
    let title = page
        .split_once("<title>")
        .and_then(|(_, rest)| rest.split_once("</title>"))
        .unwrap()
        .0;
    let expected = json!({
        "all": ["type_changed", "field_removed", "field_added"],
        "unticked": ["field_removed", "field_added"],
        "searched": [["field_removed"], "1 of 3 findings"],
        "coverage": ["Not exercised: 1", "Thin evidence: 1"],
        "runs": 2, "images": 0, "hacked": false, "isText": true, "overflows": false,
    });
    assert_eq!(serde_json::from_str::<Value>(title).unwrap(), expected);
}

fn browser() -> Option<&'static str> {
    let starts = |name: &&str| {
        Command::new(name)
            .arg("--version")
            .output()
            .is_ok_and(|output| output.status.success())
    };
    ["google-chrome", "chromium", "chromium-browser"]
        .into_iter()
        .find(starts)
}
