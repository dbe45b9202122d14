//! Splits text into items.

use std::borrow::Cow;
use std::collections::HashSet;

use rustc_lexer::LiteralKind;

use super::item::HEADER;
use super::tokens::{Preamble, Token, TokenKind, lex, skip_group};
use super::{Block, Item, Kind, hash};
use crate::diff::short_hash;
use crate::plan;

const KEYWORDS: [&str; 9] = [
    "fn", "mod", "use", "const", "static", "type", "struct", "enum", "trait",
];
/// Modules below this depth are taken as single items, which bounds the recursion.
const MAX_DEPTH: usize = 16;

/// Why a file cannot be split.
#[derive(Debug)]
pub struct Fault {
    pub offset: usize,
    pub problem: &'static str,
}

const CONFLICT: &str = "a merge conflict is not resolved";

/// Leaves out both sides of each merge conflict, so that those lines are generated anew.
pub fn without_conflicts(text: &str) -> Cow<'_, str> {
    if !text.contains("<<<<<<<") {
        return text.into();
    }
    let mut is_inside = false;
    let is_settled = |line: &&str| {
        let was_inside = is_inside;
        is_inside = line.starts_with("<<<<<<<") || (is_inside && !line.starts_with(">>>>>>>"));
        !was_inside && !is_inside
    };
    text.split_inclusive('\n').filter(is_settled).collect()
}

pub fn contract(text: &str) -> Result<Block, Fault> {
    let mut block = Block::default();
    let mut end = 0;
    for line in text.lines().map(str::trim).filter(|line| !line.is_empty()) {
        let offset = text.len() - text[end..].trim_start().len();
        let key = serde_json::Deserializer::from_str(line.trim_start_matches('['))
            .into_iter()
            .next();
        let Some(Ok(name)) = key else {
            return Err(Fault {
                offset,
                problem: "this is no [\"key\", value] pair",
            });
        };
        let (lead, hash) = (text[end..offset].to_owned(), short_hash(line));
        block.items.push(Item {
            lead,
            text: line.to_owned(),
            name,
            kind: Kind::Entry,
            hash,
            body: None,
        });
        end = offset + line.len();
    }
    block.end = text[end..].to_owned();
    Ok(block)
}

pub fn rust(text: &str) -> Result<Block, Fault> {
    let tokens = lex(text);
    check(text, &tokens)?;
    Ok(Splitter { text, position: 0 }.block(&tokens, text.len(), 0))
}

/// Only what would make items end in the wrong place is an error. The rest is rustc's to judge.
fn check(text: &str, tokens: &[Token]) -> Result<(), Fault> {
    let mut open = Vec::new();
    for token in tokens {
        let fault = |problem| {
            Err(Fault {
                offset: token.start,
                problem,
            })
        };
        match token.kind {
            TokenKind::Lt if text[token.start..].starts_with("<<<<<<<") => return fault(CONFLICT),
            TokenKind::Literal { .. } if token.text.contains("\n<<<<<<< ") => {
                return fault(CONFLICT);
            }
            TokenKind::BlockComment { terminated: false } => {
                return fault("this comment never ends");
            }
            TokenKind::Literal {
                kind:
                    LiteralKind::Str { terminated: false }
                    | LiteralKind::RawStr {
                        terminated: false, ..
                    },
                ..
            } => return fault("this string never ends"),
            _ if token.opens() => open.push(token),
            _ if token.closes() => {
                let pair = (open.pop().map_or("", |open| open.text), token.text);
                if !matches!(pair, ("(", ")") | ("[", "]") | ("{", "}")) {
                    return fault("this bracket closes nothing");
                }
            }
            _ => {}
        }
    }
    open.pop().map_or(Ok(()), |token| {
        Err(Fault {
            offset: token.start,
            problem: "this bracket is never closed",
        })
    })
}

struct Splitter<'a> {
    text: &'a str,
    /// How much of the text has been handed out.
    position: usize,
}

impl Splitter<'_> {
    fn take(&mut self, end: usize) -> String {
        let start = std::mem::replace(&mut self.position, end);
        self.text[start..end].to_owned()
    }

    fn block(&mut self, mut tokens: &[Token], end: usize, depth: usize) -> Block {
        let mut items = Vec::new();
        let header = self.header_length(tokens, depth);
        if header > 0 {
            items.push(self.item(&tokens[..header], HEADER.to_owned(), Kind::Remark));
            tokens = &tokens[header..];
        }
        while !tokens.is_empty() {
            let (item, length) = self.next_item(tokens, depth);
            items.push(item);
            tokens = &tokens[length..];
        }
        let mut names = HashSet::new();
        for item in &mut items {
            while !names.insert(item.name.clone()) {
                item.name.push('\'');
            }
        }
        Block {
            items,
            end: self.take(end),
        }
    }

    /// How many leading tokens speak of the module and not of its first item.
    fn header_length(&self, tokens: &[Token], depth: usize) -> usize {
        let (mut length, mut index) = (0, 0);
        while let Some(token) = tokens.get(index) {
            if token.is_comment() {
                index += 1;
                let gap = tokens
                    .get(index)
                    .map_or("", |next| &self.text[token.end()..next.start]);
                let stands_alone = depth == 0 && gap.matches('\n').count() > 1;
                if stands_alone || token.text.starts_with("//!") || token.text.starts_with("/*!") {
                    length = index;
                }
            } else if token.text == "#"
                && tokens.get(index + 1).is_some_and(|next| next.text == "!")
            {
                index = skip_group(tokens, index + 2);
                length = index;
            } else {
                break;
            }
        }
        length
    }

    fn next_item(&mut self, tokens: &[Token], depth: usize) -> (Item, usize) {
        let preamble = Preamble::of(tokens);
        if preamble.end == tokens.len() {
            return (
                self.item(tokens, "(footer)".to_owned(), Kind::Remark),
                tokens.len(),
            );
        }
        let (keyword, name) = signature(&tokens[preamble.end..]);
        let (last_group, code_end) = extent(tokens, preamble.end, keyword);
        let on_last_line = |token: &&Token| {
            token.is_comment() && !self.text[tokens[code_end - 1].end()..token.start].contains('\n')
        };
        let length = code_end + tokens[code_end..].iter().take_while(on_last_line).count();
        let attributes = || preamble.named(tokens);
        let (name, kind) = match keyword {
            "mod" if tokens[code_end - 1].text == ";" => (name.to_owned(), Kind::Declaration),
            "mod" if tokens[last_group].text == "{" && depth < MAX_DEPTH => {
                let endpoint = attributes().find(|(name, _)| *name == "endpoint");
                let operation = endpoint.and_then(|(_, tokens)| operation(tokens));
                let mut module = self.item(
                    &tokens[..=last_group],
                    name.to_owned(),
                    Kind::Module { operation },
                );
                let inside = &tokens[last_group + 1..code_end - 1];
                module.body = Some(self.block(inside, tokens[length - 1].end(), depth + 1));
                module.rehash_module();
                return (module, length);
            }
            "use" => {
                let path = tokens[preamble.end..code_end - 1]
                    .iter()
                    .skip_while(|token| token.text != "use");
                (
                    format!(
                        "use {}",
                        path.skip(1).map(|token| token.text).collect::<String>()
                    ),
                    Kind::Import,
                )
            }
            _ => {
                let category = plan::Kind::ALL
                    .map(plan::Kind::as_str)
                    .into_iter()
                    .find(|kind| attributes().any(|(name, _)| name == *kind));
                let is_test = category.is_some() || attributes().any(|(name, _)| name == "test");
                (
                    name.to_owned(),
                    if is_test && keyword == "fn" {
                        Kind::Test { category }
                    } else {
                        Kind::Helper
                    },
                )
            }
        };
        (self.item(&tokens[..length], name, kind), length)
    }

    fn item(&mut self, tokens: &[Token], name: String, kind: Kind) -> Item {
        Item {
            lead: self.take(tokens[0].start),
            text: self.take(tokens[tokens.len() - 1].end()),
            hash: hash::of_tokens(tokens),
            name,
            kind,
            body: None,
        }
    }
}

/// The keyword and the name of the item that `code` starts with. A macro call has no keyword.
fn signature<'a>(code: &[Token<'a>]) -> (&'a str, &'a str) {
    let head = || {
        code.iter()
            .take_while(|token| !matches!(token.text, "{" | ";" | "=" | ":" | "<" | "!"))
    };
    match head()
        .zip(head().skip(1))
        .filter(|(word, _)| KEYWORDS.contains(&word.text))
        .last()
    {
        Some((keyword, name)) => (keyword.text, name.text),
        None if head().any(|token| token.text == "use") => ("use", ""),
        None => ("", code[0].text),
    }
}

/// The index of an item's last opening bracket at its own level, and the index after its end.
fn extent(tokens: &[Token], start: usize, keyword: &str) -> (usize, usize) {
    let needs_semicolon = matches!(keyword, "use" | "const" | "static" | "type");
    let (mut last_group, mut index) = (start, start);
    while let Some(token) = tokens.get(index) {
        if token.opens() {
            last_group = index;
        }
        index = skip_group(tokens, index);
        if token.text == ";" || (token.text == "{" && !needs_semicolon) {
            break;
        }
    }
    (last_group, index)
}

/// The key in `#[endpoint(GET "/pets")]`.
fn operation(attribute: &[Token]) -> Option<String> {
    let arguments = attribute
        .iter()
        .skip_while(|token| token.text != "(")
        .skip(1);
    let (route, method) = {
        let mut words: Vec<_> = arguments.take_while(|token| !token.closes()).collect();
        (words.pop()?.string()?, words)
    };
    let method = method
        .iter()
        .map(|token| token.string().unwrap_or_else(|| token.text.to_owned()));
    Some(format!("{} {route}", method.collect::<String>()))
}

#[cfg(test)]
mod tests {
    use super::super::{Document, Kind};

    const FILE: &str = r##"//! Pets.

use crate::{setup, support}; // mine
const LIMIT: Limit = Limit { n: 1 };

/// Gets a pet.
#[endpoint(GET "/pets/{id}")]
mod get_pet {
    use super::*;

    pub(crate) const fn valid() -> Request {
        provide("x", || { request().json(r#"{ "a": "}" }"#).set("/c", '}') })
    }

    // REVIEW: a guess
    #[happy]
    fn gets() {
        valid().send().expect([200, 201]);
    }
    // left over
} // end
"##;

    fn outline(text: &str) -> Vec<(String, String)> {
        let mut items = Vec::new();
        let document = Document::parse("pets.rs", text).unwrap();
        assert_eq!(document.print(), text);
        document.block.walk("pets", &mut |scope, item| {
            items.push((item.test_name(scope), item.hash.clone()))
        });
        items
    }

    #[test]
    fn finds_each_item() {
        let names: Vec<_> = outline(FILE).into_iter().map(|(name, _)| name).collect();
        let expected = [
            "pets::(header)",
            "pets::use crate::{setup,support}",
            "pets::LIMIT",
            "pets::get_pet",
            "pets::get_pet::use super::*",
            "pets::get_pet::valid",
            "pets::get_pet::happy::gets",
            "pets::get_pet::(footer)",
        ];
        assert_eq!(names, expected);
        let module = &Document::parse("pets.rs", FILE).unwrap().block.items[3];
        assert_eq!(
            module.kind,
            Kind::Module {
                operation: Some("GET /pets/{id}".into())
            }
        );
    }

    #[test]
    fn hashes_ignore_layout_and_our_ignore() {
        let laid_out = format!("\u{feff}{FILE}")
            .replace("201]", "201,\n]")
            .replace("|| { request()", "|| request()\n")
            .replace("'}') })", "'}'))")
            .replace(
                "    fn gets",
                "#[ignore = \"specguard: API GET /x removed\"] fn gets",
            )
            .replace("    ", "\t")
            .replace('\n', "\r\n");
        assert_eq!(outline(&laid_out), outline(FILE));
    }

    #[test]
    fn hashes_see_comments_literals_and_other_ignores() {
        for (old, new) in [
            ("a guess", "a hunch"),
            ("\"x\"", "\"x \""),
            ("#[happy]", "#[happy] #[ignore]"),
        ] {
            let changed = outline(&FILE.replace(old, new));
            assert_eq!(
                changed
                    .iter()
                    .zip(outline(FILE))
                    .filter(|(a, b)| **a != *b)
                    .count(),
                1,
                "{new}"
            );
        }
    }

    #[test]
    fn any_damage_is_refused_or_prints_back() {
        let mut random = fastrand::Rng::with_seed(7);
        for _ in 0..2000 {
            let mut text = FILE.to_owned();
            for _ in 0..random.usize(1..4) {
                let start = random.usize(..text.len());
                let end = (start + random.usize(..12)).min(text.len());
                text.replace_range(
                    start..end,
                    random
                        .choice(["", ";", "#", "mod ", "{}", "use ", "//"])
                        .unwrap(),
                );
            }
            if let Ok(document) = Document::parse("pets.rs", &text) {
                assert_eq!(document.print(), text);
            }
        }
    }

    #[test]
    fn names_the_line_of_a_conflict() {
        let error = Document::parse("pets.rs", "fn a() {}\n<<<<<<< HEAD\n").unwrap_err();
        assert!(
            error.to_string().starts_with("pets.rs:2: a merge conflict"),
            "{error}"
        );
    }
}
