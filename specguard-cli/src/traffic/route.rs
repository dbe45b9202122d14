//! The operation that a recorded request belongs to, and which of its segments are parameters.

use std::collections::BTreeMap;

use specguard_runtime::exchange::Exchange;
use url::Url;

use super::Traffic;
use crate::spec::{Api, RouteMatcher};

/// The path of a request, without the part that belongs to the base URL.
pub(super) struct Route {
    /// The key of the operation, if the description has it.
    pub described: Option<String>,
    /// Each segment as it was sent, with the name of the parameter that it fills.
    pub segments: Vec<(String, Option<String>)>,
}

pub(super) struct Router {
    matcher: RouteMatcher,
    /// The segments that belong to the base URL.
    base: Vec<String>,
}

impl Router {
    /// Without `base_path`, the base is what most described requests have before their route.
    pub fn new(api: &Api, traffic: &Traffic, base_path: Option<&str>) -> Self {
        let mut router = Self {
            matcher: RouteMatcher::new(api),
            base: Vec::new(),
        };
        let mut votes = BTreeMap::<Vec<&str>, usize>::new();
        for (url, exchange) in &traffic.exchanges {
            if let Some((_, holes)) = router.described(url, exchange) {
                let mut base = segments(url.path());
                base.truncate(base.len() - holes.len());
                *votes.entry(base).or_default() += 1;
            }
        }
        let usual = votes
            .into_iter()
            .max_by_key(|(_, votes)| *votes)
            .map(|(base, _)| base);
        let given = base_path.map(|path| path.split('/').filter(|it| !it.is_empty()).collect());
        router.base = given
            .or(usual)
            .into_iter()
            .flatten()
            .map(str::to_owned)
            .collect();
        router
    }

    /// The path that the base URL must end in.
    pub fn base_path(&self) -> String {
        self.base
            .iter()
            .map(|segment| format!("/{segment}"))
            .collect()
    }

    /// `None` for a request that no URL below the base can reach.
    pub fn route(&self, url: &Url, exchange: &Exchange) -> Option<Route> {
        let sent = segments(url.path());
        let (described, mut holes) = match self.described(url, exchange) {
            Some((key, holes)) => (Some(key.to_owned()), holes),
            None => {
                sent.iter()
                    .take(self.base.len())
                    .eq(&self.base)
                    .then_some(())?;
                let named = exchange
                    .operation
                    .as_deref()
                    .and_then(|key| holes(key, &sent));
                let mut holes = named.unwrap_or_default();
                holes.reverse();
                holes.resize(sent.len() - self.base.len(), None);
                holes.reverse();
                (None, holes)
            }
        };
        let below = sent[sent.len() - holes.len()..]
            .iter()
            .map(|it| (*it).to_owned());
        Some(Route {
            described,
            segments: below.zip(holes.drain(..)).collect(),
        })
    }

    fn described(&self, url: &Url, exchange: &Exchange) -> Option<(&str, Vec<Option<String>>)> {
        let key = self
            .matcher
            .find(exchange.request.method.as_str(), url.as_str())?;
        Some((key, holes(key, &segments(url.path()))?))
    }
}

fn segments(path: &str) -> Vec<&str> {
    path.split('/').skip(1).collect()
}

/// For each segment of the operation `key`, the name of its parameter. `None` unless the route is
/// the end of `sent`, with each parameter a whole segment.
fn holes(key: &str, sent: &[&str]) -> Option<Vec<Option<String>>> {
    let template = segments(key);
    let sent = &sent[sent.len().checked_sub(template.len())?..];
    let hole = |(template, sent): (&&str, &&str)| {
        let name = template
            .strip_prefix('{')
            .and_then(|it| it.strip_suffix('}'));
        match name.filter(|name| !name.contains(['{', '}', ':', '*'])) {
            Some(name) => (!sent.is_empty()).then(|| Some(name.to_owned())),
            None => (template == sent).then_some(None),
        }
    };
    template.iter().zip(sent).map(hole).collect()
}
