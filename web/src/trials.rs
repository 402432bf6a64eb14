//! The page of a replay or a check run, from which it can be stopped.

use delegant_platform::agents;
use delegant_platform::model::ids::{TrialId, UserId};
use delegant_platform::work::trials::{self, TrialKind, check_runs, replays};
use delegant_templates::trials::{CheckRunPage, ReplayPage};

use crate::dispatch::Answer;
use crate::visit::redirect;
use crate::visitors::InTeam;

pub fn open(visit: &InTeam, trial: TrialId) -> Answer {
    Ok(redirect(&format!("{}/trials/{trial}", visit.team)))
}

pub async fn show(visit: &InTeam) -> Answer {
    let access = &visit.access;
    let trial = trials::head(access, visit.part("trial").parse()?).await?;
    let frame = visit.frame().await?;
    let agent = agents::get(access, &trial.agent).await?;
    let people = visit.people([UserId(trial.owner_id)]).await?;
    match trial.kind {
        TrialKind::Replay => {
            let replay = replays::get(access, trial.id).await?;
            visit.render(ReplayPage {
                frame,
                agent,
                replay,
                people,
            })
        }
        TrialKind::Checks => {
            let run = check_runs::get(access, trial.id).await?;
            visit.render(CheckRunPage {
                frame,
                agent,
                run,
                people,
            })
        }
    }
}

pub async fn stop(visit: &InTeam) -> Answer {
    let trial = trials::head(&visit.access, visit.part("trial").parse()?).await?;
    trials::cancel(&visit.access, trial.kind, trial.id).await?;
    visit.done("It takes no further step.")
}
