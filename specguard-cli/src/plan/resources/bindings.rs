//! The setups that could fill the holes of a path, best first.

use specguard_runtime::contract::Source;

use super::catalogue::{Catalogue, Slot};
use super::entry::Entry;
use super::keys::{EXACT, Key, Wanted};
use super::makers::{Candidate, adds_to_collection, is_computed, to_score};
use crate::plan::words::{
    ID_WORDS, NAME_WORDS, NUMBER_WORDS, PEOPLE, ROLES, has_word, is_one_of, last_word, noun,
};

impl<'a> Catalogue<'a> {
    /// Every way to fill `slot` of `entry`, best first. The operation itself is among them where
    /// it creates the record under a key of the client's choice.
    pub fn candidates(&self, entry: &Entry, slot: &Slot) -> Vec<Candidate> {
        let wanted = self.wanted(entry, slot);
        let mut found = self.documented(entry, slot);
        found.extend(self.makers(entry, slot));
        let named = self.by_name(entry, slot, &wanted);
        // `PUT /teams/{id}/members/{username}` joins two records. Its last key is not for it to choose.
        if !named.is_empty() {
            let joins = |candidate: &&mut Candidate| {
                candidate.maker == entry.id
                    && (entry.operation.body.is_none() || !entry.documents("201"))
            };
            found
                .iter_mut()
                .filter(joins)
                .for_each(|candidate| candidate.score = 0);
        }
        found.extend(named);
        found.extend(self.lookups(entry, slot, &wanted));
        found.sort_by_key(|candidate| std::cmp::Reverse(candidate.score));
        let mut seen = std::collections::HashSet::new();
        found.retain(|candidate| seen.insert(candidate.maker));
        found
    }

    /// What the description's `links` say.
    pub(super) fn documented(&self, entry: &Entry, slot: &Slot) -> Vec<Candidate> {
        let candidate = |(from, link): &(super::OpId, &crate::spec::Link)| {
            let key = |position| {
                let source = expression(
                    link.parameters.get(entry.route.hole(position)?)?,
                    &self[*from],
                )?;
                Some(vec![Key::unlisted(source, EXACT)])
            };
            let keys = slot.clone().map(key).collect::<Option<_>>()?;
            // A link from a read finds a record, but a create makes one that the test may change.
            let score = if adds_to_collection(&self[*from]) {
                2000
            } else {
                450
            };
            let usable = self[*from].is_read() || score == 2000;
            usable.then_some(Candidate {
                maker: *from,
                keys,
                reason: "the description links them",
                score,
                guess: false,
            })
        };
        self.links_to(entry).iter().filter_map(candidate).collect()
    }

    /// The creates whose records the holes are named after.
    fn by_name(&self, entry: &Entry, slot: &Slot, wanted: &[Wanted]) -> Vec<Candidate> {
        let Some(last) = wanted.last() else {
            return Vec::new();
        };
        let literal = entry
            .route
            .literals(slot.start)
            .next_back()
            .map(noun)
            .unwrap_or_default();
        let shown = self
            .schema_at(entry.route.shape(slot.end))
            .and_then(Entry::schema);
        // Where the path has a record of its own above, a wrong guess harms nobody.
        let is_contained = entry.is_read()
            || entry
                .route
                .holes()
                .any(|(position, _)| position < slot.start);
        let mut kinds: Vec<(String, i32)> = kinds_named_by(&last.name)
            .into_iter()
            .map(|kind| (kind, 620))
            .collect();
        if has_word(&last.prose, "username") {
            kinds.push(("user".to_owned(), 600));
        }

        if is_contained && kinds.is_empty() {
            kinds.push((literal.clone(), 580));
        }
        let mut found = Vec::new();
        for (kind, score) in &kinds {
            for maker in self
                .creates_called(kind, entry)
                .into_iter()
                .filter(|maker| maker.id != entry.id)
            {
                let other_schema = shown
                    .zip(maker.schema())
                    .is_some_and(|(shown, made)| shown != made);
                let is_own_noun = *kind == literal && slot.end == entry.route.resource_len();
                // `/invoices/{invoice_id}` with no create of its own is not made by another path's.
                if is_own_noun
                    && (other_schema || !is_contained)
                    && maker.returned.is_some()
                    && !entry.is("GET")
                {
                    continue;
                }
                let hint = wanted.iter().any(|hole| {
                    maker
                        .route
                        .holes()
                        .any(|(_, name)| noun(name) == noun(&hole.name) && maker.kind == *kind)
                });
                let score = score + 90 * i32::from(hint) + nearness(entry, maker);
                found.extend(self.candidate(
                    maker,
                    wanted,
                    "the parameter is named after it",
                    score,
                ));
            }
        }
        found
    }

    /// The lists in which such a record can be found.
    fn lookups(&self, entry: &Entry, slot: &Slot, wanted: &[Wanted]) -> Vec<Candidate> {
        let route = &entry.route;
        let Some(last) = wanted.last() else {
            return Vec::new();
        };
        let shown = self
            .schema_at(route.shape(slot.end))
            .and_then(Entry::schema);
        let literal = route
            .literals(slot.start)
            .next_back()
            .map(noun)
            .unwrap_or_default();
        let scope = route
            .holes()
            .rfind(|(position, _)| *position < slot.start)
            .map_or(0, |(position, _)| position + 1);
        let named = kinds_named_by(&last.name);
        let is_telling = !is_one_of(&last.name, ID_WORDS) && !is_one_of(&last.name, NAME_WORDS);
        let has_field = |list: &Entry| {
            list.returned
                .iter()
                .flat_map(|record| record.own_fields())
                .any(|field| field.name == last.name)
        };
        let mut found = Vec::new();
        let in_prose = Vec::from_iter(last.prose.split('_').map(noun));
        let signs = named
            .iter()
            .chain(&in_prose)
            .chain([&literal, &last.name])
            .map(String::as_str);
        let signs = signs.chain(shown).chain([route.shape(slot.start)]);
        for list in self.lists_in(route.shape(scope), signs, entry) {
            let (reason, score) = match () {
                () if list.route.whole_shape() == route.shape(slot.start) => {
                    ("it lists the records at this path", 400)
                }
                () if shown.is_some() && list.schema() == shown => {
                    ("it lists the same kind of record", 360)
                }
                () if named.iter().any(|kind| list.is_called(kind)) => {
                    ("the parameter is named after its records", 340)
                }
                () if scope > 0 && list.kind == literal => {
                    ("it lists records of the same name", 300)
                }
                () if scope > 0 && in_prose.contains(&list.kind) => {
                    ("the parameter's description names its records", 260)
                }
                () if scope > 0 && is_telling && has_field(list) => {
                    ("its records have a field of this name", 240)
                }
                () => continue,
            };
            let candidate =
                self.candidate(list, wanted, reason, score - to_score(list.route.len()));
            found.extend(candidate.map(|candidate| Candidate {
                guess: candidate.guess || score < 340,
                ..candidate
            }));
        }
        // `{filepath}` is whatever the sibling that creates under that very name was given.
        if let (true, true, [position]) = (
            is_telling,
            entry.is_read(),
            &slot.clone().collect::<Vec<_>>()[..],
        ) {
            let hole = route.hole(*position).unwrap_or_default();
            let siblings = self.creates_under(hole, entry).into_iter();
            let is_near = |maker: &&Entry| route.common_len(&maker.route) >= scope;
            for maker in siblings.filter(is_near).filter(|_| !is_computed(hole)) {
                let key = Key::parameter(hole);
                let reason = "it creates a record under a parameter of this name";
                found.push(Candidate {
                    maker: maker.id,
                    keys: vec![vec![key]],
                    reason,
                    score: 320,
                    guess: true,
                });
            }
        }
        found
    }
}

/// How well the place of `maker` suits `entry`: the more of its parents they share, the better.
pub fn nearness(entry: &Entry, maker: &Entry) -> i32 {
    let common = entry.route.common_len(&maker.route);
    let own = maker
        .route
        .holes()
        .filter(|(position, _)| *position < common)
        .count();
    let foreign = maker.route.holes().count() - own;
    // A fork or an import is a roundabout way to get a record.
    let is_roundabout = maker.is_deprecated()
        || (maker.path_says_create() && maker.route.resource_len() == maker.route.len());
    12 * to_score(own)
        - 30 * to_score(foreign)
        - to_score(maker.route.len() - common)
        - 100 * i32::from(is_roundabout)
}

/// The kinds of record that a parameter or field called `name` could refer to, best first:
/// `billing_address_id` gives `billingaddress` and `address`.
pub fn kinds_named_by(name: &str) -> Vec<String> {
    let last = crate::plan::words::singular(last_word(name));
    let is_suffix = is_one_of(&last, ID_WORDS)
        || (is_one_of(&last, NAME_WORDS) && last != "username")
        || is_one_of(&last, NUMBER_WORDS);
    let stem = if is_suffix {
        name.rsplit_once('_').map_or("", |(stem, _)| stem)
    } else {
        name
    };
    let words: Vec<&str> = stem.split('_').filter(|word| !word.is_empty()).collect();
    let mut kinds: Vec<String> = (0..words.len())
        .map(|start| noun(&words[start..].join("_")))
        .collect();
    if kinds.last().is_some_and(|kind| is_one_of(kind, ROLES)) {
        kinds.extend(PEOPLE.split(' ').map(str::to_owned));
    }
    kinds
}

/// The place that an OpenAPI runtime expression names.
pub fn expression(text: &str, from: &Entry) -> Option<Source> {
    if let Some(pointer) = text.strip_prefix("$response.body#") {
        let record = from.returned.as_ref().filter(|_| from.is_read());
        return Some(Source::Response(
            record
                .map_or(pointer, |record| record.relative(pointer))
                .to_owned(),
        ));
    }
    let sent = text
        .strip_prefix("$request.body#")
        .map(|pointer| Source::Sent(pointer.to_owned()));
    let parameter = || {
        text.strip_prefix("$request.path.")
            .map(|name| Source::Parameter(name.to_owned()))
    };
    sent.or_else(parameter).or_else(|| {
        text.eq_ignore_ascii_case("$response.header.location")
            .then_some(Source::Location)
    })
}
