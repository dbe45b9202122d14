//! `suite.passed.yaml`: the tests that have passed in an `auto`. One of them that fails now is a
//! regression, and is neither repaired nor marked.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;

use serde::Deserialize;

use crate::run::{RunReport, Status};
use crate::suite::{SuiteDir, SuiteError};
use crate::{document, files};

const FILE: &str = "suite.passed.yaml";
const FORMAT_VERSION: u32 = 1;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Stored {
    #[serde(rename = "version")]
    _version: u32,
    /// The names in each module, separated by spaces.
    passed: Option<BTreeMap<String, String>>,
}

#[derive(Debug, Default)]
pub struct Passed(pub(super) BTreeSet<String>);

impl Passed {
    pub fn read(suite: &SuiteDir) -> Result<Self, SuiteError> {
        let Some(text) = files::if_present(files::read_text(&suite.path(FILE)))? else {
            return Ok(Self::default());
        };
        SuiteError::check_version(FILE, &text, FORMAT_VERSION)?;
        let modules = document::parse::<Stored>(FILE, &text)?
            .passed
            .unwrap_or_default();
        let tests = modules.iter().flat_map(|(module, names)| {
            names
                .split_whitespace()
                .map(move |name| format!("{module}::{name}"))
        });
        Ok(Self(
            tests
                .map(|test| test.trim_start_matches("::").to_owned())
                .collect(),
        ))
    }

    pub fn contains(&self, test: &str) -> bool {
        self.0.contains(test)
    }

    /// Adds what passed in `report`, and writes the file if that is news.
    pub fn extend(mut self, suite: &SuiteDir, report: &RunReport) -> Result<(), SuiteError> {
        let before = self.0.len();
        self.0.extend(
            report
                .tests
                .iter()
                .filter(|test| test.status == Status::Passed)
                .map(|test| test.name.clone()),
        );
        if self.0.len() == before {
            return Ok(());
        }
        let mut modules: BTreeMap<&str, Vec<&str>> = BTreeMap::new();
        for (module, name) in self
            .0
            .iter()
            .map(|test| test.rsplit_once("::").unwrap_or(("", test)))
        {
            modules.entry(module).or_default().push(name);
        }
        let mut text = format!(
            "# Written by `specguard auto`, which never repairs or marks a test that is listed here.\nversion: {FORMAT_VERSION}\npassed:\n"
        );
        for (module, names) in modules {
            let _ = writeln!(text, "  \"{module}\": \"{}\"", names.join(" "));
        }
        Ok(files::write_atomically(&suite.path(FILE), text)?)
    }
}
