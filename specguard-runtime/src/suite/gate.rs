//! Limits how many tests run at once, for a server that cannot take more.

use std::sync::{Condvar, Mutex, PoisonError};

use super::lock;

/// Lets tests in, in the order in which they came.
#[derive(Default)]
pub struct Gate {
    counts: Mutex<Counts>,
    changed: Condvar,
}

#[derive(Default)]
struct Counts {
    arrived: usize,
    left: usize,
}

/// A place among the running tests, until it is dropped.
pub struct Pass<'a>(&'a Gate);

impl Gate {
    /// Waits until fewer than `limit` earlier tests are still running.
    pub fn enter(&self, limit: usize) -> Pass<'_> {
        let mut counts = lock(&self.counts);
        let ticket = counts.arrived;
        counts.arrived += 1;
        let is_full = |counts: &mut Counts| ticket >= counts.left + limit.max(1);
        let waited = self.changed.wait_while(counts, is_full);
        drop(waited.unwrap_or_else(PoisonError::into_inner));
        Pass(self)
    }
}

impl Drop for Pass<'_> {
    fn drop(&mut self) {
        lock(&self.0.counts).left += 1;
        self.0.changed.notify_all();
    }
}
