//! Reads JSON and YAML text within fixed limits, with errors that show the file, line and column.

mod error;
mod lenient;

use serde::de::DeserializeOwned;
use serde_json::Value;
use serde_saphyr::{DuplicateKeyPolicy, NonFiniteFloatPolicy, Options};

pub use error::DocumentError;

/// The most text that one document may hold, in bytes.
pub const MAX_BYTES: usize = 128 << 20;
/// How deeply a document may nest. This is also the limit of `serde_json`.
const MAX_DEPTH: usize = 127;
/// How many values the aliases of a YAML document may expand to.
const MAX_ALIASED_VALUES: usize = 2_000_000;

/// A document that another tool wrote, read as its author meant it.
#[derive(Clone, Debug, PartialEq)]
pub struct Document {
    /// What it holds. Keys are strings, and integers beyond 64 bits are floats.
    pub value: Value,
    /// A JSON Pointer to each key that is given more than once. The last one counts.
    pub repeated_keys: Vec<String>,
}

/// Reads JSON or YAML `text` as a `T`. `file` names it in errors. A repeated key is an error.
pub fn parse<T: DeserializeOwned>(file: &str, text: &str) -> Result<T, DocumentError> {
    parse_with(file, text, yaml_options())
}

/// Like [`parse`], but JSON too is read as YAML, whose reader can tell where a value stands.
pub fn parse_yaml<T: DeserializeOwned>(file: &str, text: &str) -> Result<T, DocumentError> {
    serde_saphyr::from_str_with_options(text, yaml_options())
        .map_err(|error| DocumentError::yaml(file, text, &error))
}

/// Reads JSON or YAML `text` of any shape. `file` names it in errors.
pub fn parse_any(file: &str, text: &str) -> Result<Document, DocumentError> {
    let mut options = yaml_options();
    options.duplicate_keys = DuplicateKeyPolicy::PassThrough;
    options.non_finite_float_policy = NonFiniteFloatPolicy::AsString;
    options.null_as_string = true;
    options.ignore_binary_tag_for_string = true;
    // Prose that was once decoded wrongly holds these, and YAML forbids them.
    let is_stray = |c: char| matches!(c, '\u{7f}'..='\u{84}' | '\u{86}'..='\u{9f}');
    match parse_with(file, text, options.clone()) {
        Err(_) if text.contains(is_stray) => {
            parse_with(file, &text.replace(is_stray, "\u{fffd}"), options)
        }
        read => read,
    }
}

/// `value` as YAML, with each text on one line.
pub fn to_yaml(value: &impl serde::Serialize) -> String {
    let options =
        serde_saphyr::ser_options! { prefer_block_scalars: false, compact_list_indent: false };
    serde_saphyr::to_string_with_options(value, options).expect("all keys are strings")
}

/// The one of `known` that `word` is most likely a misspelling of.
pub fn closest<'a>(word: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    known
        .into_iter()
        .map(|candidate| (strsim::jaro_winkler(word, candidate), candidate))
        .filter(|(likeness, _)| *likeness > 0.8)
        .max_by(|one, other| one.0.total_cmp(&other.0))
        .map(|(_, candidate)| candidate)
}

fn parse_with<T: DeserializeOwned>(
    file: &str,
    text: &str,
    options: Options,
) -> Result<T, DocumentError> {
    let text = text.trim_start_matches('\u{feff}');
    if text.trim_start().starts_with(['{', '[']) || file.ends_with(".json") && text.starts_with('/')
    {
        // Broken JSON is often valid YAML with another meaning, so only a YAML file falls through.
        match serde_json::from_str(text) {
            Err(_) if file.ends_with(".yaml") || file.ends_with(".yml") => {}
            read => return read.map_err(|error| DocumentError::json(file, text, &error)),
        }
    }
    serde_saphyr::from_str_with_options(text, options)
        .map_err(|error| DocumentError::yaml(file, text, &error))
}

/// YAML 1.2, in which `NO`, `on` and `007` are strings.
fn yaml_options() -> Options {
    let mut options = serde_saphyr::options! {
        strict_booleans: true,
        leading_zero_numbers_as_strings: true,
        allow_numeric_underscores: false,
        emit_comments: false,
        with_snippet: false,
    };
    options.alias_limits.max_total_replayed_events = MAX_ALIASED_VALUES;
    // Counts that the size of the text already bounds need no limit of their own.
    options.budget = serde_saphyr::budget! {
        max_depth: MAX_DEPTH,
        max_total_scalar_bytes: MAX_BYTES,
        max_events: usize::MAX,
        max_nodes: usize::MAX,
        max_aliases: usize::MAX,
        max_anchors: usize::MAX,
        max_merge_keys: usize::MAX,
        max_recorded_anchor_events: MAX_ALIASED_VALUES,
        enforce_alias_anchor_ratio: false,
    };
    options
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn refusal(file: &str, text: &str) -> String {
        parse_any(file, text).unwrap_err().to_string()
    }

    #[test]
    fn sloppy_yaml_is_read_as_meant() {
        let text = "\u{feff}base: &b {a: 1}\r\n200:\r\n  <<: *b\r\n  null: [NO, on, 2020-01-01, 007, 1_0]\r\n";
        assert_eq!(
            parse_any("a.yaml", text).unwrap().value,
            json!({"base": {"a": 1}, "200": {"a": 1, "null": ["NO", "on", "2020-01-01", "007", "1_0"]}})
        );
    }

    #[test]
    fn garbled_prose_is_no_syntax_error() {
        let read = parse_any("a.yaml", "- itâ\u{80}\u{99}s").unwrap();
        assert_eq!(read.value, json!(["itâ\u{fffd}\u{fffd}s"]));
    }

    #[test]
    fn huge_integers_become_floats() {
        for (file, text) in [
            ("a.yaml", "- 100000000000000000000"),
            ("a.json", "[100000000000000000000]"),
        ] {
            assert_eq!(parse_any(file, text).unwrap().value, json!([1e20]));
        }
    }

    #[test]
    fn repeated_keys_are_named() {
        for text in [r#"{"a/b": [{"k": 1, "k": 2}]}"#, "a/b:\n- k: 1\n  k: 2"] {
            let document = parse_any("a", text).unwrap();
            assert_eq!(document.value, json!({"a/b": [{"k": 2}]}));
            assert_eq!(document.repeated_keys, ["/a~1b/0/k"]);
        }
    }

    #[test]
    fn a_syntax_error_shows_file_line_and_caret() {
        let json = refusal("a.json", "{\n  \"é\": 1 \"b\": 2\n}");
        assert!(json.contains("a.json:2:10") && json.contains('^'), "{json}");
        let yaml = refusal("a.yaml", "a: 1\nb: c: d\n");
        assert!(yaml.contains("a.yaml:2:") && yaml.contains('^'), "{yaml}");
    }

    #[test]
    fn what_only_looks_right_is_pointed_at() {
        let space = refusal("a.yaml", "a:\u{a0}1\nb:\n  c: 2");
        assert!(
            space.contains("no-break space") && space.contains("a.yaml:1:3"),
            "{space}"
        );
        let comment = refusal("a.json", "// note\n{\n  \"a\": 1\n}");
        assert!(comment.contains("a.json:1:1"), "{comment}");
    }

    #[test]
    fn a_misspelt_key_gets_a_suggestion() {
        #[derive(Debug, serde::Deserialize)]
        #[serde(deny_unknown_fields)]
        struct Settings {
            #[serde(rename = "read_only")]
            _read_only: bool,
        }
        for text in ["readonly: true", r#"{"readonly": true}"#] {
            let message = parse::<Settings>("a", text).unwrap_err().to_string();
            assert!(message.contains("did you mean `read_only`?"), "{message}");
        }
    }

    #[test]
    fn deep_nesting_is_refused() {
        let deep = "[".repeat(100_000);
        for file in ["a.json", "a.yaml"] {
            let message = refusal(file, &deep);
            assert!(
                message.contains("limit") && message.len() < 1000,
                "{message}"
            );
        }
    }

    #[test]
    fn aliases_that_multiply_text_are_refused() {
        let text = format!("a: &a {}\nb: [{}]", "x".repeat(1 << 20), "*a,".repeat(5000));
        assert!(refusal("a.yaml", &text).contains("limit"));
    }
}
