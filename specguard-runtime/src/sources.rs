//! A copy of this crate and of the macros that builds anywhere, for the CLI to write into a
//! workspace.

type File = (&'static str, &'static str);

const SETTINGS: &[File] = &[
    (
        "specguard-runtime/Cargo.toml",
        include_str!("../standalone.toml"),
    ),
    // The workspace's own style must not make the copy fail `cargo fmt --check`.
    ("rustfmt.toml", "disable_all_formatting = true\n"),
];
const RUNTIME: &[File] = &include!(concat!(env!("OUT_DIR"), "/sources.rs"));
const MACROS: &[File] = &specguard_macros::sources!();

/// The path and text of each file. The crates are in `specguard-runtime` and `specguard-macros`.
pub const FILES: &[File] = &{
    let mut files = [("", ""); SETTINGS.len() + RUNTIME.len() + MACROS.len()];
    let (settings, rest) = files.split_at_mut(SETTINGS.len());
    let (runtime, macros) = rest.split_at_mut(RUNTIME.len());
    settings.copy_from_slice(SETTINGS);
    runtime.copy_from_slice(RUNTIME);
    macros.copy_from_slice(MACROS);
    files
};

#[cfg(test)]
mod tests {
    use super::FILES;

    #[test]
    fn the_copies_have_this_version() {
        let line = concat!("\nversion = \"", env!("CARGO_PKG_VERSION"), "\"");
        let manifests = FILES
            .iter()
            .filter(|(path, _)| path.ends_with("/Cargo.toml"));
        assert_eq!(manifests.filter(|(_, text)| text.contains(line)).count(), 2);
    }
}
