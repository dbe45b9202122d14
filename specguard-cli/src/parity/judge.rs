//! Turns the answers to one case into its part of the report. Nothing leaves here unredacted.

use serde_json::{Value, json};
use specguard_runtime::exchange::{HttpRequest, HttpResponse};
use specguard_runtime::redact::{MASK, Redactor, clip};

use super::changes::{self, Change, Values};
use super::config::TimingMode;
use super::corpus::Case;
use super::report::{CaseReport, CaseStatus, Category, Difference, Masked, Severity, SideReport};
use super::rules::Rules;
use super::run::Side;
use super::transport::{Answer, Fault};

const MISSING: &str = "(missing)";
const VALUE_CHARACTERS: usize = 300;
const PREVIEW_CHARACTERS: usize = 500;

/// The requests and answers of one case, in the order of the sides.
pub(super) struct Round {
    pub requests: Vec<HttpRequest>,
    pub answers: Vec<Answer>,
}

pub(super) fn judge(
    case: &Case,
    round: &Round,
    sides: &[Side],
    rules: &Rules,
    redactor: &Redactor,
) -> CaseReport {
    let answers = &round.answers;
    let responses = answers.iter().map(|answer| answer.response.as_ref().ok());
    let responses: Option<Vec<&HttpResponse>> = responses.collect();
    let changes = match &responses {
        Some(responses) => compare(case, responses, sides, rules),
        None => faults(answers, sides),
    };
    let shows_bodies = rules.previews || !changes.is_empty();
    let redactor = knowing(round, sides, redactor.clone(), shows_bodies);

    let (excused, counted): (Vec<_>, Vec<_>) =
        changes.into_iter().partition(|it| it.excuse.is_some());
    let mut differences = listed(counted, rules, &redactor);
    if responses.is_some() {
        differences.extend(slowness(answers, sides, rules));
    }
    let mut masked: Vec<Masked> = excused.into_iter().map(|it| mask(it, &redactor)).collect();
    masked.sort();
    masked.dedup();
    let differs = differences.iter().any(|it| it.severity == Severity::Error);
    CaseReport {
        id: case.id.clone(),
        status: match responses {
            None => CaseStatus::Failed,
            Some(_) if differs => CaseStatus::Mismatch,
            Some(_) => CaseStatus::Match,
        },
        duration_ms: ((milliseconds(&answers[0]) + milliseconds(&answers[1])) * 1e3).round() / 1e3,
        differences,
        masked,
        skipped_reason: None,
        baseline: Some(side_report(&answers[0], rules, &redactor)),
        candidate: Some(side_report(&answers[1], rules, &redactor)),
    }
}

fn compare(case: &Case, responses: &[&HttpResponse], sides: &[Side], rules: &Rules) -> Vec<Change> {
    let against = |side: usize| {
        changes::between(
            responses[0],
            responses[side],
            case,
            rules,
            &sides[side].aliases,
        )
    };
    let mut changes = against(1);
    if let (&[old, new, copy], false) = (responses, changes.is_empty()) {
        super::noise::excuse(&mut changes, &against(2), [old, new, copy]);
    }
    changes
}

fn faults(answers: &[Answer], sides: &[Side]) -> Vec<Change> {
    let change = |(answer, side): (&Answer, &Side)| {
        let fault = answer.response.as_ref().err()?;
        let category = match fault {
            Fault::Timeout(_) => Category::Timeout,
            Fault::Transport(_) => Category::TransportError,
        };
        let message = format!("no answer from the {}: {}", side.role, reason(fault));
        Some(Change {
            details: Some(json!({"side": side.role})),
            ..Change::new(category, message, Values::None)
        })
    };
    answers.iter().zip(sides).filter_map(change).collect()
}

fn reason(fault: &Fault) -> String {
    match fault {
        Fault::Timeout(limit) => format!("timed out after {limit:?}"),
        Fault::Transport(reason) => reason.clone(),
    }
}

/// Servers repeat secrets in other places, so the redactor learns this case's by value.
fn knowing(round: &Round, sides: &[Side], mut redactor: Redactor, with_bodies: bool) -> Redactor {
    let requests = round.requests.iter().zip(sides).map(|(request, side)| {
        redactor.learn_url(&side.transport.url_of(&request.url));
        (&request.headers, &request.body)
    });
    let mut messages: Vec<_> = requests.collect();
    let responses = round.answers.iter().flat_map(|answer| &answer.response);
    messages.extend(responses.map(|response| (&response.headers, &response.body)));
    for (headers, body) in messages {
        redactor.learn_headers(headers);
        if with_bodies && let Ok(document) = serde_json::from_slice(body) {
            redactor.learn_json(&document);
        }
    }
    redactor
}

/// Errors come first, so that notes never crowd one out of the list.
fn listed(mut changes: Vec<Change>, rules: &Rules, redactor: &Redactor) -> Vec<Difference> {
    let (found, limit) = (changes.len(), rules.comparison.max_differences_per_case);
    changes.sort_by_key(|change| change.category == Category::NormalizationNote);
    if found > limit {
        changes.truncate(limit);
        let message = format!("max_differences_per_case lists {limit} of {found} differences");
        changes.push(Change::new(
            Category::NormalizationNote,
            message,
            Values::None,
        ));
    }
    (changes.into_iter().map(|it| difference(it, redactor))).collect()
}

fn difference(change: Change, redactor: &Redactor) -> Difference {
    let path = change.path.as_deref().unwrap_or_default();
    let [baseline_value, candidate_value] = match change.values {
        Values::None => [Value::Null, Value::Null],
        Values::Facts(old, new) => [old, new],
        Values::Header(old, new) => [old, new].map(|values| {
            let name = path.trim_start_matches("header:");
            let shown = |value: &String| clip(&redactor.header(name, value), VALUE_CHARACTERS);
            match values.as_slice() {
                [] => MISSING.into(),
                _ if redactor.hides_header(name) => MASK.into(),
                values => values.iter().map(shown).collect(),
            }
        }),
        Values::Json(old, new) => {
            [old, new].map(
                |value| match value.map(|value| redactor.json_at(path, &value)) {
                    None => MISSING.into(),
                    Some(Value::String(text)) => clip(&text, VALUE_CHARACTERS).into(),
                    Some(nested @ (Value::Array(_) | Value::Object(_))) => {
                        clip(&nested.to_string(), VALUE_CHARACTERS).into()
                    }
                    Some(scalar) => scalar,
                },
            )
        }
    };
    Difference {
        category: change.category,
        severity: match change.category {
            Category::NormalizationNote => Severity::Info,
            _ => Severity::Error,
        },
        message: redactor.text(&change.message).into_owned(),
        path: change.path.map(|path| shown_path(&path, redactor)),
        baseline_value,
        candidate_value,
        details: change.details,
    }
}

fn mask(change: Change, redactor: &Redactor) -> Masked {
    Masked {
        path: match change.path {
            Some(_) => shown_path(&change.general, redactor),
            None => "body".to_owned(),
        },
        reason: change.excuse.unwrap_or_default(),
    }
}

fn shown_path(path: &str, redactor: &Redactor) -> String {
    match path {
        "" => "/".to_owned(),
        _ => redactor.text(path).into_owned(),
    }
}

/// A slow baseline is worth a warning, but it is no fault of the candidate.
fn slowness(answers: &[Answer], sides: &[Side], rules: &Rules) -> Vec<Difference> {
    let mode = rules.comparison.timing_mode;
    let Some(limit) = (rules.comparison.timing_max_ms).filter(|_| mode != TimingMode::Off) else {
        return Vec::new();
    };
    let took = [&answers[0], &answers[1]].map(milliseconds);
    let slow = (0..2).filter(|&side| took[side] > limit);
    slow.map(|side| Difference {
        category: Category::Timing,
        severity: match (mode, side) {
            (TimingMode::Fail, 1) => Severity::Error,
            _ => Severity::Warning,
        },
        message: format!("the {} took more than {limit} ms", sides[side].role),
        path: None,
        baseline_value: took[0].into(),
        candidate_value: took[1].into(),
        details: Some(json!({"side": sides[side].role})),
    })
    .collect()
}

fn side_report(answer: &Answer, rules: &Rules, redactor: &Redactor) -> SideReport {
    let duration_ms = milliseconds(answer);
    let response = match &answer.response {
        Ok(response) => response,
        Err(fault) => {
            return SideReport {
                duration_ms,
                error_kind: match fault {
                    Fault::Timeout(_) => "timeout",
                    Fault::Transport(_) => "transport",
                },
                transport_error: Some(redactor.text(&reason(fault)).into_owned()),
                ..SideReport::default()
            };
        }
    };
    let names = response.headers.keys();
    let names = names.filter(|name| !rules.normalization.ignores_header(name.as_str()));
    let headers = names.map(|name| {
        let values = changes::header_values(&response.headers, name);
        let shown = |value: &String| redactor.header(name.as_str(), value).into_owned();
        (name.to_string(), values.iter().map(shown).collect())
    });
    SideReport {
        status_code: Some(response.status.as_u16()),
        content_type: changes::content_type(response).map(str::to_owned),
        headers: headers.collect(),
        body_size: response.body.len(),
        body_truncated: response.truncated,
        duration_ms,
        error_kind: if response.truncated {
            "too_large"
        } else {
            "none"
        },
        transport_error: None,
        body_preview: (rules.previews)
            .then(|| preview(response, redactor))
            .flatten(),
    }
}

/// Only JSON is shown, since only there do secrets have a place that can be masked.
fn preview(response: &HttpResponse, redactor: &Redactor) -> Option<String> {
    let document = redactor.json(&serde_json::from_slice(&response.body).ok()?);
    Some(clip(&format!("{document:#}"), PREVIEW_CHARACTERS))
}

fn milliseconds(answer: &Answer) -> f64 {
    answer.took.as_micros() as f64 / 1e3
}
