//! The corpus: the requests to send, checked in full before the first one goes out.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use bytes::Bytes;
use http::{HeaderName, Method};
use indexmap::IndexMap;
use serde::de::IgnoredAny;
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::Value;
use serde_saphyr::Spanned;
use specguard_runtime::exchange::is_read;
use specguard_runtime::redact::PointerPattern;

use super::ParityError;
use super::config::{Normalization, Positive, Version};
use super::request::{self, Problem};
use crate::document::{self, DocumentError};
use crate::files;

/// The largest file that a case may upload.
const MAX_UPLOAD_BYTES: u64 = 256 << 20;

/// A valid corpus, with the variables and uploads that it needs.
#[derive(Clone)]
pub struct Corpus {
    pub(super) path: PathBuf,
    pub(super) defaults: Defaults,
    pub(super) normalization: Normalization,
    cases: Vec<Case>,
    pub(super) variables: HashMap<String, Value>,
    pub(super) uploads: HashMap<PathBuf, Bytes>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct File {
    #[serde(rename = "version")]
    _version: Version,
    #[serde(default)]
    defaults: Defaults,
    #[serde(default)]
    normalization: Normalization,
    cases: Vec<Case>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Defaults {
    pub timeout_seconds: Option<Positive>,
    pub follow_redirects: Option<bool>,
    pub compare_status: Option<bool>,
    pub compare_headers: Option<bool>,
    pub compare_body: Option<bool>,
    pub max_differences_per_case: Option<NonZeroUsize>,
    pub response_size_limit_bytes: Option<NonZeroUsize>,
}

/// One request. `${NAME}` in it stands for a saved value or an environment variable.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct Case {
    /// Its name, unique in the corpus.
    pub id: String,
    /// A note for the reader.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub description: Option<String>,
    /// The method.
    pub method: CaseMethod,
    /// The path below the target's base URL.
    pub path: String,
    /// Query parameters: scalars, or lists of them.
    #[serde(default, skip_serializing_if = "IndexMap::is_empty")]
    pub query: IndexMap<String, Value>,
    /// Headers: scalars.
    #[serde(default, skip_serializing_if = "IndexMap::is_empty")]
    pub headers: IndexMap<String, Value>,
    /// A JSON body, which may be `null`.
    #[serde(default, deserialize_with = "present")]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub json: Option<Value>,
    /// A text body.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub data: Option<String>,
    /// A multipart body.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub files: Option<Vec<Upload>>,
    /// Values to take from each side's response, for later cases.
    #[serde(default, skip_serializing_if = "IndexMap::is_empty")]
    pub save: IndexMap<String, Source>,
    /// The timeout of this request.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub timeout_seconds: Option<Positive>,
    /// The case is skipped if this is `false`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub enabled: Option<bool>,
    /// Whether headers are compared, where that differs from the rest of the run.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub compare_headers: Option<bool>,
    /// Whether bodies are compared, where that differs from the rest of the run.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub compare_body: Option<bool>,
}

fn present<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<Value>, D::Error> {
    Value::deserialize(deserializer).map(Some)
}

impl Case {
    /// Whether the case is sent.
    pub fn is_enabled(&self) -> bool {
        self.enabled != Some(false)
    }

    /// Whether the case is sent, and may change the target.
    pub fn mutates(&self) -> bool {
        self.is_enabled() && !is_read(self.method.0.as_str())
    }
}

/// One of the eight methods that a corpus may use.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(try_from = "String", into = "String")]
pub struct CaseMethod(pub(super) Method);

impl TryFrom<String> for CaseMethod {
    type Error = String;

    fn try_from(name: String) -> Result<Self, String> {
        const KNOWN: &str = "GET, HEAD, OPTIONS, POST, PUT, PATCH, DELETE, TRACE";
        let name = name.trim().to_uppercase();
        let known = KNOWN.split(", ").find(|known| *known == name);
        let method = known.and_then(|name| name.parse().ok()).map(Self);
        method.ok_or_else(|| format!("unknown method `{name}`, expected one of {KNOWN}"))
    }
}

impl From<CaseMethod> for String {
    fn from(method: CaseMethod) -> Self {
        method.0.to_string()
    }
}

/// One part of a multipart body.
#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct Upload {
    /// The name of the form field.
    pub field: String,
    /// The file, inside the folder of the corpus.
    pub path: PathBuf,
    /// Its media type.
    pub content_type: Option<String>,
}

/// Where in a response a value to save is.
#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(try_from = "String", into = "String")]
pub enum Source {
    /// `/data/id`: a JSON Pointer into the body.
    Body(String),
    /// `header:etag`
    Header(HeaderName),
    /// `location`: the last segment of the `Location` header.
    Location,
}

impl TryFrom<String> for Source {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, &'static str> {
        let source = match text.strip_prefix("header:") {
            Some(name) => name.trim().parse().ok().map(Self::Header),
            None if text == "location" => Some(Self::Location),
            None => (text.parse::<PointerPattern>().ok()).map(|_| Self::Body(text)),
        };
        source.ok_or("save a JSON Pointer such as /data/id, `header:NAME` or `location`")
    }
}

impl From<Source> for String {
    fn from(source: Source) -> Self {
        match source {
            Source::Body(pointer) => pointer,
            Source::Header(name) => format!("header:{name}"),
            Source::Location => "location".to_owned(),
        }
    }
}

impl std::fmt::Debug for Corpus {
    /// Leaves out the variables, which hold secrets.
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "Corpus({})", self.path.display())
    }
}

impl Corpus {
    /// Reads a YAML or JSON corpus, with variables from this process's environment.
    pub fn load(path: &Path) -> Result<Self, ParityError> {
        let text = files::read_text(path)?;
        Self::parse(path, &text, &|name| std::env::var(name).ok())
    }

    /// Reads `text` as the corpus at `path`, with variables from `environment`.
    pub fn parse(
        path: &Path,
        text: &str,
        environment: &dyn Fn(&str) -> Option<String>,
    ) -> Result<Self, ParityError> {
        let name = path.display().to_string();
        let file: File = document::parse(&name, text)?;
        if file.cases.is_empty() {
            let line = text.lines().position(|line| line.contains("cases"));
            let message = "`cases` is empty, so there is nothing to compare";
            return Err(DocumentError::at(&name, text, line.unwrap_or(0) + 1, 1, message).into());
        }
        let mut corpus = Self {
            path: path.to_owned(),
            defaults: file.defaults,
            normalization: file.normalization,
            cases: Vec::new(),
            variables: HashMap::new(),
            uploads: HashMap::new(),
        };
        let (mut ids, mut saved) = (HashSet::new(), HashSet::new());
        for (index, case) in file.cases.iter().enumerate() {
            check_shape(case, &mut ids)
                .and_then(|()| corpus.gather(case, &saved, environment))
                .map_err(|problem| locate(&name, text, index, &problem))?;
            if case.is_enabled() {
                saved.extend(case.save.keys().map(String::as_str));
            }
        }
        corpus.cases = file.cases;
        Ok(corpus)
    }

    /// The cases, in order.
    pub fn cases(&self) -> &[Case] {
        &self.cases
    }

    /// Sends this header with each case that has none of that name.
    pub fn add_header(&mut self, name: &HeaderName, value: &str) {
        for Case { headers, .. } in &mut self.cases {
            if !headers.keys().any(|own| name == own.as_str()) {
                headers.insert(name.to_string(), literal(value).into());
            }
        }
    }

    /// Collects what `case` needs, by building its request with stand-ins for the saved values.
    fn gather(
        &mut self,
        case: &Case,
        saved: &HashSet<&str>,
        environment: &dyn Fn(&str) -> Option<String>,
    ) -> Result<(), Problem> {
        for upload in case.files.iter().flatten() {
            if !self.uploads.contains_key(&upload.path) {
                let contents = read_upload(&self.path, &upload.path).map_err(|why| {
                    Problem::new("files", format!("{}: {why}", upload.path.display()))
                })?;
                self.uploads.insert(upload.path.clone(), contents);
            }
        }
        let mut lookup = |name: &str| {
            if saved.contains(name) || !case.is_enabled() {
                return Some(request::Filling::Saved("x".into()));
            }
            let value = Value::from(environment(name)?);
            self.variables.insert(name.to_owned(), value.clone());
            Some(request::Filling::Variable(value))
        };
        request::build(case, &self.uploads, &mut lookup).map(drop)
    }
}

/// `text` as a corpus must spell it, so that no `${NAME}` in it reads a variable.
pub fn literal(text: &str) -> String {
    text.replace("${", "${$}{")
}

fn check_shape<'a>(case: &'a Case, ids: &mut HashSet<&'a str>) -> Result<(), Problem> {
    let bodies = [
        ("json", case.json.is_some()),
        ("data", case.data.is_some()),
        ("files", case.files.is_some()),
    ];
    let mut bodies = bodies.iter().filter(|(_, given)| *given);
    if case.id.trim().is_empty() {
        Err(Problem::new("id", "the id is empty"))
    } else if !ids.insert(&case.id) {
        let message = format!("duplicate id `{}`: give each case its own", case.id);
        Err(Problem::new("id", message))
    } else if let (Some((first, _)), Some((second, _))) = (bodies.next(), bodies.next()) {
        let message = format!("the case has two bodies, `{first}` and `{second}`: keep one");
        Err(Problem::new(second, message))
    } else if case.files.as_ref().is_some_and(Vec::is_empty) {
        Err(Problem::new("files", "`files` is empty"))
    } else if let Some(name) = case.save.keys().find(|name| !request::is_variable(name)) {
        let message = format!("`{name}` cannot be a variable: use letters, digits and `_`");
        Err(Problem::new("save", message))
    } else {
        Ok(())
    }
}

/// Symbolic links are resolved first, so that none leads out of the folder.
fn read_upload(corpus: &Path, upload: &Path) -> std::io::Result<Bytes> {
    let folder = std::path::absolute(corpus.with_file_name("."))?.canonicalize()?;
    let file = folder.join(upload).canonicalize()?;
    let metadata = file.metadata()?;
    let refusal = if upload.has_root() || !file.starts_with(&folder) {
        "an upload must be a relative path that stays inside the folder of the corpus".to_owned()
    } else if !metadata.is_file() || metadata.len() > MAX_UPLOAD_BYTES {
        let limit = MAX_UPLOAD_BYTES >> 20;
        format!("an upload must be a file of at most {limit} MiB")
    } else {
        return std::fs::read(file).map(Bytes::from);
    };
    Err(std::io::Error::other(refusal))
}

/// Reads `text` a second time, for positions alone, so that a valid corpus never pays for them.
fn locate(file: &str, text: &str, index: usize, problem: &Problem) -> DocumentError {
    #[derive(Deserialize)]
    struct Positions {
        cases: Vec<BTreeMap<String, Spanned<IgnoredAny>>>,
    }
    let positions = document::parse_yaml::<Positions>(file, text).ok();
    let field = positions.and_then(|all| Some(all.cases.get(index)?.get(problem.field)?.defined));
    let start = field.map_or((1, 1), |at| (at.line() as usize, at.column() as usize));
    let mention = problem.variable.as_ref().and_then(|name| {
        let mut lines = text.lines().zip(1..).skip(start.0.saturating_sub(1));
        lines.find_map(|(line, number)| {
            let before = &line[..line.find(&format!("${{{name}}}"))?];
            Some((number, before.chars().count() + 1))
        })
    });
    let (line, column) = mention.unwrap_or(start);
    DocumentError::at(file, text, line, column, &problem.message)
}
