//! Path templates.

/// The names in the `{holes}` of `path`.
pub fn holes(path: &str) -> impl Iterator<Item = &str> {
    let opened = path.split('{').skip(1);
    opened.filter_map(|rest| Some(rest.split_once('}')?.0))
}

/// `path` with a leading slash and plain holes: `{+id}`, `{id:[0-9]{3}}` and, when `is_declared`
/// knows the name, `:id` all become `{id}`.
pub(super) fn normalized(path: &str, is_declared: impl Fn(&str) -> bool) -> String {
    let mut plain = String::new();
    let mut rest = path.trim();
    while let Some((before, hole, after)) = split_at_hole(rest) {
        let bare = hole.split([':', '=']).next().unwrap_or_default();
        let bare = bare.trim_matches(['+', '*', '?', ' ']);
        plain += before;
        if hole.starts_with(['?', '&']) {
            // RFC 6570 names the query here. The operation's parameters say the same.
        } else if is_declared(hole) || bare.is_empty() {
            plain += &format!("{{{hole}}}");
        } else {
            plain += &format!("{{{bare}}}");
        }
        rest = after;
    }
    plain += rest;
    let segments = plain.strip_prefix('/').unwrap_or(&plain).split('/');
    segments
        .map(|segment| match segment.strip_prefix(':') {
            Some(name) if is_declared(name) => format!("/{{{name}}}"),
            _ => format!("/{segment}"),
        })
        .collect()
}

/// The text before, inside and after the first pair of braces, which may hold further pairs.
fn split_at_hole(text: &str) -> Option<(&str, &str, &str)> {
    let (before, rest) = text.split_once('{')?;
    let mut depth = 1;
    let end = rest.find(|character| {
        depth += i32::from(character == '{') - i32::from(character == '}');
        depth == 0
    })?;
    Some((before, &rest[..end], &rest[end + 1..]))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_spelling_of_a_hole_becomes_plain() {
        for path in [
            "/a/{id}",
            "a/{+id}",
            "/a/:id",
            "/a/{id:[0-9]{3}}",
            "/a/{id=x/*}",
            "/a/{id}{?q}",
        ] {
            assert_eq!(normalized(path, |name| name == "id"), "/a/{id}", "{path}");
        }
    }

    #[test]
    fn other_text_stays() {
        for path in [
            "/",
            "/a/",
            "/a/{id}:run",
            "/:run",
            "/a?b={id}#c",
            "/{a}.{b}",
            "/a{",
        ] {
            assert_eq!(normalized(path, |name| name == "id"), path);
        }
    }
}
