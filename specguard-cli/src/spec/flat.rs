//! One level of a schema, with its references followed and its `allOf` merged.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Map, Number, Value};

use super::api::{Api, REF_PREFIX};

/// A JSON type other than null.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum JsonType {
    /// `{}`
    Object,
    /// `[]`
    Array,
    /// `""`
    String,
    /// A number with no fraction.
    Integer,
    /// Any number.
    Number,
    /// `true` or `false`
    Boolean,
}

impl JsonType {
    const ALL: [Self; 6] = [
        Self::Object,
        Self::Array,
        Self::String,
        Self::Integer,
        Self::Number,
        Self::Boolean,
    ];

    /// The type as JSON Schema spells it.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Object => "object",
            Self::Array => "array",
            Self::String => "string",
            Self::Integer => "integer",
            Self::Number => "number",
            Self::Boolean => "boolean",
        }
    }

    /// The type of `value`, unless it is null.
    pub fn of(value: &Value) -> Option<Self> {
        Some(match value {
            Value::Null => return None,
            Value::Bool(_) => Self::Boolean,
            Value::Number(number) if number.is_f64() => Self::Number,
            Value::Number(_) => Self::Integer,
            Value::String(_) => Self::String,
            Value::Array(_) => Self::Array,
            Value::Object(_) => Self::Object,
        })
    }
}

/// A lower or upper bound on a number.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Bound<'a> {
    /// The limit.
    pub limit: &'a Number,
    /// Whether the limit itself is outside.
    pub exclusive: bool,
}

impl Bound<'_> {
    /// The limit as a float.
    pub fn as_f64(&self) -> f64 {
        self.limit.as_f64().unwrap_or_default()
    }
}

/// Schemas that all apply to one value.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Node<'a>(pub Vec<&'a Value>);

impl<'a> From<&'a Value> for Node<'a> {
    fn from(schema: &'a Value) -> Self {
        Self(vec![schema])
    }
}

/// What a [`Node`] says of one value. Its children are nodes again, so cycles cost nothing.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Flat<'a> {
    /// The first shared schema on the way here.
    pub name: Option<&'a str>,
    /// The types allowed beside null, or `None` when no type is stated.
    pub types: Option<Vec<JsonType>>,
    /// Whether a stated type allows null.
    pub nullable: bool,
    /// The values allowed by `enum` and `const`.
    pub choices: Option<Vec<&'a Value>>,
    /// `format`
    pub format: Option<&'a str>,
    /// Each `pattern`.
    pub patterns: Vec<&'a str>,
    /// The tightest lower bound.
    pub minimum: Option<Bound<'a>>,
    /// The tightest upper bound.
    pub maximum: Option<Bound<'a>>,
    /// `multipleOf`
    pub multiple_of: Option<&'a Number>,
    /// `minLength`
    pub min_length: Option<u64>,
    /// `maxLength`
    pub max_length: Option<u64>,
    /// `minItems`
    pub min_items: Option<u64>,
    /// `maxItems`
    pub max_items: Option<u64>,
    /// `minProperties`
    pub min_properties: Option<u64>,
    /// `uniqueItems`
    pub unique_items: bool,
    /// `prefixItems`
    pub prefix_items: &'a [Value],
    /// `items`
    pub items: Node<'a>,
    /// `properties`
    pub properties: BTreeMap<&'a str, Node<'a>>,
    /// `required`
    pub required: BTreeSet<&'a str>,
    /// `additionalProperties`, where that is a schema.
    pub additional: Node<'a>,
    /// Whether properties that are not named are forbidden.
    pub closed: bool,
    /// Each `oneOf` and `anyOf`. One that only adds null to a schema is merged instead.
    pub alternatives: Vec<&'a [Value]>,
    /// `readOnly`
    pub read_only: bool,
    /// `writeOnly`
    pub write_only: bool,
    /// `deprecated`
    pub deprecated: bool,
    /// `description`
    pub description: Option<&'a str>,
    /// `examples`, which need not fit the schema.
    pub examples: Vec<&'a Value>,
    /// `default`, which need not fit the schema.
    pub default: Option<&'a Value>,
    /// The rarer rules, such as `not` and `patternProperties`, each with its keyword.
    pub others: Vec<(&'a str, &'a Value)>,
}

impl Api {
    /// Follows the references of `node` and merges what it finds.
    pub fn flatten<'a>(&'a self, node: &Node<'a>) -> Flat<'a> {
        let mut merge = Merge {
            api: self,
            flat: Flat::default(),
            seen: Vec::new(),
            null: None,
        };
        for schema in &node.0 {
            merge.add(schema, false);
        }
        merge.flat.nullable = merge.null == Some(true);
        merge.flat
    }
}

impl Flat<'_> {
    /// Whether the value is known to be no array and no object.
    pub fn is_scalar(&self) -> bool {
        !matches!(
            self.main_type(),
            None | Some(JsonType::Object | JsonType::Array)
        )
    }

    /// The first stated type, else the one that the other keywords imply.
    pub fn main_type(&self) -> Option<JsonType> {
        if let Some(types) = &self.types {
            return types.first().copied();
        }
        if let Some(choices) = &self.choices {
            return choices.iter().find_map(|choice| JsonType::of(choice));
        }
        let object = !self.properties.is_empty() || !self.additional.0.is_empty();
        let string = !self.patterns.is_empty() || self.min_length.or(self.max_length).is_some();
        [
            (object || !self.required.is_empty(), JsonType::Object),
            (!self.items.0.is_empty(), JsonType::Array),
            (string, JsonType::String),
            (self.minimum.or(self.maximum).is_some(), JsonType::Number),
        ]
        .into_iter()
        .find_map(|(implied, json_type)| implied.then_some(json_type))
    }
}

struct Merge<'a> {
    api: &'a Api,
    flat: Flat<'a>,
    seen: Vec<&'a str>,
    /// Whether every stated type so far allows null.
    null: Option<bool>,
}

impl<'a> Merge<'a> {
    /// `or_null` says that an enclosing `anyOf` allows null, whatever this schema's type is.
    fn add(&mut self, schema: &'a Value, or_null: bool) {
        let Some(keywords) = schema.as_object() else {
            if schema == &Value::Bool(false) {
                self.flat.types = Some(Vec::new());
            }
            return;
        };
        for (keyword, value) in keywords {
            self.add_keyword(keyword, value, or_null);
        }
        // The schema's own annotations come first, so that they win over those that it refers to.
        self.add_applicators(keywords, or_null);
    }

    fn add_applicators(&mut self, keywords: &'a Map<String, Value>, or_null: bool) {
        let reference = keywords.get("$ref").and_then(Value::as_str);
        if let Some(name) = reference.and_then(|target| target.strip_prefix(REF_PREFIX))
            && !self.seen.contains(&name)
            && let Some(shared) = self.api.schemas.get(name)
        {
            self.seen.push(name);
            self.flat.name.get_or_insert(name);
            self.add(shared, or_null);
        }
        for member in members(keywords.get("allOf")) {
            self.add(member, or_null);
        }
        for branches in [
            members(keywords.get("oneOf")),
            members(keywords.get("anyOf")),
        ] {
            let is_null = |branch: &Value| branch.get("type").is_some_and(|name| name == "null");
            let has_null = branches.iter().any(is_null);
            if has_null {
                self.null.get_or_insert(true);
            }
            let mut others = branches.iter().filter(|branch| !is_null(branch));
            match (others.next(), others.next()) {
                (Some(only), None) => self.add(only, or_null || has_null),
                (Some(_), Some(_)) => self.flat.alternatives.push(branches),
                (None, _) => {}
            }
        }
    }

    fn add_keyword(&mut self, keyword: &'a str, value: &'a Value, or_null: bool) {
        let flat = &mut self.flat;
        let yes = value == &Value::Bool(true);
        let at_most = |old: Option<u64>| old.into_iter().chain(value.as_u64()).min();
        match keyword {
            "type" => self.add_types(value, or_null),
            "enum" => self.add_choices(members(Some(value))),
            "const" => self.add_choices(std::slice::from_ref(value)),
            "format" => flat.format = flat.format.or(value.as_str()),
            "pattern" => flat.patterns.extend(value.as_str()),
            "minimum" | "exclusiveMinimum" => tighten(&mut flat.minimum, keyword, value, 1.0),
            "maximum" | "exclusiveMaximum" => tighten(&mut flat.maximum, keyword, value, -1.0),
            "multipleOf" => flat.multiple_of = flat.multiple_of.or(value.as_number()),
            "minLength" => flat.min_length = flat.min_length.max(value.as_u64()),
            "minItems" => flat.min_items = flat.min_items.max(value.as_u64()),
            "minProperties" => flat.min_properties = flat.min_properties.max(value.as_u64()),
            "maxLength" => flat.max_length = at_most(flat.max_length),
            "maxItems" => flat.max_items = at_most(flat.max_items),
            "uniqueItems" => flat.unique_items |= yes,
            "prefixItems" => flat.prefix_items = members(Some(value)),
            "items" => flat.items.0.push(value),
            "properties" => {
                for (name, schema) in value.as_object().into_iter().flatten() {
                    flat.properties.entry(name).or_default().0.push(schema);
                }
            }
            "required" => flat
                .required
                .extend(members(Some(value)).iter().filter_map(Value::as_str)),
            "additionalProperties" | "unevaluatedProperties" => match value {
                Value::Bool(open) => flat.closed |= !open,
                schema => flat.additional.0.push(schema),
            },
            "readOnly" => flat.read_only |= yes,
            "writeOnly" => flat.write_only |= yes,
            "deprecated" => flat.deprecated |= yes,
            "description" => flat.description = flat.description.or(value.as_str()),
            "examples" => flat.examples.extend(members(Some(value))),
            "default" => flat.default = flat.default.or(Some(value)),
            "$ref" | "allOf" | "anyOf" | "oneOf" | "title" | "discriminator" => {}
            _ => flat.others.push((keyword, value)),
        }
    }

    fn add_types(&mut self, value: &Value, or_null: bool) {
        let names = value
            .as_array()
            .map_or(std::slice::from_ref(value), Vec::as_slice);
        let stated = names.iter().filter_map(|name| {
            JsonType::ALL
                .into_iter()
                .find(|known| name == known.as_str())
        });
        self.flat.types = Some(match &self.flat.types {
            None => stated.collect(),
            Some(earlier) => stated
                .filter_map(|new| earlier.iter().find_map(|&old| common_type(old, new)))
                .collect(),
        });
        let allows_null = or_null || names.iter().any(|name| name == "null");
        self.null = Some(self.null.unwrap_or(true) && allows_null);
    }

    fn add_choices(&mut self, allowed: &'a [Value]) {
        match &mut self.flat.choices {
            Some(choices) => choices.retain(|choice| allowed.contains(choice)),
            none => *none = Some(allowed.iter().collect()),
        }
    }
}

fn members(list: Option<&Value>) -> &[Value] {
    list.and_then(Value::as_array).map_or(&[], Vec::as_slice)
}

fn common_type(one: JsonType, other: JsonType) -> Option<JsonType> {
    match (one.min(other), one.max(other)) {
        (JsonType::Integer, JsonType::Number) => Some(JsonType::Integer),
        _ => (one == other).then_some(one),
    }
}

/// Keeps the tighter bound. `inward` is the sign of a step from the bound into the range.
fn tighten<'a>(bound: &mut Option<Bound<'a>>, keyword: &str, value: &'a Value, inward: f64) {
    let Some(limit) = value.as_number() else {
        return;
    };
    let new = Bound {
        limit,
        exclusive: keyword.starts_with("exclusive"),
    };
    let tightness = |bound: Bound| (bound.as_f64() * inward, bound.exclusive);
    if bound.is_none_or(|old| tightness(new) > tightness(old)) {
        *bound = Some(new);
    }
}
