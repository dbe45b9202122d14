//! Rust tokens with their places, comments included.

use std::ops::Range;

pub use rustc_lexer::TokenKind;

#[derive(Clone, Copy, Debug)]
pub struct Token<'a> {
    pub kind: TokenKind,
    pub text: &'a str,
    pub start: usize,
}

impl Token<'_> {
    pub fn end(&self) -> usize {
        self.start + self.text.len()
    }

    pub fn is_comment(&self) -> bool {
        matches!(
            self.kind,
            TokenKind::LineComment | TokenKind::BlockComment { .. }
        )
    }

    pub fn is_name(&self) -> bool {
        matches!(self.kind, TokenKind::Ident | TokenKind::RawIdent)
    }

    pub fn opens(&self) -> bool {
        matches!(
            self.kind,
            TokenKind::OpenParen | TokenKind::OpenBracket | TokenKind::OpenBrace
        )
    }

    pub fn closes(&self) -> bool {
        matches!(
            self.kind,
            TokenKind::CloseParen | TokenKind::CloseBracket | TokenKind::CloseBrace
        )
    }

    /// The value of a string literal.
    pub fn string(&self) -> Option<String> {
        match self
            .text
            .strip_prefix('"')
            .and_then(|text| text.strip_suffix('"'))
        {
            Some(simple) if !simple.contains('\\') => Some(simple.to_owned()),
            _ if matches!(self.kind, TokenKind::Literal { .. }) => {
                syn::parse_str::<syn::LitStr>(self.text)
                    .ok()
                    .map(|literal| literal.value())
            }
            _ => None,
        }
    }
}

/// Every token of `text` but white space.
pub fn lex(text: &str) -> Vec<Token<'_>> {
    let mut tokens = Vec::with_capacity(text.len() / 6);
    let mut rest = text.trim_ascii_start();
    while !rest.is_empty() {
        let token = rustc_lexer::first_token(rest);
        if token.kind != TokenKind::Whitespace {
            let start = text.len() - rest.len();
            tokens.push(Token {
                kind: token.kind,
                text: rest[..token.len].trim_ascii_end(),
                start,
            });
        }
        rest = rest[token.len..].trim_ascii_start();
    }
    tokens
}

/// The index after the bracket that closes the one at `open`, or the number of tokens.
pub fn skip_group(tokens: &[Token], open: usize) -> usize {
    let mut depth = 0;
    for (index, token) in tokens.iter().enumerate().skip(open) {
        depth += i32::from(token.opens()) - i32::from(token.closes());
        if depth <= 0 {
            return index + 1;
        }
    }
    tokens.len()
}

/// The comments and attributes that an item starts with.
#[derive(Debug, Default)]
pub struct Preamble {
    /// The tokens of each `#[attribute]`.
    pub attributes: Vec<Range<usize>>,
    /// The index of the first token of the item itself.
    pub end: usize,
}

impl Preamble {
    pub fn of(tokens: &[Token]) -> Self {
        let mut preamble = Self::default();
        while let Some(token) = tokens.get(preamble.end) {
            let start = preamble.end;
            if token.is_comment() {
                preamble.end += 1;
            } else if token.kind == TokenKind::Pound {
                let is_inner = tokens.get(start + 1).is_some_and(|next| next.text == "!");
                preamble.end = skip_group(tokens, start + 1 + usize::from(is_inner));
                preamble.attributes.push(start..preamble.end);
            } else {
                break;
            }
        }
        preamble
    }

    /// The attributes, each with the last segment of its path: `test` for `#[tokio::test]`.
    pub fn named<'a, 't>(
        &self,
        tokens: &'a [Token<'t>],
    ) -> impl Iterator<Item = (&'t str, &'a [Token<'t>])> {
        self.attributes.iter().map(move |range| {
            let attribute = &tokens[range.clone()];
            let path = attribute
                .iter()
                .skip(2)
                .take_while(|token| token.is_name() || token.text == ":");
            (path.last().map_or("", |token| token.text), attribute)
        })
    }
}
