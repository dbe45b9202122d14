//! One function, module, import or contract entry, with the comments that belong to it.

use std::collections::HashSet;
use std::ops::Range;

use super::tokens::{Preamble, Token, TokenKind, lex};
use super::{Block, hash};

/// How the reason of an `#[ignore]` starts that `update` added and may take away again.
pub const TOOL_IGNORE: &str = "specguard: API ";

/// The name of the comments and inner attributes that a file or module starts with.
pub(super) const HEADER: &str = "(header)";

#[derive(Clone, Debug)]
pub struct Item {
    /// The white space before it.
    pub lead: String,
    /// Its comments, attributes and code. For a module, up to the opening brace.
    pub text: String,
    /// What tells it from its neighbours.
    pub name: String,
    pub kind: Kind,
    /// The hash of `text`. That of an endpoint module is followed by its operation, so that the
    /// log can recognise the module of an operation after the user has deleted it.
    pub hash: String,
    /// The inside of a module.
    pub body: Option<Block>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Kind {
    /// Comments and inner attributes that belong to no item.
    Remark,
    Import,
    /// `mod name;`
    Declaration,
    Module {
        operation: Option<String>,
    },
    /// A test, with its kind if it has one, such as `happy`.
    Test {
        category: Option<&'static str>,
    },
    /// Any other item: mostly setups and helper functions.
    Helper,
    /// A line of the contract.
    Entry,
}

/// Something outside an item that its code refers to.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Mention<'a> {
    /// `name`, or `module::name`.
    Name {
        module: Option<&'a str>,
        name: &'a str,
    },
    /// A string such as `"GET /pets"`.
    Operation(String),
}

impl Item {
    /// The operation of an endpoint module.
    pub fn operation(&self) -> Option<&str> {
        match &self.kind {
            Kind::Module { operation } => operation.as_deref(),
            _ => None,
        }
    }

    pub fn is_test(&self) -> bool {
        matches!(self.kind, Kind::Test { .. })
    }

    /// Whether it is a test, a setup or a helper.
    pub fn is_code(&self) -> bool {
        self.is_test() || self.kind == Kind::Helper
    }

    pub fn is_header(&self) -> bool {
        self.name == HEADER
    }

    /// Whether `next` follows it without a blank line. Editions of rustfmt sort numbers in
    /// different ways, so two declarations whose order hangs on a digit are kept apart.
    pub(super) fn is_listed_with(&self, next: &Self) -> bool {
        let common = self
            .name
            .bytes()
            .zip(next.name.bytes())
            .take_while(|(one, other)| one == other)
            .count();
        let has_digit = |name: &str| name.as_bytes().get(common).is_some_and(u8::is_ascii_digit);
        self.kind == next.kind
            && match self.kind {
                Kind::Declaration => !has_digit(&self.name) && !has_digit(&next.name),
                Kind::Import | Kind::Entry => true,
                _ => false,
            }
    }

    /// The operations that its code names.
    pub fn calls(&self) -> Vec<String> {
        lex(&self.text).iter().filter_map(operation_key).collect()
    }

    /// What libtest calls this test, given the module that holds it.
    pub fn test_name(&self, scope: &str) -> String {
        let path = match self.kind {
            Kind::Test {
                category: Some(category),
            } => [scope, "::", category, "::", &self.name].concat(),
            _ => super::join(scope, &self.name),
        };
        path.trim_start_matches("::").to_owned()
    }

    /// The white space that starts its first line.
    pub fn indent(&self) -> &str {
        self.lead.rsplit('\n').next().unwrap_or_default()
    }

    /// The hash that a `#[locked]` item would have without that mark.
    pub fn hash_if_unlocked(&self) -> Option<String> {
        let lock = self.attribute(|name, _| name == "locked")?;
        Some(hash::of_tokens(&lex(&[
            &self.text[..lock.start],
            &self.text[lock.end..],
        ]
        .concat())))
    }

    pub fn has_tool_ignore(&self) -> bool {
        self.text.contains(TOOL_IGNORE)
            && self.attribute(|_, tokens| is_tool_ignore(tokens)).is_some()
    }

    /// Its text with our `#[ignore]` set to `reason`, or taken away. Any other one is left to count.
    pub fn with_tool_ignore(&self, reason: Option<&str>, line_end: &str) -> String {
        let mut text = self.text.clone();
        let ours = self.attribute(|_, tokens| is_tool_ignore(tokens));
        let has_other = self
            .attribute(|name, tokens| name == "ignore" && !is_tool_ignore(tokens))
            .is_some();
        match (ours, reason.map(|reason| format!("#[ignore = {reason:?}]"))) {
            (Some(ours), Some(attribute)) => text.replace_range(ours, &attribute),
            (Some(ours), None) => {
                let next = text.len() - text[ours.end..].trim_start().len();
                text.replace_range(ours.start..next, "");
            }
            (None, Some(attribute)) if !has_other => {
                let tokens = lex(&self.text);
                let code = tokens[Preamble::of(&tokens).end].start;
                text.insert_str(code, &[&attribute, line_end, self.indent()].concat());
            }
            (None, _) => {}
        }
        text
    }

    /// Gives a module another name.
    pub fn rename(&mut self, name: &str) {
        if let [.., old, _brace] = lex(&self.text)[..] {
            self.text.replace_range(old.start..old.end(), name);
        }
        self.name = name.to_owned();
        self.rehash_module();
    }

    /// A module's hash also covers a comment after its closing brace.
    pub(super) fn rehash_module(&mut self) {
        let shell = [&*self.text, self.body.as_ref().map_or("", |body| &body.end)].concat();
        let hash = hash::of_tokens(&lex(&shell));
        self.hash = self
            .operation()
            .map(|key| format!("{hash} {key}"))
            .unwrap_or(hash);
    }

    /// The names in an import, with `*` for a glob.
    pub fn imported(&self) -> Vec<&str> {
        if self.kind != Kind::Import {
            return Vec::new();
        }
        let tokens = lex(&self.text)
            .into_iter()
            .filter(|token| token.is_name() || token.text == "*");
        tokens
            .map(|token| token.text)
            .skip_while(|word| *word != "use")
            .skip(1)
            .collect()
    }

    /// What its code refers to. Methods and the variables of `let` are left out.
    pub fn mentions(&self) -> HashSet<Mention<'_>> {
        let all = lex(&self.text);
        let code = all[Preamble::of(&all).end..]
            .iter()
            .filter(|token| !token.is_comment());
        let tokens: Vec<_> = code.collect();
        let word = |index: usize| tokens.get(index).map_or("", |token| token.text);
        let mut mentions = HashSet::new();
        let mut variables = Vec::new();
        // In `let pet = shared(pet);` the name is still the function's up to the semicolon.
        let mut being_bound = None;
        for (index, token) in tokens.iter().enumerate() {
            let before = |distance| word(index.wrapping_sub(distance));
            if token.kind == TokenKind::Semi {
                variables.extend(being_bound.take());
            } else if !token.is_name() {
                mentions.extend(operation_key(token).map(Mention::Operation));
            } else if matches!(before(1), "let" | "mut") {
                being_bound = Some(token.text);
            } else if (before(2), before(1)) == (":", ":") {
                mentions.insert(Mention::Name {
                    module: Some(before(3)),
                    name: token.text,
                });
            } else if !matches!(before(1), "." | "fn") && !variables.contains(&token.text) {
                mentions.insert(Mention::Name {
                    module: None,
                    name: token.text,
                });
            }
        }
        mentions
    }

    /// Where the first attribute that `is_wanted` stands in the text.
    fn attribute(&self, is_wanted: impl Fn(&str, &[Token]) -> bool) -> Option<Range<usize>> {
        let tokens = lex(&self.text);
        let preamble = Preamble::of(&tokens);
        let (_, found) = preamble
            .named(&tokens)
            .find(|(name, tokens)| is_wanted(name, tokens))?;
        Some(found.first()?.start..found.last()?.end())
    }
}

/// Whether `tokens` start with an `#[ignore]` of ours.
pub(super) fn is_tool_ignore(tokens: &[Token]) -> bool {
    matches!(tokens, [pound, _, name, _, reason, ..]
        if pound.kind == TokenKind::Pound
            && name.text == "ignore"
            && reason.text.trim_start_matches('"').starts_with(TOOL_IGNORE))
}

fn operation_key(token: &Token) -> Option<String> {
    let (method, route) = token
        .text
        .trim_start_matches(['r', '#', '"'])
        .split_once(' ')?;
    let is_method = !method.is_empty()
        && method
            .bytes()
            .all(|byte| byte.is_ascii_uppercase() || byte == b'-');
    (is_method && route.starts_with(['/', '{'])).then(|| token.string())?
}
