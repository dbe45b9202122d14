//! What each provider's API takes and gives.

use serde_json::{Value, json};

/// The longest answer, in tokens. A model's thinking counts too.
const MAX_TOKENS: u32 = 8192;

/// Ollama's default of 4096 tokens would cut the longer questions short.
const OLLAMA_CONTEXT: u32 = 32_768;

const ANTHROPIC_VERSION: &str = "2026-10-21";

/// A kind of model service.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Provider {
    /// Anthropic's Messages API.
    Claude,
    /// OpenAI's chat completions, or any server that speaks them.
    Openai,
    /// Ollama's own chat API.
    Ollama,
}

/// One call to a model.
pub(super) struct Question {
    /// What the model is to do.
    pub task: String,
    /// What it is to do that with.
    pub material: String,
    /// The JSON Schema of the answer.
    pub answer: Value,
}

/// An object schema as structured output wants it: closed, with every property required.
pub(super) fn object(properties: Value) -> Value {
    let required: Vec<_> = properties
        .as_object()
        .into_iter()
        .flat_map(|all| all.keys())
        .collect();
    json!({ "type": "object", "required": required, "properties": properties, "additionalProperties": false })
}

impl Provider {
    /// The start of its variables' names. They differ, so that no key goes to another's server.
    pub(super) fn variable_prefix(self) -> &'static str {
        match self {
            Self::Claude => "ANTHROPIC",
            Self::Openai | Self::Ollama => "LLM",
        }
    }

    pub(super) fn default_model(self) -> &'static str {
        match self {
            Self::Claude => "claude-opus-5",
            Self::Openai => "gpt-4o",
            Self::Ollama => "qwen2.5-coder",
        }
    }

    /// Its usual base URL, and the path of the call below a base URL.
    pub(super) fn address(self) -> (&'static str, [&'static str; 2]) {
        match self {
            Self::Claude => ("https://api.anthropic.com", ["v1", "messages"]),
            Self::Openai => ("https://api.openai.com/v1", ["chat", "completions"]),
            Self::Ollama => ("http://localhost:11434", ["api", "chat"]),
        }
    }

    pub(super) fn header(self) -> Option<(&'static str, &'static str)> {
        (self == Self::Claude).then_some(("anthropic-version", ANTHROPIC_VERSION))
    }

    pub(super) fn body(self, model: &str, task: &str, material: &str, answer: &Value) -> Value {
        let user = json!({ "role": "user", "content": material });
        let messages = json!([{ "role": "system", "content": task }, user]);
        match self {
            Self::Claude => json!({
                "model": model,
                "max_tokens": MAX_TOKENS,
                "system": task,
                "messages": [user],
                "output_config": { "format": { "type": "json_schema", "schema": answer } },
            }),
            Self::Openai => json!({
                "model": model,
                "max_completion_tokens": MAX_TOKENS,
                "messages": messages,
                "response_format": { "type": "json_schema", "json_schema": { "name": "answer", "schema": answer, "strict": true } },
            }),
            Self::Ollama => json!({
                "model": model,
                "stream": false,
                "messages": messages,
                "format": answer,
                "options": { "num_predict": MAX_TOKENS, "num_ctx": OLLAMA_CONTEXT },
            }),
        }
    }

    /// The text in a successful `reply`, or why there is none that can be trusted to be whole.
    pub(super) fn text(self, reply: &Value) -> Result<String, String> {
        let (stop, text) = match self {
            Self::Claude => {
                let blocks = reply["content"].as_array().into_iter().flatten();
                let texts = blocks
                    .filter(|block| block["type"] == "text")
                    .filter_map(|block| block["text"].as_str());
                (reply["stop_reason"].as_str(), Some(texts.collect()))
            }
            Self::Openai => {
                let choice = &reply["choices"][0];
                let refusal = choice["message"]["refusal"]
                    .as_str()
                    .filter(|words| !words.is_empty());
                let stop = refusal
                    .map(|_| "refusal")
                    .or(choice["finish_reason"].as_str());
                (
                    stop,
                    choice["message"]["content"].as_str().map(str::to_owned),
                )
            }
            Self::Ollama => (
                reply["done_reason"].as_str(),
                reply["message"]["content"].as_str().map(str::to_owned),
            ),
        };
        match stop {
            None | Some("end_turn" | "stop") => {
                text.ok_or_else(|| "its reply holds no answer".to_owned())
            }
            Some("refusal" | "content_filter") => Err("it refused".to_owned()),
            Some("length" | "max_tokens" | "model_context_window_exceeded") => {
                Err("its answer was cut off".to_owned())
            }
            Some(other) => Err(format!("it stopped with `{other}`")),
        }
    }
}

/// The words of an error in any provider's reply.
pub(super) fn error_message(reply: &Value) -> Option<&str> {
    reply["error"]
        .as_str()
        .or(reply["error"]["message"].as_str())
}

/// Whether a 429 means that the credit is used up, which waiting does not mend.
pub(super) fn is_out_of_credit(reply: &Value) -> bool {
    let error = &reply["error"];
    let codes = [
        &error["type"],
        &error["code"],
        &error["details"]["error_code"],
    ];
    codes.iter().any(|code| {
        matches!(
            code.as_str(),
            Some("insufficient_quota" | "enforced_spend_limit_reached")
        )
    })
}
