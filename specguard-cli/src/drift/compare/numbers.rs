//! Numbers in another unit: a price times 100, seconds turned milliseconds.

use super::Judge;
use super::fields::{Pair, Weight};
use crate::drift::baseline::Range;
use crate::drift::chance::Novelty;
use crate::drift::edit::Aspect;
use crate::drift::evidence::names;
use crate::drift::evidence::tally::magnitude;
use crate::drift::survey::Site;
use crate::report::Rule;

/// How many times past an end of the range a number is far outside it.
const FAR: f64 = 8.0;
/// A range from fewer records says little of how widely the numbers vary.
const FEW: u64 = 5;

/// The numbers of one field in this run.
#[derive(Clone, Copy)]
struct Numbers {
    min: f64,
    max: f64,
    are_whole: bool,
    are_round: bool,
}

impl Judge<'_> {
    pub(super) fn range(&mut self, pair: Pair) {
        let (Some(before), Some((min, max))) = (pair.before.range, pair.now.tally.extent()) else {
            return;
        };
        let name = pair.path.name();
        if names::is_gauge(name) || (before.whole && names::is_counter(name)) {
            return;
        }
        // A new unit moves both ends. One end alone is an outlier, or growth.
        let (has_risen, has_fallen) = (min >= before.min * FAR, max <= before.max / FAR);
        let is_far = |class| match magnitude(class) {
            size if has_risen => size >= before.max * FAR,
            size => has_fallen && size * 2.0 <= before.min / FAR,
        };
        let measure = |site: &Site| Novelty::among(&site.tally.magnitudes, is_far);
        let Some(evidence) = self.weigh(pair.now, before.records, false, measure) else {
            return;
        };
        let is_widespread = evidence.weight == Weight::Certain && !names::may_be_counter(name);
        // One value of a counter is round by chance, but not all those that have moved.
        let mut moved = self
            .survey
            .pool(pair.now)
            .filter(|site| measure(site).is_some());
        let now = Numbers {
            min,
            max,
            are_whole: !pair.now.tally.has_fractions,
            are_round: moved.all(|site| !site.tally.has_unround),
        };
        if is_new_unit(before, now, is_widespread) {
            let claim = format!(
                "was within {} to {}, is within {min} to {max}",
                before.min, before.max
            );
            self.report_on(
                pair,
                Rule::ValueOutOfRange,
                Aspect::Range,
                evidence.detail(&claim),
            );
        }
    }
}

/// Whether numbers that are far outside their range look rescaled, and not merely counted on.
fn is_new_unit(before: Range, now: Numbers, is_widespread: bool) -> bool {
    let (low, high) = (now.min / before.min, now.max / before.max);
    let (has_risen, is_ample) = (low > 1.0, before.records >= FEW);
    if is_time(before.min, before.max) && is_time(now.min, now.max) {
        return true;
    }
    if !before.whole {
        return is_ample || (has_risen && now.are_whole && high >= 64.0);
    }
    if !has_risen {
        // A counter starts again on a fresh server, but never takes fractions.
        return !now.are_whole && (is_ample || high <= 1.0 / 64.0);
    }
    // Counting on adds the same to every value, which narrows the ratio between the ends.
    let keeps_its_spread = before.max / before.min >= 8.0 && low / high <= 4.0 && high >= 32.0;
    (now.are_round && high >= 32.0) || (is_widespread && keeps_its_spread)
}

/// Whether the numbers are moments between 1987 and 2106, in seconds or a fraction of them.
fn is_time(min: f64, max: f64) -> bool {
    let (earliest, latest) = (2_f64.powi(29), 2_f64.powi(32));
    [1.0, 1e3, 1e6, 1e9]
        .iter()
        .any(|unit| min >= earliest * unit && max <= latest * unit * 1.1)
}
