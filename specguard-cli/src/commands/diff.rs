//! `specguard diff`

use std::path::Path;

use super::Verdict;
use crate::console;
use crate::diff::{self, Snapshot};
use crate::report::{Gate, Outputs, Report, terminal};
use crate::spec::{self, LoadOptions, Source};

/// List what changed between two descriptions, and whether it breaks clients
#[derive(Debug, clap::Args)]
#[command(
    after_help = "Example:\n  git show main:openapi.yaml > old.yaml\n  specguard diff old.yaml openapi.yaml --markdown changes.md"
)]
pub struct Args {
    /// The earlier description: a file, a folder of ICD files or a URL
    #[arg(value_name = "OLD_SPEC")]
    old: String,
    /// The later one
    #[arg(value_name = "NEW_SPEC")]
    new: String,
    /// The lowest severity that gives exit code 1
    #[arg(long, value_enum, default_value_t, value_name = "SEVERITY")]
    fail_on: Gate,
    #[command(flatten)]
    outputs: Outputs,
    #[command(flatten)]
    load: LoadOptions,
}

impl Args {
    pub fn execute(self) -> anyhow::Result<Verdict> {
        self.outputs.check([&self.old, &self.new].map(Path::new))?;
        let read = |source| spec::load(std::slice::from_ref(source), &self.load);
        let (old, new) = rayon::join(|| read(&self.old), || read(&self.new));
        let (old, new) = (old?, new?);
        for warning in old.warnings.iter().chain(&new.warnings) {
            console::warn(warning);
        }
        let findings = diff::compare(&Snapshot::of(&old), &Snapshot::of(&new));
        let report = Report::new(Source::parse(&self.new).shown(), findings, self.fail_on);
        console::print(terminal::render(&report).trim_end());
        self.outputs.write(std::slice::from_ref(&report))?;
        Ok(if report.breached() {
            Verdict::Failed
        } else {
            Verdict::Passed
        })
    }
}
