//! The last step of reading: meanings that take more than one schema to work out.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value, json};

use super::api::{Api, REF_PREFIX, Warning};
use super::flat::{Flat, JsonType};
use super::walk::{
    Keywords, applies_in_place, each_inside, each_schema, held_mut, list, push, target,
};

/// The longest chain of shared schemas that may apply to one value.
const MAX_CHAIN: usize = 48;

pub(super) fn settle(api: &mut Api) {
    split_parents(api);
    cut_loops(api);
    let mut composed = false;
    each_schema(api, &mut |schema| {
        composed |= schema.contains_key("discriminator") || extends(schema);
    });
    if composed {
        let before = Api {
            schemas: api.schemas.clone(),
            ..Api::default()
        };
        each_schema(api, &mut |schema| {
            pin_branches(schema, &before);
            open_members(schema, &before);
        });
        name_subtypes(api, &before);
    }
    mark_files(api);
}

/// Whether `schema` joins several sources of properties.
fn extends(schema: &Keywords) -> bool {
    let members = list(schema, "allOf").len() + usize::from(schema.contains_key("$ref"));
    members + usize::from(schema.contains_key("properties")) > 1
}

fn named_target(schema: &Value) -> Option<&str> {
    target(schema.as_object()?)
}

/// A parent often lists its subtypes in `oneOf` while each subtype has the parent in `allOf`.
/// The subtypes then get the parent without that list, or validation would never end.
fn split_parents(api: &mut Api) {
    let mut pairs = Vec::new();
    for (parent, schema) in &api.schemas {
        let branches = ["oneOf", "anyOf"]
            .into_iter()
            .filter_map(|keyword| schema.get(keyword)?.as_array());
        let subtypes = branches.flatten().filter_map(named_target);
        pairs.extend(subtypes.map(|subtype| (parent.clone(), subtype.to_owned())));
    }
    for (parent, subtype) in pairs {
        let base = format!("{parent}.base");
        let members = api.schemas.get_mut(&subtype);
        let members = members.and_then(|schema| schema.get_mut("allOf")?.as_array_mut());
        let mut members = members.into_iter().flatten();
        if let Some(member) = members.find(|member| named_target(member) == Some(&parent)) {
            member["$ref"] = format!("{REF_PREFIX}{base}").into();
            let mut shared = api.schemas[&parent].clone();
            if let Value::Object(keywords) = &mut shared {
                keywords.retain(|keyword, _| keyword != "oneOf" && keyword != "anyOf");
            }
            api.schemas.insert(base, shared);
        }
    }
}

/// Removes each reference that leads back to its own schema without stepping into the value.
fn cut_loops(api: &mut Api) {
    let mut heights = BTreeMap::new();
    for name in api.schemas.keys().cloned().collect::<Vec<_>>() {
        chain_height(api, &name, &mut heights, 0);
    }
}

/// `None` when the schema is being visited, or the chain has grown too long.
fn chain_height(
    api: &mut Api,
    name: &str,
    heights: &mut BTreeMap<String, usize>,
    depth: usize,
) -> Option<usize> {
    if let Some(&height) = heights.get(name) {
        return Some(height).filter(|height| *height < MAX_CHAIN);
    }
    if depth > MAX_CHAIN {
        return None;
    }
    let (name, mut schema) = api.schemas.remove_entry(name)?;
    let mut height = 0;
    let mut pending = vec![&mut schema];
    while let Some(next) = pending.pop() {
        let Value::Object(keywords) = next else {
            continue;
        };
        match target(keywords).map(|shared| chain_height(api, shared, heights, depth + 1)) {
            Some(Some(below)) => height = height.max(below + 1),
            Some(None) => {
                keywords.remove("$ref");
                api.warnings.push(Warning {
                    file: api.operations[0].file.clone(),
                    pointer: String::new(),
                    message: format!(
                        "the schema {name} is defined by itself, or through more than \
                         {MAX_CHAIN} others; that reference is left out"
                    ),
                });
            }
            None => {}
        }
        let in_place = keywords.iter_mut().filter(|(key, _)| applies_in_place(key));
        pending.extend(in_place.flat_map(|(keyword, value)| held_mut(keyword, value)));
    }
    heights.insert(name.clone(), height);
    api.schemas.insert(name, schema);
    Some(height)
}

/// Turns a discriminator into a rule on each branch, so that the property picks the branch.
fn pin_branches(schema: &mut Keywords, before: &Api) {
    let Some(discriminator) = schema.remove("discriminator") else {
        return;
    };
    let branches = schema
        .iter_mut()
        .filter(|(keyword, _)| matches!(keyword.as_str(), "oneOf" | "anyOf"));
    for branch in branches.flat_map(|(keyword, value)| held_mut(keyword, value)) {
        let Some(name) = named_target(branch) else {
            continue;
        };
        let property = discriminator["propertyName"].as_str().unwrap_or_default();
        let flat = before.flatten(&(&*branch).into());
        let Some(rule) = tag_rule(&discriminator, name, &flat, before) else {
            continue;
        };
        branch["properties"][property] = rule;
        if let Value::Object(keywords) = branch {
            push(keywords, "required", property.into());
        }
    }
}

/// What the discriminating property holds in the subtype `name`, unless the subtype says itself.
fn tag_rule(discriminator: &Value, name: &str, subtype: &Flat, before: &Api) -> Option<Value> {
    let declared = subtype
        .properties
        .get(discriminator["propertyName"].as_str()?);
    if declared.is_none() && subtype.closed {
        return None;
    }
    let declared = declared
        .map(|node| before.flatten(node))
        .unwrap_or_default();
    let mapping = discriminator["mapping"].as_object().into_iter().flatten();
    let mut tags: Vec<Value> = mapping
        .filter(|(_, schema)| named_target(schema) == Some(name))
        .map(|(tag, _)| tag.as_str().into())
        .collect();
    // A schema's name is only a hint: generators often send another spelling.
    let keyword = if tags.is_empty() { "examples" } else { "enum" };
    if tags.is_empty() {
        tags.push(name.into());
    }
    if let Some(choices) = &declared.choices {
        tags.retain(|tag| choices.len() > 1 && choices.contains(&tag));
    }
    let is_text = matches!(declared.main_type(), None | Some(JsonType::String));
    (is_text && !tags.is_empty()).then(|| json!({ keyword: tags }))
}

/// Gives each schema that inherits a discriminator its own tag as an example.
fn name_subtypes(api: &mut Api, before: &Api) {
    for (name, schema) in &mut api.schemas {
        let original = &before.schemas[name];
        let members = original["allOf"].as_array().into_iter().flatten();
        let parents = members.filter_map(|member| before.schemas.get(named_target(member)?));
        let Some(discriminator) = parents
            .chain([original])
            .find_map(|schema| schema.get("discriminator"))
        else {
            continue;
        };
        let flat = before.flatten(&original.into());
        let property = discriminator["propertyName"].as_str().unwrap_or_default();
        if flat.alternatives.is_empty()
            && flat.properties.contains_key(property)
            && !name.ends_with(".base")
            && let Some(rule) = tag_rule(discriminator, name, &flat, before)
        {
            let tags = rule.get("enum").unwrap_or(&rule["examples"]).clone();
            let own = &mut schema["properties"][property];
            if !own.is_boolean() && own.get("examples").is_none() {
                own["examples"] = tags;
            }
        }
    }
}

/// Generators close both a base and what extends it, which strictly lets no value through. A
/// member that would forbid the properties of its siblings is opened.
fn open_members(schema: &mut Keywords, before: &Api) {
    if !extends(schema) {
        return;
    }
    let mut whole = Value::Object(std::mem::take(schema));
    let flat = before.flatten(&(&whole).into());
    if flat.closed {
        let names = flat.properties.keys().map(|&name| name.to_owned());
        let names = names.collect();
        admit(&mut whole, &names, before);
    }
    if let Value::Object(keywords) = whole {
        *schema = keywords;
    }
}

/// Makes `schema`, and all that it is made of, admit properties with these `names`.
fn admit(schema: &mut Value, names: &BTreeSet<String>, before: &Api) {
    let Value::Object(keywords) = schema else {
        return;
    };
    if let Some(shared) = target(keywords).and_then(|name| before.schemas.get(name)) {
        let flat = before.flatten(&shared.into());
        if flat.closed && flat.properties.len() < names.len() {
            keywords.remove("$ref");
            let mut copy = shared.clone();
            each_inside(&mut copy, &mut |inner| pin_branches(inner, before));
            push(keywords, "allOf", copy);
        }
    }
    if let Some(members) = keywords.get_mut("allOf") {
        for member in held_mut("allOf", members) {
            admit(member, names, before);
        }
    }
    let closers = ["additionalProperties", "unevaluatedProperties"];
    if closers.iter().any(|closer| schema[closer] == false) {
        for name in names {
            let property = &mut schema["properties"][name];
            if property.is_null() {
                *property = json!({});
            }
        }
    }
}

/// Marks the multipart fields that are files.
fn mark_files(api: &mut Api) {
    let mut operations = std::mem::take(&mut api.operations);
    let bodies = operations.iter_mut().filter_map(|o| o.body.as_mut());
    for body in bodies.filter(|body| body.media_type.starts_with("multipart/")) {
        let whole = api.flatten(&(&body.schema).into());
        let branches = whole.alternatives.iter().copied().flatten();
        let branches: Vec<_> = branches.map(|branch| api.flatten(&branch.into())).collect();
        for (&name, node) in branches.iter().chain([&whole]).flat_map(|f| &f.properties) {
            let field = api.flatten(node);
            if [field.format, api.flatten(&field.items).format].contains(&Some("binary")) {
                body.encoding.entry(name.to_owned()).or_default().file = true;
            }
        }
    }
    api.operations = operations;
}
