//! Sends fewer requests at once to a server that says it is overloaded.

use std::sync::Mutex;

use crate::suite::gate::{Gate, Pass};
use crate::suite::lock;

/// After so many answers with no overload, one more request may go at once.
const ANSWERS_TO_GROW: usize = 50;

/// The requests under way to one service.
#[derive(Default)]
pub struct Crowd {
    gate: Gate,
    /// The answers since the last overload that other requests explain.
    calm: Mutex<Option<usize>>,
}

impl Crowd {
    /// Waits for a place among the requests under way.
    pub fn join(&self) -> Pass<'_> {
        let limit = lock(&self.calm).map(|answers| 1 + answers / ANSWERS_TO_GROW);
        self.gate.enter(limit.unwrap_or(usize::MAX))
    }

    /// Takes note of an answer, and says whether its request should be tried again with less company.
    pub fn was_in_the_way(&self, pass: &Pass, is_overloaded: bool) -> bool {
        let was_in_the_way = is_overloaded && pass.had_company();
        let mut calm = lock(&self.calm);
        *calm = match was_in_the_way {
            true => Some(0),
            false => calm.map(|answers| answers + 1),
        };
        was_in_the_way
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_an_overload_in_company_is_put_down_to_the_crowd() {
        let crowd = Crowd::default();
        assert!(!crowd.was_in_the_way(&crowd.join(), true));
        let (first, second) = (crowd.join(), crowd.join());
        assert!(!crowd.was_in_the_way(&second, false));
        drop(second);
        assert!(crowd.was_in_the_way(&first, true));
        drop(first);
        for _ in 0..ANSWERS_TO_GROW {
            assert!(!crowd.was_in_the_way(&crowd.join(), true));
        }
        // This would wait for ever if the limit had not grown back.
        assert!([crowd.join(), crowd.join()][0].had_company());
    }
}
