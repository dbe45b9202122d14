//! A template for the texts that match a regular expression.

use std::sync::LazyLock;

use regex::Regex;
use regex_syntax::hir::{Class, ClassUnicode, ClassUnicodeRange, Hir, HirKind};

use super::template::{Piece, Template};

/// Classes that read well, best first. A wider class is narrowed to the first that it overlaps.
const PLAIN: [&[(char, char)]; 5] = [
    &[('a', 'z')],
    &[('A', 'Z')],
    &[('0', '9')],
    &[('-', '.'), ('_', '_')],
    &[('!', '~')],
];

/// No pattern gets more pieces than this, however its repetitions nest.
const MOST_PIECES: usize = 512;

/// A template for `pattern` that is as near to `length` as the pattern allows. Look-arounds are
/// left out, so the caller has to check the result.
pub fn matching(pattern: &str, length: u64) -> Option<Template> {
    static LOOK_AROUND: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"\(\?<?[=!](?:\\.|\[(?:\\.|[^\]\\])*\]|\([^()]*\)|[^()\\])*\)")
            .expect("a valid expression")
    });
    let hir = regex_syntax::parse(&LOOK_AROUND.replace_all(pattern, "")).ok()?;
    let mut builder = Builder {
        pieces: Vec::new(),
        spare: 0,
    };
    builder.add(&hir)?;
    let shortest = Template(std::mem::take(&mut builder.pieces)).len();
    builder.spare = length.saturating_sub(shortest);
    builder.add(&hir)?;
    Some(Template(builder.pieces))
}

struct Builder {
    pieces: Vec<Piece>,
    /// How many characters are still wanted beyond the shortest match.
    spare: u64,
}

impl Builder {
    fn add(&mut self, hir: &Hir) -> Option<()> {
        match hir.kind() {
            HirKind::Empty | HirKind::Look(_) => {}
            HirKind::Literal(literal) => {
                self.push(Piece::text(std::str::from_utf8(&literal.0).ok()?))
            }
            HirKind::Class(class) => self.push(Piece::Class(plain(class)?, 1)),
            HirKind::Capture(group) => self.add(&group.sub)?,
            HirKind::Concat(parts) => parts.iter().try_for_each(|part| self.add(part))?,
            HirKind::Alternation(branches) => {
                // The roomiest branch has the most values, and so the fewest collisions.
                let room = |branch: &&Hir| {
                    std::cmp::Reverse(branch.properties().maximum_len().unwrap_or(usize::MAX))
                };
                self.add(branches.iter().min_by_key(room)?)?;
            }
            HirKind::Repetition(repetition) => {
                let (least, most) = (
                    u64::from(repetition.min),
                    repetition.max.map_or(u64::MAX, u64::from),
                );
                if let HirKind::Class(class) = repetition.sub.kind() {
                    let extra = self.spare.min(most - least);
                    self.spare -= extra;
                    self.push(Piece::Class(plain(class)?, least + extra));
                    return Some(());
                }
                (0..least.min(MOST_PIECES as u64)).try_for_each(|_| self.add(&repetition.sub))?;
                let each = repetition.sub.properties().minimum_len()?.max(1) as u64;
                for _ in least..most.min(MOST_PIECES as u64) {
                    let Some(spare) = self.spare.checked_sub(each) else {
                        break;
                    };
                    self.spare = spare;
                    self.add(&repetition.sub)?;
                }
            }
        }
        (self.pieces.len() <= MOST_PIECES && Template::len_of(&self.pieces) < 1 << 20).then_some(())
    }

    fn push(&mut self, piece: Piece) {
        match (self.pieces.last_mut(), piece) {
            (Some(Piece::Class(last, count)), Piece::Class(ranges, more)) if *last == ranges => {
                *count += more
            }
            (_, piece) => self.pieces.push(piece),
        }
    }
}

fn plain(class: &Class) -> Option<Vec<(char, char)>> {
    let class = match class {
        Class::Unicode(class) => class.clone(),
        Class::Bytes(class) => class.to_unicode_class()?,
    };
    let narrowed = |wanted: &[(char, char)]| {
        let mut both = ClassUnicode::new(
            wanted
                .iter()
                .map(|&(first, last)| ClassUnicodeRange::new(first, last)),
        );
        both.intersect(&class);
        both.ranges()
            .iter()
            .map(|range| (range.start(), range.end()))
            .collect::<Vec<_>>()
    };
    let first = class
        .ranges()
        .first()
        .map(|range| vec![(range.start(), range.start())]);
    PLAIN
        .into_iter()
        .map(narrowed)
        .find(|ranges| !ranges.is_empty())
        .or(first)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn templates_follow_the_pattern_and_the_length() {
        for (pattern, length, expected) in [
            (r"^[A-Z]{3}-\d{4}$", 12, "[A-Z]{3}-[0-9]{4}"),
            (r"^[a-z][a-z0-9-]*[a-z0-9]$", 12, "[a-z]{12}"),
            (r"^(?!admin)(?=.*[a-z])\w{2,8}$", 12, "[a-z]{8}"),
            (r"^(|v\d+)\[x\]$", 6, r"v[0-9]{2}\[x\]"),
        ] {
            assert_eq!(matching(pattern, length).unwrap().to_string(), expected);
        }
    }

    #[test]
    fn a_pattern_for_a_huge_text_is_refused() {
        assert_eq!(matching("^((ab{900}){900}){900}$", 12), None);
    }
}
