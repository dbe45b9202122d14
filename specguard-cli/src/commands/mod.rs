//! The command line: one file a command, holding its arguments and wiring.

mod accept;
mod auto;
mod baseline;
mod compare;
mod completions;
mod demo;
mod diff;
mod explain;
mod generate;
mod guard;
mod import;
mod mcp;
mod recordings;
mod results;
mod run;
mod schema;
mod subject;
pub mod target;
mod tour;
mod update;
mod validate;

use std::process::ExitCode;

use clap::{Parser, Subcommand};

use crate::{console, interrupt};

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
#[command(
    after_help = "Example:\n  specguard tour\n  specguard generate openapi.yaml --out tests/api"
)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    /// Print only results, warnings and errors
    #[arg(long, short, global = true, help_heading = "Output")]
    quiet: bool,
}

#[derive(Debug, Subcommand)]
enum Command {
    Tour(tour::Args),
    Demo(demo::Args),
    Generate(Box<generate::Args>),
    Update(Box<update::Args>),
    Run(Box<run::Args>),
    Baseline(Box<baseline::Args>),
    Guard(Box<guard::Args>),
    Accept(accept::Args),
    Validate(Box<validate::Args>),
    Compare(Box<compare::Args>),
    Import(Box<import::Args>),
    Diff(Box<diff::Args>),
    Explain(explain::Args),
    Schema(schema::Args),
    Auto(Box<auto::Args>),
    Mcp(Box<mcp::Args>),
    Completions(completions::Args),
}

impl Command {
    fn execute(self) -> anyhow::Result<Verdict> {
        match self {
            Self::Tour(args) => args.execute(),
            Self::Demo(args) => args.execute(),
            Self::Generate(args) => args.execute(),
            Self::Update(args) => args.execute(),
            Self::Schema(args) => args.execute(),
            Self::Run(args) => args.execute(),
            Self::Baseline(args) => args.execute(),
            Self::Guard(args) => args.execute(),
            Self::Accept(args) => args.execute(),
            Self::Validate(args) => args.execute(),
            Self::Compare(args) => args.execute(),
            Self::Import(args) => args.execute(),
            Self::Mcp(args) => args.execute(),
            Self::Diff(args) => args.execute(),
            Self::Explain(args) => args.execute(),
            Self::Auto(args) => args.execute(),
            Self::Completions(args) => args.execute(),
        }
    }
}

/// Runs the command that the process was started with.
pub fn main() -> ExitCode {
    let cli = Cli::parse();
    console::set_quiet(cli.quiet);
    let outcome = interrupt::listen()
        .map_err(anyhow::Error::from)
        .and_then(|()| cli.command.execute());
    match outcome {
        _ if interrupt::is_requested() => ExitCode::from(interrupt::EXIT_CODE),
        Ok(Verdict::Passed) => ExitCode::SUCCESS,
        Ok(Verdict::Failed) => ExitCode::from(1),
        Err(error) => {
            console::error(format_args!("{error:#}"));
            ExitCode::from(2)
        }
    }
}
