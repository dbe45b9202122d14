//! The files of one description, each read once, and the rules for which may be read.

use std::cell::OnceCell;
use std::collections::HashMap;
use std::path::Path;

use serde_json::Value;
use typed_arena::Arena;
use url::{Origin, Url};

use super::fetch::{self, shown};
use crate::document::{self, MAX_BYTES};
use crate::files::{self, FileError};
use crate::spec::{LoadOptions, Source, SpecError, Warning};

const MAX_FILES: usize = 20_000;

pub(super) struct File {
    /// What its relative references start from.
    pub url: Url,
    /// What messages call it.
    pub name: String,
    pub value: Value,
    /// A JSON Pointer for each `$id` and `#anchor`.
    pub identifiers: OnceCell<HashMap<String, String>>,
}

pub(super) struct Library<'a> {
    arena: &'a Arena<File>,
    options: &'a LoadOptions,
    files: HashMap<Url, Result<&'a File, String>>,
    /// The origin that the user named, which alone gets the headers.
    own_origin: Option<Origin>,
    bytes: usize,
    past_limit: Option<SpecError>,
    warnings: Vec<Warning>,
}

pub(super) fn file_url(path: &Path) -> Result<Url, FileError> {
    let url = std::path::absolute(path).and_then(|absolute| {
        let url = Url::from_file_path(absolute).ok();
        // Parsing it again resolves `..`, as joining a reference does.
        let url = url.and_then(|url| Url::parse(url.as_str()).ok());
        url.ok_or(std::io::ErrorKind::InvalidInput.into())
    });
    url.map_err(FileError::reading(path))
}

impl<'a> Library<'a> {
    pub fn new(arena: &'a Arena<File>, options: &'a LoadOptions) -> Self {
        Self {
            arena,
            options,
            files: HashMap::new(),
            own_origin: None,
            bytes: 0,
            past_limit: None,
            warnings: Vec::new(),
        }
    }

    /// Reads a file that the user named.
    pub fn open(&mut self, source: &Source) -> Result<&'a File, SpecError> {
        if !source.is_url() {
            let path = Path::new(source.place);
            return self.add(file_url(path)?, source.place, &files::read_text(path)?);
        }
        let url = Url::parse(source.place).map_err(|error| SpecError::Fetch {
            url: "the description".to_owned(),
            reason: format!("its URL is not valid: {error}"),
        })?;
        self.own_origin = Some(url.origin());
        let (found_at, text) = fetch::get(&url, &self.options.headers, &|_| true)?;
        self.add(found_at, &shown(&url), &text)
    }

    /// Reads a file that `referrer` refers to. The error is the reason for a warning.
    pub fn follow(&mut self, url: &Url, referrer: &File) -> Result<&'a File, String> {
        if url.scheme() == "file" && referrer.url.scheme() != "file" {
            return Err("a fetched description may not read local files".to_owned());
        }
        if let Some(known) = self.files.get(url) {
            return known.clone();
        }
        if self.past_limit.is_some() {
            return Err("the description is too large".to_owned());
        }
        let read = match url.scheme() {
            "file" => self.follow_local(url, referrer),
            _ => self.follow_remote(url, referrer),
        };
        let read = read.map_err(|error| match error {
            // The line itself stays out of the warning, since the file may be anything.
            SpecError::Syntax(error) => error.summary(),
            SpecError::TooLarge { .. } => self.past_limit.insert(error).to_string(),
            other => other.to_string(),
        });
        self.files.insert(url.clone(), read.clone());
        read
    }

    fn follow_local(&mut self, url: &Url, referrer: &File) -> Result<&'a File, SpecError> {
        let path = url.to_file_path().ok().filter(|_| url.host().is_none());
        let path = path.ok_or_else(|| refusal(url, "it is on another machine"))?;
        let here = std::env::current_dir().unwrap_or_default();
        let is_relative = Path::new(&referrer.name).is_relative();
        let short = path.strip_prefix(here).ok().filter(|_| is_relative);
        let path = short.unwrap_or(&path);
        if path.exists() && !path.is_file() {
            return Err(refusal(url, "it is not a regular file"));
        }
        let text = files::read_text(path)?;
        self.add(url.clone(), &path.to_string_lossy(), &text)
    }

    fn follow_remote(&mut self, url: &Url, referrer: &File) -> Result<&'a File, SpecError> {
        let granted = self.options.allowed_origins.iter();
        let mut allowed: Vec<_> = granted.map(Url::origin).collect();
        allowed.extend(self.own_origin.clone());
        allowed.push(referrer.url.origin());
        let is_own = self.own_origin == Some(url.origin());
        let headers = if is_own {
            &self.options.headers[..]
        } else {
            &[]
        };
        let (found_at, text) = fetch::get(url, headers, &|hop| allowed.contains(&hop.origin()))?;
        self.add(found_at, &shown(url), &text)
    }

    pub fn add(&mut self, url: Url, name: &str, text: &str) -> Result<&'a File, SpecError> {
        let name = name.to_owned();
        self.bytes += text.len();
        if self.bytes > MAX_BYTES || self.files.len() >= MAX_FILES {
            let limit = format!("{} MiB in {MAX_FILES} files", MAX_BYTES >> 20);
            return Err(SpecError::TooLarge { file: name, limit });
        }
        let start = text.trim_start_matches('\u{feff}').trim_start();
        if start.starts_with('<') && !start.starts_with("<<") {
            let what =
                "it is an HTML or XML page, perhaps a login page or a viewer of the description";
            return Err(SpecError::NotADescription { file: name, what });
        }
        let document = document::parse_any(&name, text)?;
        for pointer in document.repeated_keys {
            self.warnings.push(Warning {
                file: name.clone(),
                message: format!("the key at {pointer} is given twice; the last one counts"),
                pointer,
            });
        }
        let file = &*self.arena.alloc(File {
            url: url.clone(),
            name,
            value: document.value,
            identifiers: OnceCell::new(),
        });
        self.files.insert(url, Ok(file));
        Ok(file)
    }

    /// Notes a file that is left out.
    pub fn skip(&mut self, file: &str, message: String) {
        self.warnings.push(Warning {
            file: file.to_owned(),
            pointer: String::new(),
            message,
        });
    }

    pub fn finish(self) -> Result<Vec<Warning>, SpecError> {
        self.past_limit.map_or(Ok(self.warnings), Err)
    }
}

fn refusal(url: &Url, reason: &str) -> SpecError {
    SpecError::Fetch {
        url: shown(url),
        reason: reason.to_owned(),
    }
}
