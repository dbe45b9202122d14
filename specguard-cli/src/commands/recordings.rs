//! The flags that name recorded traffic, for `import`, `generate` and `auto`.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::Context;
use jiff::{SignedDuration, Timestamp};
use specguard_runtime::http::parse_url;

use crate::console::{self, Progress, count, plain_lines};
use crate::spec::Api;
use crate::suite::Update;
use crate::traffic::{Filter, Options, Scenarios, Tests, Traffic, arex, har};
use crate::{files, plan, render};

/// Which recorded requests to take, and how.
#[derive(Debug, clap::Args)]
#[command(next_help_heading = "Recorded traffic")]
pub struct Recordings {
    /// Read this HAR file
    #[arg(long, value_name = "FILE", conflicts_with = "api_name")]
    pub har: Option<PathBuf>,
    /// Read this application (its appId) from AREX; AREX_API_KEY is sent if it is set
    #[arg(long, value_name = "APP")]
    api_name: Option<String>,
    /// Where the AREX storage service runs
    #[arg(
        long,
        value_name = "URL",
        env = "AREX_BASE_URL",
        hide_env_values = true
    )]
    arex_url: Option<String>,
    /// Read only AREX records this young, such as 30m or 48h
    #[arg(long, value_name = "AGE", requires = "api_name")]
    arex_since: Option<SignedDuration>,
    /// Read the pinned AREX records, and not the rolling ones
    #[arg(long, requires = "api_name")]
    arex_pinned: bool,
    /// Read at most this many AREX records
    #[arg(long, value_name = "N", default_value_t = 10_000)]
    arex_limit: usize,
    /// Keep requests to this host (repeatable) [default: the host with the most JSON answers]
    #[arg(long, value_name = "HOST[:PORT]")]
    host: Vec<String>,
    /// The start of the recorded paths that your base URL has already, such as /api/v1
    #[arg(long, value_name = "PATH")]
    base_path: Option<String>,
    /// Keep at most this many requests of one operation and status; 0 keeps all
    #[arg(long, value_name = "N", default_value_t = 25)]
    limit: usize,
    /// Enable the tests and cases that replay a recorded write
    #[arg(long)]
    allow_mutating_requests: bool,
    /// The name of the module of tests [default: recorded_ and the name of the source]
    #[arg(long, value_name = "NAME")]
    module: Option<String>,
}

/// A file of recorded tests, not yet written.
pub struct Module {
    pub name: String,
    pub path: PathBuf,
    pub text: String,
    pub tests: Tests,
}

impl Recordings {
    /// The calls to the API that were recorded, if a source is named.
    pub fn read(
        &self,
        paths: &[String],
        excluded_paths: &[String],
    ) -> anyhow::Result<Option<Traffic>> {
        let traffic = match (&self.har, &self.api_name) {
            (Some(file), _) => har::load(file)?,
            (None, Some(application)) => self.fetch(application)?,
            (None, None) => return Ok(None),
        };
        let filter = Filter {
            hosts: self.host.clone(),
            paths: paths.to_vec(),
            excluded_paths: excluded_paths.to_vec(),
        };
        Ok(Some(filter.apply(traffic)?))
    }

    fn fetch(&self, application: &str) -> anyhow::Result<Traffic> {
        let base_url = self.arex_url.as_deref().and_then(parse_url);
        let since = self
            .arex_since
            .map(|age| Timestamp::now().checked_sub(age.abs()));
        let _progress = Progress::start("Reading from AREX");
        Ok(arex::fetch(&arex::Query {
            base_url: base_url.context(
                "--api-name needs AREX_BASE_URL or --arex-url, such as http://localhost:8093",
            )?,
            api_key: std::env::var("AREX_API_KEY")
                .ok()
                .filter(|key| !key.is_empty()),
            application: application.to_owned(),
            since: since.transpose()?.unwrap_or(Timestamp::UNIX_EPOCH),
            pinned: self.arex_pinned,
            limit: self.arex_limit,
        })?)
    }

    pub fn options(&self) -> Options {
        Options {
            allow_mutating_requests: self.allow_mutating_requests,
            base_path: self.base_path.clone(),
            limit: self.limit,
        }
    }

    /// Adds the tests of the source, if one is named, to a suite that is being generated. The
    /// suite's path filters hold for them too.
    pub fn extend(&self, update: &mut Update, api: &Api) -> anyhow::Result<()> {
        let described = api
            .services
            .iter()
            .map(|service| service.base_path.as_str());
        let bases = described.chain(self.base_path.as_deref()).chain([""]);
        let [paths, excluded] =
            [&update.settings.include, &update.settings.exclude].map(|filter| {
                let below = |base| {
                    filter
                        .paths
                        .iter()
                        .map(move |path| format!("{base}/{path}"))
                };
                Vec::from_iter(bases.clone().flat_map(below))
            });
        let Some(traffic) = self.read(&paths, &excluded)? else {
            return Ok(());
        };
        let scenarios = Scenarios::new(&traffic, api, &self.options())?;
        let module = self.module(update, api, &scenarios)?;
        // A new recording of a broken server would turn its tests green.
        if holds_other_text(&module.path, &module.text)? {
            console::warn(format_args!(
                "{} is kept, though the recording now gives other tests; `specguard import --force` replaces it",
                module.path.display()
            ));
        } else {
            console::note(summary(&scenarios, &module.tests.variables));
            update.add_module(&module.name, module.text);
        }
        Ok(())
    }

    /// The tests of `scenarios`, for the suite of `update`.
    pub fn module(
        &self,
        update: &Update,
        api: &Api,
        scenarios: &Scenarios,
    ) -> anyhow::Result<Module> {
        let stem = self
            .har
            .as_deref()
            .and_then(Path::file_stem)
            .map(|it| it.to_string_lossy());
        let source = stem
            .as_deref()
            .or(self.api_name.as_deref())
            .unwrap_or_default();
        let name = self
            .module
            .clone()
            .unwrap_or_else(|| format!("recorded_{source}"));
        let name = plan::identifier(&name, "recorded", 60);
        let terms = plan::terms(api, &update.settings, &update.settings.plan_options(api)?);
        let tests = scenarios.tests(&name, &terms);
        Ok(Module {
            path: update.suite().path(&format!("{name}.rs")),
            text: render::group(&tests.group),
            tests,
            name,
        })
    }
}

/// Whether the file at `path` exists and holds anything but `text`, line ends aside.
pub fn holds_other_text(path: &Path, text: &str) -> anyhow::Result<bool> {
    let old = files::if_present(files::read_text(path))?;
    Ok(old.is_some_and(|old| !old.lines().eq(text.lines())))
}

/// What was taken, what was not, and what the replay needs.
pub fn summary(scenarios: &Scenarios, variables: &BTreeSet<String>) -> String {
    let mut text = format!(
        "Imported {}{}",
        count(scenarios.requests(), "request"),
        scenarios.skipped
    );
    if scenarios.held_back() > 0 {
        text += &format!(
            "\nSwitched off, as writes or in need of one: {}. --allow-mutating-requests enables them.",
            count(scenarios.held_back(), "request")
        );
    }
    if !variables.is_empty() {
        let names: Vec<&str> = variables.iter().map(String::as_str).collect();
        text += &format!("\nSecrets became variables to set: {}", names.join(", "));
    }
    if !scenarios.base_path.is_empty() {
        text += &format!(
            "\nThe recorded paths start with {}, which is left to the base URL.",
            scenarios.base_path
        );
    }
    plain_lines(&text).into_owned()
}
