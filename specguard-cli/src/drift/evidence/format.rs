//! The formats of strings.

use serde::{Deserialize, Serialize};

/// How a string that is not empty is written.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Format {
    /// Anything else.
    Text,
    /// `2026-01-31T12:00:00Z`
    DateTime,
    /// `2026-01-31T12:00:00`
    LocalDateTime,
    /// `2026-01-31 12:00:00`
    SpacedDateTime,
    /// `Sat, 31 Jan 2026 12:00:00 GMT`
    HttpDate,
    /// `2026-01-31`
    Date,
    /// `31/01/2026`, `2026/01/31` or `31.01.2026`
    LocalDate,
    /// `12:00:00`
    Time,
    /// A UUID with hyphens.
    Uuid,
    /// An email address.
    Email,
    /// An absolute URL.
    Url,
    /// `12` or `-12.50`
    Numeric,
}

impl Format {
    pub fn of(text: &str) -> Self {
        let bytes = text.as_bytes();
        if bytes.len() == 36 && fits(bytes, b"xxxxxxxx-xxxx-xxxx-xxxx-xxxxxxxxxxxx") {
            return Self::Uuid;
        }
        if matches!(bytes.first(), Some(b'0'..=b'9' | b'-'))
            && let Some(format) = Self::of_digits(text)
        {
            return format;
        }
        if bytes.len() == 29 && fits(bytes, b"???, 99 ??? 9999 99:99:99 GMT") {
            return Self::HttpDate;
        }
        let is_plain = |byte: &u8| {
            byte.is_ascii_alphanumeric() || matches!(byte, b'.' | b'_' | b'-' | b'+' | 0x80..)
        };
        let plain = bytes.iter().take_while(|byte| is_plain(byte)).count();
        match &bytes[plain..] {
            [b':', b'/', b'/', ..] if plain > 0 => Self::Url,
            [b'@', domain @ ..]
                if plain > 0 && !domain.is_empty() && domain.iter().all(is_plain) =>
            {
                Self::Email
            }
            _ => Self::Text,
        }
    }

    fn of_digits(text: &str) -> Option<Self> {
        let bytes = text.as_bytes();
        if fits(bytes, b"9999-99-99") {
            return match &bytes[10..] {
                [] => Some(Self::Date),
                [b' ', time @ ..] if fits(time, b"99:99") => Some(Self::SpacedDateTime),
                [b'T' | b't', time @ ..] if fits(time, b"99:99") => {
                    let has_zone = time
                        .iter()
                        .any(|byte| matches!(byte, b'Z' | b'z' | b'+' | b'-'));
                    Some(if has_zone {
                        Self::DateTime
                    } else {
                        Self::LocalDateTime
                    })
                }
                _ => None,
            };
        }
        let dates = [b"99/99/9999", b"9999/99/99", b"99.99.9999"];
        if bytes.len() == 10 && dates.iter().any(|mask| fits(bytes, *mask)) {
            return Some(Self::LocalDate);
        }
        if fits(bytes, b"99:99:99") && bytes.get(8) != Some(&b':') {
            return Some(Self::Time);
        }
        let unsigned = text.strip_prefix('-').unwrap_or(text);
        let is_digits =
            |part: &str| !part.is_empty() && part.bytes().all(|byte| byte.is_ascii_digit());
        unsigned
            .splitn(2, '.')
            .all(is_digits)
            .then_some(Self::Numeric)
    }

    /// Whether it tells a moment, which may differ between two fetches of one record.
    pub fn is_moment(self) -> bool {
        matches!(
            self,
            Self::DateTime | Self::LocalDateTime | Self::SpacedDateTime | Self::HttpDate
        )
    }

    /// Whether free text or a random id takes this form now and then.
    pub fn happens_by_accident(self) -> bool {
        matches!(self, Self::Text | Self::Email | Self::Url | Self::Numeric)
    }

    pub fn name(self) -> String {
        heck::AsKebabCase(format!("{self:?}")).to_string()
    }
}

/// Whether `bytes` start like `mask`, in which `9` is a digit, `x` a hex digit and `?` anything.
fn fits(bytes: &[u8], mask: &[u8]) -> bool {
    bytes.len() >= mask.len()
        && bytes.iter().zip(mask).all(|(byte, wanted)| match wanted {
            b'9' => byte.is_ascii_digit(),
            b'x' => byte.is_ascii_hexdigit(),
            b'?' => true,
            _ => byte == wanted,
        })
}

#[cfg(test)]
mod tests {
    use super::Format::{self, *};

    #[test]
    fn each_format_is_told_from_its_neighbours() {
        for (text, format) in [
            ("2026-01-31T12:00:00.5-05:00", DateTime),
            ("2026-01-31T12:00:00", LocalDateTime),
            ("2026-01-31 12:00:00", SpacedDateTime),
            ("Sat, 31 Jan 2026 12:00:00 GMT", HttpDate),
            ("2026-01-31", Date),
            ("2026-01-31 was cold", Text),
            ("2026/01/31", LocalDate),
            ("12:00:00", Time),
            ("12:00:00:1f:aa:03", Text),
            ("12345678-1234-4234-8234-123456789abc", Uuid),
            ("7é@example.test", Email),
            ("@all", Text),
            ("git+ssh://host/x", Url),
            ("see https://host", Text),
            ("-12.50", Numeric),
            ("1.2.3", Text),
            ("-", Text),
        ] {
            assert_eq!(Format::of(text), format, "{text}");
        }
    }
}
