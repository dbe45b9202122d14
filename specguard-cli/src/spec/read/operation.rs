//! Paths and their operations.

use std::collections::HashMap;

use percent_encoding::percent_decode_str;
use serde_json::json;
use specguard_runtime::redact::unescape_token;

use super::place::{Object, Place};
use super::{Dialect, Reader};
use crate::spec::{Operation, Warning};

const METHODS: [&str; 9] = [
    "get", "put", "post", "delete", "options", "head", "patch", "trace", "query",
];

impl<'a> Reader<'a> {
    pub(super) fn paths(&mut self) {
        let root = Object(vec![self.root.clone()]);
        for (path, place) in self.map(&root, "paths") {
            if !path.starts_with("x-") {
                self.path_item(path, place);
            }
        }
        if let Some(webhooks) = root
            .get("webhooks")
            .filter(|all| all.members().next().is_some())
        {
            self.warn(
                &webhooks,
                "webhooks are requests that the API sends, and are left out",
            );
        }
        self.resolve_links();
    }

    fn path_item(&mut self, path: &str, place: Place<'a>) {
        let item = self.object(place.clone());
        let Some(item) = item.filter(|item| item.place().value.is_object()) else {
            return self.warn(&place, format!("{path} is left out: it cannot be read"));
        };
        let mut operations = item.members();
        operations.retain(|key, _| METHODS.contains(&key.to_ascii_lowercase().as_str()));
        operations.extend(self.map(&item, "additionalOperations"));
        for (method, place) in operations {
            let method = method.to_ascii_uppercase();
            let object = self.object(place.clone());
            let read = match object.filter(|object| object.place().value.is_object()) {
                Some(object) => self.operation(&method, path, &item, &object),
                None => Err("it cannot be read".to_owned()),
            };
            match read {
                Ok(operation) => self.add(operation, &place),
                Err(reason) => self.warn(&place, format!("{method} {path} is left out: {reason}")),
            }
        }
    }

    /// An operation with nothing but its address and place.
    pub(super) fn bare_operation(
        method: &str,
        path: &str,
        place: &Place,
    ) -> Result<Operation, String> {
        http::Method::from_bytes(method.as_bytes()).map_err(|error| error.to_string())?;
        if path.contains(char::is_control) {
            return Err("its path holds a control character".to_owned());
        }
        Ok(Operation {
            method: method.to_owned(),
            path: path.to_owned(),
            file: place.file.name.clone(),
            pointer: place.pointer.clone(),
            ..Operation::default()
        })
    }

    fn operation(
        &mut self,
        method: &str,
        path: &str,
        item: &Object<'a>,
        object: &Object<'a>,
    ) -> Result<Operation, String> {
        let mut operation = Self::bare_operation(method, path, object.place())?;
        let root = Object(vec![self.root.clone()]);
        let prose = ["tags", "summary", "description", "operationId"];
        let base = json!({ "responses": {} });
        let typed: openapiv3::Operation = self
            .typed(object, base, &prose)
            .map_err(|error| error.to_string())?;
        let is_written = |text: &String| !text.trim().is_empty();
        operation.id = typed.operation_id.filter(is_written);
        operation.tags = typed.tags;
        let summary = typed.summary.filter(is_written).or(typed.description);
        operation.summary = summary.unwrap_or_default();
        operation.security = self
            .security(object)
            .or_else(|| self.security(&root))
            .unwrap_or_default();

        let declared = self.declared_parameters(item, object);
        operation.body = match self.dialect {
            Dialect::Swagger => self.swagger_body(object, &declared),
            _ => self.request_body(object),
        };
        // Servers and proxies ignore such a body, and some refuse it.
        if matches!(method, "GET" | "HEAD") {
            operation.body.take_if(|body| !body.required);
        }
        for parameter in &declared {
            let read = self.parameter(parameter);
            operation.parameters.extend(read);
        }
        self.fit_parameters(&mut operation, object.place());
        operation.responses = self.responses(object);

        let own_base = self.server_path(object).or_else(|| self.server_path(item));
        if own_base.is_some_and(|own| own != self.api.services[0].base_path) {
            let message =
                "this operation has a server of its own, but its tests use the suite's base URL";
            self.warn(object.place(), message);
        }
        Ok(operation)
    }

    fn security(&mut self, owner: &Object<'a>) -> Option<Vec<Vec<String>>> {
        let ways = self.object(owner.get("security")?)?;
        let names = |way: Place| match way.value.as_str() {
            Some(name) => vec![name.to_owned()],
            None => way.members().map(|(name, _)| name.to_owned()).collect(),
        };
        Some(match ways.place() {
            one if one.value.is_object() => vec![names(one.clone())],
            list => list.items().map(names).collect(),
        })
    }

    /// Until here a link's target is as written: an operation id, or a reference to an operation.
    fn resolve_links(&mut self) {
        let mut keys = HashMap::new();
        for operation in self.api.operations.iter().rev() {
            keys.extend(operation.id.clone().map(|id| (id, operation.key())));
        }
        for operation in &mut self.api.operations {
            for (status, response) in &mut operation.responses {
                for mut link in std::mem::take(&mut response.links) {
                    let written = link.target;
                    let key = keys
                        .get(&written)
                        .cloned()
                        .or_else(|| referenced_key(&written));
                    match key.filter(|key| self.keys.contains(key)) {
                        Some(key) => {
                            link.target = key;
                            response.links.push(link);
                        }
                        None => self.api.warnings.push(Warning {
                            file: operation.file.clone(),
                            pointer: format!("{}/responses/{status}", operation.pointer),
                            message: format!(
                                "the link to `{written}` names no operation, and is left out"
                            ),
                        }),
                    }
                }
            }
        }
    }
}

/// `GET /pets` for `#/paths/~1pets/get`.
fn referenced_key(reference: &str) -> Option<String> {
    let reference = percent_decode_str(reference).decode_utf8_lossy();
    let (path, method) = reference.split_once("#/paths/")?.1.rsplit_once('/')?;
    let path = unescape_token(path);
    Some(format!("{} {path}", method.to_ascii_uppercase()))
}
