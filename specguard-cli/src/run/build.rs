//! Has cargo build a suite's test binary.

use std::fs::{self, File};
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::time::SystemTime;

use serde::Deserialize;
use specguard_runtime::events::STOP_WITH_STDIN_VARIABLE;

use super::child::{self, Stream};
use super::{RunError, RunOptions};
use crate::console::Progress;
use crate::files::FileError;
use crate::suite::CargoTarget;

const MAX_ERROR_LINES: usize = 80;

/// A compiled suite. It is started directly, so that stopping it leaves no process behind.
#[derive(Debug)]
pub struct TestBinary {
    path: PathBuf,
    package: PathBuf,
}

/// The part of cargo's `compiler-artifact` message that matters here.
#[derive(Debug, Deserialize)]
struct Artifact {
    executable: PathBuf,
    fresh: bool,
    profile: Profile,
}

#[derive(Debug, Deserialize)]
struct Profile {
    test: bool,
}

impl TestBinary {
    pub fn build(target: CargoTarget, options: &RunOptions) -> Result<Self, RunError> {
        let mut artifact = compile(&target, options)?;
        // In a shared target folder, cargo takes suites of one name for the same and goes by
        // their age alone. A note beside the binary says whose it is.
        let note = artifact.executable.with_extension("suite");
        let owner = target.package.to_string_lossy();
        let noted = fs::read_to_string(&note).ok();
        if noted.as_deref() != Some(&owner) {
            if artifact.fresh && noted.is_some() {
                let touched = File::options()
                    .append(true)
                    .open(&target.main)
                    .and_then(|file| file.set_modified(SystemTime::now()));
                touched.map_err(FileError::writing(&target.main))?;
                artifact = compile(&target, options)?;
            }
            fs::write(&note, owner.as_bytes()).map_err(FileError::writing(&note))?;
        }
        Ok(Self {
            path: artifact.executable,
            package: target.package,
        })
    }

    /// The binary, set up as `cargo test` would start it.
    pub fn command(&self, options: &RunOptions) -> Command {
        let mut command = Command::new(&self.path);
        command
            .current_dir(&self.package)
            .env("CARGO_MANIFEST_DIR", &self.package);
        command
            .stdin(Stdio::piped())
            .env(STOP_WITH_STDIN_VARIABLE, "1");
        options.apply(&mut command);
        command
    }
}

fn compile(target: &CargoTarget, options: &RunOptions) -> Result<Artifact, RunError> {
    let mut cargo = Command::new(std::env::var_os("CARGO").unwrap_or("cargo".into()));
    cargo.current_dir(&target.package).stdin(Stdio::null());
    cargo.args([
        "test",
        "--no-run",
        "--color=never",
        "--message-format=json-render-diagnostics",
    ]);
    cargo.arg(format!("--test={}", target.name));
    options.apply(&mut cargo);
    // Under `cargo run` these describe SpecGuard, and build scripts that watch them would run again.
    for name in options.variables().into_keys() {
        if name.starts_with("CARGO_PKG_") || name.starts_with("CARGO_MANIFEST_") {
            cargo.env_remove(name);
        }
    }
    let progress = Progress::start("Compiling crates");
    let (mut artifact, mut messages, mut has_announced) = (None, Vec::new(), false);
    let status = child::stream(&mut cargo, None, |stream, line| {
        match (stream, line.split_whitespace().next()) {
            (Stream::Out, _) => {
                let built = serde_json::from_str::<Artifact>(line).ok();
                artifact = built.filter(|built| built.profile.test).or(artifact.take());
            }
            (Stream::Err, Some("Compiling" | "Downloaded")) => {
                if !std::mem::replace(&mut has_announced, true) {
                    progress.note("Compiling the suite");
                }
                progress.advance();
            }
            (Stream::Err, Some("Blocking")) if line.ends_with("directory") => {
                progress.note(line.trim())
            }
            (Stream::Err, _) => messages.push(line.to_owned()),
        }
    })?;
    artifact.filter(|_| status.success()).ok_or_else(|| {
        let first_error = messages
            .iter()
            .position(|line| line.starts_with("error"))
            .unwrap_or(0);
        let shown: Vec<_> = messages
            .drain(first_error..)
            .take(MAX_ERROR_LINES)
            .collect();
        RunError::Build(shown.join("\n"))
    })
}
