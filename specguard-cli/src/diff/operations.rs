//! Compares operations: their credentials, inputs and responses.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;

use super::shape::Graph;
use super::snapshot::{ANONYMOUS, BODY, Part, Reply, Snapshot, Terms};
use super::values::{Comparer, below, paired, presence};
use crate::report::{Finding, Rule};
use crate::spec::{Direction, holes};

/// Every change from `old` to `new`. A finding names its operation as `new` does, unless it is gone.
pub fn compare(old: &Snapshot, new: &Snapshot) -> Vec<Finding> {
    compare_among(old, new, &|_| true)
}

/// Like [`compare`], for the `wanted` operations alone.
pub fn compare_among(
    old: &Snapshot,
    new: &Snapshot,
    wanted: &dyn Fn(&str) -> bool,
) -> Vec<Finding> {
    let mut comparison = Comparison {
        comparer: Comparer::new(Graph::of(old, wanted), Graph::of(new, wanted)),
        endpoint: "",
        status: None,
        findings: Vec::new(),
    };
    let mut added: BTreeMap<_, _> = new
        .operations
        .iter()
        .filter(|(key, _)| wanted(key) && !old.operations.contains_key(*key))
        .collect();
    let mut by_urls: BTreeMap<_, _> = added.keys().map(|&key| (without_names(key), key)).collect();
    for (key, before) in old.operations.iter().filter(|(key, _)| wanted(key)) {
        let renamed = || added.remove_entry(by_urls.remove(&without_names(key))?);
        match new.operations.get_key_value(key).or_else(renamed) {
            Some((new_key, after)) => comparison.operation((key, before), (new_key, after)),
            None => comparison.whole(key, Rule::OperationRemoved, "is no longer described"),
        }
    }
    for key in added.into_keys() {
        comparison.whole(key, Rule::OperationAdded, "is new");
    }
    merged(comparison.findings)
}

/// `GET /pets/{}` for `GET /pets/{id}`. The `{service}` before the path stays.
pub fn without_names(key: &str) -> String {
    let (start, path) = key.split_at(key.find('/').unwrap_or_default());
    start.to_owned()
        + &holes(path).fold(path.to_owned(), |path, name| {
            path.replace(&format!("{{{name}}}"), "{}")
        })
}

/// One finding for each rule in each place, since those two make its id.
fn merged(findings: Vec<Finding>) -> Vec<Finding> {
    let mut details = BTreeMap::<_, BTreeSet<String>>::new();
    for Finding {
        rule,
        endpoint,
        status,
        field,
        detail,
    } in findings
    {
        details
            .entry((endpoint, status, field, rule))
            .or_default()
            .insert(detail);
    }
    let findings = details
        .into_iter()
        .map(|((endpoint, status, field, rule), details)| Finding {
            rule,
            endpoint,
            status,
            field,
            detail: Vec::from_iter(details).join("; "),
        });
    findings.collect()
}

struct Comparison<'a> {
    comparer: Comparer<'a>,
    /// The operation being compared.
    endpoint: &'a str,
    /// The response being compared, or `None` for the request.
    status: Option<&'a str>,
    findings: Vec<Finding>,
}

impl<'a> Comparison<'a> {
    fn report(&mut self, rule: Rule, field: &str, detail: impl Into<String>) {
        self.findings.push(Finding {
            rule,
            endpoint: self.endpoint.to_owned(),
            status: self.status.map(str::to_owned),
            field: field.to_owned(),
            detail: detail.into(),
        });
    }

    fn whole(&mut self, key: &'a str, rule: Rule, detail: &str) {
        (self.endpoint, self.status) = (key, None);
        self.report(rule, "", detail);
    }

    fn operation(
        &mut self,
        (old_key, old): (&str, &'a Terms),
        (new_key, new): (&'a str, &'a Terms),
    ) {
        (self.endpoint, self.status) = (new_key, None);
        if old_key != new_key {
            self.report(Rule::ParameterRenamed, "", format!("was {old_key}"));
        }
        self.credentials(&old.auth, &new.auth);
        let renames = holes(old_key).zip(holes(new_key));
        let renames: BTreeMap<_, _> = renames
            .map(|(old, new)| (format!("path {old}"), format!("path {new}")))
            .collect();
        let before = old
            .inputs
            .iter()
            .map(|(name, part)| (renames.get(name).unwrap_or(name), part))
            .collect();
        for (name, before, after) in paired(&before, &new.inputs.iter().collect()) {
            self.input(name, before.copied(), after.copied());
        }
        if !old.accepts.is_empty() && !new.accepts.is_empty() {
            self.media_types(&old.accepts, &new.accepts);
        }
        self.responses(&old.responses, &new.responses);
    }

    fn credentials(&mut self, old: &BTreeSet<String>, new: &BTreeSet<String>) {
        let serves = |sent: &str, way: &str| {
            way == ANONYMOUS
                || way
                    .split(" and ")
                    .all(|part| sent.split(" and ").any(|have| have == part))
        };
        let words = |ways: &BTreeSet<String>| Vec::from_iter(ways.iter().cloned()).join(", or ");
        let rule = match old
            .iter()
            .all(|sent| new.iter().any(|way| serves(sent, way)))
        {
            true => Rule::CredentialsAccepted,
            false => Rule::CredentialsRefused,
        };
        if old != new {
            self.report(
                rule,
                "",
                format!("took {}; now takes {}", words(old), words(new)),
            );
        }
    }

    fn input(&mut self, name: &str, old: Option<&'a Part>, new: Option<&'a Part>) {
        let required = |part: Option<&Part>| part.map(|part| part.required);
        if let Some((rule, detail)) = presence(Direction::Request, required(old), required(new)) {
            self.report(rule, name, detail);
        }
        let Some((old, new)) = old.zip(new) else {
            return;
        };
        let start = if name == BODY { "" } else { name };
        self.schemas(start, &old.schema, &new.schema, Direction::Request);
        for (field, before, after) in paired(&old.styles, &new.styles) {
            // A field that comes or goes takes its style with it.
            let is_kept =
                field.is_empty() || self.comparer.both_have(&old.schema, &new.schema, field);
            if before != after && is_kept {
                let [before, after] =
                    [before, after].map(|style| style.map_or("the usual one", String::as_str));
                self.report(
                    Rule::InputEncodingChanged,
                    &below(start, field),
                    format!("style was {before}, now {after}"),
                );
            }
        }
    }

    fn media_types(&mut self, old: &BTreeSet<String>, new: &BTreeSet<String>) {
        for lost in old
            .difference(new)
            .filter(|lost| !new.iter().any(|kept| overlap(lost, kept)))
        {
            self.report(
                Rule::InputEncodingChanged,
                BODY,
                format!("no longer takes {lost}"),
            );
        }
        for gained in new.difference(old) {
            self.report(Rule::InputLoosened, BODY, format!("now takes {gained}"));
        }
    }

    fn schemas(&mut self, start: &str, old: &'a Value, new: &'a Value, direction: Direction) {
        let roots = (
            self.comparer.old.root(old, direction),
            self.comparer.new.root(new, direction),
        );
        for change in self.comparer.changes(roots, direction) {
            self.report(change.rule, &below(start, &change.path), change.detail);
        }
    }

    fn responses(&mut self, old: &'a BTreeMap<String, Reply>, new: &'a BTreeMap<String, Reply>) {
        let is_success = |status: &str| status.starts_with(['2', '3']);
        let mut added: BTreeMap<_, _> = new
            .iter()
            .filter(|(status, _)| !old.contains_key(*status))
            .collect();
        for (status, before) in old {
            self.status = Some(status);
            if let Some(after) = new.get(status) {
                self.reply(before, after);
                continue;
            }
            let same_class = |other: &&&String| other.get(..1) == status.get(..1);
            let by_range = |other: &&&String| {
                same_class(other) && (status.ends_with("XX") || other.ends_with("XX"))
            };
            let heir = added.keys().find(by_range).map(|heir| (*heir, false));
            let heir = heir.or_else(|| {
                added
                    .keys()
                    .find(|other| is_success(status) && is_success(other))
                    .map(|heir| (*heir, true))
            });
            match heir {
                Some((heir, is_other)) => {
                    let rule = if is_other {
                        Rule::StatusChanged
                    } else {
                        Rule::StatusAdded
                    };
                    self.report(rule, "", format!("was {status}, now {heir}"));
                    self.reply(before, &new[heir]);
                    if !heir.ends_with("XX") {
                        added.remove(heir);
                    }
                }
                None if is_success(status) => {
                    self.report(Rule::StatusChanged, "", "is no longer described")
                }
                None => self.report(Rule::StatusRemoved, "", "is no longer described"),
            }
        }
        for status in added.into_keys() {
            self.status = Some(status);
            self.report(Rule::StatusAdded, "", "is new");
        }
    }

    fn reply(&mut self, old: &'a Reply, new: &'a Reply) {
        for (media_type, before) in &old.content {
            let overlapping = || {
                new.content
                    .iter()
                    .find(|(other, _)| overlap(media_type, other))
                    .map(|(_, schema)| schema)
            };
            match new.content.get(media_type).or_else(overlapping) {
                Some(after) => self.schemas("", before, after, Direction::Response),
                None => self.report(
                    Rule::MediaTypeChanged,
                    "",
                    format!("no longer comes as {media_type}"),
                ),
            }
        }
        for media_type in new
            .content
            .keys()
            .filter(|media_type| !old.content.contains_key(*media_type))
        {
            self.report(
                Rule::ResponseNarrowed,
                "",
                format!("can now come as {media_type}"),
            );
        }
        for (name, before, after) in paired(&old.headers, &new.headers) {
            let field = format!("header {name}");
            let required = |part: Option<&Part>| part.map(|part| part.required);
            match presence(Direction::Response, required(before), required(after)) {
                Some((Rule::RequiredFieldRemoved, detail)) => {
                    self.report(Rule::HeaderRemoved, &field, detail)
                }
                Some((rule, detail)) => self.report(rule, &field, detail),
                None => {}
            }
            if let Some((before, after)) = before.zip(after) {
                self.schemas(&field, &before.schema, &after.schema, Direction::Response);
            }
        }
    }
}

/// Whether two media types are the same, or one is a range that holds the other.
fn overlap(one: &str, other: &str) -> bool {
    let mut halves = one.split('/').zip(other.split('/'));
    halves.all(|(one, other)| one == other || one == "*" || other == "*")
}
