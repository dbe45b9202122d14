//! An axum router on a free loopback port.

use std::net::Ipv4Addr;

use tokio::runtime::{Builder, Runtime};

/// A server in this process. It stops when dropped.
#[derive(Debug)]
pub struct Loopback {
    _runtime: Runtime,
    /// Its base URL, with no slash at the end.
    pub url: String,
}

impl Loopback {
    /// Starts to serve `router`.
    pub fn serve(router: axum::Router) -> Self {
        let mut builder = Builder::new_multi_thread();
        let runtime = builder.worker_threads(1).enable_all().build().unwrap();
        let bound = tokio::net::TcpListener::bind((Ipv4Addr::LOCALHOST, 0));
        let listener = runtime.block_on(bound).expect("a free port");
        let url = format!("http://{}", listener.local_addr().unwrap());
        runtime.spawn(axum::serve(listener, router).into_future());
        Self {
            _runtime: runtime,
            url,
        }
    }
}
