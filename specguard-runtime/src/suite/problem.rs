//! Why a test cannot go on, before it is put into words.

use std::sync::Arc;

use super::wire::{Answer, Message};
use crate::contract::KnownFailure;
use crate::events::Class;

#[derive(Clone)]
pub struct Problem {
    pub class: Class,
    /// One line without data, so that it is the same for all that fail this way.
    pub cause: String,
    /// Further lines, each with its label.
    pub notes: Vec<(&'static str, String)>,
    pub check: Option<Box<KnownFailure>>,
    pub breaks_schema: bool,
    pub request: Option<Arc<Message>>,
    pub answer: Option<Arc<Answer>>,
    /// The innermost setup that was running.
    pub setup: Option<&'static str>,
}

impl Problem {
    pub fn new(class: Class, cause: impl Into<String>) -> Self {
        Self {
            class,
            cause: cause.into(),
            notes: Vec::new(),
            check: None,
            breaks_schema: false,
            request: None,
            answer: None,
            setup: None,
        }
    }

    pub fn configuration(cause: impl Into<String>) -> Self {
        Self::new(Class::Configuration, cause)
    }

    pub fn blocked(cause: impl Into<String>) -> Self {
        Self::new(Class::Blocked, cause)
    }

    /// A failed check of a response. `seen` holds no data.
    pub fn mismatch(
        answer: &Arc<Answer>,
        pointer: &str,
        rule: &str,
        seen: &str,
        what: &str,
    ) -> Self {
        let key = &answer.request.operation.key;
        let status = answer.status();
        let at = if pointer.is_empty() { "" } else { " at " };
        let cause = format!("{key} answered {status} with {what}{at}{pointer}");
        Self::new(Class::Mismatch, cause)
            .answered(answer)
            .failing(KnownFailure {
                status,
                pointer: pointer.to_owned(),
                rule: rule.to_owned(),
                seen: seen.to_owned(),
            })
    }

    pub fn note(mut self, label: &'static str, text: impl Into<String>) -> Self {
        self.notes.push((label, text.into()));
        self
    }

    pub fn help(self, text: impl Into<String>) -> Self {
        self.note("help", text)
    }

    pub fn failing(mut self, check: KnownFailure) -> Self {
        self.check = Some(Box::new(check));
        self
    }

    pub fn about(mut self, request: &Arc<Message>) -> Self {
        self.request = Some(Arc::clone(request));
        self
    }

    pub fn answered(mut self, answer: &Arc<Answer>) -> Self {
        self.answer = Some(Arc::clone(answer));
        self.about(&answer.request)
    }

    /// The problem as the dependants of a setup have it: they never got to what they check.
    pub fn in_setup(mut self, setup: &'static str) -> Self {
        if matches!(
            self.class,
            Class::Mismatch | Class::Rejected | Class::Blocked
        ) {
            self.class = Class::Blocked;
            self.cause = format!("setup `{setup}` failed: {}", self.cause);
            self.check = None;
        }
        self.setup = Some(setup);
        self
    }
}
