//! Finds a suite, and answers what other stages ask about it.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::cargo::CargoTarget;
use super::settings::{SETTINGS_FILE, Settings};
use super::source::{self, CONTRACT, Documents};
use super::{SuiteError, paths, transaction};
use crate::files;
use crate::plan::{PROPOSALS_FILE, Proposals};
use crate::report::stored;
use crate::spec::{self, Api, LoadOptions};

/// The folder of a suite.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SuiteDir {
    root: PathBuf,
    /// For [scratch](super::Scratch) tests: their target, and the suite whose `support.rs` they use.
    scratch: Option<(CargoTarget, PathBuf)>,
}

impl SuiteDir {
    /// The suite in `folder`. An update that was killed halfway is completed first.
    pub fn open(folder: &Path) -> Result<Self, SuiteError> {
        let suite = Self::at(folder);
        transaction::complete_if_interrupted(&suite.root)?;
        if !suite.path(SETTINGS_FILE).is_file() {
            return Err(SuiteError::NotASuite {
                folder: folder.to_owned(),
            });
        }
        Ok(suite)
    }

    /// The suite in `folder`, else the one in the current folder or the only one in `tests/`.
    pub fn find(folder: Option<&Path>) -> Result<Self, SuiteError> {
        if let Some(folder) = folder {
            return Self::open(folder);
        }
        Self::open(Path::new(".")).or_else(|error| {
            let entries = std::fs::read_dir("tests").into_iter().flatten().flatten();
            let folders = entries.map(|entry| entry.path());
            match &folders
                .filter(|folder| folder.join(SETTINGS_FILE).is_file())
                .collect::<Vec<_>>()[..]
            {
                [only] => Self::open(only),
                _ => Err(error),
            }
        })
    }

    pub(super) fn at(folder: &Path) -> Self {
        Self {
            root: folder.to_owned(),
            scratch: None,
        }
    }

    pub(super) fn scratch(origin: &Self, target: CargoTarget) -> Self {
        Self {
            root: target.main.with_file_name(""),
            scratch: Some((target, origin.root.clone())),
        }
    }

    /// The folder, as it was given.
    pub fn root(&self) -> &Path {
        &self.root
    }

    /// The path of one of its files.
    pub fn path(&self, file: &str) -> PathBuf {
        self.root.join(file)
    }

    /// Reads `suite.yaml`.
    pub fn settings(&self) -> Result<Settings, SuiteError> {
        let path = self.path(SETTINGS_FILE);
        Settings::parse(&path.to_string_lossy(), &files::read_text(&path)?)
    }

    /// Reads what a model has proposed for it, if anything.
    pub fn proposals(&self) -> Result<Proposals, SuiteError> {
        let path = self.path(PROPOSALS_FILE);
        Ok(path
            .exists()
            .then(|| stored::load(&path))
            .transpose()?
            .unwrap_or_default())
    }

    /// The descriptions that `settings` name, as [`spec::load`] takes them.
    pub fn descriptions(&self, settings: &Settings) -> Result<Vec<String>, SuiteError> {
        if settings.descriptions.is_empty() {
            let advice =
                "suite.yaml names no description; pass one, or list it under `descriptions`";
            return Err(SuiteError::Setting(advice.to_owned()));
        }
        Ok(settings
            .descriptions
            .iter()
            .map(|stored| paths::resolve_source(&self.root, stored))
            .collect())
    }

    /// Reads the descriptions that `settings` name.
    pub fn api(&self, settings: &Settings, options: &LoadOptions) -> Result<Api, SuiteError> {
        Self::load(&self.descriptions(settings)?, settings, options)
    }

    pub(super) fn load(
        descriptions: &[String],
        settings: &Settings,
        options: &LoadOptions,
    ) -> Result<Api, SuiteError> {
        let mut options = options.clone();
        for origin in &settings.allow_origins {
            let problem = |_| {
                SuiteError::Setting(format!(
                    "`{origin}` under `allow_origins` in suite.yaml is no URL"
                ))
            };
            options
                .allowed_origins
                .push(origin.parse().map_err(problem)?);
        }
        Ok(spec::load(descriptions, &options)?)
    }

    /// How cargo knows the suite.
    pub fn cargo_target(&self) -> Result<CargoTarget, SuiteError> {
        match &self.scratch {
            Some((target, _)) => Ok(target.clone()),
            None => CargoTarget::of(&self.root),
        }
    }

    /// The names of the tests in each operation's modules, read from the source.
    pub fn tests_by_operation(&self) -> Result<BTreeMap<String, Vec<String>>, SuiteError> {
        let mut tests = BTreeMap::<String, Vec<String>>::new();
        for (path, document) in &self.sources([CONTRACT.to_owned()])? {
            document
                .block
                .walk(&source::scope_of(path), &mut |scope, item| {
                    if let (Some(operation), Some(body)) = (item.operation(), &item.body) {
                        let module = source::join(scope, &item.name);
                        let names = body
                            .items
                            .iter()
                            .filter(|item| item.is_test())
                            .map(|test| test.test_name(&module));
                        tests.entry(operation.to_owned()).or_default().extend(names);
                    } else if path == CONTRACT
                        && item.name.starts_with(|c: char| c.is_ascii_uppercase())
                    {
                        tests.entry(item.name.clone()).or_default();
                    }
                });
        }
        Ok(tests)
    }

    /// Whether `support.rs` does anything, such as giving the tests their base URL.
    pub fn configures_itself(&self) -> bool {
        let folder = self
            .scratch
            .as_ref()
            .map_or(&self.root, |(_, origin)| origin);
        let text = files::read_text(&folder.join("support.rs")).unwrap_or_default();
        let code = text
            .lines()
            .filter(|line| !line.trim_start().starts_with("//"));
        !code
            .flat_map(str::split_whitespace)
            .collect::<String>()
            .ends_with("Config){}")
    }

    /// Reads the crate's modules, and `others`.
    pub(super) fn sources(
        &self,
        others: impl IntoIterator<Item = String>,
    ) -> Result<Documents, SuiteError> {
        source::read(self, others.into_iter().chain(["main.rs".to_owned()]))
    }
}
