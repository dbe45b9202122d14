//! `specguard demo`

use anyhow::Context;

use super::Verdict;
use crate::console;
use crate::demo::{Changes, Demo};

/// Serve a small pet store on this machine, to try SpecGuard on
#[derive(Debug, clap::Args)]
#[command(after_help = "Example:\n  specguard demo --port 8080 --rename name:pet_name")]
pub struct Args {
    /// The port; 0 takes a free one
    #[arg(long, value_name = "N", default_value_t = 8080)]
    port: u16,
    /// Rename a field in every response (repeatable)
    #[arg(long, value_name = "OLD:NEW", value_parser = renaming)]
    rename: Vec<(String, String)>,
    /// Add a field to every pet (repeatable)
    #[arg(long, value_name = "FIELD")]
    add: Vec<String>,
    /// Accept any new pet, valid or not
    #[arg(long)]
    lax: bool,
}

impl Args {
    pub fn execute(self) -> anyhow::Result<Verdict> {
        let changes = Changes {
            rename: self.rename,
            add: self.add,
            lax: self.lax,
        };
        let demo = Demo::start(self.port, changes).with_context(|| {
            format!(
                "cannot listen on port {}; choose another with --port",
                self.port
            )
        })?;
        console::print(format_args!("The pet store is at {}", demo.url()));
        console::note(format_args!(
            "It takes the bearer token {}, and describes itself at {}/openapi.yaml. Ctrl-C stops it.",
            Demo::TOKEN,
            demo.url()
        ));
        loop {
            std::thread::park();
        }
    }
}

fn renaming(text: &str) -> Result<(String, String), String> {
    match text.split_once(':') {
        Some((old, new)) if Demo::FIELDS.contains(&old) && !new.is_empty() => {
            Ok((old.into(), new.into()))
        }
        _ => Err(format!(
            "give OLD:NEW, where OLD is one of {}",
            Demo::FIELDS.join(", ")
        )),
    }
}
