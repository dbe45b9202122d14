//! What a description says of the whole service: its title, base path and security schemes.

use openapiv3::{APIKeyLocation, SecurityScheme, Server};
use serde_json::{Value, json};
use specguard_runtime::contract::{AuthScheme, Location};

use super::place::{Object, Place, text};
use super::{Dialect, Reader};
use crate::spec::Service;

impl<'a> Reader<'a> {
    pub(super) fn service(&mut self) -> Service {
        let root = Object(vec![self.root.clone()]);
        let info = root.get("info").and_then(|info| self.object(info));
        let components = root.get("components").and_then(|all| self.object(all));
        let mut schemes = self.map(&root, "securityDefinitions");
        if let Some(components) = components {
            schemes.extend(self.map(&components, "securitySchemes"));
        }
        let base_path = match self.dialect {
            Dialect::Swagger => root.text("basePath").map(|path| path_of(&path)),
            _ => self.server_path(&root),
        };
        Service {
            name: String::new(),
            title: info.and_then(|info| info.text("title")).unwrap_or_default(),
            base_path: base_path.unwrap_or_default(),
            schemes: schemes
                .into_iter()
                .filter_map(|(name, place)| Some((name.to_owned(), self.scheme(place)?)))
                .collect(),
        }
    }

    /// The path of the first server of `owner`, with each variable at its default.
    pub(super) fn server_path(&mut self, owner: &Object<'a>) -> Option<String> {
        let first = self.object(owner.get("servers")?)?.place().get("0")?;
        let first = self.object(first)?;
        let base = json!({ "url": first.text("url")? });
        let mut url = self.typed::<Server>(&first, base, &[]).ok()?.url;
        for (name, variable) in self.map(&first, "variables") {
            let default = text(&variable.value["default"]).unwrap_or_default();
            url = url.replace(&format!("{{{name}}}"), &default);
        }
        Some(path_of(&url))
    }

    fn scheme(&mut self, place: Place<'a>) -> Option<AuthScheme> {
        let object = self.object(place)?;
        let lower = |key: &str| object.text(key).map(|text| text.to_ascii_lowercase());
        let base = match lower("type").unwrap_or_default().as_str() {
            "mutualtls" => return Some(AuthScheme::Mtls),
            "oauth2" => return Some(client_credentials(&object).unwrap_or(AuthScheme::Bearer)),
            "openidconnect" => return Some(AuthScheme::Bearer),
            "apikey" => json!({ "type": "apiKey", "in": lower("in"), "name": object.text("name") }),
            "http" => json!({ "type": "http", "scheme": lower("scheme") }),
            other => json!({ "type": "http", "scheme": other }),
        };
        match self.typed(&object, base, &[]) {
            Ok(SecurityScheme::HTTP { scheme, .. }) if scheme == "basic" => Some(AuthScheme::Basic),
            Ok(SecurityScheme::HTTP { scheme, .. }) if scheme == "bearer" => {
                Some(AuthScheme::Bearer)
            }
            Ok(SecurityScheme::APIKey { location, name, .. }) => {
                let location = match location {
                    APIKeyLocation::Query => Location::Query,
                    APIKeyLocation::Header => Location::Header,
                    APIKeyLocation::Cookie => Location::Cookie,
                };
                Some(AuthScheme::ApiKey { location, name })
            }
            _ => {
                let message =
                    "this security scheme is not supported; sign in with --auth, or in support.rs";
                self.warn(object.place(), message);
                None
            }
        }
    }
}

/// The client credentials flow, the only one that needs no person.
fn client_credentials(scheme: &Object) -> Option<AuthScheme> {
    let flow: &Value = match scheme.text("flow").as_deref() {
        Some("application") => scheme.place().value,
        _ => scheme.value("flows")?.get("clientCredentials")?,
    };
    Some(AuthScheme::Oauth2 {
        token_url: text(&flow["tokenUrl"])?,
        scope: None,
    })
}

/// The path of a URL, which may be relative, with a slash at its start and none at its end.
fn path_of(url: &str) -> String {
    let path = match url.split_once("//") {
        Some((_, address)) => address.split_once('/').map_or("", |(_, path)| path),
        None => url,
    };
    let segments = path.split('/').filter(|part| !matches!(*part, "" | "."));
    segments.map(|segment| format!("/{segment}")).collect()
}
