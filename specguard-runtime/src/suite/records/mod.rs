//! Keeps staging as it was: which requests may go, what they created, and deleting that again.

mod call;
mod claim;
pub mod cleanup;
pub mod journal;
pub mod keys;
mod ledger;
mod precedent;
mod rename;
mod safety;

use std::sync::Arc;

pub use call::Call;
pub use ledger::{Holder, Ledger};
pub use precedent::Precedents;

use super::input::Origin;
use super::interrupt;
use super::problem::Problem;
use super::request::Draft;
use super::resource::Resource;
use super::session::Session;
use super::wire::{self, Message};
use ledger::Record;
use safety::{Clearance, Refusal};

/// How often a request is drawn anew when its values turn out to be taken.
const MAX_REDRAWS: usize = 8;

/// Draws a request and sends it if that is safe. `holder` deletes what it creates.
pub fn send(session: &'static Session, holder: Holder, draft: &Draft) -> Result<Resource, Problem> {
    let mut redraws = 0..MAX_REDRAWS;
    loop {
        let message = Message::draw(session, draft)?;
        let may_redraw = message.may_collide && redraws.next().is_some();
        let clearance = match safety::clear(session, &message) {
            Err(Refusal::Taken(_)) if may_redraw => continue,
            other => other.or_else(|refusal| refusal.unless_allowed(session, &message))?,
        };
        let resource = dispatch(session, holder, &message, clearance)?;
        if !(may_redraw && resource.answer.status() == 409) {
            return Ok(resource);
        }
    }
}

pub fn send_again(
    session: &'static Session,
    holder: Holder,
    message: &Arc<Message>,
) -> Result<Resource, Problem> {
    let clearance = safety::clear(session, message)
        .or_else(|refusal| refusal.unless_allowed(session, message))?;
    dispatch(session, holder, message, clearance)
}

/// Enters a record that `draft` deletes, if it would be safe to send that now.
pub fn delete_later(session: &Session, holder: Holder, draft: &Draft) -> Result<(), Problem> {
    let message = Message::draw(session, draft)?;
    safety::clear(session, &message)
        .or_else(|refusal| refusal.unless_allowed(session, &message))?;
    if message.body.media_type.is_some() {
        return Err(Problem::configuration(
            "a request for cleanup cannot have a body",
        ));
    }
    let delete = Call::new(session, &draft.operation, message.parameters.clone());
    session
        .ledger
        .add(Record::new(holder, None, Vec::from_iter(delete)));
    Ok(())
}

fn dispatch(
    session: &'static Session,
    holder: Holder,
    message: &Arc<Message>,
    clearance: Clearance,
) -> Result<Resource, Problem> {
    interrupt::watch(session);
    let postponement = Some(interrupt::postpone()).filter(|_| !message.is_read());
    let answer = wire::exchange(session, message);
    let mut origin = None;
    let mut read = None;
    if let Some(creation) = &message.operation.contract.creates {
        let claim = claim::settle(
            session,
            holder,
            message,
            answer.as_ref().ok(),
            creation,
            clearance,
        );
        (origin, read) = (Some(claim.origin), claim.read);
    }
    if let Some(answer) = answer
        .as_ref()
        .ok()
        .filter(|answer| answer.is_success() && !message.is_read())
    {
        if message.operation.method == "DELETE" {
            session.ledger.note_deletion(message.url.as_str());
        } else if let Some(renamed) = rename::follow(session, answer) {
            read = Some(renamed);
        }
        // Without a description, the usual meaning of a POST has to do.
        if !message.operation.is_described && message.operation.method == "POST" {
            origin = Some(Origin::Lasting);
        }
    }
    drop(postponement);
    interrupt::halt_if_stopping();
    Ok(Resource {
        answer: answer?,
        root: "".into(),
        origin,
        read: read.map(Arc::new),
    })
}
