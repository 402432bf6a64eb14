//! Reading a whole chain from the database, to check it or to export it with a signed checkpoint.

use async_stream::try_stream;
use futures_util::Stream;
use sea_orm::EntityTrait;
use serde::Serialize;
use utoipa::ToSchema;
use uuid::Uuid;

use super::reader::Reader;
use super::spreadsheet;
use super::verify::{Anchor, Checkpoint, Fault, SignedLine};
use crate::kernel::access::{Action, Grant};
use crate::kernel::chain;
use crate::kernel::commit::Commit;
use crate::model::audit::Event;
use crate::model::columns::words;
use crate::model::tables::{agents, ledgers};
use crate::work::audit::Trail;
use crate::{Caller, Error, Result};

words! {
    #[derive(Default)]
    pub enum Format as "lowercase" { #[default] Ndjson, Csv }
}

#[derive(Clone, Debug, Serialize, ToSchema)]
#[schema(as = Verdict)]
pub struct ChainCheck {
    pub whole: bool,
    /// How many entries were checked and found sound.
    pub entries: i64,
    /// How many came before those, and have expired. Absent if none has.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub expired: Option<i64>,
    pub fault: Option<Fault>,
}

/// Checks the trail's chain, from its oldest entry to its sealed head.
pub async fn check(trail: &Trail) -> Result<ChainCheck> {
    verdict(&trail.grant).await
}

/// Checks every chain: the installation's, each team's and each agent's. The verdicts are by the chains' ids.
pub async fn check_all(caller: &Caller) -> Result<Vec<(Uuid, ChainCheck)>> {
    let own = caller.on_installation(Action::ManageInstallation)?;
    // Not from the heads, so that a chain whose head is gone is not passed over.
    let teams = ledgers::Entity::find().all(own.db()).await?;
    let agents = agents::Entity::find().all(own.db()).await?;
    let mut grants: Vec<_> = teams
        .iter()
        .map(|ledger| own.within(ledger.team_id))
        .collect();
    grants.extend(
        agents
            .iter()
            .map(|agent| own.within(agent.team_id).about(agent.id)),
    );
    let mut verdicts = Vec::new();
    for grant in grants {
        verdicts.push((grant.chain(), verdict(&grant).await?));
    }
    Ok(verdicts)
}

async fn verdict(grant: &Grant) -> Result<ChainCheck> {
    let mut reader = Reader::open(grant).await?;
    loop {
        match reader.next().await? {
            Ok(entries) if !entries.is_empty() => {}
            Err(_) if let Some(new) = reader.overtaken().await? => reader = new,
            ended => {
                return Ok(ChainCheck {
                    whole: ended.is_ok(),
                    entries: reader.checked(),
                    expired: reader.cut().map(|cut| cut.seq),
                    fault: ended.err(),
                });
            }
        }
    }
}

/// The chain as a file, in pieces. One that is not whole is refused, never signed.
pub async fn export(
    Trail { grant, .. }: &Trail,
    format: Format,
) -> Result<impl Stream<Item = Result<Vec<u8>>> + Send + use<>> {
    let refusal = |fault: Fault| chain::broken(format!("The chain is not whole. {fault}"));
    let grant = grant.clone();
    // The chain is read twice, because an answer can't become an error once its first bytes are sent.
    if let Some(fault) = verdict(&grant).await?.fault {
        return Err(refusal(fault));
    }
    let commit = Commit::begin(&grant).await?;
    commit
        .finish(
            &grant,
            Event::AuditExported {
                format: format.as_str(),
                filtered: false,
            },
        )
        .await?;

    let mut reader = Reader::open(&grant).await?;
    let emails = super::people::emails(&grant).await?;
    Ok(try_stream! {
        yield match format {
            Format::Ndjson => anchor_line(&reader)?,
            Format::Csv => spreadsheet::chain_header()?,
        };
        loop {
            let entries = reader.next().await?.map_err(refusal)?;
            if entries.is_empty() {
                break;
            }
            yield match format {
                Format::Ndjson => entries.iter().flat_map(|(line, _)| [line, "\n"]).collect::<String>().into_bytes(),
                Format::Csv => spreadsheet::chain_rows(entries.iter().map(|(_, entry)| entry), &emails)?,
            };
        }
        if format == Format::Ndjson {
            yield checkpoint_line(&reader)?;
        }
    })
}

/// Nothing, unless entries have expired.
fn anchor_line(reader: &Reader) -> Result<Vec<u8>> {
    let Some(cut) = reader.cut() else {
        return Ok(Vec::new());
    };
    let anchor = Anchor {
        team_id: reader.grant.team(),
        agent_id: reader.grant.agent().ok(),
        cut: cut.clone(),
    };
    SignedLine::Anchor(reader.grant.platform().keys.checkpoint.sign(&anchor)?).written()
}

fn checkpoint_line(reader: &Reader) -> Result<Vec<u8>> {
    let platform = reader.grant.platform();
    let head = reader
        .head
        .as_ref()
        .ok_or_else(|| Error::internal("no head"))?;
    let checkpoint = Checkpoint {
        team_id: head.team_id,
        agent_id: reader.grant.agent().ok(),
        seq: head.seq,
        hash: head.hash.clone(),
        iat: reader.opened_at.utc().timestamp(),
    };
    SignedLine::Checkpoint(platform.keys.checkpoint.sign(&checkpoint)?).written()
}
