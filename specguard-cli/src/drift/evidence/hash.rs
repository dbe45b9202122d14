//! A quick hash that is the same on every machine and in every release, because shapes and
//! baselines keep its results.

/// Combines two hashes. The order matters.
pub fn mix(one: u64, other: u64) -> u64 {
    let product =
        u128::from(one ^ 0x9e37_79b9_7f4a_7c15) * u128::from(other ^ 0xc2b2_ae3d_27d4_eb4f);
    (product >> 64) as u64 ^ product as u64
}

pub fn text(text: &str) -> u64 {
    let (words, tail) = text.as_bytes().as_chunks::<8>();
    let tail = (tail.iter()).fold(0, |word, &byte| word << 8 | u64::from(byte));
    let start = mix(text.len() as u64, tail);
    (words.iter()).fold(start, |hash, &word| mix(hash, u64::from_le_bytes(word)))
}

/// `1` and `1.0` are one number.
pub fn number(number: f64) -> u64 {
    mix(mix(number.to_bits(), 1), 1)
}
