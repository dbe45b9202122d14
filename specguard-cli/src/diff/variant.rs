//! One type of one alternative of a schema, with only the rules that apply to that type.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;

use super::fingerprint::{digest, mix};
use super::shape::{Graph, ShapeId};
use crate::spec::{Bound, Direction, Flat, JsonType, Node};

pub(super) struct Variant<'a> {
    /// `None` admits every type.
    pub kind: Option<JsonType>,
    /// The shared schema that it comes from, for messages alone.
    pub name: Option<&'a str>,
    /// The values of its enum, as JSON.
    pub choices: Option<BTreeSet<String>>,
    /// By keyword.
    pub limits: BTreeMap<&'a str, Limit>,
    pub fields: BTreeMap<&'a str, Field>,
    /// Items and the values of a map, by their step in a path: `[]`, `[0]` or `*`.
    pub parts: BTreeMap<String, ShapeId>,
    /// The schemas of keywords such as `not`, which are compared as a whole.
    pub conditions: BTreeMap<String, ShapeId>,
    /// A hash of all of that but the children's shapes.
    label: u64,
}

#[derive(Clone, Copy)]
pub(super) struct Field {
    pub required: bool,
    pub shape: ShapeId,
}

#[derive(PartialEq)]
pub(super) struct Limit {
    pub text: String,
    /// Higher admits less. `None` where two limits of this kind have no order.
    pub strictness: Option<(f64, bool)>,
}

impl<'a> Variant<'a> {
    /// The types of `flat`, stated or implied.
    pub fn kinds(flat: &Flat) -> BTreeSet<Option<JsonType>> {
        match (&flat.types, &flat.choices) {
            (Some(types), _) => types.iter().copied().map(Some).collect(),
            (None, Some(choices)) => choices
                .iter()
                .filter_map(|choice| JsonType::of(choice))
                .map(Some)
                .collect(),
            (None, None) => [flat.main_type()].into(),
        }
    }

    pub fn new(
        kind: Option<JsonType>,
        flat: &Flat<'a>,
        direction: Direction,
        graph: &mut Graph<'a>,
    ) -> Self {
        let fits = |choice: &&&Value| match JsonType::of(choice) {
            Some(JsonType::Integer) if kind == Some(JsonType::Number) => true,
            own => own == kind,
        };
        let mut variant = Self {
            kind,
            name: flat.name,
            choices: flat.choices.as_ref().map(|all| {
                all.iter()
                    .filter(fits)
                    .map(|choice| choice.to_string())
                    .collect()
            }),
            limits: limits(kind, flat),
            fields: BTreeMap::new(),
            parts: BTreeMap::new(),
            conditions: BTreeMap::new(),
            label: 0,
        };
        match kind {
            Some(JsonType::Object) => variant.add_fields(flat, direction, graph),
            Some(JsonType::Array) => {
                variant
                    .parts
                    .insert("[]".into(), graph.add(&flat.items, direction));
                for (index, item) in flat.prefix_items.iter().enumerate() {
                    variant
                        .parts
                        .insert(format!("[{index}]"), graph.add(&item.into(), direction));
                }
            }
            _ => {}
        }
        for &(keyword, value) in &flat.others {
            variant.add_rare_rule(keyword, value, direction, graph);
        }
        variant.relabel();
        variant
    }

    fn add_fields(&mut self, flat: &Flat<'a>, direction: Direction, graph: &mut Graph<'a>) {
        let undescribed = Node::default();
        let names: BTreeSet<_> = flat.properties.keys().chain(&flat.required).collect();
        for &name in names {
            let node = flat.properties.get(name).unwrap_or(&undescribed);
            if !graph.omits(node, direction) {
                let (required, shape) = (flat.required.contains(name), graph.add(node, direction));
                self.fields.insert(name, Field { required, shape });
            }
        }
        if !flat.closed {
            self.parts
                .insert("*".into(), graph.add(&flat.additional, direction));
        }
    }

    fn add_rare_rule(
        &mut self,
        keyword: &'a str,
        value: &'a Value,
        direction: Direction,
        graph: &mut Graph<'a>,
    ) {
        let held: Vec<(String, &Value)> = match (keyword, value) {
            ("patternProperties" | "dependentSchemas", Value::Object(named)) => named
                .iter()
                .map(|(name, schema)| (format!("{keyword} {name}"), schema))
                .collect(),
            ("maxProperties" | "maxContains", _) => {
                return self
                    .limits
                    .extend(value.as_u64().map(|most| (keyword, Limit::most(most))));
            }
            ("minContains", _) => {
                return self
                    .limits
                    .extend(value.as_u64().map(|least| (keyword, Limit::least(least))));
            }
            ("dependentRequired", _) => {
                return self.limits.extend([(keyword, Limit::exactly(value))]);
            }
            _ => vec![(keyword.to_owned(), value)],
        };
        for (name, schema) in held {
            self.conditions
                .insert(name, graph.add(&schema.into(), direction));
        }
    }

    /// Takes in the values of `other` if both are plain enums: a `oneOf` of constants is an enum.
    pub fn absorb(&mut self, other: &Self) -> bool {
        let is_alike = self.kind == other.kind
            && self.limits == other.limits
            && self.children().chain(other.children()).next().is_none();
        let (true, Some(choices), Some(more)) = (is_alike, &mut self.choices, &other.choices)
        else {
            return false;
        };
        choices.extend(more.iter().cloned());
        self.name = None;
        self.relabel();
        true
    }

    fn relabel(&mut self) {
        let limits = self
            .limits
            .iter()
            .map(|(keyword, limit)| (keyword, &limit.text));
        let fields = self
            .fields
            .iter()
            .map(|(name, field)| (name, field.required));
        let label = (
            self.kind.map(JsonType::as_str),
            &self.choices,
            Vec::from_iter(limits),
            Vec::from_iter(fields),
            Vec::from_iter(self.parts.keys().chain(self.conditions.keys())),
        );
        self.label = digest(&serde_json::to_string(&label).expect("lists are JSON"));
    }

    pub fn children(&self) -> impl Iterator<Item = ShapeId> {
        let fields = self.fields.values().map(|field| field.shape);
        fields.chain(self.parts.values().chain(self.conditions.values()).copied())
    }

    /// Its hash, given that of each shape.
    pub fn fingerprint(&self, shapes: &[u64]) -> u64 {
        self.children()
            .map(|child| shapes[child])
            .fold(self.label, mix)
    }

    /// What messages call it.
    pub fn title(&self) -> &str {
        let structured = self.name.filter(|_| self.kind == Some(JsonType::Object));
        structured.unwrap_or(self.kind.map_or("any type", JsonType::as_str))
    }
}

impl Limit {
    fn least(count: u64) -> Self {
        Self {
            text: count.to_string(),
            strictness: Some((count as f64, false)),
        }
    }

    fn most(count: u64) -> Self {
        Self {
            text: count.to_string(),
            strictness: Some((-(count as f64), false)),
        }
    }

    fn exactly(text: impl ToString) -> Self {
        Self {
            text: text.to_string(),
            strictness: None,
        }
    }

    /// `inward` is the sign of a step from the bound into the range.
    fn bound(bound: Bound, inward: f64, is_integer: bool) -> Self {
        let (text, limit, exclusive) = match bound.as_f64() {
            whole if bound.exclusive && is_integer && whole.fract() == 0.0 => {
                ((whole + inward).to_string(), whole + inward, false)
            }
            limit if bound.exclusive => (format!("{} (exclusive)", bound.limit), limit, true),
            limit => (bound.limit.to_string(), limit, false),
        };
        Self {
            text,
            strictness: Some((limit * inward, exclusive)),
        }
    }
}

fn limits(kind: Option<JsonType>, flat: &Flat) -> BTreeMap<&'static str, Limit> {
    let least = |count: Option<u64>| count.filter(|count| *count > 0).map(Limit::least);
    let is_integer = kind == Some(JsonType::Integer);
    let patterns = Vec::from_iter(BTreeSet::from_iter(flat.patterns.iter().copied()));
    let limits = match kind {
        Some(JsonType::String) => vec![
            ("minLength", least(flat.min_length)),
            ("maxLength", flat.max_length.map(Limit::most)),
            (
                "pattern",
                (!patterns.is_empty()).then(|| Limit::exactly(patterns.join(" and "))),
            ),
            // `password` only tells a form to hide the text.
            (
                "format",
                flat.format
                    .filter(|name| *name != "password")
                    .map(Limit::exactly),
            ),
        ],
        Some(JsonType::Integer | JsonType::Number) => vec![
            (
                "minimum",
                flat.minimum
                    .map(|bound| Limit::bound(bound, 1.0, is_integer)),
            ),
            (
                "maximum",
                flat.maximum
                    .map(|bound| Limit::bound(bound, -1.0, is_integer)),
            ),
            ("multipleOf", flat.multiple_of.map(Limit::exactly)),
            // The wide formats are what a number without one means.
            (
                "format",
                flat.format
                    .filter(|name| matches!(*name, "int32" | "float"))
                    .map(Limit::exactly),
            ),
        ],
        Some(JsonType::Array) => vec![
            ("minItems", least(flat.min_items)),
            ("maxItems", flat.max_items.map(Limit::most)),
            (
                "uniqueItems",
                flat.unique_items.then(|| Limit::exactly(true)),
            ),
        ],
        Some(JsonType::Object) => vec![
            ("minProperties", least(flat.min_properties)),
            (
                "additionalProperties",
                flat.closed.then(|| Limit::exactly(false)),
            ),
        ],
        Some(JsonType::Boolean) | None => Vec::new(),
    };
    limits
        .into_iter()
        .filter_map(|(keyword, limit)| Some((keyword, limit?)))
        .collect()
}
