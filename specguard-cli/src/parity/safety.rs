//! The two opt-ins, and the summary of what a run is about to do.

use std::collections::BTreeSet;
use std::fmt;

use serde::Serialize;
use specguard_runtime::http::is_loopback;

use super::config::Grants;
use super::target::Kind;
use super::{Config, Corpus, ParityError, Role, Target, rules};

/// What a run will do. It displays as the safety summary.
#[derive(Clone, Debug, Serialize)]
pub struct Safety {
    #[serde(flatten)]
    grants: Grants,
    mutating_case_ids: Vec<String>,
    remote_targets: Vec<String>,
    #[serde(skip)]
    methods: String,
    #[serde(skip)]
    target_lines: Vec<String>,
}

impl Safety {
    /// Works out what sending `corpus` to `targets` would do.
    pub fn of(corpus: &Corpus, config: &Config, targets: &[(Role, &Target)]) -> Self {
        let redactor = rules::redactor(corpus, config);
        let mutating = || corpus.cases().iter().filter(|case| case.mutates());
        let methods: BTreeSet<&str> = mutating().map(|case| case.method.0.as_str()).collect();
        let mut safety = Self {
            grants: config.safety,
            mutating_case_ids: mutating().map(|case| case.id.clone()).collect(),
            remote_targets: Vec::new(),
            methods: Vec::from_iter(methods).join(", "),
            target_lines: Vec::new(),
        };
        for (role, target) in targets {
            let described = format!("{role}: {}", target.describe(&redactor));
            let place = match &target.kind {
                Kind::Url(url) if is_loopback(url) => "loopback",
                Kind::Url(_) => {
                    safety.remote_targets.push(described.clone());
                    "REMOTE"
                }
                Kind::Command(_) => "started on loopback, then stopped",
                Kind::Service(_) => "no network",
            };
            let label = target.label.iter().map(|label| format!("{label}, "));
            let label: String = label.collect();
            (safety.target_lines).push(format!("{described} ({label}{place})"));
        }
        safety
    }

    /// Refuses a run that lacks an opt-in.
    pub fn permit(&self) -> Result<(), ParityError> {
        let mut missing = Vec::new();
        if !self.mutating_case_ids.is_empty() && !self.grants.allow_mutating_requests {
            missing.push(format!(
                "the corpus has {} cases, which nothing can undo: pass \
                 --allow-mutating-requests, or set safety.allow_mutating_requests",
                self.methods
            ));
        }
        if !self.remote_targets.is_empty() && !self.grants.allow_remote_targets {
            missing.push(format!(
                "a target is not on this machine ({}): pass --allow-remote-targets, or set \
                 safety.allow_remote_targets",
                self.remote_targets.join(", ")
            ));
        }
        if missing.is_empty() {
            Ok(())
        } else {
            Err(ParityError::Refused(missing))
        }
    }
}

impl fmt::Display for Safety {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(formatter, "Safety summary:")?;
        for line in &self.target_lines {
            writeln!(formatter, "  {line}")?;
        }
        let mutating = self.mutating_case_ids.len();
        write!(formatter, "  mutating cases: {mutating}")?;
        if mutating > 0 {
            let advice = "nothing is undone, so give each target its own, equal data";
            write!(formatter, " ({}); {advice}", self.methods)?;
        }
        Ok(())
    }
}
