//! Which item of a suite needs which.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use rayon::prelude::*;

use crate::suite::source::{self, CONTRACT, Documents, Item, Kind, Mention};

/// The items of a suite and the references between them.
#[derive(Debug)]
pub struct Graph<'a> {
    pub nodes: Vec<Node<'a>>,
    links: Vec<Links>,
}

#[derive(Debug)]
pub struct Node<'a> {
    pub path: String,
    pub scope: String,
    pub item: &'a Item,
}

#[derive(Debug, Default)]
struct Links {
    /// The operations that it calls itself.
    operations: Vec<String>,
    /// What decides how it behaves: its module, helpers, setups and contract entries.
    uses: Vec<usize>,
    /// What else must be there for it to compile and clean up.
    needs: Vec<usize>,
}

/// Finds the item that a name stands for.
struct Names<'a> {
    nodes: &'a [Node<'a>],
    by_path: HashMap<&'a str, usize>,
    /// The imports of each module, with the words in them.
    imports: HashMap<&'a str, Vec<(usize, Vec<&'a str>)>>,
    spare: &'a HashSet<String>,
}

impl<'a> Graph<'a> {
    /// A `spare` item answers to its name only where no other does.
    pub fn of(documents: &'a Documents, spare: &HashSet<String>) -> Self {
        let mut nodes = Vec::new();
        for (file, document) in documents {
            document
                .block
                .walk(&source::scope_of(file), &mut |scope, item| {
                    nodes.push(Node {
                        path: source::join(scope, &item.name),
                        scope: scope.to_owned(),
                        item,
                    });
                });
        }
        let names = Names::of(&nodes, spare);
        let links = nodes.par_iter().map(|node| names.links(node)).collect();
        Self { nodes, links }
    }

    /// The items that call one of `operations`, and those that use them through any chain, each
    /// with those operations. The calls of an item count only if it `is_counted`.
    pub fn callers<'k>(
        &self,
        operations: &'k BTreeSet<String>,
        is_counted: impl Fn(&Node) -> bool,
    ) -> BTreeMap<&str, Vec<&'k str>> {
        let mut direct = BTreeMap::<&str, Vec<usize>>::new();
        for (index, links) in self.links.iter().enumerate() {
            let called = links
                .operations
                .iter()
                .filter_map(|key| operations.get(key));
            called
                .filter(|_| is_counted(&self.nodes[index]))
                .for_each(|key| direct.entry(key).or_default().push(index));
        }
        let users = self.users();
        let mut callers = BTreeMap::<_, Vec<_>>::new();
        for (key, seeds) in direct {
            for index in spread(seeds, |index| users[index].iter().copied()) {
                callers
                    .entry(&*self.nodes[index].path)
                    .or_default()
                    .push(key);
            }
        }
        callers
    }

    /// The tests that a change to `items` or `operations` may affect. A module stands for all its tests.
    pub fn impact(&self, items: &HashSet<String>, operations: &BTreeSet<String>) -> Vec<String> {
        let is_everything = items.contains(&source::join(CONTRACT, "suite"));
        let is_seed = |&index: &usize| {
            is_everything
                || items.contains(&self.nodes[index].path)
                || self.links[index]
                    .operations
                    .iter()
                    .any(|key| operations.contains(key))
        };
        let users = self.users();
        let affected = spread((0..self.nodes.len()).filter(is_seed).collect(), |index| {
            users[index].iter().copied()
        });
        let tests = || {
            self.nodes
                .iter()
                .enumerate()
                .filter(|(_, node)| node.item.is_test())
        };
        let partly: HashSet<_> = tests()
            .filter(|(index, _)| !affected.contains(index))
            .map(|(_, node)| &node.scope)
            .collect();
        let names = tests()
            .filter(|(index, _)| affected.contains(index))
            .map(|(_, node)| {
                let is_whole = node.scope.contains("::") && !partly.contains(&node.scope);
                if is_whole {
                    node.scope.clone()
                } else {
                    node.item.test_name(&node.scope)
                }
            });
        names.collect::<BTreeSet<_>>().into_iter().collect()
    }

    /// The paths of the items that no root leads to. `may_need` can rule out a reference.
    pub fn unneeded(
        &self,
        is_root: impl Fn(&str) -> bool,
        may_need: impl Fn(&str, &str) -> bool,
    ) -> HashSet<String> {
        let path = |index: usize| &*self.nodes[index].path;
        let all = || 0..self.nodes.len();
        let may_need = &may_need;
        let needed = spread(
            all().filter(|&index| is_root(path(index))).collect(),
            |from| {
                let links = &self.links[from];
                links
                    .uses
                    .iter()
                    .chain(&links.needs)
                    .copied()
                    .filter(move |&to| may_need(path(from), path(to)))
            },
        );
        all()
            .filter(|index| !needed.contains(index))
            .map(|index| path(index).to_owned())
            .collect()
    }

    fn users(&self) -> Vec<Vec<usize>> {
        let mut users = vec![Vec::new(); self.nodes.len()];
        for (user, links) in self.links.iter().enumerate() {
            links.uses.iter().for_each(|&used| users[used].push(user));
        }
        users
    }
}

/// `seeds`, and all that `next` leads to from them.
fn spread<I: Iterator<Item = usize>>(
    mut seeds: Vec<usize>,
    next: impl Fn(usize) -> I,
) -> HashSet<usize> {
    let mut reached: HashSet<_> = seeds.iter().copied().collect();
    while let Some(index) = seeds.pop() {
        seeds.extend(next(index).filter(|&other| reached.insert(other)));
    }
    reached
}

/// `scope`, and the modules around it in the same file.
fn enclosing(scope: &str) -> impl Iterator<Item = &str> {
    std::iter::successors(Some(scope), |scope| Some(scope.rsplit_once("::")?.0))
}

impl<'a> Names<'a> {
    fn of(nodes: &'a [Node<'a>], spare: &'a HashSet<String>) -> Self {
        let mut names = Self {
            nodes,
            by_path: HashMap::with_capacity(nodes.len()),
            imports: HashMap::new(),
            spare,
        };
        for (index, node) in nodes.iter().enumerate() {
            match node.item.kind {
                Kind::Import => names
                    .imports
                    .entry(&node.scope)
                    .or_default()
                    .push((index, node.item.imported())),
                Kind::Helper | Kind::Entry | Kind::Module { .. } => {
                    _ = names.by_path.insert(&node.path, index)
                }
                _ => {}
            }
        }
        names
    }

    fn find(&self, scope: &str, name: &str) -> Option<usize> {
        self.by_path.get(&*source::join(scope, name)).copied()
    }

    fn links(&self, node: &Node) -> Links {
        let mut links = Links::default();
        links.uses.extend(self.by_path.get(&*node.scope));
        match &node.item.kind {
            Kind::Entry => self.link_entry(node.item, &mut links),
            Kind::Import => {
                let words = node.item.imported();
                links.needs.extend(
                    words
                        .iter()
                        .flat_map(|module| words.iter().filter_map(|name| self.find(module, name))),
                );
            }
            Kind::Remark | Kind::Declaration => {}
            Kind::Module { operation } => links.operations.extend(operation.clone()),
            Kind::Test { .. } | Kind::Helper => {
                for mention in node.item.mentions() {
                    match mention {
                        Mention::Operation(key) => links.operations.push(key),
                        Mention::Name {
                            module: None | Some("self" | "super"),
                            name,
                        } => self.link_name(&node.scope, name, &mut links),
                        Mention::Name {
                            module: Some(module),
                            name,
                        } => links.uses.extend(self.find(module, name)),
                    }
                }
            }
        }
        if !matches!(node.item.kind, Kind::Import | Kind::Remark) {
            links
                .needs
                .extend(self.imports_of(&node.scope, "*").map(|(index, _)| index));
        }
        links.operations.sort();
        links.operations.dedup();
        links.uses.extend(
            links
                .operations
                .iter()
                .filter_map(|key| self.find(CONTRACT, key)),
        );
        links
    }

    fn link_name(&self, scope: &str, name: &str, links: &mut Links) {
        let defined = enclosing(scope)
            .filter_map(|scope| self.find(scope, name))
            .filter(|&index| self.nodes[index].item.body.is_none());
        let named = self.imports_of(scope, name).map(|(index, _)| *index);
        let nearest = defined
            .chain(named)
            .min_by_key(|&index| self.spare.contains(&self.nodes[index].path));
        if let Some(helper) = nearest.filter(|&index| self.nodes[index].item.kind != Kind::Import) {
            return links.uses.push(helper);
        }
        links.needs.extend(nearest);
        let modules = self
            .imports_of(scope, name)
            .chain(self.imports_of(scope, "*"))
            .flat_map(|(_, words)| words);
        links
            .uses
            .extend(modules.filter_map(|module| self.find(module, name)).next());
    }

    fn imports_of(&self, scope: &str, word: &str) -> impl Iterator<Item = &(usize, Vec<&'a str>)> {
        let imports = enclosing(scope)
            .filter_map(|scope| self.imports.get(scope))
            .flatten();
        imports.filter(move |(_, words)| words.contains(&word))
    }

    /// An entry names others by their key: shared schemas, and the operations that clean up.
    fn link_entry(&self, entry: &Item, links: &mut Links) {
        for text in entry
            .text
            .split('"')
            .filter(|text| text.starts_with('#') || text.contains('/'))
        {
            let list = if text.starts_with('#') {
                &mut links.uses
            } else {
                &mut links.needs
            };
            list.extend(self.find(CONTRACT, text));
        }
    }
}
