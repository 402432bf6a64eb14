//! Rules that hold for all routes. They are read from the OpenAPI document, so a new route is covered at once.

use reqwest::{Method, RequestBuilder};
use serde_json::{Value, json};

use crate::company::workspace::Workspace;
use crate::files::SKILL;
use crate::harness::{Client, Response, Team, TestApp, call, calls, say, task, text, until};
use crate::runs::{delegating, save, set_limits};

const TEAM: &str = "/api/v1/teams/{team}";
const OPEN: [&str; 10] = [
    "/api/v1/slack/{app}/events",
    "/metrics",
    "/api/v1/hooks/{hook}",
    "/healthz",
    "/readyz",
    "/.well-known/jwks.json",
    "/api/v1/openapi.json",
    "/api/v1/auth/login",
    "/api/v1/setup",
    "/api/v1/invitations/{token}",
];

/// A team that has one of everything. Each route is sent the example that the document gives for it.
struct Walk {
    app: TestApp,
    team: Team,
    document: Value,
    parameters: Value,
    slack: Workspace,
}

struct Route {
    method: Method,
    template: String,
    body: Option<Value>,
}

impl Route {
    /// Its body is bytes, which a text stands for here.
    fn takes_a_file(&self) -> bool {
        self.body.as_ref().is_some_and(|body| body == SKILL)
    }
}

impl Walk {
    async fn new() -> Self {
        let (app, team) = TestApp::with_team().await;
        let run = team
            .run(
                "lead",
                app.model
                    .script([calls([task("dba", "Look.")]), say("Done.")]),
            )
            .await;
        team.put("/prices/big", json!({"input": 1, "output": 2}))
            .await
            .ok();
        let made = async |path: &str, body: Value| team.post(path, body).await.ok();
        let invitation = made(
            "/invitations",
            json!({"email": "new@example.com", "role": "member"}),
        )
        .await;
        let rewrite = call(
            "WorkspaceWrite",
            json!({"file": "vision", "content": "Changed"}),
        );
        team.member("member")
            .await
            .run("lead", app.model.script([calls([rewrite])]))
            .await;
        team.put(
            "/connections/api",
            json!({"kind": "http", "address": "https://api.invalid"}),
        )
        .await
        .ok();
        team.put(
            "/repositories/shop",
            json!({"url": "https://git.invalid/shop.git"}),
        )
        .await
        .ok();
        team.put(
            "/policies/calm",
            json!({"source": "forbid (principal, action, resource == Tool::\"Shell\");"}),
        )
        .await
        .ok();
        team.put(
            "/webhooks/chat",
            json!({"url": app.model.url, "events": ["failure"]}),
        )
        .await
        .ok();
        team.put("/agents/lead/webhook", json!({"instruction": "Look."}))
            .await
            .ok();
        let schedule = made(
            "/agents/lead/schedules",
            json!({"name": "Later", "when": "in 3 days", "instruction": "Look."}),
        )
        .await;
        team.finished(
            &made(
                &format!("/agents/lead/schedules/{}/run", text(&schedule["id"])),
                json!({}),
            )
            .await,
        )
        .await;
        crate::files::equip(&team, "dba").await;
        team.put(
            "/agents/lead/webhooks/chat",
            json!({"instruction": "Look."}),
        )
        .await
        .ok();
        let slack = crate::company::slack::connect(&team).await;
        let upload = team.upload("notes.txt", "Some notes").await;
        crate::trying::draft(&team, "lead", json!({})).await;
        team.put("/agents/lead/checks/greets", json!({"input": "Hello"}))
            .await
            .ok();
        let check_run = made("/agents/lead/check-runs", json!({"wait": true})).await;
        let replay = made("/agents/lead/replays", json!({"wait": true})).await;
        set_limits(&team, "dba", json!({"ask_before": ["MemorySave"]})).await;
        team.start("dba", delegating(&app, [save("A fact")])).await;
        let parameters = json!({
            "approval": until("the request", async || team.items("/approvals").await.pop()).await["id"],
            "notice": team.items("/inbox").await[0]["id"], "schedule": schedule["id"],
            "warning": schedule["id"], "hook": schedule["id"],
            "delivery": team.post("/webhooks/chat/test", json!({})).await.ok()["id"],
            "connection": "api", "tool": "get", "repository": "shop", "policy": "calm", "webhook": "chat",
            "check": "greets", "check_run": check_run["id"], "replay": replay["id"],
            "proposal": team.items("/proposals").await[0]["id"],
            "file_id": upload["id"], "library": "runbooks", "document": "restore.md",
            "skill": "restoring", "path": "SKILL.md", "channel": "C1", "app": schedule["id"],
            "agent": "lead", "subagent": "dba", "file": "soul", "version": "1", "seq": "1", "provider": "main",
            "model": "big", "email": team.email, "token": invitation["token"], "invitation": invitation["id"],
            "run": team.children(&run).await[0]["id"], "conversation": run["conversation_id"],
            "memory": made("/agents/lead/memory", json!({"content": "A fact"})).await["id"],
            "key": made("/api-keys", json!({"name": "CI"})).await["id"],
        });
        Self {
            document: app.nobody.get("/openapi.json").await.ok(),
            app,
            team,
            parameters,
            slack,
        }
    }

    fn routes(&self, wanted: impl Fn(&Route) -> bool) -> Vec<Route> {
        let mut routes = Vec::new();
        for (template, operations) in self.document["paths"].as_object().unwrap() {
            for (method, operation) in operations.as_object().unwrap() {
                let content = operation["requestBody"]["content"]
                    .as_object()
                    .and_then(|kinds| kinds.iter().next());
                let body = content.map(|(kind, content)| match kind.as_str() {
                    "application/octet-stream" | "text/markdown"
                        if !template.ends_with("/import") =>
                    {
                        json!(SKILL)
                    }
                    _ => content.get("example").expect(template).clone(),
                });
                // The example names no address, which would mean the real Slack.
                let body = body.map(|body| match template.ends_with("/slack") {
                    true => crate::harness::merged(body, json!({"api_url": self.slack.api.url})),
                    false => body,
                });
                routes.push(Route {
                    method: method.to_uppercase().parse().unwrap(),
                    template: template.clone(),
                    body,
                });
            }
        }
        routes.retain(wanted);
        assert!(routes.len() > 10);
        routes
    }

    async fn send(&self, caller: &Client, team: &str, route: &Route) -> Response {
        self.send_with(caller, team, route, |request| request).await
    }

    async fn send_with(
        &self,
        caller: &Client,
        team: &str,
        route: &Route,
        adjust: impl FnOnce(RequestBuilder) -> RequestBuilder,
    ) -> Response {
        let fill = |path: String, (name, value): (&String, &Value)| {
            path.replace(&format!("{{{name}}}"), text(value))
        };
        let path = self
            .parameters
            .as_object()
            .unwrap()
            .iter()
            .fold(route.template.replace("{team}", team), fill);
        assert!(
            !path.contains('{'),
            "{path} needs a value for its parameter"
        );
        let is_upload = route.method == Method::POST && path.ends_with("/files");
        let path = path + if is_upload { "?name=notes.txt" } else { "" };
        println!("{} {path}", route.method);
        let request = adjust(caller.under("").request(route.method.clone(), &path));
        Response::to(match &route.body {
            Some(_) if route.takes_a_file() => request.body(SKILL),
            Some(body) => request.json(body),
            None => request,
        })
        .await
    }
}

#[tokio::test]
async fn all_but_a_few_routes_ask_for_a_token_before_they_look_at_anything_else() {
    let walk = Walk::new().await;

    for mut route in walk.routes(|route| !OPEN.contains(&route.template.as_str())) {
        route.body = Some(json!("not what it takes"));
        let response = walk.send(&walk.app.nobody, "team-1", &route).await;
        let challenge = response.headers["www-authenticate"].to_str().unwrap();
        assert_eq!(challenge.split(' ').next(), Some("Bearer"));
        assert_eq!(
            challenge.contains("resource_metadata"),
            route.template.ends_with("/mcp")
        );
        response.refused(401, "Authorization");
    }
}

#[tokio::test]
async fn another_team_answers_exactly_as_one_that_does_not_exist() {
    let walk = Walk::new().await;
    let other = walk.app.team().await;
    other.agent("lead", json!({})).await;
    let key = other.with_token(text(
        &other.post("/api-keys", json!({"name": "CI"})).await.ok()["token"],
    ));
    let agent = other.as_agent("lead").await;

    for route in walk.routes(|route| route.template.starts_with(TEAM)) {
        let absent = walk
            .send(&other, "team-9", &route)
            .await
            .refused(404, "no team")
            .to_string();
        for stranger in [&other, &key, &agent, &walk.app.operator as &Client] {
            let answer = walk
                .send(stranger, "team-1", &route)
                .await
                .refused(404, "no team")
                .to_string();
            assert_eq!(answer.replace("team-1", "team-9"), absent);
        }
    }
}

#[tokio::test]
async fn another_teams_ids_name_nothing_in_ones_own() {
    let walk = Walk::new().await;
    let other = walk.app.team().await;
    other.agent("lead", json!({})).await;
    let by_id = [
        "{run}",
        "{conversation}",
        "{memory}",
        "{key}",
        "{invitation}",
        "{proposal}",
        "{schedule}",
        "{approval}",
        "{notice}",
        "{connection}",
        "{repository}",
        "{policy}",
        "{webhook}",
        "{check}",
        "{check_run}",
        "{replay}",
        "{file_id}",
        "{library}",
        "{skill}",
        "{channel}",
    ];

    let makes_its_own =
        |route: &Route| route.method == Method::PUT && !route.template.contains("{memory}");
    let is_a_list = |route: &Route| route.template.ends_with("/revisions");

    for route in walk.routes(|route| {
        by_id.iter().any(|id| route.template.contains(id))
            && !makes_its_own(route)
            && !is_a_list(route)
    }) {
        walk.send(&other, "team-2", &route)
            .await
            .refused(404, "There is no");
    }
    for list in [
        "/runs",
        "/conversations",
        "/links",
        "/prices",
        "/usage",
        "/link-outcomes",
        "/api-keys",
        "/invitations",
        "/inbox",
        "/approvals",
        "/policies/calm/revisions",
        "/schedules",
        "/files",
        "/libraries",
        "/skills",
    ] {
        assert!(
            !walk.team.items(list).await.is_empty() && other.items(list).await.is_empty(),
            "{list}"
        );
    }
    assert!(
        other
            .items(&format!("/audit?run_id={}", text(&walk.parameters["run"])))
            .await
            .is_empty()
    );
    let continued = json!({"input": "Go on", "conversation_id": walk.parameters["conversation"]});
    other
        .post("/agents/lead/runs", continued)
        .await
        .refused(404, "conversation");
}

#[tokio::test]
async fn an_auditor_reads_everything_and_changes_nothing() {
    let walk = Walk::new().await;
    let auditor = walk.team.member("auditor").await;

    for route in walk.routes(|route| route.template.starts_with(TEAM)) {
        let response = walk.send(&auditor, "team-1", &route).await;
        // An auditor may have API keys, and to revoke is to look among their own.
        let expected = match (route.method.as_str(), route.template.contains("/api-keys")) {
            ("GET", _) if route.template.ends_with("/patch") => 404,
            ("GET", _) => 200,
            ("POST", _)
                if route.template.ends_with("/match") || route.template.contains("/policy-") =>
            {
                200
            }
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
    let own_lists = [
        "/api/v1/teams/{team}/runs",
        "/api/v1/teams/{team}/conversations",
        "/api/v1/teams/{team}/files",
    ];

    for route in walk.routes(|route| route.template.starts_with(TEAM)) {
        let response = walk.send(&dba, "team-1", &route).await;
        if own_lists.contains(&route.template.as_str()) && route.method == Method::POST {
            assert_eq!(response.ok()["name"], "notes.txt");
        } else if own_lists.contains(&route.template.as_str()) {
            assert_eq!(response.ok()["items"], json!([]));
        } else if route.template.ends_with("/openai/v1/models") {
            assert_eq!(
                crate::harness::each(response.ok()["data"].as_array().unwrap(), "id"),
                ["dba"]
            );
        } else {
            response.refused(403, "");
        }
    }
}

/// The routes of the team that do not turn this caller away. They are tried on one team, so deletions come last.
async fn open_to(walk: &Walk, caller: &Client) -> String {
    let (mut routes, mut open) = (
        walk.routes(|route| route.template.starts_with(TEAM)),
        Vec::new(),
    );
    routes.sort_by_key(|route| {
        (
            route.method == Method::DELETE,
            route.template.clone(),
            route.method.to_string(),
        )
    });
    for route in routes {
        let response = walk.send(caller, "team-1", &route).await;
        assert!(response.status < 500, "{}", response.text);
        if ![403, 404].contains(&response.status) {
            open.push(format!(
                "{} {}",
                route.method,
                &route.template[TEAM.len()..]
            ));
        }
    }
    open.join("\n")
}

#[tokio::test]
async fn an_owner_and_an_approver_get_past_only_a_few_more_routes_than_a_member() {
    let walk = Walk::new().await;
    let member = walk.team.member("member").await;
    let member = open_to(&walk, &member).await;

    for (part, agent) in [("approvers", "dba"), ("owners", "lead")] {
        let person = walk.team.member("member").await;
        walk.team
            .patch(&format!("/agents/{agent}"), json!({part: [person.email]}))
            .await
            .ok();
        let open = open_to(&walk, &person).await;
        let more = Vec::from_iter(
            open.lines()
                .filter(|route| member.lines().all(|other| other != *route)),
        );
        insta::assert_snapshot!(part, more.join("\n"));
    }
}

#[tokio::test]
async fn a_member_and_a_parents_token_get_past_only_the_routes_on_their_lists() {
    let walk = Walk::new().await;
    let (member, lead) = (
        walk.team.member("member").await,
        walk.team.as_agent("lead").await,
    );

    insta::assert_snapshot!("member", open_to(&walk, &member).await);
    insta::assert_snapshot!("parent_token", open_to(&walk, &lead).await);
}

#[tokio::test]
async fn every_body_refuses_a_field_that_it_does_not_know() {
    let walk = Walk::new().await;

    let is_anothers_format = |route: &Route| {
        let ends = [
            "/mcp",
            "/completions",
            "/import",
            "/{hook}",
            "/{app}/events",
        ];
        route.takes_a_file() || ends.iter().any(|end| route.template.ends_with(end))
    };

    for mut route in walk.routes(|route| route.body.is_some() && !is_anothers_format(route)) {
        route.body.as_mut().unwrap()["colour"] = json!("red");
        walk.send(&walk.team, "team-1", &route)
            .await
            .refused(422, "colour");
    }
}

#[tokio::test]
async fn every_list_pages_and_every_schema_in_the_document_is_defined() {
    let walk = Walk::new().await;
    walk.app
        .operator
        .patch(
            &format!("/users/{}", walk.team.email),
            json!({"operator": true}),
        )
        .await
        .ok();
    let is_list = |route: &Route| {
        let answer = &walk.document["paths"][&route.template]["get"]["responses"]["200"];
        route.method == Method::GET && answer.to_string().contains("next_cursor")
    };

    for route in walk.routes(is_list) {
        let with = |query: &str| Route {
            method: Method::GET,
            template: format!("{}?{query}", route.template),
            body: None,
        };
        let page = walk
            .send(&walk.team, "team-1", &with("limit=1&order=desc"))
            .await
            .ok();
        assert!(page["items"].as_array().unwrap().len() <= 1 && page.get("next_cursor").is_some());
        walk.send(&walk.team, "team-1", &with("cursor=%00"))
            .await
            .refused(400, "cursor");
    }
    for reference in walk
        .document
        .to_string()
        .split("#/components/schemas/")
        .skip(1)
    {
        let name = reference.split('"').next().unwrap();
        assert!(
            walk.document["components"]["schemas"][name].is_object(),
            "{name}"
        );
    }
}

#[tokio::test]
async fn no_write_goes_through_with_a_tag_that_is_not_the_present_one() {
    let walk = Walk::new().await;
    let mut routes = walk.routes(|route| {
        route.template.starts_with(TEAM) && !matches!(route.method, Method::GET | Method::POST)
    });
    routes.sort_by_key(|route| route.method == Method::DELETE);
    let mut untagged = Vec::new();
    for route in routes.iter().filter(|route| route.method != Method::DELETE) {
        let read = Route {
            method: Method::GET,
            template: route.template.clone(),
            body: None,
        };
        let Some(tag) = walk
            .send(&walk.team, "team-1", &read)
            .await
            .headers
            .remove("etag")
        else {
            untagged.push(&route.template[TEAM.len()..]);
            continue;
        };
        let written = walk
            .send_with(&walk.team, "team-1", route, |request| {
                request.header("if-match", tag)
            })
            .await;
        assert_ne!(written.status, 412, "{}", written.text);
        if written.status == 200 {
            assert_eq!(
                written.headers["etag"],
                walk.send(&walk.team, "team-1", &read).await.headers["etag"]
            );
        }
    }
    assert_eq!(untagged, ["/connections/{connection}/tools/{tool}"]);

    let edits = async || walk.team.items("/audit?changes=true").await;
    let before = edits().await;
    for route in &routes {
        let stale = walk
            .send_with(&walk.team, "team-1", route, |request| {
                request.header("if-match", "\"old\"")
            })
            .await;
        stale.refused(412, "ETag");
    }
    assert_eq!(edits().await, before);
}

#[tokio::test]
async fn the_manual_lists_every_route() {
    let document = TestApp::start()
        .await
        .nobody
        .get("/openapi.json")
        .await
        .ok();

    let pages = std::fs::read_dir("docs")
        .unwrap()
        .filter_map(|page| std::fs::read_to_string(page.ok()?.path()).ok());
    let manual: String = pages.collect();

    for path in document["paths"].as_object().unwrap().keys() {
        let short = path
            .strip_prefix(&format!("{TEAM}/"))
            .or(path.strip_prefix("/api/v1/"))
            .unwrap_or(&path[1..]);
        assert!(manual.contains(&format!("`/{short}`")), "{path}");
    }
}
