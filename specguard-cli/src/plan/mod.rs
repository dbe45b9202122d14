//! Decides what a suite tests: values, resources and their links, and cases.

mod choices;

pub use choices::{Input, Mark};
