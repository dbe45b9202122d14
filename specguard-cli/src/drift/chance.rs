//! Whether chance explains a difference between two runs.

use super::evidence::sketch::Classes;

/// The share of runs against an unchanged API that may raise an alarm, in the worst case.
const FALSE_ALARMS: f64 = 0.01;

/// Something that the baseline never showed, as often as this run showed it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Novelty {
    /// The distinct records that show it.
    pub records: u64,
    /// All distinct records of this run.
    pub of: u64,
    /// Whether every single fetch showed it.
    pub is_constant: bool,
}

impl Novelty {
    /// The share of the classes that `is_new` picks, if any of them was seen.
    pub fn among<K: Copy + Ord>(classes: &Classes<K>, is_new: impl Fn(K) -> bool) -> Option<Self> {
        classes.keys().any(&is_new).then(|| Self {
            records: classes.records(&is_new).count(),
            of: classes.all_records().count(),
            is_constant: classes.keys().all(&is_new),
        })
    }
}

/// The test that each comparison of one run has to pass.
#[derive(Clone, Copy, Debug)]
pub struct Significance {
    level: f64,
}

impl Significance {
    /// Shares the allowance for false alarms among `fields`.
    pub fn among(fields: usize) -> Self {
        Self {
            level: FALSE_ALARMS / fields.max(1) as f64,
        }
    }

    /// Fisher's exact test: were the records of both runs dealt out at random, how likely is it
    /// that none of those with the novelty falls among the `before` of the baseline?
    pub fn rules_out_chance(self, before: u64, novelty: Novelty) -> bool {
        let of = novelty.of.max(novelty.records);
        let mut likelihood = 1.0;
        (0..novelty.records.min(100_000)).any(|dealt| {
            likelihood *= (of - dealt) as f64 / (before as f64 + (of - dealt) as f64);
            likelihood < self.level
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_test_is_fishers_and_tightens_with_the_number_of_fields() {
        // 1 in C(10, 5) = 252.
        let all_five = Novelty {
            records: 5,
            of: 5,
            is_constant: true,
        };
        assert!(Significance::among(2).rules_out_chance(5, all_five));
        assert!(!Significance::among(3).rules_out_chance(5, all_five));
        assert!(!Significance::among(1).rules_out_chance(0, all_five));
    }
}
