//! The settings of a suite: the environment, and what `support.rs` lays over it.

use std::collections::BTreeMap;
use std::net::Ipv4Addr;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use http::{HeaderMap, HeaderName, HeaderValue};
use reqwest::ClientBuilder;
use reqwest_middleware::Middleware;
use tokio::net::TcpListener;

use super::problem::Problem;
use super::runtime;
use crate::exchange::Exchange;
use crate::redact::variable_name;

type ClientHook = Box<dyn Fn(ClientBuilder) -> ClientBuilder + Send + Sync>;
type RequestHook = Box<dyn Fn(&mut reqwest::Request) + Send + Sync>;
type ReplyHook = Box<dyn Fn(&Exchange) + Send + Sync>;

/// What `support.rs` may change. It starts as the environment, and each setter overrides that.
#[derive(Default)]
pub struct Config {
    pub(super) variables: BTreeMap<String, String>,
    pub(super) client_hooks: Vec<ClientHook>,
    pub(super) request_hooks: Vec<RequestHook>,
    pub(super) reply_hooks: Vec<ReplyHook>,
    pub(super) middleware: Vec<Arc<dyn Middleware>>,
}

impl Config {
    pub(super) fn from_env() -> Self {
        let as_text = |(name, value): (std::ffi::OsString, std::ffi::OsString)| {
            name.into_string().ok().zip(value.into_string().ok())
        };
        Self {
            variables: std::env::vars_os().filter_map(as_text).collect(),
            ..Self::default()
        }
    }

    /// The value of a variable, without the line break that a file leaves. Empty counts as unset.
    pub fn get(&self, variable: &str) -> Option<&str> {
        let value = self.variables.get(variable)?.trim_end_matches(['\r', '\n']);
        (!value.is_empty()).then_some(value)
    }

    /// Sets a variable for this suite alone.
    pub fn set(&mut self, variable: &str, value: impl ToString) -> &mut Self {
        self.variables.insert(variable.into(), value.to_string());
        self
    }

    /// Whether a base URL is set already.
    pub fn has_base_url(&self) -> bool {
        self.get("SPECGUARD_BASE_URL").is_some()
    }

    /// Sets where the API runs.
    pub fn base_url(&mut self, url: impl ToString) -> &mut Self {
        self.set("SPECGUARD_BASE_URL", url)
    }

    /// Sets where one service of several runs.
    pub fn service_url(&mut self, service: &str, url: impl ToString) -> &mut Self {
        let variable = format!("SPECGUARD_BASE_URL_{}", variable_name(service));
        self.set(&variable, url)
    }

    /// Sets the bearer token or API key.
    pub fn token(&mut self, token: impl ToString) -> &mut Self {
        self.set("SPECGUARD_AUTH_TOKEN", token)
    }

    /// Sends a header with every request.
    pub fn header(&mut self, name: &str, value: &str) -> &mut Self {
        let others = self.get("SPECGUARD_HEADERS").unwrap_or_default();
        self.set("SPECGUARD_HEADERS", format!("{others}\n{name}: {value}"))
    }

    /// Sets how long a request may take.
    pub fn timeout(&mut self, timeout: Duration) -> &mut Self {
        self.set("SPECGUARD_TIMEOUT", timeout.as_secs_f64())
    }

    /// Starts the service in this process, on a free loopback port, and sets the base URL to it.
    ///
    /// ```text
    /// config.serve(|listener| axum::serve(listener, my_service::app()));
    /// ```
    pub fn serve<F>(&mut self, service: impl FnOnce(TcpListener) -> F) -> &mut Self
    where
        F: IntoFuture<Output: Send + 'static, IntoFuture: Send + 'static>,
    {
        let listener = self.block_on(TcpListener::bind((Ipv4Addr::LOCALHOST, 0)));
        let listener = listener.expect("a loopback port is free");
        let address = listener.local_addr().expect("a listener has an address");
        let _context = runtime().enter();
        runtime().spawn(service(listener).into_future());
        self.base_url(format!("http://{address}"))
    }

    /// Runs a future on the suite's tokio runtime, where the tasks that it spawns live on.
    pub fn block_on<T>(&self, future: impl Future<Output = T>) -> T {
        runtime().block_on(future)
    }

    /// Changes how HTTP clients are built.
    pub fn client(
        &mut self,
        hook: impl Fn(ClientBuilder) -> ClientBuilder + Send + Sync + 'static,
    ) -> &mut Self {
        self.client_hooks.push(Box::new(hook));
        self
    }

    /// Sends every request through `middleware`.
    pub fn middleware(&mut self, middleware: impl Middleware) -> &mut Self {
        self.middleware.push(Arc::new(middleware));
        self
    }

    /// Changes each finished request, for example to sign it.
    pub fn before_send(
        &mut self,
        hook: impl Fn(&mut reqwest::Request) + Send + Sync + 'static,
    ) -> &mut Self {
        self.request_hooks.push(Box::new(hook));
        self
    }

    /// Sees each exchange that a test makes outside its setups. A panic fails that test.
    pub fn after_reply(&mut self, hook: impl Fn(&Exchange) + Send + Sync + 'static) -> &mut Self {
        self.reply_hooks.push(Box::new(hook));
        self
    }

    /// The value of `VARIABLE_SERVICE`, else of `VARIABLE`. `billingApi` is `BILLING_API` as well
    /// as `BILLINGAPI`.
    pub(super) fn get_for(&self, service: &str, variable: &str) -> Option<&str> {
        if service.is_empty() {
            return self.get(variable);
        }
        let letters = |name: &str| variable_name(name).replace('_', "");
        let prefix = format!("{variable}_");
        let later = self
            .variables
            .range(prefix.clone()..)
            .map(|(name, _)| name.as_str());
        let family = later.take_while(|name| name.starts_with(&prefix));
        let own = family.filter(|name| letters(&name[prefix.len()..]) == letters(service));
        own.chain([variable]).find_map(|name| self.get(name))
    }
}

/// The settings that every request reads, checked once.
#[derive(Default)]
pub struct Settings {
    pub timeout: Duration,
    /// The most that one request waits for `Retry-After`, in all.
    pub max_wait: Duration,
    pub max_response_bytes: usize,
    /// The least time between two requests.
    pub interval: Option<Duration>,
    pub headers: HeaderMap,
    pub read_only: bool,
    pub allowed: Vec<String>,
    /// Where the processes of one user keep journals and take turns.
    pub state_folder: PathBuf,
}

impl Settings {
    pub fn read(config: &Config) -> Result<Self, Problem> {
        let number = |variable: &str, least: f64| {
            let parse = |text: &str| {
                let number = text.trim().parse::<f64>().ok();
                number.filter(|n| (least..=1e9).contains(n)).ok_or_else(|| {
                    let range = format!("from {least} to 1000000000");
                    Problem::configuration(format!("{variable} must be a number {range}"))
                })
            };
            config.get(variable).map(parse).transpose()
        };
        let seconds = |given: Option<f64>| Duration::from_secs_f64(given.unwrap_or(30.0));
        let max_bytes = number("SPECGUARD_MAX_RESPONSE_BYTES", 1.0)?;
        let read_only = config.get("SPECGUARD_READ_ONLY");
        let allowed = config.get("SPECGUARD_ALLOW").unwrap_or_default().split(',');
        let home = || std::env::home_dir().unwrap_or_else(std::env::temp_dir);
        Ok(Self {
            timeout: seconds(number("SPECGUARD_TIMEOUT", 0.001)?),
            max_wait: seconds(number("SPECGUARD_MAX_WAIT", 0.0)?),
            max_response_bytes: max_bytes.map_or(16 << 20, |bytes| bytes as usize),
            interval: number("SPECGUARD_RATE", 0.001)?.map(|rate| seconds(Some(1.0 / rate))),
            headers: headers(config.get("SPECGUARD_HEADERS").unwrap_or_default())?,
            read_only: read_only.is_some_and(|value| !matches!(value, "0" | "false")),
            allowed: allowed.map(|key| key.trim().to_owned()).collect(),
            state_folder: (config.get("SPECGUARD_JOURNAL_DIR"))
                .map_or_else(|| home().join(".cache/specguard/journal"), PathBuf::from),
        })
    }
}

fn headers(lines: &str) -> Result<HeaderMap, Problem> {
    let parse = |line: &str| {
        let (name, value) = line.split_once(':')?;
        let name = HeaderName::try_from(name.trim()).ok()?;
        Some((name, HeaderValue::try_from(value.trim()).ok()?))
    };
    let lines = lines.lines().filter(|line| !line.trim().is_empty());
    let headers: Option<HeaderMap> = lines.map(parse).collect();
    headers.ok_or_else(|| Problem::configuration("SPECGUARD_HEADERS takes \"Name: value\" a line"))
}
