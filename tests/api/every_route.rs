//! Rules that hold for all routes. They are read from the OpenAPI document, so a new route is covered at once.

use reqwest::Method;
use serde_json::{Value, json};

use crate::harness::{Client, PASSWORD, Response, Team, TestApp, call, calls, say, task, text};

const TEAM: &str = "/api/v1/teams/{team}";
const OPEN: [&str; 7] = [
    "/healthz",
    "/readyz",
    "/.well-known/jwks.json",
    "/api/v1/openapi.json",
    "/api/v1/auth/login",
    "/api/v1/setup",
    "/api/v1/invitations/{token}",
];

/// A team that has one of everything, and a valid request for each route.
struct Walk {
    app: TestApp,
    team: Team,
    document: Value,
    parameters: Value,
}

struct Route {
    method: Method,
    template: String,
    body: Option<Value>,
}

impl Walk {
    async fn new() -> Self {
        let (app, team) = TestApp::with_team().await;
        let run = team.run("lead", app.model.script([calls([task("dba", "Look.")]), say("Done.")])).await;
        team.put("/prices/big", json!({"input": 1, "output": 2})).await.ok();
        let made = async |path: &str, body: Value| team.post(path, body).await.ok();
        let invitation = made("/invitations", json!({"email": "new@example.com", "role": "member"})).await;
        let rewrite = call("WorkspaceWrite", json!({"file": "vision", "content": "Changed"}));
        team.member("member").await.run("lead", app.model.script([calls([rewrite])])).await;
        let parameters = json!({
            "proposal": team.items("/proposals").await[0]["id"],
            "agent": "lead", "subagent": "dba", "file": "soul", "version": "1", "seq": "1", "provider": "main",
            "model": "big", "email": team.email, "token": invitation["token"], "invitation": invitation["id"],
            "run": team.children(&run).await[0]["id"], "conversation": run["conversation_id"],
            "memory": made("/agents/lead/memory", json!({"content": "A fact"})).await["id"],
            "schedule": made("/agents/lead/schedules", valid("NewSchedule")).await["id"],
            "key": made("/api-keys", json!({"name": "CI"})).await["id"],
        });
        Self { document: app.nobody.get("/openapi.json").await.ok(), app, team, parameters }
    }

    fn routes(&self, wanted: impl Fn(&Route) -> bool) -> Vec<Route> {
        let mut routes = Vec::new();
        for (template, operations) in self.document["paths"].as_object().unwrap() {
            for (method, operation) in operations.as_object().unwrap() {
                let schema = operation["requestBody"]["content"]["application/json"]["schema"]["$ref"].as_str();
                let body = schema.map(|schema| valid(schema.rsplit('/').next().unwrap()));
                routes.push(Route { method: method.to_uppercase().parse().unwrap(), template: template.clone(), body });
            }
        }
        routes.retain(wanted);
        assert!(routes.len() > 10);
        routes
    }

    async fn send(&self, caller: &Client, team: &str, route: &Route) -> Response {
        let fill = |path: String, (name, value): (&String, &Value)| path.replace(&format!("{{{name}}}"), text(value));
        let path = self.parameters.as_object().unwrap().iter().fold(route.template.replace("{team}", team), fill);
        assert!(!path.contains('{'), "{path} needs a value for its parameter");
        println!("{} {path}", route.method);
        let request = caller.under("").request(route.method.clone(), &path);
        Response::to(route.body.iter().fold(request, |request, body| request.json(body))).await
    }
}

fn valid(schema: &str) -> Value {
    match schema {
        "Acceptance" => json!({"password": PASSWORD}),
        "AgentChange" | "ConversationChange" | "TeamChange" => json!({"title": "Changed"}),
        "Caps" => json!({"daily_usd": 1}),
        "Credentials" | "NewUser" => json!({"email": "another@example.com", "password": PASSWORD}),
        "Duplicate" | "NewApiKey" => json!({"name": "another"}),
        "Edit" | "MemoryContent" => json!({"content": "Changed"}),
        "LinkTerms" => json!({"capability": "Changed"}),
        "MatchRequest" | "NewExample" | "TrialRequest" => json!({"task": "Look."}),
        "ImportRequest" => json!({"files": []}),
        "ApplyRequest" => json!({"files": {}}),
        "Membership" => json!({"role": "admin"}),
        "NewAgent" => json!({"name": "another", "kind": "agent"}),
        "NewInvitation" => json!({"email": "another@example.com", "role": "admin"}),
        "NewProvider" => {
            json!({"name": "another", "api": "anthropic", "base_url": "https://models.invalid", "default_model": "m"})
        }
        "NewSchedule" => json!({"name": "Later", "when": "in 3 days", "instruction": "Look."}),
        "NewTeam" => json!({"name": "another", "admin": "another@example.com"}),
        "PasswordChange" => json!({"current_password": PASSWORD, "new_password": PASSWORD}),
        "ProviderChange" => json!({"default_model": "changed"}),
        "Rates" => json!({"input": 3, "output": 4}),
        "Review" => json!({"decision": "accept"}),
        "RunRequest" => json!({"input": "Hello"}),
        "ScheduleChange" => json!({"state": "paused"}),
        "Setup" => json!({"token": "guessed", "email": "another@example.com", "password": PASSWORD}),
        "Steering" => json!({"message": "Stop"}),
        "TaskArguments" => task("dba", "Look.").arguments(),
        "UserChange" => json!({"operator": true}),
        other => panic!("the walk needs a valid {other}"),
    }
}

#[tokio::test]
async fn all_but_a_few_routes_ask_for_a_token_before_they_look_at_anything_else() {
    let walk = Walk::new().await;

    for mut route in walk.routes(|route| !OPEN.contains(&route.template.as_str())) {
        route.body = Some(json!("not what it takes"));
        let response = walk.send(&walk.app.nobody, "team-1", &route).await;
        assert_eq!(response.headers["www-authenticate"], "Bearer");
        response.refused(401, "Authorization");
    }
}

#[tokio::test]
async fn another_team_answers_exactly_as_one_that_does_not_exist() {
    let walk = Walk::new().await;
    let other = walk.app.team().await;
    other.agent("lead", json!({})).await;
    let key = other.with_token(text(&other.post("/api-keys", json!({"name": "CI"})).await.ok()["token"]));
    let agent = other.as_agent("lead").await;

    for route in walk.routes(|route| route.template.starts_with(TEAM)) {
        let absent = walk.send(&other, "team-9", &route).await.refused(404, "no team").to_string();
        for stranger in [&other, &key, &agent, &walk.app.operator as &Client] {
            let answer = walk.send(stranger, "team-1", &route).await.refused(404, "no team").to_string();
            assert_eq!(answer.replace("team-1", "team-9"), absent);
        }
    }
}

#[tokio::test]
async fn another_teams_ids_name_nothing_in_ones_own() {
    let walk = Walk::new().await;
    let other = walk.app.team().await;
    other.agent("lead", json!({})).await;
    let by_id = ["{run}", "{conversation}", "{memory}", "{key}", "{invitation}", "{proposal}", "{schedule}"];

    for route in walk.routes(|route| by_id.iter().any(|id| route.template.contains(id))) {
        walk.send(&other, "team-2", &route).await.refused(404, "There is no");
    }
    for list in
        ["/runs", "/conversations", "/links", "/prices", "/usage", "/link-outcomes", "/api-keys", "/invitations"]
    {
        assert!(!walk.team.items(list).await.is_empty() && other.items(list).await.is_empty(), "{list}");
    }
    assert!(other.items(&format!("/audit?run_id={}", text(&walk.parameters["run"]))).await.is_empty());
    let continued = json!({"input": "Go on", "conversation_id": walk.parameters["conversation"]});
    other.post("/agents/lead/runs", continued).await.refused(404, "conversation");
}

#[tokio::test]
async fn an_auditor_reads_everything_and_changes_nothing() {
    let walk = Walk::new().await;
    let auditor = walk.team.member("auditor").await;

    for route in walk.routes(|route| route.template.starts_with(TEAM)) {
        let response = walk.send(&auditor, "team-1", &route).await;
        // An auditor may have API keys, and to revoke is to look among their own.
        let expected = match (route.method.as_str(), route.template.contains("/api-keys")) {
            ("GET", _) => 200,
            ("POST", _) if route.template.ends_with("/match") => 200,
            ("POST", true) => 201,
            ("DELETE", true) => 404,
            _ => 403,
        };
        assert_eq!(response.status, expected, "{}", response.text);
    }
}

#[tokio::test]
async fn a_subagents_token_reaches_nothing_of_its_parents_or_the_teams() {
    let walk = Walk::new().await;
    let dba = walk.team.as_agent("dba").await;
    let own_lists = ["/api/v1/teams/{team}/runs", "/api/v1/teams/{team}/conversations"];

    for route in walk.routes(|route| route.template.starts_with(TEAM)) {
        let response = walk.send(&dba, "team-1", &route).await;
        if own_lists.contains(&route.template.as_str()) {
            assert_eq!(response.ok()["items"], json!([]));
        } else {
            response.refused(403, "");
        }
    }
}

#[tokio::test]
async fn every_body_refuses_a_field_that_it_does_not_know() {
    let walk = Walk::new().await;

    for mut route in walk.routes(|route| route.body.is_some()) {
        route.body.as_mut().unwrap()["colour"] = json!("red");
        walk.send(&walk.team, "team-1", &route).await.refused(422, "colour");
    }
}

#[tokio::test]
async fn every_list_pages_and_every_schema_in_the_document_is_defined() {
    let walk = Walk::new().await;
    walk.app.operator.patch(&format!("/users/{}", walk.team.email), json!({"operator": true})).await.ok();
    let is_list = |route: &Route| {
        let answer = &walk.document["paths"][&route.template]["get"]["responses"]["200"];
        route.method == Method::GET && answer.to_string().contains("next_cursor")
    };

    for route in walk.routes(is_list) {
        let with =
            |query: &str| Route { method: Method::GET, template: format!("{}?{query}", route.template), body: None };
        let page = walk.send(&walk.team, "team-1", &with("limit=1&order=desc")).await.ok();
        assert!(page["items"].as_array().unwrap().len() <= 1 && page.get("next_cursor").is_some());
        walk.send(&walk.team, "team-1", &with("cursor=%00")).await.refused(400, "cursor");
    }
    for reference in walk.document.to_string().split("#/components/schemas/").skip(1) {
        let name = reference.split('"').next().unwrap();
        assert!(walk.document["components"]["schemas"][name].is_object(), "{name}");
    }
}

#[tokio::test]
async fn the_manual_lists_every_route() {
    let document = TestApp::start().await.nobody.get("/openapi.json").await.ok();

    let pages = std::fs::read_dir("docs").unwrap().filter_map(|page| std::fs::read_to_string(page.ok()?.path()).ok());
    let manual: String = pages.collect();

    for path in document["paths"].as_object().unwrap().keys() {
        let short = path.strip_prefix(&format!("{TEAM}/")).or(path.strip_prefix("/api/v1/")).unwrap_or(&path[1..]);
        assert!(manual.contains(&format!("`/{short}`")), "{path}");
    }
}
