//! Lists this crate's files for the `sources` module, so that none can be forgotten.

use std::path::{Path, PathBuf};
use std::{env, fs, io};

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-changed=src");
    let mut files = Vec::new();
    list("src", &mut files)?;
    files.sort();
    let entries = files.iter().map(|path| {
        let file = format!(r#"concat!(env!("CARGO_MANIFEST_DIR"), "/{path}")"#);
        format!(r#"("specguard-runtime/{path}", include_str!({file})),"#)
    });
    let folder = PathBuf::from(env::var_os("OUT_DIR").expect("cargo sets it"));
    let array = format!("[{}]", entries.collect::<String>());
    fs::write(folder.join("sources.rs"), array)
}

fn list(folder: &str, files: &mut Vec<String>) -> io::Result<()> {
    for entry in fs::read_dir(folder)? {
        let path = format!("{folder}/{}", entry?.file_name().display());
        if Path::new(&path).is_dir() {
            list(&path, files)?;
        } else if path.ends_with(".rs") {
            files.push(path);
        }
    }
    Ok(())
}
