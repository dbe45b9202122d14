//! Finding peers, timing commands and printing figures.

use std::io::{Read, Seek};
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::time::Instant;

use anyhow::{Result, ensure};
use wait4::Wait4;

/// Something outside this repository that a benchmark needs.
#[derive(Clone, Copy, Debug)]
pub struct Peer {
    variable: &'static str,
    what: &'static str,
}

impl Peer {
    pub const SCHEMATHESIS: Self = Self::new("BENCH_SCHEMATHESIS", "the `schemathesis` program");
    pub const ORIGINAL: Self = Self::new(
        "BENCH_ORIGINAL",
        "the `specguard` program of the Python package specguard-cli, installed with pytest",
    );
    pub const FAULT_LAB: Self = Self::new("BENCH_FAULT_LAB", "the folder of the fault lab");

    /// A peer whose path is in `variable`.
    pub const fn new(variable: &'static str, what: &'static str) -> Self {
        Self { variable, what }
    }

    /// Its path. Pass the error on with `?` to skip the benchmark.
    pub fn find(self) -> Result<PathBuf, Absent> {
        // Cargo starts a benchmark in its package, and people give paths from the root.
        let path =
            std::env::var_os(self.variable).map(|path| specguard_tests::repository().join(path));
        path.filter(|path| path.exists()).ok_or(Absent(self))
    }
}

#[derive(Debug)]
pub struct Absent(Peer);

impl std::fmt::Display for Absent {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "set {} to {}", self.0.variable, self.0.what)
    }
}

impl std::error::Error for Absent {}

/// What one command cost, with its children.
#[derive(Clone, Debug)]
pub struct Usage {
    pub seconds: f64,
    pub cpu_seconds: f64,
    /// Of the largest process. It is never below what this program held when it started that one.
    pub peak_megabytes: f64,
    /// Both output streams.
    pub output: String,
}

/// Runs `command`, which must exit with one of `codes`.
pub fn time(command: &mut Command, codes: &[i32]) -> Result<Usage> {
    let mut log = tempfile::tempfile()?;
    command
        .stdin(Stdio::null())
        .stdout(log.try_clone()?)
        .stderr(log.try_clone()?);
    let start = Instant::now();
    let ended = command.spawn()?.wait4()?;
    let seconds = start.elapsed().as_secs_f64();
    let mut output = Vec::new();
    log.rewind()?;
    log.read_to_end(&mut output)?;
    let output = String::from_utf8_lossy(&output).into_owned();
    let is_expected = ended
        .status
        .code()
        .is_some_and(|code| codes.contains(&code));
    ensure!(
        is_expected,
        "{:?} ended with {}\n{output}",
        command.get_program(),
        ended.status
    );
    Ok(Usage {
        seconds,
        cpu_seconds: (ended.rusage.utime + ended.rusage.stime).as_secs_f64(),
        peak_megabytes: ended.rusage.maxrss as f64 / 1e6,
        output,
    })
}

/// The medians of each contender over `rounds`. They take turns, so that a busy spell of the
/// machine hits all alike.
pub fn race<const N: usize>(
    rounds: usize,
    contenders: [&dyn Fn() -> Result<Usage>; N],
) -> Result<[Usage; N]> {
    let mut runs = [const { Vec::new() }; N];
    for _ in 0..rounds {
        for (runs, contender) in runs.iter_mut().zip(contenders) {
            runs.push(contender()?);
        }
    }
    Ok(runs.map(|runs| {
        let median = |figure: fn(&Usage) -> f64| {
            let mut figures = Vec::from_iter(runs.iter().map(figure));
            figures.sort_by(f64::total_cmp);
            figures[rounds / 2]
        };
        Usage {
            seconds: median(|usage| usage.seconds),
            cpu_seconds: median(|usage| usage.cpu_seconds),
            peak_megabytes: median(|usage| usage.peak_megabytes),
            output: runs[0].output.clone(),
        }
    }))
}

#[derive(Clone, Copy, Debug)]
pub enum Target {
    AtLeast(f64),
    AtMost(f64),
    None,
}

/// Prints figures as they come.
#[derive(Debug, Default)]
pub struct Report {
    has_missed: bool,
}

impl Report {
    pub fn usage(&self, label: &str, usage: &Usage) {
        println!(
            "  {label:<52} {:>8.3} s {:>8.3} s CPU {:>6.0} MB",
            usage.seconds, usage.cpu_seconds, usage.peak_megabytes
        );
    }

    /// A ratio, or any other number.
    pub fn figure(&mut self, label: &str, figure: f64, target: Target) {
        let (is_met, words) = match target {
            Target::AtLeast(bound) => (figure >= bound, format!("at least {bound}")),
            Target::AtMost(bound) => (figure <= bound, format!("at most {bound}")),
            Target::None => return println!("  {label:<52} {figure:>8.3}"),
        };
        let verdict = if is_met { "met" } else { "MISSED" };
        println!("  {label:<52} {figure:>8.3}   {verdict}: {words}");
        self.has_missed |= !is_met;
    }

    pub fn has_missed(&self) -> bool {
        self.has_missed
    }
}
