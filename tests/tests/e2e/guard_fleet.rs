//! Several services in one `specguard.yaml`.

use serde_json::json;
use specguard_tests::{Outcome, Sandbox, ScriptedApi};

use crate::guard_command::{findings, refusing_port};

const FLEET: &str = r#"
defaults:
  command: [sh, probe.sh]
  fail_on: warning
services:
  orders:
    base_url: $ORDERS_URL
    auth_token: ${ORDERS_TOKEN}
    report: out/orders.json
  search:
    base_url: $SEARCH_URL
    fail_on: never
  users:
    base_url: $USERS_URL
    baseline: users.json
    ignore: [debug]
"#;

/// Each service waits until all three have started, so they must run side by side.
const PROBE: &str = r#"
mktemp "started-$ROUND-XXXXXX" >/dev/null
for _ in $(seq 600); do [ "$(ls started-$ROUND-* | wc -l)" -ge "$TOGETHER" ] && break; sleep 0.05; done
[ "$(ls started-$ROUND-* | wc -l)" -ge "$TOGETHER" ] || exit 1
curl -s -H "Authorization: $SPECGUARD_AUTH_TOKEN" "$SPECGUARD_BASE_URL/it" >/dev/null
"#;

#[test]
fn each_service_has_its_own_credentials_baseline_report_and_gate() {
    let sandbox = Sandbox::new();
    sandbox.write("ci/specguard.yaml", FLEET);
    sandbox.write("ci/probe.sh", PROBE);
    let [orders, search, users] =
        [(); 3].map(|()| ScriptedApi::start([("/it", json!({ "x": 1, "debug": 1 }))]));
    let urls = [
        ("ORDERS_URL", &orders),
        ("SEARCH_URL", &search),
        ("USERS_URL", &users),
    ]
    .map(|(name, api)| (name, api.url.clone()));
    let run = |round: &str, together: &str, line: &str| {
        let words: Vec<&str> = line
            .split(' ')
            .chain(["--config", "ci/specguard.yaml"])
            .collect();
        let tokens = [
            ("ORDERS_TOKEN", "for-orders"),
            ("SPECGUARD_AUTH_TOKEN", "shared"),
            ("SPECGUARD_AUTH_TOKEN_USERS", "for-users"),
        ];
        Outcome::of(
            sandbox
                .command(&words)
                .envs(urls.clone())
                .envs(tokens)
                .envs([("ROUND", round), ("TOGETHER", together)]),
        )
    };
    run("1", "3", "baseline").exits(0);
    for baseline in [
        "ci/baselines/orders.json",
        "ci/baselines/search.json",
        "ci/users.json",
    ] {
        assert!(sandbox.read(baseline).contains("GET /it"));
    }
    assert_eq!(
        [&orders, &search, &users]
            .map(ScriptedApi::credentials)
            .concat(),
        ["for-orders", "shared", "for-users"]
    );

    for api in [&orders, &search, &users] {
        api.set("/it", json!({ "y": 1 }));
    }
    run("2", "3", "guard --junitxml all.xml")
        .exits(1)
        .says("breached by orders, users\n")
        .says("1 ignored");
    assert_eq!(findings(&sandbox.read_json("ci/out/orders.json")).len(), 3);
    assert_eq!(sandbox.read("all.xml").matches("<testsuite ").count(), 3);

    let (_port, dead) = refusing_port();
    sandbox.edit("ci/specguard.yaml", "$ORDERS_URL", &dead);
    run("3", "3", "guard --report-dir reports")
        .exits(1)
        .says("breached by users; there is no verdict for orders");
    let results = ["orders", "search", "users"]
        .map(|name| sandbox.read_json(&format!("reports/{name}.json"))["result"].take());
    assert_eq!(results, ["error", "passed", "failed"]);

    run("4", "1", "accept --all --service users").exits(0);
    run("5", "1", "guard --service users").exits(0);
    run("6", "3", "guard")
        .exits(2)
        .says("no verdict for orders");
}

#[test]
fn a_faulty_file_is_refused_before_anything_runs() {
    let service = "services:\n  orders:\n    command: [touch, ran]\n    base_url: $URL\n";
    let api = ScriptedApi::start([]);
    for (more, flags, message) in [
        ("    fail_onn: info", "", "did you mean `fail_on`?"),
        ("    auth_token: $NOT_SET", "", "NOT_SET is not set"),
        ("    auth_token: hunter2", "", "keep it in a variable"),
        ("    fail_on: always", "", "always"),
        ("  users:\n    base_url: $URL", "", "needs a `suite`"),
        (
            "  users:\n    suite: u\ndefaults:\n  baseline: b.json",
            "",
            "would both write",
        ),
        ("version: 2", "", "upgrade"),
        ("", "--service=order", "did you mean `orders`?"),
    ] {
        let sandbox = Sandbox::new();
        sandbox.write("specguard.yaml", format!("{service}{more}\n"));
        let words: Vec<&str> = ["baseline"]
            .into_iter()
            .chain(flags.split_whitespace())
            .collect();
        Outcome::of(sandbox.command(&words).env("URL", &api.url))
            .exits(2)
            .says(message)
            .never_says("hunter2");
        assert_eq!(sandbox.snapshot(".").len(), 1);
    }
}
