//! Asks how to change a request that the server refused.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::{Value, json};
use specguard_runtime::redact::Redactor;

use super::client::Model;
use super::outline;
use super::provider::{Question, object};
use super::wire::{self, Entry, GUIDE, entries_schema, list};
use crate::plan::{self, Input};
use crate::spec::{Api, Operation};

const LONGEST_ANSWER: usize = 2000;

const TASK: &str = "An HTTP API refused a request that its description calls valid. Propose the \
    smallest change that the server is likely to accept: the places in `set` get new values, and \
    those in `omit` are left out. Leave both empty if its answer gives no hint. The `reason` says \
    what in its answer you went by.";

#[derive(Deserialize)]
struct Written {
    reason: String,
    #[serde(default)]
    set: Vec<Entry>,
    #[serde(default)]
    omit: Vec<String>,
}

impl Model {
    /// Inputs, by their place, with which `operation` may accept the request `sent`, to which it
    /// gave this `status` and `answer`. Each is valid and safe to send; whether it helps is for a
    /// run to show.
    pub fn repair(
        &self,
        api: &Api,
        operation: &Operation,
        sent: &Value,
        status: u16,
        answer: &str,
    ) -> BTreeMap<String, Input> {
        let redactor = Redactor::from_env();
        let answer: String = redactor
            .body(answer.as_bytes())
            .chars()
            .take(LONGEST_ANSWER)
            .collect();
        let (described, sent, text) = (
            outline::in_full(api, operation),
            redactor.json(sent),
            json!({ "type": "string" }),
        );
        let question = Question {
            task: format!("{TASK} {GUIDE}"),
            material: format!(
                "{described}The request: {sent}\nThe server answered {status}: {answer}"
            ),
            answer: object(
                json!({ "reason": text, "set": entries_schema(), "omit": list(text.clone()) }),
            ),
        };
        let written = self
            .ask(&[question])
            .pop()
            .flatten()
            .and_then(|answer| Written::deserialize(answer).ok());
        let Some(written) = written.filter(|written| !written.reason.trim().is_empty()) else {
            return BTreeMap::new();
        };
        let set = wire::values(written.set)
            .into_iter()
            .map(|(place, value)| (place, Some(value)));
        let changes = written
            .omit
            .into_iter()
            .map(|place| (place, None))
            .chain(set)
            .collect();
        let reason = format!(
            "proposed by {}: {}",
            self.name(),
            outline::clipped(&written.reason)
        );
        plan::repairs(api, operation, &changes, &reason)
    }
}
