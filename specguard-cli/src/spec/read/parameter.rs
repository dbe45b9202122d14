//! Path, query, header and cookie parameters.

use std::collections::BTreeSet;

use openapiv3::{PathStyle, QueryStyle};
use serde_json::{Value, json};
use specguard_runtime::contract::{AuthScheme, Location, Serialization, Style};
use specguard_runtime::exchange::is_json;

use super::place::{Object, Place};
use super::{Dialect, Reader, swagger, template};
use crate::spec::{Operation, Parameter};

/// Headers that the client sets itself. OpenAPI says to ignore the first three.
const CLIENT_HEADERS: [&str; 6] = [
    "accept",
    "authorization",
    "content-type",
    "content-length",
    "host",
    "transfer-encoding",
];

pub(super) fn query_style(style: &QueryStyle) -> Style {
    match style {
        QueryStyle::Form => Style::Form,
        QueryStyle::SpaceDelimited => Style::SpaceDelimited,
        QueryStyle::PipeDelimited => Style::PipeDelimited,
        QueryStyle::DeepObject => Style::DeepObject,
    }
}

/// `style` with `explode` as written, else as OpenAPI assumes it.
pub(super) fn serialization(style: Style, explode: Option<bool>) -> Serialization {
    let explode = explode.unwrap_or(matches!(style, Style::Form | Style::DeepObject));
    Serialization { style, explode }
}

/// The `in` of a parameter, in lower case.
pub(super) fn written_in(parameter: &Object) -> String {
    parameter
        .text("in")
        .unwrap_or_default()
        .to_ascii_lowercase()
}

/// A parameter that is written the usual way.
pub(super) fn usual(name: &str, location: Location, required: bool, schema: Value) -> Parameter {
    Parameter {
        name: name.to_owned(),
        location,
        required: required || location == Location::Path,
        schema,
        serialization: Serialization::usual(location),
    }
}

impl<'a> Reader<'a> {
    /// The parameters of the path item and of the operation, whose own replace the item's.
    pub(super) fn declared_parameters(
        &mut self,
        item: &Object<'a>,
        operation: &Object<'a>,
    ) -> Vec<Object<'a>> {
        let identity = |parameter: &Object| {
            let (location, name) = (
                written_in(parameter),
                parameter.text("name").unwrap_or_default(),
            );
            match location.as_str() {
                "body" => (location, String::new()),
                "header" => (location, name.to_ascii_lowercase()),
                _ => (location, name),
            }
        };
        let mut declared = Vec::new();
        for list in [item, operation]
            .into_iter()
            .filter_map(|owner| owner.get("parameters"))
        {
            let Some(list) = self.object(list) else {
                continue;
            };
            if !list.place().value.is_array() {
                self.warn(
                    list.place(),
                    "these `parameters` are no list, and are left out",
                );
            }
            for parameter in list.place().items().filter_map(|place| self.object(place)) {
                let own = identity(&parameter);
                declared.retain(|(earlier, _)| *earlier != own);
                declared.push((own, parameter));
            }
        }
        declared
            .into_iter()
            .map(|(_, parameter)| parameter)
            .collect()
    }

    /// One parameter; none for Swagger's body and form fields; several for a whole query string.
    pub(super) fn parameter(&mut self, object: &Object<'a>) -> Vec<Parameter> {
        let location = written_in(object);
        let content = self.map(object, "content").into_iter().next();
        let content = content.and_then(|(media, place)| Some((media, self.object(place)?)));
        let owner = content.as_ref().map_or(object, |(_, media)| media);
        let schema = match (location.as_str(), owner.get("schema")) {
            ("body" | "formdata", _) if self.dialect == Dialect::Swagger => return Vec::new(),
            (_, Some(schema)) => self.schema(&schema),
            (_, None) => self.inline_schema(object),
        };
        let is_json = content.is_some_and(|(media, _)| is_json(media));
        if location == "querystring" && !is_json {
            return self.fields_as_parameters(&schema, |_| Location::Query);
        }
        // The schema is read already, so a placeholder stands in for it.
        let base =
            json!({ "name": object.text("name"), "in": location, "schema": { "$ref": "#" } });
        let optional = match location.as_str() {
            "cookie" => &["required", "explode"][..],
            _ => &["required", "explode", "style"],
        };
        let typed: openapiv3::Parameter = match self.typed(object, base, optional) {
            Ok(typed) => typed,
            Err(error) => {
                self.warn(
                    object.place(),
                    format!("this parameter is left out: {error}"),
                );
                return Vec::new();
            }
        };
        let (location, style) = match &typed {
            openapiv3::Parameter::Query { style, .. } => (Location::Query, query_style(style)),
            openapiv3::Parameter::Header { .. } => (Location::Header, Style::Simple),
            openapiv3::Parameter::Cookie { .. } => (Location::Cookie, Style::Form),
            openapiv3::Parameter::Path { style, .. } => match style {
                PathStyle::Matrix => (Location::Path, Style::Matrix),
                PathStyle::Label => (Location::Path, Style::Label),
                PathStyle::Simple => (Location::Path, Style::Simple),
            },
        };
        let data = typed.parameter_data();
        let schema = self.annotated_schema(object, schema);
        let mut parameter = usual(&data.name, location, data.required, schema);
        parameter.serialization = match self.dialect {
            Dialect::Swagger => swagger::collection_format(object, location),
            _ if is_json => serialization(Style::Json, Some(false)),
            _ => serialization(style, data.explode),
        };
        vec![parameter]
    }

    /// The schema of a Swagger parameter or header, whose keywords stand on the object itself.
    pub(super) fn inline_schema(&mut self, object: &Object<'a>) -> Value {
        match object.value("type").or_else(|| object.value("enum")) {
            Some(_) => self.schema(object.place()),
            None => json!({ "type": "string" }),
        }
    }

    /// One parameter for each property of an object.
    pub(super) fn fields_as_parameters(
        &mut self,
        schema: &Value,
        location: impl Fn(&str) -> Location,
    ) -> Vec<Parameter> {
        self.read_shared();
        let flat = self.api.flatten(&schema.into());
        let fields = flat.properties.iter().map(|(&name, node)| {
            let schema = match node.0[..] {
                [only] => only.clone(),
                _ => json!({ "allOf": node.0 }),
            };
            usual(name, location(name), flat.required.contains(name), schema)
        });
        fields.collect()
    }

    /// Gives each hole in the path one parameter, and drops parameters that cannot be sent.
    pub(super) fn fit_parameters(&mut self, operation: &mut Operation, place: &Place) {
        let parameters = &mut operation.parameters;
        let find = |parameters: &[Parameter], name: &str, location| {
            parameters
                .iter()
                .position(|p| p.name == name && p.location == location)
        };
        let is_declared = |name: &str| find(parameters, name, Location::Path).is_some();
        operation.path = template::normalized(&operation.path, is_declared);
        let holes: BTreeSet<_> = template::holes(&operation.path).collect();
        let query = operation.path.split_once('?').unwrap_or_default().1;
        for &hole in &holes {
            if find(parameters, hole, Location::Path).is_some() {
                continue;
            }
            let in_query = template::holes(query).any(|name| name == hole);
            let schema = match find(parameters, hole, Location::Query).filter(|_| in_query) {
                Some(index) => parameters.remove(index).schema,
                None => {
                    self.warn(
                        place,
                        format!(
                            "the path parameter `{hole}` is not declared, and is taken as a string"
                        ),
                    );
                    json!({ "type": "string" })
                }
            };
            parameters.push(usual(hole, Location::Path, true, schema));
        }
        parameters.retain(|parameter| {
            let name = parameter.name.as_str();
            let fault = match parameter.location {
                Location::Path if !holes.contains(name) => "is not in the path",
                Location::Header if http::HeaderName::try_from(name).is_err() => {
                    "is no header name"
                }
                _ => return !self.is_set_by_client(parameter),
            };
            self.warn(
                place,
                format!("the parameter `{name}` {fault}, and is left out"),
            );
            false
        });
    }

    /// A generated value in such a parameter would replace the credentials or the media type.
    fn is_set_by_client(&self, parameter: &Parameter) -> bool {
        let is_named = |name: &str| name.eq_ignore_ascii_case(&parameter.name);
        let is_key = |scheme: &AuthScheme| {
            matches!(scheme, AuthScheme::ApiKey { location, name }
                if *location == parameter.location && is_named(name))
        };
        parameter.location == Location::Header && CLIENT_HEADERS.into_iter().any(is_named)
            || self.api.services[0].schemes.values().any(is_key)
    }
}
