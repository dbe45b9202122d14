//! Ignores exactly the tests that need a removed operation.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use super::Merge;
use super::graph::{Graph, Node};
use super::weave::Notes;
use crate::suite::log::{Action, Change};
use crate::suite::source::{self, Documents, TOOL_IGNORE};

/// The new text of each test whose `#[ignore]` must change, by path.
#[derive(Debug, Default)]
pub struct Ignores(HashMap<String, String>);

impl Ignores {
    /// Tests outside the `generated` files are only noted for review.
    pub fn find(
        graph: &Graph,
        disk: &Documents,
        merge: &Merge,
        generated: &BTreeSet<String>,
        notes: &mut Notes,
    ) -> Self {
        let callers = graph.callers(merge.removed, |_| true);
        let mut texts = HashMap::new();
        for Node { path, scope, item } in graph.nodes.iter().filter(|node| node.item.is_test()) {
            let cause = callers
                .get(&**path)
                .map(|keys| format!("{} removed", keys.join(", ")));
            if cause.is_none() && !item.has_tool_ignore() {
                continue;
            }
            let file = source::file_of(scope);
            let line_end = disk.get(&file).map_or("\n", |document| document.line_end());
            let text = item.with_tool_ignore(
                cause
                    .as_ref()
                    .map(|cause| format!("{TOOL_IGNORE}{cause}"))
                    .as_deref(),
                line_end,
            );
            let is_news = callers
                .get(&**path)
                .is_some_and(|keys| keys.iter().any(|key| merge.patch.contains_key(*key)));
            let (action, reason) = match cause {
                Some(cause) => (Action::Ignored, cause),
                None => (
                    Action::Restored,
                    "its operations are described again".to_owned(),
                ),
            };
            if text == item.text {
                continue;
            } else if !generated.contains(&file) {
                notes
                    .changes
                    .extend(is_news.then(|| Change::new(path, Action::Review, reason)));
            } else if item.hash_if_unlocked().is_some() {
                notes.locked.push(format!("{path}: {reason}"));
            } else {
                notes.changes.push(Change::new(path, action, reason));
                texts.insert(path.clone(), text);
            }
        }
        Self(texts)
    }

    pub fn paths(&self) -> impl Iterator<Item = &String> {
        self.0.keys()
    }

    pub fn apply(mut self, disk: &mut Documents) {
        let files: BTreeSet<_> = self.paths().map(|path| source::file_of(path)).collect();
        for (file, document) in disk.iter_mut().filter(|(file, _)| files.contains(*file)) {
            Arc::make_mut(document)
                .block
                .walk_mut(&source::scope_of(file), &mut |scope, item| {
                    if let Some(text) = self.0.remove(&source::join(scope, &item.name)) {
                        item.text = text;
                    }
                });
        }
    }
}
