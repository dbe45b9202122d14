//! API tests. `specguard update` adds and removes `mod` lines here, and changes nothing else.

mod notes;
#[allow(dead_code)]
mod setup;
mod support;

use specguard_runtime::Suite;

static SUITE: Suite = Suite::new(include_str!("contract.jsonl"), support::configure);
