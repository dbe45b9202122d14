//! Requests as bytes: writing them, signing in, sending them and reading the answer.

mod answer;
mod auth;
mod body;
mod crowd;
pub mod curl;
mod message;
#[cfg(feature = "oauth2")]
mod oauth2;
mod pace;
mod parameters;
mod service;
mod silence;
mod style;
mod transport;
mod turns;

pub use answer::{Answer, Ending};
pub use auth::{Credentials, has_credentials};
pub use message::Message;
pub use parameters::{Parameter, url};
pub use service::Service;
pub use transport::exchange;
