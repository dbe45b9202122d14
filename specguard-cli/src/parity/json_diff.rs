//! Where two JSON documents differ.

use std::collections::{BTreeMap, HashMap, VecDeque};
use std::mem::discriminant;

use specguard_runtime::redact::escape_token;

use super::aliases::Aliases;
use super::changes::{Change, Values, is_permutation};
use super::config::ArrayOrder;
use super::json::Json;
use super::report::Category;
use super::rules::Normalization;

/// A place in a document.
#[derive(Clone, Default)]
struct Place<'a> {
    pointer: String,
    /// The pointer with `*` for each index.
    general: String,
    /// The nearest key.
    field: &'a str,
}

impl Place<'_> {
    fn key<'a>(&self, key: &'a str) -> Place<'a> {
        let token = escape_token(key);
        Place {
            pointer: format!("{}/{token}", self.pointer),
            general: format!("{}/{token}", self.general),
            field: key,
        }
    }

    fn index(&self, index: usize) -> Self {
        Place {
            pointer: format!("{}/{index}", self.pointer),
            general: format!("{}/*", self.general),
            field: self.field,
        }
    }
}

/// The changes from `old` to `new`: in an object, keys removed, then added, then changed.
pub(super) fn diff(
    mut old: Json,
    mut new: Json,
    rules: &Normalization,
    aliases: &Aliases,
) -> Vec<Change> {
    if rules.array_order.values().any(|it| *it == ArrayOrder::Sort) {
        sort(&mut old, &Place::default(), false, rules);
        sort(&mut new, &Place::default(), false, rules);
    }
    let mut walk = Walk {
        rules,
        aliases,
        changes: Vec::new(),
    };
    walk.values(&old, &new, &Place::default());
    walk.changes
}

/// Sorts from the inside out, and drops ignored fields first so that they decide no order.
fn sort(value: &mut Json, place: &Place, inherited: bool, rules: &Normalization) {
    match value {
        Json::Object(fields) => fields.retain(|key, field| {
            let place = place.key(key);
            sort(field, &place, inherited, rules);
            // The rule for one index is meant for the sorted array.
            !rules.ignores(&place.general)
        }),
        Json::Array(items) => {
            let order = rules.order_at(&place.pointer);
            let sorted = order.map_or(inherited, |order| *order == ArrayOrder::Sort);
            for (index, item) in items.iter_mut().enumerate() {
                sort(item, &place.index(index), sorted, rules);
            }
            if sorted {
                items.sort_by_cached_key(|item| match item {
                    Json::Integer(digits) => digits.clone(),
                    other => other.to_string(),
                });
            }
        }
        _ => {}
    }
}

fn strings(items: &[Json]) -> Option<Vec<&str>> {
    let strings = items.iter().map(|item| match item {
        Json::String(text) => Some(text.as_str()),
        _ => None,
    });
    strings.collect()
}

struct Walk<'a> {
    rules: &'a Normalization,
    aliases: &'a Aliases,
    changes: Vec<Change>,
}

impl Walk<'_> {
    fn values(&mut self, old: &Json, new: &Json, place: &Place) {
        if old == new || self.rules.ignores(&place.pointer) {
            return;
        }
        let both = || Values::Json(Some(old.to_value()), Some(new.to_value()));
        match (old, new) {
            (Json::Object(old), Json::Object(new)) => self.objects(old, new, place),
            (Json::Array(old), Json::Array(new)) => match self.rules.order_at(&place.pointer) {
                Some(ArrayOrder::Key(key)) => self.by_key(old, new, key, place),
                _ => self.by_position(old, new, place),
            },
            _ if discriminant(old) != discriminant(new) => {
                let change = self.note(Category::JsonType, "the type differs", place, both());
                change.details = Some(serde_json::json!({
                    "baseline_type": old.type_name(),
                    "candidate_type": new.type_name(),
                }));
            }
            _ => {
                let ids = old.as_id().zip(new.as_id());
                let alias = ids.and_then(|(old, new)| self.aliases.explain(place.field, old, new));
                let change = self.note(Category::JsonValue, "the value differs", place, both());
                change.excuse = alias.map(str::to_owned);
            }
        }
    }

    fn objects(&mut self, old: &BTreeMap<String, Json>, new: &BTreeMap<String, Json>, at: &Place) {
        for (key, field) in old.iter().filter(|(key, _)| !new.contains_key(*key)) {
            self.removed(field, &at.key(key));
        }
        for (key, field) in new.iter().filter(|(key, _)| !old.contains_key(*key)) {
            self.added(field, &at.key(key));
        }
        for (key, field) in old {
            if let Some(other) = new.get(key) {
                self.values(field, other, &at.key(key));
            }
        }
    }

    fn by_position(&mut self, old: &[Json], new: &[Json], place: &Place) {
        let first = self.changes.len();
        for (index, (old, new)) in old.iter().zip(new).enumerate() {
            self.values(old, new, &place.index(index));
        }
        if let (Some(old), Some(new)) = (strings(old), strings(new))
            && is_permutation(old, new)
        {
            (self.changes[first..].iter_mut()).for_each(|change| change.is_reordering = true);
        }
        if old.len() != new.len() {
            let lengths = Values::Json(Some(old.len().into()), Some(new.len().into()));
            self.note(Category::JsonValue, "the length differs", place, lengths);
        }
    }

    /// A pointer has the item's index in the baseline, unless only the candidate has the item.
    /// Items with the same key, or with none, are paired in their order.
    fn by_key(&mut self, old: &[Json], new: &[Json], key: &str, place: &Place) {
        let key_of = |item: &Json| {
            let value = item.find(key)?;
            Some(
                value
                    .as_id()
                    .map_or_else(|| value.to_string(), str::to_owned),
            )
        };
        let mut unpaired: HashMap<Option<String>, VecDeque<usize>> = HashMap::new();
        for (index, item) in new.iter().enumerate() {
            unpaired.entry(key_of(item)).or_default().push_back(index);
        }
        let mut partners = Vec::new();
        for (index, item) in old.iter().enumerate() {
            let own = key_of(item);
            let translated = own.iter().flat_map(|id| self.aliases.translations(id));
            let partner = (translated.map(|id| Some(id.to_owned())))
                .chain([own.clone()])
                .find_map(|key| unpaired.get_mut(&key)?.pop_front());
            match partner {
                Some(partner) => self.values(item, &new[partner], &place.index(index)),
                None => self.removed(item, &place.index(index)),
            }
            partners.extend(partner);
        }
        let mut extra: Vec<usize> = unpaired.into_values().flatten().collect();
        extra.sort_unstable();
        for index in extra {
            self.added(&new[index], &place.index(index));
        }
        if !partners.is_sorted() {
            let message = "the items come in another order";
            self.note(Category::NormalizationNote, message, place, Values::None);
        }
    }

    fn removed(&mut self, old: &Json, place: &Place) {
        if !self.rules.ignores(&place.pointer) {
            let values = Values::Json(Some(old.to_value()), None);
            self.note(
                Category::JsonKeyRemoved,
                "only the baseline has it",
                place,
                values,
            );
        }
    }

    fn added(&mut self, new: &Json, place: &Place) {
        if !self.rules.ignores(&place.pointer) {
            let values = Values::Json(None, Some(new.to_value()));
            self.note(
                Category::JsonKeyAdded,
                "only the candidate has it",
                place,
                values,
            );
        }
    }

    fn note(
        &mut self,
        category: Category,
        message: &str,
        at: &Place,
        values: Values,
    ) -> &mut Change {
        let mut change = Change::new(category, message, values);
        change.path = Some(at.pointer.clone());
        change.general.clone_from(&at.general);
        self.changes.push(change);
        self.changes.last_mut().expect("one was just pushed")
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    fn found(old: &str, new: &str, orders: Value, ignored: &[&str]) -> Vec<String> {
        let rules = Normalization {
            array_order: serde_json::from_value(orders).unwrap(),
            ignored_json_pointers: ignored.iter().map(|it| it.parse().unwrap()).collect(),
            ..Normalization::default()
        };
        let [old, new] = [old, new].map(|text| Json::parse(text).unwrap());
        let changes = diff(old, new, &rules, &Aliases::default());
        let line = |change: Change| format!("{} {}", change.category, change.path.unwrap());
        changes.into_iter().map(line).collect()
    }

    #[test]
    fn numbers_differ_by_kind_and_by_every_digit() {
        let old = "[1, 1.50, 123456789012345678901234567890, null]";
        let new = "[1.0, 1.5, 123456789012345678901234567891]";
        let expected = ["json_type /0", "json_value /2", "json_value "];
        assert_eq!(found(old, new, json!({}), &[]), expected);
    }

    #[test]
    fn ignored_fields_decide_no_order() {
        let old = r#"[{"at": 1, "n": "a"}, {"at": 2, "n": "b"}]"#;
        let new = r#"[{"at": 3, "n": "b"}, {"at": 4, "n": "a"}]"#;
        assert!(found(old, new, json!({"/": "sort"}), &["/*/at"]).is_empty());
    }

    #[test]
    fn preserve_stops_the_sorting_of_inner_arrays() {
        let orders = json!({"": "sort", "/*": "preserve"});
        let expected = ["json_value /0/0", "json_value /0/1"];
        assert_eq!(found("[[1,2]]", "[[2,1]]", orders, &[]), expected);
    }

    #[test]
    fn keyed_items_are_paired_and_a_new_order_is_noted() {
        let old = r#"[{"id": 1, "n": 1}, {"id": 2}, {"id": 3}]"#;
        let new = r#"[{"id": 3}, {"id": 4}, {"id": 1, "n": 2}]"#;
        let expected = [
            "json_value /0/n",
            "json_key_removed /1",
            "json_key_added /1",
            "normalization_note ",
        ];
        assert_eq!(found(old, new, json!({"": {"key": "id"}}), &[]), expected);
    }

    fn document(random: &mut fastrand::Rng, depth: u8) -> Value {
        let size = random.usize(..4);
        match random.u8(..if depth == 0 { 3 } else { 6 }) {
            0 => Value::Null,
            1 => random.u8(..3).into(),
            2 => random.alphabetic().to_string().into(),
            3 => (["a", "b/c", "~"].iter().take(size))
                .map(|key| (*key, document(random, depth - 1)))
                .collect(),
            _ => (0..size).map(|_| document(random, depth - 1)).collect(),
        }
    }

    fn shuffle(value: &mut Value, random: &mut fastrand::Rng) {
        if let Value::Array(items) = value {
            random.shuffle(items);
            items.iter_mut().for_each(|item| shuffle(item, random));
        } else if let Value::Object(fields) = value {
            fields.values_mut().for_each(|field| shuffle(field, random));
        }
    }

    #[test]
    fn changes_exist_just_when_documents_differ_and_point_into_them() {
        let mut random = fastrand::Rng::with_seed(3);
        for _ in 0..1000 {
            let (old, new) = (document(&mut random, 3), document(&mut random, 3));
            let lines = found(&old.to_string(), &new.to_string(), json!({}), &[]);
            assert_eq!(lines.is_empty(), old == new);
            for (_, pointer) in lines.iter().filter_map(|line| line.split_once(' ')) {
                assert_ne!(old.pointer(pointer), new.pointer(pointer));
            }
            let mut shuffled = json!([old, new]);
            let before = shuffled.to_string();
            shuffle(&mut shuffled, &mut random);
            assert!(found(&before, &shuffled.to_string(), json!({"": "sort"}), &[]).is_empty());
        }
    }
}
