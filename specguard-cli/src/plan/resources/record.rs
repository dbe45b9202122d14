//! Where in a body the record is, and which fields it has.

use crate::plan::values::child_pointer;
use crate::plan::words::{is_id, is_one_of, noun, snake};
use crate::spec::{Api, Flat, JsonType, Node, Operation};

/// Fields that wrap a record or a list.
pub const ENVELOPES: &str = "data result results item items record records payload value values \
    response entity resource object entries elements content list embedded";

/// Objects inside a record whose fields are the record's own.
pub const INNER_PARTS: &str = "metadata meta attributes";

/// A scalar field of a record.
#[derive(Clone, Debug)]
pub struct Field<'a> {
    /// From the root of the body.
    pub pointer: String,
    /// In snake_case.
    pub name: String,
    /// The name of the nested object that holds it, unless it is the record's own.
    pub within: Option<String>,
    pub json_type: Option<JsonType>,
    pub format: Option<&'a str>,
    pub pattern: Option<&'a str>,
    pub required: bool,
}

/// One record in a request or response body.
#[derive(Clone, Debug, Default)]
pub struct Record<'a> {
    /// Where it is in the body, which for a list is where its first item is.
    pub pointer: String,
    /// Where the list is, if it is an item of one.
    pub list: Option<String>,
    /// The name of its shared schema.
    pub schema: Option<&'a str>,
    pub node: Node<'a>,
    pub fields: Vec<Field<'a>>,
}

impl<'a> Record<'a> {
    /// What the operation's first documented success returns. `kind` is the noun of its path.
    pub fn returned(api: &'a Api, operation: &'a Operation, kind: &str) -> Option<Self> {
        let successes = operation
            .responses
            .iter()
            .filter(|(status, _)| status.starts_with('2'));
        let schema = successes
            .map(|(_, response)| response)
            .find_map(|found| found.json_schema())?;
        Some(Self::inside(api, schema.into(), kind))
    }

    /// What the operation's body holds.
    pub fn sent(api: &'a Api, operation: &'a Operation, kind: &str) -> Option<Self> {
        let node = Node::from(&operation.body.as_ref()?.schema);
        Some(Self::inside(api, node, kind))
    }

    fn inside(api: &'a Api, node: Node<'a>, kind: &str) -> Self {
        let mut record = Self {
            node,
            ..Self::default()
        };
        let mut flat = first_variant(api, &record.node);
        // A list in an envelope in an envelope is as deep as real APIs go.
        for _ in 0..3 {
            if flat.main_type() == Some(JsonType::Array) && record.list.is_none() {
                record.list = Some(record.pointer.clone());
                record.pointer.push_str("/0");
                record.node = flat.items;
            } else if let Some(name) = envelope(api, &flat, kind, record.list.is_some()) {
                record.pointer = child_pointer(&record.pointer, name);
                record.node = flat.properties[name].clone();
            } else {
                break;
            }
            flat = first_variant(api, &record.node);
        }
        record.schema = flat.name;
        record.collect(api, &flat, &record.pointer.clone(), None, true);
        record
    }

    fn collect(
        &mut self,
        api: &'a Api,
        flat: &Flat<'a>,
        at: &str,
        within: Option<&str>,
        descend: bool,
    ) {
        for (key, node) in &flat.properties {
            let (child, name, pointer) = (api.flatten(node), snake(key), child_pointer(at, key));
            match child.main_type() {
                Some(JsonType::Object) if descend => {
                    let within = Some(name.as_str()).filter(|name| !is_one_of(name, INNER_PARTS));
                    self.collect(api, &child, &pointer, within, false);
                }
                Some(JsonType::Object | JsonType::Array | JsonType::Boolean) => {}
                json_type => self.fields.push(Field {
                    pointer,
                    name,
                    within: within.map(str::to_owned),
                    json_type,
                    format: child.format,
                    pattern: child.patterns.first().copied(),
                    required: flat.required.contains(key),
                }),
            }
        }
    }

    /// The record's own fields, without those of the objects inside it.
    pub fn own_fields(&self) -> impl Iterator<Item = &Field<'a>> {
        self.fields.iter().filter(|field| field.within.is_none())
    }

    /// `pointer` from the record on.
    pub fn relative<'p>(&self, pointer: &'p str) -> &'p str {
        pointer.strip_prefix(&self.pointer).unwrap_or(pointer)
    }
}

/// The schema with the first branch of each `oneOf` taken, under the schema's own name.
fn first_variant<'a>(api: &'a Api, node: &Node<'a>) -> Flat<'a> {
    let flat = api.flatten(node);
    if flat.alternatives.is_empty() {
        return flat;
    }
    let branches = flat
        .alternatives
        .iter()
        .filter_map(|branches| branches.first());
    api.flatten(&Node(node.0.iter().copied().chain(branches).collect()))
}

/// The property that holds what the object is really about, if the object is only a wrapper.
fn envelope<'a>(api: &'a Api, flat: &Flat<'a>, kind: &str, in_list: bool) -> Option<&'a str> {
    let mut containers = Vec::new();
    let mut has_key = false;
    for (key, node) in &flat.properties {
        let (name, child) = (snake(key), first_variant(api, node));
        match child.main_type() {
            Some(JsonType::Object) => containers.push((*key, name, false)),
            Some(JsonType::Array) if !in_list => {
                let of_records =
                    first_variant(api, &child.items).main_type() == Some(JsonType::Object);
                containers
                    .extend((of_records || noun(&name) == kind).then_some((*key, name, true)));
            }
            _ if in_list => has_key |= !is_one_of(&name, "type kind cursor score"),
            _ => {
                has_key |= is_one_of(&name, "id uuid name key slug title sha")
                    || (is_id(&name) && noun(&name).starts_with(kind))
            }
        }
    }
    if has_key {
        return None;
    }
    let named = containers.iter().find(|(_, name, _)| noun(name) == kind);
    let generic = || {
        containers
            .iter()
            .find(|(_, name, _)| is_one_of(name, ENVELOPES))
    };
    let is_paging = |key: &&str| {
        let name = snake(key);
        ["count", "total", "page", "next", "cursor", "more", "limit"]
            .iter()
            .any(|word| name.contains(word))
    };
    let only = || match &containers[..] {
        [only]
            if flat.properties.len() == 1 || (only.2 && flat.properties.keys().any(is_paging)) =>
        {
            Some(only)
        }
        _ => None,
    };
    named.or_else(generic).or_else(only).map(|(key, ..)| *key)
}
