//! Generates a suite, or updates one: the first is the second with nothing on disk.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use heck::ToKebabCase;

use super::cargo::{Placement, Runtime};
use super::log::{Author, Change, LOG_FILE, repairs};
use super::requirements::Requirements;
use super::revision::Revision;
use super::scaffold::Scaffold;
use super::settings::{SETTINGS_FILE, Settings};
use super::source::{self, Document};
use super::transaction::{self, FileChange, Lock};
use super::{Outcome, SuiteDir, SuiteError, modules, paths, yaml_edit};
use crate::files::{self, FileError};
use crate::plan::{self, PROPOSALS_FILE, Proposals};
use crate::report::stored;
use crate::spec::{Api, LoadOptions};

/// How to go about an [`Update`].
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// Work everything out, and write nothing.
    pub dry_run: bool,
    /// Log hand edits as the user's, instead of stopping at them.
    pub adopt_edits: bool,
    /// Delete the untouched tests of removed operations, instead of ignoring them.
    pub prune: bool,
    /// Give up the edits to these tests or modules.
    pub reset: Vec<String>,
    /// Where the runtime comes from. `None` keeps a suite's own, and gives a new one a copy.
    pub runtime: Option<Runtime>,
    /// A folder of templates in place of ours.
    pub template_dir: Option<PathBuf>,
    /// The base URL that a new `support.rs` falls back on.
    pub base_url: Option<url::Url>,
    /// Who the log names.
    pub author: Author,
    /// What the log says.
    pub note: Option<String>,
    /// How descriptions are fetched.
    pub load: LoadOptions,
}

/// One change to a suite. Other updates wait until it is finished or dropped.
///
/// ```no_run
/// use specguard::suite::{Options, Update};
///
/// let mut update = Update::begin("tests/api".as_ref(), Options::default())?;
/// update.describe_by(&["openapi.yaml".to_owned()]);
/// update.settings.read_only = true;
/// let api = update.load()?;
/// println!("{}", update.finish(&api)?.text(false));
/// # Ok::<(), specguard::suite::SuiteError>(())
/// ```
#[derive(Debug)]
pub struct Update {
    /// The settings to generate by. Changes to them are stored, and the file keeps its comments.
    pub settings: Settings,
    /// How to go about it.
    pub options: Options,
    /// What a model has proposed. Changes to them are stored.
    pub proposals: Proposals,
    suite: SuiteDir,
    lock: Option<Lock>,
    /// Descriptions as they were given, since the stored form of a URL lacks its credentials.
    given: Vec<String>,
    extra_files: BTreeMap<String, String>,
    extra_modules: Vec<String>,
}

impl Update {
    /// Starts on the suite in `folder`, which need not exist.
    pub fn begin(folder: &Path, options: Options) -> Result<Self, SuiteError> {
        options
            .template_dir
            .as_deref()
            .map(Scaffold::check)
            .transpose()?;
        transaction::complete_if_interrupted(folder)?;
        let lock = (folder.is_dir() && !options.dry_run)
            .then(|| Lock::acquire(folder))
            .transpose()?;
        let suite = SuiteDir::at(folder);
        let settings = if suite.path(SETTINGS_FILE).exists() {
            suite.settings()?
        } else {
            let placement = Placement::of(folder)?;
            Settings::parse(
                SETTINGS_FILE,
                &scaffold(&options, &placement).render(SETTINGS_FILE)?,
            )?
        };
        Ok(Self {
            settings,
            options,
            proposals: suite.proposals()?,
            suite,
            lock,
            given: Vec::new(),
            extra_files: BTreeMap::new(),
            extra_modules: Vec::new(),
        })
    }

    /// The suite that is being changed.
    pub fn suite(&self) -> &SuiteDir {
        &self.suite
    }

    /// Whether there is no suite yet.
    pub fn is_new(&self) -> bool {
        !self.suite.path(LOG_FILE).exists() && !self.suite.path("main.rs").exists()
    }

    /// Replaces the suite's descriptions by these, if there are any. Paths start at the current folder.
    pub fn describe_by(&mut self, descriptions: &[String]) {
        if !descriptions.is_empty() {
            let stored = descriptions
                .iter()
                .map(|given| paths::store_source(self.suite.root(), given));
            self.settings.descriptions = stored.collect();
            self.given = descriptions.to_vec();
        }
    }

    /// Reads the descriptions.
    pub fn load(&self) -> Result<Api, SuiteError> {
        match &self.given[..] {
            [] => self.suite.api(&self.settings, &self.options.load),
            given => SuiteDir::load(given, &self.settings, &self.options.load),
        }
    }

    /// Names the file of requirements. Its path starts at the current folder.
    pub fn require(&mut self, file: &Path) {
        self.settings.requirements = Some(paths::portable(file, self.suite.root()));
    }

    /// Reads the file of requirements, if the suite has one.
    pub fn requirements(&self) -> Result<Option<Requirements>, SuiteError> {
        let stored = self.settings.requirements.as_deref();
        stored
            .map(|file| {
                Requirements::read(&paths::relative(&self.suite.path(file), Path::new(".")))
            })
            .transpose()
    }

    /// What the settings and the proposals ask of the planner for `api`.
    pub fn plan_options(&self, api: &Api) -> Result<plan::Options, SuiteError> {
        let mut proposals = self.proposals.clone();
        proposals
            .requirements
            .take_if(|_| self.settings.requirements.is_none());
        Ok(plan::Options {
            proposals,
            ..self.settings.plan_options(api)?
        })
    }

    /// Fails where [`finish`](Self::finish) would, so that no costly step comes before a refusal.
    pub fn rehearse(&self, api: &Api) -> Result<(), SuiteError> {
        let mut rehearsal = Self::begin(
            self.suite.root(),
            Options {
                dry_run: true,
                ..self.options.clone()
            },
        )?;
        rehearsal.settings.clone_from(&self.settings);
        rehearsal.finish(api).map(drop)
    }

    /// Also writes this file of the suite's folder, in place of any that is there.
    pub fn add_file(&mut self, name: &str, text: String) {
        self.extra_files.insert(name.to_owned(), text);
    }

    /// Also writes `NAME.rs` and its `mod` line. Later updates take it for the user's own file.
    pub fn add_module(&mut self, name: &str, text: String) {
        self.add_file(&format!("{name}.rs"), text);
        self.extra_modules.push(name.to_owned());
    }

    /// Plans the suite for `api` by its settings, and writes all that changes or nothing.
    pub fn finish(mut self, api: &Api) -> Result<Outcome, SuiteError> {
        let planning = self.plan_options(api)?;
        let is_new = self.is_new();
        if !is_new
            && !self.suite.path(SETTINGS_FILE).exists()
            && !self.suite.path(LOG_FILE).exists()
        {
            return Err(SuiteError::Occupied(self.suite.path("main.rs")));
        }
        let placement = Placement::of(self.suite.root())?;
        let scaffold = scaffold(&self.options, &placement);
        let (settings_change, repairs) = self.store_settings(&scaffold)?;
        let requirements_hash = self.requirements()?.map(|requirements| requirements.hash);
        let answered = self
            .proposals
            .requirements
            .as_ref()
            .map(|answer| &answer.about);
        let lacks_scenarios = requirements_hash.is_some() && answered != requirements_hash.as_ref();
        if self.proposals != self.suite.proposals()? {
            self.add_file(PROPOSALS_FILE, stored::to_text(&self.proposals));
        }
        let revision = Revision {
            requirements_hash,
            suite: &self.suite,
            settings: &self.settings,
            options: &self.options,
            repairs,
        };
        let (mut outcome, features) = revision.make(api, &planning, is_new)?;
        outcome.files.extend(settings_change);
        outcome.files.extend(self.additions()?);
        outcome.warnings.extend(lacks_scenarios.then(|| "no model has read the requirements as they are now; update with --provider for their scenarios".to_owned()));
        outcome.files.extend(self.main(&scaffold, &outcome.files)?);
        for name in ["support.rs", ".gitignore"] {
            let path = self.suite.path(name);
            if is_new && !path.exists() {
                outcome
                    .files
                    .push(FileChange::new(path, scaffold.render(name)?));
            }
        }
        let wiring = placement.wire(&scaffold, self.options.runtime.as_ref(), &features)?;
        outcome.files.extend(wiring.changes);
        outcome.warnings.extend(wiring.warning);
        if self
            .given
            .iter()
            .zip(&self.settings.descriptions)
            .any(|(given, stored)| {
                given.contains("://") && given.contains(['@', '?']) && given != stored
            })
        {
            outcome.warnings.push(format!("{SETTINGS_FILE} has the URL of the description without what may be secret; give later commands the whole URL, or --spec-header"));
        }
        if !self.options.dry_run {
            self.commit(&outcome.files)?;
        }
        Ok(outcome)
    }

    /// Writes the added files and modules alone, and leaves the generated tests as they are.
    pub fn finish_additions(mut self) -> Result<(), SuiteError> {
        SuiteDir::open(self.suite.root())?;
        let mut changes = self.additions()?;
        let scaffold = scaffold(&self.options, &Placement::of(self.suite.root())?);
        changes.extend(self.main(&scaffold, &changes)?);
        self.commit(&changes)
    }

    fn additions(&mut self) -> Result<Vec<FileChange>, FileError> {
        let files = std::mem::take(&mut self.extra_files).into_iter();
        let changes = files.map(|(name, text)| FileChange::to(self.suite.path(&name), Some(text)));
        changes.filter_map(Result::transpose).collect()
    }

    /// The change to `suite.yaml`, and the repairs in it for the log.
    fn store_settings(
        &self,
        scaffold: &Scaffold,
    ) -> Result<(Option<FileChange>, Vec<Change>), SuiteError> {
        let path = self.suite.path(SETTINGS_FILE);
        let before = files::if_present(files::read_verbatim(&path))?;
        let text = before
            .clone()
            .map_or_else(|| scaffold.render(SETTINGS_FILE), Ok)?;
        let repairs = repairs(&Settings::parse(SETTINGS_FILE, &text)?, &self.settings);
        let after = Some(yaml_edit::rewrite(&text, &self.settings)?);
        Ok((
            (before != after).then_some(FileChange {
                path,
                before,
                after,
            }),
            repairs,
        ))
    }

    /// Declares the modules that `changes` create, and no longer those that they delete.
    fn main(
        &self,
        scaffold: &Scaffold,
        changes: &[FileChange],
    ) -> Result<Option<FileChange>, SuiteError> {
        let path = self.suite.path("main.rs");
        let before = files::if_present(files::read_verbatim(&path))?;
        let mut main = Document::parse(
            "main.rs",
            &before
                .clone()
                .map_or_else(|| scaffold.render("main.rs"), Ok)?,
        )?;
        for change in changes.iter().filter(|change| {
            change
                .path
                .extension()
                .is_some_and(|extension| extension == "rs")
        }) {
            let name = source::scope_of(
                &change
                    .path
                    .file_name()
                    .unwrap_or_default()
                    .to_string_lossy(),
            );
            match (&change.before, &change.after) {
                (None, _) => modules::declare(&mut main, &name),
                (_, None) => modules::retract(&mut main, &name),
                _ => {}
            }
        }
        self.extra_modules
            .iter()
            .for_each(|name| modules::declare(&mut main, name));
        let after = Some(main.print());
        Ok((before != after).then_some(FileChange {
            path,
            before,
            after,
        }))
    }

    /// A new folder is made only now, so that a failure leaves none behind.
    fn commit(self, changes: &[FileChange]) -> Result<(), SuiteError> {
        let root = self.suite.root();
        std::fs::create_dir_all(root).map_err(FileError::writing(root))?;
        self.lock
            .map_or_else(|| Lock::acquire(root), Ok)?
            .commit(changes)
    }
}

fn scaffold(options: &Options, placement: &Placement) -> Scaffold {
    Scaffold {
        overrides: options.template_dir.clone(),
        package: format!("{}-suite", placement.target.to_kebab_case()),
        target: placement.target.clone(),
        is_member: placement.is_member(),
        base_url: options
            .base_url
            .as_ref()
            .map(|url| format!("{:?}", url.as_str())),
    }
}
