//! The flags and variables that choose a model.

use std::time::Duration;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use specguard_runtime::http::parse_url;

use super::client::{Model, Service};
use super::provider::Provider;
use crate::commands::target::positive;
use crate::console;

/// Which model to ask, if any. Commands flatten this into their arguments.
#[derive(Clone, Debug, Default, clap::Args)]
#[command(next_help_heading = "Model")]
#[group(id = "model_options")]
pub struct Options {
    /// Ask a language model for proposals, which are checked and marked for review
    #[arg(long, default_value = "none", value_parser = provider_parser())]
    // With its path spelt out, clap leaves the `Option` to the parser.
    pub provider: std::option::Option<Provider>,
    /// The model [default: claude-opus-5, gpt-4o or qwen2.5-coder] [env: LLM_MODEL]
    #[arg(long, value_name = "NAME")]
    pub model: Option<String>,
    /// Make at most this many calls to the model [default: 100]
    #[arg(long, value_name = "N")]
    pub max_model_calls: Option<usize>,
    /// Give up on a call after this long [default: 300]
    #[arg(long, value_name = "SECONDS", value_parser = positive)]
    pub model_timeout: Option<f64>,
}

fn provider_parser() -> impl TypedValueParser<Value = Option<Provider>> {
    PossibleValuesParser::new(["claude", "openai", "ollama", "none"]).map(|name| match &*name {
        "claude" => Some(Provider::Claude),
        "openai" => Some(Provider::Openai),
        "ollama" => Some(Provider::Ollama),
        _ => None,
    })
}

impl Options {
    /// The chosen model. One that cannot be reached as it is set up gives a warning and `None`.
    pub fn connect(&self) -> Option<Model> {
        let variable = |name: &str| std::env::var(name).ok();
        let model = self.service(self.provider?, variable).map(|service| {
            let timeout = Duration::from_secs_f64(self.model_timeout.unwrap_or(300.0));
            Model::new(service, timeout, self.max_model_calls.unwrap_or(100))
        });
        model
            .inspect_err(|reason| console::warn(format_args!("no model is asked: {reason}")))
            .ok()
    }

    fn service(
        &self,
        provider: Provider,
        variable: impl Fn(&str) -> Option<String>,
    ) -> Result<Service, String> {
        let prefix = provider.variable_prefix();
        let setting = |name: &str| {
            let value = variable(&format!("{prefix}_{name}"))?;
            Some(value.trim().to_owned()).filter(|value| !value.is_empty())
        };
        let (usual_base, path) = provider.address();
        let (base, key) = match (setting("BASE_URL"), setting("API_KEY")) {
            (Some(base), key) => (base, key),
            // The key is then meant for another provider.
            (None, _) if provider == Provider::Ollama => (usual_base.to_owned(), None),
            (None, None) => return Err(format!("set {prefix}_API_KEY")),
            (None, key) => (usual_base.to_owned(), key),
        };
        let url = parse_url(&base);
        let mut url =
            url.ok_or_else(|| format!("{prefix}_BASE_URL must start with http:// or https://"))?;
        url.path_segments_mut()
            .expect("an HTTP URL has a path")
            .pop_if_empty()
            .extend(path);
        let model = self.model.clone().or_else(|| setting("MODEL"));
        Ok(Service {
            provider,
            url,
            key,
            model: model.unwrap_or_else(|| provider.default_model().to_owned()),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn service(provider: Provider, variables: &[(&str, &str)]) -> Result<String, String> {
        let variable = |name: &str| {
            variables
                .iter()
                .find(|(set, _)| *set == name)
                .map(|(_, value)| value.to_string())
        };
        let Service {
            url, key, model, ..
        } = Options::default().service(provider, variable)?;
        Ok(format!("{url} {model} {key:?}"))
    }

    #[test]
    fn each_key_goes_to_its_own_provider() {
        let keys = [("ANTHROPIC_API_KEY", "a"), ("LLM_API_KEY", "b\n")];
        let own_server = [
            keys[0],
            ("LLM_BASE_URL", "http://host/v1/?v=2"),
            ("LLM_MODEL", "m"),
        ];
        for (provider, variables, expected) in [
            (
                Provider::Claude,
                &own_server[..],
                r#"https://api.anthropic.com/v1/messages claude-opus-5 Some("a")"#,
            ),
            (
                Provider::Openai,
                &keys,
                r#"https://api.openai.com/v1/chat/completions gpt-4o Some("b")"#,
            ),
            (
                Provider::Openai,
                &own_server,
                "http://host/v1/chat/completions?v=2 m None",
            ),
            (
                Provider::Ollama,
                &keys,
                "http://localhost:11434/api/chat qwen2.5-coder None",
            ),
        ] {
            assert_eq!(service(provider, variables).as_deref(), Ok(expected));
        }
        assert_eq!(
            service(Provider::Claude, &keys[1..]),
            Err("set ANTHROPIC_API_KEY".to_owned())
        );
    }
}
