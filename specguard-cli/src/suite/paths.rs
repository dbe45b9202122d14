//! Paths as a suite stores them: relative, and with `/` on every system.

use std::path::{Component, Path, PathBuf};

use crate::spec::Source;

/// `path` from the root, with the links and `..` of its existing part resolved.
pub fn absolute(path: &Path) -> PathBuf {
    let whole = std::path::absolute(path).unwrap_or_else(|_| path.to_owned());
    let mut resolved = PathBuf::new();
    for component in whole.components() {
        if component == Component::ParentDir {
            resolved.pop();
        } else {
            resolved.push(component);
            if resolved.is_symlink() {
                resolved = dunce::canonicalize(&resolved).unwrap_or(resolved);
            }
        }
    }
    resolved
}

/// The way from the folder `base` to `path`.
pub fn relative(path: &Path, base: &Path) -> PathBuf {
    let path = absolute(path);
    pathdiff::diff_paths(&path, absolute(base)).unwrap_or(path)
}

/// [`relative`], as text that holds on every system.
pub fn portable(path: &Path, base: &Path) -> String {
    relative(path, base)
        .to_string_lossy()
        .replace(std::path::MAIN_SEPARATOR, "/")
}

/// A description that was named from the current folder, as the suite in `root` stores it.
pub fn store_source(root: &Path, given: &str) -> String {
    with_path(given, |path| portable(path, root))
}

/// A stored description, as it is named from the current folder.
pub fn resolve_source(root: &Path, stored: &str) -> String {
    with_path(stored, |path| portable(&root.join(path), Path::new(".")))
}

fn with_path(text: &str, convert: impl Fn(&Path) -> String) -> String {
    let source = Source::parse(text);
    match source.service {
        _ if source.is_url() => text.to_owned(),
        Some(service) => format!("{service}={}", convert(Path::new(source.place))),
        None => convert(Path::new(source.place)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_stored_description_is_found_again() {
        let root = Path::new("tests/api");
        for (given, stored) in [
            ("docs/api.yaml", "../../docs/api.yaml"),
            ("billing=b.json", "billing=../../b.json"),
            ("https://example.com/a?b=c", "https://example.com/a?b=c"),
        ] {
            assert_eq!(store_source(root, given), stored);
            assert_eq!(resolve_source(root, stored), given);
        }
    }
}
