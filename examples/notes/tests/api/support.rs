//! How the tests reach the API. This file is yours: SpecGuard never changes it.

use specguard_runtime::Config;

/// Starts the service in this process, unless `SPECGUARD_BASE_URL` names a running one.
pub fn configure(config: &mut Config) {
    if !config.has_base_url() {
        config.serve(|listener| async { axum::serve(listener, notes::app()).await });
    }
}
