//! The records that this process has created and not yet deleted.

use std::path::Path;
use std::sync::Mutex;

use serde::{Deserialize, Serialize};

use super::Call;
use super::journal::Journal;
use crate::suite::lock;

/// Who deletes a record.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Holder {
    Test(u64),
    /// The last test to end.
    #[default]
    Pool,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Record {
    /// Its place in the order of creation.
    pub number: u64,
    pub read: Option<Call>,
    /// The ways to delete it, likeliest first. None if the API has none.
    pub deletes: Vec<Call>,
    /// See [`rename::key_pointers`](super::rename::key_pointers).
    #[serde(skip)]
    pub key_pointers: Option<Vec<String>>,
    #[serde(skip)]
    pub holder: Holder,
    /// Whether it may well not exist: its create failed, or a record above it has been deleted.
    #[serde(skip)]
    pub is_doubtful: bool,
}

impl Record {
    pub fn new(holder: Holder, read: Option<Call>, deletes: Vec<Call>) -> Self {
        Self {
            number: 0,
            read,
            deletes,
            key_pointers: None,
            holder,
            is_doubtful: false,
        }
    }

    pub fn calls(&self) -> impl Iterator<Item = &Call> {
        self.read.iter().chain(&self.deletes)
    }

    /// See [`Call::rest_of`].
    pub fn rest_of<'a>(&self, url: &'a str) -> Option<&'a str> {
        self.calls()
            .filter_map(|call| call.rest_of(url))
            .min_by_key(|rest| rest.len())
    }

    /// Whether `other` is this record, or lives below it.
    pub fn contains(&self, other: &Self) -> bool {
        other.calls().any(|call| self.rest_of(&call.url).is_some())
    }
}

pub struct Ledger(Mutex<State>);

struct State {
    records: Vec<Record>,
    journal: Journal,
    created: u64,
}

impl Ledger {
    pub fn new(journal_folder: &Path) -> Self {
        Self(Mutex::new(State {
            records: Vec::new(),
            journal: Journal::new(journal_folder),
            created: 0,
        }))
    }

    /// Enters a new record, under the next number.
    pub fn add(&self, mut record: Record) {
        let mut state = lock(&self.0);
        state.created += 1;
        record.number = state.created;
        state.put(record);
    }

    /// Replaces the record of the same number, or takes it back after a failed delete.
    pub fn update(&self, record: Record) {
        let mut state = lock(&self.0);
        state.records.retain(|other| other.number != record.number);
        state.put(record);
    }

    /// The nearest record that `url` is at or below.
    pub fn around(&self, url: &str) -> Option<Record> {
        let state = lock(&self.0);
        let found = state
            .records
            .iter()
            .filter_map(|record| Some((record.rest_of(url)?.len(), record)));
        found
            .min_by_key(|(distance, _)| *distance)
            .map(|(_, record)| record.clone())
    }

    /// The record that `url` names.
    pub fn at(&self, url: &str) -> Option<Record> {
        self.around(url)
            .filter(|record| record.rest_of(url) == Some(""))
    }

    /// The records that live below `parent`.
    pub fn below(&self, parent: &Record) -> Vec<Record> {
        let state = lock(&self.0);
        let is_below = |record: &&Record| record.number != parent.number && parent.contains(record);
        state.records.iter().filter(is_below).cloned().collect()
    }

    /// Takes note that a test has deleted what `url` names.
    pub fn note_deletion(&self, url: &str) {
        let Some(deleted) = self.at(url) else {
            return;
        };
        let mut state = lock(&self.0);
        for record in &mut state.records {
            record.is_doubtful |= deleted.contains(record);
        }
        // A further query, such as `dryRun`, may have made it a delete in name only.
        if deleted.calls().any(|call| call.url == url) {
            state
                .records
                .retain(|record| record.number != deleted.number);
            state.journal.strike(deleted.number);
        }
    }

    /// Hands over the records of `holder`, or all, newest first. They stay in the journal.
    pub fn take(&self, holder: Option<Holder>) -> Vec<Record> {
        let is_taken = |record: &mut Record| holder.is_none_or(|holder| record.holder == holder);
        let mut taken: Vec<Record> = lock(&self.0).records.extract_if(.., is_taken).collect();
        taken.sort_by_key(|record| std::cmp::Reverse(record.number));
        taken
    }

    /// Strikes a taken record from the journal.
    pub fn close(&self, record: &Record) {
        lock(&self.0).journal.strike(record.number);
    }
}

impl State {
    fn put(&mut self, record: Record) {
        if !record.deletes.is_empty() {
            self.journal.enter(&record);
        }
        self.records.push(record);
    }
}
