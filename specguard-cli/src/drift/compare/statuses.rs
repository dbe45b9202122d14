//! Statuses, media types and headers.

use super::{Judge, Scope, either};
use crate::drift::baseline::{Entry, Response};
use crate::drift::edit::Edit;
use crate::drift::evidence::{Answers, Responses, is_success};
use crate::report::Rule;

/// The ways of saying that there is no such operation.
const GONE: [u16; 4] = [404, 405, 410, 501];

impl Judge<'_> {
    pub(super) fn statuses(&mut self, entry: &Entry, answers: &Answers, is_dropped: bool) {
        if entry.keys().any(|&status| is_success(status))
            && !answers.statuses.keys().any(|&status| is_success(status))
        {
            return self.without_success(entry, answers, is_dropped);
        }
        let mut lost: Vec<u16> = entry
            .keys()
            .copied()
            .filter(|status| !answers.statuses.contains_key(status))
            .collect();
        for (&status, responses) in answers
            .statuses
            .iter()
            .filter(|(status, _)| !entry.contains_key(status))
        {
            // Tests provoke several errors, so one stands in for another only if their numbers match.
            let is_replaced = |old: &mut u16| match is_success(status) {
                true => is_success(*old),
                false => {
                    *old / 100 == status / 100 && entry[old].responses == self.in_one_run(responses)
                }
            };
            let replaced: Vec<u16> = lost.extract_if(.., is_replaced).collect();
            let (rule, detail) = match replaced.is_empty() {
                true => (Rule::StatusAdded, format!("it now also answers {status}")),
                false => (
                    Rule::StatusChanged,
                    format!(
                        "it answered {}, and now answers {status}",
                        either(&replaced)
                    ),
                ),
            };
            self.report(rule, Edit::Status { status, replaced }, detail);
        }
    }

    /// A run of some tests may hold only those that provoke errors. It is the API's doing when an
    /// error comes more often than the whole suite used to provoke it.
    fn without_success(&mut self, entry: &Entry, answers: &Answers, is_dropped: bool) {
        let grown = answers.statuses.iter().filter(|(status, responses)| {
            self.in_one_run(responses) > entry.get(status).map_or(0, |response| response.responses)
        });
        let grown: Vec<u16> = grown.map(|(&status, _)| status).collect();
        let now = match &grown[..] {
            [_, ..] => format!("now answers {}", either(&grown)),
            [] if answers.unavailable > 0 => "is now unreachable".to_owned(),
            [] if self.scope != Scope::Whole => return,
            [] if is_dropped => "is no longer described or tested".to_owned(),
            [] => "no test got a successful answer now".to_owned(),
        };
        let is_gone = if grown.is_empty() {
            is_dropped && answers.unavailable == 0
        } else {
            grown.iter().all(|status| GONE.contains(status))
        };
        let rule = if is_gone && self.scope != Scope::Filtered {
            Rule::OperationRemoved
        } else {
            Rule::OperationUnanswered
        };
        let before = either(entry.keys().filter(|&&status| is_success(status)));
        self.report(
            rule,
            Edit::Operation,
            format!("it answered {before}, and {now}"),
        );
    }

    fn in_one_run(&self, responses: &Responses) -> u64 {
        responses.count.div_ceil(self.runs)
    }

    pub(super) fn head(&mut self, status: u16, before: &Response, now: &Responses) {
        let lost = before
            .media_types
            .iter()
            .filter(|name| !now.media_types.contains_key(*name));
        let gained = now
            .media_types
            .keys()
            .filter(|name| !before.media_types.contains(*name));
        let (lost, gained) = (either(lost), either(gained));
        if !lost.is_empty() && !gained.is_empty() {
            self.report(
                Rule::MediaTypeChanged,
                Edit::MediaTypes { status },
                format!("was {lost}, is {gained}"),
            );
        }
        for name in before
            .headers
            .iter()
            .filter(|name| !now.headers.contains_key(*name))
        {
            let edit = Edit::Header {
                status,
                name: name.clone(),
            };
            self.report(
                Rule::HeaderRemoved,
                edit,
                "was in every response, is in none".into(),
            );
        }
    }
}
