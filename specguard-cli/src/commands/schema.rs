//! `specguard schema`

use super::Verdict;
use crate::console;
use crate::drift::fleet::FleetFile;
use crate::suite::settings::Settings;

/// Print the JSON Schema of a settings file, for an editor
#[derive(Debug, clap::Args)]
#[command(after_help = "Example:\n  specguard schema suite > suite.schema.json")]
pub struct Args {
    /// The file
    file: File,
}

#[derive(Clone, Copy, Debug, clap::ValueEnum)]
enum File {
    /// suite.yaml
    Suite,
    /// specguard.yaml
    #[value(alias = "specguard")]
    Fleet,
}

impl Args {
    pub fn execute(self) -> anyhow::Result<Verdict> {
        let schema = match self.file {
            File::Suite => schemars::schema_for!(Settings),
            File::Fleet => schemars::schema_for!(FleetFile),
        };
        console::print(serde_json::to_string_pretty(&schema)?);
        Ok(Verdict::Passed)
    }
}
