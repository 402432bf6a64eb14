//! How a run starts: its model is chosen, and its system prompt and tool list are fixed.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use delegant_platform::Result;
use delegant_platform::agents::snapshot::Snapshot;
use delegant_platform::model::ids::RunId;
use delegant_platform::model::tools::Tool;
use delegant_platform::work::runs::{History, Journal, recall};

use super::driver::Driver;
use super::thinking;
use crate::ending::Ending;
use crate::engine::Engine;
use crate::instructions::{self, Instructions, Outset, Toolbox, WHOLE_ROSTER};

const NOTES_PATIENCE: Duration = Duration::from_secs(60);

/// Stages the run's start, or says why it must end instead.
async fn stage_start(
    engine: &Engine,
    journal: &mut Journal,
    snapshot: &Snapshot,
    history: &History,
    repository_notes: Option<&str>,
) -> Result<Result<Arc<Instructions>, Ending>> {
    let agent = &snapshot.agent;
    let is_external = journal.state().is_external;
    let (provider, model) = match &snapshot.source {
        _ if !agent.can_run() => {
            return Ok(Err(Ending::Stopped(format!(
                "{} was {}.",
                agent.name, agent.state
            ))));
        }
        _ if journal.has_lost_its_person(snapshot) => {
            let why = "The person it was for may no longer run this team's agents.";
            return Ok(Err(Ending::Stopped(why.to_owned())));
        }
        _ if is_external => ("external", "external".to_owned()),
        Ok(source) => (
            source.names().0,
            thinking::model(journal, snapshot, source).to_owned(),
        ),
        Err(why) => return Ok(Err(Ending::Failed(why.clone()))),
    };
    let files = recall::files(journal, snapshot).await?;
    let (instructions, shortlist) = if is_external {
        (Instructions::external(), None)
    } else {
        let shortlist =
            instructions::shortlist(&engine.platform, snapshot, history, journal.items()).await;
        let outset = Outset {
            shortlist: shortlist.as_deref(),
            has_sandbox: engine.has_sandbox(),
            has_files: !(history.files.is_empty() && journal.state().files.is_empty()),
            repository_notes,
        };
        (
            Instructions::new(journal, snapshot, &files, outset),
            shortlist,
        )
    };
    let instructions = engine.instructions.share(agent.id, instructions);
    let prompt = instructions.as_stored(journal)?;
    let occasion = instructions::occasion(journal, snapshot, engine.platform.clock.now());
    journal.start(
        snapshot,
        &files,
        shortlist.as_deref(),
        prompt,
        (provider, &model),
        occasion,
    );
    Ok(Ok(instructions))
}

/// Starts a run that is not stored yet, so that one commit does for both. One that can't start, or that must first
/// search its roster or read something, is left to its driver.
pub async fn start_early(
    engine: &Engine,
    journal: &mut Journal,
    snapshot: &Snapshot,
) -> Result<Option<Arc<Instructions>>> {
    let resumes = journal
        .assignment()
        .task
        .as_ref()
        .is_some_and(|task| !task.resumes.is_empty());
    if resumes
        || snapshot.roster().nth(WHOLE_ROSTER).is_some()
        || works_in_repository(engine, journal, snapshot)
    {
        return Ok(None);
    }
    Ok(
        stage_start(engine, journal, snapshot, &History::default(), None)
            .await?
            .ok(),
    )
}

fn works_in_repository(engine: &Engine, journal: &Journal, snapshot: &Snapshot) -> bool {
    let toolbox = Toolbox::of(journal, snapshot, engine.has_sandbox());
    journal.assignment().repository.is_some()
        && !journal.state().is_external
        && Tool::ALL
            .iter()
            .any(|tool| tool.is_sandboxed() && toolbox.has(*tool))
}

/// A repository that can't be read has none. The first tool that needs it says why.
async fn repository_notes(driver: &Driver) -> Option<Arc<str>> {
    let reading = async {
        let remote = driver.journal.remote().await.ok()??;
        driver
            .engine
            .sandbox
            .notes_of(
                driver.journal.team(),
                remote,
                driver.journal.assignment().git_ref.as_deref(),
            )
            .await
            .ok()?
    };
    tokio::select! {
        notes = tokio::time::timeout(NOTES_PATIENCE, reading) => notes.ok()?,
        () = driver.journal.told(|control| control.stop.is_some()) => None,
    }
}

pub(super) async fn start(driver: &mut Driver) -> Result<()> {
    let notes = match works_in_repository(&driver.engine, &driver.journal, &driver.snapshot) {
        true => Box::pin(repository_notes(driver)).await,
        false => None,
    };
    match stage_start(
        &driver.engine,
        &mut driver.journal,
        &driver.snapshot,
        &driver.history,
        notes.as_deref(),
    )
    .await?
    {
        Ok(instructions) => driver.instructions = instructions,
        Err(ending) => driver.halt = Some(ending),
    }
    Ok(())
}

/// Starts those of the staged children that will have a place on this node at once. An outage here must not cost
/// the parent its reply, so after an error the rest are left to their drivers.
pub(super) async fn start_children_early(driver: &mut Driver) -> HashMap<RunId, Arc<Instructions>> {
    let mut started = HashMap::new();
    let placed = driver
        .journal
        .unstored_children()
        .take(driver.children.free_places());
    for child in Vec::from_iter(placed.filter(|child| child.node_label().is_none())) {
        let Ok(snapshot) = child.snapshot().await else {
            break;
        };
        let Ok(instructions) = start_early(&driver.engine, child, &snapshot).await else {
            break;
        };
        started.extend(instructions.map(|instructions| (child.id(), instructions)));
    }
    started
}
