//! Conversations: the runs of one agent that share a history.

use delegant_platform::lifecycle;
use delegant_platform::model::page::Paging;
use delegant_platform::work::conversations::{
    self, Conversation, ConversationChange, ConversationFilter,
};

use crate::http::{Answer, Body, Done, InTeam, List, One, Query, path};

pub async fn list(
    InTeam(access): InTeam,
    Query(filter): Query<ConversationFilter>,
    Query(paging): Query<Paging>,
) -> Answer<List<Conversation>> {
    Ok(List(conversations::list(&access, &filter, &paging).await?))
}

pub async fn get(
    InTeam(access): InTeam,
    path::Conversation(id): path::Conversation,
) -> Answer<One<Conversation>> {
    Ok(One(conversations::get(&access, id).await?))
}

pub async fn update(
    InTeam(access): InTeam,
    path::Conversation(id): path::Conversation,
    Body(change): Body<ConversationChange>,
) -> Answer<One<Conversation>> {
    Ok(One(conversations::update(&access, id, change).await?))
}

pub async fn delete(
    InTeam(access): InTeam,
    path::Conversation(id): path::Conversation,
) -> Answer<Done> {
    lifecycle::conversations::delete(&access, id).await?;
    Ok(Done)
}
