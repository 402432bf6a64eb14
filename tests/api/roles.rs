//! What each role and an agent's token may do within a team. `every_route` has the rules that cover all routes.

use delegant_platform::model::addresses::SUBAGENT_MARKER;
use delegant_policies::{Action, Authorizer, Principal, Resource};
use reqwest::Method;
use serde_json::json;

use crate::harness::{Response, Team, TestApp, calls, each, say, task};

#[tokio::test]
async fn a_member_sees_agents_and_links_but_not_their_insides() {
    let (_app, team) = TestApp::with_team().await;
    let member = team.member("member").await;

    assert_eq!(
        each(&member.items("/agents").await, "name"),
        ["lead", "dba"]
    );
    assert_eq!(each(&member.items("/links").await, "subagent"), ["dba"]);
    let run = member.run("dba", "Hello").await;
    assert_eq!(run["status"], "completed");
    let instructions = Team::run_path(&run, "/instructions");
    for path in [
        "/agents/dba/workspace",
        "/agents/dba/memory",
        "/agents/dba/audit",
        "/providers",
        "/usage",
        &instructions,
    ] {
        member.get(path).await.refused(403, "A team member may not");
    }
    member
        .patch("/agents/dba", json!({"title": "Mine"}))
        .await
        .refused(403, "A team member may not");
    member
        .put(
            &format!("/members/{}", member.email),
            json!({"role": "admin"}),
        )
        .await
        .refused(403, "may not");
}

#[tokio::test]
async fn a_new_role_holds_from_the_next_request() {
    let (_app, team) = TestApp::with_team().await;
    let person = team.member("admin").await;
    person.agent("first", json!({})).await;

    team.put(
        &format!("/members/{}", person.email),
        json!({"role": "auditor"}),
    )
    .await
    .ok();
    person
        .post("/agents", json!({"name": "second", "kind": "agent"}))
        .await
        .refused(403, "A team auditor");
}

#[tokio::test]
async fn an_agents_token_has_the_limits_of_its_tools() {
    let (_app, team) = TestApp::with_team().await;
    let (dba, note) = (team.as_agent("dba").await, || json!({"content": "A note"}));

    assert_eq!(
        dba.put("/agents/dba/workspace/vision", note()).await.ok()["author"]["name"],
        "dba"
    );
    dba.post("/agents/dba/memory", note()).await.ok();
    dba.put("/agents/dba/workspace/agent-guide", note())
        .await
        .refused(403, "Only people");
    dba.patch("/agents/dba", json!({"limits": {"max_steps": 999}}))
        .await
        .refused(403, "may not");

    team.patch(
        "/agents/dba",
        json!({"profile": "explore", "tools": ["MemorySearch", "MemorySave"]}),
    )
    .await
    .ok();
    dba.get("/agents/dba/memory").await.ok();
    dba.post("/agents/dba/memory", note())
        .await
        .refused(403, "MemorySave");
    dba.get("/agents/dba/workspace/vision")
        .await
        .refused(403, "WorkspaceRead");
}

#[tokio::test]
async fn a_parents_token_gets_its_childs_report_and_not_its_transcript() {
    let (app, team) = TestApp::with_team().await;
    let lead = team.as_agent("lead").await;
    let child = app.model.script([say("All restorable.")]);
    let run = lead
        .run(
            "lead",
            app.model
                .script([calls([task("dba", child)]), say("Done.")]),
        )
        .await;
    let child = &lead.children(&run).await[0];

    assert_eq!(
        lead.get(&Team::run_path(child, "/report")).await.ok()["summary"],
        "All restorable."
    );
    for private in ["/transcript", "/events", "/instructions"] {
        lead.get(&Team::run_path(child, private))
            .await
            .refused(403, "may not");
    }
}

#[tokio::test]
async fn nobody_delegates_in_a_subagents_name_and_its_token_starts_no_other_agent() {
    let (app, team) = TestApp::with_team().await;
    team.subagent("lead", "writer", json!({})).await;
    let (dba, arguments) = (team.as_agent("dba").await, || {
        task("writer", "Write it up.").arguments()
    });

    team.post("/agents/dba/delegations", arguments())
        .await
        .refused(403, "A subagent can't delegate");
    dba.post("/agents/dba/delegations", arguments())
        .await
        .refused(403, "A subagent can't delegate");
    dba.post("/agents/lead/delegations", arguments())
        .await
        .refused(403, "may not");
    dba.post("/agents/writer/runs", json!({"input": "Write it up."}))
        .await
        .refused(403, "may not");
    assert!(app.model.requests().is_empty());
}

#[tokio::test]
async fn a_request_made_for_a_subagent_is_refused_whatever_its_token() {
    let (app, team) = TestApp::with_team().await;
    let start = team
        .request(Method::POST, "/agents/lead/runs")
        .json(&json!({"input": "Hello"}));

    for request in [start, app.nobody.under("").request(Method::GET, "/healthz")] {
        Response::to(request.header(SUBAGENT_MARKER, "1"))
            .await
            .refused(403, "subagent");
    }
    assert!(team.items("/runs").await.is_empty());
}

#[tokio::test]
async fn a_subagent_whose_provider_is_this_server_is_turned_away() {
    let (app, team) = TestApp::with_team().await;
    let mirror = json!({
        "name": "mirror", "api": "openai-chat", "base_url": team.url("/agents/lead"), "api_key": team.token,
        "default_model": "lead",
    });
    team.post("/providers", mirror).await.ok();
    team.patch("/agents/dba", json!({"provider": "mirror"}))
        .await
        .ok();

    let run = team
        .run(
            "lead",
            app.model
                .script([calls([task("dba", "Ask around.")]), say("Done.")]),
        )
        .await;
    let report = &team.children(&run).await[0]["report"];
    assert_eq!(report["status"], "failed");
    assert!(
        report["incomplete_because"]
            .to_string()
            .contains("a subagent can't delegate"),
        "{report}"
    );
}

#[test]
fn a_policy_that_errors_denies() {
    let decide = |policies: &str| {
        let authorizer =
            Authorizer::unchecked(&format!("permit (principal, action, resource); {policies}"))
                .unwrap();
        authorizer.decide(
            &Principal::System,
            Action::ManageInstallation,
            &Resource::Installation,
        )
    };

    assert!(decide("forbid (principal, action, resource) when { false };").is_ok());
    let denial =
        decide("forbid (principal, action, resource) when { principal.no_such_attribute };")
            .unwrap_err();
    assert!(denial.reason.unwrap().starts_with("A policy failed"));
}
