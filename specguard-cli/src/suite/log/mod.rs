//! `suite.log.yaml`: the append-only history of a suite, from which its state is rebuilt.

mod entry;
mod ledger;
mod repairs;

use serde::{Deserialize, Serialize};

pub use entry::{Action, Author, Base, Catalog, Change, Entry, Trigger};
pub use ledger::{DELETED, Hashes, Ledger};
pub use repairs::repairs;

use super::{SuiteDir, SuiteError};
use crate::diff::short_hash;
use crate::{document, files};

pub const LOG_FILE: &str = "suite.log.yaml";
/// Stands in the catalogue for an operation that is no longer described.
pub const REMOVED: &str = "removed";

const FORMAT_VERSION: u32 = 1;
const HEADING: &str = "# The history of this suite. `specguard update` appends to it; commit it, and do not edit it.\n";

/// Why the log cannot be trusted.
#[derive(Debug, thiserror::Error)]
pub enum LogError {
    /// Git could not merge it.
    #[error(
        "{LOG_FILE} has a merge conflict in {entry}, at line {line}. Keep either side, as with `git checkout --ours {path}`, then run `specguard update --adopt-edits`"
    )]
    Conflict {
        /// The entry in which the conflict starts.
        entry: String,
        /// The line of its marker.
        line: usize,
        /// Where the log is.
        path: String,
    },
    /// It is malformed, has a gap, or was edited.
    #[error(
        "{LOG_FILE} is damaged: {0}\nRestore it from version control. Failing that, delete it and run `specguard update --adopt-edits`, which keeps your edits and starts a new history"
    )]
    Damaged(String),
    /// It is not there.
    #[error(
        "the suite has no {LOG_FILE}. Restore it from version control, or run `specguard update --adopt-edits`, which keeps your edits and starts a new history"
    )]
    Missing,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
struct Stored {
    #[serde(rename = "version")]
    _version: u32,
    base: Base,
    update: Option<Vec<Entry>>,
}

/// A log that was checked, and the state that it leads to.
#[derive(Clone, Debug, Default)]
pub struct Log {
    pub text: String,
    pub entries: Vec<Entry>,
    pub catalog: Catalog,
    pub ledger: Ledger,
    pub settings_hash: String,
    pub requirements_hash: Option<String>,
    seal: String,
}

impl Log {
    pub fn read(suite: &SuiteDir) -> Result<Option<Self>, SuiteError> {
        let path = suite.path(LOG_FILE);
        let text = files::if_present(files::read_verbatim(&path))?;
        text.map(|text| Self::parse(&path.to_string_lossy(), text))
            .transpose()
    }

    fn parse(path: &str, text: String) -> Result<Self, SuiteError> {
        SuiteError::check_version(LOG_FILE, &text, FORMAT_VERSION)?;
        check_conflicts(path, &text)?;
        let stored: Stored =
            document::parse(path, &text).map_err(|error| LogError::Damaged(error.to_string()))?;
        let mut base = stored.base;
        let mut log = Self {
            text,
            ..Self::default()
        };
        log.check_seal("its base", &std::mem::take(&mut base.seal), &base)?;
        log.start_from(base);
        for mut entry in stored.update.unwrap_or_default() {
            let n = log.entries.len() + 1;
            if entry.n != n {
                return Err(LogError::Damaged(format!(
                    "update {} stands where update {n} should be",
                    entry.n
                ))
                .into());
            }
            log.check_seal(
                &format!("update {n}"),
                &std::mem::take(&mut entry.seal),
                &entry,
            )?;
            log.apply(entry);
        }
        Ok(log)
    }

    /// A log with no updates. This fills in the hash and the seal of `base`.
    pub fn new(mut base: Base) -> Self {
        let mut log = Self::default();
        log.ledger.items = base.items;
        base.after_hash = log.ledger.hash();
        base.items = std::mem::take(&mut log.ledger.items);
        log.seal_with(&base);
        base.seal.clone_from(&log.seal);
        let base_text = document::to_yaml(&std::collections::BTreeMap::from([("base", &base)]));
        log.text = format!("{HEADING}version: {FORMAT_VERSION}\n{base_text}update:\n");
        log.start_from(base);
        log
    }

    /// Adds the update that leads to `ledger`. This fills in its number, time, patches and hashes.
    pub fn append(&mut self, mut entry: Entry, ledger: &Ledger) {
        entry.n = self.entries.len() + 1;
        entry.at = format!("{:.0}", jiff::Timestamp::now());
        entry.items = self.ledger.items.patch_to(&ledger.items);
        entry.edits = self.ledger.edits.patch_to(&ledger.edits);
        entry.after_hash = ledger.hash();
        self.seal_with(&entry);
        entry.seal.clone_from(&self.seal);
        let separator = if self.text.ends_with('\n') { "" } else { "\n" };
        let addition = files::in_style_of(
            &self.text,
            &(separator.to_owned() + &document::to_yaml(&[&entry])),
        );
        self.text += addition.trim_start_matches('\u{feff}');
        self.apply(entry);
    }

    fn start_from(&mut self, base: Base) {
        self.catalog = base.api_catalog;
        self.ledger.items = base.items;
        self.settings_hash = base.settings_hash;
        self.requirements_hash = base.requirements_hash;
    }

    fn apply(&mut self, entry: Entry) {
        self.catalog.extend(entry.catalog_patch.clone());
        self.ledger.items.apply(&entry.items);
        self.ledger.edits.apply(&entry.edits);
        if let Some(hash) = &entry.settings_hash {
            self.settings_hash.clone_from(hash);
        }
        self.requirements_hash = entry
            .requirements_hash
            .clone()
            .or(self.requirements_hash.take());
        self.entries.push(entry);
    }

    fn seal_with(&mut self, unsealed: &impl Serialize) {
        self.seal =
            short_hash(&serde_json::to_string(&(&self.seal, unsealed)).expect("entries are JSON"));
    }

    fn check_seal(
        &mut self,
        name: &str,
        stated: &str,
        unsealed: &impl Serialize,
    ) -> Result<(), LogError> {
        self.seal_with(unsealed);
        if self.seal == stated {
            Ok(())
        } else {
            Err(LogError::Damaged(format!(
                "{name} was changed after it was written"
            )))
        }
    }
}

/// The conflict lies in the entry that its next line starts, else in the last one before it.
fn check_conflicts(path: &str, text: &str) -> Result<(), LogError> {
    let is_marker = |line: &str| {
        ["<<<<<<<", "=======", ">>>>>>>"]
            .iter()
            .any(|marker| line.starts_with(marker))
    };
    let Some(index) = text.lines().position(is_marker) else {
        return Ok(());
    };
    let entry = match text
        .lines()
        .take(index + 2)
        .filter(|line| line.starts_with("- "))
        .count()
    {
        0 => "its base".to_owned(),
        n => format!("update {n}"),
    };
    Err(LogError::Conflict {
        entry,
        line: index + 1,
        path: path.to_owned(),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn history() -> Log {
        let mut ledger = Ledger::default();
        for (name, hash) in [
            ("use a::{b,c}", "123456e78901"),
            ("(header)", "000000000012"),
            ("null", "123456789012"),
        ] {
            ledger.own("pets::get", name, hash);
        }
        let api_catalog = [
            ("GET /a: #b".to_owned(), "x".to_owned()),
            ("GET /long".repeat(200), "y".to_owned()),
        ]
        .into();
        let mut log = Log::new(Base {
            api_catalog,
            items: ledger.items.clone(),
            ..Base::default()
        });
        for note in ["first", "sec\nond\u{85}\u{2028}", "third"] {
            ledger.forget("pets::get", "null");
            ledger.edits.set("pets", note, DELETED);
            let catalog_patch = [("GET /a: #b".to_owned(), REMOVED.to_owned())].into();
            log.append(
                Entry {
                    note: note.into(),
                    catalog_patch,
                    ..Entry::default()
                },
                &ledger,
            );
        }
        assert_eq!(log.ledger, ledger);
        log
    }

    #[test]
    fn the_state_is_rebuilt_from_the_text_alone() {
        let log = history();
        for text in [
            log.text.clone(),
            format!("\u{feff}{}", log.text.replace('\n', "\r\n")),
        ] {
            let read = Log::parse("log.yaml", text).unwrap();
            assert_eq!((&read.ledger, &read.catalog), (&log.ledger, &log.catalog));
        }
    }

    #[test]
    fn damage_is_named_with_its_entry() {
        let text = history().text;
        let starts: Vec<_> = text.match_indices("\n- ").map(|(start, _)| start).collect();
        for (damaged, expected) in [
            (
                text.replace("note: third", "note: 3rd"),
                "update 3 was changed",
            ),
            (
                text.replace("000000000012", "000000000013"),
                "its base was changed",
            ),
            (
                [&text[..starts[1]], &text[starts[2]..]].concat(),
                "update 3 stands where update 2",
            ),
            (
                [&text[..starts[1]], "\n<<<<<<< HEAD", &text[starts[1]..]].concat(),
                "conflict in update 2",
            ),
            (text.replace("version: 1", "version: 2"), "upgrade"),
        ] {
            let message = Log::parse("log.yaml", damaged).unwrap_err().to_string();
            assert!(message.contains(expected), "{message}");
        }
    }
}
