//! The one entry point that writes reports to files.

use std::path::{Path, PathBuf};

use super::history::History;
use super::stored::{self, StoredError};
use super::{Report, cases, html, json, markdown, sarif};
use crate::files::{FileError, write_atomically};

/// The report files to write. Commands flatten this into their arguments.
#[derive(Clone, Debug, Default, clap::Args)]
#[command(next_help_heading = "Reports")]
pub struct Outputs {
    /// Write the findings as JSON
    #[arg(long, value_name = "FILE")]
    pub report: Option<PathBuf>,
    /// Write JUnit XML, one case a finding
    #[arg(long, value_name = "FILE")]
    pub junitxml: Option<PathBuf>,
    /// Write Markdown for a pull request
    #[arg(long, value_name = "FILE")]
    pub markdown: Option<PathBuf>,
    /// Write SARIF for code scanning
    #[arg(long, value_name = "FILE")]
    pub sarif: Option<PathBuf>,
    /// Write one self-contained HTML page
    #[arg(long, value_name = "FILE")]
    pub html: Option<PathBuf>,
    /// Add this run's counts to a file, from which the HTML page draws drift over time
    #[arg(long, value_name = "FILE")]
    pub history: Option<PathBuf>,
}

/// Why reports could not be written.
#[derive(Debug, thiserror::Error)]
pub enum OutputError {
    /// One path was given for two purposes.
    #[error("{} would be overwritten by a report. Give each report a file of its own.", .0.display())]
    Clash(PathBuf),
    /// The history file is not usable.
    #[error(transparent)]
    History(#[from] StoredError),
    /// A file could not be written.
    #[error(transparent)]
    File(#[from] FileError),
}

impl Outputs {
    /// Fails if the history is unreadable, or a report would replace another or one of `inputs`.
    /// Call it before the work, so that bad input costs no run.
    pub fn check<'a>(&self, inputs: impl IntoIterator<Item = &'a Path>) -> Result<(), OutputError> {
        let identity = |path: &Path| {
            let resolved = path.canonicalize().or_else(|_| std::path::absolute(path));
            resolved.unwrap_or_else(|_| path.into())
        };
        let mut taken: Vec<PathBuf> = inputs.into_iter().map(identity).collect();
        let Self {
            report,
            junitxml,
            markdown,
            sarif,
            html,
            history,
        } = self;
        for path in [report, junitxml, markdown, sarif, html, history]
            .into_iter()
            .flatten()
        {
            if taken.contains(&identity(path)) {
                return Err(OutputError::Clash(path.clone()));
            }
            taken.push(identity(path));
        }
        self.load_history().map(drop)
    }

    /// Writes every file that was asked for.
    pub fn write(&self, reports: &[Report]) -> Result<(), OutputError> {
        let now = jiff::Timestamp::now()
            .strftime("%Y-%m-%dT%H:%M:%SZ")
            .to_string();
        let mut history = self.load_history()?;
        history.add(reports, &now);
        let writers: [(_, &dyn Fn() -> String); 6] = [
            (&self.report, &|| {
                format!("{:#}\n", json::render(reports, &now))
            }),
            (&self.junitxml, &|| cases::render(reports)),
            (&self.markdown, &|| markdown::render(reports)),
            (&self.sarif, &|| format!("{:#}\n", sarif::render(reports))),
            (&self.html, &|| html::render(reports, &history, &now)),
            (&self.history, &|| stored::to_text(&history)),
        ];
        for (path, render) in writers {
            if let Some(path) = path {
                write_atomically(path, render().as_bytes())?;
            }
        }
        Ok(())
    }

    fn load_history(&self) -> Result<History, OutputError> {
        let history = self.history.as_deref().map(History::load);
        Ok(history.transpose()?.unwrap_or_default())
    }
}
