//! How a run starts: its model is chosen, and its system prompt and tool list are fixed.

use std::collections::HashMap;
use std::sync::Arc;

use delegant_platform::Result;
use delegant_platform::agents::snapshot::Snapshot;
use delegant_platform::model::ids::RunId;
use delegant_platform::work::runs::{History, Journal, recall};

use super::driver::Driver;
use super::thinking;
use crate::ending::Ending;
use crate::engine::Engine;
use crate::instructions::{self, Instructions, WHOLE_ROSTER};

/// Stages the run's start, or says why it must end instead.
async fn stage_start(
    engine: &Engine,
    journal: &mut Journal,
    snapshot: &Snapshot,
    history: &History,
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
        (
            Instructions::new(
                journal,
                snapshot,
                &files,
                shortlist.as_deref(),
                engine.has_sandbox(),
            ),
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

/// Starts a run that is not stored yet, so that one commit does for both. One that can't start, or whose roster must
/// first be searched, is left to its driver.
pub async fn start_early(
    engine: &Engine,
    journal: &mut Journal,
    snapshot: &Snapshot,
) -> Result<Option<Arc<Instructions>>> {
    if snapshot.roster().nth(WHOLE_ROSTER).is_some() {
        return Ok(None);
    }
    Ok(stage_start(engine, journal, snapshot, &History::default())
        .await?
        .ok())
}

pub(super) async fn start(driver: &mut Driver) -> Result<()> {
    match stage_start(
        &driver.engine,
        &mut driver.journal,
        &driver.snapshot,
        &driver.history,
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
        .unborn_children()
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
