//! What a comparison talks to.

use std::collections::BTreeMap;
use std::fmt;
use std::path::PathBuf;
use std::time::Duration;

use bytes::Bytes;
use http_body_util::Full;
use serde::Serialize;
use specguard_runtime::http::parse_url;
use specguard_runtime::redact::Redactor;
use tower::BoxError;
use url::Url;

use super::ParityError;
use super::config::{Positive, TargetKind, TargetSection};
use super::transport::InProcess;

/// The part that a target plays.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Role {
    /// The old implementation.
    Baseline,
    /// The new one.
    Candidate,
    /// A second instance of the old one.
    BaselineCopy,
}

impl Role {
    /// What flags call it.
    pub fn flag(self) -> &'static str {
        match self {
            Self::Baseline => "old",
            Self::Candidate => "new",
            Self::BaselineCopy => "old-copy",
        }
    }
}

impl fmt::Display for Role {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(match self {
            Self::Baseline => "baseline",
            Self::Candidate => "candidate",
            Self::BaselineCopy => "baseline copy",
        })
    }
}

/// The implementations to compare.
#[derive(Clone, Debug)]
pub struct Targets {
    /// The baseline.
    pub old: Target,
    /// The candidate.
    pub new: Target,
    /// A second instance of the baseline. What differs between the two is noise, and is masked.
    pub old_copy: Option<Target>,
}

impl Targets {
    /// Two targets, and no search for noise.
    pub fn new(old: Target, new: Target) -> Self {
        Self {
            old,
            new,
            old_copy: None,
        }
    }

    /// Each target with its role: old, new, and then the copy.
    pub fn by_role(&self) -> Vec<(Role, &Target)> {
        let mut all = vec![(Role::Baseline, &self.old), (Role::Candidate, &self.new)];
        all.extend(self.old_copy.iter().map(|copy| (Role::BaselineCopy, copy)));
        all
    }
}

/// One implementation. It displays without its secrets.
#[derive(Clone)]
pub struct Target {
    pub(super) kind: Kind,
    pub(super) verify_tls: bool,
    pub(super) timeout: Option<Duration>,
    pub(super) label: Option<String>,
}

#[derive(Clone)]
pub(super) enum Kind {
    Url(Url),
    Command(Launch),
    Service(InProcess),
}

/// How to start a server.
#[derive(Clone)]
pub(super) struct Launch {
    /// The program and its arguments. Never empty.
    pub words: Vec<String>,
    pub directory: Option<PathBuf>,
    pub env: BTreeMap<String, String>,
    pub ready_path: Option<String>,
    pub patience: Duration,
}

impl Target {
    /// A running server. The paths of cases go below the path of `base_url`.
    pub fn url(base_url: &str) -> Result<Self, ParityError> {
        let url = parse_url(base_url);
        let rule = || invalid("the URL of a target starts with http:// or https://");
        Ok(Self::of(Kind::Url(url.ok_or_else(rule)?)))
    }

    /// A server to start on a free port, which replaces `{port}` and is in the variable `PORT`.
    /// The words of `command` are split as a shell would, but no shell runs it.
    pub fn command(command: &str) -> Result<Self, ParityError> {
        let launch = Launch::new(command, &TargetSection::default())?;
        Ok(Self::of(Kind::Command(launch)))
    }

    /// A service in this process, such as an axum router. No socket is opened.
    pub fn service<S, B>(service: S) -> Self
    where
        S: tower::Service<http::Request<Full<Bytes>>, Response = http::Response<B>>,
        S: Clone + Send + Sync + 'static,
        S::Future: Send,
        S::Error: Into<BoxError>,
        B: http_body::Body<Data = Bytes> + Send + 'static,
        B::Error: Into<BoxError>,
    {
        Self::of(Kind::Service(InProcess::new(service)))
    }

    /// The target that a config file or flags describe.
    pub fn from_section(role: Role, section: &TargetSection) -> Result<Self, ParityError> {
        use TargetKind::{Asgi, Command, Http, Wsgi};
        let kind = match (section.kind, &section.url, &section.command, &section.app) {
            (None | Some(Http), Some(url), None, None) => Self::url(url)?.kind,
            (None | Some(Command), None, Some(command), None) => {
                Kind::Command(Launch::new(command, section)?)
            }
            (None | Some(Wsgi | Asgi), None, None, Some(app)) => {
                return Err(python_refusal(role, app, section));
            }
            _ => {
                return Err(invalid(format!(
                    "the {} target needs either a URL, with kind `http`, or a command, with kind \
                     `command`",
                    role.flag()
                )));
            }
        };
        Ok(Self {
            kind,
            verify_tls: section.verify_tls != Some(false),
            timeout: section.timeout_seconds.map(Positive::seconds),
            label: section.label.clone(),
        })
    }

    fn of(kind: Kind) -> Self {
        Self {
            kind,
            verify_tls: true,
            timeout: None,
            label: None,
        }
    }

    pub(super) fn describe(&self, redactor: &Redactor) -> String {
        match &self.kind {
            Kind::Url(url) => {
                let mut url = url.clone();
                let _ = (url.set_username(""), url.set_password(None));
                redactor
                    .url(url.as_str().trim_end_matches('/'))
                    .into_owned()
            }
            Kind::Command(launch) => {
                let mut secret_follows = false;
                let words = launch.words.iter().map(|word| {
                    let is_flag = word.starts_with("--") && !word.contains('=');
                    let names_secret = is_flag && redactor.hides_header(word);
                    match std::mem::replace(&mut secret_follows, names_secret) {
                        true => specguard_runtime::redact::MASK.into(),
                        false => redactor.text(word),
                    }
                });
                format!("command: {}", words.collect::<Vec<_>>().join(" "))
            }
            Kind::Service(_) => "a service in this process".to_owned(),
        }
    }
}

impl fmt::Debug for Target {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.describe(&Redactor::new()))
    }
}

impl Launch {
    fn new(command: &str, section: &TargetSection) -> Result<Self, ParityError> {
        let words = shlex::split(command).filter(|words| !words.is_empty());
        Ok(Self {
            words: words.ok_or_else(|| invalid("a command is empty, or has an open quote"))?,
            directory: section.directory.clone(),
            env: section.env.clone(),
            ready_path: section.ready_path.clone(),
            patience: (section.startup_seconds).map_or(Duration::from_secs(60), Positive::seconds),
        })
    }
}

fn invalid(message: impl Into<String>) -> ParityError {
    ParityError::Target(message.into())
}

fn python_refusal(role: Role, app: &str, section: &TargetSection) -> ParityError {
    let quoted = |word: &str| shlex::try_quote(word).unwrap_or_default().into_owned();
    let call = if section.factory { "()" } else { "" };
    let wsgi = format!(
        "gunicorn --bind 127.0.0.1:{{port}} {}",
        quoted(&format!("{app}{call}"))
    );
    let factory = if section.factory { " --factory" } else { "" };
    let lifespan = match section.lifespan.as_deref() {
        Some("required") => " --lifespan on",
        Some("off") => " --lifespan off",
        _ => "",
    };
    let asgi = format!("uvicorn --port {{port}}{factory}{lifespan} {}", quoted(app));
    let commands = match section.kind {
        Some(TargetKind::Wsgi) => vec![wsgi],
        Some(TargetKind::Asgi) => vec![asgi],
        _ => vec![wsgi, asgi],
    };
    let flag = role.flag();
    let mut message = "a Python application cannot be loaded into this process; have it started \
                       as a command instead:"
        .to_owned();
    for command in commands {
        let key = flag.replace('-', "_");
        message += &format!("\n  --{flag}-command {command:?}");
        message +=
            &format!("\n  or in the config file: targets: {{ {key}: {{ command: {command:?} }} }}");
    }
    invalid(message)
}
