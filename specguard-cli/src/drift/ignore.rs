//! The user's patterns for findings that do not count.

use std::sync::LazyLock;

use regex::Regex;

use super::DriftError;
use crate::report::Finding;

/// `[METHOD /route] [path]`, where `*` stands for part of one segment and `**` for any number.
#[derive(Debug)]
pub struct Pattern {
    operation: Regex,
    field: Regex,
}

impl Pattern {
    pub fn parse(text: &str) -> Result<Self, DriftError> {
        static OPERATION: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(r"^([A-Za-z]+|\*) +([/{]\S*) *").expect("the pattern is valid")
        });
        let refuse = || DriftError::BadPattern(text.to_owned());
        let (operation, field) = match OPERATION.captures(text.trim()) {
            Some(found) => {
                let operation = format!("{} {}", found[1].to_uppercase(), &found[2]);
                (
                    wildcards(&operation, "[^/]*"),
                    &text.trim()[found[0].len()..],
                )
            }
            // A JSON Pointer, or a route without its method, would silently match nothing.
            None if text.trim().is_empty() || text.starts_with(['/', '$']) => return Err(refuse()),
            None => (".*".to_owned(), text.trim()),
        };
        let field = match field {
            "" => String::new(),
            header if header.starts_with("header ") => format!("(?i){}$", wildcards(header, ".*")),
            path => format!(r"{}($|[.\[<])", wildcards(path, r"[^.]*")),
        };
        let compile = |pattern: String| Regex::new(&pattern).map_err(|_| refuse());
        Ok(Self {
            operation: compile(format!("(?s)^{operation}$"))?,
            field: compile(format!("(?s)^{field}"))?,
        })
    }

    /// Whether the finding is at the pattern's place, or inside it. A path need not name variants.
    pub fn covers(&self, finding: &Finding) -> bool {
        static VARIANT: LazyLock<Regex> =
            LazyLock::new(|| Regex::new(r"^<[^>]*>\.|<[^>]*>").expect("the pattern is valid"));
        self.operation.is_match(&finding.endpoint)
            && (self.field.is_match(&finding.field)
                || self
                    .field
                    .is_match(&VARIANT.replace_all(&finding.field, "")))
    }
}

fn wildcards(text: &str, one_segment: &str) -> String {
    let escaped = regex::escape(text).replace(r"\*\*\.", r"(.*\.)?");
    escaped.replace(r"\*\*", ".*").replace(r"\*", one_segment)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::report::Rule;

    #[test]
    fn patterns_cover_their_place_and_what_is_inside() {
        for (pattern, field, expected) in [
            ("meta", "meta.took", true),
            ("meta", "metal", false),
            ("meta", "data.meta", false),
            ("**.meta", "meta", true),
            ("**.meta", "[].owner.meta[]", true),
            ("**.meta", "[].the_meta", false),
            ("*.debug_*", "[].debug_id", true),
            ("[].x", "[]<click>.x", true),
            ("header X-Rate*", "header x-ratelimit", true),
            ("GET /pets/*", "", true),
            ("* /pets/{id} name", "name", true),
            ("GET /* name", "name", false),
            ("POST /** name", "name", false),
        ] {
            let finding = Finding {
                rule: Rule::TypeChanged,
                endpoint: "GET /pets/{id}".into(),
                status: None,
                field: field.into(),
                detail: String::new(),
            };
            assert_eq!(
                Pattern::parse(pattern).unwrap().covers(&finding),
                expected,
                "{pattern} on {field}"
            );
        }
        assert!(Pattern::parse("/meta/took").is_err() && Pattern::parse(" ").is_err());
    }
}
