//! What one operation is about.

use specguard_runtime::contract::Location;
use specguard_runtime::exchange::is_read;

use super::catalogue::OpId;
use super::record::Record;
use super::route::Route;
use crate::plan::words::{has_word, is_one_of, mentions, noun, singular, snake};
use crate::spec::{Api, JsonType, Operation};

/// Verbs that say that a new record comes of it.
const CREATING: &str =
    "create new register signup upload fork generate copy clone duplicate migrate insert";

/// What is known of one operation before any link is made.
#[derive(Debug)]
pub struct Entry<'a> {
    pub id: OpId,
    pub key: String,
    pub operation: &'a Operation,
    pub route: Route,
    /// The noun of its path's last literal.
    pub kind: String,
    /// The noun of the shared schema that it returns.
    pub schema_kind: Option<String>,
    /// Its id and the first word of its summary, in snake_case.
    pub verbs: String,
    /// What it says about conflicts, in snake_case, if it documents any.
    pub conflicts: Option<String>,
    pub returned: Option<Record<'a>>,
    /// Whether it returns bare strings or numbers where others return records.
    pub returns_scalars: bool,
    pub sent: Option<Record<'a>>,
}

impl<'a> Entry<'a> {
    pub(super) fn new(api: &'a Api, id: OpId, operation: &'a Operation) -> Self {
        let route = Route::of(api, operation);
        let kind = route
            .uploads_to()
            .or_else(|| route.literals(route.resource_len()).next_back())
            .map(noun)
            .unwrap_or_default();
        let returned = Record::returned(api, operation, &kind);
        let returned_type = returned
            .as_ref()
            .and_then(|record| api.flatten(&record.node).main_type());
        let first_word = operation
            .summary
            .split_whitespace()
            .next()
            .unwrap_or_default();
        let first_word = singular(&snake(first_word));
        Self {
            id,
            key: operation.key(),
            schema_kind: returned
                .as_ref()
                .and_then(|record| record.schema)
                .map(schema_noun),
            verbs: format!(
                "{}_{first_word}",
                snake(operation.id.as_deref().unwrap_or_default())
            ),
            conflicts: operation
                .responses
                .get("409")
                .map(|response| snake(&response.description)),
            returns_scalars: matches!(returned_type, Some(JsonType::String | JsonType::Integer)),
            sent: Record::sent(api, operation, &kind),
            operation,
            route,
            kind,
            returned,
        }
    }

    pub fn is(&self, method: &str) -> bool {
        self.operation.method == method
    }

    pub fn is_read(&self) -> bool {
        is_read(&self.operation.method)
    }

    pub fn documents(&self, status: &str) -> bool {
        self.operation.responses.contains_key(status)
    }

    /// Whether what it says about conflicts has this snake_case name in it.
    pub fn conflicts_over(&self, name: &str) -> bool {
        self.conflicts
            .as_ref()
            .is_some_and(|prose| mentions(prose, name))
    }

    pub fn schema(&self) -> Option<&'a str> {
        self.returned.as_ref()?.schema
    }

    pub fn returns_list(&self) -> bool {
        self.returned
            .as_ref()
            .is_some_and(|record| record.list.is_some())
    }

    /// Whether it is a GET of a whole collection.
    pub fn is_list(&self) -> bool {
        self.is("GET") && self.returns_list() && !self.is_item()
    }

    /// The nouns that its records go by.
    pub fn nouns(&self) -> impl Iterator<Item = &str> {
        [self.kind.as_str()]
            .into_iter()
            .chain(self.schema_kind.as_deref())
    }

    pub fn is_called(&self, kind: &str) -> bool {
        self.nouns().any(|noun| noun == kind)
    }

    /// Whether its name or its path says that it creates.
    pub fn says_create(&self) -> bool {
        has_word(&self.verbs, CREATING) || self.path_says_create()
    }

    pub fn is_deprecated(&self) -> bool {
        has_word(&self.verbs, "deprecated legacy")
    }

    pub fn path_says_create(&self) -> bool {
        self.route
            .last_literal()
            .is_some_and(|word| is_one_of(&singular(word), CREATING))
    }

    /// Whether a request with the path alone is valid.
    pub fn needs_only_a_path(&self) -> bool {
        self.operation
            .parameters
            .iter()
            .all(|parameter| !parameter.required || parameter.location == Location::Path)
    }

    /// Whether it ends in a hole, and so is about one record.
    pub fn is_item(&self) -> bool {
        self.route.resource_len() > 0 && self.route.scope_len() == self.route.resource_len()
    }
}

/// The noun in a schema's name: `pet` in `v1.PetResponse`.
fn schema_noun(schema: &str) -> String {
    let name = snake(schema.rsplit('.').next().unwrap_or(schema));
    let words = name
        .split('_')
        .filter(|word| !is_one_of(word, "response dto model out read view resource schema"));
    noun(&words.collect::<Vec<_>>().join("_"))
}
