//! A team's libraries: their documents, searching them, and reading one.

use delegant_platform::lifecycle;
use delegant_platform::resources::documents::{self, search};
use delegant_platform::resources::libraries::{self, LibraryTerms};
use delegant_platform::resources::{contents, repositories};
use delegant_templates::Fields;
use delegant_templates::attachments::Uploaded;
use delegant_templates::libraries::{Detail, List, Reading};

use crate::attachments;
use crate::dispatch::{Answer, no_such_form};
use crate::visitors::{InTeam, all, must_be_new};

pub async fn list(visit: &InTeam) -> Answer {
    visit.render(List {
        frame: visit.frame().await?,
        libraries: libraries::list(&visit.access, &all()).await?.items,
        agents: visit.agents().await?,
        repositories: repositories::list(&visit.access, &all()).await?.items,
        storage: contents::storage(&visit.access).await?,
    })
}

fn terms(form: &Fields) -> LibraryTerms {
    LibraryTerms {
        description: form.text("description"),
        repository: form.given("repository"),
        folder: form.text("folder"),
    }
}

pub async fn create(visit: &InTeam) -> Answer {
    let name = visit.form.get("name");
    must_be_new(libraries::get(&visit.access, name).await)?;
    let library = libraries::put(&visit.access, name, terms(&visit.form)).await?;
    visit.go(
        &format!("{}/libraries/{}", visit.team, library.name),
        "The library is added.",
    )
}

pub async fn show(visit: &InTeam) -> Answer {
    show_with(visit, Uploaded::default()).await
}

async fn show_with(visit: &InTeam, uploaded: Uploaded) -> Answer {
    let access = &visit.access;
    let library = libraries::get(access, visit.part("library")).await?;
    let (found, documents) = match visit.query.given("q") {
        Some(query) => (
            Some(search::search(access, &library.name, &query, &visit.oldest(20)).await?),
            Default::default(),
        ),
        None => (
            None,
            documents::list(access, &library.name, &visit.oldest(50)).await?,
        ),
    };
    visit.render(Detail {
        frame: visit.frame().await?,
        agents: visit.agents().await?,
        repositories: repositories::list(access, &all()).await?.items,
        library,
        found,
        documents,
        uploaded,
    })
}

pub async fn act(visit: &InTeam) -> Answer {
    let access = &visit.access;
    let name = visit.part("library");
    visit.done(match visit.action() {
        "upload" => return upload(visit, name).await,
        "save" => libraries::put(access, name, terms(&visit.form))
            .await
            .map(|_| "The library is saved.")?,
        "sync" => visit
            .runtime
            .sync_library(access, name)
            .await
            .map(|_| "The repository has been looked at.")?,
        "remove" => documents::delete(access, name, visit.subject())
            .await
            .map(|()| "The document is deleted.")?,
        "delete" => {
            lifecycle::libraries::delete(access, name).await?;
            return visit.go(
                &format!("{}/libraries", visit.team),
                "The library is deleted.",
            );
        }
        _ => return Err(no_such_form()),
    })
}

async fn upload(visit: &InTeam, library: &str) -> Answer {
    let store = async |name: &str, upload| {
        let document = visit
            .runtime
            .put_document(&visit.access, library, name, upload)
            .await?;
        Ok(Vec::from_iter(document.problem))
    };
    match attachments::store_each(visit, store).await? {
        clean if clean.notes.is_empty() => visit.done(&clean.in_words("document")),
        uploaded => show_with(visit, uploaded).await,
    }
}

pub async fn read(visit: &InTeam) -> Answer {
    let access = &visit.access;
    let (library, name) = (visit.part("library"), visit.query.get("document"));
    let offset = visit.query.number("offset")?.unwrap_or(0);
    visit.render(Reading {
        frame: visit.frame().await?,
        library: library.to_owned(),
        document: documents::get(access, library, name).await?,
        stretch: search::read(access, library, name, offset).await?,
    })
}

pub async fn download(visit: &InTeam) -> Answer {
    attachments::send(
        documents::download(
            &visit.access,
            visit.part("library"),
            visit.query.get("document"),
        )
        .await?,
    )
}
