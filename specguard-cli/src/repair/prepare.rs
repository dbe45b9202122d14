//! Brings a suite up to its description before the loop, unless that would hide a break.

use crate::diff::Snapshot;
use crate::report::{Finding, Severity};
use crate::spec::Api;
use crate::suite::{Outcome, SuiteError, Update};

/// Whether the loop can start.
pub enum Preparation {
    /// The suite is written and up to date.
    Ready(Api, Box<Outcome>),
    /// The description has changed in these breaking ways, and nothing was written.
    Breaking(Vec<Finding>),
}

/// A description that is made from code moves with a bug in that code, so a breaking change in it
/// is for a person to take in.
pub fn prepare(update: Update, api: Api) -> Result<Preparation, SuiteError> {
    if !update.is_new() {
        let mut findings = update.suite().description_changes(&Snapshot::of(&api))?;
        findings.retain(|finding| finding.severity() == Severity::Breaking);
        if !findings.is_empty() {
            return Ok(Preparation::Breaking(findings));
        }
    }
    let outcome = update.finish(&api)?;
    Ok(Preparation::Ready(api, Box::new(outcome)))
}
