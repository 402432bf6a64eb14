//! The files of a message, and those that a run reads and keeps.

use std::collections::HashMap;

use sea_orm::sea_query::Expr;
use sea_orm::{ColumnTrait, ConnectionTrait, EntityTrait, QueryFilter, QueryOrder};

use super::files::{Column, Entity};
use super::{MAX_IN_MESSAGE, OpenFile, Origin, authorize, insert, run_files};
use crate::kernel::access::Action;
use crate::kernel::commit::Commit;
use crate::kernel::permit::ToolPermit;
use crate::model::attachments::{self, FileRef};
use crate::model::audit::Event;
use crate::model::ids::{ConversationId, FileId, TeamId};
use crate::model::tables::runs;
use crate::model::time::Time;
use crate::resources::contents::ReadFile;
use crate::{Access, Error, ErrorKind, Platform, Result};

/// The files for a message, each under a name of its own and with the digest of its bytes.
pub(crate) async fn for_message(
    access: &Access,
    ids: &[FileId],
) -> Result<(Vec<FileRef>, Vec<String>)> {
    if ids.len() > MAX_IN_MESSAGE {
        return Err(Error::invalid(
            "files",
            format!("A message has at most {MAX_IN_MESSAGE} files."),
        ));
    }
    let mut given = Vec::<FileRef>::new();
    let mut digests = Vec::new();
    for &id in ids {
        let row = match authorize(access, Action::ViewRun, id).await {
            Err(absent) if matches!(absent.kind, ErrorKind::NotFound | ErrorKind::Forbidden) => {
                return Err(Error::invalid("files", Error::not_found("file", id)));
            }
            found => found?.1,
        };
        if given.iter().all(|file| file.id != id) {
            given.push(FileRef {
                id,
                name: attachments::name_apart(&row.name, &given),
            });
            digests.push(format!("{} {}", row.digest, row.name));
        }
    }
    Ok((given, digests))
}
/// Makes them files of the run, and so of its conversation.
pub(crate) async fn attach(
    commit: &Commit,
    run: &runs::Model,
    given: &[FileRef],
    origin: Origin,
) -> Result<()> {
    for FileRef { id, name } in given {
        let kept = Entity::update_many().col_expr(Column::ExpiresAt, Expr::value(None::<Time>));
        if kept
            .filter(Column::Id.eq(*id))
            .exec(commit)
            .await?
            .rows_affected
            == 0
        {
            return Err(Error::invalid("files", Error::not_found("file", id)));
        }
        let link = run_files::Model {
            run_id: run.id,
            file_id: *id,
            team_id: run.team_id,
            conversation_id: run.conversation_id,
            turn: run.turn,
            origin,
            name: name.clone(),
        };
        commit.insert(link).await?;
    }
    Ok(())
}
/// Those that were given or shared in a conversation's turns before this one, oldest first.
pub(crate) async fn before(
    database: &impl ConnectionTrait,
    conversation: ConversationId,
    turn: i64,
) -> Result<Vec<FileRef>> {
    let links = run_files::Entity::find()
        .filter(run_files::Column::ConversationId.eq(conversation))
        .filter(run_files::Column::Turn.lt(turn))
        .filter(run_files::Column::Origin.ne(Origin::Received))
        .order_by_asc(run_files::Column::Turn)
        .order_by_asc(run_files::Column::FileId);
    Ok(links
        .all(database)
        .await?
        .into_iter()
        .map(|link| FileRef {
            id: link.file_id,
            name: link.name,
        })
        .collect())
}
/// For files that a run's transcript names, which is the run's right to them. One that was deleted is left out.
pub(crate) async fn open_all(
    platform: &Platform,
    team: TeamId,
    ids: Vec<FileId>,
) -> Result<HashMap<FileId, OpenFile>> {
    let mut all = HashMap::new();
    for ids in ids.chunks(crate::kernel::store::ROWS_PER_STATEMENT) {
        let rows = Entity::find()
            .filter(Column::TeamId.eq(team))
            .filter(Column::Id.is_in(ids.iter().copied()));
        all.extend(
            rows.all(platform.db())
                .await?
                .into_iter()
                .map(|row| (row.id, row.open(platform))),
        );
    }
    Ok(all)
}
impl ToolPermit {
    /// `ids` come from the run's own transcript or its conversation's.
    pub async fn open_files(&self, ids: Vec<FileId>) -> Result<HashMap<FileId, OpenFile>> {
        open_all(self.grant.platform(), self.grant.team(), ids).await
    }

    /// Stores a file that this call has made or got.
    pub async fn keep_file(&self, file: ReadFile, origin: Origin) -> Result<FileRef> {
        let mut commit = self.begin().await?;
        let run = runs::Entity::find_by_id(self.lease.run)
            .one(&commit)
            .await?;
        let run = run.ok_or_else(|| Error::not_found("run", self.lease.run))?;
        let row = insert(&commit, run.team_id, run.owner_id, file, None).await?;
        let event = if origin == Origin::Shared {
            Event::FileShared
        } else {
            Event::FileReceived
        };
        commit.record(&self.grant, event(row.detail(&self.grant)));
        let kept = FileRef {
            id: row.id,
            name: row.name,
        };
        attach(&commit, &run, std::slice::from_ref(&kept), origin).await?;
        commit.finish_if_recorded().await?;
        Ok(kept)
    }
}
