//! "Test this provider", and the presets that it is mostly run on.

use delegant_platform::model::endpoint::Api;
use delegant_runtime::model::{PRESETS, Probe};

use super::mock::{Answer, Mock};
use super::turns::{Turn, fine};

async fn probe(mock: &Mock) -> Probe {
    mock.models
        .probe(&mock.endpoint, "m", Default::default())
        .await
}

on_every_format! {
    async fn a_model_that_makes_the_call_can_use_tools(api: Api) {
        let mock = Mock::new(api, [Turn::calling(&[("confirm", r#"{"word":"ready"}"#)]).answer(api)]);
        let probe = probe(&mock).await;
        assert_eq!((probe.ok, probe.calls_tools, probe.model.as_str()), (true, true, "m"));
        assert!(mock.last().body["tools"].to_string().contains(r#""name":"confirm""#));
    }

    async fn a_model_that_only_talks_or_garbles_the_call_answers_but_cannot_use_tools(api: Api) {
        for answer in [fine(api), Turn::calling(&[("confirm", "word=ready")]).answer(api)] {
            let probe = probe(&Mock::new(api, [answer])).await;
            assert_eq!((probe.ok, probe.calls_tools), (true, false));
        }
    }

    async fn a_failure_is_reported_without_a_retry(api: Api) {
        let probe = probe(&Mock::new(api, [Answer::error(500, "down"), fine(api)])).await;
        assert_eq!((probe.ok, probe.calls_tools), (false, false));
        assert_eq!(probe.detail, "the provider failed (HTTP 500): down. Try again later.");
    }
}

#[tokio::test]
async fn each_preset_leads_to_its_providers_route() {
    let mut routes = Vec::new();
    for preset in PRESETS {
        let mut mock = Mock::new(preset.api, [fine(preset.api)]);
        let url: url::Url = preset.base_url.parse().unwrap();
        mock.endpoint.base_url.set_path(url.path());
        assert!(
            mock.models
                .probe(&mock.endpoint, preset.default_model, Default::default())
                .await
                .ok,
            "{}",
            preset.name
        );
        routes.push(url.origin().ascii_serialization() + &mock.last().path);
    }
    let expected = [
        "https://api.anthropic.com/v1/messages",
        "https://api.openai.com/v1/responses",
        "https://openrouter.ai/api/v1/chat/completions",
        "https://generativelanguage.googleapis.com/v1beta/openai/chat/completions",
        "https://your-resource.openai.azure.com/openai/v1/responses",
        "https://bedrock-runtime.us-east-1.amazonaws.com/anthropic/v1/messages",
        "https://aiplatform.googleapis.com/v1/projects/YOUR-PROJECT/locations/global/endpoints/openapi/chat/completions",
        "https://aiplatform.googleapis.com/v1/projects/YOUR-PROJECT/locations/global/publishers/anthropic/models/claude-sonnet-5-6:streamRawPredict",
        "https://api.mistral.ai/v1/chat/completions",
        "https://api.groq.com/openai/v1/chat/completions",
        "https://api.deepseek.com/chat/completions",
        "http://localhost:8000/v1/chat/completions",
        "http://localhost:1234/v1/chat/completions",
        "http://localhost:11434/v1/chat/completions",
        "http://127.0.0.1:8080/v1/chat/completions",
    ];
    assert_eq!(routes, expected);
}
