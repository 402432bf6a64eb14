//! What a prompt says of an agent's libraries and skills, and of its repository's own notes.

use delegant_platform::agents::snapshot::Snapshot;

pub fn libraries(snapshot: &Snapshot) -> String {
    let lines = snapshot
        .libraries()
        .map(|library| line(&library.name, &library.description));
    format!(
        "Search your team's libraries with LibrarySearch before you answer on what they cover:{}",
        String::from_iter(lines)
    )
}

pub fn skills(snapshot: &Snapshot) -> String {
    let lines = snapshot
        .skills()
        .map(|skill| line(&skill.name, &skill.description));
    format!(
        "When a task fits one of your skills, first load it with Skill, and then follow it:{}",
        String::from_iter(lines)
    )
}

fn line(name: &str, description: &str) -> String {
    match description {
        "" => format!("\n- {name}"),
        _ => format!("\n- {name}: {}", description.replace('\n', " ")),
    }
}

pub fn repository_notes(notes: &str) -> String {
    format!(
        "# The repository's AGENTS.md\n\nIt says how to work in the repository. Your own files come before it.\n\n{notes}"
    )
}
