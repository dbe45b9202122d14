//! Rewrites a schema of any dialect as JSON Schema 2020-12.

use std::collections::{HashMap, HashSet, VecDeque};

use serde_json::{Value, json};

use super::place::{Object, Place, flag, text};
use super::{Dialect, Reader, keywords, pattern, stem};
use crate::spec::REF_PREFIX;
use crate::spec::walk::{Holds, Keywords, holds, list, push};

/// The schemas that references point to. Each is read once, under one name.
#[derive(Default)]
pub(super) struct Shared<'a> {
    /// By the address of the value, which is the same however a reference spells its way there.
    names: HashMap<*const Value, String>,
    taken: HashSet<String>,
    queued: HashSet<*const Value>,
    queue: VecDeque<(String, Place<'a>)>,
    /// Each pattern as it is written, and in a form that compiles.
    patterns: HashMap<String, Option<String>>,
}

impl<'a> Shared<'a> {
    fn name(&mut self, place: &Place, wanted: impl FnOnce() -> String) -> &String {
        self.names.entry(place.value).or_insert_with(|| {
            let plain = |c: char| {
                if c.is_ascii_alphanumeric() || ".-".contains(c) {
                    c
                } else {
                    '_'
                }
            };
            let wanted: String = deunicode::deunicode(&wanted()).chars().map(plain).collect();
            let mut name = wanted.clone();
            let mut copies = 1;
            while name.is_empty() || !self.taken.insert(name.clone()) {
                copies += 1;
                name = format!("{wanted}_{copies}");
            }
            name
        })
    }

    fn reference(&mut self, target: Place<'a>) -> Value {
        let name = self.name(&target, || natural_name(&target)).clone();
        let reference = format!("{REF_PREFIX}{name}");
        if self.queued.insert(target.value) {
            self.queue.push_back((name, target));
        }
        reference.into()
    }
}

/// The path below the last `definitions` or the like, else the name of the file.
fn natural_name(place: &Place) -> String {
    let segments: Vec<_> = place.pointer.split('/').skip(1).collect();
    let holders = &segments[..segments.len().saturating_sub(1)];
    let start = holders
        .iter()
        .rposition(|key| matches!(*key, "schemas" | "definitions" | "$defs"));
    match &segments[start.map_or(0, |holder| holder + 1)..] {
        [] => stem(&place.file.name).to_owned(),
        below => below.join(".").replace("~1", "_"),
    }
}

impl<'a> Reader<'a> {
    /// Lets the main file's schemas keep their names, whatever other files call theirs.
    pub(super) fn reserve_names(&mut self) {
        for (name, place) in self.named_schemas().iter().flat_map(Place::members) {
            self.shared.name(&place, || name.to_owned());
        }
    }

    fn named_schemas(&self) -> Option<Place<'a>> {
        let components = self.root.get("components");
        let schemas = components.and_then(|components| components.get("schemas"));
        schemas.or_else(|| self.root.get("definitions"))
    }

    /// Reads the shared schemas that the references so far lead to.
    pub(super) fn read_shared(&mut self) {
        while let Some((name, place)) = self.shared.queue.pop_front() {
            let schema = self.schema(&place);
            self.api.schemas.insert(name, schema);
        }
    }

    /// `schema` with the description and examples of the parameter or media type that owns it.
    pub(super) fn annotated_schema(&mut self, owner: &Object<'a>, schema: Value) -> Value {
        let Value::Object(mut keywords) = schema else {
            return schema;
        };
        let mut examples: Vec<Value> = ["example", "x-example"]
            .into_iter()
            .filter_map(|key| owner.value(key).cloned())
            .collect();
        for place in self.map(owner, "examples").into_values() {
            let example = self.object(place);
            let value = example.and_then(|e| e.value("dataValue").or_else(|| e.value("value")));
            examples.extend(value.cloned());
        }
        if !examples.is_empty() {
            let own = list(&keywords, "examples").iter();
            let own: Vec<_> = own.filter(|e| !examples.contains(e)).cloned().collect();
            keywords.insert("examples".into(), [examples, own].concat().into());
        }
        if let Some(description) = owner.text("description") {
            keywords.insert("description".into(), description.into());
        }
        if owner.is_set("deprecated") {
            keywords.insert("deprecated".into(), true.into());
        }
        keywords.into()
    }

    pub(super) fn schema(&mut self, place: &Place<'a>) -> Value {
        let source = match place.value {
            Value::Object(source) => source,
            Value::Bool(_) => return place.value.clone(),
            Value::Null => return json!({}),
            other => {
                let named = other.as_str().and_then(keywords::type_named);
                if named.is_none() {
                    self.warn(place, "this is no schema, so any value is allowed");
                }
                return named.map_or(json!({}), |(name, _)| json!({ "type": name }));
            }
        };
        let mut schema = Keywords::new();
        for (keyword, value) in source {
            if let Some(holds) = holds(keyword) {
                self.subschemas(&mut schema, keyword, holds, place.child(keyword, value));
            } else if let Err(message) = keywords::copy(&mut schema, keyword, value) {
                self.warn(&place.child(keyword, value), message);
            }
        }
        self.reference(&mut schema, place);
        self.older_keywords(&mut schema, place);
        self.drop_bad_patterns(&mut schema, place);
        if let Some(discriminator) = place.get("discriminator") {
            self.discriminator(&mut schema, &discriminator);
        }
        if let Some(message) = keywords::reconcile(&mut schema, source) {
            self.warn(place, message);
        }
        schema.into()
    }

    fn subschemas(&mut self, schema: &mut Keywords, keyword: &str, holds: Holds, place: Place<'a>) {
        let (keyword, read) = match (holds, place.value) {
            (_, Value::Null) => return,
            (_, Value::Array(items)) if items.is_empty() => return,
            (Holds::One, Value::Array(_)) if keyword == "items" => {
                let items: Vec<_> = place.items().map(|item| self.schema(&item)).collect();
                match self.dialect {
                    // These dialects have no tuples, so the author means any of the list.
                    Dialect::Swagger | Dialect::OpenApi30 => (keyword, json!({ "anyOf": items })),
                    _ => ("prefixItems", items.into()),
                }
            }
            (Holds::One, value) => match flag(value) {
                Some(flag) => (keyword, flag.into()),
                None => (keyword, self.schema(&place)),
            },
            (Holds::List, Value::Array(_)) => (
                keyword,
                place.items().map(|item| self.schema(&item)).collect(),
            ),
            (Holds::List, _) => (keyword, json!([self.schema(&place)])),
            (Holds::Named, _) => {
                let members = self.object(place).map(|map| map.0).unwrap_or_default();
                let mut read = Keywords::new();
                for (name, member) in members.iter().rev().flat_map(Place::members) {
                    if name == "$ref" && member.value.is_string() {
                        continue;
                    }
                    if keyword == "properties" && flag(&member.value["required"]) == Some(true) {
                        push(schema, "required", name.into());
                    }
                    read.insert(name.to_owned(), self.schema(&member));
                }
                (keyword, read.into())
            }
        };
        schema.insert(keyword.to_owned(), read);
    }

    fn reference(&mut self, schema: &mut Keywords, place: &Place<'a>) {
        let mut references = ["$ref", "$dynamicRef", "$recursiveRef"].into_iter();
        let Some(reference) = references.find_map(|key| place.value[key].as_str()) else {
            return;
        };
        if let Some(target) = self.resolve(place, reference) {
            schema.insert("$ref".into(), self.shared.reference(target));
        }
        // Before 3.1 a `type` beside a reference meant nothing, and generators write wrong ones.
        if self.dialect < Dialect::OpenApi31 {
            schema.remove("type");
        }
    }

    /// The keywords of draft 7 that have since been renamed.
    fn older_keywords(&mut self, schema: &mut Keywords, place: &Place<'a>) {
        if let Some(rest) = place
            .get("additionalItems")
            .filter(|_| schema.contains_key("prefixItems"))
        {
            schema.insert("items".into(), self.schema(&rest));
        }
        for (name, needs) in place.get("dependencies").iter().flat_map(Place::members) {
            let (keyword, read) = match needs.value {
                Value::Array(_) => ("dependentRequired", keywords::names(needs.value).into()),
                _ => ("dependentSchemas", self.schema(&needs)),
            };
            schema.entry(keyword).or_insert(json!({}))[name] = read;
        }
    }

    fn drop_bad_patterns(&mut self, schema: &mut Keywords, place: &Place) {
        if let Some(Value::String(pattern)) = schema.remove("pattern") {
            schema.extend(
                self.pattern(&pattern, place)
                    .map(|read| ("pattern".into(), read.into())),
            );
        }
        if let Some(Value::Object(patterns)) = schema.get_mut("patternProperties") {
            let before = patterns.len();
            let written = std::mem::take(patterns).into_iter();
            patterns.extend(
                written.filter_map(|(pattern, held)| Some((self.pattern(&pattern, place)?, held))),
            );
            if patterns.len() < before {
                schema.remove("additionalProperties");
            }
        }
    }

    fn pattern(&mut self, written: &str, place: &Place) -> Option<String> {
        let known = self.shared.patterns.entry(written.to_owned());
        let read = known.or_insert_with(|| pattern::usable(written)).clone();
        if read.is_none() {
            self.warn(
                place,
                format!("the pattern `{written}` cannot be read, and is not checked"),
            );
        }
        read
    }

    /// Keeps the discriminator, with each entry of its mapping as a schema, for the last step.
    fn discriminator(&mut self, schema: &mut Keywords, place: &Place<'a>) {
        let Some(property) = text(place.value).or_else(|| text(&place.value["propertyName"]))
        else {
            return;
        };
        let mut mapping = Keywords::new();
        for (tag, entry) in place.get("mapping").iter().flat_map(Place::members) {
            let name = entry.value.as_str().unwrap_or_default();
            let named = self.named_schemas().and_then(|schemas| schemas.get(name));
            // A description in many files may name a branch as its bundle will.
            let bundled = json!({ "$ref": format!("{REF_PREFIX}{}", name.rsplit('/').next().unwrap_or_default()) });
            if named.is_none()
                && name.starts_with("#/components/")
                && list(schema, "oneOf").contains(&bundled)
            {
                mapping.insert(tag.into(), bundled);
            } else if let Some(target) = named.or_else(|| self.resolve(&entry, name)) {
                mapping.insert(tag.into(), json!({ "$ref": self.shared.reference(target) }));
            }
        }
        let read = json!({ "propertyName": property, "mapping": mapping });
        schema.insert("discriminator".into(), read);
    }
}
