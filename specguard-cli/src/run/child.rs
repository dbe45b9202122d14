//! Watches a child process, and stops it at a deadline or on Ctrl-C.

use std::io::{BufRead, BufReader, Read};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::time::{Duration, Instant};

use super::RunError;
use crate::interrupt;

const PATIENCE: Duration = Duration::from_millis(50);
const TIME_TO_CLEAN_UP: Duration = Duration::from_secs(10);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stream {
    Out,
    Err,
}

/// Runs `command`, and hands over each line that it prints.
pub fn stream(
    command: &mut Command,
    deadline: Option<Instant>,
    mut on_line: impl FnMut(Stream, &str),
) -> Result<ExitStatus, RunError> {
    let program = command.get_program().display().to_string();
    let spawned = command
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn();
    let mut child = spawned.map_err(|reason| RunError::Spawn { program, reason })?;
    let (sender, lines) = mpsc::channel();
    forward(
        child.stdout.take().expect("it is piped"),
        Stream::Out,
        sender.clone(),
    );
    forward(
        child.stderr.take().expect("it is piped"),
        Stream::Err,
        sender,
    );
    // A server that the tests started may hold the pipes open after the tests have ended.
    let mut ended: Option<Instant> = None;
    while ended.is_none_or(|ended| ended.elapsed() < PATIENCE * 20) {
        stop_if_due(&mut child, deadline)?;
        match lines.recv_timeout(PATIENCE) {
            Ok((stream, line)) => on_line(stream, &line),
            Err(RecvTimeoutError::Disconnected) => break,
            Err(RecvTimeoutError::Timeout) => {
                ended = ended.or(child.try_wait().ok().flatten().map(|_| Instant::now()));
            }
        }
    }
    wait(&mut child, deadline)
}

/// Waits for `child`, and stops it at `deadline` or on Ctrl-C.
pub fn wait(child: &mut Child, deadline: Option<Instant>) -> Result<ExitStatus, RunError> {
    let _deferral = interrupt::defer();
    let mut pause = Duration::from_micros(200);
    loop {
        let watched = child.try_wait();
        let status = watched.map_err(|reason| RunError::Spawn {
            program: "the tests".to_owned(),
            reason,
        })?;
        if status.is_some_and(|status| status.code().is_none()) {
            // A terminal sends Ctrl-C to the child too, which may die before we have heard of it.
            std::thread::sleep(PATIENCE);
        }
        stop_if_due(child, deadline.filter(|_| status.is_none()))?;
        if let Some(status) = status {
            return Ok(status);
        }
        std::thread::sleep(pause);
        pause = PATIENCE.min(pause * 2);
    }
}

fn stop_if_due(child: &mut Child, deadline: Option<Instant>) -> Result<(), RunError> {
    let error = if interrupt::is_requested() {
        RunError::Interrupted
    } else if deadline.is_some_and(|deadline| Instant::now() >= deadline) {
        RunError::TimedOut
    } else {
        return Ok(());
    };
    // A suite deletes what it has created when its input ends, and other programs on a signal.
    if child.stdin.take().is_none() {
        #[cfg(unix)]
        if matches!(child.try_wait(), Ok(None)) {
            use rustix::process::{Pid, Signal, kill_process};
            let _ = kill_process(Pid::from_child(child), Signal::TERM);
        }
    }
    let asked = Instant::now();
    while matches!(child.try_wait(), Ok(None)) && asked.elapsed() < TIME_TO_CLEAN_UP {
        std::thread::sleep(PATIENCE);
    }
    // Both fail only when the child is gone already.
    let _ = child.kill();
    let _ = child.wait();
    Err(error)
}

fn forward(pipe: impl Read + Send + 'static, stream: Stream, lines: Sender<(Stream, String)>) {
    std::thread::spawn(move || {
        for line in BufReader::new(pipe).split(b'\n').map_while(Result::ok) {
            let line = String::from_utf8_lossy(&line)
                .trim_end_matches('\r')
                .to_owned();
            if lines.send((stream, line)).is_err() {
                break;
            }
        }
    });
}
