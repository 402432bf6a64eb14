//! The OpenAPI document and the command line's help. `INSTA_UPDATE=always` takes in an addition.

use crate::harness::binary::{delegant, outcome};
use crate::harness::{Database, TestApp};

#[tokio::test]
async fn the_openapi_document_is_as_released() {
    let mut document = TestApp::start()
        .await
        .nobody
        .get("/openapi.json")
        .await
        .ok();
    document["info"]["version"] = "any".into();

    // One route or schema to a line keeps the file small, and its diffs name what changed.
    let parts = [
        &document["paths"],
        &document["components"]["schemas"],
        &document["components"]["responses"],
    ];
    let lines = parts
        .iter()
        .flat_map(|part| part.as_object().unwrap())
        .map(|(name, value)| format!("{name} {value}\n"));
    insta::assert_snapshot!("openapi", lines.collect::<String>());
}

/// The help of a command and of all those under it.
fn help(database: &Database, command: &str) -> String {
    let own = outcome(delegant(database, &format!("{command} -h")).env_clear(), "").unwrap();
    let listed = own
        .lines()
        .skip_while(|line| *line != "Commands:")
        .skip(1)
        .take_while(|line| !line.is_empty());
    let names = listed
        .filter_map(|line| line.split_whitespace().next())
        .filter(|name| *name != "help");
    format!("$ delegant{command}\n{own}\n")
        + &names
            .map(|name| help(database, &format!("{command} {name}")))
            .collect::<String>()
}

#[tokio::test]
async fn the_command_line_is_as_released_and_the_manual_has_every_flag_of_the_server() {
    let database = Database::empty().await;

    insta::assert_snapshot!("help", help(&database, ""));

    let (serve, manual) = (
        help(&database, " serve"),
        std::fs::read_to_string("docs/configuration.md").unwrap(),
    );
    let flags = serve
        .split_whitespace()
        .filter(|word| word.starts_with("--") && *word != "--help");
    assert_eq!(
        Vec::from_iter(flags.filter(|flag| !manual.contains(&format!("`{flag}`")))),
        [""; 0]
    );
}
