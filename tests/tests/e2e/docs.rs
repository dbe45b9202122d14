//! The commands that the README and the docs show.

use std::path::{Path, PathBuf};

use specguard_tests::{Sandbox, repository};

/// A `specguard` command in a block of code.
#[derive(Debug)]
struct Shown {
    args: Vec<String>,
}

fn commands_in(page: &Path) -> Vec<Shown> {
    let text = specguard::files::read_text(page)
        .unwrap()
        .replace("\\\n", " ");
    let blocks = text.split("```").skip(1).step_by(2);
    let lines = blocks
        .filter(|block| block.starts_with("sh") || block.starts_with("console"))
        .flat_map(str::lines);
    let commands =
        lines.filter_map(|line| line.trim_start_matches("$ ").strip_prefix("specguard "));
    let shown = commands.map(|line| {
        let words = shlex::split(line)
            .unwrap_or_else(|| panic!("{page:?}: {line}"))
            .into_iter();
        Shown {
            args: words
                .take_while(|word| !["&", "&&", ">", "|"].contains(&&**word))
                .collect(),
        }
    });
    shown.collect()
}

fn pages() -> Vec<PathBuf> {
    let docs = std::fs::read_dir(repository().join("docs"))
        .unwrap()
        .map(|entry| entry.unwrap().path());
    let docs = docs.filter(|path| path.extension().is_some_and(|extension| extension == "md"));
    docs.chain(["examples/README.md"].map(|name| repository().join(name)))
        .collect()
}

#[test]
fn every_command_shown_has_known_flags() {
    let sandbox = Sandbox::new();
    let commands: Vec<_> = pages().iter().flat_map(|page| commands_in(page)).collect();
    assert!(commands.len() > 20, "{commands:?}");
    for shown in commands {
        // Flags are checked in order, so `--help` is reached only if all before it are known.
        let args = shown
            .args
            .iter()
            .map(String::as_str)
            .take_while(|word| *word != "--");
        sandbox
            .run(&args.chain(["--help"]).collect::<Vec<_>>())
            .exits(0);
    }
}

#[test]
fn every_link_leads_to_a_file_and_a_heading() {
    let mut broken = Vec::new();
    for page in pages() {
        let text = specguard::files::read_text(&page).unwrap();
        let prose: String = text.split("```").step_by(2).collect();
        let links = prose
            .split("](")
            .skip(1)
            .filter_map(|rest| rest.split(')').next());
        for link in links.filter(|link| !link.contains("://")) {
            let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
            let target = if file.is_empty() {
                page.clone()
            } else {
                page.with_file_name(file)
            };
            if !target.exists()
                || !(anchor.is_empty() || anchors(&target).iter().any(|known| known == anchor))
            {
                broken.push(format!("{}: {link}", page.display()));
            }
        }
    }
    assert!(broken.is_empty(), "{broken:#?}");
}

fn anchors(page: &Path) -> Vec<String> {
    let text = specguard::files::read_text(page).unwrap().to_lowercase();
    let headings = text
        .lines()
        .filter_map(|line| line.strip_prefix('#')?.split_once(' '));
    let anchor = |title: &str| {
        title
            .replace(' ', "-")
            .replace(|c: char| !c.is_alphanumeric() && !"-_".contains(c), "")
    };
    headings.map(|(_, title)| anchor(title)).collect()
}
