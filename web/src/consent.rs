//! The page on which a person lets an MCP client delegate as one parent, in their name.

use actix_web::http::header::{CONTENT_SECURITY_POLICY, HeaderValue};
use delegant_platform::agents::{self, snapshot};
use delegant_platform::kernel::access::Action;
use delegant_platform::people::clients::{self, Consent};
use delegant_platform::{Access, Error, Result};
use delegant_templates::entrance::ConsentPage;
use url::Url;

use crate::dispatch::{self, Answer};
use crate::visit::redirect;
use crate::visitors::Person;

struct Asked {
    access: Access,
    parent: String,
    client_name: String,
    back: Url,
}

/// A fault is shown here and not sent back, since anybody can register any address to be sent back to.
async fn asked(visit: &Person) -> Result<Asked> {
    let query = &visit.query;
    let client = visit.runtime.client(query.get("client_id")).await?;
    let back = client.redirect(query.get("redirect_uri"));
    let back = back
        .ok_or_else(|| Error::malformed("The address to return to is not one of the client's."))?;
    if query.get("response_type") != "code"
        || query.get("code_challenge_method") != "S256"
        || !query.has("code_challenge")
    {
        return Err(Error::malformed(
            "The client must ask for a code, with PKCE by S256.",
        ));
    }
    let path = query
        .get("resource")
        .split('?')
        .next()
        .unwrap_or_default()
        .strip_prefix(&visit.origin());
    let ["", "api", "v1", "teams", team, "agents", parent, "mcp"] =
        Vec::from_iter(path.unwrap_or_default().trim_end_matches('/').split('/'))[..]
    else {
        return Err(Error::malformed(
            "The client's `resource` is not the MCP address of a parent on this server.",
        ));
    };
    let access = visit.caller.enter(team).await?;
    snapshot::must_allow(&access, Action::DelegateAs, parent).await?;
    Ok(Asked {
        access,
        parent: parent.to_owned(),
        client_name: client.name(),
        back,
    })
}

/// The client's name is its own word, so this is what tells who it is.
fn place(back: &Url) -> String {
    match (back.scheme(), back.host_str()) {
        ("https", Some(host)) => host.to_owned(),
        ("http", _) => "a program on your computer".to_owned(),
        (scheme, _) => format!("the program that opens {scheme}: links"),
    }
}

pub async fn show(visit: &Person) -> Answer {
    let Asked {
        access,
        parent,
        client_name,
        back,
    } = asked(visit).await?;
    let mut page = visit.render(ConsentPage {
        frame: visit.frame().await?,
        parent: agents::get(&access, &parent).await?,
        team_title: access.team_title,
        client_name,
        place: place(&back),
    })?;
    // Browsers hold the redirect that follows a form to the page's policy too.
    let policy = dispatch::CONTENT_SECURITY_POLICY.replace(
        "form-action 'self'",
        &format!("form-action 'self' https: {}:", back.scheme()),
    );
    page.headers_mut().insert(
        CONTENT_SECURITY_POLICY,
        HeaderValue::try_from(policy).map_err(Error::internal)?,
    );
    Ok(page)
}

pub async fn act(visit: &Person) -> Answer {
    let Asked {
        access,
        parent,
        client_name,
        mut back,
    } = asked(visit).await?;
    let query = &visit.query;
    let consent = Consent {
        parent: &parent,
        client_id: query.get("client_id"),
        client_name: &format!("{client_name} at {}", place(&back)),
        redirect_uri: query.get("redirect_uri"),
        challenge: query.get("code_challenge"),
    };
    let outcome = match visit.action() {
        "allow" => ("code", clients::consent(&access, consent).await?),
        _ => ("error", "access_denied".to_owned()),
    };
    let state = query
        .all("state")
        .next()
        .map(|state| ("state", state.to_owned()));
    back.query_pairs_mut()
        .extend_pairs([outcome, ("iss", visit.origin())].into_iter().chain(state));
    Ok(redirect(back.as_str()))
}
