//! What all responses together show of a field that they share.

use std::collections::{BTreeMap, BTreeSet};

use super::evidence::sketch::Sketch;
use super::evidence::tally::{State, Tally};
use super::survey::Site;

/// The sites of one pool that agree in their states, their formats and the size of their numbers.
///
/// Nothing else decides which sites speak for one another. So a field of a thousand operations is
/// merged once, into a few of these, and not again for each operation.
#[derive(Debug, Default)]
pub struct Peer {
    pub states: BTreeSet<State>,
    pub tally: Tally,
    pub records: Sketch,
}

impl Peer {
    /// Merges those of `pool` that have a value.
    pub fn all_of<'s>(pool: impl Iterator<Item = &'s Site>) -> Vec<Self> {
        let mut peers = BTreeMap::<_, Self>::new();
        for site in pool.filter(|site| site.tally.values > 0) {
            let (tally, sizes) = (&site.tally, || site.tally.magnitudes.keys());
            let traits = (
                Vec::from_iter(tally.states.keys()),
                Vec::from_iter(tally.formats.keys()),
                (sizes().next(), sizes().next_back()),
            );
            let peer = peers.entry(traits).or_default();
            peer.states.extend(site.states().into_keys());
            peer.tally.merge(tally);
            peer.records.merge(&site.records);
        }
        peers.into_values().collect()
    }

    /// Whether it has a type of `site`, or was only ever null.
    pub fn speaks_for(&self, site: &Site) -> bool {
        let types = || self.states.iter().filter(|state| state.is_type());
        types().next().is_none() || types().any(|&state| site.tally.states.contains(state))
    }
}
