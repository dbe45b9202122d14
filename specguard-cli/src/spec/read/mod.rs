//! Reads one description, in any dialect, and the files that it refers to.
//!
//! Schemas stay JSON, because `openapiv3` models only those of 3.0. Everything around them, from
//! any dialect, is parsed by `openapiv3` one object at a time, so that a bad one sinks no other.

mod content;
mod fetch;
mod icd;
mod keywords;
mod library;
mod operation;
mod parameter;
mod pattern;
mod place;
mod reference;
mod schema;
mod service;
mod swagger;
mod template;

use std::collections::HashSet;
use std::path::Path;

use typed_arena::Arena;

use super::api::{Api, Operation, Warning};
use super::error::SpecError;
use super::load::{LoadOptions, Source};
pub(super) use fetch::shown;
use library::{File, Library};
use place::Place;
use schema::Shared;
pub use template::holes;

/// One description, read.
pub(super) struct Description {
    /// Its one service.
    pub api: Api,
    /// The name of its file, without the extension.
    pub stem: String,
    pub is_icd: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Dialect {
    Swagger,
    OpenApi30,
    /// 3.1 and later, whose schemas are plain JSON Schema.
    OpenApi31,
    Icd,
}

struct Reader<'a> {
    library: Library<'a>,
    root: Place<'a>,
    dialect: Dialect,
    shared: Shared<'a>,
    keys: HashSet<String>,
    api: Api,
}

/// Reads one description, or several sources of ICD files.
pub(super) fn read(sources: &[Source], options: &LoadOptions) -> Result<Description, SpecError> {
    let arena = Arena::new();
    let mut library = Library::new(&arena, options);
    if let [source] = sources
        && !Path::new(source.place).is_dir()
    {
        let file = library.open(source)?;
        return Reader::new(library, file, dialect(file)?).read(&[file]);
    }
    let mut files = Vec::new();
    for source in sources {
        files.extend(icd::open_all(&mut library, source)?);
    }
    let Some(first) = files.iter().find(|file| icd::holds_operations(&file.value)) else {
        return Err(SpecError::NotADescription {
            file: sources[0].place.to_owned(),
            what: "it is a folder without ICD files",
        });
    };
    let mut description = Reader::new(library, first, Dialect::Icd).read(&files)?;
    description.stem = stem(sources[0].place).to_owned();
    Ok(description)
}

pub(super) fn read_text(name: &str, text: &str) -> Result<Description, SpecError> {
    let (arena, options) = (Arena::new(), LoadOptions::default());
    let mut library = Library::new(&arena, &options);
    let file = library.add(library::file_url(Path::new(name))?, name, text)?;
    Reader::new(library, file, dialect(file)?).read(&[file])
}

fn stem(path: &str) -> &str {
    let stem = Path::new(path).file_stem();
    stem.and_then(|stem| stem.to_str()).unwrap_or_default()
}

fn dialect(file: &File) -> Result<Dialect, SpecError> {
    let root = &file.value;
    let version = ["openapi", "swagger", "swaggerVersion"]
        .into_iter()
        .find_map(|key| place::text(root.get(key)?));
    let Some(version) = version else {
        if icd::holds_operations(root) {
            return Ok(Dialect::Icd);
        }
        let what = match root {
            serde_json::Value::Null => "it is empty",
            _ if root.get("asyncapi").is_some() => "it is an AsyncAPI document",
            _ if root.pointer("/log/entries").is_some() => {
                "it is a HAR file, for `specguard import`"
            }
            _ if root.pointer("/info/_postman_id").is_some() => "it is a Postman collection",
            _ => "it has no `openapi` or `swagger` key",
        };
        let file = file.name.clone();
        return Err(SpecError::NotADescription { file, what });
    };
    let mut numbers = version.trim().split('.');
    match (numbers.next(), numbers.next()) {
        (Some("2"), _) => Ok(Dialect::Swagger),
        (Some("3"), None | Some("0")) => Ok(Dialect::OpenApi30),
        (Some("3"), _) => Ok(Dialect::OpenApi31),
        _ => Err(SpecError::UnsupportedVersion {
            file: file.name.clone(),
            version,
        }),
    }
}

impl<'a> Reader<'a> {
    fn new(library: Library<'a>, root: &'a File, dialect: Dialect) -> Self {
        Self {
            library,
            root: Place::root(root),
            dialect,
            shared: Shared::default(),
            keys: HashSet::new(),
            api: Api::default(),
        }
    }

    fn read(mut self, files: &[&'a File]) -> Result<Description, SpecError> {
        self.reserve_names();
        let service = self.service();
        self.api.services.push(service);
        match self.dialect {
            Dialect::Icd => files.iter().for_each(|file| self.icd_file(file)),
            _ => self.paths(),
        }
        self.read_shared();
        let mut api = self.api;
        api.warnings.extend(self.library.finish()?);
        if api.operations.is_empty() {
            let first = api.warnings.into_iter().next();
            return Err(SpecError::NoOperations {
                file: self.root.file.name.clone(),
                reason: first.map_or("its `paths` are missing or empty".into(), |w| w.message),
            });
        }
        Ok(Description {
            api,
            stem: stem(&self.root.file.name).to_owned(),
            is_icd: self.dialect == Dialect::Icd,
        })
    }

    fn add(&mut self, operation: Operation, place: &Place) {
        let key = operation.key();
        if self.keys.insert(key.clone()) {
            self.api.operations.push(operation);
        } else {
            self.warn(
                place,
                format!("{key} is described twice; this one is left out"),
            );
        }
    }

    fn warn(&mut self, place: &Place, message: impl Into<String>) {
        self.api.warnings.push(Warning {
            file: place.file.name.clone(),
            pointer: place.pointer.clone(),
            message: message.into(),
        });
    }
}
