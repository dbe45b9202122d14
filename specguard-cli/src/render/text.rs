//! Other people's text as comments and literals, where it stays text.

use std::fmt::Write;

use serde_json::Value;

use crate::plan::Note;

/// The width that comments are wrapped to.
const WIDTH: usize = 100;

/// JSON up to this long stays on one line.
const SHORT_JSON: usize = 44;

/// Whether the character shows as itself: no control, no bidi mark, nothing invisible.
fn is_visible(character: char) -> bool {
    matches!(character, '"' | '\'' | '\\') || character.escape_debug().len() == 1
}

/// `//` lines for `notes`.
pub fn comments(notes: &[Note], indent: usize) -> String {
    let mut text = String::new();
    for note in notes {
        let words: String = note
            .text
            .chars()
            .map(|each| if is_visible(each) { each } else { ' ' })
            .collect();
        let mut column = WIDTH;
        for word in note
            .review
            .then_some("REVIEW:")
            .into_iter()
            .chain(words.split_whitespace())
        {
            let length = word.chars().count() + 1;
            if column + length > WIDTH {
                let _ = write!(
                    text,
                    "{}{:indent$}//",
                    if text.is_empty() { "" } else { "\n" },
                    ""
                );
                column = indent + 2;
            }
            let _ = write!(text, " {word}");
            column += length;
        }
    }
    if text.is_empty() { text } else { text + "\n" }
}

/// A string literal on one line. With `ascii`, every other character is escaped.
pub fn string(text: &str, ascii: bool) -> String {
    if text.contains('"')
        && text
            .chars()
            .all(|each| is_visible(each) && (!ascii || each.is_ascii()))
    {
        return raw_string(text);
    }
    let escaped = |each: char| match each {
        '\'' => each.to_string(),
        _ if ascii => each.escape_default().to_string(),
        _ => each.escape_debug().to_string(),
    };
    format!("\"{}\"", text.chars().map(escaped).collect::<String>())
}

fn raw_string(text: &str) -> String {
    let longest = text
        .split('"')
        .skip(1)
        .map(|after| after.len() - after.trim_start_matches('#').len())
        .max();
    let hashes = "#".repeat(longest.unwrap_or(0) + 1);
    format!("r{hashes}\"{text}\"{hashes}")
}

/// `value` on one line, if it is short.
pub fn short_json(value: &Value) -> Option<String> {
    Some(spaced(value)).filter(|text| text.len() <= SHORT_JSON)
}

/// A raw string literal of `value`, whose later lines are indented by `indent`.
pub fn json_block(value: &Value, indent: usize) -> String {
    let mut text = String::new();
    write_block(&mut text, value, indent, 0);
    let mut visible = String::with_capacity(text.len());
    for each in text.chars() {
        match each {
            _ if each == '\n' || is_visible(each) => visible.push(each),
            _ => each
                .encode_utf16(&mut [0; 2])
                .iter()
                .for_each(|unit| _ = write!(visible, "\\u{unit:04x}")),
        }
    }
    raw_string(&visible)
}

fn spaced(value: &Value) -> String {
    match value {
        Value::Array(items) => format!(
            "[{}]",
            items.iter().map(spaced).collect::<Vec<_>>().join(", ")
        ),
        Value::Object(fields) if !fields.is_empty() => {
            let field = |(key, field): (&String, &Value)| {
                format!("{}: {}", Value::from(key.as_str()), spaced(field))
            };
            format!(
                "{{ {} }}",
                fields.iter().map(field).collect::<Vec<_>>().join(", ")
            )
        }
        scalar => scalar.to_string(),
    }
}

/// `taken` is how much of the line a key has used.
fn write_block(text: &mut String, value: &Value, indent: usize, taken: usize) {
    let line = spaced(value);
    let (brackets, members): (_, Vec<(String, &Value)>) = match value {
        _ if taken > 0 && indent + taken + line.len() < WIDTH - 8 => return text.push_str(&line),
        Value::Array(items) if !items.is_empty() => (
            ['[', ']'],
            items.iter().map(|item| (String::new(), item)).collect(),
        ),
        Value::Object(fields) if !fields.is_empty() => (
            ['{', '}'],
            fields
                .iter()
                .map(|(key, field)| (format!("{}: ", Value::from(key.as_str())), field))
                .collect(),
        ),
        _ => return text.push_str(&line),
    };
    text.push(brackets[0]);
    for (index, (key, member)) in members.iter().enumerate() {
        let _ = write!(
            text,
            "{}\n{:inner$}{key}",
            if index > 0 { "," } else { "" },
            "",
            inner = indent + 4
        );
        write_block(text, member, indent + 4, key.len() + 1);
    }
    let _ = write!(text, "\n{:indent$}{}", "", brackets[1]);
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    const HOSTILE: &str = "a\"#\"## */ \\ \n\r\u{202e}\u{0}é東'";

    #[test]
    fn literals_hold_any_text() {
        for ascii in [true, false] {
            for text in [HOSTILE, "\"#fff\"", "plain"] {
                let literal = string(text, ascii);
                assert_eq!(
                    syn::parse_str::<syn::LitStr>(&literal).unwrap().value(),
                    text
                );
                assert!(literal.chars().all(is_visible), "{literal}");
            }
        }
    }

    #[test]
    fn json_blocks_hold_any_value() {
        let value = json!({ HOSTILE: [HOSTILE, { "a": 1.5 }], "long": vec!["some words"; 12], "empty": {} });
        let literal = json_block(&value, 8);
        let text = syn::parse_str::<syn::LitStr>(&literal).unwrap().value();
        assert_eq!(serde_json::from_str::<Value>(&text).unwrap(), value);
        assert!(!literal.contains('\u{202e}'));
    }

    #[test]
    fn a_comment_cannot_end_itself() {
        let text = comments(
            &[Note::review(format!("{HOSTILE} {}", "word ".repeat(40)))],
            4,
        );
        assert!(text.starts_with("    // REVIEW: a"));
        assert!(text.lines().all(|line| line.starts_with("    // ")
            && line.chars().count() <= WIDTH
            && line.chars().all(is_visible)));
    }
}
