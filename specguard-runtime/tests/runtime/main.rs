//! The suite runtime against loopback servers, one module a topic.

mod auth;
mod checks;
mod cleanup;
mod failures;
#[cfg(feature = "mtls")]
mod mtls;
#[cfg(feature = "oauth2")]
mod oauth2;
mod processes;
mod requests;
mod safety;
mod setups;
mod support;
mod transport;

use specguard_runtime::Suite;

/// The suite of the cases in [`processes`].
static SUITE: Suite = Suite::new(support::CONTRACT, processes::configure);
