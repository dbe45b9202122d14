//! Writes parameters in OpenAPI's styles.

use percent_encoding::{AsciiSet, CONTROLS, utf8_percent_encode};
use serde_json::Value;

use crate::contract::{Location, Serialization, Style};
use crate::redact::RESERVED;
use crate::suite::input::text;

/// What RFC 6265 keeps out of a cookie's value.
const NOT_IN_COOKIES: &AsciiSet = &CONTROLS.add(b' ').add(b'"').add(b',').add(b';').add(b'\\');

pub fn escape(location: Location, text: &str) -> String {
    match location {
        Location::Path | Location::Query => utf8_percent_encode(text, RESERVED).to_string(),
        Location::Cookie => utf8_percent_encode(text, NOT_IN_COOKIES).to_string(),
        Location::Header => text.to_owned(),
    }
}

/// The text for a `{hole}` in a path, or for a header.
pub fn inline(location: Location, how: Serialization, name: &str, value: &Value) -> String {
    let joined = |separator: &str| {
        join(
            location,
            value,
            separator,
            if how.explode { "=" } else { separator },
        )
    };
    match how.style {
        Style::Json => escape(location, &value.to_string()),
        Style::Label => format!(".{}", joined(if how.explode { "." } else { "," })),
        Style::Matrix => {
            let pairs = pairs(location, how, name, value);
            let bare = pairs
                .iter()
                .map(|pair| pair.strip_suffix('=').unwrap_or(pair));
            bare.map(|pair| format!(";{pair}")).collect()
        }
        style => joined(&separator(location, style)),
    }
}

/// The `name=value` pairs for a query, a form or a cookie.
pub fn pairs(location: Location, how: Serialization, name: &str, value: &Value) -> Vec<String> {
    let pair =
        |name: &str, value: &str| format!("{}={}", escape(location, name), escape(location, value));
    let each = |name: &str, value: &Value| pairs(location, how, name, value);
    match (how.style, value) {
        (Style::Json, _) => vec![pair(name, &value.to_string())],
        (Style::DeepObject, Value::Object(fields)) => (fields.iter())
            .flat_map(|(key, field)| each(&format!("{name}[{key}]"), field))
            .collect(),
        (Style::DeepObject, Value::Array(items)) => (items.iter().enumerate())
            .flat_map(|(index, item)| each(&format!("{name}[{index}]"), item))
            .collect(),
        (_, Value::Array(items)) if how.explode => {
            items.iter().map(|item| pair(name, &text(item))).collect()
        }
        (_, Value::Object(fields)) if how.explode => (fields.iter())
            .flat_map(|(key, field)| match field {
                Value::Array(_) => each(key, field),
                _ => vec![pair(key, &text(field))],
            })
            .collect(),
        (style, _) => {
            let separator = separator(location, style);
            vec![pair(name, "") + &join(location, value, &separator, &separator)]
        }
    }
}

fn separator(location: Location, style: Style) -> String {
    match style {
        Style::SpaceDelimited => escape(location, " "),
        Style::PipeDelimited => escape(location, "|"),
        Style::TabDelimited => escape(location, "\t"),
        _ => ",".to_owned(),
    }
}

/// The items or fields of `value` with `separator` between them, and `equals` after each key.
fn join(location: Location, value: &Value, separator: &str, equals: &str) -> String {
    let word = |value| escape(location, &text(value));
    let words: Vec<String> = match value {
        Value::Array(items) => items.iter().map(word).collect(),
        Value::Object(fields) => (fields.iter())
            .map(|(key, field)| format!("{}{equals}{}", escape(location, key), word(field)))
            .collect(),
        scalar => vec![word(scalar)],
    };
    words.join(separator)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    /// The table of style examples in OpenAPI 3.1.1, with the keys in our order.
    #[test]
    fn styles_are_written_as_the_specification_shows() {
        use Style::*;
        let table = [
            (
                Matrix,
                false,
                [";c=blue", ";c=blue,black", ";c=B,150,R,100"],
            ),
            (Matrix, true, [";c=blue", ";c=blue;c=black", ";B=150;R=100"]),
            (Label, false, [".blue", ".blue,black", ".B,150,R,100"]),
            (Label, true, [".blue", ".blue.black", ".B=150.R=100"]),
            (Simple, false, ["blue", "blue,black", "B,150,R,100"]),
            (Simple, true, ["blue", "blue,black", "B=150,R=100"]),
            (Form, false, ["c=blue", "c=blue,black", "c=B,150,R,100"]),
            (Form, true, ["c=blue", "c=blue&c=black", "B=150&R=100"]),
            (
                SpaceDelimited,
                false,
                ["c=blue", "c=blue%20black", "c=B%20150%20R%20100"],
            ),
            (
                PipeDelimited,
                false,
                ["c=blue", "c=blue%7Cblack", "c=B%7C150%7CR%7C100"],
            ),
            (
                TabDelimited,
                false,
                ["c=blue", "c=blue%09black", "c=B%09150%09R%09100"],
            ),
            (
                DeepObject,
                true,
                [
                    "c=blue",
                    "c%5B0%5D=blue&c%5B1%5D=black",
                    "c%5BB%5D=150&c%5BR%5D=100",
                ],
            ),
        ];
        let values = [
            json!("blue"),
            json!(["blue", "black"]),
            json!({"B": 150, "R": 100}),
        ];
        for (style, explode, expected) in table {
            let how = Serialization { style, explode };
            let write = |value| match style {
                Matrix | Label | Simple => inline(Location::Path, how, "c", value),
                _ => pairs(Location::Query, how, "c", value).join("&"),
            };
            assert_eq!(values.each_ref().map(write), expected, "{how:?}");
        }
    }

    #[test]
    fn a_server_reads_back_any_text_in_a_query() {
        let mut rng = fastrand::Rng::with_seed(1);
        let parts = [
            "&", "=", "+", " ", "%", "%41", "#", "?", ",", "é", "\n", "a",
        ];
        let mut word = || (0..5).filter_map(|_| rng.choice(parts)).collect::<String>();
        for _ in 0..300 {
            let (name, items) = (word(), [word(), word()]);
            let how = Serialization::usual(Location::Query);
            let query = pairs(Location::Query, how, &name, &json!(items)).join("&");
            let read: Vec<_> = url::form_urlencoded::parse(query.as_bytes())
                .into_owned()
                .collect();
            assert_eq!(read, items.map(|item| (name.clone(), item)));
        }
    }
}
