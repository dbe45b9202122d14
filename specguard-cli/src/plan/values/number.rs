//! Numbers inside, on and just past a schema's bounds.

use serde_json::{Number, Value};

use super::template::{Piece, Template};
use crate::spec::{Bound, Flat, JsonType};

/// Numbers are worked out in millionths, which keeps `0.1 + 0.2` and 64-bit bounds exact.
const ONE: i128 = 1_000_000;

/// The numbers that a schema allows.
#[derive(Clone, Copy, Debug)]
pub struct Range {
    lowest: Option<i128>,
    highest: Option<i128>,
    /// What they are all multiples of.
    unit: Option<i128>,
    integer: bool,
}

fn exact(number: &Number) -> Option<i128> {
    let rounded = || {
        number
            .as_f64()
            .filter(|float| float.abs() < 1e15)
            .map(|float| (float * 1e6).round() as i128)
    };
    number.as_i128().map(|whole| whole * ONE).or_else(rounded)
}

fn value(millionths: i128) -> Option<Value> {
    if millionths % ONE == 0 {
        return Number::from_i128(millionths / ONE).map(Value::Number);
    }
    Some((millionths as f64 / 1e6).into())
}

impl Range {
    pub fn of(flat: &Flat) -> Self {
        let integer = flat.main_type() == Some(JsonType::Integer);
        let stated = flat
            .multiple_of
            .and_then(exact)
            .filter(|unit| *unit > 0 && (!integer || unit % ONE == 0));
        let mut range = Self {
            lowest: None,
            highest: None,
            unit: stated.or(integer.then_some(ONE)),
            integer,
        };
        range.lowest = flat.minimum.and_then(|bound| range.first_inside(bound, 1));
        range.highest = flat.maximum.and_then(|bound| range.first_inside(bound, -1));
        range
    }

    /// The first allowed number from `bound` on, going in the direction of `inward`.
    fn first_inside(&self, bound: Bound, inward: i128) -> Option<i128> {
        let limit = exact(bound.limit)?;
        let nearest = self.unit.map_or(limit, |unit| {
            limit + inward * (-inward * limit).rem_euclid(unit)
        });
        Some(
            nearest
                + if bound.exclusive && nearest == limit {
                    inward * self.step(limit)
                } else {
                    0
                },
        )
    }

    /// The smallest change near `at` that any server can tell, even one with 32-bit floats.
    fn step(&self, at: i128) -> i128 {
        self.unit.unwrap_or(if at.abs() < 10_000 * ONE {
            ONE / 100
        } else {
            ONE
        })
    }

    /// A small, ordinary number. Different variants differ where the range has room.
    pub fn usual(&self, variant: u64) -> Option<Value> {
        let variant = i128::from(variant);
        let width = self
            .lowest
            .zip(self.highest)
            .map_or(i128::MAX, |(low, high)| high - low);
        let step = self.unit.map_or(ONE.min(width / 4), |unit| {
            if unit < ONE && ONE % unit == 0 && width > 4 * ONE {
                ONE
            } else {
                unit
            }
        });
        let start = if self.unit.is_none() {
            step + step / 2
        } else {
            step
        };
        let rising = start.max(self.lowest.unwrap_or(start)) + variant * step;
        value(match self.highest {
            Some(highest) if rising > highest => {
                let falling = highest - variant * step;
                falling.max(self.lowest.unwrap_or(falling))
            }
            _ => rising,
        })
    }

    pub fn lowest(&self) -> Option<Value> {
        value(self.lowest?)
    }

    pub fn highest(&self) -> Option<Value> {
        value(self.highest?)
    }

    pub fn below(&self) -> Option<Value> {
        self.lowest
            .and_then(|lowest| value(lowest - self.step(lowest)))
    }

    pub fn above(&self) -> Option<Value> {
        self.highest
            .and_then(|highest| value(highest + self.step(highest)))
    }

    /// A number in the range that is no multiple of the unit.
    pub fn between_multiples(&self) -> Option<Value> {
        let unit = self.unit?;
        let start = self
            .lowest
            .or(self.highest.map(|highest| (highest - unit).min(unit)))
            .unwrap_or(unit);
        value(start + if self.integer { ONE } else { unit / 2 })
    }

    /// Whole numbers with as many digits as the range allows, up to the nine that fit 32 bits.
    pub fn random(&self) -> Option<Template> {
        let (lowest, highest) = (
            self.lowest.unwrap_or(0) / ONE,
            self.highest.map_or(i128::MAX, |highest| highest / ONE),
        );
        let digits = (2..=9)
            .rev()
            .find(|digits| 10_i128.pow(*digits) - 1 <= highest)?;
        let fits = self.unit == Some(ONE) && lowest <= 10_i128.pow(digits - 1);
        fits.then(|| {
            Template(vec![
                Piece::digits('1', 1),
                Piece::digits('0', u64::from(digits) - 1),
            ])
        })
    }
}
