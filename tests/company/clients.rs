//! OAuth to us: a member lets an MCP client delegate in their name.

use reqwest::header::{CONTENT_TYPE, LOCATION};

use super::*;

const BACK: &str = "http://localhost:8787/callback";
/// From RFC 7636's example.
const VERIFIER: &str = "dBjftJeZ4CVP-mB92K27uhbUJU1p1r_wW1gFWFOEjXk";
const CHALLENGE: &str = "E9Melhoa2OwvFrEMTJguCHaoeK1t8URWbuGJSstw-cM";

pub struct McpClient {
    site: Client,
    id: String,
}

fn encoded(fields: &[(&str, &str)]) -> String {
    url::form_urlencoded::Serializer::new(String::new())
        .extend_pairs(fields)
        .finish()
}

impl McpClient {
    pub async fn registered(app: &TestApp) -> Self {
        let site = app.nobody.under("");
        let about = json!({"client_name": "Editor", "redirect_uris": ["http://localhost/callback"], "scope": "any"});
        let id = text(&site.post("/oauth/register", about).await.ok()["client_id"]).to_owned();
        Self { site, id }
    }

    pub fn asking(&self, parent: &str, back: &str) -> String {
        let resource = self
            .site
            .url(&format!("/api/v1/teams/team-1/agents/{parent}/mcp"));
        let asked = [
            ("client_id", &*self.id),
            ("redirect_uri", back),
            ("response_type", "code"),
            ("state", "a b"),
            ("code_challenge", CHALLENGE),
            ("code_challenge_method", "S256"),
            ("resource", &resource),
        ];
        format!("/oauth/authorize?{}", encoded(&asked))
    }

    /// What it is sent back with.
    async fn answered(&self, tab: &Tab, answer: &str) -> HashMap<String, String> {
        let page = tab.open(&self.asking("lead", BACK)).await;
        page.says("a program on your computer");
        let back = tab.send(tab.filled(&page, answer, &[])).await.headers[LOCATION]
            .to_str()
            .unwrap()
            .to_owned();
        assert!(back.starts_with(BACK));
        query_of(&back)
    }

    async fn token(&self, fields: &[(&str, &str)]) -> Response {
        let request = self
            .site
            .request(Method::POST, "/oauth/token")
            .header(CONTENT_TYPE, "application/x-www-form-urlencoded");
        Response::to(request.body(encoded(&[fields, &[("client_id", &self.id)]].concat()))).await
    }

    async fn redeem(&self, code: &str, verifier: &str) -> Response {
        self.token(&[
            ("grant_type", "authorization_code"),
            ("code", code),
            ("redirect_uri", BACK),
            ("code_verifier", verifier),
        ])
        .await
    }

    async fn refresh(&self, tokens: &Value) -> Response {
        self.token(&[
            ("grant_type", "refresh_token"),
            ("refresh_token", text(&tokens["refresh_token"])),
        ])
        .await
    }

    async fn granted_by(&self, tab: &Tab) -> Value {
        self.redeem(&self.answered(tab, "allow").await["code"], VERIFIER)
            .await
            .ok()
    }
}

async fn delegate(team: &Team, tokens: &Value, parent: &str) -> Response {
    let arguments = json!({"subagent_type": "dba", "description": "A job", "prompt": "Look."});
    let message = json!({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": "Task", "arguments": arguments}});
    let request = team
        .with_token(text(&tokens["access_token"]))
        .request(Method::POST, &format!("/agents/{parent}/mcp"));
    Response::to(
        request
            .header("accept", "application/json, text/event-stream")
            .json(&message),
    )
    .await
}

#[tokio::test]
async fn a_client_delegates_as_the_member_at_one_address_until_they_revoke_it() {
    let (app, team) = TestApp::with_team().await;
    team.agent("other", json!({})).await;
    let (member, client) = (
        team.member("member").await,
        McpClient::registered(&app).await,
    );
    let tab = Tab::of(&app, &member);

    let tokens = client.granted_by(&tab).await;

    assert!(
        delegate(&team, &tokens, "lead")
            .await
            .text
            .contains("complete")
    );
    let me = member.outside().get("/me").await.ok()["id"].clone();
    assert!(
        member
            .items("/runs")
            .await
            .iter()
            .map(|run| &run["on_behalf_of"])
            .eq([&me, &me])
    );
    delegate(&team, &tokens, "other")
        .await
        .refused(401, "token");
    let holder = team.with_token(text(&tokens["access_token"]));
    holder.get("/runs").await.refused(401, "token");
    holder.outside().get("/me").await.refused(401, "token");
    let keys = tab.open("keys").await;
    tab.fill(
        keys.says("Editor at a program on your computer, as lead"),
        "revoke",
        &[],
    )
    .await;
    delegate(&team, &tokens, "lead")
        .await
        .refused(401, "revoked");
    assert_eq!(client.refresh(&tokens).await.json["error"], "invalid_grant");
}

#[tokio::test]
async fn a_code_works_once_with_its_verifier_and_soon() {
    let (app, team) = TestApp::with_team().await;
    let (client, tab) = (McpClient::registered(&app).await, Tab::of(&app, &team));
    let (back, late) = (
        client.answered(&tab, "allow").await,
        client.answered(&tab, "allow").await,
    );
    assert_eq!([&back["state"], &back["iss"]], ["a b", &app.url("")]);

    assert_eq!(
        client.redeem(&back["code"], CHALLENGE).await.json["error"],
        "invalid_grant"
    );
    client.redeem(&back["code"], VERIFIER).await.ok();
    assert_eq!(
        client.redeem(&back["code"], VERIFIER).await.json["error"],
        "invalid_grant"
    );
    app.clock.advance(Duration::from_secs(121));
    assert_eq!(
        client.redeem(&late["code"], VERIFIER).await.json["error"],
        "invalid_grant"
    );
    assert_eq!(
        client.answered(&tab, "deny").await["error"],
        "access_denied"
    );
}

#[tokio::test]
async fn a_replaced_refresh_token_works_for_a_minute_and_after_that_ends_the_grant() {
    let (app, team) = TestApp::with_team().await;
    let client = McpClient::registered(&app).await;
    let first = client.granted_by(&Tab::of(&app, &team)).await;
    app.clock.advance(Duration::from_secs(3601));
    delegate(&team, &first, "lead")
        .await
        .refused(401, "expired");

    let (second, again) = (
        client.refresh(&first).await.ok(),
        client.refresh(&first).await.ok(),
    );

    assert!(
        second["refresh_token"] == again["refresh_token"]
            && second["refresh_token"] != first["refresh_token"]
    );
    delegate(&team, &second, "lead").await.ok();
    app.clock.advance(Duration::from_secs(61));
    assert_eq!(client.refresh(&first).await.json["error"], "invalid_grant");
    delegate(&team, &second, "lead")
        .await
        .refused(401, "revoked");
    assert_eq!(team.items("/audit?action=api_key.revoked").await.len(), 1);
}

#[tokio::test]
async fn nobody_is_asked_for_what_is_not_theirs_or_sent_to_an_address_that_is_not_the_clients() {
    let (app, team) = TestApp::with_team().await;
    let (client, tab) = (McpClient::registered(&app).await, Tab::of(&app, &team));
    let asking = client.asking("lead", BACK);

    tab.open(&client.asking("lead", "https://elsewhere.example/callback"))
        .await
        .with_status(400)
        .says("not one of the client's");
    tab.open(&asking.replace("S256", "plain"))
        .await
        .with_status(400);
    tab.open(&client.asking("dba", BACK)).await.with_status(403);
    Tab::of(&app, &team.member("auditor").await)
        .open(&asking)
        .await
        .with_status(403);
    Tab::of(&app, &app.team().await)
        .open(&asking)
        .await
        .with_status(404);
    for back in [
        "http://elsewhere.example/",
        "javascript:alert(1)",
        "https://example.com/#part",
    ] {
        let refused = client
            .site
            .post("/oauth/register", json!({"redirect_uris": [back]}))
            .await;
        assert_eq!(refused.json["error"], "invalid_redirect_uri");
    }
    let private = McpClient {
        id: format!("https://localhost:{}/client.json", free_port()),
        ..client
    };
    tab.open(&private.asking("lead", BACK))
        .await
        .says("private or loopback");
}
