//! Draws the conclusions that a baseline holds from a survey.

use std::collections::{BTreeSet, HashMap};
use std::sync::OnceLock;

use super::baseline::{
    AMPLE, Baseline, Choices, Entry, Field, Formatted, Promise, Range, Response,
};
use super::evidence::format::Format;
use super::evidence::sketch::Sketch;
use super::evidence::tally::{State, Tally, digest};
use super::evidence::{Answers, Shapes, names};
use super::path::{FieldPath, Step};
use super::peers::Peer;
use super::survey::{Site, Survey};

/// The most values of an enum that the description does not list.
const MAX_CHOICES: usize = 10;
/// The fewest records that such an enum has for each value.
const RECORDS_A_CHOICE: u64 = 5;

/// Turns what a run saw into entries of a baseline.
pub struct Learner<'a> {
    survey: &'a Survey<'a>,
    runs: u64,
    /// A description that the run itself contradicts is no evidence for that kind of promise.
    broken: BTreeSet<Promise>,
    /// By the name of their pool. `guard` needs them only for a new operation.
    peers: HashMap<&'a str, OnceLock<Vec<Peer>>>,
}

impl<'a> Learner<'a> {
    pub fn new(survey: &'a Survey<'a>, runs: u64) -> Self {
        let promises = survey.sites.iter().flat_map(promises);
        let broken = promises.filter_map(|(promise, is_kept)| (!is_kept).then_some(promise));
        let pools = survey.sites.iter().map(|site| &*site.pool);
        Self {
            peers: pools.map(|pool| (pool, OnceLock::new())).collect(),
            survey,
            runs,
            broken: broken.collect(),
        }
    }

    pub fn baseline(&self, shapes: &'a Shapes, described: bool) -> Baseline {
        let answered = shapes
            .operations
            .iter()
            .filter(|(_, answers)| !answers.statuses.is_empty());
        let operations = answered
            .map(|(operation, answers)| (operation.clone(), self.entry(operation, answers)));
        Baseline {
            runs: self.runs,
            described,
            operations: operations.collect(),
        }
    }

    pub fn entry(&self, operation: &'a str, answers: &Answers) -> Entry {
        let responses = answers.statuses.iter().map(|(&status, responses)| {
            let sites = self
                .survey
                .listing(operation, status)
                .iter()
                .map(|(path, &index)| (path, &self.survey.sites[index]));
            let fields = sites
                .filter(|(_, site)| site.tally.values > 0)
                .map(|(path, site)| (path.clone(), self.field(path, site)));
            let response = Response {
                responses: responses.count.div_ceil(self.runs),
                media_types: responses.media_types.keys().cloned().collect(),
                headers: responses.steady_headers().cloned().collect(),
                fields: fields.collect(),
            };
            (status, response)
        });
        responses.collect()
    }

    fn field(&self, path: &FieldPath, site: &Site) -> Field {
        let seen = site.states();
        let peers = self.peers[&*site.pool].get_or_init(|| Peer::all_of(self.survey.pool(site)));
        let peers = Vec::from_iter(peers.iter().filter(|peer| peer.speaks_for(site)));
        let mut tolerated =
            BTreeSet::from_iter(peers.iter().flat_map(|peer| &peer.states).copied());
        tolerated.extend(site.described.states.iter().flatten());
        // A detailed view may have fields that others lack. Which records a list holds is chance.
        let is_listed = path.steps().contains(&Step::Items);
        if site.described.is_in_union || (is_listed && self.survey.is_missing_elsewhere(site)) {
            tolerated.insert(State::Absent);
        }
        tolerated.retain(|state| !seen.contains_key(state));
        let tallies: Vec<&Tally> = peers.iter().map(|peer| &peer.tally).collect();
        Field {
            records: site.records.count_without(&site.tally.echoed),
            pooled: evidence(&peers),
            seen,
            tolerated,
            promised: promises(site)
                .map(|(promise, _)| promise)
                .filter(|promise| !self.broken.contains(promise))
                .collect(),
            layout: site.layout,
            format: format(&site.tally, &tallies),
            choices: choices(path, site, &tallies),
            range: range(&site.tally, &tallies),
        }
    }
}

/// What the description promises of a field, each with whether the run bore it out.
fn promises(site: &Site) -> impl Iterator<Item = (Promise, bool)> + use<> {
    let (described, tally) = (&site.described, &site.tally);
    let states = described.states.as_ref();
    let is_choice = |word| {
        described
            .choices
            .iter()
            .any(|choice| digest(choice) == word)
    };
    let promises = [
        described
            .is_required
            .then_some((Promise::Present, site.absent == 0)),
        states
            .filter(|states| !states.contains(&State::Null))
            .map(|_| (Promise::NotNull, !tally.states.contains(State::Null))),
        states.map(|states| {
            (
                Promise::Type,
                tally
                    .states
                    .keys()
                    .all(|state| !state.is_type() || states.contains(&state)),
            )
        }),
        (!described.choices.is_empty()).then(|| (Promise::Enum, tally.words.keys().all(is_choice))),
    ];
    promises.into_iter().flatten()
}

/// The distinct records in which the value was not our own.
fn evidence(peers: &[&Peer]) -> u64 {
    let echoed = Sketch::union(peers.iter().map(|peer| &peer.tally.echoed));
    Sketch::union(peers.iter().map(|peer| &peer.records)).count_without(&echoed)
}

fn merged<'a>(tallies: impl IntoIterator<Item = &'a &'a Tally>) -> Tally {
    let mut merged = Tally::default();
    tallies.into_iter().for_each(|tally| merged.merge(tally));
    merged
}

fn format(own: &Tally, pool: &[&Tally]) -> Option<Formatted> {
    let name = own
        .formats
        .keys()
        .next()
        .filter(|_| own.formats.keys().len() == 1)?;
    let (agreeing, mixed): (Vec<&Tally>, Vec<_>) = pool
        .iter()
        .filter(|other| other.formats.contains(name))
        .partition(|other| other.formats.keys().len() == 1);
    let witnesses = if mixed.is_empty() {
        agreeing
    } else {
        vec![own]
    };
    let sketches: Vec<_> = witnesses
        .iter()
        .map(|tally| tally.formats.all_records())
        .collect();
    let records = Sketch::union(&sketches).count();
    let needed = match name {
        _ if !mixed.is_empty() => AMPLE,
        Format::Text => AMPLE,
        _ if name.happens_by_accident() => 5,
        _ => 1,
    };
    (records >= needed).then_some(Formatted { name, records })
}

fn choices(path: &FieldPath, site: &Site, pool: &[&Tally]) -> Option<Choices> {
    let (own, described) = (&site.tally, &site.described.choices);
    if !own.states.contains(State::String)
        || (described.is_empty() && (own.has_free_text || !names::may_be_enum(path.name())))
    {
        return None;
    }
    let is_enum = |tally: &&Tally| {
        let (words, records) = (tally.words.keys().len(), tally.words.all_records().count());
        let is_few = words <= MAX_CHOICES && records >= AMPLE.max(RECORDS_A_CHOICE * words as u64);
        // One value alone is as often a setting of this server, such as its region.
        let is_choice = words > 1 || names::is_category(path.name());
        !tally.has_free_text && ((is_few && is_choice) || !described.is_empty())
    };
    let pooled = merged(pool);
    let source = [&pooled, own].into_iter().find(is_enum)?;
    let undescribed = source
        .words
        .keys()
        .filter(|&word| described.iter().all(|choice| digest(choice) != word));
    let labels = undescribed.map(|word| (source.label(word), word)).chain(
        described
            .iter()
            .map(|choice| (choice.clone(), digest(choice))),
    );
    Some(Choices {
        values: labels
            .map(|(label, word)| (label, own.words.count(word)))
            .collect(),
        records: source.words.all_records().count(),
    })
}

fn range(own: &Tally, pool: &[&Tally]) -> Option<Range> {
    let (min, max) = own.extent()?;
    let is_near = |other: &&&Tally| {
        other
            .extent()
            .is_some_and(|(low, high)| low <= max * 4.0 && high >= min / 4.0)
    };
    let pooled = merged(pool.iter().filter(is_near));
    let (min, max) = pooled.extent()?;
    let records = pooled.magnitudes.all_records().count();
    (records > 0).then_some(Range {
        min,
        max,
        whole: !pooled.has_fractions,
        records,
    })
}
