//! The flags that say how a command shows the results of a run.

use std::path::PathBuf;

use serde::Serialize;

use crate::report::junit;
use crate::run::RunReport;
use crate::suite::SuiteDir;
use crate::{console, files};

#[derive(Debug, clap::Args)]
pub struct Results {
    /// Write the results as JUnit XML
    #[arg(long, value_name = "FILE")]
    junitxml: Option<PathBuf>,
    /// Print the results as JSON
    #[arg(long)]
    pub json: bool,
    /// Show every message and every test's name
    #[arg(long, short)]
    verbose: bool,
}

impl Results {
    /// Prints `outcome`, as JSON or by `text`, which is told whether to be verbose.
    pub fn print<T: Serialize>(
        &self,
        outcome: &T,
        text: fn(&T, bool) -> String,
    ) -> anyhow::Result<()> {
        console::print(match self.json {
            true => serde_json::to_string_pretty(outcome)?,
            false => text(outcome, self.verbose),
        });
        Ok(())
    }

    pub fn write_junit(&self, suite: &SuiteDir, report: &RunReport) -> anyhow::Result<()> {
        if let Some(path) = &self.junitxml {
            let name = suite.cargo_target()?.name;
            files::write_atomically(path, junit::render(&name, &[report.junit(&name)]))?;
        }
        Ok(())
    }
}
