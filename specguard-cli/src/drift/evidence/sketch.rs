//! Counts distinct records in fixed memory, by keeping their smallest hashes.

use serde::{Deserialize, Serialize};

use super::hash;

/// Counts are exact below this, and have a standard error of 13% above.
const KEPT: usize = 64;

/// What tells one record from another.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Record(u32);

impl Record {
    pub fn new(identity: u64) -> Self {
        Self((hash::mix(identity, 2) >> 32) as u32)
    }

    /// An observation of its own inside this record, such as an item of a list.
    pub fn part(self, identity: u64) -> Self {
        Self::new(hash::mix(self.0.into(), identity))
    }
}

/// A set of records that can be counted and merged, in any order.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Sketch(Vec<Record>);

impl Sketch {
    #[inline]
    pub fn insert(&mut self, record: Record) {
        if self.0.get(KEPT - 1).is_none_or(|&largest| record < largest)
            && let Err(position) = self.0.binary_search(&record)
        {
            self.0.truncate(KEPT - 1);
            self.0.insert(position, record);
        }
    }

    pub fn merge(&mut self, other: &Self) {
        other.0.iter().for_each(|&record| self.insert(record));
    }

    pub fn union<'a>(sketches: impl IntoIterator<Item = &'a Self>) -> Self {
        let mut union = Self::default();
        sketches.into_iter().for_each(|sketch| union.merge(sketch));
        union
    }

    pub fn count(&self) -> u64 {
        match self.0.get(KEPT - 1) {
            Some(largest) => {
                (((KEPT as u64 - 1) << 32) / (u64::from(largest.0) + 1)).max(KEPT as u64)
            }
            None => self.0.len() as u64,
        }
    }

    /// How many records are not in `subset`. Both sketches sample the same records, so a record
    /// that this one kept is in the subset exactly when the subset kept it too.
    pub fn count_without(&self, subset: &Self) -> u64 {
        let left = (self.0.iter()).filter(|record| subset.0.binary_search(record).is_err());
        self.count() * left.count() as u64 / self.0.len().max(1) as u64
    }
}

/// The records that fell in each class, such as each type or each format.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Classes<K>(Vec<(K, Sketch)>);

impl<K> Default for Classes<K> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<K: Copy + Ord> Classes<K> {
    /// The records of `class`, which from now on counts as seen.
    #[inline]
    pub fn entry(&mut self, class: K) -> &mut Sketch {
        let position = self
            .0
            .iter()
            .take_while(|(other, _)| *other < class)
            .count();
        if self
            .0
            .get(position)
            .is_none_or(|(other, _)| *other != class)
        {
            self.0.insert(position, (class, Sketch::default()));
        }
        &mut self.0[position].1
    }

    pub fn merge(&mut self, other: &Self) {
        for (class, records) in &other.0 {
            self.entry(*class).merge(records);
        }
    }

    /// Keeps the smallest `limit` classes. One that is dropped can never return, so the result
    /// does not depend on the order of observations.
    pub fn truncate(&mut self, limit: usize) {
        self.0.truncate(limit);
    }

    /// The classes seen, in order.
    pub fn keys(&self) -> impl DoubleEndedIterator<Item = K> + ExactSizeIterator + Clone {
        self.0.iter().map(|(class, _)| *class)
    }

    pub fn contains(&self, class: K) -> bool {
        self.keys().any(|other| other == class)
    }

    /// The records of the classes that `is_wanted` picks.
    pub fn records(&self, is_wanted: impl Fn(K) -> bool) -> Sketch {
        let wanted = self.0.iter().filter(|(class, _)| is_wanted(*class));
        Sketch::union(wanted.map(|(_, records)| records))
    }

    pub fn all_records(&self) -> Sketch {
        self.records(|_| true)
    }

    pub fn count(&self, class: K) -> u64 {
        let found = self.0.iter().find(|(other, _)| *other == class);
        found.map_or(0, |(_, records)| records.count())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn sketch(ids: impl IntoIterator<Item = u64>) -> Sketch {
        let mut sketch = Sketch::default();
        for id in ids {
            sketch.insert(Record::new(hash::number(id as f64)));
        }
        sketch
    }

    #[test]
    fn small_counts_are_exact_and_repeats_count_once() {
        let all = sketch((0..50).chain(0..50));
        assert_eq!(all.count(), 50);
        assert_eq!(all.count_without(&sketch(0..20)), 30);
    }

    #[test]
    fn large_counts_are_close_in_fixed_memory() {
        for size in [200, 5_000, 100_000] {
            let all = sketch(0..size);
            assert_eq!(all.0.len(), KEPT);
            assert!(
                all.count().abs_diff(size) < size * 2 / 5,
                "{size}: {}",
                all.count()
            );
            assert_eq!(all.count_without(&all), 0);
        }
    }
}
