//! Tests a second of a warm `run`, beside the pytest suite of the Python original, and what
//! recording adds.

use anyhow::Result;
use specguard::demo::Demo;
use specguard_tests::{Sandbox, binary};

use crate::harness::{Peer, Report, Target, race, time};
use crate::stores;

const STORES: usize = 50;

pub fn measure(report: &mut Report) -> Result<()> {
    let original = Peer::ORIGINAL.find()?;
    let (sandbox, server) = (Sandbox::new(), stores::serve(STORES));
    stores::generate(&sandbox, "stores", STORES)?;
    time(
        &mut sandbox.program(&original, &["generate", "stores.json", "--out", "python"]),
        &[0],
    )?;
    let run = |program, suite| {
        let mut command = sandbox.program(program, &["run", suite, "--base-url", &server.url]);
        command.args(["--auth-token", Demo::TOKEN]);
        command
    };
    let ours = || time(&mut run(binary(), "stores"), &[0]);
    let recording = || {
        time(
            run(binary(), "stores").env("SPECGUARD_RECORD_DIR", sandbox.path("recordings")),
            &[0],
        )
    };
    // Its tests that invent an id fail, and it should not pay for their tracebacks.
    let theirs = || {
        time(
            run(&original, "python").args(["--", "-q", "--tb=no"]),
            &[0, 1],
        )
    };
    let count = |program, suite| {
        time(
            run(program, suite).args(["--junitxml", "tests.xml"]),
            &[0, 1],
        )?;
        anyhow::Ok(sandbox.read("tests.xml").matches("<testcase ").count() as f64)
    };
    let (our_tests, their_tests) = (count(binary(), "stores")?, count(&original, "python")?);

    let [plain, python] = race(9, [&ours, &theirs])?;
    report.usage(&format!("specguard run, {our_tests} tests"), &plain);
    report.usage(&format!("the original, {their_tests} tests"), &python);
    let (our_rate, their_rate) = (our_tests / plain.seconds, their_tests / python.seconds);
    report.figure("tests a second", our_rate, Target::None);
    report.figure(
        "times as many as the original",
        our_rate / their_rate,
        Target::AtLeast(10.0),
    );
    let cpu_ratio = (our_tests / plain.cpu_seconds) / (their_tests / python.cpu_seconds);
    report.figure("times as many for a second of CPU", cpu_ratio, Target::None);

    let [plain, recorded] = race(11, [&ours, &recording])?;
    report.figure(
        "time with recording, to without",
        recorded.seconds / plain.seconds,
        Target::AtMost(1.1),
    );
    report.figure(
        "CPU with recording, to without",
        recorded.cpu_seconds / plain.cpu_seconds,
        Target::None,
    );
    Ok(())
}
