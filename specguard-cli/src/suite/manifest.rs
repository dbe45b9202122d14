//! Finds and reads the `Cargo.toml` files around a suite.

use std::path::{Path, PathBuf};

use toml_edit::{DocumentMut, Item};

use super::{SuiteError, paths};
use crate::files;

/// The name of a package's manifest.
pub const MANIFEST: &str = "Cargo.toml";

/// A `Cargo.toml`, with its comments and layout.
#[derive(Clone, Debug)]
pub struct Manifest {
    /// The absolute path of its folder.
    pub folder: PathBuf,
    pub text: String,
    pub toml: DocumentMut,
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
    pub fn parse(folder: &Path, text: String) -> Result<Self, SuiteError> {
        let toml = text
            .parse()
            .map_err(|error: toml_edit::TomlError| SuiteError::Manifest {
                path: folder.join(MANIFEST),
                problem: error.to_string(),
            })?;
        Ok(Self {
            folder: folder.to_owned(),
            text,
            toml,
        })
    }

    /// The nearest manifest in or above `folder` that has `table`, such as `package`.
    pub fn nearest(folder: &Path, table: &str) -> Result<Option<Self>, SuiteError> {
        for folder in paths::absolute(folder).ancestors() {
            if let Some(text) = files::if_present(files::read_verbatim(&folder.join(MANIFEST)))? {
                let manifest = Self::parse(folder, text)?;
                if manifest.toml.contains_key(table) {
                    return Ok(Some(manifest));
                }
            }
        }
        Ok(None)
    }

    /// The name of the `[[test]]` whose root is `main`.
    pub fn test_target(&self, main: &Path) -> Option<&str> {
        let tests = self.toml.get("test")?;
        (0..).map_while(|index| tests.get(index)).find_map(|test| {
            let name = test.get("name")?.as_str()?;
            let usual = format!("tests/{name}/main.rs");
            let path = test.get("path").and_then(Item::as_str).unwrap_or(&usual);
            (paths::absolute(&self.folder.join(path)) == main).then_some(name)
        })
    }
}

impl CargoTarget {
    pub(super) fn of(root: &Path) -> Result<Self, SuiteError> {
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
