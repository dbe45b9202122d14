//! A request as a `curl` command, with `$VARIABLES` for its secrets.

use http::header::{CONTENT_LENGTH, CONTENT_TYPE};

use super::Message;
use super::body::Part;
use crate::redact::{MASK, Redactor};
use crate::suite::session::Session;
use crate::tls::{CA_BUNDLE_VARIABLE, CLIENT_CERT_VARIABLE, CLIENT_KEY_VARIABLE};

/// A longer body would bury the message.
const MAX_BODY_BYTES: usize = 4096;

pub fn command(
    session: &Session,
    message: &Message,
    request: &reqwest::Request,
    redactor: &Redactor,
) -> String {
    let mut words = vec!["curl".to_owned()];
    match request.method().as_str() {
        "GET" if message.body.bytes.is_empty() => {}
        "HEAD" => words.push("--head".into()),
        method if method.bytes().all(|byte| byte.is_ascii_alphabetic()) => {
            words.push(format!("-X {method}"))
        }
        method => words.push(format!("-X {}", redactor.shell_word(method))),
    }
    words.push(redactor.shell_word(request.url().as_str()));
    for (flag, variable) in [
        ("cacert", CA_BUNDLE_VARIABLE),
        ("cert", CLIENT_CERT_VARIABLE),
        ("key", CLIENT_KEY_VARIABLE),
    ] {
        if session.config.get(variable).is_some()
            && (flag == "cacert" || message.presents_certificate())
        {
            words.push(format!("--{flag} \"${variable}\""));
        }
    }
    let body = &message.body;
    for (name, value) in request.headers() {
        let is_implied = name == CONTENT_LENGTH
            || value == "*/*"
            || (name == CONTENT_TYPE && !body.parts.is_empty());
        if !is_implied {
            let value = String::from_utf8_lossy(value.as_bytes());
            words.push(format!(
                "-H {}",
                redactor.shell_header(name.as_str(), &value)
            ));
        }
    }
    match str::from_utf8(&body.bytes) {
        _ if body.media_type.is_none() => {}
        Ok(text) if text.len() <= MAX_BODY_BYTES => {
            if !body.parts.is_empty() {
                words.extend(body.parts.iter().map(|part| form_argument(part, redactor)));
            } else if text.contains(char::is_control) {
                words.insert(
                    0,
                    format!("printf %b {} |", redactor.shell_word(&for_printf(text))),
                );
                words.push("--data-binary @-".to_owned());
            } else {
                words.push(format!("--data-raw {}", redactor.shell_word(text)));
            }
        }
        _ => words.push(format!(
            "--data-binary @body # {} bytes, not shown",
            body.bytes.len()
        )),
    }
    words.join(" ")
}

/// `text` on one line, as `printf %b` reads it.
fn for_printf(text: &str) -> String {
    let spell = |character: char| match character {
        '\\' => r"\\".to_owned(),
        _ if character.is_control() => character
            .to_string()
            .bytes()
            .map(|byte| format!(r"\0{byte:03o}"))
            .collect(),
        _ => character.to_string(),
    };
    text.chars().map(spell).collect()
}

fn form_argument(part: &Part, redactor: &Redactor) -> String {
    let content = if redactor.hides_name(&part.name) {
        MASK
    } else {
        &part.content
    };
    let Some(media_type) = &part.media_type else {
        return format!(
            "--form-string {}",
            redactor.shell_word(&format!("{}={content}", part.name))
        );
    };
    // Quotes keep curl from reading `@` and `;` in the content as orders.
    let quoted = content.replace('\\', r"\\").replace('"', "\\\"");
    let file_name = part
        .file_name
        .iter()
        .map(|name| format!(";filename={name}"));
    let argument = format!(
        "{}=\"{quoted}\"{};type={media_type}",
        part.name,
        file_name.collect::<String>()
    );
    format!("-F {}", redactor.shell_word(&argument))
}
