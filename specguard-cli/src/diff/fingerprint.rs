//! Hashes of shapes that do not depend on where a cycle happens to be closed.

use sha2::{Digest, Sha256};

use super::shape::Shape;

/// How many levels down a fingerprint looks.
const DEPTH: usize = 64;

/// The first 64 bits of SHA-256.
pub(super) fn digest(text: &str) -> u64 {
    let hash = Sha256::digest(text);
    u64::from_be_bytes(std::array::from_fn(|index| hash[index]))
}

/// The first 12 hex digits of SHA-256.
pub fn short_hash(text: &str) -> String {
    format!("{:012x}", digest(text) >> 16)
}

/// Folds one hash into another, with the finaliser of SplitMix64.
pub(super) fn mix(state: u64, next: u64) -> u64 {
    let mut bits = state.rotate_left(23).wrapping_add(0x9e37_79b9_7f4a_7c15) ^ next;
    bits = (bits ^ (bits >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    bits = (bits ^ (bits >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
    bits ^ (bits >> 31)
}

/// The hash of each shape as the tree that it unfolds to. Each round looks one level deeper.
pub(super) fn fingerprints(shapes: &[Shape]) -> Vec<u64> {
    let own = |shape: &Shape| {
        mix(
            shape.nullable.into(),
            shape.default.map_or(0, |value| digest(&value.to_string())),
        )
    };
    let labels: Vec<u64> = shapes.iter().map(own).collect();
    let children: Vec<Vec<_>> = shapes
        .iter()
        .map(|shape| shape.variants.iter().flat_map(|it| it.children()).collect())
        .collect();
    let mut prints = vec![0; shapes.len()];
    let mut stale: Vec<usize> = (0..shapes.len()).collect();
    let mut variants = Vec::new();
    for _ in 0..DEPTH {
        let (before, mut changed) = (prints.clone(), vec![false; shapes.len()]);
        for &id in &stale {
            variants.clear();
            variants.extend(
                shapes[id]
                    .variants
                    .iter()
                    .map(|variant| variant.fingerprint(&before)),
            );
            variants.sort_unstable();
            variants.dedup();
            prints[id] = variants.iter().copied().fold(labels[id], mix);
            changed[id] = prints[id] != before[id];
        }
        stale.retain(|&id| children[id].iter().any(|&child| changed[child]));
    }
    prints
}
