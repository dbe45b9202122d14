//! What the loop did, as text and as JSON.

use std::collections::BTreeMap;
use std::fmt::Write;

use serde::Serialize;

use crate::console::{BAD, FAINT, GOOD, count, plain};
use crate::plan::{Edits, Input};
use crate::report::Finding;
use crate::run::RunReport;

/// What the loop did, and where that left the suite.
#[derive(Debug, Default, Serialize)]
pub struct Outcome {
    /// How many rounds of repair there were.
    pub rounds: usize,
    /// How often tests ran again because the API could not be reached.
    pub environment_retries: usize,
    /// The repairs that were kept, by operation.
    pub repairs: BTreeMap<String, Edits>,
    /// How many checks were marked as known to fail.
    pub marked: usize,
    /// How many tests, operations and setups were skipped.
    pub skipped: usize,
    /// The tests that passed in an earlier `auto` and now fail.
    pub regressions: Vec<String>,
    /// The last result of each test.
    pub run: RunReport,
}

impl Outcome {
    /// For the terminal: the repairs, then what is still red.
    pub fn text(&self, verbose: bool) -> String {
        let mut text = String::new();
        for (operation, edits) in &self.repairs {
            let changes: Vec<String> = edits
                .iter()
                .map(|(place, input)| format!("{place} {}", change(input)))
                .collect();
            let _ = writeln!(
                text,
                "{GOOD}repaired{GOOD:#} {} {FAINT}{}{FAINT:#}",
                plain(operation),
                plain(&changes.join(", "))
            );
        }
        let _ = writeln!(text, "{}", self.run.summary(verbose));
        for test in &self.regressions {
            let _ = writeln!(
                text,
                "{BAD}regression{BAD:#} {} passed in an earlier auto, so it is left as it is",
                plain(test)
            );
        }
        let _ = write!(
            text,
            "auto: {} repaired in {}, {} marked as known, {} skipped, {} after no answer",
            count(self.repairs.len(), "operation"),
            count(self.rounds, "round"),
            count(self.marked, "check"),
            self.skipped,
            count(self.environment_retries, "rerun"),
        );
        text
    }
}

fn change(input: &Input) -> String {
    let value = input
        .value
        .as_ref()
        .map(ToString::to_string)
        .or(input.fresh.clone())
        .map(|value| format!("= {value}"));
    value
        .or(input.from.as_ref().map(|from| format!("from {from}")))
        .unwrap_or_else(|| "left out".to_owned())
}

/// For the terminal: why the suite was not updated.
pub fn breaking_text(findings: &[Finding]) -> String {
    let line = |finding: &Finding| {
        format!(
            "\n  {}: {}",
            plain(&finding.place()),
            plain(&finding.title())
        )
    };
    format!(
        "{BAD}schema drift{BAD:#}: the description has {}{}",
        count(findings.len(), "breaking change"),
        findings.iter().map(line).collect::<String>()
    )
}
