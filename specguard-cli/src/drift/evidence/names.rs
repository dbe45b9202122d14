//! What the spelling of a key or a value suggests.

use specguard_runtime::redact::is_secret_name;

use super::format::Format;
use crate::plan::words::is_one_of;

/// Fields whose values name a category and no person, so that they may be written down.
const CATEGORIES: &str = "action category channel code color colour currency event format \
    frequency interval kind level method mode object outcome permission phase plan priority privacy \
    reason result role scope severity size stage state status tier type typename unit visibility";

/// Fields that hold people, places, prose or references. Few values there are still only data.
const DATA: &str = "account actor address assignee author by city comment company country creator \
    customer description detail email firstname host hostname id instance key label lastname login \
    manager message name nickname node note org organization owner phone pod recipient \
    reporter reviewer sender server slug street summary surname tag tags team tenant text title user \
    username version";

/// Whole numbers that grow with use.
const COUNTERS: &str = "clicks count counter cursor downloads followers generation hits id ids index \
    likes nonce number offset page pages pid plays position remaining requests rev revision seq \
    sequence serial stars version views visits votes";

/// Numbers that follow the server's load or age.
const GAUGES: &str = "age elapsed latency load took uptime";

/// Keys that name a record without being its id.
pub const NATURAL_KEYS: [&str; 8] = [
    "name", "key", "sku", "slug", "login", "email", "handle", "username",
];

/// What a key says of the object that holds it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// Its value alone identifies the record.
    Id,
    /// Its value helps to identify the record.
    NaturalKey,
    /// Its value says which variant of a union the object is.
    Tag,
    Other,
}

pub fn role(key: &str) -> Role {
    match key {
        "id" | "Id" | "ID" | "_id" | "@id" | "uid" | "uuid" | "guid" => Role::Id,
        "type" | "Type" | "_type" | "@type" | "$type" | "__typename" | "kind" | "object"
        | "event" | "event_type" | "eventType" => Role::Tag,
        _ if NATURAL_KEYS.contains(&key) => Role::NaturalKey,
        _ => Role::Other,
    }
}

fn words(name: &str) -> Vec<String> {
    let snake = heck::AsSnakeCase(name).to_string();
    snake.split('_').map(str::to_owned).collect()
}

fn ends_in(name: &str, list: &str) -> bool {
    let last = words(name).pop().unwrap_or_default();
    is_one_of(&last, list)
        || last
            .strip_suffix('s')
            .is_some_and(|singular| is_one_of(singular, list))
}

/// Whether the values of this field may be stored as they are spelt.
pub fn is_category(name: &str) -> bool {
    let is_secret_code = name.len() > 4
        && ends_in(name, "code")
        && !words(name)
            .iter()
            .any(|word| is_one_of(word, "error status currency reason"));
    ends_in(name, CATEGORIES) && !is_secret_code
}

/// Whether few distinct values in this field make it an enum.
pub fn may_be_enum(name: &str) -> bool {
    !ends_in(name, DATA) && !is_secret_name(name)
}

pub fn is_counter(name: &str) -> bool {
    ends_in(name, COUNTERS)
        || words(name)
            .first()
            .is_some_and(|first| is_one_of(first, "n nb num"))
}

/// Whether a whole number may count records, though it may also be an amount.
pub fn may_be_counter(name: &str) -> bool {
    words(name)
        .iter()
        .any(|word| is_one_of(word, "total size bytes length"))
}

pub fn is_gauge(name: &str) -> bool {
    words(name).iter().any(|word| is_one_of(word, GAUGES))
}

/// Whether a value is spelt like a member of an enum.
pub fn is_word(text: &str) -> bool {
    let is_allowed = |c: char| c.is_alphanumeric() || matches!(c, '_' | '-' | '.' | '/' | ' ');
    text.len() <= 32 && text.chars().all(is_allowed) && digits(text) <= 2
}

fn digits(text: &str) -> usize {
    text.bytes().filter(u8::is_ascii_digit).count()
}

/// Whether a key or a path segment is an id, a date or an address, and so no name of a field.
pub fn is_data(key: &str) -> bool {
    let is_random = |part: &str| {
        let is_hex = part.bytes().all(|byte| byte.is_ascii_hexdigit());
        let bytes = part.as_bytes();
        let switches = bytes
            .windows(2)
            .filter(|pair| pair[0].is_ascii_digit() != pair[1].is_ascii_digit());
        (is_hex && part.len() >= if digits(part) > 0 { 6 } else { 8 }) || switches.count() >= 4
    };
    let parts = || key.split(|c: char| !c.is_ascii_alphanumeric());
    let ends_in_number = parts()
        .next_back()
        .is_some_and(|last| last.len() >= 2 && digits(last) == last.len());
    key.len() > 64
        || key.contains('/')
        || Format::of(key) != Format::Text
        || digits(key) >= 5
        || (digits(key) > 0 && !key.contains(char::is_alphabetic))
        || ends_in_number
        || parts().any(is_random)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ids_and_dates_are_data_and_names_with_digits_are_not() {
        let data = "7 2026-01-31 2026-01 wh_0a1b2c3d wh_abcdefab user_42 SKU-1234 a@b.test /v1/x 10.0.0.1 k3x9q2m";
        for key in data.split(' ') {
            assert!(is_data(key), "{key}");
        }
        for key in
            "sha256 address_line_1 ipv4 x509_cert p99 oauth2 i18n facade @odata.count iso3166"
                .split(' ')
        {
            assert!(!is_data(key), "{key}");
        }
    }

    #[test]
    fn names_are_read_in_any_case() {
        assert!(
            is_category("orderStatus") && is_category("error_code") && !is_category("access_code")
        );
        assert!(!may_be_enum("createdBy") && !may_be_enum("api_token") && may_be_enum("carrier"));
        assert!(is_counter("viewCount") && is_counter("num_stars") && !is_counter("discount"));
    }
}
