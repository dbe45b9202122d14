//! `specguard.yaml`: several services, each with its own credentials, baseline, report and gate.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use regex::{Captures, Regex};
use schemars::JsonSchema;
use serde::Deserialize;
use specguard_runtime::redact::{is_secret_name, variable_name};
use specguard_runtime::tls::{CA_BUNDLE_VARIABLE, CLIENT_CERT_VARIABLE, CLIENT_KEY_VARIABLE};

use super::{DriftError, Job};
use crate::report::Gate;
use crate::spec::Source;
use crate::{document, files};

/// The usual name of the file.
pub const FLEET_FILE: &str = "specguard.yaml";

/// The variables that sign a request in.
const CREDENTIALS: [&str; 7] = [
    "AUTH_TOKEN",
    "USERNAME",
    "PASSWORD",
    "CLIENT_ID",
    "CLIENT_SECRET",
    "CLIENT_CERT",
    "CLIENT_KEY",
];

/// The services that SpecGuard guards together. Paths are relative to this file.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct FleetFile {
    /// The version of this file's format.
    #[schemars(range(min = 1, max = 1))]
    version: Option<u32>,
    /// What holds for each service that does not say otherwise.
    #[serde(default)]
    defaults: Service,
    /// The services, by name.
    services: BTreeMap<String, Service>,
}

/// One service. `$NAME` and `${NAME}` stand for variables in `base_url`, `auth_*` and `env`.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
struct Service {
    /// Its description, if that is not the suite's own.
    spec: Option<String>,
    /// Where it runs.
    base_url: Option<String>,
    /// The folder of its suite.
    suite: Option<PathBuf>,
    /// A program and its arguments, to run in place of a suite.
    command: Option<Vec<String>>,
    /// Its baseline. The default is `baselines/NAME.json`.
    baseline: Option<PathBuf>,
    /// Where `guard` writes its JSON report.
    report: Option<PathBuf>,
    /// The lowest severity that fails the build.
    fail_on: Option<Gate>,
    /// How to sign in, if not as the suite does.
    auth: Option<Auth>,
    /// The variable that holds its token or key, such as `$ORDERS_TOKEN`.
    auth_token: Option<String>,
    /// The header of an API key.
    auth_header: Option<String>,
    /// The token endpoint for OAuth2.
    auth_token_url: Option<String>,
    /// The scopes for OAuth2.
    auth_scope: Option<String>,
    /// More variables for its tests.
    env: BTreeMap<String, String>,
    /// Paths whose findings do not count.
    ignore: Vec<String>,
}

#[derive(Clone, Copy, Debug, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Auth {
    Bearer,
    ApiKey,
    Basic,
    Oauth2,
    Mtls,
    None,
}

/// One service of a fleet, ready to run.
pub struct Member {
    /// What to do for it.
    pub job: Job,
    /// Where its own JSON report goes.
    pub report: Option<PathBuf>,
}

/// A fleet file that has been read.
#[derive(Debug)]
pub struct Fleet {
    file: PathBuf,
    services: BTreeMap<String, Service>,
}

impl Fleet {
    /// Reads `file`, and keeps the services that `names` lists, or all if it is empty.
    pub fn load(file: &Path, names: &[String]) -> Result<Self, DriftError> {
        let FleetFile {
            version,
            defaults,
            services,
        } = document::parse(&file.to_string_lossy(), &files::read_text(file)?)?;
        let services = services
            .into_iter()
            .map(|(name, service)| (name, service.over(defaults.clone())));
        let mut fleet = Self {
            file: file.to_owned(),
            services: services.collect(),
        };
        fleet
            .check(version, names)
            .map_err(|problem| fleet.refusal(problem))?;
        fleet
            .services
            .retain(|name, _| names.is_empty() || names.contains(name));
        Ok(fleet)
    }

    fn check(&self, version: Option<u32>, names: &[String]) -> Result<(), String> {
        if version.is_some_and(|version| version != 1) {
            return Err(
                "this SpecGuard reads version 1 of the format; upgrade SpecGuard".to_owned(),
            );
        }
        if self.services.is_empty() {
            return Err("there are no services; add one under `services`".to_owned());
        }
        let known = || self.services.keys().map(String::as_str);
        if let Some(name) = names.iter().find(|name| !self.services.contains_key(*name)) {
            return Err(match document::closest(name, known()) {
                Some(near) => format!("there is no service `{name}`; did you mean `{near}`?"),
                None => format!(
                    "there is no service `{name}`; choose from {}",
                    known().collect::<Vec<_>>().join(", ")
                ),
            });
        }
        let mut owners = BTreeMap::new();
        for (name, service) in &self.services {
            if name.is_empty()
                || !name
                    .chars()
                    .all(|c| c.is_alphanumeric() || matches!(c, '-' | '_' | '.'))
            {
                return Err(format!(
                    "`{name}` also names files, so use only letters, digits, `-`, `_` and `.`"
                ));
            }
            if service.suite.is_none() && service.command.as_ref().is_none_or(Vec::is_empty) {
                return Err(format!("service `{name}` needs a `suite` or a `command`"));
            }
            for path in [
                Some(self.baseline(name)),
                service.report.as_ref().map(|path| self.resolve(path)),
            ]
            .into_iter()
            .flatten()
            {
                if let Some(other) = owners.insert(path.clone(), name) {
                    return Err(format!(
                        "`{other}` and `{name}` would both write {}; give each its own file",
                        path.display()
                    ));
                }
            }
        }
        Ok(())
    }

    fn refusal(&self, problem: String) -> DriftError {
        DriftError::Fleet {
            file: self.file.clone(),
            problem,
        }
    }

    fn resolve(&self, path: impl AsRef<Path>) -> PathBuf {
        self.file.parent().unwrap_or(Path::new("")).join(path)
    }

    fn baseline(&self, name: &str) -> PathBuf {
        let own = self.services[name].baseline.clone();
        self.resolve(own.unwrap_or_else(|| Path::new("baselines").join(format!("{name}.json"))))
    }

    /// The file of each service's baseline.
    pub fn baselines(&self) -> Vec<PathBuf> {
        self.services
            .keys()
            .map(|name| self.baseline(name))
            .collect()
    }

    /// A job for each service, on top of what the command line gave for all.
    pub fn members(&self, common: &Job) -> Result<Vec<Member>, DriftError> {
        let variables = common.run.variables();
        let members = self.services.iter().map(|(name, service)| {
            let own = service.variables(name, &variables);
            let mut own =
                own.map_err(|problem| self.refusal(format!("service `{name}`: {problem}")))?;
            let description = service
                .spec
                .iter()
                .map(|spec| match Source::parse(spec).is_url() {
                    true => spec.clone(),
                    false => self.resolve(spec).display().to_string(),
                });
            let mut job = Job {
                service: Some(name.clone()),
                suite: service.suite.as_ref().map(|suite| self.resolve(suite)),
                command: service.command.clone().unwrap_or_default(),
                folder: Some(self.resolve(".")),
                descriptions: description.collect(),
                baseline: Some(self.baseline(name)),
                fail_on: service.fail_on.unwrap_or_default(),
                ..common.clone()
            };
            job.ignore.extend(service.ignore.iter().cloned());
            for variable in [
                CA_BUNDLE_VARIABLE,
                CLIENT_CERT_VARIABLE,
                CLIENT_KEY_VARIABLE,
            ] {
                if service
                    .env
                    .get(variable)
                    .is_some_and(|path| !path.starts_with('$'))
                {
                    own.insert(
                        variable.to_owned(),
                        self.resolve(&own[variable]).display().to_string(),
                    );
                }
            }
            job.run.env.extend(own);
            Ok(Member {
                job,
                report: service.report.as_ref().map(|path| self.resolve(path)),
            })
        });
        members.collect()
    }
}

impl Service {
    fn over(self, defaults: Self) -> Self {
        Self {
            spec: self.spec.or(defaults.spec),
            base_url: self.base_url.or(defaults.base_url),
            suite: self.suite.or(defaults.suite),
            command: self.command.or(defaults.command),
            baseline: self.baseline.or(defaults.baseline),
            report: self.report.or(defaults.report),
            fail_on: self.fail_on.or(defaults.fail_on),
            auth: self.auth.or(defaults.auth),
            auth_token: self.auth_token.or(defaults.auth_token),
            auth_header: self.auth_header.or(defaults.auth_header),
            auth_token_url: self.auth_token_url.or(defaults.auth_token_url),
            auth_scope: self.auth_scope.or(defaults.auth_scope),
            env: defaults.env.into_iter().chain(self.env).collect(),
            ignore: [defaults.ignore, self.ignore].concat(),
        }
    }

    /// The variables that this service's tests get on top of `inherited`.
    fn variables(
        &self,
        name: &str,
        inherited: &BTreeMap<String, String>,
    ) -> Result<BTreeMap<String, String>, String> {
        if self.base_url.is_none() {
            return Err("it needs a `base_url`".to_owned());
        }
        let suffixed = CREDENTIALS.iter().filter_map(|key| {
            let value = inherited.get(&format!("SPECGUARD_{key}_{}", variable_name(name)))?;
            Some((format!("SPECGUARD_{key}"), value.clone()))
        });
        let mut own: BTreeMap<String, String> = suffixed.collect();
        let auth = self
            .auth
            .map(|auth| heck::AsSnakeCase(format!("{auth:?}")).to_string());
        let keys = [
            ("BASE_URL", &self.base_url),
            ("AUTH", &auth),
            ("AUTH_TOKEN", &self.auth_token),
            ("AUTH_HEADER", &self.auth_header),
            ("AUTH_TOKEN_URL", &self.auth_token_url),
            ("AUTH_SCOPE", &self.auth_scope),
        ];
        let keys = keys
            .into_iter()
            .filter_map(|(key, value)| Some((format!("SPECGUARD_{key}"), value.clone()?)));
        for (variable, value) in self.env.clone().into_iter().chain(keys) {
            if variable.starts_with("SPECGUARD_")
                && is_secret_name(&variable)
                && !value.contains('$')
            {
                return Err(format!(
                    "the value for {variable} is a secret; keep it in a variable, and write `$NAME` here"
                ));
            }
            own.insert(variable, expand(&value, inherited)?);
        }
        if !Source::parse(&own["SPECGUARD_BASE_URL"]).is_url() {
            return Err("its `base_url` must start with http:// or https://".to_owned());
        }
        // A service with credentials of its own is never sent those meant for the others.
        let credentials = CREDENTIALS.map(|key| format!("SPECGUARD_{key}"));
        if credentials
            .iter()
            .any(|variable| own.contains_key(variable))
        {
            for variable in credentials
                .into_iter()
                .filter(|variable| inherited.contains_key(variable))
            {
                own.entry(variable).or_default();
            }
        }
        Ok(own)
    }
}

fn expand(text: &str, variables: &BTreeMap<String, String>) -> Result<String, String> {
    static VARIABLE: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"\$\{(\w+)\}|\$([A-Za-z_]\w*)").expect("the pattern is valid")
    });
    let mut unset = None;
    let expanded = VARIABLE.replace_all(text, |found: &Captures| {
        let (_, [name]) = found.extract();
        variables.get(name).filter(|value| !value.is_empty()).cloned().unwrap_or_else(|| {
            unset.get_or_insert(format!("the variable {name} is not set; export it, or leave the service out with --service"));
            String::new()
        })
    });
    unset.map_or(Ok(expanded.into_owned()), Err)
}
