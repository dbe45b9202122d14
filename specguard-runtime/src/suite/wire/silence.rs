//! Notices a server that has hung, so that a run does not wait out a timeout for every test.

use std::collections::BTreeSet;
use std::sync::{Mutex, MutexGuard, PoisonError};

/// One operation may hang by itself. So many, with no answer between them, are the whole server.
const SILENT_OPERATIONS: usize = 4;

/// The operations that have timed out since the last answer.
#[derive(Default)]
pub struct Silence(Mutex<BTreeSet<String>>);

impl Silence {
    fn operations(&self) -> MutexGuard<'_, BTreeSet<String>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn note(&self, operation: &str, has_timed_out: bool) {
        match has_timed_out {
            true => _ = self.operations().insert(operation.to_owned()),
            false => self.operations().clear(),
        }
    }

    pub fn has_hung(&self) -> bool {
        self.operations().len() >= SILENT_OPERATIONS
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_timeouts_of_several_operations_in_a_row_are_a_hang() {
        let silence = Silence::default();
        for operation in ["a", "a", "a", "a", "b", "c"] {
            silence.note(operation, true);
        }
        assert!(!silence.has_hung());
        silence.note("d", true);
        assert!(silence.has_hung());
        silence.note("a", false);
        assert!(!silence.has_hung());
    }
}
