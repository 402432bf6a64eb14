//! The hosts that an agent's commands may reach.

use super::*;

fn fetch(url: &str, options: &str) -> Call {
    shell(format!("curl --silent --show-error {options} {url}"))
}

fn host(service: &Service) -> &str {
    service.url.trim_start_matches("http://")
}

#[tokio::test]
#[ignore = "needs bubblewrap and curl"]
async fn a_command_reaches_the_listed_hosts_alone_and_the_receipt_says_so() {
    let (app, team) = sandboxed().await;
    let (listed, other) = (Service::agreeable(), Service::agreeable());
    team.patch("/agents/dba", json!({"hosts": [host(&listed)]}))
        .await
        .ok();
    let fetches = [
        fetch(&listed.url, ""),
        fetch(&listed.url, "--proxytunnel"),
        fetch(&other.url, ""),
        fetch(&listed.url, "--noproxy '*'"),
    ];
    let script = delegating(&app, fetches);

    let report = delegate(&app, &team, &script, json!({})).await;

    assert_told(
        &script.last_request().results(),
        &["fine", "fine", "not among this agent's hosts", "connect"],
    );
    assert_eq!((listed.received().len(), other.received().len()), (2, 0));
    assert!(
        !json!(team.audit("dba", "tool.finished").await)
            .to_string()
            .contains("\"host\"")
    );
    let contacts = report["receipt"]["network"].as_array().unwrap();
    for (service, outcome) in [(&listed, "reached"), (&other, "refused")] {
        assert!(
            contacts.contains(&json!({"host": host(service), "outcome": outcome})),
            "{contacts:?}"
        );
    }
}

#[tokio::test]
#[ignore = "needs bubblewrap and curl"]
async fn a_listed_host_is_still_behind_the_address_guard() {
    let (app, team) = sandboxed().await;
    let service = Service::agreeable();
    // The operator has allowed the address, and not this name for it.
    let named = host(&service).replace("127.0.0.1", "localhost");
    team.patch("/agents/dba", json!({"hosts": [named]}))
        .await
        .ok();
    let script = delegating(&app, [fetch(&named, "")]);

    team.run("dba", &script).await;

    assert_told(&script.last_request().results(), &["private"]);
    assert!(service.received().is_empty());
}

#[tokio::test]
async fn a_list_that_would_open_everything_is_refused() {
    let (_app, team) = TestApp::with_team().await;

    team.patch("/agents/dba", json!({"hosts": ["*"]}))
        .await
        .refused(422, "not a host");

    let dba = team
        .patch(
            "/agents/dba",
            json!({"hosts": ["https://Example.com/simple"]}),
        )
        .await
        .ok();
    assert_eq!(dba["hosts"], json!(["example.com"]));
}
