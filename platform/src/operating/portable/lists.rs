//! The files that each list one kind of thing for the whole team: connections, libraries, webhooks, budgets and
//! checks.
//!
//! A folder that lacks one of them says nothing of its kind, so applying it leaves that kind alone, even with `prune`.

use std::collections::BTreeMap;

use sea_orm::{ColumnTrait, ConnectionTrait, EntityTrait, QueryFilter};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::sheet::{read_yaml, within};
use super::{Files, living};
use crate::automation::webhooks::{self, Topic, WebhookFormat, WebhookTerms};
use crate::kernel::access::Grant;
use crate::kernel::commit::Commit;
use crate::model::money::Caps;
use crate::model::tables;
use crate::model::text::Name;
use crate::resources::connections::portable::{self, ConnectionSheet};
use crate::resources::libraries::{self, LibraryTerms};
use crate::work::budgets;
use crate::work::checks::{self, CheckTerms};
use crate::{Access, Error, Result, agents, lifecycle};

const CONNECTIONS: &str = "connections.yaml";
const WEBHOOKS: &str = "webhooks.yaml";
const BUDGETS: &str = "budgets.yaml";
const CHECKS: &str = "checks.yaml";
const LIBRARIES: &str = "libraries.yaml";
pub const LISTS: [&str; 5] = [BUDGETS, CHECKS, CONNECTIONS, LIBRARIES, WEBHOOKS];

type ByName<T> = BTreeMap<String, T>;

/// Its URL may be a secret, so it is not here.
#[derive(PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct WebhookSheet {
    #[serde(default)]
    format: WebhookFormat,
    events: Vec<Topic>,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Budgets {
    #[serde(skip_serializing_if = "Option::is_none")]
    team: Option<Caps>,
    agents: ByName<Caps>,
}

/// Each is present if its file is.
#[derive(Default)]
pub(super) struct Lists {
    connections: Option<ByName<ConnectionSheet>>,
    libraries: Option<ByName<LibraryTerms>>,
    webhooks: Option<ByName<WebhookSheet>>,
    budgets: Option<Budgets>,
    /// By agent.
    checks: Option<ByName<ByName<CheckTerms>>>,
}

impl Lists {
    /// `path` is one of [`LISTS`].
    pub fn read(&mut self, path: &str, content: &str) -> Result<()> {
        fn list<T: DeserializeOwned + Default>(content: &str) -> Result<Option<T>> {
            Ok(Some(read_yaml::<Option<T>>(content)?.unwrap_or_default()))
        }
        match path {
            CONNECTIONS => self.connections = list(content)?,
            LIBRARIES => self.libraries = list(content)?,
            WEBHOOKS => self.webhooks = list(content)?,
            BUDGETS => self.budgets = list(content)?,
            _ => self.checks = list(content)?,
        }
        Ok(())
    }

    /// How many things they name.
    pub fn size(&self) -> usize {
        let checks = self.checks.iter().flat_map(ByName::values).map(ByName::len);
        let budgets = self.budgets.iter().map(|budgets| budgets.agents.len());
        checks
            .chain(budgets)
            .chain(self.connections.iter().map(ByName::len))
            .sum()
    }

    pub fn prunes_connection(&self, name: &str) -> bool {
        self.connections
            .as_ref()
            .is_some_and(|kept| !kept.contains_key(name))
    }

    /// Before the agents, which are granted their tools. Adds to `warnings` what is left for a person to do.
    pub async fn apply_connections(
        &mut self,
        commit: &mut Commit,
        access: &Access,
        grant: &Grant,
        prune: bool,
        warnings: &mut Vec<String>,
    ) -> Result<()> {
        let Some(wanted) = self.connections.take() else {
            return Ok(());
        };
        let mut stored = portable::sheets(commit, grant).await?;
        for (name, sheet) in wanted {
            let stored = stored.remove(&name);
            if sheet.lacks_secret(stored.as_ref()) {
                warnings.push(format!(
                    "The connection {name} has no secret here yet. Enter it under Connections."
                ));
            }
            sheet
                .apply(commit, access, grant, &name, stored.as_ref())
                .await
                .map_err(within(&format!("{CONNECTIONS}: {name}")))?;
        }
        for name in stored.keys().filter(|_| prune) {
            lifecycle::connections::remove(commit, grant, name).await?;
        }
        Ok(())
    }

    /// Before the agents, too. The files hold no document, so a library that has some is never pruned.
    pub async fn apply_libraries(
        &mut self,
        commit: &mut Commit,
        grant: &Grant,
        prune: bool,
        warnings: &mut Vec<String>,
    ) -> Result<()> {
        let Some(wanted) = self.libraries.take() else {
            return Ok(());
        };
        let stored = libraries::of_team(grant.team()).all(commit).await?;
        for gone in stored
            .iter()
            .filter(|row| prune && !wanted.contains_key(&*row.name))
        {
            match gone.documents {
            0 => lifecycle::libraries::remove(commit, grant, &gone.name).await?,
            _ => warnings.push(format!("The library {} has documents, so it was not deleted. Delete it under Libraries.", gone.name)),
        }
        }
        for (name, terms) in wanted {
            libraries::set(commit, grant, &name, terms)
                .await
                .map_err(within(&format!("{LIBRARIES}: {name}")))?;
        }
        Ok(())
    }

    /// After the agents, which they name.
    pub async fn apply_the_rest(
        self,
        commit: &mut Commit,
        access: &Access,
        grant: &Grant,
        prune: bool,
        warnings: &mut Vec<String>,
    ) -> Result<()> {
        if let Some(wanted) = self.webhooks {
            let missing = apply_webhooks(commit, access, grant, wanted, prune)
                .await
                .map_err(within(WEBHOOKS))?;
            warnings.extend(missing.iter().map(|name| format!("The webhook {name} was not made, because the files hold no URL. Add it under Webhooks.")));
        }
        if let Some(wanted) = self.budgets {
            apply_budgets(commit, grant, wanted, prune)
                .await
                .map_err(within(BUDGETS))?;
        }
        if let Some(wanted) = self.checks {
            apply_checks(commit, grant, wanted, prune)
                .await
                .map_err(within(CHECKS))?;
        }
        Ok(())
    }
}

/// Those of these lists that are asked for.
pub(super) async fn render(
    database: &impl ConnectionTrait,
    grant: &Grant,
    is_wanted: impl Fn(&str) -> bool,
) -> Result<Files> {
    let mut files = Files::new();
    for path in LISTS.into_iter().filter(|path| is_wanted(path)) {
        let written = match path {
            CONNECTIONS => serde_saphyr::to_string(&portable::sheets(database, grant).await?),
            LIBRARIES => serde_saphyr::to_string(&stored_libraries(database, grant).await?),
            WEBHOOKS => serde_saphyr::to_string(&stored_webhooks(database, grant).await?),
            BUDGETS => serde_saphyr::to_string(&stored_budgets(database, grant).await?),
            _ => serde_saphyr::to_string(&stored_checks(database, grant).await?),
        };
        files.insert(path.to_owned(), written.map_err(Error::internal)?);
    }
    Ok(files)
}

async fn stored_libraries(
    database: &impl ConnectionTrait,
    grant: &Grant,
) -> Result<ByName<LibraryTerms>> {
    let rows = libraries::of_team(grant.team())
        .all(database)
        .await?
        .into_iter();
    let named = rows.map(|row| {
        let repository = row.repository.map(|name| name.to_string());
        (
            row.name.to_string(),
            LibraryTerms {
                description: row.description,
                repository,
                folder: row.folder,
            },
        )
    });
    Ok(named.collect())
}

async fn stored_webhooks(
    database: &impl ConnectionTrait,
    grant: &Grant,
) -> Result<ByName<WebhookSheet>> {
    let all = webhooks::all(database, grant.team()).await?.into_iter();
    Ok(all
        .map(|hook| {
            (
                hook.name.to_string(),
                WebhookSheet {
                    format: hook.format,
                    events: hook.events,
                },
            )
        })
        .collect())
}

/// Gives the names of those that the team lacks.
async fn apply_webhooks(
    commit: &mut Commit,
    access: &Access,
    grant: &Grant,
    wanted: ByName<WebhookSheet>,
    prune: bool,
) -> Result<Vec<Name>> {
    let mut stored = stored_webhooks(commit, grant).await?;
    let mut missing = Vec::new();
    for (name, sheet) in wanted {
        match stored.remove(&name) {
            None => missing.push(Name::new(&name)?),
            Some(same) if same == sheet => {}
            Some(_) => {
                let terms = WebhookTerms {
                    url: None,
                    format: sheet.format,
                    events: Some(sheet.events),
                };
                webhooks::set(commit, access, grant, &name, terms).await?;
            }
        }
    }
    for name in stored.keys().filter(|_| prune) {
        webhooks::remove(commit, grant, name).await?;
    }
    Ok(missing)
}

async fn stored_budgets(database: &impl ConnectionTrait, grant: &Grant) -> Result<Budgets> {
    let rows = tables::budgets::Entity::find()
        .filter(tables::budgets::Column::TeamId.eq(grant.team()))
        .all(database)
        .await?;
    let caps = rows.into_iter().map(|row| {
        (
            row.holder_id,
            Caps {
                daily_usd: row.daily,
                monthly_usd: row.monthly,
            },
        )
    });
    let caps = BTreeMap::from_iter(caps.filter(|(_, caps)| *caps != Caps::default()));
    let agents = living(database, grant).await?.into_iter();
    Ok(Budgets {
        team: caps.get(&grant.team().0).copied(),
        agents: agents
            .filter_map(|agent| Some((agent.name.to_string(), *caps.get(&agent.id.0)?)))
            .collect(),
    })
}

async fn apply_budgets(
    commit: &mut Commit,
    grant: &Grant,
    mut wanted: Budgets,
    prune: bool,
) -> Result<()> {
    let stored = stored_budgets(commit, grant).await?;
    if prune {
        wanted.team.get_or_insert_default();
        for name in stored.agents.keys() {
            wanted.agents.entry(name.clone()).or_default();
        }
    }
    if let Some(caps) = wanted
        .team
        .filter(|caps| *caps != stored.team.unwrap_or_default())
    {
        budgets::set(commit, grant, caps).await?;
    }
    for (name, caps) in wanted.agents {
        let agent = agents::find(commit, grant.team(), &name).await?;
        if stored.agents.get(&name).copied().unwrap_or_default() != caps {
            budgets::set(commit, &grant.about(agent.id), caps).await?;
        }
    }
    Ok(())
}

async fn stored_checks(
    database: &impl ConnectionTrait,
    grant: &Grant,
) -> Result<ByName<ByName<CheckTerms>>> {
    let names = BTreeMap::from_iter(
        living(database, grant)
            .await?
            .into_iter()
            .map(|agent| (agent.id, agent.name)),
    );
    let mut all = ByName::<ByName<_>>::new();
    for row in checks::of_team(database, grant.team()).await? {
        if let Some(agent) = names.get(&row.agent_id) {
            let terms = CheckTerms {
                input: row.input,
                expect: row.expect.0,
            };
            all.entry(agent.to_string())
                .or_default()
                .insert(row.name.to_string(), terms);
        }
    }
    Ok(all)
}

async fn apply_checks(
    commit: &mut Commit,
    grant: &Grant,
    mut wanted: ByName<ByName<CheckTerms>>,
    prune: bool,
) -> Result<()> {
    let mut stored = stored_checks(commit, grant).await?;
    for agent in stored.keys() {
        wanted.entry(agent.clone()).or_default();
    }
    for (name, wanted) in wanted {
        let agent = agents::find(commit, grant.team(), &name).await?;
        let grant = grant.about(agent.id);
        let stored = stored.remove(&name).unwrap_or_default();
        for gone in stored
            .keys()
            .filter(|check| prune && !wanted.contains_key(*check))
        {
            checks::remove(commit, &grant, Name::new(gone)?).await?;
        }
        for (check, terms) in wanted
            .into_iter()
            .filter(|(check, terms)| stored.get(check) != Some(terms))
        {
            let saved = async {
                checks::set(commit, &grant, &agent, Name::new(&check)?, terms, None).await
            };
            saved.await.map_err(within(&format!("{name}: {check}")))?;
        }
    }
    Ok(())
}
