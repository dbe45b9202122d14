//! What a run found, and the verdict that follows.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use serde::Serialize;
use specguard_runtime::contract::KnownFailure;
use specguard_runtime::events::{Class, Event, Failure};

/// Everything that a run found.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct RunReport {
    /// Each selected test, by name.
    pub tests: Vec<TestResult>,
    /// The checks that failed in their known way.
    pub known: Vec<KnownCheck>,
    /// The known failures that no longer fail.
    pub fixed: Vec<KnownCheck>,
    /// The records that could not be deleted.
    pub leaks: Vec<Leak>,
    /// How many records of killed runs were deleted.
    pub swept: usize,
    /// The statuses that each operation answered with.
    pub answered: BTreeMap<String, BTreeSet<u16>>,
    /// How many operations the suite knows.
    pub operations: usize,
    /// The operations that never answered with success.
    pub unreached: Vec<Unreached>,
    /// Whether some tests were not selected.
    pub filtered: bool,
    /// How long requests waited for `Retry-After`, in all.
    pub waited: Duration,
    /// How long the tests took, the build not counted.
    pub duration: Duration,
}

/// One test.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct TestResult {
    /// Its name, as `cargo test` prints it.
    pub name: String,
    /// How it ended.
    pub status: Status,
    /// Why it failed. A plain panic counts as a mismatch that names no operation.
    pub failures: Vec<Failure>,
    /// What it printed, if it failed.
    pub output: String,
}

/// How a test ended.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    /// It passed, known failures included.
    Passed,
    /// It failed, or was blocked.
    Failed,
    /// It did not run, for this reason.
    Ignored(String),
}

/// A check that `suite.yaml` lists as a known failure.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct KnownCheck {
    /// The test.
    pub test: String,
    /// The check.
    pub check: KnownFailure,
}

/// A record that the suite made and could not delete.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct Leak {
    /// The request that would delete it, or the one that made it.
    pub record: String,
    /// Why it is still there.
    pub reason: String,
}

/// An operation that never answered with success.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Unreached {
    /// Its key.
    pub operation: String,
    /// Why.
    pub reason: String,
}

/// The failures that have one cause.
#[derive(Clone, Debug, PartialEq)]
pub struct Cause<'a> {
    /// The failure that stands for them all.
    pub example: &'a Failure,
    /// The tests that fail for it.
    pub tests: BTreeSet<&'a str>,
}

/// What a run amounts to.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Verdict {
    /// Tests ran, and all passed.
    Passed,
    /// A test found a fault.
    Failed,
    /// Nothing can be said, for this reason, which ends with the next step.
    Inconclusive(String),
}

impl TestResult {
    /// The gravest class among its failures.
    pub fn class(&self) -> Option<Class> {
        self.failures.iter().map(|failure| failure.class).min()
    }

    fn panic(&self) -> Failure {
        let mut after_place = self
            .output
            .lines()
            .skip_while(|line| !line.contains("panicked at"))
            .skip(1);
        Failure {
            test: self.name.clone(),
            class: Class::Mismatch,
            operation: None,
            setup: None,
            cause: after_place.next().unwrap_or("the test failed").to_owned(),
            message: self.output.trim().to_owned(),
            check: None,
            breaks_schema: false,
            status: None,
            response: None,
        }
    }
}

impl RunReport {
    pub(super) fn new(
        mut tests: Vec<TestResult>,
        events: Vec<Event>,
        operations: &BTreeMap<String, Vec<String>>,
        filtered: bool,
    ) -> Self {
        tests.sort_by(|one, other| one.name.cmp(&other.name));
        let mut report = Self {
            tests,
            filtered,
            operations: operations.len(),
            ..Self::default()
        };
        events.into_iter().for_each(|event| report.absorb(event));
        report.known.sort();
        report.known.dedup();
        report.fixed.sort();
        report.leaks.sort();
        let is_turned_away = |test: &&TestResult| test.failures.iter().any(is_about_credentials);
        // A few operations that want other credentials do not void a run.
        let is_common = report.tests.iter().filter(is_turned_away).count() * 4 >= report.passed();
        let class = if is_common && !report.are_credentials_good() {
            Class::Configuration
        } else {
            Class::Blocked
        };
        for test in &mut report.tests {
            if test.status == Status::Failed && test.failures.is_empty() {
                test.failures.push(test.panic());
            }
            for failure in test
                .failures
                .iter_mut()
                .filter(|failure| is_about_credentials(failure))
            {
                failure.class = class;
            }
        }
        let unreached = operations
            .iter()
            .filter(|(operation, _)| !report.has_reached(operation));
        let unreached = unreached.map(|(operation, tests)| Unreached {
            operation: operation.clone(),
            reason: report.obstacle(tests),
        });
        report.unreached = unreached.collect();
        report
    }

    /// Takes in a later run of some of the tests.
    pub fn overlay(&mut self, later: Self) {
        self.tests.retain(|test| later.test(&test.name).is_none());
        for checks in [&mut self.known, &mut self.fixed] {
            checks.retain(|check| later.test(&check.test).is_none());
        }
        self.unreached
            .retain(|unreached| !later.has_reached(&unreached.operation));
        self.tests.extend(later.tests);
        self.tests.sort_by(|one, other| one.name.cmp(&other.name));
        self.known.extend(later.known);
        self.fixed.extend(later.fixed);
        self.leaks.extend(later.leaks);
        for (operation, statuses) in later.answered {
            self.answered.entry(operation).or_default().extend(statuses);
        }
        self.swept += later.swept;
        self.waited += later.waited;
        self.duration += later.duration;
    }

    fn absorb(&mut self, event: Event) {
        match event {
            Event::Answered { operation, status } => {
                _ = self.answered.entry(operation).or_default().insert(status)
            }
            Event::Failed(failure) => {
                let test = self
                    .position(&failure.test)
                    .map(|index| &mut self.tests[index]);
                if let Some(test) = test.filter(|test| test.status == Status::Failed) {
                    test.failures.push(*failure);
                }
            }
            Event::Known { test, check } => self.known.push(KnownCheck { test, check }),
            Event::Fixed { test, check } => self.fixed.push(KnownCheck { test, check }),
            Event::Leaked { record, reason } => self.leaks.push(Leak { record, reason }),
            Event::Swept { .. } => self.swept += 1,
            Event::Waited { milliseconds } => self.waited += Duration::from_millis(milliseconds),
        }
    }

    /// An operation that answers both with 401 and with success tells good credentials from none.
    fn are_credentials_good(&self) -> bool {
        self.answered
            .iter()
            .any(|(operation, statuses)| statuses.contains(&401) && self.has_reached(operation))
    }

    /// Why none of an operation's tests got a successful answer.
    fn obstacle(&self, names: &[String]) -> String {
        let tests = || names.iter().filter_map(|name| self.test(name));
        let reason = tests().find_map(|test| match &test.status {
            Status::Ignored(reason) => Some(format!("ignored: {reason}")),
            _ => test.failures.first().map(|failure| {
                match failure.class {
                    Class::Mismatch => "its tests failed",
                    Class::Rejected => "its requests were refused",
                    _ => "its tests were blocked",
                }
                .to_owned()
            }),
        });
        reason.unwrap_or_else(|| match (names.len(), tests().count()) {
            (0, _) => "it has no tests".to_owned(),
            (all, run) if run < all => "not selected".to_owned(),
            _ => "no test got a successful answer".to_owned(),
        })
    }

    fn position(&self, name: &str) -> Option<usize> {
        self.tests
            .binary_search_by(|test| test.name.as_str().cmp(name))
            .ok()
    }

    /// The test with this name.
    pub fn test(&self, name: &str) -> Option<&TestResult> {
        self.position(name).map(|index| &self.tests[index])
    }

    /// Whether an operation answered with a 2xx or a redirect.
    pub fn has_reached(&self, operation: &str) -> bool {
        self.answered
            .get(operation)
            .is_some_and(|statuses| statuses.range(200..400).next().is_some())
    }

    /// How many tests passed.
    pub fn passed(&self) -> usize {
        self.tests
            .iter()
            .filter(|test| test.status == Status::Passed)
            .count()
    }

    /// Every failure of every test.
    pub fn failures(&self) -> impl Iterator<Item = &Failure> {
        self.tests.iter().flat_map(|test| &test.failures)
    }

    /// The failures grouped by cause: by class, then the most widespread first.
    pub fn causes(&self) -> Vec<Cause<'_>> {
        let mut causes = BTreeMap::new();
        for failure in self.failures() {
            let new = || Cause {
                example: failure,
                tests: BTreeSet::new(),
            };
            causes
                .entry((failure.class, &failure.cause))
                .or_insert_with(new)
                .tests
                .insert(&failure.test);
        }
        let mut causes: Vec<_> = causes.into_values().collect();
        causes.sort_by_key(|cause| (cause.example.class, Reverse(cause.tests.len())));
        causes
    }

    /// What the run amounts to. Blocked tests alone, or no test at all, give no verdict.
    pub fn verdict(&self) -> Verdict {
        if self.are_credentials_rejected() {
            let advice = "pass --auth-token, or set SPECGUARD_AUTH_TOKEN or the variables of the suite's scheme";
            return Verdict::Inconclusive(format!(
                "the API answers 401 to the credentials, or got none; {advice}"
            ));
        }
        let causes = self.causes();
        if causes
            .first()
            .is_some_and(|cause| is_fault(cause.example.class))
        {
            return Verdict::Failed;
        }
        let root = causes
            .iter()
            .min_by_key(|cause| Reverse(cause.example.class))
            .map(|cause| cause.example);
        Verdict::Inconclusive(match root.map(|failure| (failure.class, &failure.cause)) {
            Some((Class::Blocked, _)) => "tests were blocked and none found a fault; mend the causes above, or let `specguard auto --mark-known` sort them".to_owned(),
            Some((Class::Environment, cause)) => format!("{cause}; check that the API is up at the base URL"),
            Some((_, cause)) => cause.clone(),
            None if self.passed() > 0 => return Verdict::Passed,
            None if self.tests.is_empty() => "no test was selected, so nothing was checked; loosen the filter".to_owned(),
            None => "every selected test is ignored, so nothing was checked; see the reasons above".to_owned(),
        })
    }

    pub(crate) fn are_credentials_rejected(&self) -> bool {
        self.failures().any(rejects_credentials)
    }
}

fn is_about_credentials(failure: &Failure) -> bool {
    failure.status == Some(401) && !is_fault(failure.class)
}

fn rejects_credentials(failure: &Failure) -> bool {
    failure.class == Class::Configuration && failure.status == Some(401)
}

/// Whether a failure of this class says something about the API.
pub(crate) fn is_fault(class: Class) -> bool {
    matches!(class, Class::Mismatch | Class::Rejected)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A report of one passing test, and one failing test for each `(class, status)`.
    fn report(failures: &[(Class, u16)], answers: &[u16]) -> RunReport {
        let test = |name: String, status| TestResult {
            name,
            status,
            failures: Vec::new(),
            output: String::new(),
        };
        let mut tests = vec![test("good".into(), Status::Passed)];
        let answered = |&status| Event::Answered {
            operation: "GET /a".into(),
            status,
        };
        let mut events: Vec<_> = answers.iter().map(answered).collect();
        for (index, &(class, status)) in failures.iter().enumerate() {
            let failed = test(format!("bad{index}"), Status::Failed);
            events.push(Event::Failed(Box::new(Failure {
                class,
                status: Some(status),
                ..failed.panic()
            })));
            tests.push(failed);
        }
        let operations = [
            ("GET /a".to_owned(), vec!["good".to_owned()]),
            ("GET /b".to_owned(), vec![]),
        ];
        RunReport::new(tests, events, &operations.into(), false)
    }

    #[test]
    fn only_a_fault_fails_a_run() {
        assert_eq!(report(&[], &[200]).verdict(), Verdict::Passed);
        assert_eq!(
            report(&[(Class::Blocked, 404), (Class::Rejected, 400)], &[]).verdict(),
            Verdict::Failed
        );
        for class in [Class::Blocked, Class::Environment, Class::Configuration] {
            assert!(matches!(
                report(&[(class, 404)], &[]).verdict(),
                Verdict::Inconclusive(_)
            ));
        }
        assert!(matches!(
            RunReport::default().verdict(),
            Verdict::Inconclusive(_)
        ));
    }

    #[test]
    fn a_401_voids_the_run_unless_the_credentials_work_elsewhere() {
        let failures = [(Class::Mismatch, 200), (Class::Blocked, 401)];
        assert!(matches!(
            report(&failures, &[200]).verdict(),
            Verdict::Inconclusive(_)
        ));
        assert_eq!(report(&failures, &[200, 401]).verdict(), Verdict::Failed);
    }

    #[test]
    fn blocked_tests_share_their_cause_and_silent_operations_are_named() {
        let report = report(&[(Class::Blocked, 500), (Class::Blocked, 500)], &[200]);
        assert_eq!(
            report
                .causes()
                .iter()
                .map(|cause| cause.tests.len())
                .collect::<Vec<_>>(),
            [2]
        );
        assert_eq!(
            report.unreached,
            [Unreached {
                operation: "GET /b".into(),
                reason: "it has no tests".into()
            }]
        );
    }
}
