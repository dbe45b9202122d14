//! Reads RFC 3339 date-times, just far enough to compare them. A date library would add to the
//! build of every suite.

/// The seconds since a fixed day and the digits of the fraction, if `text` is a date-time.
pub fn parse(text: &str) -> Option<(i64, &str)> {
    let (stamp, rest) = text.split_at_checked(19)?;
    let fields = stamp
        .split(['-', 'T', 't', ' ', ':'])
        .map(|field| field.parse::<u16>().ok().map(i64::from));
    let [year, month, day, hour, minute, second] = fields.collect::<Option<Vec<_>>>()?[..] else {
        return None;
    };
    let (fraction, zone) = rest.split_at(rest.find(['Z', 'z', '+', '-']).unwrap_or(rest.len()));
    let offset = match zone {
        // Servers that store UTC often leave the zone out.
        "" | "Z" | "z" => 0,
        _ => {
            let clock = i64::from(zone.replace(':', "").parse::<i16>().ok()?);
            clock / 100 * 60 + clock % 100
        }
    };
    let digits = if fraction.is_empty() {
        ""
    } else {
        fraction.strip_prefix('.')?
    };
    // With years that start in March, the leap day comes last.
    let (year, month) = if month <= 2 {
        (year - 1, month + 9)
    } else {
        (year, month - 3)
    };
    let days = year * 365 + year / 4 - year / 100 + year / 400 + (153 * month + 2) / 5 + day;
    Some((
        ((days * 24 + hour) * 60 + minute - offset) * 60 + second,
        digits.trim_end_matches('0'),
    ))
}

#[cfg(test)]
mod tests {
    use super::parse;

    #[test]
    fn spellings_of_one_instant_are_equal() {
        let instant = parse("2024-03-01T00:30:00Z");
        assert!(instant.is_some());
        for same in [
            "2024-02-29T23:00:00.000-01:30",
            "2024-03-01 02:30:00+0200",
            "2024-03-01T00:30:00",
        ] {
            assert_eq!(parse(same), instant, "{same}");
        }
        assert_eq!(
            parse("2023-12-31T23:00:00-01:00"),
            parse("2024-01-01T00:00:00Z")
        );
        for other in [
            "2024-03-01T00:30:00.5Z",
            "2024-03-01T00:30:00+01:00",
            "2024-03-01",
            "2024-03-01T00:30:00 or so",
        ] {
            assert_ne!(parse(other), instant, "{other}");
        }
    }
}
