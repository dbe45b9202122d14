//! Templates for values that are drawn anew for each request.
//!
//! | Syntax | Stands for |
//! |---|---|
//! | `text` | itself |
//! | `\x` | the character `x` |
//! | `[a-z0-9_]` | one random character of the class |
//! | `{n}` | the character or class before it, `n` times in all |
//! | `{unique}` | 12 characters, `[a-z][a-z0-9]{11}`: the run's marker and a counter |
//! | `{uuid}` | a random version 4 UUID |
//!
//! A bracket or brace that fits none of these is text.

use std::ops::RangeInclusive;
use std::sync::LazyLock;
use std::sync::atomic::{AtomicU32, Ordering};

use fastrand::Rng;

const MARKER_LENGTH: usize = 8;
const COUNTER_LENGTH: u32 = 4;
/// A longer repeat is taken for text, so that a slip of the finger cannot exhaust memory.
const MAX_REPEAT: usize = 1 << 24;

/// Draws a value. It depends on `rng` alone, so `{unique}` does not hold this run's marker.
pub fn draw(template: &str, rng: &mut Rng) -> String {
    draw_with(template, rng, |rng| {
        word(MARKER_LENGTH + COUNTER_LENGTH as usize, rng)
    })
}

/// Draws a value whose `{unique}` parts hold [`run_marker`] and differ from all earlier ones.
pub fn draw_marked(template: &str) -> String {
    static COUNTER: AtomicU32 = AtomicU32::new(0);
    draw_with(template, &mut Rng::new(), |_| {
        let count = COUNTER.fetch_add(1, Ordering::Relaxed);
        let digits = (0..COUNTER_LENGTH)
            .rev()
            .filter_map(|place| char::from_digit(count / 36_u32.pow(place) % 36, 36));
        run_marker().chars().chain(digits).collect()
    })
}

/// The eight characters that tell this process's records from everyone else's.
pub fn run_marker() -> &'static str {
    use std::hash::{BuildHasher, RandomState};
    // The operating system seeds `RandomState`; `fastrand` alone would go by the clock.
    static MARKER: LazyLock<String> = LazyLock::new(|| {
        let seed = RandomState::new().hash_one(std::process::id());
        word(MARKER_LENGTH, &mut Rng::with_seed(seed))
    });
    &MARKER
}

/// The template that stands for exactly `text`.
pub fn escape(text: &str) -> String {
    let mut template = String::with_capacity(text.len());
    for character in text.chars() {
        if matches!(character, '\\' | '[' | '{') {
            template.push('\\');
        }
        template.push(character);
    }
    template
}

/// Whether two draws are as good as certain to differ, from each other and from existing data.
pub fn is_unique(template: &str) -> bool {
    pieces(template).any(|piece| matches!(piece, Piece::Unique | Piece::Uuid))
}

/// Whether two draws can differ at all.
pub fn varies(template: &str) -> bool {
    pieces(template).any(|piece| !matches!(piece, Piece::Text(..)))
}

/// How hard a draw is to guess: the binary logarithm of the number of possible values.
pub fn bits(template: &str) -> f64 {
    let of_piece = |piece| match piece {
        Piece::Text(..) => 0.0,
        Piece::Class(ranges, times) => {
            let size: usize = ranges.iter().map(|range| range.size_hint().0).sum();
            (size as f64).log2() * times as f64
        }
        Piece::Unique => 36_f64.log2() * MARKER_LENGTH as f64,
        Piece::Uuid => 122.0,
    };
    pieces(template).map(of_piece).sum()
}

enum Piece {
    Text(char, usize),
    Class(Vec<RangeInclusive<char>>, usize),
    Unique,
    Uuid,
}

fn draw_with(template: &str, rng: &mut Rng, unique: fn(&mut Rng) -> String) -> String {
    let mut value = String::with_capacity(template.len());
    for piece in pieces(template) {
        match piece {
            Piece::Text(character, times) => value.extend(std::iter::repeat_n(character, times)),
            Piece::Class(ranges, times) => value.extend((0..times).map(|_| pick(&ranges, rng))),
            Piece::Unique => value.push_str(&unique(rng)),
            Piece::Uuid => value.push_str(&uuid(rng)),
        }
    }
    value
}

fn pieces(mut rest: &str) -> impl Iterator<Item = Piece> {
    std::iter::from_fn(move || {
        for (name, piece) in [("{unique}", Piece::Unique), ("{uuid}", Piece::Uuid)] {
            if let Some(after) = rest.strip_prefix(name) {
                rest = after;
                return Some(piece);
            }
        }
        Some(match take_class(&mut rest) {
            Some(ranges) => Piece::Class(ranges, take_repeat(&mut rest).unwrap_or(1)),
            None => Piece::Text(take_char(&mut rest)?, take_repeat(&mut rest).unwrap_or(1)),
        })
    })
}

fn take_char(rest: &mut &str) -> Option<char> {
    let mut characters = rest.chars();
    let character = match characters.next()? {
        '\\' => characters.next().unwrap_or('\\'),
        other => other,
    };
    *rest = characters.as_str();
    Some(character)
}

fn take_class(rest: &mut &str) -> Option<Vec<RangeInclusive<char>>> {
    let mut inside = rest.strip_prefix('[')?;
    let mut ranges = Vec::new();
    while !inside.starts_with(']') {
        let first = take_char(&mut inside)?;
        let mut last = first;
        if inside.starts_with('-') && !inside.starts_with("-]") {
            inside = &inside[1..];
            last = take_char(&mut inside)?;
        }
        ranges.push(first.min(last)..=first.max(last));
    }
    (!ranges.is_empty()).then(|| {
        *rest = &inside[1..];
        ranges
    })
}

fn take_repeat(rest: &mut &str) -> Option<usize> {
    let (digits, after) = rest.strip_prefix('{')?.split_once('}')?;
    let times = digits.parse().ok().filter(|times| *times <= MAX_REPEAT)?;
    *rest = after;
    Some(times)
}

/// One character of `ranges`, each as likely as any other.
fn pick(ranges: &[RangeInclusive<char>], rng: &mut Rng) -> char {
    let size = |range: &RangeInclusive<char>| range.size_hint().0;
    let mut index = rng.usize(..ranges.iter().map(size).sum::<usize>());
    for range in ranges {
        match range.clone().nth(index) {
            Some(character) => return character,
            None => index -= size(range),
        }
    }
    unreachable!("the index is below the size of the class")
}

fn word(length: usize, rng: &mut Rng) -> String {
    let first = rng.lowercase();
    std::iter::once(first)
        .chain((1..length).map(|_| rng.digit(36)))
        .collect()
}

fn uuid(rng: &mut Rng) -> String {
    format!(
        "{:08x}-{:04x}-4{:03x}-{:04x}-{:012x}",
        rng.u32(..),
        rng.u16(..),
        rng.u16(..0x1000),
        rng.u16(0x8000..0xc000),
        rng.u64(..1 << 48),
    )
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;

    fn draws(template: &str) -> BTreeSet<String> {
        let mut rng = Rng::with_seed(1);
        (0..300).map(|_| draw(template, &mut rng)).collect()
    }

    #[test]
    fn each_template_gives_exactly_its_values() {
        let cases: [(&str, &[&str]); 9] = [
            ("plain é", &["plain é"]),
            ("ab{3}c{0}", &["abbb"]),
            ("[a-c_]", &["_", "a", "b", "c"]),
            ("[01]{2}", &["00", "01", "10", "11"]),
            (r"[\]x-]", &["-", "]", "x"]),
            (r"[a\-c]", &["-", "a", "c"]),
            (r"\[a]\{unique}", &["[a]{unique}"]),
            ("[]{name}[a", &["[]{name}[a"]),
            ("a{99999999999}", &["a{99999999999}"]),
        ];
        for (template, values) in cases {
            assert_eq!(Vec::from_iter(draws(template)), values, "{template}");
        }
    }

    #[test]
    fn marked_values_hold_the_marker_and_never_repeat() {
        let values: BTreeSet<_> = (0..2000).map(|_| draw_marked("{unique}")).collect();
        assert_eq!(values.len(), 2000);
        for value in values {
            assert!(value.starts_with(run_marker()) && value.len() == 12);
            assert!(value.starts_with(|first: char| first.is_ascii_lowercase()));
        }
    }

    #[test]
    fn uuids_are_of_version_4() {
        for value in draws("{uuid}") {
            let groups: Vec<_> = value.split('-').collect();
            let lengths: Vec<_> = groups.iter().map(|group| group.len()).collect();
            assert_eq!(lengths, [8, 4, 4, 4, 12]);
            assert!(groups[2].starts_with('4') && groups[3].starts_with(['8', '9', 'a', 'b']));
        }
    }

    #[test]
    fn escaped_text_is_drawn_as_it_was() {
        let mut rng = Rng::with_seed(2);
        let parts = ["[", "]", "{", "}", "\\", "-", "2", "a", "é", "{uuid}"];
        for _ in 0..500 {
            let text: String = (0..8).filter_map(|_| rng.choice(parts)).collect();
            assert_eq!(draw(&escape(&text), &mut rng), text);
            assert!(!varies(&escape(&text)));
        }
    }
}
