//! The names of a suite's files, modules and setups.
//!
//! Every operation gets its names whether or not it is used, so that a filter renames nothing.

use std::collections::BTreeMap;

use super::names::{Claim, identifier, settle};
use super::resources::{Catalogue, Entry, OpId, Segment, adds_to_collection};
use super::words::{singular, snake};

const LONGEST_MODULE: usize = 70;

/// Short enough that `let other_x = another(setup::x);` always fits a line.
const LONGEST_SETUP: usize = 28;

/// For each operation: its file, its module, and the setup that calls it.
pub struct Names {
    groups: Vec<String>,
    modules: Vec<String>,
    setups: Vec<String>,
}

impl Names {
    pub fn new(catalogue: &Catalogue) -> Self {
        let entries = catalogue.entries();
        let groups: Vec<String> = entries.iter().map(group).collect();
        let mut members: BTreeMap<&str, Vec<&Entry>> = BTreeMap::new();
        for (entry, group) in entries.iter().zip(&groups) {
            members.entry(group).or_default().push(entry);
        }
        let mut modules = vec![String::new(); entries.len()];
        for members in members.values() {
            let claims: Vec<Claim> = members
                .iter()
                .map(|entry| claim(entry, module_wishes(entry), "op", LONGEST_MODULE))
                .collect();
            for (entry, name) in members.iter().zip(settle(&claims, LONGEST_MODULE)) {
                modules[entry.id.0] = name;
            }
        }
        let setup = |entry| claim(entry, setup_wishes(catalogue, entry), "item", LONGEST_SETUP);
        let setups = settle(
            &entries.iter().map(setup).collect::<Vec<_>>(),
            LONGEST_SETUP,
        );
        Self {
            groups,
            modules,
            setups,
        }
    }

    pub fn group(&self, id: OpId) -> &str {
        &self.groups[id.0]
    }

    pub fn module(&self, id: OpId) -> &str {
        &self.modules[id.0]
    }

    pub fn setup(&self, id: OpId) -> &str {
        &self.setups[id.0]
    }
}

fn claim(entry: &Entry, wishes: Vec<String>, kind: &str, limit: usize) -> Claim {
    Claim {
        wishes: wishes
            .iter()
            .map(|wish| identifier(wish, kind, limit))
            .collect(),
        identity: entry.key.clone(),
        rank: entry.route.len() + usize::from(entry.is_deprecated()),
    }
}

fn group(entry: &Entry) -> String {
    let is_prefix = |word: &&str| {
        *word == "api"
            || word
                .strip_prefix('v')
                .is_some_and(|rest| rest.starts_with(|first: char| first.is_ascii_digit()))
    };
    let from_path = || {
        entry
            .route
            .literals(entry.route.len())
            .find(|word| !is_prefix(word))
    };
    let tag = entry
        .operation
        .tags
        .first()
        .map(String::as_str)
        .or_else(from_path)
        .unwrap_or("root");
    identifier(
        format!("{} {tag}", entry.operation.service).trim_start(),
        "api",
        60,
    )
}

fn module_wishes(entry: &Entry) -> Vec<String> {
    let word = |segment: &Segment| match segment {
        Segment::Literal(words) => words.clone(),
        Segment::Hole(name) => format!("by_{}", snake(name)),
    };
    let method = entry.operation.method.to_lowercase();
    let path: Vec<String> = entry.route.segments.iter().map(word).collect();
    let from_path = format!("{method}_{}", path.join("_"));
    match entry
        .operation
        .id
        .as_deref()
        .filter(|id| !snake(id).is_empty())
    {
        Some(id) => vec![id.to_owned(), format!("{method}_{}", snake(id)), from_path],
        None => vec![from_path, entry.key.clone()],
    }
}

fn setup_wishes(catalogue: &Catalogue, entry: &Entry) -> Vec<String> {
    let nouns: Vec<String> = entry
        .route
        .literals(entry.route.resource_len())
        .map(singular)
        .collect();
    let makes = catalogue.lifetime(entry.id).is_some() || adds_to_collection(entry);
    let prefix = match entry.operation.method.as_str() {
        "GET" if entry.returns_list() => "existing_",
        "POST" if makes => "",
        "PUT"
            if makes
                && !catalogue
                    .at(entry.route.shape(entry.route.len().saturating_sub(1)))
                    .any(adds_to_collection) =>
        {
            ""
        }
        "PUT" => "put_",
        "POST" => "posted_",
        _ => {
            return module_wishes(entry)
                .iter()
                .map(|name| format!("from_{}", snake(name)))
                .collect();
        }
    };
    let tails = (1..=nouns.len().min(3))
        .map(|count| format!("{prefix}{}", nouns[nouns.len() - count..].join("_")));
    tails.chain(module_wishes(entry)).collect()
}
