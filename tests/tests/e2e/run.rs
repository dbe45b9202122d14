//! `specguard run` and `specguard tour`.

use std::net::TcpListener;

use specguard_tests::{Demo, Sandbox};

#[test]
fn the_tour_ends_with_guard_catching_the_rename() {
    Sandbox::new()
        .run(&["tour"])
        .exits(0)
        .says("field_removed")
        .says("caught the renamed field");
}

#[test]
fn the_pet_store_is_green_unedited_and_red_when_it_is_lax() {
    let sandbox = Sandbox::new();
    let suite = sandbox.generate_petstore();
    let demo = Demo::start(&[]);
    let green = sandbox
        .run_against(&demo, &["run", &suite, "--junitxml", "out/junit.xml"])
        .exits(0);
    green
        .says("0 failed, 0 blocked")
        .says("4 of 4 operations reached")
        .says("0 records left behind");
    assert!(
        sandbox
            .read("out/junit.xml")
            .contains("classname=\"pets::create_pet::happy\"")
    );

    let report = sandbox
        .run_against(
            &demo,
            &["run", &suite, "--json", "--jobs", "1", "--", "boundary"],
        )
        .exits(0)
        .json();
    let names: Vec<_> = report["tests"]
        .as_array()
        .unwrap()
        .iter()
        .map(|test| test["name"].as_str().unwrap())
        .collect();
    assert!(
        !names.is_empty() && names.iter().all(|name| name.contains("::boundary::")),
        "{names:?}"
    );

    let red = sandbox
        .run_against(
            &Demo::start(&["--lax"]),
            &["run", &suite, "--junitxml", "out/junit.xml"],
        )
        .exits(1);
    red.says("pets::create_pet::validation")
        .says("curl")
        .says("$SPECGUARD_AUTH_TOKEN")
        .never_says(Demo::TOKEN);
    assert!(sandbox.read("out/junit.xml").contains("<failure"));
}

#[test]
fn a_run_that_cannot_check_anything_says_what_to_do() {
    let sandbox = Sandbox::new();
    let suite = sandbox.generate_petstore();
    let demo = Demo::start(&[]);
    let closed = format!(
        "http://{}",
        TcpListener::bind("127.0.0.1:0")
            .unwrap()
            .local_addr()
            .unwrap()
    );
    let run = |flags: &[&str]| {
        sandbox
            .run(&[&["run", &suite], flags].concat())
            .exits(2)
            .never_says("panicked")
    };
    sandbox
        .run(&["run", "nowhere"])
        .exits(2)
        .says("specguard generate");
    run(&[]).says("--base-url");
    run(&["--base-url", &closed, "--auth-token", Demo::TOKEN]).says("check that the API is up");
    run(&["--base-url", &demo.url]).says("SPECGUARD_AUTH_TOKEN");
    run(&["--base-url", &demo.url, "--auth-token", "wrong"])
        .says("401")
        .says("0 failed")
        .says("--auth-token");
    run(&["--base-url", &demo.url, "--", "no_such_test"]).says("no test was selected");
    sandbox.edit(&format!("{suite}/pets.rs"), ".send()", ".sent_off()");
    run(&["--base-url", &demo.url])
        .says("does not compile")
        .says("pets.rs:");
}

#[cfg(unix)]
#[test]
fn ctrl_c_stops_the_tests_and_exits_130() {
    use std::io::Read;

    use specguard_tests::Outcome;

    let sandbox = Sandbox::new();
    let suite = sandbox.generate_petstore();
    let silent = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}", silent.local_addr().unwrap());
    let args = [
        "run",
        &suite,
        "--base-url",
        &url,
        "--auth-token",
        Demo::TOKEN,
        "--timeout",
        "600",
    ];
    let mut child = sandbox.command(&args).spawn().unwrap();
    silent.set_nonblocking(true).unwrap();
    let mut request = loop {
        assert!(
            child.try_wait().unwrap().is_none(),
            "the run ended before its first request"
        );
        match silent.accept() {
            Ok((request, _)) => break request,
            Err(_) => std::thread::sleep(std::time::Duration::from_millis(20)),
        }
    };
    Outcome::of(&mut sandbox.program("sh", &["-c", &format!("kill -INT {}", child.id())])).exits(0);
    assert_eq!(child.wait().unwrap().code(), Some(130));
    // The connection closes only when the test binary is gone.
    request.set_nonblocking(false).unwrap();
    request
        .set_read_timeout(Some(std::time::Duration::from_secs(30)))
        .unwrap();
    request.read_to_end(&mut Vec::new()).unwrap();
}
