//! Findings that wait for review, in a file beside the baseline.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::DriftError;
use super::baseline::Baseline;
use super::compare::Comparison;
use super::edit::Edit;
use crate::diff::short_hash;
use crate::files::{FileError, write_atomically};
use crate::report::Severity;
use crate::report::stored::{self, Stored};

/// A finding that can be accepted.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Proposal {
    /// The id of the finding.
    pub id: String,
    /// How much it matters.
    pub severity: Severity,
    /// Its kind, such as `field_removed`.
    pub kind: String,
    /// The key of its operation.
    pub endpoint: String,
    /// Its field.
    pub field: String,
    /// What was, and what is.
    pub detail: String,
    edit: Edit,
}

#[derive(Debug, Serialize, Deserialize)]
struct Pending {
    /// The digest of the baseline that the proposals apply to.
    baseline: String,
    proposals: Vec<Proposal>,
    fresh: Baseline,
}

impl Stored for Pending {
    const NAME: &str = "file of pending findings";
    const VERSION: u32 = 1;
    const REMEDY: &str = "Run `specguard guard` again.";
}

/// Where the findings against the baseline at `baseline` wait.
pub fn pending_path(baseline: &Path) -> PathBuf {
    baseline.with_extension("pending.json")
}

/// Line endings do not count, since a checkout may change them.
fn digest(baseline: &Baseline) -> String {
    short_hash(&stored::to_text(baseline))
}

/// Leaves the changes of `comparison` for `accept`, in place of earlier ones.
pub(super) fn propose(
    path: &Path,
    baseline: &Baseline,
    comparison: Comparison,
) -> Result<(), FileError> {
    if comparison.changes.is_empty() {
        return discard(path);
    }
    let proposals = comparison.changes.into_iter().map(|change| Proposal {
        id: change.finding.id(),
        severity: change.finding.severity(),
        kind: change.finding.rule.kind().to_owned(),
        endpoint: change.finding.endpoint,
        field: change.finding.field,
        detail: change.finding.detail,
        edit: change.edit,
    });
    let mut proposals: Vec<_> = proposals.collect();
    proposals.sort_by_key(|proposal| std::cmp::Reverse(proposal.severity));
    let pending = Pending {
        baseline: digest(baseline),
        proposals,
        fresh: comparison.fresh,
    };
    write_atomically(&pending_path(path), stored::to_text(&pending))
}

/// Removes the findings that wait beside the baseline at `path`.
pub(super) fn discard(path: &Path) -> Result<(), FileError> {
    let path = pending_path(path);
    match path.exists() {
        true => std::fs::remove_file(&path).map_err(FileError::writing(&path)),
        false => Ok(()),
    }
}

/// A baseline with the findings of the last `guard`.
#[derive(Debug)]
pub struct Review {
    path: PathBuf,
    baseline: Baseline,
    pending: Pending,
}

impl Review {
    /// Opens the baseline at `path`. There is no review if no findings wait beside it.
    pub fn open(path: &Path) -> Result<Option<Self>, DriftError> {
        let baseline = Baseline::load(path)?;
        if !pending_path(path).exists() {
            return Ok(None);
        }
        let pending: Pending = stored::load(&pending_path(path))?;
        if pending.baseline != digest(&baseline) {
            return Err(DriftError::StaleFindings(path.to_owned()));
        }
        Ok(Some(Self {
            path: path.to_owned(),
            baseline,
            pending,
        }))
    }

    /// The findings, most severe first.
    pub fn proposals(&self) -> &[Proposal] {
        &self.pending.proposals
    }

    /// The file of the baseline.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Takes the findings that `is_chosen` picks into the baseline, and returns how many. The
    /// others go on waiting.
    pub fn accept(
        &mut self,
        mut is_chosen: impl FnMut(&Proposal) -> bool,
    ) -> Result<usize, DriftError> {
        let chosen: Vec<_> = self
            .pending
            .proposals
            .extract_if(.., |proposal| is_chosen(proposal))
            .collect();
        if chosen.is_empty() {
            return Ok(0);
        }
        for proposal in &chosen {
            proposal
                .edit
                .apply(&proposal.endpoint, &mut self.baseline, &self.pending.fresh);
        }
        self.baseline.save(&self.path)?;
        self.pending.baseline = digest(&self.baseline);
        match self.pending.proposals.is_empty() {
            true => discard(&self.path)?,
            false => write_atomically(&pending_path(&self.path), stored::to_text(&self.pending))?,
        }
        Ok(chosen.len())
    }
}
