//! The client credentials grant of RFC 6749.

use std::collections::HashMap;
use std::sync::Mutex;
use std::time::{Duration, Instant};

use http::header::{ACCEPT, AUTHORIZATION, CONTENT_TYPE};
use serde_json::Value;
use url::{Url, form_urlencoded};

use super::{Credentials, Message, auth};
use crate::contract::AuthScheme;
use crate::events::Class;
use crate::http::{is_loopback, root_cause};
use crate::suite::input::text;
use crate::suite::problem::Problem;
use crate::suite::session::Session;
use crate::suite::{lock, runtime};

/// How long before it expires a token is renewed, unless that is more than half of its life.
const MARGIN: Duration = Duration::from_secs(30);

/// The tokens of one service, by endpoint and scope. A refusal is kept too, so that a wrong secret
/// is tried once.
#[derive(Default)]
pub struct Tokens(Mutex<HashMap<(String, String), Result<Token, Problem>>>);

#[derive(Clone)]
struct Token {
    text: String,
    renew_at: Option<Instant>,
}

/// Forgets the token in `authorization`, which the server has refused. Returns whether `message` signs
/// in with such tokens, so that a second try would carry a new one.
pub fn discard(
    session: &Session,
    message: &Message,
    authorization: Option<&http::HeaderValue>,
) -> bool {
    let sent = authorization.map_or(&[][..], |value| value.as_bytes());
    let is_refused = |token: &Token| sent.ends_with(token.text.as_bytes());
    lock(&message.service.tokens.0).retain(|_, token| !token.as_ref().is_ok_and(is_refused));
    message.credentials == Credentials::Real
        && matches!(message.scheme(), AuthScheme::Oauth2 { .. })
        && session
            .config
            .get_for(&message.service.name, "SPECGUARD_CLIENT_ID")
            .is_some()
}

pub fn access_token(
    session: &Session,
    message: &Message,
    token_url: &str,
    scope: Option<&str>,
) -> Result<String, Problem> {
    let variable = |name| session.config.get_for(&message.service.name, name);
    let token_url = variable("SPECGUARD_AUTH_TOKEN_URL").unwrap_or(token_url);
    let scope = variable("SPECGUARD_AUTH_SCOPE")
        .or(scope)
        .unwrap_or_default();
    let key = (token_url.to_owned(), scope.to_owned());
    let mut tokens = lock(&message.service.tokens.0);
    let is_usable = |token: &&Result<Token, Problem>| match token {
        Ok(token) => token.renew_at.is_none_or(|moment| Instant::now() < moment),
        Err(problem) => problem.class != Class::Environment,
    };
    if tokens.get(&key).filter(is_usable).is_none() {
        tokens.insert(key.clone(), fetch(session, message, token_url, scope));
    }
    tokens[&key].clone().map(|token| token.text)
}

fn fetch(
    session: &Session,
    message: &Message,
    token_url: &str,
    scope: &str,
) -> Result<Token, Problem> {
    let service = &message.service;
    let variable = |name| {
        session
            .config
            .get_for(&service.name, name)
            .unwrap_or_default()
    };
    let (id, secret) = (
        variable("SPECGUARD_CLIENT_ID"),
        variable("SPECGUARD_CLIENT_SECRET"),
    );
    let url = endpoint(&service.base_url, token_url)?;
    let client = service.plain_client(session, &url, true)?;
    let asked = Instant::now();
    let ask = |in_body: bool| {
        let encode =
            |text: &str| form_urlencoded::byte_serialize(text.as_bytes()).collect::<String>();
        let mut form = form_urlencoded::Serializer::new(String::new());
        form.append_pair("grant_type", "client_credentials");
        let optional = [
            ("scope", scope),
            ("audience", variable("SPECGUARD_AUTH_AUDIENCE")),
        ];
        form.extend_pairs(optional.iter().filter(|(_, value)| !value.is_empty()));
        let mut request = client.post(url.clone()).timeout(session.settings.timeout);
        if in_body {
            form.extend_pairs([("client_id", id), ("client_secret", secret)]);
        } else {
            request = request.header(AUTHORIZATION, auth::basic(&encode(id), &encode(secret)));
        }
        let request = request.header(CONTENT_TYPE, "application/x-www-form-urlencoded");
        let request = request
            .header(ACCEPT, "application/json")
            .body(form.finish());
        let answered = runtime().block_on(async {
            let response = request.send().await?;
            reqwest::Result::Ok((response.status(), response.bytes().await?))
        });
        let (status, body) = answered.map_err(|error| {
            Problem::new(
                Class::Environment,
                format!(
                    "cannot reach the token endpoint {url}: {}",
                    root_cause(&error)
                ),
            )
        })?;
        Ok((
            status,
            serde_json::from_slice::<Value>(&body).unwrap_or_default(),
        ))
    };
    // Every server must take Basic, but some take only the fields.
    let (status, reply) = match ask(false)? {
        (status, _) if matches!(status.as_u16(), 400 | 401) => ask(true)?,
        answer => answer,
    };
    let Some(token) = reply["access_token"]
        .as_str()
        .filter(|_| status.is_success())
    else {
        let is_outage = status.is_server_error() || status == 429;
        let class = if is_outage {
            Class::Environment
        } else {
            Class::Configuration
        };
        let cause = format!(
            "the token endpoint {url} answered {} and gave no token",
            status.as_u16()
        );
        let reason = format!(
            "{} {}",
            text(&reply["error"]),
            text(&reply["error_description"])
        );
        return Err(Problem::new(class, cause)
            .note("reason", reason.trim())
            .help("check SPECGUARD_CLIENT_ID, SPECGUARD_CLIENT_SECRET and SPECGUARD_AUTH_SCOPE"));
    };
    session.keep_secret("SPECGUARD_AUTH_TOKEN", token);
    let seconds = text(&reply["expires_in"])
        .parse()
        .ok()
        .filter(|seconds| *seconds > 0.0);
    let life = seconds.and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    Ok(Token {
        text: token.to_owned(),
        renew_at: life.and_then(|life| asked.checked_add(life - MARGIN.min(life / 2))),
    })
}

fn endpoint(base_url: &Url, token_url: &str) -> Result<Url, Problem> {
    let folder = base_url.join(&format!("{}/", base_url.path().trim_end_matches('/')));
    let url = folder.and_then(|folder| folder.join(token_url)).ok();
    let is_safe = |url: &Url| {
        url.scheme() == "https" || is_loopback(url) || url.origin() == base_url.origin()
    };
    url.filter(|url| !token_url.is_empty() && is_safe(url))
        .ok_or_else(|| {
            Problem::configuration(
                "the token endpoint is missing, or would get the secret without TLS",
            )
            .help("set SPECGUARD_AUTH_TOKEN_URL to an https URL")
        })
}
