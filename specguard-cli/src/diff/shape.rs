//! The schemas of a snapshot as a graph in which one meaning has one form.

use std::collections::HashMap;

use serde_json::Value;

use super::fingerprint::fingerprints;
use super::snapshot::Snapshot;
use super::variant::Variant;
use crate::spec::{Api, Direction, Node};

/// Alternatives multiply under `allOf`. Past this many, further lists of them are not opened.
const MAX_VARIANTS: usize = 2048;

/// A shape's place in its [`Graph`].
pub(super) type ShapeId = usize;

/// The values that one place admits.
#[derive(Default)]
pub(super) struct Shape<'a> {
    pub nullable: bool,
    /// What a request means by leaving the value out.
    pub default: Option<&'a Value>,
    /// One for each type of each alternative.
    pub variants: Vec<Variant<'a>>,
}

pub(super) struct Graph<'a> {
    api: &'a Api,
    pub shapes: Vec<Shape<'a>>,
    /// What each shape is made from.
    sources: Vec<(Node<'a>, Direction)>,
    ids: HashMap<(Vec<*const Value>, Direction), ShapeId>,
    fingerprints: Vec<u64>,
}

impl<'a> Graph<'a> {
    /// The shapes that the `wanted` operations lead to.
    pub fn of(snapshot: &'a Snapshot, wanted: &dyn Fn(&str) -> bool) -> Self {
        let mut graph = Self {
            api: &snapshot.shared,
            shapes: Vec::new(),
            sources: Vec::new(),
            ids: HashMap::new(),
            fingerprints: Vec::new(),
        };
        for (schema, direction) in snapshot
            .operations
            .iter()
            .filter(|(key, _)| wanted(key))
            .flat_map(|(_, terms)| terms.schemas())
        {
            graph.add(&schema.into(), direction);
        }
        while let Some((node, direction)) = graph.sources.get(graph.shapes.len()).cloned() {
            let shape = graph.shape(node, direction);
            graph.shapes.push(shape);
        }
        graph.fingerprints = fingerprints(&graph.shapes);
        graph
    }

    /// The shape of one of the snapshot's [own schemas](super::snapshot::Terms::schemas).
    pub fn root(&self, schema: &'a Value, direction: Direction) -> ShapeId {
        self.ids[&(vec![std::ptr::from_ref(self.resolved(schema))], direction)]
    }

    /// Equal for shapes that mean the same, in any graph.
    pub fn fingerprint(&self, shape: ShapeId) -> u64 {
        self.fingerprints[shape]
    }

    pub fn variant_fingerprint(&self, variant: &Variant) -> u64 {
        variant.fingerprint(&self.fingerprints)
    }

    /// Whether a property with these schemas never travels in `direction`.
    pub fn omits(&self, property: &Node<'a>, direction: Direction) -> bool {
        direction.omits(&self.api.flatten(property))
    }

    /// Gives `node` its id. The shape is worked out later, so cycles need no recursion.
    pub fn add(&mut self, node: &Node<'a>, direction: Direction) -> ShapeId {
        let schemas: Vec<_> = node.0.iter().map(|schema| self.resolved(schema)).collect();
        let mut addresses: Vec<_> = schemas
            .iter()
            .map(|&schema| std::ptr::from_ref(schema))
            .collect();
        addresses.sort();
        addresses.dedup();
        *self.ids.entry((addresses, direction)).or_insert_with(|| {
            self.sources.push((Node(schemas), direction));
            self.sources.len() - 1
        })
    }

    /// The target of a bare reference, so that all uses of a shared schema are one shape.
    fn resolved(&self, schema: &'a Value) -> &'a Value {
        let bare = schema.as_object().filter(|keywords| keywords.len() == 1);
        bare.and_then(|_| self.api.referred(schema))
            .unwrap_or(schema)
    }

    fn shape(&mut self, node: Node<'a>, direction: Direction) -> Shape<'a> {
        let mut shape = Shape::default();
        // Each entry is one choice among the alternatives, with the lists that it has chosen from.
        let mut pending = vec![(node, Vec::<&[Value]>::new())];
        while let Some((node, chosen)) = pending.pop() {
            let mut flat = self.api.flatten(&node);
            if chosen.is_empty() {
                shape.default = flat
                    .default
                    .filter(|value| direction == Direction::Request && !value.is_null());
            }
            let is_open = |list: &&[Value]| !chosen.iter().any(|done| std::ptr::eq(*done, *list));
            let has_room = pending.len() + shape.variants.len() < MAX_VARIANTS;
            if let Some(branches) = flat
                .alternatives
                .iter()
                .copied()
                .find(is_open)
                .filter(|_| has_room)
            {
                pending.extend(branches.iter().map(|branch| {
                    // The branch comes first, so that the variant is known by its name.
                    (
                        Node([&[branch], &node.0[..]].concat()),
                        [&chosen[..], &[branches]].concat(),
                    )
                }));
                continue;
            }
            shape.nullable |= flat.nullable
                || flat.types.is_none()
                    && flat.choices.iter().flatten().any(|choice| choice.is_null());
            flat.name = flat.name.filter(|_| !chosen.is_empty());
            for kind in Variant::kinds(&flat) {
                let variant = Variant::new(kind, &flat, direction, self);
                if !shape
                    .variants
                    .iter_mut()
                    .any(|known| known.absorb(&variant))
                {
                    shape.variants.push(variant);
                }
            }
        }
        shape
    }
}
