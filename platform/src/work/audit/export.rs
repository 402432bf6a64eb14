//! Reading a whole chain from the database, to check it or to export it with a signed checkpoint.

use async_stream::try_stream;
use futures_util::Stream;
use sea_orm::{
    ColumnTrait, EntityTrait, FromQueryResult, QueryFilter, QueryOrder, QuerySelect, QueryTrait,
};
use serde::Serialize;
use utoipa::ToSchema;
use uuid::Uuid;

use super::list::of_chain;
use super::spreadsheet;
use super::verify::{Checkpoint, CheckpointLine, Fault, Walk};
use crate::kernel::access::{Action, Grant};
use crate::kernel::chain::{self, Head};
use crate::kernel::commit::Commit;
use crate::model::audit::{Entry, Event};
use crate::model::columns::words;
use crate::model::tables::{agents, audit_chains, audit_entries, ledgers};
use crate::work::audit::Trail;
use crate::work::audit::list::is_altered;
use crate::{Caller, Error, Result};

const ENTRIES_PER_READ: u64 = 500;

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
    pub fault: Option<Fault>,
}

/// Checks the trail's chain, from its first entry to its sealed head.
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
            ended => {
                return Ok(ChainCheck {
                    whole: ended.is_ok(),
                    entries: reader.walk.seq(),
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
        if format == Format::Csv {
            yield spreadsheet::chain_header()?;
        }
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
            yield reader.checkpoint_line()?;
        }
    })
}

/// Reads a chain up to the head that it had when it was opened, checking as it goes.
struct Reader {
    grant: Grant,
    /// `None` if it is missing or its seal is wrong.
    head: Option<Head>,
    /// How many entries were filed under the chain at that moment.
    filed: i64,
    walk: Walk,
    entries_per_read: u64,
}

#[derive(FromQueryResult)]
struct CountedHead {
    #[sea_orm(nested)]
    head: Head,
    filed: i64,
}

impl Reader {
    async fn open(grant: &Grant) -> Result<Self> {
        // One statement, so that a commit can't come between the head and the count.
        let count = of_chain(grant)
            .select_only()
            .expr(audit_entries::Column::Seq.count())
            .into_query();
        let counted = audit_chains::Entity::find_by_id(grant.chain()).expr_as(count, "filed");
        let found = counted.into_model::<CountedHead>().one(grant.db()).await?;
        let sealed = found.filter(|found| found.head.is_sealed(&grant.platform().keys));
        let (head, filed) = sealed.map_or((None, 0), |found| (Some(found.head), found.filed));
        Ok(Self {
            grant: grant.clone(),
            head,
            filed,
            walk: Walk::new(),
            entries_per_read: ENTRIES_PER_READ,
        })
    }

    /// The next entries with their stored text, or none at the end of a whole chain.
    async fn next(&mut self) -> Result<Result<Vec<(String, Entry)>, Fault>> {
        let last = self.head.as_ref().map_or(i64::MAX, |head| head.seq);
        let unread = of_chain(&self.grant)
            .filter(audit_entries::Column::Seq.between(self.walk.seq() + 1, last))
            .order_by_asc(audit_entries::Column::Seq);
        let rows = loop {
            match unread
                .clone()
                .limit(self.entries_per_read)
                .all(self.grant.db())
                .await
            {
                // The database does not say which row it was, so it is narrowed down.
                Err(error) if is_altered(&error) && self.entries_per_read > 1 => {
                    self.entries_per_read /= 2
                }
                Err(error) if is_altered(&error) => {
                    return Ok(Err(self.walk.fault("was changed: it can't be read")));
                }
                rows => break rows?,
            }
        };
        Ok(match &self.head {
            _ if !rows.is_empty() => rows.into_iter().map(|row| self.follow(row)).collect(),
            Some(head) if self.filed > head.seq => Err(Fault {
                seq: head.seq + 1,
                detail: "The chain has an added entry that its sealed head does not cover."
                    .to_owned(),
            }),
            Some(head) => self
                .walk
                .ends_at(head.seq, &head.hash, "the sealed head")
                .map(|()| Vec::new()),
            None => Err(Fault {
                seq: self.walk.seq() + 1,
                detail: "The chain's sealed head was altered.".to_owned(),
            }),
        })
    }

    fn follow(&mut self, row: audit_entries::Model) -> Result<(String, Entry), Fault> {
        let entry: Entry = serde_json::from_str(&row.entry)
            .map_err(|_| self.walk.fault("was changed: it can't be read"))?;
        // Altered columns would hide an entry from filters without touching its hash.
        let is_vouched_for =
            |target: &String| entry.detail["target_digest"] == self.grant.digest(target);
        let target = row.target.clone().filter(is_vouched_for);
        if chain::row(row.position, row.entry.clone(), entry.clone(), target) != row {
            return Err(self
                .walk
                .fault("was changed: it differs from the columns that it is filed under"));
        }
        self.walk.step(&row.entry)?;
        Ok((row.entry, entry))
    }

    fn checkpoint_line(&self) -> Result<Vec<u8>> {
        let platform = self.grant.platform();
        let head = self
            .head
            .as_ref()
            .ok_or_else(|| Error::internal("no head"))?;
        let checkpoint = platform.keys.checkpoint.sign(&Checkpoint {
            team_id: head.team_id,
            agent_id: self.grant.agent().ok(),
            seq: head.seq,
            hash: head.hash.clone(),
            iat: platform.clock.now().utc().timestamp(),
        })?;
        Ok(format!(
            "{}\n",
            serde_json::to_string(&CheckpointLine { checkpoint })?
        )
        .into_bytes())
    }
}
