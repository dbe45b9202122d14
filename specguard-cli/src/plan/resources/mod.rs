//! Which operation makes what another needs.

mod bindings;
mod catalogue;
mod keys;
mod lifetimes;
mod makers;
mod record;
mod references;
mod route;

pub use bindings::{expression, kinds_named_by};
pub use catalogue::{Catalogue, Entry, OpId, Slot};
pub use keys::{Key, Wanted, keys};
pub use lifetimes::{Follower, Lifetime, upserted};
pub use makers::{Candidate, adds_to_collection};
pub use record::{ENVELOPES, Field, INNER_PARTS, Record};
pub use route::Segment;
