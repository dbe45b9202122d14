//! Generating suites for large public descriptions, beside the Python original.

use anyhow::Result;
use specguard_tests::{Sandbox, binary};

use crate::harness::{Peer, Report, Target, race, time};

pub const DESCRIPTIONS: Peer = Peer::new(
    "BENCH_DESCRIPTIONS",
    "a folder with kubernetes.json, twilio-api.yaml, oxide-nexus.json and stripe.yaml",
);

/// Each description, with the rounds to run and how many times faster we mean to be.
const CONTESTS: [(&str, usize, f64); 4] = [
    ("kubernetes.json", 5, 3.0),
    ("twilio-api.yaml", 5, 3.0),
    ("oxide-nexus.json", 5, 3.0),
    ("stripe.yaml", 1, 20.0),
];

/// The original does not finish on every description. Its time is then a lower bound.
const PATIENCE_SECONDS: &str = "60";
/// The exit code of `timeout`.
const STOPPED: i32 = 124;

pub fn measure(report: &mut Report) -> Result<()> {
    let (original, folder) = (Peer::ORIGINAL.find()?, DESCRIPTIONS.find()?);
    for (name, rounds, speed_up) in CONTESTS {
        let generate = |program, codes: &[i32]| {
            let sandbox = Sandbox::new();
            let mut command = sandbox.program("timeout", &[PATIENCE_SECONDS]);
            command.arg(program).arg("generate").arg(folder.join(name));
            time(command.args(["--out", "suite"]), codes)
        };
        let [ours, theirs] = race(
            rounds,
            [&|| generate(binary(), &[0]), &|| {
                generate(&original, &[0, STOPPED])
            }],
        )?;
        report.usage(name, &ours);
        report.usage(
            &format!("the original, for at most {PATIENCE_SECONDS} s"),
            &theirs,
        );
        report.figure(
            "times faster",
            theirs.seconds / ours.seconds,
            Target::AtLeast(speed_up),
        );
        report.figure(
            "times less CPU",
            theirs.cpu_seconds / ours.cpu_seconds,
            Target::None,
        );
        report.figure("peak MB", ours.peak_megabytes, Target::AtMost(500.0));
    }
    Ok(())
}
