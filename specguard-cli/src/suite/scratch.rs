//! A plan as a test target of its own beside a suite, for trying things out.

use std::fs;
use std::path::PathBuf;

use super::source::{Document, Kind};
use super::{CargoTarget, SuiteDir, SuiteError, modules, paths};
use crate::files::{self, FileError};
use crate::plan::Plan;
use crate::render;

const NAME: &str = "specguard_scratch";

/// Tests that share a suite's package and `support.rs`, and are deleted when this is dropped.
///
/// They lie in the package's `tests` folder, where cargo finds them with no change to a manifest.
#[derive(Debug)]
pub struct Scratch {
    dir: SuiteDir,
    origin: SuiteDir,
    tests: PathBuf,
}

impl Scratch {
    /// Makes room beside `suite`. Whatever a killed run left there is removed.
    pub fn beside(suite: &SuiteDir) -> Result<Self, SuiteError> {
        let target = suite.cargo_target()?;
        let (name, tests) = (
            format!("{NAME}_{}", target.name.replace('-', "_")),
            target.package.join("tests"),
        );
        let root = tests.join(&name);
        let _ = fs::remove_dir_all(&root);
        let dir = SuiteDir::scratch(
            suite,
            CargoTarget {
                main: root.join("main.rs"),
                package: target.package,
                name,
            },
        );
        Ok(Self {
            dir,
            origin: suite.clone(),
            tests,
        })
    }

    /// Replaces the tests by those of `plan`. Hand the result to [`run_suite`](crate::run::run_suite).
    pub fn write(&self, plan: &Plan) -> Result<&SuiteDir, SuiteError> {
        let files = render::render(plan);
        let logged = super::log::Log::read(&self.origin)?.unwrap_or_default();
        let generated: Vec<_> = logged.ledger.files().collect();
        let sources = self.origin.sources([])?;
        let mut main = sources
            .get("main.rs")
            .map_or_else(Document::default, |main| Document::clone(main));
        // The user's modules come along, but for those with tests.
        main.block.items.retain_mut(|item| {
            let found = [format!("{}.rs", item.name), format!("{}/mod.rs", item.name)]
                .into_iter()
                .find(|file| sources.contains_key(file));
            let Some(file) = found.filter(|_| item.kind == Kind::Declaration) else {
                return !item.is_test();
            };
            let mut has_tests = false;
            sources[&file]
                .block
                .walk("", &mut |_, inner| has_tests |= inner.is_test());
            item.text = format!(
                "#[allow(dead_code)]\n#[path = {:?}]\n{}",
                paths::absolute(&self.origin.path(&file)),
                item.text
            );
            !generated.contains(&file) && (item.name == "support" || !has_tests)
        });
        files
            .iter()
            .filter_map(|file| file.path.strip_suffix(".rs"))
            .for_each(|name| modules::declare(&mut main, name));
        let own = [("main.rs", main.print()), (".gitignore", "*\n".to_owned())];
        let all = files
            .iter()
            .map(|file| (&*file.path, &file.text))
            .chain(own.iter().map(|(name, text)| (*name, text)));
        all.into_iter()
            .try_for_each(|(name, text)| -> Result<(), FileError> {
                files::write_atomically(&self.dir.path(name), text)
            })?;
        Ok(&self.dir)
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        let _ = fs::remove_dir_all(self.dir.root());
        // This goes only if it is empty, and so was made for the scratch tests.
        let _ = fs::remove_dir(&self.tests);
    }
}
