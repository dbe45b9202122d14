//! Sends a request, and reads its response within limits.

use std::sync::Arc;
use std::time::Duration;

use http::{Extensions, StatusCode};
use reqwest_middleware::{ClientWithMiddleware, Error};
use tokio::time::{Instant, timeout_at};

use super::{Answer, Ending, Message, pace};
use crate::events::{Class, Event};
use crate::exchange::{self, HttpResponse};
use crate::http::root_cause;
use crate::recorder::Label;
use crate::suite::problem::Problem;
use crate::suite::runtime;
use crate::suite::session::Session;

const MAX_RETRIES: u32 = 5;
/// How long a stream is listened to.
const STREAM_WINDOW: Duration = Duration::from_millis(500);

/// Sends `message` as it is. It is sent again only where the server says that it did nothing.
pub fn exchange(session: &Session, message: &Arc<Message>) -> Result<Arc<Answer>, Problem> {
    let mut patience = session.settings.max_wait;
    let mut retries = 0;
    loop {
        let (answer, was_crowded_out) = in_turn(session, message)?;
        let wait = pace::requested_wait(&answer, retries);
        let wait = wait
            .or(was_crowded_out.then_some(Duration::ZERO))
            .filter(|wait| *wait <= patience);
        let Some(wait) = wait.filter(|_| retries < MAX_RETRIES && !message.is_impatient) else {
            session.note_answer(&message.operation.key, answer.status());
            return Ok(answer);
        };
        let milliseconds = wait.as_millis() as u64;
        let (key, status) = (&message.operation.key, answer.status());
        let words = match wait {
            Duration::ZERO => format!("trying again, as {key} answered {status}"),
            _ => format!("waiting {wait:.1?}, as {key} answered {status}"),
        };
        session.announce(&Event::Waited { milliseconds }, &words);
        message.service.pace.pause(wait);
        patience -= wait;
        retries += 1;
    }
}

/// Sends `message` when the other requests leave room, and says whether they still crowded it out.
fn in_turn(session: &Session, message: &Arc<Message>) -> Result<(Arc<Answer>, bool), Problem> {
    let service = &message.service;
    let _turn = service.turns.take(&message.operation);
    let pass = service.crowd.join();
    let answer = signed_in(session, message)?;
    let is_overloaded = answer.response.status == StatusCode::SERVICE_UNAVAILABLE;
    let was_crowded_out = service.crowd.was_in_the_way(&pass, is_overloaded);
    Ok((answer, was_crowded_out))
}

/// Sends `message`, and once more with a new token if the server refuses the old one.
fn signed_in(session: &Session, message: &Arc<Message>) -> Result<Arc<Answer>, Problem> {
    message.service.pace.wait_for_turn()?;
    let request = message.to_wire(session)?;
    #[cfg(feature = "oauth2")]
    let authorization = request.headers().get(http::header::AUTHORIZATION).cloned();
    let answer = attempt(session, message, request)?;
    #[cfg(feature = "oauth2")]
    if answer.status() == 401 && super::oauth2::discard(session, message, authorization.as_ref()) {
        message.service.pace.wait_for_turn()?;
        return attempt(session, message, message.to_wire(session)?);
    }
    Ok(answer)
}

fn attempt(
    session: &Session,
    message: &Arc<Message>,
    mut request: reqwest::Request,
) -> Result<Arc<Answer>, Problem> {
    let silence = &message.service.silence;
    if silence.has_hung() {
        let origin = message.url.origin().ascii_serialization();
        return Err(Problem::new(
            Class::Environment,
            format!("{origin} has stopped answering, so nothing more was sent"),
        ));
    }
    let client = message
        .service
        .client(session, message.presents_certificate())?;
    session
        .config
        .request_hooks
        .iter()
        .for_each(|hook| hook(&mut request));
    let spare = message.is_read().then(|| request.try_clone()).flatten();
    let send = |request| runtime().block_on(Box::pin(receive(session, client, message, request)));
    // A server may close an idle connection just as a request sets out on it.
    let outcome = match (send(request), spare) {
        (Err(error), Some(spare)) if was_cut_off(&error) => send(spare),
        (outcome, _) => outcome,
    };
    silence.note(
        &message.operation.key,
        outcome.as_ref().is_err_and(Error::is_timeout),
    );
    outcome.or_else(|error| {
        // Under TLS 1.3 the reset may overtake the alert that gives its reason.
        let is_alert = format!("{error:?}").contains("AlertReceived")
            || (was_cut_off(&error) && message.lacks_certificate(session));
        if is_alert && !message.presents_certificate() {
            let response = HttpResponse {
                status: StatusCode::UNAUTHORIZED,
                headers: Default::default(),
                body: Default::default(),
                truncated: false,
            };
            return Ok(Answer::new(message, response, Ending::Refused));
        }
        Err(explain(session, message, &error, is_alert).about(message))
    })
}

fn was_cut_off(error: &Error) -> bool {
    !error.is_timeout() && !error.is_connect() && !error.is_middleware()
}

async fn receive(
    session: &Session,
    client: &ClientWithMiddleware,
    message: &Arc<Message>,
    request: reqwest::Request,
) -> Result<Arc<Answer>, Error> {
    let mut extensions = Extensions::new();
    extensions.insert(Label {
        operation: message.operation.key.clone(),
        url: message.url.to_string(),
    });
    let mut incoming = client
        .execute_with_extensions(request, &mut extensions)
        .await?;
    let media_type = exchange::media_type(incoming.headers()).unwrap_or_default();
    let patience = session.settings.timeout / 2;
    let listening = match incoming.content_length() {
        None if exchange::is_stream(&media_type) => Some(STREAM_WINDOW.min(patience)),
        // It may also be a long list, which is read for as long as it keeps coming.
        None if is_documented_as_stream(message, &incoming) => Some(patience),
        _ => None,
    };
    let deadline = listening.map(|duration| Instant::now() + duration);
    let (body, ending) =
        read_body(&mut incoming, session.settings.max_response_bytes, deadline).await?;
    let response = HttpResponse {
        status: incoming.status(),
        headers: std::mem::take(incoming.headers_mut()),
        body: body.into(),
        truncated: ending != Ending::Complete,
    };
    Ok(Answer::new(message, response, ending))
}

/// With a `deadline`, the body may never end, and is left then or when it falls silent.
async fn read_body(
    incoming: &mut reqwest::Response,
    max_bytes: usize,
    deadline: Option<Instant>,
) -> reqwest::Result<(Vec<u8>, Ending)> {
    let mut body = Vec::new();
    while body.len() <= max_bytes {
        let chunk = match deadline {
            Some(deadline) => {
                timeout_at(
                    deadline.min(Instant::now() + STREAM_WINDOW),
                    incoming.chunk(),
                )
                .await
            }
            None => Ok(incoming.chunk().await),
        };
        match chunk.ok().transpose()? {
            Some(Some(chunk)) => body.extend_from_slice(&chunk),
            Some(None) => return Ok((body, Ending::Complete)),
            None => break,
        }
    }
    body.truncate(max_bytes);
    Ok((body, deadline.map_or(Ending::TooLarge, |_| Ending::Stream)))
}

/// A watch may call itself plain JSON, though the description knows better.
fn is_documented_as_stream(message: &Message, incoming: &reqwest::Response) -> bool {
    let responses = message.operation.contract.responses.values();
    let mut types = responses.flat_map(|response| response.content.keys());
    incoming.status().is_success()
        && types.any(|name| exchange::is_stream(name) || name.contains("stream="))
}

fn explain(session: &Session, message: &Message, error: &Error, is_alert: bool) -> Problem {
    let (key, reason) = (&message.operation.key, root_cause(error));
    let origin = message.url.origin().ascii_serialization();
    let outage = |cause| Problem::new(Class::Environment, cause);
    if error.is_timeout() {
        outage(format!(
            "{key} got no complete answer within {:?}",
            session.settings.timeout
        ))
        .help("raise SPECGUARD_TIMEOUT if the server is just slow")
    } else if is_alert || format!("{error:?}").contains("InvalidCertificate") {
        Problem::configuration(format!("TLS with {origin} failed: {reason}"))
            .help("check SPECGUARD_CA_BUNDLE, SPECGUARD_CLIENT_CERT and SPECGUARD_CLIENT_KEY")
    } else if error.is_connect() {
        outage(format!("cannot connect to {origin}: {reason}"))
            .help("start the server, or correct the base URL")
    } else {
        outage(format!("{key} got no complete answer: {reason}"))
    }
}
