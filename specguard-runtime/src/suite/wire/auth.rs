//! Adds credentials to a request.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use http::{HeaderName, HeaderValue};

use super::parameters::{add_cookies, header_name, header_value};
use super::{Message, style};
use crate::contract::{AuthScheme, Location};
use crate::redact::{is_secret_name, scheme_length};
use crate::suite::config::Config;
use crate::suite::problem::Problem;
use crate::suite::session::Session;
use crate::tls::CLIENT_CERT_VARIABLE;

const WRONG: &str = "specguard-wrong-credential";

/// Which credentials a request carries.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Credentials {
    #[default]
    Real,
    Absent,
    Wrong,
}

impl Message {
    pub fn scheme(&self) -> &AuthScheme {
        let own = self.operation.contract.auth.as_ref();
        own.filter(|_| !self.service.is_scheme_forced)
            .unwrap_or(&self.service.scheme)
    }

    /// A certificate that is the credential is held back by the tests of credentials. One that
    /// only opens the way to the server is not.
    pub fn presents_certificate(&self) -> bool {
        self.credentials == Credentials::Real || *self.scheme() != AuthScheme::Mtls
    }

    /// Whether the server wants a certificate that this request does not come with.
    pub fn lacks_certificate(&self, session: &Session) -> bool {
        let has_one =
            self.presents_certificate() && self.variable(session, CLIENT_CERT_VARIABLE).is_some();
        *self.scheme() == AuthScheme::Mtls && !has_one
    }

    fn variable<'a>(&self, session: &'a Session, name: &str) -> Option<&'a str> {
        session.config.get_for(&self.service.name, name)
    }

    /// Whether a header that the user has the suite send is a credential.
    fn is_credential(&self, header: &HeaderName) -> bool {
        let is_key = |name: &str| name.eq_ignore_ascii_case(header.as_str());
        is_secret_name(header.as_str())
            || matches!(self.scheme(), AuthScheme::ApiKey { name, .. } if is_key(name))
    }
}

/// The scheme that `SPECGUARD_AUTH` and its companions choose over the `described` one.
pub fn forced_scheme(
    config: &Config,
    service: &str,
    described: &AuthScheme,
) -> Result<Option<AuthScheme>, Problem> {
    let variable = |name| config.get_for(service, name);
    // `SPECGUARD_AUTH_TOKEN` is not the scheme of a service called "token".
    let Some(kind) = config.get("SPECGUARD_AUTH") else {
        return Ok(None);
    };
    Ok(Some(match (kind.replace('-', "_").as_str(), described) {
        ("none", _) => AuthScheme::None,
        ("bearer", _) => AuthScheme::Bearer,
        ("basic", _) => AuthScheme::Basic,
        ("mtls", _) => AuthScheme::Mtls,
        ("api_key", AuthScheme::ApiKey { .. }) if variable("SPECGUARD_AUTH_HEADER").is_none() => {
            described.clone()
        }
        ("api_key", _) => AuthScheme::ApiKey {
            location: Location::Header,
            name: variable("SPECGUARD_AUTH_HEADER")
                .unwrap_or("X-API-Key")
                .to_owned(),
        },
        ("oauth2", AuthScheme::Oauth2 { .. }) => described.clone(),
        ("oauth2", _) => AuthScheme::Oauth2 {
            token_url: String::new(),
            scope: None,
        },
        _ => {
            let kinds = "bearer, basic, api_key, oauth2, mtls or none";
            return Err(Problem::configuration(format!(
                "SPECGUARD_AUTH must be {kinds}"
            )));
        }
    }))
}

/// Whether the user has given credentials of any kind for `message`.
pub fn has_credentials(session: &Session, message: &Message) -> bool {
    let variables = [
        "SPECGUARD_AUTH_TOKEN",
        "SPECGUARD_USERNAME",
        "SPECGUARD_CLIENT_ID",
        CLIENT_CERT_VARIABLE,
    ];
    variables
        .iter()
        .any(|name| message.variable(session, name).is_some())
        || session
            .settings
            .headers
            .keys()
            .any(|name| message.is_credential(name))
}

/// Adds the credentials that `message` asks for, and the headers that the user has the suite send.
pub fn sign(
    session: &Session,
    message: &Message,
    request: &mut reqwest::Request,
) -> Result<(), Problem> {
    let mut headers = http::HeaderMap::new();
    for (name, value) in &session.settings.headers {
        let mut value = value.clone();
        match (message.is_credential(name), message.credentials) {
            (false, _) => {}
            (true, Credentials::Real) => value.set_sensitive(true),
            (true, Credentials::Wrong) if name != "cookie" => value = falsified(&value),
            (true, _) => continue,
        }
        headers.append(name, value);
    }
    request.headers_mut().extend(headers);
    let Some((location, name, value)) = credential(session, message)? else {
        return Ok(());
    };
    let pair = || {
        format!(
            "{}={}",
            style::escape(location, name),
            style::escape(location, &value)
        )
    };
    match location {
        Location::Header => {
            let mut value = header_value(name, &value)?;
            value.set_sensitive(true);
            request
                .headers_mut()
                .entry(header_name(name)?)
                .or_insert(value);
        }
        Location::Cookie => add_cookies(request.headers_mut(), &pair())?,
        Location::Query | Location::Path => {
            let earlier = request.url().query().map(|query| format!("{query}&"));
            request
                .url_mut()
                .set_query(Some(&(earlier.unwrap_or_default() + &pair())));
        }
    }
    Ok(())
}

/// Where the credential goes, under which name, and its text.
fn credential<'a>(
    session: &Session,
    message: &'a Message,
) -> Result<Option<(Location, &'a str, String)>, Problem> {
    let variable = |name| message.variable(session, name);
    let scheme = message.scheme();
    let is_off = message.service.is_scheme_forced && *scheme == AuthScheme::None;
    let mut token = variable("SPECGUARD_AUTH_TOKEN").map(|token| token.trim().to_owned());
    let mut login = variable("SPECGUARD_USERNAME")
        .map(|user| (user, variable("SPECGUARD_PASSWORD").unwrap_or_default()));
    match (message.credentials, scheme) {
        _ if is_off => return Ok(None),
        (Credentials::Absent, _) | (Credentials::Wrong, AuthScheme::Mtls) => return Ok(None),
        (Credentials::Real, AuthScheme::Oauth2 { token_url, scope })
            if variable("SPECGUARD_CLIENT_ID").is_some() =>
        {
            token = Some(access_token(session, message, token_url, scope.as_deref())?);
        }
        (Credentials::Real, _) => {}
        (Credentials::Wrong, _) => {
            let is_basic = token.is_none() && *scheme == AuthScheme::Basic;
            login = (login.is_some() || is_basic).then_some((WRONG, WRONG));
            token = match token {
                Some(real) => Some(falsify(&real)),
                None => login.is_none().then(|| WRONG.to_owned()),
            };
        }
    }
    let authorization = match (scheme, token, login) {
        (AuthScheme::ApiKey { location, name }, Some(key), _) => {
            return Ok(Some((*location, name, key)));
        }
        (AuthScheme::Basic, _, Some((user, password))) | (_, None, Some((user, password))) => {
            basic(user, password)
        }
        (_, Some(whole), _) if whole.contains(' ') => whole,
        (AuthScheme::Basic, Some(pair), _) if pair.contains(':') => {
            format!("Basic {}", STANDARD.encode(pair))
        }
        (_, Some(token), _) => format!("Bearer {token}"),
        (_, None, None) => return Ok(None),
    };
    Ok(Some((Location::Header, "Authorization", authorization)))
}

pub fn basic(user: &str, password: &str) -> String {
    format!("Basic {}", STANDARD.encode(format!("{user}:{password}")))
}

/// A made-up credential under the same scheme word as `real`, and with nothing else of it.
fn falsify(real: &str) -> String {
    match &real[..scheme_length(real)] {
        word if word.trim().eq_ignore_ascii_case("basic") => basic(WRONG, WRONG),
        word => format!("{word}{WRONG}"),
    }
}

fn falsified(real: &HeaderValue) -> HeaderValue {
    let wrong = falsify(real.to_str().unwrap_or_default());
    HeaderValue::try_from(wrong).expect("it is made of a valid value and of ASCII")
}

#[cfg(feature = "oauth2")]
use super::oauth2::access_token;

#[cfg(not(feature = "oauth2"))]
fn access_token(_: &Session, _: &Message, _: &str, _: Option<&str>) -> Result<String, Problem> {
    let cause = "client credentials need the `oauth2` feature of specguard-runtime in Cargo.toml";
    Err(Problem::configuration(cause))
}
