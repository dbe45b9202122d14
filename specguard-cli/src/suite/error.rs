//! Why a suite could not be read, generated or updated.

use std::path::PathBuf;

use super::log::{Change, LogError};
use crate::document::DocumentError;
use crate::files::FileError;
use crate::report::stored::StoredError;
use crate::spec::SpecError;

/// Why a suite could not be read, generated or updated. Nothing was changed.
#[derive(Debug, thiserror::Error)]
pub enum SuiteError {
    /// A file could not be read or written.
    #[error(transparent)]
    File(#[from] FileError),
    /// `suite.yaml` is malformed.
    #[error(transparent)]
    Document(#[from] DocumentError),
    /// The description could not be read.
    #[error(transparent)]
    Spec(#[from] SpecError),
    /// The log is damaged.
    #[error(transparent)]
    Log(#[from] LogError),
    /// The stored proposals are damaged.
    #[error(transparent)]
    Proposals(#[from] StoredError),
    /// The folder has no `suite.yaml`.
    #[error("{folder} holds no suite; name the folder that has suite.yaml, or make one with `specguard generate SPEC --out {folder}`", folder = folder.display())]
    NotASuite {
        /// The folder.
        folder: PathBuf,
    },
    /// A setting cannot be used.
    #[error("{0}")]
    Setting(String),
    /// A file was written by a later release.
    #[error(
        "{file} has format version {version}, which is newer than this SpecGuard reads; upgrade SpecGuard"
    )]
    NewerFormat {
        /// The file.
        file: &'static str,
        /// Its version.
        version: u32,
    },
    /// A `Cargo.toml` is missing or unusable.
    #[error("{}: {problem}", path.display())]
    Manifest {
        /// The manifest, or the folder that lacks one.
        path: PathBuf,
        /// What is wrong.
        problem: String,
    },
    /// A template could not be rendered.
    #[error("cannot render the template {name}: {problem}")]
    Template {
        /// The template's file name.
        name: String,
        /// What is wrong.
        problem: String,
    },
    /// A source file cannot be split into items.
    #[error("{file}:{line}: {problem}; mend it and try again")]
    Syntax {
        /// The file, from the suite's folder.
        file: String,
        /// The line, counted from 1.
        line: usize,
        /// What is wrong.
        problem: &'static str,
    },
    /// A new suite would replace somebody's file.
    #[error("{} exists, and its folder holds no suite; give --out a folder of its own", .0.display())]
    Occupied(PathBuf),
    /// Somebody saved a file while the update was being worked out.
    #[error("{} changed while the suite was being updated; run the command again", .0.display())]
    Overtaken(PathBuf),
    /// Generated code differs from what the log records.
    #[error("the suite has edits that its log does not record:\n{}\nTo keep them and go on, run `specguard update --adopt-edits`", list(.0))]
    UnrecordedEdits(Vec<String>),
    /// Locked tests would have to change.
    #[error("this update would have to change tests that are #[locked]:\n{}\nChange them by hand or take the mark off, then run `specguard update --adopt-edits`", list(.0))]
    Locked(Vec<String>),
}

impl SuiteError {
    pub(super) fn unrecorded(edits: &[Change]) -> Self {
        Self::UnrecordedEdits(
            edits
                .iter()
                .map(|edit| format!("{} {}", edit.action, edit.item))
                .collect(),
        )
    }

    /// Refuses a YAML file of a later format, before its other keys can confuse the reader.
    pub(crate) fn check_version(file: &'static str, text: &str, known: u32) -> Result<(), Self> {
        let stated = text.lines().find_map(|line| {
            let rest = line
                .trim_start_matches('\u{feff}')
                .strip_prefix("version:")?;
            rest.split_whitespace().next()?.parse().ok()
        });
        match stated {
            Some(version) if version > known => Err(Self::NewerFormat { file, version }),
            _ => Ok(()),
        }
    }
}

fn list(lines: &[String]) -> String {
    const SHOWN: usize = 40;
    let mut shown: Vec<_> = lines
        .iter()
        .take(SHOWN)
        .map(|line| format!("  {line}"))
        .collect();
    if lines.len() > SHOWN {
        shown.push(format!("  and {} more", lines.len() - SHOWN));
    }
    shown.join("\n")
}
