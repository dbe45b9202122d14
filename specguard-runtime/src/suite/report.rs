//! Puts problems into words, in the manner of a compiler and without secrets.

use std::fmt::Write;
use std::panic::Location;

use super::problem::Problem;
use super::session::Session;
use super::test::Place;
use super::wire::{Answer, curl};
use crate::contract::AuthScheme;
use crate::events::Failure;
use crate::redact::{Redactor, clip};

/// How many of one test's failures are printed. All of them become events.
const SHOWN_FAILURES: usize = 3;
const SHOWN_CHARACTERS: usize = 500;
/// How much of a response an event holds, for `specguard auto` to read.
const KEPT_CHARACTERS: usize = 4000;

/// `problems`, which are all about one request, as events.
pub fn failures(session: &Session, test: &str, problems: &[Problem], place: Place) -> Vec<Failure> {
    let (request, answer) = (problems[0].request.as_ref(), problems[0].answer.as_ref());
    let wire = request.and_then(|request| Some((request, request.to_wire(session).ok()?)));
    let mut redactor = session.redactor();
    if let Some(AuthScheme::ApiKey { name, .. }) = request.map(|request| request.scheme()) {
        redactor.add_name(name);
    }
    let command = wire.map(|(request, wire)| curl::command(session, request, &wire, &redactor));
    let response = answer.map(|answer| excerpt(answer, &redactor));
    let source = place.map(source).unwrap_or_default();
    let failure = |problem: &Problem| {
        // What is said of a response holds no data, and a password such as `admin` would shred it.
        let cause = match answer {
            Some(_) => printable(&problem.cause),
            None => printable(&redactor.text(&problem.cause)),
        };
        let mut message = format!("error[{}]: {cause}\n{source}", problem.class.as_str());
        let mut add = |label: &str, text: &str| {
            writeln!(message, "     = {label}: {}", printable(text)).expect("a string grows");
        };
        let (help, notes): (Vec<_>, Vec<_>) =
            problem.notes.iter().partition(|note| note.0 == "help");
        for (label, text) in notes {
            add(label, &clip(&redactor.text(text), SHOWN_CHARACTERS));
        }
        if let Some((answer, body)) = answer.zip(response.as_ref()) {
            let line = format!(
                "{} {}",
                answer.response.status,
                clip(body, SHOWN_CHARACTERS)
            );
            add("response", line.trim_end());
        }
        command.iter().for_each(|command| add("reproduce", command));
        help.iter().for_each(|(label, text)| add(label, text));
        Failure {
            test: test.to_owned(),
            class: problem.class,
            operation: request.map(|request| request.operation.key.clone()),
            setup: problem.setup.map(str::to_owned),
            cause,
            message,
            check: problem.check.as_deref().cloned(),
            breaks_schema: problem.breaks_schema,
            status: answer.map(|answer| answer.status()),
            response: response.clone(),
        }
    };
    problems.iter().map(failure).collect()
}

/// What a test prints for its failures.
pub fn summary(failures: &[Failure]) -> String {
    let (shown, rest) = failures.split_at(failures.len().min(SHOWN_FAILURES));
    let shown = shown.iter().map(|failure| format!("{}\n", failure.message));
    let rest = rest
        .iter()
        .map(|failure| format!("error[{}]: {}\n", failure.class.as_str(), failure.cause));
    shown.chain(rest).collect::<String>().trim_end().to_owned()
}

/// `text` on one line, with nothing that a terminal would obey.
pub fn printable(text: &str) -> String {
    let is_bidi = |c| matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    let mut result = String::with_capacity(text.len());
    for character in text.chars() {
        if character.is_control() || is_bidi(character) {
            result.extend(character.escape_default());
        } else {
            result.push(character);
        }
    }
    result
}

fn excerpt(answer: &Answer, redactor: &Redactor) -> String {
    // Far more is redacted than is kept, so that the cut cannot leave half of a secret.
    let body = &answer.response.body;
    let start = &body[..body.len().min(KEPT_CHARACTERS * 16)];
    clip(redactor.body(start).trim(), KEPT_CHARACTERS)
}

/// The place, with its line and a mark under the call when the file is at hand.
fn source(place: &Location) -> String {
    let arrow = format!("    --> {place}\n");
    // Paths start at the workspace, and tests run in their package.
    let folder = std::env::current_dir().unwrap_or_default();
    let mut files = folder.ancestors().map(|folder| folder.join(place.file()));
    let text = files.find_map(|file| std::fs::read_to_string(file).ok());
    let number = place.line() as usize;
    let Some(line) = text.as_ref().and_then(|text| text.lines().nth(number - 1)) else {
        return arrow;
    };
    let (line, column) = (line.replace('\t', " "), place.column() as usize - 1);
    let call = line.chars().skip(column);
    let width = call
        .take_while(|c| c.is_alphanumeric() || *c == '_')
        .count();
    let (indent, mark) = (" ".repeat(column), "^".repeat(width.max(1)));
    format!(
        "{arrow}     |\n{number:>4} | {}\n     | {indent}{mark}\n",
        printable(&line)
    )
}
