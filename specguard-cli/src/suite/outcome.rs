//! What generating or updating did, as text and as JSON.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsStr;
use std::path::Path;

use serde::Serialize;
use similar::TextDiff;

use super::cargo::VENDOR;
use super::log::{Action, Change, LOG_FILE};
use super::settings::SETTINGS_FILE;
use super::transaction::FileChange;
use super::{SuiteDir, paths};
use crate::console::{BAD, CAUTION, FAINT, GOOD, STRONG, count, plain, plain_lines};
use crate::diff::SNAPSHOT_FILE;
use crate::plan::{Remark, Summary};
use crate::report::Finding;

/// How many lines of one list are shown, unless all are asked for.
const SHOWN: usize = 12;

/// What an [`Update`](super::Update) did, or would do.
#[derive(Clone, Debug, Serialize)]
pub struct Outcome {
    /// The suite.
    #[serde(skip)]
    pub suite: SuiteDir,
    /// Whether there was no suite before.
    pub is_new: bool,
    /// What a fresh suite covers, guesses and leaves out.
    #[serde(flatten)]
    pub summary: Summary,
    /// The number of the last entry that the log got, if it got any.
    pub update: Option<usize>,
    /// How the description has changed.
    pub findings: Vec<Finding>,
    /// The hand edits that were logged.
    pub adopted: Vec<Change>,
    /// What happened to tests and setups.
    pub changes: Vec<Change>,
    /// Every file that changes.
    #[serde(skip)]
    pub files: Vec<FileChange>,
    /// What the user should know beside the [summary's](Summary::warnings).
    #[serde(rename = "notices")]
    pub warnings: Vec<String>,
}

impl Outcome {
    pub(super) fn new(suite: SuiteDir, summary: Summary, is_new: bool) -> Self {
        Self {
            suite,
            is_new,
            summary,
            update: None,
            findings: Vec::new(),
            adopted: Vec::new(),
            changes: Vec::new(),
            files: Vec::new(),
            warnings: Vec::new(),
        }
    }

    /// Whether the suite was behind its description or its settings.
    pub fn was_behind(&self) -> bool {
        let is_source = |change: &FileChange| {
            change.path.parent() == Some(self.suite.root())
                && !change.path.ends_with(SETTINGS_FILE)
                && !change.path.ends_with("Cargo.toml")
        };
        self.is_new || self.update.is_some() || self.files.iter().any(is_source)
    }

    /// For the terminal: the guesses of a new suite, or the changes to an old one.
    pub fn text(&self, verbose: bool) -> String {
        let mut text = String::new();
        let mut list =
            |heading: &str, lines: Vec<String>| push_list(&mut text, heading, &lines, verbose);
        if self.is_new {
            list(
                "Guesses to review, each marked `// REVIEW:`",
                by_reason(&self.summary.review),
            );
            list("Ignored tests", by_reason(&self.summary.ignored));
            list(
                "These create records that the API cannot delete",
                self.summary
                    .irreversible
                    .iter()
                    .map(|key| plain(key).into())
                    .collect(),
            );
        } else {
            let findings = self.findings.iter().map(|finding| {
                format!(
                    "{} {}: {}",
                    finding.severity(),
                    plain(&finding.place()),
                    plain(&finding.title())
                )
            });
            let (review, made): (Vec<_>, _) = self
                .changes
                .iter()
                .partition(|change| change.action == Action::Review);
            list(
                "Logged as your edits",
                self.adopted
                    .iter()
                    .map(|edit| format!("{} {}", edit.action, plain(&edit.item)))
                    .collect(),
            );
            list("The description has changed", findings.collect());
            list(
                "Tests",
                made.into_iter()
                    .map(|change| {
                        format!(
                            "{} {}",
                            change.action,
                            with_reason(&change.item, &change.reason)
                        )
                    })
                    .collect(),
            );
            let review = review
                .chunk_by(|one, other| one.reason == other.reason)
                .map(|group| {
                    let items: Vec<_> = group.iter().map(|change| plain(&change.item)).collect();
                    format!(
                        "{FAINT}{}{FAINT:#}\n    {}",
                        plain(&group[0].reason),
                        items.join("\n    ")
                    )
                });
            let review: Vec<_> = review.collect();
            push_list(
                &mut text,
                "Yours, kept as they are: review them",
                &review,
                true,
            );
        }
        text + &self.totals()
    }

    /// The last line of [`text`](Self::text).
    pub fn totals(&self) -> String {
        let (summary, folder) = (&self.summary, self.suite.root().display());
        let totals = match self.update {
            _ if self.is_new => {
                let left_out = if summary.left_out > 0 {
                    format!(
                        ", about {} more left out (--budget 0 keeps them)",
                        summary.left_out
                    )
                } else {
                    String::new()
                };
                format!(
                    "{} for {}, {} to review, {} ignored{left_out}",
                    count(summary.cases, "test"),
                    count(summary.operations, "operation"),
                    summary.review.len(),
                    summary.ignored.len()
                )
            }
            Some(n) => format!("update {n}, {}", tally(&self.changes)),
            None if self.was_behind() => "no test rewritten".to_owned(),
            None => "the tests are up to date".to_owned(),
        };
        format!("{STRONG}{folder}{STRONG:#}: {totals}")
    }

    /// The changes as a unified diff. Files that are not meant for reading are only named.
    pub fn diff(&self) -> String {
        let (mut text, mut records) = (String::new(), BTreeSet::new());
        for FileChange {
            path,
            before,
            after,
        } in &self.files
        {
            let name = paths::portable(path, Path::new("."));
            if let Some(record) = path.iter().find(|part| {
                [LOG_FILE, SNAPSHOT_FILE, VENDOR]
                    .map(OsStr::new)
                    .contains(part)
            }) {
                records.insert(record.display().to_string());
                continue;
            }
            let diff = TextDiff::from_lines(
                before.as_deref().unwrap_or_default(),
                after.as_deref().unwrap_or_default(),
            );
            for line in diff.unified_diff().header(&name, &name).to_string().lines() {
                let style = match line.chars().next() {
                    Some('+') => GOOD,
                    Some('-') => BAD,
                    _ => anstyle::Style::new(),
                };
                text += &format!("{style}{}{style:#}\n", plain_lines(line));
            }
        }
        if !records.is_empty() {
            text += &format!(
                "{FAINT}Also changes {}{FAINT:#}\n",
                Vec::from_iter(records).join(", ")
            );
        }
        text
    }
}

/// Such as `2 added, 1 to review`.
pub(super) fn tally(changes: &[Change]) -> String {
    let mut counts = BTreeMap::<_, usize>::new();
    changes
        .iter()
        .for_each(|change| *counts.entry(change.action).or_default() += 1);
    let parts = counts.into_iter().map(|(action, n)| {
        if action == Action::Review {
            format!("{n} to review")
        } else {
            format!("{n} {action}")
        }
    });
    Some(parts.collect::<Vec<_>>().join(", "))
        .filter(|text| !text.is_empty())
        .unwrap_or_else(|| "no test rewritten".to_owned())
}

fn with_reason(item: &str, reason: &str) -> String {
    format!("{} {FAINT}({}){FAINT:#}", plain(item), plain(reason))
}

/// One line for each reason, the most common first.
fn by_reason(remarks: &[Remark]) -> Vec<String> {
    let mut tests = BTreeMap::<_, Vec<_>>::new();
    remarks
        .iter()
        .for_each(|remark| tests.entry(&remark.reason).or_default().push(&*remark.test));
    let mut groups: Vec<_> = tests.into_iter().collect();
    groups.sort_by_key(|(_, tests)| std::cmp::Reverse(tests.len()));
    let line = |(reason, tests): (&String, Vec<&str>)| match tests[..] {
        [only] => with_reason(reason, only),
        _ => with_reason(
            reason,
            &format!("{} and {} more", tests[0], tests.len() - 1),
        ),
    };
    groups.into_iter().map(line).collect()
}

fn push_list(text: &mut String, heading: &str, lines: &[String], is_whole: bool) {
    if lines.is_empty() {
        return;
    }
    let shown = if is_whole {
        lines.len()
    } else {
        lines.len().min(SHOWN)
    };
    *text += &format!(
        "{CAUTION}{heading}{CAUTION:#}\n  {}\n",
        lines[..shown].join("\n  ")
    );
    if shown < lines.len() {
        *text += &format!(
            "  and {} more, which --verbose and --json show\n",
            lines.len() - shown
        );
    }
    text.push('\n');
}
