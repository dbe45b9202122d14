//! What tests call.
//!
//! A [`Request`] is drawn into a `wire::Message`, cleared by `records::safety` and sent. The
//! answer is entered in the ledger of `records`, and comes back as a [`Reply`] with its `checks`.
//! Inner functions return a `Problem`, and the public ones turn it into a failed test.

mod catalog;
mod checks;
mod config;
mod gate;
mod input;
mod interrupt;
mod problem;
mod records;
mod reply;
mod report;
mod request;
mod resource;
mod session;
mod setup;
mod test;
mod wire;

use std::cell::Cell;
use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError};

pub use checks::status::{CLIENT_ERROR, NO_CRASH, REJECTED, SUCCESS, Statuses};
pub use config::Config;
pub use input::{Input, NULL, env, fresh, raw, unknown};
pub use reply::Reply;
pub use request::{Request, call};
pub use resource::Resource;
pub use setup::{another, provide, shared};

use session::Session;

/// One suite: its contract and its settings. [`endpoint`](crate::endpoint) finds it as
/// `crate::SUITE`.
///
/// ```
/// use specguard_runtime::{Config, Suite};
///
/// static SUITE: Suite = Suite::new("", configure);
///
/// fn configure(config: &mut Config) {
///     config.header("X-Tenant", "qa");
/// }
/// ```
pub struct Suite {
    contract: &'static str,
    configure: fn(&mut Config),
    session: OnceLock<Session>,
}

impl Suite {
    /// A suite with the text of `contract.jsonl`, which may be empty. `configure` runs once a
    /// process, before the first test.
    pub const fn new(contract: &'static str, configure: fn(&mut Config)) -> Self {
        Self {
            contract,
            configure,
            session: OnceLock::new(),
        }
    }

    /// Runs `body` as the test `name`, and cleans up after it. This is for a plain `#[test]`,
    /// outside any [`endpoint`](crate::endpoint).
    pub fn test(&'static self, name: &str, body: impl FnOnce()) {
        test::run(self.session(), name.to_owned(), Box::new(body));
    }

    /// What each `case` of the macro calls first. When libtest has called the case, this runs it as
    /// a test and returns true. In that inner call it returns false, and the body runs.
    #[doc(hidden)]
    pub fn case(&'static self, module: &str, name: &str, case: fn()) -> bool {
        thread_local!(static IS_INNER_CALL: Cell<bool> = const { Cell::new(false) });
        if IS_INNER_CALL.take() {
            return false;
        }
        // libtest leaves out the name of the crate.
        let module = module.split_once("::").map_or(module, |(_, rest)| rest);
        self.test(&format!("{module}::{name}"), || {
            IS_INNER_CALL.set(true);
            case();
        });
        true
    }

    fn session(&'static self) -> &'static Session {
        self.session.get_or_init(|| {
            let mut config = Config::from_env();
            (self.configure)(&mut config);
            Session::new(self.contract, config)
        })
    }
}

/// Failing tests unwind all the time, and leave nothing half changed behind a lock.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// The one tokio runtime of the process. A pooled connection dies with the runtime that made it.
fn runtime() -> &'static tokio::runtime::Runtime {
    static RUNTIME: OnceLock<tokio::runtime::Runtime> = OnceLock::new();
    RUNTIME.get_or_init(|| {
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        tokio::runtime::Builder::new_multi_thread()
            .worker_threads(cores.min(4))
            .enable_all()
            .build()
            .expect("the system allows a few more threads")
    })
}
