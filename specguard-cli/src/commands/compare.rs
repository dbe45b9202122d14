//! `specguard compare`.

use std::num::NonZeroUsize;
use std::path::PathBuf;

use anyhow::bail;

use super::Verdict;
use super::validate::Inputs;
use crate::console::{self, Progress};
use crate::interrupt;
use crate::parity::{self, Config, Corpus, Outcome, Report, Targets, terminal};

/// Send one corpus of requests to two implementations, and report where they differ
#[derive(Debug, clap::Args)]
#[command(after_help = "Example:
  specguard compare --corpus corpus.yaml --old-url http://localhost:5000 --new-url http://localhost:8000")]
pub struct Args {
    /// The folder for report.json and junit.xml
    #[arg(long, short, value_name = "DIR", default_value = "build/apiparity")]
    output: PathBuf,
    /// Put the start of each JSON body, redacted, in report.json
    #[arg(long)]
    include_bodies: bool,
    /// How many reads run at once; 1 keeps the corpus's order [default: 6]
    #[arg(long, short, value_name = "N")]
    jobs: Option<NonZeroUsize>,
    #[command(flatten)]
    inputs: Inputs,
}

impl Args {
    pub fn execute(self) -> anyhow::Result<Verdict> {
        let verbose = self.inputs.verbose;
        let mut loaded = self.inputs.load()?;
        loaded.config.reporting.include_body_previews |= self.include_bodies;
        loaded.config.defaults.jobs = self.jobs.or(loaded.config.defaults.jobs);
        let [Some(old), Some(new), old_copy] = loaded.targets.clone() else {
            bail!(
                "two targets are needed: pass --old-url or --old-command and --new-url or \
                 --new-command, or set targets.old and targets.new in the config file"
            );
        };
        loaded.announce()?;
        let report = run(
            &loaded.corpus,
            &loaded.config,
            &Targets { old, new, old_copy },
        )?;
        if loaded.config.reporting.terminal {
            if !console::is_quiet() {
                terminal::details(&report, verbose)
                    .iter()
                    .for_each(console::print);
            }
            console::print(terminal::verdict(&report));
        }
        for path in report.write(&self.output, loaded.config.reporting)? {
            console::note(format_args!("Wrote {}", path.display()));
        }
        if report.result == Outcome::Pass && !report.saw_success() {
            console::warn(
                "every answer was an error, so little was compared; check the base URLs, and pass credentials with --header",
            );
        }
        match report.result {
            Outcome::Pass => Ok(Verdict::Passed),
            Outcome::Fail => Ok(Verdict::Failed),
            Outcome::Error if report.summary.failed == 0 => {
                bail!("no case was compared: all of them are disabled")
            }
            Outcome::Error => bail!("no case was compared: check that both targets are running"),
        }
    }
}

/// A signal drops the comparison, which stops the servers that it started.
fn run(corpus: &Corpus, config: &Config, targets: &Targets) -> anyhow::Result<Report> {
    let _deferral = interrupt::defer();
    let progress = Progress::start("Comparing");
    progress.set_total(corpus.cases().len() as u64);
    let mut advance = |_: &_| progress.advance();
    crate::net::block_on(async {
        tokio::select! {
            biased;
            () = interrupt::requested() => bail!("interrupted"),
            report = parity::compare_observed(corpus, config, targets, &mut advance) => Ok(report?),
        }
    })
}
