//! How the description differs from the one that a suite was last updated to.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use super::log::{Catalog, Log, REMOVED};
use super::{SuiteDir, SuiteError};
use crate::diff::{self, SNAPSHOT_FILE, Snapshot, without_names};
use crate::files;
use crate::report::Finding;

/// How many of an operation's findings a reason names.
const NAMED_FINDINGS: usize = 3;

/// The step from the logged catalogue to the present one.
#[derive(Debug, Default)]
pub struct CatalogChange {
    pub patch: Catalog,
    /// Every operation that was ever logged and is not described now.
    pub removed: BTreeSet<String>,
    /// The operations that are described otherwise than they were.
    pub changed: BTreeSet<String>,
    reasons: BTreeMap<String, String>,
}

impl CatalogChange {
    /// `signatures` has every described operation, and the suite follows those that it `uses`.
    pub fn new(logged: &Catalog, signatures: &Catalog, uses: impl Fn(&str) -> bool) -> Self {
        let mut change = Self::default();
        let shapes: BTreeSet<_> = signatures.keys().map(|key| without_names(key)).collect();
        for (key, old) in logged
            .iter()
            .filter(|(key, _)| !signatures.contains_key(*key))
        {
            if old != REMOVED {
                change.patch.insert(key.clone(), REMOVED.to_owned());
            }
            if !shapes.contains(&without_names(key)) {
                change.removed.insert(key.clone());
                change.reasons.insert(key.clone(), format!("{key} removed"));
            }
        }
        let was_renamed: BTreeSet<_> = change.patch.keys().map(|key| without_names(key)).collect();
        for (key, new) in signatures
            .iter()
            .filter(|(key, new)| logged.get(*key) != Some(new))
        {
            let what = match logged.get(key).map(String::as_str) {
                None if !uses(key) => continue,
                None if !was_renamed.contains(&without_names(key)) => "added",
                Some(REMOVED) => "restored",
                _ => "changed",
            };
            change
                .changed
                .extend((what != "added").then(|| key.clone()));
            change.patch.insert(key.clone(), new.clone());
            change.reasons.insert(key.clone(), format!("{key} {what}"));
        }
        change
    }

    /// Those of `findings` that are news to the log, the most severe first.
    pub fn followed(&self, mut findings: Vec<Finding>) -> Vec<Finding> {
        findings.retain(|finding| self.patch.contains_key(&finding.endpoint));
        findings.sort_by_key(|finding| Reverse(finding.severity()));
        findings
    }

    /// Gives the reasons their details.
    pub fn explain(&mut self, findings: &[Finding]) {
        let mut titles = BTreeMap::<_, Vec<_>>::new();
        for finding in findings
            .iter()
            .filter(|finding| self.changed.contains(&finding.endpoint))
        {
            titles
                .entry(&finding.endpoint)
                .or_default()
                .push(finding.title());
        }
        for (key, mut titles) in titles {
            titles.dedup();
            if titles.len() > NAMED_FINDINGS {
                let more = titles.drain(NAMED_FINDINGS..).count();
                titles.push(format!("{more} more"));
            }
            self.reasons
                .entry(key.clone())
                .and_modify(|reason| *reason += &format!(": {}", titles.join(", ")));
        }
    }

    /// What happened to `operation`, if anything.
    pub fn reason(&self, operation: &str) -> Option<&str> {
        self.reasons.get(operation).map(String::as_str)
    }
}

impl SuiteDir {
    /// How `now` differs, down to the field, from the description that the suite was last updated
    /// to. Operations that the suite does not follow count only when they are new.
    pub fn description_changes(&self, now: &Snapshot) -> Result<Vec<Finding>, SuiteError> {
        let log = Log::read(self)?.ok_or(super::LogError::Missing)?;
        let signatures = now.signatures();
        let change = CatalogChange::new(&log.catalog, &signatures, |_| true);
        if change.patch.is_empty() {
            return Ok(Vec::new());
        }
        Ok(change.followed(self.findings(now, &signatures, &log.catalog)?))
    }

    /// How `now` differs from the stored snapshot, where its `signatures` are not those `logged`.
    pub(super) fn findings(
        &self,
        now: &Snapshot,
        signatures: &Catalog,
        logged: &Catalog,
    ) -> Result<Vec<Finding>, SuiteError> {
        let path = self.path(SNAPSHOT_FILE);
        let old = Snapshot::parse(&path.to_string_lossy(), &files::read_text(&path)?)?;
        let differs = |key: &str| signatures.get(key) != logged.get(key);
        Ok(diff::compare_among(&old, now, &differs))
    }
}
