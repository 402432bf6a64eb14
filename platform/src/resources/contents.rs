//! The bytes of files, documents and skills. A team keeps each once, by its digest, within its quota.
//!
//! They are stored in pieces, so that neither storing nor reading needs a whole file in memory.

use async_stream::try_stream;
use futures_util::stream::BoxStream;
use futures_util::{StreamExt, TryStreamExt};
use sea_orm::{ColumnTrait, ConnectionTrait, EntityTrait, QueryFilter};
use serde::Serialize;
use utoipa::ToSchema;

use crate::kernel::access::Action;
use crate::kernel::commit::Commit;
use crate::kernel::platform::PerNode;
use crate::kernel::upload::Upload;
use crate::model::attachments::Reading;
use crate::model::columns::table;
use crate::model::ids::TeamId;
use crate::{Access, Error, ErrorKind, Platform, Result, Settings};

pub const DEFAULT_QUOTA_MIB: u64 = 5120;
const PIECE_BYTES: usize = 256 << 10;

table!(contents "contents" { team_id: TeamId, digest: String } {
    pub bytes: i64,
    pub uses: i64,
});

table!(content_pieces "content_pieces" { team_id: TeamId, digest: String, number: i64 } {
    pub piece: Vec<u8>,
});

table!(storage "storage" { team_id: TeamId } {
    pub bytes: i64,
});

/// A file that has been read, and is yet to be stored.
pub struct ReadFile {
    pub name: String,
    pub original: Upload,
    pub reading: Reading,
    /// The text or the image that `reading` tells of.
    pub shown: Option<Upload>,
}

#[derive(Clone, Debug, Serialize, ToSchema)]
pub struct Storage {
    /// Of the team's files, documents and skills, and of the text that was read from them.
    pub bytes: i64,
    pub quota_bytes: i64,
}

struct Quota(i64);

impl PerNode for Quota {
    fn new(settings: &Settings) -> Self {
        Self(
            settings
                .team_storage
                .unwrap_or(DEFAULT_QUOTA_MIB << 20)
                .cast_signed(),
        )
    }
}

pub async fn storage(access: &Access) -> Result<Storage> {
    let grant = access.on_team(Action::ViewTeam)?;
    Ok(Storage {
        bytes: used(grant.db(), grant.team()).await?,
        quota_bytes: grant.platform().per_node::<Quota>().0,
    })
}

async fn used(database: &impl ConnectionTrait, team: TeamId) -> Result<i64> {
    Ok(storage::Entity::find_by_id(team)
        .one(database)
        .await?
        .map_or(0, |row| row.bytes))
}

/// Counts more bytes against the quota or, if they are negative, fewer.
pub(crate) async fn count(commit: &Commit, team: TeamId, more: i64) -> Result<()> {
    let bytes = used(commit, team).await? + more;
    let Quota(quota) = *commit.platform.per_node();
    if more > 0 && bytes > quota {
        let detail = format!(
            "The team's {} MiB for files are full. Delete conversations or documents, or ask an operator for more.",
            quota >> 20
        );
        return Err(Error::new(ErrorKind::TooLarge, "quota_full", detail));
    }
    commit
        .save(storage::Model {
            team_id: team,
            bytes,
        })
        .await
}

/// Begins one more use of these bytes, and gives their digest.
pub(crate) async fn keep(commit: &Commit, team: TeamId, upload: &Upload) -> Result<String> {
    let digest = upload.digest().to_owned();
    if let Some(known) = contents::Entity::find_by_id((team, digest.clone()))
        .one(commit)
        .await?
    {
        commit
            .save(contents::Model {
                uses: known.uses + 1,
                ..known
            })
            .await?;
        return Ok(digest);
    }
    let bytes = upload.bytes() as i64;
    count(commit, team, bytes).await?;
    commit
        .insert(contents::Model {
            team_id: team,
            digest: digest.clone(),
            bytes,
            uses: 1,
        })
        .await?;
    for (start, number) in (0..upload.bytes()).step_by(PIECE_BYTES).zip(0..) {
        let piece = upload.read(start, PIECE_BYTES)?;
        commit
            .insert(content_pieces::Model {
                team_id: team,
                digest: digest.clone(),
                number,
                piece,
            })
            .await?;
    }
    Ok(digest)
}

/// Ends one use. The bytes are erased with the last.
pub(crate) async fn release(commit: &Commit, team: TeamId, digest: &str) -> Result<()> {
    let key = (team, digest.to_owned());
    let known = contents::Entity::find_by_id(key.clone())
        .one(commit)
        .await?;
    let known = known.ok_or_else(|| Error::internal("a content that is in use is not stored"))?;
    if known.uses > 1 {
        return commit
            .save(contents::Model {
                uses: known.uses - 1,
                ..known
            })
            .await;
    }
    content_pieces::Entity::delete_many()
        .filter(content_pieces::Column::TeamId.eq(team))
        .filter(content_pieces::Column::Digest.eq(digest))
        .exec(commit)
        .await?;
    contents::Entity::delete_by_id(key).exec(commit).await?;
    count(commit, team, -known.bytes).await
}

/// Stored bytes that somebody may read.
#[derive(Clone)]
pub struct Content {
    platform: Platform,
    team: TeamId,
    digest: String,
}

impl Content {
    pub(crate) fn new(platform: &Platform, team: TeamId, digest: &str) -> Self {
        Self {
            platform: platform.clone(),
            team,
            digest: digest.to_owned(),
        }
    }

    pub fn digest(&self) -> &str {
        &self.digest
    }

    /// It fails if they are erased meanwhile, so that a part never passes for the whole.
    pub fn pieces(&self) -> BoxStream<'static, Result<Vec<u8>>> {
        let Self {
            platform,
            team,
            digest,
        } = self.clone();
        let erased = || Error::conflict("erased", "The file was deleted while it was being read.");
        let pieces = try_stream! {
            let known = contents::Entity::find_by_id((team, digest.clone())).one(platform.db()).await?;
            let count = (known.ok_or_else(erased)?.bytes as usize).div_ceil(PIECE_BYTES);
            for number in 0..count as i64 {
                let row = content_pieces::Entity::find_by_id((team, digest.clone(), number)).one(platform.db()).await?;
                yield row.ok_or_else(erased)?.piece;
            }
        };
        pieces.boxed()
    }

    /// At least its first `bytes`, if it has so many.
    pub async fn start(&self, bytes: usize) -> Result<Vec<u8>> {
        self.pieces()
            .take(bytes.div_ceil(PIECE_BYTES))
            .try_concat()
            .await
    }

    pub async fn whole(&self) -> Result<Vec<u8>> {
        self.pieces().try_concat().await
    }
}

/// What a person downloads.
pub struct Download {
    pub name: String,
    pub media_type: String,
    pub content: Content,
}

impl Download {
    /// Those of its response. Whatever it holds, a browser saves it, and never shows it as a page of ours.
    pub fn headers(&self) -> [(&'static str, String); 4] {
        let is_plain =
            |character: char| character.is_ascii_alphanumeric() || " ._-()".contains(character);
        let plain = self.name.replace(|character| !is_plain(character), "_");
        let encoded = String::from_iter(url::form_urlencoded::byte_serialize(self.name.as_bytes()))
            .replace('+', "%20")
            .replace('*', "%2A");
        // A script or a stylesheet of our own origin would pass the console's content security policy.
        let is_active = ["script", "css", "html", "xml"]
            .iter()
            .any(|word| self.media_type.ends_with(word));
        [
            (
                "content-type",
                if is_active {
                    "application/octet-stream"
                } else {
                    &self.media_type
                }
                .to_owned(),
            ),
            (
                "content-disposition",
                format!("attachment; filename=\"{plain}\"; filename*=UTF-8''{encoded}"),
            ),
            (
                "content-security-policy",
                "default-src 'none'; sandbox".to_owned(),
            ),
            ("x-content-type-options", "nosniff".to_owned()),
        ]
    }
}
