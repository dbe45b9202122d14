//! When the next request may go: the user's rate, and the server's `Retry-After`.

use std::fs::File;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::{self, Read, Seek, Write};
use std::sync::Mutex;
use std::time::{Duration, Instant, SystemTime, UNIX_EPOCH};

use url::Url;

use super::Answer;
use crate::private_file;
use crate::suite::config::Settings;
use crate::suite::lock;
use crate::suite::problem::Problem;

/// The first wait after a 429 that names none. It doubles with each try.
const BACKOFF: Duration = Duration::from_millis(250);

pub struct Pace {
    /// The least time between two requests, and the file that holds the time of the last. It is a
    /// file because cargo-nextest gives each test a process.
    rate: Option<(Duration, Mutex<File>)>,
    paused_until: Mutex<Option<Instant>>,
}

impl Pace {
    pub fn new(settings: &Settings, base_url: &Url) -> Result<Self, Problem> {
        let open = |interval| {
            let mut hasher = DefaultHasher::new();
            base_url.origin().hash(&mut hasher);
            let path = settings
                .state_folder
                .join(format!("{:016x}.rate", hasher.finish()));
            private_file::create_folder(&settings.state_folder)?;
            let file = private_file::options()
                .read(true)
                .write(true)
                .create(true)
                .open(path)?;
            Ok((interval, Mutex::new(file)))
        };
        Ok(Self {
            rate: settings.interval.map(open).transpose().map_err(unusable)?,
            paused_until: Mutex::new(None),
        })
    }

    pub fn wait_for_turn(&self) -> Result<(), Problem> {
        let paused_until = *lock(&self.paused_until);
        if let Some(moment) = paused_until {
            std::thread::sleep(moment.saturating_duration_since(Instant::now()));
        }
        match &self.rate {
            Some((interval, file)) => take_turn(&mut lock(file), *interval).map_err(unusable),
            None => Ok(()),
        }
    }

    /// Holds back the requests of every test.
    pub fn pause(&self, duration: Duration) {
        let mut until = lock(&self.paused_until);
        *until = (*until).max(Some(Instant::now() + duration));
    }
}

fn take_turn(file: &mut File, interval: Duration) -> io::Result<()> {
    let now = || {
        SystemTime::now()
            .duration_since(UNIX_EPOCH)
            .unwrap_or_default()
    };
    file.lock()?;
    let mut last = [0; 8];
    file.rewind()?;
    // A new file is empty, which reads as long ago.
    let _ = file.read_exact(&mut last);
    let since = now().saturating_sub(Duration::from_micros(u64::from_le_bytes(last)));
    std::thread::sleep(interval.saturating_sub(since));
    file.rewind()?;
    file.write_all(&(now().as_micros() as u64).to_le_bytes())?;
    file.unlock()
}

fn unusable(error: io::Error) -> Problem {
    Problem::configuration(format!("cannot keep to SPECGUARD_RATE: {error}"))
        .help("set SPECGUARD_JOURNAL_DIR to a folder that can be written")
}

/// How long the server wants us to wait before the request is tried again, if it does.
pub fn requested_wait(answer: &Answer, retries: u32) -> Option<Duration> {
    let stated = || {
        let value = answer.header("retry-after")?;
        let until =
            |moment: SystemTime| moment.duration_since(SystemTime::now()).unwrap_or_default();
        match value.trim().parse() {
            Ok(seconds) => Duration::try_from_secs_f64(seconds).ok(),
            Err(_) => httpdate::parse_http_date(&value).ok().map(until),
        }
    };
    match answer.status() {
        429 => Some(stated().unwrap_or(BACKOFF * (1 << retries))),
        503 => stated(),
        _ => None,
    }
}
