//! Values that stand for the same thing on two sides: a saved id, or the target's own address.

use std::collections::HashMap;

use specguard_runtime::redact::SHORTEST_DISTINCTIVE;

/// What the baseline calls `old`, the other side calls `new`.
#[derive(Debug)]
pub(super) struct Alias {
    /// What to tell the reader of the report.
    pub reason: String,
    /// The name of the field that it was saved from.
    pub field: String,
    pub old: String,
    pub new: String,
}

impl Alias {
    /// An id such as `7` turns up by chance, as a count or a price, and a UUID does not.
    fn is_distinctive(&self) -> bool {
        self.old.len().min(self.new.len()) >= SHORTEST_DISTINCTIVE
    }
}

/// By the first word of the old value, as a long corpus saves thousands.
#[derive(Debug, Default)]
pub(super) struct Aliases(HashMap<String, Vec<Alias>>);

impl Aliases {
    pub fn add(&mut self, alias: Alias) {
        if alias.old != alias.new && !alias.old.is_empty() && !alias.new.is_empty() {
            self.0
                .entry(first_word(&alias.old).to_owned())
                .or_default()
                .push(alias);
        }
    }

    /// Those that may stand at the start of `old`, the oldest first.
    fn at_start_of(&self, old: &str) -> std::slice::Iter<'_, Alias> {
        self.0
            .get(first_word(old))
            .map_or(&[][..], Vec::as_slice)
            .iter()
    }

    /// What the other side may call the id `old`, the latest first.
    pub fn translations<'a>(&'a self, old: &'a str) -> impl Iterator<Item = &'a str> {
        let aliases = self
            .at_start_of(old)
            .rev()
            .filter(move |alias| alias.old == old);
        aliases.map(|alias| alias.new.as_str())
    }

    /// The reason of an alias, if aliases account for all that differs between two texts of the
    /// field `field`. A short one counts only in a field named like an id, or within a URL.
    pub fn explain(&self, field: &str, old: &str, new: &str) -> Option<&str> {
        let endings = ["_id", "-id", "Id", "ID"];
        let singular = field.trim_end_matches('s');
        let names_id = singular == "id" || endings.iter().any(|end| singular.ends_with(end));
        let whole = self.at_start_of(old).rev().find(|alias| {
            (alias.old == old && alias.new == new) && (names_id || alias.field == field)
        });
        whole
            .or_else(|| self.within(old, new))
            .map(|alias| &*alias.reason)
    }

    /// Walks both texts at once, so that 1 for 2 and 2 for 3 never add up to 1 for 3.
    fn within(&self, mut old: &str, mut new: &str) -> Option<&Alias> {
        let mut used = None;
        let mut previous = ' ';
        while old != new {
            let fits = |alias: &&Alias| {
                (alias.is_distinctive() || matches!(previous, '/' | '='))
                    && starts_with_word(old, &alias.old)
                    && starts_with_word(new, &alias.new)
            };
            let at_word = !previous.is_alphanumeric();
            if let Some(alias) = at_word.then(|| self.at_start_of(old).find(fits)).flatten() {
                (old, new) = (&old[alias.old.len()..], &new[alias.new.len()..]);
                used = Some(alias);
            } else {
                previous = old.chars().next()?;
                (old, new) = (old.strip_prefix(previous)?, new.strip_prefix(previous)?);
            }
        }
        used
    }
}

fn first_word(text: &str) -> &str {
    text.split(|c: char| !c.is_alphanumeric())
        .next()
        .unwrap_or_default()
}

fn starts_with_word(text: &str, word: &str) -> bool {
    (text.strip_prefix(word)).is_some_and(|rest| !rest.starts_with(char::is_alphanumeric))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_short_id_excuses_ids_and_urls_but_no_count() {
        let mut aliases = Aliases::default();
        for (old, new) in [("1", "2"), ("2", "3"), ("aaaa-aaaa", "bbbb-bbbb")] {
            aliases.add(Alias {
                reason: format!("was {old}"),
                field: "number".into(),
                old: old.into(),
                new: new.into(),
            });
        }
        for (field, old, new, reason) in [
            ("number", "1", "2", Some("was 1")),
            ("order_id", "2", "3", Some("was 2")),
            ("link", "/a/1/b/2", "/a/2/b/3", Some("was 2")),
            (
                "note",
                "see aaaa-aaaa.",
                "see bbbb-bbbb.",
                Some("was aaaa-aaaa"),
            ),
            ("count", "1", "2", None),
            ("paid", "1", "2", None),
            ("id", "1", "3", None),
            ("link", "/a/10", "/a/20", None),
            ("link", "/a/1/x", "/a/2/y", None),
        ] {
            assert_eq!(aliases.explain(field, old, new), reason, "{field} {old}");
        }
    }
}
