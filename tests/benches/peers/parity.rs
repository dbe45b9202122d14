//! `compare` beside apiparity: whether they report the same, and how fast.

use std::path::Path;

use anyhow::{Result, ensure};
use serde_json::{Value, json};
use specguard_tests::answer_pairs::{AnswerPairs, results};
use specguard_tests::{Loopback, Sandbox, binary};

use crate::harness::{Peer, Report, Target, Usage, race, time};

const APIPARITY: Peer = Peer::new(
    "BENCH_APIPARITY",
    "the `apiparity` program of apiparity-check 0.1.3",
);
const CASES: usize = 2000;

pub fn measure(report: &mut Report) -> Result<()> {
    let apiparity = APIPARITY.find()?;
    agreement(report, &apiparity)?;
    speed(report, &apiparity)
}

fn compare(sandbox: &Sandbox, program: &Path, servers: [&Loopback; 2], code: i32) -> Result<Usage> {
    let mut command = sandbox.program(program, &["compare", "--quiet", "--corpus", "corpus.yaml"]);
    command.args(["--old-url", &servers[0].url, "--new-url", &servers[1].url]);
    time(&mut command, &[code])
}

fn agreement(report: &mut Report, apiparity: &Path) -> Result<()> {
    let (pairs, sandbox) = (AnswerPairs::start(), Sandbox::new());
    sandbox.write("corpus.yaml", &pairs.corpus);
    let results_of = |program| {
        compare(&sandbox, program, [&pairs.old, &pairs.new], 1)?;
        anyhow::Ok(results(&sandbox.read_json("build/apiparity/report.json")))
    };
    let (ours, theirs) = (results_of(binary())?, results_of(apiparity)?);
    let mut same = 0;
    for (id, result) in &ours {
        let expected = pairs.departures.get(id).unwrap_or(result);
        ensure!(
            theirs[id] == *expected,
            "{id}: {:?} from apiparity, {result:?} here",
            theirs[id]
        );
        same += u32::from(theirs[id] == *result);
    }
    report.figure(
        "cases with the same status, categories and pointers",
        same.into(),
        Target::AtLeast(30.0),
    );
    report.figure(
        "cases that differ as documented",
        pairs.departures.len() as f64,
        Target::None,
    );
    Ok(())
}

/// The two servers write the same list in other bytes, so each body has to be parsed.
fn speed(report: &mut Report, apiparity: &Path) -> Result<()> {
    let pet =
        |id| json!({"id": id, "name": format!("pet {id}"), "tags": ["a", "b"], "sold": false});
    let pets: Value = (0..10).map(pet).collect();
    let [old, new] = [format!("{pets}"), format!("{pets:#}")].map(|body| {
        let answer = async move || ([("content-type", "application/json")], body);
        Loopback::serve(axum::Router::new().fallback(answer))
    });
    let sandbox = Sandbox::new();
    let case =
        |id| format!("- id: c{id}\n  method: GET\n  path: /pets\n  query: {{ page: {id} }}\n");
    sandbox.write(
        "corpus.yaml",
        format!(
            "version: 1\ncases:\n{}",
            String::from_iter((0..CASES).map(case))
        ),
    );
    let [ours, theirs] = race(
        5,
        [&|| compare(&sandbox, binary(), [&old, &new], 0), &|| {
            compare(&sandbox, apiparity, [&old, &new], 0)
        }],
    )?;
    report.usage(&format!("specguard compare, {CASES} cases"), &ours);
    report.usage("apiparity compare", &theirs);
    report.figure(
        "times faster",
        theirs.seconds / ours.seconds,
        Target::AtLeast(10.0),
    );
    report.figure(
        "share of its memory",
        ours.peak_megabytes / theirs.peak_megabytes,
        Target::AtMost(0.5),
    );
    Ok(())
}
