//! The cookies that one target has set, so that a case can sign in for the cases after it.

use std::collections::BTreeMap;

use http::header::SET_COOKIE;
use http::{HeaderMap, HeaderValue};

/// Values by name and path. Only the target's own origin writes to it or sees it.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(super) struct Jar(BTreeMap<(String, String), String>);

impl Jar {
    /// Takes in the cookies of a response to a request for `request_path`.
    pub fn store(&mut self, request_path: &str, headers: &HeaderMap) {
        for line in headers.get_all(SET_COOKIE) {
            let parts = line.to_str().unwrap_or_default().split(';');
            let mut pairs = parts.map(|part| part.split_once('='));
            let Some(Some((name, value))) = pairs.next() else {
                continue;
            };
            let mut path = request_path
                .rsplit_once('/')
                .map_or("", |(folder, _)| folder);
            let (mut aged, mut expired) = (None, false);
            for (attribute, setting) in pairs.flatten() {
                let setting = setting.trim();
                match attribute.trim().to_ascii_lowercase().as_str() {
                    "path" if setting.starts_with('/') => path = setting.trim_end_matches('/'),
                    "max-age" => aged = setting.parse().ok().map(|seconds: i64| seconds <= 0),
                    "expires" => expired = is_past(setting),
                    _ => {}
                }
            }
            let key = (name.trim().to_owned(), path.to_owned());
            if aged.unwrap_or(expired) {
                self.0.remove(&key);
            } else {
                self.0.insert(key, value.trim().to_owned());
            }
        }
    }

    /// The `Cookie` header for a request to `path`, if any cookie applies.
    pub fn header(&self, path: &str) -> Option<HeaderValue> {
        let applies = |scope: &str| {
            let rest = path.strip_prefix(scope);
            rest.is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
        };
        let pairs: Vec<String> = (self.0.iter())
            .filter(|((_, scope), _)| applies(scope))
            .map(|((name, _), value)| format!("{name}={value}"))
            .collect();
        (!pairs.is_empty()).then(|| pairs.join("; ").try_into().ok())?
    }
}

/// Many servers still write the date with dashes.
fn is_past(date: &str) -> bool {
    let date = jiff::fmt::rfc2822::DateTimeParser::new().parse_timestamp(date.replace('-', " "));
    date.is_ok_and(|date| date <= jiff::Timestamp::now())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn cookies_keep_to_their_path_until_they_are_deleted() {
        let mut jar = Jar::default();
        let mut set = |line: &str| {
            let headers = HeaderMap::from_iter([(SET_COOKIE, line.try_into().unwrap())]);
            jar.store("/auth/login", &headers);
            ["/auth/me", "/authors"].map(|path| jar.header(path))
        };
        assert_eq!(set("a=1; HttpOnly"), ["a=1".parse().ok(), None]);
        assert_eq!(set("b=2; Path=/")[0], "a=1; b=2".parse().ok());
        assert_eq!(set("a=; Max-Age=0")[0], "b=2".parse().ok());
        let deletion = "b=; path=/; expires=Thu, 01-Jan-1970 00:00:01 GMT";
        assert_eq!(set(deletion), [None, None]);
    }
}
