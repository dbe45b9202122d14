//! The built-in pet store: a stateful API on loopback that honours `examples/petstore.yaml`.

mod store;

use std::io;
use std::net::Ipv4Addr;

use tokio::net::TcpListener;
use tokio::runtime::{Builder, Runtime};

pub use store::router;

/// How the store departs from its description.
#[derive(Clone, Debug, Default)]
pub struct Changes {
    /// Fields of a pet, each with the name that responses give it.
    pub rename: Vec<(String, String)>,
    /// Fields to add to every pet.
    pub add: Vec<String>,
    /// Whether a new pet is accepted unchecked.
    pub lax: bool,
}

/// A running store. It stops when dropped.
#[derive(Debug)]
pub struct Demo {
    url: String,
    _runtime: Runtime,
}

impl Demo {
    /// The description of the store.
    pub const DESCRIPTION: &str = specguard_templates::PETSTORE_YAML;
    /// The bearer token that the docs use. Any other works too, unless it says that it is wrong.
    pub const TOKEN: &str = "demo-token";
    /// The fields of a pet.
    pub const FIELDS: [&str; 5] = ["id", "name", "tag", "status", "created_at"];

    /// Starts a store on `port`, or on a free one for 0.
    pub fn start(port: u16, changes: Changes) -> io::Result<Self> {
        let runtime = Builder::new_multi_thread()
            .worker_threads(1)
            .enable_all()
            .build()?;
        let listener = runtime.block_on(TcpListener::bind((Ipv4Addr::LOCALHOST, port)))?;
        let url = format!("http://{}", listener.local_addr()?);
        runtime.spawn(axum::serve(listener, store::router(changes)).into_future());
        Ok(Self {
            url,
            _runtime: runtime,
        })
    }

    /// Its base URL.
    pub fn url(&self) -> &str {
        &self.url
    }
}
