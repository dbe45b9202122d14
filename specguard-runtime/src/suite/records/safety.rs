//! Decides whether a request could change something that the suite did not create.

use std::sync::Arc;

use super::Call;
use crate::contract::{Creation, Location};
use crate::suite::input::{Origin, text};
use crate::suite::problem::Problem;
use crate::suite::session::Session;
use crate::suite::wire::{Message, Parameter};

/// A counter that has come this far is rare enough.
const FAR_OUT_OF_RANGE: u128 = 100_000_000;

/// What is known of the key that a request may create a record under.
#[derive(Clone, Copy, PartialEq)]
pub enum Clearance {
    /// Nothing has it, or the server chooses it.
    Free,
    /// There was no way to ask.
    Unconfirmed,
    /// A record of the suite has it.
    Ours,
    /// Some other record has it.
    Taken,
}

pub enum Refusal {
    ReadOnly,
    Unsafe(String),
    /// Other values might do.
    Taken(&'static str),
}

impl Refusal {
    /// The refusal as a problem, unless the user has opted in.
    pub fn unless_allowed(
        self,
        session: &Session,
        message: &Arc<Message>,
    ) -> Result<Clearance, Problem> {
        let key = &message.operation.key;
        let refusal =
            |reason: &str| Problem::blocked(format!("{key} was not sent: {reason}")).about(message);
        let reason = match &self {
            Self::ReadOnly => return Err(refusal("the suite is read-only")),
            _ if is_allowed(session, message) => return Ok(Clearance::Taken),
            Self::Unsafe(reason) => reason,
            Self::Taken(reason) => *reason,
        };
        Err(refusal(reason).help(format!(
            "to send it anyway, name it in SPECGUARD_ALLOW or with `--allow`: {key}"
        )))
    }
}

fn is_allowed(session: &Session, message: &Message) -> bool {
    session.settings.allowed.contains(&message.operation.key)
}

pub fn clear(session: &Session, message: &Message) -> Result<Clearance, Refusal> {
    let contract = &message.operation.contract;
    if session.settings.read_only && !message.is_read() {
        return Err(Refusal::ReadOnly);
    }
    if let Some(danger) = contract
        .danger
        .as_ref()
        .filter(|_| !is_allowed(session, message))
    {
        return Err(Refusal::Unsafe(danger.clone()));
    }
    match &contract.creates {
        _ if message.is_read() => Ok(Clearance::Free),
        Some(_) if message.creates_at_its_path() => clear_path_key(session, message),
        Some(creation) => clear_chosen_key(session, message, creation),
        None => clear_change(session, message).map(|()| Clearance::Free),
    }
}

/// A write that creates nothing must be about a record of the suite, or about none at all.
fn clear_change(session: &Session, message: &Message) -> Result<(), Refusal> {
    let parameters = || message.parameters.iter();
    let unknown = Vec::from_iter(parameters().filter(|parameter| parameter.is_unknown));
    if !unknown.is_empty() {
        confirm_absent(session, message, &unknown)?;
    }
    let is_harmless = match message.operation.holes().next() {
        Some(_) => unknown.iter().any(|id| id.location == Location::Path),
        // With no key in its path, a described operation has been judged by `danger`.
        None if message.operation.is_described || message.operation.method == "POST" => true,
        None => parameters().any(|parameter| parameter.origin != Origin::Other),
    };
    if is_harmless || is_own(session, message) {
        return Ok(());
    }
    let reason = "it would write to a record that the suite did not create";
    Err(Refusal::Unsafe(reason.to_owned()))
}

fn confirm_absent(session: &Session, message: &Message, ids: &[&Parameter]) -> Result<(), Refusal> {
    let is_far = |id: &&Parameter| {
        let number = text(&id.value).trim_start_matches('-').parse::<u128>();
        message.is_novel(&id.value) || number.is_ok_and(|number| number >= FAR_OUT_OF_RANGE)
    };
    let is_in_path = ids.iter().all(|id| id.location == Location::Path);
    let probe = Call::probe(session, message).filter(|_| is_in_path);
    match probe.and_then(|probe| exists(session, &probe)) {
        Some(true) => Err(Refusal::Taken("its unknown id names a record")),
        None if !ids.iter().all(is_far) && !is_own(session, message) => {
            let reason = "nothing confirms that its unknown id names no record";
            Err(Refusal::Unsafe(reason.to_owned()))
        }
        _ => Ok(()),
    }
}

fn is_own(session: &Session, message: &Message) -> bool {
    message.origin() != Origin::Other || session.ledger.around(message.url.as_str()).is_some()
}

/// A create by PUT replaces whatever is at its path.
fn clear_path_key(session: &Session, message: &Message) -> Result<Clearance, Refusal> {
    if session.ledger.at(message.url.as_str()).is_some() {
        return Ok(Clearance::Ours);
    }
    let probe = Call::probe(session, message).or_else(|| Call::read_ahead(session, message));
    let is_novel = || {
        message
            .path_parameters()
            .any(|parameter| message.is_novel(&parameter.value))
    };
    match probe.and_then(|probe| exists(session, &probe)) {
        Some(false) => Ok(Clearance::Free),
        Some(true) if is_own(session, message) => Ok(Clearance::Taken),
        Some(true) => Err(Refusal::Taken(
            "its key is taken by a record that the suite did not create",
        )),
        None if is_own(session, message) || is_novel() => Ok(Clearance::Free),
        None => Err(Refusal::Unsafe(
            "nothing confirms that its key is free".to_owned(),
        )),
    }
}

/// A POST with a key in its body may overwrite the record that has this key.
fn clear_chosen_key(
    session: &Session,
    message: &Message,
    creation: &Creation,
) -> Result<Clearance, Refusal> {
    let key = creation
        .chosen_key
        .as_ref()
        .and_then(|pointer| message.document.pointer(pointer));
    let Some(key) = key.filter(|key| !key.is_null()) else {
        return Ok(Clearance::Free);
    };
    if message.is_novel(key) || message.origin() != Origin::Other {
        return Ok(Clearance::Free);
    }
    let read = Call::read_ahead(session, message);
    if read
        .as_ref()
        .is_some_and(|read| session.ledger.at(&read.url).is_some())
    {
        return Ok(Clearance::Ours);
    }
    match read.and_then(|read| exists(session, &read)) {
        Some(false) => Ok(Clearance::Free),
        Some(true) => Err(Refusal::Taken(
            "its key is taken by a record that the suite did not create",
        )),
        None => Ok(Clearance::Unconfirmed),
    }
}

/// `None` when the answer does not tell. A key that the server calls malformed names nothing.
fn exists(session: &Session, read: &Call) -> Option<bool> {
    match read.send(session).ok()?.status() {
        200..400 => Some(true),
        400 | 404 | 410 | 422 => Some(false),
        _ => None,
    }
}
