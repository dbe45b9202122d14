//! Errors that point into the text.

use annotate_snippets::{AnnotationKind, Level, Renderer, Snippet};
use serde_saphyr::UserMessageFormatter;

use super::{MAX_ALIASED_VALUES, MAX_BYTES, MAX_DEPTH, closest};

/// Text that is not JSON or YAML, or has the wrong shape. It displays with its line and a caret.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct DocumentError(String);

impl DocumentError {
    pub(super) fn json(file: &str, text: &str, error: &serde_json::Error) -> Self {
        let line = text.lines().nth(error.line().saturating_sub(1));
        let before = |line: &str| {
            let starts = line.char_indices().map(|(start, _)| start);
            starts.take_while(|&start| start < error.column()).count()
        };
        let message = match error.to_string() {
            deep if deep.starts_with("recursion limit") => limits(),
            message => message,
        };
        Self::at(file, text, error.line(), line.map_or(1, before), &message)
    }

    pub(super) fn yaml(file: &str, text: &str, error: &serde_saphyr::Error) -> Self {
        let message = match error.budget_breach() {
            Some(_) => limits(),
            None => error.render_with_formatter(&UserMessageFormatter),
        };
        // It looks like a space, and YAML stumbles over it only on the next line or so.
        let up_to_error = text
            .lines()
            .zip(1..=error.location().map_or(0, |at| at.line() as usize));
        let no_break = up_to_error.filter_map(|(line, number)| {
            let (before, _) = line.split_once('\u{a0}')?;
            let is_syntax =
                before.trim().is_empty() || before.ends_with(':') && !before.trim().contains(' ');
            is_syntax.then(|| (number, before.chars().count() + 1))
        });
        let is_near = |(number, _): &(usize, usize)| {
            error
                .location()
                .is_some_and(|at| at.line() as usize <= number + 1)
        };
        if let Some((line, column)) = no_break.last().filter(is_near) {
            return Self::at(
                file,
                text,
                line,
                column,
                "this is a no-break space; YAML needs a plain one",
            );
        }
        match error.location() {
            Some(at) => Self::at(
                file,
                text,
                at.line() as usize,
                at.column() as usize,
                &message,
            ),
            None => Self(format!("{file}: {message}")),
        }
    }

    /// The message and the position on one line, without any of the text.
    pub fn summary(&self) -> String {
        let lines: Vec<_> = self.0.lines().take(2).map(str::trim).collect();
        lines.join(" ").replace("--> ", "at ")
    }

    /// An error at a `line` and `column` of `text`. Both count characters from 1.
    pub fn at(file: &str, text: &str, line: usize, column: usize, message: &str) -> Self {
        let message = message
            .rsplit_once(" at line ")
            .map_or(message, |(cause, _)| cause);
        let source = text.lines().nth(line.saturating_sub(1)).unwrap_or_default();
        let caret = source.char_indices().nth(column.saturating_sub(1));
        let span = caret.map_or(source.len()..source.len(), |(start, character)| {
            start..start + character.len_utf8()
        });
        let snippet = Snippet::source(source)
            .path(file)
            .line_start(line.max(1))
            .annotation(AnnotationKind::Primary.span(span).label(hint(message)));
        let report = Level::ERROR.no_name().primary_title(message);
        Self(Renderer::plain().render(&[report.element(snippet)]))
    }
}

fn limits() -> String {
    format!(
        "the document passes a limit: {MAX_DEPTH} levels of nesting, or aliases that expand to \
         {MAX_ALIASED_VALUES} values or {} MiB",
        MAX_BYTES >> 20
    )
}

/// Serde words these errors as "unknown field `a`, expected one of `b`, `c`".
fn hint(message: &str) -> Option<String> {
    let (_, rest) = message.split_once("unknown ")?.1.split_once('`')?;
    let (word, expected) = rest.split_once('`')?;
    let known = expected.split_once("expected")?.1.split([' ', ',', '`']);
    let known = known.filter(|name| !matches!(*name, "" | "one" | "of" | "or"));
    closest(word, known).map(|name| format!("did you mean `{name}`?"))
}
