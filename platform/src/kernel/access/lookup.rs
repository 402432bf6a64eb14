//! The queries that every request begins with. They are written out, because building one costs more than running it.
//! SQLite would compile them again at each use if they had a bound `LIMIT`, or compared a column with a bare parameter.

use sea_orm::{
    ColumnTrait, ConnectionTrait, DatabaseConnection, EntityTrait, FromQueryResult, QueryFilter,
    QueryResult, Statement, Value,
};

use crate::model::ids::{CredentialId, TeamId, UserId};
use crate::model::people::{Role, User};
use crate::model::tables::{agents, users};
use crate::model::text::Name;
use crate::model::time::Time;
use crate::{Error, Result};

const SEAT: &str = "
    SELECT t.id AS team, t.name AS team_name, t.title AS team_title, l.revision, m.role
    FROM teams t
    JOIN ledgers l ON l.team_id = t.id
    LEFT JOIN members m ON m.team_id = t.id AND m.user_id = (SELECT $1)
    WHERE t.name = (SELECT $2)";

const CREDENTIAL: &str = "
    SELECT u.id, u.email, u.password_hash, u.operator, u.disabled_by, u.created_at,
        c.id AS credential, c.team_id AS only_in, c.expires_at,
        t.id AS team, t.name AS team_name, t.title AS team_title, l.revision, m.role
    FROM credentials c
    JOIN users u ON u.id = c.user_id
    LEFT JOIN teams t ON t.name = (SELECT $2)
    LEFT JOIN ledgers l ON l.team_id = t.id
    LEFT JOIN members m ON m.team_id = t.id AND m.user_id = u.id
    WHERE c.digest = (SELECT $1) AND u.disabled_by IS NULL";

/// A team, and somebody's role in it if they have one.
#[derive(FromQueryResult)]
pub(super) struct Seat {
    pub team: TeamId,
    pub team_name: Name,
    pub team_title: String,
    pub revision: i64,
    pub role: Option<Role>,
}

/// A login or an API key.
pub(super) struct Credential {
    pub id: CredentialId,
    pub user: User,
    /// The team of an API key.
    pub only_in: Option<TeamId>,
    pub expires_at: Option<Time>,
    /// In the team that was asked about, if it exists.
    pub seat: Option<Seat>,
}

impl Seat {
    pub async fn find(
        database: &DatabaseConnection,
        user: UserId,
        team: Name,
    ) -> Result<Option<Self>> {
        let row = one(database, SEAT, [user.into(), team.into()]).await?;
        Ok(row
            .map(|row| Self::from_query_result(&row, ""))
            .transpose()?)
    }
}

impl Credential {
    pub async fn find(
        database: &DatabaseConnection,
        digest: String,
        team: Option<Name>,
    ) -> Result<Option<Self>> {
        let Some(row) = one(database, CREDENTIAL, [digest.into(), team.into()]).await? else {
            return Ok(None);
        };
        let team: Option<TeamId> = row.try_get("", "team")?;
        Ok(Some(Self {
            id: row.try_get("", "credential")?,
            user: users::Model::from_query_result(&row, "")?.into(),
            only_in: row.try_get("", "only_in")?,
            expires_at: row.try_get("", "expires_at")?,
            seat: team
                .map(|_| Seat::from_query_result(&row, ""))
                .transpose()?,
        }))
    }
}

async fn one(
    database: &DatabaseConnection,
    sql: &str,
    values: [Value; 2],
) -> Result<Option<QueryResult>> {
    Ok(database
        .query_one_raw(Statement::from_sql_and_values(
            database.get_database_backend(),
            sql,
            values,
        ))
        .await?)
}

pub(crate) async fn agent_row(
    database: &impl ConnectionTrait,
    team: TeamId,
    name: &str,
) -> Result<agents::Model> {
    let of_team = agents::Entity::find().filter(agents::Column::TeamId.eq(team));
    let found = of_team
        .filter(agents::Column::Name.eq(Name::of("agent", name)?))
        .one(database)
        .await?;
    found.ok_or_else(|| Error::not_found("agent", name))
}
