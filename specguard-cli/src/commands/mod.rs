//! The command line: one file a command, holding its arguments and wiring.

use std::process::ExitCode;

use clap::{Parser, Subcommand};

/// What a command that reached a verdict found. Reaching none is an error, and exit code 2.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verdict {
    /// Exit code 0.
    Passed,
    /// Exit code 1: a test failed, a gate was breached or two targets differ.
    Failed,
}

/// Turns an API description into `cargo test` suites, and fails the build when the API drifts.
#[derive(Debug, Parser)]
#[command(name = "specguard", version)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Debug, Subcommand)]
enum Command {}

impl Command {
    fn execute(self) -> anyhow::Result<Verdict> {
        match self {}
    }
}

/// Runs the command that the process was started with.
pub fn main() -> ExitCode {
    match Cli::try_parse().map_or_else(|error| error.exit(), |cli| cli.command.execute()) {
        Ok(Verdict::Passed) => ExitCode::SUCCESS,
        Ok(Verdict::Failed) => ExitCode::from(1),
        Err(error) => {
            anstream::eprintln!("error: {error:#}");
            ExitCode::from(2)
        }
    }
}
