//! Works out the next state of a suite's sources, log and snapshot.

use std::collections::BTreeSet;
use std::sync::Arc;

use rayon::prelude::*;

use super::catalog::CatalogChange;
use super::log::{Author, Base, Catalog, Change, Entry, Hashes, LOG_FILE, Log, LogError, Trigger};
use super::merge::{Merge, Merged, Step};
use super::settings::Settings;
use super::source::{self, Document, Documents};
use super::transaction::FileChange;
use super::{Options, Outcome, SuiteDir, SuiteError};
use crate::diff::{SNAPSHOT_FILE, Snapshot, short_hash};
use crate::plan::{self, Plan};
use crate::render;
use crate::report::Finding;
use crate::spec::Api;

/// What goes into one revision.
#[derive(Debug)]
pub struct Revision<'a> {
    pub suite: &'a SuiteDir,
    pub settings: &'a Settings,
    pub options: &'a Options,
    pub requirements_hash: Option<String>,
    /// The repairs that were set since `suite.yaml` was read.
    pub repairs: Vec<Change>,
}

/// A suite as it is.
#[derive(Debug)]
struct OnDisk {
    log: Log,
    /// The text of the log, unless it was lost.
    log_text: Option<String>,
    sources: Documents,
}

/// The description as the log and the snapshot keep it.
struct Described {
    /// The text of the snapshot.
    snapshot: String,
    signatures: Catalog,
    /// How it differs from the stored snapshot.
    findings: Vec<Finding>,
}

impl OnDisk {
    /// With `may_restart`, a lost log counts as one that knows of nothing.
    fn read(suite: &SuiteDir, may_restart: bool) -> Result<Self, SuiteError> {
        let (log, sources) = rayon::join(
            || Log::read(suite),
            || suite.sources([source::CONTRACT.to_owned()]),
        );
        let log = log?;
        let log_text = log.as_ref().map(|log| log.text.clone());
        let log = log
            .or_else(|| may_restart.then(|| Log::new(Base::default())))
            .ok_or(LogError::Missing)?;
        Ok(Self {
            log,
            log_text,
            sources: sources?,
        })
    }
}

impl Revision<'_> {
    /// The outcome so far, and the cargo features of the runtime that the plan needs.
    pub fn make(
        self,
        api: &Api,
        planning: &plan::Options,
        is_new: bool,
    ) -> Result<(Outcome, Vec<&'static str>), SuiteError> {
        // None of this needs the plan, so it fills the time in which the planner uses one core.
        let prepare = || {
            let on_disk = (!is_new)
                .then(|| OnDisk::read(self.suite, self.options.adopt_edits))
                .transpose();
            let snapshot = Snapshot::of(api);
            let signatures = snapshot.signatures();
            let is_behind = |on_disk: &OnDisk| {
                let mut logged = on_disk.log.catalog.iter();
                signatures.len() != logged.len()
                    || logged.any(|(key, old)| signatures.get(key) != Some(old))
            };
            // The snapshot only adds detail, so one that is lost or damaged is simply written anew.
            let findings = on_disk
                .iter()
                .flatten()
                .find(|on_disk| is_behind(on_disk))
                .map(|on_disk| {
                    self.suite
                        .findings(&snapshot, &signatures, &on_disk.log.catalog)
                        .ok()
                });
            (
                Described {
                    snapshot: snapshot.to_text(),
                    signatures,
                    findings: findings.flatten().unwrap_or_default(),
                },
                on_disk,
            )
        };
        let generate = || {
            let plan = plan::plan(api, self.settings, planning);
            (render::render(&plan), plan)
        };
        let ((files, plan), (described, on_disk)) = rayon::join(generate, prepare);
        let on_disk = on_disk?;
        let mut outcome = Outcome::new(self.suite.clone(), plan.summary(), is_new);
        let uses: BTreeSet<_> = plan.contract.iter().map(|(key, _)| key.as_str()).collect();
        let no_catalog = Catalog::new();
        let logged = on_disk
            .as_ref()
            .map_or(&no_catalog, |on_disk| &on_disk.log.catalog);
        let change = CatalogChange::new(logged, &described.signatures, |key| uses.contains(key));
        match on_disk {
            Some(on_disk) => self.revise(on_disk, &files, described, change, &mut outcome)?,
            None => outcome.files = self.create(files, described.snapshot, change)?,
        }
        Ok((outcome, features(&plan)))
    }

    fn create(
        &self,
        files: Vec<render::File>,
        snapshot: String,
        change: CatalogChange,
    ) -> Result<Vec<FileChange>, SuiteError> {
        let base = Base {
            specguard: env!("CARGO_PKG_VERSION").to_owned(),
            settings_hash: self.settings_hash(),
            requirements_hash: self.requirements_hash.clone(),
            api_catalog: change.patch,
            items: Hashes::of(&parse(&files, &Documents::new())?),
            ..Base::default()
        };
        let records = [
            (LOG_FILE.to_owned(), Log::new(base).text),
            (SNAPSHOT_FILE.to_owned(), snapshot),
        ];
        let all = files
            .into_iter()
            .map(|file| (file.path, file.text))
            .chain(records);
        let changes: Vec<_> = all
            .map(|(name, text)| FileChange::new(self.suite.path(&name), text))
            .collect();
        match changes.iter().find(|change| change.path.exists()) {
            Some(taken) => Err(SuiteError::Occupied(taken.path.clone())),
            None => Ok(changes),
        }
    }

    fn revise(
        self,
        on_disk: OnDisk,
        files: &[render::File],
        described: Described,
        mut change: CatalogChange,
        outcome: &mut Outcome,
    ) -> Result<(), SuiteError> {
        let OnDisk {
            mut log,
            log_text,
            mut sources,
        } = on_disk;
        let undeclared = log
            .ledger
            .files()
            .chain(files.iter().map(|file| file.path.clone()))
            .filter(|file| !sources.contains_key(file));
        let undeclared = source::read(self.suite, undeclared)?;
        sources.extend(undeclared);

        let fresh = parse(files, &sources)?;
        let findings = change.followed(described.findings);
        change.explain(&findings);
        let triggers = self.triggers(&log, &change);
        let fallback = match triggers[0] {
            Trigger::Description => "an operation that it relies on has changed",
            Trigger::Settings => "suite.yaml has changed",
            Trigger::Requirements => "the requirements have changed",
            Trigger::Edits | Trigger::Regeneration => "it is generated otherwise now",
        };
        let merge = Merge {
            fresh: &fresh,
            patch: &change.patch,
            removed: &change.removed,
            changed: &change.changed,
            reason: &|operation| {
                operation
                    .and_then(|key| change.reason(key))
                    .unwrap_or(fallback)
                    .to_owned()
            },
            adopts_edits: self.options.adopt_edits,
            prunes: self.options.prune,
            reset: &self.options.reset,
        };
        let merged = merge.run(&mut sources, &log.ledger)?;
        for (file, document) in &sources {
            if fresh
                .get(file)
                .is_some_and(|fresh| Arc::ptr_eq(fresh, document))
            {
                continue;
            }
            let (before, text) = (document.original.as_deref(), document.print());
            if before != Some(&text) && (before.is_some() || !document.block.items.is_empty()) {
                let after = (!document.block.items.is_empty()).then_some(text);
                outcome.files.push(FileChange {
                    path: self.suite.path(file),
                    before: before.map(str::to_owned),
                    after,
                });
            }
        }
        outcome.findings = findings;
        let snapshot_path = self.suite.path(SNAPSHOT_FILE);
        if !change.patch.is_empty() || !snapshot_path.exists() {
            outcome
                .files
                .extend(FileChange::to(snapshot_path, Some(described.snapshot))?);
        }
        let log_path = self.suite.path(LOG_FILE);
        self.append(&mut log, merged, change.patch, triggers, outcome);
        if log_text.as_ref() != Some(&log.text) {
            outcome.files.push(FileChange {
                path: log_path,
                before: log_text,
                after: Some(log.text),
            });
        }
        Ok(())
    }

    /// Logs the adopted edits as the user's, then the update as its author's.
    fn append(
        mut self,
        log: &mut Log,
        merged: Merged,
        catalog_patch: Catalog,
        trigger: Vec<Trigger>,
        outcome: &mut Outcome,
    ) {
        let note = |usual: &str| self.options.note.as_deref().unwrap_or(usual).to_owned();
        if let Some(Step {
            ledger,
            changes,
            impact,
        }) = merged.adoption
        {
            outcome.adopted.clone_from(&changes);
            log.append(
                Entry {
                    by: Author::User,
                    note: note("Hand edits"),
                    trigger: vec![Trigger::Edits],
                    impact,
                    changes,
                    ..Entry::default()
                },
                &ledger,
            );
            outcome.update = Some(log.entries.len());
        }
        let Step {
            ledger,
            mut changes,
            impact,
        } = merged.update;
        changes.append(&mut self.repairs);
        if ledger == log.ledger
            && changes.is_empty()
            && catalog_patch.is_empty()
            && !trigger.contains(&Trigger::Requirements)
        {
            return;
        }
        outcome.changes.clone_from(&changes);
        let entry = Entry {
            by: self.options.author,
            note: note(&super::outcome::tally(&changes)),
            settings_hash: trigger
                .contains(&Trigger::Settings)
                .then(|| self.settings_hash()),
            requirements_hash: self.requirements_hash.clone(),
            trigger,
            catalog_patch,
            impact,
            changes,
            ..Entry::default()
        };
        log.append(entry, &ledger);
        outcome.update = Some(log.entries.len());
    }

    /// What has changed since the last entry. There is always one at least.
    fn triggers(&self, log: &Log, change: &CatalogChange) -> Vec<Trigger> {
        let requirements = &self.requirements_hash;
        let causes = [
            (Trigger::Description, !change.patch.is_empty()),
            (Trigger::Settings, self.settings_hash() != log.settings_hash),
            (
                Trigger::Requirements,
                requirements.is_some() && *requirements != log.requirements_hash,
            ),
        ];
        let triggers: Vec<_> = causes
            .into_iter()
            .filter_map(|(trigger, holds)| holds.then_some(trigger))
            .collect();
        if triggers.is_empty() {
            vec![Trigger::Regeneration]
        } else {
            triggers
        }
    }

    /// Where the description lies shapes no test.
    fn settings_hash(&self) -> String {
        let settings = Settings {
            descriptions: Vec::new(),
            ..self.settings.clone()
        };
        short_hash(&serde_json::to_string(&settings).expect("settings are JSON"))
    }
}

/// Splits `files` into items. One that is among those `known`, with the same text, is not split again.
fn parse(files: &[render::File], known: &Documents) -> Result<Documents, SuiteError> {
    let documents = files.par_iter().map(|render::File { path, text }| {
        let document = match known.get(path) {
            Some(same) if same.original.as_deref() == Some(text) => same.clone(),
            _ => Arc::new(Document::parse(path, text)?),
        };
        Ok((path.clone(), document))
    });
    documents.collect()
}

/// The ways to sign in that the runtime compiles only on demand.
fn features(plan: &Plan) -> Vec<&'static str> {
    let auth = plan
        .contract
        .iter()
        .filter_map(|(_, entry)| entry.get("auth")?.as_object());
    // An operation has one scheme, and the suite has one for each service.
    let kinds = auth.flat_map(|auth| {
        auth.values()
            .filter_map(|scheme| scheme.get("kind"))
            .chain(auth.get("kind"))
    });
    let kinds: BTreeSet<_> = kinds.filter_map(|kind| kind.as_str()).collect();
    ["mtls", "oauth2"]
        .into_iter()
        .filter(|feature| kinds.contains(feature))
        .collect()
}
