//! `mcp`, spoken to in JSON-RPC over its standard streams.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdout, Command, Stdio};

use serde_json::{Value, json};
use specguard_tests::{Demo, Sandbox};

struct Client {
    server: Child,
    answers: BufReader<ChildStdout>,
    calls: u32,
}

impl Client {
    fn start(command: &mut Command) -> Self {
        let mut server = command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::null())
            .spawn()
            .unwrap();
        let answers = BufReader::new(server.stdout.take().unwrap());
        let mut client = Self {
            server,
            answers,
            calls: 0,
        };
        let hello = json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}});
        assert_eq!(
            client.ask("initialize", hello)["serverInfo"]["name"],
            "specguard"
        );
        client.send(json!({"jsonrpc": "2.0", "method": "notifications/initialized"}));
        client
    }

    fn send(&mut self, message: Value) {
        writeln!(self.server.stdin.as_ref().unwrap(), "{message}").unwrap();
    }

    /// Fails on any line of standard output that is not the answer.
    fn ask(&mut self, method: &str, params: Value) -> Value {
        self.calls += 1;
        self.send(json!({"jsonrpc": "2.0", "id": self.calls, "method": method, "params": params}));
        let mut line = String::new();
        self.answers.read_line(&mut line).unwrap();
        let answer: Value = serde_json::from_str(&line).expect(&line);
        assert!(
            answer["id"] == self.calls && !line.contains(Demo::TOKEN),
            "{line}"
        );
        answer.get("result").unwrap_or(&answer).clone()
    }

    #[track_caller]
    fn call(&mut self, tool: &str, arguments: Value) -> Value {
        let answer = self.ask("tools/call", json!({"name": tool, "arguments": arguments}));
        assert_eq!(answer["isError"], false, "{answer}");
        answer["structuredContent"].clone()
    }

    #[track_caller]
    fn is_refused(&mut self, tool: &str, arguments: Value, reason: &str) {
        let answer = self.ask("tools/call", json!({"name": tool, "arguments": arguments}));
        let is_error = answer["isError"] == true || answer["error"].is_object();
        assert!(is_error && answer.to_string().contains(reason), "{answer}");
    }
}

impl Drop for Client {
    /// Waiting closes standard input, which must end the server.
    fn drop(&mut self) {
        assert!(self.server.wait().unwrap().success() || std::thread::panicking());
    }
}

#[test]
fn an_agent_updates_runs_and_guards_a_suite() {
    let sandbox = Sandbox::new();
    let suite = sandbox.generate_petstore();
    let (demo, renamed) = (Demo::start(&[]), Demo::start(&["--rename", "tag:label"]));
    sandbox
        .run_against(&demo, &["baseline", "--suite", &suite])
        .exits(0);
    let mut client = Client::start(&mut sandbox.command(&["mcp", "--auth-token", Demo::TOKEN]));

    let tools = client.ask("tools/list", json!({}));
    let names = tools["tools"]
        .as_array()
        .unwrap()
        .iter()
        .map(|tool| tool["name"].clone());
    assert_eq!(
        Vec::from_iter(names),
        ["diff", "generate", "guard", "read_report", "run"]
    );
    assert_eq!(
        client.call("generate", json!({"suite": suite}))["changed_files"],
        0
    );
    client.call(
        "generate",
        json!({"suite": "second", "descriptions": ["petstore.yaml"]}),
    );
    assert!(sandbox.path("second/pets.rs").exists());

    let run = client.call(
        "run",
        json!({"suite": suite, "base_url": demo.url, "filter": "happy"}),
    );
    assert_eq!(run["result"], "passed", "{run}");
    let guard = client.call(
        "guard",
        json!({"suite": suite, "base_url": renamed.url, "fail_on": "info"}),
    );
    assert_eq!(guard["result"], "failed");
    assert!(guard["findings"].to_string().contains("label"), "{guard}");

    sandbox.write(
        "new.yaml",
        sandbox
            .read("petstore.yaml")
            .replace("maximum: 100", "maximum: 50"),
    );
    let diff = client.call("diff", json!({"old": "petstore.yaml", "new": "new.yaml"}));
    assert_eq!(
        (&diff["result"], &diff["summary"]["breaking"]),
        (&json!("failed"), &json!(1))
    );
    sandbox
        .run(&["diff", "petstore.yaml", "new.yaml", "--report", "diff.json"])
        .exits(1);
    assert_eq!(
        client.call("read_report", json!({"path": "diff.json"})),
        diff
    );
}

#[test]
fn an_agent_gets_no_more_than_the_server_was_started_with() {
    let sandbox = Sandbox::new();
    sandbox.write("project/secrets.json", r#"{"summary": {"key": "hush"}}"#);
    sandbox.write("outside.json", r#"{"summary": {}, "findings": []}"#);
    let start =
        |flags: &[&str]| Client::start(sandbox.command(flags).current_dir(sandbox.path("project")));
    let mut client = start(&["mcp"]);
    client.is_refused(
        "read_report",
        json!({"path": "secrets.json"}),
        "no JSON report",
    );
    for path in [
        json!("../outside.json"),
        json!("new/../../outside.json"),
        json!(sandbox.path("outside.json")),
    ] {
        client.is_refused("read_report", json!({"path": path}), "outside the folder");
        client.is_refused("generate", json!({"suite": path}), "outside the folder");
    }
    // The project has no suite, so no request could go out even if a guard gave way.
    client.is_refused(
        "run",
        json!({"base_url": "http://api.invalid"}),
        "named at the start",
    );
    client.is_refused("run", json!({"filter": "--include-ignored"}), "no flag");
    client.is_refused("run", json!({"allow": ["DELETE /pets"]}), "unknown field");

    let (own, other) = (Demo::start(&[]), Demo::start(&[]));
    let mut client = start(&["mcp", "--base-url", &own.url]);
    client.is_refused(
        "guard",
        json!({"base_url": other.url}),
        "leave base_url out",
    );
}
