//! Moves each operation's module, with its edits, to the file and name that it would get now.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use crate::diff::without_names;
use crate::suite::log::{Action, Change, Hashes, Ledger};
use crate::suite::source::{self, Documents, Item, Kind, Mention};

#[derive(Debug)]
struct Move {
    from: String,
    to: String,
    /// Otherwise only the ledger has it at `from`: the user deleted it, or another branch moved it.
    is_on_disk: bool,
}

/// Afterwards a module on disk and a `fresh` one of the same path are about the same operation.
pub fn relocate(
    disk: &mut Documents,
    ledger: &mut Ledger,
    found: &Hashes,
    fresh: &Hashes,
) -> Vec<Change> {
    let moves = plan(&ledger.items, found, fresh);
    // All are lifted before any is put down, since two may swap names.
    let lifted: Vec<_> = moves.iter().map(|step| step.lift(disk, ledger)).collect();
    for (step, lifted) in moves.iter().zip(lifted) {
        step.put(lifted, disk, ledger);
    }
    let made = moves.into_iter().filter(|step| step.is_on_disk);
    made.map(|step| Change::new(step.to, Action::Moved, format!("it was {}", step.from)))
        .collect()
}

/// The operation of each endpoint module at the top of a file, by path.
fn modules(hashes: &Hashes) -> BTreeMap<String, &str> {
    let top = hashes.iter().filter(|(scope, ..)| !scope.contains("::"));
    top.filter_map(|(scope, name, hash)| Some((source::join(scope, name), hash.split_once(' ')?.1)))
        .collect()
}

fn plan(logged: &Hashes, found: &Hashes, fresh: &Hashes) -> Vec<Move> {
    let (logged, found, wanted) = (modules(logged), modules(found), modules(fresh));
    let homes: BTreeMap<_, _> = wanted.iter().map(|(path, key)| (*key, path)).collect();
    // An operation whose path parameters were renamed is still the same one.
    let known: BTreeSet<_> = logged.values().collect();
    let unknown = homes.iter().filter(|(key, _)| !known.contains(key));
    let mut renamed: BTreeMap<_, _> = unknown
        .map(|(key, home)| (without_names(key), *home))
        .collect();
    let aside = |path: &str, key: &str| {
        let names = (1..).map(|n| {
            if n == 1 {
                format!("{path}_old")
            } else {
                format!("{path}_old_{n}")
            }
        });
        let mut free =
            names.filter(|name| !wanted.contains_key(name) && !logged.contains_key(name));
        free.find(|name| {
            found
                .get(name)
                .is_none_or(|holder| *holder == key && found.get(path) != Some(&key))
        })
        .expect("names never run out")
    };
    let mut moves = Vec::new();
    let mut settled = BTreeSet::new();
    for (path, key) in &logged {
        let is_on_disk = found
            .get(path)
            .is_some_and(|holder| holder == key || !homes.contains_key(holder));
        settled.extend(is_on_disk.then_some(path));
        let to = match homes
            .get(key)
            .copied()
            .or_else(|| renamed.remove(&without_names(key)))
        {
            Some(home) => home.clone(),
            None if wanted.contains_key(path) => aside(path, key),
            None => continue,
        };
        moves.extend((to != *path).then(|| Move {
            from: path.clone(),
            to,
            is_on_disk,
        }));
    }
    let arrivals: BTreeSet<_> = moves
        .iter()
        .filter(|step| step.is_on_disk)
        .map(|step| step.to.clone())
        .collect();
    for (path, key) in found.iter().filter(|(path, _)| !settled.contains(path)) {
        if arrivals.contains(path) || wanted.get(path).is_some_and(|wanted| wanted != key) {
            moves.push(Move {
                from: path.clone(),
                to: aside(path, key),
                is_on_disk: true,
            });
        }
    }
    moves
}

/// A module on its way, and what the ledger's two lists say of it and of its items.
struct Lifted {
    module: Option<Item>,
    /// The imports and helpers that it mentions, for when it goes to another file.
    luggage: Vec<Item>,
    records: [(Option<String>, Hashes); 2],
}

fn split(path: &str) -> (&str, &str) {
    path.split_once("::").expect("a module lies in a file")
}

impl Move {
    fn stays_in_its_file(&self) -> bool {
        split(&self.from).0 == split(&self.to).0
    }

    fn lift(&self, disk: &mut Documents, ledger: &mut Ledger) -> Lifted {
        let (scope, name) = split(&self.from);
        let (mut module, mut luggage) = (None, Vec::new());
        if self.is_on_disk
            && let Some(document) = disk.get_mut(&source::file_of(scope)).map(Arc::make_mut)
            && let Some(index) = document.block.position(name)
        {
            let line_end = document.line_end();
            let items = &mut document.block.items;
            module = Some(items[index].clone());
            if self.stays_in_its_file() {
                // It keeps its place, under a name that no module can have.
                items[index].name = self.to.clone();
            } else {
                let is_luggage = |item: &&Item| matches!(item.kind, Kind::Import | Kind::Helper);
                luggage = mentioned(
                    &items.remove(index),
                    items.iter().filter(is_luggage).collect(),
                );
                document.block.space(index, line_end);
            }
        }
        let records = [&mut ledger.items, &mut ledger.edits]
            .map(|hashes| (hashes.remove(scope, name), hashes.take_inside(&self.from)));
        Lifted {
            module,
            luggage,
            records,
        }
    }

    fn put(&self, mut lifted: Lifted, disk: &mut Documents, ledger: &mut Ledger) {
        let (scope, name) = split(&self.to);
        if let Some(mut module) = lifted.module {
            let old_hash = module.hash.clone();
            module.rename(name);
            lifted
                .records
                .iter_mut()
                .flat_map(|(own, _)| own)
                .filter(|hash| **hash == old_hash)
                .for_each(|hash| hash.clone_from(&module.hash));
            let document = Arc::make_mut(disk.entry(source::file_of(scope)).or_default());
            match document.block.position(&self.to) {
                Some(index) => document.block.items[index] = module,
                None => document.append(module),
            }
            for item in lifted.luggage {
                let imports = |other: &Item| {
                    item.imported()
                        .last()
                        .is_some_and(|name| *name != "*" && other.imported().contains(name))
                };
                if !document
                    .block
                    .items
                    .iter()
                    .any(|other| other.name == item.name || imports(other))
                {
                    if ledger.items.get(split(&self.from).0, &item.name) == Some(&item.hash) {
                        ledger.own(scope, &item.name, &item.hash);
                    } else {
                        ledger.edits.set(scope, &item.name, &item.hash);
                    }
                    document.append(item);
                }
            }
        }
        for (hashes, (own, inside)) in [&mut ledger.items, &mut ledger.edits]
            .into_iter()
            .zip(lifted.records)
        {
            own.inspect(|hash| hashes.set(scope, name, hash));
            inside.iter().for_each(|(inner, name, hash)| {
                hashes.set(&inner.replacen(&self.from, &self.to, 1), name, hash)
            });
        }
    }
}

/// Those of `candidates` that `module` mentions, directly or through one another.
fn mentioned(module: &Item, mut candidates: Vec<&Item>) -> Vec<Item> {
    let mut pending = vec![module];
    let mut wanted = Vec::new();
    while let Some(item) = pending.pop() {
        pending.extend(item.body.iter().flat_map(|body| &body.items));
        let mentions = item.mentions();
        let is_mentioned =
            |name| name == "*" || mentions.contains(&Mention::Name { module: None, name });
        for candidate in candidates.extract_if(.., |candidate| {
            is_mentioned(&candidate.name) || candidate.imported().into_iter().any(is_mentioned)
        }) {
            pending.push(candidate);
            wanted.push(candidate.clone());
        }
    }
    wanted
}
