//! Compares what two schemas admit, field by field.

use std::cmp::{Ordering, Reverse};
use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet, VecDeque};

use serde_json::Value;

use super::shape::{Graph, Shape, ShapeId};
use super::variant::{Field, Variant};
use crate::report::Rule;
use crate::spec::{Direction, JsonType};

/// Down to this depth a shared schema's change is reported at each use. Deeper, the paths
/// through a large description are beyond counting, and it is reported at the nearest.
const EVERY_USE_DEPTH: usize = 2;

/// An old shape and the new one in its place.
type Pair = (ShapeId, ShapeId);

/// One difference, at a dotted path.
#[derive(Clone)]
pub(super) struct Change {
    pub rule: Rule,
    pub path: String,
    pub detail: String,
}

/// Compares shapes of two graphs, each pair once.
pub(super) struct Comparer<'a> {
    pub old: Graph<'a>,
    pub new: Graph<'a>,
    levels: HashMap<Pair, Level>,
}

/// How two shapes differ at their top, and which of their children differ.
#[derive(Default)]
struct Level {
    /// Each with the fingerprints of the two variants that it is in, if any.
    changes: Vec<(Option<(u64, u64)>, Change)>,
    children: Vec<(String, Pair)>,
}

/// Works out one [`Level`].
struct Step<'c, 'a> {
    old: &'c Graph<'a>,
    new: &'c Graph<'a>,
    direction: Direction,
    /// The fingerprints of the variants being compared.
    within: Option<(u64, u64)>,
    level: Level,
}

/// Each key of either map, with what each has for it.
pub(super) fn paired<'m, K: Ord, V>(
    old: &'m BTreeMap<K, V>,
    new: &'m BTreeMap<K, V>,
) -> impl Iterator<Item = (&'m K, Option<&'m V>, Option<&'m V>)> {
    let keys: BTreeSet<_> = old.keys().chain(new.keys()).collect();
    keys.into_iter()
        .map(|key| (key, old.get(key), new.get(key)))
}

/// `path` with one more step.
pub(super) fn below(path: &str, step: &str) -> String {
    let is_joined = path.is_empty() || step.is_empty() || step.starts_with('[');
    format!("{path}{}{step}", if is_joined { "" } else { "." })
}

/// What it means that a field is required, optional or, as `None`, not there.
pub(super) fn presence(
    direction: Direction,
    old: Option<bool>,
    new: Option<bool>,
) -> Option<(Rule, &'static str)> {
    let (in_request, in_response, detail) = match (old, new) {
        (None, Some(true)) => (Rule::InputRequired, Rule::FieldAdded, "new, and required"),
        (None, Some(false)) => (Rule::InputAdded, Rule::FieldAdded, "new, and optional"),
        (Some(true), None) => (
            Rule::InputRemoved,
            Rule::RequiredFieldRemoved,
            "was required, and is gone",
        ),
        (Some(false), None) => (
            Rule::InputRemoved,
            Rule::OptionalFieldRemoved,
            "was optional, and is gone",
        ),
        (Some(false), Some(true)) => (
            Rule::InputRequired,
            Rule::ResponseNarrowed,
            "was optional, now required",
        ),
        (Some(true), Some(false)) => (
            Rule::InputOptional,
            Rule::FieldNoLongerRequired,
            "was required, now optional",
        ),
        _ => return None,
    };
    Some((by_direction(direction, (in_request, in_response)), detail))
}

/// The rule for an edit in a request, and the one for the same edit in a response.
type Rules = (Rule, Rule);

const NARROWED: Rules = (Rule::InputNarrowed, Rule::ResponseNarrowed);
const LOOSENED: Rules = (Rule::InputLoosened, Rule::ResponseLoosened);
const DIFFERENT: Rules = (Rule::InputRuleChanged, Rule::ResponseLoosened);
const TYPE_LOST: Rules = (Rule::InputTypeChanged, Rule::ResponseNarrowed);
const TYPE_GAINED: Rules = (Rule::InputLoosened, Rule::TypeWidened);
const TYPE_REPLACED: Rules = (Rule::InputTypeChanged, Rule::TypeChanged);

fn by_direction(direction: Direction, (in_request, in_response): Rules) -> Rule {
    match direction {
        Direction::Request => in_request,
        Direction::Response => in_response,
    }
}

impl<'a> Comparer<'a> {
    pub fn new(old: Graph<'a>, new: Graph<'a>) -> Self {
        Self {
            old,
            new,
            levels: HashMap::new(),
        }
    }

    /// Whether both request schemas have this field at their top.
    pub fn both_have(&self, old: &'a Value, new: &'a Value, field: &str) -> bool {
        [(&self.old, old), (&self.new, new)]
            .into_iter()
            .all(|(graph, schema)| {
                let mut variants = graph.shapes[graph.root(schema, Direction::Request)]
                    .variants
                    .iter();
                variants.any(|variant| variant.fields.contains_key(field))
            })
    }

    /// Every difference in and below `root`, the nearest first.
    pub fn changes(&mut self, root: Pair, direction: Direction) -> Vec<Change> {
        let mut changes = Vec::new();
        if self.old.fingerprint(root.0) == self.new.fingerprint(root.1) {
            return changes;
        }
        let (mut seen, mut first_uses) = (HashSet::from([root]), HashMap::new());
        let mut pending = VecDeque::from([(root, String::new(), vec![root])]);
        while let Some((pair, path, trail)) = pending.pop_front() {
            let level = self.levels.entry(pair).or_insert_with(|| {
                let mut step = Step {
                    old: &self.old,
                    new: &self.new,
                    direction,
                    within: None,
                    level: Level::default(),
                };
                step.shapes(&self.old.shapes[pair.0], &self.new.shapes[pair.1]);
                step.level
            });
            for (within, change) in &level.changes {
                // Many unions may hold the same object, each as a shape of its own.
                let is_first = within
                    .is_none_or(|variants| *first_uses.entry(variants).or_insert(pair) == pair);
                if is_first || trail.len() <= EVERY_USE_DEPTH + 1 {
                    changes.push(Change {
                        path: below(&path, &change.path),
                        ..change.clone()
                    });
                }
            }
            for (step, child) in &level.children {
                if seen.insert(*child) || trail.len() <= EVERY_USE_DEPTH && !trail.contains(child) {
                    pending.push_back((
                        *child,
                        below(&path, step),
                        [&trail[..], &[*child]].concat(),
                    ));
                }
            }
        }
        changes
    }
}

impl Step<'_, '_> {
    fn report(&mut self, rules: Rules, detail: String) {
        let rule = by_direction(self.direction, rules);
        self.report_at("", rule, detail);
    }

    fn report_at(&mut self, step: &str, rule: Rule, detail: String) {
        self.level.changes.push((
            self.within,
            Change {
                rule,
                path: step.to_owned(),
                detail,
            },
        ));
    }

    fn descend(&mut self, step: &str, old: ShapeId, new: ShapeId) {
        if self.old.fingerprint(old) != self.new.fingerprint(new) {
            self.level.children.push((step.to_owned(), (old, new)));
        }
    }

    fn shapes(&mut self, old: &Shape, new: &Shape) {
        let is_any = |shape: &Shape| shape.variants.iter().any(|variant| variant.kind.is_none());
        let (pairs, lost, gained) = self.matched(old, new);
        let types = || {
            format!(
                "was {}, now {}",
                titles(&old.variants),
                titles(&new.variants)
            )
        };
        match (is_any(old), is_any(new)) {
            (true, false) => self.report(TYPE_LOST, types()),
            (false, true) => self.report(TYPE_GAINED, types()),
            (true, true) => {}
            _ if pairs.is_empty() && !lost.is_empty() && !gained.is_empty() => {
                self.report(TYPE_REPLACED, types())
            }
            _ => {
                if !lost.is_empty() {
                    self.report(TYPE_LOST, format!("can no longer be {}", titles(lost)));
                }
                if !gained.is_empty() {
                    self.report(TYPE_GAINED, format!("can now also be {}", titles(gained)));
                }
            }
        }
        match (old.nullable, new.nullable) {
            _ if is_any(old) || is_any(new) => {}
            (true, false) => self.report(TYPE_LOST, "can no longer be null".into()),
            (false, true) => self.report(
                (Rule::InputLoosened, Rule::FieldBecameNullable),
                "can now be null".into(),
            ),
            _ => {}
        }
        match (old.default, new.default) {
            (Some(before), Some(after)) if before != after => {
                self.report(DIFFERENT, format!("default was {before}, now {after}"))
            }
            (Some(before), None) => {
                self.report(DIFFERENT, format!("default was {before}, and is gone"))
            }
            (None, Some(after)) => self.report(LOOSENED, format!("default is now {after}")),
            _ => {}
        }
        for (old, new) in pairs {
            let prints = (
                self.old.variant_fingerprint(old),
                self.new.variant_fingerprint(new),
            );
            self.within = (old.kind == Some(JsonType::Object)).then_some(prints);
            self.variants(old, new);
        }
    }

    /// Pairs each old variant with the new one that is most like it. The rest are lost or gained.
    fn matched<'s, 'v>(&self, old: &'s Shape<'v>, new: &'s Shape<'v>) -> Matching<'s, 'v> {
        let distinct = |graph: &Graph, shape: &'s Shape<'v>| -> BTreeMap<u64, &'s Variant<'v>> {
            shape
                .variants
                .iter()
                .map(|variant| (graph.variant_fingerprint(variant), variant))
                .collect()
        };
        let (mut lost, mut gained) = (distinct(self.old, old), distinct(self.new, new));
        let is_union = lost.len().max(gained.len()) > 1;
        let mut pairs = Vec::new();
        lost.retain(|print, before| {
            gained
                .remove(print)
                .map(|after| pairs.push((*before, after)))
                .is_none()
        });
        let mut candidates = Vec::new();
        for (&old_print, before) in &lost {
            for (&new_print, after) in &gained {
                let likeness = self.likeness(before, after, is_union);
                candidates
                    .extend(likeness.map(|likeness| (Reverse(likeness), old_print, new_print)));
            }
        }
        candidates.sort_unstable();
        for (_, old_print, new_print) in candidates {
            if lost.contains_key(&old_print) && gained.contains_key(&new_print) {
                pairs.extend(lost.remove(&old_print).zip(gained.remove(&new_print)));
            }
        }
        (
            pairs,
            lost.into_values().collect(),
            gained.into_values().collect(),
        )
    }

    /// `None` for variants that cannot be versions of each other.
    fn likeness(
        &self,
        old: &Variant,
        new: &Variant,
        is_union: bool,
    ) -> Option<(bool, bool, usize)> {
        let is_number =
            |variant: &Variant| matches!(variant.kind, Some(JsonType::Integer | JsonType::Number));
        let common = || {
            old.fields
                .iter()
                .filter_map(|(name, before)| Some((before, new.fields.get(name)?)))
        };
        let has_other_tag = || {
            common().any(|(before, after)| {
                tag(self.old, before)
                    .zip(tag(self.new, after))
                    .is_some_and(|(one, other)| one != other)
            })
        };
        if old.kind != new.kind && !(is_number(old) && is_number(new))
            || is_union && has_other_tag()
        {
            return None;
        }
        let shared = 2000 * common().count() / (old.fields.len() + new.fields.len()).max(1);
        Some((
            old.kind == new.kind,
            old.name.is_some() && old.name == new.name,
            shared,
        ))
    }

    fn variants(&mut self, old: &Variant, new: &Variant) {
        match (old.kind, new.kind) {
            (Some(JsonType::Integer), Some(JsonType::Number)) => {
                self.report(TYPE_GAINED, "was integer, now number".into())
            }
            (Some(JsonType::Number), Some(JsonType::Integer)) => {
                self.report(TYPE_LOST, "was number, now integer".into())
            }
            _ => {}
        }
        self.choices(old.choices.as_ref(), new.choices.as_ref());
        self.limits(old, new);
        for (name, before, after) in paired(&old.fields, &new.fields) {
            let required = |field: Option<&Field>| field.map(|field| field.required);
            if let Some((mut rule, detail)) =
                presence(self.direction, required(before), required(after))
            {
                if rule == Rule::InputRemoved && new.limits.contains_key("additionalProperties") {
                    rule = Rule::InputForbidden;
                }
                self.report_at(name, rule, detail.to_owned());
            }
            if let Some((before, after)) = before.zip(after) {
                self.descend(name, before.shape, after.shape);
            }
        }
        for (step, before, after) in paired(&old.parts, &new.parts) {
            match (before, after) {
                (Some(&before), Some(&after)) => self.descend(step, before, after),
                // Closing or opening an object is reported among its limits.
                _ if step == "*" => {}
                (None, _) => self.report(NARROWED, format!("item {step} is now described")),
                (_, None) => self.report(LOOSENED, format!("item {step} is no longer described")),
            }
        }
        for (keyword, before, after) in paired(&old.conditions, &new.conditions) {
            if before.map(|&id| self.old.fingerprint(id))
                != after.map(|&id| self.new.fingerprint(id))
            {
                self.report(DIFFERENT, format!("`{keyword}` is different"));
            }
        }
    }

    fn choices(&mut self, old: Option<&BTreeSet<String>>, new: Option<&BTreeSet<String>>) {
        match (old, new) {
            (Some(old), Some(new)) => {
                if !old.is_subset(new) {
                    let detail = format!("lost {}", listed(old.difference(new), ", "));
                    self.report((Rule::InputEnumRemoved, Rule::EnumRemoved), detail);
                }
                if !new.is_subset(old) {
                    let detail = format!("gained {}", listed(new.difference(old), ", "));
                    self.report((Rule::InputEnumAdded, Rule::EnumAdded), detail);
                }
            }
            (None, Some(new)) => {
                self.report(NARROWED, format!("is now one of {}", listed(new, ", ")))
            }
            (Some(_), None) => self.report(LOOSENED, "is no longer an enum".into()),
            (None, None) => {}
        }
    }

    fn limits(&mut self, old: &Variant, new: &Variant) {
        for (&keyword, before, after) in paired(&old.limits, &new.limits) {
            match (before, after) {
                (None, Some(after)) => {
                    self.report(NARROWED, format!("{keyword} is now {}", after.text))
                }
                (Some(before), None) => self.report(
                    LOOSENED,
                    format!("{keyword} was {}, and is gone", before.text),
                ),
                (Some(before), Some(after)) if before != after => {
                    let rules = match after.strictness.partial_cmp(&before.strictness) {
                        Some(Ordering::Greater) => NARROWED,
                        Some(Ordering::Less) => LOOSENED,
                        _ if keyword == "format" && old.kind == new.kind => {
                            (Rule::InputEncodingChanged, Rule::FormatChanged)
                        }
                        _ => DIFFERENT,
                    };
                    self.report(
                        rules,
                        format!("{keyword} was {}, now {}", before.text, after.text),
                    );
                }
                _ => {}
            }
        }
    }
}

/// The pairs of old and new variants, the old ones that are left, and the new ones.
type Matching<'s, 'v> = (
    Vec<(&'s Variant<'v>, &'s Variant<'v>)>,
    Vec<&'s Variant<'v>>,
    Vec<&'s Variant<'v>>,
);

/// The one value that a field can have, by which the variants of a union are told apart.
fn tag<'g>(graph: &'g Graph, field: &Field) -> Option<&'g BTreeSet<String>> {
    match &graph.shapes[field.shape].variants[..] {
        [only] => only.choices.as_ref().filter(|choices| choices.len() == 1),
        _ => None,
    }
}

fn titles<'s, 'v: 's>(variants: impl IntoIterator<Item = &'s Variant<'v>>) -> String {
    let titles: BTreeSet<_> = variants.into_iter().map(Variant::title).collect();
    match titles.is_empty() {
        true => "null".to_owned(),
        false => listed(titles, " or "),
    }
}

/// The first few of `items`, and how many more there are.
fn listed(items: impl IntoIterator<Item = impl ToString>, separator: &str) -> String {
    let mut items = items.into_iter();
    let shown: Vec<_> = items
        .by_ref()
        .take(8)
        .map(|item| item.to_string())
        .collect();
    match items.count() {
        0 => shown.join(separator),
        rest => format!("{} and {rest} more", shown.join(separator)),
    }
}
