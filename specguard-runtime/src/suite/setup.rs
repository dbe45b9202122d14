//! Which resource a test gets when it asks a setup for one.

use std::cell::Cell;
use std::collections::{BTreeMap, HashMap};
use std::panic::{catch_unwind, resume_unwind};
use std::sync::{Arc, Condvar, Mutex, PoisonError};
use std::time::{Duration, Instant};

use super::lock;
use super::problem::Problem;
use super::records::Holder;
use super::resource::Resource;
use super::test::{self, Place};
use crate::events::Class;

/// The least time that the last running test waits for another, before it deletes the shared
/// resources.
const LINGER: Duration = Duration::from_millis(20);
/// A long run waits longer, up to this. Else a busy machine would empty the pool at a chance
/// moment, and the tests after it would meet other records than in other runs.
const LONGEST_LINGER: Duration = Duration::from_secs(1);
/// How long a shared setup that could not reach the server fails others without a new try.
const OUTAGE: Duration = Duration::from_secs(1);

#[derive(Clone, Copy, PartialEq)]
enum Tenure {
    Own,
    Shared,
    Another,
}

thread_local! {
    /// What the next call of `provide` is asked for.
    static TENURE: Cell<Tenure> = const { Cell::new(Tenure::Own) };
}

/// The resources of one test, or of one shared setup.
#[derive(Clone)]
pub struct Scope {
    pub holder: Holder,
    held: BTreeMap<&'static str, (Resource, Tenure)>,
}

impl Scope {
    pub fn new(holder: Holder) -> Self {
        let held = BTreeMap::new();
        Self { holder, held }
    }

    /// Takes in what `other` holds, unless that contradicts what this scope has.
    fn adopt(&mut self, other: &Self) -> bool {
        let agrees = other.held.iter().all(|(name, (theirs, _))| {
            let ours = self.held.get(name);
            ours.is_none_or(|(ours, _)| Arc::ptr_eq(&ours.answer, &theirs.answer))
        });
        if agrees {
            for (name, (resource, _)) in &other.held {
                self.held.insert(name, (resource.clone(), Tenure::Shared));
            }
        }
        agrees
    }
}

/// Defines a setup. A plain call gives the test a resource of its own, the same one each time.
///
/// ```
/// # use specguard_runtime::prelude::*;
/// pub fn pet() -> Resource {
///     provide("pet", || call("POST /pets").set("/name", fresh("pet-{unique}")).created())
/// }
/// ```
#[track_caller]
pub fn provide(name: &'static str, build: fn() -> Resource) -> Resource {
    let tenure = TENURE.replace(Tenure::Own);
    if test::with(|test| test.setups.contains(&name)) {
        return test::require(Err(Problem::configuration(format!(
            "setup `{name}` needs itself"
        ))));
    }
    match (
        tenure,
        test::with(|test| test.scope.held.get(name).cloned()),
    ) {
        (Tenure::Another, _) => return run(name, build),
        (Tenure::Shared, Some((resource, _))) | (_, Some((resource, Tenure::Own))) => {
            return resource;
        }
        (Tenure::Shared, None) => {
            let scope = from_pool(name, build);
            // A shared child of another parent than the test's would be of no use to it.
            if test::with(|test| test.scope.adopt(&scope)) {
                return scope.held[name].0.clone();
            }
        }
        (Tenure::Own, _) => {}
    }
    hold(name, build)
}

/// A resource that the test only reads or builds on: the one that it holds already, else the one
/// that the tests of this process share.
pub fn shared(setup: fn() -> Resource) -> Resource {
    ask(Tenure::Shared, setup)
}

/// A second resource from a setup, on the same parents as the first.
pub fn another(setup: fn() -> Resource) -> Resource {
    ask(Tenure::Another, setup)
}

fn ask(tenure: Tenure, setup: fn() -> Resource) -> Resource {
    TENURE.set(tenure);
    let resource = catch_unwind(setup);
    TENURE.set(Tenure::Own);
    resource.unwrap_or_else(|payload| resume_unwind(payload))
}

fn hold(name: &'static str, build: fn() -> Resource) -> Resource {
    let resource = run(name, build);
    test::with(|test| {
        test.scope
            .held
            .insert(name, (resource.clone(), Tenure::Own))
    });
    resource
}

fn run(name: &'static str, build: fn() -> Resource) -> Resource {
    test::with(|test| test.setups.push(name));
    let resource = catch_unwind(build);
    test::with(|test| test.setups.pop());
    resource.unwrap_or_else(|payload| resume_unwind(payload))
}

/// The scope that holds the shared `name` and all that it was built on.
fn from_pool(name: &'static str, build: fn() -> Resource) -> Scope {
    let slot = Arc::clone(
        lock(&test::session().pool.state)
            .slots
            .entry(name)
            .or_default(),
    );
    let mut slot = lock(&slot);
    match &*slot {
        Slot::Ready(scope) => return scope.clone(),
        Slot::Failed(problem, place, when)
            if problem.class != Class::Environment || when.elapsed() < OUTAGE =>
        {
            let (problem, place) = (problem.clone(), *place);
            drop(slot);
            test::fail_at(vec![problem], place)
        }
        _ => {}
    }
    let swap = |scope| test::with(|test| std::mem::replace(&mut test.scope, scope));
    let own = swap(Scope::new(Holder::Pool));
    let built = catch_unwind(|| hold(name, build));
    let scope = swap(own);
    if let Err(payload) = built {
        if let Some((problem, place)) = test::with(|test| test.failure.clone()) {
            *slot = Slot::Failed(problem, place, Instant::now());
        }
        resume_unwind(payload);
    }
    *slot = Slot::Ready(scope.clone());
    scope
}

#[derive(Default)]
enum Slot {
    #[default]
    Empty,
    Ready(Scope),
    Failed(Problem, Place, Instant),
}

/// The shared resources. libtest has no teardown, so they last while any test is running.
#[derive(Default)]
pub struct Pool {
    state: Mutex<PoolState>,
    entered: Condvar,
}

#[derive(Default)]
struct PoolState {
    slots: HashMap<&'static str, Arc<Mutex<Slot>>>,
    running: usize,
    /// Whether tests have run side by side. If not, none will start until this one has ended.
    is_parallel: bool,
    started: Option<Instant>,
}

impl Pool {
    pub fn enter(&self) {
        let mut state = lock(&self.state);
        state.running += 1;
        state.started.get_or_insert_with(Instant::now);
        state.is_parallel |= state.running > 1;
        self.entered.notify_all();
    }

    /// Ends a test. If it is the last, the pool is emptied, and `take` runs before another starts.
    pub fn leave<T>(&self, take: impl FnOnce() -> T) -> Option<T> {
        let mut state = lock(&self.state);
        state.running -= 1;
        if state.is_parallel && !state.slots.is_empty() {
            let age = state.started.map(|started| started.elapsed());
            let linger = (age.unwrap_or_default() / 100).clamp(LINGER, LONGEST_LINGER);
            let waited = self
                .entered
                .wait_timeout_while(state, linger, |state| state.running == 0);
            state = waited.unwrap_or_else(PoisonError::into_inner).0;
        }
        (state.running == 0).then(|| {
            state
                .slots
                .retain(|_, slot| matches!(*lock(slot), Slot::Failed(..)));
            take()
        })
    }
}
