//! Judges a response: by what the test expects, and by the description.

pub mod described;
mod instant;
pub mod schema;
pub mod status;
pub mod values;

use crate::structure::type_name;
