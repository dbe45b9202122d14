//! Fetches a description over HTTP.

use std::time::Duration;

use http::header::{ACCEPT, HeaderMap, HeaderName, HeaderValue, LOCATION};
use specguard_runtime::http::client_builder_for;
use url::Url;

use crate::document::MAX_BYTES;
use crate::net;
use crate::spec::SpecError;

const TIMEOUT: Duration = Duration::from_secs(60);
const MAX_REDIRECTS: usize = 10;

/// `url` without the parts that can hold a secret.
pub fn shown(url: &Url) -> String {
    match url.origin() {
        origin if origin.is_tuple() => origin.ascii_serialization() + url.path(),
        _ => format!("{}:{}", url.scheme(), url.path()),
    }
}

/// The text at `url`, and where redirects led. `headers` go to the origin of `url` alone, and no
/// request goes to a URL that `may_visit` refuses.
pub(super) fn get(
    url: &Url,
    headers: &[String],
    may_visit: &(dyn Fn(&Url) -> bool + Sync),
) -> Result<(Url, String), SpecError> {
    let fetched = net::block_on(follow_redirects(url, headers, may_visit));
    fetched.map_err(|reason| SpecError::Fetch {
        url: shown(url),
        reason,
    })
}

async fn follow_redirects(
    first: &Url,
    headers: &[String],
    may_visit: &(dyn Fn(&Url) -> bool + Sync),
) -> Result<(Url, String), String> {
    let mut url = first.clone();
    for _ in 0..=MAX_REDIRECTS {
        if !may_visit(&url) {
            let origin = url.origin().ascii_serialization();
            return Err(format!(
                "{origin} is not the description's own origin; allow it with --allow-ref {origin}"
            ));
        }
        let client = client_builder_for(&url).timeout(TIMEOUT).build();
        let request = client.map_err(net::reason)?.get(url.clone());
        let mut request = request.header(ACCEPT, "application/json, application/yaml, */*;q=0.5");
        if url.origin() == first.origin() {
            request = request.headers(header_map(headers)?);
        }
        let response = request.send().await.map_err(net::reason)?;
        let status = response.status();
        let location = response.headers().get(LOCATION);
        match location.and_then(|target| url.join(target.to_str().ok()?).ok()) {
            Some(next) if status.is_redirection() => url = next,
            _ if status.is_success() => return Ok((url, net::text(response, MAX_BYTES).await?)),
            _ if matches!(status.as_u16(), 401 | 403) => {
                return Err(format!(
                    "the server answered {status}; pass credentials with --spec-header 'Name: value'"
                ));
            }
            _ => return Err(format!("the server answered {status}")),
        }
    }
    Err(format!("it redirects more than {MAX_REDIRECTS} times"))
}

fn header_map(headers: &[String]) -> Result<HeaderMap, String> {
    let parse = |line: &String| {
        let (name, value) = line.split_once(':').unwrap_or_default();
        let header = HeaderName::try_from(name.trim()).ok();
        let header = header.zip(HeaderValue::try_from(value.trim()).ok());
        header.ok_or_else(|| "a header is not valid; write it as 'Name: value'".to_owned())
    };
    headers.iter().map(parse).collect()
}
