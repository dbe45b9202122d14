//! JUnit XML, for test results, findings and parity cases alike.

use std::time::Duration;

use quick_junit::{NonSuccessKind, TestCase, TestCaseStatus, TestSuite};

/// A `<testsuite>`.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Suite {
    /// Its name.
    pub name: String,
    /// Its cases, in the order to show them.
    pub cases: Vec<Case>,
}

/// A `<testcase>`.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Case {
    /// What CI servers group it under, such as a module or an operation.
    pub class: String,
    /// Its name within the class.
    pub name: String,
    /// How it ended.
    pub outcome: Outcome,
    /// The full explanation, of any length. It is the standard output of a case that passed.
    pub details: String,
    /// How long it took, if that is known.
    pub time: Option<Duration>,
}

/// How a [`Case`] ended.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Outcome {
    /// It passed.
    #[default]
    Passed,
    /// It ran, and found a fault.
    Failed {
        /// The kind of fault, in a word.
        kind: String,
        /// The fault, in a line.
        message: String,
    },
    /// It could not reach a verdict.
    Error {
        /// The kind of obstacle, in a word.
        kind: String,
        /// The obstacle, in a line.
        message: String,
    },
    /// It did not run, for this reason.
    Skipped(String),
}

/// The XML document for `suites`. Any text is safe to pass: what XML cannot hold is left out.
pub fn render(name: &str, suites: &[Suite]) -> String {
    let mut report = quick_junit::Report::new(xml_text(name));
    for suite in suites {
        let mut element = TestSuite::new(xml_text(&suite.name));
        element.add_test_cases(suite.cases.iter().map(test_case));
        report.add_test_suite(element);
    }
    report.to_string().expect("writing to memory cannot fail")
}

fn test_case(case: &Case) -> TestCase {
    let (mut status, kind, message) = match &case.outcome {
        Outcome::Passed => (TestCaseStatus::success(), None, None),
        Outcome::Skipped(reason) => (TestCaseStatus::skipped(), None, Some(reason)),
        Outcome::Failed { kind, message } => (
            TestCaseStatus::non_success(NonSuccessKind::Failure),
            Some(kind),
            Some(message),
        ),
        Outcome::Error { kind, message } => (
            TestCaseStatus::non_success(NonSuccessKind::Error),
            Some(kind),
            Some(message),
        ),
    };
    if let Some(kind) = kind {
        status.set_type(xml_text(kind));
    }
    if let Some(message) = message {
        status.set_message(xml_text(message));
    }
    let mut element = TestCase::new(xml_text(&case.name), status);
    element.set_classname(xml_text(&case.class));
    element.time = case.time;
    if !case.details.is_empty() {
        match case.outcome {
            Outcome::Passed => element.system_out = Some(xml_text(&case.details).into()),
            _ => _ = element.status.set_description(xml_text(&case.details)),
        }
    }
    element
}

/// quick-junit drops control characters, but not these two, which XML forbids as well.
fn xml_text(text: &str) -> String {
    text.replace(['\u{fffe}', '\u{ffff}'], "\u{fffd}")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn counts_outcomes_and_keeps_hostile_text_inert() {
        let (kind, message) = ("mismatch".to_owned(), "<b>\x1b[31m\0\u{ffff}".to_owned());
        let outcomes = [
            Outcome::Passed,
            Outcome::Skipped("ignored".into()),
            Outcome::Failed {
                kind: kind.clone(),
                message: message.clone(),
            },
            Outcome::Error { kind, message },
        ];
        let cases = outcomes.map(|outcome| Case {
            outcome,
            details: "]]></testcase>".into(),
            ..Case::default()
        });
        let suite = Suite {
            name: "pets".into(),
            cases: cases.into(),
        };
        let xml = render("run", &[suite]);
        for expected in [r#"tests="4""#, r#"failures="1""#, r#"errors="1""#, "&lt;b"] {
            assert!(xml.contains(expected), "{expected} in {xml}");
        }
        assert_eq!(xml.matches("</testcase>").count(), 4);
        assert!(!xml.contains(['\x1b', '\0', '\u{ffff}']));
    }
}
