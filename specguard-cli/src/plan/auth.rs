//! How a suite signs in to each service.

use specguard_runtime::contract::{AuthScheme, Location};

use super::planner::Planner;
use crate::spec::{Operation, Service};

impl Planner<'_> {
    /// The scheme of a whole service: the user's, else the handiest that its operations accept.
    pub fn service_auth(&self, service: &Service) -> AuthScheme {
        let operations = self
            .api
            .operations
            .iter()
            .filter(|operation| operation.service == service.name);
        let accepted = operations.flat_map(|operation| accepted(service, operation));
        let described = || handiest(accepted).or_else(|| handiest(service.schemes.values()));
        // A description that is silent on auth often has a server that is not. With no token set, none is sent.
        self.options
            .auth
            .clone()
            .or_else(described)
            .unwrap_or(AuthScheme::Bearer)
    }

    /// The scheme of an operation that does not accept the `usual` one of its service.
    pub fn other_auth(
        &self,
        service: &Service,
        operation: &Operation,
        usual: &AuthScheme,
    ) -> Option<AuthScheme> {
        let takes_usual = accepted(service, operation).any(|scheme| as_sent(scheme) == *usual);
        handiest(accepted(service, operation))
            .filter(|_| self.options.auth.is_none() && !takes_usual)
    }

    /// Whether a request for `operation` should fail without the suite's credentials.
    pub fn demands_credentials(&self, operation: &Operation) -> bool {
        let service = self
            .api
            .services
            .iter()
            .find(|service| service.name == operation.service);
        let described = service.and_then(|service| handiest(accepted(service, operation)));
        let is_silent = service.is_none_or(|service| service.schemes.is_empty());
        match self.options.auth.as_ref().or(described.as_ref()) {
            // Without its certificate a client gets no HTTP answer to check.
            None | Some(AuthScheme::None | AuthScheme::Mtls) => false,
            Some(_) => {
                operation.needs_credentials()
                    || (is_silent && operation.responses.contains_key("401"))
            }
        }
    }
}

fn accepted<'s>(
    service: &'s Service,
    operation: &'s Operation,
) -> impl Iterator<Item = &'s AuthScheme> {
    operation
        .security
        .iter()
        .flatten()
        .filter_map(|name| service.schemes.get(name))
}

/// A key in `Authorization` is how Swagger 2.0 spells a bearer token.
fn as_sent(scheme: &AuthScheme) -> AuthScheme {
    match scheme {
        AuthScheme::ApiKey {
            location: Location::Header,
            name,
        } if name.eq_ignore_ascii_case("authorization") => AuthScheme::Bearer,
        other => other.clone(),
    }
}

/// Tokens come before passwords, which servers are slow to check, and headers before URLs, which get logged.
fn handiest<'s>(schemes: impl Iterator<Item = &'s AuthScheme>) -> Option<AuthScheme> {
    schemes.map(as_sent).min_by_key(|scheme| match scheme {
        AuthScheme::Bearer => 0,
        AuthScheme::Oauth2 { .. } => 1,
        AuthScheme::ApiKey {
            location: Location::Header,
            ..
        } => 2,
        AuthScheme::Basic => 3,
        AuthScheme::ApiKey { .. } => 4,
        AuthScheme::Mtls => 5,
        AuthScheme::None => 6,
    })
}
