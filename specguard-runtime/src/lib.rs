//! What a SpecGuard suite links: client, auth, checks, cleanup and the recording middleware.

pub mod contract;
pub mod events;
pub mod exchange;
pub mod http;
mod private_file;
pub mod recorder;
pub mod recording;
pub mod redact;
pub mod template;

pub use recorder::Recorder;
