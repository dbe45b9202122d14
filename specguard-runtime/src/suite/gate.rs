//! Limits how many tests or requests run at once, for a server that cannot take more.

use std::sync::{Condvar, Mutex, PoisonError};

use super::lock;

/// Lets them in, in the order in which they came.
#[derive(Default)]
pub struct Gate {
    counts: Mutex<Counts>,
    changed: Condvar,
}

#[derive(Default)]
struct Counts {
    arrived: usize,
    entered: usize,
    left: usize,
}

/// A place inside, until it is dropped.
pub struct Pass<'a> {
    gate: &'a Gate,
    /// How many had left when this one entered.
    left_before: usize,
}

impl Gate {
    /// Waits until fewer than `limit` of those that came earlier are still there.
    pub fn enter(&self, limit: usize) -> Pass<'_> {
        let mut counts = lock(&self.counts);
        let ticket = counts.arrived;
        counts.arrived += 1;
        let is_full = |counts: &mut Counts| ticket.saturating_sub(counts.left) >= limit.max(1);
        let waited = self.changed.wait_while(counts, is_full);
        let mut counts = waited.unwrap_or_else(PoisonError::into_inner);
        counts.entered += 1;
        Pass {
            gate: self,
            left_before: counts.left,
        }
    }
}

impl Pass<'_> {
    /// Whether any other has been inside since this one entered.
    pub fn had_company(&self) -> bool {
        lock(&self.gate.counts).entered > self.left_before + 1
    }
}

impl Drop for Pass<'_> {
    fn drop(&mut self) {
        lock(&self.gate.counts).left += 1;
        self.gate.changed.notify_all();
    }
}
