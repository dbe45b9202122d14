//! What a suite knows of its API at run time: the entries of `contract.jsonl`.
//!
//! The file holds one `["key", value]` pair a line, so that a test parses only the entries that
//! it needs and a change to one operation is a change to one line.
//!
//! | Key | Value |
//! |---|---|
//! | `suite` | [`SuiteContract`] |
//! | `GET /pets/{petId}` | [`OperationContract`] |
//! | `#/$defs/Pet` | a shared schema as responses use it, in JSON Schema 2020-12 |
//! | `known pets::get_pet::happy::gets_a_pet` | a list of [`KnownFailure`] |
//! | `known GET /pets/{petId}` | the same, for every test that calls the operation |
//!
//! In a suite of several services, an operation's path starts with its service:
//! `GET {billing}/invoices`.

use std::collections::BTreeMap;
use std::fmt;

use serde::{Deserialize, Serialize};
use serde_json::Value;

/// The version of the format of `contract.jsonl`.
pub const FORMAT_VERSION: u32 = 1;

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

/// What holds for the whole suite.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct SuiteContract {
    /// See [`FORMAT_VERSION`].
    pub version: u32,
    /// Whether nothing but reads may be sent.
    #[serde(skip_serializing_if = "is_default")]
    pub read_only: bool,
    /// The most tests of one process that may run at once.
    #[serde(skip_serializing_if = "is_default")]
    pub jobs: Option<usize>,
    /// How to sign in to each service. The only service of a suite has the empty name.
    pub auth: BTreeMap<String, AuthScheme>,
}

/// How requests carry credentials. The secrets themselves come from the environment.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum AuthScheme {
    /// No credentials.
    #[default]
    None,
    /// `Authorization: Bearer`.
    Bearer,
    /// `Authorization: Basic`.
    Basic,
    /// A key in a header, the query or a cookie.
    ApiKey {
        /// Where the key goes.
        location: Location,
        /// The name that it goes under.
        name: String,
    },
    /// A bearer token from the client credentials grant.
    Oauth2 {
        /// The token endpoint. A relative one is resolved against the base URL.
        token_url: String,
        /// Scopes, separated by spaces.
        scope: Option<String>,
    },
    /// A client certificate.
    Mtls,
}

/// Where a parameter goes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Location {
    /// A `{hole}` in the path.
    Path,
    /// The query string.
    Query,
    /// A header.
    Header,
    /// A cookie.
    Cookie,
}

impl Location {
    /// The location as OpenAPI spells it.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Path => "path",
            Self::Query => "query",
            Self::Header => "header",
            Self::Cookie => "cookie",
        }
    }
}

/// OpenAPI's `style`, plus Swagger's `tsv` and parameters given by `content`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Style {
    /// `a,b`
    Simple,
    /// `.a.b`
    Label,
    /// `;name=a,b`
    Matrix,
    /// `name=a,b`
    Form,
    /// `name=a%20b`
    SpaceDelimited,
    /// `name=a|b`
    PipeDelimited,
    /// `name=a%09b`
    TabDelimited,
    /// `name[key]=a`
    DeepObject,
    /// The value as JSON text.
    Json,
}

/// How a parameter or a form field is written.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Serialization {
    /// The style.
    pub style: Style,
    /// Whether each item or property is written by itself.
    pub explode: bool,
}

impl Serialization {
    /// What OpenAPI assumes at `location` when the description is silent.
    pub fn usual(location: Location) -> Self {
        let explode = matches!(location, Location::Query | Location::Cookie);
        let style = if explode { Style::Form } else { Style::Simple };
        Self { style, explode }
    }
}

/// How one field of a form or multipart body is written.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct FieldEncoding {
    /// For a form. `None` is the usual way of a query parameter.
    #[serde(skip_serializing_if = "is_default")]
    pub serialization: Option<Serialization>,
    /// For a multipart part.
    #[serde(skip_serializing_if = "is_default")]
    pub content_type: Option<String>,
    /// Whether the part is a file, and so has a file name.
    #[serde(skip_serializing_if = "is_default")]
    pub file: bool,
}

/// One operation.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct OperationContract {
    /// The parameters that are not written the usual way, by `"query tags"`.
    #[serde(skip_serializing_if = "is_default")]
    pub styles: BTreeMap<String, Serialization>,
    /// The media type of the request body, which decides how its fields are written.
    #[serde(skip_serializing_if = "is_default")]
    pub media_type: Option<String>,
    /// The form or multipart fields that are not written the usual way.
    #[serde(skip_serializing_if = "is_default")]
    pub encoding: BTreeMap<String, FieldEncoding>,
    /// The responses, by `200`, `2XX` or `default`.
    pub responses: BTreeMap<String, ResponseContract>,
    /// How to sign in, where that differs from the rest of the service.
    #[serde(skip_serializing_if = "is_default")]
    pub auth: Option<AuthScheme>,
    /// Why the operation could harm what the suite did not create. It then needs an opt-in.
    #[serde(skip_serializing_if = "is_default")]
    pub danger: Option<String>,
    /// The record that a 2xx brings into being.
    #[serde(skip_serializing_if = "is_default")]
    pub creates: Option<Creation>,
    /// The read that shows whether what the path names exists. Its path parameters are filled
    /// from this operation's, by position.
    #[serde(skip_serializing_if = "is_default")]
    pub probe: Option<String>,
}

/// One documented response.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct ResponseContract {
    /// The schema of each media type or range; `true` where any body will do. Empty when the
    /// description says nothing of a body.
    #[serde(skip_serializing_if = "is_default")]
    pub content: BTreeMap<String, Value>,
    /// The headers, by their name in lower case.
    #[serde(skip_serializing_if = "is_default")]
    pub headers: BTreeMap<String, HeaderContract>,
}

/// One documented response header.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct HeaderContract {
    /// Whether it must be there.
    pub required: bool,
    /// The schema of its value.
    pub schema: Value,
}

/// Where a created record lives.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Creation {
    /// The operation that reads it.
    #[serde(skip_serializing_if = "is_default")]
    pub read: Option<Address>,
    /// The operation that deletes it. `None` when the API has none.
    #[serde(skip_serializing_if = "is_default")]
    pub delete: Option<Address>,
    /// The field of the request body in which the client chooses the key, as a JSON Pointer.
    #[serde(skip_serializing_if = "is_default")]
    pub chosen_key: Option<String>,
}

/// A request about one created record.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Address {
    /// The key of the operation.
    pub operation: String,
    /// For each parameter, by `"path petId"` or `"query id"`, where its value may be found. The
    /// first source that has one counts.
    pub parameters: BTreeMap<String, Vec<Source>>,
}

/// A place in a create's request or response that holds a key.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Source {
    /// A JSON Pointer into the response body.
    Response(String),
    /// A JSON Pointer into the request body.
    Sent(String),
    /// A path parameter of the request.
    Parameter(String),
    /// The last segment of the `Location` header.
    Location,
    /// A field of this name, for a response that the description leaves open: at the top of the
    /// response body or one envelope down, else in the request body, else `Location`.
    Key(String),
    /// This value.
    Literal(Value),
}

/// One check that is known to fail, and how.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct KnownFailure {
    /// The status of the response that fails the check.
    pub status: u16,
    /// Where: a JSON Pointer with `*` for array indexes, `header:name`, or empty.
    pub pointer: String,
    /// Which rule: `status`, `media_type`, `header`, `equals`, a JSON Schema keyword, and so on.
    pub rule: String,
    /// What was seen, in words that are the same on every run and hold no data: `null`, `500`.
    pub seen: String,
}

impl fmt::Display for KnownFailure {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self {
            status,
            pointer,
            rule,
            seen,
        } = self;
        let at = if pointer.is_empty() { "" } else { " at " };
        write!(formatter, "{rule}{at}{pointer} is {seen} in a {status}")
    }
}
