//! Language models, which only propose: what they say is data for ordinary code to check.
//!
//! Nothing that decides pass or fail imports this module.

mod client;
mod explain;
#[cfg(test)]
mod isolation;
mod options;
mod outline;
mod propose;
mod provider;
mod repair;
mod wire;

pub use client::Model;
pub use explain::{Topic, explain, topics};
pub use options::Options;
pub use provider::Provider;
