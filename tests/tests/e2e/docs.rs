//! The commands that the README and the docs show.

use std::path::{Path, PathBuf};

use specguard_tests::{Demo, Outcome, Sandbox, repository};

/// The words of each line in a page's `sh` blocks, up to any shell operator.
fn lines_in(page: &Path) -> Vec<Vec<String>> {
    let text = specguard::files::read_text(page)
        .unwrap()
        .replace("\\\n", " ");
    let blocks = text
        .split("```")
        .skip(1)
        .step_by(2)
        .filter_map(|block| block.strip_prefix("sh\n"));
    let lines = blocks
        .flat_map(str::lines)
        .map(str::trim)
        .filter(|line| line.starts_with("specguard ") || line.starts_with("export "));
    let words = lines.map(|line| shlex::split(line).unwrap_or_else(|| panic!("{page:?}: {line}")));
    words
        .map(|words| {
            words
                .into_iter()
                .take_while(|word| !["&", "&&", ">", "|"].contains(&&**word))
                .collect()
        })
        .collect()
}

#[test]
fn the_readme_works_as_it_is_written() {
    let (sandbox, demo) = (Sandbox::new(), Demo::start(&[]));
    sandbox.write("examples/petstore.yaml", specguard::demo::Demo::DESCRIPTION);
    let (mut variables, mut commands) = (Vec::new(), Vec::new());
    for words in lines_in(&repository().join("README.md")) {
        let rest = words[1..]
            .iter()
            .map(|word| word.replace("http://127.0.0.1:8080", &demo.url));
        if words[0] == "export" {
            variables.extend(rest);
        } else {
            let settings = variables.iter().filter_map(|pair| pair.split_once('='));
            Outcome::of(sandbox.command(&[]).args(rest).envs(settings)).exits(0);
            commands.push(words[1].clone());
        }
    }
    assert!(
        commands.iter().any(|command| command == "guard"),
        "{commands:?}"
    );
}

fn pages() -> Vec<PathBuf> {
    let docs = std::fs::read_dir(repository().join("docs"))
        .unwrap()
        .map(|entry| entry.unwrap().path());
    let docs = docs.filter(|path| path.extension().is_some_and(|extension| extension == "md"));
    docs.chain(["README.md", "examples/README.md"].map(|name| repository().join(name)))
        .collect()
}

#[test]
fn every_command_shown_has_known_flags() {
    let sandbox = Sandbox::new();
    let commands: Vec<_> = pages()
        .iter()
        .flat_map(|page| lines_in(page))
        .filter(|words| words[0] == "specguard")
        .collect();
    assert!(commands.len() > 20, "{commands:?}");
    for words in commands {
        // Flags are checked in order, so `--help` is reached only if all before it are known.
        let args = words[1..]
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
