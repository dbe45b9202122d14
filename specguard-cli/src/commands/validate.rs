//! `specguard validate`, and the flags that `compare` shares with it.

use std::path::PathBuf;

use specguard_runtime::redact::PointerPattern;

use super::Verdict;
use crate::console::{self, count, plain_lines};
use crate::parity::config::{TargetKind, TargetSection};
use crate::parity::{Config, Corpus, Role, Safety, Target};

/// Check a parity corpus, its config and the opt-ins, and send nothing
#[derive(Debug, clap::Args)]
#[command(after_help = "Example:\n  specguard validate --corpus corpus.yaml --config parity.yaml")]
pub struct Args {
    #[command(flatten)]
    inputs: Inputs,
}

/// What to compare, and how.
#[derive(Debug, clap::Args)]
pub struct Inputs {
    /// The requests to send, in YAML or JSON
    #[arg(long, value_name = "FILE")]
    corpus: PathBuf,
    /// Targets and rules, in YAML or JSON
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
    /// Send this header with each case that has none of that name (repeatable)
    #[arg(long, value_name = "NAME: VALUE")]
    header: Vec<String>,
    /// Do not compare this response header (repeatable)
    #[arg(long, value_name = "NAME")]
    ignore_header: Vec<String>,
    /// Do not compare this place in JSON bodies; * and ** are wildcards (repeatable)
    #[arg(long, value_name = "POINTER")]
    ignore_pointer: Vec<PointerPattern>,
    /// Send POST, PUT, PATCH, DELETE and TRACE cases, which nothing undoes
    #[arg(long)]
    allow_mutating_requests: bool,
    /// Send requests to other machines
    #[arg(long)]
    allow_remote_targets: bool,
    /// List every case and every difference
    #[arg(long, short)]
    pub verbose: bool,
    #[command(flatten)]
    targets: TargetFlags,
}

#[derive(Debug, clap::Args)]
#[command(next_help_heading = "Targets")]
struct TargetFlags {
    /// Where the baseline runs
    #[arg(long, value_name = "URL")]
    old_url: Option<String>,
    /// Where the candidate runs
    #[arg(long, value_name = "URL")]
    new_url: Option<String>,
    /// Where a second instance of the baseline runs; what differs between the two is masked
    #[arg(long, value_name = "URL")]
    old_copy_url: Option<String>,
    /// Start the baseline with this command, on the port in {port} and $PORT
    #[arg(long, value_name = "COMMAND")]
    old_command: Option<String>,
    /// Start the candidate with this command
    #[arg(long, value_name = "COMMAND")]
    new_command: Option<String>,
    /// Start a second instance of the baseline with this command
    #[arg(long, value_name = "COMMAND")]
    old_copy_command: Option<String>,
    /// Print the --old-command that serves this Python application
    #[arg(long, value_name = "MODULE:ATTR")]
    old_app: Option<String>,
    /// Print the --new-command that serves this Python application
    #[arg(long, value_name = "MODULE:ATTR")]
    new_app: Option<String>,
    #[arg(long, hide = true, value_parser = kind)]
    old_kind: Option<TargetKind>,
    #[arg(long, hide = true, value_parser = kind)]
    new_kind: Option<TargetKind>,
    #[arg(long, hide = true, requires = "old_app")]
    old_factory: bool,
    #[arg(long, hide = true, requires = "new_app")]
    new_factory: bool,
    #[arg(long, hide = true, requires = "old_app")]
    old_lifespan: Option<String>,
    #[arg(long, hide = true, requires = "new_app")]
    new_lifespan: Option<String>,
}

fn kind(name: &str) -> serde_json::Result<TargetKind> {
    serde_json::from_value(name.into())
}

/// The inputs, read and checked.
pub struct Loaded {
    pub corpus: Corpus,
    pub config: Config,
    /// The baseline, the candidate and the copy, as far as they were given.
    pub targets: [Option<Target>; 3],
}

const ROLES: [Role; 3] = [Role::Baseline, Role::Candidate, Role::BaselineCopy];

impl Args {
    pub fn execute(self) -> anyhow::Result<Verdict> {
        let loaded = self.inputs.load()?;
        if loaded.targets.iter().any(Option::is_some) {
            loaded.announce()?;
        } else {
            console::note("No target is given, so the opt-ins were not checked.");
        }
        let cases = loaded.corpus.cases();
        let enabled = cases.iter().filter(|case| case.is_enabled()).count();
        let total = count(cases.len(), "case");
        console::print(format_args!(
            "The corpus is valid: {total}, {enabled} enabled."
        ));
        Ok(Verdict::Passed)
    }
}

impl Inputs {
    /// Reads the files, and lays the flags over the config.
    pub fn load(self) -> anyhow::Result<Loaded> {
        let config = self.config.as_deref().map(Config::load).transpose()?;
        let mut config = config.unwrap_or_default();
        let mut corpus = Corpus::load(&self.corpus)?;
        for flag in &self.header {
            let (name, value) = super::target::parse_header(flag)?;
            corpus.add_header(&name, value);
        }
        config.safety.allow_mutating_requests |= self.allow_mutating_requests;
        config.safety.allow_remote_targets |= self.allow_remote_targets;
        config.ignore_headers(self.ignore_header);
        (config.normalization.ignored_json_pointers).extend(self.ignore_pointer);

        let files = config.targets.clone();
        let sections =
            (self.targets.sections().into_iter()).zip([files.old, files.new, files.old_copy]);
        let mut targets = [None, None, None];
        for ((target, role), (flags, file)) in targets.iter_mut().zip(ROLES).zip(sections) {
            let section = flags.or(file);
            *target = section
                .map(|it| Target::from_section(role, &it))
                .transpose()?;
        }
        Ok(Loaded {
            corpus,
            config,
            targets,
        })
    }
}

impl TargetFlags {
    fn sections(self) -> [Option<TargetSection>; 3] {
        let section = |url, command| TargetSection {
            url,
            command,
            ..TargetSection::default()
        };
        let old = TargetSection {
            kind: self.old_kind,
            app: self.old_app,
            factory: self.old_factory,
            lifespan: self.old_lifespan,
            ..section(self.old_url, self.old_command)
        };
        let new = TargetSection {
            kind: self.new_kind,
            app: self.new_app,
            factory: self.new_factory,
            lifespan: self.new_lifespan,
            ..section(self.new_url, self.new_command)
        };
        [old, new, section(self.old_copy_url, self.old_copy_command)].map(|it| {
            let named = it.url.is_some() || it.command.is_some() || it.app.is_some();
            (named || it.kind.is_some()).then_some(it)
        })
    }
}

impl Loaded {
    /// Prints the safety summary, and refuses a run that lacks an opt-in.
    pub fn announce(&self) -> anyhow::Result<()> {
        let given = ROLES.into_iter().zip(&self.targets);
        let given: Vec<_> = given
            .filter_map(|(role, it)| Some((role, it.as_ref()?)))
            .collect();
        let safety = Safety::of(&self.corpus, &self.config, &given);
        console::print(plain_lines(&safety.to_string()));
        Ok(safety.permit()?)
    }
}
