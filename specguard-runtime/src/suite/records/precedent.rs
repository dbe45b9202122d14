//! Where an operation's records have lived, for a create whose answer does not say.

use std::collections::HashMap;
use std::sync::Mutex;

use serde_json::Value;

use super::{Call, keys};
use crate::suite::lock;
use crate::suite::session::Session;
use crate::suite::wire::Message;

/// For each create, the parameters of its last record's delete, without those drawn for it.
#[derive(Default)]
pub struct Precedents(Mutex<HashMap<String, Vec<Option<Value>>>>);

impl Precedents {
    /// Takes note that `delete` removes what `create` has made.
    pub fn note(&self, create: &Message, delete: &Call) {
        let values = delete.parameters.iter().map(|parameter| &parameter.value);
        let given = values.map(|value| (!keys::is_new(create, value)).then(|| value.clone()));
        lock(&self.0).insert(create.operation.key.clone(), given.collect());
    }

    /// `guess` with what only a response tells, such as the owner, as it was the last time.
    pub fn amend(&self, session: &Session, create: &Message, guess: &Call) -> Option<Call> {
        let given = lock(&self.0).get(&create.operation.key)?.clone();
        let mut parameters = guess.parameters.clone();
        for (parameter, given) in parameters.iter_mut().zip(given) {
            if let Some(value) = given.filter(|_| keys::is_new(create, &parameter.value)) {
                parameter.value = value;
            }
        }
        let amended = Call::new(session, &guess.operation, parameters)?;
        // The record's own key is never borrowed: by now that id may be somebody else's.
        let keeps_key = amended.key() == guess.key() && keys::holds_marker(guess.key());
        (keeps_key && amended.url != guess.url).then_some(amended)
    }
}
