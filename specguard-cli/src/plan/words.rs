//! The English in names: splitting them into words, and plural to singular.

use heck::ToSnakeCase;

/// `name` as lower-case ASCII words joined by underscores.
pub fn snake(name: &str) -> String {
    if name.bytes().all(|byte| byte.is_ascii_lowercase()) {
        name.to_owned()
    } else if name.is_ascii() {
        name.to_snake_case()
    } else {
        deunicode::deunicode(name).to_snake_case()
    }
}

/// The last word of a snake_case name.
pub fn last_word(name: &str) -> &str {
    name.rsplit('_').next().unwrap_or(name)
}

/// Whether any word of a snake_case name is one of the space-separated `words`.
pub fn has_word(name: &str, words: &str) -> bool {
    name.split('_').any(|word| is_one_of(word, words))
}

/// Whether snake_case prose has a snake_case name in it, as whole words, perhaps in the plural.
pub fn mentions(prose: &str, name: &str) -> bool {
    prose.match_indices(name).any(|(start, _)| {
        let (before, after) = (&prose[..start], &prose[start + name.len()..]);
        let ending = after.split('_').next();
        (before.is_empty() || before.ends_with('_')) && matches!(ending, Some("" | "s" | "es"))
    })
}

/// Whether `word` is one of the space-separated `words`.
pub fn is_one_of(word: &str, words: &str) -> bool {
    // Planning asks this millions of times, and bytes split faster than text.
    words
        .as_bytes()
        .split(|&byte| byte == b' ')
        .any(|listed| listed == word.as_bytes())
}

/// A snake_case name with its last word in the singular.
pub fn singular(name: &str) -> String {
    const IRREGULAR: [(&str, &str); 14] = [
        ("people", "person"),
        ("children", "child"),
        ("indices", "index"),
        ("shelves", "shelf"),
        ("statuses", "status"),
        ("aliases", "alias"),
        ("buses", "bus"),
        ("campuses", "campus"),
        ("movies", "movie"),
        ("cookies", "cookie"),
        ("caches", "cache"),
        ("series", "series"),
        ("quizzes", "quiz"),
        ("analyses", "analysis"),
    ];
    const ENDINGS: [(&str, &str); 10] = [
        ("ies", "y"),
        ("sses", "ss"),
        ("shes", "sh"),
        ("ches", "ch"),
        ("xes", "x"),
        ("ss", "ss"),
        ("us", "us"),
        ("sis", "sis"),
        ("alias", "alias"),
        ("s", ""),
    ];
    let word = last_word(name);
    let irregular = IRREGULAR.iter().find(|(plural, _)| *plural == word);
    let regular = || {
        ENDINGS
            .iter()
            .find(|(ending, _)| word.len() > 2 && word.ends_with(ending))
    };
    match irregular.or_else(regular) {
        Some((ending, stem)) => format!("{}{stem}", &name[..name.len() - ending.len()]),
        None => name.to_owned(),
    }
}

/// The one spelling under which the names of a kind of record are compared: singular, without
/// underscores, and with common abbreviations written out.
pub fn noun(name: &str) -> String {
    let word = singular(name).replace('_', "");
    match word.as_str() {
        "repo" => "repository",
        "org" | "organisation" => "organization",
        "app" => "application",
        "db" => "database",
        "env" => "environment",
        "doc" => "document",
        _ => return word,
    }
    .to_owned()
}

/// Words that end the name of a field which identifies a record by a server's say.
pub const ID_WORDS: &str = "id uuid guid uid sid gid pk ids uuids";

/// Words that end the name of a field by which people know a record.
pub const NAME_WORDS: &str = "name slug username login handle key code alias identifier nickname";

/// Words that end the name of a field which holds a record's number.
pub const NUMBER_WORDS: &str = "number no num nr nbr ref reference";

/// Roles that a user plays, which stand for that user in a field's name.
pub const ROLES: &str = "user username owner assignee collaborator member reviewer author follower \
    manager lead creator recipient participant approver";

/// Kinds of record that are people.
pub const PEOPLE: &str = "user account person member employee customer agent";

/// More words for a person. As a field's bare name they may be free text, so they count only in
/// the name of an id or of a kind of record.
pub const OCCUPATIONS: &str = "admin applicant artist attendee borrower buyer candidate client \
    clinician coach contact contributor courier doctor driver editor engineer guest holder \
    instructor mechanic moderator nurse operator organiser organizer passenger patient patron payee \
    payer physician player practitioner profile reader receiver reporter requester rider seller \
    sender staff student subscriber supervisor teacher technician trainer tutor vet volunteer \
    watcher worker writer";

/// Whether a snake_case name says that its value is an id.
pub fn is_id(name: &str) -> bool {
    is_one_of(last_word(name), ID_WORDS)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn prose_mentions_only_whole_words() {
        let prose = "invalid_username_or_serial_numbers_in_use";
        for name in ["invalid", "username", "serial_number", "use"] {
            assert!(mentions(prose, name), "{name}");
        }
        for name in ["id", "name", "user", "serial_num", ""] {
            assert!(!mentions(prose, name), "{name}");
        }
    }

    #[test]
    fn plurals_become_singular() {
        for (plural, expected) in [
            ("addresses", "address"),
            ("branch_protections", "branch_protection"),
            ("categories", "category"),
            ("branches", "branch"),
            ("releases", "release"),
            ("statuses", "status"),
            ("status", "status"),
            ("apis", "api"),
            ("people", "person"),
            ("boxes", "box"),
        ] {
            assert_eq!(singular(plural), expected);
        }
    }

    #[test]
    fn spellings_of_one_noun_agree() {
        assert_eq!(noun("repos"), noun(&snake("Repository")));
        assert_eq!(noun(&snake("rolebindings")), noun(&snake("RoleBinding")));
    }
}
