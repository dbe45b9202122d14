//! The counts of earlier runs, which the HTML page draws as drift over time.

use std::path::Path;

use serde::{Deserialize, Serialize};

use super::{Report, Summary, stored};

/// How many runs the file keeps. The oldest go first.
const KEPT: usize = 500;

/// The contents of a history file.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct History {
    /// The runs, oldest first.
    pub runs: Vec<Run>,
}

/// The counts of one run of one service.
#[derive(Debug, Serialize, Deserialize)]
pub struct Run {
    /// When it ran.
    pub at: String,
    /// The service's name in a fleet.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub service: Option<String>,
    /// What it found.
    pub summary: Summary,
}

impl stored::Stored for History {
    const NAME: &str = "history file";
    const VERSION: u32 = 1;
    const REMEDY: &str = "Restore it, or delete it to start anew.";
}

impl History {
    /// Reads `path`. A file that is not there yet is an empty history.
    pub fn load(path: &Path) -> Result<Self, stored::StoredError> {
        if path.exists() {
            stored::load(path)
        } else {
            Ok(Self::default())
        }
    }

    /// Adds those of `reports` that reached a verdict.
    pub fn add(&mut self, reports: &[Report], at: &str) {
        let judged = reports.iter().filter(|report| report.error.is_none());
        self.runs.extend(judged.map(|report| Run {
            at: at.into(),
            service: report.service.clone(),
            summary: Summary::of(std::slice::from_ref(report)),
        }));
        self.runs.drain(..self.runs.len().saturating_sub(KEPT));
    }
}
