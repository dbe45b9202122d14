//! Cleans up before the process ends on Ctrl-C.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, Once, PoisonError, RwLock, RwLockReadGuard};

use super::records::cleanup;
use super::session::{Session, warn};
use super::{lock, runtime};
use crate::events::STOP_WITH_STDIN_VARIABLE;

const INTERRUPTED: i32 = 130;

static SESSIONS: Mutex<Vec<&'static Session>> = Mutex::new(Vec::new());
static STOPPING: AtomicBool = AtomicBool::new(false);
static WRITES: RwLock<()> = RwLock::new(());

/// Keeps an interruption waiting until the ledger knows the outcome of a write. Once the process
/// is stopping, this never returns.
pub fn postpone() -> RwLockReadGuard<'static, ()> {
    halt_if_stopping();
    WRITES.read().unwrap_or_else(PoisonError::into_inner)
}

/// Keeps a test from going on, and from failing over records that the cleanup took from it.
pub fn halt_if_stopping() {
    while STOPPING.load(Ordering::SeqCst) {
        std::thread::park();
    }
}

/// From now on, an interruption deletes the records of `session`.
pub fn watch(session: &'static Session) {
    static LISTENING: Once = Once::new();
    session.watched.call_once(|| lock(&SESSIONS).push(session));
    LISTENING.call_once(|| {
        listen();
        if session.config.get(STOP_WITH_STDIN_VARIABLE).is_some() {
            std::thread::spawn(|| {
                // An error ends the input as well.
                let _ = std::io::copy(&mut std::io::stdin(), &mut std::io::sink());
                stop();
            });
        }
    });
}

fn listen() {
    let _context = runtime().enter();
    #[cfg(unix)]
    let signals = {
        use tokio::signal::unix::{SignalKind, signal};
        [SignalKind::interrupt(), SignalKind::terminate()].map(signal)
    };
    #[cfg(windows)]
    let signals = [tokio::signal::windows::ctrl_c()];
    for mut signal in signals.into_iter().flatten() {
        runtime().spawn(async move {
            signal.recv().await;
            std::thread::spawn(stop);
            signal.recv().await;
            std::process::exit(INTERRUPTED);
        });
    }
}

fn stop() {
    if STOPPING.swap(true, Ordering::SeqCst) {
        return;
    }
    warn("interrupted: deleting what the tests created; Ctrl-C again leaves that to the next run");
    let _no_more_writes = WRITES.write();
    for session in lock(&SESSIONS).iter() {
        cleanup::everything(session);
    }
    std::process::exit(INTERRUPTED);
}
