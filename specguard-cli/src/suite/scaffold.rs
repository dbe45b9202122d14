//! The files that are written once, and are the user's from then on.

use std::path::{Path, PathBuf};

use minijinja::syntax::SyntaxConfig;
use minijinja::value::Serde;
use minijinja::{AutoEscape, Environment, UndefinedBehavior};
use serde::Serialize;

use super::SuiteError;
use crate::files;

/// Renders our templates, or the user's in their place.
#[derive(Debug, Serialize)]
pub struct Scaffold {
    #[serde(skip)]
    pub overrides: Option<PathBuf>,
    /// The name of a package of its own.
    pub package: String,
    /// The name of the test target.
    pub target: String,
    /// Whether a package of its own is a member of a workspace.
    pub is_member: bool,
    /// The base URL to fall back on, as a Rust literal.
    pub base_url: Option<String>,
}

impl Scaffold {
    /// Refuses a folder that overrides nothing, since a misspelt name would go unnoticed.
    pub fn check(overrides: &Path) -> Result<(), SuiteError> {
        let names = specguard_templates::SUITE.map(|(name, _)| format!("{name}.j2"));
        if names.iter().any(|name| overrides.join(name).is_file()) {
            return Ok(());
        }
        Err(SuiteError::Setting(format!(
            "{} holds no template; give it one of {}",
            overrides.display(),
            names.join(", ")
        )))
    }

    /// The text of the file `name`.
    pub fn render(&self, name: &str) -> Result<String, SuiteError> {
        let file = format!("{name}.j2");
        let theirs = match &self.overrides {
            Some(folder) => files::if_present(files::read_text(&folder.join(&file)))?,
            None => None,
        };
        let ours = specguard_templates::SUITE
            .into_iter()
            .find(|(known, _)| *known == name);
        let source = theirs
            .as_deref()
            .or(ours.map(|(_, source)| source))
            .unwrap_or_default();
        let failed = |error: minijinja::Error| SuiteError::Template {
            name: file.clone(),
            problem: error.to_string(),
        };
        let mut environment = Environment::new();
        environment.set_syntax(
            SyntaxConfig::builder()
                .keep_trailing_newline(true)
                .build()
                .map_err(failed)?,
        );
        environment.set_undefined_behavior(UndefinedBehavior::Strict);
        environment.set_auto_escape_callback(|_| AutoEscape::None);
        environment
            .render_named_str(&file, source, Serde(self))
            .map_err(failed)
    }
}
