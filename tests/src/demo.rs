//! `specguard demo` as a child process.

use std::io::{BufRead, BufReader};
use std::process::{Child, Stdio};

use crate::{binary, isolated};

/// The demo API on a free loopback port. It stops when dropped.
#[derive(Debug)]
pub struct Demo {
    child: Child,
    /// Its base URL.
    pub url: String,
}

impl Demo {
    /// A bearer token that the demo accepts.
    pub const TOKEN: &str = "demo-token";

    /// Starts the demo with flags such as `--lax`.
    pub fn start(flags: &[&str]) -> Self {
        let mut command = isolated(binary());
        command
            .args(["demo", "--quiet", "--port", "0"])
            .args(flags)
            .stdout(Stdio::piped());
        let mut child = command.spawn().expect("the demo starts");
        let mut line = String::new();
        let stdout = child.stdout.take().expect("stdout is piped");
        BufReader::new(stdout)
            .read_line(&mut line)
            .expect("the demo prints text");
        let url = line
            .split_whitespace()
            .find(|word| word.starts_with("http://"));
        let url = url.expect("the demo prints its address").to_owned();
        Self { child, url }
    }
}

impl Drop for Demo {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}
