//! The settings in force: the config file over the corpus over the built-in defaults.

use std::num::NonZeroUsize;
use std::time::Duration;

use indexmap::IndexMap;
use serde::Serialize;
use specguard_runtime::redact::{PointerPattern, Redactor, SHORTEST_DISTINCTIVE, is_secret_name};

use super::config::{ArrayOrder, Positive, TimingMode, Whitespace, usually_ignored_headers};
use super::request::plain;
use super::{Config, Corpus};

/// As many connections as a browser opens to one host, which any server is used to.
const USUAL_JOBS: usize = 6;

const USUAL_NAME_PARTS: [&str; 6] = [
    "token",
    "secret",
    "password",
    "apikey",
    "api-key",
    "credential",
];

/// Serializes as `config.rules_applied` of the report.
#[derive(Debug, Serialize)]
pub(super) struct Rules {
    pub normalization: Normalization,
    pub comparison: Comparison,
    #[serde(skip)]
    pub timeout: Duration,
    #[serde(skip)]
    pub follow_redirects: bool,
    #[serde(skip)]
    pub jobs: usize,
    #[serde(skip)]
    pub previews: bool,
}

#[derive(Debug, Default, Serialize)]
pub(super) struct Normalization {
    pub ignored_headers: Vec<String>,
    pub ignored_json_pointers: Vec<PointerPattern>,
    pub whitespace_text: bool,
    pub array_order: IndexMap<PointerPattern, ArrayOrder>,
}

#[derive(Debug, Serialize)]
pub(super) struct Comparison {
    pub compare_status: bool,
    pub compare_headers: bool,
    pub compare_body: bool,
    pub max_differences_per_case: usize,
    pub response_size_limit_bytes: usize,
    pub timing_mode: TimingMode,
    pub timing_max_ms: Option<f64>,
}

impl Rules {
    pub fn new(corpus: &Corpus, config: &Config) -> Self {
        let comparison = Comparison::new(corpus, config);
        // Requests that queue behind each other would be timed wrongly.
        let is_timed = comparison.timing_mode != TimingMode::Off;
        let jobs = if is_timed { 1 } else { USUAL_JOBS };
        let (over, under) = (&config.defaults, &corpus.defaults);
        Self {
            normalization: Normalization::new(corpus, config),
            comparison,
            timeout: (over.timeout_seconds.or(under.timeout_seconds))
                .map_or(Duration::from_secs(10), Positive::seconds),
            follow_redirects: over.follow_redirects.or(under.follow_redirects) == Some(true),
            jobs: over.jobs.map_or(jobs, NonZeroUsize::get),
            previews: config.reporting.include_body_previews,
        }
    }
}

impl Comparison {
    fn new(corpus: &Corpus, config: &Config) -> Self {
        let (over, under) = (&config.comparison, &corpus.defaults);
        let timings = [
            over.timing,
            config.normalization.timing,
            corpus.normalization.timing,
        ];
        let limit = |over: Option<NonZeroUsize>, under, usual| {
            over.or(under).map_or(usual, NonZeroUsize::get)
        };
        Self {
            compare_status: over.compare_status.or(under.compare_status) != Some(false),
            compare_headers: over.compare_headers.or(under.compare_headers) != Some(false),
            compare_body: over.compare_body.or(under.compare_body) != Some(false),
            max_differences_per_case: limit(
                over.max_differences_per_case,
                under.max_differences_per_case,
                100,
            ),
            response_size_limit_bytes: limit(
                over.response_size_limit_bytes,
                under.response_size_limit_bytes,
                5 << 20,
            ),
            timing_mode: timings.iter().find_map(|it| it.mode).unwrap_or_default(),
            timing_max_ms: timings.iter().find_map(|it| it.max_ms).map(Positive::get),
        }
    }
}

impl Normalization {
    fn new(corpus: &Corpus, config: &Config) -> Self {
        let mut rules = Self::default();
        if config.normalization.ignored_headers.is_none() {
            rules.ignored_headers = usually_ignored_headers();
        }
        for section in [&config.normalization, &corpus.normalization] {
            let headers = section.ignored_headers.iter().flatten();
            (rules.ignored_headers).extend(headers.map(|name| name.to_lowercase()));
            (rules.ignored_json_pointers).extend(section.ignored_json_pointers.clone());
            rules.array_order.extend(section.array_order.clone());
            rules.whitespace_text |= matches!(
                section.whitespace,
                Some(Whitespace::Short(true) | Whitespace::Long { text: true })
            );
        }
        rules
    }

    pub fn ignores_header(&self, name: &str) -> bool {
        self.ignored_headers.iter().any(|ignored| ignored == name)
    }

    pub fn ignores(&self, pointer: &str) -> bool {
        (self.ignored_json_pointers.iter()).any(|ignored| ignored.covers(pointer))
    }

    /// The rule that spells out `pointer`, else the last one that matches it. Reports call the
    /// whole body `/`, so a rule may too.
    pub fn order_at(&self, pointer: &str) -> Option<&ArrayOrder> {
        let rules = || self.array_order.iter().rev();
        let spells = |rule: &str| rule == pointer || (rule == "/" && pointer.is_empty());
        let rule = (rules().find(|(rule, _)| spells(rule.as_str())))
            .or_else(|| rules().find(|(rule, _)| rule.matches(pointer)));
        rule.map(|(_, order)| order)
    }
}

/// The redactor of a run. It takes every variable for a secret, but for a short one with a
/// harmless name, such as `PAGE=2`.
pub(super) fn redactor(corpus: &Corpus, config: &Config) -> Redactor {
    let mut redactor = Redactor::new();
    let redaction = &config.redaction;
    (redaction.sensitive_headers.iter()).for_each(|name| redactor.add_name(name));
    match &redaction.header_name_substrings {
        Some(parts) => parts.iter().for_each(|part| redactor.add_name_part(part)),
        None => USUAL_NAME_PARTS
            .iter()
            .for_each(|part| redactor.add_name_part(part)),
    }
    (redaction.sensitive_json_pointers.iter()).for_each(|it| redactor.add_pointer(it.clone()));
    for (name, value) in &corpus.variables {
        let value = plain(value);
        let upper = name.to_uppercase();
        let tells = |word| matches!(word, "KEY" | "PASS" | "PIN") || is_secret_name(word);
        if value.len() >= SHORTEST_DISTINCTIVE || upper.split('_').any(tells) {
            redactor.add_secret(name, &value);
        }
    }
    redactor
}
