//! What a plan covers, guesses and leaves out.

use serde::Serialize;

use super::outline::Plan;
use super::script::{Note, Script};
use crate::spec::Warning;

/// What `generate` reports.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Summary {
    /// How many operations have tests.
    pub operations: usize,
    /// How many tests there are, ignored ones included.
    pub cases: usize,
    /// The guesses, each marked `// REVIEW:` in the code.
    pub review: Vec<Remark>,
    /// The tests that do not run.
    pub ignored: Vec<Remark>,
    /// How many tests the budget had no room for.
    pub left_out: usize,
    /// The operations that create what the API cannot delete.
    pub irreversible: Vec<String>,
    /// What is wrong with the description or the settings.
    pub warnings: Vec<Warning>,
}

/// A reason that applies to a test, a module of tests or a setup.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Remark {
    /// Its Rust path.
    pub test: String,
    /// The reason.
    pub reason: String,
}

impl Summary {
    pub(super) fn of(plan: &Plan, irreversible: Vec<String>, warnings: Vec<Warning>) -> Self {
        let mut summary = Self {
            irreversible,
            warnings,
            ..Self::default()
        };
        for setup in &plan.setups {
            summary.note(
                &format!("setup::{}", setup.name),
                &setup.notes,
                [&setup.script],
            );
        }
        for group in &plan.groups {
            for endpoint in &group.endpoints {
                summary.operations += 1;
                summary.cases += endpoint.cases.len();
                summary.left_out += endpoint.left_out;
                let requests = endpoint.valid.iter().chain(&endpoint.full);
                summary.note(
                    &format!("{}::{}", group.name, endpoint.name),
                    &endpoint.notes,
                    requests,
                );
                for case in &endpoint.cases {
                    let test = case.path(&group.name, &endpoint.name);
                    summary.note(&test, &case.notes, [&case.script]);
                    summary
                        .ignored
                        .extend(case.ignore.clone().map(|reason| Remark { test, reason }));
                }
            }
        }
        summary.review.dedup();
        summary
    }

    fn note<'a>(
        &mut self,
        test: &str,
        notes: &'a [Note],
        scripts: impl IntoIterator<Item = &'a Script>,
    ) {
        let links = scripts
            .into_iter()
            .flat_map(|script| &script.needs)
            .flat_map(|need| &need.notes);
        let guesses = notes.iter().chain(links).filter(|note| note.review);
        self.review.extend(guesses.map(|note| Remark {
            test: test.to_owned(),
            reason: note.text.clone(),
        }));
    }
}
