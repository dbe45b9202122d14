//! Changes the settings in the text of a `suite.yaml`, and keeps its comments and layout.

use serde_json::{Map, Value};

use super::SuiteError;
use super::settings::{SETTINGS_FILE, Settings};
use crate::{document, files};

/// `text` with only those entries rewritten in which it differs from `wanted`.
pub fn rewrite(text: &str, wanted: &Settings) -> Result<String, SuiteError> {
    let (old, new) = (
        as_value(&Settings::parse(SETTINGS_FILE, text)?),
        as_value(wanted),
    );
    if old == new {
        return Ok(text.to_owned());
    }
    let lines: Vec<_> = text.trim_start_matches('\u{feff}').lines().collect();
    let mut out = String::new();
    edit_block(&lines, &old, &new, &mut out);
    match Settings::parse(SETTINGS_FILE, &out) {
        Ok(read) if in_any_order(as_value(&read)) == in_any_order(new) => {
            Ok(files::in_style_of(text, &out))
        }
        _ => Err(SuiteError::Setting(format!(
            "cannot store the new settings in {SETTINGS_FILE}; write it one key a line, with no anchors, and try again"
        ))),
    }
}

/// The settings as they would be read back.
fn as_value(settings: &Settings) -> Value {
    let written = serde_json::to_value(settings).and_then(serde_json::from_value::<Settings>);
    written
        .and_then(serde_json::to_value)
        .expect("settings are JSON")
}

fn in_any_order(mut settings: Value) -> Value {
    let values = settings
        .as_object_mut()
        .into_iter()
        .flat_map(Map::values_mut);
    values
        .filter_map(Value::as_array_mut)
        .for_each(|list| list.sort_by_cached_key(Value::to_string));
    settings
}

/// Edits the entries of a block mapping or sequence, and adds the missing ones at its end.
fn edit_block(lines: &[&str], old: &Value, new: &Value, out: &mut String) {
    let indent = lines
        .iter()
        .find(|line| has_data(line))
        .map_or(0, |line| indent_of(line));
    let starts_entry = |line: &str| {
        has_data(line)
            && indent_of(line) <= indent
            && line.trim_start().starts_with('-') == new.is_array()
    };
    let mut missing = new.clone();
    if let Some(missing) = missing.as_object_mut() {
        missing.retain(|key, value| old.get(key) != Some(value));
    }
    for chunk in lines.chunk_by(|_, next| !starts_entry(next)) {
        let length = chunk
            .iter()
            .rposition(|line| has_data(line))
            .map_or(0, |last| last + 1);
        let (entry, rest) = chunk.split_at(length);
        match (read(entry), &mut missing) {
            (Some(Value::Array(found)), Value::Array(missing)) => {
                match missing.iter().position(|item| found.first() == Some(item)) {
                    Some(index) => {
                        missing.remove(index);
                        push_lines(out, entry);
                    }
                    None => push_comments(out, entry, indent),
                }
            }
            (Some(Value::Object(found)), Value::Object(missing)) if found.len() == 1 => {
                let key = found.keys().next().expect("it has one");
                edit_entry(
                    entry,
                    key,
                    &old[key],
                    missing.remove(key).as_ref().or(new.get(key)),
                    out,
                );
            }
            _ => push_lines(out, entry),
        }
        push_lines(out, rest);
    }
    if !is_empty(&missing) {
        push_yaml(out, &missing, indent);
    }
}

fn edit_entry(lines: &[&str], key: &str, old: &Value, new: Option<&Value>, out: &mut String) {
    let indent = indent_of(lines[0]);
    let is_block = lines
        .get(1..)
        .and_then(|rest| rest.iter().find(|line| has_data(line)))
        .is_some_and(|line| !line.trim_start().starts_with(['[', '{']))
        && read(&lines[..1]).is_some_and(|head| head[key].is_null());
    match new {
        Some(new) if new == old => push_lines(out, lines),
        Some(new)
            if is_block
                && !is_empty(new)
                && ((old.is_object() && new.is_object()) || (indent == 0 && new.is_array())) =>
        {
            push_lines(out, &lines[..1]);
            edit_block(&lines[1..], old, new, out);
        }
        _ => {
            push_comments(out, lines, indent);
            if let Some(new) = new.filter(|new| indent > 0 || !is_empty(new)) {
                push_yaml(
                    out,
                    &Map::from_iter([(key.to_owned(), new.clone())]).into(),
                    indent,
                );
            }
        }
    }
}

/// Keeps the comments of an entry that goes. A `#` starts one if the entry reads the same without it.
fn push_comments(out: &mut String, entry: &[&str], indent: usize) {
    let whole = read(entry);
    for (index, line) in entry.iter().enumerate() {
        let starts_comment = |&start: &usize| {
            read(&[&entry[..index], &[&line[..start]], &entry[index + 1..]].concat()) == whole
        };
        if let Some(start) = line
            .match_indices('#')
            .map(|(start, _)| start)
            .find(starts_comment)
        {
            *out += &format!("{:indent$}{}\n", "", &line[start..]);
        }
    }
}

fn push_yaml(out: &mut String, value: &Value, indent: usize) {
    document::to_yaml(value)
        .lines()
        .for_each(|line| *out += &format!("{:indent$}{line}\n", ""));
}

fn push_lines(out: &mut String, lines: &[&str]) {
    out.extend(lines.iter().flat_map(|line| [line, "\n"]));
}

fn read(lines: &[&str]) -> Option<Value> {
    Some(
        document::parse_any(SETTINGS_FILE, &lines.join("\n"))
            .ok()?
            .value,
    )
}

fn has_data(line: &str) -> bool {
    !matches!(line.trim(), "" | "---") && !line.trim_start().starts_with('#')
}

fn indent_of(line: &str) -> usize {
    line.len() - line.trim_start().len()
}

fn is_empty(value: &Value) -> bool {
    value.is_null()
        || value.as_array().is_some_and(Vec::is_empty)
        || value.as_object().is_some_and(Map::is_empty)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::plan::{Input, Mark};

    const TEXT: &str = "# 1\nversion: 1\nbudget: 5 # 2\ndescriptions: ['a #b.yaml'] # 3\nrepairs:\n    # 4\n    POST /a:\n        /x: {value: 1} # 5\n\
        skip: # 6\n  t1: why # 7\nknown_failures:\n# 8\n- {test: t1, status: 500, rule: status, seen: '500'} # 9\n# 10\n";

    #[test]
    fn untouched_entries_keep_their_bytes() {
        let mut settings = Settings::parse("s.yaml", TEXT).unwrap();
        settings.skip.insert("t2".into(), "slow".into());
        let text = format!("\u{feff}{}", TEXT.replace('\n', "\r\n"));
        assert_eq!(
            rewrite(&text, &settings).unwrap(),
            text.replace("# 7\r\n", "# 7\r\n  t2: slow\r\n")
        );
    }

    #[test]
    fn any_changes_are_stored_and_lose_no_comment() {
        let mut random = fastrand::Rng::with_seed(3);
        for _ in 0..30 {
            let mut text = TEXT.to_owned();
            for _ in 0..8 {
                let mut settings = Settings::parse("s.yaml", &text).unwrap();
                let word = random
                    .choice(["t1", "/x", "POST /a", "a: #b", "two\nlines", "null", "- 1"])
                    .unwrap()
                    .to_owned();
                let input = Input {
                    value: Some(serde_json::json!([word, 1])),
                    ..Input::default()
                };
                let mark = Mark {
                    test: word.clone(),
                    operation: None,
                    status: 200,
                    pointer: String::new(),
                    rule: "type".into(),
                    seen: word.clone(),
                };
                match random.u8(..8) {
                    0 => settings.budget = random.bool().then_some(7),
                    1 => settings.descriptions = vec![word],
                    2 => _ = settings.skip.insert(word.clone(), word),
                    3 => _ = settings.skip.pop_first(),
                    4 => {
                        _ = settings
                            .repairs
                            .entry("POST /a".into())
                            .or_default()
                            .insert(word, input)
                    }
                    5 => settings.repairs.clear(),
                    6 => settings.known_failures.push(mark),
                    _ => _ = settings.known_failures.pop(),
                }
                text = rewrite(&text, &settings).unwrap_or_else(|_| panic!("{text}\n{settings:?}"));
                assert_eq!(Settings::parse("s.yaml", &text).unwrap(), settings);
                assert!(
                    (1..=10).all(|n| text.contains(&format!("# {n}\n"))),
                    "{text}"
                );
            }
        }
    }
}
