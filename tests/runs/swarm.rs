//! Workers that share a board.

use super::*;
use crate::harness::*;

fn claim_item() -> Step {
    calls([call("BoardClaim", json!({}))])
}

fn swarm(script: &Script, items: &[String], workers: usize) -> Call {
    batch(
        json!([{"id": "work", "subagent_type": "dba", "prompt": script.to_string(), "items": items, "workers": workers}]),
    )
}

#[tokio::test]
async fn workers_claim_each_item_once_including_those_that_they_add() {
    let (app, team) = TestApp::with_team().await;
    let work = |request: &ChatRequest| {
        let results = request.results();
        let claimed = results
            .iter()
            .filter_map(|result| Some(result.split_once(": ")?.1));
        match results.last().unwrap() {
            last if last.ends_with("The board is empty.") => {
                say(format!("did,{}", claimed.collect::<Vec<_>>().join(",")))
            }
            last if last.ends_with(": item-0") => {
                calls([call("BoardAdd", json!({"items": ["found-a", "found-b"]}))])
            }
            _ => claim_item(),
        }
    };
    let together = Hold::new();
    let worker = app
        .model
        .script([claim_item().held(&together), computed(work).repeated()]);
    let mut items: Vec<_> = (0..12).map(|number| format!("item-{number}")).collect();
    let parent = delegating(&app, [swarm(&worker, &items, 4)]);

    let run = team.start("lead", &parent).await;
    together.reached_by(4).await;
    together.release();
    team.finished(&run).await;

    let [result] = json_results(&parent.last_request()).try_into().unwrap();
    assert_eq!(
        (
            text(&result["status"]),
            &result["board"]["items"],
            &result["board"]["missing"]
        ),
        ("complete", &json!(14), &json!(0))
    );
    let summaries = each(result["reports"].as_array().unwrap(), "summary");
    let mut done: Vec<_> = summaries
        .iter()
        .flat_map(|summary| summary.split(',').skip(1))
        .filter(|item| !item.is_empty())
        .collect();
    items.extend(["found-a", "found-b"].map(str::to_owned));
    done.sort();
    items.sort();
    assert_eq!(done, items);
}

#[tokio::test]
async fn items_that_nobody_finished_are_counted_as_missing() {
    let (app, team) = TestApp::with_team().await;
    let items = ["one", "two", "three"].map(str::to_owned);
    let quits = app.model.script([claim_item(), say("That will do.")]);
    let dies = app
        .model
        .script([claim_item(), say("Never.").always_failing(401)]);
    let parent = delegating(&app, [swarm(&quits, &items, 1), swarm(&dies, &items, 1)]);

    team.run("lead", &parent).await;

    let [quit, died] = json_results(&parent.last_request()).try_into().unwrap();
    assert_eq!(
        (text(&quit["status"]), &quit["board"]["first_missing"]),
        ("partial", &json!(["two", "three"]))
    );
    assert_eq!((&quit["missing"], &died["missing"]), (&json!(2), &json!(3)));
    assert_eq!(
        (&died["board"]["missing"], &died["board"]["unclaimed"]),
        (&json!(3), &json!(2))
    );
}

#[tokio::test]
async fn a_parent_reopens_an_item_that_a_worker_cited() {
    let (app, team) = TestApp::with_team().await;
    let found = json!({"found": [{"claim": "It is stale", "evidence": "e1", "quote": "age 42"}]});
    let worker = app
        .model
        .script([claim_item(), calls([claim("Stale.", found)])]);
    let reopen = call(
        "TaskOutput",
        json!({"task_id": NEWEST_TASK, "evidence": "e1"}),
    );
    let parent = app.model.script([
        calls([swarm(&worker, &["age 42 owner 77".to_owned()], 1)]),
        calls([reopen]),
        say("Done."),
    ]);

    team.run("lead", &parent).await;

    assert_eq!(
        json_results(&parent.last_request())[1]["content"],
        "Item 1: age 42 owner 77"
    );
}

#[tokio::test]
async fn an_ordinary_task_has_no_board() {
    let report = report_of([claim_item(), say("Nothing there.")], json!({})).await;

    assert_eq!(report["receipt"]["failures"][0]["kind"], "denied");
}
