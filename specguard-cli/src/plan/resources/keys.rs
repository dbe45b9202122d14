//! Which field of a record fills a parameter.

use specguard_runtime::contract::Source;

use super::entry::Entry;
use super::record::Field;
use crate::plan::words::{
    ID_WORDS, NAME_WORDS, NUMBER_WORDS, has_word, is_id, is_one_of, last_word, noun, snake,
};
use crate::spec::{Flat, JsonType};

/// The score from which a field is taken without a `REVIEW`.
pub const SURE: u8 = 70;

/// The score of a field that has the parameter's very name.
pub const EXACT: u8 = 100;

/// Pairs of names for one thing: what a parameter is called, and what a field may be.
const SYNONYMS: [(&str, &str); 7] = [
    ("index", "number"),
    ("username", "login"),
    ("login", "username"),
    ("filepath", "path"),
    ("name", "title"),
    ("id", "uuid"),
    ("uuid", "id"),
];

/// A parameter or body field that needs a record's key.
#[derive(Clone, Debug)]
pub struct Wanted {
    /// In snake_case.
    pub name: String,
    pub json_type: Option<JsonType>,
    pub is_uuid: bool,
    pub pattern: Option<String>,
    /// Its description in snake_case, which often says "name of" or "id of".
    pub prose: String,
}

impl Wanted {
    pub fn new(name: &str, flat: &Flat) -> Self {
        let prose = flat
            .description
            .unwrap_or_default()
            .chars()
            .take(120)
            .collect::<String>();
        Self {
            name: snake(name),
            json_type: flat.main_type(),
            is_uuid: flat.format == Some("uuid"),
            pattern: flat.patterns.first().map(|&pattern| pattern.to_owned()),
            prose: snake(&prose),
        }
    }

    fn takes(&self, field: &Field) -> bool {
        let numeric = |json_type| matches!(json_type, Some(JsonType::Integer | JsonType::Number));
        let is_time = matches!(field.format, Some("date-time"));
        !is_time
            && (!numeric(self.json_type) || numeric(field.json_type) || field.json_type.is_none())
    }

    /// The name without the kind of record in front: `id` for `pet_id`, `name` for `secretname`,
    /// and nothing for `pet`.
    fn attribute(&self, kind: &str) -> &str {
        let last = last_word(&self.name);
        let glued = ["name", "id"].into_iter().find(|ending| {
            self.name
                .strip_suffix(ending)
                .is_some_and(|start| noun(start) == kind)
        });
        match glued {
            _ if noun(&self.name) == kind || noun(last) == kind => "",
            Some(ending) => ending,
            None if self.name.contains('_') || is_key_word(last) => last,
            None => "",
        }
    }
}

fn is_key_word(word: &str) -> bool {
    is_one_of(word, ID_WORDS) || is_one_of(word, NAME_WORDS) || is_one_of(word, "number index sha")
}

/// A place that may hold the key.
#[derive(Clone, Debug, PartialEq)]
pub struct Key {
    pub source: Source,
    pub score: u8,
    /// The field of the request in which the client chooses it.
    pub chosen_in: Option<String>,
    pub json_type: Option<JsonType>,
}

impl Key {
    /// A key that is no field of a schema.
    pub fn unlisted(source: Source, score: u8) -> Self {
        Self {
            source,
            score,
            chosen_in: None,
            json_type: None,
        }
    }

    /// The value that the maker was given for one of its own path parameters.
    pub fn parameter(name: &str) -> Self {
        Self::unlisted(Source::Parameter(name.to_owned()), EXACT)
    }
}

/// The places in what `maker` sends and returns that could fill `wanted`, best first.
pub fn keys(maker: &Entry, wanted: &Wanted) -> Vec<Key> {
    let sent: Vec<&Field> = maker
        .sent
        .iter()
        .flat_map(|record| record.own_fields())
        .collect();
    let mut found = Vec::new();
    for field in maker.returned.iter().flat_map(|record| &record.fields) {
        let twin = sent
            .iter()
            .find(|twin| twin.name == field.name && field.within.is_none());
        let chosen = twin.is_some_and(|twin| twin.required);
        let record = maker.returned.as_ref().filter(|_| maker.is_read());
        let pointer = record.map_or(&*field.pointer, |record| record.relative(&field.pointer));
        found.extend(score(field, chosen, maker, wanted).map(|score| Key {
            source: Source::Response(pointer.to_owned()),
            score,
            chosen_in: twin.map(|twin| twin.pointer.clone()),
            json_type: field.json_type,
        }));
    }
    for field in sent {
        found.extend(score(field, true, maker, wanted).map(|score| Key {
            source: Source::Sent(field.pointer.clone()),
            // The server may tidy what it was sent, so its own word counts for more.
            score: score.saturating_sub(if field.required { 2 } else { 8 }),
            chosen_in: Some(field.pointer.clone()),
            json_type: field.json_type,
        }));
    }
    // A record made at `/orgs/{org}/repos` or at `/files/{name}` is known by those parameters too.
    let last_hole = maker
        .route
        .holes()
        .next_back()
        .filter(|_| maker.is_item())
        .map(|(_, name)| name);
    for (_, hole) in maker.route.holes() {
        let is_own_key = Some(hole) == last_hole && !maker.is_read();
        let same_name = snake(hole) == wanted.name && !is_key_word(&wanted.name);
        let score = if is_own_key { 87 } else { 78 };
        found.extend((is_own_key || same_name).then(|| Key {
            score,
            ..Key::parameter(hole)
        }));
    }
    let responses = &maker.operation.responses;
    if responses.iter().any(|(status, response)| {
        status.starts_with('2') && response.headers.contains_key("location")
    }) {
        found.push(Key::unlisted(Source::Location, 78));
    }
    let is_scalar =
        |record: &super::record::Record| record.fields.is_empty() && maker.returns_scalars;
    let is_silent = maker.documents("204") && !maker.documents("200") && !maker.documents("201");
    match &maker.returned {
        Some(record) if is_scalar(record) => {
            let pointer = if maker.is_read() { "" } else { &record.pointer };
            found.push(Key::unlisted(Source::Response(pointer.to_owned()), 60));
        }
        _ if found.iter().all(|key| key.score < 50) && !is_silent => {
            let name = Some(wanted.attribute(&maker.kind)).filter(|name| !name.is_empty());
            found.push(Key::unlisted(
                Source::Key(name.unwrap_or("id").to_owned()),
                45,
            ));
        }
        _ => {}
    }
    found.sort_by_key(|key| std::cmp::Reverse(key.score));
    found
}

/// How well `field` answers to `wanted`. `chosen` says that the client must supply the field.
fn score(field: &Field, chosen: bool, maker: &Entry, wanted: &Wanted) -> Option<u8> {
    if !wanted.takes(field) {
        return None;
    }
    let name = field.name.as_str();
    if let Some(within) = &field.within {
        // `{owner}` in `/repos/{owner}/{repo}` is the repository's `owner.login`.
        let named_after = [&wanted.name, last_word(&wanted.name)]
            .iter()
            .any(|name| noun(name) == noun(within));
        let by_number = wanted.json_type == Some(JsonType::Integer) || wanted.is_uuid;
        let rank = if by_number {
            &["id"][..]
        } else {
            &["login", "username", "slug", "name", "id"]
        };
        let rank = rank
            .iter()
            .position(|key| *key == name)
            .filter(|_| named_after);
        let joined = (format!("{within}_{name}") == wanted.name).then_some(86);
        return joined.or(rank.map(|rank| 84 - u8::try_from(rank).unwrap_or(0)));
    }
    let attribute = wanted.attribute(&maker.kind);
    let own = own_attribute(name, maker);
    let is_synonym = |of: &str| SYNONYMS.contains(&(of, own));
    let said = |words| has_word(&wanted.prose, words);
    let is_name = is_one_of(own, NAME_WORDS);
    let is_own_id = is_one_of(own, ID_WORDS);
    let wants_id =
        is_id(&wanted.name) || wanted.is_uuid || wanted.json_type == Some(JsonType::Integer);
    let is_number = is_one_of(own, NUMBER_WORDS);
    let has_form = field.required && field.json_type == wanted.json_type;
    let has_pattern = field.pattern.is_some() && field.pattern == wanted.pattern.as_deref();
    Some(match () {
        () if name.replace('_', "") == wanted.name.replace('_', "") => EXACT,
        () if own == attribute => 90,
        () if is_synonym(&wanted.name) || is_synonym(attribute) => 80,
        () if is_number && is_one_of(attribute, NUMBER_WORDS) => 80,
        () if name.strip_suffix("_name") == Some(&wanted.name) => 88,
        () if attribute.is_empty() && own == "username" && said("username") => 79,
        () if is_own_id && wants_id => 76,
        () if attribute.is_empty() && is_name && said(own) => 77,
        () if attribute.is_empty() && is_own_id && said(ID_WORDS) => 76,
        () if has_form && has_pattern && !is_id(name) => 72,
        () if is_own_id && field.json_type == wanted.json_type && attribute.is_empty() => 69,
        () if attribute.is_empty() && is_name && chosen && !wanted.is_uuid => 68,
        () if is_own_id && field.json_type == wanted.json_type => 64,
        () if is_name && attribute != "id" => 60,
        () if attribute == "name" && last_word(name) == "name" => 58,
        () if is_own_id => 56,
        // A number that the client sends may be anything, such as a phone's.
        () if has_form && is_number && !chosen => 54,
        () if is_name => 52,
        () if own == "sha" => 51,
        () => return None,
    })
}

/// A field's name without its own record's kind in front: `id` for a pet's `pet_id`.
fn own_attribute<'f>(field: &'f str, maker: &Entry) -> &'f str {
    match field.rsplit_once('_') {
        Some((start, last)) if maker.is_called(&noun(start)) => last,
        _ => field,
    }
}
