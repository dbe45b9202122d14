//! Brings the sources on disk up to freshly generated ones, and loses no hand edit.
//!
//! Three versions of each item are compared by hash: the one on disk, the one that the log says
//! was generated, and the fresh one. Nothing in here reads or writes a file.

mod graph;
mod ignores;
mod relocate;
mod survey;
mod weave;

use std::collections::{BTreeSet, HashSet};
use std::sync::Arc;

pub use survey::survey;

use self::graph::{Graph, Node};
use self::ignores::Ignores;
use self::survey::{Outlook, outermost};
use self::weave::{Notes, Place, Reason, Weaver};
use super::SuiteError;
use super::log::{Catalog, Change, Hashes, Ledger};
use super::source::{self, CONTRACT, Documents};

/// What a merge goes by.
pub struct Merge<'a> {
    /// The files as they would be generated now. One that is on disk already shares its `Arc`.
    pub fresh: &'a Documents,
    /// What is new in the catalogue.
    pub patch: &'a Catalog,
    /// The operations that are no longer described.
    pub removed: &'a BTreeSet<String>,
    /// The operations whose description has changed.
    pub changed: &'a BTreeSet<String>,
    pub reason: Reason<'a>,
    pub adopts_edits: bool,
    /// Whether untouched tests that need a removed operation go, instead of being ignored.
    pub prunes: bool,
    /// Items whose edits are given up.
    pub reset: &'a [String],
}

/// The changes of one author, and the state that they lead to.
#[derive(Debug, Default)]
pub struct Step {
    pub ledger: Ledger,
    pub changes: Vec<Change>,
    pub impact: Vec<String>,
}

/// What a merge did.
#[derive(Debug)]
pub struct Merged {
    /// The hand edits that the log lacked.
    pub adoption: Option<Step>,
    pub update: Step,
}

impl Merge<'_> {
    /// Changes `disk`, which also holds the user's own files. Those are only read.
    pub fn run(&self, disk: &mut Documents, logged: &Ledger) -> Result<Merged, SuiteError> {
        let files: BTreeSet<_> = logged.files().chain(self.fresh.keys().cloned()).collect();
        let hashes =
            |disk: &Documents| Hashes::of(disk.iter().filter(|(file, _)| files.contains(*file)));
        let (fresh, mut found) = rayon::join(|| Hashes::of(self.fresh), || hashes(disk));
        let mut ledger = logged.clone();
        let mut changes = relocate::relocate(disk, &mut ledger, &found, &fresh);
        if !changes.is_empty() {
            found = hashes(disk);
        }
        let mut edits = survey(
            &mut ledger,
            &found,
            Some(Outlook {
                fresh: &fresh,
                removed: self.removed,
            }),
        );
        self.give_up_edits(&mut ledger, &found)?;
        edits.retain(|edit| !self.reset.iter().any(|path| is_named(&edit.item, path)));
        if !edits.is_empty() && !self.adopts_edits {
            return Err(SuiteError::unrecorded(&edits));
        }
        let adoption = (!edits.is_empty()).then(|| {
            let edited = edits.iter().map(|edit| edit.item.clone()).collect();
            let impact = Graph::of(disk, &HashSet::new()).impact(&edited, &BTreeSet::new());
            Step {
                ledger: ledger.clone(),
                changes: edits,
                impact,
            }
        });

        let frozen = self.frozen(disk, &ledger, &fresh);
        let mut weaver = Weaver {
            ledger: &mut ledger,
            frozen,
            changed: self.changed,
            reason: self.reason,
            notes: Notes::default(),
        };
        self.weave(&mut weaver, disk, &files);
        let mut notes = weaver.notes;
        let moved = changes.iter().map(|moved| moved.item.clone()).collect();
        let impact = self.finish(disk, &files, &mut notes, moved);
        if !notes.locked.is_empty() {
            return Err(SuiteError::Locked(notes.locked));
        }
        changes.append(&mut outermost(notes.changes));
        Ok(Merged {
            adoption,
            update: Step {
                ledger,
                changes,
                impact,
            },
        })
    }

    /// Takes the named items for generated ones, so that they are regenerated or come back.
    fn give_up_edits(&self, ledger: &mut Ledger, found: &Hashes) -> Result<(), SuiteError> {
        for wanted in self.reset {
            let edits = ledger.edits.clone();
            let is_generated = |scope, name| ledger.items.get(scope, name).is_some();
            let named: Vec<_> = edits
                .iter()
                .filter(|(scope, name, _)| {
                    is_generated(scope, name) && is_named(&source::join(scope, name), wanted)
                })
                .collect();
            if named.is_empty() {
                return Err(SuiteError::Setting(format!(
                    "--reset {wanted} names no generated item that was edited or deleted; give a path such as pets::get_pet::succeeds"
                )));
            }
            for (scope, name, _) in named {
                match found.get(scope, name) {
                    Some(hash) => ledger.own(scope, name, hash),
                    None => ledger.forget(scope, name),
                }
            }
        }
        Ok(())
    }

    /// The items that need a removed operation, unless a fresh version does the same without it.
    fn frozen(&self, disk: &Documents, ledger: &Ledger, fresh: &Hashes) -> HashSet<String> {
        if self.prunes || self.removed.is_empty() {
            return HashSet::new();
        }
        let is_replaced = |Node { scope, item, .. }: &Node| {
            let setups = || {
                self.fresh
                    .get(&source::file_of(scope))
                    .into_iter()
                    .flat_map(|file| &file.block.items)
            };
            // A setup that would only look a record up is no stand-in for one that creates it.
            let still_creates = || {
                setups()
                    .filter(|new| new.name == item.name)
                    .flat_map(|new| new.calls())
                    .any(|key| !key.starts_with("GET "))
            };
            ledger.edits.get(scope, &item.name).is_none()
                && fresh.get(scope, &item.name).is_some()
                && (item.is_test() || still_creates())
        };
        let graph = Graph::of(disk, &HashSet::new());
        graph
            .callers(self.removed, |node| !is_replaced(node))
            .into_keys()
            .map(str::to_owned)
            .collect()
    }

    fn weave(&self, weaver: &mut Weaver, disk: &mut Documents, files: &BTreeSet<String>) {
        let is_current = |file: &String| {
            self.fresh
                .get(file)
                .zip(disk.get(file))
                .is_some_and(|(fresh, found)| Arc::ptr_eq(fresh, found))
        };
        let files: BTreeSet<_> = files.iter().filter(|file| !is_current(file)).collect();
        for &file in &files {
            let (document, scope) = (
                Arc::make_mut(disk.entry(file.clone()).or_default()),
                source::scope_of(file),
            );
            let place = Place {
                scope: &scope,
                operation: None,
                line_end: document.line_end(),
            };
            weaver.weave(
                &mut document.block,
                self.fresh.get(file).map_or(&[], |fresh| &fresh.block.items),
                place,
            );
        }
        let Notes {
            added,
            regenerated,
            stale,
            spare,
            ..
        } = &weaver.notes;
        if added.is_empty() && stale.is_empty() {
            return;
        }
        let mut unneeded = HashSet::new();
        if !(stale.is_empty() && spare.is_empty()) {
            unneeded = Graph::of(disk, spare).unneeded(
                |path| !stale.contains(path) && !spare.contains(path),
                |from, to| {
                    !spare.contains(to) || added.contains(from) || regenerated.contains(from)
                },
            );
        }
        for (file, document) in disk.iter_mut().filter(|(file, _)| files.contains(*file)) {
            let (document, scope) = (Arc::make_mut(document), source::scope_of(file));
            let place = Place {
                scope: &scope,
                operation: None,
                line_end: document.line_end(),
            };
            weaver.sweep(&mut document.block, &unneeded, place);
        }
        weaver.notes.added.retain(|path| !unneeded.contains(path));
    }

    /// Sets the ignores, and returns the impact of them, of the `touched` items and of the weaving.
    fn finish(
        &self,
        disk: &mut Documents,
        files: &BTreeSet<String>,
        notes: &mut Notes,
        mut touched: HashSet<String>,
    ) -> Vec<String> {
        let graph = Graph::of(disk, &HashSet::new());
        let ignores = Ignores::find(&graph, disk, self, files, notes);
        touched.extend(ignores.paths().cloned());
        // A reworded module affects no test. A new one has new tests.
        let code = graph
            .nodes
            .iter()
            .filter(|node| node.item.is_code() || node.scope == CONTRACT)
            .map(|node| &node.path);
        touched.extend(
            code.filter(|path| notes.added.contains(*path) || notes.regenerated.contains(*path))
                .cloned(),
        );
        let impact = graph.impact(&touched, self.changed);
        ignores.apply(disk);
        impact
    }
}

/// Whether `wanted` names the item at `path` or a module around it, with or without the test's kind.
fn is_named(path: &str, wanted: &str) -> bool {
    let mut segments: Vec<_> = wanted.split("::").collect();
    if segments.len() == 4 {
        segments.remove(2);
    }
    source::is_within(path, wanted) || path == segments.join("::")
}
