//! What a server's refusal says: which fields it is about, and which values it would take.

use std::sync::LazyLock;

use heck::ToSnakeCase;
use regex::Regex;
use serde_json::Value;
use specguard_runtime::events::Failure;

/// Keys of an error body whose values repeat the request or point at documentation.
const ECHOES: [&str; 9] = [
    "url",
    "input",
    "instance",
    "type",
    "documentation_url",
    "trace_id",
    "request_id",
    "timestamp",
    "info",
];

/// Keys of an error body that only give it its structure.
const FRAME: [&str; 20] = [
    "message",
    "msg",
    "detail",
    "details",
    "error",
    "errors",
    "title",
    "status",
    "code",
    "loc",
    "name",
    "field",
    "description",
    "location",
    "reason",
    "pointer",
    "source",
    "errno",
    "ctx",
    "invalid_params",
];

fn expression(pattern: &str) -> Regex {
    Regex::new(pattern).expect("a valid expression")
}

/// A 4xx, or a setup that gave nothing.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Answer {
    pub status: u16,
    /// The words of the body: problem+json, FastAPI's list, any other JSON, or plain text.
    pub text: String,
}

impl Answer {
    pub fn new(status: u16, body: &str) -> Self {
        let mut words = Vec::new();
        match serde_json::from_str(body) {
            Ok(json) => collect(&json, &mut words),
            Err(_) => words.push(body.to_owned()),
        }
        let text = words
            .join(" ")
            .split_whitespace()
            .collect::<Vec<_>>()
            .join(" ");
        Self { status, text }
    }

    pub fn of(failure: &Failure) -> Self {
        Self::new(
            failure.status.unwrap_or_default(),
            failure.response.as_deref().unwrap_or_default(),
        )
    }

    /// Whether it has the snake_case `name` as whole words, in any spelling.
    pub fn names(&self, name: &str) -> bool {
        let text = format!("_{}_", self.text.to_snake_case());
        let mut words = self.text.split(|each: char| !each.is_alphanumeric());
        let glued = name.replace('_', "");
        !name.is_empty()
            && (text.contains(&format!("_{name}_"))
                || words.any(|word| word.eq_ignore_ascii_case(&glued)))
    }

    /// The fields that it calls missing, as it spells them.
    pub fn missing(&self) -> Vec<&str> {
        static FORMS: LazyLock<[Regex; 3]> = LazyLock::new(|| {
            [
                r#"(?i)(?:missing|required)[a-z ]{0,30}?[:`'"]+ ?[`'"]?([a-z_][\w-]*)"#,
                r#"(?i)([a-z_][\w-]*)[`'"\]]*:? (?:is |field )?(?:an? )?(?:required|missing|must be (?:set|provided|given))"#,
                r"(?i)missing (?:(?:required|field|parameter|property) )*([a-z_][\w-]*)",
            ]
            .map(expression)
        });
        let found = FORMS.iter().flat_map(|form| form.captures_iter(&self.text));
        let mut names: Vec<&str> = found
            .filter_map(|found| Some(found.get(1)?.as_str()))
            .filter(|name| !["field", "is", "body"].contains(&&*name.to_lowercase()))
            .collect();
        names.dedup();
        names
    }

    /// The values that it offers.
    pub fn offers(&self) -> Vec<Value> {
        static LEAD: LazyLock<Regex> = LazyLock::new(|| {
            expression(
                r"(?i)(?:one of|must be|should be|expected|allowed|valid|supported|permitted)(?: (?:values?|options?|are|is|either|one of))*:? ?(.{1,200})",
            )
        });
        static ITEM: LazyLock<Regex> = LazyLock::new(|| {
            expression(
                r#"[`'"]([\w.+/-]{1,40})[`'"]|(?:^|\[|, | or )([\w+/-]{1,40})(?:$|[,\].]| or )"#,
            )
        });
        let lists = LEAD
            .captures_iter(&self.text)
            .filter_map(|found| found.get(1));
        let items = lists
            .flat_map(|list| ITEM.captures_iter(list.as_str()))
            .filter_map(|item| item.get(1).or(item.get(2)));
        items
            .take(2)
            .flat_map(|item| {
                item.as_str()
                    .parse::<i64>()
                    .ok()
                    .map(Value::from)
                    .into_iter()
                    .chain([item.as_str().into()])
            })
            .collect()
    }

    /// Whether the two say the same but for ids, times and drawn values.
    pub fn is_like(&self, other: &Self) -> bool {
        let gist = |answer: &Self| -> Vec<String> {
            let words = answer.text.split(|each: char| !each.is_alphanumeric());
            words
                .filter(|word| word.len() < 12 && word.chars().all(char::is_alphabetic))
                .map(str::to_owned)
                .collect()
        };
        self.status == other.status && gist(self) == gist(other)
    }

    /// Whether it says that the same request may do at another time.
    pub fn is_passing(&self) -> bool {
        ["try_again", "not_ready", "not_yet", "in_progress"]
            .iter()
            .any(|words| self.names(words))
    }

    /// For a reason in `suite.yaml`.
    pub fn quoted(&self) -> String {
        let start: String = self.text.chars().take(140).collect();
        format!("the server answered {} {start}", self.status)
            .trim_end()
            .to_owned()
    }
}

fn collect(json: &Value, words: &mut Vec<String>) {
    match json {
        Value::String(text) => words.push(text.clone()),
        Value::Array(items) => items.iter().for_each(|item| collect(item, words)),
        Value::Object(fields) => {
            // `{ "url": ["is required"] }` is about a field, and `{ "url": "https://…" }` is not.
            for (key, value) in fields
                .iter()
                .filter(|(key, value)| value.is_array() || !ECHOES.contains(&&*key.to_snake_case()))
            {
                words.extend((!FRAME.contains(&&*key.to_snake_case())).then(|| key.clone()));
                collect(value, words);
            }
        }
        _ => {}
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn every_common_error_format_names_its_field() {
        for body in [
            r#"{"detail":[{"type":"missing","loc":["body","ship_to"],"msg":"Field required","input":{"name":"x"}}]}"#,
            r#"{"type":"about:blank","title":"Invalid","invalid-params":[{"name":"shipTo","reason":"is required"}]}"#,
            r#"{"errors":{"ship_to":["is required"]},"url":"https://example.com/name"}"#,
            r#"{"message":"[ShipTo]: Required"}"#,
            "missing field `ship_to` at line 1 column 2",
            "Missing config option: ship_to",
        ] {
            let answer = Answer::new(422, body);
            assert!(
                answer.names("ship_to") && !answer.names("name") && !answer.names("hip"),
                "{answer:?}"
            );
            assert_eq!(
                answer
                    .missing()
                    .first()
                    .map(|name| name.to_snake_case())
                    .as_deref(),
                Some("ship_to"),
                "{answer:?}"
            );
        }
    }

    #[test]
    fn offered_values_are_found() {
        for body in [
            "Input should be 'json' or 'form'",
            "kind must be one of: json, form",
            "unknown variant `x`, expected `json` or `form`",
            "allowed values are [json, form]",
        ] {
            assert_eq!(
                Answer::new(400, body).offers().first(),
                Some(&json!("json")),
                "{body}"
            );
        }
        assert!(
            Answer::new(400, "name must be a valid name for this")
                .offers()
                .is_empty()
        );
    }

    #[test]
    fn drawn_values_do_not_make_an_answer_new() {
        let answer = |body| Answer::new(404, body);
        assert!(
            answer("no branch name-k3j2h1g0f9d8 in 17")
                .is_like(&answer("no branch name-abcdefghijkl in 18"))
        );
        assert!(!answer("missing url").is_like(&answer("missing events")));
    }
}
