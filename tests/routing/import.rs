//! Agent files, as people write and save them.

use reqwest::Method;

use super::*;
use crate::harness::{Response, text};

const CLEAN: &str = "---\nname: Café Reviewer\ndescription: Reviews code — carefully\ntools: Read, Grep\n---\nYou review.\n";

async fn send(team: &Team, query: &str, file: impl AsRef<[u8]>) -> Response {
    let request = team.request(Method::POST, &format!("/agents/import?parent=lead&{query}"));
    Response::to(
        request
            .header("content-type", "text/markdown")
            .body(file.as_ref().to_vec()),
    )
    .await
}

async fn preview(team: &Team, front_matter: &str) -> Value {
    send(
        team,
        "preview=true&filename=helper.agent.md",
        format!("---\n{front_matter}\n---\nBody\n"),
    )
    .await
    .ok()
}

#[tokio::test]
async fn a_file_becomes_a_linked_subagent_however_it_was_saved() {
    let (_app, team) = without_model().await;
    let utf16: Vec<u8> = format!("\u{feff}{CLEAN}")
        .encode_utf16()
        .flat_map(u16::to_le_bytes)
        .collect();
    let others = [
        format!("\u{feff}{CLEAN}"),
        CLEAN.replace('\n', "\r\n"),
        CLEAN.replace('\n', "  \n"),
        format!("\n```md\n{CLEAN}```\n"),
    ];
    let gist = |made: Value| {
        json!([
            made["agent"]["name"],
            made["capability"],
            made["agent"]["tools"],
            made["warnings"]
        ])
    };
    let expected = json!([
        "cafe-reviewer",
        "Reviews code — carefully",
        ["FileRead", "FileSearch"],
        []
    ]);

    for saved in others.map(String::into_bytes).into_iter().chain([utf16]) {
        assert_eq!(
            gist(send(&team, "preview=true", saved).await.ok()),
            expected
        );
    }
    assert!(team.items("/links").await.is_empty());
    assert_eq!(gist(send(&team, "", CLEAN).await.ok()), expected);

    assert_eq!(
        team.get("/agents/cafe-reviewer/workspace/soul").await.ok()["content"],
        "You review.\n"
    );
    assert_eq!(team.items("/links").await[0]["capability"], expected[1]);
}

#[tokio::test]
async fn broken_yaml_keeps_its_real_description_and_tools() {
    let (_app, team) = without_model().await;

    for (description, capability, examples) in [
        (
            "Use when: a query is slow",
            "Use when: a query is slow",
            json!([]),
        ),
        (
            "Fixes C# and F# #builds",
            "Fixes C# and F# #builds",
            json!([]),
        ),
        (
            r#"Tunes SQL. Examples:\n<example>\nuser: "Slow join"\nassistant: "Yes"\n</example>"#,
            "Tunes SQL.",
            json!(["Slow join"]),
        ),
        (
            "Tunes SQL.\n<example>\nContext: x\nuser: Slow join\nassistant: Yes\n</example>",
            "Tunes SQL.",
            json!(["Slow join"]),
        ),
    ] {
        let made = preview(&team, &format!("description: {description}\ntools: Read")).await;
        let read = (
            text(&made["capability"]),
            &made["examples"],
            &made["agent"]["tools"],
        );
        assert_eq!(read, (capability, &examples, &json!(["FileRead"])));
    }
    send(
        &team,
        "filename=a.md",
        "---\ndescription: |\n  Reads\n  tools: Read\n---\n",
    )
    .await
    .refused(422, "inside its description");
}

#[tokio::test]
async fn tools_come_in_every_form_and_absent_differs_from_empty() {
    let (_app, team) = without_model().await;

    for (line, tools) in [
        ("", Value::Null),
        ("tools: *", Value::Null),
        ("tools:", json!([])),
        ("tools: []", json!([])),
        ("tools: [Bash, mcp__jira__search]", json!(["Shell"])),
        (
            "tools:\n  - edit/editFiles",
            json!(["FileWrite", "FileEdit"]),
        ),
        ("tools:\n  read: true", json!(["FileRead"])),
        (
            "tools: Read, Write\ndisallowedTools: Write",
            json!(["FileRead"]),
        ),
        (
            "tools: Read, Bash\ndisallowedTools: [“Bash”]",
            json!(["FileRead"]),
        ),
        ("disallowedTools: \"*\"", json!([])),
        ("permission: deny", json!([])),
        (
            "permission: {\"*\": deny, read: allow}",
            json!(["FileRead"]),
        ),
        ("permission: {bash: allow, \"*\": deny}", json!([])),
        (
            "permissions:\n- {action: \"*\", resource: \"*\", effect: deny}\n- {action: read, resource: \"*\", effect: allow}",
            json!(["FileRead"]),
        ),
        (
            "tools: [read, edit]",
            json!(["FileRead", "FileWrite", "FileEdit"]),
        ),
    ] {
        assert_eq!(
            preview(&team, &format!("description: Helps\n{line}")).await["agent"]["tools"],
            tools,
            "{line}"
        );
    }
}

#[tokio::test]
async fn what_has_no_match_is_left_out_and_said() {
    let (_app, team) = without_model().await;

    let settings = "tools: Task, Agent(a, b), WebFetch, Bash(git:*)\nmodel: opus\nmaxTurns: 7\nhooks:\n  Stop: ls\nskills: [a]\ndisallowedTools: Bsh";
    let made = preview(&team, &format!("description: Helps\n{settings}")).await;

    let (agent, said) = (&made["agent"], made["warnings"].to_string());
    assert_eq!(
        (text(&agent["name"]), &agent["tools"]),
        ("helper", &json!(["Shell"]))
    );
    assert_eq!(
        (
            &agent["limits"]["max_steps"],
            &agent["limits"]["ask_before"]
        ),
        (&json!(7), &json!(["Shell"]))
    );
    for words in [
        "a subagent can't delegate",
        "Agent(a, b)",
        "WebFetch",
        "opus",
        "hooks",
        "skills",
        "Bsh",
    ] {
        assert!(said.contains(words), "{said} lacks {words}");
    }
}

#[tokio::test]
async fn names_that_only_look_alike_are_two_subagents_and_a_second_import_overwrites_nothing() {
    let (_app, team) = without_model().await;
    let file =
        |name: &str, body: &str| format!("---\nname: {name}\ndescription: Helps\n---\n{body}");

    for name in ["C# Expert", "C++ Expert"] {
        send(&team, "", file(name, "First")).await.ok();
    }
    send(&team, "", file("C# Expert", "Second"))
        .await
        .refused(409, "never overwrites");

    assert_eq!(
        each(&team.items("/links").await, "subagent"),
        ["c-sharp-expert", "c-plus-plus-expert"]
    );
    assert_eq!(
        team.get("/agents/c-sharp-expert/workspace/soul").await.ok()["content"],
        "First\n"
    );
}

#[tokio::test]
async fn a_long_description_is_cut_at_a_sentence_and_kept_whole_in_the_vision() {
    let (_app, team) = without_model().await;
    let description = format!("{}The end.", "It does one more thing. ".repeat(240));

    let made = send(
        &team,
        "",
        format!("---\nname: long\ndescription: {description}\n---\n"),
    )
    .await
    .ok();

    assert!(
        text(&made["capability"]).len() <= 1000 && text(&made["capability"]).ends_with("thing.")
    );
    assert!(
        text(&team.get("/agents/long/workspace/vision").await.ok()["content"])
            .contains(&description)
    );
}

#[tokio::test]
async fn what_is_no_agent_file_is_refused_with_the_cause() {
    let (_app, team) = without_model().await;

    assert_eq!(
        send(&team, "", "# Agents\n")
            .await
            .refused(422, "front matter")["code"],
        "not_an_agent"
    );
    send(&team, "", "---\nname: open\n")
        .await
        .refused(422, "never closes");
    send(&team, "", b"---\ndescription: caf\xe9\n---\n")
        .await
        .refused(422, "Save it as UTF-8");
    send(&team, "", format!("{CLEAN}{}", "x".repeat(300_000)))
        .await
        .refused(413, "256");
}

#[tokio::test]
async fn no_file_breaks_the_importer_or_widens_a_list_of_tools() {
    let (_app, team) = without_model().await;
    let pieces = [
        "description: ",
        "name: ",
        "user: ",
        "model: ",
        "\n",
        "\n  ",
        "\\n",
        "<example>",
        "</example>",
        "\"",
        "'",
        ": ",
        "|",
        "- ",
        "[",
        "{",
        "&a ",
        "*a",
        "# ",
        "é",
        "İ",
        "🐘",
        "word ",
        "---",
        "\t",
        "\r",
    ];
    let imported = std::cell::Cell::new(0);

    crate::harness::for_all(
        300,
        proptest::collection::vec(proptest::sample::select(pieces.to_vec()), 0..14),
        async |noise: Vec<&str>| {
            let noise = noise.concat();
            let file = format!("---\ntools: Read\ndescription: Helps {noise}\n---\n{noise}");
            let answer = send(&team, "preview=true&filename=a.md", &file).await;
            assert!(answer.status < 500, "{file:?}: {}", answer.text);
            if answer.status < 300 {
                assert_eq!(
                    answer.json["agent"]["tools"],
                    json!(["FileRead"]),
                    "{file:?}"
                );
                imported.set(imported.get() + 1);
            }
        },
    )
    .await;
    assert!(imported.get() > 200, "{imported:?}");
}
