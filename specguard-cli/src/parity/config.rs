//! The config file, and the sections that it shares with a corpus.

use std::collections::BTreeMap;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::time::Duration;

use indexmap::IndexMap;
use serde::{Deserialize, Deserializer, Serialize};
use specguard_runtime::redact::PointerPattern;

use super::ParityError;
use crate::{document, files};

/// How to compare. What it leaves out comes from the corpus, and then from the built-in defaults.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Config {
    /// The version of the format.
    pub version: Version,
    /// What to compare, unless flags say otherwise.
    pub targets: TargetSections,
    /// How requests are sent.
    pub defaults: Sending,
    /// What is compared.
    #[serde(deserialize_with = "or_default")]
    pub comparison: Comparison,
    /// What may differ.
    pub normalization: Normalization,
    /// What is secret, beyond the names that always are.
    #[serde(deserialize_with = "or_default")]
    pub redaction: Redaction,
    /// The opt-ins.
    #[serde(deserialize_with = "or_default")]
    pub safety: Grants,
    /// Which reports to write.
    #[serde(deserialize_with = "or_default")]
    pub reporting: Reporting,
}

impl Config {
    /// Reads a YAML or JSON config file.
    pub fn load(path: &Path) -> Result<Self, ParityError> {
        let text = files::read_text(path)?;
        let config: Option<Self> = document::parse(&path.display().to_string(), &text)?;
        Ok(config.unwrap_or_default())
    }

    /// Ignores these response headers, beside those that are ignored already.
    pub fn ignore_headers(&mut self, names: impl IntoIterator<Item = String>) {
        let ignored = &mut self.normalization.ignored_headers;
        ignored
            .get_or_insert_with(usually_ignored_headers)
            .extend(names);
    }
}

/// A key with nothing under it, as when its lines are commented out, counts as left out.
fn or_default<'de, D: Deserializer<'de>, T: Deserialize<'de> + Default>(
    deserializer: D,
) -> Result<T, D::Error> {
    Option::deserialize(deserializer).map(Option::unwrap_or_default)
}

pub(super) fn usually_ignored_headers() -> Vec<String> {
    ["date", "content-length", "server", "connection"]
        .map(str::to_owned)
        .into()
}

/// Version 1, the only one of either format.
#[derive(Clone, Copy, Debug, Default, Deserialize, Serialize)]
#[serde(try_from = "u64", into = "u64")]
pub struct Version;

impl TryFrom<u64> for Version {
    type Error = String;

    fn try_from(version: u64) -> Result<Self, String> {
        match version {
            1 => Ok(Self),
            _ => Err(format!("this SpecGuard reads version 1, not {version}")),
        }
    }
}

impl From<Version> for u64 {
    fn from(_: Version) -> Self {
        1
    }
}

/// A number above zero, of seconds or milliseconds.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize, Serialize)]
#[serde(try_from = "f64")]
pub struct Positive(f64);

impl Positive {
    /// The number.
    pub fn get(self) -> f64 {
        self.0
    }

    pub(super) fn seconds(self) -> Duration {
        Duration::from_secs_f64(self.0)
    }
}

impl TryFrom<f64> for Positive {
    type Error = &'static str;

    fn try_from(number: f64) -> Result<Self, &'static str> {
        let fits = number > 0.0 && number <= 1e9;
        fits.then_some(Self(number))
            .ok_or("give a number above 0, and at most 1000000000")
    }
}

/// `targets`.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct TargetSections {
    /// The baseline.
    pub old: Option<TargetSection>,
    /// The candidate.
    pub new: Option<TargetSection>,
    /// A second instance of the baseline, to find noise.
    pub old_copy: Option<TargetSection>,
}

/// One target, as a config file or flags describe it.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct TargetSection {
    /// Follows from `url` or `command` when left out.
    pub kind: Option<TargetKind>,
    /// The base URL of a running server.
    pub url: Option<String>,
    /// The command that starts a server on `{port}`, or on the variable `PORT`.
    pub command: Option<String>,
    /// Where the command starts.
    pub directory: Option<PathBuf>,
    /// Variables for the command.
    pub env: BTreeMap<String, String>,
    /// A path that answers below 500 once the command is ready. Without it, an open port will do.
    pub ready_path: Option<String>,
    /// How long the command may take to get ready.
    pub startup_seconds: Option<Positive>,
    /// A Python application, which is refused with the command that would serve it.
    pub app: Option<String>,
    /// Whether `app` is a factory.
    pub factory: bool,
    /// The ASGI lifespan policy of `app`.
    pub lifespan: Option<String>,
    /// Whether the server's certificate is checked. It is unless this is `false`.
    pub verify_tls: Option<bool>,
    /// The timeout of requests to this target.
    pub timeout_seconds: Option<Positive>,
    /// A name for the safety summary.
    pub label: Option<String>,
}

/// What a target is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum TargetKind {
    /// A running server.
    Http,
    /// A server to start.
    Command,
    /// A Python WSGI application.
    Wsgi,
    /// A Python ASGI application.
    Asgi,
}

/// `defaults` of a config file.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Sending {
    /// How long one request may take.
    pub timeout_seconds: Option<Positive>,
    /// Whether redirects are followed.
    pub follow_redirects: Option<bool>,
    /// How many reads run at once.
    pub jobs: Option<NonZeroUsize>,
}

/// `comparison`.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Comparison {
    /// Whether statuses are compared.
    pub compare_status: Option<bool>,
    /// Whether headers are compared.
    pub compare_headers: Option<bool>,
    /// Whether bodies are compared.
    pub compare_body: Option<bool>,
    /// How many differences of one case are listed.
    pub max_differences_per_case: Option<NonZeroUsize>,
    /// How much of a body is read.
    pub response_size_limit_bytes: Option<NonZeroUsize>,
    /// How slow an answer may be.
    pub timing: Timing,
}

/// `timing`.
#[derive(Clone, Copy, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Timing {
    /// What a slow answer leads to.
    pub mode: Option<TimingMode>,
    /// What counts as slow.
    pub max_ms: Option<Positive>,
}

/// What a slow answer leads to.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum TimingMode {
    /// Nothing.
    #[default]
    Off,
    /// A warning.
    Warn,
    /// A mismatch.
    Fail,
}

/// `normalization`, of a config file or a corpus.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Normalization {
    /// A config file's list replaces the default one, and a corpus adds to it.
    pub ignored_headers: Option<Vec<String>>,
    /// Places in JSON bodies that are not compared.
    pub ignored_json_pointers: Vec<PointerPattern>,
    /// Whether runs of white space in text count as one space.
    pub whitespace: Option<Whitespace>,
    /// How the items of arrays are paired.
    pub array_order: IndexMap<PointerPattern, ArrayOrder>,
    /// Where a corpus keeps `comparison.timing`.
    pub timing: Timing,
}

/// `whitespace`.
#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(
    untagged,
    deny_unknown_fields,
    expecting = "write `text: true` or `text: false`"
)]
pub enum Whitespace {
    /// `whitespace: true`
    Short(bool),
    /// `whitespace: { text: true }`
    Long {
        /// For text bodies.
        #[serde(default)]
        text: bool,
    },
}

/// How the items of two arrays are paired.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum ArrayOrder {
    /// By position.
    Preserve,
    /// By position after sorting, which the arrays inside get too.
    Sort,
    /// By the value of this field of each item, or at this pointer into it.
    Key(String),
}

/// `redaction`. The usual headers, and `/credentials/token`, are secret by their names anyway.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Redaction {
    /// Names of secret headers.
    #[serde(deserialize_with = "or_default")]
    pub sensitive_headers: Vec<String>,
    /// Parts of names of secret headers and query parameters, in place of the usual ones.
    pub header_name_substrings: Option<Vec<String>>,
    /// Secret places in JSON bodies.
    #[serde(deserialize_with = "or_default")]
    pub sensitive_json_pointers: Vec<PointerPattern>,
}

/// `safety`.
#[derive(Clone, Copy, Debug, Default, Deserialize, Serialize)]
#[serde(default, deny_unknown_fields)]
pub struct Grants {
    /// Whether anything but GET, HEAD and OPTIONS may be sent.
    pub allow_mutating_requests: bool,
    /// Whether a request may leave this machine.
    pub allow_remote_targets: bool,
}

/// `reporting`.
#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Reporting {
    /// Whether `report.json` is written.
    pub json: bool,
    /// Whether `junit.xml` is written.
    pub junit_xml: bool,
    /// Whether the result is printed.
    pub terminal: bool,
    /// Whether `report.json` shows the start of each JSON body.
    pub include_body_previews: bool,
}

impl Default for Reporting {
    fn default() -> Self {
        Self {
            json: true,
            junit_xml: true,
            terminal: true,
            include_body_previews: false,
        }
    }
}
