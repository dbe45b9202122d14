//! What Swagger 2.0 writes differently: bodies as parameters, and media types by operation.

use std::collections::BTreeMap;

use serde_json::{Value, json};
use specguard_runtime::contract::{FieldEncoding, Location, Serialization, Style};
use specguard_runtime::exchange::{essence, is_json};

use super::content::{FORM, JSON, MULTIPART, rank};
use super::parameter::written_in;
use super::place::Object;
use super::{Reader, keywords};
use crate::spec::Body;
use crate::spec::walk::{Keywords, push};

/// How a parameter is written. Unlike in OpenAPI 3, a list is separated by commas by default.
pub(super) fn collection_format(parameter: &Object, location: Location) -> Serialization {
    let usual = Serialization::usual(location);
    let is_list = parameter.text("type").is_some_and(|name| name == "array");
    let style = match parameter.text("collectionFormat").as_deref() {
        _ if !is_list => return usual,
        Some("multi") => return usual,
        Some("ssv") => Style::SpaceDelimited,
        Some("tsv") => Style::TabDelimited,
        Some("pipes") => Style::PipeDelimited,
        _ => usual.style,
    };
    Serialization {
        style,
        explode: false,
    }
}

impl<'a> Reader<'a> {
    /// The operation's `consumes` or `produces`, else the description's.
    fn media_types(&self, operation: &Object, key: &str) -> Vec<String> {
        let listed = operation.value(key).or_else(|| self.root.value.get(key));
        listed.map(keywords::names).unwrap_or_default()
    }

    pub(super) fn swagger_body(
        &mut self,
        operation: &Object<'a>,
        declared: &[Object<'a>],
    ) -> Option<Body> {
        let consumes = self.media_types(operation, "consumes");
        let Some(body) = declared.iter().find(|p| written_in(p) == "body") else {
            return self.form(&consumes, declared);
        };
        let media_type = consumes.iter().min_by_key(|media_type| rank(media_type));
        let media_type = media_type.map_or(JSON, String::as_str);
        let schema = body.get("schema").map(|schema| self.schema(&schema));
        let schema = schema.map(|schema| self.annotated_schema(body, schema));
        let mut read = self.body(media_type, schema, body.is_set("required"), body.place());
        read.accepted
            .extend(consumes.iter().map(|listed| essence(listed)));
        Some(read)
    }

    fn form(&mut self, consumes: &[String], declared: &[Object<'a>]) -> Option<Body> {
        let (mut schema, mut properties) = (Keywords::new(), Keywords::new());
        let mut encoding = BTreeMap::new();
        let mut has_file = false;
        let fields = declared.iter().filter(|p| written_in(p) == "formdata");
        for (name, field) in fields.filter_map(|field| Some((field.text("name")?, field))) {
            if field.is_set("required") {
                push(&mut schema, "required", name.as_str().into());
            }
            let written = collection_format(field, Location::Query);
            if written != Serialization::usual(Location::Query) {
                let field = FieldEncoding {
                    serialization: Some(written),
                    ..FieldEncoding::default()
                };
                encoding.insert(name.clone(), field);
            }
            let read = self.inline_schema(field);
            has_file |= read["format"] == "binary" || read["items"]["format"] == "binary";
            properties.insert(name, read);
        }
        if properties.is_empty() {
            return None;
        }
        let lists = |wanted: &str| consumes.iter().any(|listed| essence(listed) == wanted);
        let is_multipart = has_file || lists(MULTIPART) && !lists(FORM);
        let media_type = if is_multipart { MULTIPART } else { FORM };
        let accepted = [FORM, MULTIPART]
            .into_iter()
            .filter(|form| *form == media_type || lists(form));
        schema.insert("type".into(), "object".into());
        schema.insert("properties".into(), properties.into());
        Some(Body {
            required: schema.contains_key("required"),
            media_type: media_type.to_owned(),
            accepted: accepted.map(str::to_owned).collect(),
            schema: schema.into(),
            encoding,
        })
    }

    pub(super) fn swagger_content(
        &mut self,
        operation: &Object<'a>,
        status: &str,
        response: &Object<'a>,
    ) -> BTreeMap<String, Value> {
        let Some(place) = response.get("schema") else {
            return BTreeMap::new();
        };
        let schema = self.schema(&place);
        let produces = self.media_types(operation, "produces");
        let mut produces: Vec<_> = produces.iter().map(|listed| essence(listed)).collect();
        // One list covers all responses, so it cannot say that files and errors are different.
        if schema["format"] == "binary" {
            return BTreeMap::from([("*/*".to_owned(), json!(true))]);
        } else if produces.is_empty() {
            produces.push("*/*".to_owned());
        } else if !status.starts_with('2') && !produces.iter().any(|listed| is_json(listed)) {
            produces.push(JSON.to_owned());
        }
        let described = produces.into_iter().map(|media_type| {
            let is_checked = is_json(&media_type) || media_type.contains('*');
            (
                media_type,
                if is_checked {
                    schema.clone()
                } else {
                    json!(true)
                },
            )
        });
        described.collect()
    }
}
