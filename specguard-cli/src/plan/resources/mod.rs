//! Which operation makes what another needs.

mod bindings;
mod catalogue;
mod entry;
mod keys;
mod lifetimes;
mod makers;
mod namesakes;
mod record;
mod references;
mod route;

pub use bindings::{expression, kinds_named_by};
pub use catalogue::{Catalogue, OpId, Slot};
pub use entry::Entry;
pub use keys::{Key, Wanted, keys};
pub use lifetimes::{Follower, Lifetime, upserted};
pub use makers::{Candidate, adds_to_collection};
pub use record::{ENVELOPES, Field, INNER_PARTS, Record};
pub use route::Segment;
