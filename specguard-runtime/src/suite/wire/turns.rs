//! Keeps the creates and the deletes of one service apart.
//!
//! The two tend to take a server's locks in opposite orders, and a delete takes those of other
//! kinds of record too, as it cascades. A deadlock between them would fail tests by chance, or hang
//! the server with the suite's records still in it.

use std::sync::{Condvar, Mutex, PoisonError};

use crate::suite::catalog::Operation;
use crate::suite::lock;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
enum Side {
    #[default]
    Create,
    Delete,
}

#[derive(Default)]
pub struct Turns {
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
pub struct Turn<'a>(&'a Turns);

impl Turns {
    /// Waits until `operation` may be sent. Requests of one side go together.
    pub fn take(&self, operation: &Operation) -> Option<Turn<'_>> {
        match operation.contract.creates {
            Some(_) => Some(self.wait(Side::Create)),
            None => (operation.method == http::Method::DELETE).then(|| self.wait(Side::Delete)),
        }
    }

    fn wait(&self, side: Side) -> Turn<'_> {
        let mut state = lock(&self.state);
        // Nobody joins a round while the other side waits, so neither starves.
        if state.under_way == 0 || (state.side == side && state.waiting == [0, 0]) {
            state.side = side;
            state.under_way += 1;
        } else {
            let round = state.rounds[side as usize];
            state.waiting[side as usize] += 1;
            let is_early = |state: &mut State| state.rounds[side as usize] == round;
            let waited = self.changed.wait_while(state, is_early);
            state = waited.unwrap_or_else(PoisonError::into_inner);
        }
        drop(state);
        Turn(self)
    }
}

impl Drop for Turn<'_> {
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
    fn requests_of_one_side_go_together() {
        let turns = Turns::default();
        let _held = [turns.wait(Side::Create), turns.wait(Side::Create)];
        assert_eq!(lock(&turns.state).under_way, 2);
    }

    #[test]
    fn a_create_never_meets_a_delete_and_everyone_gets_through() {
        let (turns, inside) = (Turns::default(), <[AtomicUsize; 2]>::default());
        let work = |seed| {
            let mut rng = fastrand::Rng::with_seed(seed);
            for _ in 0..300 {
                let side = [Side::Create, Side::Delete][rng.usize(..2)];
                let _turn = turns.wait(side);
                inside[side as usize].fetch_add(1, SeqCst);
                std::thread::yield_now();
                assert_eq!(inside[1 - side as usize].load(SeqCst), 0);
                inside[side as usize].fetch_sub(1, SeqCst);
            }
        };
        std::thread::scope(|scope| (0..8).for_each(|seed| _ = scope.spawn(move || work(seed))));
    }
}
