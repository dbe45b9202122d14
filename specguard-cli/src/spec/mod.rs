//! Reads Swagger 2.0, OpenAPI 3.x and ICD files into one [`Api`].

mod api;
mod flat;

pub use api::{
    Api, Body, Header, Link, Operation, Parameter, REF_PREFIX, Response, Service, Warning,
};
pub use flat::{Bound, Flat, JsonType, Node};
