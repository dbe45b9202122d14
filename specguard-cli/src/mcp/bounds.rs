//! What a tool's arguments may name. An agent gets no more than the server was started with.

use std::collections::BTreeMap;
use std::path::{Component, Path, PathBuf};

use anyhow::{Context, bail, ensure};
use specguard_runtime::http::is_loopback;
use url::Url;

use crate::run::RunOptions;
use crate::spec::Source;

const BASE_URL: &str = "SPECGUARD_BASE_URL";

/// The folder, the API and the opt-ins of one server.
#[derive(Clone, Debug)]
pub struct Bounds {
    /// Canonical.
    root: PathBuf,
    run: RunOptions,
}

impl Bounds {
    /// Confines paths to the current folder, and runs to `run`.
    pub fn new(run: RunOptions) -> std::io::Result<Self> {
        Ok(Self {
            root: Path::new(".").canonicalize()?,
            run,
        })
    }

    /// `path`, if it lies in the folder, links followed. It need not exist yet.
    pub(super) fn path<'a>(&self, path: &'a str) -> anyhow::Result<&'a Path> {
        let whole = self.root.join(path);
        let existing = whole
            .ancestors()
            .find(|it| it.symlink_metadata().is_ok())
            .unwrap_or(&whole);
        let mut rest = whole.strip_prefix(existing)?.components();
        let is_inside = existing
            .canonicalize()
            .is_ok_and(|it| it.starts_with(&self.root))
            && rest.all(|part| part != Component::ParentDir);
        ensure!(
            is_inside,
            "{path} is outside the folder that `specguard mcp` was started in"
        );
        Ok(Path::new(path))
    }

    /// Refuses a description that is neither in the folder, nor on this machine, nor the API's own.
    pub(super) fn check_description(&self, description: &str) -> anyhow::Result<()> {
        let source = Source::parse(description);
        if !source.is_url() {
            return self.path(source.place).map(drop);
        }
        let url = Url::parse(source.place)?;
        let is_own = self.base_urls().any(|base| base.origin() == url.origin());
        ensure!(
            is_own || is_loopback(&url),
            "{} is on another machine; save it as a file first",
            source.shown()
        );
        Ok(())
    }

    /// The options of one run. `filter` selects tests, and can never be a flag of libtest.
    pub(super) fn run(
        &self,
        base_url: Option<&str>,
        filter: Option<&str>,
    ) -> anyhow::Result<RunOptions> {
        let mut run = self.run.clone();
        if let Some(base_url) = base_url {
            let url = Url::parse(base_url).context("base_url is no URL")?;
            match self.base_urls().next() {
                Some(_) if self.base_urls().any(|base| base == url) => {}
                Some(_) => {
                    bail!("`specguard mcp` was started with a base URL, so leave base_url out")
                }
                None if is_loopback(&url) => {
                    _ = run.env.insert(BASE_URL.to_owned(), base_url.to_owned())
                }
                None => bail!(
                    "an API on another machine must be named at the start: `specguard mcp --base-url URL`"
                ),
            }
        }
        if let Some(filter) = filter {
            ensure!(
                !filter.starts_with('-'),
                "filter is part of a test's name, and no flag"
            );
            run.libtest_args.push(filter.to_owned());
        }
        Ok(run)
    }

    /// Every variable that a run sees.
    pub(super) fn variables(&self) -> BTreeMap<String, String> {
        self.run.variables()
    }

    fn base_urls(&self) -> impl Iterator<Item = Url> {
        let named = self
            .variables()
            .into_iter()
            .filter(|(name, _)| name.starts_with(BASE_URL));
        named.filter_map(|(_, url)| Url::parse(&url).ok())
    }
}
