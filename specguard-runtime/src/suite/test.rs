//! The test that this thread is running: how it starts, fails and ends.

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::panic::{AssertUnwindSafe, Location, catch_unwind, resume_unwind};
use std::sync::atomic::{AtomicU64, Ordering};

use super::problem::Problem;
use super::records::{Holder, cleanup};
use super::report;
use super::session::Session;
use super::setup::Scope;
use crate::contract::KnownFailure;
use crate::events::{Event, KEEP_GOING_VARIABLE};

thread_local! {
    static CURRENT: RefCell<Option<Test>> = const { RefCell::new(None) };
}

pub struct Test {
    pub session: &'static Session,
    pub scope: Scope,
    /// The setups that are running, outermost first.
    pub setups: Vec<&'static str>,
    /// What the test is unwinding for, and where that happened.
    pub failure: Option<(Problem, Place)>,
    name: String,
    known: Vec<KnownFailure>,
    met: BTreeSet<KnownFailure>,
    /// What the test printed for the first failure that it went past.
    passed_over: Option<String>,
}

pub type Place = Option<&'static Location<'static>>;

/// Unwinds a test that has met a known failure and cannot go on. It passes.
struct Excused;

pub fn run(session: &'static Session, name: String, body: Box<dyn FnOnce() + '_>) {
    static TESTS: AtomicU64 = AtomicU64::new(0);
    let holder = Holder::Test(TESTS.fetch_add(1, Ordering::Relaxed));
    let known = session.catalog.known(&name);
    let outer = CURRENT.replace(Some(Test {
        session,
        scope: Scope::new(holder),
        setups: Vec::new(),
        failure: None,
        name,
        known: known.clone().unwrap_or_default(),
        met: BTreeSet::new(),
        passed_over: None,
    }));
    // A test that waits at the gate already keeps the shared resources alive.
    session.pool.enter();
    let limit = session.catalog.suite.jobs.filter(|_| outer.is_none());
    let _pass = limit.map(|limit| session.gate.enter(limit));
    let outcome = catch_unwind(AssertUnwindSafe(|| {
        if let Err(problem) = session.prepare().and(known) {
            fail_at(vec![problem], None);
        }
        body();
    }));
    let test = CURRENT.replace(outer).expect("it was set above");
    cleanup::after_test(session, holder);
    match (outcome, &test.passed_over) {
        (Err(payload), _) if !payload.is::<Excused>() => resume_unwind(payload),
        (_, Some(text)) => resume_unwind(Box::new(text.clone())),
        (Ok(()), None) => test.announce_fixed(),
        (Err(_), None) => {}
    }
}

impl Test {
    fn announce_fixed(&self) {
        for check in self.known.iter().filter(|check| !self.met.contains(check)) {
            let (test, check) = (self.name.clone(), check.clone());
            let words = format!("{test}: a known failure is fixed: {check}");
            self.session.announce(&Event::Fixed { test, check }, &words);
        }
    }

    /// Counts the known failures among the `problems` of one reply, and returns the others.
    fn unexcused(&mut self, mut problems: Vec<Problem>) -> Result<Vec<Problem>, Problem> {
        if !self.setups.is_empty() {
            return Ok(problems);
        }
        let of_operation = match problems.iter().find_map(|problem| problem.request.as_ref()) {
            Some(request) => self.session.catalog.known(&request.operation.key)?,
            None => Vec::new(),
        };
        problems.retain(|problem| {
            let is_known =
                |check: &&KnownFailure| self.known.contains(check) || of_operation.contains(check);
            let check = problem.check.as_deref().filter(is_known);
            check.map(|check| self.meet(check)).is_none()
        });
        Ok(problems)
    }

    fn meet(&mut self, check: &KnownFailure) {
        if self.met.insert(check.clone()) {
            let (test, check) = (self.name.clone(), check.clone());
            let words = format!("{test}: known failure: {check}");
            self.session.announce(&Event::Known { test, check }, &words);
        }
    }

    fn may_pass_over(&self, problems: &[Problem]) -> bool {
        self.session.config.get(KEEP_GOING_VARIABLE).is_some()
            && self.setups.is_empty()
            && problems.iter().all(|problem| problem.check.is_some())
    }
}

/// Lends out the running test. `action` must not call back into this module.
#[track_caller]
pub fn with<T>(action: impl FnOnce(&mut Test) -> T) -> T {
    CURRENT
        .with_borrow_mut(|test| test.as_mut().map(action))
        .expect(
            "no SpecGuard test is running on this thread: mark the function with a kind such as \
         #[happy] inside an #[endpoint] module, or wrap its body in `SUITE.test(name, || …)`",
        )
}

#[track_caller]
pub fn session() -> &'static Session {
    with(|test| test.session)
}

#[track_caller]
pub fn is_in_setup() -> bool {
    with(|test| !test.setups.is_empty())
}

/// Fails the test at the caller's line, unless each of `problems` is a known failure.
#[track_caller]
pub fn check(mut problems: Vec<Problem>) {
    if !problems.is_empty() {
        problems = require(with(|test| test.unexcused(problems)));
    }
    if problems.is_empty() {
        return;
    }
    let place = Some(Location::caller());
    if !with(|test| test.may_pass_over(&problems)) {
        fail_at(problems, place);
    }
    let text = publish(&problems, place);
    with(|test| _ = test.passed_over.get_or_insert(text));
}

/// The value, or the end of the test at the caller's line.
#[track_caller]
pub fn require<T>(result: Result<T, Problem>) -> T {
    match result {
        Ok(value) => value,
        Err(problem) => fail_at(vec![problem], Some(Location::caller())),
    }
}

/// Ends the test early: what is left of it builds on a step that is known to fail.
pub fn excuse_the_rest() -> ! {
    resume_unwind(Box::new(Excused))
}

pub fn fail_at(mut problems: Vec<Problem>, place: Place) -> ! {
    let setup = with(|test| test.setups.last().copied());
    if let Some(setup) = setup.filter(|_| problems[0].setup.is_none()) {
        problems = vec![problems.swap_remove(0).in_setup(setup)];
    }
    let text = publish(&problems, place);
    with(|test| test.failure = Some((problems.swap_remove(0), place)));
    // Unlike `panic!`, this adds no second message and no backtrace into the runtime.
    resume_unwind(Box::new(text))
}

/// Prints and emits `problems`, and returns what it printed.
fn publish(problems: &[Problem], place: Place) -> String {
    let (session, name) = with(|test| (test.session, test.name.clone()));
    let failures = report::failures(session, &name, problems, place);
    let text = report::summary(&failures);
    eprintln!("{text}");
    for failure in failures {
        session.emit(&Event::Failed(Box::new(failure)));
    }
    text
}
