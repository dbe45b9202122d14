//! `specguard explain`

use std::path::PathBuf;

use anyhow::Context;

use super::Verdict;
use crate::console::{self, STRONG, plain, plain_lines};
use crate::{document, files, model};

/// Put the failures and findings of a finished report into words
#[derive(Debug, clap::Args)]
#[command(
    after_help = "Example:\n  specguard guard --suite tests/api --report drift.json\n  specguard explain drift.json --provider ollama"
)]
pub struct Args {
    /// A JSON report of guard, diff, run or compare
    report: PathBuf,
    #[command(flatten)]
    model: model::Options,
}

impl Args {
    pub fn execute(self) -> anyhow::Result<Verdict> {
        let name = self.report.to_string_lossy();
        let report = document::parse(&name, &files::read_text(&self.report)?)?;
        let topics = model::topics(&report)
            .with_context(|| format!("{name} is no JSON report of guard, diff, run or compare"))?;
        if topics.is_empty() {
            console::print("The report holds no failure and no finding.");
        }
        let model = self.model.connect();
        let explanations = model
            .iter()
            .flat_map(|model| model::explain(model, &topics));
        for (topic, explanation) in topics
            .iter()
            .zip(explanations.chain(std::iter::repeat(None)))
        {
            console::print(format_args!(
                "{STRONG}{}{STRONG:#}\n{}",
                plain(&topic.title),
                plain_lines(&topic.facts())
            ));
            if let Some((model, words)) = model.as_ref().zip(explanation) {
                console::print(format_args!(
                    "{} says (unchecked): {}",
                    model.name(),
                    plain_lines(&words)
                ));
            }
            console::print("");
        }
        Ok(Verdict::Passed)
    }
}
