//! A suite's dependency on `specguard-runtime`.

use std::path::{Path, PathBuf};
use std::str::FromStr;

use toml_edit::{Array, InlineTable, Item, value};
use url::Url;

use super::manifest::{MANIFEST, Manifest};
use crate::suite::{SuiteError, paths};

const CRATE: &str = "specguard-runtime";
const SOURCE_KEYS: [&str; 8] = [
    "path",
    "git",
    "rev",
    "branch",
    "tag",
    "version",
    "registry",
    "workspace",
];

/// Where a suite gets its runtime.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Runtime {
    /// A copy in the workspace, which `update` refreshes.
    Vendored,
    /// The folder of the crate.
    Path(PathBuf),
    /// A repository. The URL's fragment names a revision.
    Git(Url),
    /// A version in the default registry.
    Registry(String),
}

impl FromStr for Runtime {
    type Err = SuiteError;

    fn from_str(text: &str) -> Result<Self, SuiteError> {
        let folders = [Path::new(text).join(CRATE), text.into()];
        let folder = folders
            .into_iter()
            .find(|folder| folder.join(MANIFEST).is_file());
        let url = Url::parse(text.trim_start_matches("git+"))
            .ok()
            .filter(|_| text.contains("://"));
        let is_version = text
            .trim_start_matches(['^', '=', '~'])
            .starts_with(|c: char| c.is_ascii_digit());
        let refuse = |advice: &str| Err(SuiteError::Setting(advice.to_owned()));
        match (folder, url) {
            _ if text == "vendored" => Ok(Self::Vendored),
            (Some(folder), _) => Ok(Self::Path(folder)),
            (_, Some(url))
                if url.password().is_some()
                    || (url.scheme() != "ssh" && !url.username().is_empty()) =>
            {
                refuse(
                    "--runtime would put credentials into Cargo.toml; leave them to git's credential helper",
                )
            }
            (_, Some(url)) => Ok(Self::Git(url)),
            _ if is_version => Ok(Self::Registry(text.to_owned())),
            _ => refuse(
                "--runtime takes `vendored`, the folder of specguard-runtime, a git URL with an optional #REVISION, or a version",
            ),
        }
    }
}

impl Runtime {
    fn keys(&self, package: &Path, vendor: &Path) -> Vec<(&'static str, String)> {
        match self {
            Self::Vendored => vec![("path", paths::portable(&vendor.join(CRATE), package))],
            Self::Path(folder) => vec![("path", paths::portable(folder, package))],
            Self::Git(url) => ["git", "rev"]
                .into_iter()
                .zip(url.as_str().splitn(2, '#').map(str::to_owned))
                .collect(),
            Self::Registry(version) => vec![("version", version.clone())],
        }
    }
}

/// Gives `package` the dependency with `features`, and says whether it points into `vendor`.
pub fn depend(
    package: &mut Manifest,
    runtime: Option<&Runtime>,
    vendor: &Path,
    features: &[&str],
) -> Result<bool, SuiteError> {
    let malformed = package.problem(format!("the dependency on {CRATE} is malformed"));
    let has_it = |table: &&str| {
        package
            .toml
            .get(table)
            .is_some_and(|table| table.get(CRATE).is_some())
    };
    let table = ["dev-dependencies", "dependencies"]
        .into_iter()
        .find(has_it);
    let runtime = runtime.or(table.is_none().then_some(&Runtime::Vendored));
    let table = package
        .toml
        .entry(table.unwrap_or("dev-dependencies"))
        .or_insert_with(toml_edit::table);
    let dependency = table[CRATE].or_insert(value(InlineTable::new()));
    if let Some(version) = dependency.as_str() {
        if runtime.is_none() && features.is_empty() {
            return Ok(false);
        }
        *dependency = value(InlineTable::from_iter([("version", version)]));
    }
    let dependency = dependency.as_table_like_mut().ok_or(malformed)?;
    let keys = runtime
        .map(|runtime| runtime.keys(&package.folder, vendor))
        .unwrap_or_default();
    if keys
        .iter()
        .any(|(key, text)| dependency.get(key).and_then(Item::as_str) != Some(text))
    {
        SOURCE_KEYS
            .iter()
            .for_each(|key| _ = dependency.remove(key));
        keys.into_iter()
            .for_each(|(key, text)| _ = dependency.insert(key, value(text)));
        dependency.fmt();
    }
    let is_bare = dependency.get("default-features").and_then(Item::as_bool) == Some(false);
    for feature in features.iter().copied().chain(is_bare.then_some("suite")) {
        if let Some(list) = dependency
            .entry("features")
            .or_insert(value(Array::new()))
            .as_array_mut()
            && !list.iter().any(|listed| listed.as_str() == Some(feature))
        {
            list.push(feature);
            dependency.fmt();
        }
    }
    let path = dependency.get("path").and_then(Item::as_str);
    Ok(path.is_some_and(|path| paths::absolute(&package.folder.join(path)).starts_with(vendor)))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn dependency(before: &str, runtime: Option<&str>, features: &[&str]) -> String {
        let folder = paths::absolute(Path::new("service"));
        let mut package = Manifest::new(&folder, &format!("[dev-dependencies]\n{before}")).unwrap();
        let runtime = runtime.map(|text| text.parse().unwrap());
        depend(
            &mut package,
            runtime.as_ref(),
            &folder.join("copy"),
            features,
        )
        .unwrap();
        package
            .toml
            .to_string()
            .replace("[dev-dependencies]\nspecguard-runtime = ", "")
            .trim()
            .to_owned()
    }

    #[test]
    fn the_source_stays_unless_another_is_named() {
        assert_eq!(
            dependency("", None, &[]),
            r#"{ path = "copy/specguard-runtime" }"#
        );
        let pinned = r#"specguard-runtime = "0.1""#;
        assert_eq!(dependency(pinned, None, &[]), r#""0.1""#);
        assert_eq!(
            dependency(pinned, None, &["mtls"]),
            r#"{ version = "0.1", features = ["mtls"] }"#
        );
        assert_eq!(
            dependency(pinned, Some("https://example.com/s.git#v1"), &[]),
            r#"{ git = "https://example.com/s.git", rev = "v1" }"#
        );
    }

    #[test]
    fn credentials_and_missing_folders_are_refused() {
        for text in ["https://token@example.com/s.git", "no/such/folder"] {
            assert!(text.parse::<Runtime>().is_err(), "{text}");
        }
    }
}
