//! Decides whether a create made a record, and enters it in the ledger.

use std::sync::Arc;

use super::ledger::Record;
use super::safety::Clearance;
use super::{Call, Holder, cleanup, keys, rename};
use crate::contract::{Address, Creation, Source};
use crate::suite::input::Origin;
use crate::suite::session::Session;
use crate::suite::wire::{Answer, Message, Parameter};

/// What a reply knows of the record that its request is about.
pub struct Claim {
    pub origin: Origin,
    pub read: Option<Call>,
}

/// `answer` is `None` when the request got none.
pub fn settle(
    session: &Session,
    holder: Holder,
    message: &Message,
    answer: Option<&Arc<Answer>>,
    creation: &Creation,
    clearance: Clearance,
) -> Claim {
    let success = answer.filter(|answer| answer.is_success()).map(Arc::as_ref);
    let resolve = |address: &Option<Address>| {
        let calls = address
            .as_ref()
            .map(|address| Call::resolve(session, address, message, success));
        calls.unwrap_or_default()
    };
    let Some(answer) = success else {
        // A create that crashed or got no answer may have got far enough to store its record.
        if clearance == Clearance::Free && answer.is_none_or(|answer| answer.status() >= 500) {
            let mut deletes = resolve(&creation.delete);
            let amend = |guess| session.precedents.amend(session, message, guess);
            deletes.extend(deletes.first().and_then(amend));
            // The server may still be at work on it, so it is looked for as late as can be.
            let holder = answer.map_or(Holder::Pool, |_| holder);
            let mut record = Record::new(holder, Call::read_ahead(session, message), deletes);
            let is_new = |parameter: &Parameter| keys::is_new(message, &parameter.value);
            record
                .deletes
                .retain(|delete| delete.parameters.iter().any(is_new));
            record.is_doubtful = true;
            if !record.deletes.is_empty() {
                session.ledger.add(record);
            }
        }
        return Claim {
            origin: Origin::Other,
            read: None,
        };
    };
    let (read, deletes) = (
        resolve(&creation.read).into_iter().next(),
        resolve(&creation.delete),
    );
    if let Some(delete) = deletes.first() {
        session.precedents.note(message, delete);
    }
    let twin = read
        .iter()
        .chain(&deletes)
        .next()
        .and_then(|call| session.ledger.at(&call.url));
    let is_new = match (&twin, clearance) {
        // The server may have stored a duplicate.
        (Some(_), _) => answer.status() == 201 && !message.creates_at_its_path(),
        (None, Clearance::Free) => !is_old_record(answer, creation),
        (None, Clearance::Unconfirmed) => answer.status() == 201,
        (None, Clearance::Ours | Clearance::Taken) => false,
    };
    let is_passing = !deletes.is_empty() || message.origin() == Origin::Passing;
    if is_new && !is_passing {
        let reason = match creation.delete {
            Some(_) => "its response does not say which key it has",
            None => "the API has no operation that deletes it",
        };
        cleanup::report_leak(session, &describe(answer, creation, read.as_ref()), reason);
    }
    if is_new && (read.is_some() || !deletes.is_empty()) {
        let holder = twin.as_ref().map_or(holder, |twin| twin.holder);
        let mut record = Record::new(holder, read.clone(), deletes);
        record.key_pointers = rename::key_pointers(session, &record, answer);
        session.ledger.add(record);
    }
    let origin = match is_new || twin.is_some() {
        true if is_passing => Origin::Passing,
        true => Origin::Lasting,
        false => message.origin(),
    };
    Claim { origin, read }
}

/// The create, with what a person needs to find its record.
fn describe(answer: &Answer, creation: &Creation, read: Option<&Call>) -> String {
    let request = &answer.request;
    let chosen = creation.chosen_key.clone().map(Source::Sent);
    let sources = chosen
        .into_iter()
        .chain(["id", "name"].map(|name| Source::Key(name.into())));
    let key = || {
        sources
            .filter_map(|source| keys::find(&source, request, Some(answer), answer.json()))
            .next()
    };
    let name = read
        .map(|read| read.url.clone())
        .or_else(|| Some(key()?.to_string()));
    let name = name.map(|name| format!(" ({name})")).unwrap_or_default();
    format!("{} {}{name}", request.operation.method, request.url)
}

/// Where a POST may answer 200 as well as 201, a 200 means that it found the record there.
fn is_old_record(answer: &Answer, creation: &Creation) -> bool {
    let request = &answer.request;
    let documents = |status| request.operation.contract.responses.contains_key(status);
    let has_chosen_key = creation
        .chosen_key
        .as_ref()
        .is_some_and(|key| request.document.pointer(key).is_some());
    answer.status() == 200
        && documents("200")
        && documents("201")
        && !(has_chosen_key || request.creates_at_its_path())
        && request.origin() == Origin::Other
        && !keys::holds_marker(&String::from_utf8_lossy(&answer.response.body))
}
