//! The other records that one place of a request could name.

use specguard_runtime::contract::Source;

use super::{Edits, Leeway};
use crate::plan::message::Place;
use crate::plan::recipes::Composer;
use crate::plan::resources::{Candidate, Entry, Key, OpId, Slot};
use crate::plan::values::{Draft, Site};
use crate::plan::words::{is_id, last_word, snake};

/// So many other links are offered for one place.
const MOST_LINKS: usize = 5;

impl<'a> Leeway<'a> {
    pub(super) fn links(
        &self,
        composer: Composer<'_, 'a>,
        place: &Place,
        site: &Site<'a>,
    ) -> Vec<Edits> {
        let (catalogue, entry) = (&self.0.catalogue, composer.entry);
        let mut found: Vec<(OpId, Source)> = match place {
            Place::Parameter(_, hole) if place.is_path() => self.path_links(composer, hole),
            _ => {
                let candidates = catalogue
                    .referents(entry, site)
                    .into_iter()
                    .chain(catalogue.mentioned(entry, site));
                candidates
                    .flat_map(|candidate| {
                        best_keys(&candidate)
                            .into_iter()
                            .map(move |key| (candidate.maker, key.source))
                    })
                    .collect()
            }
        };
        if !place.is_path() || entry.is_read() {
            found.extend(self.shown_by_ancestors(composer, site));
        }
        let current = composer
            .recipe
            .valid
            .get(place, &site.pointer)
            .and_then(Draft::as_link)
            .map(|link| (link.setup, link.source.clone()));
        let mut seen: Vec<_> = current.into_iter().collect();
        found.retain(|link| {
            let is_usable = link.0 != entry.id
                && self.0.serves(link.0, &[])
                && !self.0.recipe(link.0).ancestors.contains(&entry.id);
            let is_new = !seen.contains(link);
            seen.push(link.clone());
            is_usable && is_new
        });
        let edits = |(maker, source): (OpId, Source)| {
            Edits::from([(place.spell(&site.pointer), self.from(maker, &source))])
        };
        found.into_iter().take(MOST_LINKS).map(edits).collect()
    }

    /// A write may be pointed elsewhere only inside a record of ours, or by a key that we chose.
    fn path_links(&self, composer: Composer<'_, 'a>, hole: &str) -> Vec<(OpId, Source)> {
        let (catalogue, entry) = (&self.0.catalogue, composer.entry);
        let is_it = |slot: &Slot| slot.len() == 1 && entry.route.hole(slot.start) == Some(hole);
        let Some(slot) = catalogue.slots(&entry.route).pop().filter(is_it) else {
            return Vec::new();
        };
        let is_anchor = |(position, name): (usize, &str)| {
            let link = composer
                .recipe
                .path
                .get(&Place::path(name), "")
                .and_then(Draft::as_link);
            position < slot.start
                && link.is_some_and(|link| composer.recipe.anchors.contains(&link.setup))
        };
        let is_free = entry.is_read() || entry.route.holes().any(is_anchor);
        let is_safe = |maker: &Entry, key: &Key| match maker.is_read() {
            true => entry.is_read(),
            false => {
                is_free
                    || key.chosen_in.as_ref().is_some_and(|at| {
                        self.0
                            .recipe(maker.id)
                            .valid
                            .get(&Place::Body, at)
                            .is_some_and(Draft::varies)
                    })
            }
        };
        let mut found = Vec::new();
        for candidate in catalogue.candidates(entry, &slot).iter().take(MOST_LINKS) {
            let keys = best_keys(candidate)
                .into_iter()
                .filter(|key| is_safe(&catalogue[candidate.maker], key));
            found.extend(keys.map(|key| (candidate.maker, key.source)));
        }
        // What fills a parameter of this name next door may do here too.
        let neighbours = catalogue.with_hole(hole).filter(|other| {
            entry.is_read() && other.route.common_len(&entry.route) + 2 >= slot.start
        });
        let links = neighbours.filter_map(|other| {
            self.0
                .recipe(other.id)
                .path
                .get(&Place::path(hole), "")?
                .as_link()
        });
        found.splice(
            found.len().min(2)..found.len().min(2),
            links
                .filter(|_| !is_id(&snake(hole)))
                .map(|link| (link.setup, link.source.clone())),
        );
        found
    }

    /// The fields of the records around the request whose name, or last word, the site's name or description has.
    fn shown_by_ancestors(
        &self,
        composer: Composer<'_, 'a>,
        site: &Site<'a>,
    ) -> Vec<(OpId, Source)> {
        let prose = format!(
            "{}_{}",
            site.name,
            snake(site.flat.description.unwrap_or_default())
        );
        let mut found = Vec::new();
        for maker in composer
            .recipe
            .ancestors
            .iter()
            .map(|id| &self.0.catalogue[*id])
            .filter(|maker| !maker.is_read())
        {
            let fields = maker
                .returned
                .iter()
                .flat_map(|record| record.own_fields())
                .filter(|field| field.json_type == site.flat.main_type());
            let is_default = |name: &str| {
                name.starts_with("default_") && prose.split('_').any(|word| word == last_word(name))
            };
            found.extend(
                fields
                    .filter(|field| field.name == site.name || is_default(&field.name))
                    .map(|field| (maker.id, Source::Response(field.pointer.clone()))),
            );
        }
        found
    }
}

/// The two likeliest keys that are different fields.
fn best_keys(candidate: &Candidate) -> Vec<Key> {
    let keys = &candidate.keys[0];
    let is_another = |key: &&Key| key.chosen_in.is_none() || key.chosen_in != keys[0].chosen_in;
    keys.first()
        .into_iter()
        .chain(keys.iter().skip(1).find(is_another))
        .cloned()
        .collect()
}
