//! What a team's agents reach outside: MCP servers, HTTP APIs and git repositories.

use delegant_platform::Error;
use delegant_platform::resources::connections::{
    self, ConnectionKind, ConnectionTerms, OAuthTerms, ToolReview, tokens,
};
use delegant_platform::resources::repositories::{self, RepositoryTerms};
use delegant_platform::{Result, lifecycle};
use delegant_runtime::CALLBACK;
use delegant_templates::connections::{Detail, List};

use crate::dispatch::{Answer, no_such_form};
use crate::visitors::{InTeam, all, must_be_new};

pub async fn list(visit: &InTeam) -> Answer {
    visit.render(List {
        frame: visit.frame().await?,
        connections: connections::list(&visit.access, &all()).await?.items,
        repositories: repositories::list(&visit.access, &all()).await?.items,
        sandbox_problem: visit.runtime.sandbox_problem().map(str::to_owned),
    })
}

pub async fn change_repositories(visit: &InTeam) -> Answer {
    let access = &visit.access;
    let form = &visit.form;
    let terms = RepositoryTerms {
        url: form.text("url"),
        branch: form.given("branch"),
        token: form.given("token").map(Into::into),
    };
    visit.done(match visit.action() {
        "register" => {
            must_be_new(repositories::get(access, form.get("name")).await)?;
            repositories::put(access, form.get("name"), terms)
                .await
                .map(|_| "The repository is registered.")?
        }
        "edit" => repositories::put(access, visit.subject(), terms)
            .await
            .map(|_| "The repository is saved.")?,
        "delete" => lifecycle::repositories::delete(access, visit.subject())
            .await
            .map(|()| "The repository is removed.")?,
        _ => return Err(no_such_form()),
    })
}

fn new_kind(visit: &InTeam) -> Result<ConnectionKind> {
    Ok(visit.query.choice("kind")?.unwrap_or_default())
}

pub async fn new(visit: &InTeam) -> Answer {
    visit.must_manage()?;
    visit.render(Detail {
        frame: visit.frame().await?,
        kind: new_kind(visit)?,
        connection: None,
        sign_in: None,
        callback: visit.origin() + CALLBACK,
        agents: Vec::new(),
    })
}

async fn save(visit: &InTeam, name: &str, kind: ConnectionKind, has_secret: bool) -> Answer {
    let form = &visit.form;
    // The name is stored only with its secret.
    if form.given("secret_name").is_some() && form.given("secret").is_none() && !has_secret {
        let detail = "Enter the secret that goes with this name, or clear the name.";
        return Err(Error::invalid("secret", detail));
    }
    let mut values = crate::providers::named_values(form, "values")?;
    let oauth = form.choice("credentials")?.map(|credentials| OAuthTerms {
        credentials,
        client_id: form.given("client_id"),
        client_secret: form.given("client_secret").map(Into::into),
        scopes: form.words("scopes"),
    });
    if oauth.is_none()
        && ["client_id", "client_secret", "scopes"]
            .iter()
            .any(|field| form.given(field).is_some())
    {
        return Err(Error::invalid(
            "credentials",
            "Choose who signs in, or clear the OAuth client and scopes.",
        ));
    }
    let terms = ConnectionTerms {
        environment: values.take_if(|_| kind == ConnectionKind::Stdio),
        headers: values,
        ca_certificate: form.given("ca_certificate"),
        oauth,
        kind,
        address: form.text("address"),
        arguments: form.lines("arguments"),
        description: form.text("description"),
        methods: (kind == ConnectionKind::Http)
            .then(|| form.all("methods").map(str::to_owned).collect()),
        secret_name: form.given("secret_name"),
        secret: if form.has("no_secret") {
            Some("".into())
        } else {
            form.given("secret").map(Into::into)
        },
        sends_identity: form.has("sends_identity"),
    };
    let connection = visit
        .runtime
        .put_connection(&visit.access, name, terms)
        .await?;
    visit.go(
        &format!("{}/connections/{}", visit.team, connection.name),
        "The connection is saved.",
    )
}

pub async fn create(visit: &InTeam) -> Answer {
    must_be_new(connections::get(&visit.access, visit.form.get("name")).await)?;
    save(visit, visit.form.get("name"), new_kind(visit)?, false).await
}

pub async fn show(visit: &InTeam) -> Answer {
    let connection = connections::get(&visit.access, visit.part("connection")).await?;
    let agents = visit
        .agents()
        .await?
        .into_iter()
        .filter(|agent| agent.connections.contains_key(&connection.name))
        .collect();
    visit.render(Detail {
        frame: visit.frame().await?,
        kind: connection.kind,
        sign_in: tokens::list(&visit.access)
            .await?
            .into_iter()
            .find(|sign_in| sign_in.connection == connection.name),
        callback: visit.origin() + CALLBACK,
        connection: Some(connection),
        agents,
    })
}

pub async fn act(visit: &InTeam) -> Answer {
    let access = &visit.access;
    let name = visit.part("connection");
    let review = match visit.action() {
        "save" => {
            let stored = connections::get(access, name).await?;
            return save(visit, name, stored.kind, stored.secret_name.is_some()).await;
        }
        "sign-out" => {
            tokens::open(access, name).await?.1.forget(None).await?;
            return visit.done("The tokens are erased.");
        }
        "refresh" => {
            return visit
                .runtime
                .list_tools(access, name)
                .await
                .and_then(|_| visit.done("It was asked for its tools."));
        }
        "delete" => {
            lifecycle::connections::delete(access, name).await?;
            return visit.go(
                &format!("{}/connections", visit.team),
                "The connection is deleted.",
            );
        }
        "accept" => ToolReview {
            accept: Some(visit.form.text("digest")),
            read_only: None,
        },
        action @ ("read-only" | "writing") => ToolReview {
            accept: None,
            read_only: Some(action == "read-only"),
        },
        _ => return Err(no_such_form()),
    };
    connections::review(access, name, visit.subject(), review).await?;
    visit.done("The tool is saved.")
}
