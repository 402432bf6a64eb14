//! Images, on their way to a model.

use base64::prelude::{BASE64_STANDARD as BASE64, Engine};
use delegant_platform::model::endpoint::Api;

use super::*;
use crate::harness::wire::Answer;
use crate::providers::turns::fine;
use crate::tools::mcp;

fn encoded() -> String {
    BASE64.encode(sample("screen.png"))
}

/// Makes `lead` use a provider that answers as `answer` does.
async fn on_provider(
    team: &Team,
    api: &str,
    answer: impl Fn(&Value) -> Answer + Send + Sync + 'static,
) -> Service {
    let service = Service::start(move |request| match request.method.as_str() {
        "GET" => Answer::error(404, "no such route"),
        _ => answer(&request.body),
    });
    let provider = json!({"name": api, "api": api, "base_url": service.url, "api_key": "key", "default_model": "m"});
    team.post("/providers", provider).await.ok();
    team.patch("/agents/lead", json!({"provider": api}))
        .await
        .ok();
    service
}

#[tokio::test]
async fn each_wire_format_carries_one_in_its_own_way() {
    let (app, team) = TestApp::with_team().await;
    let file = team.upload("screen.png", sample("screen.png")).await;
    let address = json!(format!("data:image/png;base64,{}", encoded()));
    let source = json!({"type": "base64", "media_type": "image/png", "data": encoded()});
    let formats = [
        (
            "anthropic",
            Api::Anthropic,
            "messages",
            "image",
            "/source",
            &source,
        ),
        (
            "openai-responses",
            Api::OpenaiResponses,
            "input",
            "input_image",
            "/image_url",
            &address,
        ),
        (
            "openai-chat",
            Api::OpenaiChat,
            "messages",
            "image_url",
            "/image_url/url",
            &address,
        ),
    ];

    for (name, api, list, kind, place, expected) in formats {
        let provider = on_provider(&team, name, move |_| fine(api)).await;
        let run = run_with(&team, &app.model.script([]), &[&file]).await;

        let body = provider.received().pop().unwrap().body;
        let parts = body[list]
            .as_array()
            .unwrap()
            .iter()
            .filter_map(|message| message["content"].as_array());
        let image = parts.flatten().find(|part| part["type"] == kind);
        assert_eq!(
            image.and_then(|part| part.pointer(place)),
            Some(expected),
            "{body}"
        );
        assert_eq!(run["status"], "completed");
    }
}

#[tokio::test]
async fn a_model_that_shows_that_it_takes_none_gets_a_note_and_is_not_sent_one_again() {
    let (app, team) = TestApp::with_team().await;
    let file = team.upload("screen.png", sample("screen.png")).await;
    let has_image = |body: &Value| body.to_string().contains(&encoded());
    let provider = on_provider(&team, "openai-chat", move |body| match has_image(body) {
        true => Answer::error(
            500,
            "image input is not supported - hint: you may need to provide the mmproj",
        ),
        false => fine(Api::OpenaiChat),
    })
    .await;

    for _ in 0..2 {
        assert_eq!(
            run_with(&team, &app.model.script([]), &[&file]).await["status"],
            "completed"
        );
    }

    let mut calls = provider.received();
    calls.retain(|request| request.method == "POST");
    assert_eq!(
        Vec::from_iter(calls.iter().map(|call| has_image(&call.body))),
        [true, false, false]
    );
    assert!(
        calls[2].body.to_string().contains("does not take it"),
        "{}",
        calls[2].body
    );
}

#[tokio::test]
async fn one_that_a_tool_returns_is_seen_and_is_not_in_the_transcript() {
    let server = Service::start(|request| {
        mcp::answer(request, "Draws a graph.", |request| {
            let image = json!({"type": "image", "mimeType": "image/png", "data": encoded()});
            mcp::result(
                request,
                json!({"content": [{"type": "text", "text": "The graph"}, image]}),
            )
        })
    });
    let (app, team) = mcp::connected(&server).await;
    let script = app.model.script([mcp::search("graph"), say("Seen.")]);

    let run = team.run("dba", &script).await;

    assert!(
        script
            .last_request()
            .mentions(&format!("data:image/png;base64,{}", encoded()))
    );
    assert!(
        !json!(team.transcript(&run).await)
            .to_string()
            .contains(&encoded())
    );
    assert_eq!(run["files"], json!([]));
}

#[tokio::test]
async fn a_large_one_is_scaled_for_the_model_and_kept_whole_for_people() {
    let (app, team) = TestApp::with_team().await;
    let mut wide = std::io::Cursor::new(Vec::new());
    image::GrayImage::new(4000, 100)
        .write_to(&mut wide, image::ImageFormat::Png)
        .unwrap();
    let (file, script) = (
        team.upload("wide.png", wide.get_ref().clone()).await,
        app.model.script([]),
    );

    run_with(&team, &script, &[&file]).await;

    let body = script.last_request().body.to_string();
    let sent = body
        .split(";base64,")
        .nth(1)
        .unwrap()
        .split('"')
        .next()
        .unwrap();
    let sent = image::load_from_memory(&BASE64.decode(sent).unwrap()).unwrap();
    assert_eq!((sent.width(), sent.height()), (2000, 50));
    assert_eq!(team.download(&content_of(&file)).await, wide.into_inner());
}
