//! Tells hand edits from generated code.

use std::collections::BTreeSet;

use crate::suite::log::{Action, Change, DELETED, Hashes, Ledger};
use crate::suite::source::{self, CONTRACT};

/// What would be generated now.
#[derive(Clone, Copy, Debug)]
pub struct Outlook<'a> {
    pub fresh: &'a Hashes,
    pub removed: &'a BTreeSet<String>,
}

/// Brings `ledger` in line with what was `found` on disk, and lists the edits that it lacked.
///
/// A difference that agrees with the `outlook` is no edit: another branch's update made it.
pub fn survey(ledger: &mut Ledger, found: &Hashes, outlook: Option<Outlook>) -> Vec<Change> {
    let fresh =
        |scope: &str, name: &str| outlook.and_then(|outlook| outlook.fresh.get(scope, name));
    let mut edits = Vec::new();
    let mut note = |scope: &str, name: &str, action| {
        edits.push(Change::new(source::join(scope, name), action, "by hand"))
    };
    let edited = ledger
        .edits
        .iter()
        .filter_map(|(scope, name, _)| Some((scope, name, found.get(scope, name)?)));
    let suspects = found
        .beyond(&ledger.items)
        .chain(edited)
        .map(|(scope, name, hash)| [scope, name, hash].map(str::to_owned));
    for [scope, name, hash] in &suspects.collect::<BTreeSet<_>>() {
        let hash = hash.as_str();
        let generated = ledger.items.get(scope, name);
        if generated == Some(hash) || fresh(scope, name) == Some(hash) {
            ledger.own(scope, name, hash);
        } else if ledger.edits.get(scope, name) != Some(hash) {
            let is_known = generated.or(ledger.edits.get(scope, name)).is_some();
            note(
                scope,
                name,
                if is_known {
                    Action::Edited
                } else {
                    Action::Added
                },
            );
            ledger.edits.set(scope, name, hash);
        }
    }
    let logged = ledger.items.beyond(found).chain(ledger.edits.iter());
    let gone = logged.filter(|(scope, name, _)| {
        found.get(scope, name).is_none() && !ledger.is_deleted(scope, name)
    });
    let gone: BTreeSet<_> = gone
        .map(|(scope, name, _)| (scope.to_owned(), name.to_owned()))
        .collect();
    for (scope, name) in &gone {
        let is_expected = outlook.is_none_or(|outlook| {
            let operation = ledger
                .items
                .operation(scope)
                .or(ledger.items.operation(&source::join(scope, name)));
            outlook.fresh.get(scope, name).is_some()
                || operation.is_some_and(|key| outlook.removed.contains(key))
        });
        // A line of the contract that is missing is simply written again.
        let is_generated = ledger.items.get(scope, name).is_some();
        if scope != CONTRACT && (is_expected || ledger.edits.get(scope, name).is_some()) {
            note(scope, name, Action::Deleted);
        }
        if scope != CONTRACT && is_generated && is_expected {
            ledger.edits.set(scope, name, DELETED);
        } else {
            ledger.forget(scope, name);
        }
    }
    outermost(edits)
}

/// Leaves out what was added or deleted along with its module.
pub fn outermost(mut changes: Vec<Change>) -> Vec<Change> {
    let whole = changes
        .iter()
        .filter(|change| matches!(change.action, Action::Added | Action::Deleted));
    let whole: BTreeSet<_> = whole
        .map(|change| (change.item.clone(), change.action))
        .collect();
    changes.retain(|change| {
        let mut modules = change
            .item
            .match_indices("::")
            .map(|(end, _)| &change.item[..end]);
        !modules.any(|module| whole.contains(&(module.to_owned(), change.action)))
    });
    changes
}
