//! Hashes that see every word of an item and none of its layout.

use super::item::is_tool_ignore;
use super::tokens::{Token, TokenKind, skip_group};
use crate::diff::short_hash;

/// The hash of an item. What rustfmt adds or removes does not count, nor does our own `#[ignore]`.
pub fn of_tokens(tokens: &[Token]) -> String {
    let mut words = String::with_capacity(tokens.len() * 8);
    // For each open bracket, whether it is the brace of a closure.
    let mut closures = Vec::new();
    let mut index = 0;
    while let Some(token) = tokens.get(index) {
        if is_tool_ignore(&tokens[index..]) {
            index = skip_group(tokens, index + 1);
            continue;
        }
        let is_layout = if token.opens() {
            let is_closure = token.text == "{" && index > 0 && tokens[index - 1].text == "|";
            closures.push(is_closure);
            is_closure
        } else if token.closes() {
            closures.pop().unwrap_or(false)
        } else {
            token.kind == TokenKind::Comma && tokens.get(index + 1).is_some_and(Token::closes)
        };
        if !is_layout {
            push_words(&mut words, token);
        }
        index += 1;
    }
    short_hash(&words)
}

fn push_words(words: &mut String, token: &Token) {
    if token.is_comment() || matches!(token.kind, TokenKind::Literal { .. }) {
        words.extend(
            token
                .text
                .lines()
                .flat_map(|line| [line.trim_ascii(), "\n"]),
        );
    } else {
        words.push_str(token.text);
        words.push(' ');
    }
}
