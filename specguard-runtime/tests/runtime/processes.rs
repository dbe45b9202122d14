//! Cases written with the macro. They run here against a server of their own, and again as a child
//! process that the tests below interrupt and kill.

use std::process::{Child, Command, Stdio};
use std::sync::{Mutex, mpsc};

use serde_json::json;
use specguard_runtime::Config;
use specguard_runtime::events::STOP_WITH_STDIN_VARIABLE;
use specguard_runtime::prelude::*;

use crate::support::{Rig, Server, endless, new_org, team};

const PARENT_URL: &str = "RUNTIME_TEST_PARENT_URL";
const HOLDS_A_TEAM: &str = "processes::create_org::lifecycle::holds_a_team";

pub fn configure(config: &mut Config) {
    match std::env::var(PARENT_URL) {
        Ok(url) => _ = config.base_url(url),
        Err(_) => {
            *config = Config::default();
            config.set("SPECGUARD_JOURNAL_DIR", env!("CARGO_TARGET_TMPDIR"));
            Server::start(config);
        }
    }
}

#[endpoint(POST "/orgs")]
mod create_org {
    use super::*;

    fn valid() -> Request {
        request().set("/name", fresh("{unique}"))
    }

    fn full() -> Request {
        new_org()
    }

    /// Attributes may stand on either side of the kind.
    #[locked]
    #[happy]
    fn returns_a_result() -> Result<(), std::num::ParseIntError> {
        let id: u32 = valid().send().expect(201).get("/id").text().parse()?;
        assert!(id > 0);
        Ok(())
    }

    #[validation]
    #[should_panic(expected = "answered 201, expected 422")]
    fn fails_with_its_message() {
        valid().send().expect(422);
    }

    #[lifecycle]
    fn holds_a_team() {
        team();
        call("GET /pause").send().expect(404);
    }
}

fn child(rig: &Rig, arguments: &[&str]) -> Command {
    let mut command = Command::new(std::env::current_exe().unwrap());
    command
        .args(arguments)
        .env_clear()
        .env(PARENT_URL, &rig.url);
    command.env("SPECGUARD_JOURNAL_DIR", rig.path("journal"));
    command
}

/// Starts a child, and waits until it has made an organisation and a team and is stuck.
fn stuck_child(rig: &Rig) -> Child {
    let (sender, paused) = mpsc::channel();
    let sender = Mutex::new(sender);
    rig.server.script(move |seen| {
        (seen.uri == "/pause").then(|| {
            sender.lock().unwrap().send(()).unwrap();
            axum::response::Response::new(endless("wait"))
        })
    });
    let mut command = child(rig, &["--exact", HOLDS_A_TEAM]);
    command
        .env(STOP_WITH_STDIN_VARIABLE, "1")
        .stdin(Stdio::piped());
    let child = command
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .spawn()
        .unwrap();
    paused.recv().unwrap();
    rig.server.script(|_| None);
    assert_eq!(rig.server.paths().len(), 3);
    child
}

/// Runs the suite to its end, and returns what it said beside libtest.
fn next_run(rig: &Rig, url: &str) -> String {
    let output = child(rig, &["create_org::happy"])
        .env(PARENT_URL, url)
        .output()
        .unwrap();
    assert!(
        String::from_utf8_lossy(&output.stdout).contains("1 passed"),
        "{output:?}"
    );
    String::from_utf8(output.stderr).unwrap()
}

fn kill(mut child: Child) {
    child.kill().unwrap();
    child.wait().unwrap();
}

#[test]
fn events_name_a_test_as_libtest_does() {
    let rig = Rig::new();
    let mut command = child(&rig, &["create_org::validation"]);
    assert!(
        command
            .env("SPECGUARD_EVENTS_DIR", rig.path("theirs"))
            .output()
            .unwrap()
            .status
            .success()
    );
    let file = rig
        .path("theirs")
        .read_dir()
        .unwrap()
        .next()
        .unwrap()
        .unwrap();
    let events = std::fs::read_to_string(file.path()).unwrap();
    assert!(
        events.contains(r#""test":"processes::create_org::validation::fails_with_its_message""#)
    );
}

#[test]
#[cfg(unix)]
fn ctrl_c_cleans_up_and_exits_130() {
    let rig = Rig::new();
    let mut child = stuck_child(&rig);
    let _stays_open = child.stdin.take();
    let signal = format!("kill -INT {}", child.id());
    assert!(
        Command::new("sh")
            .args(["-c", &signal])
            .status()
            .unwrap()
            .success()
    );
    assert_eq!(child.wait().unwrap().code(), Some(130));
    rig.server.assert_as_it_was();
    assert_eq!(rig.journals(), 0);
}

#[test]
fn the_end_of_standard_input_stops_it_in_the_same_way() {
    let rig = Rig::new();
    assert_eq!(stuck_child(&rig).wait().unwrap().code(), Some(130));
    rig.server.assert_as_it_was();
}

#[test]
fn the_next_run_against_the_same_url_sweeps_a_dead_run_and_never_a_live_one() {
    let (rig, elsewhere) = (Rig::new(), Rig::new());
    let child = stuck_child(&rig);
    assert_eq!(next_run(&rig, &rig.url), "");
    kill(child);
    assert_eq!(next_run(&rig, &elsewhere.url), "");
    assert_eq!(elsewhere.server.methods(), "POST DELETE");
    assert_eq!(rig.server.paths().len(), 3);
    assert_eq!(
        next_run(&rig, &rig.url)
            .matches("deleted what a killed run had left")
            .count(),
        2
    );
    rig.server.assert_as_it_was();
    assert_eq!(rig.journals(), 0);
}

#[test]
fn a_sweep_stops_at_the_first_read_that_times_out() {
    let rig = Rig::new();
    kill(stuck_child(&rig));
    let before = rig.server.seen().len();
    rig.server.script(|seen| {
        (seen.method == "GET").then(|| axum::response::Response::new(endless("wait")))
    });
    let mut next = child(&rig, &["create_org::happy"]);
    next.env("SPECGUARD_TIMEOUT", "0.5").output().unwrap();
    let later = rig.server.seen().split_off(before);
    assert_eq!(later.iter().filter(|seen| seen.method == "GET").count(), 1);
    assert_eq!(rig.journals(), 1);
}

#[test]
fn a_sweep_spares_a_record_that_has_only_the_same_id() {
    let rig = Rig::new();
    let theirs = "/orgs/theirs/teams/7";
    rig.server
        .put(theirs, json!({"id": 7, "title": "made after a reset"}));
    let address = |method| {
        let parameters = [("org", "theirs"), ("id", "7")]
            .map(|(name, value)| json!({"location": "path", "name": name, "value": value}));
        let operation = format!("{method} /orgs/{{org}}/teams/{{id}}");
        json!({"operation": operation, "parameters": parameters, "url": format!("{}{theirs}", rig.url)})
    };
    let run = json!({"run": {"version": 1, "marker": "deadbeef"}});
    let created =
        json!({"created": {"number": 1, "read": address("GET"), "deletes": [address("DELETE")]}});
    std::fs::create_dir(rig.path("journal")).unwrap();
    std::fs::write(
        rig.path("journal/dead.journal"),
        format!("{run}\n{created}\n{{\"crea"),
    )
    .unwrap();
    assert!(next_run(&rig, &rig.url).contains("does not show that run's marker"));
    assert_eq!(rig.server.paths(), ["/orgs/theirs", theirs]);
    assert_eq!(rig.journals(), 0);
}
