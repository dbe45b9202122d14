//! One service of the API: where it is, how to sign in, and the clients that reach it.

use std::sync::OnceLock;
use std::time::Duration;

use reqwest_middleware::ClientWithMiddleware;
use url::Url;

use super::auth;
use super::crowd::Crowd;
use super::pace::Pace;
use super::silence::Silence;
use super::turns::Turns;
use crate::contract::AuthScheme;
use crate::http::parse_url;
use crate::http::{client_builder_for, root_cause};
use crate::redact::variable_name;
use crate::suite::problem::Problem;
use crate::suite::session::Session;
use crate::tls;

/// Below the keep-alive of common servers, so that no request meets a connection as it closes.
const IDLE_CONNECTION: Duration = Duration::from_secs(1);

pub struct Service {
    pub name: String,
    pub base_url: Url,
    pub scheme: AuthScheme,
    /// Whether `SPECGUARD_AUTH` chose the scheme, which then holds for every operation.
    pub is_scheme_forced: bool,
    pub pace: Pace,
    pub crowd: Crowd,
    pub silence: Silence,
    pub turns: Turns,
    #[cfg(feature = "oauth2")]
    pub tokens: super::oauth2::Tokens,
    /// Without the client certificate, and with it.
    clients: [OnceLock<Result<ClientWithMiddleware, Problem>>; 2],
}

impl Service {
    pub fn new(session: &Session, name: &str) -> Result<Self, Problem> {
        let described = session
            .catalog
            .suite
            .auth
            .get(name)
            .cloned()
            .unwrap_or_default();
        let forced = auth::forced_scheme(&session.config, name, &described)?;
        let base_url = base_url(session, name)?;
        Ok(Self {
            name: name.to_owned(),
            pace: Pace::new(&session.settings, &base_url)?,
            crowd: Crowd::default(),
            silence: Silence::default(),
            turns: Turns::default(),
            base_url,
            is_scheme_forced: forced.is_some(),
            scheme: forced.unwrap_or(described),
            #[cfg(feature = "oauth2")]
            tokens: Default::default(),
            clients: Default::default(),
        })
    }

    pub fn client(
        &self,
        session: &Session,
        with_certificate: bool,
    ) -> Result<&ClientWithMiddleware, Problem> {
        let client = self.clients[usize::from(with_certificate)].get_or_init(|| {
            let mut client = reqwest_middleware::ClientBuilder::new(self.plain_client(
                session,
                &self.base_url,
                with_certificate,
            )?);
            for middleware in &session.config.middleware {
                client = client.with_arc(middleware.clone());
            }
            if let Some(recorder) = session.recorder() {
                client = client.with(recorder);
            }
            Ok(client.build())
        });
        client.as_ref().map_err(Problem::clone)
    }

    /// A client for the origin of `url` that records nothing.
    pub fn plain_client(
        &self,
        session: &Session,
        url: &Url,
        with_certificate: bool,
    ) -> Result<reqwest::Client, Problem> {
        let variable = |name: &str| {
            let value = session.config.get_for(&self.name, name).map(str::to_owned);
            value.filter(|_| with_certificate || name != tls::CLIENT_CERT_VARIABLE)
        };
        let builder = client_builder_for(url).pool_idle_timeout(IDLE_CONNECTION);
        let builder = tls::configure(builder, &variable).map_err(Problem::configuration)?;
        let hooks = session.config.client_hooks.iter();
        let client = hooks.fold(builder, |builder, hook| hook(builder)).build();
        client.map_err(|error| {
            Problem::configuration(format!(
                "cannot set up an HTTP client: {}",
                root_cause(&error)
            ))
        })
    }
}

fn base_url(session: &Session, service: &str) -> Result<Url, Problem> {
    let variable = match service {
        "" => "SPECGUARD_BASE_URL".to_owned(),
        _ => format!("SPECGUARD_BASE_URL_{}", variable_name(service)),
    };
    let text = session
        .config
        .get_for(service, "SPECGUARD_BASE_URL")
        .ok_or_else(|| {
            Problem::configuration(format!("no base URL: set {variable} to where the API runs"))
        })?;
    let url = parse_url(text);
    let url = url.ok_or_else(|| {
        Problem::configuration(format!("{variable} must start with http:// or https://"))
    })?;
    if !url.username().is_empty() || url.password().is_some() {
        return Err(
            Problem::configuration(format!("{variable} must not hold credentials"))
                .help("put them in SPECGUARD_USERNAME and SPECGUARD_PASSWORD"),
        );
    }
    Ok(url)
}
