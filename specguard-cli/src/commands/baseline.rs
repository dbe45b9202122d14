//! `specguard baseline`

use anyhow::ensure;

use super::Verdict;
use super::subject::{Subject, side_by_side};
use crate::console::{self, count, plain};
use crate::drift::{self, Recorded};
use crate::report::{Coverage, terminal};

/// Run the tests, and record the shape of what the API answers
#[derive(Debug, clap::Args)]
#[command(
    after_help = "Examples:\n  specguard baseline --suite tests/api --base-url http://localhost:8080\n  specguard baseline --base-url http://localhost:8080 -- pytest"
)]
pub struct Args {
    /// Record over an existing baseline. Entries that still fit keep their bytes
    #[arg(long)]
    force: bool,
    /// Run the tests this many times, to thicken thin evidence
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = clap::value_parser!(u64).range(1..=1000), conflicts_with = "shapes")]
    runs: u64,
    #[command(flatten)]
    subject: Subject,
}

impl Args {
    pub fn execute(self) -> anyhow::Result<Verdict> {
        let members = self.subject.members()?;
        let results = side_by_side(&members, |job| drift::record(job, self.runs, self.force));
        let mut broken = Vec::new();
        for (member, result) in members.iter().zip(results) {
            match (result, &member.job.service) {
                (Ok(recorded), _) => describe(&recorded, self.runs),
                (Err(error), None) => return Err(error.into()),
                (Err(error), Some(service)) => {
                    console::error(format_args!("{service}: {error}"));
                    broken.push(service.as_str());
                }
            }
        }
        ensure!(
            broken.is_empty(),
            "no baseline was recorded for {}",
            broken.join(", ")
        );
        Ok(Verdict::Passed)
    }
}

fn describe(Recorded { report, changed }: &Recorded, runs: u64) {
    let operations = format!(
        "{} of {}",
        report.compared(),
        count(report.operations.len(), "operation")
    );
    let outcome = match changed {
        0 => "it is unchanged".to_owned(),
        _ => format!("{changed} written"),
    };
    console::print(format_args!(
        "{}Recorded {operations} in {}; {outcome}.",
        terminal::shortfalls(report),
        plain(&report.file)
    ));
    if runs == 1 && report.endpoints(Coverage::Thin).next().is_some() {
        console::note("To thicken thin evidence, record again with --force --runs 5.");
    }
}
