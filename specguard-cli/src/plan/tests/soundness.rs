//! For random schemas, plays each planned test against a validator that stands in for the server.

use std::collections::BTreeSet;

use fastrand::Rng;
use specguard_runtime::template::draw;

use super::*;
use crate::plan::{Action, Argument, Script, Start, Statuses};

const PATTERNS: [&str; 5] = [
    r"^[A-Z]{3}-\d{4}$",
    r"^[a-z][a-z0-9_]*$",
    r"^(v|rev)\d+(\.\d+)?$",
    r"\w+@\w+",
    r"^(?!tmp)[a-f]{2,9}$",
];
const FORMATS: [&str; 6] = ["date", "date-time", "uuid", "email", "ipv4", "uri"];

/// What a test's name says is wrong, and the keywords that stand for that.
const REASONS: [(&str, &[&str]); 14] = [
    ("missing", &["required"]),
    ("wrong_type", &["type"]),
    ("unlisted", &["enum"]),
    ("too_low", &["minimum", "exclusiveMinimum"]),
    ("too_high", &["maximum", "exclusiveMaximum"]),
    ("too_short", &["minLength"]),
    ("too_long", &["maxLength"]),
    ("too_few", &["minItems"]),
    ("too_many", &["maxItems"]),
    ("off_pattern", &["pattern"]),
    ("wrong_format", &["format"]),
    ("between_multiples", &["multipleOf"]),
    ("duplicate", &["uniqueItems"]),
    ("unknown_field", &["additionalProperties"]),
];

fn scalar(rng: &mut Rng) -> Value {
    let (low, width) = (rng.i64(-50..50), rng.i64(10..90));
    let (mut schema, extras) = match rng.u8(..8) {
        0 => (json!({ "type": "boolean" }), json!({})),
        1 => (
            json!({ "type": "string", "enum": ["red", "dark blue", "3"] }),
            json!({}),
        ),
        2 => (
            json!({ "type": "string", "format": rng.choice(FORMATS) }),
            json!({ "examples": ["wrong"] }),
        ),
        3 => (
            json!({ "type": "string", "pattern": rng.choice(PATTERNS) }),
            json!({ "maxLength": width }),
        ),
        4 => (
            json!({ "type": "string" }),
            json!({ "minLength": rng.u8(..9), "maxLength": width, "default": "" }),
        ),
        5 => (
            json!({ "type": "integer" }),
            json!({ "minimum": low, "exclusiveMaximum": low + width, "multipleOf": rng.u8(2..6) }),
        ),
        6 => (
            json!({ "type": "number" }),
            json!({ "exclusiveMinimum": low as f64 / 4.0, "maximum": 20.5 + width as f64 }),
        ),
        _ => (
            json!({ "type": "number" }),
            json!({ "minimum": low, "maximum": low + width, "multipleOf": 0.25 }),
        ),
    };
    for (keyword, value) in extras
        .as_object()
        .unwrap()
        .iter()
        .filter(|_| rng.u8(..3) > 0)
    {
        schema[keyword] = value.clone();
    }
    schema
}

fn object(rng: &mut Rng, depth: usize) -> Value {
    let field = |rng: &mut Rng| match rng.u8(..8) {
        0 if depth > 0 => object(rng, depth - 1),
        1 | 2 if depth > 0 => {
            let items = if rng.bool() {
                scalar(rng)
            } else {
                object(rng, depth - 1)
            };
            json!({ "type": "array", "items": items, "minItems": rng.u8(..3), "maxItems": rng.u8(3..6), "uniqueItems": rng.u8(..3) == 0 })
        }
        3 if depth > 0 => json!({ "type": ["integer", "null"], "maximum": 9 }),
        _ => scalar(rng),
    };
    let properties: Map<String, Value> = ["a", "b", "c"]
        .iter()
        .map(|name| ((*name).to_owned(), field(rng)))
        .collect();
    let required: Vec<&String> = properties.keys().filter(|_| rng.bool()).collect();
    json!({ "type": "object", "required": required, "properties": properties, "additionalProperties": rng.bool() })
}

/// A request as the runtime would put it together. Query parameters are the fields of `value`.
struct Player<'e> {
    endpoint: &'e Endpoint,
    rng: Rng,
    value: Value,
    sets: Vec<(String, &'e Argument)>,
    expected: Option<&'e Statuses>,
}

impl<'e> Player<'e> {
    fn play(&mut self, script: &'e Script) {
        let step = &script.steps[0];
        match step.start {
            Start::Valid => self.play(self.endpoint.valid.as_ref().unwrap()),
            Start::Full => self.play(self.endpoint.full.as_ref().unwrap()),
            _ => {}
        }
        for action in &step.actions {
            match action {
                Action::Json(body) => self.value = body.clone(),
                Action::Set(pointer, argument) => self.set(pointer.clone(), argument),
                Action::Parameter(_, name, argument) => self.set(format!("/{name}"), argument),
                Action::Remove(pointer) => self.remove(pointer),
                Action::Without(_, name) => self.remove(&format!("/{name}")),
                Action::Repeat(pointer, count) => self.repeat(pointer, *count as usize),
                Action::Expect(statuses) => self.expected = Some(statuses),
                _ => {}
            }
        }
    }

    fn set(&mut self, pointer: String, argument: &'e Argument) {
        let value = match argument {
            Argument::Literal(value) => value.clone(),
            Argument::Drawn {
                template,
                number: true,
                ..
            } => draw(template, &mut self.rng).parse().unwrap(),
            Argument::Drawn { template, .. } => draw(template, &mut self.rng).into(),
            other => panic!("{other:?}"),
        };
        match pointer
            .rsplit_once('/')
            .map(|(parent, key)| (self.value.pointer_mut(parent).unwrap(), key))
        {
            Some((Value::Array(items), index)) => items[index.parse::<usize>().unwrap()] = value,
            Some((parent, key)) => parent[key] = value,
            None => self.value = value,
        }
        self.sets
            .retain(|(earlier, _)| !earlier.starts_with(&pointer));
        self.sets.push((pointer, argument));
    }

    fn remove(&mut self, pointer: &str) {
        let (parent, key) = pointer.rsplit_once('/').unwrap();
        self.value
            .pointer_mut(parent)
            .unwrap()
            .as_object_mut()
            .unwrap()
            .remove(key);
    }

    fn repeat(&mut self, pointer: &str, count: usize) {
        let list = self.value.pointer_mut(pointer).unwrap();
        *list = vec![list[0].clone(); count].into();
        let first = format!("{pointer}/0");
        let inside: Vec<_> = self
            .sets
            .iter()
            .filter_map(|(at, argument)| Some((at.strip_prefix(&first)?.to_owned(), *argument)))
            .collect();
        for (index, (rest, argument)) in
            (1..count).flat_map(|index| inside.iter().map(move |set| (index, set)))
        {
            self.set(format!("{pointer}/{index}{rest}"), argument);
        }
    }
}

/// The query after a trip through a URL: text, read as the type that the schema wants.
fn as_parsed(query: &Value, schema: &Value) -> Value {
    let parse = |(name, value): (&String, &Value)| {
        let text = value
            .as_str()
            .map_or_else(|| value.to_string(), str::to_owned);
        let typed = text
            .parse()
            .ok()
            .filter(|_| schema["properties"][name]["type"] != "string");
        (!text.is_empty()).then(|| (name.clone(), typed.unwrap_or(Value::String(text))))
    };
    query
        .as_object()
        .unwrap()
        .iter()
        .filter_map(parse)
        .collect()
}

/// Checks every test of the one operation, and returns the reasons that were met.
fn check(
    operation: Value,
    schema: &Value,
    seed: u64,
    parse: fn(&Value, &Value) -> Value,
) -> BTreeSet<&'static str> {
    let key = if operation.get("requestBody").is_some() {
        "POST /things"
    } else {
        "GET /things"
    };
    let planned = Planned::with(json!({ key: operation }), json!({ "budget": 0 }));
    let validator = jsonschema::draft202012::options()
        .should_validate_formats(true)
        .build(schema)
        .unwrap();
    let endpoint = planned.endpoint(key);
    let mut met = BTreeSet::new();
    for case in endpoint
        .cases
        .iter()
        .filter(|case| case.ignore.is_none() && case.name != "rejects_malformed_json")
    {
        let mut player = Player {
            endpoint,
            rng: Rng::with_seed(seed),
            value: json!({}),
            sets: Vec::new(),
            expected: None,
        };
        player.play(&case.script);
        let value = parse(&player.value, schema);
        let broken: Vec<String> = validator
            .iter_errors(&value)
            .map(|error| error.kind().keyword().to_owned())
            .collect();
        let context = format!(
            "seed {seed}: {} sends {value} and breaks {broken:?} of {schema}",
            case.name
        );
        if player.expected == Some(&Statuses::Listed(vec![422])) {
            let (reason, keywords) = REASONS
                .iter()
                .find(|(reason, _)| case.name.contains(reason))
                .expect(&context);
            assert!(
                matches!(&broken[..], [only] if keywords.contains(&only.as_str())),
                "{context}"
            );
            met.insert(*reason);
        } else {
            assert!(broken.is_empty(), "{context}");
        }
    }
    met
}

#[test]
fn a_valid_body_passes_and_an_invalid_one_fails_for_its_reason() {
    let mut met = BTreeSet::new();
    for seed in 0..200 {
        let schema = object(&mut Rng::with_seed(seed), 2);
        met.extend(check(
            creates(schema.clone(), json!({})),
            &schema,
            seed,
            |value, _| value.clone(),
        ));
    }
    assert_eq!(met.len(), REASONS.len());
}

#[test]
fn the_same_holds_for_a_query_as_the_server_parses_it() {
    let mut met = BTreeSet::new();
    for seed in 0..200 {
        let schema = object(&mut Rng::with_seed(seed), 0);
        let is_required = |name: &String| {
            schema["required"]
                .as_array()
                .unwrap()
                .contains(&json!(name))
        };
        let parameter = |(name, schema): (&String, &Value)| json!({ "name": name, "in": "query", "required": is_required(name), "schema": schema });
        let parameters: Vec<Value> = schema["properties"]
            .as_object()
            .unwrap()
            .iter()
            .map(parameter)
            .collect();
        met.extend(check(
            json!({ "parameters": parameters, "responses": { "200": {}, "422": {} } }),
            &schema,
            seed,
            as_parsed,
        ));
    }
    assert_eq!(met.len(), 10, "{met:?}");
}
