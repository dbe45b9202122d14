//! Plausible texts for a string field. Hosts and addresses are reserved ones.

use super::pattern::matching;
use super::site::Site;
use super::template::{Piece, Template};
use crate::plan::words::{NAME_WORDS, has_word, is_one_of, last_word, singular, snake};
use crate::spec::Flat;

/// Fields that hold prose, which need not be unique.
pub const PROSE: &str =
    "description message body note notes comment text summary reason content details bio";

/// Whether two records are unlikely to share the field's value.
pub fn is_identity(name: &str) -> bool {
    has_word(name, NAME_WORDS) || has_word(name, "title email id number reference")
}

/// The format that the schema states or, failing that, the one that the field's name or
/// description suggests.
pub fn format_of<'a>(name: &str, flat: &Flat<'a>) -> Option<&'a str> {
    if flat
        .format
        .is_some_and(|format| shaped(format, 0).is_some())
    {
        return flat.format;
    }
    let prose = flat.description.unwrap_or_default().to_ascii_lowercase();
    Some(match singular(last_word(name)).as_str() {
        "email" | "mail" => "email",
        "url" | "uri" | "website" | "homepage" | "webhook" | "callback" | "endpoint" => "uri",
        "host" | "hostname" | "domain" => "hostname",
        "ip" => "ipv4",
        "filename" => "filename",
        "name"
            if name.ends_with("file_name")
                || prose.contains("filename")
                || prose.contains("file name") =>
        {
            "filename"
        }
        "cidr" => "cidr",
        "password" | "passphrase" => "password",
        "phone" | "mobile" | "telephone" => "phone",
        "color" | "colour" => "color",
        "currency" => "currency",
        "country" => "country",
        "locale" | "language" => "language",
        "timezone" => "timezone",
        "image" | "avatar" if prose.contains("base64") => "base64-image",
        _ if name.contains("base64") || prose.contains("base64") => "byte",
        "key" if prose.contains("ssh") || name.contains("ssh") => "ssh-key",
        _ if has_word(name, "ip") => "ipv4",
        "addr" | "address" if has_word(name, "remote clone server") => "uri",
        _ => return None,
    })
}

/// Whether an example of this format could name a real host, mailbox, telephone or password.
pub fn reaches_out(format: &str) -> bool {
    is_one_of(
        format,
        "email idn-email uri url iri uri-reference hostname idn-hostname ipv4 ipv6 cidr phone password ssh-key",
    )
}

/// Whether a field that the schema calls free text is likely to take only certain values.
pub fn has_hidden_rules(site: &Site) -> bool {
    const CLOSED: &str = "state status type kind mode style visibility level role permission format template target ref \
        branch sha path pattern patterns interval model strategy method policy provider service scheme filter";
    let flat = &site.flat;
    let is_described = !flat.patterns.is_empty()
        || flat.max_length.is_some()
        || format_of(&site.name, flat).is_some();
    let prose = flat.description.unwrap_or_default().to_ascii_lowercase();
    !is_described
        && (is_one_of(last_word(&site.name), CLOSED)
            || has_word(&site.name, "old ref")
            || ["to use", "template", "existing"]
                .iter()
                .any(|words| prose.contains(words)))
}

/// Whether a server should show the value just as it got it, and not hashed, decoded or tidied.
pub fn is_stored_as_sent(site: &Site) -> bool {
    let is_plain = |format| {
        is_one_of(
            format,
            "date date-time email uuid ipv4 uri currency country hostname",
        )
    };
    format_of(&site.name, &site.flat).is_none_or(is_plain)
        && !has_word(&site.name, "secret token password authorization credential")
}

/// A text in `format`, if that is one we know.
pub fn shaped(format: &str, variant: u64) -> Option<Template> {
    use Piece::{Class, Unique, Uuid};
    let text = Piece::text;
    let day = 14 + variant % 14;
    Some(Template(match format {
        "uuid" | "uuid4" | "guid" => vec![Uuid],
        "email" | "idn-email" => vec![Unique, text("@example.com")],
        "uri" | "url" | "iri" | "uri-reference" | "iri-reference" | "uri-template" => {
            vec![text("https://example.com/"), Unique]
        }
        "hostname" | "idn-hostname" => vec![Unique, text(".example.com")],
        "ipv4" | "ip" => vec![text("192.0.2.1"), Piece::digits('0', 2)],
        "ipv6" => vec![text("2001:db8::"), Class(vec![('1', '9'), ('a', 'f')], 4)],
        "cidr" => vec![text("192.0.2.0/24")],
        "filename" => vec![Unique, text(".txt")],
        "date" => vec![Piece::Text(format!("2024-05-{day}"))],
        "date-time" => vec![Piece::Text(format!("2034-05-{day}T09:30:00Z"))],
        "time" => vec![Piece::Text(format!("09:{day}:00Z"))],
        "duration" => vec![Piece::Text(format!("P{}D", variant + 1))],
        "json-pointer" => vec![text("/example")],
        "regex" => vec![text("^example$")],
        "password" => vec![text("Pw1!"), Unique],
        // 555-0100 to 555-0199 are kept free for fiction.
        "phone" | "phone-number" => vec![text("+120255501"), Piece::digits('0', 2)],
        "color" => vec![Piece::Text(format!("#3366{day}"))],
        "currency" => vec![text(["USD", "EUR"][(variant % 2) as usize])],
        "country" => vec![text(["US", "DE"][(variant % 2) as usize])],
        "language" => vec![text("en")],
        "timezone" => vec![text("UTC")],
        "byte" | "base64" => vec![text(
            ["ZXhhbXBsZQ==", "c2FtcGxlcw=="][(variant % 2) as usize],
        )],
        "binary" => vec![text("example file")],
        // A PNG of one grey pixel.
        "base64-image" => vec![text(
            "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAAAAAA6fptVAAAACklEQVR4nGNoAAAAggCBd81ytgAAAABJRU5ErkJggg==",
        )],
        // Any 32 bytes make an Ed25519 public key, and nobody holds the private half of these.
        "ssh-key" => vec![
            text("ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAI"),
            Class(vec![('A', 'P')], 43),
        ],
        _ => return None,
    }))
}

/// A date or time in `format` that is drawn anew, for one that no two records may share.
pub fn any_day(format: &str) -> Option<Template> {
    let digit = |lowest, highest| Piece::Class(vec![(lowest, highest)], 1);
    let time = match format {
        "date" => "",
        "date-time" => "T09:30:00Z",
        _ => return None,
    };
    let year = [Piece::text("20"), digit('4', '9'), digit('0', '9')];
    let rest = [
        Piece::text("-0"),
        digit('1', '9'),
        Piece::text("-"),
        digit('0', '2'),
        digit('1', '8'),
    ];
    Some(Template([&year[..], &rest, &[Piece::text(time)]].concat()))
}

/// Texts to try for a field, best first, each at least `least` characters long and, where it can
/// be helped, at most `most`.
pub fn candidates(name: &str, flat: &Flat, variant: u64, least: u64, most: u64) -> Vec<Template> {
    let word = singular(last_word(name));
    // Letters and digits alone pass more rules than a hyphen does.
    let labelled = (!word.is_empty()).then(|| Template(vec![Piece::Text(word), Piece::Unique]));
    let usual_length = 12.clamp(least, most.max(least));
    let patterned = flat
        .patterns
        .iter()
        .filter_map(|pattern| matching(pattern, usual_length));
    let format = format_of(name, flat);
    let formatted = format.and_then(|format| shaped(format, variant));
    // For a pattern that takes only short labels. This domain is reserved too.
    let short_host =
        (format == Some("hostname")).then(|| Template(vec![Piece::Unique, Piece::text(".test")]));
    let unique = formatted
        .into_iter()
        .chain(short_host)
        .chain(labelled)
        .chain([Template(vec![Piece::Unique])]);
    let mixed = Template(vec![
        Piece::text("Aa1!"),
        Piece::letters(usual_length.saturating_sub(4)),
    ]);
    let last_resorts = [Template(vec![Piece::letters(usual_length)]), mixed];
    let all = unique
        .chain(patterned)
        .chain(last_resorts)
        .map(|template| template.padded_to(least));
    all.filter(|template| template.len() <= most).collect()
}

/// Texts in the forms that servers often demand without saying so.
pub fn second_thoughts(name: &str, flat: &Flat) -> Vec<Template> {
    let words = |words: &[&str]| {
        words
            .iter()
            .map(|word| Template(vec![Piece::text(word)]))
            .collect::<Vec<_>>()
    };
    let prose = format!("{name}_{}", snake(flat.description.unwrap_or_default()));
    let mut texts = match () {
        () if has_word(name, "type format encoding")
            && has_word(&prose, "content media mime format") =>
        {
            words(&["json", "application/json"])
        }
        () if has_word(&prose, "interval duration timeout ttl") => words(&["8h", "PT8H", "3600"]),
        () if has_word(&prose, "cron schedule") => words(&["0 3 1 1 *"]),
        () if has_word(&prose, "version") => words(&["1.0.0", "v1"]),
        () if has_word(name, "date at time deadline") => ["date-time", "date"]
            .iter()
            .filter_map(|format| shaped(format, 0))
            .collect(),
        () if has_word(&prose, "url link") => shaped("uri", 0).into_iter().collect(),
        () if has_word(&prose, "file filename attachment") => {
            shaped("filename", 0).into_iter().collect()
        }
        () => Vec::new(),
    };
    texts.extend([
        Template(vec![Piece::Unique]),
        Template(vec![Piece::Class(vec![('A', 'Z')], 8)]),
    ]);
    texts
}

/// The first value that a description such as ``One of `open` or `closed` `` spells out.
pub fn spelled_out(prose: &str) -> Option<&str> {
    let lower = prose.to_ascii_lowercase();
    let leads = [
        "one of",
        "either",
        "can be",
        "must be",
        "possible values",
        "allowed values",
        "valid values",
        "supported values",
    ];
    let after = &prose[leads.iter().filter_map(|lead| lower.find(lead)).min()?..];
    let quoted = after.split(['`', '"', '\'']).nth(1)?;
    let is_word = quoted
        .chars()
        .all(|each| each.is_ascii_alphanumeric() || "_-+.:".contains(each));
    (is_word && (1..40).contains(&quoted.len())).then_some(quoted)
}
