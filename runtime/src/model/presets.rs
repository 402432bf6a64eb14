//! The well-known providers, as starting values for the form that adds one.

use delegant_platform::model::endpoint::Api;
use serde::Serialize;
use utoipa::ToSchema;

#[derive(Clone, Copy, Debug, Serialize, ToSchema)]
pub struct Preset {
    /// Fit to be the provider's name.
    pub name: &'static str,
    pub title: &'static str,
    pub api: Api,
    pub base_url: &'static str,
    pub default_model: &'static str,
    pub needs_key: bool,
    /// The environment variable whose key is offered at set-up.
    pub key_variable: Option<&'static str>,
}

const fn hosted(
    name: &'static str,
    title: &'static str,
    api: Api,
    base_url: &'static str,
    default_model: &'static str,
) -> Preset {
    Preset {
        name,
        title,
        api,
        base_url,
        default_model,
        needs_key: true,
        key_variable: None,
    }
}

/// What is in capitals is the admin's to fill in.
pub const PRESETS: &[Preset] = &[
    Preset {
        name: "anthropic",
        title: "Anthropic",
        api: Api::Anthropic,
        base_url: "https://api.anthropic.com",
        default_model: "claude-sonnet-5-6",
        needs_key: true,
        key_variable: Some("ANTHROPIC_API_KEY"),
    },
    Preset {
        name: "openai",
        title: "OpenAI",
        // Its current models can't both reason and call tools over Chat Completions.
        api: Api::OpenaiResponses,
        base_url: "https://api.openai.com/v1",
        default_model: "gpt-6.1-sol",
        needs_key: true,
        key_variable: Some("OPENAI_API_KEY"),
    },
    Preset {
        name: "openrouter",
        title: "OpenRouter",
        api: Api::OpenaiChat,
        base_url: "https://openrouter.ai/api/v1",
        default_model: "anthropic/claude-sonnet-5.5",
        needs_key: true,
        key_variable: None,
    },
    Preset {
        name: "gemini",
        title: "Gemini",
        api: Api::OpenaiChat,
        base_url: "https://generativelanguage.googleapis.com/v1beta/openai",
        default_model: "gemini-3.8-flash",
        needs_key: true,
        key_variable: None,
    },
    hosted(
        "azure",
        "Azure",
        Api::OpenaiResponses,
        "https://YOUR-RESOURCE.openai.azure.com/openai/v1",
        "YOUR-DEPLOYMENT",
    ),
    hosted(
        "bedrock",
        "Bedrock",
        Api::Anthropic,
        "https://bedrock-runtime.us-east-1.amazonaws.com/anthropic",
        "global.anthropic.claude-sonnet-5-6",
    ),
    hosted(
        "vertex",
        "Vertex Gemini",
        Api::OpenaiChat,
        "https://aiplatform.googleapis.com/v1/projects/YOUR-PROJECT/locations/global/endpoints/openapi",
        "google/gemini-3.8-flash",
    ),
    hosted(
        "vertex-claude",
        "Vertex Claude",
        Api::Anthropic,
        "https://aiplatform.googleapis.com/v1/projects/YOUR-PROJECT/locations/global/publishers/anthropic",
        "claude-sonnet-5-6",
    ),
    hosted(
        "mistral",
        "Mistral",
        Api::OpenaiChat,
        "https://api.mistral.ai/v1",
        "mistral-large-latest",
    ),
    hosted(
        "groq",
        "Groq",
        Api::OpenaiChat,
        "https://api.groq.com/openai/v1",
        "openai/gpt-oss-120b",
    ),
    hosted(
        "deepseek",
        "DeepSeek",
        Api::OpenaiChat,
        "https://api.deepseek.com",
        "deepseek-flash",
    ),
    Preset {
        needs_key: false,
        ..hosted(
            "vllm",
            "vLLM",
            Api::OpenaiChat,
            "http://localhost:8000/v1",
            "YOUR-MODEL",
        )
    },
    Preset {
        needs_key: false,
        ..hosted(
            "lm-studio",
            "LM Studio",
            Api::OpenaiChat,
            "http://localhost:1234/v1",
            "YOUR-MODEL",
        )
    },
    Preset {
        name: "ollama",
        title: "Ollama",
        api: Api::OpenaiChat,
        base_url: "http://localhost:11434/v1",
        default_model: "qwen3",
        needs_key: false,
        key_variable: None,
    },
    Preset {
        name: "llama-cpp",
        title: "llama.cpp",
        api: Api::OpenaiChat,
        // The server listens on IPv4 alone, and answers with the model it was started with under any name.
        base_url: "http://127.0.0.1:8080/v1",
        default_model: "default",
        needs_key: false,
        key_variable: None,
    },
];
