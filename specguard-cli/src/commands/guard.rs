//! `specguard guard`

use std::path::{Path, PathBuf};

use anyhow::{bail, ensure};

use super::Verdict;
use super::subject::{Subject, side_by_side};
use crate::console::{self, plain};
use crate::drift::fleet::Member;
use crate::drift::{self, DriftError, Job};
use crate::files::write_atomically;
use crate::report::{Gate, Outputs, Report, stored, terminal};

/// Run the tests, and fail if the API has drifted from its baseline
#[derive(Debug, clap::Args)]
#[command(
    after_help = "Examples:\n  specguard guard --suite tests/api --base-url http://localhost:8080 --fail-on warning\n  specguard guard --base-url http://localhost:8080 --html drift.html -- pytest\n  specguard guard --config specguard.yaml --report-dir reports"
)]
pub struct Args {
    /// The lowest severity that gives exit code 1 [default: breaking]
    #[arg(long, value_enum, value_name = "SEVERITY")]
    fail_on: Option<Gate>,
    /// Compare nothing, and write what this shard saw for a later --shapes
    #[arg(long, value_name = "FILE", conflicts_with_all = ["config", "service", "Outputs", "report_dir"])]
    write_shapes: Option<PathBuf>,
    #[command(flatten)]
    subject: Subject,
    #[command(flatten)]
    outputs: Outputs,
    /// Write each service's JSON report to DIR/NAME.json
    #[arg(long, value_name = "DIR")]
    report_dir: Option<PathBuf>,
}

impl Args {
    pub fn execute(self) -> anyhow::Result<Verdict> {
        let mut members = self.subject.members()?;
        for Member { job, report } in &mut members {
            job.fail_on = self.fail_on.unwrap_or(job.fail_on);
            if let Some(folder) = &self.report_dir {
                *report = Some(folder.join(format!(
                    "{}.json",
                    job.service.as_deref().unwrap_or("report")
                )));
            }
        }
        let inputs = inputs(&members);
        let inputs = || inputs.iter().map(PathBuf::as_path);
        if let Some(path) = self.write_shapes {
            ensure!(
                members[0].job.service.is_none(),
                "--write-shapes takes one service; name its --suite or its command"
            );
            json_only(Some(&path)).check(inputs())?;
            return write_shapes(&members[0].job, &path);
        }
        self.outputs
            .check(inputs().chain(members.iter().filter_map(|member| member.report.as_deref())))?;
        members
            .iter()
            .try_for_each(|member| json_only(member.report.as_deref()).check(inputs()))?;

        let results = side_by_side(&members, drift::guard);
        let reports = members
            .iter()
            .zip(results)
            .map(|(member, result)| result.or_else(|error| as_report(&member.job, error)));
        let reports = reports.collect::<Result<Vec<_>, _>>()?;
        for (member, report) in members.iter().zip(&reports) {
            console::print(terminal::render(report).trim_end());
            json_only(member.report.as_deref()).write(std::slice::from_ref(report))?;
            suggest_accept(report);
        }
        self.outputs.write(&reports)?;
        verdict(&reports)
    }
}

/// The files that no report may replace.
fn inputs(members: &[Member]) -> Vec<PathBuf> {
    let of_job = |job: &Job| {
        let baseline = job.baseline_path();
        let descriptions = job.descriptions.iter().map(PathBuf::from);
        [drift::pending_path(&baseline), baseline]
            .into_iter()
            .chain(descriptions)
            .chain(job.shapes.clone())
            .collect::<Vec<_>>()
    };
    members
        .iter()
        .flat_map(|member| of_job(&member.job))
        .collect()
}

fn json_only(path: Option<&Path>) -> Outputs {
    Outputs {
        report: path.map(Path::to_owned),
        ..Outputs::default()
    }
}

fn write_shapes(job: &Job, path: &Path) -> anyhow::Result<Verdict> {
    let capture = job.capture()?;
    write_atomically(path, stored::to_compact_text(&capture))?;
    let report = Report {
        failed_tests: capture.failed_tests,
        fail_on: job.fail_on,
        ..Report::default()
    };
    console::print(format_args!(
        "{}Wrote this shard's shapes to {}.",
        terminal::shortfalls(&report),
        path.display()
    ));
    verdict(&[report])
}

/// In a fleet, one broken service must not hide the others.
fn as_report(job: &Job, error: DriftError) -> Result<Report, DriftError> {
    if job.service.is_none() || crate::interrupt::is_requested() {
        return Err(error);
    }
    Ok(Report {
        service: job.service.clone(),
        error: Some(error.to_string()),
        ..Report::new(
            job.baseline_path().display().to_string(),
            Vec::new(),
            job.fail_on,
        )
    })
}

fn suggest_accept(report: &Report) {
    if !report.findings.is_empty() {
        let baseline = shlex::try_quote(&report.file).unwrap_or_default();
        console::note(format_args!(
            "If a change is meant, take it in: specguard accept --baseline {}",
            plain(&baseline)
        ));
    }
}

fn verdict(reports: &[Report]) -> anyhow::Result<Verdict> {
    let services = |is_wanted: fn(&Report) -> bool| {
        let wanted = reports.iter().filter(|report| is_wanted(report));
        wanted
            .filter_map(|report| report.service.as_deref())
            .collect::<Vec<_>>()
            .join(", ")
    };
    let (breached, broken) = (
        services(Report::breached),
        services(|report| report.error.is_some()),
    );
    if !breached.is_empty() {
        let also = if broken.is_empty() {
            String::new()
        } else {
            format!("; there is no verdict for {broken}")
        };
        console::error(format_args!("the gate is breached by {breached}{also}"));
    }
    if reports.iter().any(Report::breached) {
        return Ok(Verdict::Failed);
    }
    match reports.iter().any(|report| report.error.is_some()) {
        true if broken.is_empty() => bail!("there is no verdict, for the reason above"),
        true => bail!("there is no verdict for {broken}"),
        false => Ok(Verdict::Passed),
    }
}
