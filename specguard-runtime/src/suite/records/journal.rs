//! The ledger on disk, so that the next run can delete what a killed one left.
//!
//! A process has one file of JSON lines while it has records, and holds a lock on it. The system
//! frees that lock however the process ends.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::ledger::Record;
use super::{Call, cleanup};
use crate::events::{Class, Event};
use crate::private_file;
use crate::suite::session::{Session, warn};
use crate::template::run_marker;

const FORMAT_VERSION: u32 = 1;
const EXTENSION: &str = "journal";
/// When the journal for a base URL that no run has used again is dropped.
const MAX_AGE: Duration = Duration::from_secs(30 * 24 * 60 * 60);

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Line<R> {
    Run { version: u32, marker: String },
    Created(R),
    Gone(u64),
}

pub struct Journal {
    /// `None` once writing has failed.
    folder: Option<PathBuf>,
    file: Option<(PathBuf, File)>,
    open: BTreeSet<u64>,
}

impl Journal {
    pub fn new(folder: &Path) -> Self {
        Self {
            folder: Some(folder.to_owned()),
            file: None,
            open: BTreeSet::new(),
        }
    }

    pub fn enter(&mut self, record: &Record) {
        self.open.insert(record.number);
        self.write(&Line::Created(record));
    }

    pub fn strike(&mut self, number: u64) {
        if self.open.remove(&number) {
            self.write(&Line::Gone(number));
        }
        if let Some((path, _)) = self.file.take_if(|_| self.open.is_empty()) {
            // If it stays, the next run finds nothing to do in it and removes it.
            let _ = fs::remove_file(path);
        }
    }

    fn write(&mut self, line: &Line<&Record>) {
        if let Err(error) = self.try_write(line) {
            self.folder = None;
            warn(&format!(
                "cannot keep a journal, so a killed run would leave its records: {error}; \
                 set SPECGUARD_JOURNAL_DIR to a folder that can be written"
            ));
        }
    }

    fn try_write(&mut self, line: &Line<&Record>) -> io::Result<()> {
        let Some(folder) = &self.folder else {
            return Ok(());
        };
        let (_, file) = match &mut self.file {
            Some(file) => file,
            none => {
                let (path, mut file) = private_file::create_in(folder, EXTENSION)?;
                file.lock()?;
                let (version, marker) = (FORMAT_VERSION, run_marker().to_owned());
                append(&mut file, &Line::Run { version, marker })?;
                none.insert((path, file))
            }
        };
        append(file, line)
    }
}

fn append(file: &mut File, line: &Line<&Record>) -> io::Result<()> {
    file.write_all((serde_json::to_string(line)? + "\n").as_bytes())
}

/// How far the sweep of a record or a journal got.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Progress {
    Done,
    Later,
    /// The server is away. Asking about each record would wait out a timeout each time.
    NoAnswer,
}

/// Deletes what dead processes left at this suite's base URLs.
pub fn sweep(session: &Session) {
    for path in private_file::list(&session.settings.state_folder, EXTENSION).unwrap_or_default() {
        // Most errors mean that the file's process is alive, or has just removed it.
        if sweep_file(session, &path).is_ok_and(|progress| progress == Progress::NoAnswer) {
            return;
        }
    }
}

fn sweep_file(session: &Session, path: &Path) -> io::Result<Progress> {
    let mut file = File::options().read(true).append(true).open(path)?;
    file.try_lock()?;
    let is_stale = file
        .metadata()?
        .modified()?
        .elapsed()
        .is_ok_and(|age| age > MAX_AGE);
    let mut text = Vec::new();
    file.read_to_end(&mut text)?;
    let close = |is_done: bool| match is_done || is_stale {
        true => fs::remove_file(path).map(|()| Progress::Done),
        false => Ok(Progress::Later),
    };
    let Some((marker, records)) = read(&String::from_utf8_lossy(&text)) else {
        return close(false);
    };
    // The kill may have torn the last line.
    if !text.ends_with(b"\n") {
        file.write_all(b"\n")?;
    }
    let mut is_done = true;
    for record in records.values().rev() {
        match settle(session, record, &marker) {
            Progress::Done => append(&mut file, &Line::Gone(record.number))?,
            Progress::Later => is_done = false,
            Progress::NoAnswer => return Ok(Progress::NoAnswer),
        }
    }
    close(is_done)
}

/// The marker of a journal's run, and the records that it left.
fn read(text: &str) -> Option<(String, BTreeMap<u64, Record>)> {
    let mut lines = text
        .lines()
        .filter_map(|line| serde_json::from_str::<Line<Record>>(line).ok());
    let Line::Run {
        version: FORMAT_VERSION,
        marker,
    } = lines.next()?
    else {
        return None;
    };
    let mut records = BTreeMap::new();
    for line in lines {
        match line {
            Line::Created(record) => records.insert(record.number, record),
            Line::Gone(number) => records.remove(&number),
            Line::Run { .. } => None,
        };
    }
    (marker.len() == run_marker().len()).then_some((marker, records))
}

/// Deletes `record` if a read shows that it is still the one that the run of `marker` made: ids
/// recur when a database is reset.
fn settle(session: &Session, record: &Record, marker: &str) -> Progress {
    let leads_here = |call: &Call| {
        call.message(session)
            .is_ok_and(|message| message.url.as_str() == call.url)
    };
    let Some(name) = record
        .deletes
        .first()
        .map(Call::describe)
        .filter(|_| record.calls().all(leads_here))
    else {
        return Progress::Later;
    };
    let give_up = |reason: &str| {
        cleanup::report_leak(
            session,
            &name,
            &format!("a killed run made it, and {reason}"),
        );
        Progress::Done
    };
    let Some(read) = &record.read else {
        return give_up("the API has no read to show that it is still the same record");
    };
    let answer = match read.send(session) {
        Ok(answer) => answer,
        Err(problem) if problem.class == Class::Environment => return Progress::NoAnswer,
        Err(_) => return Progress::Later,
    };
    let is_marked = |text: &str| text.to_ascii_lowercase().contains(marker);
    match answer.status() {
        404 | 410 => Progress::Done,
        401 | 429 | 500.. => Progress::Later,
        200..300
            if is_marked(&read.url)
                || is_marked(&String::from_utf8_lossy(&answer.response.body)) =>
        {
            match cleanup::delete(session, record) {
                Ok(()) => {
                    let record = session.redactor().text(&name).into_owned();
                    let words = format!("deleted what a killed run had left: {record}");
                    session.announce(&Event::Swept { record }, &words);
                    Progress::Done
                }
                Err(obstacle) if obstacle.is_passing => Progress::Later,
                Err(obstacle) => give_up(&obstacle.reason),
            }
        }
        _ => give_up("a read does not show that run's marker in it"),
    }
}
