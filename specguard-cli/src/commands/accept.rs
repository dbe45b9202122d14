//! `specguard accept`

use std::io::{BufRead, IsTerminal};

use anyhow::{bail, ensure};

use super::Verdict;
use super::subject::Place;
use crate::console::{self, FAINT, STRONG, count, plain};
use crate::drift::{Proposal, Review};

/// Take findings of the last `guard` into the baseline
#[derive(Debug, clap::Args)]
#[command(
    after_help = "Examples:\n  specguard accept --suite tests/api            asks about each finding\n  specguard accept --suite tests/api 3fa2c1d0   takes one in"
)]
pub struct Args {
    /// The ids of the findings, as `guard` prints them
    #[arg(value_name = "ID")]
    ids: Vec<String>,
    /// Take every finding
    #[arg(long, conflicts_with_all = ["ids", "kind", "endpoint", "field", "interactive"])]
    all: bool,
    /// Only findings of this kind, such as field_added (repeatable)
    #[arg(long, value_name = "KIND")]
    kind: Vec<String>,
    /// Only findings on this operation, such as "GET /pets" (repeatable)
    #[arg(long, value_name = "OPERATION")]
    endpoint: Vec<String>,
    /// Only findings at this path, such as '[].name' (repeatable)
    #[arg(long, value_name = "PATH")]
    field: Vec<String>,
    /// Ask about each finding, as happens on a terminal when none is chosen
    #[arg(long, short)]
    interactive: bool,
    #[command(flatten)]
    place: Place,
}

impl Args {
    pub fn execute(self) -> anyhow::Result<Verdict> {
        let mut reviews = Vec::new();
        for baseline in self.place.baselines()? {
            reviews.extend(Review::open(&baseline)?);
        }
        ensure!(
            !reviews.is_empty(),
            "no findings wait for review; run `specguard guard` first"
        );
        let proposals = || reviews.iter().flat_map(Review::proposals);
        if let Some(id) = self
            .ids
            .iter()
            .find(|id| proposals().all(|proposal| proposal.id != **id))
        {
            bail!("no finding has the id `{id}`; `specguard accept` lists those that wait");
        }
        ensure!(
            proposals().any(|proposal| self.picks(proposal)),
            "no finding matches; `specguard accept` lists those that wait"
        );
        let has_chosen = self.all
            || [&self.ids, &self.kind, &self.endpoint, &self.field]
                .iter()
                .any(|list| !list.is_empty());
        if !has_chosen && !self.interactive && !std::io::stdin().is_terminal() {
            proposals().for_each(show);
            bail!(
                "choose among the findings above by id, --kind, --endpoint or --field, or pass --all"
            );
        }
        let mut prompt = Prompt {
            standing_answer: (has_chosen && !self.interactive).then_some(true),
        };
        for mut review in reviews {
            let accepted =
                review.accept(|proposal| self.picks(proposal) && prompt.agrees(proposal))?;
            let (accepted, left) = (count(accepted, "finding"), review.proposals().len());
            console::print(format_args!(
                "Took {accepted} into {}; {left} left.",
                review.path().display()
            ));
        }
        Ok(Verdict::Passed)
    }

    fn picks(&self, proposal: &Proposal) -> bool {
        let conditions = [
            (&self.ids, &proposal.id),
            (&self.kind, &proposal.kind),
            (&self.endpoint, &proposal.endpoint),
            (&self.field, &proposal.field),
        ];
        conditions
            .iter()
            .all(|(wanted, value)| wanted.is_empty() || wanted.contains(value))
    }
}

struct Prompt {
    /// The answer for all further findings.
    standing_answer: Option<bool>,
}

impl Prompt {
    fn agrees(&mut self, proposal: &Proposal) -> bool {
        if self.standing_answer != Some(false) {
            show(proposal);
        }
        while self.standing_answer.is_none() {
            console::print("  Accept? [y]es, [n]o, [a]ll the rest, [q]uit");
            let answer = std::io::stdin().lock().lines().next().and_then(Result::ok);
            match answer
                .as_deref()
                .map_or("q", str::trim)
                .to_lowercase()
                .as_str()
            {
                "y" | "yes" => return true,
                "n" | "no" | "" => return false,
                "a" | "all" => self.standing_answer = Some(true),
                "q" | "quit" => self.standing_answer = Some(false),
                _ => {}
            }
        }
        self.standing_answer == Some(true)
    }
}

fn show(proposal: &Proposal) {
    let Proposal {
        id,
        severity,
        kind,
        endpoint,
        field,
        detail,
        ..
    } = proposal;
    let (title, place) = (format!("{severity} {kind}"), format!("{endpoint} {field}"));
    let [id, title, place, detail] = [id, &title, place.trim_end(), detail].map(plain);
    console::print(format_args!(
        "{FAINT}{id}{FAINT:#} {STRONG}{title}{STRONG:#} {place}: {detail}"
    ));
}
