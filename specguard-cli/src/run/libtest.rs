//! Reads libtest's `pretty` output, as stable Rust offers no other.

use std::collections::VecDeque;
use std::process::ExitStatus;

use super::{Status, TestResult};
use crate::console::Progress;

const REMEMBERED_LINES: usize = 15;

/// The user's arguments, with any that choose the output's form replaced by ours.
pub fn arguments(given: &[String]) -> Vec<&str> {
    let mut kept = vec!["--format=pretty", "--color=never"];
    let mut given = given.iter().map(String::as_str);
    while let Some(argument) = given.next() {
        match argument {
            "--format" | "--color" => _ = given.next(),
            "-q" | "--quiet" => {}
            _ if argument.starts_with("--format=") || argument.starts_with("--color=") => {}
            _ => kept.push(argument),
        }
    }
    kept
}

/// Whether an argument asks to see what the tests print.
pub fn shows_output(argument: &str) -> bool {
    matches!(argument, "--nocapture" | "--no-capture" | "--show-output")
}

#[derive(Debug, Default)]
enum Part {
    #[default]
    Start,
    /// One line a test. With one thread, what a test prints can come between its name and result.
    Results { unfinished: Option<String> },
    /// What tests printed, under their names. Nothing in here is taken for a result.
    Outputs { current: Option<usize> },
}

/// What one or more starts of a test binary printed.
#[derive(Debug, Default)]
pub struct Transcript {
    pub results: Vec<TestResult>,
    pub filtered_out: usize,
    announced: usize,
    has_summary: bool,
    part: Part,
    last_lines: VecDeque<String>,
}

impl Transcript {
    /// Takes a line of standard output.
    pub fn read(&mut self, line: &str, progress: &Progress) {
        self.remember(line);
        if let Some(summary) = line.strip_prefix("test result: ") {
            let count = summary
                .split("; ")
                .find_map(|part| part.strip_suffix(" filtered out"));
            self.filtered_out = count.and_then(|count| count.parse().ok()).unwrap_or(0);
            self.has_summary = true;
            return;
        }
        match &mut self.part {
            Part::Start => {
                if let Some(count) = line
                    .strip_prefix("running ")
                    .and_then(|rest| rest.split(' ').next()?.parse::<usize>().ok())
                {
                    self.announced += count;
                    progress.set_total(self.announced as u64);
                    self.part = Part::Results { unfinished: None };
                }
            }
            Part::Results { .. }
                if matches!(line, "failures:" | "successes:")
                    && self.results.len() >= self.announced =>
            {
                self.part = Part::Outputs { current: None };
            }
            Part::Results { unfinished } => {
                let named = line
                    .split_once("test ")
                    .and_then(|(_, rest)| rest.split_once(" ... "));
                if let Some((name, _)) = named {
                    *unfinished = name.split(' ').next().map(str::to_owned);
                }
                if let Some(status) = status(named.map_or(line, |(_, result)| result))
                    && let Some(name) = unfinished.take()
                {
                    self.results.push(TestResult {
                        name,
                        status,
                        failures: Vec::new(),
                        output: String::new(),
                    });
                    progress.advance();
                }
            }
            Part::Outputs { current } => {
                if let Some(name) = line
                    .strip_prefix("---- ")
                    .and_then(|rest| rest.strip_suffix(" stdout ----"))
                {
                    *current = self.results.iter().position(|test| test.name == name);
                } else if line == "failures:" {
                    *current = None;
                } else if let Some(index) = *current {
                    self.results[index].output.extend([line, "\n"]);
                }
            }
        }
    }

    /// Keeps a line to show if the binary stops early.
    pub fn remember(&mut self, line: &str) {
        if self.last_lines.len() == REMEMBERED_LINES {
            self.last_lines.pop_front();
        }
        self.last_lines.push_back(line.to_owned());
    }

    /// Checks that the binary accounted for every test, and that its exit agrees.
    pub fn finish(&mut self, exit: ExitStatus) -> Result<(), String> {
        self.part = Part::Start;
        let has_failure = self
            .results
            .iter()
            .any(|test| test.status == Status::Failed);
        if std::mem::take(&mut self.has_summary)
            && self.results.len() == self.announced
            && (exit.success() || has_failure)
        {
            return Ok(());
        }
        Err(format!(
            "{}\n({exit})",
            self.last_lines.make_contiguous().join("\n").trim()
        ))
    }
}

fn status(text: &str) -> Option<Status> {
    match text
        .split_once(", ")
        .unwrap_or((text, "no reason is given"))
    {
        ("ok", _) => Some(Status::Passed),
        ("FAILED", _) => Some(Status::Failed),
        ("ignored", reason) => Some(Status::Ignored(reason.to_owned())),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(text: &str) -> Transcript {
        let (mut transcript, progress) = (Transcript::default(), Progress::start(""));
        text.lines()
            .for_each(|line| transcript.read(line, &progress));
        transcript
    }

    #[test]
    fn reads_results_and_takes_no_output_for_one() {
        let mut transcript = read(
            "\nrunning 3 tests\ntest a::b - should panic ... printed\nok\ntest c ... ignored, too, risky\n\
             test d ... FAILED\n\nfailures:\n\n---- d stdout ----\ntest e ... ok\n\nfailures:\n    d\n\n\
             test result: FAILED. 1 passed; 1 failed; 1 ignored; 0 measured; 4 filtered out; finished in 0s",
        );
        transcript.finish(ExitStatus::default()).unwrap();
        let results: Vec<_> = transcript
            .results
            .iter()
            .map(|test| (&*test.name, &test.status, test.output.trim()))
            .collect();
        let ignored = Status::Ignored("too, risky".into());
        assert_eq!(
            results,
            [
                ("a::b", &Status::Passed, ""),
                ("c", &ignored, ""),
                ("d", &Status::Failed, "test e ... ok")
            ]
        );
        assert_eq!(transcript.filtered_out, 4);
    }

    #[test]
    fn a_binary_that_exits_early_has_no_result() {
        assert!(
            read("running 2 tests\ntest a ... ok")
                .finish(ExitStatus::default())
                .is_err()
        );
    }

    #[test]
    fn the_form_of_the_output_stays_ours() {
        let given = ["-q", "--format", "terse", "boundary", "--color=always"].map(String::from);
        assert_eq!(
            arguments(&given),
            ["--format=pretty", "--color=never", "boundary"]
        );
    }
}
