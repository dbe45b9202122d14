//! A schema as requests or as responses see it, ready for a validator.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::OnceLock;

use serde_json::{Value, json};

use super::api::Api;
use super::flat::Flat;
use super::walk::{Keywords, PROSE, applies_in_place, held_mut, list, push, references, target};

/// Which way a value travels.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Direction {
    /// From the client to the server.
    Request,
    /// From the server to the client.
    Response,
}

impl Direction {
    /// Whether a property with this schema never travels this way.
    pub fn omits(self, property: &Flat) -> bool {
        match self {
            Self::Request => property.read_only,
            Self::Response => property.write_only,
        }
    }
}

/// `schema` as `direction` sees it. References are kept, and name the views of [`Api::schemas`].
///
/// Properties that do not travel this way are not required, and annotations are gone. `oneOf`
/// becomes `anyOf`: real branches overlap, and a value that fits two of them is no fault.
pub fn view(schema: &Value, direction: Direction, api: &Api) -> Value {
    let mut viewed = schema.clone();
    Viewer {
        api,
        direction,
        written_out: Vec::new(),
    }
    .apply(&mut viewed, &BTreeSet::new());
    viewed
}

/// The [`view`] of each shared schema, made when it is first needed.
#[derive(Debug)]
pub struct Views<'a> {
    api: &'a Api,
    direction: Direction,
    viewed: HashMap<&'a str, OnceLock<Value>>,
}

impl<'a> Views<'a> {
    /// The shared schemas of `api` as `direction` sees them.
    pub fn new(api: &'a Api, direction: Direction) -> Self {
        let names = api.schemas.keys();
        let viewed = names.map(|name| (name.as_str(), OnceLock::new())).collect();
        Self {
            api,
            direction,
            viewed,
        }
    }

    /// The shared schemas that `roots` need, by name: what a validator wants under `$defs`.
    pub fn reached_from<'r>(
        &self,
        roots: impl IntoIterator<Item = &'r Value>,
    ) -> BTreeMap<&'a str, &Value> {
        let names = references(self.api, roots).into_iter();
        let viewed = |name| view(&self.api.schemas[name], self.direction, self.api);
        names
            .map(|name| (name, self.viewed[name].get_or_init(|| viewed(name))))
            .collect()
    }
}

struct Viewer<'a> {
    api: &'a Api,
    direction: Direction,
    /// The shared schemas that have been written out around the current one.
    written_out: Vec<String>,
}

impl Viewer<'_> {
    /// `inherited` has the omitted properties that enclosing schemas of the same value declare.
    fn apply(&mut self, schema: &mut Value, inherited: &BTreeSet<String>) {
        let mut omitted = inherited.clone();
        if ["properties", "allOf"]
            .iter()
            .any(|key| schema.get(key).is_some())
            || schema.get("$ref").is_some() && schema.as_object().is_some_and(|all| all.len() > 1)
        {
            omitted.extend(self.omitted(schema));
        }
        let Value::Object(keywords) = schema else {
            return;
        };
        for annotation in PROSE.into_iter().chain(["default"]) {
            keywords.remove(annotation);
        }
        let outer = self.written_out.len();
        if !omitted.is_empty() {
            self.stop_requiring(keywords, &omitted);
        }
        allow_listed_null(keywords);
        let none = BTreeSet::new();
        for (keyword, value) in keywords.iter_mut() {
            // Under `not` and `if`, requiring less would not loosen the schema.
            let inherits = applies_in_place(keyword) && !matches!(keyword.as_str(), "not" | "if");
            for child in held_mut(keyword, value) {
                self.apply(child, if inherits { &omitted } else { &none });
            }
        }
        self.written_out.truncate(outer);
        match keywords.remove("oneOf") {
            Some(branches) if keywords.contains_key("anyOf") => {
                push(keywords, "allOf", json!({ "anyOf": branches }));
            }
            Some(branches) => _ = keywords.insert("anyOf".into(), branches),
            None => {}
        }
    }

    fn omitted(&self, schema: &Value) -> BTreeSet<String> {
        let properties = self.api.flatten(&schema.into()).properties.into_iter();
        properties
            .filter(|(_, node)| self.direction.omits(&self.api.flatten(node)))
            .map(|(name, _)| name.to_owned())
            .collect()
    }

    fn stop_requiring(&mut self, keywords: &mut Keywords, omitted: &BTreeSet<String>) {
        if let Some(Value::Array(required)) = keywords.get_mut("required") {
            required.retain(|name| !name.as_str().is_some_and(|name| omitted.contains(name)));
            if required.is_empty() {
                keywords.remove("required");
            }
        }
        // A shared schema may require what only this use of it omits. It is then written out here.
        if let Some((name, shared)) =
            target(keywords).and_then(|name| self.api.schemas.get_key_value(name))
        {
            let required = self.api.flatten(&shared.into()).required;
            let mut clashes = omitted
                .iter()
                .filter(|name| required.contains(name.as_str()));
            let handled = std::cell::LazyCell::new(|| self.omitted(shared));
            if clashes.any(|name| !handled.contains(name)) {
                keywords.remove("$ref");
                // Inside its own copy it would be written out without end, so it goes unchecked.
                if !self.written_out.contains(name) {
                    self.written_out.push(name.clone());
                    push(keywords, "allOf", shared.clone());
                }
            }
        }
    }
}

/// Where the type allows null and the `enum` forgets it, null is no fault.
fn allow_listed_null(keywords: &mut Keywords) {
    if keywords.contains_key("enum") && list(keywords, "type").contains(&json!("null")) {
        push(keywords, "enum", Value::Null);
    }
}
