//! The small changes that can be made to one value, and what each should come to.

use serde_json::{Value, json};

use super::names::of_value;
use crate::plan::outline::Kind;
use crate::plan::values::{Draft, Extent, Piece, Range, Site, Template, Values};
use crate::plan::words::is_id;
use crate::spec::JsonType;

/// So many values of an enum come before the rest, and its last one, which servers forget first.
const FIRST_CHOICES: usize = 7;

/// A limit that a schema can set.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Limit {
    Minimum,
    Maximum,
    MinLength(u64),
    MaxLength(u64),
    MinItems(u64),
    MaxItems(u64),
}

/// One change to one value.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Twist<'a> {
    Missing,
    WrongType,
    /// A value of its enum, and whether it is one of the first few.
    Choice(&'a Value, bool),
    NoChoice,
    Null,
    Branch(usize),
    On(Limit),
    Past(Limit),
    Pattern,
    Format,
    Multiple,
    Duplicates,
    UnknownField,
    NonAscii,
    Quotes,
    Large,
    Dangling,
}

/// What the server should make of a twist.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Outcome {
    Accepted,
    /// For breaking one of these keywords.
    Rejected(&'static [&'static str]),
    /// The value is valid, but the server may have reasons of its own.
    Survived,
}

impl<'a> Twist<'a> {
    /// The twists that `site` could take. Some will turn out to be impossible.
    pub fn all(site: &Site<'a>, is_link: bool, is_json: bool) -> Vec<Self> {
        let flat = &site.flat;
        let json_type = flat.main_type();
        let has_type = is_json
            || matches!(
                json_type,
                Some(JsonType::Integer | JsonType::Number | JsonType::Boolean)
            );
        let mut twists = Vec::new();
        let mut add = |applies: bool, twist| twists.extend(applies.then_some(twist));
        add(
            has_type && flat.types.is_some() && flat.choices.is_none(),
            Self::WrongType,
        );
        add(
            is_json
                && flat.nullable
                && !site.is_root()
                && flat
                    .choices
                    .as_ref()
                    .is_none_or(|all| all.contains(&&Value::Null)),
            Self::Null,
        );
        add(is_link, Self::Dangling);
        if is_link {
            return twists;
        }
        (1..site.branches).for_each(|branch| add(true, Self::Branch(branch)));
        if let Some(choices) = &flat.choices {
            for (index, choice) in choices
                .iter()
                .enumerate()
                .filter(|(_, choice)| !choice.is_null())
            {
                add(
                    choices.len() > 1 || !site.required,
                    Self::Choice(choice, index < FIRST_CHOICES || index + 1 == choices.len()),
                );
            }
            add(true, Self::NoChoice);
            return twists;
        }
        let limits = match json_type {
            Some(JsonType::Integer | JsonType::Number) => [
                flat.minimum.map(|_| Limit::Minimum),
                flat.maximum.map(|_| Limit::Maximum),
            ],
            Some(JsonType::String) => [
                flat.min_length
                    .filter(|least| *least > 0)
                    .map(Limit::MinLength),
                flat.max_length.map(Limit::MaxLength),
            ],
            Some(JsonType::Array) => [
                flat.min_items
                    .filter(|least| *least > 0)
                    .map(Limit::MinItems),
                flat.max_items.map(Limit::MaxItems),
            ],
            _ => [None, None],
        };
        for limit in limits.into_iter().flatten() {
            // No value on an id's limit names a record, and one that did would be a stranger's.
            add(!is_id(&site.name) || site.required, Self::On(limit));
            add(true, Self::Past(limit));
        }
        let is_text = json_type == Some(JsonType::String);
        let is_free_text = is_text && flat.patterns.is_empty() && flat.format.is_none();
        add(is_text && !flat.patterns.is_empty(), Self::Pattern);
        add(
            is_text && flat.format.is_some_and(is_checkable),
            Self::Format,
        );
        add(flat.multiple_of.is_some(), Self::Multiple);
        add(flat.unique_items, Self::Duplicates);
        add(
            flat.closed && json_type == Some(JsonType::Object),
            Self::UnknownField,
        );
        add(is_free_text, Self::NonAscii);
        add(is_free_text, Self::Quotes);
        add(
            json_type == Some(JsonType::Integer) && flat.maximum.is_none() && !is_id(&site.name),
            Self::Large,
        );
        twists
    }

    /// Lower ranks tell more, and so are the last to go when the budget is tight.
    pub fn rank(self) -> usize {
        match self {
            Self::Missing
            | Self::Past(_)
            | Self::NoChoice
            | Self::Pattern
            | Self::Format
            | Self::Multiple
            | Self::Duplicates
            | Self::UnknownField => 0,
            Self::On(_) | Self::Choice(_, true) | Self::Null | Self::Branch(_) | Self::Dangling => {
                1
            }
            Self::WrongType | Self::Large => 2,
            Self::NonAscii | Self::Quotes => 3,
            Self::Choice(_, false) => 8,
        }
    }

    /// How much of a budget it may take. One parser reads all of a server's fields, so the twentieth
    /// test of a type or of a quote tells little.
    pub fn share_of(self, budget: usize) -> usize {
        match self {
            Self::WrongType => budget.div_ceil(4),
            Self::NonAscii | Self::Quotes | Self::Large => budget.div_ceil(10),
            _ => budget,
        }
    }

    pub fn kind(self) -> Kind {
        match (self, self.outcome()) {
            (Self::On(_) | Self::Past(_), _) => Kind::Boundary,
            (_, Outcome::Accepted) => Kind::Happy,
            (_, Outcome::Rejected(_)) => Kind::Validation,
            (_, Outcome::Survived) => Kind::Robustness,
        }
    }

    pub fn outcome(self) -> Outcome {
        Outcome::Rejected(match self {
            Self::Choice(..) | Self::Null | Self::Branch(_) | Self::On(_) => {
                return Outcome::Accepted;
            }
            Self::NonAscii | Self::Quotes | Self::Large | Self::Dangling => {
                return Outcome::Survived;
            }
            Self::Missing => &["required"],
            Self::WrongType => &["type"],
            Self::NoChoice => &["enum", "const"],
            Self::Past(Limit::Minimum) => &["minimum", "exclusiveMinimum"],
            Self::Past(Limit::Maximum) => &["maximum", "exclusiveMaximum"],
            Self::Past(Limit::MinLength(_)) => &["minLength"],
            Self::Past(Limit::MaxLength(_)) => &["maxLength"],
            Self::Past(Limit::MinItems(_)) => &["minItems"],
            Self::Past(Limit::MaxItems(_)) => &["maxItems"],
            Self::Pattern => &["pattern"],
            Self::Format => &["format"],
            Self::Multiple => &["multipleOf"],
            Self::Duplicates => &["uniqueItems"],
            Self::UnknownField => &["additionalProperties", "unevaluatedProperties"],
        })
    }

    /// The name of its test on `field`. It holds no limit's figure, so that it outlives a change of one.
    pub fn name(self, field: &str) -> String {
        match self {
            Self::Missing => format!("rejects_missing_{field}"),
            Self::WrongType => format!("rejects_{field}_of_wrong_type"),
            Self::Choice(value, _) => format!("accepts_{field}_{}", of_value(value)),
            Self::NoChoice => format!("rejects_unlisted_{field}"),
            Self::Null => format!("accepts_null_{field}"),
            Self::Branch(index) => format!("accepts_{field}_variant_{}", index + 1),
            Self::On(Limit::Minimum) => format!("accepts_lowest_{field}"),
            Self::On(Limit::Maximum) => format!("accepts_highest_{field}"),
            Self::On(Limit::MinLength(_)) => format!("accepts_shortest_{field}"),
            Self::On(Limit::MaxLength(_)) => format!("accepts_longest_{field}"),
            Self::On(Limit::MinItems(_)) => format!("accepts_fewest_{field}"),
            Self::On(Limit::MaxItems(_)) => format!("accepts_most_{field}"),
            Self::Past(Limit::Minimum) => format!("rejects_{field}_too_low"),
            Self::Past(Limit::Maximum) => format!("rejects_{field}_too_high"),
            Self::Past(Limit::MinLength(_)) => format!("rejects_{field}_too_short"),
            Self::Past(Limit::MaxLength(_)) => format!("rejects_{field}_too_long"),
            Self::Past(Limit::MinItems(_)) => format!("rejects_too_few_{field}"),
            Self::Past(Limit::MaxItems(_)) => format!("rejects_too_many_{field}"),
            Self::Pattern => format!("rejects_{field}_off_pattern"),
            Self::Format => format!("rejects_{field}_in_wrong_format"),
            Self::Multiple => format!("rejects_{field}_between_multiples"),
            Self::Duplicates => format!("rejects_duplicate_{field}"),
            Self::UnknownField => format!("rejects_unknown_field_in_{field}"),
            Self::NonAscii => format!("survives_non_ascii_{field}"),
            Self::Quotes => format!("survives_quotes_in_{field}"),
            Self::Large => format!("survives_{field}_past_32_bits"),
            Self::Dangling => format!("survives_{field}_of_nothing"),
        }
    }

    /// Values that may do for it, best first. The caller checks them against the schema.
    pub fn values(
        self,
        values: Values<'_, 'a>,
        site: &Site<'a>,
        current: Option<&Draft>,
    ) -> Vec<Draft> {
        let literals = |found: &[Value]| found.iter().map(Draft::of).collect();
        let range = || Range::of(&site.flat);
        let usual = || {
            current
                .cloned()
                .or_else(|| values.draft(site, Extent::Usual))
        };
        let number = |found: Option<Value>| found.map(Draft::Literal).into_iter().collect();
        let array = |count| {
            values
                .array(site, Extent::Required, count)
                .into_iter()
                .collect()
        };
        match self {
            Self::Missing => Vec::new(),
            Self::WrongType => literals(&match site.flat.main_type() {
                // A lenient server would take a number for the id of somebody's record.
                Some(JsonType::String) if !is_id(&site.name) => [json!(12345), json!([true])],
                Some(JsonType::String) => [json!([true]), json!(true)],
                found => [json!(format!("not-{}", article(found))), json!([true])],
            }),
            Self::Choice(value, _) => vec![Draft::of(value)],
            Self::NoChoice => literals(&[
                json!("unlisted"),
                json!("x"),
                json!(987_654),
                json!(true),
                json!(false),
            ]),
            Self::Null => vec![Draft::Literal(Value::Null)],
            Self::Branch(index) => values
                .draft(&site.with_branch(values.api, index), Extent::Usual)
                .into_iter()
                .collect(),
            Self::On(Limit::Minimum) => number(range().lowest()),
            Self::On(Limit::Maximum) => number(range().highest()),
            Self::Past(Limit::Minimum) => number(range().below()),
            Self::Past(Limit::Maximum) => number(range().above()),
            Self::On(Limit::MinLength(length) | Limit::MaxLength(length)) => {
                values.texts_of_length(site, length)
            }
            Self::Past(Limit::MinLength(length)) => values.texts_of_length(site, length - 1),
            Self::Past(Limit::MaxLength(length)) => {
                values.texts_of_length(site, length.saturating_add(1))
            }
            Self::On(Limit::MinItems(count) | Limit::MaxItems(count)) => array(count),
            Self::Past(Limit::MinItems(count)) => array(count - 1),
            Self::Past(Limit::MaxItems(count)) => array(count.saturating_add(1)),
            Self::Pattern => marked(site, &["no match! ", "!", "A", "0"]),
            Self::Format => marked(site, &["not valid ", " "]),
            Self::NonAscii => marked(
                site,
                &[
                    "Zo\u{eb} \u{6771}\u{4eac} \u{1f600} ",
                    "\u{eb}\u{6771}",
                    "\u{eb}",
                ],
            ),
            Self::Quotes => marked(site, &["it's \"so\" ", "'\"", "'"]),
            Self::Multiple => number(range().between_multiples()),
            Self::Duplicates => {
                let item = values.draft(&site.item(values.api, 0), Extent::Required);
                let count = site.flat.min_items.unwrap_or(0).clamp(2, 100) as usize;
                item.map(|item| Draft::Array(vec![item.frozen(); count]))
                    .into_iter()
                    .collect()
            }
            Self::UnknownField => {
                let mut object = usual().unwrap_or_else(|| Draft::of(&json!({})));
                object.set("/unknown_field", Draft::Literal(true.into()));
                vec![object]
            }
            Self::Large => literals(&[json!(1_u64 << 31), json!(3_000_000_000_u64)]),
            Self::Dangling => values.random(site).into_iter().collect(),
        }
    }
}

/// Whether servers agree on what breaks the format. Almost any text is a `uri-reference`.
fn is_checkable(format: &str) -> bool {
    matches!(
        format,
        "date"
            | "date-time"
            | "time"
            | "duration"
            | "email"
            | "hostname"
            | "ipv4"
            | "ipv6"
            | "uri"
            | "uuid"
    )
}

fn article(json_type: Option<JsonType>) -> String {
    let name = json_type.map_or("value", JsonType::as_str);
    format!(
        "{}-{name}",
        if name.starts_with(['a', 'i', 'o']) {
            "an"
        } else {
            "a"
        }
    )
}

/// Texts that start with one of `starts` and fit the site's length. They end in the run's marker
/// where there is room, since a server that wrongly takes one has made a record.
fn marked(site: &Site, starts: &[&str]) -> Vec<Draft> {
    let (least, most) = (
        site.flat.min_length.unwrap_or(0),
        site.flat.max_length.unwrap_or(u64::MAX),
    );
    let with_marker = starts
        .iter()
        .map(|start| Template(vec![Piece::text(start), Piece::Unique]));
    let filled = starts
        .iter()
        .map(|start| Template(vec![Piece::text(start)]).padded_to(most.min(12)));
    let fitting = with_marker
        .chain(filled)
        .map(|template| template.padded_to(least.min(crate::plan::values::LONGEST_TEXT)));
    fitting
        .filter(|template| template.len() <= most)
        .map(Draft::text)
        .collect()
}
