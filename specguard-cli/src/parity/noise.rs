//! What differs between two copies of the baseline says nothing about the candidate.

use std::collections::HashSet;

use specguard_runtime::exchange::HttpResponse;

use super::changes::{Change, header_values, is_permutation, text};
use super::report::Category;

const NOISE: &str = "noise: it differs between two copies of the baseline";

/// Two copies often put a set of two or three strings in the same order by chance.
const UNORDERED: &str = "noise: only the order differs, and the baseline shuffles other lists";

/// Excuses each of `changes` that is also among `noise`, the changes from the baseline to its
/// copy. The category must be the same, so a noisy value is still checked for its type and its
/// presence. `responses` are the baseline's, the candidate's and the copy's.
pub(super) fn excuse(changes: &mut [Change], noise: &[Change], responses: [&HttpResponse; 3]) {
    let noise = || noise.iter().filter(|change| change.excuse.is_none());
    let noisy: HashSet<_> = noise().map(|it| (it.category, &*it.general)).collect();
    let parents = |category| -> HashSet<&str> {
        let changes = noise().filter(|change| change.category == category);
        changes.map(parent).collect()
    };
    // An object that is keyed by ids loses some keys and gains others.
    let rekeyed = &parents(Category::JsonKeyAdded) & &parents(Category::JsonKeyRemoved);
    let keeps_no_order = noise().any(|it| it.is_reordering) || shuffles_a_header(responses);
    for change in changes.iter_mut().filter(|change| change.excuse.is_none()) {
        let seen = noisy.contains(&(change.category, &*change.general));
        let is_noise = match change.category {
            Category::StatusCode | Category::BodyType | Category::ResponseTooLarge => false,
            Category::JsonKeyAdded => seen || rekeyed.contains(parent(change)),
            Category::TextBody => seen && only_noisy_words_differ(responses),
            _ => seen,
        };
        let is_set = change.is_reordering && keeps_no_order;
        let excuse = is_noise.then_some(NOISE).or(is_set.then_some(UNORDERED));
        change.excuse = excuse.map(str::to_owned);
    }
}

/// One timestamp in a page does not excuse the rest of it, as long as the words line up.
fn only_noisy_words_differ(responses: [&HttpResponse; 3]) -> bool {
    let texts = responses.map(|response| text(response).unwrap_or_default());
    let [old, new, copy] = texts.each_ref().map(|text| {
        let words = text.split(|c: char| c.is_whitespace() || "<>\",;".contains(c));
        words.collect::<Vec<_>>()
    });
    let agrees = |at: usize| old[at] == new[at] || old[at] != copy[at];
    old.len() != copy.len() || (old.len() == new.len() && (0..old.len()).all(agrees))
}

fn parent(change: &Change) -> &str {
    (change.general.rsplit_once('/')).map_or("", |(parent, _)| parent)
}

/// Whether the baseline and its copy send a list such as `Allow` in two orders.
fn shuffles_a_header([old, _, copy]: [&HttpResponse; 3]) -> bool {
    old.headers.keys().any(|name| {
        let lists = [old, copy].map(|it| header_values(&it.headers, name).join(","));
        let [old, copy] = (lists.each_ref()).map(|it| Vec::from_iter(it.split(',').map(str::trim)));
        old != copy && is_permutation(old, copy)
    })
}
