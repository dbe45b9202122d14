//! The workspace's copy of the runtime and the macros.

use std::collections::BTreeMap;
use std::path::{Component, Path};

use specguard_runtime::sources::FILES;

use super::Wiring;
use crate::diff::short_hash;
use crate::files::{self, FileError};
use crate::suite::transaction::FileChange;

/// The folder of the copy, in the root of the workspace.
pub const VENDOR: &str = "specguard-vendor";

/// Lists each file with its hash, so that a hand edit is told from an older release.
const LISTING: &str = "files.txt";
const HEADING: &str =
    "# A copy of SpecGuard's runtime, refreshed by `specguard update`. Format 1.\n";

/// Brings the copy in `folder` up to this release, unless somebody has edited it.
pub fn refresh(folder: &Path, wiring: &mut Wiring) -> Result<(), FileError> {
    let listed = files::if_present(files::read_text(&folder.join(LISTING)))?.unwrap_or_default();
    let is_inside = |name: &str| {
        Path::new(name)
            .components()
            .all(|part| matches!(part, Component::Normal(_)))
    };
    let listed = listed
        .lines()
        .filter(|line| !line.starts_with('#'))
        .filter_map(|line| line.split_once(' '));
    let listed: BTreeMap<_, _> = listed
        .filter(|(_, name)| is_inside(name))
        .map(|(hash, name)| (name, hash))
        .collect();
    let lines = FILES
        .iter()
        .map(|(name, text)| format!("{} {name}\n", hash(text)));
    let listing = HEADING.to_owned() + &lines.collect::<String>();
    let mut wanted: BTreeMap<_, _> = listed.keys().map(|&name| (name, None)).collect();
    wanted.extend(
        FILES
            .iter()
            .copied()
            .chain([(LISTING, &*listing)])
            .map(|(name, text)| (name, Some(text))),
    );
    let mut changes = Vec::new();
    for (name, text) in wanted {
        let path = folder.join(name);
        let before = files::if_present(files::read_verbatim(&path))?;
        let found = before.as_deref().map(hash);
        if found == text.map(hash) {
            continue;
        }
        if name != LISTING && found.is_some_and(|found| listed.get(name) != Some(&&*found)) {
            wiring.warning = Some(format!(
                "{} was edited, so the copy of the runtime stays as it is; to refresh it, delete {VENDOR} and update again",
                path.display()
            ));
            return Ok(());
        }
        changes.push(FileChange {
            path,
            before,
            after: text.map(str::to_owned),
        });
    }
    wiring.changes.append(&mut changes);
    Ok(())
}

/// White space does not count, as git and rustfmt may change it.
fn hash(text: &str) -> String {
    short_hash(&text.split_ascii_whitespace().collect::<String>())
}
