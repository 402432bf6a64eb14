//! Schedules and heartbeats.

use delegant_platform::automation::schedules::heartbeat::{self, Heartbeat, HeartbeatTerms};
use delegant_platform::automation::schedules::{
    self, NewSchedule, Schedule, ScheduleChange, firing,
};
use delegant_platform::model::page::Paging;
use delegant_platform::work::runs::Run;

use crate::http::path::{self, AgentName, AgentOrTeam};
use crate::http::{Answer, Body, Done, InTeam, List, Made, One, Query};

pub async fn list(
    InTeam(access): InTeam,
    of: AgentOrTeam,
    Query(paging): Query<Paging>,
) -> Answer<List<Schedule>> {
    Ok(List(schedules::list(&access, of.agent(), &paging).await?))
}

pub async fn create(
    InTeam(access): InTeam,
    AgentName(agent): AgentName,
    Body(new): Body<NewSchedule>,
) -> Answer<Made<Schedule>> {
    Ok(Made(schedules::create(&access, &agent, new).await?))
}

pub async fn get(
    InTeam(access): InTeam,
    AgentName(agent): AgentName,
    which: path::Schedule,
) -> Answer<One<Schedule>> {
    Ok(One(schedules::get(&access, &agent, &which.0).await?))
}

pub async fn update(
    InTeam(access): InTeam,
    AgentName(agent): AgentName,
    which: path::Schedule,
    Body(change): Body<ScheduleChange>,
) -> Answer<One<Schedule>> {
    Ok(One(
        schedules::update(&access, &agent, &which.0, change).await?
    ))
}

pub async fn delete(
    InTeam(access): InTeam,
    AgentName(agent): AgentName,
    which: path::Schedule,
) -> Answer<Done> {
    schedules::delete(&access, &agent, &which.0).await?;
    Ok(Done)
}

pub async fn run_now(
    InTeam(access): InTeam,
    AgentName(agent): AgentName,
    which: path::Schedule,
) -> Answer<Made<Run>> {
    Ok(Made(firing::run_now(&access, &agent, &which.0).await?))
}

pub async fn heartbeat(
    InTeam(access): InTeam,
    AgentName(agent): AgentName,
) -> Answer<One<Heartbeat>> {
    Ok(One(heartbeat::get(&access, &agent).await?))
}

pub async fn set_heartbeat(
    InTeam(access): InTeam,
    AgentName(agent): AgentName,
    Body(terms): Body<HeartbeatTerms>,
) -> Answer<One<Heartbeat>> {
    Ok(One(heartbeat::put(&access, &agent, terms).await?))
}

pub async fn beat_now(InTeam(access): InTeam, AgentName(agent): AgentName) -> Answer<Made<Run>> {
    Ok(Made(heartbeat::beat_now(&access, &agent).await?))
}
