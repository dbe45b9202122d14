//! Finds the operation that a request belongs to.

use std::borrow::Cow;
use std::cmp::Reverse;

use percent_encoding::percent_decode_str;

use super::api::Api;

/// Matches requests to operations. A base path such as `/api/v1` need not be known, and a fixed
/// segment wins over a parameter: `/pets/me` over `/pets/{id}`.
#[derive(Clone, Debug, Default)]
pub struct RouteMatcher {
    /// The most specific first.
    routes: Vec<Route>,
    /// Known base paths, each with its service.
    bases: Vec<(String, Vec<String>)>,
}

#[derive(Clone, Debug)]
struct Route {
    key: String,
    method: String,
    service: String,
    segments: Vec<Segment>,
    /// The `name=value` or `name` pairs that the path template fixes.
    query: Vec<Segment>,
    ends_in_slash: bool,
    /// Whether the last parameter is named like one that spans segments, such as `{filepath}`.
    open_ended: bool,
}

/// The fixed texts of one segment, with a parameter between each two.
#[derive(Clone, Debug)]
struct Segment(Vec<String>);

struct Request<'a> {
    segments: Vec<Cow<'a, str>>,
    query: Vec<Cow<'a, str>>,
    ends_in_slash: bool,
}

impl RouteMatcher {
    /// A matcher for the operations of `api`.
    pub fn new(api: &Api) -> Self {
        let matcher = Self::from_keys(api.operations.iter().map(|operation| operation.key()));
        api.services.iter().fold(matcher, |matcher, service| {
            matcher.with_base(&service.name, &service.base_path)
        })
    }

    /// A matcher for operations known by their [keys](super::Operation::key) alone.
    pub fn from_keys(keys: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        let mut routes: Vec<_> = keys
            .into_iter()
            .filter_map(|key| Route::parse(key.as_ref()))
            .collect();
        routes.sort_by_cached_key(|route| {
            let fixed: Vec<_> = route.segments.iter().map(Segment::specificity).collect();
            (Reverse((fixed, route.query.len())), route.key.clone())
        });
        Self {
            routes,
            bases: Vec::new(),
        }
    }

    /// Says that `service`, which may be empty, is served below this URL or path.
    pub fn with_base(mut self, service: &str, url_or_path: &str) -> Self {
        let segments = Request::parse(url_or_path).segments.into_iter();
        let base = segments.map(Cow::into_owned).collect();
        self.bases.push((service.to_owned(), base));
        self.bases.sort_by_key(|(_, base)| Reverse(base.len()));
        self
    }

    /// The key of the operation that this request belongs to.
    pub fn find(&self, method: &str, url_or_path: &str) -> Option<&str> {
        let request = Request::parse(url_or_path);
        let at = |skip: usize, admits: &dyn Fn(&Route) -> bool| {
            let routes = self.routes.iter();
            let routes = routes.filter(|r| r.method.eq_ignore_ascii_case(method) && admits(r));
            best(routes, &request, skip)
        };
        let below = |base: &[String]| request.segments.iter().take(base.len()).eq(base);
        let mut bases = self.bases.iter().filter(|(_, b)| !b.is_empty() && below(b));
        let known =
            bases.find_map(|(service, base)| at(base.len(), &|route| route.service == *service));
        // Any prefix would fit a route that starts with a parameter, so those come last.
        let anchored = |route: &Route| route.segments.first().is_some_and(|s| s.0.len() == 1);
        let skips = || {
            let skips = 0..request.segments.len().max(1);
            skips.take_while(|&skip| !self.names_a_record(&request.segments[..skip]))
        };
        known
            .or_else(|| at(0, &anchored))
            .or_else(|| skips().skip(1).find_map(|skip| at(skip, &anchored)))
            .or_else(|| skips().find_map(|skip| at(skip, &|_| true)))
            .map(|route| route.key.as_str())
    }

    /// Whether `prefix` ends in a route such as `/users/{id}`. What follows is then an undescribed
    /// part of that record, and the prefix is no base path.
    fn names_a_record(&self, prefix: &[Cow<str>]) -> bool {
        self.routes.iter().any(|route| {
            let is_record = matches!(&route.segments[..], [first, .., last]
                if first.0.len() == 1 && last.0.len() > 1);
            let start = prefix.len().checked_sub(route.segments.len());
            is_record && start.is_some_and(|start| route.fits(&prefix[start..]))
        })
    }
}

fn best<'a>(
    routes: impl Iterator<Item = &'a Route> + Clone,
    request: &Request,
    skip: usize,
) -> Option<&'a Route> {
    let segments = &request.segments[skip..];
    let has = |pair: &Segment| request.query.iter().any(|sent| pair.fits_pair(sent));
    let mut routes = routes.filter(|route| route.query.iter().all(has));
    let mut whole = routes
        .clone()
        .filter(|route| route.segments.len() == segments.len() && route.fits(segments));
    let Some(first) = whole.next() else {
        let spans = |route: &Route| route.open_ended && route.segments.len() < segments.len();
        return routes.find(|route| spans(route) && route.fits(segments));
    };
    let is_twin =
        |route: &Route| route.key.trim_end_matches('/') == first.key.trim_end_matches('/');
    let twin = whole.find(|route| is_twin(route) && route.ends_in_slash == request.ends_in_slash);
    twin.or(Some(first))
}

impl Route {
    fn parse(key: &str) -> Option<Self> {
        let (method, route) = key.split_once(' ')?;
        let named = route
            .strip_prefix('{')
            .and_then(|rest| rest.split_once('}'));
        let (service, template) = named.unwrap_or(("", route));
        let parts = Request::parse(template);
        let parse = |texts: &[Cow<str>]| texts.iter().map(|text| Segment::parse(text)).collect();
        let last = parts.segments.last().map(|text| text.to_lowercase());
        Some(Self {
            key: key.to_owned(),
            method: method.to_owned(),
            service: service.to_owned(),
            segments: parse(&parts.segments),
            query: parse(&parts.query),
            ends_in_slash: parts.ends_in_slash,
            open_ended: last.is_some_and(|text| text.ends_with("path}")),
        })
    }

    fn fits(&self, segments: &[Cow<str>]) -> bool {
        let mut pairs = self.segments.iter().zip(segments);
        pairs.all(|(segment, text)| segment.fits(text))
    }
}

impl Segment {
    fn parse(template: &str) -> Self {
        let mut pieces = template.split('{');
        let first = pieces.next();
        let rest = pieces.map(|piece| piece.split_once('}').map_or(piece, |(_, fixed)| fixed));
        Self(first.into_iter().chain(rest).map(str::to_owned).collect())
    }

    fn specificity(&self) -> usize {
        match &self.0[..] {
            [_] => usize::MAX,
            fixed => fixed.iter().map(String::len).sum(),
        }
    }

    /// Each parameter takes at least one character.
    fn fits(&self, text: &str) -> bool {
        let [first, middle @ .., last] = &self.0[..] else {
            return self.0[0] == text;
        };
        let inner = text.strip_prefix(first).and_then(|t| t.strip_suffix(last));
        let rest = inner.and_then(|inner| {
            middle.iter().try_fold(inner, |rest, fixed| {
                let after_one = &rest[rest.chars().next()?.len_utf8()..];
                Some(after_one.split_once(fixed)?.1)
            })
        });
        rest.is_some_and(|rest| !rest.is_empty())
    }

    fn fits_pair(&self, pair: &str) -> bool {
        self.fits(pair)
            || pair
                .split_once('=')
                .is_some_and(|(name, _)| self.fits(name))
    }
}

impl<'a> Request<'a> {
    fn parse(url_or_path: &'a str) -> Self {
        let target = url_or_path.split('#').next().unwrap_or_default();
        let (address, query) = target.split_once('?').unwrap_or((target, ""));
        let path = match address.split_once("://") {
            Some((_, rest)) if !address.starts_with('/') => {
                rest.find('/').map_or("", |start| &rest[start..])
            }
            _ => address,
        };
        let decoded = |text: &'a str, separator: char| {
            let parts = text.split(separator).filter(|part| !part.is_empty());
            parts
                .map(|part| percent_decode_str(part).decode_utf8_lossy())
                .collect()
        };
        Self {
            segments: decoded(path, '/'),
            query: decoded(query, '&'),
            ends_in_slash: path.ends_with('/'),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn check(keys: &[&str], cases: &[(&str, Option<&str>)]) {
        let matcher = RouteMatcher::from_keys(keys.iter().map(|path| format!("GET {path}")));
        for (url, expected) in cases {
            let found = matcher.find("get", url).map(|key| &key[4..]);
            assert_eq!(found, *expected, "{url}");
        }
    }

    #[test]
    fn fixed_segments_win_whatever_the_base_path() {
        check(
            &["/pets/{id}", "/pets/me", "/pets", "/{a}/{b}/{c}", "/"],
            &[
                ("/pets/me", Some("/pets/me")),
                ("http://host/api/v1/pets/m%65?x=1", Some("/pets/me")),
                ("/api/v1/pets", Some("/pets")),
                ("/api/v1/pets/7/", Some("/pets/{id}")),
                ("/x/y/z", Some("/{a}/{b}/{c}")),
                ("http://host", Some("/")),
            ],
        );
    }

    #[test]
    fn an_undescribed_part_of_a_record_matches_nothing() {
        check(
            &["/users/{id}", "/pets", "/"],
            &[("/v1/users/7/pets", None), ("/other", None)],
        );
    }

    #[test]
    fn odd_templates_match() {
        check(
            &[
                "/f/{id}",
                "/f/{a}.{b}",
                "/f/{id}:move",
                "/s?op=list",
                "/s",
                "/s/",
                "/t#x",
                "/raw/{filepath}",
            ],
            &[
                ("/f/a.json", Some("/f/{a}.{b}")),
                ("/f/.json", Some("/f/{id}")),
                ("/f/a.b:move", Some("/f/{id}:move")),
                ("/s?n=1&op=list", Some("/s?op=list")),
                ("/s?op=get", Some("/s")),
                ("/s/", Some("/s/")),
                ("/t", Some("/t#x")),
                ("/raw/a/b.txt", Some("/raw/{filepath}")),
            ],
        );
    }

    #[test]
    fn a_known_base_picks_the_service() {
        let matcher = RouteMatcher::from_keys(["GET {a}/{id}", "GET {b}/{id}"])
            .with_base("a", "/a/v1")
            .with_base("b", "http://host/b");
        assert_eq!(matcher.find("GET", "/a/v1/7"), Some("GET {a}/{id}"));
        assert_eq!(matcher.find("GET", "/b/7"), Some("GET {b}/{id}"));
        assert_eq!(matcher.find("PUT", "/b/7"), None);
    }
}
