//! Makes a suite known to cargo: its package, its test target and its runtime.

mod manifest;
mod runtime;
mod vendor;

use std::path::{Path, PathBuf};

use heck::ToSnakeCase;
use toml_edit::{Table, value};

pub use manifest::CargoTarget;
pub use runtime::Runtime;
pub use vendor::VENDOR;

use self::manifest::{MANIFEST, Manifest};
use super::scaffold::Scaffold;
use super::transaction::FileChange;
use super::{SuiteError, paths};

/// Where a suite stands among the packages around it.
#[derive(Debug)]
pub struct Placement {
    root: PathBuf,
    /// The package that holds it, unless it is yet to get one of its own.
    package: Option<Manifest>,
    /// The workspace of that package, if it lies in a folder above.
    workspace: Option<Manifest>,
    /// The name of the test target.
    pub target: String,
}

/// What a suite needs outside its own sources.
#[derive(Debug, Default)]
pub struct Wiring {
    pub changes: Vec<FileChange>,
    pub warning: Option<String>,
}

impl Placement {
    /// A folder below the `tests` of a package joins that package. Any other gets its own.
    pub fn of(root: &Path) -> Result<Self, SuiteError> {
        let root = paths::absolute(root);
        let mut target = target_name(root.file_name().unwrap_or_default().as_ref());
        let mut package = Manifest::nearest(&root, "package")?;
        if let Some(host) = &package {
            match (
                host.test_target(&root.join("main.rs")),
                root.strip_prefix(host.folder.join("tests")),
            ) {
                (Some(listed), _) => target = listed.to_owned(),
                (None, Ok(inside)) if inside != "" => target = target_name(inside),
                (None, Ok(_)) => {
                    let advice = "cargo takes each file in tests/ for a target; give --out a folder in it, such as tests/api";
                    return Err(SuiteError::Setting(advice.to_owned()));
                }
                (None, Err(_)) => package = None,
            }
        }
        let folder = package.as_ref().map_or(&root, |package| &package.folder);
        let workspace = Manifest::nearest(folder, "workspace")?.filter(|workspace| {
            let is_claimed = workspace.lists("members", folder) || package.is_some();
            workspace.folder != *folder && is_claimed && !workspace.excludes(folder)
        });
        Ok(Self {
            root,
            package,
            workspace,
            target,
        })
    }

    /// Whether a package of its own would be a member of a workspace.
    pub fn is_member(&self) -> bool {
        self.workspace.is_some()
    }

    /// The changes that let cargo build the suite. Without a `runtime`, the present one stays.
    pub fn wire(
        self,
        scaffold: &Scaffold,
        runtime: Option<&Runtime>,
        features: &[&str],
    ) -> Result<Wiring, SuiteError> {
        let mut wiring = Wiring::default();
        let mut package = match self.package {
            Some(package) => package,
            None if self.root.join(MANIFEST).exists() => {
                return Err(SuiteError::Occupied(self.root.join(MANIFEST)));
            }
            None => Manifest::new(&self.root, &scaffold.render(MANIFEST)?)?,
        };
        add_target(&mut package, &self.target, &self.root.join("main.rs"))?;
        let mut workspace = self.workspace;
        let vendor = workspace.as_ref().unwrap_or(&package).folder.join(VENDOR);
        let uses_copy = runtime::depend(&mut package, runtime, &vendor, features)?;
        if uses_copy || vendor.exists() {
            vendor::refresh(&vendor, &mut wiring)?;
            // A member would be tested and linted along with the user's own crates.
            workspace.as_mut().unwrap_or(&mut package).exclude(VENDOR);
        }
        wiring.changes.extend(
            [Some(package), workspace]
                .into_iter()
                .flatten()
                .filter_map(Manifest::into_change),
        );
        Ok(wiring)
    }
}

fn target_name(folder: &Path) -> String {
    match deunicode::deunicode(&folder.to_string_lossy()) {
        // Cargo finds `tests/NAME/main.rs` by itself, so the same name must stay as it is.
        name if name.starts_with(char::is_alphabetic)
            && name
                .chars()
                .all(|c| c.is_alphanumeric() || "_-".contains(c)) =>
        {
            name
        }
        name if name.starts_with(char::is_alphabetic) => name.to_snake_case(),
        name => format!("api_{name}").to_snake_case(),
    }
}

/// With `test = false`, a bare `cargo test` stays as it was.
fn add_target(package: &mut Manifest, name: &str, main: &Path) -> Result<(), SuiteError> {
    if package.test_target(main).is_some() {
        return Ok(());
    }
    let is_taken = package.folder.join(format!("tests/{name}.rs")).exists()
        || package.test_targets().any(|(taken, _)| taken == name);
    if is_taken {
        return Err(package.problem(format!(
            "the package has a test target named `{name}` already; give --out another folder"
        )));
    }
    let mut target = Table::new();
    target["name"] = value(name);
    target["path"] = value(paths::portable(main, &package.folder));
    target["test"] = value(false);
    match package.toml.entry("test").or_insert_with(toml_edit::array) {
        toml_edit::Item::ArrayOfTables(tests) => tests.push(target),
        toml_edit::Item::Value(toml_edit::Value::Array(tests)) => {
            tests.push(target.into_inline_table())
        }
        _ => return Err(package.problem("`test` must be a list of targets")),
    }
    Ok(())
}
