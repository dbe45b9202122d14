//! Finds, reads and edits the `Cargo.toml` files around a suite.

use std::path::{Path, PathBuf};

use toml_edit::{Array, DocumentMut, Item, value};
use wildmatch::WildMatch;

use crate::files;
use crate::suite::transaction::FileChange;
use crate::suite::{SuiteError, paths};

pub const MANIFEST: &str = "Cargo.toml";

/// A `Cargo.toml`, with its comments and layout.
#[derive(Clone, Debug)]
pub struct Manifest {
    /// The absolute path of its folder.
    pub folder: PathBuf,
    pub toml: DocumentMut,
    /// The file, if there is one.
    on_disk: Option<String>,
    /// How `toml` printed before any edit.
    unedited: String,
}

/// How cargo knows a suite.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct CargoTarget {
    /// The absolute path of its package's folder.
    pub package: PathBuf,
    /// Its name, as `cargo test --test` takes it.
    pub name: String,
    /// The absolute path of its `main.rs`.
    pub main: PathBuf,
}

impl Manifest {
    /// A manifest that is not on disk yet.
    pub fn new(folder: &Path, text: &str) -> Result<Self, SuiteError> {
        let toml: DocumentMut =
            text.parse()
                .map_err(|error: toml_edit::TomlError| SuiteError::Manifest {
                    path: folder.join(MANIFEST),
                    problem: error.to_string(),
                })?;
        Ok(Self {
            folder: folder.to_owned(),
            unedited: toml.to_string(),
            toml,
            on_disk: None,
        })
    }

    /// The nearest manifest in or above `folder` that has `table`, such as `package`.
    pub fn nearest(folder: &Path, table: &str) -> Result<Option<Self>, SuiteError> {
        for folder in paths::absolute(folder).ancestors() {
            if let Some(text) = files::if_present(files::read_verbatim(&folder.join(MANIFEST)))? {
                let manifest = Self::new(folder, &text)?;
                if manifest.toml.contains_key(table) {
                    return Ok(Some(Self {
                        on_disk: Some(text),
                        ..manifest
                    }));
                }
            }
        }
        Ok(None)
    }

    pub fn problem(&self, problem: impl Into<String>) -> SuiteError {
        SuiteError::Manifest {
            path: self.folder.join(MANIFEST),
            problem: problem.into(),
        }
    }

    /// The name and the root file of each `[[test]]`.
    pub fn test_targets(&self) -> impl Iterator<Item = (&str, PathBuf)> {
        (0..)
            .map_while(|index| self.toml.get("test")?.get(index))
            .filter_map(|test| {
                let name = test.get("name")?.as_str()?;
                let usual = format!("tests/{name}/main.rs");
                let path = test.get("path").and_then(Item::as_str).unwrap_or(&usual);
                Some((name, paths::absolute(&self.folder.join(path))))
            })
    }

    /// The name of the `[[test]]` whose root is `main`.
    pub fn test_target(&self, main: &Path) -> Option<&str> {
        self.test_targets()
            .find(|(_, root)| root == main)
            .map(|(name, _)| name)
    }

    /// Whether a list of the workspace, such as `members`, has a pattern for `folder`.
    pub fn lists(&self, list: &str, folder: &Path) -> bool {
        let path = paths::portable(folder, &self.folder);
        let patterns = self
            .toml
            .get("workspace")
            .and_then(|workspace| workspace.get(list)?.as_array());
        patterns
            .into_iter()
            .flatten()
            .filter_map(|pattern| pattern.as_str())
            .any(|pattern| {
                let pattern = pattern.trim_start_matches("./").trim_end_matches('/');
                let is_as_deep = pattern.contains("**")
                    || pattern.matches('/').count() == path.matches('/').count();
                is_as_deep && WildMatch::new(pattern).matches(&path)
            })
    }

    pub fn excludes(&self, folder: &Path) -> bool {
        folder
            .ancestors()
            .any(|folder| self.lists("exclude", folder))
    }

    /// Keeps a folder out of the workspace, if this is the root of one.
    pub fn exclude(&mut self, folder: &str) {
        if self.toml.contains_key("workspace")
            && !self.excludes(&self.folder.join(folder))
            && let Some(list) = self.toml["workspace"]["exclude"]
                .or_insert(value(Array::new()))
                .as_array_mut()
        {
            list.push(folder);
        }
    }

    /// The edits as a change to the file, which keeps its line ends and byte order mark.
    pub fn into_change(self) -> Option<FileChange> {
        let mut text = self.toml.to_string();
        if let Some(old) = &self.on_disk {
            if text == self.unedited {
                return None;
            }
            text = files::in_style_of(old, &text);
        }
        Some(FileChange {
            path: self.folder.join(MANIFEST),
            before: self.on_disk,
            after: Some(text),
        })
    }
}

impl CargoTarget {
    pub(in crate::suite) fn of(root: &Path) -> Result<Self, SuiteError> {
        let main = paths::absolute(&root.join("main.rs"));
        let target = Manifest::nearest(root, "package")?.and_then(|manifest| {
            let name = manifest.test_target(&main)?.to_owned();
            Some(Self {
                package: manifest.folder,
                name,
                main,
            })
        });
        target.ok_or_else(|| SuiteError::Manifest {
            path: root.to_owned(),
            problem: "no Cargo.toml lists this suite as a [[test]]; `specguard update` adds it"
                .to_owned(),
        })
    }
}
