//! Agents that keep what they learn for each person apart.

use super::*;
use crate::harness::*;

const SECRET: &str = "allergic to osprey";

fn remember() -> Step {
    calls([
        call("MemorySave", json!({"content": SECRET})),
        write("user-profile", SECRET),
        write("memory-summary", SECRET),
    ])
}

fn recall() -> Step {
    let read = |file| call("WorkspaceRead", json!({"file": file}));
    calls([
        call("MemorySearch", json!({"query": "allergic"})),
        read("user-profile"),
        read("memory-summary"),
    ])
}

/// A team whose two agents have both been told a member's secret, with that member and their run.
async fn told() -> (TestApp, Team, Team, Value) {
    let (app, team) = TestApp::with_team().await;
    for agent in ["lead", "dba"] {
        team.patch(
            &format!("/agents/{agent}"),
            json!({"memory_scope": "personal"}),
        )
        .await
        .ok();
    }
    let (owner, child) = (team.member("member").await, app.model.script([remember()]));
    let run = owner
        .run(
            "lead",
            app.model.script([remember(), calls([task("dba", child)])]),
        )
        .await;
    (app, team, owner, run)
}

/// How often the secret is in the last request of the parent, and in that of the child.
async fn recalled_for(app: &TestApp, person: &Team) -> [usize; 2] {
    let child = app.model.script([recall()]);
    let parent = app.model.script([recall(), calls([task("dba", &child)])]);
    person.run("lead", &parent).await;
    [parent, child].map(|script| {
        script
            .last_request()
            .body
            .to_string()
            .matches(SECRET)
            .count()
    })
}

#[tokio::test]
async fn what_was_saved_for_one_person_reaches_no_model_call_for_another_by_parent_or_child() {
    let (app, team, owner, _) = told().await;

    // Twice in the system prompt, and once in each of three results.
    assert_eq!(recalled_for(&app, &owner).await, [5, 5]);
    for other in [
        team.member("member").await,
        team.as_agent("lead").await,
        team,
    ] {
        assert_eq!(recalled_for(&app, &other).await, [0, 0]);
    }
}

#[tokio::test]
async fn an_auditor_reads_a_persons_part_by_naming_them_and_a_token_cannot() {
    let (_app, team, owner, _) = told().await;
    let (auditor, theirs) = (
        team.member("auditor").await,
        format!("?person={}", owner.email),
    );

    assert!(auditor.items("/agents/dba/memory").await.is_empty());
    assert_eq!(
        each(
            &auditor.items(&format!("/agents/dba/memory{theirs}")).await,
            "content"
        ),
        [SECRET]
    );
    assert_eq!(
        content(&auditor, "dba", &format!("user-profile{theirs}")).await,
        SECRET
    );
    team.as_agent("dba")
        .await
        .get(&format!("/agents/dba/memory{theirs}"))
        .await
        .refused(403, "token");
}

#[tokio::test]
async fn a_person_starts_from_the_shared_file_and_the_record_says_whose_was_used() {
    let (app, team, owner, _) = told().await;
    team.put(
        "/agents/lead/workspace/user-profile?person=shared",
        json!({"content": "An engineer"}),
    )
    .await
    .ok();

    for (person, starts_afresh) in [(&team, true), (&owner, false)] {
        let script = app.model.script([]);
        person.run("lead", &script).await;
        assert_eq!(
            script.last_request().system().contains("An engineer"),
            starts_afresh
        );
    }
    let started = team.audit("lead", "run.started").await.pop().unwrap();
    assert_eq!(
        started["detail"]["revisions"]["personal_files"],
        json!(["user-profile", "memory-summary"])
    );
}

#[tokio::test]
async fn nobody_else_continues_a_conversation_that_may_hold_personal_memories() {
    let (_app, team, _, run) = told().await;

    team.post(
        "/agents/lead/runs",
        merged(json!({"input": "Go on"}), after(&run)),
    )
    .await
    .refused(403, "personal");
}
