//! Reading and replacing files, with errors that name the file.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

/// The largest text file that [`read_text`] accepts.
pub const MAX_TEXT_BYTES: u64 = 256 << 20;

/// A file could not be read or written.
#[derive(Debug, thiserror::Error)]
pub enum FileError {
    /// Reading failed.
    #[error("cannot read {}: {reason}", path.display())]
    Read {
        /// The file.
        path: PathBuf,
        /// What the system said.
        reason: io::Error,
    },
    /// Writing failed.
    #[error("cannot write {}: {reason}", path.display())]
    Write {
        /// The file.
        path: PathBuf,
        /// What the system said.
        reason: io::Error,
    },
    /// The file is in another encoding, or is no text.
    #[error("{} is not UTF-8 text; save it as UTF-8", .0.display())]
    NotUtf8(PathBuf),
    /// The file is past [`MAX_TEXT_BYTES`].
    #[error("{} is larger than the limit of {} MiB", .0.display(), MAX_TEXT_BYTES >> 20)]
    TooLarge(PathBuf),
}

impl FileError {
    /// For `map_err` on a read of `path`.
    pub fn reading(path: &Path) -> impl Fn(io::Error) -> Self + Copy + '_ {
        move |reason| Self::Read {
            path: path.to_owned(),
            reason,
        }
    }

    /// For `map_err` on a write to `path`.
    pub fn writing(path: &Path) -> impl Fn(io::Error) -> Self + Copy + '_ {
        move |reason| Self::Write {
            path: path.to_owned(),
            reason,
        }
    }

    /// Whether a read failed because the file is not there.
    pub fn is_not_found(&self) -> bool {
        matches!(self, Self::Read { reason, .. } if reason.kind() == io::ErrorKind::NotFound)
    }
}

/// The UTF-8 text of a file, without a byte order mark.
pub fn read_text(path: &Path) -> Result<String, FileError> {
    let mut text = read_verbatim(path)?;
    if text.starts_with('\u{feff}') {
        text.remove(0);
    }
    Ok(text)
}

/// The UTF-8 text of a file as it is, for writing back.
pub fn read_verbatim(path: &Path) -> Result<String, FileError> {
    let failed = FileError::reading(path);
    let file = File::open(path).map_err(failed)?;
    let size = file.metadata().map_err(failed)?.len();
    let mut bytes = Vec::new();
    if size <= MAX_TEXT_BYTES {
        bytes.reserve(size as usize);
        // A pipe has no size in advance.
        file.take(MAX_TEXT_BYTES + 1)
            .read_to_end(&mut bytes)
            .map_err(failed)?;
    }
    if size.max(bytes.len() as u64) > MAX_TEXT_BYTES {
        return Err(FileError::TooLarge(path.to_owned()));
    }
    String::from_utf8(bytes).map_err(|_| FileError::NotUtf8(path.to_owned()))
}

/// `text` with the byte order mark and the line ends that `model` has.
pub fn in_style_of(model: &str, text: &str) -> String {
    let mark = if model.starts_with('\u{feff}') {
        "\u{feff}"
    } else {
        ""
    };
    let text = text.trim_start_matches('\u{feff}').replace("\r\n", "\n");
    mark.to_owned() + &text.replace('\n', line_end_of(model))
}

/// What the first line of `text` ends with.
pub fn line_end_of(text: &str) -> &'static str {
    let has_crlf = text
        .split_once('\n')
        .is_some_and(|(line, _)| line.ends_with('\r'));
    if has_crlf { "\r\n" } else { "\n" }
}

/// Turns the error for a missing file into `None`.
pub fn if_present<T>(read: Result<T, FileError>) -> Result<Option<T>, FileError> {
    match read {
        Err(error) if error.is_not_found() => Ok(None),
        other => other.map(Some),
    }
}

/// Replaces a file so that a reader finds its old contents or the new, and makes missing folders.
///
/// Permissions are kept and a symbolic link is written through. A device or a pipe, such as
/// `/dev/stdout`, is simply written to.
pub fn write_atomically(path: &Path, contents: impl AsRef<[u8]>) -> Result<(), FileError> {
    replace(path, contents.as_ref()).map_err(FileError::writing(path))
}

fn replace(path: &Path, contents: &[u8]) -> io::Result<()> {
    let old = fs::metadata(path).ok();
    let path = match &old {
        Some(old) if !old.is_file() => return fs::write(path, contents),
        Some(_) => fs::canonicalize(path)?,
        None => std::path::absolute(path)?,
    };
    let folder = path.parent().unwrap_or(&path);
    fs::create_dir_all(folder)?;
    // `make_in` leaves the permissions to the umask, where `tempfile_in` would make them private.
    let mut draft = tempfile::Builder::new().make_in(folder, |name| File::create_new(name))?;
    draft.write_all(contents)?;
    if let Some(old) = old {
        draft.as_file().set_permissions(old.permissions())?;
    }
    draft.persist(&path)?;
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn replaces_a_file_in_a_new_folder_and_leaves_no_draft() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("a/b.txt");
        write_atomically(&path, "old").unwrap();
        write_atomically(&path, "\u{feff}new").unwrap();
        assert_eq!(read_text(&path).unwrap(), "new");
        assert_eq!(read_verbatim(&path).unwrap(), "\u{feff}new");
        assert_eq!(fs::read_dir(folder.path().join("a")).unwrap().count(), 1);
    }

    #[test]
    fn says_why_a_file_is_unreadable() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("x");
        assert!(if_present(read_text(&path)).unwrap().is_none());
        fs::write(&path, b"\xff\xfea\0").unwrap();
        assert!(matches!(read_text(&path), Err(FileError::NotUtf8(_))));
        File::create(&path)
            .unwrap()
            .set_len(MAX_TEXT_BYTES + 1)
            .unwrap();
        assert!(matches!(read_text(&path), Err(FileError::TooLarge(_))));
    }
}
