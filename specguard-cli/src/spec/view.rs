//! A schema as requests or as responses see it, ready for a validator.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::api::Api;
use super::flat::Flat;
use super::walk::{Keywords, applies_in_place, held_mut, list, push, target};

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
    Viewer { api, direction }.apply(&mut viewed, &BTreeSet::new());
    viewed
}

struct Viewer<'a> {
    api: &'a Api,
    direction: Direction,
}

impl Viewer<'_> {
    /// `inherited` has the omitted properties that enclosing schemas of the same value declare.
    fn apply(&self, schema: &mut Value, inherited: &BTreeSet<String>) {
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
        for annotation in ["description", "title", "examples", "default", "deprecated"] {
            keywords.remove(annotation);
        }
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

    fn stop_requiring(&self, keywords: &mut Keywords, omitted: &BTreeSet<String>) {
        if let Some(Value::Array(required)) = keywords.get_mut("required") {
            required.retain(|name| !name.as_str().is_some_and(|name| omitted.contains(name)));
            if required.is_empty() {
                keywords.remove("required");
            }
        }
        // A shared schema may require what only this use of it omits. It is then written out here.
        if let Some(shared) = target(keywords).and_then(|name| self.api.schemas.get(name)) {
            let required = self.api.flatten(&shared.into()).required;
            let mut clashes = omitted
                .iter()
                .filter(|name| required.contains(name.as_str()));
            let handled = std::cell::LazyCell::new(|| self.omitted(shared));
            if clashes.any(|name| !handled.contains(name)) {
                keywords.remove("$ref");
                push(keywords, "allOf", shared.clone());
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
