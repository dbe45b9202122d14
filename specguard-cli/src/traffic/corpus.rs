//! Recorded requests as a corpus for `compare`.

use std::collections::{BTreeSet, HashMap};

use indexmap::IndexMap;
use serde::Serialize;
use serde_json::Value;
use specguard_runtime::exchange::encode_segment;

use super::links::Key;
use super::replay::{Body, Part, Replay, Segment};
use super::{Scenarios, secrets};
use crate::parity::config::Version;
use crate::parity::corpus::{Case, CaseMethod, Source, literal};
use crate::plan::words::snake;

const TOKEN_VARIABLE: &str = "SPECGUARD_AUTH_TOKEN";

/// The text of a corpus.
#[derive(Clone, Debug)]
pub struct Written {
    /// YAML, or JSON.
    pub text: String,
    /// The variables that its enabled cases need.
    pub variables: BTreeSet<String>,
    /// How many cases it has. A request with a method that a corpus cannot hold gets none.
    pub cases: usize,
}

#[derive(Serialize)]
struct File {
    version: Version,
    cases: Vec<Case>,
}

/// The corpus of `scenarios`, in the order of the recording. Each side saves its own ids.
pub fn write(scenarios: &Scenarios, as_json: bool) -> Written {
    let mut steps = Vec::new();
    for scenario in &scenarios.all {
        steps.extend(
            scenario
                .iter()
                .map(|step| (step, scenarios.is_enabled(scenario))),
        );
    }
    steps.sort_by_key(|(step, _)| step.position);
    let parts = steps.iter().flat_map(|(step, _)| step.replay.parts());
    let keys: BTreeSet<&Key> = parts.filter_map(Part::key).collect();
    let names = keys
        .into_iter()
        .zip(1..)
        .map(|(key, number)| (key, format!("id_{number}")));
    let mut writer = Writer {
        names: names.collect(),
        variables: BTreeSet::new(),
        is_enabled: true,
    };

    let mut uses = HashMap::<String, usize>::new();
    let mut cases = IndexMap::new();
    for (step, is_enabled) in &steps {
        let Ok(method) = CaseMethod::try_from(step.replay.method.clone()) else {
            continue;
        };
        let name = snake(&step.replay.operation).replace('_', "-");
        let number = uses.entry(name.clone()).or_default();
        *number += 1;
        writer.is_enabled = *is_enabled;
        let id = if *number == 1 {
            name
        } else {
            format!("{name}.{number}")
        };
        cases.insert(
            step.position,
            Case {
                id,
                method,
                ..writer.case(&step.replay)
            },
        );
    }
    for (key, name) in writer.names {
        let source = key.pointer.clone().map_or(Source::Location, Source::Body);
        cases[&key.request].save.insert(name, source);
    }
    let file = File {
        version: Version,
        cases: cases.into_values().collect(),
    };
    let text = match as_json {
        true => serde_json::to_string_pretty(&file).expect("a corpus is plain data") + "\n",
        false => serde_saphyr::to_string(&file).expect("a corpus is plain data"),
    };
    Written {
        text,
        variables: writer.variables,
        cases: file.cases.len(),
    }
}

struct Writer<'a> {
    names: IndexMap<&'a Key, String>,
    variables: BTreeSet<String>,
    /// Whether the case in hand is.
    is_enabled: bool,
}

impl Writer<'_> {
    fn case(&mut self, replay: &Replay) -> Case {
        let mut case = Case {
            enabled: (!self.is_enabled).then_some(false),
            ..Case::default()
        };
        let segments = replay.path.iter().map(|segment| match segment {
            Segment::Fixed(text) => text.clone(),
            Segment::Parameter(_, Part::Text(text)) => encode_segment(text),
            Segment::Parameter(_, part) => self.template(part),
        });
        case.path = format!("/{}", Vec::from_iter(segments).join("/"));
        for (name, parts) in Replay::by_name(&replay.query) {
            let mut values: Vec<Value> = parts.iter().map(|it| self.template(it).into()).collect();
            let value = if values.len() == 1 {
                values.remove(0)
            } else {
                values.into()
            };
            case.query.insert(literal(name), value);
        }
        for (name, part) in &replay.headers {
            let value = if replay.has_bearer
                && *part == Part::Variable(secrets::variable("authorization"))
            {
                format!(
                    "Bearer {}",
                    self.template(&Part::Variable(TOKEN_VARIABLE.to_owned()))
                )
            } else {
                self.template(part)
            };
            case.headers.insert(name.clone(), value.into());
        }
        match &replay.body {
            Body::None => {}
            Body::Text(text) => case.data = Some(literal(text)),
            Body::Form(fields) => case.data = Some(self.form(fields)),
            Body::Json(document, parts) => {
                let mut document = literal_json(document);
                for (pointer, part) in parts {
                    let place = document.pointer_mut(&literal(pointer));
                    *place.expect("the part came from there") = self.template(part).into();
                }
                case.json = Some(document);
            }
        }
        case
    }

    fn form(&mut self, fields: &[(String, Part)]) -> String {
        let encode =
            |text: &str| String::from_iter(url::form_urlencoded::byte_serialize(text.as_bytes()));
        let pairs = fields.iter().map(|(name, part)| match part {
            Part::Text(text) => format!("{}={}", encode(name), encode(text)),
            part => format!("{}={}", encode(name), self.template(part)),
        });
        Vec::from_iter(pairs).join("&")
    }

    fn template(&mut self, part: &Part) -> String {
        match part {
            Part::Text(text) => literal(text),
            Part::Key(key) => format!("${{{}}}", self.names[key]),
            Part::Variable(name) => {
                self.variables.extend(self.is_enabled.then(|| name.clone()));
                format!("${{{name}}}")
            }
        }
    }
}

fn literal_json(value: &Value) -> Value {
    match value {
        Value::String(text) => literal(text).into(),
        Value::Array(items) => items.iter().map(literal_json).collect(),
        Value::Object(fields) => fields
            .iter()
            .map(|(name, it)| (literal(name), literal_json(it)))
            .collect(),
        scalar => scalar.clone(),
    }
}
