//! A place in a request, with its schema and the way that leads to it.

use super::draft::child_pointer;
use crate::plan::resources::{ENVELOPES, INNER_PARTS};
use crate::plan::words::{is_one_of, snake};
use crate::spec::{Api, Flat, Node};

/// A parameter, a body, or a part of either.
#[derive(Clone, Debug)]
pub struct Site<'a> {
    /// From the root of the parameter or body.
    pub pointer: String,
    /// In snake_case. An item goes by its array's name.
    pub name: String,
    /// The name of the object around it.
    pub parent: String,
    /// Its schemas, with one branch taken of each `oneOf` and `anyOf`.
    pub node: Node<'a>,
    /// Its schemas as the description gives them.
    pub given: Node<'a>,
    pub flat: Flat<'a>,
    /// Whether the value around it is invalid without it.
    pub required: bool,
    /// How many objects lie around it, envelopes not counted.
    pub depth: usize,
    /// How many branches there were to choose from.
    pub branches: usize,
    /// Which branch is taken wherever there is a choice.
    branch: usize,
    /// The shared schemas around it.
    above: Vec<&'a str>,
}

impl<'a> Site<'a> {
    pub fn root(api: &'a Api, name: &str, node: Node<'a>, required: bool, branch: usize) -> Self {
        let site = Self {
            pointer: String::new(),
            name: snake(name),
            parent: String::new(),
            flat: Flat::default(),
            given: node.clone(),
            node,
            required,
            depth: 0,
            branches: 1,
            branch,
            above: Vec::new(),
        };
        site.resolved(api)
    }

    fn resolved(mut self, api: &'a Api) -> Self {
        self.flat = api.flatten(&self.node);
        let mut settled = 0;
        // Taking a branch can bring further alternatives, which flatten lists after the settled ones.
        while let Some(branches) = self.flat.alternatives.get(settled).filter(|_| settled < 8) {
            let usable: Vec<_> = branches
                .iter()
                .filter(|branch| branch.get("type").is_none_or(|name| name != "null"))
                .collect();
            self.branches = self.branches.max(usable.len());
            self.node.0.push(usable[self.branch % usable.len()]);
            self.flat = api.flatten(&self.node);
            settled += 1;
        }
        self
    }

    /// The same place with another branch taken.
    pub fn with_branch(&self, api: &'a Api, branch: usize) -> Self {
        Self {
            node: self.given.clone(),
            branch,
            ..self.clone()
        }
        .resolved(api)
    }

    fn child(&self, key: &str, name: String, node: Node<'a>, required: bool) -> Self {
        Self {
            pointer: child_pointer(&self.pointer, key),
            name,
            parent: self.name.clone(),
            flat: Flat::default(),
            given: node.clone(),
            node,
            required,
            depth: self.depth,
            branches: 1,
            branch: self.branch,
            above: self.above.iter().copied().chain(self.flat.name).collect(),
        }
    }

    pub fn field(&self, api: &'a Api, key: &str) -> Self {
        let node = self
            .flat
            .properties
            .get(key)
            .unwrap_or(&self.flat.additional)
            .clone();
        let mut field = self
            .child(key, snake(key), node, self.flat.required.contains(key))
            .resolved(api);
        let wraps = is_one_of(&field.name, ENVELOPES) || is_one_of(&field.name, INNER_PARTS);
        field.depth += usize::from(!(wraps && self.pointer.is_empty()));
        field
    }

    /// A field that the schema does not name but has to be there.
    pub fn extra_field(&self, api: &'a Api, key: &str) -> Self {
        Self {
            required: true,
            ..self.field(api, key)
        }
    }

    pub fn item(&self, api: &'a Api, index: usize) -> Self {
        let node = self
            .flat
            .prefix_items
            .get(index)
            .map_or_else(|| self.flat.items.clone(), Node::from);
        let item = self.child(&index.to_string(), self.name.clone(), node, self.required);
        Self {
            parent: self.parent.clone(),
            ..item
        }
        .resolved(api)
    }

    /// The name of the field as the description spells it, still escaped for a pointer.
    pub fn key(&self) -> &str {
        self.pointer
            .rsplit('/')
            .find(|token| token.parse::<usize>().is_err())
            .unwrap_or_default()
    }

    pub fn is_root(&self) -> bool {
        self.pointer.is_empty() && self.name.is_empty()
    }

    /// Whether it lies inside a value of its own schema.
    pub fn is_cycle(&self) -> bool {
        self.flat
            .name
            .is_some_and(|name| self.above.contains(&name))
    }
}
