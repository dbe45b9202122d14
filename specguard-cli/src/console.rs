//! Printing. Results go to standard output and everything else to standard error.
//!
//! Colours follow `NO_COLOR` and whether the stream is a terminal. A closed pipe is no error: the
//! command finishes its work and exits with its verdict.

use std::borrow::Cow;
use std::fmt::Display;
use std::io::{IsTerminal, Write};
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use anstyle::{AnsiColor, Style};
use indicatif::{ProgressBar, ProgressStyle};

/// For failures and breaking changes.
pub const BAD: Style = AnsiColor::Red.on_default().bold();
/// For warnings.
pub const CAUTION: Style = AnsiColor::Yellow.on_default().bold();
/// For success.
pub const GOOD: Style = AnsiColor::Green.on_default().bold();
/// For headings and commands to run.
pub const STRONG: Style = Style::new().bold();
/// For details.
pub const FAINT: Style = Style::new().dimmed();

static QUIET: AtomicBool = AtomicBool::new(false);

/// Turns [`note`] and [`Progress`] off or on.
pub fn set_quiet(quiet: bool) {
    QUIET.store(quiet, Ordering::Relaxed);
}

/// Whether `--quiet` was given.
pub fn is_quiet() -> bool {
    QUIET.load(Ordering::Relaxed)
}

/// Prints a result and a line end to standard output.
pub fn print(text: impl Display) {
    write_line(anstream::stdout(), text);
}

/// Prints what is going on, or what to do next, unless `--quiet` was given.
pub fn note(text: impl Display) {
    if !is_quiet() {
        write_line(anstream::stderr(), text);
    }
}

/// Prints a warning. It may hold other people's text.
pub fn warn(text: impl Display) {
    labelled(CAUTION, "warning", text);
}

/// Prints an error. It may hold other people's text.
pub fn error(text: impl Display) {
    labelled(BAD, "error", text);
}

fn labelled(style: Style, label: &str, text: impl Display) {
    let text = text.to_string();
    let line = format_args!("{style}{label}{style:#}: {}", plain_lines(&text));
    write_line(anstream::stderr(), line);
}

fn write_line(mut stream: impl Write, text: impl Display) {
    // Nobody is left to tell when the stream is closed.
    let _ = stream.write_all(format!("{text}\n").as_bytes());
}

/// Other people's text as one harmless line: control and direction characters become escapes.
pub fn plain(text: &str) -> Cow<'_, str> {
    escape(text, is_unsafe)
}

/// Like [`plain`], but line feeds and tabs stay.
pub fn plain_lines(text: &str) -> Cow<'_, str> {
    escape(text, |c| is_unsafe(c) && !matches!(c, '\n' | '\t'))
}

fn is_unsafe(c: char) -> bool {
    c.is_control()
        || matches!(c, '\u{61c}' | '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

fn escape(text: &str, needs_escape: fn(char) -> bool) -> Cow<'_, str> {
    if !text.contains(needs_escape) {
        return Cow::Borrowed(text);
    }
    let mut escaped = String::with_capacity(text.len());
    for c in text.chars() {
        if needs_escape(c) {
            escaped.extend(c.escape_default());
        } else {
            escaped.push(c);
        }
    }
    Cow::Owned(escaped)
}

/// `1 test`, `2 tests`.
pub fn count(n: usize, noun: &str) -> String {
    format!("{n} {noun}{}", if n == 1 { "" } else { "s" })
}

/// Long work: a live line on a terminal, and a plain line now and then elsewhere.
#[derive(Debug)]
pub struct Progress {
    bar: ProgressBar,
    reported: std::sync::atomic::AtomicU64,
}

impl Progress {
    const SECONDS_BETWEEN_LINES: u64 = 10;

    /// Shows `message` until the value is dropped.
    pub fn start(message: impl Into<String>) -> Self {
        let bar = if is_quiet() || !std::io::stderr().is_terminal() {
            ProgressBar::hidden()
        } else {
            let bar = ProgressBar::new_spinner();
            bar.enable_steady_tick(Duration::from_millis(120));
            bar
        };
        let progress = Self {
            bar: bar.with_message(message.into()),
            reported: 0.into(),
        };
        progress.lay_out("{spinner} {msg} ({elapsed})");
        progress
    }

    /// Says how many steps there are.
    pub fn set_total(&self, steps: u64) {
        self.bar.set_length(steps);
        self.lay_out("{spinner} {msg} [{bar:30}] {pos}/{len} ({elapsed})");
    }

    /// Counts one step.
    pub fn advance(&self) {
        self.bar.inc(1);
        let period = self.bar.elapsed().as_secs() / Self::SECONDS_BETWEEN_LINES;
        if self.bar.is_hidden() && self.reported.fetch_max(period, Ordering::Relaxed) < period {
            let total = self
                .bar
                .length()
                .map(|total| format!(" of {total}"))
                .unwrap_or_default();
            note(format_args!(
                "{}: {}{total}",
                self.bar.message(),
                self.bar.position()
            ));
        }
    }

    /// Prints a [`note`] above the live line.
    pub fn note(&self, text: impl Display) {
        self.bar.suspend(|| note(text));
    }

    fn lay_out(&self, template: &str) {
        let style = ProgressStyle::with_template(template).expect("the template is valid");
        self.bar.set_style(style.progress_chars("=> "));
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        self.bar.finish_and_clear();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn escapes_what_could_steer_a_terminal() {
        assert_eq!(plain("é\u{1b}[2J\r\n\u{202e}"), r"é\u{1b}[2J\r\n\u{202e}");
        assert_eq!(plain_lines("a\n\tb\u{9b}"), "a\n\tb\\u{9b}");
    }
}
