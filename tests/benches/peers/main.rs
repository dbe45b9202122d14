//! SpecGuard beside its peers, measured in one run.
//!
//! ```text
//! cargo bench -p specguard-tests                  # all
//! cargo bench -p specguard-tests -- run compile   # those with these names
//! cargo bench -p specguard-tests -- --list
//! ```
//!
//! Variables say where the peers are: see [`harness::Peer`]. A benchmark whose peer is absent is
//! skipped. The exit code is 1 if a benchmark broke or missed a target.

mod compile;
mod generate;
mod growth;
mod guard;
mod harness;
mod inference;
mod parity;
mod run;
mod stores;
mod update;

use std::process::ExitCode;

use harness::{Absent, Report};

type Benchmark = fn(&mut Report) -> anyhow::Result<()>;

const BENCHMARKS: &[(&str, Benchmark)] = &[
    ("compile", compile::measure),
    ("generate", generate::measure),
    ("growth", growth::measure),
    ("guard", guard::measure),
    ("inference", inference::measure),
    ("parity", parity::measure),
    ("run", run::measure),
    ("update", update::measure),
];

fn main() -> ExitCode {
    let (flags, wanted): (Vec<_>, Vec<_>) = std::env::args()
        .skip(1)
        .partition(|word| word.starts_with('-'));
    let names = Vec::from_iter(BENCHMARKS.iter().map(|(name, _)| *name));
    // `cargo test --all-targets` starts this program too, without `--bench`.
    if !flags.contains(&"--bench".to_owned()) {
        return ExitCode::SUCCESS;
    }
    if flags.contains(&"--list".to_owned()) {
        println!("{}", names.join("\n"));
        return ExitCode::SUCCESS;
    }
    if let Some(stray) = wanted.iter().find(|name| !names.contains(&name.as_str())) {
        eprintln!(
            "there is no benchmark `{stray}`; choose from {}",
            names.join(", ")
        );
        return ExitCode::from(2);
    }
    let mut report = Report::default();
    let mut is_broken = false;
    for (name, benchmark) in BENCHMARKS {
        if wanted.is_empty() || wanted.iter().any(|other| other == name) {
            println!("\n{name}");
            match benchmark(&mut report) {
                Ok(()) => {}
                Err(error) if error.is::<Absent>() => println!("  skipped: {error}"),
                Err(error) => {
                    println!("  broke: {error:#}");
                    is_broken = true;
                }
            }
        }
    }
    ExitCode::from(u8::from(is_broken || report.has_missed()))
}
