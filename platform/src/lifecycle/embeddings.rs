//! Changing a team's embedding model, after which its libraries and memories are embedded again.

use std::time::Duration;

use crate::agents::memory;
use crate::kernel::access::Action;
use crate::resources::documents;
use crate::resources::embeddings::choice::{self, EmbeddingChoice};
use crate::resources::embeddings::in_background;
use crate::{Access, Result};

/// Searches go by keywords until their texts have new vectors. After a restart, the next search takes the work up.
pub async fn choose(access: &Access, wanted: EmbeddingChoice) -> Result<EmbeddingChoice> {
    let grant = access.on_team(Action::ManageTeam)?;
    let chosen = choice::set(&grant, wanted).await?;
    let (platform, team) = (grant.platform().clone(), grant.team());
    let embedding = async move {
        memory::embed_all(&platform, team).await?;
        documents::embed_all(&platform, team).await
    };
    grant
        .platform()
        .background
        .spawn(in_background(Duration::ZERO, embedding));
    Ok(chosen)
}
