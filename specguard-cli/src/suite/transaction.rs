//! Changes several files as one, for one process at a time.
//!
//! New contents are staged in a folder. Renaming the list of moves into that folder commits them,
//! and whoever finds the list later completes the moves.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::{SuiteError, paths};
use crate::diff::short_hash;
use crate::files::{self, FileError};
use crate::interrupt;

const LOCK: &str = ".specguard-lock";
const STAGE: &str = ".specguard-staged";
const MOVES: &str = "moves.json";

/// One file before and after. `None` stands for no file.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FileChange {
    /// Where the file is.
    pub path: PathBuf,
    /// What it held.
    pub before: Option<String>,
    /// What it holds.
    pub after: Option<String>,
}

impl FileChange {
    /// A file that is not there yet.
    pub(super) fn new(path: PathBuf, text: String) -> Self {
        Self {
            path,
            before: None,
            after: Some(text),
        }
    }

    /// The change that makes `path` hold `after`, if it does not yet.
    pub(super) fn to(path: PathBuf, after: Option<String>) -> Result<Option<Self>, FileError> {
        let before = files::if_present(files::read_verbatim(&path))?;
        Ok((before != after).then_some(Self {
            path,
            before,
            after,
        }))
    }
}

#[derive(Debug, Serialize, Deserialize)]
struct Move {
    /// From the suite's folder.
    path: PathBuf,
    hash_before: Option<String>,
    deletes: bool,
}

/// The sole right to change a suite. The system releases it when a process dies.
#[derive(Debug)]
pub struct Lock {
    file: File,
    root: PathBuf,
}

impl Lock {
    /// Waits for other updates, and completes one that was killed.
    pub fn acquire(root: &Path) -> Result<Self, FileError> {
        let path = root.join(LOCK);
        let file = lock_file(&path).map_err(FileError::writing(&path))?;
        let lock = Self {
            file,
            root: paths::absolute(root),
        };
        lock.complete()?;
        Ok(lock)
    }

    /// Makes all of `changes`, or none.
    pub fn commit(&self, changes: &[FileChange]) -> Result<(), SuiteError> {
        for change in changes {
            if files::if_present(files::read_verbatim(&change.path))? != change.before {
                return Err(SuiteError::Overtaken(change.path.clone()));
            }
        }
        if changes.is_empty() {
            return Ok(());
        }
        let _deferral = interrupt::defer();
        let staged = self.stage(changes);
        Ok(staged.and(self.complete())?)
    }

    fn stage(&self, changes: &[FileChange]) -> Result<(), FileError> {
        let stage = self.root.join(STAGE);
        let failed = FileError::writing(&stage);
        fs::create_dir(&stage).map_err(failed)?;
        let moves = changes.par_iter().enumerate().map(|(index, change)| {
            if let Some(text) = &change.after {
                fs::write(stage.join(index.to_string()), text)?;
            }
            Ok(Move {
                path: paths::relative(&change.path, &self.root),
                hash_before: change.before.as_deref().map(short_hash),
                deletes: change.after.is_none(),
            })
        });
        let moves: Vec<_> = moves.collect::<io::Result<_>>().map_err(failed)?;
        let list = serde_json::to_vec(&moves).map_err(|error| failed(error.into()))?;
        files::write_atomically(&stage.join(MOVES), list)
    }

    /// Makes the moves that were committed, and drops what was only staged.
    fn complete(&self) -> Result<(), FileError> {
        let stage = self.root.join(STAGE);
        if !stage.exists() {
            return Ok(());
        }
        let list = stage.join(MOVES);
        if let Some(text) = files::if_present(files::read_text(&list))? {
            let moves: Vec<Move> = serde_json::from_str(&text)
                .map_err(|error| FileError::reading(&list)(error.into()))?;
            for (index, step) in moves.iter().enumerate() {
                step.make(&stage.join(index.to_string()), &self.root.join(&step.path))?;
            }
        }
        fs::remove_dir_all(&stage).map_err(FileError::writing(&stage))
    }
}

impl Move {
    fn make(&self, staged: &Path, target: &Path) -> Result<(), FileError> {
        let failed = FileError::writing(target);
        // A file that is not as it was has been moved into place already, or edited since.
        if files::if_present(files::read_verbatim(target))?
            .as_deref()
            .map(short_hash)
            != self.hash_before
        {
            return Ok(());
        }
        if self.deletes {
            return fs::remove_file(target).map_err(failed);
        }
        if !staged.exists() {
            return Ok(());
        }
        if let Ok(old) = fs::metadata(target) {
            fs::set_permissions(staged, old.permissions()).map_err(failed)?;
        } else if let Some(folder) = target.parent() {
            fs::create_dir_all(folder).map_err(failed)?;
        }
        match fs::rename(staged, paths::absolute(target)) {
            Err(error) if error.kind() == io::ErrorKind::CrossesDevices => {
                files::write_atomically(target, files::read_verbatim(staged)?)
            }
            moved => moved.map_err(failed),
        }
    }
}

fn lock_file(path: &Path) -> io::Result<File> {
    loop {
        let file = File::options()
            .write(true)
            .create(true)
            .truncate(false)
            .open(path)?;
        file.lock()?;
        // A holder writes to the file after removing it, so that those who waited on it start over.
        if file.metadata()?.len() == 0 || fs::metadata(path).is_ok_and(|linked| linked.len() > 0) {
            return Ok(file);
        }
    }
}

impl Drop for Lock {
    fn drop(&mut self) {
        if fs::remove_file(self.root.join(LOCK)).is_ok() {
            let _ = self.file.write_all(b"released");
        }
    }
}

/// Makes sure that a reader finds the old suite or the new one.
pub fn complete_if_interrupted(root: &Path) -> Result<(), FileError> {
    if root.join(STAGE).exists() {
        Lock::acquire(root)?;
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    const NAMES: [&str; 3] = ["changed", "deleted", "new/file"];

    fn staged_in(root: &Path) -> Lock {
        fs::write(root.join("changed"), "old").unwrap();
        fs::write(root.join("deleted"), "old").unwrap();
        let changes = NAMES.iter().zip([Some("new"), None, Some("new")]);
        let changes =
            changes.map(|(name, after)| FileChange::to(root.join(name), after.map(String::from)));
        let lock = Lock::acquire(root).unwrap();
        lock.stage(
            &changes
                .map(|change| change.unwrap().unwrap())
                .collect::<Vec<_>>(),
        )
        .unwrap();
        lock
    }

    fn found_in(root: &Path) -> [String; 3] {
        complete_if_interrupted(root).unwrap();
        assert!(!root.join(STAGE).exists() && !root.join(LOCK).exists());
        NAMES.map(|name| fs::read_to_string(root.join(name)).unwrap_or_default())
    }

    #[test]
    fn a_kill_before_the_commit_leaves_the_old_files() {
        let folder = tempfile::tempdir().unwrap();
        drop(staged_in(folder.path()));
        fs::remove_file(folder.path().join(STAGE).join(MOVES)).unwrap();
        assert_eq!(found_in(folder.path()), ["old", "old", ""]);
    }

    #[test]
    fn a_kill_after_any_move_ends_in_the_new_files() {
        for done in 0..=NAMES.len() {
            let folder = tempfile::tempdir().unwrap();
            let (root, stage) = (folder.path(), folder.path().join(STAGE));
            drop(staged_in(root));
            let moves: Vec<Move> =
                serde_json::from_slice(&fs::read(stage.join(MOVES)).unwrap()).unwrap();
            for (index, step) in moves.iter().enumerate().take(done) {
                step.make(&stage.join(index.to_string()), &root.join(&step.path))
                    .unwrap();
            }
            assert_eq!(found_in(root), ["new", "", "new"]);
        }
    }

    #[test]
    fn an_edit_after_the_kill_is_kept() {
        let folder = tempfile::tempdir().unwrap();
        drop(staged_in(folder.path()));
        fs::write(folder.path().join("changed"), "mine").unwrap();
        assert_eq!(found_in(folder.path()), ["mine", "", "new"]);
    }

    #[test]
    fn holders_of_the_lock_take_turns() {
        let folder = tempfile::tempdir().unwrap();
        let tally = folder.path().join("tally");
        let add = || {
            for _ in 0..50 {
                let _lock = Lock::acquire(folder.path()).unwrap();
                fs::write(&tally, fs::read_to_string(&tally).unwrap_or_default() + "x").unwrap();
            }
        };
        std::thread::scope(|scope| [(); 4].map(|()| scope.spawn(add)).len());
        assert_eq!(fs::read_to_string(&tally).unwrap().len(), 200);
    }
}
