//! `suite.yaml`: what the user decides about a suite.

use std::collections::BTreeMap;
use std::num::NonZeroUsize;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use specguard_runtime::contract::{AuthScheme, Location};
use wildmatch::WildMatch;

use super::SuiteError;
use crate::document;
use crate::plan::{self, Input, Mark};
use crate::spec::{Api, Operation};

/// The name of the file.
pub const SETTINGS_FILE: &str = "suite.yaml";
/// The version of its format.
const FORMAT_VERSION: u32 = 1;

/// The contents of `suite.yaml`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    /// The version of this file's format.
    pub version: u32,
    /// Where the API is described: files, from this folder, or URLs. `NAME=PLACE` names a service.
    pub descriptions: Vec<String>,
    /// Further origins, such as `https://schemas.example.com`, that a `$ref` may point to.
    pub allow_origins: Vec<String>,
    /// A Markdown file, from this folder, from which `--provider` proposes scenarios.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub requirements: Option<String>,
    /// How to sign in, in place of what the description says.
    pub auth: Option<Auth>,
    /// Test only these operations. One must match each list that is not empty.
    pub include: Filter,
    /// Do not test an operation that matches any of these.
    pub exclude: Filter,
    /// Send nothing but reads, as for production.
    pub read_only: bool,
    /// The most tests that one operation gets; 0 lifts the limit.
    pub budget: Option<usize>,
    /// The most tests that run at once, for a server that cannot take many.
    pub jobs: Option<NonZeroUsize>,
    /// Values and links that replace the generated ones. The first key is an operation such as
    /// `POST /pets`, or `*` for all. The second is a JSON Pointer into the body, or a parameter
    /// such as `path petId`.
    pub inputs: BTreeMap<String, BTreeMap<String, Input>>,
    /// Like `inputs`, but written by `specguard auto`. An entry of `inputs` wins.
    pub repairs: BTreeMap<String, BTreeMap<String, Input>>,
    /// Checks that are known to fail. Each still runs, and passes while it fails in the same way.
    pub known_failures: Vec<Mark>,
    /// Tests to generate as ignored, with the reason. A key is a test, an operation with all its
    /// tests, or `setup::name` with all the tests that need it.
    pub skip: BTreeMap<String, String>,
    /// Response paths that `guard` does not compare. `*` and `**` are wildcards.
    pub ignore: Vec<String>,
}

/// How requests carry credentials. The secrets themselves come from the environment.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "kind", rename_all = "snake_case", deny_unknown_fields)]
pub enum Auth {
    /// No credentials.
    None,
    /// `Authorization: Bearer`.
    Bearer,
    /// `Authorization: Basic`.
    Basic,
    /// A key in a header.
    ApiKey {
        /// The name of the header.
        header: String,
    },
    /// A key in the query.
    ApiKeyQuery {
        /// The name of the parameter.
        name: String,
    },
    /// A key in a cookie.
    ApiKeyCookie {
        /// The name of the cookie.
        name: String,
    },
    /// A bearer token from the client credentials grant.
    Oauth2 {
        /// The token endpoint. A relative one is resolved against the base URL.
        token_url: String,
        /// Scopes, separated by spaces.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        scope: Option<String>,
    },
    /// A client certificate.
    Mtls,
}

/// A choice of operations. In each entry, `*` stands for any text.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Filter {
    /// By tag.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub tags: Vec<String>,
    /// By path, with all the paths below it.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub paths: Vec<String>,
    /// By method.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub methods: Vec<String>,
    /// By `operationId`, or by key such as `GET /pets`.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub operations: Vec<String>,
}

impl Settings {
    /// Reads the text of a `suite.yaml`. `file` names it in errors.
    pub fn parse(file: &str, text: &str) -> Result<Self, SuiteError> {
        SuiteError::check_version(SETTINGS_FILE, text, FORMAT_VERSION)?;
        Ok(document::parse(file, text)?)
    }

    /// What these settings ask of the planner for `api`.
    pub fn plan_options(&self, api: &Api) -> Result<plan::Options, SuiteError> {
        let chosen: Vec<_> = api
            .operations
            .iter()
            .filter(|operation| self.selects(operation))
            .collect();
        if chosen.is_empty() && !api.operations.is_empty() {
            return Err(SuiteError::Setting(format!(
                "the filters choose none of the {} operations; check the flags, and `include` and `exclude` in {SETTINGS_FILE}",
                api.operations.len()
            )));
        }
        let only = (chosen.len() < api.operations.len())
            .then(|| chosen.iter().map(|operation| operation.key()).collect());
        Ok(plan::Options {
            auth: self.auth.clone().map(AuthScheme::from),
            only,
            ..plan::Options::default()
        })
    }

    /// Whether `include` and `exclude` let `operation` have tests.
    pub fn selects(&self, operation: &Operation) -> bool {
        self.include.answers(operation).all(|is_match| is_match)
            && !self.exclude.answers(operation).any(|is_match| is_match)
    }
}

impl Filter {
    /// For each list that is not empty, whether `operation` matches it.
    fn answers(&self, operation: &Operation) -> impl Iterator<Item = bool> {
        let path = &operation.path;
        let above = path
            .match_indices('/')
            .flat_map(|(end, _)| [&path[..end], &path[..=end]]);
        let key = operation.key();
        let lists: [(_, Vec<&str>); 4] = [
            (
                &self.tags,
                operation.tags.iter().map(String::as_str).collect(),
            ),
            (&self.paths, above.chain([path.as_str()]).collect()),
            (&self.methods, vec![&operation.method]),
            (
                &self.operations,
                operation
                    .id
                    .as_deref()
                    .into_iter()
                    .chain([key.as_str()])
                    .collect(),
            ),
        ];
        let answers = lists.map(|(patterns, names)| {
            let is_match = |pattern: &String| {
                let pattern = WildMatch::new_case_insensitive(pattern);
                names.iter().any(|name| pattern.matches(name))
            };
            (!patterns.is_empty()).then(|| patterns.iter().any(is_match))
        });
        answers.into_iter().flatten()
    }
}

impl From<Auth> for AuthScheme {
    fn from(auth: Auth) -> Self {
        let key = |location, name| Self::ApiKey { location, name };
        match auth {
            Auth::None => Self::None,
            Auth::Bearer => Self::Bearer,
            Auth::Basic => Self::Basic,
            Auth::ApiKey { header } => key(Location::Header, header),
            Auth::ApiKeyQuery { name } => key(Location::Query, name),
            Auth::ApiKeyCookie { name } => key(Location::Cookie, name),
            Auth::Oauth2 { token_url, scope } => Self::Oauth2 { token_url, scope },
            Auth::Mtls => Self::Mtls,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn filters_choose_by_tag_path_method_and_id() {
        let operation = Operation {
            method: "GET".into(),
            path: "/pets/{id}".into(),
            id: Some("getPet".into()),
            tags: vec!["Pets".into()],
            ..Operation::default()
        };
        for (text, is_selected) in [
            ("include: {tags: [pets], methods: [get, put]}", true),
            ("include: {tags: [pets], methods: [put]}", false),
            ("include: {paths: [/pets]}", true),
            ("include: {paths: [/pet]}", false),
            ("include: {operations: ['GET /pets/{id}']}", true),
            ("exclude: {operations: ['get*'], tags: [other]}", false),
            ("# nothing but a comment", true),
        ] {
            assert_eq!(
                Settings::parse("s.yaml", text).unwrap().selects(&operation),
                is_selected,
                "{text}"
            );
        }
    }

    #[test]
    fn a_later_format_is_named_before_its_unknown_keys() {
        let error = Settings::parse("s.yaml", "novel: 1\nversion: 2\n").unwrap_err();
        assert!(error.to_string().contains("upgrade"), "{error}");
    }
}
