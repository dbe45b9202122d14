//! `specguard update`, and the flags and output that it shares with `generate`.

use std::path::PathBuf;

use super::Verdict;
use crate::console::{self, Progress, STRONG};
use crate::model;
use crate::spec::{Api, LoadOptions};
use crate::suite::{Options, Outcome, SuiteDir, Update};

/// How many warnings about the description are shown, unless all are asked for.
const SHOWN_WARNINGS: usize = 10;

/// Bring a suite up to its description, and keep every hand edit
#[derive(Debug, clap::Args)]
#[command(after_help = "Example:\n  specguard update --suite tests/api --dry-run")]
pub struct Args {
    /// Descriptions in place of those in suite.yaml
    #[arg(value_name = "SPEC")]
    descriptions: Vec<String>,
    /// The suite's folder [default: this folder, or the only suite in tests/]
    #[arg(long, value_name = "DIR")]
    suite: Option<PathBuf>,
    #[command(flatten)]
    common: Common,
}

/// The flags of both `generate` and `update`.
#[derive(Debug, clap::Args)]
pub struct Common {
    /// Where the runtime comes from: `vendored`, a folder, a git URL[#REVISION] or a version
    #[arg(long, value_name = "SOURCE")]
    runtime: Option<String>,
    /// Print the summary as JSON
    #[arg(long)]
    json: bool,
    /// List every guess, change and warning
    #[arg(long, short)]
    verbose: bool,
    /// Show the diff, and write nothing
    #[arg(long, help_heading = "Updating")]
    dry_run: bool,
    /// Write nothing, and exit with 1 if the suite is behind its description
    #[arg(long, help_heading = "Updating")]
    check: bool,
    /// Log hand edits as yours, and go on
    #[arg(long, help_heading = "Updating")]
    adopt_edits: bool,
    /// Delete the untouched tests of removed operations, instead of ignoring them
    #[arg(long, help_heading = "Updating")]
    prune: bool,
    /// Give up your edits to this test or module, or bring it back (repeatable)
    #[arg(long, value_name = "ITEM", help_heading = "Updating")]
    reset: Vec<String>,
    /// What the log says of this update
    #[arg(long, value_name = "TEXT", help_heading = "Updating")]
    note: Option<String>,
    #[command(flatten)]
    load: LoadOptions,
    #[command(flatten)]
    model: model::Options,
    /// A Markdown file from which the model proposes scenarios of several steps
    #[arg(long, short, value_name = "FILE")]
    requirements: Option<PathBuf>,
}

impl Args {
    pub fn execute(self) -> anyhow::Result<Verdict> {
        let suite = SuiteDir::find(self.suite.as_deref())?;
        let mut update = Update::begin(suite.root(), self.common.options()?)?;
        update.describe_by(&self.descriptions);
        self.common.finish(update, |_, _| Ok(()))
    }
}

impl Common {
    pub fn options(&self) -> anyhow::Result<Options> {
        Ok(Options {
            dry_run: self.dry_run || self.check,
            adopt_edits: self.adopt_edits,
            prune: self.prune,
            reset: self.reset.clone(),
            // Parsed here, since clap would repeat a URL with its password.
            runtime: self.runtime.as_deref().map(str::parse).transpose()?,
            note: self.note.clone(),
            load: self.load.clone(),
            ..Options::default()
        })
    }

    /// Reads the descriptions, lets `extend` add files, makes the update and reports it.
    pub fn finish(
        &self,
        mut update: Update,
        extend: impl FnOnce(&mut Update, &Api) -> anyhow::Result<()>,
    ) -> anyhow::Result<Verdict> {
        for origin in self
            .load
            .allowed_origins
            .iter()
            .map(|url| url.origin().ascii_serialization())
        {
            if !update.settings.allow_origins.contains(&origin) {
                update.settings.allow_origins.push(origin);
            }
        }
        if let Some(file) = &self.requirements {
            update.require(file);
        }
        let api = update.load()?;
        extend(&mut update, &api)?;
        if let Some(model) = self.model.connect().filter(|_| !self.check) {
            model.enrich(&mut update, &api)?;
        }
        let progress = Progress::start("Generating");
        let outcome = update.finish(&api)?;
        drop(progress);
        self.report(&outcome)?;
        Ok(if self.check && outcome.was_behind() {
            Verdict::Failed
        } else {
            Verdict::Passed
        })
    }

    fn report(&self, outcome: &Outcome) -> anyhow::Result<()> {
        if self.json {
            console::print(serde_json::to_string_pretty(outcome)?);
            return Ok(());
        }
        let warnings = &outcome.summary.warnings;
        let shown = if self.verbose {
            warnings.len()
        } else {
            warnings.len().min(SHOWN_WARNINGS)
        };
        warnings[..shown].iter().for_each(console::warn);
        if shown < warnings.len() {
            console::warn(format_args!(
                "and {} more, which --verbose and --json show",
                warnings.len() - shown
            ));
        }
        outcome.warnings.iter().for_each(console::warn);
        if self.dry_run {
            console::print(outcome.diff());
        }
        console::print(if console::is_quiet() {
            outcome.totals()
        } else {
            outcome.text(self.verbose)
        });
        let folder = outcome.suite.root().to_string_lossy();
        let folder = shlex::try_quote(&folder)?;
        match () {
            () if self.check && outcome.was_behind() => console::note(format_args!(
                "The suite is behind. Next: {STRONG}specguard update --suite {folder}{STRONG:#}"
            )),
            () if self.dry_run => console::note("Nothing was written."),
            () if outcome.is_new => console::note(format_args!(
                "Next: {STRONG}specguard run {folder} --base-url URL{STRONG:#}"
            )),
            () if !outcome.changes.is_empty() => console::note(format_args!(
                "Next: {STRONG}specguard run {folder} --only-changed{STRONG:#}"
            )),
            () => {}
        }
        Ok(())
    }
}
