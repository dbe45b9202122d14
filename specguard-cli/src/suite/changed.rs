//! The tests that recent updates may have affected.

use std::collections::BTreeSet;

use super::log::{Hashes, Log};
use super::source;
use super::{LogError, SuiteDir, SuiteError, merge};

impl SuiteDir {
    /// The names of the tests in the impact of update `since` and all later ones, or of the last.
    pub fn changed_tests(&self, since: Option<usize>) -> Result<Vec<String>, SuiteError> {
        let mut log = Log::read(self)?.ok_or(LogError::Missing)?;
        let files: BTreeSet<_> = log.ledger.files().collect();
        let disk = self.sources(files.iter().cloned())?;
        let found = Hashes::of(disk.iter().filter(|(file, _)| files.contains(*file)));
        let edits = merge::survey(&mut log.ledger, &found, None);
        if !edits.is_empty() {
            return Err(SuiteError::unrecorded(&edits));
        }
        let since = since.unwrap_or(log.entries.len());
        if since > log.entries.len() {
            return Err(SuiteError::Setting(format!(
                "the log has no update {since}; its last is {}",
                log.entries.len()
            )));
        }
        let entries = log.entries.iter().filter(|entry| entry.n >= since);
        let impact: BTreeSet<_> = entries
            .flat_map(|entry| &entry.impact)
            .map(String::as_str)
            .collect();
        let mut tests = Vec::new();
        for (file, document) in &disk {
            document
                .block
                .walk(&source::scope_of(file), &mut |scope, item| {
                    let name = item.test_name(scope);
                    if item.is_test() && (impact.contains(scope) || impact.contains(&*name)) {
                        tests.push(name);
                    }
                });
        }
        Ok(tests)
    }
}
