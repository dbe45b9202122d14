//! Keeps the creates and the deletes of one kind of record apart.
//!
//! The two tend to take a server's locks in opposite orders. A deadlock between them would fail
//! tests by chance, or hang the server with the suite's records still in it.

use std::collections::HashMap;
use std::sync::{Arc, Condvar, Mutex, PoisonError};

use crate::suite::catalog::Operation;
use crate::suite::lock;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
enum Side {
    #[default]
    Create,
    Delete,
}

/// The kinds of record of one service, each by the operation that deletes it.
#[derive(Default)]
pub struct Turns(Mutex<HashMap<String, Arc<Kind>>>);

#[derive(Default)]
struct Kind {
    state: Mutex<State>,
    changed: Condvar,
}

#[derive(Default)]
struct State {
    side: Side,
    under_way: usize,
    /// For each side, how many wait, and how often those waiting have been let in.
    waiting: [usize; 2],
    rounds: [u64; 2],
}

/// A request's place among those under way, until it is dropped.
pub struct Turn(Arc<Kind>);

impl Turns {
    /// Waits until `operation` may be sent. Requests of one side go together.
    pub fn take(&self, operation: &Operation) -> Option<Turn> {
        let creates = operation.contract.creates.as_ref();
        match creates.and_then(|creates| creates.delete.as_ref()) {
            Some(delete) => Some(self.wait(&delete.operation, Side::Create)),
            None => (operation.method == http::Method::DELETE)
                .then(|| self.wait(&operation.key, Side::Delete)),
        }
    }

    fn wait(&self, kind: &str, side: Side) -> Turn {
        let kind = Arc::clone(lock(&self.0).entry(kind.to_owned()).or_default());
        let mut state = lock(&kind.state);
        // Nobody joins a round while the other side waits, so neither starves.
        if state.under_way == 0 || (state.side == side && state.waiting == [0, 0]) {
            state.side = side;
            state.under_way += 1;
        } else {
            let round = state.rounds[side as usize];
            state.waiting[side as usize] += 1;
            let is_early = |state: &mut State| state.rounds[side as usize] == round;
            let waited = kind.changed.wait_while(state, is_early);
            state = waited.unwrap_or_else(PoisonError::into_inner);
        }
        drop(state);
        Turn(kind)
    }
}

impl Drop for Turn {
    fn drop(&mut self) {
        let mut state = lock(&self.0.state);
        state.under_way -= 1;
        let other = match state.side {
            Side::Create => Side::Delete,
            Side::Delete => Side::Create,
        };
        // A side waits for its own only behind the other, so the other is always next.
        if state.under_way == 0 && state.waiting[other as usize] > 0 {
            state.side = other;
            state.under_way = std::mem::take(&mut state.waiting[other as usize]);
            state.rounds[other as usize] += 1;
            self.0.changed.notify_all();
        }
    }
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

    use super::*;

    #[test]
    fn requests_of_one_side_or_of_other_kinds_go_together() {
        let turns = Turns::default();
        let held = [
            turns.wait("pets", Side::Create),
            turns.wait("pets", Side::Create),
            turns.wait("toys", Side::Delete),
        ];
        assert_eq!(lock(&held[0].0.state).under_way, 2);
    }

    #[test]
    fn a_create_never_meets_a_delete_and_everyone_gets_through() {
        let (turns, inside) = (Turns::default(), <[AtomicUsize; 2]>::default());
        let work = |seed| {
            let mut rng = fastrand::Rng::with_seed(seed);
            for _ in 0..300 {
                let side = [Side::Create, Side::Delete][rng.usize(..2)];
                let _turn = turns.wait("pets", side);
                inside[side as usize].fetch_add(1, SeqCst);
                std::thread::yield_now();
                assert_eq!(inside[1 - side as usize].load(SeqCst), 0);
                inside[side as usize].fetch_sub(1, SeqCst);
            }
        };
        std::thread::scope(|scope| (0..8).for_each(|seed| _ = scope.spawn(move || work(seed))));
    }
}
