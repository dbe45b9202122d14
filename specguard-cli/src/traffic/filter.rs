//! Which of the recorded requests are calls to the API.

use std::collections::BTreeMap;

use http::StatusCode;
use specguard_runtime::exchange::{Exchange, is_json, is_read, is_stream, media_type};
use url::{Position, Url};

use super::{Traffic, TrafficError};

const ASSET_EXTENSIONS: &str = "avif bmp css eot gif htm html ico jpeg jpg js map mjs mp3 mp4 otf \
                                png svg ttf wasm webm webmanifest webp woff woff2";
const ASSET_TYPES: &str = "audio/ font/ image/ video/ text/css text/html text/javascript \
                           application/javascript application/x-javascript application/wasm \
                           application/manifest+json";

/// Which requests to keep.
#[derive(Clone, Debug, Default)]
pub struct Filter {
    /// Hosts, each with or without a port. If empty, the host with the most JSON answers.
    pub hosts: Vec<String>,
    /// Paths to keep, with everything below them. `*` stands for one segment. If empty, all.
    pub paths: Vec<String>,
    /// Paths to leave out, written alike.
    pub excluded_paths: Vec<String>,
}

impl Filter {
    /// The calls to the API among `traffic`. What is left out is counted.
    pub fn apply(&self, mut traffic: Traffic) -> Result<Traffic, TrafficError> {
        traffic.skip(|url, exchange| self.objection(url, exchange).map(str::to_owned));
        let busiest = busiest_host(&traffic);
        traffic.skip(|url, _| {
            let names = |host: &String| {
                [authority(url), url.host_str().unwrap_or_default()]
                    .contains(&&*host.to_lowercase())
            };
            let is_wanted = match &self.hosts[..] {
                [] => authority(url) == busiest,
                hosts => hosts.iter().any(names),
            };
            (!is_wanted).then(|| format!("another host (--host {})", authority(url)))
        });
        match traffic.exchanges.is_empty() {
            true => Err(TrafficError::Empty(traffic.skipped)),
            false => Ok(traffic),
        }
    }

    fn objection(&self, url: &Url, exchange: &Exchange) -> Option<&'static str> {
        let Exchange {
            request, response, ..
        } = exchange;
        let among = |patterns: &[String]| patterns.iter().any(|it| covers(it, url.path()));
        if is_asset(url, exchange) {
            Some("a page or a static asset")
        } else if (!self.paths.is_empty() && !among(&self.paths)) || among(&self.excluded_paths) {
            Some("another path")
        } else if request
            .headers
            .contains_key("access-control-request-method")
        {
            Some("a CORS preflight")
        } else if response.status == StatusCode::NOT_MODIFIED {
            Some("answered from a cache")
        } else if response.status.is_informational()
            || media_type(&response.headers).is_some_and(|it| is_stream(&it))
        {
            Some("a stream or a WebSocket")
        } else if response.status.is_server_error()
            || response.status == StatusCode::TOO_MANY_REQUESTS
        {
            Some("answered with a 5xx or 429")
        } else {
            None
        }
    }
}

impl Traffic {
    fn skip(&mut self, objection: impl Fn(&Url, &Exchange) -> Option<String>) {
        self.exchanges.retain(|(url, exchange)| {
            let reason = objection(url, exchange);
            reason
                .inspect(|reason| self.skipped.count(reason, 1))
                .is_none()
        });
    }
}

fn authority(url: &Url) -> &str {
    &url[Position::BeforeHost..Position::AfterPort]
}

/// A page also calls analytics and other services, whose requests would mean nothing to the API.
fn busiest_host(traffic: &Traffic) -> String {
    let mut counts = BTreeMap::<&str, (usize, usize)>::new();
    for (url, exchange) in &traffic.exchanges {
        let (json, all) = counts.entry(authority(url)).or_default();
        *json += usize::from(media_type(&exchange.response.headers).is_some_and(|it| is_json(&it)));
        *all += 1;
    }
    let busiest = counts.into_iter().max_by_key(|(_, counts)| *counts);
    busiest.map(|(host, _)| host.to_owned()).unwrap_or_default()
}

/// The media type decides before the name does: `/repos/vue.js` may well answer with JSON.
fn is_asset(
    url: &Url,
    Exchange {
        request, response, ..
    }: &Exchange,
) -> bool {
    let media_type = media_type(&response.headers).unwrap_or_default();
    let extension = url.path().rsplit_once('.').map_or("", |(_, end)| end);
    let is_named_so = ASSET_EXTENSIONS
        .split(' ')
        .any(|it| it.eq_ignore_ascii_case(extension));
    let is_typed_so = ASSET_TYPES
        .split(' ')
        .any(|start| media_type.starts_with(start));
    // A browser says what it wanted, and a script's own request has the destination `empty`.
    let is_used_so = request
        .headers
        .get("sec-fetch-dest")
        .is_some_and(|it| it != "empty" && it != "document");
    let has_data = is_json(&media_type) && response.status.is_success() && extension != "map";
    is_read(request.method.as_str())
        && (is_typed_so || is_used_so || url.path() == "/favicon.ico" || (is_named_so && !has_data))
}

fn covers(pattern: &str, path: &str) -> bool {
    let mut segments = path.split('/').skip(1);
    let wanted = pattern.split('/').filter(|it| !it.is_empty());
    wanted.take_while(|it| *it != "**").all(|wanted| {
        let fits = |segment: &str| match wanted.split_once('*') {
            Some((start, end)) => segment
                .strip_prefix(start)
                .is_some_and(|it| it.ends_with(end)),
            None => segment == wanted || wanted.starts_with('{'),
        };
        segments.next().is_some_and(fits)
    })
}
