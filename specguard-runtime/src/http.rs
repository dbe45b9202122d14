//! The one place that sets up an HTTP client.

use reqwest::ClientBuilder;
use url::{Host, Url};

/// A client that speaks TLS through rustls on ring, and follows no redirect: a redirect could
/// carry credentials to another origin.
pub fn client_builder() -> ClientBuilder {
    // An error means that the program has chosen a provider already, which then serves.
    #[allow(
        deprecated,
        reason = "ring has no post-quantum key exchange, but builds much faster"
    )]
    let _ = rustls::crypto::ring::default_provider().install_default();
    reqwest::Client::builder()
        .redirect(reqwest::redirect::Policy::none())
        .user_agent(concat!("specguard/", env!("CARGO_PKG_VERSION")))
}

/// [`client_builder`] for requests to the origin of `url` alone. For plain HTTP it loads no root
/// certificates, which are slow to read and missing from small containers, and it reaches
/// loopback without a proxy.
pub fn client_builder_for(url: &Url) -> ClientBuilder {
    let mut builder = client_builder();
    if url.scheme() == "http" {
        builder = builder.tls_certs_only([]);
    }
    if is_loopback(url) {
        builder = builder.no_proxy();
    }
    builder
}

/// `text` as a URL, if it is one that starts with `http://` or `https://`.
pub fn parse_url(text: &str) -> Option<Url> {
    Url::parse(text)
        .ok()
        .filter(|url| matches!(url.scheme(), "http" | "https"))
}

/// Whether `url` names this machine: `localhost`, a name below it, or a loopback address.
pub fn is_loopback(url: &Url) -> bool {
    match url.host() {
        Some(Host::Domain(name)) => name == "localhost" || name.ends_with(".localhost"),
        Some(Host::Ipv4(address)) => address.is_loopback(),
        Some(Host::Ipv6(address)) => address.to_canonical().is_loopback(),
        None => false,
    }
}

/// The innermost cause of `error`, such as "Connection refused", which holds no URL.
pub fn root_cause(error: &dyn std::error::Error) -> String {
    error.source().map_or_else(|| error.to_string(), root_cause)
}
