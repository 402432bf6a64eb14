//! Importing agent files, and a team as files.

use delegant_platform::agents::import::{self, ImportOptions, Imported};
use delegant_platform::operating::portable::{self, Applied, ApplyRequest, TeamFiles};

use crate::http::request::raw_body;
use crate::http::{Answer, Body, InTeam, Made, One, Query};

raw_body!(AgentFile as "text/markdown");

pub async fn import(
    InTeam(access): InTeam,
    Query(options): Query<ImportOptions>,
    AgentFile(content): AgentFile,
) -> Answer<Made<Imported>> {
    Ok(Made(import::one(&access, options, &content).await?))
}

pub async fn export(InTeam(access): InTeam) -> Answer<One<TeamFiles>> {
    Ok(One(portable::export(&access).await?))
}

pub async fn apply(
    InTeam(access): InTeam,
    Body(request): Body<ApplyRequest>,
) -> Answer<One<Applied>> {
    Ok(One(portable::apply(&access, request).await?))
}
