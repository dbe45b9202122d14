//! Paths as a suite stores them: relative, and with `/` on every system.

use std::path::{Component, Path, PathBuf};

use specguard_runtime::redact::is_secret_name;
use url::Url;

use crate::spec::Source;

/// A longer value in the query of a URL may be a token, whatever it is called.
const LONGEST_PUBLIC_VALUE: usize = 15;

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

/// The way from the folder `base` to `path`. Paths that share only the root do not move
/// together, so that way starts from the root.
pub fn relative(path: &Path, base: &Path) -> PathBuf {
    let (path, base) = (absolute(path), absolute(base));
    let mut shared = path
        .components()
        .zip(base.components())
        .take_while(|(one, other)| one == other);
    let are_related = shared.any(|(part, _)| matches!(part, Component::Normal(_)));
    pathdiff::diff_paths(&path, base)
        .filter(|_| are_related)
        .unwrap_or(path)
}

/// [`relative`], as text that holds on every system.
pub fn portable(path: &Path, base: &Path) -> String {
    relative(path, base)
        .to_string_lossy()
        .replace(std::path::MAIN_SEPARATOR, "/")
}

/// A description that was named from the current folder, as the suite in `root` stores it.
/// A URL loses its credentials, and whatever in its query could be one.
pub fn store_source(root: &Path, given: &str) -> String {
    let source = Source::parse(given);
    let Some(url) = Url::parse(source.place).ok().filter(|_| source.is_url()) else {
        return with_path(given, |path| portable(path, root));
    };
    let is_public = |pair: &&str| {
        let (name, value) = pair.split_once('=').unwrap_or(("", pair));
        !is_secret_name(name)
            && !["key", "sig", "code"].contains(&name)
            && value.len() <= LONGEST_PUBLIC_VALUE
    };
    let query: Vec<_> = url
        .query()
        .unwrap_or_default()
        .split('&')
        .filter(is_public)
        .collect();
    let stored = format!("{}?{}", source.shown(), query.join("&"));
    given.replace(source.place, stored.trim_end_matches('?'))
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
    fn a_url_is_stored_without_its_secrets() {
        let stored = store_source(
            Path::new("."),
            "a=https://me:pw@example.com/a?api_key=k&v=2&x=0123456789abcdef",
        );
        assert_eq!(stored, "a=https://example.com/a?v=2");
    }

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
