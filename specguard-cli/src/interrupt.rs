//! Ctrl-C, and a request to terminate. The process exits with 130 at once, unless work is under
//! way that must be wound down.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};

/// The exit code after Ctrl-C.
pub const EXIT_CODE: u8 = 130;

static REQUESTED: AtomicBool = AtomicBool::new(false);
static DEFERRALS: AtomicUsize = AtomicUsize::new(0);

/// Starts to listen. A second Ctrl-C always ends the process.
pub fn listen() -> std::io::Result<()> {
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_io()
        .build()?;
    std::thread::Builder::new().spawn(move || {
        while runtime.block_on(signal()).is_ok() {
            if REQUESTED.swap(true, SeqCst) || DEFERRALS.load(SeqCst) == 0 {
                std::process::exit(EXIT_CODE.into());
            }
        }
    })?;
    Ok(())
}

/// Whether Ctrl-C was pressed.
pub fn is_requested() -> bool {
    REQUESTED.load(SeqCst)
}

/// Ends once Ctrl-C was pressed.
pub async fn requested() {
    while !is_requested() {
        tokio::time::sleep(std::time::Duration::from_millis(50)).await;
    }
}

#[cfg(unix)]
async fn signal() -> std::io::Result<()> {
    use tokio::signal::unix::{SignalKind, signal};
    let mut terminate = signal(SignalKind::terminate())?;
    tokio::select! {
        _ = terminate.recv() => Ok(()),
        interrupt = tokio::signal::ctrl_c() => interrupt,
    }
}

#[cfg(not(unix))]
async fn signal() -> std::io::Result<()> {
    tokio::signal::ctrl_c().await
}

/// While one is alive, Ctrl-C only sets [`is_requested`], and its holder stops and cleans up.
#[derive(Debug)]
pub struct Deferral(());

/// Defers Ctrl-C until the result is dropped.
pub fn defer() -> Deferral {
    DEFERRALS.fetch_add(1, SeqCst);
    Deferral(())
}

impl Drop for Deferral {
    fn drop(&mut self) {
        DEFERRALS.fetch_sub(1, SeqCst);
    }
}
