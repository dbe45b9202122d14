//! `specguard mcp`

use super::Verdict;
use super::target::Target;
use crate::mcp::{self, Bounds};

/// Serve generate, run, guard, diff and read_report to a coding agent, over MCP on stdio
#[derive(Debug, clap::Args)]
#[command(
    after_help = "Tools reach only this folder, and get only the opt-ins given here.

Example:\n  specguard mcp --base-url http://localhost:8080"
)]
pub struct Args {
    #[command(flatten)]
    target: Target,
}

impl Args {
    pub fn execute(self) -> anyhow::Result<Verdict> {
        mcp::serve(Bounds::new(self.target.run_options()?)?)?;
        Ok(Verdict::Passed)
    }
}
