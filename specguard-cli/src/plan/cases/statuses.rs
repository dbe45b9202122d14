//! The statuses that the description promises for each kind of request.

use super::Subject;
use crate::plan::outline::Case;
use crate::plan::resources::Entry;
use crate::plan::script::{Action, Note, Statuses};

fn documented(entry: &Entry, wanted: impl Fn(u16) -> bool) -> Vec<u16> {
    entry
        .operation
        .responses
        .keys()
        .filter_map(|status| status.parse().ok())
        .filter(|status| wanted(*status))
        .collect()
}

/// For a valid request. A 304 only answers a conditional one.
pub fn success(entry: &Entry) -> Statuses {
    let listed = documented(entry, |status| {
        (200..400).contains(&status) && status != 304
    });
    if listed.is_empty() || entry.documents("2XX") {
        Statuses::Success
    } else {
        Statuses::Listed(listed)
    }
}

/// For a valid request with a value that another record may hold already, such as a bound's edge.
pub fn success_or_conflict(entry: &Entry) -> Statuses {
    match success(entry) {
        Statuses::Listed(listed) => Statuses::Listed([listed, vec![409]].concat()),
        _ => Statuses::Listed(vec![200, 201, 202, 204, 409]),
    }
}

/// For invalid input.
pub fn rejection(entry: &Entry) -> Statuses {
    let listed = documented(entry, |status| status == 400 || status == 422);
    if listed.is_empty() || entry.documents("4XX") {
        Statuses::Rejected
    } else {
        Statuses::Listed(listed)
    }
}

/// For missing or wrong credentials.
pub fn refusal(entry: &Entry) -> Statuses {
    let listed = documented(entry, |status| status == 401 || status == 403);
    Statuses::Listed(if listed.contains(&401) {
        listed
    } else {
        vec![401, 403]
    })
}

/// For a record that is not there. Some servers hide that behind a 403, and say so.
pub fn absence(entry: &Entry) -> Statuses {
    let mut listed = documented(entry, |status| matches!(status, 403 | 404 | 410));
    if !listed.contains(&404) {
        listed.push(404);
        listed.sort_unstable();
    }
    Statuses::Listed(listed)
}

impl Subject<'_, '_> {
    /// A `REVIEW` for each status that `cases` have to guess.
    pub(super) fn guessed_statuses(&self, cases: &[Case]) -> impl Iterator<Item = Note> {
        let expects = |statuses: Statuses| {
            let mut actions = cases
                .iter()
                .flat_map(|case| &case.script.steps)
                .flat_map(|step| &step.actions);
            actions.any(|action| matches!(action, Action::Expect(found) if *found == statuses))
        };
        let is_covered = |range| self.entry.documents(range) || self.entry.documents("default");
        let guesses = [
            (
                success(self.entry) == Statuses::Success && !is_covered("2XX"),
                "no status is documented for success, so any 2xx passes.",
            ),
            (
                expects(Statuses::Rejected) && !is_covered("4XX"),
                "no status is documented for invalid input, so any 4xx passes.",
            ),
        ];
        guesses
            .into_iter()
            .filter(|(applies, _)| *applies)
            .map(|(_, text)| Note::review(text))
    }
}
