//! Searching, adding, correcting and forgetting an agent's memories.

use delegant_platform::agents::memory;
use delegant_templates::agents::Memories;

use crate::dispatch::{Answer, no_such_form};
use crate::visitors::{InTeam, person_in};

pub async fn show(visit: &InTeam) -> Answer {
    let (memories, basis) = memory::look_up(
        &visit.access,
        visit.part("agent"),
        Some(visit.query.get("q")),
        &visit.newest(30),
    )
    .await?;
    let people = visit
        .people(
            memories
                .items
                .iter()
                .filter_map(|memory| person_in(&memory.author)),
        )
        .await?;
    visit.render(Memories {
        frame: visit.frame().await?,
        agent: visit.agent().await?,
        memories,
        basis,
        people,
    })
}

pub async fn act(visit: &InTeam) -> Answer {
    let access = &visit.access;
    let agent = visit.part("agent");
    let content = visit.form.text("content");
    visit.done(match visit.action() {
        "add" => memory::save(access, agent, content)
            .await
            .map(|_| "The memory is saved.")?,
        "correct" => memory::correct(access, agent, visit.subject().parse()?, content)
            .await
            .map(|_| "The memory is corrected.")?,
        "forget" => memory::forget(access, agent, visit.subject().parse()?)
            .await
            .map(|()| "The memory is forgotten.")?,
        _ => return Err(no_such_form()),
    })
}
