//! Words for test names and comments.

use std::collections::HashSet;

use serde_json::Value;

use crate::plan::message::Place;
use crate::plan::names::{identifier, with_digest};
use crate::plan::words::snake;

/// Short enough that the function's first line always fits.
const LONGEST_NAME: usize = 80;

/// `lines_item_quantity` for `/lines/0/quantity`.
pub fn of_place(place: &Place, pointer: &str) -> String {
    let root = match place {
        Place::Parameter(_, name) => Some(name.as_str()),
        Place::Body => pointer.is_empty().then_some("body"),
    };
    let tokens: Vec<&str> = root.into_iter().chain(pointer.split('/').skip(1)).collect();
    let last = tokens.len() - 1;
    let word = |(index, token): (usize, &&str)| match token.parse::<usize>() {
        Ok(_) if index == last => Some("item".to_owned()),
        Ok(_) => None,
        Err(_) => Some(snake(&token.replace("~1", "_").replace("~0", "_"))),
    };
    tokens
        .iter()
        .enumerate()
        .filter_map(word)
        .collect::<Vec<_>>()
        .join("_")
}

/// `minus_0_5` for `-0.5`.
pub fn of_value(value: &Value) -> String {
    let text = value
        .as_str()
        .map_or_else(|| value.to_string(), str::to_owned);
    match snake(&text) {
        words if text.starts_with('-') => format!("minus_{words}"),
        words if words.is_empty() => if text.is_empty() { "empty" } else { "symbol" }.to_owned(),
        words => words,
    }
}

/// `wish` as an identifier that is not yet `taken`. `identity` tells it from others of that wish.
pub fn unique(wish: &str, identity: &str, taken: &mut HashSet<String>) -> String {
    let name = identifier(wish, "case", LONGEST_NAME);
    let name = if taken.contains(&name) {
        with_digest(&name, identity, LONGEST_NAME)
    } else {
        name
    };
    taken.insert(name.clone());
    name
}

/// At most `limit` characters of `text`.
pub fn clipped(text: &str, limit: usize) -> String {
    match text.char_indices().nth(limit) {
        Some((end, _)) => format!("{}...", &text[..end]),
        None => text.to_owned(),
    }
}
