//! The setups that could fill a field of a body or a query, best first.

use specguard_runtime::contract::Source;

use super::bindings::{kinds_named_by, nearness};
use super::catalogue::Catalogue;
use super::entry::Entry;
use super::keys::{EXACT, Key, SURE, Wanted};
use super::makers::{Candidate, adds_to_collection};
use super::record::Record;
use crate::plan::values::{PROSE, Site};
use crate::plan::words::{
    ID_WORDS, NAME_WORDS, NUMBER_WORDS, OCCUPATIONS, PEOPLE, ROLES, is_id, is_one_of, last_word,
    noun, singular,
};
use crate::spec::JsonType;

impl<'a> Catalogue<'a> {
    /// The operations whose records the field at `site` could refer to.
    pub fn referents(&self, entry: &Entry, site: &Site) -> Vec<Candidate> {
        let mut wanted = Wanted::new(&singular(&site.name), &site.flat);
        // `{ "customer": { "id": … } }` reads like `customer_id`.
        if is_one_of(&site.name, ID_WORDS) && site.depth > 1 {
            wanted.name = format!("{}_{}", singular(&site.parent), wanted.name);
        }
        let is_id = is_id(&wanted.name) || wanted.is_uuid;
        let mut found = Vec::new();
        if is_one_of(&site.name, PROSE) || self.is_own_login(entry, site) {
            return found;
        }
        let is_needed = || self.is_needed(entry, site);
        for (rank, kind) in kinds_named_by(&wanted.name).iter().enumerate() {
            // A branch's `branch_name` is its own name, whereas its `parent_branch_id` is a link.
            // `POST /teams/{id}/users` with `user_id` or `users` only brings in what is made further up.
            let depth = |entry: &Entry| entry.route.holes().count();
            let brings_in = (is_id || wanted.name != site.name)
                && self
                    .creates_called(kind, entry)
                    .into_iter()
                    .any(|home| depth(home) < depth(entry));
            // An update of a person sets that person's own `username`.
            let updates = entry.is_item() && !entry.is_read() && !is_id && site.depth <= 1;
            let is_own =
                entry.is_called(kind) && (adds_to_collection(entry) || updates) && !brings_in;
            let is_whole_name =
                noun(&wanted.name) == *kind || is_one_of(&singular(last_word(&wanted.name)), ROLES);
            let is_new = wanted.name.starts_with("new_")
                && (is_one_of(last_word(&wanted.name), NAME_WORDS) || !is_whole_name);
            let is_key = is_one_of(last_word(&wanted.name), NAME_WORDS)
                || is_one_of(last_word(&wanted.name), NUMBER_WORDS);
            if (is_own && (rank == 0 || !is_id))
                || (is_new && !is_id)
                || !(is_id || is_whole_name || (is_key && rank == 0))
            {
                continue;
            }
            let score = 600 - 40 * i32::try_from(rank).unwrap_or(0);
            for maker in self
                .creates_called(kind, entry)
                .into_iter()
                .filter(|maker| maker.id != entry.id)
            {
                let candidate = self.referent(
                    maker,
                    &wanted,
                    "the field is named after it",
                    score + nearness(entry, maker),
                );
                // A bare noun may as well be free text, as a product's `category` often is.
                let in_reach = is_id || nearness(entry, maker) > -30 || is_needed();
                found
                    .extend(candidate.filter(|candidate| {
                        in_reach && agrees(&candidate.keys[0][0], maker, site)
                    }));
            }
            if is_id && is_needed() {
                let lists = self.lists_called(kind, entry).into_iter();
                for list in lists.filter(|list| nearness(entry, list) > -30) {
                    let reason = "the field is named after its records";
                    found.extend(self.candidate(
                        list,
                        std::slice::from_ref(&wanted),
                        reason,
                        score - 300 + nearness(entry, list),
                    ));
                }
            }
        }
        found.extend(self.by_natural_key(entry, site));
        if found.is_empty() && is_id {
            found.extend(self.by_key_name(entry, site, &wanted));
        }
        if found.is_empty()
            && is_id
            && is_needed()
            && site.depth > 0
            && !is_one_of(&wanted.name, ID_WORDS)
        {
            found.extend(self.by_description(entry, &wanted));
        }
        if found.is_empty() && is_id {
            found.extend(self.by_occupation(entry, site, &wanted));
        }
        found.sort_by_key(|candidate| std::cmp::Reverse(candidate.score));
        found
    }

    /// Whether `entry` requires the field, or updates a record whose create does. Both then link
    /// it alike.
    fn is_needed(&self, entry: &Entry, site: &Site) -> bool {
        if site.required || !entry.is_item() {
            return site.required;
        }
        let collection = entry
            .route
            .shape(entry.route.resource_len().saturating_sub(1));
        let creates = self
            .at(collection)
            .filter(|maker| adds_to_collection(maker));
        let mut fields = creates
            .flat_map(|maker| &maker.sent)
            .flat_map(|record| &record.fields);
        fields.any(|field| field.required && field.pointer == site.pointer)
    }

    /// `maker` as a candidate for a field. An id that no name leads to is the key that paths use.
    fn referent(
        &self,
        maker: &Entry,
        wanted: &Wanted,
        reason: &'static str,
        score: i32,
    ) -> Option<Candidate> {
        let mut found = self.candidate(maker, std::slice::from_ref(wanted), reason, score)?;
        let wants_id = is_id(&wanted.name) || wanted.is_uuid;
        let in_paths = self.lifetime(maker.id).and_then(|life| life.key.as_ref());
        let fits = |key: &&Key| key.score >= SURE && key.json_type == wanted.json_type;
        if let Some(key) = in_paths.filter(fits).filter(|_| found.guess && wants_id) {
            found.keys[0].retain(|other| other.source != key.source);
            found.keys[0].insert(0, key.clone());
        }
        Some(found)
    }

    /// The creates whose key's name ends that of the field: `lead_account_id` names a user where
    /// users have an `account_id`.
    fn by_key_name(&self, entry: &Entry, site: &Site, wanted: &Wanted) -> Vec<Candidate> {
        let name = wanted.name.as_str();
        let starts = name.match_indices('_').map(|(at, _)| at + 1);
        let endings = [0].into_iter().chain(starts).map(|start| &name[start..]);
        let makers = endings
            .filter(|ending| ending.contains('_'))
            .flat_map(|ending| self.keyed_by(ending, entry));
        let reason = "the field has the name of its key";
        self.fitting(makers, entry, site, wanted, reason)
    }

    /// The creates of people, for an id such as `borrower_id` where nothing is called a borrower.
    fn by_occupation(&self, entry: &Entry, site: &Site, wanted: &Wanted) -> Vec<Candidate> {
        let is_person = |kind: &String| {
            [ROLES, PEOPLE, OCCUPATIONS]
                .iter()
                .any(|words| is_one_of(kind, words))
        };
        let named = kinds_named_by(&wanted.name).pop();
        // A wrong guess for a required id does no worse than a random one.
        let is_worth_a_guess =
            |kind: &String| is_one_of(kind, ROLES) || self.is_needed(entry, site);
        if named.filter(is_person).filter(is_worth_a_guess).is_none() {
            return Vec::new();
        }
        let kinds = PEOPLE.split(' ').chain(OCCUPATIONS.split(' '));
        let makers = kinds.flat_map(|kind| self.creates_called(kind, entry));
        let mut found = self.fitting(makers, entry, site, wanted, "the field names a person");
        found.iter_mut().for_each(|found| found.guess = true);
        found
    }

    /// Those of `makers` that make another kind of record, with a key of the field's type.
    fn fitting<'s>(
        &'s self,
        makers: impl Iterator<Item = &'s Entry<'a>>,
        entry: &Entry,
        site: &Site,
        wanted: &Wanted,
        reason: &'static str,
    ) -> Vec<Candidate> {
        let candidate = |maker: &Entry| {
            let found = self.referent(maker, wanted, reason, 300 + nearness(entry, maker))?;
            let key = &found.keys[0][0];
            (key.json_type == wanted.json_type && agrees(key, maker, site)).then_some(found)
        };
        let others = makers.filter(|maker| maker.kind != entry.kind);
        others.filter_map(candidate).collect()
    }

    /// Whether the field is the name of the new record itself, as an organisation's `username` is.
    fn is_own_login(&self, entry: &Entry, site: &Site) -> bool {
        let has = |record: &Option<Record>, names| {
            record
                .iter()
                .flat_map(Record::own_fields)
                .any(|field| is_one_of(&field.name, names))
        };
        let is_new = self.lifetime(entry.id).is_some() && !is_one_of(&entry.kind, ROLES);
        is_new
            && is_one_of(&site.name, "username login")
            && !has(&entry.sent, "name title")
            && has(&entry.returned, "name")
    }

    /// The creates whose key has the field's telling name or its very pattern, as a `sku` has.
    fn by_natural_key(&self, entry: &Entry, site: &Site) -> Vec<Candidate> {
        let name = singular(&site.name);
        let pattern = site.flat.patterns.first().copied();
        let by_pattern = pattern.map_or(Vec::new(), |sign| self.naturally_keyed(sign, entry));
        let marks_one_kind = pattern.is_some()
            && by_pattern
                .windows(2)
                .all(|pair| pair[0].kind == pair[1].kind);
        let candidate = |maker: &Entry| {
            let (key, field) = self.natural_key(maker)?;
            let is_telling = !is_one_of(&name, NAME_WORDS)
                && !is_one_of(&name, ID_WORDS)
                && !is_one_of(&name, "title number path email");
            let same_name =
                field.name == name && (is_telling || (marks_one_kind && site.depth > 1));
            let same_pattern = pattern.is_some() && field.pattern == pattern;
            // Many kinds of record share one pattern for their names, so a name's pattern tells nothing.
            let is_plain_name =
                is_one_of(last_word(&name), NAME_WORDS) && site.depth <= 1 && !name.contains('_');
            let is_own = maker.kind == entry.kind && site.depth <= 1 && field.name == name;
            let score = match (same_name, same_pattern) {
                _ if is_own || maker.id == entry.id || is_plain_name => return None,
                (true, _) if field.pattern == pattern => 640,
                (false, true) if site.required && field.name != "name" => 420,
                _ => return None,
            };
            let reason = if same_name {
                "the field has the name of its key"
            } else {
                "the field has the pattern of its key"
            };
            let keys = vec![vec![key.clone()]];
            Some(Candidate {
                maker: maker.id,
                keys,
                reason,
                score: score + nearness(entry, maker),
                guess: !same_name,
            })
        };
        let makers = self
            .naturally_keyed(&name, entry)
            .into_iter()
            .chain(by_pattern);
        makers.filter_map(candidate).collect()
    }

    /// For a required id that is named after nothing: the creates that its description mentions
    /// or, for a UUID, those that give out UUIDs.
    fn by_description(&self, entry: &Entry, wanted: &Wanted) -> Vec<Candidate> {
        let wanted = std::slice::from_ref(wanted);
        let kinds: Vec<String> = wanted[0].prose.split('_').map(noun).collect();
        let mentioned = kinds
            .iter()
            .flat_map(|kind| self.creates_called(kind, entry));
        let mut found: Vec<Candidate> = mentioned
            .filter_map(|maker| {
                self.candidate(
                    maker,
                    wanted,
                    "the field's description names it",
                    300 + nearness(entry, maker),
                )
            })
            .collect();
        if let (true, [only]) = (
            wanted[0].is_uuid,
            &self
                .uuid_makers()
                .filter(|maker| maker.kind != entry.kind)
                .take(2)
                .collect::<Vec<_>>()[..],
        ) {
            found.extend(self.candidate(only, wanted, "nothing else is known by a UUID", 100));
        }
        found.retain(|candidate| candidate.maker != entry.id);
        found
            .into_iter()
            .map(|candidate| Candidate {
                guess: true,
                ..candidate
            })
            .collect()
    }

    /// The creates that the description of the field at `site` mentions.
    pub fn mentioned(&self, entry: &Entry, site: &Site) -> Vec<Candidate> {
        let mut found = self.by_description(entry, &Wanted::new(&singular(&site.name), &site.flat));
        found.retain(|candidate| {
            nearness(entry, &self[candidate.maker]) > -30
                && agrees(&candidate.keys[0][0], &self[candidate.maker], site)
        });
        found.sort_by_key(|candidate| std::cmp::Reverse(candidate.score));
        found
    }

    /// The field of `target`'s record that a write to it has to quote, such as its `version`.
    pub fn quoted_back(&self, target: &Entry, site: &Site) -> Option<Source> {
        let is_stamp =
            is_one_of(last_word(&site.name), "sha etag version revision rev") && site.required;
        let field = target
            .returned
            .as_ref()?
            .own_fields()
            .find(|field| field.name == site.name)?;
        (is_stamp && !target.is_read()).then(|| Source::Response(field.pointer.clone()))
    }
}

/// Whether the key could be sent where the schema of `site` applies.
fn agrees(key: &Key, maker: &Entry, site: &Site) -> bool {
    let (Source::Response(pointer) | Source::Sent(pointer)) = &key.source else {
        return true;
    };
    let mut fields = maker
        .returned
        .iter()
        .chain(&maker.sent)
        .flat_map(|record| &record.fields);
    let field = fields.find(|field| field.pointer == *pointer);
    let other_pattern = site
        .flat
        .patterns
        .first()
        .zip(field.and_then(|field| field.pattern))
        .is_some_and(|(own, theirs)| *own != theirs);
    let needs_text =
        site.flat.main_type() == Some(JsonType::String) && key.json_type == Some(JsonType::Integer);
    let other_format = site
        .flat
        .format
        .is_some_and(|format| is_one_of(format, "date date-time email uri"))
        && key.score < EXACT;
    !other_pattern && !needs_text && !other_format
}
