//! The one model of an API, whatever dialect described it.
//!
//! Every schema is JSON Schema 2020-12. Its only references are `#/$defs/NAME`, which name an
//! entry of [`Api::schemas`]. Read schemas through [`Api::flatten`].

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;
use specguard_runtime::contract::{AuthScheme, FieldEncoding, Location, Serialization};
use specguard_runtime::exchange::is_json;

/// How a reference to a shared schema starts. The name that follows needs no escaping.
pub const REF_PREFIX: &str = "#/$defs/";

/// One or more described services.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Api {
    /// The services. A single one has the empty name.
    pub services: Vec<Service>,
    /// The operations, sorted by service, path and method.
    pub operations: Vec<Operation>,
    /// The shared schemas, by name.
    pub schemas: BTreeMap<String, Value>,
    /// What was left out or read leniently.
    pub warnings: Vec<Warning>,
}

/// What one description covers.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Service {
    /// A snake_case name, or empty.
    pub name: String,
    /// The description's title.
    pub title: String,
    /// The path of its first server, such as `/api/v1`, or empty.
    pub base_path: String,
    /// The security schemes that it defines, by name.
    pub schemes: BTreeMap<String, AuthScheme>,
}

/// Something in a description that could not be taken as written.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, serde::Serialize)]
pub struct Warning {
    /// The file or URL.
    pub file: String,
    /// A JSON Pointer into it.
    pub pointer: String,
    /// What is wrong, and what was done about it.
    pub message: String,
}

impl std::fmt::Display for Warning {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let separator = if self.pointer.is_empty() { "" } else { "#" };
        write!(
            formatter,
            "{}{separator}{}: {}",
            self.file, self.pointer, self.message
        )
    }
}

/// One method on one path.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Operation {
    /// The name of its service.
    pub service: String,
    /// The method, in upper case.
    pub method: String,
    /// The path template as the description has it, which may end in `?query` or `#fragment`.
    pub path: String,
    /// Its `operationId`.
    pub id: Option<String>,
    /// Its tags.
    pub tags: Vec<String>,
    /// Its summary, else its description.
    pub summary: String,
    /// Its parameters, those of the path item included. Each hole in the path has one.
    pub parameters: Vec<Parameter>,
    /// The request body in the media type that suits testing best.
    pub body: Option<Body>,
    /// The responses, by `200`, `2XX` or `default`.
    pub responses: BTreeMap<String, Response>,
    /// The ways to sign in, each a list of scheme names. An empty way means anonymously.
    pub security: Vec<Vec<String>>,
    /// The file or URL that describes it.
    pub file: String,
    /// A JSON Pointer to it in that file.
    pub pointer: String,
}

/// A path, query, header or cookie parameter.
#[derive(Clone, Debug, PartialEq)]
pub struct Parameter {
    /// Its name.
    pub name: String,
    /// Where it goes.
    pub location: Location,
    /// Whether it must be sent.
    pub required: bool,
    /// Its schema, which also holds the parameter's `description` and `examples`.
    pub schema: Value,
    /// How it is written.
    pub serialization: Serialization,
}

/// A request body.
#[derive(Clone, Debug, PartialEq)]
pub struct Body {
    /// Whether it must be sent.
    pub required: bool,
    /// A concrete media type, never a range.
    pub media_type: String,
    /// Every media type or range that the description lists, without parameters.
    pub accepted: BTreeSet<String>,
    /// Its schema, which also holds the media type's `examples`. Files have `format: binary`.
    pub schema: Value,
    /// The form or multipart fields that are not written the usual way, files among them.
    pub encoding: BTreeMap<String, FieldEncoding>,
}

/// A documented response.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Response {
    /// Its description.
    pub description: String,
    /// The schema of each media type or range; `true` where none is given.
    pub content: BTreeMap<String, Value>,
    /// Its headers, by their name in lower case.
    pub headers: BTreeMap<String, Header>,
    /// The operations that it feeds.
    pub links: Vec<Link>,
}

/// A documented response header.
#[derive(Clone, Debug, PartialEq)]
pub struct Header {
    /// Whether it must be there.
    pub required: bool,
    /// The schema of its value.
    pub schema: Value,
}

/// An OpenAPI link from a response to another operation.
#[derive(Clone, Debug, PartialEq)]
pub struct Link {
    /// The [key](Operation::key) of the operation that it leads to.
    pub target: String,
    /// That operation's parameters, by bare name, each with its expression, such as
    /// `$response.body#/id`.
    pub parameters: BTreeMap<String, String>,
}

impl Api {
    /// The shared schema that the `$ref` of `schema` names.
    pub fn referred(&self, schema: &Value) -> Option<&Value> {
        self.schemas
            .get(schema.get("$ref")?.as_str()?.strip_prefix(REF_PREFIX)?)
    }

    /// The operation with this [key](Operation::key).
    pub fn operation(&self, key: &str) -> Option<&Operation> {
        self.operations
            .iter()
            .find(|operation| operation.key() == key)
    }
}

impl Operation {
    /// What names the operation everywhere: `GET /pets/{petId}`, or `GET {billing}/invoices` in a
    /// suite of several services.
    pub fn key(&self) -> String {
        format!("{} {}", self.method, self.route())
    }

    /// The [key](Self::key) without its method.
    pub fn route(&self) -> String {
        match self.service.as_str() {
            "" => self.path.clone(),
            service => format!("{{{service}}}{}", self.path),
        }
    }

    /// The parameter that fills the hole `{name}` of the path.
    pub fn path_parameter(&self, name: &str) -> Option<&Parameter> {
        let mut parameters = self.parameters.iter();
        parameters.find(|parameter| parameter.location == Location::Path && parameter.name == name)
    }

    /// The response that the description gives for `status`.
    pub fn response(&self, status: u16) -> Option<&Response> {
        [
            status.to_string(),
            format!("{}XX", status / 100),
            "default".to_owned(),
        ]
        .iter()
        .find_map(|key| self.responses.get(key))
    }

    /// Whether the description demands credentials.
    pub fn needs_credentials(&self) -> bool {
        !self.security.is_empty() && self.security.iter().all(|way| !way.is_empty())
    }
}

impl Response {
    /// The schema of its JSON body.
    pub fn json_schema(&self) -> Option<&Value> {
        let json = self
            .content
            .iter()
            .find(|(media_type, _)| is_json(media_type));
        json.map(|(_, schema)| schema)
            .or_else(|| self.content.get("*/*"))
    }
}
