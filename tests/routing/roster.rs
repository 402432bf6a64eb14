//! A roster that is too long for the prompt.

use super::*;
use crate::harness::{call, calls, say, task};

#[tokio::test]
async fn the_prompt_holds_the_best_and_the_named_and_a_tool_finds_the_rest() {
    let (app, team) = without_model().await;
    for number in 1..=19 {
        link(
            &team,
            &format!("filler-{number}"),
            &format!("Invoices of the region {number}"),
            &[],
        )
        .await;
    }
    link(&team, "keeper", "Beehives and honey", &[]).await;
    let short = app.model.script([say("Done.")]);
    team.run("lead", &short).await;
    assert!(
        short.last_request().system().contains("Beehives")
            && !short.last_request().tools().contains(&"FindSubagent")
    );
    link(&team, "sailor", "Boats and knots", &[]).await;

    let search = call("FindSubagent", json!({"query": "honey"}));
    let script = app.model.script([
        calls([search]),
        calls([task("keeper", "Look.")]),
        say("Done."),
    ]);
    let run = team
        .run(
            "lead",
            format!("Have sailor look at the invoices. {script}"),
        )
        .await;

    let (asked, system) = (script.last_request(), script.last_request().system());
    assert!(system.contains("- sailor:") && !system.contains("Beehives"));
    assert!(
        (10..=12).contains(&system.matches("- filler-").count()),
        "{system}"
    );
    assert_eq!(
        asked.results()[0].lines().nth(1),
        Some("- keeper: Beehives and honey")
    );
    assert_eq!(each(&team.children(&run).await, "status"), ["completed"]);
}
