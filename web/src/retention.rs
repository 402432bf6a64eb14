//! How long a team keeps its records. A period is saved only from the page that says what it will remove.

use delegant_platform::Result;
use delegant_platform::lifecycle::retention::{self, Periods};
use delegant_platform::people::teams::{self, TeamChange};
use delegant_templates::team::Retention;

use crate::dispatch::{Answer, no_such_form};
use crate::visitors::InTeam;

/// Those that the address asks about.
fn proposed(visit: &InTeam) -> Result<Periods> {
    Ok(Periods {
        retention_days: visit.query.number("retention_days")?,
        audit_retention_days: visit.query.number("audit_retention_days")?,
    })
}

pub async fn show(visit: &InTeam) -> Answer {
    visit.must_inspect()?;
    let team = teams::get(&visit.access).await?;
    let preview = async { retention::preview(&visit.access, proposed(visit)?).await };
    let preview = match visit.query.has("preview") {
        true => Some(match preview.await {
            Err(refusal) if refusal.field.is_some() => Err(refusal.detail),
            counted => Ok(counted?),
        }),
        false => None,
    };
    visit.render(Retention {
        frame: visit.frame().await?,
        team,
        preview,
    })
}

pub async fn act(visit: &InTeam) -> Answer {
    let mut change = TeamChange::default();
    let notice = match visit.action() {
        "periods" => {
            let periods = proposed(visit)?;
            change.retention_days = periods.retention_days.into();
            change.audit_retention_days = periods.audit_retention_days.into();
            "The periods are saved."
        }
        "hold" => {
            change.hold = Some(true);
            "The hold is in place."
        }
        "lift" => {
            change.hold = Some(false);
            "The hold is lifted."
        }
        "text" => {
            change.audit_text = Some(visit.form.has("audit_text"));
            "Saved, for entries from now on."
        }
        _ => return Err(no_such_form()),
    };
    teams::update(&visit.access, change).await?;
    visit.go(&format!("{}/settings/retention", visit.team), notice)
}
