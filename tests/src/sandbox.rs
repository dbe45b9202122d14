//! A temporary folder to run commands in.

use std::collections::BTreeMap;
use std::fs;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::{Demo, Outcome, binary, isolated, repository};

/// A temporary folder, removed when dropped. Relative paths are relative to it.
#[derive(Debug)]
pub struct Sandbox {
    folder: tempfile::TempDir,
}

impl Default for Sandbox {
    fn default() -> Self {
        Self::new()
    }
}

impl Sandbox {
    /// An empty folder.
    pub fn new() -> Self {
        Self {
            folder: tempfile::tempdir().expect("a temporary folder"),
        }
    }

    /// The absolute path of `relative`.
    pub fn path(&self, relative: &str) -> PathBuf {
        self.folder.path().join(relative)
    }

    /// Writes a file, and the folders above it.
    #[track_caller]
    pub fn write(&self, relative: &str, contents: impl AsRef<[u8]>) {
        specguard::files::write_atomically(&self.path(relative), contents).unwrap();
    }

    /// Reads a text file.
    #[track_caller]
    pub fn read(&self, relative: &str) -> String {
        specguard::files::read_verbatim(&self.path(relative)).unwrap()
    }

    /// Reads a JSON file.
    #[track_caller]
    pub fn read_json(&self, relative: &str) -> serde_json::Value {
        serde_json::from_str(&self.read(relative)).unwrap()
    }

    /// Replaces the first `old` in a file, which must hold it.
    #[track_caller]
    pub fn edit(&self, relative: &str, old: &str, new: &str) {
        let text = self.read(relative);
        assert!(text.contains(old), "{relative} lacks {old:?}:\n{text}");
        self.write(relative, text.replacen(old, new, 1));
    }

    /// Every file below a folder, by its path from there.
    pub fn snapshot(&self, relative: &str) -> BTreeMap<PathBuf, String> {
        let root = self.path(relative);
        let mut files = BTreeMap::new();
        let mut folders = vec![root.clone()];
        while let Some(folder) = folders.pop() {
            for path in fs::read_dir(folder)
                .unwrap()
                .map(|entry| entry.unwrap().path())
            {
                if path.is_dir() {
                    folders.push(path);
                } else {
                    let text = String::from_utf8_lossy(&fs::read(&path).unwrap()).into_owned();
                    files.insert(path.strip_prefix(&root).unwrap().to_owned(), text);
                }
            }
        }
        files
    }

    /// An [`isolated`] program that starts in this folder.
    pub fn program(&self, program: impl AsRef<Path>, args: &[&str]) -> Command {
        let mut command = isolated(program.as_ref());
        command.args(args).current_dir(self.folder.path());
        command.env("SPECGUARD_JOURNAL_DIR", self.path(".journal"));
        command
    }

    /// `specguard` with `args`, not yet started.
    pub fn command(&self, args: &[&str]) -> Command {
        self.program(binary(), args)
    }

    /// Runs `specguard`.
    #[track_caller]
    pub fn run(&self, args: &[&str]) -> Outcome {
        Outcome::of(&mut self.command(args))
    }

    /// Runs `specguard` with the address and token of `demo` in its environment.
    #[track_caller]
    pub fn run_against(&self, demo: &Demo, args: &[&str]) -> Outcome {
        let mut command = self.command(args);
        command
            .env("SPECGUARD_BASE_URL", &demo.url)
            .env("SPECGUARD_AUTH_TOKEN", Demo::TOKEN);
        Outcome::of(&mut command)
    }

    /// A package name that only the running test uses. Cargo takes packages of one name in a
    /// shared target folder for the same, so parallel tests would run each other's binaries.
    pub fn unique_name(&self) -> String {
        let mut hasher = DefaultHasher::new();
        (repository(), std::thread::current().name()).hash(&mut hasher);
        format!("suite_{:08x}", hasher.finish() as u32)
    }

    /// Generates a suite on this repository's runtime, which all tests share, and returns its folder.
    #[track_caller]
    pub fn generate(&self, description: &str, flags: &[&str]) -> String {
        let suite = self.unique_name();
        let mut command = self.command(&["generate", description, "--out", &suite]);
        command
            .args(flags)
            .arg("--runtime")
            .arg(repository().join("specguard-runtime"));
        Outcome::of(&mut command).exits(0);
        suite
    }

    /// Copies the demo's description to `petstore.yaml`, and [generates](Self::generate) from it.
    #[track_caller]
    pub fn generate_petstore(&self) -> String {
        fs::copy(
            repository().join("examples/petstore.yaml"),
            self.path("petstore.yaml"),
        )
        .unwrap();
        self.generate("petstore.yaml", &[])
    }
}
