//! How the tests reach the API. This file is yours: SpecGuard never changes it.

use specguard_runtime::Config;

/// Runs once, before the first request.
///
/// The base URL and the credentials come from `SPECGUARD_BASE_URL`, `SPECGUARD_AUTH_TOKEN` and the
/// like. This is the place to add headers and hooks, or to start the service in this process:
///
/// ```text
/// config.header("X-Tenant", "tests");
/// if !config.has_base_url() {
///     config.serve(|listener| async { axum::serve(listener, my_service::app()).await });
/// }
/// ```
pub fn configure(_config: &mut Config) {}
