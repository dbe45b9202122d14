//! Reads Swagger 2.0, OpenAPI 3.x and ICD files into one [`Api`].

mod api;
mod error;
mod flat;
mod load;
mod read;
mod routes;
mod settle;
#[cfg(test)]
mod tests;
mod view;
mod walk;

pub use api::{
    Api, Body, Header, Link, Operation, Parameter, REF_PREFIX, Response, Service, Warning,
};
pub use error::SpecError;
pub use flat::{Bound, Flat, JsonType, Node};
pub use load::{LoadOptions, Source, from_text, load};
pub use read::holes;
pub use routes::RouteMatcher;
pub use view::{Direction, Views, view};
pub use walk::{references, without_prose};
