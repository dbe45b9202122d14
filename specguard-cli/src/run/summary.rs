//! A run as terminal text and as JUnit cases.

use std::collections::BTreeMap;

use specguard_runtime::events::Class;

use super::report::is_fault;
use super::{Cause, RunReport, Status, TestResult};
use crate::console::{BAD, CAUTION, FAINT, GOOD, STRONG, count, plain, plain_lines};
use crate::report::junit;

/// How many causes of one class are shown with their whole message, unless all are asked for.
const DETAILED_CAUSES: usize = 10;
/// How many tests are named under one cause, unless all are asked for.
const NAMED_TESTS: usize = 3;

impl RunReport {
    /// The failures by class and cause, what was not checked, and the totals.
    pub fn summary(&self, verbose: bool) -> String {
        let mut lines = Vec::new();
        // When nothing worked, the verdict says why, and the rest would only repeat it.
        let has_worked = !self.are_credentials_rejected()
            && (!self.answered.is_empty()
                || self
                    .failures()
                    .all(|failure| failure.class <= Class::Blocked));
        if has_worked || verbose {
            for causes in self
                .causes()
                .chunk_by(|one, other| one.example.class == other.example.class)
            {
                describe_class(&mut lines, causes, verbose);
            }
            self.describe_leftovers(&mut lines);
        }
        lines.push(self.totals());
        lines.join("\n")
    }

    fn describe_leftovers(&self, lines: &mut Vec<String>) {
        let unreached = self
            .unreached
            .iter()
            .map(|unreached| (&*unreached.reason, &*unreached.operation));
        let fixed = self.fixed.iter();
        let fixed = Vec::from_iter(fixed.map(|fixed| format!("{}: {}", fixed.test, fixed.check)));
        let advice = "take these out of `known_failures` in suite.yaml";
        let fixed = fixed.iter().map(|entry| (advice, entry.as_str()));
        let leaks = self.leaks.iter().map(|leak| (&*leak.reason, &*leak.record));
        describe_groups(lines, "Operations not reached", unreached);
        describe_groups(lines, "Known failures that are fixed", fixed);
        describe_groups(lines, "Records left behind", leaks);
    }

    /// Two lines: the counts of tests, and of operations and records.
    pub fn totals(&self) -> String {
        let tests = |is_counted: &dyn Fn(&TestResult) -> bool| {
            self.tests.iter().filter(|test| is_counted(test)).count()
        };
        let failed = tests(&|test| test.class().is_some_and(is_fault));
        let blocked = tests(&|test| test.class().is_some_and(|class| !is_fault(class)));
        let ignored = tests(&|test| matches!(test.status, Status::Ignored(_)));
        let style = if failed + blocked > 0 { BAD } else { GOOD };
        let mut text = format!(
            "{style}{}{style:#}: {} passed, {failed} failed, {blocked} blocked, {ignored} ignored in {:.2} s\n\
             {} of {} reached, {}, {} fixed, {} left behind",
            count(self.tests.len(), "test"),
            self.passed(),
            self.duration.as_secs_f64(),
            self.operations - self.unreached.len(),
            count(self.operations, "operation"),
            count(self.known.len(), "known failure"),
            self.fixed.len(),
            count(self.leaks.len(), "record"),
        );
        if self.swept > 0 {
            text += &format!(", {} of an earlier run deleted", self.swept);
        }
        if !self.waited.is_zero() {
            text += &format!(", {:.1} s spent on Retry-After", self.waited.as_secs_f64());
        }
        text
    }

    /// Each test as a JUnit case. A fault is a failure, and any other red test an error.
    pub fn junit(&self, name: &str) -> junit::Suite {
        let case = |test: &TestResult| {
            let (class, name) = test.name.rsplit_once("::").unwrap_or((name, &test.name));
            let gravest = test.failures.iter().min_by_key(|failure| failure.class);
            let outcome = match (&test.status, gravest) {
                (Status::Ignored(reason), _) => junit::Outcome::Skipped(reason.clone()),
                (_, None) => junit::Outcome::Passed,
                (_, Some(failure)) => {
                    let (kind, message) =
                        (failure.class.as_str().to_owned(), failure.cause.clone());
                    if is_fault(failure.class) {
                        junit::Outcome::Failed { kind, message }
                    } else {
                        junit::Outcome::Error { kind, message }
                    }
                }
            };
            let known = self
                .known
                .iter()
                .filter(|known| known.test == test.name)
                .map(|known| format!("known failure: {}", known.check));
            let details: Vec<_> = test
                .failures
                .iter()
                .map(|failure| failure.message.clone())
                .chain(known)
                .collect();
            junit::Case {
                class: class.to_owned(),
                name: name.to_owned(),
                outcome,
                details: details.join("\n\n"),
                time: None,
            }
        };
        junit::Suite {
            name: name.to_owned(),
            cases: self.tests.iter().map(case).collect(),
        }
    }
}

fn describe_class(lines: &mut Vec<String>, causes: &[Cause], verbose: bool) {
    let class = causes[0].example.class;
    let meaning = match class {
        Class::Mismatch => "the API departs from what is expected of it",
        Class::Rejected => "the API refused a request that its description allows",
        Class::Blocked => "these tests never got to what they check",
        Class::Environment => "the API could not be reached",
        Class::Configuration => "a setting is missing or wrong",
    };
    let style = if is_fault(class) { BAD } else { CAUTION };
    lines.push(format!(
        "{style}{}{style:#}: {meaning} ({})\n",
        class.as_str(),
        count(causes.len(), "cause")
    ));
    for (index, cause) in causes.iter().enumerate() {
        lines.push(format!(
            "  {STRONG}{}{STRONG:#}",
            plain(&cause.example.cause)
        ));
        let named = if verbose { usize::MAX } else { NAMED_TESTS };
        lines.extend(
            cause
                .tests
                .iter()
                .take(named)
                .map(|test| format!("    {FAINT}{}{FAINT:#}", plain(test))),
        );
        if cause.tests.len() > named {
            lines.push(format!(
                "    {FAINT}and {} more{FAINT:#}",
                cause.tests.len() - named
            ));
        }
        if verbose || index < DETAILED_CAUSES {
            let message = plain_lines(cause.example.message.trim());
            lines.push(format!("\n    {}\n", message.replace('\n', "\n    ")));
        }
    }
    if !verbose && causes.len() > DETAILED_CAUSES {
        lines.push("\n  `specguard run --verbose` shows every message.\n".to_owned());
    }
}

fn describe_groups<'a>(
    lines: &mut Vec<String>,
    heading: &str,
    entries: impl Iterator<Item = (&'a str, &'a str)>,
) {
    let mut groups = BTreeMap::<_, Vec<_>>::new();
    entries.for_each(|(reason, name)| groups.entry(reason).or_default().push(name));
    if groups.is_empty() {
        return;
    }
    lines.push(format!("{CAUTION}{heading}{CAUTION:#}"));
    for (reason, names) in groups {
        lines.push(format!("  {}", plain(reason)));
        lines.extend(
            names
                .iter()
                .map(|name| format!("    {FAINT}{}{FAINT:#}", plain(name))),
        );
    }
    lines.push(String::new());
}
