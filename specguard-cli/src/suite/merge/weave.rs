//! Weaves freshly generated items into those on disk.

use std::collections::{BTreeSet, HashMap, HashSet};

use crate::suite::log::{Action, Change, Ledger};
use crate::suite::source::{self, Block, Item, Kind};

/// Says why the items about an operation, or about none, have changed.
pub type Reason<'a> = &'a (dyn Fn(Option<&str>) -> String + Sync);

/// The work on one suite. Nothing is taken out until [`sweep`](Self::sweep).
pub struct Weaver<'a> {
    pub ledger: &'a mut Ledger,
    /// Items that need a removed operation. They stay as they are until it is back.
    pub frozen: HashSet<String>,
    /// The operations whose description has changed.
    pub changed: &'a BTreeSet<String>,
    pub reason: Reason<'a>,
    pub notes: Notes,
}

/// What has been done so far, by the paths of the items.
#[derive(Debug, Default)]
pub struct Notes {
    pub added: HashSet<String>,
    pub regenerated: HashSet<String>,
    /// Generated items that would not be generated now. They stay only while others need them.
    pub stale: HashSet<String>,
    /// New imports, and helpers that the user deleted. They stay only if new code needs them.
    pub spare: HashSet<String>,
    /// Locked tests that would have to change.
    pub locked: Vec<String>,
    pub changes: Vec<Change>,
}

/// Where in the suite a block is.
#[derive(Clone, Copy)]
pub struct Place<'a> {
    pub scope: &'a str,
    pub operation: Option<&'a str>,
    pub line_end: &'a str,
}

impl Weaver<'_> {
    pub fn weave(&mut self, block: &mut Block, fresh: &[Item], place: Place) {
        let by_name: HashMap<_, _> = fresh.iter().map(|item| (&*item.name, item)).collect();
        // New tests would be built on a request that cannot be made.
        let is_closed = place.operation.is_some()
            && block.items.iter().any(|item| {
                item.kind == Kind::Helper
                    && self.frozen.contains(&source::join(place.scope, &item.name))
            });
        for item in &mut block.items {
            self.revise(item, by_name.get(&*item.name).copied(), place);
        }
        let present: HashMap<_, _> = block
            .items
            .iter()
            .enumerate()
            .map(|(index, item)| (item.name.clone(), index))
            .collect();
        let mut position = usize::from(block.items.first().is_some_and(Item::is_header));
        let mut arrivals = Vec::new();
        for item in fresh {
            match present.get(&item.name) {
                Some(index) => position = index + 1,
                None if is_closed && item.is_test() => {}
                None => arrivals.extend(
                    self.admit(item, place)
                        .map(|new| (if item.is_header() { 0 } else { position }, new)),
                ),
            }
        }
        block.insert_all(arrivals);
    }

    fn revise(&mut self, item: &mut Item, fresh: Option<&Item>, place: Place) {
        let path = source::join(place.scope, &item.name);
        let operation = fresh
            .and_then(Item::operation)
            .or(item.operation())
            .or(place.operation)
            .map(str::to_owned);
        let operation = operation.as_deref();
        if self.frozen.contains(&path) {
            return;
        }
        if self.ledger.edits.get(place.scope, &item.name).is_some() {
            self.keep(item, fresh, Place { operation, ..place });
        } else if let Some(fresh) = fresh.filter(|fresh| fresh.hash != item.hash) {
            item.text = fresh.text.replace('\n', place.line_end);
            item.hash.clone_from(&fresh.hash);
            item.kind.clone_from(&fresh.kind);
            self.ledger.own(place.scope, &item.name, &item.hash);
            self.record(item, &path, Action::Regenerated, operation);
            self.notes.regenerated.insert(path.clone());
        } else if fresh.is_none() {
            self.notes.stale.insert(path.clone());
        }
        if let Some(body) = &mut item.body {
            let fresh = fresh.and_then(|fresh| fresh.body.as_ref());
            self.weave(
                body,
                fresh.map_or(&[], |fresh| &fresh.items),
                Place {
                    scope: &path,
                    operation,
                    ..place
                },
            );
        }
    }

    /// Leaves the user's item as it is, and asks for a review if what it rests on has changed.
    fn keep(&mut self, item: &Item, fresh: Option<&Item>, place: Place) {
        let generated = self.ledger.items.get(place.scope, &item.name);
        // A module that is no longer generated stays known by its operation.
        if fresh.is_none() && item.body.is_some() {
            return;
        }
        let has_moved_on = generated != fresh.map(|fresh| &*fresh.hash);
        let path = source::join(place.scope, &item.name);
        if has_moved_on && generated.is_some() && item.hash_if_unlocked().as_deref() == generated {
            return self
                .notes
                .locked
                .push(format!("{path}: {}", (self.reason)(place.operation)));
        }
        if has_moved_on
            || (item.is_code()
                && place
                    .operation
                    .is_some_and(|key| self.changed.contains(key)))
        {
            self.notes.changes.push(Change::new(
                path,
                Action::Review,
                (self.reason)(place.operation),
            ));
        }
        match fresh {
            Some(fresh) => self.ledger.items.set(place.scope, &item.name, &fresh.hash),
            None => _ = self.ledger.items.remove(place.scope, &item.name),
        }
    }

    /// The item to insert for `fresh`, unless the user has deleted it.
    fn admit(&mut self, fresh: &Item, place: Place) -> Option<Item> {
        let path = source::join(place.scope, &fresh.name);
        let is_deleted = self.ledger.is_deleted(place.scope, &fresh.name);
        if fresh.kind == Kind::Import || (is_deleted && fresh.kind == Kind::Helper) {
            self.notes.spare.insert(path.clone());
        } else if is_deleted {
            return None;
        }
        let body = fresh.body.as_ref().map(|inside| {
            let mut body = Block {
                items: Vec::new(),
                end: inside.end.replace('\n', place.line_end),
            };
            self.weave(
                &mut body,
                &inside.items,
                Place {
                    scope: &path,
                    operation: fresh.operation(),
                    ..place
                },
            );
            body
        });
        self.notes.added.insert(path);
        Some(Item {
            lead: fresh.lead.replace('\n', place.line_end),
            text: fresh.text.replace('\n', place.line_end),
            name: fresh.name.clone(),
            kind: fresh.kind.clone(),
            hash: fresh.hash.clone(),
            body,
        })
    }

    /// Takes out the `unneeded` items, and records the new ones that stay.
    pub fn sweep(&mut self, block: &mut Block, unneeded: &HashSet<String>, place: Place) {
        let mut has_new_neighbour = false;
        for mut item in std::mem::take(&mut block.items) {
            let path = source::join(place.scope, &item.name);
            let operation = item.operation().or(place.operation).map(str::to_owned);
            let operation = operation.as_deref();
            let (is_new, is_unneeded) =
                (self.notes.added.contains(&path), unneeded.contains(&path));
            if let Some(body) = &mut item.body {
                self.sweep(
                    body,
                    unneeded,
                    Place {
                        scope: &path,
                        operation,
                        ..place
                    },
                );
            }
            if is_new && !is_unneeded {
                self.ledger.own(place.scope, &item.name, &item.hash);
                self.record(&item, &path, Action::Added, operation);
            } else if is_unneeded && !is_new {
                self.ledger.forget(place.scope, &item.name);
                self.record(&item, &path, Action::Deleted, operation);
                has_new_neighbour = true;
            }
            if !is_unneeded {
                block.items.push(item);
                if std::mem::replace(&mut has_new_neighbour, is_new) || is_new {
                    block.space(block.items.len() - 1, place.line_end);
                }
            }
        }
    }

    fn record(&mut self, item: &Item, path: &str, action: Action, operation: Option<&str>) {
        if item.is_code() || item.body.is_some() {
            let called = || item.calls().into_iter().next();
            let reason = (self.reason)(operation.map(str::to_owned).or_else(called).as_deref());
            self.notes.changes.push(Change::new(path, action, reason));
        }
    }
}
