//! Request bodies and responses.

use std::collections::BTreeMap;

use openapiv3::{LinkOperation, StatusCode};
use serde::Deserialize;
use serde_json::{Value, json};
use specguard_runtime::contract::{FieldEncoding, Style};
use specguard_runtime::exchange::{essence, is_json};

use super::parameter::{query_style, serialization};
use super::place::{Object, Place, text};
use super::{Dialect, Reader};
use crate::spec::{Body, Header, JsonType, Link, Response};

pub(super) const JSON: &str = "application/json";
pub(super) const FORM: &str = "application/x-www-form-urlencoded";
pub(super) const MULTIPART: &str = "multipart/form-data";

/// How well a media type suits testing. Lower is better.
pub(super) fn rank(media_type: &str) -> u8 {
    match essence(media_type).as_str() {
        JSON => 0,
        // Descriptions list it beside merge patches, under a schema that fits only those.
        "application/json-patch+json" => 2,
        json if is_json(json) => 1,
        "*/*" | "application/*" => 3,
        FORM => 4,
        multipart if multipart.starts_with("multipart/") => 5,
        "text/plain" => 6,
        _ => 7,
    }
}

impl<'a> Reader<'a> {
    pub(super) fn request_body(&mut self, operation: &Object<'a>) -> Option<Body> {
        let body = self.object(operation.get("requestBody")?)?;
        let content = self.map(&body, "content");
        let accepted = content.keys().map(|listed| essence(listed)).collect();
        let (media_type, place) = content.into_iter().min_by_key(|(media_type, place)| {
            let is_described = ["schema", "$ref"]
                .iter()
                .any(|key| place.get(key).is_some());
            (!is_described, rank(media_type))
        })?;
        let media = self.object(place)?;
        let schema = media.get("schema").map(|schema| self.schema(&schema));
        let mut read = self.body(media_type, schema, body.is_set("required"), media.place());
        read.accepted = accepted;
        read.schema = self.annotated_schema(&media, read.schema);
        for (field, place) in self.map(&media, "encoding") {
            let encoding = self
                .encoding(place)
                .filter(|e| *e != FieldEncoding::default());
            read.encoding
                .extend(encoding.map(|encoding| (field.to_owned(), encoding)));
        }
        Some(read)
    }

    /// A body in a concrete media type, with the schema that the type implies if none is given.
    pub(super) fn body(
        &mut self,
        written: &str,
        schema: Option<Value>,
        required: bool,
        place: &Place,
    ) -> Body {
        let (mut is_file, mut is_structured) = (false, false);
        if let Some(schema) = schema.as_ref().filter(|_| rank(written) > 2) {
            self.read_shared();
            let flat = self.api.flatten(&schema.into());
            is_file = flat.format == Some("binary");
            is_structured = matches!(flat.main_type(), Some(JsonType::Object | JsonType::Array));
        }
        let media_type = match essence(written).as_str() {
            "text/*" => "text/plain",
            "multipart/*" => MULTIPART,
            "image/*" => "image/png",
            "*/*" | "application/*" | "application/*+json" if !is_file => JSON,
            range if range.contains('*') => "application/octet-stream",
            FORM => FORM,
            MULTIPART => MULTIPART,
            _ if !written.contains('/') || http::HeaderValue::try_from(written).is_err() => JSON,
            _ => written.trim(),
        };
        let has_fields = rank(media_type) <= 5;
        if is_structured && !has_fields {
            self.warn(place, format!("a structured body cannot be written as {media_type}; give its text in suite.yaml"));
        }
        let schema = schema.filter(|schema| has_fields || *schema != json!({}));
        Body {
            required,
            schema: schema.unwrap_or_else(|| match media_type {
                json if is_json(json) => json!({}),
                _ if has_fields => json!({ "type": "object" }),
                text if text.starts_with("text/") => json!({ "type": "string" }),
                _ => json!({ "type": "string", "format": "binary" }),
            }),
            media_type: media_type.to_owned(),
            accepted: [essence(media_type)].into(),
            encoding: BTreeMap::new(),
        }
    }

    fn encoding(&mut self, place: Place<'a>) -> Option<FieldEncoding> {
        let object = self.object(place)?;
        let keys = ["contentType", "style", "explode"];
        let typed: openapiv3::Encoding = self.typed(&object, json!({}), &keys).ok()?;
        let explode = object.value("explode").map(|_| typed.explode);
        let style = typed.style.as_ref().map(query_style);
        let listed = typed.content_type.unwrap_or_default();
        let mut concrete = listed.split(',').map(str::trim);
        let content_type = concrete.find(|media| media.contains('/') && !media.contains('*'));
        let as_json = content_type.is_some_and(is_json).then_some(Style::Json);
        let style = style.or(explode.map(|_| Style::Form)).or(as_json);
        Some(FieldEncoding {
            serialization: style.map(|style| serialization(style, explode)),
            content_type: content_type.map(str::to_owned),
            file: false,
        })
    }

    pub(super) fn responses(&mut self, operation: &Object<'a>) -> BTreeMap<String, Response> {
        let mut responses = BTreeMap::new();
        for (written, place) in self.map(operation, "responses") {
            let status = match StatusCode::deserialize(json!(written.trim())) {
                Ok(status) => status.to_string(),
                Err(_) if written.eq_ignore_ascii_case("default") => "default".to_owned(),
                Err(_) if written.starts_with("x-") => continue,
                Err(_) => {
                    self.warn(
                        &place,
                        format!("`{written}` is no status, and its response is left out"),
                    );
                    continue;
                }
            };
            // The status is documented even if the rest cannot be read.
            let object = self.object(place);
            let response = object.map(|object| self.response(operation, &status, &object));
            responses.insert(status, response.unwrap_or_default());
        }
        responses
    }

    fn response(&mut self, operation: &Object<'a>, status: &str, object: &Object<'a>) -> Response {
        let mut response = Response {
            description: object.text("description").unwrap_or_default(),
            ..Response::default()
        };
        if self.dialect == Dialect::Swagger {
            response.content = self.swagger_content(operation, status, object);
        }
        for (media_type, place) in self.map(object, "content") {
            let schema = self.object(place).and_then(|media| media.get("schema"));
            let schema = schema.map_or(Value::Bool(true), |schema| self.schema(&schema));
            response
                .content
                .entry(essence(media_type))
                .or_insert(schema);
        }
        for (name, place) in self.map(object, "headers") {
            let name = name.to_ascii_lowercase();
            if let Some(header) = self.object(place).filter(|_| name != "content-type") {
                let schema = match header.get("schema") {
                    Some(schema) => self.schema(&schema),
                    None => self.inline_schema(&header),
                };
                let required = header.is_set("required");
                response.headers.insert(name, Header { required, schema });
            }
        }
        for key in ["links", "x-links"] {
            let links = self.map(object, key).into_values();
            response
                .links
                .extend(links.filter_map(|place| self.link(place)));
        }
        response
    }

    /// A link whose target is still as written.
    fn link(&mut self, place: Place<'a>) -> Option<Link> {
        let object = self.object(place)?;
        let base = match object.text("operationId") {
            Some(id) => json!({ "operationId": id }),
            None => json!({ "operationRef": object.text("operationRef")? }),
        };
        let typed: openapiv3::Link = self.typed(&object, base, &["parameters"]).ok()?;
        let (LinkOperation::OperationId(target) | LinkOperation::OperationRef(target)) =
            typed.operation;
        let parameters = typed.parameters.iter().filter_map(|(name, expression)| {
            let mut prefixes = ["path.", "query.", "header.", "cookie."].into_iter();
            let bare = prefixes.find_map(|prefix| name.strip_prefix(prefix));
            Some((bare.unwrap_or(name).to_owned(), text(expression)?))
        });
        Some(Link {
            target,
            parameters: parameters.collect(),
        })
    }
}
