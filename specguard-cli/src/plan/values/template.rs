//! Text with random parts, which the runtime draws anew for each request.

use std::fmt::{self, Write};

/// The length of `{unique}`.
const UNIQUE_LENGTH: u64 = 12;

/// One part of a [`Template`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Piece {
    Text(String),
    /// So many characters, each from one of these ranges.
    Class(Vec<(char, char)>, u64),
    /// Letters and digits that hold the run's marker.
    Unique,
    Uuid,
}

impl Piece {
    pub fn text(text: &str) -> Self {
        Self::Text(text.to_owned())
    }

    pub fn letters(count: u64) -> Self {
        Self::Class(vec![('a', 'z')], count)
    }

    pub fn digits(lowest: char, count: u64) -> Self {
        Self::Class(vec![(lowest, '9')], count)
    }

    fn len(&self) -> u64 {
        match self {
            Self::Text(text) => text.chars().count() as u64,
            Self::Class(_, count) => *count,
            Self::Unique => UNIQUE_LENGTH,
            Self::Uuid => 36,
        }
    }
}

/// A text as the runtime's `fresh` takes it.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Template(pub Vec<Piece>);

impl Template {
    pub fn len(&self) -> u64 {
        Self::len_of(&self.0)
    }

    pub fn len_of(pieces: &[Piece]) -> u64 {
        pieces.iter().map(Piece::len).sum()
    }

    /// Roughly how many bits of chance a drawn text holds.
    pub fn entropy(&self) -> f64 {
        let bits = |piece: &Piece| match piece {
            Piece::Text(_) => 0.0,
            Piece::Class(ranges, count) => {
                (characters(ranges).count() as f64).log2() * *count as f64
            }
            Piece::Unique => 50.0,
            Piece::Uuid => 122.0,
        };
        self.0.iter().map(bits).sum()
    }

    /// The template with letters after its `{unique}`, or at its end, to make up `length`.
    pub fn padded_to(mut self, length: u64) -> Self {
        let missing = length.saturating_sub(self.len());
        let after = self
            .0
            .iter()
            .position(|piece| *piece == Piece::Unique)
            .map(|at| at + 1);
        if missing > 0 {
            self.0
                .insert(after.unwrap_or(self.0.len()), Piece::letters(missing));
        }
        self
    }

    /// One of the texts that could be drawn. Seeds 0 and 1 take the first and the last character
    /// of each class, where a schema is likeliest to object.
    pub fn sample(&self, seed: u64) -> String {
        let mut rng = fastrand::Rng::with_seed(seed);
        let mut draw = |ranges: &[(char, char)], count: u64| -> String {
            let pool: Vec<char> = characters(ranges).collect();
            let mut pick = || match seed {
                0 => 0,
                1 => pool.len() - 1,
                _ => rng.usize(..pool.len()),
            };
            (0..count).map(|_| pool[pick()]).collect()
        };
        let hex = [('0', '9'), ('a', 'f')];
        let piece = |piece: &Piece| match piece {
            Piece::Text(text) => text.clone(),
            Piece::Class(ranges, count) => draw(ranges, *count),
            Piece::Unique => {
                draw(&[('a', 'z')], 1) + &draw(&[('0', '9'), ('a', 'z')], UNIQUE_LENGTH - 1)
            }
            Piece::Uuid => {
                let [a, b, c, d, e] = [8, 4, 3, 3, 12].map(|count| draw(&hex, count));
                format!("{a}-{b}-4{c}-a{d}-{e}")
            }
        };
        self.0.iter().map(piece).collect()
    }
}

fn characters(ranges: &[(char, char)]) -> impl Iterator<Item = char> {
    ranges.iter().flat_map(|(first, last)| *first..=*last)
}

impl fmt::Display for Template {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        fn escaped(out: &mut fmt::Formatter, character: char, special: &str) -> fmt::Result {
            if special.contains(character) {
                out.write_char('\\')?;
            }
            out.write_char(character)
        }
        for piece in &self.0 {
            match piece {
                Piece::Text(text) => text
                    .chars()
                    .try_for_each(|each| escaped(out, each, "\\[]{}"))?,
                Piece::Unique => out.write_str("{unique}")?,
                Piece::Uuid => out.write_str("{uuid}")?,
                Piece::Class(_, 0) => {}
                Piece::Class(ranges, count) => {
                    out.write_char('[')?;
                    for &(first, last) in ranges {
                        escaped(out, first, "\\[]-")?;
                        if first != last {
                            out.write_char('-')?;
                            escaped(out, last, "\\[]-")?;
                        }
                    }
                    out.write_char(']')?;
                    if *count > 1 {
                        write!(out, "{{{count}}}")?;
                    }
                }
            }
        }
        Ok(())
    }
}
