//! The flags that `baseline` and `guard` share: which tests run, against which service or fleet.

use std::path::{Path, PathBuf};

use anyhow::ensure;

use super::target::Target;
use crate::drift::Job;
use crate::drift::fleet::{FLEET_FILE, Fleet, Member};
use crate::spec::LoadOptions;

/// Where the baselines are.
#[derive(Debug, clap::Args)]
pub struct Place {
    /// The suite's folder [default: this folder, or the only suite in tests/]
    #[arg(long, value_name = "DIR")]
    suite: Option<PathBuf>,
    /// The baseline [default: baseline.json, in the suite's folder if there is one]
    #[arg(long, value_name = "FILE", visible_alias = "out")]
    baseline: Option<PathBuf>,
    /// A file that lists several services [default: specguard.yaml, if nothing else is named]
    #[arg(long, value_name = "FILE", conflicts_with_all = ["suite", "baseline"])]
    config: Option<PathBuf>,
    /// Only this service of the fleet (repeatable)
    #[arg(long, value_name = "NAME", conflicts_with_all = ["suite", "baseline"])]
    service: Vec<String>,
}

impl Place {
    /// The fleet, if one is named, or lies here while `is_free` says that nothing else is named.
    fn fleet(&self, is_free: bool) -> anyhow::Result<Option<Fleet>> {
        let usual = Path::new(FLEET_FILE);
        let is_implied =
            is_free && self.suite.is_none() && self.baseline.is_none() && usual.exists();
        let file = self
            .config
            .as_deref()
            .or((is_implied || !self.service.is_empty()).then_some(usual));
        Ok(file
            .map(|file| Fleet::load(file, &self.service))
            .transpose()?)
    }

    fn job(&self) -> Job {
        Job {
            suite: self.suite.clone(),
            baseline: self.baseline.clone(),
            ..Job::default()
        }
    }

    /// The file of each baseline.
    pub fn baselines(&self) -> anyhow::Result<Vec<PathBuf>> {
        Ok(self.fleet(true)?.map_or_else(
            || vec![self.job().baseline_path()],
            |fleet| fleet.baselines(),
        ))
    }
}

/// What to run.
#[derive(Debug, clap::Args)]
pub struct Subject {
    #[command(flatten)]
    place: Place,
    /// The description, if it is not the suite's own (repeatable)
    #[arg(long, value_name = "SPEC")]
    spec: Vec<String>,
    /// Run only the suite's tests whose name holds this text (repeatable)
    #[arg(long, value_name = "TEXT", conflicts_with_all = ["command", "shapes"])]
    filter: Vec<String>,
    /// Do not count findings at a path such as '**.meta.took' (repeatable)
    #[arg(long, value_name = "PATTERN")]
    ignore: Vec<String>,
    /// Run nothing, and merge the files that shards wrote with --write-shapes
    #[arg(long, value_name = "FILE", num_args = 1.., conflicts_with = "command")]
    shapes: Vec<PathBuf>,
    /// Leave SPECGUARD_BASE_URL as it is, for a COMMAND that records through the middleware
    #[arg(long)]
    no_proxy: bool,
    /// Tests to run in place of a suite. They find the API at $SPECGUARD_BASE_URL
    #[arg(last = true, value_name = "COMMAND")]
    command: Vec<String>,
    #[command(flatten)]
    target: Target,
    #[command(flatten)]
    load: LoadOptions,
}

impl Subject {
    /// The one service that the flags name, or those of the fleet.
    pub fn members(self) -> anyhow::Result<Vec<Member>> {
        let is_free = self.spec.is_empty()
            && self.shapes.is_empty()
            && self.command.is_empty()
            && self.target.base_url.is_empty();
        let mut job = Job {
            command: self.command,
            no_proxy: self.no_proxy,
            shapes: self.shapes,
            descriptions: self.spec,
            load: self.load,
            ignore: self.ignore,
            run: self.target.run_options()?,
            ..self.place.job()
        };
        job.run.libtest_args = self.filter;
        let Some(fleet) = self.place.fleet(is_free)? else {
            return Ok(vec![Member { job, report: None }]);
        };
        ensure!(
            is_free,
            "a fleet's file says where each service is and what runs; leave out --base-url, --spec, --shapes and the command"
        );
        Ok(fleet.members(&job)?)
    }
}

/// Does `work` for all members at once, since each mostly waits for its own service.
pub fn side_by_side<T: Send>(members: &[Member], work: impl Fn(&Job) -> T + Sync) -> Vec<T> {
    std::thread::scope(|scope| {
        let threads: Vec<_> = members
            .iter()
            .map(|member| scope.spawn(|| work(&member.job)))
            .collect();
        threads
            .into_iter()
            .map(|thread| {
                thread
                    .join()
                    .unwrap_or_else(|panic| std::panic::resume_unwind(panic))
            })
            .collect()
    })
}
