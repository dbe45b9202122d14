//! What a SpecGuard suite links: client, auth, checks, cleanup and the recording middleware.

pub mod contract;
pub mod events;
pub mod exchange;
pub mod http;
mod private_file;
pub mod recorder;
pub mod recording;
pub mod redact;
#[cfg(feature = "sources")]
pub mod sources;
pub mod structure;
#[cfg(feature = "suite")]
mod suite;
pub mod template;
pub mod tls;

pub use recorder::Recorder;
#[cfg(feature = "suite")]
pub use {specguard_macros::endpoint, suite::*};

/// What a test file needs: `use specguard_runtime::prelude::*;`
#[cfg(feature = "suite")]
pub mod prelude {
    pub use crate::{
        CLIENT_ERROR, Input, NO_CRASH, NULL, REJECTED, Reply, Request, Resource, SUCCESS, another,
        call, endpoint, env, fresh, provide, raw, shared, unknown,
    };
}

/// The crates whose types appear in this one's interface, so that a suite need not name them.
pub use {reqwest, reqwest_middleware, serde_json, tokio};
