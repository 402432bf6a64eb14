//! Erasing a person, and handing a person their own data.

use delegant_platform::lifecycle::personal_data::{self, Erasure, Handover};
use delegant_platform::model::page::Paging;

use crate::http::answer::{download, streamed};
use crate::http::path::Email;
use crate::http::{Answer, List, One, Query, SignedIn};

const ZIP: &str = "application/zip";

pub async fn erase(
    SignedIn(caller): SignedIn,
    Email(email): Email,
    Query(handover): Query<Handover>,
) -> Answer<One<Erasure>> {
    Ok(One(personal_data::erase(&caller, &email, handover).await?))
}

pub async fn erasures(
    SignedIn(caller): SignedIn,
    Query(paging): Query<Paging>,
) -> Answer<List<Erasure>> {
    Ok(List(personal_data::list(&caller, &paging).await?))
}

streamed!(OwnData as ZIP);

pub async fn own(SignedIn(caller): SignedIn) -> Answer<OwnData> {
    let pieces = personal_data::download(&caller).await?;
    Ok(OwnData(download(
        personal_data::FILE_NAME.to_owned(),
        ZIP,
        pieces,
    )))
}
