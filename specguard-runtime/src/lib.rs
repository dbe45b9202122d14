//! What a SpecGuard suite links: client, auth, checks, cleanup and the recording middleware.

pub mod contract;
pub mod events;
pub mod exchange;
pub mod redact;
