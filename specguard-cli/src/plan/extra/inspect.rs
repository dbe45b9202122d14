//! Checks one proposed value against the description and the safety rules.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value;
use specguard_runtime::contract::Location;
use specguard_runtime::redact::MASK;
use specguard_runtime::redact::unescape_token;
use specguard_runtime::template::escape;

use crate::plan::Input;
use crate::plan::message::Place;
use crate::plan::values::{Draft, Late, RISKY_SWITCHES, Site, Verifier};
use crate::plan::words::{ROLES, has_word, is_id, is_one_of, last_word, snake};
use crate::spec::{Api, JsonType, Operation};

const UNIQUE: &str = "{unique}";
const LONGEST_VALUE: usize = 4000;

/// Looks at what is proposed for one operation. Each error says why a proposal is dropped.
pub(super) struct Inspector<'i, 'a> {
    pub api: &'a Api,
    pub verifier: &'i Verifier<'a>,
    pub operation: &'a Operation,
    /// Whether a field that the description does not name is taken, where it allows others.
    pub takes_undescribed: bool,
}

impl<'a> Inspector<'_, 'a> {
    /// The part of the request that `text` names. The path is the planner's alone.
    pub fn place<'t>(&self, text: &'t str) -> Result<(Place, &'t str, Site<'a>), String> {
        let found = Place::parse(text)
            .filter(|(place, _)| !place.is_path())
            .and_then(|(place, pointer)| {
                let root = match &place {
                    Place::Body => self.operation.body.as_ref().map(|body| {
                        Site::root(self.api, "", (&body.schema).into(), body.required, 0)
                    }),
                    Place::Parameter(location, name) => {
                        let declared = self
                            .operation
                            .parameters
                            .iter()
                            .find(|it| it.location == *location && it.name == *name);
                        declared.map(|it| {
                            Site::root(self.api, name, (&it.schema).into(), it.required, 0)
                        })
                    }
                };
                Some((place, pointer, self.descend(root?, pointer)?))
            });
        found.ok_or_else(|| format!("`{text}` is no field or parameter that can be changed"))
    }

    /// Whether the response with this status can hold something at `pointer`.
    pub fn returns(&self, status: u16, pointer: &str) -> bool {
        let Some(schema) = self
            .operation
            .response(status)
            .and_then(|response| response.json_schema())
        else {
            return false;
        };
        pointer.starts_with('/')
            && self
                .descend(Site::root(self.api, "", schema.into(), true, 0), pointer)
                .is_some()
    }

    fn descend(&self, root: Site<'a>, pointer: &str) -> Option<Site<'a>> {
        pointer.split('/').skip(1).try_fold(root, |site, token| {
            self.child(&site, &unescape_token(token))
        })
    }

    fn child(&self, site: &Site<'a>, key: &str) -> Option<Site<'a>> {
        let flat = &site.flat;
        let is_open = !flat.closed && (self.takes_undescribed || flat.properties.is_empty());
        match flat.main_type() {
            Some(JsonType::Array) => Some(site.item(self.api, key.parse().ok()?)),
            None | Some(JsonType::Object) if is_open || flat.properties.contains_key(key) => {
                Some(site.field(self.api, key))
            }
            _ => None,
        }
    }

    /// `value` as it would be sent, if that is safe and, where it `must_fit`, valid.
    pub fn draft(
        &self,
        place: &Place,
        site: &Site<'a>,
        value: &Value,
        must_fit: bool,
    ) -> Result<Draft, String> {
        let label = format!("{place}{}", site.pointer);
        let is_header = matches!(
            place,
            Place::Parameter(Location::Header | Location::Cookie, _)
        );
        let fault = match value.as_str() {
            _ if value.to_string().len() > LONGEST_VALUE => Some("is too long"),
            Some(text) if is_header && text.contains(char::is_control) => {
                Some("cannot be sent in a header")
            }
            _ => self.risk(&site.name, value),
        };
        if let Some(fault) = fault {
            return Err(format!("the value of `{label}` {fault}"));
        }
        let mut draft = Draft::of(value);
        draft.visit_mut(&mut |leaf| {
            if let Draft::Literal(Value::String(text)) = leaf
                && let Some(template) = template(text)
            {
                let stand_in = text.replace(UNIQUE, "a1b2c3d4e5f6").into();
                *leaf = Draft::Late(Late::Fresh(template), stand_in);
            }
        });
        match must_fit && !self.verifier.check(&site.node).admits(&draft) {
            true => Err(format!(
                "the value of `{label}` is not valid, yet success is expected"
            )),
            false => Ok(draft),
        }
    }

    /// How `value`, in a field with this snake_case name, could reach beyond the suite's own records.
    fn risk(&self, name: &str, value: &Value) -> Option<&'static str> {
        let is_write = !matches!(self.operation.method.as_str(), "GET" | "HEAD");
        let is_key = is_id(name) || is_one_of(last_word(name), ROLES);
        match value {
            Value::Object(fields) => fields
                .iter()
                .find_map(|(key, field)| self.risk(&snake(key), field)),
            Value::Array(items) => items.iter().find_map(|item| self.risk(name, item)),
            Value::String(text) if text.contains(MASK) => Some("stands for a secret"),
            Value::String(text) if names_real_host(text) => {
                Some("names a host that is not reserved for examples")
            }
            _ if !is_write || is_blank(value) => None,
            Value::String(text)
                if is_one_of(&text.to_lowercase(), "admin administrator root superuser") =>
            {
                Some("could grant rights")
            }
            _ if is_key => Some("could name somebody's record"),
            _ if has_word(name, RISKY_SWITCHES)
                && (*value == true || *value == 1 || *value == "true") =>
            {
                Some("turns on a risky switch")
            }
            _ => None,
        }
    }
}

/// Whether `value` names nothing and asks for nothing.
pub(super) fn is_blank(value: &Value) -> bool {
    value.is_null() || *value == false || value.as_str().is_some_and(|text| text.trim().is_empty())
}

/// The template for `text`, if a part of it is to be drawn.
fn template(text: &str) -> Option<String> {
    text.contains(UNIQUE)
        .then(|| Vec::from_iter(text.split(UNIQUE).map(escape)).join(UNIQUE))
}

/// Whether a server that acts on `text` could call, or write to, somebody.
fn names_real_host(text: &str) -> bool {
    static HOST: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"://([^/?#\s]*)|@([\w-]+\.[\w.-]+)|\b(\d{1,3}(?:\.\d{1,3}){3}|localhost)\b")
            .expect("it is valid")
    });
    HOST.captures_iter(text).any(|found| {
        let (_, [host]) = found.extract();
        let host = format!(".{}", host.to_ascii_lowercase());
        let reserved = [
            ".example.com",
            ".example.net",
            ".example.org",
            ".example",
            ".invalid",
            ".test",
        ];
        host.contains('\\') || !reserved.iter().any(|ending| host.ends_with(ending))
    })
}

/// The inputs of `suite.yaml` for those of the proposed changes to `operation` that pass every
/// check. A change is a place with its new value, or with `None` to leave it out.
pub fn repairs(
    api: &Api,
    operation: &Operation,
    changes: &BTreeMap<String, Option<Value>>,
    reason: &str,
) -> BTreeMap<String, Input> {
    // Servers do want fields that their descriptions lack.
    let inspector = Inspector {
        api,
        verifier: &Verifier::new(api),
        operation,
        takes_undescribed: true,
    };
    let input = |text: &str, change: &Option<Value>| {
        let (place, _, site) = inspector.place(text).ok().filter(|_| !text.is_empty())?;
        let blank = Input {
            reason: Some(reason.to_owned()),
            ..Input::default()
        };
        let Some(value) = change else {
            return (!site.required).then_some(Input {
                omit: true,
                ..blank
            });
        };
        Some(match inspector.draft(&place, &site, value, true).ok()? {
            Draft::Late(Late::Fresh(template), _) => Input {
                fresh: Some(template),
                ..blank
            },
            fixed => Input {
                value: Some(fixed.sample(0)),
                ..blank
            },
        })
    };
    changes
        .iter()
        .filter_map(|(text, change)| Some((text.clone(), input(text, change)?)))
        .collect()
}
