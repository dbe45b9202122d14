//! The flags of every command that sends requests. They become the variables that a suite reads.

use std::collections::BTreeMap;
use std::num::NonZeroUsize;

use anyhow::{Context, bail};
use specguard_runtime::http::parse_url;

use crate::run::RunOptions;

/// Which API to talk to, and how.
#[derive(Clone, Debug, Default, clap::Args)]
#[command(next_help_heading = "Target")]
pub struct Target {
    /// Where the API runs; NAME=URL for one service of several [env: SPECGUARD_BASE_URL]
    #[arg(long, value_name = "URL")]
    pub base_url: Vec<String>,
    /// The bearer token or API key [env: SPECGUARD_AUTH_TOKEN]
    #[arg(long, value_name = "TOKEN", allow_hyphen_values = true)]
    pub auth_token: Option<String>,
    /// Set a variable for the tests (repeatable)
    #[arg(long, value_name = "KEY=VALUE")]
    pub env: Vec<String>,
    /// Send this header with every request (repeatable) [env: SPECGUARD_HEADERS]
    #[arg(long, value_name = "NAME: VALUE")]
    pub header: Vec<String>,
    /// Send at most this many requests a second [env: SPECGUARD_RATE]
    #[arg(long, value_name = "N", value_parser = positive)]
    pub rate: Option<f64>,
    /// Give up on a request after this long [default: 30] [env: SPECGUARD_TIMEOUT]
    #[arg(long = "timeout", value_name = "SECONDS", value_parser = positive)]
    pub request_timeout: Option<f64>,
    /// Let a dangerous operation, such as "DELETE /pets", be sent (repeatable) [env: SPECGUARD_ALLOW]
    #[arg(long, value_name = "OPERATION")]
    pub allow: Vec<String>,
    /// Send nothing but reads [env: SPECGUARD_READ_ONLY]
    #[arg(long)]
    pub read_only: bool,
    /// How many tests run at once [default: 16]
    #[arg(long, short, value_name = "N")]
    pub jobs: Option<NonZeroUsize>,
}

impl Target {
    /// The variables that the flags stand for, to lay over this process's own.
    ///
    /// Values are checked here and not by clap, whose errors would repeat a secret.
    pub fn variables(&self) -> anyhow::Result<BTreeMap<String, String>> {
        let mut variables = BTreeMap::new();
        for pair in &self.env {
            match pair.split_once('=') {
                Some((key, value)) if !key.is_empty() => variables.insert(key.into(), value.into()),
                _ => bail!("--env takes KEY=VALUE"),
            };
        }
        for header in &self.header {
            parse_header(header)?;
        }
        for base_url in &self.base_url {
            let (variable, url) = base_url_variable(base_url)?;
            variables.insert(variable, url.to_owned());
        }
        let joined = |list: &[String], separator| (!list.is_empty()).then(|| list.join(separator));
        let flags = [
            ("SPECGUARD_AUTH_TOKEN", self.auth_token.clone()),
            ("SPECGUARD_HEADERS", joined(&self.header, "\n")),
            ("SPECGUARD_RATE", self.rate.map(|rate| rate.to_string())),
            (
                "SPECGUARD_TIMEOUT",
                self.request_timeout.map(|seconds| seconds.to_string()),
            ),
            ("SPECGUARD_ALLOW", joined(&self.allow, ",")),
            (
                "SPECGUARD_READ_ONLY",
                self.read_only.then(|| "1".to_owned()),
            ),
        ];
        variables.extend(
            flags
                .into_iter()
                .filter_map(|(name, value)| Some((name.into(), value?))),
        );
        Ok(variables)
    }

    /// How to run a suite against this target.
    pub fn run_options(&self) -> anyhow::Result<RunOptions> {
        Ok(RunOptions {
            env: self.variables()?,
            jobs: self.jobs,
            ..RunOptions::default()
        })
    }

    /// The value that a suite would see for a variable, from a flag or the environment.
    pub fn variable(&self, name: &str) -> anyhow::Result<Option<String>> {
        let value = self
            .variables()?
            .remove(name)
            .or_else(|| std::env::var(name).ok());
        Ok(value.filter(|value| !value.is_empty()))
    }
}

/// The name and the value in a `--header` flag. The error repeats neither.
pub fn parse_header(flag: &str) -> anyhow::Result<(http::HeaderName, &str)> {
    let header = flag.split_once(':').and_then(|(name, value)| {
        http::HeaderValue::try_from(value).ok()?;
        Some((name.parse().ok()?, value.trim()))
    });
    header.context("--header takes \"Name: value\" on one line")
}

fn base_url_variable(flag: &str) -> anyhow::Result<(String, &str)> {
    let (suffix, url) = match flag.split_once('=') {
        Some((service, url)) if !service.contains([':', '/']) => {
            (format!("_{}", heck::AsShoutySnakeCase(service)), url)
        }
        _ => (String::new(), flag),
    };
    parse_url(url).context("--base-url takes a URL that starts with http:// or https://")?;
    Ok((format!("SPECGUARD_BASE_URL{suffix}"), url))
}

/// Parses a number of seconds, or a rate.
pub fn positive(text: &str) -> Result<f64, &'static str> {
    let number = text
        .parse()
        .ok()
        .filter(|number| (1e-3..=1e9).contains(number));
    number.ok_or("give a number from 0.001 to 1000000000")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn flags_become_variables_and_win_over_env() {
        let target = Target {
            base_url: vec!["http://a/?x=1".into(), "billing=http://b".into()],
            env: vec!["SPECGUARD_BASE_URL=http://c".into(), "K=a=b".into()],
            ..Target::default()
        };
        let expected = [
            ("K", "a=b"),
            ("SPECGUARD_BASE_URL", "http://a/?x=1"),
            ("SPECGUARD_BASE_URL_BILLING", "http://b"),
        ];
        let expected = expected.map(|(name, value)| (name.to_owned(), value.to_owned()));
        assert_eq!(target.variables().unwrap(), expected.into());
    }

    #[test]
    fn a_malformed_header_is_not_repeated() {
        let target = Target {
            header: vec!["Bearer s3cret".into()],
            ..Target::default()
        };
        assert!(
            !target
                .variables()
                .unwrap_err()
                .to_string()
                .contains("s3cret")
        );
    }
}
