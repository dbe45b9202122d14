//! How the tests reach the API. This file is yours: SpecGuard never changes it.

use specguard_runtime::Config;

/// Runs once, before the first request.
///
/// The base URL and the credentials come from `SPECGUARD_BASE_URL` and `SPECGUARD_AUTH_TOKEN`. This
/// is the place to start the service in process instead, or to add headers and hooks.
pub fn configure(_config: &mut Config) {}
