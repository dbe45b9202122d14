//! What the tests of one suite share within a process.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::fs::File;
use std::io::Write;
use std::sync::{Arc, Mutex, Once, OnceLock};

use super::catalog::Catalog;
use super::checks::schema::Validators;
use super::config::{Config, Settings};
use super::gate::Gate;
use super::lock;
use super::problem::Problem;
use super::records::{Ledger, Precedents, journal};
use super::setup::Pool;
use super::wire::Service;
use crate::contract::AuthScheme;
use crate::events::{EVENTS_DIR_VARIABLE, Event};
use crate::private_file;
use crate::recorder::Recorder;
use crate::recording::RECORD_DIR_VARIABLE;
use crate::redact::Redactor;

pub struct Session {
    pub config: Config,
    pub settings: Settings,
    pub catalog: Catalog,
    pub validators: Validators,
    pub ledger: Ledger,
    pub precedents: Precedents,
    pub pool: Pool,
    pub gate: Gate,
    pub watched: Once,
    /// What is wrong with the settings or the contract. It fails every test.
    fault: Option<Problem>,
    services: Mutex<HashMap<String, Arc<Service>>>,
    /// Secrets that turned up on the way, with the variable that stands for each.
    secrets: Mutex<BTreeMap<String, String>>,
    events: Option<Mutex<File>>,
    answered: Mutex<HashSet<(String, u16)>>,
    recorder: OnceLock<Option<Recorder>>,
    swept: Once,
}

impl Session {
    pub fn new(contract: &'static str, config: Config) -> Self {
        let (settings, catalog) = (Settings::read(&config), Catalog::new(contract));
        let fault = settings.as_ref().err().or(catalog.as_ref().err()).cloned();
        let (mut settings, catalog) = (settings.unwrap_or_default(), catalog.unwrap_or_default());
        settings.read_only |= catalog.suite.read_only;
        let events = config.get(EVENTS_DIR_VARIABLE).and_then(|folder| {
            let created = private_file::create_in(folder.as_ref(), "jsonl");
            let created =
                created.inspect_err(|error| warn(&format!("cannot write events: {error}")));
            created.ok().map(|(_, file)| Mutex::new(file))
        });
        Self {
            ledger: Ledger::new(&settings.state_folder),
            config,
            settings,
            catalog,
            fault,
            events,
            validators: Validators::default(),
            precedents: Precedents::default(),
            pool: Pool::default(),
            gate: Gate::default(),
            services: Mutex::default(),
            secrets: Mutex::default(),
            answered: Mutex::default(),
            recorder: OnceLock::new(),
            watched: Once::new(),
            swept: Once::new(),
        }
    }

    /// Gets ready for a test. Before the first, it removes what killed runs left.
    pub fn prepare(&'static self) -> Result<(), Problem> {
        if let Some(fault) = &self.fault {
            return Err(fault.clone());
        }
        if !self.settings.read_only {
            self.swept.call_once_force(|_| journal::sweep(self));
        }
        Ok(())
    }

    pub fn service(&self, name: &str) -> Result<Arc<Service>, Problem> {
        let mut services = lock(&self.services);
        if !services.contains_key(name) {
            services.insert(name.to_owned(), Arc::new(Service::new(self, name)?));
        }
        Ok(Arc::clone(&services[name]))
    }

    pub fn recorder(&self) -> Option<Recorder> {
        let folder = self.config.get(RECORD_DIR_VARIABLE);
        let start = || folder.map(|folder| Recorder::in_folder(folder.as_ref()));
        self.recorder.get_or_init(start).clone()
    }

    pub fn keep_secret(&self, variable: &str, value: &str) {
        lock(&self.secrets).insert(value.to_owned(), variable.to_owned());
    }

    /// A redactor that knows every secret so far. Only failures need one.
    pub fn redactor(&self) -> Redactor {
        let variables = self.config.variables.keys();
        let variables =
            variables.filter_map(|name| Some((name.clone(), self.config.get(name)?.into())));
        let mut redactor = Redactor::from_variables(variables);
        for (value, variable) in lock(&self.secrets).iter() {
            redactor.add_secret(variable, value);
        }
        for service in lock(&self.services).values() {
            if let AuthScheme::ApiKey { name, .. } = &service.scheme {
                redactor.add_name(name);
            }
        }
        redactor
    }

    pub fn emit(&self, event: &Event) {
        if let Some(file) = &self.events {
            let line = serde_json::to_string(event).expect("an event is JSON") + "\n";
            if let Err(error) = lock(file).write_all(line.as_bytes()) {
                warn(&format!("cannot write events: {error}"));
            }
        }
    }

    /// Emits `event` for the CLI. Under plain `cargo test` it prints `words` instead, also for a
    /// test that passes.
    pub fn announce(&self, event: &Event, words: &str) {
        self.emit(event);
        if self.events.is_none() {
            warn(words);
        }
    }

    pub fn note_answer(&self, operation: &str, status: u16) {
        if self.events.is_some() && lock(&self.answered).insert((operation.to_owned(), status)) {
            let operation = operation.to_owned();
            self.emit(&Event::Answered { operation, status });
        }
    }
}

/// Writes past libtest, which shows what `eprintln!` prints only for tests that fail.
pub fn warn(words: &str) {
    let line = format!("specguard: {}\n", super::report::printable(words));
    // There is nowhere left to say that this failed.
    let _ = std::io::stderr().write_all(line.as_bytes());
}
