//! Formats and enums.

use std::collections::BTreeSet;

use super::fields::{Pair, Weight};
use super::{Judge, either};
use crate::drift::baseline::{Choices, Promise};
use crate::drift::chance::Novelty;
use crate::drift::edit::Aspect;
use crate::drift::evidence::format::Format;
use crate::drift::evidence::tally::{MAX_WORDS, digest_of_label};
use crate::drift::survey::Site;
use crate::report::Rule;

impl Judge<'_> {
    pub(super) fn format(&mut self, pair: Pair) {
        let Some(before) = pair.before.format else {
            return;
        };
        let is_new = |format| format != before.name;
        let measure = |site: &Site| Novelty::among(&site.tally.formats, is_new);
        let Some(evidence) = self.weigh(pair.now, before.records, false, measure) else {
            return;
        };
        // Free text may hold anything, so it has changed only if none is left.
        if before.name != Format::Text
            || (evidence.weight == Weight::Certain && evidence.novelty.is_constant)
        {
            let new = pair
                .now
                .tally
                .formats
                .keys()
                .filter(|&format| is_new(format))
                .map(Format::name);
            let claim = format!("was {}, is {}", before.name.name(), either(new));
            self.report_on(
                pair,
                Rule::FormatChanged,
                Aspect::Format,
                evidence.detail(&claim),
            );
        }
    }

    pub(super) fn choices(&mut self, pair: Pair) {
        if let Some(before) = &pair.before.choices {
            self.new_choices(pair, before);
            self.lost_choices(pair, before);
        }
    }

    fn new_choices(&mut self, pair: Pair, before: &Choices) {
        let known: BTreeSet<_> = before
            .values
            .keys()
            .map(|label| digest_of_label(label))
            .collect();
        let is_new = |word| !known.contains(&word);
        let is_promised = pair.before.promised.contains(&Promise::Enum);
        let measure = |site: &Site| Novelty::among(&site.tally.words, is_new);
        let Some(evidence) = self.weigh(pair.now, before.records, is_promised, measure) else {
            return;
        };
        let tally = &pair.now.tally;
        let new = || tally.words.keys().filter(|&word| is_new(word));
        let shown: BTreeSet<String> = new().map(|word| tally.shown(word)).collect();
        let claim = format!("has the new value {}", either(shown));
        let new = new()
            .map(|word| (tally.label(word), tally.words.count(word)))
            .collect();
        let is_still_enum = tally.words.keys().len() < MAX_WORDS && !tally.has_free_text;
        let aspect = if is_still_enum {
            Aspect::NewChoices(new)
        } else {
            Aspect::NoChoices
        };
        self.report_on(pair, Rule::EnumAdded, aspect, evidence.detail(&claim));
    }

    fn lost_choices(&mut self, pair: Pair, before: &Choices) {
        let words = &pair.now.tally.words;
        let (all, records) = (before.values.values().sum(), words.all_records().count());
        // A value that another response still has is only missing from this one's data.
        let is_anywhere = |label: &str| {
            self.survey
                .pool(pair.now)
                .any(|site| site.tally.words.contains(digest_of_label(label)))
        };
        let lost = before
            .values
            .iter()
            .filter(|(label, seen)| self.is_lost(**seen, all, records) && !is_anywhere(label));
        let (labels, seen): (Vec<String>, Vec<u64>) =
            lost.map(|(label, seen)| (label.clone(), *seen)).unzip();
        if !labels.is_empty() && words.keys().len() < MAX_WORDS {
            let detail = format!(
                "was {} in {} of {all} records, is in none of {records}",
                either(&labels),
                seen.iter().sum::<u64>()
            );
            self.report_on(pair, Rule::EnumRemoved, Aspect::LostChoices(labels), detail);
        }
    }
}
