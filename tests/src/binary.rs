//! Where the binary under test is, and the environment that it starts in.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use crate::Outcome;

/// The root of this repository.
pub fn repository() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
        .parent()
        .expect("the crate is in the repository")
}

/// The `specguard` binary, brought up to date in the profile of the running test or benchmark.
/// `BENCH_BINARY` names another, such as an installed one.
pub fn binary() -> &'static Path {
    static BINARY: LazyLock<PathBuf> = LazyLock::new(|| {
        if let Some(given) = std::env::var_os("BENCH_BINARY") {
            return given.into();
        }
        let mut build = without_inherited_settings(env!("CARGO"));
        // With `--workspace` the features, and so the compiled dependencies, are the tests' own.
        build.args(["build", "--quiet", "--workspace", "--bin", "specguard"]);
        build.args((!cfg!(debug_assertions)).then_some("--release"));
        Outcome::of(build.current_dir(repository())).exits(0);
        profile_folder().join(format!("specguard{}", std::env::consts::EXE_SUFFIX))
    });
    &BINARY
}

/// The target folder of all generated suites, so that their dependencies are compiled once.
pub fn suite_target() -> PathBuf {
    profile_folder().with_file_name("suites")
}

/// A command that builds offline into [`suite_target`], and sees none of the caller's settings.
pub fn isolated(program: impl AsRef<OsStr>) -> Command {
    let mut command = without_inherited_settings(program);
    command
        .env("CARGO_TARGET_DIR", suite_target())
        .env("CARGO_PROFILE_DEV_DEBUG", "false")
        .env("CARGO_NET_OFFLINE", "true")
        .env("NO_COLOR", "1");
    command
}

/// An [`isolated`] `cargo`.
pub fn cargo() -> Command {
    isolated(env!("CARGO"))
}

fn profile_folder() -> PathBuf {
    let test = std::env::current_exe().expect("the test has a path");
    test.ancestors()
        .nth(2)
        .expect("tests are in PROFILE/deps")
        .to_owned()
}

/// Build scripts watch what cargo tells a test about its package, and would run again.
fn without_inherited_settings(program: impl AsRef<OsStr>) -> Command {
    const PREFIXES: [&str; 5] = [
        "CARGO_PKG_",
        "CARGO_MANIFEST_",
        "SPECGUARD_",
        "LLM_",
        "ANTHROPIC_",
    ];
    let mut command = Command::new(program);
    for (name, _) in std::env::vars_os() {
        if PREFIXES
            .iter()
            .any(|prefix| name.to_string_lossy().starts_with(prefix))
        {
            command.env_remove(name);
        }
    }
    command
}
