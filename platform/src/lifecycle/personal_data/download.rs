//! A person's own data as a zip file, which is written while it is sent.

use std::io::Write;
use std::sync::Arc;

use async_stream::try_stream;
use futures_util::Stream;
use parking_lot::Mutex;
use sea_orm::{ColumnTrait, EntityTrait, QueryFilter, QuerySelect};
use serde::Serialize;
use serde_json::{Value, json};
use zip::ZipWriter;
use zip::write::{SimpleFileOptions, StreamWriter};

use crate::agents::memory::Memory;
use crate::automation::schedules::Schedule;
use crate::kernel::access::{Action, Grant};
use crate::kernel::commit::Commit;
use crate::model::audit::Event;
use crate::model::ids::{ConversationId, FileId, RunId, UserId};
use crate::model::tables::{conversations, file_revisions, memories, runs, schedules};
use crate::model::transcript::{Item, Recorded, Source};
use crate::people::directory::directory_users;
use crate::people::{members, teams};
use crate::work::conversations::Conversation;
use crate::work::files::{self, OpenFile};
use crate::work::runs::{Run, items};
use crate::{Access, Caller, Error, Result, agents, work};

pub const FILE_NAME: &str = "my-delegant-data.zip";

/// What has been written and not yet sent.
#[derive(Clone, Default)]
struct Unsent(Arc<Mutex<Vec<u8>>>);

impl Write for Unsent {
    fn write(&mut self, bytes: &[u8]) -> std::io::Result<usize> {
        self.0.lock().write(bytes)
    }

    fn flush(&mut self) -> std::io::Result<()> {
        Ok(())
    }
}

struct Archive {
    zip: ZipWriter<StreamWriter<Unsent>>,
    unsent: Unsent,
}

impl Archive {
    fn begin_file(&mut self, name: &str) -> Result<()> {
        self.zip
            .start_file(name, SimpleFileOptions::default())
            .map_err(Error::internal)
    }

    /// Gives what there is to send now.
    fn write(&mut self, bytes: &[u8]) -> Result<Vec<u8>> {
        self.zip.write_all(bytes).map_err(Error::internal)?;
        Ok(std::mem::take(&mut self.unsent.0.lock()))
    }

    fn json(&mut self, name: &str, content: &impl Serialize) -> Result<Vec<u8>> {
        self.begin_file(name)?;
        self.write(&serde_json::to_vec_pretty(content)?)
    }

    fn end(self) -> Result<Vec<u8>> {
        self.zip.finish().map_err(Error::internal)?;
        Ok(std::mem::take(&mut self.unsent.0.lock()))
    }
}

/// Their account, and what is theirs in each team that they are in. What they said in a team that they have
/// left may quote that team's secrets, and is left out.
pub async fn download(
    caller: &Caller,
) -> Result<impl Stream<Item = Result<Vec<u8>>> + Send + use<>> {
    let grant = caller.on_installation(Action::ManageAccount)?;
    let user_id = caller.user_id()?;
    Commit::begin(&grant)
        .await?
        .finish(&grant, Event::UserExported { user_id })
        .await?;
    let caller = caller.clone();
    let unsent = Unsent::default();
    let mut archive = Archive {
        zip: ZipWriter::new_stream(unsent.clone()),
        unsent,
    };
    Ok(try_stream! {
        let profile = directory_users::Entity::find_by_id(user_id).one(grant.db()).await?;
        yield archive.json("account.json", &json!({"account": caller.user(), "directory": profile.map(|row| row.profile.0)}))?;
        for team in members::teams_of(grant.db(), user_id).await? {
            let access = caller.enter(&teams::row(grant.db(), team).await?.name).await?;
            let grant = access.on_team(Action::ViewTeam)?;
            let folder = &access.team_name;
            yield archive.json(&format!("{folder}/kept.json"), &kept(&access, &grant, user_id).await?)?;
            for conversation in their_conversations(&grant, user_id).await? {
                let folder = format!("{folder}/conversations/{}", conversation.id);
                yield archive.json(&format!("{folder}/conversation.json"), &conversation)?;
                for (turn, run) in turns(&grant, conversation.id).await? {
                    yield archive.json(&format!("{folder}/turn-{turn}.json"), &said_in(&grant, run).await?)?;
                }
            }
            for id in their_files(&grant, user_id).await? {
                let OpenFile { file, original, .. } = files::open(&access, id).await?;
                archive.begin_file(&format!("{folder}/files/{id}/{}", file.name))?;
                for await piece in original.pieces() {
                    yield archive.write(&piece?)?;
                }
            }
        }
        yield archive.end()?;
    })
}

/// All that is small.
async fn kept(access: &Access, grant: &Grant, person: UserId) -> Result<Value> {
    let names = agents::names_in(grant).await?;
    let memories = memories::Entity::find()
        .filter(memories::Column::TeamId.eq(grant.team()))
        .filter(memories::Column::PersonId.eq(person));
    let memories = memories
        .all(grant.db())
        .await?
        .into_iter()
        .map(|row| json!({"agent": names.get(&row.agent_id), "memory": Memory::from(row)}));
    let revisions = file_revisions::Entity::find()
        .filter(file_revisions::Column::TeamId.eq(grant.team()))
        .filter(file_revisions::Column::PersonId.eq(person));
    let revisions = revisions.all(grant.db()).await?.into_iter().map(|row| {
        json!({"agent": names.get(&row.agent_id), "file": row.file, "version": row.version, "content": row.content})
    });
    let schedules = schedules::Entity::find()
        .filter(schedules::Column::TeamId.eq(grant.team()))
        .filter(schedules::Column::OwnerId.eq(person));
    Ok(json!({
        "role": access.role(),
        "memories": Vec::from_iter(memories),
        "personal_files": Vec::from_iter(revisions),
        "schedules": Vec::from_iter(schedules.all(grant.db()).await?.into_iter().map(Schedule::from)),
    }))
}

async fn their_conversations(grant: &Grant, person: UserId) -> Result<Vec<Conversation>> {
    let rows = conversations::Entity::find()
        .filter(conversations::Column::TeamId.eq(grant.team()))
        .filter(conversations::Column::OwnerId.eq(person));
    Ok(rows
        .all(grant.db())
        .await?
        .into_iter()
        .map(Conversation::from)
        .collect())
}

async fn turns(grant: &Grant, conversation: ConversationId) -> Result<Vec<(i64, RunId)>> {
    let turns = work::runs::turns(conversation)
        .select_only()
        .columns([runs::Column::Turn, runs::Column::Id]);
    Ok(turns.into_tuple().all(grant.db()).await?)
}

async fn said_in(grant: &Grant, run: RunId) -> Result<Value> {
    let said = |Recorded { time, item, .. }| match item {
        Item::Message {
            source: Source::Input | Source::Steering { .. },
            content,
        } => Some(json!({"time": time, "role": "user", "text": content.text()})),
        Item::Replied { reply, .. } => {
            Some(json!({"time": time, "role": "assistant", "text": reply.text()}))
        }
        _ => None,
    };
    let messages = items::after(grant.db(), grant.team(), run, 0)
        .await?
        .into_iter()
        .filter_map(said);
    let messages = Vec::from_iter(messages);
    Ok(
        json!({"run": Run::from(work::runs::find(grant.db(), grant.team(), run).await?), "messages": messages}),
    )
}

async fn their_files(grant: &Grant, person: UserId) -> Result<Vec<FileId>> {
    use files::files::{Column, Entity};
    let rows = Entity::find()
        .filter(Column::TeamId.eq(grant.team()))
        .filter(Column::OwnerId.eq(person));
    Ok(rows
        .select_only()
        .column(Column::Id)
        .into_tuple()
        .all(grant.db())
        .await?)
}
