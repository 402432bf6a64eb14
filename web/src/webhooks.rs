//! A team's outbound webhooks, with their latest messages.

use delegant_platform::automation::webhooks::deliveries::{self, DeliveryFilter, DeliveryStatus};
use delegant_platform::automation::webhooks::{self, WebhookTerms};
use delegant_platform::model::page::Paging;
use delegant_platform::{Error, Result};
use delegant_templates::webhooks::{Listed, Messages, Webhooks};

use crate::dispatch::{Answer, no_such_form};
use crate::visitors::{InTeam, all, must_be_new};

pub async fn show(visit: &InTeam) -> Answer {
    show_with(visit, None).await
}

async fn show_with(visit: &InTeam, secret: Option<String>) -> Answer {
    let mut webhooks = Vec::new();
    for webhook in webhooks::list(&visit.access, &all()).await?.items {
        let newest = async |status, limit| {
            deliveries::list(
                &visit.access,
                &webhook.name,
                &DeliveryFilter { status },
                &Paging::newest(limit),
            )
            .await
        };
        let latest = newest(None, 3).await?.items;
        let failed = newest(Some(DeliveryStatus::Failed), Paging::MAX)
            .await?
            .items
            .len();
        webhooks.push(Listed {
            webhook,
            latest,
            failed,
        });
    }
    visit.render(Webhooks {
        frame: visit.frame().await?,
        webhooks,
        secret,
    })
}

pub async fn messages(visit: &InTeam) -> Answer {
    let name = visit.part("webhook");
    let filter = DeliveryFilter {
        status: visit.query.choice("status")?,
    };
    visit.render(Messages {
        frame: visit.frame().await?,
        webhook: webhooks::get(&visit.access, name).await?,
        deliveries: deliveries::list(&visit.access, name, &filter, &visit.newest(50)).await?,
    })
}

pub async fn resend(visit: &InTeam) -> Answer {
    let id = visit.subject().parse().map_err(|_| no_such_form())?;
    deliveries::resend(&visit.access, visit.part("webhook"), id).await?;
    visit.done("The message is on its way again.")
}

fn terms(visit: &InTeam) -> Result<WebhookTerms> {
    let events = visit.form.all("events").map(|event| {
        event
            .parse()
            .map_err(|_| Error::invalid("events", "That is no event."))
    });
    Ok(WebhookTerms {
        url: visit.form.given("url"),
        format: visit.form.chosen("format")?,
        events: Some(events.collect::<Result<_>>()?),
    })
}

pub async fn act(visit: &InTeam) -> Answer {
    let access = &visit.access;
    let name = visit.subject();
    visit.done(match visit.action() {
        "create" => {
            let name = visit.form.get("name");
            must_be_new(webhooks::get(access, name).await)?;
            return show_with(
                visit,
                webhooks::put(access, name, terms(visit)?).await?.secret,
            )
            .await;
        }
        "edit" => webhooks::put(access, name, terms(visit)?)
            .await
            .map(|_| "The webhook is saved.")?,
        "test" => deliveries::test(access, name)
            .await
            .map(|_| "A test message is on its way.")?,
        "delete" => webhooks::delete(access, name)
            .await
            .map(|()| "The webhook is deleted.")?,
        _ => return Err(no_such_form()),
    })
}
