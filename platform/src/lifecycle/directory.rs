//! A directory's changes to its users and groups, and what follows from them for accounts and teams.

use sea_orm::{ColumnTrait, EntityTrait, PaginatorTrait, QueryFilter};
use serde_json::json;

use super::group_roles::Mapping;
use super::{grants, users};
use crate::kernel::access::Grant;
use crate::kernel::commit::Commit;
use crate::kernel::store::{self, ROWS_PER_STATEMENT, SameKey};
use crate::model::audit::Event;
use crate::model::columns::AsJson;
use crate::model::ids::{GroupId, TeamId, UserId};
use crate::model::people::DisabledBy;
use crate::model::{tables, text};
use crate::people::accounts::{self, Prepared};
use crate::people::directory::{
    self, Directory, Group, Profile, StoredGroup, StoredUser, directory_groups, directory_members,
    directory_users, missing, name_key,
};
use crate::people::{members, single_sign_on};
use crate::{Error, Result};

const MAX_NAME_CHARS: usize = 256;
const MAX_PROFILE_BYTES: usize = 8 << 10;

fn checked_name(attribute: &'static str, name: &str) -> Result<String> {
    if name.trim().is_empty() {
        return Err(missing(attribute));
    }
    text::phrase(attribute, name, MAX_NAME_CHARS)
}

fn checked_external_id(id: Option<&String>) -> Result<Option<String>> {
    id.filter(|id| !id.is_empty())
        .map(|id| text::phrase("externalId", id, MAX_NAME_CHARS))
        .transpose()
}

fn taken(what: &str) -> Error {
    Error::conflict("name_taken", format!("Another {what} has that already."))
}

/// If somebody has an account under that address, it becomes this user's.
pub async fn add_user(Directory(grant): &Directory, profile: Profile) -> Result<StoredUser> {
    checked_name("userName", &profile.user_name)?;
    let email = profile.address()?;
    let known = accounts::by_email(grant.db(), &email).await?;
    let mut commit = users::begin(
        grant,
        known.as_ref().map_or(UserId::EVERYBODY, |row| row.id),
        [],
    )
    .await?;
    let user_id = match known {
        Some(row) => row.id,
        None => {
            Prepared::without_password(&email)?
                .add(&mut commit, grant)
                .await?
                .id
        }
    };
    accounts::must_not_be_in_erasure(&commit, user_id).await?;
    if directory_users::Entity::find_by_id(user_id)
        .one(&commit)
        .await?
        .is_some()
    {
        return Err(taken("user"));
    }
    // The directory's groups are about to give the account roles. An operator's was made by somebody who is trusted.
    let account = accounts::by_id(&commit, user_id).await?;
    let access_reset = !account.password_hash.is_empty()
        && !account.operator
        && !single_sign_on::is_proved(&commit, user_id).await?;
    if access_reset {
        single_sign_on::take_over(&commit, account).await?;
    }
    let row = directory_users::Model {
        user_id,
        name_key: String::new(),
        external_id: None,
        profile: AsJson(Profile::default()),
        created_at: commit.now,
        updated_at: commit.now,
    };
    save_user(commit, grant, row, profile, access_reset).await
}

pub async fn change_user(
    Directory(grant): &Directory,
    id: UserId,
    change: impl FnOnce(Profile) -> Result<Profile>,
) -> Result<StoredUser> {
    let commit = users::begin(grant, id, []).await?;
    let row = directory::user(&commit, id).await?;
    let profile = change(row.profile.0.clone())?;
    if profile == row.profile.0 {
        return Ok(row.into());
    }
    save_user(commit, grant, row, profile, false).await
}

async fn save_user(
    mut commit: Commit,
    grant: &Grant,
    old: directory_users::Model,
    profile: Profile,
    access_reset: bool,
) -> Result<StoredUser> {
    let user_id = old.user_id;
    let name_key = name_key(&checked_name("userName", &profile.user_name)?);
    if serde_json::to_vec(&profile)?.len() > MAX_PROFILE_BYTES {
        return Err(Error::invalid(
            "emails",
            format!("A user's names and emails take at most {MAX_PROFILE_BYTES} bytes."),
        ));
    }
    let namesake =
        directory_users::Entity::find().filter(directory_users::Column::NameKey.eq(&name_key));
    if namesake
        .one(&commit)
        .await?
        .is_some_and(|other| other.user_id != user_id)
    {
        return Err(taken("user"));
    }
    let mut account = accounts::by_id(&commit, user_id).await?;
    let email = profile.address()?;
    let email_changed = email != account.email;
    if email_changed {
        change_email(&mut commit, grant, &mut account, email).await?;
    }
    match profile.active {
        Some(false) => {
            users::disable(&mut commit, grant, &mut account, DisabledBy::Directory).await?;
        }
        _ => users::enable(&mut commit, grant, &mut account, DisabledBy::Directory).await?,
    }
    let row = directory_users::Model {
        name_key,
        external_id: checked_external_id(profile.external_id.as_ref())?,
        profile: AsJson(profile),
        updated_at: commit.now,
        ..old
    };
    commit.save(row.clone()).await?;
    commit
        .finish(
            grant,
            Event::ProfileSaved {
                user_id,
                email_changed,
                access_reset,
            },
        )
        .await?;
    Ok(row.into())
}

async fn change_email(
    commit: &mut Commit,
    grant: &Grant,
    account: &mut tables::users::Model,
    email: String,
) -> Result<()> {
    accounts::must_be_free(commit, &email).await?;
    account.email = email;
    commit.save(account.clone()).await?;
    for team in members::teams_of(commit, account.id).await? {
        let grant = grant.within(team);
        grants::change(commit, &grant, "owners", |agent| {
            agent
                .owners
                .0
                .rename(account.id, &account.email)
                .then(|| json!(agent.owners.0.ids()))
        })
        .await?;
        grants::change(commit, &grant, "approvers", |agent| {
            agent
                .approvers
                .0
                .rename(account.id, &account.email)
                .then(|| json!(agent.approvers.0.ids()))
        })
        .await?;
    }
    Ok(())
}

/// The account is disabled and loses the roles of its groups. Erasing it is an operator's decision.
pub async fn remove_user(Directory(grant): &Directory, user_id: UserId) -> Result<()> {
    let mapping = Mapping::load(grant.platform()).await?;
    let mut commit = users::begin(grant, user_id, mapping.teams()).await?;
    directory::user(&commit, user_id).await?;
    let groups = directory::group_names_of(&commit, user_id).await?;
    directory_users::Entity::delete_by_id(user_id)
        .exec(&commit)
        .await?;
    let mut account = accounts::by_id(&commit, user_id).await?;
    users::disable(&mut commit, grant, &mut account, DisabledBy::Directory).await?;
    mapping
        .concerning(&groups)
        .apply(&mut commit, grant, &account.into(), Vec::new())
        .await?;
    commit
        .finish(grant, Event::ProfileDeleted { user_id })
        .await
}

async fn begin_for_groups(grant: &Grant) -> Result<(Commit, Mapping)> {
    let mapping = Mapping::load(grant.platform()).await?;
    let commit = Commit::across(grant, mapping.teams().chain([TeamId::INSTALLATION])).await?;
    Ok((commit, mapping))
}

pub async fn add_group(Directory(grant): &Directory, group: Group) -> Result<StoredGroup> {
    let (commit, mapping) = begin_for_groups(grant).await?;
    let empty = StoredGroup {
        id: GroupId::generate(),
        content: Group::default(),
        created_at: commit.now,
        updated_at: commit.now,
    };
    save_group(commit, grant, &mapping, empty, group).await
}

pub async fn change_group(
    Directory(grant): &Directory,
    id: GroupId,
    change: impl FnOnce(Group) -> Result<Group>,
) -> Result<StoredGroup> {
    let (commit, mapping) = begin_for_groups(grant).await?;
    let old = directory::group(&commit, id, true).await?;
    let group = change(old.content.clone())?;
    if group == old.content {
        return Ok(old);
    }
    save_group(commit, grant, &mapping, old, group).await
}

async fn save_group(
    mut commit: Commit,
    grant: &Grant,
    mapping: &Mapping,
    old: StoredGroup,
    mut group: Group,
) -> Result<StoredGroup> {
    let group_id = old.id;
    group.name = checked_name("displayName", &group.name)?;
    group.external_id = checked_external_id(group.external_id.as_ref())?;
    let name_key = name_key(&group.name);
    let namesake =
        directory_groups::Entity::find().filter(directory_groups::Column::NameKey.eq(&name_key));
    if namesake
        .one(&commit)
        .await?
        .is_some_and(|other| other.id != group_id)
    {
        return Err(taken("group"));
    }
    commit
        .save(directory_groups::Model {
            id: group_id,
            name: group.name.clone(),
            name_key,
            external_id: group.external_id.clone(),
            created_at: old.created_at,
            updated_at: commit.now,
        })
        .await?;

    // The directory may go on naming somebody who was erased here, which must not hold up its other changes.
    let named = Vec::from_iter(group.members.difference(&old.content.members).copied());
    for ids in named.chunks(ROWS_PER_STATEMENT) {
        let erased = tables::erased_people::Entity::find()
            .filter(tables::erased_people::Column::UserId.is_in(ids.to_vec()));
        for person in erased.all(&commit).await? {
            group.members.remove(&person.user_id);
        }
    }
    let added = Vec::from_iter(group.members.difference(&old.content.members).copied());
    let removed = Vec::from_iter(old.content.members.difference(&group.members).copied());
    for ids in added.chunks(ROWS_PER_STATEMENT) {
        let known = directory_users::Entity::find()
            .filter(directory_users::Column::UserId.is_in(ids.to_vec()));
        if known.count(&commit).await? < ids.len() as u64 {
            return Err(Error::invalid(
                "members",
                "A member is not one of the directory's users.",
            ));
        }
        let rows = Vec::from_iter(
            ids.iter()
                .map(|&user_id| directory_members::Model { group_id, user_id }),
        );
        store::insert(&commit, rows, SameKey::Fail).await?;
    }
    for &user in &removed {
        directory_members::Entity::delete_by_id((group_id, user))
            .exec(&commit)
            .await?;
    }

    // Those who leave come last, so that an admin can hand over to another in one change.
    let mut affected = match group.names() == old.content.names() {
        true => added.clone(),
        false => group.members.iter().copied().collect(),
    };
    affected.extend(&removed);
    let mapping = mapping.concerning(&[old.content.names(), group.names()].concat());
    give_roles(&mut commit, grant, &mapping, affected).await?;
    let updated_at = commit.now;
    commit
        .finish(
            grant,
            Event::GroupSaved {
                group_id,
                name: &group.name,
                added: added.len(),
                removed: removed.len(),
            },
        )
        .await?;
    Ok(StoredGroup {
        content: group,
        updated_at,
        ..old
    })
}

pub async fn remove_group(Directory(grant): &Directory, group_id: GroupId) -> Result<()> {
    let (mut commit, mapping) = begin_for_groups(grant).await?;
    let group = directory::group(&commit, group_id, true).await?.content;
    directory_groups::Entity::delete_by_id(group_id)
        .exec(&commit)
        .await?;
    give_roles(
        &mut commit,
        grant,
        &mapping.concerning(&group.names()),
        group.members.into_iter().collect(),
    )
    .await?;
    commit
        .finish(
            grant,
            Event::GroupDeleted {
                group_id,
                name: &group.name,
            },
        )
        .await
}

async fn give_roles(
    commit: &mut Commit,
    grant: &Grant,
    mapping: &Mapping,
    people: Vec<UserId>,
) -> Result<()> {
    if mapping.teams().next().is_some() {
        for id in people {
            let user = accounts::by_id(commit, id).await?.into();
            mapping.apply(commit, grant, &user, Vec::new()).await?;
        }
    }
    Ok(())
}
