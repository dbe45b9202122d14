//! `specguard generate`

use std::path::PathBuf;

use anyhow::{Context, bail, ensure};

use super::Verdict;
use super::recordings::Recordings;
use super::update::Common;
use crate::console;
use crate::suite::settings::{Auth, Filter, Settings};
use crate::suite::{Options, SuiteDir, Update};

/// Write a test suite for an API description, or update the one that is there
#[derive(Debug, clap::Args)]
#[command(after_help = "Example:\n  specguard generate openapi.yaml --out tests/api")]
pub struct Args {
    /// OpenAPI, Swagger or ICD files or URLs; NAME=SPEC names a service among several
    #[arg(value_name = "SPEC")]
    descriptions: Vec<String>,
    /// An ICD file, or a folder of them (repeatable)
    #[arg(long, value_name = "FILE")]
    schema: Vec<String>,
    /// tests/NAME in a Cargo package makes a test target there; any other folder becomes a package
    #[arg(long, short, value_name = "DIR", visible_alias = "output-dir")]
    out: PathBuf,
    /// Insist on a new suite, or on an update
    #[arg(long)]
    mode: Option<Mode>,
    /// Write this into support.rs, for runs that are given no base URL
    #[arg(long, value_name = "URL")]
    base_url: Option<String>,
    /// Generate nothing but reads, as for production
    #[arg(long)]
    read_only: bool,
    /// The most tests for one operation; 0 lifts the limit
    #[arg(long, value_name = "N")]
    budget: Option<usize>,
    /// A folder with templates such as support.rs.j2, in place of the built-in ones
    #[arg(long, value_name = "DIR")]
    template_dir: Option<PathBuf>,
    #[command(flatten)]
    common: Common,
    #[command(flatten)]
    filters: Filters,
    #[command(flatten)]
    auth: AuthFlags,
    #[command(flatten)]
    recordings: Recordings,
}

#[derive(Clone, Copy, Debug, clap::ValueEnum)]
enum Mode {
    Init,
    Update,
}

#[derive(Debug, clap::Args)]
#[command(next_help_heading = "Operations (repeatable; * stands for any text)")]
struct Filters {
    /// Only those with this tag
    #[arg(long)]
    tag: Vec<String>,
    /// Only those at or below this path
    #[arg(long)]
    path: Vec<String>,
    /// Only those with this method
    #[arg(long)]
    method: Vec<String>,
    /// Only the one with this operationId, or key such as "GET /pets"
    #[arg(long, value_name = "ID", alias = "operation-id")]
    operation: Vec<String>,
    /// None with this tag
    #[arg(long, value_name = "TAG")]
    exclude_tag: Vec<String>,
    /// None at or below this path
    #[arg(long, value_name = "PATH")]
    exclude_path: Vec<String>,
    /// None with this method
    #[arg(long, value_name = "METHOD")]
    exclude_method: Vec<String>,
    /// Not the one with this operationId or key
    #[arg(long, value_name = "ID")]
    exclude_operation: Vec<String>,
}

/// The flags that choose how a suite signs in.
#[derive(Debug, clap::Args)]
#[command(next_help_heading = "Authentication")]
pub struct AuthFlags {
    /// How to sign in [default: as the description says]
    #[arg(long, value_name = "SCHEME")]
    auth: Option<Scheme>,
    /// The header that carries an API key [default: X-API-Key]
    #[arg(long, value_name = "NAME", group = "key")]
    auth_header: Option<String>,
    /// The query parameter that carries an API key
    #[arg(long, value_name = "NAME", group = "key")]
    auth_query: Option<String>,
    /// The cookie that carries an API key
    #[arg(long, value_name = "NAME", group = "key")]
    auth_cookie: Option<String>,
    /// The OAuth2 token endpoint
    #[arg(long, value_name = "URL")]
    auth_token_url: Option<String>,
    /// The OAuth2 scopes, separated by spaces
    #[arg(long, value_name = "SCOPES", requires = "auth_token_url")]
    auth_scope: Option<String>,
}

#[derive(Clone, Copy, Debug, clap::ValueEnum)]
enum Scheme {
    Bearer,
    Basic,
    #[value(name = "api_key", alias = "api-key")]
    ApiKey,
    Oauth2,
    Mtls,
    None,
}

impl Args {
    pub fn execute(self) -> anyhow::Result<Verdict> {
        let options = Options {
            template_dir: self.template_dir,
            base_url: self.base_url.as_deref().map(public_url).transpose()?,
            ..self.common.options()?
        };
        let mut update = Update::begin(&self.out, options)?;
        match self.mode {
            Some(Mode::Init) if !update.is_new() => bail!(
                "{} holds a suite already; leave out --mode init to update it",
                self.out.display()
            ),
            Some(Mode::Update) => _ = SuiteDir::open(&self.out)?,
            _ => {}
        }
        if self.base_url.is_some() && update.suite().path("support.rs").exists() {
            console::warn("support.rs is yours and stays as it is; change its base URL there");
        }
        update.describe_by(&[self.descriptions, self.schema].concat());
        ensure!(
            !update.settings.descriptions.is_empty(),
            "name the API's description, as in `specguard generate openapi.yaml --out tests/api`"
        );
        let settings = &mut update.settings;
        self.filters.apply(settings);
        settings.auth = self.auth.choice()?.or(settings.auth.take());
        settings.budget = self.budget.or(settings.budget);
        settings.read_only |= self.read_only;
        self.common
            .finish(update, |update, api| self.recordings.extend(update, api))
    }
}

/// Checked here and not by clap, whose errors would repeat a secret.
fn public_url(text: &str) -> anyhow::Result<url::Url> {
    let is_public = |url: &url::Url| {
        url.username().is_empty() && url.password().is_none() && url.query().is_none()
    };
    let url = url::Url::parse(text)
        .ok()
        .filter(|url| matches!(url.scheme(), "http" | "https") && is_public(url));
    url.context("--base-url is written into the suite, so it takes an http(s) URL with no credentials and no query")
}

impl Filters {
    fn apply(self, settings: &mut Settings) {
        let include = Filter {
            tags: self.tag,
            paths: self.path,
            methods: self.method,
            operations: self.operation,
        };
        let exclude = Filter {
            tags: self.exclude_tag,
            paths: self.exclude_path,
            methods: self.exclude_method,
            operations: self.exclude_operation,
        };
        for (given, stored) in [
            (include, &mut settings.include),
            (exclude, &mut settings.exclude),
        ] {
            if given != Filter::default() {
                *stored = given;
            }
        }
    }
}

impl AuthFlags {
    /// The scheme that the flags name, or imply.
    pub fn choice(self) -> anyhow::Result<Option<Auth>> {
        let header = self.auth_header.map(|header| Auth::ApiKey { header });
        let query = self.auth_query.map(|name| Auth::ApiKeyQuery { name });
        let key = header
            .or(query)
            .or(self.auth_cookie.map(|name| Auth::ApiKeyCookie { name }));
        let has_password =
            |url: &str| url::Url::parse(url).is_ok_and(|url| url.password().is_some());
        ensure!(
            !self.auth_token_url.as_deref().is_some_and(has_password),
            "--auth-token-url is stored in the suite; give the secret as SPECGUARD_CLIENT_SECRET"
        );
        let oauth2 = self.auth_token_url.map(|token_url| Auth::Oauth2 {
            token_url,
            scope: self.auth_scope,
        });
        Ok(match (self.auth, key, oauth2) {
            (None | Some(Scheme::ApiKey), key @ Some(_), None) => key,
            (Some(Scheme::ApiKey), None, None) => Some(Auth::ApiKey {
                header: "X-API-Key".to_owned(),
            }),
            (Some(Scheme::Oauth2), None, oauth2) => {
                Some(oauth2.context("--auth oauth2 needs --auth-token-url")?)
            }
            (None, None, oauth2) => oauth2,
            (Some(Scheme::Bearer), None, None) => Some(Auth::Bearer),
            (Some(Scheme::Basic), None, None) => Some(Auth::Basic),
            (Some(Scheme::Mtls), None, None) => Some(Auth::Mtls),
            (Some(Scheme::None), None, None) => Some(Auth::None),
            _ => bail!(
                "--auth-header, --auth-query and --auth-cookie go with --auth api_key, and --auth-token-url with --auth oauth2"
            ),
        })
    }
}
