//! Readable, stable Rust identifiers for whatever a description calls things.

use std::collections::{HashMap, HashSet};

use sha2::{Digest, Sha256};

use super::words::{is_one_of, snake};

const KEYWORDS: &str = "abstract as async await become box break const continue crate do dyn else \
    enum extern false final fn for gen if impl in let loop macro match mod move mut override priv \
    pub ref return self static struct super trait true try type typeof unsafe unsized use virtual \
    where while yield";

/// Names that mean something else in a suite, and file names that Windows reserves.
const TAKEN: &str = "another body build call core endpoint env fresh full lib main provide raw \
    part record reply request setup shared specguard_runtime std stored support traffic unknown valid first \
    aux con nul prn com1 com2 com3 com4 lpt1 lpt2 lpt3";

/// `text` as a snake_case identifier of at most `limit` characters. `kind`, such as `tag`, is
/// added where the text alone would not do.
pub fn identifier(text: &str, kind: &str, limit: usize) -> String {
    let name = match snake(text) {
        name if name.is_empty() => kind.to_owned(),
        name if name.starts_with(|first: char| first.is_ascii_digit()) => format!("{kind}_{name}"),
        name if is_one_of(&name, KEYWORDS) || is_one_of(&name, TAKEN) => format!("{name}_{kind}"),
        name => name,
    };
    if name.len() <= limit {
        name
    } else {
        with_digest(&name, text, limit)
    }
}

/// `name`, cut to leave room, with a suffix that depends on `identity` alone.
pub fn with_digest(name: &str, identity: &str, limit: usize) -> String {
    let digest = Sha256::digest(identity);
    let start = name[..name.len().min(limit - 7)].trim_end_matches('_');
    format!(
        "{start}_{:02x}{:02x}{:02x}",
        digest[0], digest[1], digest[2]
    )
}

/// Something that needs a name.
pub struct Claim {
    /// The names that it would like, best first.
    pub wishes: Vec<String>,
    /// What tells it from every other claimant.
    pub identity: String,
    /// Of the claims on one name, the only one with the lowest rank gets it.
    pub rank: usize,
}

/// A distinct name for each claim: its first wish for which it has no equal rival,
/// else its first with a digest. The order of the claims makes no difference, so neither does
/// the order of a description.
pub fn settle(claims: &[Claim], limit: usize) -> Vec<String> {
    let mut names: Vec<Option<&str>> = vec![None; claims.len()];
    let mut taken = HashSet::new();
    for round in 0..claims
        .iter()
        .map(|claim| claim.wishes.len())
        .max()
        .unwrap_or(0)
    {
        let mut wanted: HashMap<&str, Vec<usize>> = HashMap::new();
        for (index, claim) in claims.iter().enumerate() {
            if let (None, Some(wish)) = (names[index], claim.wishes.get(round)) {
                wanted.entry(wish).or_default().push(index);
            }
        }
        for (wish, claimants) in wanted {
            let best = claimants.iter().map(|index| claims[*index].rank).min();
            let winners: Vec<usize> = claimants
                .into_iter()
                .filter(|index| Some(claims[*index].rank) == best)
                .collect();
            if let [only] = winners[..]
                && taken.insert(wish)
            {
                names[only] = Some(wish);
            }
        }
    }
    let fallback = |claim: &Claim| with_digest(&claim.wishes[0], &claim.identity, limit);
    let named = names.iter().zip(claims);
    named
        .map(|(name, claim)| name.map_or_else(|| fallback(claim), str::to_owned))
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_text_becomes_an_identifier() {
        for (text, expected) in [
            ("getPetById", "get_pet_by_id"),
            ("type", "type_op"),
            ("2fa", "op_2fa"),
            ("../../etc", "etc"),
            ("获取用户", "huo_qu_yong_hu"),
            ("\"\n\u{202e}", "op"),
            ("setup", "setup_op"),
        ] {
            assert_eq!(identifier(text, "op", 60), expected);
        }
        assert_eq!(identifier(&"long ".repeat(40), "op", 60).len(), 60);
    }

    #[test]
    fn colliding_names_do_not_depend_on_order() {
        let claim = |identity: &str| Claim {
            wishes: vec!["get".into()],
            identity: identity.into(),
            rank: 0,
        };
        let forwards = settle(&[claim("a"), claim("b")], 60);
        let mut backwards = settle(&[claim("b"), claim("a")], 60);
        backwards.reverse();
        assert_eq!(forwards, backwards);
        assert_ne!(forwards[0], forwards[1]);
    }
}
