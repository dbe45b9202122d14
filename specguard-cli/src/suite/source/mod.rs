//! A suite's files as lists of items that print back byte for byte.
//!
//! A syntax tree would lose comments and layout, and is too slow for thousands of tests. Tokens
//! are enough to find where an item ends, what it is called and what it mentions.

mod hash;
mod item;
mod parse;
mod tokens;

use std::collections::BTreeMap;
use std::sync::Arc;

use rayon::prelude::*;

pub use item::{Item, Kind, Mention, TOOL_IGNORE};

use super::{SuiteDir, SuiteError};
use crate::files;

/// The file that holds what the runtime knows of the API. Each of its lines is an item.
pub const CONTRACT: &str = "contract.jsonl";

/// Files by their path from the suite's folder, with `/` between its parts.
pub type Documents = BTreeMap<String, Arc<Document>>;

/// One file.
#[derive(Clone, Debug)]
pub struct Document {
    /// The text that it was read from, if any.
    pub original: Option<Arc<str>>,
    has_byte_order_mark: bool,
    line_end: &'static str,
    pub block: Block,
}

/// The items of a file or of an inline module.
#[derive(Clone, Debug, Default)]
pub struct Block {
    pub items: Vec<Item>,
    /// What follows the last item: white space, and a module's closing brace.
    pub end: String,
}

impl Default for Document {
    fn default() -> Self {
        Self {
            original: None,
            has_byte_order_mark: false,
            line_end: "\n",
            block: Block {
                items: Vec::new(),
                end: "\n".to_owned(),
            },
        }
    }
}

impl Document {
    pub fn parse(path: &str, text: &str) -> Result<Self, SuiteError> {
        let settled = if path == CONTRACT {
            parse::without_conflicts(text)
        } else {
            text.into()
        };
        let body = settled.trim_start_matches('\u{feff}');
        let block = if path == CONTRACT {
            parse::contract(body)
        } else {
            parse::rust(body)
        };
        let block = block.map_err(|fault| SuiteError::Syntax {
            file: path.to_owned(),
            line: body[..fault.offset].matches('\n').count() + 1,
            problem: fault.problem,
        })?;
        Ok(Self {
            original: Some(text.into()),
            has_byte_order_mark: body.len() < settled.len(),
            line_end: files::line_end_of(body),
            block,
        })
    }

    pub fn print(&self) -> String {
        let mut text = String::from(if self.has_byte_order_mark {
            "\u{feff}"
        } else {
            ""
        });
        self.block.print(&mut text);
        text
    }

    /// The line end that new text in this file should have.
    pub fn line_end(&self) -> &'static str {
        self.line_end
    }

    /// Adds an item at the end of the file, and an import at its start.
    pub fn append(&mut self, item: Item) {
        let items = &mut self.block.items;
        let index = match item.kind {
            Kind::Import => items
                .iter()
                .take_while(|other| {
                    other.is_header() || (other.kind == Kind::Import && other.name < item.name)
                })
                .count(),
            _ => {
                items.len()
                    - usize::from(
                        items
                            .last()
                            .is_some_and(|last| last.kind == Kind::Remark && !last.is_header()),
                    )
            }
        };
        items.insert(index, item);
        self.block.space(index, self.line_end);
        self.block.space(index + 1, self.line_end);
    }
}

impl Block {
    pub fn position(&self, name: &str) -> Option<usize> {
        self.items.iter().position(|item| item.name == name)
    }

    /// Inserts each item before the one that now has its index.
    pub fn insert_all(&mut self, mut arrivals: Vec<(usize, Item)>) {
        if !arrivals.is_empty() {
            arrivals.extend(self.items.drain(..).enumerate());
            arrivals.sort_by_key(|(index, _)| *index);
            self.items
                .extend(arrivals.into_iter().map(|(_, item)| item));
        }
    }

    /// Sets the white space before the item at `index`, after its neighbour has changed.
    pub fn space(&mut self, index: usize, line_end: &str) {
        let Some(item) = self.items.get(index) else {
            return;
        };
        let line_ends = match index.checked_sub(1).map(|before| &self.items[before]) {
            None => usize::from(!item.indent().is_empty()),
            Some(before) if before.is_listed_with(item) => 1,
            Some(_) => 2,
        };
        self.items[index].lead = line_end.repeat(line_ends) + item.indent();
    }

    fn print(&self, out: &mut String) {
        for item in &self.items {
            out.push_str(&item.lead);
            out.push_str(&item.text);
            if let Some(body) = &item.body {
                body.print(out);
            }
        }
        out.push_str(&self.end);
    }

    /// Calls `visit` with each item at any depth and the path of the module that holds it.
    pub fn walk<'a>(&'a self, scope: &str, visit: &mut impl FnMut(&str, &'a Item)) {
        for item in &self.items {
            visit(scope, item);
            if let Some(body) = &item.body {
                body.walk(&join(scope, &item.name), visit);
            }
        }
    }

    /// Like [`walk`](Self::walk), for changing the items.
    pub fn walk_mut(&mut self, scope: &str, visit: &mut impl FnMut(&str, &mut Item)) {
        for item in &mut self.items {
            visit(scope, item);
            if let Some(body) = &mut item.body {
                body.walk_mut(&join(scope, &item.name), visit);
            }
        }
    }
}

/// The Rust path of `name` in the module `scope`.
pub fn join(scope: &str, name: &str) -> String {
    if scope.is_empty() {
        name.to_owned()
    } else {
        [scope, "::", name].concat()
    }
}

/// Whether `path` is `outer` or lies inside it.
pub fn is_within(path: &str, outer: &str) -> bool {
    path.strip_prefix(outer)
        .is_some_and(|rest| rest.is_empty() || rest.starts_with("::"))
}

/// The module that a file holds. The contract's entries go under its file name.
pub fn scope_of(path: &str) -> String {
    match path.strip_suffix("/mod.rs").or(path.strip_suffix(".rs")) {
        Some("main") => String::new(),
        Some(stem) => stem.replace('/', "::"),
        None => path.to_owned(),
    }
}

/// The top-level file that holds `scope`.
pub fn file_of(scope: &str) -> String {
    match scope.split("::").next().unwrap_or(scope) {
        CONTRACT => CONTRACT.to_owned(),
        module => format!("{module}.rs"),
    }
}

/// Reads the files that exist among `paths`, and the modules that they declare.
pub fn read(
    suite: &SuiteDir,
    paths: impl IntoIterator<Item = String>,
) -> Result<Documents, SuiteError> {
    let mut documents = Documents::new();
    let mut wanted: std::collections::BTreeSet<String> = paths.into_iter().collect();
    while !wanted.is_empty() {
        let read_one = |path: String| {
            let text = files::if_present(files::read_verbatim(&suite.path(&path)))?;
            text.map(|text| Ok((path.clone(), Arc::new(Document::parse(&path, &text)?))))
                .transpose()
        };
        let found: Vec<_> = wanted
            .into_par_iter()
            .map(read_one)
            .collect::<Result<_, SuiteError>>()?;
        wanted = found
            .iter()
            .flatten()
            .flat_map(|(path, file)| declared_files(path, file))
            .collect();
        documents.extend(found.into_iter().flatten());
        wanted.retain(|path| !documents.contains_key(path));
    }
    Ok(documents)
}

fn declared_files(path: &str, document: &Document) -> Vec<String> {
    let declared = document
        .block
        .items
        .iter()
        .filter(|item| item.kind == Kind::Declaration);
    let stems = declared.map(|item| join(&scope_of(path), &item.name).replace("::", "/"));
    stems
        .flat_map(|stem| [format!("{stem}.rs"), format!("{stem}/mod.rs")])
        .collect()
}
