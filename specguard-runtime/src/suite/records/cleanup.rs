//! Deletes records, children first, and names those that stay.

use std::time::Duration;

use super::ledger::Record;
use super::{Call, Holder, keys};
use crate::events::Event;
use crate::suite::interrupt;
use crate::suite::session::Session;
use crate::suite::wire::{self, Answer};

/// How long a server that failed a delete gets before the second try.
const PAUSE: Duration = Duration::from_millis(100);

/// Why a record is still there.
pub struct Obstacle {
    pub reason: String,
    /// Whether the server was in trouble, so that a later run may do better.
    pub is_passing: bool,
}

/// Deletes a test's own records, and the shared ones if no other test is running.
pub fn after_test(session: &Session, holder: Holder) {
    let _postponement = interrupt::postpone();
    // What will not go may be held back by a shared record, and gets a last try with those.
    for (record, _) in delete_all(session, session.ledger.take(Some(holder))) {
        session.ledger.update(Record {
            holder: Holder::Pool,
            ..record
        });
    }
    let shared = session
        .pool
        .leave(|| session.ledger.take(Some(Holder::Pool)));
    finish(session, shared.unwrap_or_default());
}

pub fn everything(session: &Session) {
    finish(session, session.ledger.take(None));
}

fn finish(session: &Session, records: Vec<Record>) {
    for (record, obstacle) in delete_all(session, records) {
        report_leak(session, &record.deletes[0].describe(), &obstacle.reason);
        if !obstacle.is_passing {
            session.ledger.close(&record);
        }
    }
}

/// Tries each of `records` at most twice, in their order, and returns those that are left.
fn delete_all(session: &Session, records: Vec<Record>) -> Vec<(Record, Obstacle)> {
    let mut deleted: Vec<Record> = Vec::new();
    let mut pass = |records: Vec<Record>| {
        let mut left = Vec::new();
        for record in records
            .into_iter()
            .filter(|record| !record.deletes.is_empty())
        {
            match delete(session, &record) {
                Err(obstacle) if !record.is_doubtful => left.push((record, obstacle)),
                _ => {
                    session.ledger.close(&record);
                    deleted.push(record);
                }
            }
        }
        let went_along =
            |(record, _): &mut (Record, _)| deleted.iter().any(|parent| parent.contains(record));
        left.extract_if(.., went_along)
            .for_each(|(record, _)| session.ledger.close(&record));
        left
    };
    let left = pass(records);
    if left.iter().any(|(_, obstacle)| obstacle.is_passing) {
        std::thread::sleep(PAUSE);
    }
    pass(left.into_iter().map(|(record, _)| record).collect())
}

pub fn delete(session: &Session, record: &Record) -> Result<(), Obstacle> {
    let mut refusal = None;
    for call in &record.deletes {
        let answer = call.send(session).map_err(|problem| Obstacle {
            reason: problem.cause,
            is_passing: true,
        })?;
        if answer.is_success() || delete_where_it_moved(session, call, &answer) {
            return Ok(());
        }
        refusal = refusal.or((!answer.is_gone()).then(|| answer.response.status));
    }
    let is_gone = || {
        record
            .read
            .as_ref()
            .is_some_and(|read| read.send(session).is_ok_and(|answer| answer.is_gone()))
    };
    match refusal {
        Some(status) if !is_gone() => Err(Obstacle {
            reason: format!("the server answered {status}"),
            is_passing: status.is_server_error() || matches!(status.as_u16(), 401 | 429),
        }),
        _ => Ok(()),
    }
}

/// Follows the redirect of a record that was renamed or transferred, if it stays on the origin and
/// still holds the run's marker.
fn delete_where_it_moved(session: &Session, call: &Call, answer: &Answer) -> bool {
    let from = &answer.request.url;
    let target = answer
        .header("location")
        .and_then(|location| from.join(&location).ok());
    let is_ours = |url: &url::Url| {
        url.origin() == from.origin() && keys::holds_marker(keys::last_segment(url.path()))
    };
    let target = target.filter(|url| matches!(answer.status(), 301 | 307 | 308) && is_ours(url));
    let moved = target.and_then(|url| {
        let mut message = call.message(session).ok()?;
        std::sync::Arc::get_mut(&mut message)?.url = url;
        wire::exchange(session, &message).ok()
    });
    moved.is_some_and(|answer| answer.is_success() || answer.is_gone())
}

pub fn report_leak(session: &Session, record: &str, reason: &str) {
    let redactor = session.redactor();
    let (record, reason) = (
        redactor.text(record).into_owned(),
        redactor.text(reason).into_owned(),
    );
    let words = format!("left behind: {record}: {reason}");
    session.announce(&Event::Leaked { record, reason }, &words);
}
