//! `specguard completions`

use clap::CommandFactory;

use super::{Cli, Verdict};
use crate::console;

/// Print a completion script for a shell
#[derive(Debug, clap::Args)]
#[command(after_help = "Example:\n  specguard completions zsh > ~/.zfunc/_specguard")]
pub struct Args {
    /// The shell
    shell: clap_complete::Shell,
}

impl Args {
    pub fn execute(self) -> anyhow::Result<Verdict> {
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut Cli::command(), "specguard", &mut script);
        console::print(String::from_utf8_lossy(&script).trim_end());
        Ok(Verdict::Passed)
    }
}
