//! ICD files: a `method`, a `path`, and JSON Schemas for the `request` and the `response`.

use std::path::{Path, PathBuf};

use serde_json::Value;
use specguard_runtime::contract::Location;

use super::content::JSON;
use super::library::{File, Library};
use super::place::{Object, Place};
use super::{Reader, template};
use crate::files::FileError;
use crate::spec::{Operation, Response, Source, SpecError};

/// Whether `document` is an ICD, or a list of them.
pub(super) fn holds_operations(document: &Value) -> bool {
    let is_icd = |value: &Value| value["method"].is_string() && value["path"].is_string();
    is_icd(document)
        || document
            .as_array()
            .is_some_and(|all| all.iter().any(is_icd))
}

/// The file that `source` names, or each JSON and YAML file below that folder.
pub(super) fn open_all<'a>(
    library: &mut Library<'a>,
    source: &Source,
) -> Result<Vec<&'a File>, SpecError> {
    if !Path::new(source.place).is_dir() {
        return Ok(vec![library.open(source)?]);
    }
    let (mut files, mut errors) = (Vec::new(), Vec::new());
    for path in documents_below(Path::new(source.place))? {
        let place = &path.to_string_lossy();
        match library.open(&Source {
            service: None,
            place,
        }) {
            Ok(file) => files.push(file),
            Err(error @ SpecError::TooLarge { .. }) => return Err(error),
            Err(error) => {
                library.skip(place, format!("this file is left out: {error}"));
                errors.push(error);
            }
        }
    }
    match errors.into_iter().next() {
        Some(error) if files.is_empty() => Err(error),
        _ => Ok(files),
    }
}

fn documents_below(folder: &Path) -> Result<Vec<PathBuf>, FileError> {
    let failed = FileError::reading(folder);
    let mut paths = Vec::new();
    for entry in folder.read_dir().map_err(failed)? {
        let entry = entry.map_err(failed)?;
        let path = entry.path();
        let extension = path.extension().unwrap_or_default().to_ascii_lowercase();
        if entry.file_name().as_encoded_bytes().starts_with(b".") {
            continue;
        } else if entry.file_type().map_err(failed)?.is_dir() {
            paths.extend(documents_below(&path)?);
        } else if ["json", "yaml", "yml"]
            .iter()
            .any(|known| extension == *known)
            && path.is_file()
        {
            paths.push(path);
        }
    }
    paths.sort();
    Ok(paths)
}

impl<'a> Reader<'a> {
    pub(super) fn icd_file(&mut self, file: &'a File) {
        let root = Place::root(file);
        let entries = match root.value {
            Value::Array(_) => root.items().collect(),
            _ => vec![root],
        };
        for place in entries {
            match self.icd_operation(&Object(vec![place.clone()])) {
                Ok(operation) => self.add(operation, &place),
                Err(reason) => self.warn(
                    &place,
                    format!("{} gives no operation: {reason}", file.name),
                ),
            }
        }
    }

    fn icd_operation(&mut self, icd: &Object<'a>) -> Result<Operation, String> {
        let address = icd.text("method").zip(icd.text("path"));
        let (method, path) = address.ok_or("an ICD needs a `method` and a `path`")?;
        let method = method.trim().to_ascii_uppercase();
        let path = template::normalized(&path, |name| {
            name.chars().all(|c| c == '_' || c.is_alphanumeric())
        });
        let mut operation = Self::bare_operation(&method, &path, icd.place())?;
        let first = |keys: [&str; 2]| keys.into_iter().find_map(|key| icd.text(key));
        operation.id = first(["operationId", "name"]);
        operation.summary = first(["summary", "description"]).unwrap_or_default();

        let request = icd.get("request").map(|request| self.schema(&request));
        if let Some(schema) = request.filter(|schema| *schema != serde_json::json!({})) {
            let in_path = |name: &str| template::holes(&path).any(|hole| hole == name);
            let location = |name: &str| {
                if in_path(name) {
                    Location::Path
                } else {
                    Location::Query
                }
            };
            operation.parameters = self.fields_as_parameters(&schema, location);
            if !matches!(method.as_str(), "GET" | "HEAD" | "DELETE" | "OPTIONS") {
                operation
                    .parameters
                    .retain(|p| p.location == Location::Path);
                operation.body = Some(self.body(JSON, Some(schema), true, icd.place()));
            }
        }
        self.fit_parameters(&mut operation, icd.place());

        let mut response = Response::default();
        if let Some(schema) = icd.get("response") {
            response
                .content
                .insert(JSON.to_owned(), self.schema(&schema));
        }
        let status = icd
            .text("status")
            .filter(|status| status.parse::<http::StatusCode>().is_ok());
        operation
            .responses
            .insert(status.unwrap_or_else(|| "2XX".to_owned()), response);
        Ok(operation)
    }
}
