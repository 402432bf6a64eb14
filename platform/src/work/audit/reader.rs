//! Reading a chain from the database, and checking it on the way.

use sea_orm::{
    ColumnTrait, EntityTrait, FromQueryResult, QueryFilter, QueryOrder, QuerySelect, QueryTrait,
};

use super::list::{is_altered, of_chain};
use super::verify::{Fault, Walk};
use crate::Result;
use crate::kernel::access::Grant;
use crate::kernel::chain::Head;
use crate::kernel::chain::texts::Beside;
use crate::kernel::keys::Keys;
use crate::model::audit::{Cut, Entry};
use crate::model::tables::{audit_chains, audit_entries};
use crate::model::time::Time;

const ENTRIES_PER_READ: u64 = 500;

/// Reads a chain up to the head that it had when it was opened.
pub(super) struct Reader {
    pub grant: Grant,
    /// `None` if it is missing or its seal is wrong.
    pub head: Option<Head>,
    /// How many entries were filed under the chain at that moment.
    filed: i64,
    /// Whatever comes after the head was written after this.
    pub opened_at: Time,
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
    pub async fn open(grant: &Grant) -> Result<Self> {
        let opened_at = grant.platform().clock.now();
        // One statement, so that a commit can't come between the head and the count.
        let count = of_chain(grant)
            .select_only()
            .expr(audit_entries::Column::Seq.count())
            .into_query();
        let counted = audit_chains::Entity::find_by_id(grant.chain()).expr_as(count, "filed");
        let found = match counted.into_model::<CountedHead>().one(grant.db()).await {
            Err(error) if is_altered(&error) => None,
            found => found?,
        };
        let sealed = found.filter(|found| found.head.is_sealed(&grant.platform().keys));
        let (head, filed) = sealed.map_or((None, 0), |found| (Some(found.head), found.filed));
        Ok(Self {
            grant: grant.clone(),
            walk: Walk::after(head.as_ref().and_then(Head::cut)),
            head,
            filed,
            opened_at,
            entries_per_read: ENTRIES_PER_READ,
        })
    }

    pub fn cut(&self) -> Option<&Cut> {
        self.head.as_ref()?.cut()
    }

    pub fn expired(&self) -> i64 {
        self.cut().map_or(0, |cut| cut.seq)
    }

    /// How many entries have been found sound so far.
    pub fn checked(&self) -> i64 {
        self.walk.seq() - self.expired()
    }

    /// A new reader, if entries that this one had yet to read have expired. Their absence is then no fault.
    pub async fn overtaken(&self) -> Result<Option<Self>> {
        let new = Self::open(&self.grant).await?;
        Ok((new.expired() > self.walk.seq()).then_some(new))
    }

    /// The next entries with their lines, or none at the end of a whole chain.
    pub async fn next(&mut self) -> Result<Result<Vec<(String, Entry)>, Fault>> {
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
                Err(error) if is_altered(&error) => return Ok(Err(self.walk.unreadable())),
                rows => break rows?,
            }
        };
        let keys = &self.grant.platform().keys;
        Ok(match &self.head {
            _ if !rows.is_empty() => rows.iter().map(|row| self.walk.follow(row, keys)).collect(),
            Some(head) if self.filed > head.seq - self.expired() => Err(Fault {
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
}

impl Walk {
    fn unreadable(&self) -> Fault {
        self.fault("was changed: it can't be read")
    }

    /// Takes the next entry from its row, and gives it with its line.
    pub(super) fn follow(
        &mut self,
        row: &audit_entries::Model,
        keys: &Keys,
    ) -> Result<(String, Entry), Fault> {
        let entry = row.read().ok_or_else(|| self.unreadable())?;
        if !row.files(&entry, Beside::vouched_for(row, &entry, keys)) {
            return Err(
                self.fault("was changed: it differs from the columns that it is filed under")
            );
        }
        let line = row.line(&entry).map_err(|_| self.unreadable())?;
        self.step(&line)?;
        Ok((line, entry))
    }
}
